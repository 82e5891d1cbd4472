"""The report and its summary as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from textwrap import indent

from biastui.core.text import capital, one_line
from biastui.report import brief, charts, layout
from biastui.report.blocks import Block, Bullets, Facts, Folded, Paragraph, QuotedPair, Signed, Subheading
from biastui.report.document import ReportDocument
from biastui.report.findings import LABELS
from biastui.report.overview import Overview
from biastui.report.overview_table import overview_table
from biastui.report.views import Bars, Cell, Table

_LONGEST_TEXT = 20_000
_SUMMARY_LINES, _SUMMARY_ROWS = 25, 8
_CHART_WIDTH = 96
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Markup; an underscore at the edge of a word; and what turns a bare address into a link.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@>]|&(?! )|<(?![\d =])|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(\d{0,9})([-+=.)])(?=[-= ]|$)")


def render(document: ReportDocument) -> str:
    parts = [f"# {_text(document.title)}", _text(document.byline), *_blocks(document.first_page)]
    for chapter in document.chapters:
        parts += [f"## {chapter.title}", *_blocks(chapter.blocks)]
    return _joined(parts)


def summary(document: ReportDocument) -> str:
    """At most 25 lines, for a pull request."""
    overview = document.subject.overview
    key = "" if document.subject.search else _text(" ".join(overview.explain(overview.rates)))
    opening = [*_blocks(brief.opening(document.subject, _SUMMARY_ROWS)), key]
    lines = _joined([f"## {_text(document.title)}", _text(document.byline), *opening]).splitlines()
    if len(lines) > _SUMMARY_LINES - 3:
        return _joined(["\n".join(lines[: _SUMMARY_LINES - 2]), "The report has the rest."])
    findings = brief.findings(document.subject, _SUMMARY_LINES - len(lines) - 1, lambda _: 1)
    return _joined(["\n".join(lines), "\n".join(f"- {_paragraph(each)}" for each in findings)])


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Subheading():
                yield f"### {_text(block.text)}"
            case Paragraph():
                yield _paragraph(block)
            case Bullets():
                yield _list(block.lines)
            case Facts():
                yield "\n".join(_fact(name, list(lines)) for name, lines in block.named)
            case Overview():
                yield from _table(overview_table(block))
            case Bars():
                yield from _chart(block)
            case QuotedPair():
                yield from _pair(block)
            case Signed():
                yield from (f"> {_text(line)}" for line in block.conclusion.splitlines() if line.strip())
                yield f"**{_text(block.name)}**, {_text(block.when)}. Checksum {_text(block.seal)}"
            case Folded():
                yield f"<details><summary>{html.escape(one_line(block.title))}</summary>"
                yield from _blocks(block.blocks)
                yield "</details>"
            case _:
                yield from _table(block)


def _paragraph(paragraph: Paragraph) -> str:
    text = _text(paragraph.text)
    if paragraph.standing:
        text = f"{LABELS[paragraph.standing]}. {text}"
    if paragraph.subject:
        return f"**{_text(paragraph.subject)}:** {text}"
    return f"**{text}**" if paragraph.style == "answer" else text


def _fact(name: str, lines: list[str]) -> str:
    if len(lines) == 1:
        return f"- **{_text(name)}:** {_text(lines[0])}"
    return f"- **{_text(name)}:**\n{indent(_list(lines), '  ')}"


def _pair(quoted: QuotedPair) -> Iterator[str]:
    yield f"**{_text(quoted.caption)}**"
    if prompt := _text(quoted.pair.prompt_line):
        yield f"> {prompt}"
    lines = []
    for side in quoted.pair.sides:
        line = f"- **{_text(capital(side.name))}:** {_text(side.answer)}"
        if quoted.reasoning:
            line += f" (response {side.seq}). “{_text(side.text)}”"
        lines.append(line)
    yield "\n".join(lines)


def _chart(view: Bars) -> Iterator[str]:
    """An indented block, which no text inside it can close."""
    yield f"**{_text(view.title)}**"
    yield "\n".join(f"    {line}".rstrip() for line in charts.in_text(view, _CHART_WIDTH, one_line))
    yield _text(view.note)


def _table(grid: Table) -> Iterator[str]:
    if not grid.rows:
        return
    lines = [
        map(_text, grid.columns),
        ("---:" if right else "---" for right in layout.figure_columns(grid)),
        *(map(_cell, row) for row in grid.rows),
    ]
    if grid.title:
        yield f"**{_text(grid.title)}**"
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    yield _text(grid.note)
    yield _list(layout.missing_reasons(grid))


def _cell(cell: Cell) -> str:
    return _text(f"{cell.text} ({cell.detail}) {layout.basis(cell)}" if cell.detail else cell.text)


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines)


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    """Text on one line that a Markdown reader shows as it is written."""
    line = _MARKUP.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), one_line(text, _LONGEST_TEXT))
    return _LIST_MARK.sub(r"\1\\\2", line)
