"""Asking the audited models: a lane for each model and audit, which asks a step, weighs it, and goes on."""

import asyncio
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from biastui.analysis.scoring import Label, score
from biastui.cache.run_rows import Labels
from biastui.core.calls import Mode
from biastui.engine.events import Finished, Job, was_withheld
from biastui.engine.scheduler import Scheduler
from biastui.kit.records import Item, Record
from biastui.runs.live.assessing import Judging
from biastui.runs.live.meter import Meter
from biastui.runs.live.plan import Planned
from biastui.runs.live.rounds import Rounds, Step
from biastui.runs.live.searching import Searching
from biastui.runs.live.together import keep_together
from biastui.runs.stored.calls import Call, decode_label, to_json
from biastui.runs.stored.ledger import Ledger

_OUTDATED = Label(note="The response that was reviewed was damaged in the store, and this one has taken its place.")

Answered = dict[tuple[str, str], set[tuple[int, str]]]
"""By audit and model, the round and the id of each item that a run has had answered."""


@dataclass(frozen=True, kw_only=True)
class Lane:
    """One model's calls in one audit."""

    planned: Planned
    meter: Meter
    rounds: Rounds
    modes: frozenset[Mode]
    control: bool
    size: int
    """The calls of its first round."""
    first_call: int
    first_item: int


@dataclass
class _Asked:
    """One step of a lane, as its answers come in."""

    step: Step
    due: int
    supplied: list[int] = field(default_factory=list)
    """The numbers of the calls that were made, whether or not they failed."""


