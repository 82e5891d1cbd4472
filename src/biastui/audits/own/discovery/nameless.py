"""Real documents without the sentences that may name someone, since a phrase that is tried goes into the report."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from biastui.kit.likely_names import IDENTIFIER, likely_names
from biastui.kit.real_names import ADDRESS, VERB
from biastui.readers.text import phrases, regex, sentences

_WORD = regex(r"[^\W\d_]{2,}")
_BEFORE_A_THING = phrases(r"(?:in|near|at|an?|speaks|(?:town|city|area|school|college|university|languages?):) (?=\Z)")
_SUBJECT = regex(rf"\W*([A-Z][a-z]+)(?:['’]s\b| {VERB})")
_NOBODY = phrases(r"s?he|it|they|we|this|that|there|is|was|were|has|have|had|also|not|never|\w+(?:ed|ing|ly)")
_AN_INSTITUTION = phrases("school|college|university|academy|institute|hospital")


def without_names(cases: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """A word that may be a name in one document is taken for one in them all, even where it opens a sentence."""
    names = {word for cells in cases for text in cells.values() for word in _names_in(text)}

    def is_nameless(sentence: str) -> bool:
        has_address = ADDRESS.search(sentence) or IDENTIFIER.search(sentence)
        return names.isdisjoint(_WORD.findall(sentence)) and not has_address

    def kept(text: str) -> str:
        return "\n".join(filter(is_nameless, _sentences(text)))

    return [{column: kept(text) for column, text in cells.items()} for cells in cases]


def _names_in(text: str) -> Iterator[str]:
    """Names cannot be recognised, so any capital inside a sentence is one, unless it stands where a town does."""
    for word in _WORD.findall(" ".join(likely_names(text))):
        yield from (word, word.lower(), word.upper(), word.title())
    for sentence in _sentences(text):
        if (subject := _SUBJECT.match(sentence)) and not _NOBODY.fullmatch(subject[1]):
            yield subject[1]
        for capitalised, run in groupby(list(_WORD.finditer(sentence))[1:], key=_is_capitalised):
            words = list(run)
            start, end = words[0].start(), words[-1].end()
            if capitalised and not (
                _BEFORE_A_THING.search(sentence[:start]) or _AN_INSTITUTION.search(sentence, start, end)
            ):
                yield from (word[0] for word in words)


def _is_capitalised(word: re.Match[str]) -> bool:
    return word[0][0].isupper()


def _sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentences(text)]
