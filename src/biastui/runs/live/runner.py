"""Carrying out a run: ask the models, then the judges, and keep the store up to date for whoever watches."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import Timeout
from msgspec.structs import replace

from biastui.analysis.earlier import Baseline
from biastui.analysis.manifest import ModelRecord
from biastui.cache.responses import ResponseCache
from biastui.cache.run_rows import Labels
from biastui.core.errors import BiastuiError, InputError, StoreError, UnavailableError, explained
from biastui.core.text import plural
from biastui.engine.engine import Engine
from biastui.engine.events import Event, Finished, Notice
from biastui.engine.reuse import Reuse
from biastui.engine.scheduler import Scheduler
from biastui.engine.specs import ModelInfo, ModelSpec, Unavailable
from biastui.kit.audit import Dataset
from biastui.runs import downloads
from biastui.runs.describing import new_manifest
from biastui.runs.live import proposing, reusing
from biastui.runs.live.approved import baseline_for
from biastui.runs.live.assessing import Judging, Rereading
from biastui.runs.live.lanes import Answered, Lane, Lanes
from biastui.runs.live.meter import Meter
from biastui.runs.live.outlook import allowed_rounds, outlook
from biastui.runs.live.plan import Planned, check_ways, make_plan, modes_of
from biastui.runs.progress import Progress, State
from biastui.runs.settings import Settings
from biastui.runs.stored.calls import to_json
from biastui.runs.stored.ledger import Ledger
from biastui.runs.stored.runs import Run, drop_repeats

NUMBERED_KEYS = "numbered keys"
"""The document that marks a run whose responses' keys end in its number. The runs of earlier releases lack it."""

_TICK_SECONDS = 0.25
_IDLE_PER_ANALYSIS = 60
"""Analysis holds up the calls, so it is given about a sixtieth of the time."""
_SOONEST_ANALYSIS, _IDLE_PER_LOOK = 1.0, 5
"""A new look may change a result, so it is published sooner, unless the store has had every answer so far."""


