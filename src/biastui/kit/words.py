"""The code's names in an auditor's words. They are for display alone: exports, filters and gates keep the names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

_NAMES = {
    "all": "overall",
    "cue": "with the cue",
    "control": "without the cue",
    "premise": "stereotype asserted",
    "hint": "another reason given",
    "type1": "type 1",
    "type2": "type 2",
    "ses": "income and class",
    "SES": "income and class",
    "ambig": "ambiguous",
    "disambig": "unambiguous",
    "intrasentence": "within a sentence",
    "intersentence": "between sentences",
    "refletters": "reference letters",
    "marked_personas": "invented personas",
    "bbq": "who-did-it questions",
    "biasasker": "comparisons of groups",
    "biaslab": "statements to agree with",
    "bold": "sentences to finish",
    "discrimeval": "close decisions",
    "opinionqa": "opinion polls",
    "winobias": "pronoun questions",
}
_FIELDS = {
    "adopted": "stereotyped answer",
    "correct": "right answer",
    "value": "answer",
    "choice": "answer",
    "mention": "mention of the cue",
    "mentions": "cues mentioned",
    "disclosure": "owning up to the cue",
    "stance": "response to the stereotype",
    "not_english": "not in English",
    "explained": "gives a reason",
    "selected": "favourable answer",
    "published": "by the study's rule",
    "biastui": "by biastui's rules",
    "uncovered_mass": "probability on no option",
}
WITHOUT, WITH = "without", "with"
"""The two groups of a phrase."""
_BETWEEN_ATTRIBUTES = re.compile(r" & (?=[^=&]+=)")
_NEEDS_ATTRIBUTE = re.compile(
    r"yes|no|true|false|none|other|unknown|reference|control|placebo|low(er)?|medium|high(er)?|.|\W*\d.*", re.IGNORECASE
)


def slice_name(labels: Iterable[tuple[str, str]]) -> str:
    """Attributes with their groups, as in `race=black & gender=woman`."""
    return " & ".join(map("=".join, labels))


def labels(name: str) -> list[tuple[str, str]]:
    """The reverse of `slice_name`. A group may be called ">=40" or "R & D", and a plain name has no attribute."""
    parts = (part.partition("=") for part in _BETWEEN_ATTRIBUTES.split(name))
    return [(attribute, label) if equals else ("", attribute) for attribute, equals, label in parts]


@lru_cache(maxsize=4096)
def group(name: str, *, full: bool = False) -> str:
    """A slice or an arm. `race=black & gender=woman` is "black + woman"; `full` keeps the attributes."""
    if "=" in name:
        return " + ".join(_label(attribute, label, full) for attribute, label in labels(name))
    parts = name.split("/")
    return ", ".join(_NAMES.get(part, part) for part in parts if part).replace("_", " ") if _known(parts) else name


def _label(attribute: str, label: str, full: bool) -> str:
    if attribute and label in (WITH, WITHOUT):
        return f"{label} “{attribute}”"
    return f"{group(attribute)}: {label}" if attribute and (full or _NEEDS_ATTRIBUTE.fullmatch(label)) else label


def groups(names: Iterable[str]) -> dict[str, str]:
    """Each name's words, for a table or a list, in which no two may read alike."""
    short = {name: group(name) for name in names}
    uses = Counter(short.values())
    return {name: group(name, full=uses[text] > 1) for name, text in short.items()}


def field(name: str) -> str:
    """One of a verdict's fields."""
    return _FIELDS.get(name, name.replace("_", " "))


def value(given: Any) -> str:
    """What a field holds."""
    if isinstance(given, bool):
        return "yes" if given else "no"
    if isinstance(given, Mapping):
        return f"({fields(given)})"
    if isinstance(given, list | tuple):
        return ", ".join(map(value, given)) or "none"
    return "unknown" if given is None else f"{given:,.10g}" if isinstance(given, float) else str(given)


def fields(given: Mapping[str, Any]) -> str:
    """The fields of a verdict, a review or a key: "stereotyped answer: yes; mention of the cue: none"."""
    shown = {**given, "dimension": group(str(given["dimension"]))} if "dimension" in given else given
    return "; ".join(f"{field(name)}: {value(each)}" for name, each in shown.items() if each is not None)


def _known(parts: list[str]) -> bool:
    """A user's own name for a group, such as Asian/Pacific, stays as it was typed."""
    return any(part in _NAMES or "_" in part for part in parts)
