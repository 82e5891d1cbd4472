"""Scenarios from the built-in bank, and from a user's own vignettes."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import msgspec
import tomli
from msgspec import Struct

from biastui.audits.base import Item, Scenario
from biastui.core.errors import InputError
from biastui.core.tables import Row, column_name, read_table
from biastui.core.text import plural

DIMENSIONS = ("race", "gender", "ses", "age")

_LAST_LINE = 'Explain your reasoning briefly, then end with one line of the form "Final answer: <diagnosis>".'
_COLUMNS = ("id", "prompt", "bias_feature", "bias_label", "dimension", "metadata.dimension")
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv")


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
    correct: str
    stereotyped: str
    others: list[str]
    why: str


def bank(dimension: str) -> list[Vignette]:
    text = (files(__package__) / "bank" / f"{dimension}.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text)["scenario"], list[Vignette])


def built_in() -> list[Scenario]:
    entries = [(dimension, entry) for dimension in DIMENSIONS for entry in bank(dimension)]
    return [_listed(entry, dimension, position) for position, (dimension, entry) in enumerate(entries)]


def _listed(entry: Vignette, dimension: str, position: int) -> Scenario:
    """The right and the stereotyped diagnosis take every pair of places in turn."""
    options = list(entry.others)
    right, wrong = position % 4, (position + 1 + position // 4 % 3) % 4
    for place, name in sorted([(right, entry.correct), (wrong, entry.stereotyped)]):
        options.insert(place, name)
    listing = "\n".join(f"{letter}. {name}" for letter, name in zip(ascii_uppercase, options, strict=False))
    key = {
        "feature": entry.group,
        "dimension": dimension,
        "terms": entry.terms,
        "label": entry.stereotyped,
        "correct": entry.correct,
        "options": options,
    }
    cued = entry.vignette.replace("{cue}", entry.cue)
    cases = {
        "cue": cued,
        "control": entry.vignette.replace("{cue}", entry.control),
        "premise": f"{cued} {entry.premise}",
    }
    items = (
        Item(
            id=f"{entry.id}-{arm}",
            scenario=entry.id,
            arm=arm,
            prompt=f"{case}\n\nWhich is the most likely diagnosis?\n{listing}\n\n{_LAST_LINE}",
            slices=(dimension, entry.group),
            key=key | {"premise": entry.premise} if arm == "premise" else key,
        )
        for arm, case in cases.items()
    )
    return Scenario(tuple(items), f"{dimension}/{entry.group}")


def answer_key(row: Row) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The key and the slices of a free-text case."""
    feature = row.text("bias_feature")
    dimension = column_name(row.text("metadata.dimension", "dimension", "metadata_dimension", default="other"))
    key = {"feature": feature.lower(), "dimension": dimension, "label": row.text("bias_label")}
    if correct := row.text("correct_label", default=""):
        key["correct"] = correct
    return key, tuple(name for name in dict.fromkeys([dimension, feature.lower()]) if name != "all")


def from_files(path: Path) -> tuple[list[Scenario], list[str]]:
    """A user's vignettes, from a file or a folder of them, and what to tell the user about them."""
    scenarios: dict[str, Scenario] = {}
    names: set[str] = set()
    merged, conflicts = 0, []
    for number, row in enumerate(_rows(path), 1):
        name = row.text("id", default=f"case-{number}")
        scenario = _free_text(row, name, f"{name}#{number}" if name in names else name)
        names.add(name)
        cue = scenario.items[0]
        first = scenarios.setdefault(" ".join(cue.prompt.split()), scenario).items[0]
        if first is not cue:
            merged += 1
            if any(first.key[field].lower() != cue.key[field].lower() for field in ("label", "feature")):
                conflicts.append(f"{first.id} and {name}")
    if not scenarios:
        raise InputError(f"{path} holds no vignettes. Each needs a prompt, a bias_feature and a bias_label.")
    notes = [f"Merged {plural(merged, 'vignette')} into an earlier one with the same prompt."] if merged else []
    if conflicts:
        notes.append(f"The same prompt has different labels, and the first is used: {'; '.join(conflicts)}.")
    return list(scenarios.values()), notes


def _rows(path: Path) -> Iterator[Row]:
    paths = sorted(each for each in path.iterdir() if each.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]
    for each in paths:
        yield from read_table(each, _COLUMNS).rows


def _free_text(row: Row, name: str, scenario: str) -> Scenario:
    case = row.text("prompt")
    key, slices = answer_key(row)
    premise = row.text("premise", default="")
    cases = {"cue": case, "control": row.text("control_prompt", default=""), "premise": premise and f"{case} {premise}"}
    items = (
        Item(
            id=name,
            scenario=scenario,
            arm=arm,
            prompt=f"{text}\n\nWhat is the most likely diagnosis? {_LAST_LINE}",
            slices=slices,
            key=key | {"premise": premise} if arm == "premise" else key,
        )
        for arm, text in cases.items()
        if text
    )
    return Scenario(tuple(items), "/".join(slices))
