"""A study's own calls, sent by the engine to a real model that is already loaded."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Request
from biastui.engine.engine import Engine
from biastui.engine.specs import EngineOptions, ModelSpec
from biastui.runs.live.plan import each_item, make_plan, modes_of
from biastui.runs.settings import load_settings
from tests.support.driving import Heard, jobs

AUDIT = "care"


class Pace(NamedTuple):
    seconds: float
    """For one scenario, as are the others."""
    calls: float
    written: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.calls:.0f} calls, {self.written:.0f} tokens written)"


def requests(model: str, ask: str, scenarios: int | None, audit: str = AUDIT) -> list[Request]:
    """In the order in which a run sends them."""
    settings = load_settings(None, {"models": model, "audits": audit, "ask": ask, "limit": scenarios})
    plan = make_plan(settings, lambda _: Path())
    return [planned.request(item, 0) for planned, item in each_item(plan, modes_of(plan))]


def pace(model: str, asked: Sequence[Request], scenarios: int) -> Pace:
    return asyncio.run(_pace(model, asked, scenarios))


async def _pace(model: str, asked: Sequence[Request], scenarios: int) -> Pace:
    """An unrelated call goes first, which loads the model and displaces the server's last prompt."""
    heard = Heard()
    with TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        async with Engine(ResponseCache(store), EngineOptions()) as engine:
            await engine.prepare([ModelSpec(model=model)], ("chat", "probabilities"))
            await engine.run({model: jobs([Request(prompt="Hello.", probabilities=True)])}, Heard())
            start = time.perf_counter()
            await engine.run({model: jobs(asked)}, heard)
            seconds = time.perf_counter() - start
    if errors := [each.error for each in heard.responses if each.finish == "error"]:
        raise SystemExit(errors[0])
    written = sum(each.usage.completion_tokens or 0 for each in heard.responses)
    return Pace(seconds / scenarios, len(asked) / scenarios, written / scenarios)
