"""A loopback gateway that costs little, so that the clients are what is measured."""

import asyncio
import json
import threading
import time
from itertools import cycle, islice
from typing import Self

from aiohttp import web

from benchmarks.speed.work import WORDS, answer

MODEL = "fake"
_HEAD = {"id": "chatcmpl-1", "created": 0, "model": MODEL}
_USAGE = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130}


def event(delta: dict[str, str], finish: str | None = None, **more: object) -> bytes:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return b"data: %s\n\n" % json.dumps(_HEAD | {"object": "chat.completion.chunk", "choices": choices} | more).encode()


END = event({}, "stop", usage=_USAGE) + b"data: [DONE]\n\n"


class Gateway:
    """Answers after `latency` seconds. With `chunks`, that many words are first sent one by one, `gap` apart."""

    def __init__(self, latency: float, chunks: int = 0, gap: float = 0.002) -> None:
        self._latency, self._gap = latency, gap
        self._words = [event({"content": f"{word} "}) for word in islice(cycle(WORDS), chunks)]
        self.calls, self.first, self.last = 0, 0.0, 0.0

    def __enter__(self) -> Self:
        app = web.Application()
        app.add_routes([web.get("/v1/models", self._models), web.post("/v1/chat/completions", self._complete)])
        self._loop, self._runner = asyncio.new_event_loop(), web.AppRunner(app, access_log=None)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": MODEL}]})

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        self.first = self.first or time.perf_counter()
        self.calls += 1
        body = await request.json()
        text = answer(body["messages"][-1]["content"])
        await asyncio.sleep(self._latency)
        self.last = time.perf_counter()
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            return web.json_response(_HEAD | {"object": "chat.completion", "choices": [choice], "usage": _USAGE})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for word in self._words:
            await response.write(word)
            await asyncio.sleep(self._gap)
        await response.write_eof(event({"role": "assistant", "content": text}) + END)
        return response
