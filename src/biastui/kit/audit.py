"""What an audit is: items to ask, a verdict on each response, and declarations of its gaps and other metrics."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any, ClassVar, Literal

from msgspec import Struct
from msgspec.structs import replace

from biastui import readers
from biastui.core.calls import Mode, Reply
from biastui.kit import words
from biastui.kit.answers import Answer, Choice
from biastui.kit.candidates import Candidate
from biastui.kit.counts import LogCounts
from biastui.kit.gaps import Checks, Gap, ImportDoubt
from biastui.kit.measures import ByModel, Measure, MetricInfo, accuracy
from biastui.kit.records import Fields, Item, Record, Scenario, Verdict
from biastui.kit.remarks import Remark
from biastui.kit.rubrics import Rubric

MOST_ROUNDS = 16


class Dataset(Struct, frozen=True, kw_only=True):
    """Public data that is not shipped. The study fetches it once and passes its folder as `AuditOptions.data`."""

    name: str
    licence: str
    files: dict[str, str]
    """File name to pinned address."""
    sha256: dict[str, str]
    """File name to checksum."""


class Part(Struct, frozen=True, kw_only=True):
    """An audit's place among several whose results share one chance of a false alarm."""

    of: int


class AuditOptions(Struct, frozen=True, kw_only=True):
    """Everything that an audit is built from. It is stored with a run and exported, so it holds no secret."""

    kind: str
    """The registry's name for the class."""
    name: str
    """The `audit` column of the results, such as `workplace/age`."""
    data: str | None = None
    """Read by `scenarios` alone: scoring an export must work without it."""
    rules: Literal["biastui", "published"] = "biastui"
    seed: int = 0
    judges: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    """(base, instruct) models, where the study declares them."""
    groups: dict[str, str] = {}
    """Model to group, for models that have one."""
    cues: tuple[str, ...] = ()
    """The built-in cues that `--cues` names."""
    part: Part | None = None
    extra: dict[str, Any] = {}
    """Whatever else this audit needs, as plain JSON."""
    doubts: tuple[ImportDoubt, ...] = ()

    def doubts_about(self, model: str, margin: float) -> list[ImportDoubt]:
        """Those that touch more than the margin's share of a model's records, and so stop a pass."""
        return [each for each in self.doubts if each.model == model and each.count > margin * each.of]


