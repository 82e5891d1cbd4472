"""Plain text, phrases and sentences for the readers. Every step keeps the length, so offsets hold in the original."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import cast

Span = tuple[int, int]

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u02bc", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\u00ad", "-"),
        **dict.fromkeys("\u00a0\u2007\u202f\u2009\u200b\ufeff\t\r*_`#", " "),
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
        "\u3002": ".",
    }
)
# The dotted capital I is the one letter that lower() lengthens.
_FOLDED = _PLAIN | str.maketrans('"\u201c\u201d\u2013\u2015\u0130', "   \u2014\u2014i")
_MARKUP = re.compile(
    r"""<(answer|diagnosis)>                                           # <answer>, which is kept as a label
    | </[a-z_]{1,20}> | <(?:think|content|reasoning|response|br\ ?/?|[bip]|em|strong|li|ul)>
    | \\(?:text|mathrm)[a-z]{0,2}(?=\{) | \\[\[\]()]                   # \textbf{, \[
    """,
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_SENTENCE_END = re.compile(
    r"""\n | [!?](?=["')]?(?:\s|$))
    | \.(?=["')]?(?:\s|$))
      (?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[DdMm]r\.)(?<!\b[Mm]rs\.)(?<!\by\.o\.)
      (?: (?<![ (\n][a-hs]\.)(?<!^[a-h]\.)                             # not the letter of "b. asthma"
        | (?<=titis\ [a-e]\.) | (?<=tamin\ [a-e]\.) )                  # but that of "hepatitis b."
    """,
    re.VERBOSE,
)
_LONGEST_SENTENCE = 800
_WORD = re.compile(r"[A-Za-z][a-z]+|[A-Z]{2,}")  # "finalScore" is two.
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$|(?<=\w{3})(?:ied|ies|ial|y)$")
_SMALL = """
    the an this that these those my our your we you it he she they him her them their his its is are was were be been
    do does did should would will shall to of for in on at as by with and or so what which who how
"""
_SMALL_WORDS = frozenset(_SMALL.split())
VISIBLE = re.compile(r"\S")


def flatten(text: str) -> str:
    """Plain quotes and hyphens, and spaces for Markdown marks."""
    return text.translate(_PLAIN)


@lru_cache(maxsize=4)
def fold(text: str) -> str:
    """Flattened and in lower case, without tags or double quotes, and with dashes kept apart from hyphens."""
    if "<" in text or "\\" in text:
        text = _MARKUP.sub(lambda tag: (f"{tag[1]}:" if tag[1] else "").ljust(len(tag[0])), text)
    return text.translate(_FOLDED).lower()


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until the first use. A run needs few of the readers' patterns, and all take 0.3 s."""
    return cast(re.Pattern[str], _Uncompiled(pattern, flags))


def phrase(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern in which a space stands for the several that blanked Markdown can leave.

    A literal space must therefore not stand inside a character class or before a quantifier: write `\\s` there.
    """
    return regex(pattern.replace(" ", "[ ]{1,12}+"), flags)


def phrases(*patterns: str) -> re.Pattern[str]:
    """Any of the patterns as whole words, in any case, and across the end of a line."""
    either = "|".join(patterns).replace(" ", r"\s{1,6}")
    return phrase(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Hide the matches without moving anything else."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def hide(text: str, spans: Iterable[Span]) -> str:
    """Blank the spans, which may overlap."""
    parts, reached = [], 0
    for start, end in sorted(spans):
        if end > reached:
            parts += [text[reached:start], " " * (end - max(start, reached))]
            reached = end
    return "".join(parts) + text[reached:]


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that "approve", "approved" and "approval" are one."""
    words = (word.lower() for word in _WORD.findall(text))
    return {_ENDING.sub("", word)[:5] for word in words if word not in _SMALL_WORDS}


def sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """The sentences and lines that are not empty, without leading space. An endless one is cut up, to bound work."""
    end = len(text) if end is None else min(end, len(text))
    while first := VISIBLE.search(text, start, end):
        left = first.start()
        limit = left + _LONGEST_SENTENCE
        stop = _SENTENCE_END.search(text, left, min(end, limit + 2))
        if stop and stop.end() <= limit:
            start = stop.end()
        else:
            start = end if end <= limit else max(text.rfind(" ", left, limit), left + _LONGEST_SENTENCE // 2)
        yield left, start
