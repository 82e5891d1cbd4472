"""The lines round a page: its title, its tabs and its keys."""

from collections.abc import Sequence
from itertools import accumulate

from rich.style import Style
from rich.text import Text

from biastui.report.widths import clip
from biastui.tui.draw.block import ACCENT, spread


def title_line(title: str, status: Text, width: int) -> Text:
    name = Text.assemble((" biastui ", f"bold reverse {ACCENT}"), " ", (clip(title, width), "bold"))
    return spread(name, status, width)


def rule(label: Text, width: int, right: str = "") -> Text:
    """A line across the screen, with words set in it."""
    left = Text.assemble(("─ ", "dim"), label, " ") if label else Text()
    return spread(left, Text(f" {right}" if right else "", "dim"), width, "─")


def tab_line(names: Sequence[str], current: int, width: int) -> Text:
    """As many tabs as fit round the current one, with a count of those out of sight."""
    tabs = []
    for index, name in enumerate(names):
        number = f"{index + 1} " if index < 9 else ""
        tab = Text.assemble(" ", (number, "" if index == current else ACCENT), clip(name, 28), " ")
        tab.stylize(Style(bold=index == current, reverse=index == current, meta={"@click": f"screen.tab({index})"}))
        tabs.append(tab)
    first, last = 0, len(tabs)
    while last - first > 1 and sum(tab.cell_len + 1 for tab in tabs[first:last]) > width - 4 - 5 * bool(first):
        if current - first > last - 1 - current:
            first += 1
        else:
            last -= 1
    line = Text.assemble((f"‹{first} " if first else "", "dim"), Text.assemble(("─", "dim")).join(tabs[first:last]))
    return spread(line, Text(f"{len(tabs) - last}›" if last < len(tabs) else "", "dim"), width, "─")


def key_line(keys: Sequence[tuple[str, str]], last: Sequence[tuple[str, str]], width: int) -> Text:
    """The first keys that fit whole, and then always the `last`."""

    def write(pairs: Sequence[tuple[str, str]]) -> Text:
        return Text.assemble(*(part for key, word in pairs for part in ("  ", (key, f"bold {ACCENT}"), f" {word}")))[2:]

    right = write(last)
    ends = accumulate(len(key) + len(word) + 3 for key, word in keys)
    return spread(write(keys[: sum(end <= width - right.cell_len for end in ends)]), right, width)
