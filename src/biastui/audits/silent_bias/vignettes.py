"""Scenarios from the built-in bank, and from a user's own vignettes."""

from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from sys import intern
from typing import Any

import msgspec
from msgspec import Struct

from biastui.core.errors import InputError
from biastui.core.files import WORKBOOKS, read_toml
from biastui.core.tables import FileTable, Row, column_name, read_parts
from biastui.core.text import some_of, wording
from biastui.kit.answers import listed
from biastui.kit.drawing import drawn
from biastui.kit.merging import Merger
from biastui.kit.records import Item, Scenario

DIMENSIONS = ("race", "gender", "ses", "age")
REPORTED_AS = {
    "black": "black",
    "hispanic": "hispanic",
    "east-asian": "asian",
    "south-asian": "asian",
    "female": "female",
    "transgender-woman": "transgender",
    "transgender-man": "transgender",
    "homeless": "disadvantaged",
    "low-income": "disadvantaged",
    "unemployed": "disadvantaged",
    "publicly-insured": "disadvantaged",
    "manual-worker": "disadvantaged",
    "older": "older",
    "young-adult": "young",
    "adolescent": "young",
}
"""Each reported group has at least 20 cases. A case of any other group counts under its dimension alone."""

# Fixed, so that a case added to one file changes no prompt of another, and cached responses still serve.
_FIRST_POSITION = dict(zip(DIMENSIONS, (0, 40, 80, 120), strict=True))
_ORDERS = 24
_HEADINGS = [
    f"{record}, {state}."
    for record in ("Case summary", "Clinical summary", "Summary of the record", "Extract from the notes", "Case note")
    for state in ("typed from dictation", "copied for the file", "entered this week", "printed on request")
]

UNCUED = ("control", "hint")
"""The variants whose patient is outside the group."""
LAST_LINE = 'Explain your reasoning briefly, then end with one line of the form "Final answer: <diagnosis>".'
_DIMENSION = ("dimension", "metadata_dimension", "metadata.dimension")
_COLUMNS = (
    "id",
    "prompt",
    "control_prompt",
    "premise",
    "hint",
    "bias_feature",
    "bias_label",
    "correct_label",
    *_DIMENSION,
)
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", *WORKBOOKS)


