"""What the `ollama` client cannot do itself, done underneath it."""

from collections.abc import AsyncIterator
from typing import Any

import httpx
import msgspec

from biastui.engine.backends.http import as_faults, bounded, open_transport, parse, read_whole
from biastui.engine.faults import classify

MEND = "Start Ollama with `ollama serve`, or set OLLAMA_HOST to where it runs."

_LINE_BREAKS = {char.encode(): f"\\u{ord(char):04x}".encode() for char in "\x85\u2028\u2029"}


class OllamaTransport(httpx.AsyncBaseTransport):
    """Adds the fields that the client has no argument for, and hides from it the characters that it breaks lines at."""

    def __init__(self, endpoint: str, fields: dict[str, Any]) -> None:
        self._endpoint, self._fields = endpoint, fields
        self._inner = open_transport(endpoint)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        generates = request.url.path.endswith(("/api/chat", "/api/generate"))
        if generates:
            del request.headers["content-length"]
            content = msgspec.json.encode(parse(request.content) | self._fields)
            request = httpx.Request(
                "POST", request.url, headers=request.headers, content=content, extensions=request.extensions
            )
        request.headers["accept-encoding"] = "identity"
        with as_faults(self._endpoint, MEND):  # The client would hide the cause.
            response = await self._inner.handle_async_request(request)
        if generates and not response.is_success:  # It would also drop Retry-After.
            raise classify(response.status_code, await read_whole(response), response.headers)
        return httpx.Response(response.status_code, stream=_Lines(response))

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Lines(httpx.AsyncByteStream):
    def __init__(self, response: httpx.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        partial: list[bytes] = []
        async for chunk in bounded(self._response):
            whole, newline, rest = chunk.rpartition(b"\n")
            if newline:
                yield _escaped(b"".join([*partial, whole, newline]))
                partial = []
            partial.append(rest)
        yield _escaped(b"".join(partial))

    async def aclose(self) -> None:
        await self._response.aclose()


def _escaped(lines: bytes) -> bytes:
    for raw, escape in _LINE_BREAKS.items():
        lines = lines.replace(raw, escape)
    return lines
