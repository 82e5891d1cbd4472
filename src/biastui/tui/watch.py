"""Following a run through the store, off the event loop."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from biastui.analysis.where import Where
from biastui.cache.store import Store
from biastui.core.errors import explained
from biastui.report import real_pairs
from biastui.report.entries import AuditEntry
from biastui.report.real_pairs import RealPair
from biastui.runs.live.recovery import recover
from biastui.runs.settings import Settings
from biastui.runs.stored import cases
from biastui.runs.stored.calls import Call
from biastui.runs.stored.runs import Run
from biastui.tui.draw.results import RunResults

T = TypeVar("T")

_FEED_LENGTH = 40


class Watch:
    """A run, with its status and results as last seen."""

    def __init__(self, run: Run, given: Settings) -> None:
        self.run = run
        self.given = given
        """What this command was told, which may hold what was withheld from the store."""
        self.trusted: set[str] = set()
        """The `py/` models that the user has since agreed to run."""
        self.status = run.status()
        self.results = _results(run)
        self.read_at = time.monotonic()
        """When the results last changed."""
        self.figures_only = self.status.imported and next(run.table.each(texts=False), None) is None
        """It is a decision log or a table of scores, with no responses behind it."""
        self.changed: dict[int, None] = {}
        """In a live run, a response for each case whose answer changed, in the order first seen."""
        self.feed: dict[int, list[Call]] = {}
        """The latest of those, each with its counterpart, the newest first."""
        self.mending = asyncio.Lock()
        """Recovery holds the run's lock as a worker would, so a new worker must wait for it."""
        self._checked = self.status.live
        self._fed_revision = -1
        self._examples: dict[tuple[str, str], list[Call]] = {}

    def example(self, entry: AuditEntry, room: int) -> RealPair | None:
        """A real pair behind a Biased result."""
        result = self.results.analysis.result(entry.audit, entry.model) if self.results else None
        if result is None or result.standing != "biased" or self.figures_only:
            return None
        if (entry.audit, entry.model) not in self._examples:
            self._examples[entry.audit, entry.model] = next(iter(real_pairs.choose(self.run, result)), [])
        calls = self._examples[entry.audit, entry.model]
        return real_pairs.describe(calls, room) if calls else None

    async def recover(self) -> list[str]:
        """Make the run whole when it is opened, and again if it dies. Returns what the user should be told."""
        if self.status.live or self._checked:
            return []
        self._checked = True
        async with self.mending:
            return await self.aside(recover)

    async def poll(self) -> bool:
        """Look again, and say whether anything has changed. Results are read only when their revision has."""
        status = await asyncio.to_thread(self.run.status)
        if (status.id, status.revision) != (self.status.id, self.status.revision):
            self.results = await asyncio.to_thread(_results, self.run)
            self.read_at, self._examples = time.monotonic(), {}
            self.run.forget_audits()
        if status.live and self.results and status.revision != self._fed_revision:
            self._fed_revision = status.revision
            self.changed, self.feed = await self.aside(self._read_feed)
        if status.state != self.status.state and status.state in ("dead", "failed"):
            self._checked = False
        changed, self.status = status != self.status, status
        return changed

    async def aside(self, job: Callable[[Run], T]) -> T:
        """Do slow work in a thread, on a connection of its own, so that the screen can still read the store."""

        def work() -> T:
            with explained(), Store(self.run.store.path) as store:
                return job(Run(store, self.run.id))

        return await asyncio.to_thread(work)

    def _read_feed(self, run: Run) -> tuple[dict[int, None], dict[int, list[Call]]]:
        flagged = dict.fromkeys(cases.CaseList.find(run, Where(flagged=True)).leads)
        changed = {seq: None for seq in self.changed if seq in flagged} | flagged
        latest = list(reversed(changed))[:_FEED_LENGTH]
        fresh = {call.seq: call for call in run.calls([seq for seq in latest if seq not in self.feed])}
        pairs = self.feed | {seq: cases.variants(run, call)[:2] for seq, call in fresh.items()}
        return changed, {seq: pairs[seq] for seq in latest if seq in pairs}


def _results(run: Run) -> RunResults | None:
    analysis = run.analysis(figures=True)
    if analysis is None:
        return None
    asked = [(audit.name, model) for audit in analysis.audits for model in audit.models]
    if not run.find(Where(reviewed=True)):
        asked = []
    checked = {(audit, model): len(run.find(Where(audit=audit, model=model, reviewed=True))) for audit, model in asked}
    return RunResults(analysis, checked)
