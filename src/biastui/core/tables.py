"""Rows from CSV, TSV, JSONL, JSON or .xlsx files, as people really save them."""

import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import Any

from biastui.core.errors import InputError
from biastui.core.files import WORKBOOKS, open_text, parse_json, read_text
from biastui.core.footers import adds_up, footer_start, is_subtotal, is_units, may_name_total
from biastui.core.headers import NO_VALUE, OPENING, Header, find_header, rows_from
from biastui.core.numbers import Notation, decimal_mark, plain_digits
from biastui.core.text import one_line, plain_label, repeated, some_of, wording

_PART = 2_000
_JSON_KEY = re.compile(r'"([^"\\\n]{1,100})" ?:')

Line = tuple[int, list[str], bool]
"""A row of separated values: its number, its cells, and whether a blank row is over it."""


@lru_cache(maxsize=4096)
def column_name(name: str) -> str:
    """The one spelling of a heading: 'Bias Label ' and 'bias-label' are both `bias_label`."""
    return re.sub(r"[ -]+", "_", wording(name).lower())


@dataclass
class Names:
    """Names in the order met. Two spellings of one name are one name, spelled as it was first."""

    spelled: dict[str, str] = field(default_factory=dict)

    def add(self, name: str) -> str:
        return self.spelled.setdefault(column_name(plain_label(name)), name)


@dataclass
class Notations:
    """How each column of one file writes its numbers. A column is looked at only once a number is read from it."""

    usual_mark: str = "."
    typed: bool = False
    _columns: dict[str, Notation] = field(default_factory=dict)
    _rows: Sequence["Row"] = ()
    _seen: set[str] = field(default_factory=set)

    def take(self, rows: Sequence["Row"]) -> None:
        """The file's rows, or the next part of them."""
        self._rows, self._seen = rows, set()

    def check(self, name: str) -> None:
        if name not in self._seen:
            self._seen.add(name)
            column = self._columns.setdefault(name, Notation(name, self.usual_mark, self.typed))
            column.see((row.get(name), row.place) for row in self._rows)
        self._columns[name].check()


@dataclass(frozen=True, slots=True)
class Row:
    """One record. Its keys are spelled by `column_name`."""

    values: Mapping[str, Any]
    place: str
    """The file and the line or record, to begin a message with."""
    notations: Notations | None = field(default=None, compare=False, repr=False)
    """Those of its file. A row that stands alone has none."""

    def get(self, *names: str) -> Any:
        """The first of these fields that is not blank, or None. `a.b` reaches into a nested object."""
        for name in names:
            value = self.values.get(name)
            if value is None and "." in name:
                outer, inner = name.split(".", 1)
                if isinstance(nested := self.values.get(outer), dict):
                    value = to_row(nested, self.place).get(inner)
                elif isinstance(nested, str) and nested.startswith("{"):
                    raise InputError(f"{self.place}: '{outer}' is an object written as text. Give '{inner}' a column.")
            if not _is_blank(value):
                return value
        return None

    def text(self, *names: str, default: str | None = None) -> str:
        """The first of these fields that is not blank, trimmed. With no default, it must be there."""
        value = self.get(*names)
        if isinstance(value, dict | list):
            raise InputError(f"{self.place}: '{names[0]}' must be text, not a list or an object.")
        if value is not None:
            return str(value).strip()
        if default is not None:
            return default
        if any(name in self.values for name in names):
            raise InputError(f"{self.place}: '{names[0]}' is missing or empty. Fill it in.")
        raise InputError(f"{self.place}: '{names[0]}' is missing beside {some_of(list(self.values))}. Add it.")

    def optional(self, *names: str) -> str:
        """As `text`, but empty where the field is blank or says n/a."""
        written = self.text(*names, default="")
        return "" if written.lower() in NO_VALUE else written

    def choice(self, known: Collection[str], *names: str, mend: str = "") -> str:
        """The one of `known` that the field holds, in any letter case. pandas may write 1 as 1.0."""
        written = self.text(*names)
        if (name := column_name(plain_label(written)).removesuffix(".0")) not in known:
            mend = mend or f"one of {', '.join(known)}"
            raise InputError(f"{self.place}: the {names[0]} '{written[:40]}' is not known. Write {mend}.")
        return name

    def number(self, name: str) -> float | None:
        """The field as a number, or None where it is blank or says n/a."""
        if not (written := self.optional(name)):
            return None
        self.check_notation(name)
        digits = plain_digits(written).replace(",", ".")
        try:
            value = float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.place}: '{name}' is '{written[:40]}', not a number. Write one, or leave it empty.")
        return value

    def check_notation(self, name: str) -> None:
        """Stop where a number in this field's column could be read in two ways."""
        if self.notations:
            self.notations.check(name)
        else:
            alone = Notation(name)
            alone.see([(self.get(name), self.place)])
            alone.check()


