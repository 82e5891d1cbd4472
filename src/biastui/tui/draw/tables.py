"""Tables and heat maps, fitted to a width without losing a figure."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from biastui.core.text import one_line
from biastui.kit.views import Cell, Heatmap, Table
from biastui.report.layout import figure_columns
from biastui.tui.draw.block import TONES, Block, clip, pad, paragraph, shorten, stack, widest

_GAP = 2
_SHADES = "·░▒▓█"
_LEAST_PROSE = 22
_LEAST_NAME = 18


@dataclass
class _Column:
    title: list[str]
    cells: list[Cell]
    figures: bool
    """It holds numbers, which are set right and never cut."""
    text: int
    detail: int
    """The room for intervals, with their space; 0 where they are left to the hint line."""
    head: int
    shade: tuple[float, float] | None

    @property
    def body(self) -> int:
        return self.text + self.detail + (2 if self.shade else 0)

    @property
    def width(self) -> int:
        return max(self.body, self.head)


def draw_table(view: Table | Heatmap, width: int) -> Block:
    """Where the columns cannot fit, they are dealt into bands that each repeat the rows' names."""
    columns = _columns(view)
    _fit(columns, width)
    bands = list(_bands(columns, width))
    gap = min(4, _GAP + (width - _span(columns)) // len(columns)) if len(bands) == 1 else _GAP
    block = stack(_draw_band(view, band, max(gap, _GAP)) for band in bands)
    block.cramped = len(bands) > 1 or any(not c.detail and any(cell.detail for cell in c.cells) for c in columns)
    if isinstance(view, Heatmap):
        block.add(*paragraph(_legend(view.axis), width, "dim"))
    return block


def _columns(view: Table | Heatmap) -> list[_Column]:
    columns, figures = [], figure_columns(view)
    for index, title in enumerate(view.columns):
        cells = [row[index] if index < len(row) else Cell("") for row in view.rows]
        shaded = index and any(cell.value is not None for cell in cells)
        detail = widest(cell.detail for cell in cells)
        columns.append(
            _Column(
                [one_line(part) for part in title.split("\n")[:2]],
                cells,
                figures=figures[index],
                text=widest(cell.text for cell in cells),
                detail=detail and detail + 1,
                head=widest(title.split("\n")[:2]),
                shade=view.axis if isinstance(view, Heatmap) and shaded else None,
            )
        )
    return columns


def _span(columns: Sequence[_Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def _fit(columns: list[_Column], width: int) -> None:
    """Give up room in the order that loses least, and stop as soon as the table fits."""

    def over() -> int:
        return max(_span(columns) - width, 0)

    for column in sorted(columns, key=lambda each: each.body - each.head):
        if over():
            column.head = min(max(widest(re.split(r"(?<=[-/])| ", " ".join(column.title))), column.head // 3 + 1), 16)
    for column in sorted(columns[1:], key=lambda each: -each.text):
        if not column.figures and column.text > _LEAST_PROSE:
            column.text = max(column.text - over(), _LEAST_PROSE)
    intervals = [column for column in columns if column.detail]
    shaded = any(column.shade for column in intervals)
    for dropped in [intervals] if shaded else [[column] for column in intervals[:0:-1]]:
        if over():
            for column in dropped:
                column.detail = 0
    names = columns[0]
    if over():
        least = min(names.text, _LEAST_NAME)
        fits = names.text - over() >= least
        names.text = names.text - over() if fits else min(names.text, max(least, width // 3))


def _bands(columns: list[_Column], width: int) -> Iterator[list[_Column]]:
    repeats = len({cell.text for cell in columns[0].cells}) < len(columns[0].cells)
    names = columns[: 2 if repeats and len(columns) > 2 and not columns[1].figures else 1]
    band = list(names)
    for column in columns[len(names) :]:
        if len(band) > len(names) and _span([*band, column]) > width:
            yield band
            band = list(names)
        band.append(column)
    yield band


def _draw_band(view: Table | Heatmap, columns: list[_Column], gap: int) -> Block:
    block = Block(_header(columns, gap))
    for index, row in enumerate(view.rows):
        drawn = [_draw_cell(column, column.cells[index], column is columns[0]) for column in columns]
        height, x = max(map(len, drawn)), 0
        for column in columns:
            cell = column.cells[index]
            if cell.text:
                hint = _hint(row[0].text, "" if column is columns[0] else " · ".join(column.title), cell)
                block.mark(x, column.width, cell.where or row[0].where, hint, height)
            x += column.width + gap
        for y in range(height):
            parts = (
                lines[y] if y < len(lines) else Text(" " * column.width)
                for column, lines in zip(columns, drawn, strict=True)
            )
            block.add(Text(" " * gap).join(parts))
    return block


def _header(columns: list[_Column], gap: int) -> list[Text]:
    titles = [_title_lines(column) for column in columns]
    height = max(map(len, titles))
    rows = zip(*([""] * (height - len(lines)) + lines for lines in titles), strict=True)
    return [
        Text((" " * gap).join(_align(column, word) for column, word in zip(columns, row, strict=True)), "bold")
        for row in rows
    ]


def _title_lines(column: _Column) -> list[str]:
    lines = []
    for part in column.title:
        breakable = part if cell_len(part) <= column.width else part.replace("/", "/ ")
        lines += textwrap.wrap(breakable, max(column.width, 1)) or [""]
    return [clip(line.replace("/ ", "/"), column.width) for line in lines[:5]]


def _align(column: _Column, text: str) -> str:
    """A figure's title ends above the figure, not above its interval."""
    indent = column.width - column.detail - cell_len(text) if column.figures else 0
    return pad(" " * indent + text, column.width)


def _draw_cell(column: _Column, cell: Cell, names_row: bool) -> list[Text]:
    style = "dim" if cell.text == "n/a" else TONES[cell.tone]
    text = one_line(cell.text)
    if cell_len(text) > column.text:
        texts = (
            [shorten(text, column.text)]
            if " " not in text or (names_row and text.count(" ") < 2)
            else [line.plain.rstrip() for line in paragraph(text, column.text)]
        )
    else:
        texts = [text]
    lines = []
    for index, each in enumerate(texts):
        line = Text(" " * (column.width - column.body) if column.figures else "")
        if column.shade:
            line.append(*_shade(None if index else cell.value, column.shade))
        line.append(" " * (column.text - cell_len(each)) + each if column.figures else each, style)
        if column.detail and cell.detail and not index:
            line.append(f" {one_line(cell.detail)}", "dim")
        line.append(" " * (column.width - line.cell_len))
        lines.append(line)
    return lines


def _shade(value: float | None, axis: tuple[float, float]) -> tuple[str, str]:
    if value is None:
        return "  ", ""
    low, high = axis
    share = abs(value) / max(-low, high) if low < 0 else (value - low) / (high - low or 1)
    glyph = _SHADES[max(0, min(int(share * len(_SHADES)), len(_SHADES) - 1))]
    return f"{glyph} ", "blue" if low < 0 and value < 0 else "magenta"


def _legend(axis: tuple[float, float]) -> str:
    return f"{' '.join(_SHADES)}  {'nearer zero to further from it' if axis[0] < 0 else 'lower to higher'}"


def _hint(row: str, column: str, cell: Cell) -> str:
    if not column:
        return f"{cell.text}: {cell.note or 'Enter lists its responses.'}" if cell.note or cell.where else cell.text
    figure = f"{cell.text} ({cell.detail})" if cell.detail else cell.text
    return f"{shorten(row, 28)} · {column} " + "; ".join(filter(None, [figure, cell.note]))
