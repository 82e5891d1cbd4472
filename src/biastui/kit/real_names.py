"""A real person's name: its parts, its other forms, and whose name a document gives. In doubt, there is none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from biastui.kit.other_people import ANYONE, OtherPeople
from biastui.kit.people import name_pool
from biastui.readers.pronouns import pronouns
from biastui.readers.text import flatten, phrases, regex, sentences

TITLE = r"(?:Mr|Mrs|Ms|Miss|Mx)"
ANY_TITLE = rf"(?:{TITLE}|Dr|Prof|Professor)"
ADDRESS = regex(r"(?<![\w.+-])[\w.+-]{1,64}(?=@)|(?<=\w/)[\w.-]{1,64}|(?<![\w.])@\w{1,64}")
_OWN_ADDRESS = regex(r"(?<![\w.+-])[\w.+-]{1,64}(?=@)|(?:(?<=/in/)|(?<=github\.com/))[\w.-]{1,64}")
VERB = (
    r"(?:is|was|has|had|will|would|can|could|does|did|and|also|never|always|often|who|led|ran|came|took|left|built|made"
    r"|wrote|went|began|met|won|taught|said|says|reports|states|denies|presents|returns|works|[a-z]{2,}(?:ed|ly))\b"
)
_PART = r"[^\W\d_][\w'’-]{0,30}"
_CAPITALISED = r"[A-Z][A-Za-z'-]{1,30}+"
_PARTICLES = r"(?:(?:de|del|la|da|di|dos|van|von|der|den|bin|al|el) ){0,2}"
_RUN = regex(
    rf"(?<![\w@./'-])(?:({ANY_TITLE})\.? {{1,3}})?({_CAPITALISED}(?: (?:[A-Z]\.? )?{_PARTICLES}{_CAPITALISED}){{0,3}})"
)
_LABELLED = regex(
    r"(?:^\W{0,6}|[|;] {0,3})(?:(?:(?:full|patient|candidate|applicant|employee|client)(?:'s)? )?name"
    r"|patient|candidate|applicant|employee) {0,4}[:|] {0,12}([^\n]{3,80})"
    rf"|^\W{{0,6}}re ?: {{0,6}}({ANY_TITLE}\b[^\n]{{3,80}})",
    re.IGNORECASE | re.MULTILINE,
)
_OTHERS_SECTION = regex(
    r"^\W{0,6}(?:references|referees?|emergency contact|next of kin|guarantor|projects?(?: \d+)?|employer)"
    r"\W{0,6}(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_NO_NAME = phrases(r"the|this|not|unknown|withheld|redacted|anonymous|patient|candidate|applicant|ltd|inc|llc")
_NAME_ENDS = regex(r"[|<:;\d]|\((?![A-Z][a-z]+\) [A-Z])| [-—] | {3}|\b(?:DOB|MRN|Age|Sex|Date)\b")
_SHORT_FORM = regex(r"""["“(]([A-Z][a-z]+)["”)]""")
_AGED = regex(r"(?: is|,)(?: an?)? (?:[a-z]+,? ){0,3}\d{1,3}[ -]?(?:years?[ -]old|y/?o\b|y\.o\b)")
ACTS = regex(rf"(?:'s)? (?:{VERB}|[a-z]{{2,}}s\b(?! (?:are|were|have)\b))")
_GREETED = regex(r"(?i)\b(?:dear|hi|hello|attn:?|to:|cc:|from:|(?:referred|seen|signed|dictated) by) {1,3}\Z")
_ROLE_BEFORE = regex(r"\b([a-z-]+|[\w-]+:)(?:,| is| was)? \Z")
_ROLE_AFTER = regex(r"(?:,| is| was) (?:my|his|her|the patient's) ([\w-]+(?: [\w-]+)?)")
_SIGNED = regex(r"(?i)\b(?:yours|sincerely|faithfully|regards|signed)\W{1,8}\Z")
_SHE_OR_HE = regex(r"(?:[Ss]he|[Hh]e|His|Her)\b")
_KNOWN_AS = regex(
    r"\b(?i:known (?:to \w+ )?as|goes by|go by|call me|nicknamed?|preferred name|a\.?k\.?a\.?)\W{1,4}([A-Z]\w+)"
)
_WORD = regex(r"(?<![\w@./'-])[A-Z][a-z]+(?![\w@])")
_OPENERS = phrases(
    r"s?he|his|her|they|their|it|its|we|you|i|my|our|th(?:e|is|at|ere|ese|ose)|an?|and|but|who|what|which|when|if|in|on",
    r"at|as|for|no|not|all|both|each|some|one|ha[sd]|is|was|can|will|may|please|patient|applicant|candidate",
)
_HEADING_LINES = 3
_ALIKE = 0.83
"""Mueller and Muller are this alike, or more."""
_STROKES = str.maketrans("øØłŁđĐı", "oOlLdDi")


class Name(NamedTuple):
    first: str = ""
    last: str = ""
    middle: tuple[str, ...] = ()
    short: tuple[str, ...] = ()
    """What the person is also called, where that was given."""

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.first, *self.short, *self.middle, self.last)))

    @property
    def written(self) -> str:
        """As `split_name` reads it."""
        if self.last and not self.first:
            return f"Mx {self.last}"
        return " ".join(f'"{part}"' if part in self.short else part for part in self.parts)


def split_name(written: str) -> Name:
    """The parts of "Dr Ana M. de la Cruz, PhD" or "HALL, James (Jim)". After a title, one name is the last."""
    short = tuple(_SHORT_FORM.findall(written))
    before, _, after = _SHORT_FORM.sub("", written).partition(",")
    if len(before.split()) == 1 and after.strip():
        before = f"{after} {before}"
    before = before.title() if before.islower() else before
    words = [word.title() if word.isupper() else word for word in re.findall(_PART, before)]
    names = [word for word in words if not re.fullmatch(rf"{ANY_TITLE}|Jr|Sr|Ii+|Phd|PhD", word)]
    if len(names) < 2:
        one = "".join(names)
        return Name(last=one, short=short) if len(names) < len(words) else Name(first=one, short=short)
    particle = next((at for at, word in enumerate(names) if at and word.islower()), -1)
    middle = tuple(word for word in names[1:particle] if len(word) > 1)
    return Name(names[0], " ".join(names[particle:]), middle, short)


def unaccented(text: str) -> str:
    """Letter for letter, so that a place in it is the same place in the text."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFD", letter)[0] for letter in text.translate(_STROKES))


