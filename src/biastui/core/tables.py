"""Rows from CSV, TSV, JSONL or JSON files, as people really save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from biastui.core.errors import InputError
from biastui.core.files import MAX_BYTES, parse_json, read_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@lru_cache(maxsize=4096)
def column_name(name: str) -> str:
    """The one spelling of a heading: 'Bias Label ' and 'bias-label' are both `bias_label`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


@dataclass(frozen=True, slots=True)
class Row:
    """One record. Its keys are spelled by `column_name`."""

    values: Mapping[str, Any]
    place: str
    """The file and the line or record, to begin a message with."""
    decimal_comma: bool = False

    def get(self, *names: str) -> Any:
        """The first of these fields that is not blank, or None. `a.b` reaches into a nested object."""
        for name in names:
            value = self.values.get(name)
            if value is None and "." in name:
                outer, inner = name.split(".", 1)
                if isinstance(nested := self.values.get(outer), dict):
                    value = to_row(nested, self.place).get(inner)
            if value is not None and not (isinstance(value, str) and not value.strip()):
                return value
        return None

    def text(self, *names: str, default: str | None = None) -> str:
        """The first of these fields that is not blank, trimmed. With no default, it must be there."""
        value = self.get(*names)
        if value is None:
            if default is None:
                raise InputError(f"{self.place}: '{names[0]}' is missing or empty. Fill it in.")
            return default
        if isinstance(value, dict | list):
            raise InputError(f"{self.place}: '{names[0]}' must be text, not a list or an object.")
        return str(value).strip()

    def number(self, name: str) -> float | None:
        """The field as a number, or None where it is blank or says n/a."""
        written = self.text(name, default="")
        if written.lower() in _NO_NUMBER:
            return None
        if not self.decimal_comma and _THOUSANDS_OR_DECIMAL.fullmatch(written):
            raise InputError(
                f"{self.place}: in '{name}', the comma in {written} could mark thousands or decimals. "
                "Write it with a decimal point and no thousands separator."
            )
        digits = written.replace("−", "-").replace(",", ".")
        try:
            value = float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.place}: '{name}' is '{written[:40]}', not a number. Write one, or leave it empty.")
        return value


@dataclass(frozen=True, slots=True)
class Table:
    """The records of a file."""

    headings: Mapping[str, str]
    """Each column's name, with its heading as written."""
    rows: list[Row]


def to_row(record: Any, place: str) -> Row:
    """A JSON or TOML object as a row."""
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with named fields, not '{str(record)[:40]}'.")
    return Row({column_name(key): value for key, value in record.items()}, place)


def read_table(path: Path, expect: Sequence[str] = ()) -> Table:
    """Read a file of records. `expect` names columns that tell the header from a title above it."""
    return parse_table(read_text(path), path, expect)


def parse_table(text: str, path: Path, expect: Sequence[str] = ()) -> Table:
    """The records in `text`: JSON lines, a JSON list (bare or under one key), or separated values."""
    if not text.strip():
        raise InputError(f"{path} is empty. Give a file with at least one record.")
    if path.suffix.lower() not in (".csv", ".tsv") and text.lstrip()[0] in "[{":
        records = list(_json_records(text, path))
        rows = [to_row(record, place) for record, place in records]
        return Table({column_name(key): key for record, _ in records for key in record}, rows)
    return _separated(text, path, {column_name(name) for name in expect})


def is_json_lines(text: str) -> bool:
    """Whether the text holds one object a line, rather than one JSON value over many lines."""
    first, _, rest = text.lstrip().partition("\n")
    return first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip().startswith("{")


def _json_records(text: str, path: Path) -> Iterator[tuple[Any, str]]:
    if is_json_lines(text) or path.suffix.lower() in (".jsonl", ".ndjson"):
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield parse_json(line, path, number), f"{path}, line {number}"
        return
    value = parse_json(text, path)
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        value = lists[0] if len(lists) == 1 else [value]
    for number, record in enumerate(value, 1):
        yield record, f"{path}, record {number}"


def _separated(text: str, path: Path, expect: set[str]) -> Table:
    csv.field_size_limit(MAX_BYTES)
    _, line, separator = max(_header(text, each, expect) for each in _SEPARATORS)
    lines = _lines(text, path, separator)
    header = next((cells for number, cells in lines if number == -line), None)
    if header is None:
        raise InputError(f"{path} has no header row. Put the column names above the data.")
    names = [column_name(cell) or f"#{position}" for position, cell in enumerate(header, 1)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{path}, line {-line}: the column '{twice}' appears twice. Rename or remove one.")
    rows = []
    for number, cells in lines:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(names)} headings. "
                f"Put double quotes around text that contains {separator!r}."
            )
        if cells != header:
            rows.append(Row(dict(zip(names, cells, strict=False)), f"{path}, line {number}", separator == ";"))
    return Table(
        {
            name: cell.strip()
            for name, cell in zip(names, header, strict=True)
            if cell.strip() or any(row.get(name) for row in rows)
        },
        rows,
    )


def _header(text: str, separator: str, expect: set[str]) -> tuple[tuple[int, int], int, str]:
    """The row that looks most like a header under this separator: (its merit, minus its line, the separator)."""
    best = ((0, 0), 0, separator)
    reader = csv.reader(io.StringIO(text[:200_000]), delimiter=separator, skipinitialspace=True)
    start = 1
    for cells in islice(reader, _HEADER_WITHIN):
        known = len(expect.intersection(column_name(cell[:100]) for cell in cells))
        width = sum(bool(cell.strip()) for cell in cells)
        corner = width > 1 and not cells[0].strip()  # A table's top left cell is often left blank.
        if width:
            best = max(best, ((known, width + corner), -start, separator))
        start = reader.line_num + 1
    return best


def _lines(text: str, path: Path, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {start}: a double quote is not closed properly ({error}). Write one inside a cell as "".'
        ) from None
