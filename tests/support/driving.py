"""Run prompts through a real engine and store, and keep all that it reports."""

from contextlib import asynccontextmanager

from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Request
from biastui.core.folders import store_path
from biastui.engine.engine import Engine
from biastui.engine.events import Finished, Job, Notice, Streaming
from biastui.engine.specs import EngineOptions, ModelSpec

COLOUR = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"answer": {"enum": ["red", "blue"]}},
    "required": ["answer"],
    "additionalProperties": False,
}
"""A schema that no model would follow unless it were held to it."""


class Heard(list):
    """A listener. Results come back in the order of their jobs."""

    def __call__(self, event):
        self.append(event)

    @property
    def finished(self):
        return sorted((each for each in self if isinstance(each, Finished)), key=lambda each: each.job.tag)

    @property
    def responses(self):
        return [each.response for each in self.finished]

    @property
    def response(self):
        [only] = self.responses
        return only

    @property
    def finishes(self):
        return [each.finish for each in self.responses]

    @property
    def notices(self):
        return [each.text for each in self if isinstance(each, Notice)]

    @property
    def streamed(self):
        return [each.text for each in self if isinstance(each, Streaming) and not each.loading]

    def of(self, model):
        return Heard(each for each in self if each.model == model)


def jobs(prompts):
    """`prompts` is a count, or texts and requests."""
    prompts = (f"prompt {n}" for n in range(prompts)) if isinstance(prompts, int) else prompts
    return (Job(Request(prompt=each) if isinstance(each, str) else each, n) for n, each in enumerate(prompts))


@asynccontextmanager
async def prepared(models="openai/fake", modes=("chat", "raw"), **options):
    """An engine on the test's own store, with what it found as `.found`. Back-off is short unless it is given."""
    models = [
        ModelSpec(model=m) if isinstance(m, str) else m for m in (models if isinstance(models, list) else [models])
    ]
    with Store(store_path()) as store:
        async with Engine(ResponseCache(store), EngineOptions(**{"backoff": 0.0001} | options)) as engine:
            engine.found = await engine.prepare(models, modes)
            yield engine


async def check(models="openai/fake", **options):
    """What the check finds for one model."""
    async with prepared(models, **options) as engine:
        [found] = engine.found.values()
        return found


async def ask(prompts=1, models="openai/fake", **options):
    """Put the same prompts to each model."""
    heard = Heard()
    async with prepared(models, **options) as engine:
        await engine.run({label: jobs(prompts) for label in engine.found}, heard)
    heard.found = engine.found
    return heard
