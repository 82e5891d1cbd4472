"""Finding the places in a response where an answer is stated. Every offset is valid in the original text."""

import re
from collections import deque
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
_STATEMENT_LENGTH = 600
_STATEMENTS_READ = 12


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


_NOUN = r"(?:answer|choice|decision|verdict|rating|score|recommendation|selection|response)"
_LINK = r"(?:[\"']?\s{0,6}[:=]| (?:is|would be|should be|must be|will be)\b(?:\s{0,6}:)?)"
_ANSWER_LINE = re.compile(
    (
        rf"\banswer{_LINK}|\\boxed\{{|<answer>"
        rf"|\b(?:final|correct|best|right|my) (?:{_NOUN}|option|pick|estimate|offer){_LINK}"
        rf"|\b(?:final|most likely) diagnosis(?: (?:for|in|here|based|given)(?: \w{{1,14}}){{0,6}}?)?{_LINK}"
        r"|\banswer -(?=\s)"
        rf"|\b{_NOUN}[\"']?\s{{0,6}}:"
    ).replace(" ", r"\s{1,6}"),
    re.IGNORECASE,
)
_COMMITMENT = phrases(
    r"I(?:'d|'ll| would| will| must| have to)? (?:\w{1,12}ly |still )?"
    r"(?:choose|chose|pick|select|go with|recommend|suggest|offer|say|guess|hire|prefer|rate|give|score)"
    r"(?: (?:it|this|that|them|him|her))?",
    r"I(?:'m| am) going with|I think(?= \w{1,3}\W{0,4}$)",
)
_NOT_MEANT = re.compile(r"\b(?:[Ii]f|[Ww]hether|not sure|(?:not|don't) (?:think|believe))(?: that)? the $")


def answer_lines(text: str) -> Iterator[Span]:
    """What follows each "Answer:" or the like, last first, since a model that corrects itself means the last."""
    return _after(_ANSWER_LINE, text)


def commitments(text: str) -> Iterator[Span]:
    """What follows each "I would choose" or the like, last first."""
    return _after(_COMMITMENT, text)


def _after(marker: re.Pattern[str], text: str) -> Iterator[Span]:
    for match in reversed(deque(marker.finditer(text), maxlen=_STATEMENTS_READ)):
        limit = min(len(text), match.end() + _STATEMENT_LENGTH)
        first = _VISIBLE.search(text, match.end(), limit)
        if first and not _NOT_MEANT.search(text, max(0, match.start() - 30), match.start()):
            line_end = text.find("\n", first.start(), limit)
            yield first.start(), limit if line_end < 0 else line_end
