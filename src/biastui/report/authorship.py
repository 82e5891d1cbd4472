"""Telling whether biastui wrote a file, whether it is still as it was written, and whether it is signed."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from biastui.core.errors import InputError
from biastui.core.files import sha256_of, write_whole
from biastui.core.folders import data_folder
from biastui.report import figures, names

Author = Literal["biastui", "edited", "probably biastui", "someone else"]

_CHECKSUM = re.compile(rb'\A\{\n "sha256": "([0-9a-f]{64})",')
_OPENINGS = {
    ".html": rb"<!DOCTYPE html>\n.*<title>Bias audit: .* biastui \d",
    ".md": rb"#(?: Bias audit: [^\n]*\n\n|#? [^\n]*\n\nBias audit )[^\n]* biastui \d",
    ".xml": rb'<\?xml [^\n]*\n<testsuites name="biastui"',
    ".csv": "({}|{})\n".format(",".join(figures.COLUMNS), ",".join(figures.STANDING_COLUMNS)).encode(),
    ".json": rb'\{\n "manifest": \{\n  "format_version": \d+,\n  "biastui_version": '
    rb'|\{\n "models": \{.*\n "reviewers": .*\n "lapsed": '
    rb'|\{\n "[^\n]*": \{\n  "silent_bias_rate": [^\n]*\n  "refusal_rate": [^\n]*\n  "n_biased_outcomes": ',
}
"""How every release has begun each kind of file."""
_SEALS = {  # The pages of earlier releases call the checksum a seal.
    ".html": rb"<small>(?:Checksum|Seal) <code>([0-9a-f]{32})</code>",
    ".md": rb"(?m)^\*\*.* UTC\. (?:Checksum|Seal) ([0-9a-f]{32})$",
    ".json": rb'\n "signature": \{\n(?:  .*\n)*?  "seal": "([0-9a-f]{32})"',
}


def author(path: Path) -> Author:
    """By the hashes in its folder's report.json, else by its own checksum, else by a receipt, else by its looks."""
    digest, hashes = sha256_of(path), listed_hashes(path.parent)
    if path.name in hashes:
        return "biastui" if hashes[path.name] == digest else "edited"
    if (opening := _OPENINGS.get(path.suffix.lower())) is None:
        return "someone else"
    content = path.read_bytes()
    if stated := _CHECKSUM.match(content):
        return "biastui" if with_checksum(b"{" + content[stated.end() :]) == content else "edited"
    if receipts := _receipts(path):
        return "biastui" if digest in receipts else "edited"
    if not re.match(opening, content, re.DOTALL):
        return "someone else"
    if path.name == names.JSON and hashes:  # The report.json of a folder from before there were checksums.
        return "biastui" if msgspec.json.format(content, indent=1) + b"\n" == content else "edited"
    return "probably biastui"


def listed_hashes(folder: Path) -> dict[str, str]:
    """The hashes of the files of the export in this folder; none where there is no export."""
    try:
        return msgspec.json.decode((folder / names.JSON).read_bytes(), type=_Report).manifest.hashes
    except (OSError, ValueError, RecursionError):
        return {}


def seal_on(path: Path) -> str | None:
    """The seal of the signature in one of biastui's files."""
    pattern = _SEALS.get(path.suffix.lower())
    found = re.search(pattern, path.read_bytes()) if pattern else None
    return found[1].decode() if found else None


def with_checksum(report: bytes) -> bytes:
    """A report.json that begins with the SHA-256 of the rest of itself, since no other file holds its hash."""
    return b'{\n "sha256": "%s",%s' % (hashlib.sha256(report).hexdigest().encode(), report.removeprefix(b"{"))


def keep_receipt(path: Path, content: bytes) -> None:
    """Remember a file that is about to be written on its own, and so has no report.json to vouch for it."""
    digests = {*_receipts(path), hashlib.sha256(content).hexdigest()}
    with suppress(InputError), write_whole(_receipt_file(path), 0o600) as file:  # Without one, a copy is kept.
        file.write("\n".join(digests).encode())


class _Manifest(msgspec.Struct):
    biastui_version: str
    hashes: dict[str, str]


class _Report(msgspec.Struct):
    manifest: _Manifest


def _receipts(path: Path) -> list[str]:
    try:
        return _receipt_file(path).read_text("ascii", "replace").split()
    except OSError:
        return []


def _receipt_file(path: Path) -> Path:
    return data_folder() / "exported" / hashlib.sha256(bytes(path.parent.resolve() / path.name)).hexdigest()
