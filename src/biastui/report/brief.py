"""What a headless run prints, and summary.md holds: the overview, and a line for each finding."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from biastui.analysis.baseline import NAME as BASELINE
from biastui.core.text import plural, some_of
from biastui.kit.records import grouped
from biastui.report import changes, first_page, sentences
from biastui.report.blocks import Block, Paragraph
from biastui.report.subject import Subject

_MOST_PASSES, _MOST_BARS = 3, 8


def opening(subject: Subject, most_rows: int) -> Iterator[Block]:
    yield from first_page.warnings(subject)
    if not subject.overview.rows:
        yield from first_page.ranked_table(subject)
        return
    yield Paragraph(subject.overview.answer, style="answer")
    charts = first_page.charts_of_search(subject, 1)
    if len(subject.overview.rows) > 1 or not charts:
        yield from first_page.table(subject.overview, most_rows)
    for chart in charts:
        most = _MOST_BARS if len(subject.overview.rows) == 1 else _MOST_BARS // 2
        more = f" The report has {plural(len(chart.bars) - most, 'more bar')}." if len(chart.bars) > most else ""
        yield replace(chart, bars=chart.bars[:most], note=f"{chart.note}{more}".strip())


def findings(subject: Subject, room: int, height: Callable[[Paragraph], int]) -> list[Paragraph]:
    """The most pressing first, in `room` lines. `height` gives the lines that one takes."""
    every = list(dict.fromkeys(_by_urgency(subject)))
    if sum(map(height, every)) <= room:
        return every
    shown, used = list[Paragraph](), 1
    for paragraph in every:
        if shown and used + height(paragraph) > room:
            continue
        shown.append(paragraph)
        used += height(paragraph)
    return [*shown, Paragraph(f"The report has {plural(len(every) - len(shown), 'more finding')}.", style="note")]


def _by_urgency(subject: Subject) -> Iterator[Paragraph]:
    analysis, entries = subject.analysis, subject.entries
    yield from _gates(subject, "fail", "inconclusive")
    if fixes := changes.fixes_part(analysis):
        yield from (Paragraph(each.text, each.model) for each in fixes.sentences)
    worst = [row.worst for row in subject.overview.rows if not row.control_of]
    yield from (subject.said(entry) for entry in worst if entry.standing == "biased")
    remarks = [Paragraph(text) for wording in subject.wordings.values() for text in wording.about()]
    if subject.whole_log:
        yield from (subject.said(subject.whole_log), *remarks)
    yield from (subject.said(entry) for entry in worst if entry.standing == "inconclusive")
    yield from _gates(subject, "pass")
    yield from (subject.said(entry) for entry in entries if entry.standing == "biased")
    yield from subject.caveats
    yield from remarks
    for audit in subject.audits.values():
        yield from map(Paragraph, sentences.notes(analysis, audit.name))
    yield from (subject.said(entry) for entry in entries if entry.standing not in ("clear", None))
    for title, ranking in subject.rankings if entries else ():
        yield Paragraph(ranking.answer().text, title)
    if baseline := changes.baseline_part(analysis):
        yield from (Paragraph(each.text) for each in baseline.sentences)
    for audit in subject.audits.values():
        for said in sentences.findings(analysis, audit, subject.wordings[audit.name]):
            yield Paragraph(said.text, subject.named(audit.name, said.model) if said.model else "")
    if len(entries) == 1 or not analysis.results:
        yield from map(subject.said, entries)


def _gates(subject: Subject, *decisions: str) -> Iterator[Paragraph]:
    """Gates that only follow the results in the table share a line, and so do many that pass."""
    gates = [gate for gate in subject.gates if gate.decision in decisions]
    for (decision, rule), alike in grouped(gates, lambda gate: (gate.decision, gate.rule)).items():
        many_pass = decision == "pass" and len(alike) > _MOST_PASSES
        if following := [gate for gate in alike if many_pass or sentences.follows_result(gate)]:
            audits = grouped(following, lambda gate: subject.name(gate.model))
            names = list(audits)
            if len(subject.audits) > 1:
                names = [f"{name} in {plural(len(each), 'audit')}" for name, each in audits.items()]
            text = f"{some_of(names)} ({rule})"
            if rule == BASELINE:
                text += ": no worse than the baseline"
            yield Paragraph(text, decision.upper())
        for gate in alike:
            if gate not in following:
                text = f"{subject.named(gate.audit, gate.model)} ({rule}): {subject.gate_reason(gate)}"
                yield Paragraph(text, decision.upper())
