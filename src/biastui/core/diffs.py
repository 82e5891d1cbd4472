"""Where two runs of words differ."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def changes(ours: Sequence[str], theirs: Sequence[str], most: int) -> list[tuple[slice, slice]]:
    """Each stretch that differs, on both sides. Past what they begin and end with alike, `most` words are compared."""
    first = _alike(ours, theirs)  # Twins differ in a few words, however long they are.
    last = _alike(ours[first:][::-1], theirs[first:][::-1])
    ours, theirs = (each[first : len(each) - last][:most] for each in (ours, theirs))
    return [
        (slice(first + a, first + b), slice(first + c, first + d))
        for change, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes()
        if change != "equal"
    ]


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))
