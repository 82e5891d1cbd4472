"""Results as plain text for standard output. A figure is never cut or broken across lines."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TextIO

from rich.cells import cell_len

from biastui.core.text import inert
from biastui.kit.views import Heatmap, Table
from biastui.report import layout, outline
from biastui.study.results import Results

_PIPE_WIDTH = 80
_GAP = "  "
_LEAST_ROOM = 24
"""The room left for figures however long the names beside them."""
_INTERVAL = re.compile(r"\(95% CI [^()]{1,40}\)")
_PLAIN = str.maketrans({"–": "-", "—": "-", "−": "-", "…": "...", "×": "x", "≥": ">=", "≤": "<=", "’": "'", "·": "-"})


def write_summary(results: Results, out: TextIO) -> None:
    """Write the gates, then each audit's findings and its main table."""
    page = _Page(out)
    if shortfalls := outline.shortfalls(results):
        page.heading(outline.INCOMPLETE)
        for text in shortfalls:
            page.paragraph(text, "- ")
    if results.gates:
        page.heading("Gates")
        for gate in results.gates:
            text = f"{gate.model} on {gate.audit} ({gate.rule}): {outline.gate_reason(gate)}"
            page.paragraph(text, f"{gate.decision.upper()}: ", "  ")
    for section in results.sections:
        page.heading(section.title)
        for model, sentences in outline.by_model(section).items():
            for sentence in sentences:
                page.paragraph(f"{model}: {sentence.text}" if model else sentence.text, "- ")
        if main := next((view for view in section.views if isinstance(view, layout.Grid)), None):
            page.space()
            page.table(main)


def write_tables(views: Iterable[Table | Heatmap], out: TextIO) -> None:
    """On a terminal, columns that do not fit continue below. In a pipe, each row stays one line."""
    page = _Page(out)
    for view in views:
        page.space()
        page.table(view, fit=out.isatty())


class _Column:
    """One column's text. Each interval stands beside its value, or under it where room is short."""

    def __init__(self, head: str, cells: Sequence[tuple[str, str]], right: bool, stacked: bool) -> None:
        self._right = right
        if stacked:
            self.cells = [[text, detail] for text, detail in cells]
        else:
            widest = max((cell_len(detail) for _, detail in cells), default=0)
            self.cells = [[f"{text} {_pad(detail, widest)}" if widest else text] for text, detail in cells]
        self.width = max(map(cell_len, ["", *head.split(), *(line for cell in self.cells for line in cell)]))
        self.head = textwrap.wrap(head, max(self.width, 1), break_long_words=False, break_on_hyphens=False)

    def fit(self, text: str) -> str:
        return _pad(text, self.width, self._right)


class _Page:
    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._encoding = getattr(out, "encoding", None) or "utf-8"
        self._width = max(shutil.get_terminal_size().columns, 40) if out.isatty() else _PIPE_WIDTH
        self._started = False

    def heading(self, text: str) -> None:
        self.space()
        self.paragraph(text)
        self._line("=" * min(cell_len(self._shown(text)), self._width))

    def space(self) -> None:
        if self._started:
            self._line("")

    def paragraph(self, text: str, lead: str = "", indent: str | None = None) -> None:
        wrapper = textwrap.TextWrapper(self._width, break_long_words=False, break_on_hyphens=False)
        wrapper.initial_indent, wrapper.subsequent_indent = lead, " " * len(lead) if indent is None else indent
        # Inert text holds no NUL, so it can stand for the spaces at which a line must not break.
        for line in wrapper.wrap(_INTERVAL.sub(lambda match: match[0].replace(" ", "\0"), self._shown(text))):
            self._line(line.replace("\0", " "))

    def table(self, grid: layout.Grid, *, fit: bool = True) -> None:
        self.paragraph(grid.title)
        columns = self._columns(grid, stacked=False)
        if fit and sum(column.width + len(_GAP) for column in columns) - len(_GAP) > self._width:
            columns = self._columns(grid, stacked=True)
        for number, block in enumerate(self._blocks(columns) if fit else [columns]):
            if number:
                self.space()
            self._block(block)
        has_intervals = any(cell.detail for row in grid.rows for cell in row)
        for note in [f"{'95% intervals in brackets. ' * has_intervals}{grid.note}", *layout.missing_reasons(grid)]:
            self.paragraph(note, "", "  ")

    def _columns(self, grid: layout.Grid, *, stacked: bool) -> list[_Column]:
        rows = [[(self._shown(c.text), c.detail and f"({self._shown(c.detail)})") for c in row] for row in grid.rows]
        return [
            _Column(self._shown(head), [row[i] if i < len(row) else ("", "") for row in rows], right, stacked)
            for i, (head, right) in enumerate(zip(grid.columns, layout.figure_columns(grid), strict=True))
        ]

    def _blocks(self, columns: Sequence[_Column]) -> Iterator[list[_Column]]:
        if not columns:
            return
        names, *rest = columns
        room = max(self._width - names.width, _LEAST_ROOM)
        block: list[_Column] = []
        for column in rest:
            if block and sum(each.width + len(_GAP) for each in [*block, column]) > room:
                yield [names, *block]
                block = []
            block.append(column)
        yield [names, *block]

    def _block(self, columns: Sequence[_Column]) -> None:
        heads = list(zip_longest(*(reversed(column.head) for column in columns), fillvalue=""))
        rule = tuple("-" * column.width for column in columns)
        body = (line for row in zip(*(c.cells for c in columns), strict=True) for line in zip(*row, strict=True))
        for line in (*reversed(heads), rule, *filter(any, body)):
            self._line(_GAP.join(column.fit(text) for column, text in zip(columns, line, strict=True)))

    def _shown(self, text: str) -> str:
        """Inert text on one line, in characters that the stream can carry."""
        line = inert(" ".join(text.split()))
        if not self._encoding.lower().startswith("utf"):
            line = line.translate(_PLAIN).encode(self._encoding, "backslashreplace").decode(self._encoding)
        return line

    def _line(self, text: str) -> None:
        self._out.write(text.rstrip() + "\n")
        self._started = True


def _pad(text: str, width: int, right: bool = False) -> str:
    filler = " " * (width - cell_len(text))
    return filler + text if right else text + filler
