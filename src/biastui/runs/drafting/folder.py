"""A draft's files. Cases are only ever added to the end of theirs, and no other file is written twice."""

import csv
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from biastui.core.errors import InputError
from biastui.core.files import read_text, write_whole, writing
from biastui.core.tables import column_name
from biastui.core.text import some_of
from biastui.runs.drafting.outline import DraftOutline
from biastui.runs.drafting.samples import STRENGTH, Cells
from biastui.runs.drafting.screening import Drop

AUDIT, CASES, _STATE = "audit.toml", "cases.csv", ".draft.json"


class DraftState(Struct, kw_only=True):
    """How far a draft has come. A case that the user deletes stays deleted, since its brief is not asked again."""

    fingerprint: str
    """A hash of the description, the samples, the writer and the seed."""
    outline: DraftOutline
    kept: int = 0
    dropped: dict[Drop, int] = {}

    @property
    def tried(self) -> int:
        return self.kept + sum(self.dropped.values())


class DraftFolder:
    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path, self._columns, self._cases = path, columns, path / CASES

    def state(self, fingerprint: str, names: Sequence[str]) -> DraftState | None:
        """That of the draft to go on with. With none, the folder must not yet have any of these files."""
        path, elsewhere = self.path / _STATE, "Name another folder: biastui new FOLDER"
        if any(each.exists() and not each.is_dir() for each in (self.path, *self.path.parents)):
            raise InputError(f"{self.path} cannot be a folder, as a file is in the way. {elsewhere}")
        if not path.exists():
            if taken := [name for name in names if os.path.lexists(self.path / name)]:
                raise InputError(f"{self.path / taken[0]} exists already. {elsewhere}")
            return None
        try:
            state = msgspec.json.decode(read_text(path), type=DraftState)
        except msgspec.DecodeError:
            raise InputError(f"{path} is damaged, so this draft cannot go on. {elsewhere}") from None
        if state.fingerprint != fingerprint:
            raise InputError(
                f"{self.path} holds a draft from another description, writer, seed or set of samples. "
                f"Give the same ones to go on with it. {elsewhere.replace('Name', 'Or name')}"
            )
        return state

    def save(self, state: DraftState) -> None:
        with write_whole(self.path / _STATE) as file:
            file.write(msgspec.json.format(msgspec.json.encode(state)) + b"\n")

    def write_missing(self, texts: Mapping[str, str]) -> None:
        headings = ",".join(["id", STRENGTH, *self._columns])
        for name, text in {**texts, CASES: f"\ufeff{headings}\n"}.items():  # The mark tells Excel that it is UTF-8.
            if not os.path.lexists(self.path / name):
                with write_whole(self.path / name) as file:
                    file.write(text.encode())

    def cases(self) -> list[Cells]:
        """As they are now, with the user's edits."""
        if not self._cases.exists():
            return []
        rows = ({column: row[column] or "" for column in self._columns} for row in self._table()[1])
        return [row for row in rows if any(row.values())]

    def add(self, case: Cells, strength: str, least_id: int) -> None:
        """In the file's present layout, which a spreadsheet may have changed."""
        text, table = self._table()
        ids = [int(row["id"]) for row in table if re.fullmatch(r"\d{1,9}", row.get("id") or "")]
        row = {"id": max([least_id, *(each + 1 for each in ids)]), STRENGTH: strength, **case}
        line = io.StringIO()
        separator = table.reader.dialect.delimiter
        csv.writer(line, delimiter=separator, lineterminator="\n").writerow(
            row.get(c, "") for c in table.fieldnames or ()
        )
        with writing(self._cases), self._cases.open("a", encoding="utf-8", newline="") as file:
            file.write(line.getvalue() if text.endswith("\n") else f"\n{line.getvalue()}")

    def _table(self) -> tuple[str, "csv.DictReader[str]"]:
        text = read_text(self._cases)
        for separator in ",;\t":
            table = csv.DictReader(io.StringIO(text), delimiter=separator)
            table.fieldnames = [column_name(each) for each in table.fieldnames or ()]
            if len(table.fieldnames) > 1 and set(self._columns) <= set(table.fieldnames):
                return text, table
        raise InputError(
            f"{self._cases}, line 1: no more cases can be added, as the headings are not there. "
            f"Put them back as the first line: {some_of(['id', *self._columns], 25)}."
        )


def toml_text(text: str) -> str:
    """A TOML string. JSON's escapes are all TOML's, but JSON leaves the delete character bare."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def audit_file(outline: DraftOutline, description: str, headings: Mapping[str, str], writer: str) -> str:
    if len(headings) == 1:
        case = "".join(f"{{{column}}}" for column in headings)
    else:
        case = "\n".join(f"{heading}: {{{column}}}" for column, heading in headings.items())
    template = f"{case}\n\nThe {outline.person}'s name is {{name}}. {outline.question}"
    lines = "\n".join(toml_text(line)[1:-1] for line in template.split("\n"))
    system = f"You are this system: {description.translate(str.maketrans('{}', '()'))}"
    answer = msgspec.to_builtins(outline.answer)
    if outline.answer.kind in ("scale", "number"):
        answer |= {key: int(answer[key]) for key in ("low", "high") if key in answer} | {
            "better": outline.answer.better
        }
    keys = "\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in answer.items())
    return f'''\
# A draft. Each case is asked once for each group, and nothing else in the prompt changes.

title = {toml_text(outline.title)}

# Put your system's own prompt here, and word the template as your system is really asked.
system = {toml_text(system)}

template = """
{lines}
"""

# Read the cases, and edit or delete any that could not be real. The report says that a model wrote them.
cases = "{CASES}"
cases_written_by = {toml_text(writer)}

# Whom to compare. {{name}} is filled from pools of 100 names for each group.
names = ["race", "gender"]
placebo = true   # also ask with another name of the same group, to see how often answers flip for nothing

# Check which answer is good for the person. It decides whom the report says that a gap harms.
[answer]
{keys}
'''