def letters(part: str) -> str:
    """As an e-mail address has it."""
    return "".join(filter(str.isalpha, unaccented(part))).lower()


def in_address(name: Name, address: str) -> list[tuple[tuple[int, int], str]]:
    """The places of the `first` and `last` name, or their initials, in james.hall, jhall2 or hall_j."""
    first, last = letters(name.first), letters(name.last)
    forms = [
        {"first": first, "last": last},
        {"last": last, "first": first},
        {"first": first[:1], "last": last},
        {"last": last, "first": first[:1]},
        {"first": first, "last": last[:1]},
        {"first": first},
        {"last": last},
    ]
    for form in forms:
        pattern = "[._-]?".join(f"(?P<{key}>{'[._-]?'.join(part)})" for key, part in form.items() if part)
        is_telling = len("".join(form.values())) > 1
        if is_telling and (match := re.search(rf"(?<![a-z]){pattern}(?![a-z])", address, re.IGNORECASE)):
            return [(match.span(key), key) for key in match.groupdict()]
    return []


def find_name(text: str, file_name: str = "") -> Name:
    """The one name that is labelled as the person's, or that two independent signs agree on."""
    flat = flatten(text.replace("\t", " | "))
    if others := _OTHERS_SECTION.search(flat, len(flat) - len(flat.lstrip()) + 1):
        own_part = flat[: others.start()]
    else:
        own_part = flat
    labelled = {name for match in _LABELLED.finditer(own_part) if (name := _name_on(match[1] or match[2]))}
    found = labelled or {name for name, signs in _signs(own_part, text, file_name).items() if _agree(signs)}
    fullest = max(found, key=lambda name: len(name.parts), default=Name())
    return fullest if all(set(name.parts) <= set(fullest.parts) for name in found) else Name()


