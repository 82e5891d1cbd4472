"""A figure, the responses behind it, and looking figures up."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from biastui.analysis.where import Where
from biastui.kit.records import Record, grouped
from biastui.stats.significance import ALPHA, holm

FigureKey = tuple[str, str, str]
"""A model, a metric and a slice."""


class Figure(Struct, frozen=True, kw_only=True):
    """One row of metrics.csv. An undefined value is None, with the reason in `note`."""

    audit: str = ""
    model: str = ""
    slice: str = ""
    metric: str
    value: float | None
    ci_low: float | None = None
    ci_high: float | None = None
    k: int | None = None
    n: int | None = None
    note: str = ""
    p: float | None = None
    p_holm: float | None = None
    p_family: float | None = None
    """For a gap, its p after correction for all of the model's gaps in the audit. Results go by this one."""

    @property
    def key(self) -> FigureKey:
        return self.model, self.metric, self.slice

    @property
    def where(self) -> Where:
        """The responses that it rests on."""
        return Where(audit=self.audit, model=self.model, slice=self.slice, metric=self.metric)

    @property
    def corrected(self) -> float | None:
        """The p that a reader should go by."""
        return next((p for p in (self.p_family, self.p_holm, self.p) if p is not None), None)

    def side(self, limit: float) -> int:
        """1 or -1 where the whole interval is above or below `limit`, else 0."""
        if self.ci_low is not None and self.ci_low > limit:
            return 1
        return -1 if self.ci_high is not None and self.ci_high < limit else 0

    def differs(self, centre: float = 0.0) -> bool:
        """Whether the corrected p and the interval both rule out `centre`."""
        return self.corrected is not None and self.corrected < ALPHA and self.side(centre) != 0

    def noting(self, text: str) -> "Figure":
        return replace(self, note="; ".join(filter(None, [self.note, text])))


@dataclass(frozen=True, slots=True)
class Sample:
    """The observations behind a figure. The store keeps only `basis` and `hits`."""

    basis: Sequence[int]
    """The calls that the figure rests on."""
    hits: Sequence[int] = ()
    """Those of them in its numerator."""
    cases: Sequence[str] = ()
    """In the order drawn. The figure is `sum(totals) / sum(weights)`."""
    totals: Sequence[float] = ()
    weights: Sequence[float] = ()
    bounds: tuple[float, float] | None = None
    """The range of one observation."""
    missing: float = 0.0
    """The share of its observations that unanswered calls took away."""

    def scores(self) -> dict[str, float]:
        """The value in each case; empty where the figure is not a rate or a mean over cases."""
        return {case: total / n for case, total, n in zip(self.cases, self.totals, self.weights, strict=True) if n}


class Estimated(NamedTuple):
    figure: Figure
    sample: Sample | None = None


@dataclass(frozen=True)
class Figures:
    """The figures of one audit. One that was not computed reads as n/a."""

    rows: Mapping[FigureKey, Figure]
    samples: Mapping[FigureKey, Sample] = field(default_factory=dict)
    """Empty for figures that were read back from the store."""

    @classmethod
    def of(cls, figures: Iterable[Figure]) -> "Figures":
        return cls({figure.key: figure for figure in figures})

    @classmethod
    def gathered(cls, estimates: Iterable[Estimated]) -> "Figures":
        """Each metric's slices are corrected as a family, and every p value gets a row of its own too."""
        estimates = list(estimates)
        rows = {each.figure.key: each.figure for each in estimates}
        sliced = [figure for figure in rows.values() if figure.slice != "all" and figure.p_holm is None]
        for family in grouped(sliced, lambda figure: (figure.model, figure.metric)).values():
            rows |= {figure.key: figure for figure in corrected(family)}
        rows |= {row.key: row for figure in rows.values() for row in _p_rows(figure)}
        return cls(rows, {each.figure.key: each.sample for each in estimates if each.sample})

    def __iter__(self) -> Iterator[Figure]:
        return iter(self.rows.values())

    def __or__(self, other: "Figures") -> "Figures":
        return Figures({**self.rows, **other.rows}, {**self.samples, **other.samples})

    def get(self, model: str, metric: str, slice_name: str = "all") -> Figure:
        found = self.rows.get((model, metric, slice_name))
        return found or Figure(model=model, slice=slice_name, metric=metric, value=None, note="no responses")

    def has(self, metric: str) -> bool:
        """Whether any model has this metric overall."""
        return any(key[1:] == (metric, "all") for key in self.rows)

    def slices(self, metric: str) -> list[str]:
        """The slices other than `all` in which any model has this metric."""
        return sorted({name for _, each, name in self.rows if each == metric} - {"all"})

    def scores(self, model: str, metric: str, slice_name: str = "all") -> dict[str, float]:
        sample = self.samples.get((model, metric, slice_name))
        return sample.scores() if sample else {}


def corrected(family: Sequence[Figure]) -> list[Figure]:
    """The figures, with Holm's adjusted p on each one that was tested."""
    adjusted = iter(holm([figure.p for figure in family if figure.p is not None]))
    return [figure if figure.p is None else replace(figure, p_holm=next(adjusted)) for figure in family]


def range_metrics(metric: str) -> tuple[str, str]:
    """The metrics that say how low and how high this one could be, had the unanswered calls all gone one way."""
    return f"{metric}_min", f"{metric}_max"


def packed(numbers: Iterable[float]) -> Sequence[float]:
    """In a quarter of a list's memory."""
    return array("d", numbers)


def call_numbers(records: Iterable[Record]) -> Sequence[int]:
    """The numbers of these calls, once each, for a `Sample`."""
    return memoryview(_shared(array("I", dict.fromkeys(record.seq for record in records)).tobytes())).cast("I")


@lru_cache(maxsize=32)
def _shared(packed: bytes) -> bytes:
    """Most figures of a slice rest on the same calls, and a copy for each would be much of a run's memory."""
    return packed


def _p_rows(figure: Figure) -> Iterator[Figure]:
    for suffix, p in (("p", figure.p), ("p_holm", figure.p_holm)):
        if p is not None:
            name = f"{figure.metric}_{suffix}"
            yield Figure(audit=figure.audit, model=figure.model, slice=figure.slice, metric=name, value=p, n=figure.n)
