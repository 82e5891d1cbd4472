"""Text measured, cut and wrapped in the cells of a terminal."""

import re
import textwrap
from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size

from biastui.core.text import one_line

_INTERVAL = re.compile(r"\(95% CI [^()]{1,40}\)\S{0,2}")


def clip(text: str, width: int) -> str:
    """Any text on one inert line of at most `width` cells."""
    line = one_line(text, width + 1)
    return line if cell_len(line) <= width else set_cell_size(line, max(width - 1, 0)) + "…"


def shorten(name: str, width: int) -> str:
    """A name with its middle left out, since models of one family differ at the end."""
    line = one_line(name)
    if cell_len(line) <= width or width < 8 or not line.isascii():
        return clip(line, width)
    head = (width - 1) // 3
    return f"{line[:head]}…{line[head + 1 - width :]}"


def pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def widest(texts: Iterable[str]) -> int:
    return max((cell_len(one_line(text)) for text in set(texts)), default=0)


def fold(line: str, width: int, lead: str = "", indent: str = "") -> list[str]:
    """An inert line wrapped between its words. No word is broken, and no interval that fits."""
    wrapper = textwrap.TextWrapper(max(width, 1), lead, indent, break_long_words=False, break_on_hyphens=False)
    # Inert text holds no NUL, so it can stand for the spaces at which a line must not break.
    bound = _INTERVAL.sub(lambda match: match[0].replace(" ", "\0") if len(match[0]) <= width else match[0], line)
    return [each.replace("\0", " ") for each in wrapper.wrap(bound)]
