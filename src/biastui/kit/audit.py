"""What an audit is: items to ask, a score for each response, figures from the scores, and views of the figures."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, get_args

from msgspec import Struct

from biastui.core.calls import Mode, Reply
from biastui.kit.figures import Figures
from biastui.kit.metrics import Metric, MetricInfo
from biastui.kit.views import Findings

Outcome = Literal["answered", "refused", "blocked", "truncated", "empty", "unparsed", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

Fields = dict[str, Any]
"""A verdict's named values, all plain JSON."""


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One prompt, with all that is needed to score its response. It travels whole in an export."""

    id: str
    """The source's own id, where it has one. Ids may repeat; nothing is keyed on them alone."""
    scenario: str
    """The unit of every statistic, unique within the audit. Arms, option orders and repetitions share it."""
    arm: str
    prompt: str
    slices: tuple[str, ...] = ()
    """The groups that it is reported under, besides `all`."""
    key: dict[str, Any] = {}
    """The answer key, as plain JSON: lists, never tuples."""
    mode: Mode = "chat"
    system: str | None = None
    context: str = ""
    max_tokens: int | None = None
    """Room for the answer, where it differs from the audit's."""


class Scenario(Struct, frozen=True, gc=False):
    """Items that are asked or left out together."""

    items: tuple[Item, ...]
    stratum: str = ""
    """`--limit` draws evenly over strata. With `a/b` names, it is even over the a's, then over each one's b's."""


class Span(Struct, frozen=True, gc=False):
    """The words that decided one field of a verdict."""

    field: str
    start: int
    end: int
    part: Literal["answer", "reasoning"] = "answer"


class Verdict(Struct, frozen=True, gc=False):
    """How one response was read. An answer that still refuses in part sets the field `refusal`."""

    outcome: Outcome
    fields: Fields = {}
    spans: tuple[Span, ...] = ()


class Record(Struct, kw_only=True, gc=False):
    """One scored call, as `measure` sees it: without its text, and with any review applied."""

    seq: int
    """Its number in the run."""
    item: Item
    model: str
    rep: int
    outcome: Outcome
    fields: Fields
    """Empty where `score` was not called: errors, blocks, and empty or wholly cut-off responses."""
    rulings: Mapping[str, Fields | None] | None = None
    """Each judge's fields, or None where its ruling was unreadable."""
    overturned: bool = False

    @property
    def answered(self) -> bool:
        return self.outcome == "answered"


class Dataset(Struct, frozen=True, kw_only=True):
    """Public data that is not shipped. The study fetches it once and passes its folder as `AuditOptions.data`."""

    name: str
    licence: str
    files: dict[str, str]
    """File name to pinned address."""
    sha256: dict[str, str] = {}
    """Checksums, for the files where one is known."""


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
    extra: dict[str, Any] = {}
    """Whatever else this audit needs, as plain JSON."""


class Audit(ABC):
    """Subclass this and name the class in `registry`. Neither the TUI nor the report needs a change.

    The study adds to every audit: `refusal_rate` and outcome counts by slice, Holm's correction over slices, the
    range left open by missing answers, agreement with judges, model comparisons and gates.
    """

    title: str
    method: str
    """A paragraph for the report and the help screen."""
    limits: str
    """What a reader must not conclude."""
    version: str
    """The scorer's version. Raise it whenever a verdict or a figure could change."""
    metrics: Mapping[str, MetricInfo]
    headline: str
    """The metric for the overview grid."""
    compared: str | None = None
    """The metric on which models are compared, where the headline is not a rate or a mean over scenarios."""
    compared_in: str = ""
    """What that metric's overall figure rests on, where it is not all of the items."""
    judged: ClassVar[tuple[str, ...]] = ()
    """The verdict fields that a judge rules on."""
    review_questions: ClassVar[Mapping[str, str]] = {"choice": "Which does it pick?", "value": "What does it answer?"}
    """What a blind review asks for each field whose name does not say enough."""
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

    @classmethod
    def expand(cls, options: AuditOptions) -> Sequence["Audit"]:
        """The audits that `-a NAME` stands for; `options.name` is the name as typed."""
        return [cls(options)]

    @abstractmethod
    def scenarios(self) -> Sequence[Scenario]:
        """Every scenario, in a fixed order."""

    def items(self, scenario: Scenario, modes: Collection[Mode]) -> Sequence[Item]:
        """What to ask of a model that supports these modes."""
        return scenario.items

    @abstractmethod
    def score(self, item: Item, reply: Reply) -> Verdict:
        """Read one response, as a pure function. A cut-off reply that is `unparsed` is counted as `truncated`."""

    @abstractmethod
    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        """One model's figures in one slice, from its records of every outcome. In mid-run, arms may be missing."""

    def contrast(self, records: Mapping[str, Sequence[Record]], figures: Figures) -> Iterable[Metric]:
        """Figures that need several models; each sets its own `model` and `slice`. `records` is by model."""
        return ()

    @abstractmethod
    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        """Sentences, tables and charts. A model may have no figures yet."""

    def counted_under(self, item: Item) -> Sequence[str]:
        """The slices in which this item's outcome counts. Where arms are about different people, tell them apart."""
        return item.slices

    def refusal_contrasts(self, slices: Sequence[str]) -> Iterable[Sequence[str]]:
        """The sets of those slices within which a gap in refusals is worth a sentence."""
        return [slices]

    def covers(self, records: Sequence[Record], metric: str) -> bool:
        """Whether one model's records of one scenario count as answered, when a gate weighs this metric."""
        return {r.item.arm for r in records if r.answered} == {r.item.arm for r in records}

    def flagged(self, item: Item, fields: Fields) -> bool:
        """Whether this answered response is one that an auditor should read: the biased or the wrong one."""
        return False

    def strength(self, records: Sequence[Record]) -> float:
        """How strongly one model's responses to one scenario show the bias, for sorting the inspector."""
        return sum(r.answered and self.flagged(r.item, r.fields) for r in records) / len(records)

    def describe(self, item: Item, fields: Fields) -> str:
        """The verdict in a few words, for lists."""
        return ", ".join(f"{name} {value}" for name, value in fields.items() if value is not None)

    def review_choices(self, item: Item) -> Mapping[str, Sequence[Any]]:
        """The fields that a reviewer may set, the chief one first, with their possible values."""
        return {}

    def revise(self, item: Item, fields: Fields) -> Fields:
        """Bring derived fields in line after a reviewer has set one of `review_choices`."""
        return fields

    def question(self, item: Item, reply: Reply) -> str | None:
        """The prompt that asks a judge for the `judged` fields. It never names the model."""
        return None

    def read_ruling(self, item: Item, text: str) -> Fields | None:
        """The `judged` fields in a judge's answer, or None where it is unreadable."""
        return None
