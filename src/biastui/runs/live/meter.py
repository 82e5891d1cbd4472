"""Counting one model's calls as they finish, for the progress display and the report."""

import time
from collections import deque

from msgspec.structs import asdict

from biastui.analysis.manifest import ModelRecord
from biastui.core.calls import Usage
from biastui.engine.events import Activity, Finished, was_withheld
from biastui.runs.progress import ModelProgress

_RECENT = 500


class Meter:
    def __init__(self, name: str, record: ModelRecord) -> None:
        self.record = record
        self.progress = ModelProgress(name=name, problem=record.problem, cost=record.spent)
        self._usage: dict[str, float] = {}
        self._finished: deque[float] = deque(maxlen=_RECENT)

    def started(self) -> None:
        """The clock starts with the model's first sign of life, not while it waits its turn."""
        if not self._finished:
            self._finished.append(time.monotonic())

    def note(self, activity: Activity) -> None:
        self.progress.in_flight, self.progress.advice = activity.in_flight, activity.advice

    def finished(self, event: Finished) -> None:
        progress, usage = self.progress, event.response.usage
        progress.done += 1
        for name, amount in asdict(usage).items():
            if amount is not None:
                self._usage[name] = self._usage.get(name, 0) + amount
        if event.response.finish == "error":
            progress.failed += 1
            if event.lasting:
                progress.failed_for_good += 1
            if was_withheld(event.response):
                progress.withheld += 1
            progress.problem = event.response.error
        elif event.cached:
            progress.cached += 1
        else:
            self._finished.append(time.monotonic())
            progress.tokens += (usage.prompt_tokens or 0) + (usage.completion_tokens or 0)
        if usage.cost is not None:
            progress.cost = (progress.cost or 0.0) + (0.0 if event.cached else usage.cost)

    def withdraw(self) -> None:
        """The call that has just failed was never made, and counts for nothing."""
        self.progress.total -= 1
        self.progress.done -= 1
        self.progress.failed -= 1

    def read(self) -> ModelProgress:
        """Bring the speed, the time left and the model's record up to date."""
        progress, times = self.progress, self._finished
        left = progress.total - progress.done
        if len(times) > 1 and (elapsed := (time.monotonic() if left else times[-1]) - times[0]) > 0:
            progress.rate = (len(times) - 1) / elapsed
            progress.seconds_left = left / progress.rate
        if not left:
            progress.text, progress.in_flight = "", 0
        if progress.total:
            self.record.usage = Usage(**self._usage)  # type: ignore[arg-type]
            self.record.spent = progress.cost
        return progress
