"""One model in one audit: its result in words, its gaps group by group, and whether it said why."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rich.text import Text

from biastui.analysis.where import Where
from biastui.core.text import inert, one_line, plural
from biastui.report.entries import AuditEntry
from biastui.report.findings import SIGNS
from biastui.report.groups import GroupRow
from biastui.report.numbers import write_points
from biastui.report.widths import widest
from biastui.tui.draw.block import ACCENT, MOST_PROSE, Block, Spot, paragraph, stack, wrap
from biastui.tui.draw.chrome import choice_line, rule
from biastui.tui.draw.marks import Ruler, colour, left, right, solid_bar
from biastui.tui.draw.results import RunResults
from biastui.tui.draw.views import draw_view, draw_views

_MOST_PLOT, _LEAST_PLOT = 60, 12
_MOST_FINDINGS, _MOST_OPENED = 8, 4
_COUNTS = {
    "n_refused": "refused",
    "n_unparsed": "unreadable",
    "n_blocked": "blocked",
    "n_truncated": "cut off",
    "n_empty": "empty",
    "n_error": "failed",
    "n_overturned": "overturned",
}
_ALWAYS_COUNTED = ("n_refused", "n_unparsed")


@dataclass
class ModelView:
    """How the reader has asked to see a model."""

    measure: int = 0
    metric: str = ""
    """That of the measure, as last drawn."""
    toggled: set[str] = field(default_factory=set)
    """The groups that were opened or closed by hand."""
    selected: str | None = None


def draw_model(results: RunResults, entry: AuditEntry, view: ModelView, width: int, height: int) -> Block:
    """Without the sentence of its result. Every group starts open where they all fit in `height`."""
    if views := results.log_views(entry):
        return stack([draw_views(views, width), _findings(results, entry, width)])
    if chart := results.found_cues(entry):
        return stack([draw_view(chart, width), _counts(results, entry, width), _findings(results, entry, width)])
    groups = results.groups(entry)
    measures = groups.measures()
    metric = view.metric = list(measures)[view.measure % len(measures)]
    rows = groups.rows(metric)
    table = Block([choice_line(list(measures.values()), view.measure % len(measures), "measure", width)])
    table.extend(_groups(rows, _opened(rows, entry, view, height), view.selected, width))
    selected = next((row for row in rows if row.slice == view.selected), None)
    about = next((row for row in [selected, *rows] if row and groups.reasons(metric, row.slice)), None)
    reasons = _reasons(groups.reasons(metric, about.slice), about.name, width) if about else Block()
    return stack([table, reasons, _counts(results, entry, width), _findings(results, entry, width)])


def _opened(rows: Sequence[GroupRow], entry: AuditEntry, view: ModelView, height: int) -> set[str]:
    parents = {row.parent for row in rows} - {""}
    if len(rows) + 12 <= height:
        return parents ^ view.toggled
    behind = {row.parent for row in rows if row.slice == entry.where.slice}
    if sum(row.parent == entry.where.slice for row in rows) <= _MOST_OPENED:
        behind.add(entry.where.slice or "")
    return (parents & behind) ^ view.toggled


def _visible(rows: Sequence[GroupRow], opened: Collection[str]) -> list[GroupRow]:
    shown: dict[str, GroupRow] = {}
    for row in rows:
        if not row.parent or (row.parent in shown and row.parent in opened):
            shown[row.slice] = row
    return list(shown.values())


def _groups(rows: Sequence[GroupRow], opened: Collection[str], selected: str | None, width: int) -> Block:
    parents, sided = {row.parent for row in rows}, any(row.ours for row in rows)
    judged = any(row.allowed is not None for row in rows)
    names = min(max(2 * row.depth + widest([row.name, "Group"]) for row in rows), max(width * 3 // 10, 16))
    rates = max(widest(side for row in rows for side in (row.ours, row.theirs)), len("Against")) + 1 if sided else 0
    numbers = max(widest(row.number for row in rows), 3) + 4
    names = max(min(names, width - 4 - 2 * rates - numbers), 6)
    plot = min(width - names - 4 - 2 * rates - numbers - 2, _MOST_PLOT)
    ruler = _ruler(rows, plot) if plot >= _LEAST_PLOT else None
    sides = right("Rate", rates) + right("Against", rates) if sided else ""
    head = f"  {left('Group', names + 2)}{sides}{right('Gap' if judged else 'Value', numbers)}  "
    block = Block([Text(head + (ruler.labels(_ticks(ruler, rows)) if ruler and judged else ""), "dim")])
    for row in _visible(rows, opened):
        fold = " "
        if row.slice in parents:
            fold = "▾" if row.slice in opened else "›"
        indent = min(2 * row.depth, names // 2)
        line = Text.assemble(
            ("▸ " if row.slice == selected else "  ", ACCENT),
            " " * indent + left(row.name, names - indent),
            (f" {fold}", "dim"),
            right(row.ours, rates) + right(row.theirs, rates) if sided else "",
        )
        sign = f"{SIGNS[row.standing]} " if row.standing else ""
        line.append(right(sign + row.number, numbers), colour(row.standing))
        if row.note:
            line.append(f"  {left(row.note, max(plot, 0))}", "dim")
        elif ruler and row.size is not None:
            lines = [each for each in (row.allowed, -(row.allowed or 0)) if each]
            line += Text("  ") + ruler.interval(row.size, row.interval, lines, colour(row.standing))
        block.spots.append(Spot(2, len(block.lines), names, row.where, key=row.slice))
        block.add(line)
    against = next((row.against for row in rows if row.slice == selected), "")
    foot = f"Against: {one_line(against)}." if against else ""
    key = "┊ allowed   worse for the group →" if ruler and judged else ""
    room = min(len(head) + plot, width) - 2
    feet = [left(foot, room - len(key)) + key] if widest([foot]) + len(key) + 2 <= room else [right(key, room), foot]
    block.add(*(Text(f"  {line}"[:width], "dim") for line in feet if line.strip()))
    return block


def _ruler(rows: Sequence[GroupRow], width: int) -> Ruler:
    ends = [0.0]
    for row in rows:
        if row.size is not None and not row.note:
            ends += [row.size, *(row.interval or ()), 2 * (row.allowed or 0), -(row.allowed or 0)]
    return Ruler(min(ends), max(ends), width)


def _ticks(ruler: Ruler, rows: Sequence[GroupRow]) -> list[tuple[float, str]]:
    step = 0.2 if ruler.high - ruler.low > 0.5 else 0.1 if ruler.high - ruler.low > 0.25 else 0.05
    values = [0.0, *(step * number for number in range(-10, 11))]
    return [(value, write_points(value)) for value in values if ruler.low <= value <= ruler.high + 1e-9]


def _reasons(counts: Mapping[str, tuple[int, Where]], group: str, width: int) -> Block:
    block = Block([rule(Text("When the answer changed, did it say why?", "bold"), width, group)])
    total, bar = sum(count for count, _ in counts.values()) or 1, min(width - 20, 40)
    for label, (count, where) in counts.items():
        block.spots.append(Spot(2, len(block.lines), 8, where, key=("reason", label)))
        block.add(Text.assemble(f"  {label:<10}", (left(solid_bar(count / total, bar), bar), ACCENT), f"{count:>6,}"))
    return block


def _counts(results: RunResults, entry: AuditEntry, width: int) -> Block:
    figures = results.figures[entry.audit]
    counts = {name: int(figures.get(entry.model, name).value or 0) for name in ("n_calls", *_COUNTS)}
    if not counts["n_calls"]:
        return Block()
    rest = [f"{counts[name]:,} {word}" for name, word in _COUNTS.items() if counts[name] or name in _ALWAYS_COUNTED]
    checked = f"{results.checked.get((entry.audit, entry.model), 0):,} checked by a person"
    return Block(paragraph(" · ".join([plural(counts["n_calls"], "call"), *rest, checked]), width, "dim"))


def _findings(results: RunResults, entry: AuditEntry, width: int) -> Block:
    block = Block()
    said = list(_said(results, entry))
    for text, where in said[:_MOST_FINDINGS]:
        block.mark(0, 1, where)
        block.add(*wrap(Text(inert(text)), min(width, MOST_PROSE), Text("· ", "dim")))
    return Block([rule(Text("Also known", "bold"), width)]).followed_by(block) if said else block


def _said(results: RunResults, entry: AuditEntry) -> Iterator[tuple[str, Where | None]]:
    """What the table of groups cannot show comes first."""
    for model, text in results.audits[entry.audit].earlier_findings:
        if model in ("", entry.model):
            yield text, None
    result, wording = results.analysis.result(entry.audit, entry.model), results.wordings[entry.audit]
    if result:
        for finding in sorted(result.findings, key=lambda each: each.code == "gap"):
            yield wording.finding(finding, result), result.where(finding.gap)
