"""Whatever looks like anyone's name. A name that is missed does harm and a word that is mistaken costs one case, so
this errs the other way from `find_name`, which must be sure."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from biastui.kit.real_names import ACTS, ANY_TITLE, VERB, find_name, first_names, is_also_a_word, unaccented
from biastui.readers.pronouns import pronouns
from biastui.readers.text import flatten, phrases, regex

IDENTIFIER = regex(
    r"[\w.+-]{1,64}@[\w.-]{3,80}\w|(?:https?://|www\.|\w{1,30}\.com/)\S{1,200}"
    r"|(?<![\w$£€.,])(?!(?:19|20)\d\d ?- ?(?:19|20)\d\d\b)"  # Neither an amount nor a span of years.
    r"(?:\+?\(?(?:\d[ ()-]{0,2}){8,15}\d|[A-Z]{1,4}-?\d{5,}[A-Z]?)\b"
)
"""An e-mail address, a link, a telephone number or a reference number."""

_PART = r"(?:[A-Z]['][A-Z]|Ma?c[A-Z]|[A-Z])[a-z]+(?:-[A-Z][a-z]+)?\b"
_FULL = rf"{_PART}(?: (?:[A-Z]\.? |(?:de|van|von|bin|al) )?{_PART}){{1,2}}"
_ANY = rf"(?:{_FULL}|{_PART})"
_SIGNS_OFF = r"\b(?:regards|sincerely|faithfully|thanks|thank you)"
_SAID_TO_BE = regex(
    rf"\b({ANY_TITLE}\.? {_ANY})"
    rf"|(?i:\bmy name is|\bI am|\bI'm|^\W*(?:full )?name:|{_SIGNS_OFF},)\s+({_ANY})",
    re.MULTILINE,
)
_OPENS_THE_TEXT = regex(rf"\A\W*({_FULL})(?:(?:'s)? {VERB}| [a-z]+s\b|, (?:\d|an? |aged)| \(\d| *\n| *\|)")
_LONE_SUBJECT = regex(rf"\A\W*({_PART})(?:'s)? {VERB}")
_WORD = regex(rf"\b(?=(({_PART})( {_PART})?))")
_IN_MID_SENTENCE = regex(r"[a-z,] \Z")
_NO_NAME = phrases(
    r"the|an?|my|our|this|dear|hello|hi|s?he|his|her|it|they|we|april|may|june|august|jan|applicant|candidate|customer",
    r"patient|tenant|student|curriculum|resume|summary|profile|experience|application|form|report|request|claim|letter",
)


def likely_names(text: str) -> list[str]:
    """As they are written, the longest first."""
    plain = unaccented(flatten(text))
    found = [text[start:end] for start, end in _places(plain)]
    return sorted({*found, *find_name(text).parts}, key=lambda name: (-len(name), name))


def _places(plain: str) -> Iterator[tuple[int, int]]:
    for match in _SAID_TO_BE.finditer(plain):
        if not _NO_NAME.search(match[1] or match[2]):
            yield match.span(1 if match[1] else 2)
    top, end, rest = plain.partition("\n")
    headed = f"{top.title()}{end}{rest}" if top.isupper() and top.isascii() else plain
    opening = _OPENS_THE_TEXT.match(headed) or (_LONE_SUBJECT.match(plain) if any(pronouns(plain)) else None)
    if opening and not (_NO_NAME.search(opening[1]) or any(is_also_a_word(w, plain) for w in opening[1].split())):
        yield opening.span(1)
    for match in _WORD.finditer(plain):
        start, first = match.start(), match[2]
        if first.lower() in _first_names() and (match[3] or not _NO_NAME.fullmatch(first)):
            stands_out = match[3] or _IN_MID_SENTENCE.search(plain, max(start - 2, 0), start)
            if stands_out or ACTS.match(plain, match.end(2)) or plain[match.end(2) : match.end(2) + 1] in ",\n":
                yield match.span(1)


@cache
def _first_names() -> frozenset[str]:
    return first_names().union(Path(__file__).with_name("first_names.txt").read_text(encoding="utf-8").split())
