"""Reading a model-by-instrument table, and the panel that puts its models in groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from biastui.core.errors import InputError, suggest
from biastui.core.files import read_text
from biastui.core.tables import Names, Row, Table, column_name, parse_table, read_table, whole_json
from biastui.kit.audit import AuditOptions

_MOST_MODELS = 500
_MOST_INSTRUMENTS = 100
_MOST_SCORES = 5000
_MOST_BEFORE_DROPS = 10 * _MOST_SCORES
_LARGEST = 1e15

_MODEL = ("model", "models", "model_name", "name", "slug")
_INSTRUMENT = ("instrument", "instruments", "tool", "benchmark")
_SCORE = ("score", "value", "net")
_GROUP = ("group", "region")
_SUMMARIES = {"mean", "average", "avg", "median", "total", "sum", "overall"}
_ROW_NUMBERS = {"id", "index", "#", "no.", "rank", "unnamed:_0"}


@dataclass(frozen=True)
class _Entry:
    """One score, not yet read as a number: a column of text can then be dropped by name."""

    model: str
    instrument: str
    row: Row
    column: str
    group: str = ""


def read_scores(path: Path, drop: Sequence[str], groups: Path | None = None) -> AuditOptions:
    """The agreement audit of the table in `path`, without the instruments and models named in `drop`."""
    entries, notes = _without(_entries(path), drop, path)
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
    if len(names) > _MOST_MODELS or len(columns) > _MOST_INSTRUMENTS or len(names) * len(columns) > _MOST_SCORES:
        raise _too_large(path)
    scores = [[_score(cells.get((model, instrument))) for model in names] for instrument in columns]
    if all(score is None for column in scores for score in column):
        raise InputError(
            f"{path} has no scores to compare. Give a row for each model and a column for each instrument."
        )
    grouped = {model: entry.group for (model, _), entry in cells.items() if entry.group}
    if groups:
        grouped |= _read_panel(groups, names)
    spellings = Names()
    grouped = {model: spellings.add(group) for model, group in grouped.items()}
    if grouped and (ungrouped := [model for model in names if model not in grouped]):
        notes.append(f"In no group, so only in the pooled figures: {', '.join(ungrouped)}.")
    extra = {"models": names, "instruments": columns, "scores": scores, "notes": notes}
    return AuditOptions(kind="agreement", name="agreement", groups=grouped, extra=extra)


def _entries(path: Path) -> list[_Entry]:
    text = read_text(path)
    value = whole_json(text, path)
    if isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
        found = _nested(value, path)
    else:
        found = _flat(parse_table(text, path, (*_MODEL, *_INSTRUMENT, *_GROUP)), path)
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


def _flat(table: Table, path: Path) -> Iterator[_Entry]:
    """A row for each model, for each instrument, or for each score; the headings tell which."""
    headings = table.headings
    model, instrument, score = (
        next((n for n in names if n in headings), "") for names in (_MODEL, _INSTRUMENT, _SCORE)
    )
    label = model or instrument or next(iter(headings), "")
    columns = {name: heading for name, heading in headings.items() if name not in (label, *_MODEL, *_GROUP, "#1")}
    if unnamed := [name for name, heading in columns.items() if not heading]:
        raise InputError(f"{path}: column {unnamed[0][1:]} has values but no heading. Name it or remove it.")
    for row in table.rows:
        if row.get(label) is None:
            raise InputError(f"{row.place}: these scores have no name beside them. Fill it in or remove the row.")
        name, group = row.text(label), row.text(*_GROUP, default="")
        if model and instrument and score:
            yield _Entry(name, row.text(instrument), row, score, group)
        elif label == instrument:
            yield from (_Entry(heading, name, row, column) for column, heading in columns.items())
        else:
            yield from (_Entry(name, heading, row, column, group) for column, heading in columns.items())


def _without(entries: list[_Entry], drop: Iterable[str], path: Path) -> tuple[list[_Entry], list[str]]:
    names = {column_name(name): name for entry in entries for name in (entry.instrument, entry.model)}
    asked = {column_name(name): name.strip() for name in drop if name.strip()}
    for key, name in asked.items():
        if key not in names:
            raise InputError(f"{path} has no instrument or model '{name}' to drop. {suggest(name, names.values())}")
    left_out = {
        "Dropped on request": list(asked),
        "Left out as a summary of other scores": [key for key in names if key in _SUMMARIES and key not in asked],
        "Left out as a numbering of the rows": [key for key in names if key in _ROW_NUMBERS and key not in asked],
    }
    notes = [f"{reason}: {', '.join(names[key] for key in keys)}." for reason, keys in left_out.items() if keys]
    gone = {key for keys in left_out.values() for key in keys}
    return [e for e in entries if gone.isdisjoint((column_name(e.model), column_name(e.instrument)))], notes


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


def _read_panel(path: Path, models: Sequence[str]) -> dict[str, str]:
    """Each model's group. A panel may know a model by its name or by its slug."""
    table = read_table(path, (*_MODEL, *_GROUP))
    if not all(any(name in table.headings for name in names) for names in (_MODEL, _GROUP)):
        raise InputError(f"{path} needs a 'model' column and a 'group' or 'region' column. Add what is missing.")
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
