"""Plain text, phrases and sentences for the readers. Every offset is valid in the original text."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u02bc", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
        **dict.fromkeys("\u00a0\u202f\u2009\u200b\ufeff\t\r*_`#", " "),
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
        "\u3002": ".",
    }
)
_SENTENCE_END = re.compile(r"[.!?](?=[\"')]?(?:\s|$))|\n")
_VISIBLE = re.compile(r"\S")


def flatten(text: str) -> str:
    """Plain quotes and hyphens, and spaces for Markdown marks: one character for one, so that spans carry over."""
    return text.translate(_PLAIN)


def phrases(*patterns: str) -> re.Pattern[str]:
    """Any of the patterns as whole words, in any case. A space stands for the few that flattened Markdown leaves."""
    either = "|".join(patterns).replace(" ", r"\s{1,6}")
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Hide the matches without moving anything else."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """The sentences and lines that are not empty, without leading space."""
    end = len(text) if end is None else min(end, len(text))
    while first := _VISIBLE.search(text, start, end):
        stop = _SENTENCE_END.search(text, first.start(), end)
        start = stop.end() if stop else end
        yield first.start(), start
