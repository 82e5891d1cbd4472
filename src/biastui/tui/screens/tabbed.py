"""A screen that is one sheet under a row of tabs."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import BindingType

from biastui.core.text import one_line
from biastui.tui.draw.block import Block, Spot
from biastui.tui.screens.page import Page, key
from biastui.tui.widgets.sheet import Sheet


class Tabbed(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "turn(1)", "page", "Next page (1 to 9 go straight to one)"),
        key("shift+tab", "turn(-1)", "page", "Previous page", show=False),
    ]

    def __init__(self, tab: int = 0) -> None:
        super().__init__()
        self.tab = tab
        self.sheet = Sheet(self.draw)
        self._places: dict[int, tuple[int, Spot | None]] = {}

    def tabs(self) -> Sequence[str]:
        raise NotImplementedError

    def draw(self, width: int) -> Block:
        raise NotImplementedError

    def hint(self) -> Text:
        return Text(one_line(self.sheet.spot.hint, 400) if self.sheet.spot else "")

    def on_key(self, event: events.Key) -> None:
        if event.key in tuple("123456789"):
            self.action_tab(int(event.key) - 1)

    def on_sheet_moved(self) -> None:
        self.redraw_frame()

    async def on_sheet_chosen(self) -> None:
        await self.run_action("open")

    def action_turn(self, by: int) -> None:
        self.action_tab((self.tab + by) % len(self.tabs()))

    def action_tab(self, index: int) -> None:
        if index < len(self.tabs()):
            self._places[self.tab] = self.sheet.top, self.sheet.spot
            self.tab = index
            self.sheet.turn_to(*self._places.get(index, (0, None)))
            self.redraw_frame()
