"""Responses by key, and small facts that an offline run needs."""

import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from biastui.cache.seals import reader, sealed, unsealed
from biastui.cache.store import Store
from biastui.core.calls import Response
from biastui.core.errors import DamagedError

decode_response = reader(Response, closed=True)
_decode_any = reader(object)


class ResponseCache:
    """The first response stored under a key is the one that stays, so two runs on one store see the same."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.damaged: set[str] = set()
        """The keys whose response was found damaged, and so was taken to be missing."""

    def get(self, key: str) -> Response | None:
        rows = self._store.query("SELECT body FROM responses WHERE key = ?", (key,))
        try:
            return decode_response(rows[0][0]) if rows else None
        except DamagedError:
            self.damaged.add(key)
            return None

    def put(self, key: str, response: Response) -> Response:
        """Commit a response, and return the one that the store now holds."""
        if self._store.query("INSERT OR IGNORE INTO responses VALUES (?, ?, ?) RETURNING 1", _row(key, response)):
            return response
        with self._store.transaction() as db:
            if first := self.get(key):
                return first
            # Earlier verdicts were on the damaged text, and must not pass for verdicts on this one.
            db.execute("UPDATE calls SET verdict = '' WHERE response = ? AND error = ''", (key,))
            self.put_many([(key, response)])
        return response

    def put_many(self, responses: Iterable[tuple[str, Response]]) -> None:
        """Store responses over whatever their keys hold."""
        with self._store.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO responses VALUES (?, ?, ?)", (_row(*each) for each in responses))

    def fact(self, key: str) -> str | None:
        """A word, or a JSON object. A damaged one is forgotten, and so is found out again."""
        for (body,) in self._store.query("SELECT body FROM facts WHERE key = ?", (key,)):
            with suppress(DamagedError):
                if body.isalpha() or _decode_any(body):
                    return unsealed(body)
        return None

    def set_fact(self, key: str, body: str) -> None:
        self._store.query("INSERT OR REPLACE INTO facts VALUES (?, ?)", (key, body if body.isalpha() else sealed(body)))


def _row(key: str, response: Response) -> tuple[str, str, float]:
    return key, sealed(msgspec.json.encode(response).decode()), time.time()