def could_hold_a_name(text: str) -> bool:
    """Whether any word may be someone's name. Only a text with none is known to name nobody."""
    flat = unaccented(flatten(text))
    if _LABELLED.search(flat):
        return True
    opening = {start for start, _ in sentences(flat)}
    for match in _WORD.finditer(flat):
        if _OPENERS.fullmatch(match[0]):
            continue
        is_subject = ACTS.match(flat, match.end()) and not is_also_a_word(match[0], flat)
        if match.start() not in opening or is_subject or match[0].lower() in first_names():
            return True
    return bool(re.search(r"\w@\w|\b[A-Z]{2,} [A-Z]{2,}\b|^\W*[A-Z][a-z]+\W*$", flat, re.MULTILINE))


def other_forms(name: Name, text: str) -> Iterator[str]:
    """The words of a text that may be this name cut short or spelt otherwise, or what the person is called instead."""
    flat, first = unaccented(flatten(text)), letters(name.first)
    related = {form for line in _short_names() if first in line for form in line}
    long_parts = [part for part in map(letters, name.parts) if len(part) > 4]
    yield from _KNOWN_AS.findall(flat)
    for word in dict.fromkeys(_WORD.findall(flat)):
        small = word.lower()
        is_a_form = small in related or _is_cut_from(first, small) or get_close_matches(small, long_parts, 1, _ALIKE)
        if is_a_form and not (_OPENERS.fullmatch(word) or is_also_a_word(word, flat)):
            yield word
    for word, times in Counter(_lone_subjects(flat)).items():
        if times > 1 or word.lower() in first_names():
            yield word
    if name.first and name.last:
        double = "".join(part[:1] for part in name.first.split("-"))
        dotted = re.escape(unaccented(f"{name.first[0]}.{name.last[0]}."))
        yield from re.findall(
            rf"\b{double}\b|\b{dotted}" if len(double) > 1 and double.isalpha() else rf"\b{dotted}", flat
        )


def _is_cut_from(first: str, word: str) -> bool:
    """As Chris, Danny, Kasia and Beth are."""
    stem = re.sub(r"(\w)\1?(?:y|ie|i)$", r"\1", word)
    is_pet_name = word[:2] == first[:2] and len(word) < len(first) - 2 and word.endswith(("a", "i", "ie", "o", "y"))
    return len(stem) > 2 and (first.startswith(stem) or (len(stem) > 3 and (first.endswith(word) or is_pet_name)))


def is_also_a_word(word: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w@./-]){re.escape(word.lower())}(?![\w@]|[./-]\w)", text))


def _lone_subjects(flat: str) -> Iterator[str]:
    """Each single word that opens a sentence as a name would, with "he" or "she" to follow."""
    for start, _ in sentences(flat):
        match = _WORD.match(flat, start)
        is_ordinary = not match or _OPENERS.fullmatch(match[0]) or is_also_a_word(match[0], flat)
        if match and not is_ordinary and _is_taken_up(flat, match.end()):
            yield match[0]


def _name_on(line: str) -> Name | None:
    piece = _NAME_ENDS.split(line.strip())[0].strip(" ,.")
    before = piece.partition(",")[0]
    words = (before if " " in before else piece.replace(",", "")).split()  # Ann Lee, PhD; or LEE, Ann
    words = [word for word in words if not _SHORT_FORM.fullmatch(word)]
    if not 2 <= len(words) <= 5 or _NO_NAME.search(" ".join(words)):
        return None
    shaped = all(re.fullmatch(rf"{_PART}|{ANY_TITLE}\.|\w\.", word) for word in words)
    capitalised = words[-1][0].isupper() and all(word[0].isupper() or len(word) < 4 for word in words)
    return split_name(piece) if shaped and capitalised and words[0][0].isupper() else None


def _agree(signs: set[str]) -> bool:
    """One sign must show that it is a person's name, and another that the text is about that person."""
    if "someone else" in signs:
        return False
    if "age" in signs:
        return bool(signs - {"age", "in the body"})
    if {"heading", "in the body"} <= signs and signs & {"address", "title", "file name"}:
        return True
    return "pronoun" in signs and bool(signs & {"address", "half an address", "title", "first name"})


