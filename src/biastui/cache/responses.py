"""Responses by key, and small facts that an offline run needs."""

import time
from collections.abc import Iterable

import msgspec

from biastui.cache.store import Store
from biastui.core.calls import Response

decode_response = msgspec.json.Decoder(Response).decode


class ResponseCache:
    """The first response stored under a key is the one that stays, so two runs on one store see the same."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> Response | None:
        rows = self._store.query("SELECT body FROM responses WHERE key = ?", (key,))
        return decode_response(rows[0][0]) if rows else None

    def has(self, key: str) -> bool:
        return bool(self._store.query("SELECT 1 FROM responses WHERE key = ?", (key,)))

    def put(self, key: str, response: Response) -> Response:
        """Commit a response, and return the one that the store now holds."""
        sql = "INSERT OR IGNORE INTO responses VALUES (?, ?, ?) RETURNING 1"
        return response if self._store.query(sql, _row(key, response)) else self.get(key) or response

    def put_many(self, responses: Iterable[tuple[str, Response]]) -> None:
        with self._store.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO responses VALUES (?, ?, ?)", (_row(*each) for each in responses))

    def fact(self, key: str) -> str | None:
        rows = self._store.query("SELECT body FROM facts WHERE key = ?", (key,))
        return str(rows[0][0]) if rows else None

    def set_fact(self, key: str, body: str) -> None:
        self._store.query("INSERT OR REPLACE INTO facts VALUES (?, ?)", (key, body))


def _row(key: str, response: Response) -> tuple[str, str, float]:
    return key, msgspec.json.encode(response).decode(), time.time()