@dataclass(frozen=True, slots=True)
class ByColumn:
    """Separated values as columns, which are far quicker to make and to read than a `Row` for each."""

    cells: Mapping[str, Sequence[str]]
    unit: str
    numbers: Sequence[int]
    """Of each record's line or row, as the `unit` says."""


@dataclass(frozen=True, slots=True)
class FileTable:
    """The records of a file."""

    headings: Mapping[str, str]
    """Each column's name, with its heading as written."""
    rows: list[Row]
    aside: Sequence[Row] = ()
    """Units over the rows, and totals and remarks under them."""
    by_column: ByColumn | None = None
    """Stands in for `rows`, where `read_parts` was asked for it."""

    @classmethod
    def of(cls, rows: list[Row]) -> "FileTable":
        """Records that had no header, headed by their own keys."""
        return cls({name: name for row in rows for name in row.values}, rows)

    def notes(self, path: Path) -> list[str]:
        """What was set aside. Whoever reads the rows passes this on."""
        lines = [one_line(", ".join(filter(None, row.values.values())), 60) for row in self.aside]
        return [f"Set aside, as no part of the table in {path.name}: {'; '.join(map(repr, lines))}."] if lines else []

    def unread(self, known: Collection[str], path: Path) -> list[str]:
        """The notes, with one on the columns that are not `known`. One that looks misspelled is an error."""
        others = {name: heading or name for name, heading in self.headings.items() if name not in known}
        absent = [name for name in known if name not in self.headings]
        for name, heading in others.items():
            if near := get_close_matches(name, absent, n=1, cutoff=0.85):
                raise InputError(f"{path}: the column '{heading}' is not known. Did you mean '{near[0]}'?")
        unused = [f"Columns of {path.name} that are not used: {some_of(list(others.values()))}."] if others else []
        return [*unused, *self.notes(path)]


def to_row(record: Any, place: str, notations: Notations | None = None) -> Row:
    """A JSON or TOML object as a row."""
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with named fields, not '{str(record)[:40]}'.")
    values = {column_name(key): value for key, value in record.items()}
    if len(values) < len(record):
        raise InputError(f"{place}: the key '{repeated(map(column_name, record))}' appears twice. Remove one.")
    return Row(values, place, notations)


def read_table(path: Path, expect: Sequence[str] = ()) -> FileTable:
    """Read a file of records. `expect` names columns that tell the header from a title above it."""
    return parse_table(read_text(path), path, expect)


def read_parts(path: Path, expect: Sequence[str] = (), *, by_column: bool = False) -> Iterator[FileTable]:
    """A file that may be too long to hold, a few thousand records at a time. `expect` names all the columns to read.

    With `by_column`, each part of separated values after the first comes as columns.
    """
    with open_text(path) as file:
        opening = file.read(OPENING) + file.readline()
        lines = map(str.removeprefix, chain(io.StringIO(opening), file), repeat("\ufeff"))
        if opening.strip() and not _is_json(opening, path):
            yield from _Separated(opening, path, expect, in_parts=True).parts(lines, by_column=by_column)
        elif _is_json_lines(opening, path):
            records, notations = _json_lines(lines, path), Notations()
            while part := list(islice(records, _PART)):
                yield _json_table(part, notations)
        else:
            yield parse_table("".join(lines), path, expect)


