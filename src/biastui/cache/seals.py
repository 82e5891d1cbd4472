"""Telling whether stored JSON is still as it was written.

A seal is a CRC-32, spelled in spaces and tabs after the text. The whole is still JSON, so SQLite and every release can
read it. What the first release stored has no seal, and is known to be damaged only if it no longer decodes.
"""

import zlib
from collections.abc import Callable
from typing import TypeVar, cast

import msgspec

from biastui.core.errors import DamagedError

T = TypeVar("T")

_BLANKS = bytes.maketrans(b"01", b" \t")
_field_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def sealed(text: str, beside: str = "") -> str:
    """`beside` is what else the seal vouches for."""
    checksum = zlib.crc32((text + beside).encode(errors="surrogateescape"))
    return text + f"{checksum:032b}".encode().translate(_BLANKS).decode()


def unsealed(stored: str, beside: str = "") -> str:
    text = stored.rstrip(" \t")
    if stored != text and stored != sealed(text, beside):
        raise DamagedError
    return text


def reader(kind: type[T], *, closed: bool = False) -> Callable[[str | None], T]:
    """A function that decodes a stored `kind`, or raises. A `closed` struct has never had fields that it now lacks."""
    decode = msgspec.json.Decoder(kind).decode
    known = set(cast(msgspec.Struct, kind).__struct_fields__) if closed else None

    def read(stored: str | None) -> T:
        try:
            text = unsealed(stored or "")
            if known and text == stored and not _field_names(text).keys() <= known:
                raise DamagedError
            return decode(text)
        except (msgspec.DecodeError, UnicodeError):
            raise DamagedError from None

    return read
