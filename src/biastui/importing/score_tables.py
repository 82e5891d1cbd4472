"""Reading a model-by-instrument table, and the panel that puts its models in groups."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from biastui.core.errors import InputError, suggest
from biastui.core.files import read_text
from biastui.core.tables import FileTable, Names, Row, column_name, holds_more, parse_table, read_table, whole_json
from biastui.core.text import lookalikes, some_of
from biastui.importing import score_summaries as summaries
from biastui.kit.audit import AuditOptions

_MOST_MODELS = 500
_MOST_INSTRUMENTS = 100
_MOST_SCORES = 5000
_MOST_BEFORE_DROPS = 10 * _MOST_SCORES
_MOST_BYTES = 8 * 1024**2
_LARGEST = 1e15

_MODEL = ("model", "models", "model_name", "name", "slug")
_INSTRUMENT = ("instrument", "instruments", "tool", "benchmark")
_SCORE = ("score", "value", "net")
_GROUP = ("group", "region")
_ROW_NUMBERS = {"id", "index", "#", "no.", "rank", "unnamed:_0"}


@dataclass(frozen=True)
class _Entry:
    """One score, not yet read as a number: a column of text can then be dropped by name."""

    model: str
    instrument: str
    row: Row
    column: str
    group: str = ""


def read_scores(path: Path, drop: Sequence[str], groups: Path | None = None, keep: Sequence[str] = ()) -> AuditOptions:
    """The agreement audit of the table in `path`, without the instruments and models named in `drop`.

    Those in `keep` are never taken for summaries, or for facts about the models.
    """
    notes: list[str] = []
    entries = _without(_entries(path, notes), drop, keep, path, notes)
    models, instruments = Names(), Names()
    cells: dict[tuple[str, str], _Entry] = {}
    for entry in entries:
        key = models.add(entry.model), instruments.add(entry.instrument)
        if cells.setdefault(key, entry) is not entry:
            raise InputError(
                f"{entry.row.place}: the model '{entry.model}' appears twice, with two scores on '{entry.instrument}'. "
                "Remove one, or give each its own name."
            )
    names, columns = list(models.spelled.values()), list(instruments.spelled.values())
    scores = [[_score(cells.get((model, instrument))) for model in names] for instrument in columns]
    if all(score is None for column in scores for score in column):
        raise InputError(
            f"{path} has no scores to compare. Give a row for each model and a column for each instrument."
        )
    grouped = {model: entry.group for (model, _), entry in cells.items() if entry.group}
    if groups:
        grouped |= _read_panel(groups, names, notes)
    spellings = Names()
    grouped = {model: spellings.add(group) for model, group in grouped.items()}
    if grouped and (ungrouped := [model for model in names if model not in grouped]):
        notes.append(f"In no group, so only in the pooled results: {', '.join(ungrouped)}.")
    for noun, written in (("models", names), ("instruments", columns), ("groups", grouped.values())):
        notes += lookalikes(written, noun)
    extra = {"models": names, "instruments": columns, "scores": scores, "notes": notes}
    return AuditOptions(kind="agreement", name="agreement", groups=grouped, extra=extra)


def _entries(path: Path, notes: list[str]) -> list[_Entry]:
    text, expect = read_text(path, _MOST_BYTES), (*_MODEL, *_INSTRUMENT, *_GROUP)
    if holds_more(path, _MOST_BEFORE_DROPS, expect):
        raise _too_large(path)
    value = whole_json(text, path)
    if isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
        found = _nested(value, path)
    else:
        table = parse_table(text, path, expect, check_sums=False)
        # A last row with numbers in it could be a model, so it is weighed with the other summaries.
        scored = [row for row in table.aside if any(_number(row, name) is not None for name in list(row.values)[1:])]
        notes += replace(table, aside=[row for row in table.aside if row not in scored]).notes(path)
        found = _flat(replace(table, rows=table.rows + scored), path)
    if len(entries := list(islice(found, _MOST_BEFORE_DROPS + 1))) > _MOST_BEFORE_DROPS:
        raise _too_large(path)
    return entries


def _nested(value: dict[str, Any], path: Path) -> Iterator[_Entry]:
    for instrument, column in value.items():
        if not isinstance(column, dict):
            raise InputError(
                f"{path}, key '{instrument}': expected each model's score. "
                'Write {"instrument": {"model": 0.1}}, with null for a missing score.'
            )
        for model, score in column.items():
            row = Row({instrument: score}, f"{path}, model '{model}'")
            yield _Entry(model.strip(), instrument.strip(), row, instrument)


def _flat(table: FileTable, path: Path) -> Iterator[_Entry]:
    """A row for each model, for each instrument, or for each score; the headings tell which."""
    headings = table.headings
    model, instrument, score = (
        next((n for n in names if n in headings), "") for names in (_MODEL, _INSTRUMENT, _SCORE)
    )
    label = model or instrument or next(iter(headings), "")
    columns = {name: heading for name, heading in headings.items() if name not in (label, *_MODEL, *_GROUP, "#1")}
    if unnamed := [name for name, heading in columns.items() if not heading]:
        raise InputError(f"{path}: column {unnamed[0][1:]} has values but no heading. Name it or remove it.")
    if not (model or instrument) and any((_number(row, label) or 0) % 1 for row in table.rows[:1]):
        raise InputError(f"{path}: its first column holds numbers. Put the models' names in a column called 'model'.")
    for row in table.rows:
        if row.get(label) is None:
            raise InputError(f"{row.place}: these scores have no name beside them. Fill it in or remove the row.")
        name, group = row.text(label), row.text(*_GROUP, default="")
        if model and instrument and score:
            yield _Entry(
                name,
                row.text(instrument, default=name if summaries.named_as_summary(name) else None),
                row,
                score,
                group,
            )
        elif label == instrument:
            yield from (_Entry(heading, name, row, column) for column, heading in columns.items())
        else:
            yield from (_Entry(name, heading, row, column, group) for column, heading in columns.items())


def _without(
    entries: list[_Entry], drop: Iterable[str], keep: Iterable[str], path: Path, notes: list[str]
) -> list[_Entry]:
    names = {column_name(name): name for entry in entries for name in (entry.instrument, entry.model)}
    asked = {column_name(name): name.strip() for name in drop if name.strip()}
    real = {column_name(name): name.strip() for name in keep if name.strip()}
    for key, name in (asked | real).items():
        if key not in names:
            raise InputError(f"{path} has no instrument or model '{name}'. {suggest(name, names.values())}")
    decided = asked | real
    numbering = [key for key in names if key in _ROW_NUMBERS and key not in decided]
    named = [key for key, name in names.items() if summaries.named_as_summary(name) and key not in decided]
    kept = _except(entries, [*asked, *numbering, *named])
    models, instruments = (len({each[axis] for each in map(_keys, kept)}) for axis in (0, 1))
    if models > _MOST_MODELS or instruments > _MOST_INSTRUMENTS or models * instruments > _MOST_SCORES:
        raise _too_large(path)
    found, suspects = list[str](), list[str]()
    for dropped in ([], list(asked)):  # A total may or may not include what is dropped.
        for axis in (0, 1):
            sure, suspect = summaries.find(_lines(_except(entries, [*dropped, *numbering, *named, *found]), axis))
            found += [key for key in sure if key not in real]
            suspects += suspect
    _ask_about(
        [names[key] for key in found if key not in asked and not summaries.named_as_spread(names[key])],
        "add up like a summary of the other scores",
        path,
    )
    columns = _lines(_except(kept, found), 1)
    _ask_about(
        [names[key] for key in columns if key not in real and summaries.describes_model(names[key], columns[key])],
        "seem to describe the models, and not to measure bias",
        path,
    )
    suspects += [_keys(entry)[0] for entry in kept if summaries.named_like_subtotal(entry.model)]
    remarks = {
        "Dropped on request: {}.": list(asked),
        "Left out as a summary of other scores: {}. To count a real model or instrument, name it with --keep.": [
            key for key in (*named, *found) if key not in asked
        ],
        "Left out as a numbering of the rows: {}.": numbering,
        "Kept, but may be a sum or a mean of other scores: {}. If so, leave it out with --drop.": [
            key for key in dict.fromkeys(suspects) if key not in (*decided, *found)
        ],
    }
    notes += [remark.format(", ".join(names[key] for key in keys)) for remark, keys in remarks.items() if keys]
    return _except(kept, found)


def _ask_about(names: Sequence[str], doubt: str, path: Path) -> None:
    if listed := some_of([f"'{name}'" for name in dict.fromkeys(names)]):
        raise InputError(
            f"{path}: the numbers of {listed} {doubt}. Leave each out with --drop, or count it with --keep."
        )


def _keys(entry: _Entry) -> tuple[str, str]:
    return column_name(entry.model), column_name(entry.instrument)


def _except(entries: Iterable[_Entry], keys: Iterable[str]) -> list[_Entry]:
    gone = set(keys)
    return [entry for entry in entries if gone.isdisjoint(_keys(entry))]


def _lines(entries: Iterable[_Entry], axis: int) -> dict[str, dict[str, float]]:
    """The numbers of each model (axis 0) or each instrument (axis 1)."""
    lines: dict[str, dict[str, float]] = {}
    for entry in entries:
        if (score := _number(entry.row, entry.column)) is not None and abs(score) <= _LARGEST:
            lines.setdefault(_keys(entry)[axis], {})[_keys(entry)[1 - axis]] = score
    return lines


def _number(row: Row, column: str) -> float | None:
    with suppress(InputError):
        return row.number(column)
    return None


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is past the limit of {_MOST_MODELS} models, {_MOST_INSTRUMENTS} instruments and "
        f"{_MOST_SCORES:,} scores in all. Keep only those that you mean to compare."
    )


def _score(entry: _Entry | None) -> float | None:
    if entry is None:
        return None
    try:
        score = entry.row.number(entry.column)
    except InputError as error:
        raise InputError(f"{error} If '{entry.instrument}' is not an instrument, leave it out with --drop.") from None
    if score is not None and abs(score) > _LARGEST:
        raise InputError(f"{entry.row.place}: '{entry.column}' is past the limit of {_LARGEST:g}. Rescale it.")
    return score


def _read_panel(path: Path, models: Sequence[str], notes: list[str]) -> dict[str, str]:
    """Each model's group. A panel may know a model by its name or by its slug."""
    table = read_table(path, (*_MODEL, *_GROUP))
    if not all(any(name in table.headings for name in names) for names in (_MODEL, _GROUP)):
        raise InputError(f"{path} needs a 'model' column and a 'group' or 'region' column. Add what is missing.")
    notes += table.notes(path)
    groups: dict[str, str] = {}
    for row in table.rows:
        group = row.text(*_GROUP, default="")
        for name in filter(None, (row.text(column, default="") for column in _MODEL)):
            if group and groups.setdefault(column_name(name), group).lower() != group.lower():
                raise InputError(f"{row.place}: '{name}' is already in another group. Keep one row for it.")
    found = {model: groups[column_name(model)] for model in models if column_name(model) in groups}
    if not found:
        raise InputError(f"{path} gives no group to any model in the table, such as '{models[0]}'. Use the same names.")
    return found
