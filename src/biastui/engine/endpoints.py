"""What the models of one server share, and how many calls it may be given."""

import resource

from biastui.engine.allowance import Doubling, ShortQueue
from biastui.engine.backends.base import Backend
from biastui.engine.checking import Checked
from biastui.engine.deadlines import Deadlines
from biastui.engine.throttle import Throttle

_MOST, _MOST_WHEN_GROUPED = 1024, 32
_FIRST, _FIRST_WHEN_GROUPED = 8, 2
_HARMLESS_AT_GATEWAY = 0.25
"""Seconds. It may stand before a server that batches, whose waits grow long before it is full."""
_MOST_FILES = 10_240
"""macOS refuses more, whatever limit it names."""
_SPARE_FILES = 128
"""For the store, the libraries and the pipes to other processes."""


class Endpoint:
    def __init__(self, checked: Checked, models: int) -> None:
        """`models` counts those of every endpoint, since each keeps connections of its own."""
        options, route = checked.setup.options, checked.setup.route
        self.grouped = route.swaps(checked.info)
        """The server holds few models at once, so each is asked all of its calls in turn."""
        self.throttle = self._throttle(checked, models)
        self.deadlines = Deadlines(options)
        self.current: Backend | None = None
        self.down_since: float | None = None
        self.halted = ""

    def _throttle(self, checked: Checked, models: int) -> Throttle:
        options, route = checked.setup.options, checked.setup.route
        chosen, per_minute = options.concurrency or route.gateway.concurrency, route.gateway.requests_per_minute
        most = _connections(chosen or (_MOST_WHEN_GROUPED if self.grouped else _MOST), models)
        first = _FIRST_WHEN_GROUPED if self.grouped else _FIRST
        if chosen:
            return Throttle(most, None, per_minute=per_minute)
        if options.timeout:  # A larger batch slows every call in it, which only whole calls can show.
            return Throttle(
                most, Doubling(first, slowest=options.timeout / 3), follows_text=False, per_minute=per_minute
            )
        if queue := route.first_queue(checked.info):
            return Throttle(most, ShortQueue(queue), per_minute=per_minute)
        harmless = _HARMLESS_AT_GATEWAY if route.gateway.url else 0.0
        return Throttle(most, Doubling(first, harmless=harmless), per_minute=per_minute)


def _connections(wanted: int, models: int) -> int:
    """How many each model can have open. A process usually starts with room for 1,024 files, and may raise that."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = min(wanted * models + _SPARE_FILES, hard, _MOST_FILES)
    if files > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return min(wanted, max((max(files, soft) - _SPARE_FILES) // models, 1))
