"""Results as plain text for standard output. A figure is never cut or broken across lines."""

import re
import shutil
from collections.abc import Iterable
from typing import TextIO

from rich.cells import cell_len

from biastui.core.text import inert
from biastui.report import brief, changes, charts, fitting, layout
from biastui.report.blocks import Paragraph
from biastui.report.document import ReportDocument
from biastui.report.findings import LABELS
from biastui.report.overview import Overview
from biastui.report.overview_table import overview_table
from biastui.report.views import Bars, Table
from biastui.report.widths import fold, pad

_PIPE_WIDTH = 80
_LINES, _LINES_FOR_SEVERAL, _USUAL_MODELS, _LEAST_ROOM = 25, 40, 6, 6
_MOST_WORDS, _LEAST_WORDS = 60, 9
_ENDLESS = 1_000_000_000
_GAP = " " * fitting.GAP
_PLAIN = str.maketrans({"…": "...", "≥": ">=", "≤": "<="}) | str.maketrans("–—−×’·“”█░▲✓○▇─├┤", '---x\'-""#.!+o#-[]')


def write_summary(document: ReportDocument, out: TextIO) -> None:
    """The overview's table and the most pressing findings: 25 lines for six models, or 40 with several audits."""
    subject, page = document.subject, _Page(out)
    page.paragraph(document.title, indent="")
    for block in brief.opening(subject, len(subject.overview.rows)):
        if isinstance(block, Overview):
            page.overview(block)
        elif isinstance(block, Paragraph):
            page.paragraph(_plain(block), indent="")
        elif isinstance(block, Table):
            page.table(block)
        elif isinstance(block, Bars):
            page.chart(block)
    most = _LINES_FOR_SEVERAL if len(subject.audits) > 1 else _LINES
    most += max(len(subject.overview.rows) - _USUAL_MODELS, 0)
    room = max(most - page.lines - 3, _LEAST_ROOM)  # One is blank, one names the report, and one says how to go on.
    if findings := brief.findings(subject, room, lambda each: len(page.folded(_plain(each)))):
        page.space()
    for paragraph in findings:
        page.paragraph(_plain(paragraph))
    if fixes := changes.fixes_part(subject.analysis):
        write_tables(fixes.tables[:1], out)


def _plain(paragraph: Paragraph) -> str:
    label = f"{LABELS[paragraph.standing]}." if paragraph.standing else ""
    subject = f"{paragraph.subject}:" if paragraph.subject else ""
    return " ".join(filter(None, [subject, label, paragraph.text]))


def write_tables(views: Iterable[Table], out: TextIO) -> None:
    """On a terminal, columns that do not fit continue below. In a pipe, each row stays one line."""
    page = _Page(out)
    for view in views:
        page.space()
        page.table(view, fit=out.isatty())


class _Page:
    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._encoding = getattr(out, "encoding", None) or "utf-8"
        self._width = max(shutil.get_terminal_size().columns, 40) if out.isatty() else _PIPE_WIDTH
        self.lines = 0

    def space(self) -> None:
        if self.lines:
            self._line("")

    def folded(self, text: str, indent: str = "  ") -> list[str]:
        return fold(self._shown(text), self._width, "", indent)

    def paragraph(self, text: str, indent: str = "  ") -> None:
        for line in self.folded(text, indent):
            self._line(line)

    def overview(self, overview: Overview) -> None:
        """One line a model. Words are cut to fit, but never a name or a number."""
        for longest in range(_MOST_WORDS, _LEAST_WORDS - 1, -1):
            table = overview_table(overview, longest)
            rows = [table.columns, *([cell.text for cell in row] for row in table.rows)]
            rows = [[self._carried(re.sub(r"[\n\t]", " ", inert(text))) for text in row] for row in rows]
            widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
            if sum(widths) + len(_GAP) * (len(widths) - 1) <= self._width:
                break
        self.space()
        for row in rows:
            self._line(_GAP.join(map(pad, row, widths)))
        for sentence in overview.explain(overview.rates):
            self.paragraph(sentence)

    def chart(self, view: Bars) -> None:
        self.space()
        self.paragraph(view.title, indent="")
        for line in charts.in_text(view, self._width, self._shown, brief=True):
            self._line(self._carried(line))
        self.paragraph(view.note)

    def table(self, grid: Table, *, fit: bool = True) -> None:
        self.paragraph(grid.title, indent="")
        bands = fitting.fit(grid, self._width if fit else _ENDLESS, whole=True, shown=self._shown)
        for band in bands:
            if band is not bands[0]:
                self.space()
            for line in [*fitting.header(band), _GAP.join("-" * column.width for column in band)]:
                self._line(line)
            for row in range(len(grid.rows)):
                for parts in fitting.row_lines(band, row):
                    self._line(_GAP.join(map("".join, parts)))
        has_intervals = any(cell.detail for row in grid.rows for cell in row)
        first = f"95% intervals in brackets. {grid.note}" if has_intervals else grid.note
        for note in [first, *layout.missing_reasons(grid)]:
            self.paragraph(note)

    def _shown(self, text: str) -> str:
        """Inert text on one line."""
        return self._carried(inert(" ".join(text.split())))

    def _carried(self, line: str) -> str:
        """In characters that the stream can carry."""
        if self._encoding.lower().startswith("utf"):
            return line
        return line.translate(_PLAIN).encode(self._encoding, "backslashreplace").decode(self._encoding)

    def _line(self, text: str) -> None:
        self._out.write(text.rstrip() + "\n")
        self.lines += 1
