"""Where the marks of a chart go, as percentages of its width. The page draws them as SVG, and the TUI with plotext.

Each bar is a row of its own with its label and value as ordinary text, so a chart wraps long names, breaks across
printed pages and reads aloud, and never depends on colour.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from biastui.kit.measures import Style
from biastui.report.numbers import write_interval
from biastui.report.views import Bar, Bars, Histogram
from biastui.report.widths import clip, pad, widest

ZERO, MARGIN, POINT, FOUND = "│", "┊", "●", "◆"

Stroke = tuple[float, float, str]
"""From one place to another, in a glyph."""

_COLOURS = 8
_LEAST_STRIP, _LEAST_LABEL, _TICK_ROOM = 21, 12, 8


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
        unit = "%" if self.percent and self.low >= 0 else ""
        return f"{number:z,g}{unit}"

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
    margin: tuple[float, ...] = ()
    """Where each end of the margin stands."""


@dataclass(frozen=True)
class Chart:
    axis: Axis
    groups: dict[str, list[Mark]]
    """The marks that share each label."""
    series: dict[str, int]
    """Each series' colour."""
    threshold: float | None = None


def bar_chart(view: Bars) -> Chart:
    ends = [end for bar in view.bars for end in (bar.value, bar.low, bar.high, *(bar.margin or ()))]
    axis = Axis.around([*view.axis, view.threshold, *ends], percent=view.percent)
    series, groups = _colours(view.bars), defaultdict(list)
    for bar in view.bars:
        end = None if bar.value is None else axis.place(bar.value)
        interval = None if bar.low is None or bar.high is None else (axis.place(bar.low), axis.place(bar.high))
        margin = tuple(axis.place(each) for each in bar.margin or () if each is not None)
        mark = Mark(bar, series[bar.series], axis.place(0), end, interval, interval_text(view, bar), margin)
        groups[bar.label].append(mark)
    return Chart(axis, groups, series, None if view.threshold is None else axis.place(view.threshold))


def strokes(chart: Chart, mark: Mark, points: bool, fill: str = "▇") -> Iterator[Stroke]:
    """One bar in characters. Later strokes cover earlier ones."""
    zero = [(mark.start, mark.start, ZERO)] if chart.axis.low < 0 else []
    interval = None if mark.end is None else mark.interval
    yield from zero
    if interval:
        yield *interval, "─"
    if mark.bar.value and mark.end is not None and not points:
        yield mark.start, mark.end, fill
    yield from ((place, place, MARGIN) for place in mark.margin)
    if points:
        yield from zero
    if chart.threshold is not None:
        yield chart.threshold, chart.threshold, ZERO if mark.margin else MARGIN
    if interval and interval[0] < interval[1]:
        yield from zip(interval, interval, "├┤", strict=True)
    if mark.end is not None and points:
        yield mark.end, mark.end, FOUND if mark.bar.tone == "bad" else POINT


def _strip(chart: Chart, mark: Mark, width: int, points: bool) -> str:
    cells = [" "] * width
    for *ends, glyph in strokes(chart, mark, points):
        first, last = (round(place * (width - 1) / 100) for place in ends)
        cells[first : last + 1] = glyph * (last + 1 - first)
    return "".join(cells)


def in_text(view: Bars, width: int, shown: Callable[[str], str], *, brief: bool = False) -> Iterator[str]:
    """A chart in plain characters, with its axis and its keys. `shown` makes text inert.

    In a `brief` one, each bar keeps to one line: its interval is only drawn, and a long label is cut.
    """
    chart = bar_chart(view)
    rows: list[tuple[str, Mark | None]] = []
    for label, marks in chart.groups.items():
        if len(chart.series) > 1:
            rows.append((shown(label), None))
        rows += [(f"  {shown(each.bar.series)}" if len(chart.series) > 1 else shown(label), each) for each in marks]
    figures = [
        f"{shown(mark.bar.text)} {f'({mark.detail})' if mark.detail and not brief else ''}" if mark else ""
        for _, mark in rows
    ]
    values = widest(figures)
    names = min(
        widest(name for name, mark in rows if mark) + 2, width - values - _LEAST_STRIP - 4 if brief else width // 3
    )
    room = max(width - names - values - 4, _LEAST_STRIP)
    for (name, mark), figure in zip(rows, figures, strict=True):
        if brief and names > _LEAST_LABEL:
            name = clip(name, names)
        elif mark and cell_len(name) > names:
            yield name
            name = ""
        yield f"{pad(name, names)}  {_strip(chart, mark, room, view.points)}  {figure}" if mark else name
    scale = ""
    for place, label in chart.axis.ticks(room / _TICK_ROOM):
        start = names + 2 + round(place * (room - 1) / 100) - len(label) // 2
        scale = scale.ljust(start) + label if start > len(scale) else scale
    yield scale
    yield "   ".join(f"{glyph} {shown(text)}" for glyph, text in keys(view).items())


def keys(view: Bars) -> dict[str, str]:
    """What each glyph of a chart in characters means."""
    meanings = {MARGIN: view.margin_label, ZERO: "no gap"} if view.margin_label else {}
    if view.threshold is not None:
        meanings[ZERO if view.margin_label else MARGIN] = view.threshold_label
    if any(bar.low is not None for bar in view.bars):
        meanings["├─┤"] = view.interval_label
    if view.points and any(bar.tone == "bad" for bar in view.bars):
        meanings[FOUND] = "bias found"
    return meanings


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


def interval_text(view: Bars, bar: Bar) -> str:
    """A bar's interval in the units of its axis."""
    if bar.low is None or bar.high is None:
        return ""
    style: Style = (
        ("points" if view.percent else "signed") if view.axis[0] < 0 else "percent" if view.percent else "number"
    )
    return write_interval(bar.low, bar.high, style)


def _colours(bars: Sequence[Bar]) -> dict[str, int]:
    return {name: number % _COLOURS for number, name in enumerate(dict.fromkeys(bar.series for bar in bars))}
