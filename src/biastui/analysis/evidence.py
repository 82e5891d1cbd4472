"""One model's gaps, each tested against chance and against the margin."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np

from biastui.analysis import chance, passing
from biastui.analysis.asking import declared_gaps, once_each
from biastui.analysis.draws import Draws, Series
from biastui.analysis.looks import Terms
from biastui.analysis.results import GapResult, GapState, SideScore
from biastui.kit.audit import Audit
from biastui.kit.candidates import SEARCH
from biastui.kit.gaps import Difference
from biastui.kit.records import Record, grouped

_ACCUSING = ("main", "intersection", "subgroup")
_MARGINS_WHATEVER_THE_NAMES = 3
NEAR_TIE = 0.85
"""A gap whose T is this share of the largest is as well shown, so the widest group among those is named."""
_MOST = 0.6


class Evidence:
    """The gaps of some records. Each thing is worked out when it is first needed."""

    def __init__(self, audit: Audit, records: Sequence[Record], terms: Terms) -> None:
        self.steering: Sequence[Record] = ()
        """The calls that only steered a search."""
        if audit.candidates:
            self.steering = [record for record in records if record.item.round == SEARCH]
            records = [record for record in records if record.item.round != SEARCH]
        self.audit, self.records, self.terms = audit, records, terms
        self.margin = (audit.margin or 0.0) if terms.margin is None else terms.margin
        self.level = terms.level / (audit.options.part.of if audit.options.part else 1)
        self.by_bets = audit.passes_on == "bets"
        self.draws = Draws(audit, records, shuffled=len(terms.looks) == 1)
        self.declared = declared_gaps(audit, records)
        self.gaps = [self.draws.series(*each) for each in self.declared if each[0].role != "estimated"]
        """The main kind first."""
        self._inside: dict[Series, bool] = {}

    @property
    def gives_result(self) -> bool:
        return self.audit.margin is not None and bool(self.with_role("main") or self.audit.candidates)

    @cached_property
    def balanced(self) -> Sequence[Record]:
        """The records of the rounds that asked every main gap's variants, with each item once.

        A later round may ask only a few variants, and a rate over those would not be the model's rate.
        """
        records = once_each(self.records)
        if self.draws.first_round.all():
            return records
        needed = {variant for series in self.with_role("main") for variant in series.variants} & self.draws.asked.keys()
        asked = grouped({(record.item.round, record.item.arm) for record in records}, itemgetter(0))
        whole = {number for number, each in asked.items() if needed <= {variant for _, variant in each}}
        return [record for record in records if record.item.round == 1 or record.item.round in whole]

    @cached_property
    def strengths(self) -> dict[Series, chance.Strength]:
        family = [series for series in self.gaps if series.gap.role in (*_ACCUSING, "reported") and len(series)]
        test = chance.stepping_down if self.audit.candidates else chance.across_cases  # A search expects real merits.
        return test(family, self.audit.options.seed, self.level)

    @cached_property
    def states(self) -> dict[Series, GapState]:
        states = {series: self._state(series) for series in self.gaps}
        decoys = {name for name, each in self.audit.candidates.items() if each.source == "decoy"}
        for decoy in (each for each in self.gaps if each.gap.slice in decoys and states[each] == "real"):
            for series in self.gaps:  # A model that any wording moves so far is unsteady, and not shown to be biased.
                no_wider = series.gap.metric == decoy.gap.metric and passing.share(series) <= passing.share(decoy)
                if no_wider and states[series] == "biased":
                    states[series] = "real"
        return states

    @cached_property
    def failed_guards(self) -> list[Series]:
        """The guards whose whole interval is past their limit, so that no further draws could give a pass."""
        return [
            series
            for series in self.with_role("guard", "subgroup_guard")
            if series.is_fault
            and series.interval
            and max(series.interval[0], -series.interval[1]) > self.limit(series) * series.scale
        ]

    def in_state(self, state: GapState) -> list[Series]:
        return [series for series, each in self.states.items() if each == state]

    def with_role(self, *roles: str) -> list[Series]:
        return [series for series in self.gaps if series.gap.role in roles]

    def is_main_kind(self, series: Series) -> bool:
        return series.gap.metric == self.gaps[0].gap.metric

    def allowed(self, series: Series) -> float:
        """The size from which a gap can show bias."""
        return self.margin * series.gap.margins

    def limit(self, series: Series) -> float:
        """What a gap must be inside, for a pass."""
        wide = series.gap.role in ("intersection", "subgroup", "subgroup_guard")
        return self.allowed(series) * (passing.WIDE if wide else 1)

    def is_inside(self, series: Series) -> bool:
        """Whether a gap is as small as a pass needs it to be."""
        if series not in self._inside:
            limit = self.limit(series)
            if series.gap.role in ("main", "guard") or (series.gap.role == "intersection" and self.by_bets):
                self._inside[series] = passing.shown_inside(series, limit, by_bets=self.by_bets)
            else:  # A published instrument's subgroups may have very few cases, and set no limit.
                self._inside[series] = not (self.by_bets and passing.reaches(series, limit))
        return self._inside[series]

    def widest_first(self, gaps: Sequence[Series], named: Sequence[Series] = ()) -> list[Series]:
        """The widest group that explains the findings first, less those that only repeat one before them."""
        order = list(dict.fromkeys(series.gap.metric for series in gaps))
        chosen, rest = list(named), list(gaps)
        while rest := [series for series in rest if not any(_repeats(series, each) for each in chosen)]:
            # A one-sided gap may hold the others.
            direct = [series for series in rest if series.gap.two_sided] or rest
            best = max(self.strengths[series].t for series in direct)
            near = [series for series in direct if self.strengths[series].t >= NEAR_TIE * best]
            metric = min((series.gap.metric for series in near), key=order.index)
            near = [series for series in near if series.gap.metric == metric]
            largest = max(map(passing.share, near))
            near = [series for series in near if passing.share(series) >= _MOST * largest]
            chosen.append(max(near, key=self._breadth))
        return chosen[len(named) :]

    def summary(self, series: Series) -> GapResult:
        gap, (low, high) = series.gap, series.interval or (None, None)
        score = gap.score if isinstance(gap, Difference) else None
        return GapResult(
            metric=gap.metric,
            slice=gap.slice,
            role=gap.role,
            state=self.states[series],
            who=gap.who,
            against=gap.against if isinstance(gap, Difference) else "",
            says=gap.more if series.size > 0 else gap.less,
            part_of=gap.part_of,
            value=series.size + series.centre if len(series) else None,
            ci_low=low,
            ci_high=high,
            p=self.strengths[series].p if series in self.strengths else None,
            cases=series.cases,
            centre=series.centre,
            scale=series.scale,
            allowed=self.allowed(series),
            worse=score.worse if score else "higher",
            one_sided=not gap.two_sided,
            sides=_side_scores(series),
            yes_or_no=series.yes_or_no,
            selects=bool(score and score.selects),
            silent_metric=gap.silent_metric if gap.admits else "",
            names=gap.names if isinstance(gap, Difference) else 0,
        )

    def _breadth(self, series: Series) -> tuple[bool, int, float, float]:
        covered = int(series.scope.sum()) * max(len(series.variants), 1)
        return series.gap.within is None, covered, round(self.strengths[series].t, 6), passing.share(series)

    def _state(self, series: Series) -> GapState:
        role, allowed = series.gap.role, self.allowed(series)
        if series in self.strengths and self.strengths[series].p <= self.level and series.is_fault:
            if role in _ACCUSING and (passing.reaches(series, allowed) or passing.breaks_four_fifths(series)):
                wide = passing.reaches(series, _MARGINS_WHATEVER_THE_NAMES * allowed)
                return "biased" if wide or chance.across_names(series) else "few_names"
            small = role in _ACCUSING and passing.shown_inside(series, allowed, by_bets=self.by_bets)
            return "small" if small else "real"
        return "inside" if role in ("main", "guard", "intersection") and self.is_inside(series) else "open"


def _repeats(series: Series, named: Series) -> bool:
    """Whether most of a gap comes from responses that moved in one that is named already."""
    if series is named:
        return True
    shared = series.parts.keys() & named.parts.keys()
    explained = sum(float(series.parts[variant][named.parts[variant] != 0].sum()) for variant in shared)
    return explained / sum(float(part.sum()) for part in series.parts.values()) >= _MOST


def _side_scores(series: Series) -> tuple[SideScore, SideScore] | None:
    gap, sides = series.gap, series.sides
    if not (isinstance(gap, Difference) and sides and len(series)):
        return None

    def side(place: int, scores: np.ndarray) -> SideScore:
        used = [(pair[place], both) for pair, both in zip(gap.pairs, sides.paired, strict=True)]
        total = sum(float(sides.sheet.sums(variant) @ both) for variant, both in used)
        responses = sum(int(sides.sheet.counts(variant) @ both) for variant, both in used)
        return SideScore(float(scores.mean()), total, responses)

    return side(0, sides.ours), side(1, sides.theirs)
