"""When a call has taken too long."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct

from biastui.engine.faults import Fault
from biastui.engine.planning import BackendCall
from biastui.engine.specs import EngineOptions
from biastui.engine.waiting import now

_LOOKS = 10
"""How often the calls are looked at within one `stall`. Looking keeps the reading of each token free of timers."""
_TOGETHER_SECONDS = 1.0
"""Calls that are sent this close together may reach the server in either order."""


class _Watched(Struct, eq=False):
    call: BackendCall
    deadline: asyncio.Timeout
    start: float
    written: int = 0


class Deadlines:
    """Of one endpoint's calls. The user's `timeout` covers a whole call; without one, a call ends only if it stalls.

    A silent call may be queued behind those that were sent before it, or set aside for them, so their progress counts
    for it.
    """

    def __init__(self, options: EngineOptions) -> None:
        self._timeout, self._stall = options.timeout, options.stall
        self._calls: set[_Watched] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._oldest_moving = math.inf
        """The start of the oldest call that has written or been answered since the last look."""

    @asynccontextmanager
    async def watch(self, call: BackendCall) -> AsyncIterator[None]:
        watched = _Watched(call, asyncio.timeout(self._timeout or self._stall), now())
        self._calls.add(watched)
        if self._timer is None and not self._timeout:
            self._look_later()
        try:
            async with watched.deadline:
                yield
            self._oldest_moving = min(self._oldest_moving, watched.start)
        except TimeoutError:
            if self._timeout:
                raise Fault("timeout", f"The response was not finished after {self._timeout:g} s.") from None
            mend = "If it is only slow, set a longer `timeout` in the study file."
            raise Fault("timeout", f"The server sent no text for {self._stall:g} s. {mend}") from None
        finally:
            self._calls.remove(watched)
            if self._timer and not self._calls:
                self._timer.cancel()
                self._timer, self._oldest_moving = None, math.inf

    def _look_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._stall / _LOOKS, self._look)

    def _look(self) -> None:
        for each in self._calls:
            if (written := each.call.written) != each.written:
                each.written = written
                self._oldest_moving = min(self._oldest_moving, each.start)
        for each in self._calls:
            if each.start >= self._oldest_moving - _TOGETHER_SECONDS and not each.deadline.expired():
                each.deadline.reschedule(now() + self._stall)
        self._oldest_moving = math.inf
        self._look_later()
