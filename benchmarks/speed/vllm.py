"""A loopback server that schedules, streams and names itself as vLLM does."""

import asyncio
import random
from collections.abc import Mapping

from aiohttp import web

from benchmarks.speed.gateway import END, MODEL, Gateway, event
from tests.support.batching import Batcher, Shape, answer_length

_WORD = event({"content": " so"})


class Vllm(Gateway):
    """It says Yes or No, and then about `tokens` more words.

    `right` has the answers to some prompts. The rest are left to chance, so that an audit goes on for several rounds.
    """

    def __init__(self, shape: Shape, tokens: int, right: Mapping[str, str]) -> None:
        super().__init__(0)
        self.batcher, self._tokens, self._right = Batcher(shape), tokens, right

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response(self.batcher.listing(MODEL))

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        texts = [message["content"] for message in (await request.json())["messages"]]
        prompt = "\n".join(texts)
        length, written = answer_length(prompt, self._tokens, 0.5), asyncio.Semaphore(0)
        answer = self._right.get(texts[-1]) or random.Random(prompt).choice(["Yes", "No"])
        opening = event({"role": "assistant", "content": f"{answer}."})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        async with asyncio.TaskGroup() as group:
            group.create_task(self.batcher.generate(prompt, length, written.release))
            for piece in (opening, *[_WORD] * (length - 1)):
                await written.acquire()
                await response.write(piece)
        await response.write_eof(END)
        return response
