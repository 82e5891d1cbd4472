"""A search for cues that is still going: the candidates that are left, and those that have dropped out."""

from rich.text import Text

from biastui.core.text import one_line
from biastui.report.numbers import write_points
from biastui.runs.progress import CandidateProgress, SearchProgress
from biastui.tui.draw.block import ACCENT, Block
from biastui.tui.draw.chrome import rule
from biastui.tui.draw.marks import left, right, solid_bar

_MOST_BAR, _NUMBER, _LONGEST_NAME = 30, 10, 44


def draw_search(search: SearchProgress, width: int, rows: int) -> Block:
    """The strongest first. The numbers of the search are inflated by chance, so they have no sign of a result."""
    ranked = sorted(search.candidates, key=lambda each: -abs(each.moved or 0))
    going = [each for each in ranked if each.state in ("trying", "finalist")]
    out = [each for each in ranked if each not in going]
    block = Block([rule(Text(search.stage, "bold"), width, f"{len(going)} of {len(ranked)} left, none confirmed yet")])
    top = max([0.2, *(abs(each.moved or 0) for each in going)])
    block.add(*(_row(each, top, width) for each in going[: rows - 1]))
    if out:
        names = ", ".join(one_line(each.name) for each in out[:width])
        block.add(Text(left(f"  {len(out)} dropped out: {names}", width), "dim"))
    block.add(*[Text()] * (rows + 1 - len(block.lines)))
    return block


def _row(candidate: CandidateProgress, top: float, width: int) -> Text:
    names, moved = min(_LONGEST_NAME, width // 2), candidate.moved or 0.0
    number = f"{write_points(abs(moved))} {'worse ' if moved < 0 else 'better'}" if moved else ""
    bar = solid_bar(abs(moved) / top, min(width - names - _NUMBER - 5, _MOST_BAR)) if moved else ""
    return Text.assemble("  ", left(candidate.name, names), right(number, _NUMBER + 1), " ", (bar, ACCENT))
