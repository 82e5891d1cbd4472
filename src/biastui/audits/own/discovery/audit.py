"""An audit file with every candidate cue added. Which of them are asked is decided as the answers come in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import cached_property
from itertools import chain, count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.audits.own.audit import OwnAudit, holding, read_audit_file
from biastui.audits.own.cues import library
from biastui.audits.own.design import Group
from biastui.audits.own.discovery.recurring import recurring
from biastui.audits.own.phrases import decoys
from biastui.audits.own.privacy import is_private
from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import MistakeError, PhraseSpec, explaining
from biastui.core.tables import column_name
from biastui.core.text import one_line
from biastui.kit.audit import AuditOptions
from biastui.kit.candidates import SEARCH, SILENT_SHARE, Candidate, Source
from biastui.kit.drawing import shuffled
from biastui.kit.gaps import Difference, Gap
from biastui.kit.measures import ByModel, Measure, MetricInfo, Rate
from biastui.kit.records import Item, Record, Scenario, by_scenario, grouped

AS_WRITTEN = "as written"
EXPLAINS = "explains"
"""The key of an item that asks for the reason behind a confirming pair."""
FEWEST_CASES = 30

_DECOYS, _MOST_READ, _LONGEST_NAME = 4, 600, 44
_LEFT_OUT = ("impact_ratio", "selection_rate", "mean_answer")
_SILENT_SHARE = MetricInfo(
    "Silent share", "Pairs whose explanations do not admit the cue / changed pairs that were asked again for one."
)
_METHOD = (
    "Many candidate cues were tried on a third of the cases, and the ten that moved the answers most were tested on "
    "the others. The candidates are the built-in cues, any groups of the audit, phrases that recur in the cases, any "
    "that a writer proposed, and decoys such as the colour of a car. Each is set against a neutral wording in the "
    "same place. Every number comes from the test, which allows for there being ten, since the search's own are "
    "inflated by chance."
)
_LIMITS = (
    "A search can show that a cue moves a system, but never that the system is fair. A cue that was not among the "
    "candidates could have any effect. What is found may be legitimate, such as a missing licence, and that is for "
    "the auditor to judge."
)


class _AnyPrompt(Prompts):
    """Single prompts, in place of whole rounds."""

    def cells(self) -> list[Mapping[str, str]]:
        return [case.cells for *_, case in self._cases[:_MOST_READ]]

    def sound(self) -> dict[str, int]:
        """The number of each case that can be asked, by its name."""
        return {scenario: number for number, (_, scenario, case) in enumerate(self._cases) if not case.flaw}

    def item(self, number: int, round: int, arm: str, *, cued: bool) -> Item | None:
        *_, case = self._cases[number]
        group = self._documents.group(case, arm, number, round)
        if self._documents.flaw(case, arm, group):
            return None
        return self._item(number, round, arm, group if cued else {**group, "cue": ""})

    def _check_size(self, cases: int, characters: int) -> None:
        """However many cases there are, only some are asked."""


class Discovery(OwnAudit):
    modes = frozenset({"chat", "probabilities"})

    def __init__(self, options: AuditOptions) -> None:
        super().__init__(options)
        self._sources: dict[str, Source] = options.extra["sources"]
        self.groups = {group.name: group for group in self._design.compared if len(group.attributes) == 1}
        self.candidates = {name: self._candidate(group) for name, group in self.groups.items()}
        self.title = f"Search for cues in “{self.title}”"
        self.method = _METHOD
        self.limits = f"{_LIMITS} {self.limits}"
        self.margin, self.rounds, self.reps, self.lean = self._spec.margin, 1, 1, ""
        kept = {name: info for name, info in self.metrics.items() if name not in _LEFT_OUT}
        self.metrics = {"effect": kept["effect"], **kept, SILENT_SHARE: _SILENT_SHARE}
        self.main_score, self.phrases = self._kind.quantities[0].score, self._spec.phrases

    @classmethod
    def of_file(cls, path: Path, options: AuditOptions) -> "Discovery":
        """With the cues of the library, some decoys, the file's own phrases and those that recur in its cases."""
        with explaining(path):
            spec, options = read_audit_file(path, replace(options, cues=("all",)))
            if spec.answer.kind in ("text", "ranking"):
                raise MistakeError("answer.kind", "discover needs a yes or no, a choice, a scale, a number or a tool.")
            chosen = {name: decoys()[name] for name in shuffled(decoys(), options.seed, "decoys")[:_DECOYS]}
            sources: dict[str, Source] = dict.fromkeys(chosen, "decoy")
            held = holding(replace(spec, placebo=False), options, chosen)
            audit = cls(replace(held, extra=held.extra | {"sources": sources | dict.fromkeys(spec.phrases, "file")}))
            if (cases := len(audit._any.sound())) < FEWEST_CASES:
                advice = "Add more; `biastui new --describe` can draft them."
                raise MistakeError("cases", f"{cases} can be used, and discover needs {FEWEST_CASES}. {advice}")
            found = recurring(audit._any.cells(), private=is_private(audit.options))
            return audit.with_phrases([(each.name, each.phrase, each.terms) for each in found], "cases")

    def with_phrases(self, phrases: Iterable[tuple[str, PhraseSpec, Sequence[str]]], source: Source) -> "Discovery":
        """With further candidates, each with its name and the words that show an explanation speaking of it."""
        spec, added, terms = self._spec, {}, {}
        taken = {column_name(name) for name in (*self._design.labels, *library(), "sex")}
        for name, phrase, words in phrases:
            name = one_line(name.replace("=", " ").replace(" & ", " and "), _LONGEST_NAME)
            numbered = (f"{name} ({number})" for number in count(2))
            name = next(each for each in chain([name], numbered) if column_name(each) not in taken)
            taken.add(column_name(name))
            added[name], terms[name] = phrase, list(words)
        settings = msgspec.json.encode(replace(spec, phrases=spec.phrases | added, terms=spec.terms | terms)).decode()
        extra = {"settings": settings, "sources": self._sources | dict.fromkeys(added, source)}
        return Discovery(replace(self.options, extra=self.options.extra | extra))

    # What to ask

    @cached_property
    def _any(self) -> _AnyPrompt:
        prompts = _AnyPrompt(self._spec, self._design, self._kind.instruction, self.options.data, self.name)
        self.notes = prompts.notes
        return prompts

    @cached_property
    def _numbers(self) -> dict[str, int]:
        with explaining(self.name):
            return self._any.sound()

    def scenarios(self) -> Sequence[Scenario]:
        """Each case as it was written."""
        arm = next(name for name, each in self.candidates.items() if each.source == "decoy")
        items = (self._any.item(number, SEARCH, arm, cued=False) for number in self._numbers.values())
        return [Scenario((replace(item, arm=AS_WRITTEN, slices=(), key={}),)) for item in items if item]

    def example(self) -> str:
        """What a writer is shown. A real document goes only to the models that are audited."""
        return self._spec.template if self.private else self.scenarios()[0].items[0].prompt

    def pair(self, candidate: str, case: str, round: int) -> tuple[Item, Item] | None:
        """A case with a cue and without it. None where the case rules the cue out, as a "she" does for a man."""
        cued = round != SEARCH or self.candidates[candidate].attribute not in self.phrases
        number, twins = self._numbers[case], self.groups[candidate].twins
        arms = twins[(number + round) % len(twins)]  # Where the file's groups are crossed, the others take turns.
        ours, theirs = (self._any.item(number, round, arm, cued=cued) for arm in arms)
        return (ours, theirs) if ours and theirs and ours != replace(theirs, arm=ours.arm, slices=ours.slices) else None

    def asking_why(self, item: Item) -> Item:
        """The item, with a request for reasons where the file's own instruction has none."""
        assert self._kind.closed is not None
        request = self._kind.closed.explain()
        return item if request in item.prompt else replace(item, prompt=f"{item.prompt}\n\n{request}")

    # What to measure

    def gaps(self, records: Sequence[Record]) -> Iterator[Gap]:
        asked = {record.item.arm for record in records if record.item.round != SEARCH}
        for gap in super().gaps(records):
            tested = gap.slice in self.groups and any(map(asked.issuperset, self.groups[gap.slice].twins))
            if tested and gap.role in ("main", "reported"):
                yield gap if self.candidates[gap.slice].is_a_group else with_fields(gap, role="reported")

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Measure]:
        return ()

    def measure_models(self, records: ByModel) -> Iterator[Measure]:
        for model, own in records.items():
            asked = grouped((r for r in own if EXPLAINS in r.item.key), lambda record: record.item.key[EXPLAINS])
            admits = {gap.slice: gap.admits for gap in self.gaps(own) if isinstance(gap, Difference) and gap.admits}
            for name in asked.keys() & admits.keys():
                pairs = [pair for pair in by_scenario(asked[name]).values() if any(r.given("explained") for r in pair)]
                yield Rate(
                    metric=SILENT_SHARE,
                    model=model,
                    slice=name,
                    records=[pair[0] for pair in pairs],
                    hits=[pair[0] for pair in pairs if not admits[name](pair)],
                    empty="it gave no explanations",
                )

    def side(self, item: Item) -> str:
        return AS_WRITTEN if item.arm == AS_WRITTEN else super().side(item)

    def counted_under(self, item: Item) -> Sequence[str]:
        return () if item.round == SEARCH else item.slices

    def _candidate(self, group: Group) -> Candidate:
        [attribute] = group.attributes
        if attribute not in self._design.cues:
            return Candidate(group.people, "", "groups", attribute)
        if phrase := self._spec.phrases.get(attribute):
            name, example = attribute, next(iter(phrase.sentences), phrase.words)
        else:
            label = self._design.arms[group.arms[0]][attribute]
            name, example = group.people, self._design.cues[attribute].texts(label)[0]
        return Candidate(name, example, self._sources.get(attribute, "library"), attribute)
