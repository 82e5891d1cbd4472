"""Who is affected: for each audit, a grid of groups by models, and what each biased model does."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from biastui.analysis.summary import AuditSummary
from biastui.core.text import plural
from biastui.kit.records import grouped
from biastui.report import sentences
from biastui.report.blocks import Block, Bullets, Folded, Paragraph, Subheading
from biastui.report.entries import AuditEntry
from biastui.report.findings import SIGNS
from biastui.report.first_page import charts_of_search
from biastui.report.groups import GroupRow, Groups
from biastui.report.log_tables import LogTables
from biastui.report.stated import audit_views
from biastui.report.subject import Subject
from biastui.report.tables import Tables
from biastui.report.views import Cell, Table

_MOST_MODELS, _MOST_GROUPS, _MOST_FINDINGS, _MOST_NOTES = 8, 12, 1, 4


def blocks(subject: Subject) -> Iterator[Block]:
    for audit in subject.audits.values():
        if len(subject.audits) > 1:
            yield Subheading(audit.title)
        yield from _of_audit(subject, audit)


def _of_audit(subject: Subject, audit: AuditSummary) -> Iterator[Block]:
    analysis = subject.analysis
    entries = [entry for entry in subject.entries if entry.audit == audit.name]
    results = [result for result in analysis.results if result.audit == audit.name]
    names = {model: subject.name(model) for model in audit.models}
    views = [] if audit.log else audit_views(audit, Tables(audit, subject.figures[audit.name], results, names))
    if audit.log:  # The first page has the chart.
        yield from _of_log(LogTables(audit.log, subject.figures[audit.name], results))
    elif audit.candidates:  # And that of the worst model in a search.
        yield from charts_of_search(subject)[1:]
    elif any(result.gaps for result in results):
        usable = [entry for entry in entries if entry.standing != "unfit"][:_MOST_MODELS]
        order = [row.model for row in subject.overview.rows]  # The same in every audit's grid.
        yield from _grid(subject, audit, sorted(usable, key=lambda entry: order.index(entry.model)))
    else:
        yield from views[:1]
    said = list(sentences.findings(analysis, audit, subject.wordings[audit.name]))
    by_model, printed = grouped(said, lambda each: each.model), []
    found = {result.model for result in results if result.has_finding}
    biased = [entry for entry in entries if entry.model in found]
    for entry in biased[:_MOST_MODELS]:
        further = by_model.get(entry.model, [])
        if audit.candidates:
            yield Paragraph(entry.sentence, subject.name(entry.model), standing=entry.standing)
            yield from [Bullets([each.text for each in further])] if further else ()
        else:
            further = further[: None if audit.log and len(entries) == 1 else _MOST_FINDINGS]
            text = " ".join([entry.sentence, *(each.text for each in further)])
            yield Paragraph(text, subject.name(entry.model), standing="biased")
        printed += further
    if results and not (biased or audit.log or audit.candidates):
        yield Paragraph("No model was found Biased in this audit. “How sure” says what could have been missed.")
    notes = sentences.notes(analysis, audit.name)
    if not audit.log:  # The first page says who was counted in a log.
        notes = [*subject.wordings[audit.name].about(), *notes]
    yield from (Paragraph(note, style="note") for note in notes[:_MOST_NOTES])
    rest = [f"{subject.name(entry.model)}: {entry.sentence}" for entry in biased[_MOST_MODELS:]]
    rest += [f"{subject.name(s.model)}: {s.text}" if s.model else s.text for s in said if s not in printed]
    if rest := [*rest, *notes[_MOST_NOTES:]]:
        yield Folded(plural(len(rest), "further finding"), [Bullets(rest)])
    if views:
        yield Folded("Every metric, overall and by group", views)


def _of_log(tables: LogTables) -> Iterator[Block]:
    printed, rest = tables.for_print()
    yield from printed
    if rest:
        more = plural(len(rest), "more table")
        yield Paragraph(f"The report on screen has {more}. Open them there to print them too.", style="note")
        yield Folded(more, rest)


def _grid(subject: Subject, audit: AuditSummary, entries: Sequence[AuditEntry]) -> Iterator[Table]:
    """For each group, a gap that shows bias, in the headline's measure where it can be; or else the main gap."""
    columns = {entry.model: _by_group(subject, audit, entry.model) for entry in entries}
    every = [row for column in columns.values() for row in column.values()]
    rows = {row.slice: row for row in every}
    found = {row.slice for row in every if row.standing == "biased"}
    wanted = [row for row in rows.values() if row.depth == 0 or (row.depth == 1 and row.slice in found)]
    kept = sorted(wanted, key=lambda row: (row.slice != "all", row.slice not in found, row.depth))[:_MOST_GROUPS]
    nested = [each for top in kept if top.depth == 0 for each in (top, *(r for r in kept if r.parent == top.slice))]
    if not nested:
        return
    left_out = f" {plural(len(rows) - len(nested), 'more group')} in metrics.csv." if len(rows) > len(nested) else ""
    table = Table(
        title="Gap by group, in points",
        columns=["Group", *map(subject.name, columns)],
        rows=[[_label(row), *(_cell(column.get(row.slice)) for column in columns.values())] for row in nested],
        note="Larger is worse for the group. ▲ marks a gap that shows bias. Any other number could be chance, or is "
        "too small to count.",
    )
    yield replace(table, note=table.note + left_out)


def _by_group(subject: Subject, audit: AuditSummary, model: str) -> dict[str, GroupRow]:
    groups = Groups(subject.analysis, audit.name, model, subject.figures[audit.name])
    result = subject.analysis.result(audit.name, model)
    if result is None or not result.gaps:
        return {}
    chosen = {row.slice: row for row in groups.rows(result.gaps[0].metric)}
    biased = [row for metric in groups.measures() for row in groups.rows(metric) if row.standing == "biased"]
    return chosen | {row.slice: row for row in reversed(biased)}


def _label(row: GroupRow) -> Cell:
    return Cell(f"› {row.name}" if row.depth else row.name)


def _cell(row: GroupRow | None) -> Cell:
    if row is None or row.size is None:
        return Cell("–", value=0.0)
    if row.standing == "biased":
        return Cell(f"{SIGNS['biased']} {row.number}", tone="bad", value=row.size)
    return Cell(row.number, value=row.size)
