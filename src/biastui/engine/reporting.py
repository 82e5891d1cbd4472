"""How events reach the listener: notices once each, and answers without holding up the next calls."""

import asyncio
from collections import deque

from biastui.core.calls import Response
from biastui.engine.events import Finished, Listener, Notice
from biastui.engine.waiting import Signal

_LONGEST_BACKLOG = 512
_SOURCES = {
    "model": "as more than one model",
    "provider": "through more than one provider",
    "dtype": "in more than one precision",
}


class Notices:
    """Sends each notice once, however many runs there are."""

    def __init__(self) -> None:
        self._sent: set[tuple[str, str]] = set()
        self._first: dict[tuple[str, str], str] = {}

    def send(self, model: str, text: str, listener: Listener) -> None:
        if (model, text) not in self._sent:
            self._sent.add((model, text))
            listener(Notice(model, text))

    def about(self, model: str, response: Response, listener: Listener) -> None:
        """These travel with the response, so a report made from the store says the same as the first."""
        for text in response.served.get("notes", ()):
            self.send(model, text, listener)
        for field, how in _SOURCES.items():
            source = response.served.get(field)
            if source and self._first.setdefault((model, field), source) != source:
                self.send(model, f"The server answered {how}; each response records which.", listener)


class Backlog:
    """Answers that are stored but not yet heard.

    Scoring an answer takes about as long as sending a call. Done at once, it would leave the server idle for a whole
    burst of answers, so they are handed over one at each turn of the event loop.
    """

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._events: deque[Finished] = deque()
        self._added = Signal()

    def add(self, event: Finished) -> None:
        self._events.append(event)
        self._added.send()
        self.hand_over(keep=_LONGEST_BACKLOG)

    def hand_over(self, keep: int = 0) -> None:
        while len(self._events) > keep:
            self._listener(self._events.popleft())

    async def trickle(self) -> None:
        while True:
            await self._added.until(lambda: self._events)
            self._listener(self._events.popleft())
            await asyncio.sleep(0)
