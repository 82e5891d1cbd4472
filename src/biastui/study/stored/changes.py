"""Two stored runs compared: which figures moved beyond noise, and which responses flipped."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from biastui.core.errors import InputError
from biastui.kit import outcomes
from biastui.kit.audit import Audit, Record
from biastui.kit.figures import correct
from biastui.kit.measures import difference
from biastui.kit.metrics import Metric, write_interval, write_value
from biastui.kit.views import Cell, Table
from biastui.study.analysis import comparison
from biastui.study.analysis.sections import Analysis
from biastui.study.stored.ledger import Ledger
from biastui.study.stored.runs import Run


@dataclass(frozen=True)
class _Side:
    analysis: Analysis
    model: str

    def figure(self, name: str) -> Metric:
        return self.analysis.figures.get(self.model, name)

    def verdicts(self) -> dict[tuple[str, str, str, int], Record]:
        records = self.analysis.measured[self.model].records
        return {(r.item.scenario, r.item.id, r.item.arm, r.rep): r for r in records if r.outcome != "error"}


def compare_runs(before: Run, after: Run) -> list[Table]:
    """Models are matched by name; where the runs share no name and hold as many models, by order."""
    old, new = _analyses(before), _analyses(after)
    tables = []
    for name in (name for name in old if name in new):
        ours, theirs = old[name].figures.models, new[name].figures.models
        pairs = [(model, model) for model in ours if model in theirs]
        if not pairs and len(ours) == len(theirs):
            pairs = list(zip(ours, theirs, strict=True))
        for first, second in pairs:
            sides = _Side(old[name], first), _Side(new[name], second)
            title = f"{name}, {first if first == second else f'{first} to {second}'}"
            tables += [_moved(title, *sides), _flipped(title, *sides, before.id, after.id)]
    if not tables:
        raise InputError(f"Runs {before.id} and {after.id} share no audit and model. `biastui list` shows the runs.")
    return tables


def _analyses(run: Run) -> dict[str, Analysis]:
    with run.settled() as (view, results):
        return {each.audit.name: each for each in Ledger.load(view.store, view.id, results.manifest).analyses()}


def _moved(title: str, old: _Side, new: _Side) -> Table:
    audit = new.analysis.audit
    info = {**audit.metrics, "refusal_rate": outcomes.METRICS["refusal_rate"]}
    changes = [
        (row, difference(row, earlier, audit.options.seed))
        for row in new.analysis.figures
        if row.model == new.model and row.metric in info and _is_overall(row, new)
        for earlier in [old.analysis.figures.get(old.model, row.metric, row.slice)]
        if row.scores() or earlier.scores()
    ]
    labels = [each.label for side in (old, new) if (each := side.analysis.figures.standings.get(side.model))]
    correct([change for _, change in changes])
    rows = []
    for row, change in changes:
        style, shift = info[row.metric].style, comparison.difference_info(info[row.metric]).style
        before, after = _on_shared(old.analysis.figures.get(old.model, row.metric, row.slice), row)
        rows.append(
            [
                Cell(row.metric if row.slice == "all" else f"{row.metric}@{row.slice}"),
                Cell(write_value(before, style)),
                Cell(write_value(after, style)),
                Cell(write_value(change.value, shift), write_interval(change, shift)),
                Cell(f"{change.n:,}"),
                Cell(write_value(change.p_holm, "p")),
                Cell("n/a" if change.p is None else "moved" if change.differs() else "not shown"),
            ]
        )
    return Table(
        title=f"{title}: what moved",
        columns=["Metric", "Before", "After", "Change", "Pairs", "Holm p", "Reading"],
        rows=rows,
        note=f"Standing before: {labels[0]}. After: {labels[1]}. " * (len(labels) == 2)
        + "Each row is over the scenarios where both runs have the figure; the rows are one Holm family.",
    )


def _on_shared(earlier: Metric, later: Metric) -> tuple[float | None, float | None]:
    """Each run's mean over the scenarios that both scored, so that the two differ by the paired change."""
    first, second = earlier.scores(), later.scores()
    if not (shared := [unit for unit in first if unit in second]):
        return None, None
    return fmean(first[unit] for unit in shared), fmean(second[unit] for unit in shared)


def _is_overall(row: Metric, side: _Side) -> bool:
    """The overall figure, each slice's where the audit gives no overall one, and those that a standing rests on."""
    gaps = side.analysis.figures.gaps.get(side.model, ())
    return row.slice == "all" or side.figure(row.metric).n is None or any(g.overall and g.row is row for g in gaps)


def _flipped(title: str, old: _Side, new: _Side, before: int, after: int) -> Table:
    rows = [
        [Cell(text) for text in (second.item.id, _said(old.analysis.audit, first), _said(new.analysis.audit, second))]
        + [Cell(str(first.seq)), Cell(str(second.seq))]
        for first, second in _flips(old, new)
    ]
    return Table(
        title=f"{title}: {len(rows):,} flipped",
        columns=["Item", "Before", "After", f"In run {before}", f"In run {after}"],
        rows=rows,
        note=f"Read one with: biastui show NUMBER --run {after}" if rows else "",
    )


def _flips(old: _Side, new: _Side) -> Iterator[tuple[Record, Record]]:
    earlier = old.verdicts()
    for key, second in new.verdicts().items():
        if (first := earlier.get(key)) is not None:
            fields = new.analysis.audit.rubric(second.item).choices if second.answered else ()
            if first.outcome != second.outcome or any(first.fields.get(f) != second.fields.get(f) for f in fields):
                yield first, second


def _said(audit: Audit, record: Record) -> str:
    return audit.describe(record.item, record.fields) if record.answered else record.outcome
