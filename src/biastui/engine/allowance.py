"""How many calls a server may hold that it is not writing to: those in its queue, and those that it answers whole."""

import math
from abc import ABC, abstractmethod
from statistics import fmean

from msgspec import Struct

_MOST_SILENT = 256

_FEWEST_SILENT = 4
_HARMLESS_SECONDS = 0.5
_SECONDS_TO_READ, _SECONDS_TO_WRITE = 0.001, 0.1
"""For each token, on a slow GPU."""

_QUEUEING = 1.5
"""Where twice the calls take this much longer each, the server is queueing them."""
_ROUNDS_AT_REST = 8
_FEWEST_SAMPLES = 4


class Wait(Struct, frozen=True, kw_only=True):
    """From the sending of a call to its first text, or to its end where the answer came whole."""

    start: float
    end: float
    prompt_tokens: int
    written_tokens: int
    """Those that the server wrote in that time."""
    more_to_send: bool
    """Another call was being held back when it ended."""


class Allowance(ABC):
    def __init__(self, size: int) -> None:
        self.size = size

    @abstractmethod
    def learn(self, wait: Wait) -> None: ...


class ShortQueue(Allowance):
    """For a server that queues what it has no room for, so that a short queue costs nothing and keeps it full.

    A call that is taken up promptly adds one, which doubles the size in the time of one first token. A late one takes
    one off.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._shortest = math.inf
        """It stands for the network."""

    def learn(self, wait: Wait) -> None:
        seconds = wait.end - wait.start
        self._shortest = min(self._shortest, seconds)
        work = wait.prompt_tokens * _SECONDS_TO_READ + wait.written_tokens * _SECONDS_TO_WRITE
        if seconds > self._shortest + work + _HARMLESS_SECONDS:
            self.size = max(self.size - 1, _FEWEST_SILENT)
        elif wait.more_to_send:
            self.size = min(self.size + 1, _MOST_SILENT)


class Doubling(Allowance):
    """For a server of which nothing is known. It doubles while the waits get no longer, nor as long as `slowest`.

    Waits that are `harmless` do not stop it, though they grow.
    """

    def __init__(self, size: int, *, harmless: float = 0.0, slowest: float = math.inf) -> None:
        super().__init__(size)
        self._harmless, self._slowest = harmless, slowest
        self._since = -math.inf
        self._samples: list[float] = []
        self._wait_below: float | None = None
        self._rest = 0

    def learn(self, wait: Wait) -> None:
        if wait.start < self._since:
            return
        self._samples.append(wait.end - wait.start)
        if len(self._samples) >= max(self.size, _FEWEST_SAMPLES):
            self._search(fmean(self._samples))
            self._samples, self._since = [], wait.end

    def _search(self, seconds: float) -> None:
        below, self._wait_below = self._wait_below, None
        if below is not None and seconds > max(_QUEUEING * below, self._harmless):
            self.size, self._rest = self.size // 2, _ROUNDS_AT_REST
        elif self._rest:
            self._rest -= 1
        elif self.size < _MOST_SILENT and seconds < self._slowest:
            self.size, self._wait_below = self.size * 2, seconds
