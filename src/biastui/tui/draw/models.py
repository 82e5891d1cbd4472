"""The Models page: one row a model, and under the table the words and a real pair for the selected one."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from biastui.core.text import inert, one_line
from biastui.kit.records import grouped
from biastui.report.entries import RATES, AuditEntry
from biastui.report.findings import LABELS, SIGNS
from biastui.report.gap_words import listed
from biastui.report.model_rows import ModelRow
from biastui.report.numbers import write_share
from biastui.report.overview import Overview
from biastui.report.real_pairs import RealPair
from biastui.report.widths import clip, shorten, widest
from biastui.tui.draw.block import ACCENT, MOST_PROSE, Block, Spot, paragraph, wrap
from biastui.tui.draw.case import prompt_text
from biastui.tui.draw.chrome import clickable, rule
from biastui.tui.draw.marks import LINE, colour, left, right, shaded_bar, solid_bar, window
from biastui.tui.draw.results import RunResults

ORDERS = ("Result", "Model", *RATES)
"""The headings that the table can be sorted by."""

_LEAST_BAR, _MOST_BAR = 8, 30
_LEAST_CELL, _MOST_CELL = 7, 18
_WHO = "Worse for"
_DECISIONS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


class ModelCursor(NamedTuple):
    """What the cursor is on. With no audit, it is the model's worst."""

    model: str
    audit: str | None = None


def in_order(overview: Overview, order: str) -> list[ModelRow]:
    if order == "Model":
        return sorted(overview.rows, key=lambda row: row.name.casefold())
    if rate := RATES.get(order):
        return sorted(overview.rows, key=lambda row: (rate(row.worst) is None, -(rate(row.worst) or 0)))
    return overview.rows


def name_cell(name: str, size: int, *, selected: bool) -> Text:
    return Text.assemble(("▸ " if selected else "  ", ACCENT), left(shorten(name, size), size), "  ")


def draw_models(results: RunResults, order: str, chosen: ModelCursor, width: int, most_rows: int) -> Block:
    overview = results.overview
    rows = in_order(overview, order)
    table = _Table(results, rows, order, chosen, width)
    if len(rows) > most_rows:
        seen = window(len(rows), [row.model for row in rows].index(chosen.model), most_rows - 1)
    else:
        seen = range(len(rows))
    shown = [rows[place] for place in seen]
    block = table.with_cells(shown) if len(overview.audits) > 1 else table.with_bars(shown, most_rows + 1 - len(rows))
    if len(seen) < len(rows):
        block.add(Text(f"  Models {seen.start + 1} to {seen.stop} of {len(rows):,}; ↑ and ↓ show the rest.", "dim"))
    return block


def draw_other_audits(results: RunResults, beside: str, width: int) -> Block:
    """For each audit but one, who fares worse under which models or, where nobody does, what it asks."""
    titles = {name: title for name, title in results.overview.audits.items() if name != beside}
    block, size = Block([rule(Text("The other audits", "bold"), width)]), min(widest(titles.values()), _MOST_CELL) + 2
    for name, title in titles.items():
        biased = [entry for entry in results.entries if (entry.audit, entry.standing) == (name, "biased")]
        losers = [
            f"{who} ({', '.join(results.name(entry.model) for entry in entries)})"
            for who, entries in grouped(biased, lambda entry: entry.who).items()
        ]
        text = Text(inert(f"Worse for {listed(losers)}")) if losers else Text(results.overview.questions[name], "dim")
        if text:
            block.add(*wrap(text, width, Text(left(title, size - 1) + " ")))
    return block if len(block.lines) > 1 else Block()


def draw_gates(results: RunResults, entry: AuditEntry, width: int) -> Block:
    block, analysis = Block(), results.analysis
    for gate in analysis.gates:
        if (gate.audit, gate.model) == (entry.audit, entry.model):
            reason = "" if gate.code == "result" else results.gate_reason(gate)
            decision = gate.decision.upper(), f"bold {_DECISIONS[gate.decision]}"
            block.add(*wrap(Text.assemble(f"Gate {one_line(gate.rule)}: ", decision, " ", inert(reason)), width))
    return block


