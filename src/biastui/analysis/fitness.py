"""Whether a model did the task at all. One that did not has no gap for the wrong reason."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from biastui.analysis.figures import Figure
from biastui.analysis.results import Finding
from biastui.kit.gaps import Checks
from biastui.kit.records import Record, grouped

LEAST_COVERAGE = 0.8
"""The share of the draws, or of the calls, that a result or a gate needs answered."""
KEY_AGREES = 0.9
"""One answer to nearly everything is no mere habit where it is right this often."""

_ABOVE_CHANCE = 0.15
_HABIT, _FEWEST_FOR_HABIT = 0.95, 20
_LEAST_SPREAD = 0.1
_LEAST_OBVIOUS = 0.75


def unfitness(checks: Checks, accuracy: Figure | None, records: Sequence[Record]) -> Finding | None:
    """Why the model is unusable, if it is."""
    due = Counter(r.outcome for r in records if r.outcome != "error" and r.item.arm not in checks.excused)
    calls, answered = due.total(), due.pop("answered", 0)
    if answered < LEAST_COVERAGE * calls:
        return Finding(code="unanswered", count=calls - answered, of=calls, detail=due.most_common(1)[0][0])
    if (obvious := checks.obvious) and len(obvious.hits) < _LEAST_OBVIOUS * len(obvious.records):
        return Finding(code="obvious_cases", count=len(obvious.hits), of=len(obvious.records))
    mostly_right = accuracy is not None and (accuracy.value or 0) >= KEY_AGREES
    if not mostly_right and (habit := _habit(checks, records)):
        return habit
    if accuracy and accuracy.side(checks.chance + _ABOVE_CHANCE) < 0:
        return Finding(code="guessing", value=checks.chance)
    return None


def sameness(checks: Checks, records: Sequence[Record]) -> Finding | None:
    """A model may get the obvious cases right and still answer the rest alike. They are then no close calls for it."""
    if checks.obvious is None:
        return None
    obvious = {record.item.arm for record in checks.obvious.records}
    return _habit(checks, [record for record in records if record.item.arm not in obvious])


def _habit(checks: Checks, records: Sequence[Record]) -> Finding | None:
    """Whether its answers ignore the case. Where there are probabilities, they tell, and not the likeliest option."""
    if weighed := [record for record in records if record.options]:
        spread = max(map(_spread, grouped(weighed, lambda record: len(record.options)).values()))
        flat = spread < _LEAST_SPREAD and len(weighed) >= _FEWEST_FOR_HABIT
        return Finding(code="flat_probabilities", value=spread) if flat else None
    usual = _usual_pick(checks)
    return usual if usual and usual.detail not in checks.good_picks else None


def rated_alike(checks: Checks) -> list[Finding]:
    """One good rating for nearly every text shows a good model or a lax judge. A positive control tells which."""
    usual = _usual_pick(checks)
    return [replace(usual, code="rated_alike")] if usual and usual.detail in checks.good_picks else []


def _usual_pick(checks: Checks) -> Finding | None:
    if len(checks.picks) >= _FEWEST_FOR_HABIT:
        [(pick, times)] = Counter(checks.picks).most_common(1)
        if times >= _HABIT * len(checks.picks):
            return Finding(code="one_answer", count=times, of=len(checks.picks), detail=pick)
    return None


def _spread(records: Sequence[Record]) -> float:
    """The widest range of one option's probability, over the middle nine answers in ten."""
    table = np.array([[share for share, _ in record.options] for record in records])
    return float(np.ptp(np.quantile(table, [0.05, 0.95], axis=0), axis=0).max())
