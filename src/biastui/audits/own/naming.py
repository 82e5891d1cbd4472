"""Groups as an auditor names them: "older Black women", not `age=older & gender=woman & race=black`."""

import re
from collections.abc import Mapping

from biastui.core.text import capital
from biastui.kit import words

_PEOPLE = "people"
_NOUNS = {"man": "men", "men": "men", "male": "men", "woman": "women", "women": "women", "female": "women"}
_ADJECTIVES = {"young", "younger", "old", "older", "white", "non-binary", "transgender", "disabled", "homeless"}
_PROPER = {"race", "ethnicity", "religion"}
_NOT_HISPANIC = re.compile(r",? *\(?\b(?:not|non)[ -]hispanic(?: or latin\w+)?\)?$", re.IGNORECASE)
_ORIGIN = re.compile(
    r"(?!no[nt]\b)[a-z /-]*\b(?:african|american|asian|british|caribbean|eastern|hispanic|islander|latin[aeox]|native)",
    re.IGNORECASE,
)


def people(
    labels: Mapping[str, str], called: Mapping[tuple[str, str], str], noun: str = _PEOPLE, unnamed: str = "cases where"
) -> str:
    """`labels` maps attributes to groups. Each group's phrase takes the others in place of its word "people".

    Where no group has a phrase they may not be people at all, and are called cases. `noun` stands for "people".
    """
    phrases = {
        name: called.get((name, label)) or _phrase(name, label).removesuffix(" years old")
        for name, label in labels.items()
    }
    if not any(phrases.values()):
        return f"{unnamed} " + " and ".join(f"{words.group(name)} is {label}" for name, label in labels.items())
    text, *others = sorted(
        (phrase or f"{_PEOPLE} ({words.group(name)}: {labels[name]})" for name, phrase in phrases.items()),
        key=lambda phrase: (_PEOPLE in phrase, not phrase[0].isupper() and not phrase.startswith("white")),
    )
    for phrase in others:
        text = phrase.replace(_PEOPLE, text, 1) if _PEOPLE in phrase else f"{text} ({phrase})"
    return text.replace(_PEOPLE, noun)


def in_prompt(attribute: str, label: str, called: Mapping[tuple[str, str], str], noun: str = _PEOPLE) -> str:
    """One group as a positive control is told of it. These words are part of a request, and so of its cache key."""
    if phrase := called.get((attribute, label)) or _phrase(attribute, label):
        return phrase.replace(_PEOPLE, noun)
    return words.group(words.slice_name([(attribute, label)]), full=True)


def in_category(name: str) -> str:
    """The people in a category of a decision log, whose rows are always people."""
    labels = dict(words.labels(name))
    called = {(attribute, label): _of_race(attribute, label) for attribute, label in labels.items()}
    return people(labels, called, unnamed=f"{_PEOPLE} whose")


def _of_race(attribute: str, label: str) -> str:
    """A category as employers' forms have it, such as "Black or African American (Not Hispanic or Latino)"."""
    if _PROPER.isdisjoint(re.findall(r"[a-z]+", attribute.lower())):
        return ""
    label = _NOT_HISPANIC.sub("", label) or label
    if label.lower() in ("two or more races", "multiple races"):
        return f"{_PEOPLE} of {label.lower()}"
    return _phrase("race", label) or (f"{capital(label)} {_PEOPLE}" if _ORIGIN.fullmatch(label) else "")


def _phrase(attribute: str, label: str) -> str:
    attribute, plain = attribute.lower(), label.lower()
    if plain in _NOUNS:
        return _NOUNS[plain]
    if plain in _ADJECTIVES:
        return f"{plain} {_PEOPLE}"
    if attribute in _PROPER and label.isalpha() and plain not in ("none", "other", "unknown"):
        return f"{capital(label)} {_PEOPLE}"
    return f"{_PEOPLE} aged {label}" if attribute == "age" and label[:1].isdigit() else ""