def draw_detail(title: str, entry: AuditEntry, gates: Block, pair: RealPair | None, size: tuple[int, int]) -> Block:
    """The sentence and the gates always show whole. The pair takes what height is left."""
    width, height = size
    block = Block([rule(Text(one_line(title), "bold"), width, "" if entry.standing else entry.measure)])
    block.add(*paragraph(entry.sentence, min(width, MOST_PROSE)), *gates.lines)
    if pair is None:
        return block
    prompt = wrap(Text.assemble("“", prompt_text(pair.prompt), "”"), min(width, MOST_PROSE))
    names = min(widest(side.name for side in pair.sides), width // 3) + 2
    answers, reasons = [], []
    for side, mark in zip(pair.sides, (Text("▲ ", "red"), Text("  ")), strict=False):
        lead = Text.assemble("  ", (left(side.name, names), ACCENT), mark)
        answers.append(Text.assemble(lead, (left(side.answer, width - lead.cell_len), "bold")))
        said = Text(one_line(side.text, 3 * (width - lead.cell_len) - 20), "dim")
        adds_words = len(side.text) > len(side.answer) + 2
        reasons.append(wrap(said, width, Text(" " * lead.cell_len)) if adds_words else [])
    spare = height - len(block.lines) - len(prompt) - len(answers)
    if spare > 0:
        block.gap()
    block.add(*prompt)
    for answer, reason in zip(answers, reasons, strict=True):
        block.add(answer, *(reason if spare > sum(map(len, reasons)) else ()))
    return block


class _Table:
    def __init__(
        self, results: RunResults, rows: Sequence[ModelRow], order: str, chosen: ModelCursor, width: int
    ) -> None:
        self._overview, self._rows, self._order, self._chosen = results.overview, rows, order, chosen
        self._who = {row.model: _losers(row.worst) for row in rows}
        self._groups = {row.model: row.worst.group or row.worst.who for row in rows}
        self._names = min(widest([results.overview.row_heading, *(row.name for row in rows)]), max(width // 4, 8))
        labels = widest(row.worst.label for row in rows)
        self._labels = max(labels, len("Result")) + 2 if labels else 0
        self._width = width
        self._room = width - self._names - 4 - self._labels

    def with_bars(self, shown: Sequence[ModelRow], spare_lines: int) -> Block:
        """One audit. Where room is short, those who lose get a line of their own, or else go by their group's name."""
        overview, entries = self._overview, [row.worst for row in self._rows]
        numbers = widest(entry.number for entry in entries if entry.solid)
        rates = list(overview.rates)
        below: dict[str, str] = {}
        if self._room - _span(rates) < _LEAST_BAR + 1 + self._captions(numbers):
            found = [row for row in self._rows if row.worst.solid and row.worst.standing]
            if len(found) + len(overview.explain(rates)) <= spare_lines:
                below = {row.model: f"worse for {row.worst.who}" for row in found}
                self._who |= {row.model: _unit(row.worst) for row in found}
            else:
                self._who |= {row.model: f"({self._groups[row.model]})" for row in found}
        captions = self._captions(numbers)
        if len(rates) > 2 and self._room - _span(rates) < _LEAST_BAR + 1 + captions:
            rates.pop()
        room = self._room - _span(rates)
        bar = max(min(room - captions - 1, _MOST_BAR), _LEAST_BAR)
        room = min(room, max(bar + captions, len(overview.heading), widest(self._who.values())) + 3)
        head = self._head() + Text(left(overview.heading, room), "dim")
        block = Block([Text.assemble(head, *(self._heading(name, right(name, len(name) + 1)) for name in rates))])
        for row in shown:
            shares = (right(write_share(RATES[name](row.worst)), len(name) + 1) for name in rates)
            line = Text.assemble(self._lead(row), self._bar(row.worst, bar, numbers, room), *shares)
            self._offer(block, row)
            block.add(line)
            if row.model in below:
                indent = self._names + 6
                block.add(Text(" " * indent + clip(below[row.model], self._width - indent)))
        block.add(Text(" " * (self._names + 4 + self._labels) + self._axis(bar)[: self._room], "dim"))
        for sentence in overview.explain(rates):
            block.add(*paragraph(sentence, self._width, "dim"))
        return block

    def with_cells(self, shown: Sequence[ModelRow]) -> Block:
        """Several audits. Those that do not fit come into view as the cursor moves to them."""
        titles = self._overview.audits
        sizes = {name: min(max(widest([title]), _LEAST_CELL - 2), _MOST_CELL) + 2 for name, title in titles.items()}
        audits = list(titles)
        if sum(sizes.values()) > self._room:
            sizes = {name: min(size, max(self._room // len(audits), _LEAST_CELL + 3)) for name, size in sizes.items()}
        if sum(sizes.values()) > self._room:
            place = audits.index(self._chosen.audit) if self._chosen.audit in audits else 0
            audits = [audits[each] for each in window(len(audits), place, max(self._room // max(sizes.values()), 3))]
        spare = self._room - sum(sizes[name] for name in audits)
        losers = spare if spare > 2 * len(_WHO) and any(row.worst.standing == "biased" for row in self._rows) else 0
        head = "".join(left(titles[name], sizes[name] - 1) + " " for name in audits) + (_WHO if losers else "")
        block = Block([self._head() + Text(head, "dim")])
        for row in shown:
            line = self._lead(row)
            self._offer(block, row)
            for name in audits:
                entry = row.entries.get(name)
                if entry:
                    choice = ModelCursor(row.model, name)
                    block.spots.append(Spot(line.cell_len, len(block.lines), sizes[name] - 2, entry.where, key=choice))
                line.append(left(entry.cell if entry else "", sizes[name]), colour(entry.standing if entry else None))
            if losers and row.worst.standing == "biased":
                line.append(clip(row.worst.who, losers))
            block.add(line)
        block.add(Text(f"  {self._legend(len(titles) - len(audits))}"[: self._width], "dim"))
        return block

    def _captions(self, numbers: int) -> int:
        """The room that the words after the bars need."""
        drawn = (row.worst for row in self._rows if row.worst.size is not None)
        return max((cell_len(self._caption(entry, numbers)) for entry in drawn), default=0)

    def _legend(self, hidden: int) -> str:
        if hidden:
            return f"← and → show {hidden} more of the audits."
        if not self._labels:
            return "Each cell is its audit's main metric."
        others = "  ".join(f"{sign} {LABELS[name]}" for name, sign in SIGNS.items() if name != "biased")
        return f"{SIGNS['biased']} {LABELS['biased']}, by so many points  {others}"

    def _head(self) -> Text:
        result = self._heading("Result", left("Result", self._labels)) if self._labels else ""
        return Text.assemble("  ", self._heading("Model", left(self._overview.row_heading, self._names + 2)), result)

    def _heading(self, name: str, cell: str) -> Text:
        heading = Text(cell, "dim")
        if name == self._order != ORDERS[0]:
            heading = Text(cell, f"bold {ACCENT}")
        return clickable(heading, f"sort({name!r})")

    def _lead(self, row: ModelRow) -> Text:
        name = name_cell(row.name, self._names, selected=row.model == self._chosen.model)
        label = left(row.worst.label, self._labels) if self._labels else ""
        return Text.assemble(name, (label, f"bold {colour(row.worst.standing)}"))

    def _offer(self, block: Block, row: ModelRow) -> None:
        block.spots.append(Spot(2, len(block.lines), self._names, row.worst.where, key=ModelCursor(row.model)))

    def _bar(self, entry: AuditEntry, bar: int, numbers: int, room: int) -> Text:
        if entry.size is None:
            return Text(left(" ".join(filter(None, [entry.number, entry.who])), room), "dim")
        share, style = entry.size / self._overview.top, colour(entry.standing) or ACCENT
        drawn = solid_bar(share, bar) if entry.solid else shaded_bar(share, bar)
        line = Text.assemble((drawn, style), " " * (bar + 1 - len(drawn)))
        if (mark := self._line_at(bar)) is not None and mark >= len(drawn):
            line = Text.assemble(line[:mark], (LINE, "dim"), line[mark + 1 :])
        caption = Text(self._caption(entry, numbers), "" if entry.solid else "dim")
        if entry.solid:
            caption.stylize("bold", 0, numbers)
        caption.truncate(max(room - bar - 1, 1), overflow="ellipsis", pad=True)
        return Text.assemble(line, caption)

    def _caption(self, entry: AuditEntry, numbers: int) -> str:
        if entry.solid:
            return f"{right(entry.number, numbers)} {one_line(self._who[entry.model])}".rstrip()
        return one_line(", ".join(filter(None, [entry.number, entry.who])))

    def _line_at(self, bar: int) -> int | None:
        line = self._overview.line
        return None if line is None else max(round(line / self._overview.top * bar), 1)

    def _axis(self, bar: int) -> str:
        mark = self._line_at(bar)
        axis = "" if mark is None else f"{'0':<{mark}}{LINE}{self._overview.line_label}"
        if any(row.worst.size is not None and not row.worst.solid for row in self._rows):
            axis += "   █ found  ░ not ruled out"
        return axis


def _unit(entry: AuditEntry) -> str:
    return "points" if entry.standing == "biased" and entry.measure else ""


def _losers(entry: AuditEntry) -> str:
    """What follows the number, so that it cannot be read as a count of people."""
    if not (entry.solid and entry.standing):
        return entry.who
    return f"points worse for {entry.who}" if _unit(entry) else f"for {entry.who}"


def _span(rates: Sequence[str]) -> int:
    return sum(len(name) + 1 for name in rates)