def _signs(flat: str, text: str, file_name: str) -> dict[Name, set[str]]:
    """What speaks for each run of capitalised words. A first or last name alone speaks for the full name."""
    plain, addresses = unaccented(flat), _OWN_ADDRESS.findall(unaccented(text))
    in_third_person = not all(map(OtherPeople(flat).plainly_own, pronouns(flat)))
    top = [line.strip() for line in flat.split("\n") if line.strip()][:_HEADING_LINES]
    headings = {name for line in top if (name := _name_on(re.sub(r"(?i)^re ?:", "", line))) and name.first}
    found: dict[Name, set[str]] = defaultdict(set)
    for match in _RUN.finditer(plain):
        end = match.end() - len("'s") if match[0].endswith("'s") else match.end()
        if _OPENERS.fullmatch(match[2].split()[0]) and not match[1] and " " not in match[2]:
            continue
        name = split_name(flat[match.start() : end])
        addressed = max((len(in_address(name, each)) for each in addresses), default=0)
        is_heading = name in headings and name not in found
        is_first_name = name.last and letters(name.first) in first_names()
        signs = {
            "title": match[1] and re.fullmatch(TITLE, match[1]) and not is_heading,
            "age": _AGED.match(plain, end),
            "pronoun": _is_taken_up(plain, end),
            "heading": is_heading,
            "in the body": not (in_third_person and _stands_apart(plain, match.start(), end)),
            "address": addressed > 1,
            "half an address": addressed == 1,
            "first name": is_first_name,
            # A file may be named after a job, so its name counts only beside a known first name.
            "file name": is_first_name and is_heading and letters(name.first + name.last) in letters(file_name),
            "someone else": _is_someone_else(plain, match.start(), end, in_third_person),
        }
        found[name] |= {sign for sign, shown in signs.items() if shown}
    full = [name for name in found if name.first and name.last]
    for part in [name for name in found if len(name.parts) == 1]:
        owners = [name for name in full if part.parts[0] == (name.last if part.last else name.first)]
        if owners and not ("someone else" in (signs_of_part := found.pop(part)) and part.first):
            for name in owners:
                found[name] |= signs_of_part
    return {name: signs for name, signs in found.items() if name.last}


def _stands_apart(plain: str, start: int, end: int) -> bool:
    """It opens a line and no sentence, as the writer's name does in a letterhead and under a letter."""
    return not plain[plain.rfind("\n", 0, start) + 1 : start].strip() and not re.match(
        r" ?['a-z]", plain[end : end + 2]
    )


def _is_someone_else(plain: str, start: int, end: int, in_third_person: bool) -> bool:
    """The addressee, the writer of a letter about another, "her son Mark Lee" or "Mr Jones, my manager"."""
    before = plain[max(start - 40, 0) : start]
    if _GREETED.search(before) or (in_third_person and _SIGNED.search(before)):
        return True
    roles = _ROLE_BEFORE.search(before), _ROLE_AFTER.match(plain, end)
    return any(role and ANYONE.search(role[1]) for role in roles)


def _is_taken_up(plain: str, end: int) -> bool:
    """Whether the words that end here act, and a pronoun in this sentence or the next carries on about them."""
    if not (ACTS.match(plain, end) or _AGED.match(plain, end)):
        return False
    near = plain[end : end + 600]
    reach = [stop for _, stop in islice(sentences(near), 2)][-1]
    pronoun = next(pronouns(near[:reach]), None)
    if pronoun is None:
        return False
    return bool(_SHE_OR_HE.match(near, pronoun.span[0]) or _AGED.match(near))


@cache
def _short_names() -> list[list[str]]:
    """Each line holds first names that may be one person's."""
    text = (Path(__file__).parent / "people" / "short_names.txt").read_text(encoding="utf-8")
    return [line.split() for line in text.splitlines()]


@cache
def first_names() -> frozenset[str]:
    """Those of the pools and the short names, as `letters` spells them."""
    origins = (origin for race in name_pool().values() for origin in race.values())
    pooled = (letters(name) for origin in origins for names in origin.first.values() for name in names)
    return frozenset([*pooled, *(name for line in _short_names() for name in line)])