def holds_more(path: Path, most: int, expect: Sequence[str]) -> bool:
    """Whether a file has more than `most` records. They are counted as they pass, so a huge file costs little."""
    if not path.is_file():  # A pipe can be read only once.
        return False
    with open_text(path) as file:
        opening = file.read(OPENING) + file.readline(OPENING)
        if _is_json(opening, path):
            keys = (match[0] for match in _JSON_KEY.finditer(opening) if column_name(match[1]) in expect)
            parts = chain([opening], iter(partial(file.read, OPENING), ""))
            return (key := next(keys, None)) is not None and sum(part.count(key) for part in parts) > most
        if not opening.strip():
            return False
        rows = rows_from(chain(io.StringIO(opening), file), path, _header(opening, path, expect))
        return next(islice(rows, most + 1, None), None) is not None


def parse_table(text: str, path: Path, expect: Sequence[str] = (), *, check_sums: bool = True) -> FileTable:
    """The records in `text`: JSON lines, a JSON list (bare or under one key), or separated values.

    A last row that adds up like a total, and is not named as one, is an error unless the caller checks sums itself.
    """
    if not text.strip():
        raise InputError(f"{path} is empty. Give a file with at least one record.")
    text = text.replace("\n\ufeff", "\n")  # Files that were joined with `cat`.
    if not _is_json(text, path):
        return next(_Separated(text, path, expect, check_sums=check_sums).parts(io.StringIO(text)))
    return _json_table(_json_records(text, path), Notations())


def _json_table(records: Iterable[tuple[Any, str]], notations: Notations) -> FileTable:
    rows, keys = [], dict[str, None]()
    for record, place in records:
        rows.append(to_row(record, place, notations))
        keys |= dict.fromkeys(record)
    notations.take(rows)
    return FileTable({column_name(key): key for key in keys}, rows)


def whole_json(text: str, path: Path) -> Any:
    """The one JSON value that `text` is, or None where it is JSON lines or not JSON."""
    return parse_json(text, path) if _is_json(text, path) and not _is_json_lines(text, path) else None


def _is_blank(value: Any) -> bool:
    return value is None or (not value.strip() if isinstance(value, str) else value != value)  # Only NaN is unequal.


def _is_json(text: str, path: Path) -> bool:
    suffix, first = path.suffix.lower(), text.lstrip()[:1]
    separated = suffix in (".csv", ".tsv", *WORKBOOKS)
    return bool(first) and (suffix.endswith(("json", "jsonl")) or (first in "[{" and not separated))


def _is_json_lines(text: str, path: Path) -> bool:
    first, _, rest = text.lstrip().partition("\n")
    is_record = first.startswith("{") and first.rstrip().endswith("}")
    return is_record and (rest.lstrip().startswith("{") or path.suffix.lower() in (".jsonl", ".ndjson"))


