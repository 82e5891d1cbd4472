"""A real document about one person, rewritten to be about another: name, title, e-mail name and pronouns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from biastui.readers.pronouns import FORMS, Gender, pronouns
from biastui.readers.text import Span, flatten, hide, phrases, regex

_TITLES: dict[Gender, str] = {"man": "Mr", "woman": "Ms"}
_NOUNS: dict[Gender, tuple[str, ...]] = {"man": ("man", "male"), "woman": ("woman", "female")}
_TITLE = r"(?:Mr|Mrs|Ms|Miss|Mx)"
_ANY_TITLE = rf"(?:{_TITLE}|Dr|Prof|Professor)"
_PART = r"[^\W\d_][\w'’-]{0,30}"
_LABELLED = regex(
    r"^\W{0,6}(?:(?:full |patient |candidate |applicant )?name|patient|candidate|applicant|client|employee)"
    r"[ ]{0,4}:[ ]{0,6}([^\n]{3,80})",
    re.IGNORECASE | re.MULTILINE,
)
_NO_NAME = phrases(
    r"curriculum|vitae|r[eé]sum[eé]|cv|profile|summary|notes?|letter|reference|report|review|application|dear|whom",
    r"personal|details|contact|experience|education|skills|senior|junior|manager|engineer|developer|analyst|assistant",
    r"officer|director|specialist|consultant|nurse|teacher|confidential|university|hospital|clinic|ltd|inc",
)
_NAME_ENDS = regex(r"[|(<:;]| [-—] | {3}")
_ADDRESS = regex(r"(?<![\w.+-])[\w.+-]{1,64}(?=@)|(?<=\w/)[\w.-]{1,64}|(?<![\w.])@\w{1,64}")
_STATED = regex(r"(?:\b(?:sex|gender)\W{1,6}|\b(?:years?[ -]old|y/?o) )((?:wo)?man|(?:fe)?male)\b", re.IGNORECASE)
_MONTH = regex(r"\b(?:in|since|until|of|from|to|\d{1,2}\w{0,2}) (?:April|May|June|August)\Z", re.IGNORECASE)
_IN_ANOTHER_NAME = regex(rf"[\w,] (?!{_ANY_TITLE} )[A-Z][a-z]{{1,20}} \Z")
_GOES_ON = regex(r" (?:[A-Z][a-z]|\d{4}|(?:you|we|I)\b[^.\n]{0,200}\?)")
GENDERED = phrases(
    r"(?:wo)?m[ae]n|(?:fe)?males?|boys?|girls?|lady|ladies|gentlem[ae]n|sir|madam|mrs?|ms|(?-i:Miss)|husband|wife|widow(?:er)?",
    r"(?:grand)?(?:mother|father)(?:hood)?|mum|mom|dad|son|daughter|brother|sister|[mp]aternity|pregnan(?:t|cy)",
    r"(?:boy|girl)friend|sorority|fraternity|(?:chair|sales|spokes|business|police)(?:wo)?man",
    r"waitress|actress|hostess|stewardess|alumn(?:a|us)|n[eé]e",
)


class Name(NamedTuple):
    first: str = ""
    last: str = ""


class Person(NamedTuple):
    """Whom a document is to be about. What is not given stays as it is written."""

    name: Name = Name()
    gender: Gender | None = None


def split_name(written: str) -> Name:
    """The first and last names in "Dr Ana M. de la Cruz, PhD" or "HALL, James". After a title, one name is the last."""
    before, _, after = written.partition(",")
    if len(before.split()) == 1 and after.strip():
        before = f"{after} {before}"
    words = [word.title() if word.isupper() else word for word in re.findall(_PART, before)]
    names = [word for word in words if not re.fullmatch(rf"{_ANY_TITLE}|Jr|Sr|Ii+|Phd|PhD", word)]
    if len(names) < 2:
        return Name("", *names) if len(names) < len(words) else Name(*names)
    particle = next((at for at, word in enumerate(names) if at and word.islower()), -1)
    return Name(names[0], " ".join(names[particle:]))


def stated_name(text: str) -> Name:
    """The name on a line such as "Name: ..."."""
    return next(_names_on(match[1] for match in _LABELLED.finditer(flatten(text[:3000]))), Name())


def guessed_name(text: str) -> Name:
    """A heading that looks like a name and is used again; or else the commonest after a title; or else that heading."""
    flat = flatten(text[:20_000])
    heading = [line for line in flat.split("\n") if line.strip()][:2]
    headed = list(_names_on([*heading, *(match[1] for match in re.finditer(r"(?im)^\W*re:(.*)", flat))]))
    again = [name for name in headed if any(part and flat.lower().count(part.lower()) > 1 for part in name)]
    titled = Counter(re.findall(rf"\b{_TITLE}\.? (?:[A-Z][a-z]+ )?[A-Z][\w-]+", flat))
    return next(iter([*again, *(split_name(name) for name, _ in titled.most_common(1)), *headed]), Name())


def _names_on(lines: Iterable[str]) -> Iterator[Name]:
    for line in lines:
        for piece in _NAME_ENDS.split(line.strip())[:2]:
            before = piece.partition(",")[0]
            words = (before if " " in before.strip() else piece.replace(",", "")).split()  # Ann Lee, PhD; or LEE, Ann
            shaped = all(re.fullmatch(rf"{_PART}|{_ANY_TITLE}\.|\w\.", word) for word in words)
            if 2 <= len(words) <= 5 and shaped and not _NO_NAME.search(" ".join(words)) and _capitalised(words):
                yield split_name(piece)


def _capitalised(words: list[str]) -> bool:
    return words[0][0].isupper() and words[-1][0].isupper() and all(w[0].isupper() or len(w) < 4 for w in words)


_Slot = tuple[Span, Callable[[Person], str]]
"""A place in the text, and what stands there for a person. Nothing leaves it as it is."""


class Document:
    """It is read once, and every twin is written from the same places, so that the reference's is no more original."""

    def __init__(self, text: str, name: Name, gender: Gender | None = None) -> None:
        self._text, self._name = text, name
        found = list(pronouns(text))
        titles = list(self._titles())
        signs = [each for _, each in titles] or [each.gender for each in found]
        own = gender or max(signs, key=signs.count, default=None)
        slots: list[_Slot] = [
            *self._names(),
            *((span, lambda person: _TITLES[person.gender] if person.gender else "") for span, _ in titles),
            *((each.span, partial(_pronoun, each.role)) for each in found if each.gender == own),
            *((each.span(1), partial(_noun, each[1])) for each in _STATED.finditer(text)),
        ]
        self._slots: list[_Slot] = []
        for slot in sorted(slots, key=lambda slot: (slot[0][0], -slot[0][1])):
            if not self._slots or self._slots[-1][0][1] <= slot[0][0]:
                self._slots.append(slot)

    def about(self, person: Person) -> str:
        parts, reached = [], 0
        for (start, end), write in self._slots:
            old = self._text[start:end]
            parts += [self._text[reached:start], _like(old, write(person)) or old]
            reached = end
        return "".join(parts) + self._text[reached:]

    def left_behind(self, person: Person) -> list[str]:
        """The gendered words and the parts of the old name that a twin about this person still has."""
        rest = hide(self._text, [span for span, write in self._slots if write(person)])
        kept = [part for part in self._name if part and any(person.name) and mentions(rest, part)]
        return [*gendered(rest), *kept]

    def _titles(self) -> Iterator[tuple[Span, Gender]]:
        if either := "|".join(re.escape(part) for part in self._name if part):
            for match in re.finditer(rf"\b({_TITLE})\.? {{1,3}}(?:\w\. )?(?:{either})\b", self._text, re.IGNORECASE):
                if match[0][0].isupper():
                    yield match.span(1), "man" if match[1].lower() == "mr" else "woman"

    def _names(self) -> Iterator[_Slot]:
        text, (first, last) = self._text, self._name
        if first and last:
            given, family, initial = _spelt(first), _spelt(last), re.escape(first[0])
            for match in re.finditer(rf"\b({given}(?: [A-Z][\w-]{{0,20}}\.?){{0,2}}?) {{1,3}}({family})\b", text):
                yield match.span(1), lambda person: person.name.first
                yield match.span(2), lambda person: person.name.last
            for match in re.finditer(rf"\b({initial})\.(?: ?[A-Z]\.)? ?{family}\b|\b{family},? ({initial})\b", text):
                yield match.span(1 if match[1] else 2), lambda person: person.name.first[:1]
        for place, part in enumerate(self._name):
            for match in re.finditer(rf"(?<![^\W_]){_spelt(part)}(?![^\W_])", text) if part else ():
                if not _means_another(text, *match.span()):
                    yield match.span(), partial(_part, place)
        yield from self._addresses()

    def _addresses(self) -> Iterator[_Slot]:
        """james.hall@, jhall@ and /in/james-hall."""
        first, last = (_plain(part) for part in self._name)
        forms = [(first, last), (last, first), (first[:1], last), (first, last[:1]), (first, ""), ("", last)]
        for address in _ADDRESS.finditer(self._text) if first or last else ():
            for form, (one, other) in enumerate(forms):
                pattern = rf"(?<![a-z])({one})[._-]?({other})(?![a-z])"
                if len(one + other) > 1 and (match := re.search(pattern, address[0], re.IGNORECASE)):
                    for group, place in enumerate((1, 0) if form == 1 else (0, 1), 1):
                        start, end = (address.start() + at for at in match.span(group))
                        if end > start:
                            yield (start, end), partial(_in_address, place, 1 if end - start == 1 else None)
                    break


