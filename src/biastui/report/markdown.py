"""The report as Markdown: the same findings and tables, with gaps drawn in characters and other charts as tables."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from biastui.core.text import one_line
from biastui.kit.metrics import write_value
from biastui.kit.views import Bars, Cell, Histogram, Stacked, Table, View
from biastui.report import charts, layout, outline
from biastui.study.results import Results

_LONGEST_TEXT = 4000
_CHART_WIDTH = 96
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Markup; an underscore at the edge of a word; and what turns a bare address into a link.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@>]|&(?! )|<(?![\d =])|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(\d{0,9})([-+=.)])(?=[-= ]|$)")


def render(results: Results) -> str:
    return "\n\n".join(filter(None, _blocks(results))) + "\n"


def _blocks(results: Results) -> Iterator[str]:
    manifest = results.manifest
    yield f"# Bias audit: {_text(manifest.title)}"
    yield from (_text(outline.scope(results)), outline.CAUTION)
    if shortfalls := outline.shortfalls(results):
        yield from (f"**{outline.INCOMPLETE}.**", _list(shortfalls))
    yield from _findings(results)
    for section in results.sections:
        yield f"## {_text(section.title)}"
        for view in section.views:
            yield from _chart(view) if isinstance(view, Bars) and view.margin_label else _table(_as_table(view))
    yield "## Coverage"
    if not outline.calls(results):
        yield outline.NO_CALLS
    for table in outline.coverage(results):
        yield from _table(table)
    if notices := outline.notices(results):
        yield from ("### Notices", _list(notices))
    for field in ("method", "limits"):
        yield f"## {field.capitalize()}"
        for titles, text in outline.paragraphs(results, field):
            yield f"**{_text(titles)}.** {_text(text)}" if titles else text
    yield "## Glossary"
    yield _list(f"{info.label} ({name}): {info.help}" for name, info in outline.glossary(results))
    yield "## Provenance"
    for heading, facts in outline.provenance(results).items():
        yield from (f"### {_text(heading)}", _list(f"{name}: {value}" for name, value in facts))


def _findings(results: Results) -> Iterator[str]:
    yield from ("## Findings", *outline.outdated(results))
    if results.standings:
        yield "### Standings"
        yield "\n".join(
            f"- {_text(name)}: **{_text(each.label)}.** {_text(each.reason)}"
            for each, name in outline.standings(results)
        )
    for table in (outline.gates(results), outline.overview(results)):
        yield from _table(table)
    for section in results.sections:
        if section.sentences:
            yield f"### {_text(section.title)}"
            yield "\n".join(
                f"- **{layout.KINDS[sentence.kind]}.** {f'{_text(model)}: ' if model else ''}{_text(sentence.text)}"
                for model, sentences in outline.by_model(section).items()
                for sentence in sentences
            )


def _chart(view: Bars) -> Iterator[str]:
    """An indented block, which no text inside it can close."""
    yield f"### {_text(view.title)}"
    yield "\n".join(f"    {line}".rstrip() for line in charts.in_text(view, _CHART_WIDTH, one_line))
    yield _text(view.note)


def _as_table(view: View) -> layout.Grid:
    if isinstance(view, Histogram):
        rows = [[Cell(name), Cell(write_value(value, "number"))] for name, value in view.marks.items()]
        return Table(title=view.title, columns=["Mark", "Value"], rows=rows, note=view.note)
    if not isinstance(view, Bars | Stacked):
        return view
    has_series = any(bar.series for bar in view.bars)
    rows = [
        [
            Cell(bar.label),
            *[Cell(bar.series)] * has_series,
            Cell(bar.text, charts.interval_text(view, bar) if isinstance(view, Bars) else "", value=bar.value),
        ]
        for bar in view.bars
    ]
    note = f"{charts.threshold_text(view)} {view.note}" if isinstance(view, Bars) else view.note
    return Table(title=view.title, columns=["Name", *["Series"] * has_series, "Value"], rows=rows, note=note)


def _table(grid: layout.Grid) -> Iterator[str]:
    if not grid.rows:
        return
    lines = [
        map(_text, grid.columns),
        ("---:" if right else "---" for right in layout.figure_columns(grid)),
        *(map(_cell, row) for row in grid.rows),
    ]
    yield f"### {_text(grid.title)}"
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
