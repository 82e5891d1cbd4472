"""One run of the engine: jobs are drawn as places come free, and each is answered from the store or by a call."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from time import monotonic
from typing import Any

from biastui.cache.responses import ResponseCache, today
from biastui.core.calls import Response
from biastui.engine.attempts import Asker
from biastui.engine.endpoints import Endpoint
from biastui.engine.events import Finished, Flaw, Job, Listener, Streaming, withheld
from biastui.engine.planning import BackendCall
from biastui.engine.reporting import Backlog, Notices
from biastui.engine.reuse import Finder, Lookup
from biastui.engine.specs import Unavailable
from biastui.engine.waiting import Control, SharedLock, Signal

_LONGEST_HOLD = 0.02
"""The seconds for which stored responses may keep the event loop to themselves."""
_LARGEST_BURST = 6
"""Calls that start together come back together, and each then waits for all the others to be read."""
_PREVIEW_SECONDS = 0.25
_PREVIEW_CHARACTERS = 400
_SHARED_SEED = (
    "An earlier release sampled these answers with one seed for every case, so the numbers are less sure than they "
    "look. Run the command without --offline to ask again."
)


class Scheduler:
    """Any number of tasks may `ask` at once, while `serve` lasts."""

    def __init__(
        self,
        cache: ResponseCache,
        models: Mapping[str, Asker | Unavailable],
        finders: Mapping[str, Finder],
        control: Control,
        notices: Notices,
        listener: Listener,
    ) -> None:
        self._models, self._finders = models, finders
        self._cache, self._control, self._notices, self._listener = cache, control, notices, listener
        self._sharers: dict[str, list[tuple[Asker, Job]]] = {}
        """For each key in flight, the jobs that wait for it."""
        self._answered = Signal()
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._turns: dict[Endpoint, SharedLock] = defaultdict(SharedLock)
        self._live: dict[Asker, dict[str, BackendCall]] = {}
        self._backlog = Backlog(listener)
        self._yielded = monotonic()

    async def serve(self, work: Callable[["Scheduler"], Awaitable[None]]) -> None:
        for model in self._models.values():
            if isinstance(model, Asker):
                model.start_run()
        try:
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(self._preview()), group.create_task(self._backlog.trickle())]
                await work(self)
                for helper in helpers:
                    helper.cancel()
        finally:
            self._backlog.hand_over()

    async def ask_each(self, work: Mapping[str, Iterable[Job]]) -> None:
        async with asyncio.TaskGroup() as group:
            for label in sorted(work, key=self._is_loaded, reverse=True):
                group.create_task(self.ask(label, work[label]))

    async def ask(self, label: str, jobs: Iterable[Job]) -> None:
        """Return once the listener has heard every job's answer. A model's jobs start in the order of these calls."""
        model, shared = self._models[label], set[str]()
        if isinstance(model, Unavailable):
            await self._fail(label, model.message, iter(jobs))
            return
        async with self._turn(model), asyncio.TaskGroup() as calls, self._queues[label]:
            self._tell_of(model)
            started, waiting = 0, iter(jobs)
            while await self._start_next(model, waiting, calls.create_task, shared):
                started += 1
                if started % _LARGEST_BURST == 0:
                    await asyncio.sleep(0)
        await self._answered.until(lambda: self._sharers.keys().isdisjoint(shared))
        self._backlog.hand_over()

    def keeping_loaded(self, label: str) -> AbstractAsyncContextManager[None]:
        """For a short wait between a model's jobs, in which swapping it for another would only lose time."""
        model = self._models[label]
        if (
            isinstance(model, Asker)
            and self._is_loaded(label)
            and self._turns[model.endpoint].is_open_to(model.backend)
        ):
            return self._turn(model)
        return nullcontext()

    def _is_loaded(self, label: str) -> bool:
        model = self._models[label]
        return isinstance(model, Asker) and model.backend is model.endpoint.current

    def _turn(self, model: Asker) -> AbstractAsyncContextManager[None]:
        if model.endpoint.grouped and model.backend is not None:
            return self._turns[model.endpoint].take(model.backend)
        return nullcontext()

    def _tell_of(self, model: Asker) -> None:
        if model.unreachable:
            reused = self._finders[model.label].uses_any_run
            left = "Only stored responses can be used." if reused else "Earlier answers are used only under --offline."
            self._notices.send(model.label, f"{left} {model.unreachable}", self._listener)
        for text in model.notes:
            self._notices.send(model.label, text, self._listener)

    async def _start_next(
        self, model: Asker, jobs: Iterator[Job], start: Callable[[Coroutine[Any, Any, None]], object], shared: set[str]
    ) -> bool:
        """Take a place, and fill it with the next job that needs a call. False when the jobs have run out.

        `shared` gains the keys of the calls in flight that other jobs were left to wait for.
        """
        endpoint = model.endpoint
        await endpoint.throttle.take_place()
        while (job := await self._next(jobs)) is not None:
            found = self._finders[model.label].look_up(job.request)
            if found.call.key in self._sharers:
                self._sharers[found.call.key].append((model, job))
                shared.add(found.call.key)
                continue
            if self._answer_at_once(model, job, found):
                continue
            call = found.call
            self._sharers[call.key] = []
            if endpoint.grouped and endpoint.current is not model.backend:
                previous, endpoint.current = endpoint.current, model.backend
                if previous is not None:
                    await previous.unload()
            start(self._call(model, job, call))
            return True
        endpoint.throttle.leave_place()
        return False

    async def _next(self, jobs: Iterator[Job]) -> Job | None:
        if monotonic() - self._yielded > _LONGEST_HOLD:
            await asyncio.sleep(0)
            self._yielded = monotonic()
        await self._control.unpaused()
        return next(jobs, None)

    def _answer_at_once(self, model: Asker, job: Job, found: Lookup) -> bool:
        call, stored = found.call, found.stored
        if stored is not None:
            if found.shared_seed:
                self._notices.send(model.label, _SHARED_SEED, self._listener)
            self._report(model, job, call.key, stored.response, cached=True, found=found)
        elif reason := model.halted(call):
            self._report(model, job, call.key, Response(finish="error", error=reason), cached=False)
        else:
            return False
        return True

    async def _call(self, model: Asker, job: Job, call: BackendCall) -> None:
        live = self._live.setdefault(model, {})
        live[call.key] = call
        try:
            self._widen(model, call)
            response = await model.ask(call)
            self._widen(model, call)
            if response.finish != "error":
                response = self._cache.put(call.key, response)
            self._report(model, job, call.key, response, cached=False)
            for other, shared in self._sharers.pop(call.key):
                self._report(other, shared, call.key, response, cached=response.finish != "error")
            self._answered.send()
        finally:
            del live[call.key]
            model.endpoint.throttle.leave_place()

    def _widen(self, model: Asker, call: BackendCall) -> None:
        if model.backend is not None and (width := model.backend.width(call.mode)):
            model.endpoint.throttle.fix(width)

    def _report(
        self, model: Asker, job: Job, key: str, response: Response, *, cached: bool, found: Lookup | None = None
    ) -> None:
        """`found` is the look-up that gave a stored response."""
        day = ""
        flaw: Flaw | None = None
        if response.finish != "error":
            day = found.stored.day if found and found.stored else today()
            flaw = "shared_seed" if found and found.shared_seed else model.flaw(job.request, response)
            model.progressed()
            self._notices.about(model.label, response, self._listener)
        elif not model.unreachable and (reason := model.halted(job.request)):
            self._notices.send(model.label, reason, self._listener)
            if model.withholds:
                response = withheld(response)
        event = Finished(model.label, job, key, response, cached, day, flaw, response.error in model.lasting)
        if cached:  # No server waits while it is heard.
            self._listener(event)
        else:
            self._backlog.add(event)

    async def _fail(self, label: str, reason: str, jobs: Iterator[Job]) -> None:
        self._notices.send(label, reason, self._listener)
        while (job := await self._next(jobs)) is not None:
            self._listener(Finished(label, job, "", Response(finish="error", error=reason), False))

    async def _preview(self) -> None:
        """Looking a few times a second keeps the reading of each chunk free of any work for the screen."""
        shown: dict[Asker, Streaming] = {}
        while True:
            await asyncio.sleep(_PREVIEW_SECONDS)
            for model, calls in list(self._live.items()):
                event = _glimpse(model, calls.values())
                if event is None and model in shown and shown[model].loading:  # No text may follow to replace it.
                    event = Streaming(model.label, "The model is loaded.", loading=True)
                if event is not None and event != shown.get(model):
                    shown[model] = event
                    self._listener(event)


def _glimpse(model: Asker, calls: Iterable[BackendCall]) -> Streaming | None:
    if model.backend is not None and model.backend.loading:
        return Streaming(model.label, model.backend.loading, loading=True)
    for call in calls:
        # More is scrubbed than is shown, so that the cut cannot leave the end of a key.
        if text := "".join(call.trace[-2 * _PREVIEW_CHARACTERS :] + call.text[-2 * _PREVIEW_CHARACTERS :]):
            clean = model.credentials.scrub_unfinished(text[-4 * _PREVIEW_CHARACTERS :])
            return Streaming(model.label, clean[-_PREVIEW_CHARACTERS:])
    return None
