"""Rows from CSV, TSV, JSONL, JSON or .xlsx files, as people really save them."""

import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from biastui.core.errors import InputError
from biastui.core.files import WORKBOOKS, open_text, parse_json, read_text
from biastui.core.footers import footer_start, is_units
from biastui.core.headers import NO_VALUE, OPENING, Header, find_header, rows_from
from biastui.core.text import one_line, repeated, some_of, wording

_PART = 2_000
_JSON_KEY = re.compile(r'"([^"\\\n]{1,100})" ?:')
_DECIMAL_MARK = re.compile(r';[ "]?[-−+]?\d+([.,])\d')
_THOUSANDS_OR_DECIMAL = re.compile(r"[-−+]?[1-9]\d{0,2}([.,])\d{3}")


@lru_cache(maxsize=4096)
def column_name(name: str) -> str:
    """The one spelling of a heading: 'Bias Label ' and 'bias-label' are both `bias_label`."""
    return re.sub(r"[ -]+", "_", wording(name).lower())


@dataclass
class Names:
    """Names in the order met. Two spellings of one name are one name, spelled as it was first."""

    spelled: dict[str, str] = field(default_factory=dict)

    def add(self, name: str) -> str:
        return self.spelled.setdefault(column_name(name), name)


@dataclass(frozen=True, slots=True)
class Row:
    """One record. Its keys are spelled by `column_name`."""

    values: Mapping[str, Any]
    place: str
    """The file and the line or record, to begin a message with."""
    thousands: str = ","
    """The marks that may separate thousands in its file."""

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
        if (name := column_name(written).removesuffix(".0")) not in known:
            mend = mend or f"one of {', '.join(known)}"
            raise InputError(f"{self.place}: the {names[0]} '{written[:40]}' is not known. Write {mend}.")
        return name

    def number(self, name: str) -> float | None:
        """The field as a number, or None where it is blank or says n/a."""
        if not (written := self.optional(name)):
            return None
        if (match := _THOUSANDS_OR_DECIMAL.fullmatch(written)) and match[1] in self.thousands:
            raise InputError(
                f"{self.place}: in '{name}', the '{match[1]}' in {written} could mark thousands or decimals. "
                "Write every number with a decimal point and no thousands separator."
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
    aside: Sequence[Row] = ()
    """Units over the rows, and totals and remarks under them."""

    @classmethod
    def of(cls, rows: list[Row]) -> "Table":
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


def to_row(record: Any, place: str) -> Row:
    """A JSON or TOML object as a row."""
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with named fields, not '{str(record)[:40]}'.")
    values = {column_name(key): value for key, value in record.items()}
    if len(values) < len(record):
        raise InputError(f"{place}: the key '{repeated(map(column_name, record))}' appears twice. Remove one.")
    return Row(values, place)


def read_table(path: Path, expect: Sequence[str] = ()) -> Table:
    """Read a file of records. `expect` names columns that tell the header from a title above it."""
    return parse_table(read_text(path), path, expect)


def read_parts(path: Path, expect: Sequence[str] = ()) -> Iterator[Table]:
    """A file that may be too long to hold, a few thousand records at a time."""
    with open_text(path) as file:
        opening = file.read(OPENING) + file.readline()
        lines = (line.removeprefix("\ufeff") for line in chain(io.StringIO(opening), file))
        if opening.strip() and not _is_json(opening, path):
            yield from _separated(opening, lines, path, expect, _PART)
        elif _is_json_lines(opening, path):
            records = _json_lines(lines, path)
            yield from map(_json_table, iter(lambda: list(islice(records, _PART)), []))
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


def parse_table(text: str, path: Path, expect: Sequence[str] = ()) -> Table:
    """The records in `text`: JSON lines, a JSON list (bare or under one key), or separated values."""
    if not text.strip():
        raise InputError(f"{path} is empty. Give a file with at least one record.")
    text = text.replace("\n\ufeff", "\n")  # Files that were joined with `cat`.
    if not _is_json(text, path):
        return next(_separated(text, io.StringIO(text), path, expect))
    return _json_table(_json_records(text, path))


def _json_table(records: Iterable[tuple[Any, str]]) -> Table:
    rows, keys = [], dict[str, None]()
    for record, place in records:
        rows.append(to_row(record, place))
        keys |= dict.fromkeys(record)
    return Table({column_name(key): key for key in keys}, rows)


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


def _separated(text: str, every: Iterable[str], path: Path, expect: Sequence[str], part: int = 0) -> Iterator[Table]:
    """The table in `every` line of a file that opens with `text`: whole, or `part` rows at a time."""
    found = _header(text, path, expect)
    lines, unit = rows_from(every, path, found), "row" if path.suffix.lower() in WORKBOOKS else "line"
    line, header, _ = next(lines)
    header = [cell.strip() for cell in header]
    while not header[-1]:
        header.pop()
    names = [column_name(cell) or f"#{position}" for position, cell in enumerate(header, 1)]
    if twice := repeated(names):
        raise InputError(f"{path}, {unit} {line}: the column '{twice}' appears twice. Rename or remove one.")
    # A semicolon file has one mark in its numbers, the decimal one, unless it shows both.
    thousands = "," if found.separator != ";" else ".," if len(set(_DECIMAL_MARK.findall(text))) > 1 else ""
    body, again, place = list[tuple[int, list[str], bool]](), [cell.lower() for cell in header], f"{path}, {unit}"
    first = list(islice(lines, 1))
    units = {number for number, cells, _ in first if is_units(cells, len(names))}

    def table(held: Sequence[tuple[int, list[str], bool]], end: int) -> Table:
        for number, cells, _ in held[:end]:
            if len(cells) > len(names) and any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(
                    f"{place} {number}: {len(cells)} cells under {len(names)} headings ({unit} {line}). "
                    f"Put double quotes around text that contains {found.separator!r}, or give each column a heading."
                )
        rows = [Row(dict(zip(names, cells, strict=False)), f"{place} {number}", thousands) for number, cells, _ in held]
        start = 1 if held and held[0][0] in units else 0
        rows, aside = rows[start:end], rows[:start] + rows[end:]
        headings = zip(names, header, strict=True)
        return Table({name: cell for name, cell in headings if cell or any(row.get(name) for row in rows)}, rows, aside)

    for each in chain(first, lines):
        cells = each[1]
        if cells[0].strip().lower() != again[0] or [cell.strip().lower() for cell in cells[: len(names)]] != again:
            body.append(each)
            if len(body) == 2 * part:  # The later half is kept back, since it may hold the footer.
                yield table(body[:part], part)
                del body[:part]
    gaps = [row for row, (_, _, after_gap) in enumerate(body) if after_gap]
    yield table(body, footer_start([cells for _, cells, _ in body], len(names), gaps))


def _header(text: str, path: Path, expect: Sequence[str]) -> Header:
    wanted = set(map(column_name, expect))
    return find_header(text, path, lambda cells: len(wanted.intersection(map(column_name, cells))))
