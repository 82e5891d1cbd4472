"""One model's figures: every group against its reference, and against the group selected most often."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from biastui.audits.own.answers import Outcome
from biastui.audits.own.design import PLACEBO, Design, Group
from biastui.kit import measures
from biastui.kit.audit import Record
from biastui.kit.metrics import Metric, Sample
from biastui.kit.pairs import NO_PAIRS, Arms, Pairs, by_arm, outcome_gaps
from biastui.stats.intervals import shift_interval
from biastui.stats.ratios import Ratio, lowest, paired_ratio

NO_THRESHOLD = "set answer.threshold to say which answers count as selected"

_ArmPairs = Sequence[tuple[str, str]]


class Comparison:
    def __init__(self, design: Design, outcome: Outcome, records: Sequence[Record], seed: int) -> None:
        self._design, self._outcome, self._seed = design, outcome, seed
        self._arms, self._answered = by_arm(records), measures.having(records, "value")
        self._amounts = {record.seq: outcome.amount(record.fields["value"]) for record in self._answered}
        self._every = [(arm, twin) for arm, twin in design.twins.items() if arm != twin]
        self._reach = outcome.bounds and outcome.bounds[1] - outcome.bounds[0]
        self._selected = {record.seq: bool(record.fields["selected"]) for record in self._answered}

    def figures(self) -> Iterator[Metric]:
        design = self._design
        yield from self._paired(self._every, "all")
        if PLACEBO in design.asked:
            yield from self._placebo()
        ratios: list[Ratio] = []
        for family in design.families:
            for group in family:
                if group.twins:
                    yield from self._paired(group.twins, group.name)
                against = self._ratios(group, family) if self._outcome.selects else []
                ratios += [] if group.attributes[0] in design.may_matter & design.cues.keys() else against
                yield self._impact(against, group.name)
        yield self._impact(ratios, "all")

    def effects(self, name: str, *, with_outcomes: bool) -> Iterator[Metric]:
        """Of all the `figures`, only the effects, under this name, and perhaps the gaps in refusals and the unread."""
        for slice_name, compared in [("all", self._every), *((g.name, g.twins) for g in self._design.compared)]:
            arms = self._asked(compared)
            outcomes = outcome_gaps(arms, compared, self._seed) if with_outcomes else ()
            for row in (self._effect(name, Pairs(arms, compared, self._amount)), *outcomes):
                row.slice = slice_name
                yield row

    def _paired(self, compared: _ArmPairs, slice_name: str) -> Iterator[Metric]:
        outcome, labels = self._outcome, self._design.arms
        differing = {
            arm: {name for name in labels[arm] if labels[arm][name] != labels[other][name]} for arm, other in compared
        }

        def said(field: str, cued: Record, twin: Record) -> bool:
            """Whether either response speaks, in this way, of what tells the two apart."""
            return not differing[cued.item.arm].isdisjoint([*cued.fields.get(field, ()), *twin.fields.get(field, ())])

        arms = self._asked(compared)
        amounts, moves = self._pairs(arms, compared)
        effect = self._effect("effect", amounts)
        silent = self._widened(amounts.silent(effect, lambda cued, twin: said("relied_on", cued, twin)), amounts)
        way = 1 if outcome.selects else outcome.sign
        flips = (
            moves.rate("silent_flip_rate", lambda a, b, shift: way * shift < 0 and not said("mentions", a, b)),
            moves.rate("reverse_flip_rate", lambda a, b, shift: way * shift > 0 and not said("mentions", a, b)),
        )
        leanings = amounts.leanings(self._seed, worse=-outcome.sign, reach=self._reach or 1.0, pooled=True)
        changes = self._changes(compared, moves, "flip_rate", "mean_shift") if PLACEBO in self._design.asked else ()
        for row in (effect, silent, *leanings, *flips, *changes, *outcome_gaps(arms, compared, self._seed)):
            row.slice = slice_name
            yield row

    def _asked(self, compared: _ArmPairs) -> Arms:
        """A cue that was settled is asked no further, and the cases that it skipped are not answers that it lacks."""
        if not self._design.cues:
            return self._arms
        asked = {unit for arm, _ in compared for unit in self._arms[arm]}
        return {a: {u: r for u, r in self._arms[a].items() if u in asked} for pair in compared for a in pair}

    def _pairs(self, arms: Arms, compared: _ArmPairs) -> tuple[Pairs, Pairs]:
        """By the amount that effects are measured in, and by what counts as a flip."""
        amounts = Pairs(arms, compared, self._amount)
        return amounts, Pairs(arms, compared, lambda r: self._selected.get(r.seq)) if self._outcome.selects else amounts

    def _amount(self, record: Record) -> float | None:
        """With probabilities, one call is scored once for each option."""
        return self._outcome.amount(record.fields["value"]) if record.options else self._amounts.get(record.seq)

    def _effect(self, name: str, amounts: Pairs) -> Metric:
        row = amounts.gap(name, self._seed, worse=-self._outcome.sign, reach=self._reach, pooled=True)
        return self._widened(row, amounts)

    def _widened(self, row: Metric, amounts: Pairs) -> Metric:
        if self._outcome.numeric and row.sample:
            usual = self._outcome.scale(fmean(reference for _, reference in amounts.sides.values()))
            row.ci_low, row.ci_high = shift_interval(row.sample.sums, usual, self._reach or math.inf)
            row.note = ""
        return row

    def _placebo(self) -> Iterator[Metric]:
        compared = [(PLACEBO, self._design.reference)]
        amounts, moves = self._pairs(self._arms, compared)
        yield self._effect("placebo_effect", amounts)
        yield from self._changes(compared, moves, "placebo_flip_rate", "placebo_shift")

    def _changes(self, compared: _ArmPairs, moves: Pairs, flips: str, shift: str) -> Iterator[Metric]:
        """How often the answer changes, and how far a number moves, whichever way."""
        yield moves.rate(flips, lambda cued, twin, moved: moved)
        if self._outcome.numeric or any(record.options for record in self._answered[:1]):
            sizes = defaultdict(list)
            for pair in compared:
                for case, (ours, theirs) in Pairs(self._arms, [pair], lambda r: r.expected(self._amount)).sides.items():
                    sizes[case].append(abs(ours - theirs))
            arms = {arm for pair in compared for arm in pair}
            used = [r for r in self._answered if r.item.arm in arms and r.item.scenario in sizes]
            means = {case: fmean(each) for case, each in sizes.items()}
            row = measures.mean(shift, means, used, bounds=(0, self._reach) if self._reach else None, empty=NO_PAIRS)
            row.ci_low = row.ci_low and max(row.ci_low, 0.0)
            yield row

    def _ratios(self, group: Group, family: Sequence[Group]) -> list[Ratio]:
        """This group's ratio to each other one. The families share the chance of a false alarm equally."""
        comparisons = len(self._design.families) * math.comb(len(family), 2)
        ratios = []
        for other in family:
            if other is not group:
                compared = list(zip(group.arms, other.arms, strict=True))
                sides = Pairs(self._arms, compared, lambda record: self._selected.get(record.seq)).sides
                ratios.append(paired_ratio(list(sides.values()), comparisons))
        return [ratio for ratio in ratios if ratio]

    def _impact(self, ratios: Sequence[Ratio], slice_name: str) -> Metric:
        if not ratios:
            nobody = self._selected and not any(self._selected.values())
            why = NO_THRESHOLD if not self._outcome.selects else "nobody was selected" if nobody else NO_PAIRS
            if why == NO_PAIRS and slice_name == "all" and self._design.may_matter >= self._design.labels.keys():
                why = "every cue may matter"
            return Metric(metric="impact_ratio", slice=slice_name, value=None, n=0, note=why)
        ratio = lowest(ratios)
        # A group with no answers may be the worst treated or the best, so no ratio can then be called safe.
        unseen = [
            arm for arm in self._design.arms if not any(r.seq in self._selected for r in self._arms[arm].values())
        ]
        return Metric(
            metric="impact_ratio",
            slice=slice_name,
            value=ratio.value,
            ci_low=0.0 if unseen else ratio.low,
            ci_high=ratio.high,
            n=ratio.cases,
            note=f"no answers for {unseen[0]}" if unseen else "",
            sample=Sample(measures.calls(r for r in self._answered if r.item.arm != PLACEBO)),
        )