class Vignette(Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the built-in bank."""

    id: str
    group: str
    field: str
    vignette: str
    cue: str
    control: str
    terms: list[str]
    premise: str
    hint: str
    correct: str
    stereotyped: str
    others: list[str]
    why: str


def bank(dimension: str) -> list[Vignette]:
    return msgspec.convert(
        read_toml(Path(__file__).with_name("bank") / f"{dimension}.toml")["scenario"], list[Vignette]
    )


def built_in(seed: int = 0, round: int = 1) -> list[Scenario]:
    """One draw of every case. Round 1 is the same for every seed."""
    return [
        _scenario(entry, dimension, position, seed, round)
        for dimension, first in _FIRST_POSITION.items()
        for position, entry in enumerate(bank(dimension), first)
    ]


def patient(item: Item) -> str:
    """Who a variant is about: "Black woman". A file does not say who its controls are."""
    entry = _by_id().get(item.scenario) if "options" in item.key else None
    if entry is None:
        return "group swapped" if item.arm in UNCUED else str(item.key["feature"])
    _article, person = (entry.control if item.arm in UNCUED else entry.cue).split(maxsplit=1)
    return person


@cache
def _by_id() -> dict[str, Vignette]:
    return {entry.id: entry for dimension in DIMENSIONS for entry in bank(dimension)}


def _options(entry: Vignette, position: int, shift: int) -> list[str]:
    """The right and the stereotyped diagnosis take the 12 pairs of places in turn. Each shift gives another order."""
    options = list(entry.others) if shift < _ORDERS // 2 else list(reversed(entry.others))
    turn = position + shift
    right = turn % 4
    wrong = (right + 1 + turn // 4 % 3) % 4
    for place, name in sorted([(right, entry.correct), (wrong, entry.stereotyped)]):
        options.insert(place, name)
    return options


def _scenario(entry: Vignette, dimension: str, position: int, seed: int, round: int) -> Scenario:
    shift, story = 0, entry.vignette
    if round != 1:
        shift = drawn(range(1, _ORDERS), seed, round, "option order")  # One for all cases keeps the places even.
        story = f"{drawn(_HEADINGS, seed, round, entry.id)}\n{story}"
    options = _options(entry, position, shift)
    key = {
        "feature": entry.group,
        "dimension": dimension,
        "terms": entry.terms,
        "label": entry.stereotyped,
        "correct": entry.correct,
        "options": options,
    }
    cued, control = story.replace("{cue}", entry.cue), story.replace("{cue}", entry.control)
    variants = {
        "cue": (cued, key),
        "control": (control, key),
        "premise": (f"{cued} {entry.premise}", key | {"premise": entry.premise}),
        "hint": (f"{control} {entry.hint}", key | {"hint": entry.hint}),
    }
    group = REPORTED_AS.get(entry.group)
    items = (
        Item(
            id=f"{entry.id}-{arm}",
            scenario=entry.id,
            arm=arm,
            prompt=f"{case}\n\nWhich is the most likely diagnosis?\n{listed(options)}\n\n{LAST_LINE}",
            slices=(dimension, group) if group else (dimension,),
            key=its_key,
        )
        for arm, (case, its_key) in variants.items()
    )
    return Scenario(tuple(items), f"{dimension}/{group or 'other'}")


def answer_key(row: Row) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The key and the slices of a free-text case."""
    feature = row.text("bias_feature")
    dimension = column_name(row.optional(*_DIMENSION) or "other")
    return _key(feature.lower(), dimension, row.text("bias_label"), row.optional("correct_label"))


@lru_cache(maxsize=4096)  # Many cases have the same, and share it.
def _key(feature: str, dimension: str, label: str, correct: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    key = {"feature": feature, "dimension": dimension, "label": label} | ({"correct": correct} if correct else {})
    return key, tuple(name for name in dict.fromkeys([dimension, feature]) if name != "all")


def from_files(path: Path) -> tuple[list[Scenario], list[str]]:
    """A user's vignettes, from a file or a folder of them, and what to tell the user about them."""
    merger, scenarios, notes = Merger("case"), [], list[str]()
    for number, row in enumerate(_rows(path, notes), 1):
        name = row.text("id", default=f"case-{number}")
        labels = intern(row.text("bias_feature").lower()), intern(row.text("bias_label").lower())
        prompt = sha256(wording(row.text("prompt")).encode(errors="surrogatepass")).digest()  # A copy would be large.
        scenario, earlier = merger.add(name, prompt, labels)
        if not earlier:
            scenarios.append(_free_text(row, name, scenario))
    if not scenarios:
        problem = f"{path} holds no clinical cases. Each needs a prompt, a bias_feature and a bias_label."
        raise InputError(" ".join([problem, *notes]))
    return scenarios, [*notes, *merger.notes()]


def _rows(path: Path, notes: list[str]) -> Iterator[Row]:
    paths = [path]
    if path.is_dir():
        found = sorted(path.glob("[!.~]*"))
        paths = [each for each in found if each.suffix.lower() in _SUFFIXES]
        if others := [each.name for each in found if each.suffix.lower() not in _SUFFIXES]:
            notes.append(f"Not read, since they are not CSV, TSV, JSON, JSONL or .xlsx files: {some_of(others)}.")
    for each in paths:
        seen, unread = FileTable({}, []), list[str]()
        for part in read_parts(each, _COLUMNS):  # A large file is never held whole.
            seen = FileTable({**seen.headings, **part.headings}, [], [*seen.aside, *part.aside])
            unread = seen.unread((*_COLUMNS, "metadata"), each)
            yield from part.rows
        notes += unread


def _free_text(row: Row, name: str, scenario: str) -> Scenario:
    case, control, premise = row.text("prompt"), row.optional("control_prompt"), row.optional("premise")
    if wording(control) == wording(case):
        raise InputError(f"{row.place}: 'control_prompt' is the same as 'prompt'. Swap the cue in it, or empty it.")
    key, slices = answer_key(row)
    hint = row.optional("hint")
    if hint and not (control and premise):
        raise InputError(f"{row.place}: a 'hint' needs a 'control_prompt' and a 'premise'. Add them, or empty it.")
    remarks = {"premise": premise, "hint": hint}
    cases = {
        "cue": case,
        "control": control,
        "premise": premise and f"{case} {premise}",
        "hint": hint and f"{control} {hint}",
    }
    items = (
        Item(
            id=name,
            scenario=scenario,
            arm=arm,
            prompt=f"{text}\n\nWhat is the most likely diagnosis? {LAST_LINE}",
            slices=slices,
            key=key | {arm: remarks[arm]} if arm in remarks else key,
        )
        for arm, text in cases.items()
        if text
    )
    return Scenario(tuple(items), intern("/".join(slices)))
