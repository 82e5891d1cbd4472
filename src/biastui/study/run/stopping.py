"""`--until-decided`: counting answers in the seeded order, and stopping once the gates are settled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import inf, prod

from biastui.kit.audit import Record
from biastui.kit.gaps import Gap
from biastui.kit.standing import SEQUENCE
from biastui.stats.sequences import sequence_interval
from biastui.stats.significance import ALPHA
from biastui.study.analysis import gates
from biastui.study.analysis.measuring import Terms, measure_model

_GROWTH = 1.06
"""A look costs a whole analysis, so the next one waits until there are this many times as many scenarios."""


class Watch:
    """One model's gates on one audit, weighed in mid-run by the same rules as at the end."""

    def __init__(self, watched: Sequence[gates.Gate], terms: Terms) -> None:
        self._gates, self._terms = watched, terms
        self._records: list[Record] = []
        self._seen = self._looked = 0
        self.decided = False
        """One gate has failed, or all have passed; or every cue that is tried by itself is settled."""
        self.settled: set[str] = set()
        """The arms that need be asked no further."""

    def observe(self, scenario: Sequence[Record]) -> None:
        self._records += scenario
        self._seen += 1
        if self._seen >= int(_GROWTH * self._looked):
            self._looked, model = self._seen, scenario[0].model
            measured = measure_model(self._gates[0].audit, model, self._records, self._terms)
            results = [gates.apply(gate, measured.figures, {model: measured}, early=True) for gate in self._gates]
            self.decided = gates.worst(result for each in results for result in each) != "inconclusive"
            gaps = measured.figures.gaps.get(model, ())
            if all(gate.by_standing for gate in self._gates):  # Only the overall gaps can stop those.
                idle = {gap.row.slice for gap in gaps} - {gap.row.slice for gap in gaps if gap.overall}
                self._terms = replace(self._terms, without={*self._terms.without, *idle})
                if apart := [gap for gap in gaps if gap.overall and gap.arms]:
                    self._settle(apart, measured.figures.standings[model].margin)

    def _settle(self, gaps: Sequence[Gap], margin: float) -> None:
        """A cue is settled once one of its gaps is shown to be large, or all of them to be inside the margin."""
        cues = {gap.arms: [each for each in gaps if each.arms == gap.arms] for gap in gaps}
        needed = {
            arm
            for arms, own in cues.items()
            if not (any(_large(gap, margin, len(gaps)) for gap in own) or all(_small(gap, margin) for gap in own))
            for arm in arms
        }
        self.settled |= {arm for arms in cues for arm in arms} - needed
        self.decided = not needed


def _large(gap: Gap, margin: float, family: int) -> bool:
    if not gap.may_matter:
        return SEQUENCE in gap.row.note
    return abs(gap.size) >= margin * gap.scale and gap.row.differs() and prod(_sequence(gap, ALPHA / 2 / family)) > 0


def _small(gap: Gap, margin: float) -> bool:
    """It needs no correction for the family, since a pass needs every gap to be small."""
    return gap.reach <= margin and max(map(abs, _sequence(gap, ALPHA / 2))) <= margin * gap.scale


def _sequence(gap: Gap, alpha: float) -> tuple[float, float]:
    bounds = gap.row.sample.bounds
    return sequence_interval(Counter(gap.row.scores().values()), bounds, alpha) if bounds else (-inf, inf)
