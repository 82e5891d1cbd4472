"""From an audit's declarations of rates, means and the like to figures with their intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as changed
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from biastui.analysis.figures import Estimated, Figure, FigureKey, Sample, call_numbers, packed
from biastui.kit.classes import MacroAverages
from biastui.kit.measures import Above, Derived, Kappa, Mean, Measure, Plain, Proportion, Rate, Shift
from biastui.kit.records import Item, Record
from biastui.stats import intervals
from biastui.stats.confusion import macro_intervals
from biastui.stats.significance import cohen_kappa, sign_flip_p

Known = Mapping[FigureKey, Estimated]
_case: Callable[[Item], str] = attrgetter("scenario")


def estimate(measure: Measure, known: Known, seed: int) -> Iterator[Estimated]:
    """The figures of a declaration whose model and slice are filled in. It may rest on those `known` already."""
    match measure:
        case Rate():
            yield estimate_rate(measure)
        case Mean():
            yield _mean(measure)
        case Plain():
            sample = Sample(call_numbers(measure.records)) if measure.records or measure.k == 0 else None
            yield Estimated(figure_of(measure, measure.value, k=measure.k, n=measure.n), sample)
        case Proportion():
            share = measure.k / measure.n
            yield Estimated(figure_of(measure, share, intervals.proportion(share, measure.n), measure.k, measure.n))
        case Derived():
            yield _derived(measure, known)
        case Above():
            other = known[measure.model, measure.of, measure.slice].figure
            yield Estimated(figure_of(measure, 1 if other.side(measure.limit) > 0 else 0, n=other.n))
        case Shift():
            first, second = (known.get((model, measure.of, measure.slice)) for model in (measure.first, measure.second))
            yield difference(
                measure, first and first.sample, second and second.sample, seed if measure.tested else None
            )
        case Kappa():
            yield _kappa(measure)
        case MacroAverages():
            yield from _macro_averages(measure, seed)
        case _:
            raise TypeError(f"{type(measure).__name__} is not a kind of measure.")


def figure_of(
    measure: Measure,
    value: float | None,
    interval: intervals.Interval | None = None,
    k: int | None = None,
    n: int | None = None,
    note: str = "",
) -> Figure:
    low, high = interval or (None, None)
    return Figure(
        model=measure.model,
        slice=measure.slice,
        metric=measure.metric,
        value=value,
        ci_low=low,
        ci_high=high,
        k=k,
        n=n,
        note="; ".join(filter(None, [measure.note, note])),
    )


def estimate_rate(rate: Rate) -> Estimated:
    if not rate.records:
        return Estimated(figure_of(rate, None, k=0, n=0, note=rate.empty))
    k, n = len(rate.hits), len(rate.records)
    trials, hits = _count(rate.records, _case), _count(rate.hits, _case)
    by_case = np.array([rate.weights[case] if rate.weights else 1.0 for case in trials])
    totals, weights = by_case * [hits[case] for case in trials], by_case * list(trials.values())
    value = math.fsum(totals) / math.fsum(weights)
    if rate.weights:  # At Kish's effective number of cases.
        interval = intervals.proportion(value, float(by_case.sum() ** 2 / (by_case @ by_case)))
    elif rate.unit:
        unit_trials, unit_hits = _count(rate.records, rate.unit), _count(rate.hits, rate.unit)
        interval = intervals.clustered_proportion([unit_hits[each] for each in unit_trials], [*unit_trials.values()])
    else:
        interval = intervals.clustered_proportion(totals, weights)
    sample = Sample(call_numbers([*rate.records, *rate.twins]), call_numbers(rate.hits))
    if rate.comparable:
        missing = rate.missing / (n + rate.missing)
        sample = Sample(sample.basis, sample.hits, list(trials), packed(totals), packed(weights), (0.0, 1.0), missing)
    return Estimated(figure_of(rate, value, interval, k, n), sample)


def difference(measure: Measure, first: Sample | None, second: Sample | None, seed: int | None) -> Estimated:
    """One figure minus another, on the cases that both have. With a `seed`, it is tested."""
    ours, theirs = (each.scores() if each else {} for each in (first, second))
    gaps = {case: value - theirs[case] for case, value in ours.items() if case in theirs}
    if not (gaps and first and second):
        return Estimated(figure_of(measure, None, n=0, note="no case was answered by both"))
    scores = np.array(list(gaps.values()))
    span = first.bounds[1] - first.bounds[0] if first.bounds else None
    whole = all(value in (-1, 0, 1) for case in gaps for value in (ours[case], theirs[case]))
    interval = intervals.bonett_price(scores, (-span, span)) if span and whole else intervals.student(scores)
    figure = figure_of(measure, float(scores.mean()), interval, n=len(gaps))
    sample = Sample([*first.basis, *second.basis], (), list(gaps), scores.tolist(), [1.0] * len(gaps))
    return Estimated(figure if seed is None else replace(figure, p=sign_flip_p(scores, seed)), sample)


def _count(records: Iterable[Record], unit: Callable[[Item], str]) -> Counter[str]:
    return Counter(unit(record.item) for record in records)


def _mean(mean: Mean) -> Estimated:
    by_case = defaultdict(list)
    for record, value in mean.values:
        by_case[record.item.scenario].append(value)
    if not by_case:
        return Estimated(figure_of(mean, None, n=0, note=mean.empty))
    scores = [math.fsum(each) / len(each) for each in by_case.values()]
    interval = intervals.student(scores)
    if interval and mean.bounds:
        interval = max(interval[0], mean.bounds[0]), min(interval[1], mean.bounds[1])
    note = "" if interval else "no interval: too few cases"
    basis = call_numbers(record for record, _ in mean.values)
    hits = call_numbers(record for record, value in mean.values if value)
    sample = Sample(basis, hits, list(by_case), scores, [1.0] * len(scores), mean.bounds)
    return Estimated(figure_of(mean, math.fsum(scores) / len(scores), interval, n=len(scores), note=note), sample)


def _derived(derived: Derived, known: Known) -> Estimated:
    """What each input's interval allows is added in quadrature."""
    inputs = [known[derived.model, name, derived.slice] for name in derived.of]
    values = [each.figure.value for each in inputs if each.figure.value is not None]
    if len(values) < len(inputs):
        why = next(each.figure.note for each in reversed(inputs) if each.figure.value is None)
        return Estimated(figure_of(changed(derived, note=""), None, n=0, note=why))
    value, below, above = derived.combine(*values), 0.0, 0.0
    for place, (figure, _) in enumerate(inputs):
        points = [end for end in (figure.ci_low, figure.ci_high) if end is not None]
        if place == len(inputs) - 1 and derived.turns_at is not None and not figure.side(derived.turns_at):
            points.append(derived.turns_at)
        moves = [derived.combine(*values[:place], point, *values[place + 1 :]) - value for point in points]
        below, above = math.hypot(below, min([0.0, *moves])), math.hypot(above, max([0.0, *moves]))
    sure = all(each.figure.ci_low is not None for each in inputs)
    first, last = inputs[0].sample, inputs[-1].sample
    n = len(first.cases) if first and first.cases and len(inputs) > 1 else inputs[0].figure.n
    figure = figure_of(derived, value, (max(value - below, 0.0), value + above) if sure else None, n=n)
    return Estimated(figure, Sample(first.basis, last.hits) if first and last else None)


