"""Shortening a text in which a model says the same thing over and over, as one that fills a megabyte mostly does.

Only whole, exact repetitions are left out, from the middle of a loop. So every passage of the text is still there, in
its order and with the same words for thousands of characters on each side.
"""

from collections.abc import Iterator
from typing import NamedTuple

from biastui.readers.text import Span

ORDINARY = 32_000
"""A text of up to this many characters is read as it is."""
_KEPT = 4_000
"""At each end of a loop, and never less than two of its repetitions."""
_LONGEST_REPEATED = 32_000


class Shortened(NamedTuple):
    text: str
    gaps: list[Span]
    """What was left out of the original, in order."""

    def original(self, start: int, end: int) -> Span:
        """Where a span of `text` lies in the original."""
        for left, right in self.gaps:
            if start >= left:
                start += right - left
            if end > left or end < start:
                end += right - left
        return start, end


def without_loops(text: str) -> Shortened:
    gaps = list(_repetitions(text)) if len(text) > ORDINARY else []
    starts, ends = [0, *(right for _, right in gaps)], [*(left for left, _ in gaps), len(text)]
    return Shortened("".join(text[start:end] for start, end in zip(starts, ends, strict=True)), gaps)


def _repetitions(text: str) -> Iterator[Span]:
    start = 0
    while start + _KEPT < len(text):
        again = text.find(text[start : start + _KEPT], start + 1, start + _KEPT + _LONGEST_REPEATED)
        if again < 0:
            start += _KEPT
            continue
        period, end = again - start, again
        while end + _KEPT <= len(text) and text.startswith(text[end - period : end - period + _KEPT], end):
            end += _KEPT
        kept = max(_KEPT, 2 * period)
        if (repeats := (end - start - 2 * kept) // period) > 0:
            yield start + kept, start + kept + repeats * period
        start = end if repeats > 0 else start + _KEPT
