"""Checking a settings file against its structure, with messages that name the key and the mend."""

import math
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from biastui.core.errors import InputError, suggest
from biastui.core.tables import column_name

T = TypeVar("T")

_WORDS = {
    "`str`": "text in quotes",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "a list in [brackets]",
    "`object`": "a table",
    "Object missing required field": "Add the missing key",
}


def convert(value: Any, kind: type[T], source: Path | str) -> T:
    """`value` as a `kind`. Keys may differ in letter case and hyphens; an unknown key is an error."""
    try:
        return msgspec.convert(_respell(value, inspect.type_info(kind), source, ""), kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        problem = problem.replace(" | null", "")
        for jargon, plain in _WORDS.items():
            problem = problem.replace(jargon, plain)
        key = re.sub(r"\[(\d+)\]", lambda match: f"[{int(match[1]) + 1}]", place.strip(".`"))
        raise InputError(f"{source}{f', key {key}' if key else ''}: {problem}.") from None


def _respell(value: Any, kind: inspect.Type, source: Path | str, place: str) -> Any:
    if isinstance(kind, inspect.Metadata):
        return _respell(value, kind.type, source, place)
    if isinstance(kind, inspect.UnionType):
        for option in kind.types:
            value = _respell(value, option, source, place)
    elif isinstance(kind, inspect.StructType) and isinstance(value, dict):
        return _respell_keys(value, kind, source, place)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {key: _respell(each, kind.value_type, source, f"{place}{key}.") for key, each in value.items()}
    elif isinstance(kind, inspect.CollectionType) and isinstance(value, list):
        return [_respell(each, kind.item_type, source, f"{place[:-1]}[{n}].") for n, each in enumerate(value, 1)]
    elif isinstance(kind, inspect.BoolType) and isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower(), value)
    elif isinstance(kind, inspect.FloatType) and isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{source}, key {place[:-1]}: {value} is not a number. Write one, or leave the key out.")
    elif isinstance(kind, inspect.LiteralType) and isinstance(value, str):
        if value.strip().lower() not in kind.values:
            known = map(str, kind.values)
            raise InputError(f"{source}, key {place[:-1]}: '{value}' is not known. {suggest(value, known)}")
        return value.strip().lower()
    return value


def _respell_keys(table: dict[str, Any], kind: inspect.StructType, source: Path | str, place: str) -> dict[str, Any]:
    fields = {field.encode_name: field.type for field in kind.fields}
    result: dict[str, Any] = {}
    for key, value in table.items():
        name = column_name(key)
        if name not in fields:
            hint = " A key of the whole file goes above the first [table]." if place else ""
            raise InputError(f"{source}: '{place}{key}' is not a setting. {suggest(name, fields)}{hint}")
        if name in result:
            raise InputError(f"{source}: '{place}{key}' is set twice. Remove one.")
        result[name] = _respell(value, fields[name], source, f"{place}{name}.")
    return result
