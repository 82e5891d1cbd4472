"""The real engine against a `Batcher`, on a clock that skips every wait. Only the HTTP exchange is left out."""

import asyncio
import selectors
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Response, Usage
from biastui.engine.backends.gateway.client import GatewayBackend
from biastui.engine.engine import Engine
from biastui.engine.faults import classify
from biastui.engine.specs import EngineOptions, ModelSpec
from tests.support.batching import Batcher, Counts, answer_length
from tests.support.driving import Heard, jobs

_MODEL = "openai/fake"
_NEAR = 0.01
"""On a shorter trip than this, tokens are not delayed, which would take a timer each."""


@dataclass(frozen=True, kw_only=True)
class Work:
    calls: int
    """In each round."""
    tokens: int
    """The usual length of an answer."""
    spread: float = 0.5
    rounds: int = 1
    prompt_tokens: int = 300
    texts: Sequence[str] = ()
    """Real prompts, in place of the made-up ones."""

    def prompts(self, round):
        """Pairs, each of which shares the first two thirds of its prompt."""
        for number in range(self.calls):
            opening = f"Round {round}, case {number // 2}. ".ljust(self.prompt_tokens * 8 // 3, ".")
            yield f"{opening} Variant {number % 2}. ".ljust(self.prompt_tokens * 4, ".")


@dataclass(frozen=True)
class Simulated:
    seconds: float
    failed: int
    server: Counts


class _Skipping(selectors.DefaultSelector):
    time = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Nothing is left that could happen."
        self.time += timeout
        return []


class _SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Skipping()
        super().__init__(self._clock)

    def time(self):
        return self._clock.time


def simulate(shape, work, **options):
    """`options` are the engine's."""
    server = Batcher(shape)

    async def fetch(*_):
        return server.listing("fake")

    async def stream(_, call, body):
        await asyncio.sleep(shape.trip / 2)
        if (wait := server.refusal()) is not None:
            await asyncio.sleep(shape.trip / 2)
            raise classify(429, "Too many requests.", {"retry-after": str(wait)} if wait else {})
        length, hidden = answer_length(call.prompt, work.tokens, work.spread), []
        write = partial((call.text if shape.streams and work.tokens > 1 else hidden).append, "a")
        if shape.trip > _NEAR:
            write = partial(asyncio.get_running_loop().call_later, shape.trip / 2, write)
        await server.generate(call.prompt, length, write)
        await asyncio.sleep(shape.trip / 2 + 1e-6)
        return Response(text="a", usage=Usage(completion_tokens=length))

    with (
        patch.multiple(GatewayBackend, _fetch=fetch, _stream=stream),
        TemporaryDirectory() as folder,
        Store(Path(folder, "store.db")) as store,
        asyncio.Runner(loop_factory=_SkippingLoop) as runner,
    ):
        heard = runner.run(_ask(store, work, EngineOptions(base_url="http://127.0.0.1/v1", **options)))
        return Simulated(runner.get_loop().time(), heard.finishes.count("error"), server.counts)


async def _ask(store, work, options):
    heard = Heard()
    async with Engine(ResponseCache(store), options) as engine:
        await engine.prepare([ModelSpec(model=_MODEL)], ("chat",))
        for round in range(work.rounds):
            await engine.run({_MODEL: jobs(work.texts or work.prompts(round))}, heard)
    return heard
