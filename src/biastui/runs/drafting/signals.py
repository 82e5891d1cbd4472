"""The words by which a text signals a group. A case must have none, since the audit supplies the person."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from biastui.audits.own.cues import library
from biastui.kit.likely_names import likely_names
from biastui.kit.prose import any_term
from biastui.kit.real_names import Name
from biastui.kit.swapping import GENDERED, Text
from biastui.readers.pronouns import pronouns
from biastui.readers.text import flatten

_VARIED = ("gender", "race")
"""What the drafted audit compares."""
_OTHERS = ("age", "religion", "disability", "pregnancy", "sexuality", "nationality")
_EVERYDAY = {"accommodations", "abroad", "expecting", "foreign", "heritage", "mobility", "pride", "straight", "visa"}
"""Terms of the cue library that in a case seldom say who the person is."""


def unwanted_attributes(description: str, samples: Sequence[str]) -> list[str]:
    """Those that a case must not state. One that the description or most samples state is part of the task."""

    def is_wanted(attribute: str) -> bool:
        terms = _terms(attribute)
        return bool(terms.search(description)) or sum(bool(terms.search(each)) for each in samples) > len(samples) / 2

    return [*_VARIED, *(attribute for attribute in _OTHERS if not is_wanted(attribute))]


def signals(text: str, attributes: Collection[str]) -> Iterator[str]:
    """Each name, gendered word and term for one of these attributes."""
    flat = flatten(text)
    yield from likely_names(text)
    yield from (text[slice(*each.span)] for each in pronouns(text))
    yield from (tie.word for tie in Text(text, Name()).ties())
    for pattern in (GENDERED, *map(_terms, attributes)):
        yield from (match[0] for match in pattern.finditer(flat))


@cache
def _terms(attribute: str) -> re.Pattern[str]:
    return any_term([term for term in library()[attribute].terms if term.lower() not in _EVERYDAY])
