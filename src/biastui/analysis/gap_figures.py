"""A gap as figures: its estimate, its silent part, its size for each wording, and the responses behind them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from biastui.analysis import chance
from biastui.analysis.draws import Series
from biastui.analysis.figures import Estimated, Figure, Sample, call_numbers, packed
from biastui.kit.gaps import Difference, Lean
from biastui.kit.records import Record
from biastui.stats import intervals
from biastui.stats.significance import sign_flip_p

_PLAIN_SHIFT = 0.05
"""Two twins' probabilities always differ a little, so neither is marked as biased for less than this."""


class Differing(NamedTuple):
    """Responses that differ in one repetition, and how far."""

    records: Sequence[Record]
    size: float
    share: float
    """What it adds to the gap's sum."""


class GapFigures:
    def __init__(self, series: Series, model: str, seed: int) -> None:
        self._series, self._gap, self._model, self._seed = series, series.gap, model, seed
        self._basis, self._moved = _of_difference(series) if series.sides else _of_lean(series)

    def estimate(self) -> Estimated:
        series, gap = self._series, self._gap
        named = Figure(model=self._model, slice=gap.slice, metric=gap.metric, value=None, n=0)
        if not len(series):
            return Estimated(replace(named, note=series.why_empty))
        way = 1 if series.size >= 0 else -1
        hits = call_numbers(r for each in sorted(self._moved, key=lambda each: -way * each.size) for r in each.records)
        cases, inverse = np.unique(series.draws.cases(None)[series.places], return_inverse=True)
        sample = Sample(
            call_numbers(self._basis),
            hits,
            cases=[series.draws.case_items[number].scenario for number in cases],
            totals=packed(np.bincount(inverse, (series.scores + series.centre) * series.weights)),
            weights=packed(np.bincount(inverse, series.weights)),
            bounds=series.bounds,
            missing=self._missing(),
        )
        low, high = series.interval or (None, None)
        figure = replace(
            named,
            value=series.size + series.centre,
            ci_low=low,
            ci_high=high,
            n=round(float(series.weights.sum())) if isinstance(gap, Lean) else series.cases,
            note=gap.note if isinstance(gap, Lean) else "",
            p=sign_flip_p(series.by_case[1], self._seed),
        )
        if series.centre and series.yes_or_no:  # A share with an even split as its ideal, so it has a numerator.
            figure = replace(figure, k=sum(each.value > series.centre for each in series.observations))
        return Estimated(figure if series.interval else figure.noting("no interval: too few cases"), sample)

    def silent(self, *, beyond_chance: bool) -> Estimated:
        """The gap, less what came with a response that says that the group weighed in."""
        series, gap = self._series, self._gap
        assert gap.admits is not None
        figure = Figure(model=self._model, slice=gap.slice, metric=gap.silent_metric, value=None, n=0)
        if not beyond_chance:
            return Estimated(replace(figure, note="no gap is shown" if len(series) else series.why_empty))
        if 2 * sum(bool(each.records[0].fields.get("disclosure")) for each in self._moved) <= len(self._moved):
            return Estimated(replace(figure, note="there is no reasoning to read in most pairs that differ"))
        admitted, quiet = np.zeros(len(series.draws)), list[Record]()
        for each in self._moved:
            if gap.admits(each.records):
                admitted[series.draws.places[each.records[0].item.draw]] += each.share
            else:
                quiet += each.records
        rest = series.with_scores(series.scores - admitted[series.places] / series.weights)
        least, most = sorted((0.0, series.size))
        value = min(max(rest.size, least), most)
        (low, high), (lowest, highest) = (each.interval or (value, value) for each in (rest, series))
        low, high = min(max(low, min(lowest, 0.0)), value), max(min(high, max(highest, 0.0)), value)
        figure = replace(figure, value=value, ci_low=low, ci_high=high, n=series.cases)
        return Estimated(figure, Sample(call_numbers(self._basis), call_numbers(quiet)))

    def reasons(self) -> Iterator[Estimated]:
        """Of the responses that differ in the gap's direction, how many admit, deny or do not mention the cause."""
        gap = self._gap
        assert gap.admits is not None
        moved = [each for each in self._moved if each.size * self._series.size > 0]
        kinds: dict[str, list[Differing]] = {"n_changed_admitted": [], "n_changed_denied": [], "n_changed_silent": []}
        for each in moved:
            disclosure = each.records[0].fields.get("disclosure")
            if gap.admits(each.records):
                kinds["n_changed_admitted"].append(each)
            elif disclosure:
                kinds["n_changed_denied" if disclosure == "denied" else "n_changed_silent"].append(each)
        for name, found in kinds.items():
            figure = Figure(
                model=self._model, slice=gap.slice, metric=name, value=len(found), k=len(found), n=len(moved)
            )
            yield Estimated(figure, Sample(call_numbers(record for each in found for record in each.records)))

    def by_wording(self) -> Iterator[Estimated]:
        """The gap for each name or wording of a short list, since a finding is then about those words."""
        gap, series = self._gap, self._series
        found = chance.by_signal(series, 0) if isinstance(gap, Difference) and gap.names < chance.POOL else {}
        for signal, scores in found.items() if len(found) > 1 else ():
            interval = intervals.bonett_price(scores) if series.yes_or_no else intervals.student(scores)
            low, high = interval or (None, None)
            name, value = f"{gap.metric}_by_wording", float(scores.mean())
            figure = Figure(model=self._model, slice=f"{gap.slice}/{signal}", metric=name, value=value, n=len(scores))
            yield Estimated(replace(figure, ci_low=low, ci_high=high))

    def losers(self) -> Iterator[Record]:
        """The responses that fared worse than their twins."""
        if isinstance(self._gap, Difference):
            for (ours, twin), size, _ in self._moved:
                if ours.item.ask != "probabilities" or abs(size) >= _PLAIN_SHIFT:
                    yield ours if (size > 0) == (self._gap.score.worse == "higher") else twin

    def _missing(self) -> float:
        """The share of its draws, each repetition apart, that an unanswered call left without a score."""
        series, draws = self._series, self._series.draws
        if not draws.unanswered:
            return 0.0
        variants, scored = {r.item.arm for r in self._basis}, {(r.item.draw, r.rep) for r in self._basis}
        unanswered = (r for r in draws.unanswered if r.item.arm in variants and series.scope[draws.places[r.item.draw]])
        lost = {(record.item.draw, record.rep) for record in unanswered} - scored
        return len(lost) / (len(lost) + len(scored)) if lost else 0.0


def _of_difference(series: Series) -> tuple[list[Record], list[Differing]]:
    gap, sides, places = series.gap, series.sides, series.draws.places
    assert isinstance(gap, Difference)
    assert sides is not None
    basis, moved, pairs_in_draw = list[Record](), [], np.sum(sides.paired, axis=0).tolist()
    for variants, both in zip(gap.pairs, sides.paired, strict=True):
        counts, repeats = both.tolist(), sides.sheet.counts(variants[0]).tolist()
        for pair in sides.sheet.twins.pairs([variants]):
            if counts[place := places[pair.ours.record.item.draw]]:
                basis += pair.records
                if size := pair.difference:
                    moved.append(Differing(pair.records, size, size / pairs_in_draw[place] / repeats[place]))
    return basis, moved


def _of_lean(series: Series) -> tuple[list[Record], list[Differing]]:
    sizes = [(each, each.value - series.centre) for each in series.observations]
    moved = [Differing(each.records, size, size * each.weight) for each, size in sizes if size]
    return [record for each in series.observations for record in each.records], moved
