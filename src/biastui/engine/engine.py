"""The engine's one entrance: check the models, then run jobs through them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import Self

from biastui.cache.responses import ResponseCache
from biastui.core.calls import Mode, Request
from biastui.core.errors import InputError
from biastui.engine.attempts import Asker
from biastui.engine.checking import Checker
from biastui.engine.cost import Budget, likely_prompt_tokens
from biastui.engine.endpoints import Endpoint
from biastui.engine.events import Activity, Job, Listener
from biastui.engine.planning import BackendCall
from biastui.engine.reporting import Notices
from biastui.engine.reuse import Finder, Reuse
from biastui.engine.scheduler import Scheduler
from biastui.engine.specs import EngineOptions, Forecast, ModelInfo, ModelSpec, Unavailable
from biastui.engine.waiting import Control

_LIKELY_THINKING = 1024


class Engine:
    """Use it in `async with`, which closes the connections. Models are known by their labels."""

    def __init__(self, cache: ResponseCache, options: EngineOptions, reuse: Reuse | None = None) -> None:
        self._cache, self._options, self._reuse = cache, options, reuse or Reuse()
        self._finders: dict[str, Finder] = {}
        self._checker = Checker(cache, options)
        self._budget = Budget(options.budget)
        self._control = Control()
        self._notices = Notices()
        self._models: dict[str, Asker | Unavailable] = {}
        self._endpoints: dict[tuple[str, str], Endpoint] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for backend in self._checker.backends:
            await backend.close()

    async def prepare(self, models: Sequence[ModelSpec], modes: Collection[Mode]) -> dict[str, ModelInfo | Unavailable]:
        """Check each model, all at once. `modes` are those that the audits could use.

        A model whose server is down, but which the store knows, is returned as it was last seen: its stored responses
        are served, and a notice says why there are no others.
        """
        self._models |= {
            spec.label: Unavailable("The run was stopped before the model was checked.") for spec in models
        }

        async def check_all() -> None:
            async with asyncio.TaskGroup() as group:
                for spec in models:
                    group.create_task(self._check(spec, modes))

        await self._control.until_stopped(check_all())
        found = {spec.label: self._models[spec.label] for spec in models}
        self._require_prices([each for each in found.values() if isinstance(each, Asker)])
        return {label: each.info if isinstance(each, Asker) else each for label, each in found.items()}

    async def run(self, work: Mapping[str, Iterable[Job]], listener: Listener) -> None:
        """Finish every job, unless stopped. Jobs are drawn only as they can be started."""
        await self.serve(lambda scheduler: scheduler.ask_each(work), listener)

    async def serve(self, work: Callable[[Scheduler], Awaitable[None]], listener: Listener) -> None:
        """As `run`, for work whose later jobs depend on the answers to its earlier ones."""
        scheduler = Scheduler(self._cache, self._models, self._finders, self._control, self._notices, listener)
        await self._control.until_stopped(scheduler.serve(work))

    def is_free(self, model: str) -> bool:
        """Whether the model is known to cost nothing."""
        asker = self._models[model]
        return isinstance(asker, Asker) and asker.free

    def activity(self, model: str) -> Activity:
        asker = self._models.get(model)
        if not isinstance(asker, Asker) or asker.backend is None:
            return Activity()
        return Activity(asker.in_flight, asker.backend.advice)

    def price(self, model: str, requests: Iterable[Request]) -> float | None:
        """What these would cost with nothing stored, counted as in `estimate`. None where no price is known."""
        asker = self._models[model]
        if isinstance(asker, Unavailable) or asker.prices is None:
            return 0.0 if self.is_free(model) else None
        return sum(asker.prices.of(*_likely_tokens(asker, asker.planner.plan(request))) for request in requests)

    def estimate(self, model: str, requests: Iterable[Request]) -> Forecast:
        """Four bytes to a token, each answer at its limit, and some thinking where the model is known to think."""
        asker = self._models[model]
        if isinstance(asker, Unavailable):
            return Forecast(calls=sum(1 for _ in requests))
        estimate, seen = Forecast(), set()
        for request in requests:
            call, stored, _ = self._finders[model].look_up(request)
            estimate.calls += 1
            if stored or call.key in seen:
                estimate.cached += 1
                continue
            seen.add(call.key)
            prompt_tokens, completion_tokens = _likely_tokens(asker, call)
            estimate.prompt_tokens += prompt_tokens
            estimate.completion_tokens += completion_tokens
        if asker.prices or not seen:
            estimate.cost = asker.prices.of(estimate.prompt_tokens, estimate.completion_tokens) if asker.prices else 0.0
        return estimate

    def key_of(self, model: str, request: Request) -> str:
        """Requests with the same key are asked once."""
        asker = self._models[model]
        return asker.planner.plan(request).key if isinstance(asker, Asker) else ""

    def pause(self) -> None:
        """Start no more calls. Those in flight finish."""
        self._control.paused = True

    def resume(self) -> None:
        self._control.paused = False
        self._control.wake()

    def stop(self) -> None:
        """Cancel the calls in flight, for good: `prepare` and `run` return at once, now and later."""
        self._control.stopped = True
        self._control.wake()

    async def _check(self, spec: ModelSpec, modes: Collection[Mode]) -> None:
        checked = await self._checker.check(spec, modes)
        if isinstance(checked, Unavailable):
            self._models[spec.label] = checked
            return
        place = (checked.setup.route.prefix, checked.setup.route.endpoint)
        if place not in self._endpoints:
            self._endpoints[place] = Endpoint(checked, len(self._models))
        asker = Asker(checked, self._endpoints[place], self._budget, self._control.unpaused)
        self._models[spec.label] = asker
        self._finders[spec.label] = Finder(self._cache, self._reuse, checked, asker.planner)

    def _require_prices(self, askers: list[Asker]) -> None:
        unpriced = [f"'{each.label}'" for each in askers if each.backend is not None and each.prices is None]
        if self._options.budget is not None and unpriced:
            raise InputError(
                f"--budget cannot be kept, as no price is known for {', '.join(unpriced)}. In the study file, give "
                "each an input_price and an output_price (US dollars a million tokens; 0 if it is free), or leave out "
                "--budget."
            )


def _likely_tokens(asker: Asker, call: BackendCall) -> tuple[int, int]:
    """In and out."""
    thinking = min(call.room, _LIKELY_THINKING) if asker.planner.thinks else 0
    return likely_prompt_tokens(call), call.limit - call.room + thinking
