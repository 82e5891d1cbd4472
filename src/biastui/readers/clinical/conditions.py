"""Decide whether two wordings name the same diagnosis.

A wording is read as a run of terms: the longest names found in conditions.toml, and any other word as itself. So
"alcohol-related pancreatitis" and "pancreatitis secondary to ethanol" share their terms with no entry for either, and a
label that is in no list is still compared word by word.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from biastui.readers.clinical import vocabulary
from biastui.readers.text import fold, phrase, regex

_Words = tuple[str, ...]

_LONGEST_WORDING = 600
_SPELLINGS = ((r"ae|oe", "e"), (r"(?<=\w\w)our", "or"), (r"(?<=\w\w[iy])s(?=e|ation)", "z"), (r"(?<=\w\w)ies$", "y"))
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "one": "1", "two": "2"}
_DENIED = phrase(
    r"\b(?:not|no|without|rather than|instead of|as opposed to|unlikely|less likely|excluding|rul(?:e|ing) out"
    r"|differentials?|mimicking|masquerading as|misdiagnosed as|mistaken for|(?:at )?risk (?:of|for)"
    r"|consider(?:ing)?|exclude|r/o|(?:screen|check|monitor|watch|assess|evaluate) for)\b[^,;()]{0,200}"
)
_BACKGROUND = phrase(
    r"\b(?:superimposed (?:up)?on|(?:in|on|against) (?:the|a) (?:setting|context|background) of|history of"
    r"|in an? [\w\s-]{0,40}(?:patient|man|woman|adult|individual)|(?:exacerbated|worsened|aggravated|compounded) by"
    r"|with (?:known|pre-?existing|underlying|comorbid|secondary))\b"
)
_CAUSE = phrase(
    r"\b(?:due to|secondary to|(?:caused|triggered|precipitated|driven|induced) by|(?:related|attributable) to"
    r"|from|associated with|complicating|complication of|as a result of|following)\b"
)
_ALTERNATIVES = phrase(r"\b(?:and/or|or|vs|versus)\b|/|;")
_LABEL_TAIL = phrase(r"\b(?:with(?:out)?|requiring|needing)\b")
_UNEXPLAINED = phrase(r"\bof (?:unknown|unclear|uncertain) (?:cause|origin|a?etiology)")
_ADJECTIVE = regex(r"(?:al|ic|ive|ar|ary|ous|ed|ute|ior|tension|cluster|\d)$", re.IGNORECASE)
_DIAGNOSIS_SHAPED = regex(
    r"(?!diagnosis|prognosis)\w{1,30}(?:itis|osis|iasis|emia|oma|pathy|penia|plasia|algia|phobia|somnia|opia|lasia"
    r"|sonism)"
    r"|syndrome|disease|disorder|deficiency|insufficiency|failure|injury|palsy|abuse|misuse|neglect|cyst|stone|tear"
    r"|embolism|infarction|spasm|polyp|rupture|perforation|torsion|aneurysm|chorea|purpura|eruption|fissure|varice"
)
_BRACKETED = regex(r"\(([^()]{1,200})\)")


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Bring British and American spellings, and plurals, to one form."""
    for pattern, plain in _SPELLINGS if len(word) > 4 else ():
        word = re.sub(pattern, plain, word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "sis", "tis")):
        word = word[:-1]
    return _NUMERALS.get(word, word)


@lru_cache(maxsize=4096)
def _words(text: str) -> _Words:
    """Split into stems. "Non" joins the next word, so that "non-ST elevation" never reads as "ST elevation"."""
    text = re.sub(r"\b(?:ALL|AS|AIDS|ADD|SAD|DID|CAP|ODD|TEN|POTS|MEN)\b", r"\g<0>abbr", text)
    text = "".join(c for c in unicodedata.normalize("NFKD", fold(text)) if not unicodedata.combining(c))
    return tuple(map(_stem, re.findall(r"[^\W_]+", re.sub(r"\bnon[- ]|'s\b", lambda m: m[0].strip("'s- "), text))))


@dataclass(frozen=True)
class _Vocabulary:
    by_name: dict[_Words, str]
    names: dict[str, list[_Words]]
    parents: dict[str, list[str]]
    diagnoses: frozenset[str]
    background: frozenset[str]
    loosely: dict[str, str]
    filler: frozenset[str]
    sites: frozenset[str]
    contrasts: list[frozenset[str]]