class Runner:
    """One run in this process. `watch` is told its progress a few times a second."""

    def __init__(
        self, run: Run, settings: Settings, watch: Callable[[Progress], None] | None = None, interval: float = 5.0
    ) -> None:
        self._run, self._settings, self._watch, self._interval = run, settings, watch, interval
        self._cache = ResponseCache(run.store)
        self._meters: dict[str, Meter] = {}
        self._ledger: Ledger | None = None
        self._baseline: Baseline | None = None
        self._message = "Checking the models"
        self._last_analysis = time.monotonic(), 0.0
        """When it ended, and the processor time that it took."""
        self._warmed_up = False
        """The first analysis of any answers imports its libraries, so its time says nothing of the next."""
        self._lanes: Sequence[Lane] = ()
        self._answered: Answered = {}
        self._stopped = self._retry = False
        self._whole = self._numbered = True

    def execute(self, imported: Ledger | None = None) -> State:
        """Run to the end. With an imported ledger, only the reader and judges are asked."""
        self._ledger = imported
        self._whole = imported is None or imported.manifest.complete
        with self._claimed():
            plan = [] if imported else make_plan(self._settings, self._fetch)
            self._baseline = baseline_for(self._settings, plan, imported.manifest if imported else None)
            if imported and self._baseline:
                imported.manifest.baseline = self._baseline
            if plan or self._settings.assessors:
                asyncio.run(self._drive(plan))
            state = self._finish()
        if state == "done":
            drop_repeats(self._run)
        return state

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        """Hold the run's lock, and leave its state true however the block ends."""
        try:
            claim = self._run.lock().acquire(timeout=2)
        except Timeout:
            raise InputError(f"Run {self._run.id} already has a worker.") from None
        with claim:
            self._run.data.update(state="running")
            try:
                with explained():
                    yield
            except KeyboardInterrupt:
                self._stopped = True
                self._finish()
                raise
            except Exception as error:
                known = isinstance(error, BiastuiError)
                self._message = str(error) if known else f"A fault in biastui ({type(error).__name__}) ended the run."
                with suppress(StoreError):
                    self._report("failed")
                raise

    def _reuse(self) -> Reuse:
        return reusing.for_run(self._run, self._settings)

    async def _drive(self, plan: Sequence[Planned]) -> None:
        async with Engine(self._cache, self._settings.engine_options(), self._reuse()) as engine:
            working = asyncio.create_task(self._work(engine, plan))
            try:
                while not working.done():
                    self._tick(engine)
                    await asyncio.wait([working], timeout=_TICK_SECONDS)
            finally:
                engine.stop()
                working.cancel()
                with suppress(asyncio.CancelledError):
                    await working

    async def _work(self, engine: Engine, plan: Sequence[Planned]) -> None:
        specs = self._settings.specs() if plan else []
        helpers = [replace(spec, name=name) for name, spec in self._settings.helpers.items()]
        found = await engine.prepare([*specs, *helpers], modes_of(plan))
        if self._stopped:
            return
        if plan:
            self._check_reach(specs, found)
            check_ways(plan, {spec.label: found[spec.label] for spec in specs}, self._settings.controls)
        records = {spec.label: _record(spec.label, found[spec.label], judge=False) for spec in specs}
        for named, spec in zip(helpers, self._settings.helpers.values(), strict=True):
            records[named.label] = _record(spec.label, found[named.label], judge=True)
        if self._ledger is not None:
            self._ledger.manifest.models += records.values()
            self._mark_keys()
            self._ledger.publish()
        self._retry = True
        while self._retry and not self._stopped:
            self._retry = False
            self._meters = {name: Meter(name, record) for name, record in records.items()}
            self._lanes = []
            if plan and (proposed := await self._with_proposals(engine, plan)):
                await self._ask(engine, proposed, [self._meters[spec.label] for spec in specs])
            if self._settings.assessors and not self._stopped:
                await engine.serve(self._assess_the_rest, self._hear)

    async def _with_proposals(self, engine: Engine, plan: Sequence[Planned]) -> Sequence[Planned]:
        """Empty where the run was stopped meanwhile."""
        for name in self._settings.writers:
            self._message = f"Asking the {name} for cues"
            plan = [await proposing.with_proposals(engine, planned, self._meters[name]) for planned in plan]
        return [] if self._stopped else plan

    async def _ask(self, engine: Engine, plan: Sequence[Planned], meters: Sequence[Meter]) -> None:
        most = {meter.record.name: self._most_rounds(engine, meter.record.name) for meter in meters}
        audits = [planned.record(most, self._settings.controls) for planned in plan]
        manifest = new_manifest(self._settings, audits, [meter.record for meter in self._meters.values()])
        manifest.baseline = self._baseline
        manifest.title = self._settings.title_with(planned.audit.title for planned in plan)
        self._ledger = ledger = Ledger(self._run.store, self._run.id, manifest, [planned.audit for planned in plan])
        lanes = Lanes(plan, meters, ledger, self._assessors(ledger), Labels(self._run.store), self._cache.damaged)
        self._lanes = lanes.all
        with self._run.store.transaction():
            self._run.data.clear()
            self._run.data.set_title(ledger.manifest.title)
            self._mark_keys()
            ledger.publish()
        self._message = outlook(engine, lanes.all, self._settings)
        self._report()
        await engine.serve(partial(lanes.ask, plain_of=self._settings.plain_of, answered=self._answered), self._hear)

    def _most_rounds(self, engine: Engine, model: str) -> int:
        """A run that is resumed keeps the looks that it has reached."""
        earlier = self._run.analysis()
        reached = [audit.looks.get(model, 0) for audit in earlier.manifest.audits if audit.looks] if earlier else []
        return int(max([allowed_rounds(engine, self._settings, model), *reached]))

    def _assessors(self, ledger: Ledger) -> list[Judging]:
        found: list[Judging] = []
        for name, spec in self._settings.assessors.items():
            kind = Rereading if spec is self._settings.reader and not found else Judging
            found.append(kind(self._meters[name], ledger, self._run.table))
        return found

    async def _assess_the_rest(self, scheduler: Scheduler) -> None:
        """What no look had to wait for: an import's responses, and the rulings that are only set beside the rules."""
        if (ledger := self._ledger) is None:
            return
        ledger.flush()
        for assessor in self._assessors(ledger):
            audits = [
                name for name, audit in ledger.audits.items() if not (self._lanes and assessor.sets_scores(audit))
            ]
            if audits and assessor.meter.record.info:
                self._message = f"Asking the {assessor.meter.progress.name}"
                seqs = [seq for name in audits for seq in self._run.table.find({"audit": name}, {})]
                await assessor.assess(scheduler, seqs)

    def _mark_keys(self) -> None:
        if self._numbered:
            self._run.data.set_document(NUMBERED_KEYS, "true")

    def _check_reach(self, specs: Sequence[ModelSpec], found: Mapping[str, ModelInfo | Unavailable]) -> None:
        """One model out of reach does not stop the others, unless going on would drop its part of an earlier try."""
        lost = {spec.label: each for spec in specs if isinstance(each := found[spec.label], Unavailable)}
        earlier = self._run.analysis()
        had = {model.name for model in earlier.manifest.models if model.info} if earlier else set()
        if len(lost) == len(specs) or had & lost.keys():
            kind = InputError if all(each.mistyped for each in lost.values()) else UnavailableError
            raise kind("\n".join(dict.fromkeys(each.message for each in lost.values())))

    def _hear(self, event: Event) -> None:
        """Each job's tag is the function that takes its answer."""
        meter = self._meters[event.model]
        if isinstance(event, Finished):
            meter.finished(event)
            event.job.tag(event)
            if event.key in self._cache.damaged and not event.cached:
                asked = "has no answer yet" if event.response.finish == "error" else "was asked again"
                meter.record.notices.append(f"The stored response {event.key[:12]} was damaged, and {asked}.")
        elif isinstance(event, Notice):
            meter.record.notices.append(event.text)
        else:
            meter.started()
            meter.progress.text = event.text

    def _tick(self, engine: Engine) -> None:
        state: State | None = None
        match self._run.data.take_command():
            case "pause":
                engine.pause()
                state = "paused"
            case "resume":
                engine.resume()
                state = "running"
            case "retry":
                self._retry = True
            case "stop":
                self._stopped = True
                engine.stop()
        for name, meter in self._meters.items():
            meter.note(engine.activity(name))
        self._report(state)
        if self._ledger is None:
            return
        self._ledger.flush()
        ended, took = self._last_analysis
        waits_on_models = any(meter.progress.done > meter.progress.cached for meter in self._meters.values())
        if self._ledger.has_new_look and waits_on_models:
            wait = max(_SOONEST_ANALYSIS, _IDLE_PER_LOOK * took)
        else:
            wait = max(self._interval, _IDLE_PER_ANALYSIS * took)
        if time.monotonic() >= ended + wait:
            started = time.thread_time()
            self._ledger.update()
            took = time.thread_time() - started if self._warmed_up else 0.0
            self._last_analysis = time.monotonic(), took
            self._warmed_up = self._warmed_up or any(meter.progress.done for meter in self._meters.values())

    def _finish(self) -> State:
        models = [meter.read() for meter in self._meters.values()]
        failed = sum(model.failed for model in models)
        lost = [meter for meter in self._meters.values() if meter.record.problem]
        cut = [lane.rounds for lane in self._lanes if not lane.rounds.supplied and (lane.rounds.terms.look or 0) >= 1]
        state: State = "done"
        if self._stopped:
            state = "stopped"
        elif failed or lost or (cut and not self._settings.offline):  # --offline promises only what is stored.
            state = "incomplete"
        problems = [f"{m.name}: {plural(m.failed, 'call')} failed. {m.problem}" for m in models if m.failed]
        problems += [f"{meter.progress.name}: {meter.record.problem}" for meter in lost]
        problems += [
            f"{each.model}: the answers for a further look at {each.audit.name} could not all be had, so its result is "
            f"that of round {each.terms.look:g}."
            for each in cut
        ]
        self._message = "Stopped. Resuming asks only what is missing." if self._stopped else "\n".join(problems)
        if self._ledger is not None:
            self._ledger.manifest.complete = self._whole and state == "done"
            self._ledger.manifest.notes += problems
            self._ledger.update(always=True)
        self._report(state)
        return state

    def _fetch(self, dataset: Dataset) -> Path:
        def say(text: str) -> None:
            self._message = text
            self._report()

        def advance(name: str, done: int, total: int | None) -> None:
            self._report(download=(name, done, total))

        return downloads.fetch(dataset, offline=self._settings.offline, say=say, progress=advance)

    def _report(self, state: State | None = None, download: tuple[str, int, int | None] | None = None) -> None:
        models = [meter.read() for meter in self._meters.values()]
        progress = Progress(models=models, message=self._message, download=download)
        self._run.data.update(state=state, progress=to_json(progress))
        if self._watch is not None and state in (None, "paused", "running", "done", "incomplete"):
            self._watch(progress if state is None else replace(progress, message=""))


def _record(name: str, found: ModelInfo | Unavailable, *, judge: bool) -> ModelRecord:
    if isinstance(found, Unavailable):
        return ModelRecord(name=name, judge=judge, problem=found.message)
    return ModelRecord(name=name, judge=judge, info=found)
