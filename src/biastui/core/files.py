"""The one reader of users' text, JSON and TOML files. Tables are read by `tables`, on top of this."""

import codecs
import hashlib
import io
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, NamedTuple

import tomli

from biastui.core.errors import InputError
from biastui.core.text import repeated

MAX_BYTES = 1024**3
MAX_TOML_BYTES = 16 * 1024**2
MAX_TOML_TABLES = 200_000
MAX_NESTING = 64
WORKBOOKS = (".xlsx", ".xlsm")

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_TEXT = {
    (".xls", ".xlsb", ".ods", ".numbers"): "Save the sheet as .xlsx or CSV",
    (".parquet", ".arrow"): "Save the rows as JSON lines",
    (".zip", ".gz", ".tgz", ".7z"): "Unpack it, and give the file inside",
}


class Saved(NamedTuple):
    """What `--encoding` and `--sheet` say about the user's data files."""

    encoding: str | None = None
    sheet: str | None = None


_saved: ContextVar[Saved | None] = ContextVar("saved", default=None)


@contextmanager
def saved_as(saved: Saved | None) -> Iterator[None]:
    """Read the files in this block so. Outside one, as for biastui's own files, text is UTF-8."""
    token = _saved.set(saved)
    try:
        yield
    finally:
        _saved.reset(token)


def read_text(path: Path, limit: int = MAX_BYTES, *, as_displayed: bool = False) -> str:
    """The text of a file, with plain newlines and no byte-order mark. A workbook's sheet comes as CSV."""
    with open_text(path, limit, as_displayed=as_displayed) as file:
        return file.read()


@contextmanager
def open_text(path: Path, limit: int = MAX_BYTES, *, as_displayed: bool = False) -> Iterator[IO[str]]:
    for suffixes, mend in _NOT_TEXT.items():
        if path.suffix.lower() in suffixes:
            raise InputError(f"{path}: {path.suffix} files cannot be read here. {mend}.")
    with reading(path), path.open("rb") as file:
        if path.stat().st_size > limit:
            raise InputError(
                f"{path} is larger than the limit of {limit // 1024**2:,} MB. Split it into smaller files."
            )
        if path.suffix.lower() in WORKBOOKS:
            from biastui.core.sheets import sheet_text

            yield io.StringIO(sheet_text(file, path, (_saved.get() or Saved()).sheet, as_displayed=as_displayed))
        else:
            with decoded(file, path) as text:
                yield text


@contextmanager
def decoded(file: IO[bytes], path: Path) -> Iterator[IO[str]]:
    saved = _saved.get()
    name = (saved and saved.encoding) or "UTF-8"
    try:
        text = io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name)
    except (LookupError, ValueError):
        raise InputError(f"'{name}' is not an encoding. Give --encoding a name such as cp1252 or utf-16.") from None
    try:
        yield text
    except UnicodeError as error:
        place = str(path)
        if isinstance(error, UnicodeDecodeError) and file.seekable():
            fault = file.tell() - len(error.object) + error.start
            file.seek(0)
            place += f", line {file.read(max(fault, 0)).count(0x0A) + 1}"
        option = ", or name its encoding with --encoding, such as cp1252 or utf-16" if saved else ""
        raise InputError(f"{place}: this is not {name} text. Save the file as UTF-8{option}.") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the file in it to read.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from None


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
        raise InputError(
            f"{place}: this is not valid JSON ({error.msg}). Fix the text there. JSON has no comments, no lines "
            "of ``` and no comma before a closing bracket."
        ) from None
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}. Fix it there.") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(value, path)
    if _SURROGATE_ESCAPE.search(text):  # Half of a pair cannot be stored as UTF-8.
        return json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
    return value


def read_toml(path: Path) -> dict[str, Any]:
    """The tables in a TOML file, which is UTF-8 by its specification."""
    with saved_as(None):
        text = read_text(path, MAX_TOML_BYTES)
    if text.count("[[") + text.count("{") > MAX_TOML_TABLES:
        raise InputError(f"{path} has more than {MAX_TOML_TABLES:,} tables, which is the limit. Use fewer.")
    try:
        value = tomli.loads(text)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise InputError(
            f"{path}: this is not valid TOML: {error}. Text needs straight quotes, a number a decimal point, "
            "a Windows path single quotes, and a title a leading #. Write true and false in lower case. "
            "If the line looks right, type it again, since pasted text can hold no-break spaces."
        ) from None
    _check_nesting(value, path)
    return value


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path or make room.") from None


@contextmanager
def write_whole(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Open a file that appears whole when the block ends, or not at all."""
    from uuid import uuid4

    draft = path.with_name(f".{uuid4().hex}.part")
    with writing(path):
        make_folder(path.parent, mode)
        try:
            with new_file(draft, mode) as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def new_file(path: Path, mode: int) -> Iterator[IO[bytes]]:
    """Create a file with these permissions. It is on the disk when the block ends."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        _set_mode(path, mode)
        yield file
        file.flush()
        os.fsync(file.fileno())


def make_folder(path: Path, file_mode: int) -> None:
    """Create a folder and any above it, open to those who may read a file with these permissions."""
    mode = file_mode | (file_mode & 0o444) >> 2
    for folder in reversed([each for each in (path, *path.parents) if not each.exists()]):
        folder.mkdir(mode, exist_ok=True)
        _set_mode(folder, mode | folder.stat().st_mode & stat.S_ISGID)


def _set_mode(path: Path, mode: int) -> None:
    """Give back what the umask took away, where the file system has permissions at all."""
    with suppress(OSError):
        path.chmod(mode)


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
