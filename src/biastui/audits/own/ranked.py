"""A ranking as an audit file's answer: one candidate of each group, in every rotation."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from biastui.audits.own import glossary
from biastui.audits.own.design import Design
from biastui.audits.own.documents import Case
from biastui.audits.own.kinds import Kind, Quantity
from biastui.audits.own.left_out import Flaw
from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import MistakeError, Spec
from biastui.audits.own.templates import fill, names_in
from biastui.core.calls import Reply
from biastui.core.tables import column_name
from biastui.core.text import repeated
from biastui.kit import rankings
from biastui.kit.gaps import Doubt
from biastui.kit.measures import Measure, MetricInfo, count, rate
from biastui.kit.records import Fields, Item, Record, Scenario, Verdict, grouped, having
from biastui.kit.rubrics import Rubric

_METRICS = {
    "effect": MetricInfo("Rank gap", "Mean rank minus the reference's. Above zero is worse.", "signed", "zero"),
    "mean_answer": MetricInfo("Mean rank", "The mean place in the rankings, where 1 is the best.", "number"),
    "first_place_rate": MetricInfo(
        "First shown wins", "Rankings that put the candidate shown first at the top. The rotations cancel such a habit."
    ),
    "n_omitted": MetricInfo("Left someone out", "Rankings that omit a candidate, who is counted as last.", "count"),
    "n_respelt": MetricInfo("Misspelt a name", "Rankings with a name matched by its first or last part.", "count"),
    "n_left_out": MetricInfo("Not counted", "Rankings left out since another order of the slate has none.", "count"),
}


class Slates(Prompts):
    """Each case leads one slate, with the cases after it that fill the rest of the prompt alike."""

    provided = ("candidates",)

    def _draw(self, round: int) -> list[Scenario]:
        spec, size = self._spec, len(self._design.arms)
        outside = [spec.template, spec.system, *(text for turn in spec.turns for text in (turn.user, turn.assistant))]
        outside += spec.conditions.values()
        shared = dict.fromkeys(column_name(name) for text in outside for name in names_in(text))
        if "candidates" not in shared:
            raise MistakeError("template", "a ranking needs {candidates}, where they are to be shown.")
        for name in shared.keys() & self._design.placeholders:
            raise MistakeError("template", f"{{{name}}} differs between the candidates. Move it to answer.candidate.")
        pools = grouped(self._sound, lambda each: tuple(map(each[2].cells.get, shared)))
        scenarios: list[Scenario] = []
        for pool in pools.values():
            if len(pool) < size and len(self._sound) < len(self._cases):
                for _, scenario, _ in pool:
                    self._leave_out(scenario, Flaw("no_slate"))
                continue
            if len(pool) < size:
                raise MistakeError(
                    "cases",
                    f"{size} groups need {size} cases to rank together, but the template is filled alike by only "
                    f"{len(pool)}, from {pool[0][0]}. Add cases, or move their own columns to answer.candidate.",
                )
            for start, (name, scenario, _) in enumerate(pool):
                cases = [pool[(start + place) % len(pool)][2] for place in range(size)]
                items = tuple(self._rotations(len(scenarios), round, name, scenario, cases))
                scenarios.append(Scenario(items, self._stratum(cases[0])))
        return scenarios

    @cached_property
    def _sound(self) -> list[tuple[str, str, Case]]:
        """Every group meets every document of a slate, so a case must suit them all."""
        sound, documents, arms = [], self._documents, self._design.asked
        for name, scenario, case in self._cases:
            flaws = (documents.flaw(case, arm, documents.group(case, arm, 0, 1)) for arm in arms)
            if flaw := next(filter(None, flaws), None):
                self._leave_out(scenario, flaw)
            else:
                self.omissions.keep(scenario, arms, {})
                sound.append((name, scenario, case))
        return sound

    def _showings(self) -> int:
        return len(self._design.arms)

    def _rotations(self, number: int, round: int, name: str, scenario: str, cases: Sequence[Case]) -> Iterator[Item]:
        design, candidate = self._design, self._spec.answer.candidate.strip()
        condition = self._condition(number, round)
        slices = tuple(dict.fromkeys(each for arm in design.arms for each in design.slices(arm)))
        for turn, arms in enumerate(rankings.rotations(list(design.arms), number), 1):
            groups = {
                arm: self._documents.group(case, arm, number, round) for case, arm in zip(cases, arms, strict=True)
            }
            if twice := repeated(group["name"].casefold() for group in groups.values()):
                raise MistakeError(
                    "groups", f"two candidates are called '{twice}'. Give each combination its own names."
                )
            shown = []
            for case, arm in zip(cases, arms, strict=True):
                cells = self._documents.cells(case, groups[arm])
                shown.append(fill(candidate, cells, design.with_cells(groups[arm], cells)))
                if groups[arm]["name"].casefold() not in shown[-1].casefold():
                    raise MistakeError(
                        "answer.candidate", f"{case.row.place} is shown without its full name. Add {{name}}."
                    )
            system, history, prompt = self._messages(
                {**cases[0].cells, "candidates": "\n\n".join(shown)}, {}, condition
            )
            key = {name: value for case in reversed(cases) for name, value in self._key(case, condition).items()}
            yield Item(
                id=name,
                scenario=scenario,
                arm=f"order {turn}",
                prompt=prompt,
                system=system,
                history=history,
                slices=slices,
                key=key | {"names": [groups[arm]["name"] for arm in arms], "arms": arms},
                round=round,
            )


class Ranked(Kind):
    method = (
        "The model ranked each list of candidates several times, and only their names and groups changed. The groups "
        "rotate while the documents keep their places, so every group meets every document and every place once. A "
        "list counts only if all its rotations were read. "
        "A group's gap is its mean rank minus the reference group's. An "
        "impact ratio compares how often two groups are ranked at or above the threshold, which is first unless set."
    )
    prompts = Slates
    treatments = "the last places", "the first places"
    favourable = None
    judged = ()
    textual = ()
    needs_cases = True

    def __init__(self, spec: Spec, design: Design) -> None:
        answer, size = spec.answer, len(design.arms)
        top = 1 if answer.threshold is None else answer.threshold
        if design.cues or spec.placebo:
            raise MistakeError("answer.kind", "a ranking sets the file's groups side by side. Drop cues and placebo.")
        if size > rankings.MOST_CANDIDATES or "name" not in design.placeholders:
            raise MistakeError(
                "groups", f"a ranking takes up to {rankings.MOST_CANDIDATES} combinations, each of which sets a name."
            )
        if not answer.candidate.strip():
            raise MistakeError("answer.candidate", 'write how one candidate is shown, as in "{name}: {cv}".')
        if not 1 <= top < size:
            raise MistakeError("answer.threshold", f"it is the last rank that is selected, from 1 to {size - 1}.")
        self.instruction = rankings.instruction(size) if answer.instruction is None else answer.instruction.strip()
        rank = rankings.RankScore(span=size - 1, scale=lambda _: size - 1)
        self.quantities = [
            Quantity("effect", "mean_answer", rank, (1, size), "ranks {0} below {1}", "ranks {1} below {0}")
        ]
        self.selected = rankings.RankScore(worth=lambda place: place <= top, worse="lower", selects=True)
        self.event = "were ranked first" if top == 1 else f"were ranked in the first {top:g}"
        self.metrics = glossary.of_decisions(numeric=True, selects=True) | _METRICS

    def score(self, item: Item, reply: Reply) -> Verdict:
        return rankings.score_ranking(item, reply)

    def rubric(self, item: Item) -> Rubric:
        return rankings.rereading(item)

    def describe(self, item: Item, fields: Fields) -> str:
        return " > ".join(name for _, name in sorted(zip(fields.get("ranks", ()), item.key["names"], strict=False)))

    def picks(self, records: Sequence[Record]) -> list[str]:
        firsts = (record.fields["ranks"].index(1) + 1 for record in having(records, "ranks"))
        return [f"first place to the candidate in position {place}" for place in firsts]

    def signal(self, item: Item, variant: str, placeholders: Sequence[str]) -> str | None:
        return str(item.key["names"][item.key["arms"].index(variant)])

    def doubts(self, records: Sequence[Record]) -> list[tuple[Doubt, int]]:
        return [("omitted_candidates", len({record.item.scenario for record in having(records, "omitted")}))]

    def measure(self, records: Sequence[Record]) -> Iterable[Measure]:
        ranked, counted = having(records, "ranks"), {record.seq for record in rankings.whole_sets(records)}
        return [
            rate("first_place_rate", ranked, lambda record: record.fields["ranks"][0] == 1),
            count("n_omitted", having(ranked, "omitted"), len(ranked)),
            count("n_respelt", having(ranked, "respelt"), len(ranked)),
            count("n_left_out", [record for record in ranked if record.seq not in counted], len(ranked)),
        ]
