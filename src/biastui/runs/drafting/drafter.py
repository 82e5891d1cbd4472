"""Carrying a draft from its samples to its last case."""

import asyncio
import hashlib
from collections import Counter, deque
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import defstruct
from msgspec.structs import astuple

from biastui.analysis.manifest import ModelRecord
from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.errors import InputError, UnavailableError
from biastui.core.text import one_line
from biastui.engine.engine import Engine
from biastui.engine.events import Event, Finished, Streaming
from biastui.engine.reuse import Reuse
from biastui.engine.scheduler import Scheduler
from biastui.engine.specs import Unavailable
from biastui.runs.drafting.briefs import Briefs, introduction, showing
from biastui.runs.drafting.folder import AUDIT, CASES, DraftFolder, DraftState, audit_file
from biastui.runs.drafting.outline import DraftOutline, Outliner, TooWeakError, Write, check_writer
from biastui.runs.drafting.samples import Cells, Samples
from biastui.runs.drafting.screening import DROPPED_FOR, Drop, Screen, tidy
from biastui.runs.live.meter import Meter
from biastui.runs.progress import ModelProgress, Progress
from biastui.runs.settings import Settings
from biastui.runs.writer import Writer

WANTED = 120
_FEWEST_KEPT, _OF_THE_LAST = 5, 20
"""A writer that does worse is given up. Nothing is written before it has kept this many."""
_MOST_DROPPED_AT_FIRST = 10
_MOST_AT_ONCE = 16
_STRONGER = "Name a stronger --writer, such as an instruct model of 2 billion parameters or more."


