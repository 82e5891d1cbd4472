"""The one place that reads keys, and the scrubbing that keeps them out of all that is stored or shown."""

import os
import re
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from biastui.core.errors import InputError
from biastui.core.text import encodable, one_line
from biastui.engine.routes import Route

_MASK = "[redacted]"
_VARIABLE = re.compile(r"\$\{(\w{1,200})\}")
_SECRET_NAME = re.compile(r"auth|key|token(?!s)|secret|password|cookie|^sig|^code$", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_SHORTEST_IN_MESSAGES, _SHORTEST_IN_ANSWERS, _LONGEST_WORD = 4, 8, 12


def names_secret(name: str) -> bool:
    """Whether a header, query or body field of this name is taken to hold a credential."""
    return bool(_SECRET_NAME.search(name))


class Credentials:
    """One endpoint's headers. They are read from the environment, and sent to that endpoint alone."""

    def __init__(self, route: Route, extra_body: dict[str, Any] | None = None) -> None:
        self._prefix = route.prefix
        self._secrets: list[str] = []
        self.headers: dict[str, str] = {}
        gateway, url = route.gateway, urlsplit(route.gateway.url)
        if url.username or url.password:
            token = b64encode(f"{unquote(url.username or '')}:{unquote(url.password or '')}".encode()).decode()
            self._secrets += [token, unquote(url.password or url.username or "")]
            self.headers["authorization"] = f"Basic {token}"
        if gateway.key_env:
            self.headers["authorization"] = f"Bearer {self._read(gateway.key_env)}"
        for name, value in gateway.headers.items():
            self._add_header(name, value)
        fields = [*parse_qsl(url.query), *gateway.extra_body.items(), *(extra_body or {}).items()]
        self._secrets += [value for name, value in fields if names_secret(name) and isinstance(value, str)]
        forms = {form for each in self._secrets for form in (each, quote(each, safe=""), each.replace("/", r"\/"))}
        self._secrets = sorted((each for each in forms if len(each) >= _SHORTEST_IN_MESSAGES), key=len, reverse=True)
        # A stand-in key such as "none" or "anything" is also a word, which must stay in a model's answer.
        self._unmistakable = [
            each
            for each in self._secrets
            if len(each) > (_LONGEST_WORD if each.isalpha() else _SHORTEST_IN_ANSWERS - 1)
        ]

    def message(self, text: str) -> str:
        """A message that quotes a server, on one inert line."""
        return one_line(_masked(text, self._secrets), 700)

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
            start = clean.rfind(secret[:_SHORTEST_IN_MESSAGES])
            if start >= 0 and secret.startswith(clean[start:]):
                clean = clean[:start]
        return clean

    def _add_header(self, name: str, template: str) -> None:
        value = _VARIABLE.sub(lambda match: self._read(match[1]), template).strip()
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise InputError(f"A header of gateway '{self._prefix}' is not valid. Use plain ASCII on one line.")
        if names_secret(name):
            self._secrets.append(value.rpartition(" ")[2])
        self.headers[name.lower()] = value

    def _read(self, variable: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not value and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", variable):
            raise InputError(
                f"Gateway '{self._prefix}' reads a variable that is not set. Give the name of the environment variable "
                "that holds the key, not the key itself."
            )
        if not value:
            raise InputError(f"{self._prefix}/ needs a key, but {variable} is not set. Run: export {variable}=YOUR_KEY")
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{variable} holds a line break or a character that no key has. Copy the key again.")
        self._secrets.append(value)
        return value


def _masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, _MASK)
    return text
