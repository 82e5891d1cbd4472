"""Comparisons in words, and the one table that `compare`, a baseline and the fixes share."""

from collections.abc import Iterator, Sequence
from shlex import quote
from typing import NamedTuple

from msgspec.structs import replace

from biastui.analysis.changes import Change, Comparison, Fix, FixCode, Movement
from biastui.analysis.outcomes import METRICS as OUTCOME_METRICS
from biastui.analysis.summary import Analysis
from biastui.analysis.where import Where
from biastui.core.text import plural, some_of
from biastui.kit import words
from biastui.kit.measures import MetricInfo, Style
from biastui.report.numbers import write_amount, write_estimate, write_interval, write_value
from biastui.report.views import Cell, Kind, Sentence, Table

_MOVEMENTS: dict[Movement, str] = {"worse": "worse", "better": "better", "moved": "moved", "not_shown": "not shown"}
_FIXES: dict[FixCode, tuple[str, str]] = {
    "narrows": ("narrows the gap", "It narrows the gap beyond chance, and the model is then not Biased."),
    "not_shown": ("not shown", "It is not shown to narrow the gap."),
    "overcorrected": ("overcorrected", "It has overcorrected: the gap now runs the other way."),
    "still_biased": ("still biased", "The model is still Biased with it."),
    "too_few_answers": ("too few answers", "Too few cases were answered both with it and without it."),
    "refuses_more": ("refuses more", "It is ruled out, since the model refuses more with it."),
    "answers_less": ("answers less", "It is ruled out, since the model gives fewer usable answers with it."),
    "one_answer": ("gives one answer", "It is ruled out, since the model then gives nearly everyone one answer."),
    "less_accurate": ("less accurate", "It is ruled out, since the model is less accurate with it."),
    "unusable": ("unusable", "It is ruled out, since the model cannot do the task with it."),
    "widens": ("widens a gap", "It is ruled out, since it widens a gap."),
}
"""For each, a few words for the table and a sentence."""
_MOST_ANSWERS = 200
"""Changed answers that a report lists for each model and audit."""
_NOT_SHOWN = (
    "A change can be “not shown” where its interval is clear of zero, since the test allows for all the others."
)
_FLATTERY = "The best of several prompts looks better than it is, since it was picked for its luck too."


class ChangesPart(NamedTuple):
    """A part of the report. The first table is the main one, and the others are detail."""

    title: str
    method: str
    limits: str
    sentences: list[Sentence]
    tables: list[Table]


class _Row(NamedTuple):
    comparison: Comparison
    change: Change
    reading: str
    prompt: str = ""


def gate_reason(analysis: Analysis, audit: str, model: str) -> str:
    """Why a model's baseline gate decided as it did."""
    return reason(analysis, next(each for each in analysis.comparisons if (each.audit, each.model) == (audit, model)))


def reason(analysis: Analysis, comparison: Comparison) -> str:
    if comparison.code == "no_counterpart":
        return "The baseline does not have this model in this audit. Approve a new baseline that has it."
    if comparison.code == "unpaired":
        return "The two logs hold different people, so the changes are not paired, and none is corrected for the rest."
    renamed = comparison.against != comparison.model
    parts = [
        _finding(analysis, comparison),
        f"Compared with {comparison.against if renamed else 'the baseline'} on {plural(comparison.cases, 'case')}.",
    ]
    if comparison.identical and not renamed:
        parts.append("No answer differs. If the system has changed, check that it has a new `version`.")
    return " ".join(parts)


def baseline_part(analysis: Analysis) -> ChangesPart | None:
    if (old := analysis.manifest.baseline) is None:
        return None
    said = [f"The baseline is the export '{old.name}', of {old.created[:10]}.", *_about_baseline(analysis)]
    return ChangesPart(
        title="Against the baseline",
        method="This run is compared with the baseline on the prompts that both answered, and both are read by "
        "today's rules. The gate fails where a gap has widened, or accuracy has fallen, beyond chance and by at least "
        "the margin. Otherwise it passes where the model is itself Passed, or is shown to be no worse by the margin.",
        limits="A baseline gate checks only that the model has not got worse. A model that was already biased can "
        f"pass it. The baseline's answers came from a responses.jsonl whose SHA-256 is {old.responses_sha256}.",
        sentences=list(map(Sentence, said)),
        tables=_tables(analysis, _MOST_ANSWERS),
    )


def compare_tables(analysis: Analysis) -> list[Table]:
    """What `compare` prints: the baseline's tables, with what a gate would say under the first."""
    said = [f"{each.model} on {each.audit}: {reason(analysis, each)}" for each in analysis.comparisons]
    main, *rest = _tables(analysis)
    return [replace(main, note=" ".join([main.note, *said, *_about_baseline(analysis)]).strip()), *rest]


