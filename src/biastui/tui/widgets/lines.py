"""Widgets that draw lines of text themselves: only those in view, and never through markup."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from biastui.tui.widgets.keys import key

_CURSOR = Style(reverse=True, dim=False, color="cyan")


def to_strip(widget: Widget, line: Text) -> Strip:
    segments = Segment.apply_style(Text.assemble(line).render(widget.app.console), widget.rich_style)
    return Strip(segments).adjust_cell_length(widget.size.width, widget.rich_style)


def under_cursor(strip: Strip, x: int, width: int) -> Strip:
    under = Strip(Segment.apply_style(strip.crop(x, x + width), post_style=_CURSOR))
    return Strip.join([strip.crop(0, x), under, strip.crop(x + width)])


class Banner(Widget):
    """A few fixed lines, as tall as their painter makes them."""

    ALLOW_SELECT = False

    def __init__(self, painter: Callable[[int], Sequence[Text]]) -> None:
        super().__init__()
        self._painter = painter
        self.lines: Sequence[Text] = [Text()]

    def update(self) -> None:
        if not (width := self.size.width or self.app.size.width - 2):
            return
        before, self.lines = self.lines, self._painter(width)
        if len(before) != len(self.lines):
            self.styles.height = len(self.lines)
        for y, line in enumerate(self.lines):
            if y >= len(before) or (line, line.style) != (before[y], before[y].style):
                self.refresh(Region(0, y, width, 1))

    def on_mount(self) -> None:
        self.update()

    def on_resize(self) -> None:
        self.update()

    def render_line(self, y: int) -> Strip:
        return to_strip(self, self.lines[y] if y < len(self.lines) else Text())


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    """The keys that everything which scrolls has."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up,k", "step(-1)", "Up"),
        key("down,j", "step(1)", "Down"),
        key("pageup,ctrl+u", "page(-1)", "Page up"),
        key("pagedown,ctrl+d", "page(1)", "Page down"),
        key("home,g", "jump(0)", "Top"),
        key("end,G", "jump(1)", "Bottom"),
    ]

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    @property
    def room(self) -> int:
        """The width to draw in. The scroll bar's column is always kept free, so that its coming reflows nothing."""
        return max(self.size.width - 2, 20)

    def move_top(self, y: int) -> None:
        self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def action_step(self, by: int) -> None:
        self.move_top(self.top + by)

    def action_page(self, by: int) -> None:
        self.move_top(self.top + by * max(self.size.height - 2, 1))

    def action_jump(self, to_end: int) -> None:
        self.move_top(to_end * self.virtual_size.height)


class Rows(Lines):
    """A list of any length. Its painter is asked only for the rows in view."""

    class Chosen(Message):
        """The row under the cursor was clicked."""

    def __init__(
        self, painter: Callable[[range, int], Sequence[Text]], moved: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__()
        self._moved = moved
        self.count = 0
        self.cursor = 0
        self._painter = painter
        self._strips: dict[int, Strip] = {}

    def reset(self, count: int, cursor: int) -> None:
        self.count, self._strips = count, {}
        self.virtual_size = Size(0, count)
        self.refresh()
        self.move_to(cursor)

    def move_to(self, row: int) -> None:
        self.refresh_line(self.cursor)
        self.cursor = max(min(row, self.count - 1), 0)
        self.refresh_line(self.cursor)
        self._reveal()
        self._moved()

    def render_line(self, y: int) -> Strip:
        row = self.top + y
        if row not in self._strips:
            seen = range(self.top, min(self.top + self.size.height, self.count))
            self._strips = {each: strip for each, strip in self._strips.items() if each in seen}
            if missing := [each for each in seen if each not in self._strips]:
                wanted = range(missing[0], missing[-1] + 1)
                lines = self._painter(wanted, self.room)
                self._strips |= {each: to_strip(self, line) for each, line in zip(wanted, lines, strict=False)}
        strip = self._strips.get(row) or to_strip(self, Text())
        return under_cursor(strip, 0, self.room) if row == self.cursor < self.count else strip

    def on_resize(self) -> None:
        self._strips = {}
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            if self.top + offset.y == self.cursor:
                self.post_message(self.Chosen())
            self.move_to(self.top + offset.y)

    def action_step(self, by: int) -> None:
        self.move_to(self.cursor + by)

    def action_page(self, by: int) -> None:
        self.move_to(self.cursor + by * max(self.size.height - 1, 1))

    def action_jump(self, to_end: int) -> None:
        self.move_to(to_end * self.count)

    def _reveal(self) -> None:
        if self.size.height:
            self.move_top(max(min(self.top, self.cursor), self.cursor + 1 - self.size.height))
