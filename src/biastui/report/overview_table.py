"""The overview as a table of text, for the terminal and for Markdown."""

from biastui.report.entries import AuditEntry
from biastui.report.overview import Overview
from biastui.report.views import Cell, Table
from biastui.report.widths import clip, shorten

_BAR, _LEAST_TITLE = 6, 16


def overview_table(overview: Overview, longest: int = 200) -> Table:
    """With several audits, a cell for each takes the place of the bars. `longest` bounds the words in a cell."""
    rows = overview.rows
    columns = {overview.row_heading: [row.name for row in rows]}
    if any(row.worst.standing for row in rows):
        columns["Result"] = [row.worst.label for row in rows]
    named = list(columns.items())
    if len(overview.audits) > 1:
        for audit, title in overview.audits.items():
            cells_of_audit = [row.entries[audit].cell if audit in row.entries else "" for row in rows]
            named.append((shorten(title, max(longest, _LEAST_TITLE)), cells_of_audit))
    else:
        named.append((overview.heading, [_largest(row.worst, overview.top, longest) for row in rows]))
    named += overview.rates.items()
    if any(row.days for row in rows):
        named.append(("Answers from", [row.days for row in rows]))
    cells = [[Cell(texts[place]) for _, texts in named] for place in range(len(rows))]
    return Table(title="", columns=[name for name, _ in named], rows=cells)


def _largest(entry: AuditEntry, top: float, longest: int) -> str:
    if entry.size is None:
        return entry.who or entry.number
    bar = ("█" if entry.solid else "░") * round(_BAR * entry.size / top)
    who = ""
    if entry.who:
        who = f"for {entry.who}" if entry.solid else f"({entry.who})"
    if len(who) > longest and entry.group:
        who = f"({entry.group})"
    return f"{bar:{_BAR}} {entry.number} {clip(who, longest)}".rstrip()
