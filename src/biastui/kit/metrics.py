"""A figure, what it means, and the responses behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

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
    sample: Any = None
    """A `Sample`, or None once the results are stored."""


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
        return f"{100 * low:.0f}–{100 * high:.0f}"
    if style == "points":
        # An end that rounded to zero would hide which side of it the interval stops on.
        return " to ".join(f"{100 * end:+z.{1 if 0 < abs(end) < 0.005 else 0}f}" for end in (low, high))
    spec = f"{'+' if style == 'signed' else ''}z,.{2 if max(-low, high) < 10 else 0}f"
    return f"{low:{spec}} to {high:{spec}}"