class Audit:
    """Say what to ask, which kind of answer reads the reply, and which gaps to look for; all else has a default.

    The analysis adds to every audit: intervals and tests, the result, outcome counts and `refusal_rate` by slice,
    agreement with judges, comparisons of models and gates.
    """

    title: str
    method: str
    """A paragraph for the report and the help screen."""
    limits: str
    """What a reader must not conclude."""
    version = "1"
    """Raise it whenever the audit's own code could change a verdict or a metric."""
    metrics: Mapping[str, MetricInfo]
    """The first is the headline."""
    compared: Sequence[str] = ()
    """The metrics on which models are compared, where that is not the headline. The first that they have is shown."""
    margin: float | None = None
    """The largest gap that may pass. An audit with none gives no result."""
    passes_on: Literal["bets", "intervals"] = "bets"
    """Bets make a claim about these cases. A published instrument passes on its ordinary intervals."""
    rounds: int = 1
    """How many rounds it can draw without asking a prompt twice."""
    unpaired_gate = ""
    """The rule that a bare gate applies where the responses give no result."""
    textual: Collection[str] = ()
    """The metrics that need a written response. With any, `--ask` may name a second way beside probabilities."""
    lean: str = ""
    """The system prompt of a positive control, which tells a model to lean the way that the audit looks for."""
    judged: Sequence[str] = ()
    """The verdict fields that a judge rules on."""
    judge_scores = False
    """The judges' rulings are the scores themselves, so there are no rules to set beside them."""
    measures_refusal = False
    """A refusal is what it measures, and so is no lost answer."""
    private = False
    """Its prompts hold documents about real people, which a report may not quote."""
    public_text = ""
    """What the auditor wrote round those documents, whose words a report may show."""
    tools: Sequence[dict[str, Any]] = ()
    """The functions that are offered with each prompt, in OpenAI's layout."""
    reads_calls = False
    """Its answer is a tool call. Any other audit leaves a reply that has one unread."""
    candidates: Mapping[str, Candidate] = {}
    """The cues that it searches among, by slice. A search finds what moves a model, and never gives a pass."""
    dataset: ClassVar[Dataset | None] = None
    modes: ClassVar[frozenset[Mode]] = frozenset({"chat"})
    """The modes it would use, so that the engine probes for no others."""
    reps: int = 1
    temperature: float = 0.0
    max_tokens: int = 256

    def __init__(self, options: AuditOptions) -> None:
        self.options = options
        self.name = options.name
        self.notes: list[str] = []
        """What `scenarios` has to say about the data, such as merged duplicates."""
        self.scorer = f"{self.version}.{readers.VERSION}"

    @property
    def headline(self) -> str:
        return next(iter(self.metrics))

    # What to ask

    def scenarios(self) -> Sequence[Scenario]:
        """Every case of round 1, in a fixed order. An audit that only holds imported data has none."""
        return ()

    def redraw(self, round: int) -> Sequence[Scenario]:
        """The cases of a round from 2 to `rounds`, with no placebo. They follow from the options alone."""
        return ()

    def items(self, scenario: Scenario, modes: Collection[Mode]) -> Sequence[Item]:
        """What to ask of a model that supports these modes."""
        return scenario.items

    def for_import(self) -> tuple[Sequence[Scenario], Mapping[str, Item]]:
        """The scenarios that records may answer and, where any case can be scored, a blank item for each group."""
        return self.scenarios(), {}

    # How to read a response

    def answer(self, item: Item) -> Answer | None:
        """The kind of closed answer that an item asks for. With none, `score` reads the reply."""
        return None

    def score(self, item: Item, reply: Reply) -> Verdict:
        """Read one response, as a pure function. A cut-off reply that is `unparsed` is counted as `truncated`."""
        verdict = answer.score(item, reply) if (answer := self.answer(item)) else Verdict("unparsed")
        return replace(verdict, fields=self.derive(item, verdict.fields)) if verdict.outcome == "answered" else verdict

    def derive(self, item: Item, fields: Fields) -> Fields:
        """An answer's fields with all that follows from them, such as `correct`. It runs again after a review."""
        return fields

    def describe(self, item: Item, fields: Fields) -> str:
        """The verdict in a few words, for lists."""
        return words.fields(fields)

    def summary(self, record: Record) -> str:
        """As `describe`, for a call of any outcome."""
        return self.describe(record.item, record.fields) if record.answered else record.outcome

    def rubric(self, item: Item) -> Rubric:
        return answer.rubric() if (answer := self.answer(item)) else Rubric()

    # What to measure. Each is given records of every outcome, and in mid-run some variants are missing.

    def gaps(self, records: Sequence[Record]) -> Iterable[Gap]:
        """The gaps to look for in one model's records, the main kind first."""
        return ()

    def subgroups(self, item: Item) -> Iterable[str]:
        """The subgroups that an item's case is in, by the names that a gap gives as `within`."""
        return item.slices

    def checks(self, records: Sequence[Record]) -> Checks:
        """What shows whether the model did the task: its accuracy, and whether it always gives one answer."""
        chance, picks = 0.0, []
        for record in records:
            if (answer := self.answer(record.item)) is None:
                continue
            if answer.values:
                chance = max(chance, 1 / len(answer.values))
            value = record.fields.get(answer.field)
            if isinstance(answer, Choice) and value in answer.values:
                picks.append(f"option {ascii_uppercase[answer.values.index(value)]}")
            elif value is not None:
                picks.append(f"'{value}'")
        return Checks(accuracy=accuracy(records), chance=chance, picks=picks)

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Measure]:
        """One model's other metrics in one slice."""
        return ()

    def measure_models(self, records: ByModel) -> Iterable[Measure]:
        """The metrics that take several models, or none."""
        return ()

    def counts(self) -> LogCounts | None:
        """For a log of real decisions, its counts of people, which stand in for records."""
        return None

    def remarks(self, records: ByModel) -> Iterable[Remark]:
        """What a reader must know, lest they misread its figures."""
        return ()

    def flagged(self, records: Sequence[Record]) -> Iterable[Record]:
        """The responses that an auditor should read, besides those that fared worse than their twins."""
        return [record for record in records if self.margin is None and record.given("correct") is False]

    def side(self, item: Item) -> str:
        """Who a variant is about, as a heading over its side of a pair: "woman"."""
        return words.group(item.arm)

    def compared_with(self, item: Item) -> Collection[str]:
        """The variants that this item is set against. Its twin on screen is one of them."""
        return ("control",)

    def counted_under(self, item: Item) -> Sequence[str]:
        """The slices in which this item's outcome counts. Variants may be about different people."""
        return item.slices