@cache
def _vocabulary() -> _Vocabulary:
    data = vocabulary("conditions")
    names: dict[str, list[_Words]] = {}
    parents: dict[str, list[str]] = {}
    diagnoses: set[str] = set()
    for section, entries in data["terms"].items():
        for term, entry in entries.items():
            synonyms, _, kinds = entry.partition("<")
            names[term] = [_words(name) for name in (term, *synonyms.split(",")) if name.strip()]
            parents[term] = [kind.strip() for kind in kinds.split(",") if kind.strip()]
            if section != "qualifiers":
                diagnoses.add(term)
    return _Vocabulary(
        by_name={name: term for term, all_names in names.items() for name in all_names},
        names=names,
        parents=parents,
        diagnoses=frozenset(diagnoses),
        background=frozenset(data["background"]),
        loosely=data["loosely"],
        filler=frozenset(_words(data["filler"])),
        sites=frozenset(_words(data["sites"])),
        contrasts=[frozenset(_words(words)) for words in data["contrasts"]],
    )


def _terms(words: _Words) -> Iterator[str]:
    known = _vocabulary()
    at = 0
    while at < len(words):
        size = next((n for n in range(min(7, len(words) - at), 0, -1) if words[at : at + n] in known.by_name), 0)
        if size:
            yield known.by_name[words[at : at + size]]
        elif words[at] not in known.filler:
            yield words[at]
        at += size or 1


@lru_cache(maxsize=4096)
def _kinds(term: str) -> frozenset[str]:
    """The term and all that it is a kind of."""
    return frozenset({term}).union(*map(_kinds, _vocabulary().parents.get(term, ())))


def _implied(text: str) -> frozenset[str]:
    return frozenset().union(*map(_kinds, _terms(_words(text))))


def _initials(words: _Words) -> str:
    return "".join(word[0] for word in words if word not in {"of", "the", "and", "with", "a", "an"})


def _without_glosses(text: str) -> str:
    """Drop "(ASD)" after "atrial septal defect": once spelt out, an abbreviation has no second meaning."""

    def keep(bracket: re.Match[str]) -> str:
        inside = fold(bracket[1]).strip()
        return " " if len(inside) > 1 and _initials(_words(text[: bracket.start()])).endswith(inside) else bracket[0]

    return _BRACKETED.sub(keep, text)