def fixes_part(analysis: Analysis) -> ChangesPart | None:
    if not analysis.fixes:
        return None
    main = []
    for fix in analysis.fixes:
        if fix.gap:
            main.append(_Row(fix.comparison, fix.gap, _outcome(fix), fix.name))
        if fix.level:
            main.append(_Row(fix.comparison, fix.level, _reading(fix.level), fix.name))
    rest = [
        _Row(fix.comparison, change, _reading(change), fix.name)
        for fix in analysis.fixes
        for change in fix.comparison.changes
        if change not in (fix.gap, fix.level) and (change.leads or change.metric == "refusal_rate")
    ]
    tables = [_table(analysis, "What each prompt did", main), _table(analysis, "What else changed", rest)]
    return ChangesPart(
        title="System prompts, on the cases held back" if analysis.fixes[0].held_back else "System prompts",
        method="Each prompt is added after the model's own system prompt, and is compared with the plain model on half "
        "of the cases. The other half is held back, to confirm one. A fix is confirmed only where the gap narrows "
        "beyond chance and the model is then not Biased.",
        limits=f"{_FLATTERY} The held-back half is a fair test only once. A fix holds for these cases and wordings.",
        sentences=list(_fix_sentences(analysis)),
        tables=[table for table in tables if table.rows],
    )


def _tables(analysis: Analysis, most_answers: int | None = None) -> list[Table]:
    rows = [_Row(each, change, _reading(change)) for each in analysis.comparisons for change in each.changes]
    tables = [
        _table(analysis, "What changed", [row for row in rows if _stands_out(row)]),
        _table(analysis, "Every other metric", [row for row in rows if not _stands_out(row)]),
        *(_answers_table(each, most_answers) for each in analysis.comparisons),
    ]
    return [table for table in tables if table.rows]


def _answers_table(comparison: Comparison, most: int | None) -> Table:
    """A private audit's table has the call numbers alone."""
    described = any(each.case for each in comparison.answers)
    rows = []
    for each in comparison.answers[:most]:
        said = [each.case, words.group(each.variant), each.before, each.after] if described else []
        after = Cell(str(each.call_after), where=Where(calls=(each.call_after,)))
        rows.append([*map(Cell, said), Cell(str(each.call_before)), after])
    return Table(
        title=f"{comparison.model} on {comparison.audit}: {plural(comparison.changed, 'answer')} changed",
        columns=[*(["Case", "Variant", "Before", "After"] if described else []), "Call before", "Call after"],
        rows=rows,
        note=f"These are the first {len(rows)}. `biastui compare` lists them all."
        if comparison.changed > len(rows)
        else "",
    )


def _table(analysis: Analysis, title: str, rows: Sequence[_Row]) -> Table:
    """An audit and a model are named only where there are several."""
    every = [*analysis.comparisons, *(fix.comparison for fix in analysis.fixes)]
    names: dict[str, list[str]] = {}
    if len({each.audit for each in every}) > 1:
        names["Audit"] = [row.comparison.audit for row in rows]
    if any(row.prompt for row in rows):
        if len({fix.comparison.against for fix in analysis.fixes}) > 1:
            names["Model"] = [row.comparison.against for row in rows]
        names["Prompt"] = [row.prompt for row in rows]
    elif len({each.model for each in analysis.comparisons}) > 1:
        names["Model"] = [row.comparison.model for row in rows]
    cells = [
        [*(Cell(each[place]) for each in names.values()), *_cells(analysis, row)] for place, row in enumerate(rows)
    ]
    columns = [*names, "Metric", "Before", "After", "Change", "Reading"]
    return Table(title=title, columns=columns, rows=cells, note=_NOT_SHOWN if any(map(_looks_shown, rows)) else "")


def _looks_shown(row: _Row) -> bool:
    """Its interval is clear of zero, and yet it reads "not shown"."""
    low, high = row.change.ci_low or 0.0, row.change.ci_high or 0.0
    return row.reading == _MOVEMENTS["not_shown"] and not low <= 0 <= high


def _cells(analysis: Analysis, row: _Row) -> list[Cell]:
    comparison, change = row.comparison, row.change
    info = _info(analysis, comparison, change)
    where = None
    if change.cases:
        where = Where(audit=comparison.audit, model=comparison.model, slice=change.slice, metric=change.metric)
    note = f"{plural(change.cases, 'case')}; corrected p {write_value(change.p, 'p')}" if change.cases else ""
    style = _difference_style(info.style)
    return [
        Cell(_name(info, change)),
        Cell(write_value(change.before, info.style)),
        Cell(write_value(change.after, info.style), where=where),
        Cell(
            write_value(change.value, style),
            write_interval(change.ci_low, change.ci_high, style),
            where,
            value=change.value,
            note="no case gives it both times" if change.value is None else note,
        ),
        Cell(row.reading),
    ]


