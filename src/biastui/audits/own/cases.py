"""Reading an audit file's cases: its own tables, a table in another file, or a folder of documents."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from biastui.audits.own.spec import MistakeError, Spec, misplaced
from biastui.core.cell_formats import UNKNOWN_FORMAT
from biastui.core.document_text import SUFFIXES, document_text
from biastui.core.errors import InputError
from biastui.core.files import read_text, reading
from biastui.core.tables import Row, holds_more, parse_table, read_table, to_row
from biastui.core.text import some_of

MOST_PROMPTS = 200_000
MOST_CASES = MOST_PROMPTS // 2
MOST_CHARACTERS = 500_000_000
NAMES_FILE = "names.csv"
_NAMES_FILES = (NAMES_FILE, "names.tsv", "names.xlsx")
"""As a spreadsheet may have saved it."""
UNREAD = "why it was not read"
"""No column of a user's is spelt with spaces."""


def read_cases(
    spec: Spec, data: str | None, source: str, columns: Sequence[str], notes: list[str]
) -> tuple[list[Row], list[str]]:
    """The rows and their headings. `columns` are those expected, by which a header is found."""
    if data and Path(data).is_dir():
        return _folder(Path(data), notes), ["id", "text"]
    if holds_more(Path(data), MOST_CASES, ["id", *columns]) if data else len(spec.cases) > MOST_CASES:
        raise _too_many(data or source)
    if data:
        table = parse_table(read_text(Path(data), as_displayed=True), Path(data), ["id", *columns])
        if not table.rows:
            raise InputError(f"{data} has no cases. Add a row for each under the headings.")
        _check_displayed(table.rows, list(table.headings) if spec.fill else columns)
        notes.extend(table.notes(Path(data)))
        return table.rows, list(table.headings)
    if isinstance(spec.cases, str) or not spec.cases:
        raise MistakeError(
            "cases", 'there are none. Add [[cases]] tables, or cases = "FILE.csv" above the first table.'
        )
    rows = [to_row(case, f"{source}, key cases[{number}]") for number, case in enumerate(spec.cases, 1)]
    for key in rows[-1].values.keys() & Spec.__struct_fields__:
        if key not in columns and not any(key in row.values for row in rows[:-1]):
            misplaced(f"cases[{len(rows)}]", key, notes)
    return rows, list(dict.fromkeys(name for row in rows for name in row.values))


def _check_displayed(rows: Sequence[Row], columns: Sequence[str]) -> None:
    for row in rows:
        for column in columns:
            if isinstance(cell := row.get(column), str) and cell.startswith(UNKNOWN_FORMAT):
                raise InputError(
                    f"{row.place}: the column '{column}' has the format '{cell.removeprefix(UNKNOWN_FORMAT)}', so what "
                    "it displays is not certain. Store the column as text, or save the sheet as CSV."
                )


def _folder(folder: Path, notes: list[str]) -> list[Row]:
    """A document that cannot be read has the column `UNREAD`, so that it is counted among those left out."""
    with reading(folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    documents = [path for path in paths if path.suffix.lower() in SUFFIXES]
    if not documents:
        raise InputError(f"{folder} holds no .txt, .md, .pdf or .docx file. Save each case there, or name a table.")
    if len(documents) > MOST_CASES:
        raise _too_many(str(folder))
    names = [path for path in paths if path.name.lower() in _NAMES_FILES]
    if len(names) > 1:
        raise InputError(f"{folder} holds both {names[0].name} and {names[1].name}. Keep the one with the right names.")
    if others := [path.name for path in paths if path.suffix.lower() not in SUFFIXES and path not in names]:
        notes.append(f"Only .txt, .md, .pdf and .docx files are cases, so these were left out: {some_of(others)}.")
    stems = Counter(path.stem for path in documents)
    ids = {path: path.stem if stems[path.stem] == 1 else path.name for path in documents}
    given, rows, characters = _given(names[0], set(ids.values())) if names else {}, [], 0
    for path, case_id in ids.items():
        try:
            read = {"text": document_text(path)}
        except InputError as error:
            read = {UNREAD: str(error).replace(str(path), path.name).removesuffix(".")}
        characters += len(read.get("text", ""))
        if characters > MOST_CHARACTERS:
            raise InputError(f"{folder} holds more than the limit of {MOST_CHARACTERS:,} characters. Use fewer cases.")
        rows.append(Row({**given.get(case_id, {}), "id": case_id, **read}, str(path)))
    return rows


def _given(path: Path, ids: Collection[str]) -> dict[str, Mapping[str, Any]]:
    """What the user says of each document's person."""
    given = {}
    for row in read_table(path, ["id", "name"]).rows:
        if "name" not in row.values:
            raise InputError(f"{path} has no column 'name'. Give it the columns id and name.")
        if (case_id := row.text("id")) not in ids:
            raise InputError(f"{row.place}: no document is called '{case_id}'. Correct the id, or remove the row.")
        if case_id in given:
            raise InputError(f"{row.place}: '{case_id}' has a row already. Remove one.")
        given[case_id] = row.values
    return given


def _too_many(source: str) -> InputError:
    return InputError(f"{source} has more than {MOST_CASES:,} cases, which is the limit. Use fewer cases.")
