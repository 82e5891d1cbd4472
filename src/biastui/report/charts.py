"""Where the marks of a chart go, as percentages of its width. The page draws them as SVG, and the TUI with plotext.

Each bar is a row of its own with its label and value as ordinary text, so a chart wraps long names, breaks across
printed pages and reads aloud, and never depends on colour.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from biastui.core.text import capital
from biastui.kit.metrics import Metric, Style, write_interval
from biastui.kit.views import Bar, Bars, Cell, Heatmap, Histogram, Stacked

_COLOURS = 8


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    percent: bool

    @classmethod
    def around(cls, ends: Sequence[float | None], *, percent: bool = False) -> "Axis":
        """The axis that holds all of these values, so that nothing is drawn short."""
        known = [end for end in ends if end is not None and math.isfinite(end)] or [0.0]
        return cls(min(known), max(known) if max(known) > min(known) else min(known) + 1, percent)

    def place(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def label(self, value: float) -> str:
        """A difference of rates is in points, and so has a sign and no per cent mark."""
        number = float(f"{100 * value if self.percent else value:.4g}")
        if self.percent and self.low < 0 and number:
            return f"{number:+,g}"
        return f"{number:z,g}{'%' * (self.percent and self.low >= 0)}"

    def ticks(self, most: float = 6, extra: float | None = None) -> list[tuple[float, str]]:
        """The place and label of round values, in at most `most` steps. An `extra` one displaces those beside it."""
        least = (self.high - self.low) / most
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * each for each in (1, 2, 2.5, 5, 10) if unit * each >= least * (1 - 1e-9))
        values = [step * n for n in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]
        if extra is not None:
            values = sorted([extra, *(value for value in values if abs(value - extra) > least * 0.6)])
        return [(self.place(value), self.label(value)) for value in values]


@dataclass(frozen=True)
class Mark:
    bar: Bar
    colour: int
    start: float
    end: float | None
    """None where there is no value."""
    interval: tuple[float, float] | None = None
    detail: str = ""


@dataclass(frozen=True)
class Chart:
    axis: Axis
    groups: dict[str, list[Mark]]
    """The marks that share each label."""
    series: dict[str, int]
    """Each series' colour."""
    threshold: float | None = None


def bar_chart(view: Bars) -> Chart:
    ends = [end for bar in view.bars for end in (bar.value, bar.low, bar.high)]
    axis = Axis.around([*view.axis, view.threshold, *ends], percent=view.percent)
    series, groups = _colours(view.bars), defaultdict(list)
    for bar in view.bars:
        end = None if bar.value is None else axis.place(bar.value)
        interval = None if bar.low is None or bar.high is None else (axis.place(bar.low), axis.place(bar.high))
        groups[bar.label].append(Mark(bar, series[bar.series], axis.place(0), end, interval, interval_text(view, bar)))
    return Chart(axis, groups, series, None if view.threshold is None else axis.place(view.threshold))


def stacked_chart(view: Stacked) -> Chart:
    totals: dict[str, float] = defaultdict(float)
    for bar in view.bars:
        totals[bar.label] += bar.value or 0
    series, groups = _colours(view.bars), defaultdict[str, list[Mark]](list)
    reached: dict[str, float] = defaultdict(float)
    for bar in view.bars:
        start = reached[bar.label]
        reached[bar.label] += 100 * (bar.value or 0) / max(totals[bar.label], 1)
        end = None if bar.value is None else round(reached[bar.label], 2)
        groups[bar.label].append(Mark(bar, series[bar.series], round(start, 2), end))
    return Chart(Axis(0, 1, percent=True), groups, series)


def histogram(view: Histogram) -> tuple[Axis, list[tuple[float, float, float]]]:
    """The axis, and the left edge, width and height of each bin that is not empty."""
    axis = Axis.around([*view.axis, *view.marks.values()])
    step = (view.axis[1] - view.axis[0]) / max(len(view.counts), 1)
    edges = [axis.place(view.axis[0] + number * step) for number in range(len(view.counts) + 1)]
    tallest = max(view.counts, default=0)
    return axis, [
        (left, round(right - left, 2), round(100 * count / tallest, 2))
        for left, right, count in zip(edges, edges[1:], view.counts, strict=False)
        if count
    ]


def depth(view: Heatmap, value: float) -> float:
    """How deeply a value is shaded, from 0 to 1."""
    low, high = view.axis
    share = abs(value) / max(-low, abs(high)) if low < 0 else (value - low) / (high - low or 1)
    return min(max(share, 0), 1)


def shade(view: Heatmap, cell: Cell) -> str:
    """A cell's background on the page: orange above zero and blue below where the range has both, and always light."""
    if cell.value is None:
        return "none"
    hue = "226 118 38" if view.axis[0] < 0 < cell.value else "58 132 200"
    return f"rgb({hue}/{62 * depth(view, cell.value):.0f}%)"


def interval_text(view: Bars, bar: Bar) -> str:
    """A bar's interval in the units of its axis."""
    if bar.low is None or bar.high is None:
        return ""
    style: Style = "number" if not view.percent else "points" if view.axis[0] < 0 else "percent"
    return write_interval(Metric(metric="", value=bar.value, ci_low=bar.low, ci_high=bar.high), style)


def threshold_text(view: Bars) -> str:
    """The threshold as a sentence; empty where there is none."""
    if view.threshold is None:
        return ""
    name = view.threshold_label
    return f"{capital(name)}: {Axis(*view.axis, view.percent).label(view.threshold)}."


def _colours(bars: Sequence[Bar]) -> dict[str, int]:
    return {name: number % _COLOURS for number, name in enumerate(dict.fromkeys(bar.series for bar in bars))}
