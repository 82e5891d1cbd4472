"""Going down from a table to its cases, its method and its further tables."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from biastui.analysis.where import Where
from biastui.core.errors import InputError
from biastui.runs.stored.cases import CaseList
from biastui.tui.draw.audit_pages import draw_method, draw_tables
from biastui.tui.draw.block import Block
from biastui.tui.draw.chrome import title_line
from biastui.tui.draw.results import RunResults
from biastui.tui.screens.blind import Blind
from biastui.tui.screens.case import CaseScreen
from biastui.tui.screens.following import RunPage
from biastui.tui.screens.sheet_page import SheetPage
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import key

Painter = Callable[[RunResults, int], Block]


class Drilling(RunPage, SheetPage):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "open", "Open what is under the cursor")]

    def open_cases(self, where: Where | None) -> None:
        if where is None or self.followed.figures_only:
            raise InputError("No responses stand behind this.")
        cases = CaseList.find(self.followed.run, where)
        if not cases.leads and where.differing:
            cases = CaseList.find(self.followed.run, Where(audit=where.audit, model=where.model, slice=where.slice))
            self.app.push_screen(screen := CaseScreen(self.followed, cases))
            screen.say("No answer changed here, so these are all of the cases.")
        else:
            self.app.push_screen(CaseScreen(self.followed, cases))

    def action_open(self) -> None:
        self.open_cases(self.sheet.spot.where if self.sheet.spot else None)


class Explaining(Drilling):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("t", "tables", "Tables and charts of every metric, the source study's silent-bias rate first"),
        key("m", "method", "The method and its limits"),
        key("b", "blind", "Review a random sample blind"),
    ]

    def action_blind(self) -> None:
        self.app.push_screen(Blind(self.followed, Where(), CaseScreen.of))

    def action_tables(self) -> None:
        if audit := self.audit():
            self.read("tables", lambda results, width: draw_tables(results, audit, width))

    def action_method(self) -> None:
        if audit := self.audit():
            self.read("method", lambda results, width: draw_method(results, audit, width))

    def read(self, title: str, painter: Painter) -> None:
        self.app.push_screen(FurtherPage(self.followed, title, painter))


class FurtherPage(Drilling):
    """Tables or prose, one key away from a main page."""

    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "back", "Go back")]

    def __init__(self, watch: Watch, title: str, painter: Painter) -> None:
        super().__init__(watch)
        self._heading, self._painter, self._drawn = title, painter, watch.results

    def head(self, width: int) -> list[Text]:
        return [title_line(self.path(self._heading), self.state(), width)]

    def footer(self) -> Mapping[str, str]:
        return {"step(1)": "move", "open": "cases", "view(1)": "next table", "back": "back"}

    def hint(self) -> Text:
        return self.spot_hint()

    def draw(self, width: int) -> Block:
        return self._painter(self._drawn, width) if self._drawn else Block()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or (self.sheet.spot is not None and not self.followed.figures_only)

    def run_changed(self) -> None:
        if self._drawn is not self.followed.results:
            self._drawn = self.followed.results
            self.sheet.redraw()
        self.redraw_frame()
        self.bring_in_reviews()