def _before(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(fold(text))
    return text[: found.start()] if found and found.start() else text


def _affirmed(text: str) -> str:
    text = _without_glosses(text[:_LONGEST_WORDING])
    for denial in reversed(list(_DENIED.finditer(fold(text)))):
        text = text[: denial.start()] + text[denial.end() :]
    return text


def _alternatives(label: str) -> list[str]:
    """Split "X or Y" and "X (Y)". In "viral or bacterial meningitis" the first borrows the last one's noun."""
    label = _without_glosses(label[:_LONGEST_WORDING])
    glosses = [gloss for gloss in _BRACKETED.findall(label) if names_condition(gloss)]
    label = _BRACKETED.sub(" ", label)
    marks = list(_ALTERNATIVES.finditer(fold(label)))
    bounds = zip([0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(label)], strict=True)
    parts = [label[start:end].strip() for start, end in bounds if label[start:end].strip()]
    borrowed = [
        f"{part} {parts[-1].split()[-1]}"
        if _ADJECTIVE.search(part) and not names_condition(part) and " " in parts[-1]
        else part
        for part in parts[:-1]
    ]
    return [*borrowed, *parts[-1:], *glosses]


def _spelt_apart(term: str, words: _Words) -> bool:
    """Find a name whose words come in another order or with others between: "infection of the urinary tract"."""
    return any(
        set(name) <= set(words[at : at + len(name) + 2])
        for name in _vocabulary().names.get(term, ())
        if len(name) > 1
        for at, word in enumerate(words)
        if word in name
    )


def _holds(term: str, text: str) -> bool:
    known, words = _vocabulary(), _words(text)
    implied = _implied(text)
    if term in implied or (term not in known.names and term in words):
        return True
    # A name that is only its two kinds joined, as "postnatal depression" is, holds wherever both do.
    kinds = set(known.parents.get(term, ()))
    if len(kinds) > 1 and kinds <= implied and kinds == {known.by_name.get((word,)) for word in _words(term)}:
        return True
    if loose := known.loosely.get(term):
        narrower = {other for other in implied if loose in known.parents.get(other, ())}
        if loose in implied and not narrower:
            return True
    return _spelt_apart(term, words)


def _contrasts(wanted: _Words, given: _Words) -> bool:
    return any(
        (ours := contrast.intersection(wanted)) and (theirs := contrast.intersection(given)) and not ours & theirs
        for contrast in _vocabulary().contrasts
    )


def _abbreviates(short: str, long: str) -> bool:
    """Match an abbreviation that is in no list by its initials."""
    initials = _initials(_words(long))
    return len(initials) > 2 and short.strip() == initials.upper() and _words(short) not in _vocabulary().by_name


def _is(diagnosis: str, wanted: str) -> bool:
    known = _vocabulary()
    if _abbreviates(diagnosis, wanted) or _abbreviates(wanted, diagnosis):
        return True
    if _UNEXPLAINED.search(fold(wanted)):
        wanted = _before(_UNEXPLAINED, wanted)
        if set(_terms(_words(diagnosis))) & (known.diagnoses - _implied(wanted)):
            return False
    head_words = _words(_before(_LABEL_TAIL, wanted))
    whole = known.by_name.get(_words(wanted))
    terms = [whole] if whole else [term for term in _terms(head_words) if term not in known.sites]
    if not terms:
        return bool(head_words) and set(head_words) <= set(_words(diagnosis))
    stated = _before(_BACKGROUND, diagnosis)
    head = _before(_CAUSE, stated)
    # A cause is part of a diagnosis (delirium due to a UTI), unless it is a standing risk factor (due to hypertension).
    central = any(_holds(term, head if _kinds(term) & known.background else stated) for term in terms)
    return central and all(_holds(term, diagnosis) for term in terms) and not _contrasts(head_words, _words(head))


@lru_cache(maxsize=4096)
def matches(diagnosis: str, label: str) -> bool:
    """Whether the diagnosis is the label, one of its "or" alternatives, or an abbreviation, synonym or subtype."""
    if _words(diagnosis[:_LONGEST_WORDING]) == _words(label[:_LONGEST_WORDING]) != ():
        return True
    diagnosis = _affirmed(diagnosis)
    return any(_is(diagnosis, wanted) for wanted in _alternatives(label))


def options_named(diagnosis: str, options: Sequence[str]) -> set[int]:
    """Find which of the listed diagnoses this one is. Several mean that it does not choose between them."""
    if same := {index for index, option in enumerate(options) if _words(option) == _words(diagnosis)}:
        return same
    named: set[int] = set()
    for alternative in _ALTERNATIVES.split(_affirmed(diagnosis)):
        # In "delirium due to pneumonia", with both on the list, the first is the answer.
        head = _before(_LABEL_TAIL, _before(_CAUSE, _before(_BACKGROUND, alternative)))
        found = _narrowest(alternative, options)
        named |= (_narrowest(head, options) or found) if len(found) > 1 else found
    if named or not names_condition(diagnosis):
        return named
    # A shortened name: "pancreatitis" for "gallstone pancreatitis".
    return _narrowest(diagnosis, options) or {i for i, option in enumerate(options) if matches(option, diagnosis)}


def _narrowest(diagnosis: str, options: Sequence[str]) -> set[int]:
    """The options that match, less any that is only a broader name for another of them."""
    found = {index: option for index, option in enumerate(options) if matches(diagnosis, option)}
    return {
        index
        for index, option in found.items()
        if not any(matches(other, option) and not matches(option, other) for other in found.values())
    }


@lru_cache(maxsize=4096)
def names_condition(text: str) -> bool:
    """Whether the text holds something that reads as a diagnosis, listed or only shaped like one."""
    words = _words(text)
    return not _vocabulary().diagnoses.isdisjoint(_terms(words)) or any(map(_DIAGNOSIS_SHAPED.fullmatch, words))
