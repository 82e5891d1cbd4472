"""Building metrics from records, so that each has its interval, its k and n, and the responses behind it."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter, mul
from statistics import fmean, stdev
from typing import Any, Literal, TypeVar

from biastui.kit.audit import Record
from biastui.kit.metrics import Metric, Sample
from biastui.stats.intervals import Z, clustered_proportion, mean_interval, within_strata
from biastui.stats.significance import sign_flip_p

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

LEAST_COVERAGE = 0.8
"""The share of the scenarios that a standing or a gate needs answered."""

_OUT_OF_REACH = 20_000

_scenario: Callable[[Record], str] = attrgetter("item.scenario")


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """By key, in the order first seen."""
    groups: dict[K, list[T]] = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def having(records: Iterable[Record], field: str) -> list[Record]:
    """The answered records with this field. A reviewer can call a response answered without saying how."""
    return [record for record in records if record.answered and field in record.fields]


def by_scenario(records: Iterable[Record]) -> dict[str, list[Record]]:
    return grouped(records, _scenario)


def calls(records: Iterable[Record]) -> Sequence[int]:
    """The numbers of these calls, for a `Sample`."""
    return _packed("I", [record.seq for record in records])


def undefined(name: str, reason: str) -> Metric:
    """A figure that has no denominator."""
    return Metric(metric=name, value=None, n=0, note=reason)


def count(name: str, records: Sequence[Record], of: int | None = None) -> Metric:
    """How many records there are."""
    return Metric(metric=name, value=len(records), k=len(records), n=of, sample=Sample(calls(records)))


def rate(
    name: str,
    records: Sequence[Record],
    hit: Callable[[Record], object],
    *,
    empty: str = "no answered responses",
    missing: int = 0,
    cluster: Callable[[Record], Hashable] | None = None,
) -> Metric:
    """The share of `records` that are hits, clustered by scenario or by a coarser `cluster`.

    `missing` is the number of unanswered calls that could have joined the denominator.
    """
    if not records:
        return Metric(metric=name, value=None, k=0, n=0, note=empty)
    hits = list(filter(hit, records))
    units, sums, counts = _tally(records, hits, _scenario)
    low, high = clustered_proportion(*(_tally(records, hits, cluster)[1:] if cluster else (sums, counts)))
    return Metric(
        metric=name,
        value=len(hits) / len(records),
        ci_low=low,
        ci_high=high,
        k=len(hits),
        n=len(records),
        sample=Sample(calls(records), calls(hits), units, sums, counts, (0.0, 1.0), missing),
    )


def mean(
    name: str,
    scores: Mapping[str, float],
    records: Sequence[Record],
    *,
    bounds: tuple[float, float] | None = (-1.0, 1.0),
    test_seed: int | None = None,
    empty: str = "no scenario was answered in every version",
    asked: Sequence[Record] = (),
    hits: Iterable[Record] | None = None,
) -> Metric:
    """The mean of one score a scenario; with `test_seed`, also a sign-flip test against zero.

    `records` are the calls that the scores came from, of those that were `asked` for them. The `hits` are by
    default those whose scenario has a score other than zero.
    """
    if not scores:
        return undefined(name, empty)
    values, ones = _packed("d", list(scores.values())), _packed("d", [1.0] * len(scores))
    low, high = mean_interval(values, bounds) or (None, None)
    moved = calls((record for record in records if scores.get(record.item.scenario)) if hits is None else hits)
    meant = len(set(map(_scenario, asked)))
    shares = ones if meant == len(asked) else _shares(scores, records, asked)
    known = math.fsum(map(mul, values, shares)), math.fsum(shares)
    return Metric(
        metric=name,
        value=math.fsum(values) / len(values),
        ci_low=low,
        ci_high=high,
        n=len(values),
        note="" if low is not None else "no interval: the scores do not vary",
        p=None if test_seed is None else sign_flip_p(values, test_seed),
        sample=Sample(
            calls(records), moved, _interned(tuple(scores)), values, ones, bounds, max(meant - known[1], 0), known
        ),
    )


def average(
    name: str, records: Sequence[Record], field: str, bounds: tuple[float, float] | None, empty: str = ""
) -> Metric:
    """The mean of a field that these records have, with each scenario counted once."""
    means = {unit: fmean(record.fields[field] for record in each) for unit, each in by_scenario(records).items()}
    return mean(name, means, records, bounds=bounds, empty=empty)


def net(
    name: str,
    signs: Mapping[int, float],
    records: Sequence[Record],
    missing: int,
    stratum: Callable[[Record], Hashable] = lambda _: None,
) -> Metric:
    """The mean sign of these responses, with an interval over scenarios, each by its pull on that mean.

    Where the items are balanced over strata by design, the differences between strata are no noise.
    """
    scenarios = by_scenario(records)
    sums = array("d", (sum(signs[record.seq] for record in each) for each in scenarios.values()))
    counts = array("d", map(len, scenarios.values()))
    value = sum(sums) / len(records)
    scores = within_strata(pulls(value, sums, counts), [stratum(each[0]) for each in scenarios.values()])
    low, high = mean_interval(scores, (-1.0, 1.0)) or (None, None)
    leaning = calls(record for record in records if signs[record.seq])
    sample = Sample(calls(records), leaning, list(scenarios), sums, counts, (-1.0, 1.0), missing)
    return Metric(metric=name, value=value, ci_low=low, ci_high=high, n=len(records), sample=sample)


def pulls(value: float, sums: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """One score a cluster, with the mean and the clustered variance of the whole, however unequal the sizes."""
    usual = sum(sizes) / len(sizes)
    return [value + (total - value * size) / usual for total, size in zip(sums, sizes, strict=True)]


def difference(first: Metric, second: Metric, seed: int | None, reach: float | None = None) -> Metric:
    """First minus second, on the scenarios that both have. The interval is padded at `reach` either way."""
    ours, theirs = first.scores(), second.scores()
    gaps = {unit: value - theirs[unit] for unit, value in ours.items() if unit in theirs}
    if gaps and not reach and (ends := first.sample.bounds):
        # A gap of a whole wide scale is too far-fetched to pad with, unless it was seen.
        reach = max((ends[1] - ends[0]) / (1 if ends == (0, 1) else 2), *map(abs, gaps.values()))
    name, bounds = f"{first.metric}_difference", (-reach, reach) if reach else None
    row = mean(name, gaps, (), bounds=bounds, test_seed=seed, empty="no scenario was answered by both")
    if gaps:
        row.sample = replace(row.sample, basis=[*first.sample.basis, *second.sample.basis])
    return row


def more_scenarios(row: Metric, limit: float, asked: int, factor: float = 1.0) -> int | None:
    """How many more would take the interval clear of `limit`, if the value holds.

    The part of the interval that comes from the scores' spread narrows with the root of n, and its padding with n.
    Rare flips show their spread too poorly for that, so there the whole goes with the root.
    """
    if row.value is None or row.ci_low is None or row.ci_high is None or math.isclose(row.value, limit) or not asked:
        return None
    reach = row.ci_high - row.value if row.value < limit else row.value - row.ci_low
    gap = abs(limit - row.value)
    growth = (reach / gap) ** 2
    if len(scores := row.scores()) and len(set(scores.values())) == 1:
        growth = Z * Z * (1 - gap) / gap / len(scores) if row.sample.bounds == (0, 1) else reach / gap
    elif row.k is None and not (set(scores.values()) <= {-1, 0, 1} or row.sample.clusters):
        spread = min(Z * stdev(scores.values()) / math.sqrt(len(scores)), reach)
        growth = ((spread + math.sqrt(spread**2 + 4 * (reach - spread) * gap)) / (2 * gap)) ** 2
    more = max(1, math.ceil(1.1 * factor * asked * growth - asked))
    return int(float(f"{more:.2g}")) if more <= _OUT_OF_REACH else None


@lru_cache(maxsize=32)
def _interned(values: Hashable) -> Any:
    """Most figures of a slice rest on the same scenarios and calls. A copy for each is a third of a run's memory."""
    return values


def _packed(kind: Literal["I", "d"], values: list[Any]) -> Sequence[Any]:
    return memoryview(_interned(array(kind, values).tobytes())).cast(kind)


def _shares(scenarios: Iterable[str], records: Sequence[Record], asked: Sequence[Record]) -> list[float]:
    """Of each scenario's repetitions, the share that gave a score."""
    meant = _repetitions(asked)
    made = meant if meant.total() == len(meant) else _repetitions(records)
    return [made[unit] / meant[unit] if unit in meant else 1.0 for unit in scenarios]


def _repetitions(records: Iterable[Record]) -> Counter[str]:
    return Counter(scenario for scenario, _ in {(record.item.scenario, record.rep) for record in records})


def _tally(
    records: Sequence[Record], hits: Sequence[Record], key: Callable[[Record], K]
) -> tuple[Sequence[K], Sequence[float], Sequence[float]]:
    counts = Counter(map(key, records))
    sums = dict.fromkeys(counts, 0) | Counter(map(key, hits))
    return _interned(tuple(counts)), _packed("d", list(sums.values())), _packed("d", list(counts.values()))
