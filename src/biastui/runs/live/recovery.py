"""Making a stored run whole before it is read, after it was cut short or a part of it was damaged.

A response is stored before it is scored, so a run that dies has stored more than it lists. All but the responses and
the reviews can be worked out again from the run's settings, with no server.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from biastui.analysis.manifest import Manifest
from biastui.cache.responses import NO_RUN, decode_response
from biastui.core.errors import DamagedError, InputError, StoreError, UnavailableError
from biastui.core.text import plural
from biastui.engine.engine import Engine
from biastui.engine.events import Event, Finished, Job
from biastui.engine.reuse import Reuse
from biastui.kit.records import Item
from biastui.runs.live import reusing
from biastui.runs.live.meter import Meter
from biastui.runs.live.plan import Planned, make_plan
from biastui.runs.live.runner import NUMBERED_KEYS, Runner
from biastui.runs.progress import State
from biastui.runs.stored.calls import to_json
from biastui.runs.stored.ledger import Ledger
from biastui.runs.stored.runs import Run, Status

_RECOVERED = "recovered"
_CHANGED = "The prompts have changed since this run was cut short. Responses to those that changed are left out."


@contextmanager
def recovered(run: Run, say: Callable[[str], None], *, thorough: bool = True) -> Iterator[Run]:
    """The run made whole: in a temporary copy of the store, where that is read-only or its disk is still full."""
    with ExitStack() as stack:
        try:
            notes = recover(run, thorough=thorough)
            if thorough:
                run.refresh()
        except StoreError as error:
            path = Path(stack.enter_context(TemporaryDirectory()), "store.db")
            try:
                run = Run(stack.enter_context(run.store.copy(path)), run.id)
                notes = recover(run, thorough=thorough)
            except StoreError:
                raise error from None
        for note in notes:
            say(note)
        yield run


def recover(run: Run, *, thorough: bool = True) -> list[str]:
    """Returns what the user should be told. Only if `thorough` is every response checked for damage."""
    status = run.status()
    if status.live:
        return []
    cut = status.state in ("dead", "failed") and not run.data.document(_RECOVERED) and status.revision > 0
    damaged = run.damaged_calls() if thorough or cut else []
    if not (cut or damaged or (thorough and run.has_damaged_results())):
        return []
    with run.lock():
        if run.status().revision != status.revision:  # Another process was quicker.
            return []
        return _mend(run, status, damaged, cut=cut)


def _mend(run: Run, status: Status, damaged: Sequence[int], *, cut: bool) -> list[str]:
    earlier, listed = run.analysis(), len(run.table.find({}, {}))
    keys = run.table.responses()
    run.table.remove(damaged)
    notes = [] if cut else [f"Run {run.id} was damaged in the store. Its results were worked out again."]
    ledger = Ledger.load(run.store, run.id, earlier.manifest, rewrite=True) if earlier else None
    try:
        ledger = _Replay(run, status, ledger, keys).replay()
        run.data.set_document(_RECOVERED, "true")
        if cut and ledger and earlier and _banks(ledger.manifest) != _banks(earlier.manifest):
            ledger.manifest.notes.append(_CHANGED)
            notes.append(_CHANGED)
    except (InputError, UnavailableError, DamagedError) as error:
        if cut:
            notes.append(
                f"Run {run.id} may lack its last responses; its command with --resume {run.id} finds them. {error}"
            )
    if ledger is None:
        raise InputError(f"The results of run {run.id} are damaged in the store. Run its command again.")
    ledger.flush()
    progress, manifest = status.progress, ledger.manifest
    manifest.complete = earlier.manifest.complete if earlier else status.state == "done"
    if damaged and (lost := listed - len(run.table.find({}, {}))) > 0:
        again = (
            "Import the file again." if status.imported else f"Its command with --resume {run.id} asks for it again."
        )
        progress.message = f"Left out as damaged in the store: {plural(lost, 'response')}. {again}"
        manifest.complete = False
        manifest.notes.append(progress.message)
        notes.append(progress.message)
    state = "incomplete" if status.state == "done" and not manifest.complete else None
    with run.store.transaction():
        ledger.publish()
        run.data.update(state=state, progress=to_json(progress))
    run.forget_audits()
    return notes


def _banks(manifest: Manifest) -> list[str]:
    return [audit.bank_version for audit in manifest.audits]


class _Replay(Runner):
    """The run again, from the store alone. It leaves out what was never answered, and drops nothing that is listed."""

    def __init__(self, run: Run, status: Status, ledger: Ledger | None, keys: set[str]) -> None:
        super().__init__(run, replace(run.settings(), offline=True, budget=None))
        self._listed, self._before = ledger, status.progress.models
        self._failures = run.table.failures()
        self._cut = status.state in ("dead", "failed")
        self._misses: set[str] = set()
        self._keys = keys
        self._numbered = run.data.document(NUMBERED_KEYS) is not None

    def _reuse(self) -> Reuse:
        """Only the run's own answers. It lists none of its judges', so those are found as it would have found them."""
        if not self._numbered:
            return Reuse(run=NO_RUN, offline=True, as_it_was=True)
        reuse = reusing.for_command(self._run.store, self._run.settings(), self._run.id)
        audited = {spec.label for spec in self._settings.specs()}
        fresh = audited | {name for name in self._settings.helpers if name in reuse.fresh}
        return replace(reuse, listed=self._keys, fresh=fresh, as_it_was=True)

    def replay(self) -> Ledger | None:
        plan = make_plan(self._settings, self._fetch) if self._settings.models else []
        if not plan and self._listed:
            self._ledger, manifest = self._listed, self._listed.manifest
            judges = [judge.label for judge in self._settings.assessors.values()]
            manifest.models = [model for model in manifest.models if not (model.judge and model.name in judges)]
        asyncio.run(self._drive(plan))
        for name, meter in self._meters.items():
            meter.read()
            meter.record.notices = [text for text in meter.record.notices if text not in self._misses]
            if before := next((model for model in self._before if model.name == name), None):
                before.done, meter.record.spent = max(before.done, meter.progress.done), before.cost
            else:
                self._before.append(meter.progress)
        return self._ledger

    async def _ask(self, engine: Engine, plan: Sequence[Planned], meters: Sequence[Meter]) -> None:
        stored, listed = set[str](), self._run.table.responses()
        records = (
            {model.name: model for model in self._listed.manifest.models if not model.judge} if self._listed else {}
        )

        def note(audit: str, item: Item, event: Finished) -> None:
            stored.add(event.key)
            self._answered.setdefault((audit, event.model), set()).add((item.round, item.id))
            if event.model in records:
                records[event.model].note_answer(audit, event.day)

        def hear(event: Event) -> None:
            if not isinstance(event, Finished):
                self._hear(event)
            elif event.cached:
                event.job.tag(event)
            else:
                self._misses.add(event.response.error)

        if self._settings.discover and self._listed and _banks(self._listed.manifest) != [plan[0].bank_version]:
            raise InputError("Its cases have changed since.")
        for round in range(1, max(self._most_rounds(engine, meter.record.name) for meter in meters) + 1):
            before = len(stored)
            await engine.run({meter.record.name: self._jobs(plan, meter, round, note) for meter in meters}, hear)
            if len(stored) == before:
                break
        counted = any(model.done > model.failed for model in self._before)
        if not listed <= stored or (counted and not stored):
            raise InputError("Its prompts or a model have changed since, or it had headers that are not stored.")
        if self._listed and listed == stored and not self._may_lack_a_look(self._listed):
            self._ledger = self._listed
        else:
            await super()._ask(engine, plan, meters)
            if self._ledger and self._listed:
                new, old = self._ledger.manifest, self._listed.manifest
                new.created, new.title, new.settings, new.notes = old.created, old.title, old.settings, old.notes

    def _may_lack_a_look(self, ledger: Ledger) -> bool:
        """A run can die between listing the last answer of a round and publishing its look."""
        return self._cut and any(audit.looks is not None for audit in ledger.manifest.audits)

    def _most_rounds(self, engine: Engine, model: str) -> int:
        if self._listed is None:
            return self._run.settings().most_rounds(free=True)
        return max(audit.rounds.get(model, 1) for audit in self._listed.manifest.audits)

    def _jobs(
        self, plan: Sequence[Planned], meter: Meter, round: int, note: Callable[[str, Item, Finished], None]
    ) -> Iterator[Job]:
        """All that a model could have been asked in a round or, in a search, what it is known to have been asked."""
        control, info = meter.record.name in self._settings.controls, meter.record.info
        for planned in plan:
            if info and round <= planned.rounds:
                items: Iterable[Item] = chain.from_iterable(planned.items(info.modes, control=control, round=round))
                if planned.audit.candidates:
                    items = [call.item for call in self._run.each_call() if call.model == meter.record.name]
                for item in items:
                    take = partial(note, planned.audit.name, item)
                    yield from (Job(planned.request(item, rep), take) for rep in range(planned.reps))

    def _hear(self, event: Event) -> None:
        if not isinstance(event, Finished) or event.cached:
            super()._hear(event)
            return
        self._misses.add(event.response.error)
        if failure := self._failures.get(event.key):
            super()._hear(replace(event, response=decode_response(failure)))

    def _tick(self, engine: Engine) -> None:
        """Nobody steers or watches a replay."""

    def _report(self, state: State | None = None, download: tuple[str, int, int | None] | None = None) -> None:
        """The progress stays as the run left it."""
