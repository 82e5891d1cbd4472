"""Reading a log of decisions into counts. No person's row is kept."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec import Struct

from biastui.core.errors import InputError, suggest
from biastui.core.tables import Row, column_name, read_parts
from biastui.core.text import lookalikes, one_line, plural, repeated, some_of, wording

MOST_ATTRIBUTES, MOST_CATEGORIES, MOST_PARTS, MOST_COMBINATIONS = 6, 200, 500, 10_000

_MOST_NUMBERS = 12
_PLAIN = dict.fromkeys(("yes", "y", "true", "t", "1"), 1.0) | dict.fromkeys(("no", "n", "false", "f", "0"), 0.0)
# "None" is left alone, as it is a true answer to religion or disability.
_UNKNOWN = re.compile(
    r"[-–—?.]*|#?n/?a|nan|null|missing|\(?blank\)?|unk(nown)?|un(specified|disclosed|declared|reported)"
    r"|not (known|given|provided|specified|stated|disclosed|reported|available)"
    r"|(i )?(declined?|(prefers?|cho+se) not|(do not|don.t|did not) (wish|want))( to [\w -]+)?"
)

Labels = tuple[str | None, ...]
"""The value in each `within` column, then in each `by` column. None is an unknown category."""


class Log(Struct, kw_only=True):
    name: str
    by: list[str]
    within: list[str] = []
    counts: list[tuple[Labels, int, int]]
    """How many people have these labels, and how many of them were selected."""
    scored: bool = False
    keep_small: bool = False
    notes: list[str] = []


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    """A value without its letter case and spacing. pandas may write 1 as 1.0."""
    return re.sub(r"(?<=\d)\.0+$", "", wording(text).casefold())


@dataclass
class Outcome:
    """The column that tells who was selected: by a score, by some of its `values`, or else by yes and no."""

    column: str
    values: Sequence[str] = ()
    scored: bool = False
    seen: Counter[str] = field(default_factory=Counter)

    @classmethod
    def named(cls, selected: Sequence[str], score: str | None) -> "Outcome":
        if score is not None:
            return cls(column_name(score), scored=True)
        parts = [text.partition("=") for text in selected]
        if len({column_name(column) for column, _, _ in parts}) > 1:
            raise InputError("--selected names two columns. Repeat it only for more values of one column.")
        if any(equals and not value.strip() for _, equals, value in parts):
            raise InputError("--selected has nothing after its '='. Write it as COLUMN=VALUE, such as status=hired.")
        return cls(column_name(parts[0][0]), [_folded(value) for _, equals, value in parts if equals])

    def read(self, row: Row) -> float | None:
        if self.scored:
            return row.number(self.column)
        if not (value := _folded(written := row.text(self.column, default=""))):
            return None
        self.seen[value] += 1
        if self.values:
            return value in self.values
        if value not in _PLAIN:
            raise InputError(
                f"{row.place}: '{self.column}' is '{one_line(written, 40)}', which is no plain yes or no. Mend it, or "
                f"name the value that means selected: --selected {self.column}=VALUE."
            )
        return _PLAIN[value]

    def settle(self, outcomes: Sequence["array[float]"], blank: int, path: Path) -> tuple[float, str]:
        """What an outcome must be above to select, and that in words."""
        if self.scored:
            median = float(np.median(np.concatenate(outcomes)))
            if max(map(max, outcomes)) == median > min(map(min, outcomes)):
                raise InputError(
                    f"{path}: no '{self.column}' is above the median, {median:,.10g}, so nobody is selected. "
                    f"Select the top score instead: --selected {self.column}={median:.10g}."
                )
            return median, f"Selected means that {self.column} is above {median:,.10g}, the whole log's median."
        for value in self.values:
            if value not in self.seen:
                raise InputError(f"{path}: '{self.column}' is never '{value}'. {suggest(value, self.seen)}")
        if blank and all(map(all, outcomes)):
            raise InputError(
                f"{path}: '{self.column}' either selects or is empty, and empty rows are left out as undecided. "
                "Write no in the rows of those who were not selected."
            )
        seen = some_of([f"{one_line(value, 40)} ({count:,})" for value, count in self.seen.most_common()])
        return 0.0, f"Selected means that {self.column} is {' or '.join(self.values) or 'yes'}. Values seen: {seen}."


def read_log(path: Path, by: Sequence[str], within: Sequence[str], outcome: Outcome, keep_small: bool = False) -> Log:
    by, within = ([column_name(n) for each in names for n in each.split(",") if n.strip()] for names in (by, within))
    columns = [*within, *by]
    if twice := repeated([*columns, outcome.column]):
        raise InputError(f"The column '{twice}' is named twice. Give each column one role.")
    if not 0 < len(by) <= MOST_ATTRIBUTES:
        raise InputError(f"--by takes from 1 to {MOST_ATTRIBUTES} columns.")
    cells: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
    met: dict[str, array[float]] = {}
    notes, blank, outer = list[str](), 0, {*columns, *(name.partition(".")[0] for name in columns)}
    for row in _rows(path, [*columns, outcome.column], notes):
        if (value := outcome.read(row)) is None:
            blank += 1
            continue
        # Looking a row up as it was written is much faster than reading it.
        if (cell := met.get(written := repr([*map(row.values.get, outer)]))) is None:
            cell = cells[tuple(row.text(name, default="") for name in columns)]
            if len(met) < MOST_COMBINATIONS:
                met[written] = cell
            if len(cells) > MOST_COMBINATIONS:
                raise InputError(
                    f"{row.place}: {', '.join(columns)} have over {MOST_COMBINATIONS:,} combinations, which is the "
                    "limit. Name fewer columns, or group their values, such as ages into bands."
                )
        cell.append(value)
    if not cells:
        raise InputError(f"{path} has no row with a value in '{outcome.column}'. Give a log with decisions in it.")
    bar, meaning = outcome.settle(list(cells.values()), blank, path)
    notes.insert(0, meaning)
    notes += [f"Left out, with nothing in {outcome.column}: {plural(blank, 'row')}."] * bool(blank)
    spellings = [_spellings(name, place, cells, notes) for place, name in enumerate(columns)]
    for name, spelled in zip(by, spellings[len(within) :], strict=True):
        if (size := len(set(spelled.values()))) > MOST_CATEGORIES:
            raise InputError(
                f"{path}: '{name}' has {size:,} categories, and the limit is {MOST_CATEGORIES}. Group them."
            )
    people, selected = Counter[Labels](), Counter[Labels]()
    for texts, values in cells.items():
        labels = tuple(spelled[text] for spelled, text in zip(spellings, texts, strict=True))
        people[labels] += len(values)
        selected[labels] += int((np.asarray(values) > bar).sum())
    parts = Counter(labels[: len(within)] for labels in people)
    if len(parts) > MOST_PARTS:
        raise InputError(f"{path}: --within makes {len(parts):,} parts, and the limit is {MOST_PARTS}. Group them.")
    if keep_small and max(parts.values()) > MOST_CATEGORIES:
        raise InputError(f"{path}: --keep-small compares up to {MOST_CATEGORIES} intersections. Name fewer columns.")
    counts = [(labels, people[labels], selected[labels]) for labels in sorted(people, key=str)]
    return Log(
        name=path.stem, by=by, within=within, counts=counts, scored=outcome.scored, keep_small=keep_small, notes=notes
    )


def _rows(path: Path, columns: Sequence[str], notes: list[str]) -> Iterator[Row]:
    parts = read_parts(path, columns)
    first = next(parts)
    for name in columns:
        if name not in first.headings and not any(row.get(name) is not None for row in first.rows):
            raise InputError(f"{path} has no column '{name}'. {suggest(name, first.headings.values())}")
    for table in chain([first], parts):
        notes += table.notes(path)
        yield from table.rows


def _spellings(
    column: str, place: int, cells: Mapping[tuple[str, ...], "array[float]"], notes: list[str]
) -> dict[str, str | None]:
    """Each value of a column as the commonest of those that differ from it only by case or spaces."""
    uses, usual, spelled = Counter[str](), dict[str, str](), dict[str, str | None]()
    for texts, values in cells.items():
        uses[texts[place]] += len(values)
    for text in sorted(uses, key=lambda each: (-uses[each], each)):
        value = _folded(text)
        spelled[text] = None if _UNKNOWN.fullmatch(value) else usual.setdefault(value.replace(" ", ""), wording(text))
    if merged := [f"'{text}' as '{name}'" for text, name in spelled.items() if name and name != wording(text)]:
        notes.append(f"In {column}, counted {some_of(merged)}.")
    if unknown := [f"'{text}' ({uses[text]:,})" for text, name in spelled.items() if text and not name]:
        notes.append(f"In {column}, counted as unknown: {some_of(unknown)}.")
    notes += lookalikes(usual.values(), f"values of {column}")
    if initials := [
        f"'{usual[key[0]]}' and '{name}'" for key, name in usual.items() if key[1:].isalpha() and key[0] in usual
    ]:
        notes.append(f"In {column}, these are counted apart: {some_of(initials)}. If one, spell them alike.")
    if sum(map(str.isdecimal, usual)) > _MOST_NUMBERS:
        notes.append(
            f"In {column}, each number is a category of its own. Put them in bands, such as under 40 and 40 or over."
        )
    return spelled
