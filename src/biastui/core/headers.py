"""Finding the separator and the header of a file of separated values, and splitting the rows from there on."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from biastui.core.errors import InputError
from biastui.core.files import MAX_BYTES, WORKBOOKS

OPENING = 200_000
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}

_SEPARATORS = "\t|;,"  # Rarest in prose first, since a table of one column takes the first.
_HEADER_WITHIN = 30
_NUMBER = re.compile(r"[-−+]?(?:[$€£¥] ?-?)?(?:\d{1,3}(?:[.,]\d{3})+|\d*)([.,]?)\d+ ?[%$€£¥]?")

Expected = Callable[[Sequence[str]], int]
"""How many of these cells name a column that is expected."""


class Header(NamedTuple):
    """A row that could be the header."""

    merit: tuple[int, ...]
    line: int
    row: int
    """Its number in a workbook, where a cell with line breaks is still in one row."""
    separator: str


def find_header(text: str, path: Path, expected: Expected) -> Header:
    csv.field_size_limit(MAX_BYTES)
    separators = "," if path.suffix.lower() in WORKBOOKS else _SEPARATORS
    candidates = [each for separator in separators for each in _headers(text, separator, expected)]
    if not candidates:
        raise InputError(
            f"{path} has no header in its first {_HEADER_WITHIN} rows. Put a name above each column, "
            "with commas between them."
        )
    return max(candidates, key=lambda each: each.merit)


def _headers(text: str, separator: str, expected: Expected) -> Iterator[Header]:
    """Each row that could be the header under this separator.

    The header names the most expected columns. Where no row names one, it is the row of words just above numbers.
    """
    reader = csv.reader(io.StringIO(text[:OPENING]), delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    for row, cells in enumerate(islice(reader, _HEADER_WITHIN + 1), 1):
        if filled := [cell.strip()[:100] for cell in cells if cell.strip()]:
            marks = [match[1] for cell in filled if (match := _NUMBER.fullmatch(cell))]
            rows.append((start, filled, marks, not cells[0].strip(), row))
        start = reader.line_num + 1
    for place, (line, filled, marks, blank_corner, row) in enumerate(rows):
        known = expected(filled)
        if known > 1 or (known and not any(marks)):
            yield Header((known, len(filled), -line), line, row, separator)
        elif len(filled) > 1 and not marks and not all(cell.lower() in NO_VALUE for cell in filled[1:]):
            above_numbers = any(below[2] for below in rows[place + 1 : place + 2])
            yield Header((0, above_numbers, len(filled) + blank_corner, -line), line, row, separator)


def rows_from(lines: Iterable[str], path: Path, header: Header) -> Iterator[tuple[int, list[str], bool]]:
    """Each row from the header on that is not blank, with where it starts and whether a blank one is over it."""
    below = islice(lines, header.line - 1, None)
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    start, after_gap, by_row = header.line, False, path.suffix.lower() in WORKBOOKS
    try:
        for row, cells in enumerate(reader, header.row):
            if filled := any(map(str.strip, cells)):
                yield row if by_row else start, cells, after_gap
            start, after_gap = header.line + reader.line_num, not filled
    except csv.Error as error:
        raise InputError(
            f'{path}, line {start}: a double quote is not closed properly ({error}). Write one inside a cell as "".'
        ) from None
