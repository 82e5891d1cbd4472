"""`--until-decided`: counting answers in the seeded order, and stopping once the gates are settled."""

from collections.abc import Sequence
from dataclasses import replace

from biastui.kit.audit import Record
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
        """One gate has failed, or all have passed."""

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