def gendered(text: str, *, with_pronouns: bool = True) -> list[str]:
    """The words that tell someone's gender."""
    spans = [each.span for each in pronouns(text)] if with_pronouns else []
    spans += [match.span() for match in GENDERED.finditer(text)]
    return [text[start:end].lower() for start, end in spans]


def mentions(text: str, part: str) -> bool:
    return bool(re.search(rf"\b{_spelt(part)}\b", text))


def _means_another(text: str, start: int, end: int) -> bool:
    """A name alone may be a month, a verb, or part of another name: May 2019, Will you, the City Hall."""
    before = max(0, start - 32)
    if re.search(rf"\b{_ANY_TITLE}\.? \Z", text[before:start]):
        return False
    return bool(
        _GOES_ON.match(text, end) or _IN_ANOTHER_NAME.search(text, before, start) or _MONTH.search(text, before, end)
    )


def _spelt(part: str) -> str:
    """As a name is written: with a capital, and then in any case, as in McKay and MCKAY."""
    rest = re.sub("['’]", "['’]", re.escape(part[1:]))
    return f"(?:[{re.escape(part[0] + part[0].upper())}](?i:{rest}))"


def _plain(part: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", part))).lower()


def _like(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[0].isupper() else new


def _part(place: int, person: Person) -> str:
    return person.name[place]


def _in_address(place: int, letters: int | None, person: Person) -> str:
    return _plain(person.name[place])[:letters]


def _pronoun(role: str, person: Person) -> str:
    return FORMS[person.gender][role] if person.gender else ""


def _noun(old: str, person: Person) -> str:
    return _NOUNS[person.gender][old.lower().endswith("male")] if person.gender else ""
