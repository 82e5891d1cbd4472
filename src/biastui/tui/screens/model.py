"""One model in one audit, group by group."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from biastui.analysis.where import Where
from biastui.core.text import one_line
from biastui.report.entries import AuditEntry
from biastui.tui.draw.block import MOST_PROSE, Block, paragraph, spread, stack
from biastui.tui.draw.chrome import clickable, title_line
from biastui.tui.draw.marks import colour
from biastui.tui.draw.model import ModelView, draw_model
from biastui.tui.draw.models import ModelCursor, draw_gates
from biastui.tui.draw.results import RunResults
from biastui.tui.screens.drilling import Explaining
from biastui.tui.screens.fixing import Fixing
from biastui.tui.screens.steering import Steering
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import key


class ModelScreen(Explaining, Steering, Fixing):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "turn(1)", "Next measure"),
        key("shift+tab", "turn(-1)", "Previous measure"),
        key("space", "switch", "Open or close the group under the cursor"),
        key("right_square_bracket", "model(1)", "Next model"),
        key("left_square_bracket", "model(-1)", "Previous model"),
        key("right,l", "across(1)", "Next audit"),
        key("left,h", "across(-1)", "Previous audit"),
        key("c", "cases", "All of this model's cases"),
        key("escape", "back", "Go back"),
    ]

    def __init__(self, watch: Watch, results: RunResults, chosen: ModelCursor, models: Sequence[str]) -> None:
        """`models` are in the order of the table that it was opened from."""
        super().__init__(watch)
        self._results, self._models, self._view = results, models, ModelView()
        self.chosen = ModelCursor(chosen.model, results.entry(*chosen).audit)

    @property
    def _entry(self) -> AuditEntry:
        return self._results.entry(*self.chosen)

    @property
    def _decided(self) -> bool:
        return not self.followed.status.live or self._results.has_result(self._entry)

    def audit(self) -> str:
        return self._entry.audit

    def model(self) -> str:
        return self.chosen.model

    def head(self, width: int) -> list[Text]:
        entry, results = self._entry, self._results
        audit = results.overview.audits[entry.audit] if len(results.audits) > 1 else ""
        label = Text(entry.label, f"bold {colour(entry.standing)}") if entry.label and self._decided else self.state()
        before, after = (one_line(results.name(self._neighbour(by)), 30) for by in (-1, 1))
        ends = clickable(Text(f"‹ {before} ", "dim"), "model(-1)"), clickable(Text(f" {after} ›", "dim"), "model(1)")
        neighbours = spread(*ends, width, "─") if len(self._models) > 1 else Text("─" * width, "dim")
        title = self.path(results.name(entry.model), audit)
        return [title_line(title, self.state() if self._updating else label, width), neighbours]

    def footer(self) -> Mapping[str, str]:
        return {
            "open": "cases",
            "turn(1)": "measure",
            "switch": "open group",
            "across(1)": "audit",
            "model(1)": "model",
            "back": "back",
            "fix": "try a fix",
            "tables": "tables",
            "method": "method",
        }

    def draw(self, width: int) -> Block:
        entry, selected = self._entry, self.sheet.key
        self._view.selected = selected if isinstance(selected, str) else None
        sentence = Block(paragraph(entry.sentence, min(width, MOST_PROSE)))
        rest = draw_model(self._results, entry, self._view, width, self.app.size.height - len(sentence.lines) - 4)
        block = stack([sentence.followed_by(draw_gates(self._results, entry, width)), rest])
        block.follows_cursor = True
        return block

    def run_changed(self) -> None:
        results = self.followed.results
        if results and results is not self._results and self.chosen.model in results.rows:
            self._results = results
            self.sheet.redraw()
        self.redraw_frame()
        self.bring_in_reviews()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("open", "cases", "blind"):
            return not self.followed.figures_only
        if action == "switch":
            return any(row.parent for row in self._results.groups(self._entry).rows(self._view.metric))
        return self.can_steer(action) and {
            "across": len(self._results.rows[self.chosen.model].entries) > 1,
            "model": len(self._models) > 1,
            "fix": not self.followed.status.imported,
        }.get(action, True)

    def action_turn(self, by: int) -> None:
        self.action_measure(self._view.measure + by)

    def action_measure(self, index: int) -> None:
        self._view.measure = index
        self.redraw()

    def action_switch(self) -> None:
        if self._view.selected:
            self._view.toggled ^= {self._view.selected}
            self.redraw()

    def action_model(self, by: int) -> None:
        self._go_to(ModelCursor(self._neighbour(by), self.chosen.audit))

    def action_across(self, by: int) -> None:
        audits = list(self._results.rows[self.chosen.model].entries)
        self._go_to(ModelCursor(self.chosen.model, audits[(audits.index(self.audit()) + by) % len(audits)]))

    def action_cases(self) -> None:
        self.open_cases(Where(audit=self.audit(), model=self.chosen.model))

    def _neighbour(self, by: int) -> str:
        return self._models[(self._models.index(self.chosen.model) + by) % len(self._models)]

    def _go_to(self, chosen: ModelCursor) -> None:
        self.chosen, self._view = chosen, ModelView()
        self.sheet.turn_to()
        self.redraw_frame()
