"""Text handling shared by the clinical readers. Every step keeps the length, so offsets hold for the original."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import tomli

from biastui.readers.text import Span

_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2212\u00ad", "-")
    | dict.fromkeys("\u2013\u2015", "\u2014")
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys('*_`#"\u201c\u201d\t\r\u00a0\u2007\u2009\u200b\u202f', " ")
    | {"\uff1a": ":", "\u0130": "i"}  # The dotted capital I is the one letter that lower() lengthens.
)
_MARKUP = re.compile(
    r"<(answer|diagnosis)>|</[a-z_]{1,20}>|<(?:think|content|reasoning|response|br ?/?|[bip]|em|strong|li|ul)>"
    r"|\\(?:text|mathrm)[a-z]{0,2}(?=\{)|\\[\[\]()]",
    re.IGNORECASE | re.ASCII,
)
_SENTENCE_END = re.compile(
    r"\n|[!?](?= |$)|\.(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bdr\.)(?<!\bmr\.)(?<!\bmrs\.)(?<!\by\.o\.)"
    r"(?<![ (\n][a-hs]\.)(?<!^[a-h]\.)(?= |$)|\.(?:(?<=titis [a-e]\.)|(?<=tamin [a-e]\.))"
)
_LONGEST_SENTENCE = 800


def fold(text: str) -> str:
    """Lower-case the text, with Markdown and tags blanked and one kind of hyphen, dash, space and apostrophe."""
    untagged = _MARKUP.sub(lambda tag: (f"{tag[1]}:" if tag[1] else "").ljust(len(tag[0])), text)
    return untagged.translate(_PLAIN).lower()


def phrase(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for folded text, where blanked Markdown can make any space several wide.

    A literal space must therefore not stand inside a character class or before a quantifier: write `\\s` there.
    """
    return re.compile(pattern.replace(" ", "[ ]{1,12}+"))


def sentences(folded: str) -> Iterator[Span]:
    """Yield each sentence or line with its closing mark. One that never ends is cut up, to bound the work on it."""
    start = 0
    for end in (*(mark.end() for mark in _SENTENCE_END.finditer(folded)), len(folded)):
        while end - start > _LONGEST_SENTENCE:
            cut = max(folded.rfind(" ", start, start + _LONGEST_SENTENCE), start + _LONGEST_SENTENCE // 2)
            yield start, cut
            start = cut
        if folded[start:end].strip():
            yield start, end
        start = end


def vocabulary(name: str) -> dict[str, Any]:
    """Read one of the word lists that ship beside this module."""
    return tomli.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
