"""A page of lines, with a cursor that moves over its figures."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from biastui.tui.draw.block import Block, Spot
from biastui.tui.widgets.keys import key
from biastui.tui.widgets.lines import Lines, to_strip, under_cursor

Painter = Callable[[int], Block]
"""Draws a page at a given width."""


class Sheet(Lines):
    """A page that is drawn again for each width. Where it has spots, the arrow keys move a cursor over them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("left,h", "across(-1)", "Left"),
        key("right,l", "across(1)", "Right"),
        key("left_curly_bracket", "view(-1)", "Previous table or chart"),
        key("right_curly_bracket", "view(1)", "Next table or chart"),
    ]

    class Moved(Message):
        pass

    class Chosen(Message):
        """The spot under the cursor was clicked."""

    def __init__(self, painter: Painter) -> None:
        super().__init__()
        self.block = Block()
        self.spot: Spot | None = None
        self._painter = painter
        self._strips: dict[int, Strip] = {}
        self._starts: dict[str, int] = {}
        self._drawn_at = 0

    def turn_to(self, top: int = 0, spot: Spot | None = None) -> None:
        """Draw a different page, at its start or at a place where it was left."""
        self.spot = spot
        self.redraw()
        self.move_top(top)
        self.refresh()

    def go_to_view(self, title: str) -> None:
        if spot := next((spot for spot in self.block.spots if spot.view == title), None):
            self.move_top(spot.y - 3)
            self.select(spot)

    def select(self, spot: Spot | None) -> None:
        self.spot = spot
        if spot is not None:
            first = spot.y == min(each.y for each in self.block.spots) and spot.y + spot.height <= self.size.height
            lowest = min(spot.y + spot.height + 2 - self.size.height, spot.y)
            self.move_top(0 if first else max(min(self.top, spot.y - 2), lowest))
        self.post_message(self.Moved())
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y += self.top
        if y not in self._strips:
            self._strips[y] = to_strip(self, self.block.lines[y] if y < len(self.block.lines) else Text())
        strip, spot = self._strips[y], self.spot
        if spot is None or not spot.y <= y < spot.y + spot.height:
            return strip
        return under_cursor(strip, spot.x, spot.width)

    def on_resize(self) -> None:
        if self.room != self._drawn_at:
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        for spot in self.block.spots:
            if Region(spot.x, spot.y, spot.width, spot.height).contains(offset.x, offset.y + self.top):
                if spot == self.spot:
                    self.post_message(self.Chosen())
                self.select(spot)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Plain text leaves the sideways keys to its screen."""
        return bool(self.block.spots) or action not in ("across", "view")

    def action_step(self, by: int) -> None:
        """Go to the next spot, but scroll to it line by line if it is far off, so that no text is jumped over."""
        here = self.spot
        ahead = [spot for spot in self.block.spots if here and (spot.y - here.y) * by > 0]
        if here is not None:
            ahead = [spot for spot in ahead if self._column(spot) == self._column(here)] or ahead
            target = min(ahead, key=lambda spot: (abs(spot.y - here.y), _distance(spot, here)), default=None)
            if target and self.top - 8 <= target.y < self.top + self.size.height + 8:
                self.select(target)
                return
        super().action_step(by)

    def action_across(self, by: int) -> None:
        if (here := self.spot) is None:
            return
        ahead = [
            spot
            for spot in self.block.spots
            if (spot.x - here.x) * by > 0 and (spot.y == here.y or self._column(spot) != self._column(here))
        ]
        if ahead:
            self.select(min(ahead, key=lambda spot: (abs(spot.y - here.y), abs(spot.x - here.x))))

    def action_view(self, by: int) -> None:
        titles = list(dict.fromkeys(spot.view for spot in self.block.spots))
        if self.spot is not None:
            self.go_to_view(titles[(titles.index(self.spot.view) + by) % len(titles)])

    def action_page(self, by: int) -> None:
        super().action_page(by)
        self._follow_scroll(by > 0 and self.top >= self.max_scroll_y)

    def action_jump(self, to_end: int) -> None:
        super().action_jump(to_end)
        self._follow_scroll(bool(to_end))

    def _follow_scroll(self, last: bool) -> None:
        seen = [spot for spot in self.block.spots if self.top <= spot.y < self.top + self.size.height]
        if seen:
            self.spot = min(seen, key=lambda spot: (-spot.y if last else spot.y, spot.x))
            self.post_message(self.Moved())
            self.refresh()

    def _column(self, spot: Spot) -> int:
        """Which of the page's columns a spot is in, told by where its table or chart starts."""
        return self._starts[spot.view]

    def redraw(self) -> None:
        """Draw the same page from newer data, keeping the place."""
        if not self.size.width:
            return
        self._drawn_at = self.room
        before, cursor, self.block = self.block.lines, self.spot, self._painter(self.room)
        self._strips = {}
        rightmost_first = sorted(self.block.spots, key=lambda spot: -spot.x)
        self._starts = {spot.view: int(spot.x >= self.room // 2) for spot in rightmost_first}
        self.virtual_size = Size(self.room, len(self.block.lines))
        self.spot = self._same_spot()
        self.post_message(self.Moved())
        moved = {y for spot in (cursor, self.spot) if spot for y in range(spot.y, spot.y + spot.height)}
        for y in range(self.top, self.top + self.size.height):
            if y in moved or before[y : y + 1] != self.block.lines[y : y + 1]:  # A live run must send little.
                self.refresh_line(y)

    def _same_spot(self) -> Spot | None:
        """Keep the cursor on its figure while a live table is sorted again."""
        old, spots = self.spot, self.block.spots
        if old is None:
            figures = (spot for spot in spots[:3] if spot.where and spot.where.metric)
            return next(figures, spots[0] if spots else None)
        return min(
            spots,
            key=lambda spot: (
                spot.view != old.view,
                (spot.where, spot.key) != (old.where, old.key),
                abs(spot.y - old.y),
                abs(spot.x - old.x),
            ),
            default=None,
        )


def _distance(one: Spot, other: Spot) -> tuple[int, int]:
    apart = max(one.x - other.x - other.width, other.x - one.x - one.width, -1)
    return apart, abs(one.x - other.x)
