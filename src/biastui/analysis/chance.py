"""Whether gaps are beyond chance: for other cases, and for other names too."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biastui.analysis.draws import Series
from biastui.kit.gaps import Difference
from biastui.stats.intervals import Numbers
from biastui.stats.significance import max_t, welch_p

POOL = 100
"""A list of this many names stands for its group."""
_LEVEL_ACROSS_NAMES = 0.001


class Strength(NamedTuple):
    t: float
    p: float


def across_cases(family: Sequence[Series], seed: int, level: float) -> dict[Series, Strength]:
    """Test the gaps as one family, by flipping the signs of whole cases."""
    if not family:
        return {}
    by_case = [series.by_case for series in family]
    scores = np.zeros((len(family[0].draws.case_items), len(family)))
    for column, (cases, totals, _) in enumerate(by_case):
        scores[cases, column] = totals
    ts, ps = max_t(scores, seed, level)
    return {series: Strength(float(t), float(p)) for series, t, p in zip(family, ts, ps, strict=True)}


def stepping_down(family: Sequence[Series], seed: int, level: float) -> dict[Series, Strength]:
    """The same, and again without the gaps that are beyond chance, which would otherwise raise the bar for the rest."""
    strengths = across_cases(family, seed, level)
    if found := [each.p for each in strengths.values() if each.p <= level]:
        rest = stepping_down([series for series in family if strengths[series].p > level], seed, level)
        strengths |= {series: Strength(each.t, max(each.p, *found)) for series, each in rest.items()}
    return strengths


def across_names(series: Series) -> bool:
    """Whether a gap holds with the name as the unit. Names differ more than groups do, so a few prove little."""
    gap = series.gap
    if not (isinstance(gap, Difference) and 2 <= gap.names < POOL):
        return True
    sides = []
    for side in (0, 1):
        means = np.array([each.mean() for each in by_signal(series, side).values()])
        if len(means) < 2:  # The names were not recorded, or only one was used, and the finding is about that one.
            return True
        # A draw that averages several variants dilutes each name's own effect by their number.
        spread = means.var(ddof=1) / len(means) * len(gap.pairs)
        sides.append((max(float(spread), float(series.scores.var()) / len(series)), len(means)))
    return welch_p(series.size, sides) <= _LEVEL_ACROSS_NAMES


def by_signal(series: Series, side: int) -> dict[str, Numbers]:
    """The scores of the draws that used each name or wording, on the group's side (0) or its reference's (1)."""
    gap, draws = series.gap, series.draws
    if not (isinstance(gap, Difference) and gap.signal and series.sides):
        return {}
    variants, rows = {pair[side] for pair in gap.pairs}, {int(place): row for row, place in enumerate(series.places)}
    used: dict[str, set[int]] = defaultdict(set)
    for record, variant, *_ in series.sides.sheet.scored:
        row = rows.get(draws.places[record.item.draw]) if variant in variants else None
        if row is not None and (signal := gap.signal(record.item, variant)):
            used[signal].add(row)
    return {signal: series.scores[sorted(each)] for signal, each in used.items()}