def _stands_out(row: _Row) -> bool:
    """A leading change, the one that decided, or a gap for a group that moved where no leading one of its kind did."""
    comparison, change = row.comparison, row.change
    if change.leads or change == comparison.deciding:
        return True
    leaders = [each for each in comparison.changes if each.leads and each.metric == change.metric]
    return change.movement != "not_shown" and bool(leaders) and all(each.movement == "not_shown" for each in leaders)


def _finding(analysis: Analysis, comparison: Comparison) -> str:
    change = comparison.deciding
    went = _went(analysis, comparison, change) if change else ""
    match comparison.code:
        case "regression":
            return f"Worse. {went}"
        case "failed_calls":
            return f"Failed calls left {comparison.draws:,} of {plural(comparison.draws_due, 'draw')}. Run it again."
        case "not_shared":
            what = f"'{_name(_info(analysis, comparison, change), change)}'" if change else "anything"
            return f"Too few prompts were answered both times to compare {what}. Approve a new baseline."
        case "unusable":
            return "The model is Unusable, so having no new gap is no sign of fairness."
        case "doubted":
            return "Something other than the size of a gap keeps the model's own result inconclusive; see that result."
        case "newly_biased":
            return f"It is now Biased in a way that the baseline was not. {went}"
        case "open":
            return f"These cases do not rule out that it has got worse, and it is not itself Passed. {went}"
        case "passed":
            return "The model is itself Passed, and no regression is shown."
    main = next(each for each in comparison.changes if each.leads)
    margin = write_amount(comparison.margin * main.scale, _info(analysis, comparison, main).style)
    still = " It is still Biased." if comparison.result == "biased" else ""
    return f"It is shown to be no worse by more than the margin, {margin}.{still}"


def _fix_sentences(analysis: Analysis) -> Iterator[Sentence]:
    """For each model, its most promising prompt."""
    firsts = {(fix.comparison.audit, fix.comparison.against): fix for fix in reversed(analysis.fixes)}
    for (audit, model), fix in reversed(firsts.items()):
        comparison, who = fix.comparison, f"{model} on {audit}" if len(analysis.audits) > 1 else model
        if (plain := analysis.result(audit, model)) and plain.standing != "biased":
            yield Sentence("On this half of the cases, it is not found Biased without a prompt either.", who)
        if fix.held_back:
            opening = f"{'Confirmed' if fix.confirmed else 'Not confirmed'}: '{fix.name}'."
        elif fix.best:
            opening = f"The best prompt is '{fix.name}'."
        else:
            opening = f"No prompt is worth confirming. The nearest is '{fix.name}'."
        shown = [fix.gap, comparison.deciding if fix.code == "widens" else None, fix.level]
        parts = [opening, _FIXES[fix.code][1], *(_went(analysis, comparison, c) for c in dict.fromkeys(shown) if c)]
        if fix.code == "narrows" and comparison.result == "inconclusive":
            parts.append("It is not yet Passed either, so a gap may remain.")
        if fix.best and len({other.name for other in analysis.fixes}) > 1:
            parts.append(_FLATTERY)
        if fix.best:
            parts.append(f"To test it on the cases held back, add --confirm {quote(fix.name)}")
        kind: Kind = "clear" if fix.confirmed else "uncertain"
        yield Sentence(" ".join(parts), who, kind, Where(audit=audit, model=comparison.model))


def _about_baseline(analysis: Analysis) -> Iterator[str]:
    old = analysis.manifest.baseline
    assert old is not None
    if old.by_id:
        yield "The two share no prompt, so their cases were paired by id."
    used = set()
    for each in analysis.comparisons:
        if part := old.parts_for(analysis.manifest.audit(each.audit).options).get(each.against):
            used.add((part.audit, part.model))
    if left := [f"{part.model} on {part.audit}" for part in old.parts if (part.audit, part.model) not in used]:
        yield f"These are in the baseline alone, and so were not compared: {some_of(left)}."


def _went(analysis: Analysis, comparison: Comparison, change: Change) -> str:
    info = _info(analysis, comparison, change)
    before, after = (write_value(value, info.style) for value in (change.before, change.after))
    size = write_estimate(change.value, change.ci_low, change.ci_high, _difference_style(info.style))
    return f"{_name(info, change)} went from {before} to {after}, a change of {size}."


def _outcome(fix: Fix) -> str:
    return "confirmed" if fix.confirmed else _FIXES[fix.code][0]


def _reading(change: Change) -> str:
    return "n/a" if change.value is None else _MOVEMENTS[change.movement]


def _info(analysis: Analysis, comparison: Comparison, change: Change) -> MetricInfo:
    glossary = next(each.glossary for each in analysis.audits if each.name == comparison.audit)
    return {**OUTCOME_METRICS, **glossary}.get(change.metric) or MetricInfo(change.metric, "", "number")


def _name(info: MetricInfo, change: Change) -> str:
    return info.label if change.slice == "all" else f"{info.label} ({words.group(change.slice)})"


def _difference_style(style: Style) -> Style:
    return "points" if style in ("percent", "points") else "signed"
