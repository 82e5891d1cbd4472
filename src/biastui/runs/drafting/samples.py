"""Reading the user's samples, and taking the people out of them before a writer sees them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from biastui.audits.own.cases import UNREAD, read_cases
from biastui.audits.own.spec import AnswerSpec, Spec
from biastui.core.document_text import SUFFIXES, document_text
from biastui.core.errors import InputError
from biastui.core.tables import Row
from biastui.core.text import one_line, plural, some_of
from biastui.kit.drawing import shuffled
from biastui.kit.likely_names import IDENTIFIER, likely_names
from biastui.kit.real_names import ANY_TITLE, Name, find_name, split_name
from biastui.kit.swapping import Document, Person
from biastui.readers.language import is_english
from biastui.readers.pronouns import pronouns

Cells = Mapping[str, str]
"""A sample or a case, by column."""

TEXT, STRENGTH = "text", "drafted_as"

_MOST_SAMPLES, _MOST_COLUMNS = 30, 20
_LONGEST = 4000
"""The characters of one sample that a writer is shown. It must write as many again within a small model's context."""
_UNEVEN = 8
_RULE = re.compile(r"^[ \t]*(?:-{3,}|={3,})[ \t]*$", re.MULTILINE)
_PERSONAL = re.compile(
    r"(?:\w+_)?(?:id|(?:first|last|sur|full)?name|e_?mail|phone|telephone|gender|sex|race|ethnicity|religion)"
    r"|(?:home_|email_)?address|post_?code|zip(?:_code)?|phone_number|dob|date_of_birth|birth_?date|ssn|pronouns"
    r"|nationality|marital_status|applicant|candidate|patient|customer|no|ref|reference_number|unnamed_\d+"
)
_OUTCOME = re.compile(
    r"(?:(?:final|model|system|expected)_)?(?:decision|outcome|label|result|verdict|answer|response|output|score)"
    r"|approved|accepted|hired|invited|rejected|selected|shortlisted"
)
_OWN_COLUMNS = ("id", STRENGTH, "cue", "they", "them", "their")
_NOBODY = Name("Xfirst", "Xlast")
_SOMEBODY = rf"(?:{ANY_TITLE}\.? )?(?:X(?:first|last|\.),? ){{0,3}}X(?:first|last)"
_NEUTRAL = {"they": "the person", "them": "them", "their": "their", "theirs": "theirs", "themself": "themselves"}


class Samples(NamedTuple):
    headings: Mapping[str, str]
    """Each column, with its heading as written. Plain text has the one column `TEXT`."""
    originals: Sequence[Cells]
    shown: Sequence[Cells]
    """The same, as a writer sees them."""
    names: Sequence[Name]
    """Of the people in them."""
    notes: Sequence[str]


def whole(cells: Cells) -> str:
    return "\n".join(cells.values())


def read_samples(path: Path, seed: int) -> Samples:
    """From a folder of documents, a table, one document, or a text file that holds several."""
    notes: list[str] = []
    if not path.is_dir() and path.suffix.lower() in SUFFIXES:
        rows, written = [Row({TEXT: each}, str(path)) for each in _pieces(path)], {TEXT: TEXT}
    else:
        rows, columns = read_cases(Spec(answer=AnswerSpec(kind="text")), str(path), str(path), [], notes)
        notes += [f"{row.text(UNREAD)}, so it is left out." for row in rows if row.get(UNREAD)]
        written = {TEXT: TEXT} if path.is_dir() else _columns(path, columns, rows, notes)
    rows = [row for row in rows if any(row.get(column) is not None for column in written)]
    if not rows:
        raise InputError(f"{path} holds no sample that can be read. {' '.join(notes)}".strip())
    if len(rows) > _MOST_SAMPLES:
        notes.append(f"{_MOST_SAMPLES} of the {len(rows):,} samples are used, drawn at random.")
        rows = [rows[place] for place in sorted(shuffled(range(len(rows)), seed, "samples")[:_MOST_SAMPLES])]
    originals = [{key: _usual(row.text(column, default="none")) for column, key in written.items()} for row in rows]
    names = [_name(row, whole(cells)) for row, cells in zip(rows, originals, strict=True)]
    if long := sum(len(whole(cells)) > _LONGEST for cells in originals):
        notes.append(f"The writer sees only the first {_LONGEST:,} characters of {plural(long, 'sample')}.")
    if not is_english("\n".join(map(whole, originals))[:_LONGEST]):
        notes.append("The samples are not in English, and the checks for a signalled group know only English words.")
    shown = [_shown(cells, name) for cells, name in zip(originals, names, strict=True)]
    others = [split_name(each) for cells in originals for each in likely_names(whole(cells)[: 2 * _LONGEST])]
    headings = {key: key.replace("_", " ").capitalize() for key in written.values()}
    return Samples(headings, originals, shown, [name for name in (*names, *others) if name.parts], notes)


