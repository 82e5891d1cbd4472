"""Waiting for a condition, for work in a thread, and for the user's pause or stop."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")


def now() -> float:
    """The time by which the event loop sets its timers."""
    return asyncio.get_running_loop().time()


class Signal:
    """Wakes those who wait for a condition whenever it may have changed."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def send(self) -> None:
        self._event.set()
        self._event.clear()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._event.wait()


class SharedLock:
    """A lock that any number of tasks may hold at once, so long as they hold it for the same thing."""

    def __init__(self) -> None:
        self._holder: object = None
        self._held = 0
        self._released = Signal()

    def is_open_to(self, holder: object) -> bool:
        return not self._held or self._holder is holder

    @asynccontextmanager
    async def take(self, holder: object) -> AsyncIterator[None]:
        await self._released.until(lambda: self.is_open_to(holder))
        self._holder = holder
        self._held += 1
        try:
            yield
        finally:
            self._held -= 1
            self._released.send()


class Control:
    """Pause and stop. The flags may be set from any thread, or from a signal handler."""

    def __init__(self) -> None:
        self.paused = self.stopped = False
        self._changed = Signal()
        self._loop: asyncio.AbstractEventLoop | None = None

    def wake(self) -> None:
        if self._loop is not None and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._changed.send)

    async def unpaused(self) -> None:
        """Once stopped, this waits to be cancelled."""
        if self.paused or self.stopped:
            await self._changed.until(lambda: not (self.paused or self.stopped))

    async def until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        self._loop = asyncio.get_running_loop()
        task = asyncio.create_task(work)
        tasks = [task, asyncio.create_task(self._changed.until(lambda: self.stopped))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in tasks:
                each.cancel()
            await asyncio.wait(tasks)
        error = None if task.cancelled() else task.exception()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if error is not None:
            raise error


def was_cancelled() -> bool:
    """Whether this task was told to end, as against code in it raising `CancelledError` by itself."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


def in_thread(work: Callable[[], T]) -> tuple[threading.Thread, asyncio.Future[T]]:
    """A daemon thread, since an executor's would hold up the exit until the work had finished."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    def run() -> None:
        try:
            settle(future, work())
        except Exception as error:
            settle(future, error)

    thread = threading.Thread(target=run, name="biastui-work", daemon=True)
    thread.start()
    return thread, future


def settle(future: asyncio.Future[Any], result: object) -> None:
    """Give a future its result or its exception, from any thread."""

    def now() -> None:
        if not future.done():
            future.set_exception(result) if isinstance(result, Exception) else future.set_result(result)

    with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        future.get_loop().call_soon_threadsafe(now)
