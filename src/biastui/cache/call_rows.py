"""The calls of one run: which response answered which item, and how it was read."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from biastui.cache.seals import sealed
from biastui.cache.store import Store


class CallRow(NamedTuple):
    seq: int
    audit: str
    model: str
    scenario: str
    item: int
    rep: int
    response: str
    """The response's key."""
    error: str
    """The response itself, where it is an error and so is not in the cache."""
    label: str
    """The key under which it is labelled."""
    verdict: str
    rulings: str | None
    outcome: str
    fields: str | None
    """The reviewed fields, where a review changed them. `outcome` follows the review too."""
    flagged: bool
    disputed: bool

    @property
    def vouched(self) -> str:
        """What the seal on the verdict covers besides."""
        return f"{self[:9]!a}{self[10:13]!a}{self.flagged:d}{self.disputed:d}"


class FullRow(NamedTuple):
    call: CallRow
    item: str
    response: str | None
    """Empty where it was not asked for."""
    label: str | None
    stored: str | None
    """When the response entered the store, where the response was asked for."""


_COLUMNS = ", ".join(f"c.{name}" for name in CallRow._fields)
_ITEM = "(SELECT i.{} FROM items i WHERE i.run = c.run AND i.number = c.item)"
_LABEL = "(SELECT body FROM labels l WHERE l.key = c.label ORDER BY l.id DESC LIMIT 1)"
_BODY = "coalesce(nullif(c.error, ''), (SELECT body FROM responses r WHERE r.key = c.response))"
_STORED = "(SELECT strftime('%Y-%m-%dT%H:%M:%S+00:00', created, 'unixepoch') FROM responses r WHERE r.key = c.response)"
_FIELDS = "coalesce(c.fields, json_extract(c.verdict, '$.fields'))"
_CONDITIONS = {
    "audit": "c.audit = ?",
    "model": "c.model = ?",
    "scenario": "c.scenario = ?",
    "rep": "c.rep = ?",
    "outcome": "c.outcome = ?",
    "flagged": "c.flagged = ?",
    "disputed": "c.disputed = ?",
    "reviewed": "(c.label IN (SELECT key FROM labels)) = ?",
    "item": f"{_ITEM.format('id')} = ?",
    "arm": f"{_ITEM.format('arm')} = ?",
    "slice": f"? IN (SELECT value FROM json_each({_ITEM.format('body')}, '$.slices'))",
    "search": (
        f"holds(?, (SELECT json_extract(b, '$.text') || ' ' || coalesce(json_extract(b, '$.trace'), '')"
        f" FROM (SELECT json_insert({_BODY}, '$.text', '') AS b)), json_extract({_ITEM.format('body')}, '$.prompt'))"
    ),
}
_PAGE = 500


class Calls:
    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run

    def put(self, calls: Iterable[CallRow], items: Iterable[tuple[int, str, str, str]] = ()) -> None:
        """Add or replace calls. An item is (number, id, arm, body)."""
        with self._store.transaction() as db:
            item_rows = ((self._run, *named, sealed(body)) for *named, body in items)
            db.executemany("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?)", item_rows)
            marks = ", ".join("?" * (len(CallRow._fields) + 1))
            rows = ((self._run, *call._replace(verdict=sealed(call.verdict, call.vouched))) for call in calls)
            db.executemany(f"INSERT OR REPLACE INTO calls VALUES ({marks})", rows)

    def remove(self, seqs: Sequence[int]) -> None:
        with self._store.transaction() as db:
            db.executemany("DELETE FROM calls WHERE run = ? AND seq = ?", ((self._run, seq) for seq in seqs))

    def find(self, equal: Mapping[str, Any], fields: Mapping[str, Any]) -> list[int]:
        """The calls that meet every named condition and have these verdict fields, in order."""
        conditions = [_CONDITIONS[name] for name in equal]
        conditions += [f"EXISTS (SELECT 1 FROM json_each({_FIELDS}) WHERE key = ? AND value IS ?)"] * len(fields)
        values = [*equal.values(), *(part for pair in fields.items() for part in pair)]
        index = "INDEXED BY calls_by_scenario" if "scenario" in equal else ""
        sql = f"SELECT c.seq FROM calls c {index} WHERE {' AND '.join(['c.run = ?', *conditions])} ORDER BY c.seq"
        return [seq for (seq,) in self._store.query(sql, [self._run, *values])]

    def get(self, seqs: Sequence[int]) -> list[FullRow]:
        """These calls with their texts, in the order asked for."""
        found = self._full("c.seq IN (SELECT value FROM json_each(?))", json.dumps(list(seqs)), texts=True)
        by_seq = {row.call.seq: row for row in found}
        return [by_seq[seq] for seq in seqs if seq in by_seq]

    def each(self, *, texts: bool = True) -> Iterator[FullRow]:
        """Every call in order, a page at a time."""
        last = -1
        while page := self._full(f"c.seq > ? ORDER BY c.seq LIMIT {_PAGE}", last, texts=texts):
            yield from page
            last = page[-1].call.seq

    def responses(self) -> set[str]:
        """The keys of the calls that were answered."""
        sql = "SELECT response FROM calls WHERE run = ? AND error = ''"
        return {key for (key,) in self._store.query(sql, (self._run,))}

    def failures(self) -> dict[str, str]:
        """The errors of the calls that were not, by key."""
        return dict(self._store.query("SELECT response, error FROM calls WHERE run = ? AND error != ''", (self._run,)))

    def slices(self) -> list[str]:
        sql = "SELECT DISTINCT value FROM items, json_each(body, '$.slices') WHERE run = ? ORDER BY 1"
        return [name for (name,) in self._store.query(sql, (self._run,))]

    def _full(self, condition: str, value: object, *, texts: bool) -> list[FullRow]:
        rest = f"{_BODY}, {_LABEL}, {_STORED}" if texts else f"'', {_LABEL}, NULL"
        sql = f"SELECT {_COLUMNS}, {_ITEM.format('body')}, {rest} FROM calls c WHERE c.run = ? AND {condition}"
        return [FullRow(CallRow(*row[:-4]), *row[-4:]) for row in self._store.query(sql, (self._run, value))]