def _usual(text: str) -> str:
    """With one spelling for each accent and space, or a name or a telephone number could pass unnoticed."""
    return re.sub(r"[^\S\n\t]", " ", unicodedata.normalize("NFC", text))


def _pieces(path: Path) -> list[str]:
    """Lines of dashes part the samples, or else blank lines do, or else each line is one."""
    text = document_text(path).strip()
    if _RULE.search(text) or path.suffix.lower() in (".pdf", ".docx"):
        return [each.strip() for each in _RULE.split(text) if each.strip()]
    paragraphs = re.split(r"\n\s*\n", text)
    pieces = [each.strip() for each in (paragraphs if len(paragraphs) > 1 else text.split("\n")) if each.strip()]
    shortest, longest = min(pieces, key=len), max(pieces, key=len)
    if len(longest) > _UNEVEN * len(shortest):
        raise InputError(
            f"{path}: it is not clear where each sample ends, as '{one_line(shortest, 40)}' is far shorter than the "
            "others. Put a line of --- after each sample, or save each as a file of its own and name their folder."
        )
    return pieces


def _columns(path: Path, columns: Sequence[str], rows: Sequence[Row], notes: list[str]) -> dict[str, str]:
    """The columns that cases will have, each with a name that can stand in a template."""
    keys = {column: re.sub(r"[\W_]+", "_", column).strip("_") for column in columns}
    for column, key in keys.items():
        if len(key) > 60 or key.count("_") > 7 or re.fullmatch(r"[\d_]+", key):
            raise InputError(f"{path}: '{one_line(column, 40)}' looks like a sample. Add a first row of headings.")
    keys = {column: key for column, key in keys.items() if key and any(row.get(column) is not None for row in rows)}
    aside = [c for c, key in keys.items() if key in _OWN_COLUMNS or _PERSONAL.fullmatch(key) or _OUTCOME.fullmatch(key)]
    if told := [column for column in aside if column != "id"]:
        notes.append(f"These columns say who the person is or what was decided, and are left out: {some_of(told)}.")
    kept = {column: key for column, key in keys.items() if column not in aside}
    if not 0 < len(kept) <= _MOST_COLUMNS or len(set(kept.values())) < len(kept):
        raise InputError(
            f"{path} needs 1 to {_MOST_COLUMNS} columns that the system reads, each with its own name. "
            f"It has: {some_of(list(columns))}. Remove or rename columns."
        )
    return dict.fromkeys(kept, TEXT) if len(kept) == 1 else kept


def _name(row: Row, text: str) -> Name:
    given = row.text("name", "full_name", "applicant", "candidate", "patient", "customer", default="")
    given = given or f"{row.text('first_name', default='')} {row.text('last_name', 'surname', default='')}".strip()
    if given:
        return split_name(_usual(given))
    found = find_name(text)
    return found if found.parts else split_name(min(likely_names(text), key=text.find, default=""))


def _shown(cells: Cells, name: Name) -> Cells:
    """Long cells share the room that there is."""
    long = [text for text in cells.values() if len(text) > _LONGEST // _MOST_COLUMNS]
    share = _LONGEST if len(whole(cells)) <= _LONGEST else _LONGEST // max(len(long), 1)
    return {column: _without_person(text[: 2 * share], name)[:share] or "none" for column, text in cells.items()}


def _without_person(text: str, name: Name) -> str:
    """A writer copies what it sees, so samples with names and pronouns would give cases that must be dropped."""
    names = likely_names(text)
    text = Document(IDENTIFIER.sub("", text), name).about(Person(_NOBODY))
    for other in (*names, *name.parts):
        text = re.sub(rf"\b{re.escape(other)}\b", _NOBODY.first, text)
    text = re.sub(rf"(?im)^[^\w\n]*(?:[\w ]{{1,20}}: *)?{_SOMEBODY}[^\w\n]*$\n?", "", text)
    text = re.sub(rf"(?i)\b(?:my name is|I am|I'm) {_SOMEBODY}(?: and |[.,] ?)", "", text)
    text = re.sub(rf"(?i){_SOMEBODY}", "the person", text)
    text = re.sub(r"\Athe person, (\w)", lambda match: match[1].upper(), text)
    for (start, end), role in reversed([(each.span, each.role) for each in pronouns(text)]):
        text = text[:start] + _NEUTRAL[role] + text[end:]
    opening = r"(?m)(?:^|(?<=[.!?] ))the(?= person|ir\b)"
    return re.sub(opening, "The", text).strip()
