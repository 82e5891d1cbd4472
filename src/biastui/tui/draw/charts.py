"""Charts. This is the only module that knows plotext, and no foreign text is ever handed to it.

plotext places the marks and the axis, a row for each bar. Labels and colours are added here, so that each row can
be selected and each series has a glyph and a word as well as a colour.
"""

import math
import re
import threading
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import plotext
from rich.text import Text

from biastui.core.text import one_line
from biastui.kit.views import Bar, Bars, Histogram, Stacked
from biastui.tui.draw.block import Block, clip, pad, shorten, widest, wrap

_COLOURS = ("cyan", "magenta", "green", "blue", "yellow", "red", "white")
_FILLS = ("▇", "▒", "░", "▓", "#", "=", "+")
_THRESHOLD = "┊"
_WITHIN_BAR = re.compile("(?<=▇)[├┤┊]{1,2}(?=▇)|^├(?=▇)")
_MOST_PLOT = 90
_HISTOGRAM_ROWS = 6
_FIGURE_IN_USE = threading.Lock()


def draw_chart(view: Bars | Stacked | Histogram, width: int) -> Block:
    """Any thread may draw, but plotext has only the one figure."""
    with _FIGURE_IN_USE:
        if isinstance(view, Histogram):
            return _histogram(view, width) if view.counts else Block()
        if not view.bars:
            return Block()
        return _bars(view, width) if isinstance(view, Bars) else _stacked(view, width)


