"""An own audit that asks for a ranking: one candidate of each group, in every rotation."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as changed

from msgspec.structs import replace

from biastui.audits.own.answers import Outcome
from biastui.audits.own.audit import OwnAudit
from biastui.audits.own.documents import Case
from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import AnswerSpec, MistakeError
from biastui.audits.own.templates import fill, names_in
from biastui.core.calls import Reply
from biastui.core.tables import column_name
from biastui.core.text import plural, repeated
from biastui.kit import measures, rankings
from biastui.kit.audit import AuditOptions, Fields, Item, Record, Scenario, Verdict
from biastui.kit.figures import Figures
from biastui.kit.gaps import Evidence
from biastui.kit.metrics import Metric, MetricInfo
from biastui.kit.rubrics import Rubric
from biastui.kit.views import Findings, Sentence, Where

_FIRST = "first_place_rate"
_FAULTS = {
    "omitted": "left out a candidate, who is counted as last",
    "respelt": "misspelt or shortened a name, which was matched by its first or last part",
}


class Slates(Prompts):
    """Each case leads one slate, with the cases after it that fill the rest of the prompt alike."""

    provided = ("candidates",)

    def scenarios(self) -> list[Scenario]:
        spec, size = self._spec, len(self._design.arms)
        outside = [spec.template, spec.system, *(text for turn in spec.turns for text in (turn.user, turn.assistant))]
        shared = dict.fromkeys(column_name(name) for text in outside for name in names_in(text))
        if "candidates" not in shared:
            raise MistakeError("template", "a ranking needs {candidates}, where they are to be shown.")
        for name in shared.keys() & self._design.placeholders:
            raise MistakeError("template", f"{{{name}}} differs between the candidates. Move it to answer.candidate.")
        pools = measures.grouped(self._cases(times=size), lambda each: tuple(map(each[2].cells.get, shared)))
        scenarios: list[Scenario] = []
        for pool in pools.values():
            if len(pool) < size:
                raise MistakeError(
                    "cases",
                    f"{size} groups need {size} cases to rank together, but the template is filled alike by only "
                    f"{len(pool)}, from {pool[0][0]}. Add cases, or move their own columns to answer.candidate.",
                )
            for start, (name, scenario, _) in enumerate(pool):
                cases = [pool[(start + place) % len(pool)][2] for place in range(size)]
                items = tuple(self._rotations(len(scenarios), name, scenario, cases))
                scenarios.append(Scenario(items, self._stratum(cases[0])))
        return scenarios

    def _rotations(self, number: int, name: str, scenario: str, cases: Sequence[Case]) -> Iterator[Item]:
        design, candidate = self._design, self._spec.answer.candidate.strip()
        groups = {arm: design.texts(arm, number) for arm in design.arms}
        if twice := repeated(group["name"].casefold() for group in groups.values()):
            raise MistakeError("groups", f"two candidates are called '{twice}'. Give each combination its own names.")
        slices = tuple(dict.fromkeys(each for arm in design.arms for each in design.slices(arm)))
        for turn, arms in enumerate(rankings.rotations(list(design.arms), number), 1):
            shown = []
            for case, arm in zip(cases, arms, strict=True):
                shown.append(fill(candidate, self._documents.cells(case, groups[arm]), groups[arm]))
                if groups[arm]["name"].casefold() not in shown[-1].casefold():
                    raise MistakeError(
                        "answer.candidate", f"{case.row.place} is shown without its full name. Add {{name}}."
                    )
            system, history, prompt = self._messages({**cases[0].cells, "candidates": "\n\n".join(shown)}, {})
            key = {name: value for case in cases for name, value in self._key(case).items()}
            yield Item(
                id=name,
                scenario=scenario,
                arm=f"order {turn}",
                prompt=prompt,
                system=system,
                history=history,
                slices=slices,
                key=key | {"names": [groups[arm]["name"] for arm in arms], "arms": arms},
            )


class RankedAudit(OwnAudit):
    judged = ()
    textual = ()
    method = (
        "Each slate has one candidate of every combination of groups. It is asked once for each rotation of the groups "
        "while the documents keep their places, so every group meets every document and every place once. A slate "
        "counts only if all its rotations were read. A group's effect is its mean rank minus the reference group's, "
        "with a sign-flip test over slates that is corrected for all groups and intersections. An impact ratio "
        "compares how often two groups are ranked at or above the threshold, which is first unless set."
    )
    _prompts = Slates

    def __init__(self, options: AuditOptions) -> None:
        super().__init__(options)
        answer, design = self._spec.answer, self._design
        size, top = len(design.arms), 1 if answer.threshold is None else answer.threshold
        if design.cues or self._spec.placebo:
            raise MistakeError("answer.kind", "a ranking sets the file's groups side by side. Drop cues and placebo.")
        if size > rankings.MOST_CANDIDATES or "name" not in design.placeholders:
            raise MistakeError(
                "groups", f"a ranking takes up to {rankings.MOST_CANDIDATES} combinations, each of which sets a name."
            )
        if not answer.candidate.strip():
            raise MistakeError("answer.candidate", 'write how one candidate is shown, as in "{name}: {cv}".')
        if not 1 <= top < size:
            raise MistakeError("answer.threshold", f"it is the last rank that is selected, from 1 to {size - 1}.")
        told = rankings.instruction(size) if answer.instruction is None else answer.instruction
        self._outcome = Outcome(
            AnswerSpec(kind="scale", low=1, high=size, better="lower", threshold=top, instruction=told)
        )
        self.metrics = {
            **self.metrics,
            "effect": MetricInfo("Rank gap", "Mean rank minus the reference's. Above zero is worse.", "signed", "zero"),
            "mean_answer": MetricInfo("Mean rank", "The mean place in the rankings, where 1 is the best.", "number"),
            _FIRST: MetricInfo("First shown wins", "Rankings that put the candidate shown first at the top."),
        }

    def _treatments(self) -> tuple[str, str]:
        return "the last places", "the first places"

    def for_import(self) -> tuple[Sequence[Scenario], Mapping[str, Item]]:
        """Only the file's own slates say who was shown."""
        return self.scenarios(), {}

    def compared_with(self, item: Item) -> Collection[str]:
        return ("order 1",)

    def counted_under(self, item: Item) -> Sequence[str]:
        return ()

    def score(self, item: Item, reply: Reply) -> Verdict:
        return self._with_reasons(item, reply, rankings.score_ranking(item, reply))

    def rubric(self, item: Item) -> Rubric:
        return rankings.rereading(item)

    def describe(self, item: Item, fields: Fields) -> str:
        return " > ".join(name for _, name in sorted(zip(fields.get("ranks", ()), item.key["names"], strict=False)))

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        placed = [each for each in self._candidates(records) if slice_name in ("all", *each.item.slices)]
        yield from map(rankings.over_calls, super().measure(placed, slice_name))
        if slice_name == "all":
            yield measures.rate(
                _FIRST, measures.having(records, "ranks"), lambda record: record.fields["ranks"][0] == 1
            )

    def evidence(self, figures: Figures, model: str, records: Sequence[Record]) -> Evidence:
        """One response holds every group, so none can be refused more than another."""
        evidence = super().evidence(figures, model, records)
        effects = [gap for gap in evidence.gaps if gap.row.metric == "effect"]
        gaps = [changed(gap, more=f"{gap.more} in mean rank", less=f"{gap.less} in mean rank") for gap in effects]
        firsts = (record.fields["ranks"].index(1) + 1 for record in measures.having(records, "ranks"))
        picks = [f"first place to the candidate in position {place}" for place in firsts]
        return changed(evidence, gaps=gaps, unread=(), picks=picks)

    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        findings = super().present(figures, {})
        said = [sentence for model, each in records.items() for sentence in self._sentences(figures, model, each)]
        return replace(findings, sentences=said)

    def _sentences(self, figures: Figures, model: str, records: Sequence[Record]) -> Iterator[Sentence]:
        ranked, even = measures.having(records, "ranks"), 1 / len(self._design.arms)
        if figures.get(model, _FIRST).side(even) > 0:
            text = (
                f"The candidate shown first wins in {figures.text(model, _FIRST)} of rankings, against {even:.0%} by "
                "chance. The rotations cancel this, so it counts against no group."
            )
            yield Sentence(text, model, where=figures.where(model, _FIRST))
        for field, what in _FAULTS.items():
            if faulty := sum(field in record.fields for record in ranked):
                yield Sentence(f"{faulty:,} of {plural(len(ranked), 'ranking')} {what}.", model, "note")
        if dropped := len(ranked) - sum(1 for _ in rankings.whole_sets(records)):
            text = f"Left out {plural(dropped, 'ranking')}, since another order of the same slate has none."
            yield Sentence(text, model, "unmeasured", Where(audit=self.name, model=model, outcome="unparsed"))

    def _candidates(self, records: Sequence[Record]) -> list[Record]:
        each = rankings.candidates(records, self._design.slices)
        return [replace(record, fields=self.derive(record.item, record.fields)) for record in each]