def _json_lines(lines: Iterable[str], path: Path) -> Iterator[tuple[Any, str]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield parse_json(line, path, number), f"{path}, line {number}"


def _json_records(text: str, path: Path) -> Iterator[tuple[Any, str]]:
    if _is_json_lines(text, path):
        yield from _json_lines(text.split("\n"), path)
        return
    value = parse_json(text, path)
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        value = lists[0] if len(lists) == 1 else value
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield record, f"{path}, record {number}"


class _Separated:
    """A file of separated values that opens with `text`."""

    def __init__(
        self, text: str, path: Path, expect: Sequence[str], *, in_parts: bool = False, check_sums: bool = True
    ) -> None:
        self._path, self._in_parts, self._check_sums = path, in_parts, check_sums
        self._expected = set(map(column_name, expect))
        self._found = _header(text, path, expect)
        is_workbook = path.suffix.lower() in WORKBOOKS
        self._unit = "row" if is_workbook else "line"
        self._notations = Notations(decimal_mark(text, self._found.separator), typed=is_workbook)
        self._header_line = 0
        self._headings: dict[str, str] = {}

    def parts(self, every: Iterable[str], *, by_column: bool = False) -> Iterator[FileTable]:
        """The table in `every` line of the file: whole, or a part at a time."""
        lines = rows_from(every, self._path, self._found)
        self._read_header(next(lines))
        first = list(islice(lines, 1))
        aside = [first.pop()] if first and is_units(first[0][1], len(self._headings)) else []
        rest = chain(first, lines)
        body: list[Line] = []
        as_columns = False
        while part := list(islice(rest, _PART)):
            records, subtotals = self._sifted(part)
            body += records
            aside += subtotals
            if self._in_parts and len(body) >= 2 * _PART:  # The later half is kept back, since it may hold the footer.
                yield self._table(body[:_PART], aside, as_columns=as_columns)
                body, aside, as_columns = body[_PART:], [], by_column
        end = self._footer_start(body)
        yield self._table(body[:end], [*aside, *body[end:]], as_columns=as_columns)

    def _sifted(self, lines: list[Line]) -> tuple[list[Line], list[Line]]:
        """The records and the subtotals, without any repeat of the header."""
        header = [cell.lower() for cell in self._headings.values()]
        openings = [cells[0].strip().lower() for _, cells, _ in lines]
        if header[0] not in openings and not may_name_total(openings):  # Few parts need a look at each row.
            return lines, []
        records, subtotals = [], []
        for line in lines:
            cells = line[1]
            if [cell.strip().lower() for cell in cells[: len(header)]] == header:
                continue
            if is_subtotal(cells):
                subtotals.append(line)
            else:
                records.append(line)
        return records, subtotals

    def _read_header(self, line: Line) -> None:
        self._header_line, cells, _ = line
        header = [cell.strip() for cell in cells]
        while not header[-1]:
            header.pop()
        for position, cell in enumerate(header, 1):
            name = column_name(cell) or f"#{position}"
            if name in self._headings:
                if not self._in_parts or name in self._expected:
                    raise InputError(
                        f"{self._place(self._header_line)}: the column '{name}' appears twice. Rename or remove one."
                    )
                name = f"{name}#{position}"
            self._headings[name] = cell

    def _footer_start(self, body: Sequence[Line]) -> int:
        rows = [cells for _, cells, _ in body]
        gaps = [row for row, (_, _, after_gap) in enumerate(body) if after_gap]
        end = footer_start(rows, len(self._headings), gaps)
        if self._check_sums and end and adds_up(rows[end - 1], rows[: end - 1]):
            raise InputError(
                f"{self._place(body[end - 1][0])}: '{one_line(', '.join(rows[end - 1]), 60)}' adds up like a total. "
                "If it is one, remove it or write Total in its first cell. If it is a record, move it up."
            )
        return end

    def _table(self, body: Sequence[Line], aside: Sequence[Line], *, as_columns: bool) -> FileTable:
        width = len(self._headings)
        for number, cells, _ in body:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{self._place(number)}: {len(cells)} cells under {width} headings ({self._unit} "
                    f"{self._header_line}). Put double quotes around text that contains {self._found.separator!r}, "
                    "or give each column a heading."
                )
        if as_columns:
            columns = zip_longest(*[cells for _, cells, _ in body], fillvalue="")
            numbers = [number for number, _, _ in body]
            part = ByColumn(dict(zip(self._headings, columns, strict=False)), self._unit, numbers)
            return FileTable(self._headings, [], self._rows(aside), part)
        rows = self._rows(body)
        self._notations.take(rows)
        used = {name: cell for name, cell in self._headings.items() if cell or any(row.get(name) for row in rows)}
        return FileTable(used, rows, self._rows(aside))

    def _rows(self, lines: Sequence[Line]) -> list[Row]:
        place = f"{self._path}, {self._unit}"
        return [
            Row(dict(zip(self._headings, cells, strict=False)), f"{place} {number}", self._notations)
            for number, cells, _ in lines
        ]

    def _place(self, number: int) -> str:
        return f"{self._path}, {self._unit} {number}"


def _header(text: str, path: Path, expect: Sequence[str]) -> Header:
    wanted = set(map(column_name, expect))
    return find_header(text, path, lambda cells: len(wanted.intersection(map(column_name, cells))))