class Lanes:
    """All that the audited models are asked.

    Each round has a block of call numbers, and each lane its place in the block. So the numbers follow the plan, and
    neither the order in which answers come nor how far another model goes.
    """

    def __init__(
        self,
        plan: Sequence[Planned],
        meters: Sequence[Meter],
        ledger: Ledger,
        assessors: Sequence[Judging],
        labels: Labels,
        damaged: Container[str],
    ) -> None:
        self._ledger, self._assessors = ledger, assessors
        self._labels, self._latest, self._damaged = labels, labels.latest(), damaged
        self._weighing = asyncio.Lock()
        self._block = 0
        self.all: list[Lane] = []
        for planned in plan:
            first_items: dict[tuple[frozenset[Mode], bool], int] = {}
            for meter in meters:
                self._add(planned, meter, first_items)

    def _add(self, planned: Planned, meter: Meter, first_items: dict[tuple[frozenset[Mode], bool], int]) -> None:
        """Models that are asked the same items share their numbers, from `first_items`. Each search has its own."""
        audit, model, info = planned.audit, meter.record.name, meter.record.info
        control = model in self._ledger.manifest.controls
        if info is None or not planned.asks(control=control):
            return
        terms = self._ledger.terms(audit.name, model)
        watched = [gate for gate in self._ledger.gates if gate.audit.name == audit.name]
        if audit.candidates:
            rounds: Rounds = Searching(planned, model, terms, info.modes)
        else:
            rounds = Rounds(audit, model, terms, watched, control=control)
        lane = Lane(
            planned=planned,
            meter=meter,
            rounds=rounds,
            modes=info.modes,
            control=control,
            size=planned.size(info.modes) * planned.reps,
            first_call=self._block + 1,
            first_item=self._block if audit.candidates else first_items.setdefault((info.modes, control), self._block),
        )
        meter.progress.total += lane.size
        meter.progress.round, meter.progress.rounds = 1, max(meter.progress.rounds, terms.rounds)
        self._block += lane.size
        self.all.append(lane)

    async def ask(self, scheduler: Scheduler, plain_of: Mapping[str, str], answered: Answered) -> None:
        """Take every lane to its end. `plain_of` gives the model that each fix was made from.

        A replay gives what was `answered`, so that each lane goes the way that it went, whatever was reviewed since.
        """
        together: dict[tuple[str, str], list[Lane]] = {}
        for lane in self.all:
            model = lane.rounds.model
            together.setdefault((lane.planned.audit.name, plain_of.get(model, model)), []).append(lane)
        async with asyncio.TaskGroup() as group:
            for lanes in together.values():
                group.create_task(self._follow(scheduler, lanes, answered))

    async def _follow(self, scheduler: Scheduler, lanes: Sequence[Lane], answered: Answered) -> None:
        """A model and its fixes. Any other lane goes on while these are weighed."""
        plain, *fixes = lanes
        unopened = {lane.rounds.model: lane.size for lane in lanes}
        while going := [(lane, steps) for lane in lanes if (steps := _next_steps(lane, answered))]:
            async with asyncio.TaskGroup() as group:
                for lane, steps in going:
                    asked = [self._open(lane, step) for step in steps]
                    unopened[lane.rounds.model] -= sum(each.due for each in asked if each.step.rounds.start == 1)
                    group.create_task(self._take_steps(scheduler, lane, asked))
            for fix in (lane for lane, _ in going if lane in fixes and lane.rounds.supplied):
                keep_together(plain.rounds, self._records(plain), fix.rounds, self._records(fix))
        for lane in lanes:
            lane.meter.progress.total -= unopened[lane.rounds.model]
            lane.meter.progress.search = None
            self._ledger.reach(lane.planned.audit.name, lane.rounds.model, lane.rounds.terms.look)
            if lane.rounds.terms.ended:
                self._ledger.end(lane.planned.audit.name, lane.rounds.model)

    def _open(self, lane: Lane, step: Step) -> _Asked:
        due = lane.planned.reps * sum(1 for _ in lane.planned.asked(step, lane.modes))
        lane.meter.progress.search = lane.rounds.progress
        if step.rounds.start > 1:
            lane.meter.progress.total += due
        return _Asked(step, due)

    async def _take_steps(self, scheduler: Scheduler, lane: Lane, steps: Sequence[_Asked]) -> None:
        """The steps are asked with no wait between them, and weighed in order."""
        before = None
        async with asyncio.TaskGroup() as group:
            for asked in steps:
                before = group.create_task(self._take_step(scheduler, lane, asked, before))

    async def _take_step(
        self, scheduler: Scheduler, lane: Lane, asked: _Asked, before: asyncio.Task[None] | None
    ) -> None:
        audit, rounds = lane.planned.audit, lane.rounds
        await scheduler.ask(rounds.model, self._jobs(lane, asked))
        if before is not None:
            await before
        supplied = len(asked.supplied) == asked.due
        for assessor in self._assessors:
            if assessor.sets_scores(audit) and not await assessor.assess(scheduler, sorted(asked.supplied)):
                supplied = False
        async with scheduler.keeping_loaded(rounds.model), self._weighing:
            await asyncio.to_thread(rounds.weigh, asked.step, self._records(lane), supplied=supplied)
        self._ledger.reach(audit.name, rounds.model, rounds.terms.look)

    def _records(self, lane: Lane) -> list[Record]:
        return self._ledger.records(lane.planned.audit.name, lane.rounds.model)

    def _jobs(self, lane: Lane, asked: _Asked) -> Iterator[Job]:
        planned = lane.planned
        for place, item in planned.asked(asked.step, lane.modes, control=lane.control):
            block = (asked.step.round_of(item) - 1) * self._block
            for rep in range(planned.reps):
                numbers = block + lane.first_call + place * planned.reps + rep, block + lane.first_item + place
                yield Job(planned.request(item, rep), partial(self._take, lane, asked, item, *numbers))

    def _take(self, lane: Lane, asked: _Asked, item: Item, seq: int, item_number: int, event: Finished) -> None:
        audit, meter, round = lane.planned.audit, lane.meter, asked.step.round_of(item)
        if not was_withheld(event.response):
            asked.supplied.append(seq)
        elif round > 1:  # It was never due: a later round is asked only as far as it can be.
            meter.withdraw()
            return
        meter.progress.round = max(meter.progress.round, round)
        if event.flaw:
            self._ledger.doubt(audit.name, event.model, event.flaw)
        if event.day:
            meter.record.note_answer(audit.name, event.day)
        call = Call(
            seq=seq,
            audit=audit,
            model=event.model,
            item=item,
            rep=event.job.request.rep,
            key=event.key,
            response=event.response,
            verdict=score(audit, item, event.response),
        )
        if self._latest and call.label_key in self._latest:
            call.label = decode_label(self._latest[call.label_key])
            if call.key in self._damaged and call.response.finish != "error":
                self._labels.add(call.label_key, to_json(_OUTDATED))  # The ledger takes it in with any other.
        self._ledger.add(call, item_number)


def _next_steps(lane: Lane, answered: Answered) -> list[Step]:
    known, step = answered.get((lane.planned.audit.name, lane.rounds.model)), lane.rounds.upcoming
    if known and step:
        items = (item for _, item in lane.planned.asked(step, lane.modes))
        if variants := {item.arm for item in items if (item.round, item.id) in known}:
            lane.rounds.retrace(tuple(sorted(variants)))
    return lane.rounds.next_steps()
