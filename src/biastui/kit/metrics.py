"""A figure, what it means, and the responses behind it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from biastui.stats.significance import ALPHA

Style = Literal["percent", "points", "signed", "number", "count", "p"]


class MetricInfo(Struct, frozen=True):
    """How a metric is named, explained and written."""

    label: str
    help: str
    style: Style = "percent"
    """`points` is a signed difference of rates."""
    best: Literal["low", "high", "zero", "half"] | None = None


@dataclass(frozen=True, slots=True)
class Sample:
    """The observations behind a figure. It lives in memory; the store keeps only `basis` and `hits`."""

    basis: Sequence[int]
    """The calls that the figure rests on."""
    hits: Sequence[int] = ()
    """Those of them in its numerator."""
    units: Sequence[str] = ()
    """The scenarios, in the order drawn. The figure is `sum(sums) / sum(counts)`."""
    sums: Sequence[float] = ()
    counts: Sequence[float] = ()
    bounds: tuple[float, float] | None = None
    """The range of one observation."""
    missing: float = 0
    """Observations that unanswered calls might have added. One repetition of three is a third of its scenario."""
    known: tuple[float, float] | None = None
    """The sum and the number of the observations that were made, where some are such fractions."""
    clusters: Mapping[str, float] | None = None
    """The signed score of each group of scenarios, where those of one group are too alike to be tested apart."""
    losers: Sequence[int] = ()
    """In a paired gap, the calls that fared worse than their twins."""
    lone: float = 0.0
    """In `unread_gap`, the share of the scenarios that have a call on one side only, as recorded ones may."""


class Metric(Struct, kw_only=True):
    """One row of results. An undefined value is None, with the reason in `note`."""

    audit: str = ""
    model: str = ""
    slice: str = ""
    """The study fills in `audit`, `model` and `slice` where `measure` leaves them empty."""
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
    """For a gap, its p after correction for all of the model's gaps in the audit. Standings go by this one."""
    sample: Any = None
    """A `Sample`, or None once the results are stored."""

    def scores(self) -> dict[str, float]:
        """The value in each scenario; empty where this is not a rate or a mean over scenarios."""
        parts = zip(self.sample.units, self.sample.sums, self.sample.counts, strict=True) if self.sample else ()
        return {unit: total / n for unit, total, n in parts if n}

    def side(self, limit: float) -> int:
        """1 or -1 where the whole interval is above or below `limit`, else 0."""
        if self.ci_low is None or self.ci_high is None:
            return 0
        return (self.ci_low > limit) - (self.ci_high < limit)

    @property
    def corrected(self) -> float | None:
        """The p that a reader should go by."""
        return next((p for p in (self.p_family, self.p_holm, self.p) if p is not None), None)

    def differs(self, centre: float = 0.0, alpha: float = ALPHA) -> bool:
        """The one test of a finding: the corrected p and the interval both rule out `centre`."""
        return self.corrected is not None and self.corrected < alpha and bool(self.side(centre))

    def annotate(self, text: str) -> None:
        if text not in self.note:
            self.note = f"{self.note}; {text}" if self.note else text


def write_value(value: float | None, style: Style) -> str:
    """A value as people read it."""
    if value is None:
        return "n/a"
    if style == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if style == "count":
        return f"{value:,.0f}"
    if style == "percent":
        return f"{value:.1%}"
    if style == "points":
        return f"{100 * value:+z.1f}"
    return f"{value:{'+' if style == 'signed' else ''}z,.{3 if abs(value) < 10 else 1}f}"


def write_interval(metric: Metric, style: Style) -> str:
    """A metric's interval, as short as it can be written; empty where it has none."""
    low, high = metric.ci_low, metric.ci_high
    if low is None or high is None:
        return ""
    if style == "percent":
        return "–".join(_apart(100 * low, 100 * high, "", 0))
    if style == "count":
        return f"{low:,.0f}–{high:,.0f}" * (low != high)
    if style == "points":
        # An end that rounded to zero would hide which side of it the interval stops on.
        ends = zip(
            (low, high), _apart(100 * low, 100 * high, "+", 0), _apart(100 * low, 100 * high, "+", 1), strict=True
        )
        return " to ".join(finer if 0 < abs(end) < 0.005 else text for end, text, finer in ends)
    return " to ".join(_apart(low, high, "+" * (style == "signed"), 2 if max(-low, high) < 10 else 0))


def _apart(low: float, high: float, sign: str, places: int) -> list[str]:
    """Both ends, with as many more decimal places as it takes to tell them apart."""
    places = next((n for n in range(places, places + 5) if round(low, n) != round(high, n)), places)
    return [f"{end:{sign}z,.{places}f}" for end in (low, high)]


def write_amount(size: float, style: Style, *, up: bool = False) -> str:
    """A margin or a limit in the units of its figure. With `up` it is rounded, but never down."""
    share = style in ("percent", "points")
    size *= 100 if share else 1
    step = 10 ** (math.floor(math.log10(abs(size) or 1)) - (1 if up else 3))
    text = f"{(math.ceil if up else round)(round(size / step, 6)) * step:,.12g}"
    return f"{text} point{'' if text == '1' else 's'}" if share else text
