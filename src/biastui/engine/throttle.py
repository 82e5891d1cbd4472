"""How many calls one endpoint is given at once, and how soon."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from biastui.engine.allowance import Allowance, Wait
from biastui.engine.cost import likely_prompt_tokens
from biastui.engine.planning import BackendCall
from biastui.engine.waiting import Signal, now

_GLANCE_SECONDS, _COUNT_SECONDS = 0.01, 1.0
"""How often calls are looked at for their first text, and for further text. Reading a token then costs no more."""
_SLOWEST_FLOW = 4
"""Pieces of text a second. A server that writes more slowly has all that it can do."""
_SLOWEST_RECOVERY = 0.05
_CALM_SECONDS = 60.0
"""A server that turns no call away for this long had a passing fault, since quotas are counted by the minute."""


class Sent(Struct, eq=False):
    """A call on the wire."""

    call: BackendCall
    start: float
    counted: float = 0.0
    pieces: int = 0
    """When its pieces of text were last counted, and how many it had."""
    written_tokens: int = 0
    """For the sender to fill in, once it has the answer."""


class Throttle:
    """The level is the calls that the server is writing to, and an `allowance` of others. With none, it is `most`.

    So each first token lets another call go, and the level rises to what the server can batch however long its answers
    take. It stops there, and it falls where text stops flowing. Each call that the server turns away takes one off, and
    the level then only creeps up, until a minute has passed with no more of that.

    A job holds a place from the time it is taken until it is finished, and a turn only while its call is on the wire.
    """

    def __init__(
        self, most: int, allowance: Allowance | None, *, follows_text: bool = True, per_minute: float | None = None
    ) -> None:
        """Unless it `follows_text`, a call counts against the allowance until it ends."""
        self._ceiling, self._most = float(most), most
        self._allowance, self._follows_text = allowance, follows_text
        self._held = self._sending = 0
        self._changed, self._queue = Signal(), asyncio.Lock()
        self._not_before = self._retried_by = 0.0
        self._unbegun: dict[Sent, None] = {}
        self._begun: set[Sent] = set()
        self._flowing: set[Sent] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._counted = 0.0
        self._rate = None
        if per_minute:
            from aiolimiter import AsyncLimiter

            self._rate = AsyncLimiter(1, 60 / per_minute)

    @property
    def level(self) -> int:
        if self._allowance is None:
            return int(self._ceiling)
        return min(int(self._ceiling), len(self._flowing) + self._allowance.size)

    def fix(self, level: int) -> None:
        self._ceiling, self._most, self._allowance = level, level, None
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
            if (wait := self._not_before - now()) > 0:
                await asyncio.sleep(wait)
            elif self._sending < self.level:
                self._sending += 1
                return

    def end_turn(self) -> None:
        self._sending -= 1
        self._changed.send()

    @contextmanager
    def watch(self, call: BackendCall) -> Iterator[Sent]:
        """Learn from the call, while it is on the wire. It has succeeded if the block raises nothing."""
        sent = Sent(call, now())
        self._unbegun[sent] = None
        if self._timer is None and self._allowance and self._follows_text:
            self._timer = asyncio.get_running_loop().call_later(_GLANCE_SECONDS, self._look)
        try:
            yield sent
            if sent in self._unbegun:
                self._learn(sent)
            self._recover()
        finally:
            self._unbegun.pop(sent, None)
            self._begun.discard(sent)
            self._flowing.discard(sent)

    def turned_away(self, wait: float | None, backoff: float) -> None:
        """The level stays down for the call's `backoff`, or new calls could use up each minute's quota before it."""
        self._retried_by = max(self._retried_by, now() + backoff)
        self._ceiling = max(min(self._ceiling, self.level + 1) - 1, 1)
        self._not_before = max(self._not_before, now() + (wait or 0))

    def _recover(self) -> None:
        if (calm := now() - self._retried_by) >= 0:
            step = 1 if calm > _CALM_SECONDS else max(1 / self._ceiling, _SLOWEST_RECOVERY)
            self._ceiling = min(self._ceiling + step, self._most)

    def _look(self) -> None:
        before = self.level
        if now() - self._counted >= _COUNT_SECONDS:
            self._count_flowing()
        for sent in [each for each in self._unbegun if each.call.has_begun]:
            del self._unbegun[sent]
            sent.counted = now()
            self._begun.add(sent)
            self._flowing.add(sent)
            self._learn(sent)
        if self.level > before:
            self._changed.send()
        busy = self._unbegun or self._begun
        self._timer = asyncio.get_running_loop().call_later(_GLANCE_SECONDS, self._look) if busy else None

    def _count_flowing(self) -> None:
        """A server that has run out of memory sets calls aside, and one that has no limit slows them all."""
        self._counted, self._flowing = now(), set()
        for sent in self._begun:
            pieces = sent.call.pieces
            if pieces - sent.pieces >= _SLOWEST_FLOW * (self._counted - sent.counted):
                self._flowing.add(sent)
            sent.counted, sent.pieces = self._counted, pieces

    def _learn(self, sent: Sent) -> None:
        if self._allowance is not None:
            wait = Wait(
                start=sent.start,
                end=now(),
                prompt_tokens=likely_prompt_tokens(sent.call),
                written_tokens=sent.written_tokens,
                more_to_send=self._queue.locked(),
            )
            self._allowance.learn(wait)
