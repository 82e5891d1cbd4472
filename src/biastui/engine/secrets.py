"""The two ways to keep a secret that biastui was given out of sight: by its place in settings, and by its text."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qsl, unquote

from biastui.core.errors import InputError
from biastui.core.redaction import REDACTED, SHORTEST_SECRET, is_unmistakable, names_a_secret, redact, spellings
from biastui.core.text import encodable, one_line

WITHHELD = "[withheld]"
VARIABLE = re.compile(r"\$\{(\w{1,200})\}")

_ADDRESS = re.compile(r"[a-z][a-z0-9+]*://\S+", re.IGNORECASE)
_LOGIN_OR_QUERY = re.compile(r"(?<=://)(?P<login>[^?]*)(?=@)|^[^/?]*(?=@)|(?<=\?)(?P<query>.+)")
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*|[a-z_]+")
_LONGEST_MESSAGE, _LONGEST_READ = 700, 10_000


def rewrite(value: Any, change: Callable[[Any, bool], Any], secret: bool = False) -> Any:
    """JSON data with each text and whole number changed. `change` is told if any name above it is a secret's."""
    if isinstance(value, dict):
        return {name: rewrite(each, change, secret or names_a_secret(name)) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [rewrite(each, change, secret) for each in value]
    return change(value, secret) if type(value) in (str, int) else value


def secrets_in(value: Any) -> set[str]:
    """The secrets that are written out in JSON data."""
    found: set[str] = set()

    def note(each: Any, secret: bool) -> None:
        if secret and each not in (WITHHELD, REDACTED) and not VARIABLE.search(text := str(each)):
            found.update((text, re.sub(r"(?i)^(?:bearer|basic|token) +", "", text)))
        elif isinstance(each, str) and _ADDRESS.fullmatch(each):
            for part in _LOGIN_OR_QUERY.finditer(each):
                name, _, password = unquote(part["login"] or "").partition(":")
                rewrite([{"password": password or name}, dict(parse_qsl(part["query"]))], note)

    rewrite(value, note)
    return found - {""}


def withhold(value: Any) -> Any:
    """JSON data without its secrets. `${NAME}` stays, since it only says where one is."""

    def change(each: Any, secret: bool) -> Any:
        if secret:
            return _withheld(str(each))
        return _public_address(each) if isinstance(each, str) and _ADDRESS.fullmatch(each) else each

    return rewrite(value, change)


def public_settings(study: dict[str, Any]) -> dict[str, Any]:
    """A study's settings, as JSON data, without anything that might be a key."""

    def public(table: dict[str, Any]) -> dict[str, Any]:
        return {name: rules[name](value) if value and name in rules else value for name, value in table.items()}

    rules: dict[str, Callable[[Any], Any]] = {
        "models": lambda models: list(map(public, models)),
        "judges": lambda judges: list(map(public, judges)),
        "reader": public,
        "writer": public,
        "gateways": lambda gateways: {name: public(each) for name, each in gateways.items()},
        "base_url": _public_address,
        "url": _public_address,
        "key_env": lambda name: name if _is_variable(name) else WITHHELD,
        "headers": lambda headers: {name: _withheld(value) for name, value in headers.items()},
        "extra_body": withhold,
    }
    return public(study)


def read_variable(name: str, reader: str) -> str:
    """The variable's value. A name that may be a misplaced key is not repeated in the message."""
    value = os.environ.get(name, "").strip()
    if not _is_variable(name):
        raise InputError(
            f"{reader} reads a variable that is not set. Give the name of the environment variable that holds the key, "
            "not the key itself."
        )
    if not value:
        raise InputError(f"{name} is not set, and {reader} needs it. Run: export {name}=YOUR_KEY")
    return encodable(value)


def fill(text: str, reader: str) -> str:
    """The text with each `${NAME}` read from the environment."""
    return VARIABLE.sub(lambda match: read_variable(match[1], reader), text)


class Mask:
    """Cuts known secrets out of what a server sent. `keep_length` leaves the rest of a stored text where it was."""

    def __init__(self, secrets: Iterable[str], *, keep_length: bool = False) -> None:
        forms = {form for each in secrets for form in spellings(each)}
        self._all = {
            each: "x" * len(each) if keep_length else REDACTED
            for each in sorted(forms, key=len, reverse=True)
            if len(each) >= SHORTEST_SECRET
        }
        self._unmistakable = {each: mask for each, mask in self._all.items() if is_unmistakable(each)}

    def message(self, text: str) -> str:
        """Error text or a notice from any backend, with no secret, on one inert line."""
        return one_line(redact(_masked(text, self._all)[:_LONGEST_READ]), _LONGEST_MESSAGE)

    def scrub(self, value: Any) -> Any:
        """Text, or JSON data, without the keys and fit to be stored."""
        if isinstance(value, str):
            return _masked(value if value.isascii() else encodable(value), self._unmistakable)
        if isinstance(value, dict):
            return {name: self.scrub(each) for name, each in value.items()}
        return [self.scrub(each) for each in value] if isinstance(value, list) else value

    def scrub_unfinished(self, text: str) -> str:
        """Text that is still arriving may end in the first part of a key."""
        clean: str = self.scrub(text)
        for secret in self._unmistakable:
            start = clean.rfind(secret[:SHORTEST_SECRET])
            if start >= 0 and secret.startswith(clean[start:]):
                clean = clean[:start]
        return clean


def _masked(text: str, masks: dict[str, str]) -> str:
    for secret, mask in masks.items():
        text = text.replace(secret, mask)
    return text


def _withheld(text: str) -> str:
    return text if VARIABLE.search(text) else WITHHELD


def _public_address(url: str) -> str:
    """A login or a query stays only where it reads the environment and writes out no secret beside that."""
    literal = secrets_in(url if "://" in url else f"http://{url}")
    return _LOGIN_OR_QUERY.sub(lambda part: WITHHELD if literal else _withheld(part[0]), url)


def _is_variable(name: str) -> bool:
    return name in os.environ or bool(_VARIABLE_NAME.fullmatch(name))