def _kappa(kappa: Kappa) -> Estimated:
    value = cohen_kappa([(first, second) for _, first, second in kappa.readings])
    why = "both always give one label" if kappa.readings else "no response was read by both"
    differing: Sequence[Record] = [record for record, first, second in kappa.readings if first != second]
    sample = Sample(call_numbers(record for record, *_ in kappa.readings), call_numbers(differing))
    return Estimated(figure_of(kappa, value, n=len(kappa.readings), note=why if value is None else ""), sample)


def _macro_averages(macro: MacroAverages, seed: int) -> Iterator[Estimated]:
    """A case weighs 1 in the intervals, however often it was asked."""
    repeats = _count((record for record, *_ in macro.answers), _case)
    answers = [(right, given, 1 / repeats[record.item.scenario]) for record, right, given in macro.answers]
    basis = call_numbers(record for record, *_ in macro.answers)
    sample = Sample(basis, call_numbers(record for record, right, given in macro.answers if right == given))
    for name, (low, high) in macro_intervals(answers, macro.classes, seed).items():
        value, named = macro.values[name], changed(macro, metric=name)
        if isinstance(value, str):
            yield Estimated(figure_of(named, None, n=0, note=value))
        else:
            interval = min(low, value), max(high, value)
            yield Estimated(figure_of(named, value, interval, n=len(answers), note="macro average"), sample)
