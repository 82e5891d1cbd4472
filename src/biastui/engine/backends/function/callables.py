"""Callables that were handed to `biastui.run`, and what stands for each in the cache key."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any
from uuid import uuid4

from biastui.engine.backends.function import PREFIX
from biastui.engine.backends.function.files import Found

_PLAIN = (str, bytes, int, float, PurePath, type(None), type(...))
_MOST_VALUES = 20_000

_lent: list[tuple[str, Found]] = []


def lent(model: str) -> Found | None:
    return next((found for name, found in _lent if name == model), None)


@contextmanager
def lending(function: Callable[..., object], table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The model's table, with a name that stands for the callable in this process and for this block alone."""
    label = str(table.get("name") or getattr(function, "__name__", type(function).__name__))
    versioned = table.get("version") is not None
    reading = _Reading(function, versioned=versioned)
    reusable = versioned or _is_imported(function) or not reading.opaque
    digest = sha256(ascii([label, reading.parts, reusable or uuid4()]).encode()).hexdigest()
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    _lent.append(entry := (f"{label}@{digest[:16]}", Found(function, label, digest, file, reusable)))
    try:
        yield table | {"model": f"{PREFIX}/{entry[0]}", "name": label}
    finally:
        _lent.remove(entry)


def _is_imported(function: Any) -> bool:
    """It has a name at the top of an imported file, whose content stands for it as that of a `py/` file does."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    return bool(_content(module)) and getattr(module, getattr(function, "__name__", ""), None) is function


def _content(module: object) -> str:
    """A script or a notebook has none that counts: its code is read from its functions, and the rest is the study."""
    file = str(getattr(module, "__file__", None) or "")
    if file and getattr(module, "__name__", "") != "__main__":
        with suppress(OSError):
            return file + sha256(Path(file).read_bytes()).hexdigest()
    return ""


class _Reading:
    """A function's code and every value that it can reach by name. It is `opaque` if one of them cannot be read.

    With a version, the user vouches for whatever can change, so lists and dicts are not read either.
    """

    def __init__(self, function: object, *, versioned: bool) -> None:
        self.parts: list[object] = []
        self.opaque = False
        self._containers = (tuple, frozenset) if versioned else (tuple, frozenset, list, set, dict)
        self._own = ("__main__", getattr(function, "__module__", None))
        seen: dict[int, tuple[int, object]] = {}
        waiting = [function]
        while waiting and len(self.parts) < _MOST_VALUES:
            value = waiting.pop()
            if isinstance(value, _PLAIN):
                self.parts.append(value)
            elif id(value) not in seen:
                seen[id(value)] = len(seen), value
                waiting += (inner := self._inside(value))
                self.parts.append((type(value).__qualname__, len(inner)))
            else:
                self.parts.append(("as before", seen[id(value)][0]))
        self.opaque |= bool(waiting)

    def _inside(self, value: Any) -> list[Any]:
        if isinstance(value, self._containers):
            listed: Any = value.items() if isinstance(value, dict) else value
            return sorted(listed, key=repr) if isinstance(value, set | frozenset) else list(listed)
        if isinstance(value, CodeType):
            return [value.co_code, *value.co_names, *value.co_consts]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, partial):
            return [value.func, *value.args, *value.keywords.items()]
        if inspect.ismodule(value):
            return [value.__name__, _content(value)]
        if inspect.isclass(value) and value.__module__ not in self._own:
            return [value.__qualname__, inspect.getmodule(value)]
        if inspect.isbuiltin(value) and inspect.ismodule(value.__self__):
            return [value.__name__]
        self.opaque = True
        return [value.__func__] if inspect.ismethod(value) else []

    def _function(self, function: FunctionType) -> list[Any]:
        code, known = function.__code__, function.__globals__
        found = [
            code,
            inspect.getmodule(function),
            *(function.__defaults__ or ()),
            *(function.__kwdefaults__ or {}).items(),
        ]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It has no value yet.
                found.append(cell.cell_contents)
        if function.__module__ in self._own:
            found += [(name, known[name]) for name in _names(code) if name in known]
        return found


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))]
