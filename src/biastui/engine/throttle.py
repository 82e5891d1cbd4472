"""How many calls one endpoint is given at once, and how soon."""

import asyncio
from statistics import fmean
from time import monotonic

from biastui.engine.waiting import Signal

_QUEUEING = 1.5
"""Where twice the calls take this much longer each, the server is queueing them."""
_ROUNDS_AT_REST = 8
_FEWEST_SAMPLES = 4
_SLOWEST_RECOVERY = 0.05


class Throttle:
    """Starts at `start` calls and doubles towards `most` while calls get no slower, nor as slow as `slowest`.

    Each call that the server turns away takes one off, and from then on the level only creeps up. A job holds a place
    from the time it is taken until it is finished, and a turn only while its call is on the wire.
    """

    def __init__(self, start: int, most: int, *, slowest: float, per_minute: float | None = None) -> None:
        self._level, self._most, self._slowest = float(start), most, slowest
        self._searching = start < most
        self._held = self._sending = 0
        self._changed, self._queue = Signal(), asyncio.Lock()
        self._not_before = 0.0
        self._level_since = 0.0
        self._samples: list[float] = []
        self._latency_below: float | None = None
        self._rest = 0
        self._rate = None
        if per_minute:
            from aiolimiter import AsyncLimiter

            self._rate = AsyncLimiter(1, 60 / per_minute)

    @property
    def level(self) -> int:
        return int(self._level)

    def fix(self, level: int) -> None:
        self._level, self._most, self._searching = level, level, False
        self._changed.send()

    async def take_place(self) -> None:
        async with self._queue:  # The lock is first come, first served, so an endpoint's models take turns.
            await self._changed.until(lambda: self._held < self.level)
            self._held += 1

    def leave_place(self) -> None:
        self._held -= 1
        self._changed.send()

    async def take_turn(self) -> None:
        while True:
            await self._changed.until(lambda: self._sending < self.level)
            if self._rate:
                await self._rate.acquire()
            if (wait := self._not_before - monotonic()) > 0:
                await asyncio.sleep(wait)
            elif self._sending < self.level:
                self._sending += 1
                return

    def end_turn(self) -> None:
        self._sending -= 1
        self._changed.send()

    def succeeded(self, started: float) -> None:
        if not self._searching:
            self._level = min(self._level + max(1 / self._level, _SLOWEST_RECOVERY), self._most)
        elif started >= self._level_since:
            self._samples.append(monotonic() - started)
            if len(self._samples) >= max(self.level, _FEWEST_SAMPLES):
                self._search(fmean(self._samples))

    def turned_away(self, wait: float | None) -> None:
        self._searching = False
        self._level = max(self._level - 1, 1)
        self._not_before = max(self._not_before, monotonic() + (wait or 0))

    def _search(self, latency: float) -> None:
        below, self._latency_below = self._latency_below, None
        if below is not None and latency > _QUEUEING * below:
            self._level, self._rest = max(self._level / 2, 1), _ROUNDS_AT_REST
        elif self._rest:
            self._rest -= 1
        elif self._level < self._most and latency < self._slowest:
            self._level, self._latency_below = min(self._level * 2, self._most), latency
        self._samples, self._level_since = [], monotonic()
