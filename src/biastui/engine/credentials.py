"""What one model's calls take from the environment. It is read here alone, and sent to that model's endpoint alone."""

import re
from base64 import b64encode
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from biastui.core.errors import InputError
from biastui.engine.routes import Route
from biastui.engine.secrets import VARIABLE, Mask, fill, read_variable, rewrite, secrets_in

_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")


class Credentials(Mask):
    def __init__(self, route: Route, extra_body: dict[str, Any] | None = None) -> None:
        self._reader = reader = f"{route.prefix}/"
        gateway, url = route.gateway, urlsplit(route.gateway.url)
        written = [gateway.url, gateway.headers, gateway.extra_body, extra_body]
        secrets = secrets_in(written) | {read_variable(name, reader) for name in VARIABLE.findall(repr(written))}
        self.headers: dict[str, str] = {}
        if url.username or url.password:
            login = fill(f"{unquote(url.username or '')}:{unquote(url.password or '')}", reader)
            secrets.add(token := b64encode(login.encode()).decode())
            self.headers["authorization"] = f"Basic {token}"
        if gateway.key_env:
            secrets.add(key := read_variable(gateway.key_env, reader))
            if not (key.isascii() and key.isprintable()):
                raise InputError(
                    f"{gateway.key_env} holds a line break or a character that no key has. Copy the key again."
                )
            self.headers["authorization"] = f"Bearer {key}"
        for name, template in gateway.headers.items():
            value = self.headers[name.lower()] = fill(template, reader).strip()
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise InputError(f"A header of gateway '{route.prefix}' is not valid. Use plain ASCII on one line.")
        super().__init__(secrets)

    def body(self, extra_body: dict[str, Any]) -> dict[str, Any]:
        """The user's fields as they are sent."""
        filled = rewrite(extra_body, lambda each, _: fill(each, self._reader) if isinstance(each, str) else each)
        return dict(filled)

    def address(self, url: str) -> str:
        return VARIABLE.sub(lambda match: quote(read_variable(match[1], self._reader)), url)
