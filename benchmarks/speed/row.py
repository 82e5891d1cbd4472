"""One line of the table."""

from typing import NamedTuple


class Row(NamedTuple):
    work: str
    biastui: str
    against: str
    result: str
    target: str
    met: bool


def at_most(title: str, ours: object, against: str, ratio: float, most: float) -> Row:
    return Row(title, str(ours), against, f"{ratio:.2f}x", f"≤ {most}x", ratio <= most)