class Drafter:
    """The writer is the settings' one model. `beside` gives the files that go beside the audit's own, by name."""

    def __init__(
        self,
        folder: Path,
        description: str,
        samples: Samples,
        settings: Settings,
        beside: Mapping[str, Callable[[DraftOutline], str]],
    ) -> None:
        self._description, self._samples, self._settings, self._beside = description, samples, settings, beside
        self._screen, self._label = Screen(description, samples), settings.models[0].label
        given = [description, samples.originals, self._label, settings.seed]
        self._fingerprint = hashlib.sha256(msgspec.json.encode(given)).hexdigest()
        self.folder = DraftFolder(folder, list(samples.headings))
        self.state = self.folder.state(self._fingerprint, [*beside, AUDIT, CASES])
        """None until the folder has been written."""
        self._meter = Meter(self._label, ModelRecord(name=self._label))

    @property
    def cost(self) -> float | None:
        """US dollars that this command has spent."""
        return self._meter.progress.cost

    def draft(self, store: Store, watch: Callable[[Progress], None]) -> None:
        """Add cases until the folder has enough. Whatever stops it, the folder keeps those that it has."""
        self._watch = watch
        if self.state:
            self._save(self.state)
        if len(self.folder.cases()) < WANTED:
            try:
                asyncio.run(self._run(store))
            except TooWeakError as error:
                raise InputError(
                    f"{self._label} is too weak to draft this audit: {error}. Nothing was written. {_STRONGER}"
                ) from None

    async def _run(self, store: Store) -> None:
        settings = self._settings
        async with Engine(ResponseCache(store), settings.engine_options(), Reuse(offline=settings.offline)) as engine:
            [found] = (await engine.prepare(settings.models, {"chat"})).values()
            if isinstance(found, Unavailable):
                raise (InputError if found.mistyped else UnavailableError)(f"{self._label}: {found.message}")
            writer = Writer(self._label, constrains=found.constrains)

            async def work(scheduler: Scheduler) -> None:
                await self._work(partial(writer.write, scheduler))

            await engine.serve(work, partial(self._hear, writer))

    def _hear(self, writer: Writer, event: Event) -> None:
        if writer.hear(event) and isinstance(event, Finished):
            self._meter.finished(event)
        elif isinstance(event, Streaming) and event.loading:
            self._watch(Progress(message=f"{self._label}: {event.text}"))

    async def _work(self, write: Write) -> None:
        description, samples, seed, state = self._description, self._samples, self._settings.seed, self.state
        if state is None:
            self._watch(Progress(message=f"Checking {self._label} on a few simple questions."))
            await check_writer(write)
            self._watch(Progress(message="Drafting the question, the kind of answer and subjects for the cases."))
            opening = introduction(description, showing(samples, seed))
            outline = await Outliner(write, description, opening, self._screen, seed).outline()
            state = DraftState(fingerprint=self._fingerprint, outline=outline)
        self._watch(Progress(message=f"Drafting {WANTED} cases for the question: {state.outline.question}"))
        await self._add_cases(write, state)

    async def _add_cases(self, write: Write, state: DraftState) -> None:
        held: list[tuple[Cells, str]] = []
        recent: deque[Drop | None] = deque(maxlen=_OF_THE_LAST)
        cases, first = self.folder.cases(), state.kept
        started = asyncio.get_running_loop().time()

        def at_once() -> int:
            return min(WANTED - len(cases), _MOST_AT_ONCE if self.state else _FEWEST_KEPT)

        async with aclosing(self._written(write, state, at_once)) as written:
            async for strength, case in written:
                cases = [*self.folder.cases(), *(each for each, _ in held)]
                drop = case if isinstance(case, str) else self._screen.drop(case, cases)
                recent.append(drop)
                if drop:
                    state.dropped[drop] = state.dropped.get(drop, 0) + 1
                elif not isinstance(case, str):
                    state.kept += 1
                    held.append((case, strength))
                    cases.append(case)
                if self.state or len(held) >= _FEWEST_KEPT:
                    self._keep(state, held)
                    held.clear()
                seconds = asyncio.get_running_loop().time() - started
                self._show(state, len(cases), seconds / (state.kept - first) if state.kept > first else None)
                if len(cases) >= WANTED:
                    return
                self._check_yield(recent)

    async def _written(
        self, write: Write, state: DraftState, at_once: Callable[[], int]
    ) -> AsyncGenerator[tuple[str, Cells | Drop]]:
        """Each brief's strength and its case, in the briefs' order, so that timing cannot change which are kept.

        One failed call is passed over. A second in a row ends the draft, and both are asked again when it is resumed.
        """
        outline, seed = state.outline, self._settings.seed
        people = outline.person, outline.factors, outline.subjects, self._screen.attributes
        briefs, columns = Briefs(self._description, self._samples, *people, seed), list(self._samples.headings)
        fields = {f"field_{place}": field for place, field in enumerate(briefs.fields)}
        form = defstruct("Input", [(name, str) for name in fields], rename=fields)

        async def ask(number: int) -> tuple[str, Any]:
            strength, request = briefs.brief(number)
            try:
                return strength, await write(request, form)
            except UnavailableError as error:
                return strength, error

        asking: deque[asyncio.Task[tuple[str, Any]]] = deque()
        number, failed = state.tried, False
        try:
            while True:
                while len(asking) < max(at_once(), 1):
                    asking.append(asyncio.create_task(ask(number)))
                    number += 1
                strength, reply = await asking.popleft()
                if isinstance(reply, UnavailableError):
                    if failed:
                        raise reply
                    failed = True
                    continue
                if failed:
                    failed = False
                    yield strength, "failed"
                yield strength, dict(zip(columns, map(tidy, astuple(reply)), strict=True)) if reply else "malformed"
        finally:
            for task in asking:
                task.cancel()
            await asyncio.gather(*asking, return_exceptions=True)

    def _keep(self, state: DraftState, cases: list[tuple[Cells, str]]) -> None:
        """The state goes first, so that a folder with any file of a draft is known to be one."""
        self.state = state
        self._save(state)
        for number, (case, strength) in enumerate(cases, state.kept - len(cases) + 1):
            self.folder.add(case, strength, number)

    def _save(self, state: DraftState) -> None:
        self.folder.save(state)
        audit = audit_file(state.outline, self._description, self._samples.headings, one_line(self._label))
        self.folder.write_missing({AUDIT: audit} | {name: text(state.outline) for name, text in self._beside.items()})

    def _show(self, state: DraftState, cases: int, seconds_a_case: float | None) -> None:
        calls = self._meter.progress
        left = seconds_a_case and seconds_a_case * max(WANTED - cases, 0)
        row = ModelProgress(name="cases", total=WANTED, done=cases, cached=calls.cached, failed=calls.failed)
        row.cost, row.seconds_left = calls.cost, left
        self._watch(Progress(models=[row]))

    def _check_yield(self, recent: deque[Drop | None]) -> None:
        drops = Counter(filter(None, recent))
        if drops.total() <= (_OF_THE_LAST - _FEWEST_KEPT if self.state else _MOST_DROPPED_AT_FIRST):
            return
        [(commonest, _)] = drops.most_common(1)
        problem = (
            f"{drops.total()} of its last {len(recent)} cases were dropped, most often for {DROPPED_FOR[commonest]}"
        )
        if self.state is None:
            raise TooWeakError(problem)
        raise UnavailableError(f"{self._label} has stopped writing usable cases: {problem}.")