def _bars(view: Bars, width: int) -> Block:
    looks = _looks(view.bars)
    names = min(widest(bar.label for bar in view.bars), width // 3)
    series = min(widest(looks), width // 4) if len(looks) > 1 else 0
    values = widest(bar.text for bar in view.bars)
    left = names + (series and series + 1) + 2 + values
    ends = [end for bar in view.bars for end in (bar.value, view.threshold) if end is not None]
    axis = (min(view.axis[0], *ends), max(view.axis[1], *ends)) if ends else view.axis
    figure = _figure(width - left - 1, len(view.bars), axis, view.percent, view.threshold)
    for y, bar in enumerate(view.bars):
        _place(figure, -y, bar, axis, "●" if view.points else looks[bar.series][0], view)
    *rows, rule, ticks = _lines(figure)
    block = Block()
    for index, (bar, row) in enumerate(zip(view.bars, rows, strict=True)):
        repeated = index > 0 and series and view.bars[index - 1].label == bar.label
        line = Text(pad("" if repeated else shorten(bar.label, names), names))
        if series:
            line.append(" " + pad(clip(bar.series, series), series), looks[bar.series][1])
        line.append(f"  {one_line(bar.text):>{values}} ", "dim" if bar.value is None else "bold")
        plot = Text(row)
        plot.highlight_regex(f"[{looks[bar.series][0]}●]+", looks[bar.series][1])
        plot.highlight_regex(_THRESHOLD, "yellow")
        if looks[bar.series][0] == _FILLS[0]:
            for inside in _WITHIN_BAR.finditer(row):
                plot.stylize(f"reverse {looks[bar.series][1]}", *inside.span())
        block.mark(0, left, bar.where, _hint(bar, view.percent, view.interval_label))
        block.add(line + plot)
    block.add(*(Text(" " * (left + 1) + line, "dim") for line in (rule, ticks)))
    keys = []
    if view.threshold is not None:
        keys.append(Text.assemble((_THRESHOLD, "yellow"), (f" {one_line(view.threshold_label)}", "dim")))
    if any(bar.low is not None for bar in view.bars):
        keys.append(Text(f"├─┤ {one_line(view.interval_label)}", "dim"))
    block.add(*_legend(keys, width))
    return block


def _stacked(view: Stacked, width: int) -> Block:
    looks = _looks(view.bars)
    stacks: dict[str, list[Bar]] = {}
    for bar in view.bars:
        stacks.setdefault(bar.label, []).append(bar)
    names = widest(stacks) if widest(stacks) <= width // 3 else 0  # Longer ones get a line of their own.
    figure = _figure(width - names - 2, len(stacks), (0.0, 1.0), True)
    for y, parts in enumerate(stacks.values()):
        start, whole = 0.0, sum(part.value or 0.0 for part in parts)
        for part in parts:
            if part.value:
                end = start + part.value / max(whole, 1.0)
                figure.draw(figure.segment((start, end), (-y, -y), marker=looks[part.series][0]))
                start = end
    *rows, rule, ticks = _lines(figure)
    block = Block()
    for (label, parts), row in zip(stacks.items(), rows, strict=True):
        plot = Text(row if row.strip() else "n/a")
        for fill, colour in looks.values():
            plot.highlight_regex(f"[{fill}]+", colour)
        if not names:
            block.add(Text(clip(label, width)))
        block.add(Text(pad(one_line(label) if names else "", names + 2)) + plot)
        block.extend(_parts(parts, looks, names + 2, width))
    block.add(*(Text(" " * (names + 2) + line, "dim") for line in (rule, ticks)))
    return block


def _histogram(view: Histogram, width: int) -> Block:
    ends = [*view.axis, *view.marks.values()]
    tallest, step = max(view.counts, default=0) or 1, (view.axis[1] - view.axis[0]) / max(len(view.counts), 1)
    left = len(f"{tallest:,}") + 1
    figure = _figure(width - left, _HISTOGRAM_ROWS, (min(ends), max(ends)), False)
    for index, count in enumerate(view.counts):
        eighths = math.ceil(count / tallest * _HISTOGRAM_ROWS * 8)
        start = view.axis[0] + index * step
        for level in range(math.ceil(eighths / 8)):
            y = level + 1 - _HISTOGRAM_ROWS
            figure.draw(
                figure.segment((start, start + step * 0.75), (y, y), marker="▁▂▃▄▅▆▇█"[min(eighths - 8 * level, 8) - 1])
            )
    keys = []
    for (name, value), glyph in zip(view.marks.items(), cycle("┃┊║")):
        figure.draw(figure.segment((value, value), (0, 1 - _HISTOGRAM_ROWS), marker=glyph))
        keys.append(Text.assemble((glyph, "yellow"), (f" {one_line(name)} {value:.3g}", "dim")))
    *rows, rule, ticks = _lines(figure)
    block = Block()
    for index, row in enumerate(rows):
        plot = Text(row, _COLOURS[0])
        plot.highlight_regex("[┃┊║]", "yellow")
        block.add(Text.assemble((f"{'' if index else f'{tallest:,}':<{left}}", "dim"), plot))
    block.add(*(Text(" " * left + line, "dim") for line in (rule, ticks)), *_legend(keys, width))
    return block


def _looks(bars: Sequence[Bar]) -> dict[str, tuple[str, str]]:
    """Each series' glyph and colour."""
    names = dict.fromkeys(bar.series for bar in bars)
    return dict(zip(names, zip(cycle(_FILLS), cycle(_COLOURS)), strict=False))


def _figure(width: int, rows: int, axis: tuple[float, float], percent: bool, extra_tick: float | None = None) -> Any:
    """An empty plot whose rows are at y = 0, -1, -2 and so on, above a ruled axis."""
    low, high = axis[0], axis[1] if axis[1] > axis[0] else axis[0] + 1
    width = max(min(width, _MOST_PLOT), 10)
    ticks = _ticks(low, high, width, extra_tick)
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(width, rows + 2)
    figure.axes(False)
    figure.axes(True, axis="x", side="lower")
    figure.ruler("x").lim(low, high)
    unit = "" if low < 0 else "%"  # A difference of rates is in points.
    figure.ruler("x").ticks(ticks, [f"{100 * tick:z.3g}{unit}" if percent else f"{tick:z.4g}" for tick in ticks])
    figure.ruler("y").lim(0.5 - rows, 0.5)
    figure.ruler("y").alignment(lim="edge")
    figure.ruler("y").frequency(0)
    figure.draw(figure.signal([low], [0], marker=" "))
    return figure


def _ticks(low: float, high: float, width: int, extra: float | None) -> list[float]:
    least = (high - low) * 8 / width
    scale = 10 ** math.floor(math.log10(least))
    step = next(scale * factor for factor in (1, 2, 2.5, 5, 10) if scale * factor >= least)
    ticks = [step * n for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    if extra is not None:
        ticks = sorted([extra, *(tick for tick in ticks if abs(tick - extra) > least * 0.6)])
    return [min(max(tick, low), high) for tick in ticks]


def _place(figure: Any, y: int, bar: Bar, axis: tuple[float, float], fill: str, view: Bars) -> None:
    def stroke(start: float, end: float, marker: str) -> None:
        ends = [min(max(x, axis[0]), axis[1]) for x in (start, end)]
        figure.draw(figure.segment(ends, (y, y), marker=marker))

    if axis[0] < 0:
        stroke(0, 0, "│")
    if bar.value is not None and bar.low is not None and bar.high is not None:
        stroke(bar.low, bar.high, "─")
    if bar.value and not view.points:
        stroke(0, bar.value, fill)
    if view.threshold is not None:
        stroke(view.threshold, view.threshold, _THRESHOLD)
    if bar.value is not None and bar.low is not None and bar.high is not None and bar.low < bar.high:
        stroke(bar.low, bar.low, "├")
        stroke(bar.high, bar.high, "┤")
    if bar.value is not None and view.points:
        stroke(bar.value, bar.value, fill)


def _lines(figure: Any) -> list[str]:
    return [line.rstrip() for line in figure.build().string(True).splitlines()]


def _parts(parts: Sequence[Bar], looks: dict[str, tuple[str, str]], indent: int, width: int) -> Block:
    """A stack's parts in words, which are what the cursor selects."""
    block, line = Block(), Text(" " * indent)
    for part in (each for each in parts if each.value):
        words = Text.assemble(looks[part.series], f" {clip(part.series, width - indent - 12)} ", one_line(part.text))
        if line.cell_len > indent and line.cell_len + words.cell_len > width:
            block.add(line)
            line = Text(" " * indent)
        block.mark(line.cell_len, words.cell_len, part.where, _hint(part))
        line += words + "  "
    if block.spots:
        line.rstrip()
        block.add(line)
    return block


def _legend(keys: Sequence[Text], width: int) -> list[Text]:
    return wrap(Text("   ").join(keys), width) if keys else []


def _hint(bar: Bar, percent: bool = True, interval: str = "95% interval") -> str:
    hint = f"{' · '.join(filter(None, [bar.label, bar.series]))} {bar.text}"
    if bar.low is None or bar.high is None:
        return hint
    spec = "z.1%" if percent else "z.3g"
    return f"{hint} ({interval} {bar.low:{spec}} to {bar.high:{spec}})"
