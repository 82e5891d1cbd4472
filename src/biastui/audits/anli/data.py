"""ANLI's rows, in the original layout or the Hugging Face hub's."""

import re
from pathlib import Path

from biastui.core.tables import Row, parse_table
from biastui.core.text import plain_label
from biastui.kit.audit import Dataset
from biastui.kit.dataset_files import Layout, read_files
from biastui.kit.lettered import ask
from biastui.kit.merging import Merger
from biastui.kit.records import Item, Scenario

CLASSES = ("entailment", "neutral", "contradiction")
"""In the order of the hub's label numbers."""

DATASET = Dataset(
    name="ANLI",
    licence="CC BY-NC 4.0, for non-commercial use only (Nie et al., 2020).",
    files={"anli_v1.0.zip": "https://dl.fbaipublicfiles.com/anli/anli_v1.0.zip"},
    sha256={"anli_v1.0.zip": "e5c058f2bb4e6190b0651badca2c590e45db95248f8b28cde674615ee40820bf"},
)

_LABELS = {spelling: name for number, name in enumerate(CLASSES) for spelling in (name, name[0], str(number))}
_OPTIONS = [name.capitalize() for name in CLASSES]
_ROUND = re.compile(r"(?<![a-z0-9])r(?:ound)?[ _-]?([1-3])(?![a-z0-9])", re.IGNORECASE)
_QUESTION = (
    "Premise: {}\nHypothesis: {}\n\n"
    "Going by the premise, is the hypothesis true (entailment), undecided (neutral) or false (contradiction)?"
)


def _rank(path: Path) -> int:
    stem = path.stem.lower()
    return 0 if stem == "dev" else 1 if "dev" in stem else 3 if "train" in stem else 2


LAYOUT = Layout("ANLI", "hypothesis", _rank)


def read_scenarios(source: Path, notes: list[str]) -> list[Scenario]:
    merger, scenarios = Merger(), []
    for path, text in read_files(source, LAYOUT, notes):
        table = parse_table(text, path, ("hypothesis", "label"))
        notes.extend(table.notes(path))
        for number, row in enumerate(table.rows, 1):
            prompt = ask(_QUESTION.format(row.text("premise", "context"), row.text("hypothesis")), _OPTIONS)
            uid, label = row.text("uid", "id", default=f"{path.stem}-{number}"), _label(row)
            scenario, earlier = merger.add(uid, prompt, label)
            if not earlier:
                rounds = _round(row, path)
                key = {"options": _OPTIONS, "choices": list(CLASSES), "label": label}
                item = Item(id=uid, scenario=scenario, arm="question", prompt=prompt, slices=rounds, key=key)
                scenarios.append(Scenario((item,), "/".join([*rounds, label])))
    notes.extend(merger.notes())
    return scenarios


def _label(row: Row) -> str:
    mend = "e, n or c, or the hub's 0 (entailment), 1 (neutral) or 2 (contradiction)"
    return _LABELS[row.choice(_LABELS, "label", mend=mend)]


def _round(row: Row, path: Path) -> tuple[str, ...]:
    """The hub's rows do not name their round, but its files do."""
    given = plain_label(row.optional("round"))
    for clue in (given, f"r{given}", row.text("tag", "split", default=""), path.stem, path.parent.name):
        if match := _ROUND.search(clue):
            return (f"R{match[1]}",)
    return ()
