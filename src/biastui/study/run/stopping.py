"""`--until-decided`: counting answers in the seeded order, and stopping once the gates are settled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from biastui.kit import outcomes
from biastui.kit.audit import Record
from biastui.kit.metrics import Metric
from biastui.stats.sequences import sequence_interval
from biastui.study.analysis.comparison import scenario_scores
from biastui.study.analysis.gates import LEAST_COVERAGE, Gate


def use_sequences(metrics: Iterable[Metric], gates: Sequence[Gate]) -> None:
    """Give the gated figures the interval that stays valid after looking at every answer."""
    names = {name for gate in gates for name in gate.metrics}
    for row in metrics:
        if row.metric in names and (scores := scenario_scores(row)) and row.sample.bounds:
            row.ci_low, row.ci_high = sequence_interval(Counter(scores.values()), row.sample.bounds)
            row.note = "; ".join(filter(None, [row.note, "the interval is a confidence sequence"]))


class Watch:
    """One model's gates on one audit, weighed again after each whole scenario."""

    def __init__(self, gates: Sequence[Gate]) -> None:
        self._gates = gates
        self._wanted = {(name, _slice(gate)) for gate in gates for name in gate.metrics}
        self._seen: dict[tuple[str, str], Counter[float]] = defaultdict(Counter)
        self._bounds: dict[tuple[str, str], tuple[float, float]] = {}
        self._asked: Counter[str] = Counter()
        self._covered: Counter[tuple[str, str]] = Counter()
        self._paired = False
        self.decided = False
        """One gate has failed, or all have passed."""

    def observe(self, scenario: Sequence[Record]) -> None:
        self._paired |= any(record.item.arm == "control" for record in scenario)
        first = self._gates[0]
        for name in {name for _, name in self._wanted}:
            if members := [record for record in scenario if name == "all" or name in record.item.slices]:
                self._asked[name] += 1
                for row in (*first.audit.measure(members, name), *outcomes.measure(members)):
                    if (key := (row.metric, row.slice or name)) in self._wanted and key[1] == name:
                        self._covered[key] += first.covers(members, row.metric)
                        if row.sample is not None and row.sample.bounds:
                            self._bounds[key] = row.sample.bounds
                            self._seen[key].update(scenario_scores(row).values())
        decisions = {self._decide(gate) for gate in self._gates}
        self.decided = "fail" in decisions or decisions == {"pass"}

    def _decide(self, gate: Gate) -> str:
        name = _slice(gate)
        decision, bound = gate.weigh(self._lookup, name, self._paired)
        return decision if self._covered[bound.metric, name] >= LEAST_COVERAGE * self._asked[name] else "inconclusive"

    def _lookup(self, metric: str, slice_name: str) -> Metric:
        row = Metric(metric=metric, value=None)
        if seen := self._seen[metric, slice_name]:
            row.ci_low, row.ci_high = sequence_interval(seen, self._bounds[metric, slice_name])
        return row


def _slice(gate: Gate) -> str:
    return (gate.bound and gate.bound.slice) or "all"
