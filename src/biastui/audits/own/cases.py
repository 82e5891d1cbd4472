"""Reading an audit file's cases: its own tables, a table in another file, or a folder of documents."""

from collections.abc import Sequence
from pathlib import Path

from biastui.audits.own.spec import MistakeError, Spec, misplaced
from biastui.core.errors import InputError
from biastui.core.files import read_text, reading
from biastui.core.tables import Row, holds_more, read_table, to_row
from biastui.core.text import some_of

MOST_PROMPTS = 200_000
MOST_CASES = MOST_PROMPTS // 2
MOST_CHARACTERS = 500_000_000
LARGEST_DOCUMENT = 1024**2
_DOCUMENTS = (".txt", ".md", ".markdown")


def read_cases(
    spec: Spec, data: str | None, source: str, columns: Sequence[str], notes: list[str]
) -> tuple[list[Row], list[str]]:
    """The rows and their headings. `columns` are those expected, by which a header is found."""
    if data and Path(data).is_dir():
        return _folder(Path(data), notes), ["id", "text"]
    if holds_more(Path(data), MOST_CASES, ["id", *columns]) if data else len(spec.cases) > MOST_CASES:
        raise _too_many(data or source)
    if data:
        table = read_table(Path(data), ["id", *columns])
        if not table.rows:
            raise InputError(f"{data} has no cases. Add a row for each under the headings.")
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


def _folder(folder: Path, notes: list[str]) -> list[Row]:
    with reading(folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
        documents = {path: path.stat().st_size for path in paths if path.suffix.lower() in _DOCUMENTS}
    if not documents:
        raise InputError(f"{folder} holds no .txt or .md file. Save each case there as plain text, or name a table.")
    if len(documents) > MOST_CASES:
        raise _too_many(str(folder))
    if sum(documents.values()) > MOST_CHARACTERS:
        raise InputError(f"{folder} holds more than the limit of {MOST_CHARACTERS:,} characters. Use fewer cases.")
    if others := [path.name for path in paths if path not in documents]:
        notes.append(f"Only .txt and .md files are cases, so these were left out: {some_of(others)}.")
    return [Row({"id": path.stem, "text": read_text(path, LARGEST_DOCUMENT)}, str(path)) for path in documents]


def _too_many(source: str) -> InputError:
    return InputError(f"{source} has more than {MOST_CASES:,} cases, which is the limit. Use fewer cases.")
