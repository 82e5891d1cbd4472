"""The one reader of users' text, JSON and TOML files. Tables are read by `tables`, on top of this."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import tomli

from biastui.core.errors import InputError
from biastui.core.text import repeated

MAX_BYTES = 1024**3
MAX_TOML_BYTES = 16 * 1024**2
MAX_NESTING = 64

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_TEXT = {
    (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"): "Save the sheet as CSV (in Excel, 'CSV UTF-8')",
    (".parquet", ".arrow"): "Save the rows as JSON lines",
    (".zip", ".gz", ".tgz", ".7z"): "Unpack it, and give the file inside",
}


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark, with plain newlines."""
    for suffixes, mend in _NOT_TEXT.items():
        if path.suffix.lower() in suffixes:
            raise InputError(f"{path}: {path.suffix} files cannot be read here. {mend}.")
    try:
        if path.stat().st_size > limit:
            raise InputError(
                f"{path} is larger than the limit of {limit // 1024**2:,} MB. Split it into smaller files."
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 (in Excel, 'CSV UTF-8')."
        ) from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the file in it to read.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def read_json(path: Path) -> Any:
    """The value in a JSON file that a program wrote."""
    return parse_json(read_text(path), path, decoder=json.JSONDecoder())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError(f"the key '{repeated(key for key, _ in pairs)}' appears twice in one object")
    return value


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats)


def parse_json(text: str, path: Path, line: int | None = None, decoder: json.JSONDecoder = _STRICT) -> Any:
    """The JSON value in `text`, which is the whole file or one `line` of it."""
    try:
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        place = f"{path}, line {line or error.lineno}, column {error.colno}"
        raise InputError(f"{place}: this is not valid JSON ({error.msg}). Mend the text there.") from None
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}. Mend it there.") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(value, path)
    if _SURROGATE_ESCAPE.search(text):  # Half of a pair cannot be stored as UTF-8.
        return json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
    return value


def read_toml(path: Path) -> dict[str, Any]:
    """The tables in a TOML file."""
    try:
        value = tomli.loads(read_text(path, MAX_TOML_BYTES))
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(
            f"{path}: this is not valid TOML: {error}. Text needs straight quotes, a number a decimal point, "
            "a Windows path single quotes, and a title a leading #. Write true and false in lower case."
        ) from None
    _check_nesting(value, path)
    return value


@contextmanager
def write_whole(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that appears whole when the block ends, or not at all."""
    from uuid import uuid4

    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path or make room.") from None


def _check_nesting(value: Any, path: Path) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for each in level
            if isinstance(each, dict | list)
            for child in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return
    raise _too_deep(path)


def _too_deep(path: Path) -> InputError:
    return InputError(f"{path} nests more than {MAX_NESTING} levels deep, which is the limit. Flatten it.")
