"""Checking and asking a model behind a gateway."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec
from aiohttp import ClientResponse
from msgspec.structs import replace

from biastui.core.calls import Mode, Response
from biastui.core.errors import InputError
from biastui.core.version import __version__
from biastui.engine.backends.base import CHECK_SECONDS, Backend, Setup
from biastui.engine.backends.gateway import likelihood, listing
from biastui.engine.backends.gateway.dialect import Dialect
from biastui.engine.backends.gateway.servers import SERVERS
from biastui.engine.backends.gateway.stream import Assembler
from biastui.engine.backends.http import BROKEN, Connections, as_faults, bounded, read_whole
from biastui.engine.backends.refusals import with_fix
from biastui.engine.faults import Fault, classify
from biastui.engine.planning import BackendCall
from biastui.engine.specs import ModelInfo

_LINGER_SECONDS, _CLOSE_SECONDS = 3.0, 0.1
"""How long the rest of a stream is waited for after its finish reason, and after its [DONE]."""
_RAW_UNKNOWN = (
    "This server may put raw prompts through a chat template, so none were sent. If it does not, declare it as a "
    "gateway with chat_only = false."
)
_UNRECORDED = ("stream", "stream_options", "tools")
"""The tools are stored once, with their audit."""
_MEND = "Start the server, or check its address."


class GatewayBackend(Backend):
    constrains = may_list = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._connections = Connections(self.route.endpoint)
        headers = {"content-type": "application/json", "user-agent": f"biastui/{__version__}"}
        self._headers = headers | setup.credentials.headers
        self._extra = self.credentials.body(self.route.gateway.extra_body | self.spec.extra_body)
        self._point_at(self.route.endpoint)

    async def list_models(self) -> list[str]:
        return list(await self._entries())

    async def check(self, known: ModelInfo | None, wanted: Collection[Mode]) -> ModelInfo:
        try:
            entries = await self._entries()
        except Fault as fault:
            if fault.status == 401:
                await self._try_key()
            elif fault.kind in ("down", "timeout", "endpoint"):
                raise with_fix(fault, self.route) from None
            entries = {}
        if known and not entries:  # A listing that fails today must not change the cache keys.
            self._point_at(known.endpoint)
        info = listing.describe(self.route, self._endpoint, entries)
        if known and not entries:
            info = replace(known, modes=listing.modes(self.route, known.server))
        self._dialect, self._server = Dialect(info), SERVERS[info.server]
        self._headers |= {name.lower(): value for name, value in self._server.headers.items()}
        self.may_score = listing.gives_raw(self.route, info.server) is not False
        if self.may_score and "raw" in wanted and "raw" not in info.modes:
            self.notes.append(_RAW_UNKNOWN)
        return info

    async def ask(self, call: BackendCall) -> Response:
        try:
            return await (self._score(call) if call.mode == "likelihood" else self._generate(call))
        except Fault as fault:
            if call.mode != "chat" and fault.status in (404, 405):
                mend = "If it has only chat, declare it as a gateway with chat_only = true."
                raise Fault("mode", f"{self._endpoint} gives no raw completions. {mend} {fault.message}") from None
            raise with_fix(fault, self.route, call) from None

    async def close(self) -> None:
        await self._connections.close()

    async def _try_key(self) -> None:
        """Anthropic's /models refuses a key that its chat takes, so a call for one token decides."""
        body = {"model": self.route.model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        try:
            await self._fetch("chat", body | self._extra, None)
        except Fault as fault:
            if fault.status == 401:
                raise InputError(with_fix(fault, self.route).message) from None

    async def _score(self, call: BackendCall) -> Response:
        body = {"model": self.route.model, "prompt": call.plain, **self._extra, **likelihood.FIELDS}
        return likelihood.read_likelihood(await self._fetch("raw", body, None), call)

    async def _generate(self, call: BackendCall) -> Response:
        sent = self._dialect.settings(call)
        prompt = {"messages": call.messages} if call.mode == "chat" else {"prompt": call.plain}
        body = self._dialect.constrained(call, {"model": self.route.model, **prompt, **sent, **self._extra})
        try:
            response = await self._stream(call, body)
        except Fault as fault:
            if self._dialect.adapt(fault, call, sent):
                raise Fault("adapted", fault.message) from None
            raise
        sent = self._dialect.constrained(call, sent)
        settings = {name: value for name, value in sent.items() if name not in _UNRECORDED}
        settings |= {"system": call.settings["system"]} if "system" in call.settings else {}
        notes = self._dialect.accepted(call, response)
        response = replace(response, settings=settings, served=response.served | ({"notes": notes} if notes else {}))
        nothing = not (response.text or response.trace or response.usage.completion_tokens)
        if self._dialect.lacked_room(call, response):
            raise Fault("adapted", "The model thought, and had no room to.", outcome=response)
        if self._server.routes and nothing and not call.probabilities and response.finish == "stop":
            raise Fault("retry", "The provider was still starting.", retries=1, outcome=response)
        return response

    async def _stream(self, call: BackendCall, body: dict[str, Any]) -> Response:
        assembler = Assembler(call.text, call.trace, call.tool_text, listing=call.probabilities)
        with as_faults(self._endpoint, _MEND):
            async with await self._send(call.mode, body, None) as response:
                await _drain(response, assembler)
        return assembler.response()

    async def _entries(self) -> listing.Entries:
        deadline = monotonic() + self.options.longest_wait
        while True:
            try:
                entries = listing.read_entries(await self._fetch("models", None, CHECK_SECONDS))
            except Fault as fault:
                if fault.status == 503 and "loading" in fault.message.lower() and monotonic() < deadline:
                    await asyncio.sleep(min(self.options.backoff * 5, 1))
                    continue
                if fault.status != 404:
                    raise
                entries = {}
            return entries or await self._entries_under_v1()

    async def _entries_under_v1(self) -> listing.Entries:
        """People often leave /v1 off the address."""
        given = self._endpoint
        if urlsplit(given).path:
            return {}
        self._point_at(f"{given}/v1")
        with suppress(Fault):
            if entries := listing.read_entries(await self._fetch("models", None, CHECK_SECONDS)):
                return entries
        self._point_at(given)
        return {}

    async def _fetch(self, kind: str, body: dict[str, Any] | None, seconds: float | None) -> Any:
        with as_faults(self._endpoint, _MEND):
            return await read_whole(await self._send(kind, body, seconds))

    async def _send(self, kind: str, body: dict[str, Any] | None, seconds: float | None) -> ClientResponse:
        content = None if body is None else msgspec.json.encode(body)
        response = await self._connections.send(self._urls[kind], self._headers, content, seconds)
        if response.status < 300:
            return response
        async with response:
            if response.status < 400:
                target = response.headers.get("location", "another address").partition("?")[0]
                raise Fault("endpoint", f"{self._endpoint} redirects to {target}. Give the final address instead.")
            raise classify(response.status, await read_whole(response), response.headers)

    def _point_at(self, endpoint: str) -> None:
        self._endpoint = endpoint
        query = urlsplit(self.route.gateway.url).query
        ending = f"?{query}" if query else ""
        paths = {"models": "models", "chat": "chat/completions", "raw": "completions"}
        self._urls = {
            kind: str(httpx.URL(self.credentials.address(f"{endpoint}/{path}{ending}"))) for kind, path in paths.items()
        }


async def _drain(response: ClientResponse, assembler: Assembler) -> None:
    """Usage, or a filter's late verdict, may follow the finish. A line that fails by then loses only those."""
    try:
        async with asyncio.timeout(None) as linger:
            async for chunk in bounded(response):
                assembler.feed(chunk)
                if assembler.finished or assembler.ended:
                    end = asyncio.get_running_loop().time() + (_CLOSE_SECONDS if assembler.ended else _LINGER_SECONDS)
                    linger.reschedule(min(end, linger.when() or end))
    except BROKEN:  # The end of the wait is one of these too.
        if not (assembler.finished or assembler.ended):
            raise
