"""A screen that is one sheet under a row of tabs."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from biastui.core.text import one_line
from biastui.tui.draw.block import Block, Spot
from biastui.tui.draw.chrome import tab_line
from biastui.tui.screens.page import SHORT, Page
from biastui.tui.widgets.keys import digits, key
from biastui.tui.widgets.sheet import Sheet


class Tabbed(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "turn(1)", "Next page (1 to 9 go straight to one)", "page"),
        key("shift+tab", "turn(-1)", "Previous page"),
        *digits("tab"),
    ]
    KEPT_KEYS = 2

    def __init__(self, tab: int = 0) -> None:
        super().__init__()
        self.tab = tab
        self.sheet = Sheet(self.draw)
        self._places: dict[int, tuple[int, Spot | None]] = {}

    def tabs(self) -> Sequence[str]:
        raise NotImplementedError

    def draw(self, width: int) -> Block:
        raise NotImplementedError

    def clicked_action(self) -> str:
        """What a click on the spot under the cursor does."""
        return "open"

    def tab_lines(self, width: int) -> list[Text]:
        return [tab_line(self.tabs(), self.tab, width), *[Text()] * (self.app.size.height > SHORT)]

    def hint(self) -> Text:
        return Text(one_line(self.sheet.spot.hint, 400) if self.sheet.spot else "")

    def on_sheet_moved(self) -> None:
        self.redraw_frame()

    async def on_sheet_chosen(self) -> None:
        await self.run_action(self.clicked_action())

    def action_turn(self, by: int) -> None:
        self.action_tab((self.tab + by) % len(self.tabs()))

    def action_tab(self, index: int) -> None:
        if index < len(self.tabs()):
            self._places[self.tab] = self.sheet.top, self.sheet.spot
            self.tab = index
            self.sheet.turn_to(*self._places.get(index, (0, None)))
            self.redraw_frame()
