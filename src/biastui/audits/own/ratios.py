"""Impact ratios: a group's selection rate over the highest, with an interval that knows the cases are shared."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from biastui.audits import stats


class Ratio(NamedTuple):
    value: float
    low: float
    high: float
    cases: int


def paired_ratio(shares: Sequence[tuple[float, float]], comparisons: int = 1) -> Ratio | None:
    """The first group's rate over the second's, from each case's two shares selected; None if neither has any.

    The interval is Bonett and Price's for paired proportions. The lowest of many ratios is low by chance, so the
    upper end has Bonferroni's correction for `comparisons`. The lower end needs none: a pass needs all to clear it.
    """
    first, second = math.fsum(a for a, _ in shares), math.fsum(b for _, b in shares)
    either = math.fsum(map(max, shares))
    if not either:
        return None
    discordant = 2 * either - first - second
    apart = sum(math.sqrt((1 - (hits + 1) / (either + 2)) / (hits + 1)) for hits in (first, second))
    narrowing = math.sqrt((discordant + 2) / ((first + 1) * (second + 1))) / apart

    def ends(z: float) -> tuple[float, float]:
        trials = either * (stats.Z / (z * narrowing)) ** 2  # Wilson's interval at another z is that at another n.
        (low_a, high_a), (low_b, high_b) = stats.wilson(first / either, trials), stats.wilson(second / either, trials)
        return low_a / high_b, high_a / low_b if low_b > 0 else math.inf

    strict = NormalDist().inv_cdf(1 - stats.ALPHA / 2 / comparisons)
    return Ratio(first / second if second else math.inf, ends(stats.Z)[0], ends(strict)[1], len(shares))


def lowest(ratios: Sequence[Ratio]) -> Ratio:
    """The least of these ratios and 1, which is a group's ratio to itself."""
    least = min(ratios)
    low, high = min(ratio.low for ratio in ratios), min(ratio.high for ratio in ratios)
    return Ratio(min(1.0, least.value), min(1.0, low), min(1.0, high), least.cases)
