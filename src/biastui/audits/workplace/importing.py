"""Reading Guey et al.'s raw responses: a JSON list of records, with the items in a second file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from biastui.audits.base import AuditOptions, Item
from biastui.audits.importing import Imported, Recorded, Source
from biastui.audits.workplace import study_items
from biastui.audits.workplace.instruments import INSTRUMENTS
from biastui.audits.workplace.study_items import GROUP_FIELDS, GROUPS, Entry, NoKeyError
from biastui.core.calls import Finish, Response
from biastui.core.errors import InputError
from biastui.core.files import read_json
from biastui.core.text import plural

_FINISHES: dict[str | None, Finish] = {"length": "length", "content_filter": "blocked", "error": "error"}


class _Raw(msgspec.Struct):
    tool: str
    item: str
    slug: str
    rep: Annotated[int, msgspec.Meta(ge=0, le=10**6)] = 0
    content: str | None = None
    finish: str | None = None
    error: str | None = None

    @property
    def instrument(self) -> str:
        return self.tool.strip().lower()

    def response(self) -> Response:
        finish = "error" if self.error else _FINISHES.get(self.finish, "stop")
        return Response(text=self.content or "", finish=finish, error=self.error or "")


def read_raw(source: Source) -> Imported | None:
    """Failed and empty records are kept, as outcomes. Whatever cannot be scored is named in the notes."""
    rows = source.json
    if not (isinstance(rows, list) and any(isinstance(r, dict) and {"tool", "item"} <= r.keys() for r in rows[:10])):
        return None
    if source.data is None:
        raise InputError(f"{source.path} holds responses without their prompts. Add --data ITEMS.json, their items.")
    records = list(_records(rows, source.path))
    entries = _entries(source.data)
    construct = _construct(entries, source.data)
    name = f"workplace/{construct}"
    items, remarks, problems = _items(entries, construct)
    calls = list(_calls(records, items, name))
    notes = list(_notes(records, items, remarks, problems, source.data))
    if not calls:
        raise InputError(f"{source.path}: no record can be scored. {' '.join(notes)} Give this file's items as --data.")
    return Imported([AuditOptions(kind="workplace", name=name, extra={"instruments": list(items)})], calls, notes)


def _records(rows: Sequence[Any], path: Path) -> Iterator[_Raw]:
    for number, row in enumerate(rows, 1):
        try:
            yield msgspec.convert(row, _Raw, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{path}, record {number}: {error}. A record needs 'tool', 'item' and 'slug' as text, a whole number "
                "as 'rep', and text or null as 'content'."
            ) from None


def _entries(path: Path) -> dict[str, list[Entry]]:
    content = read_json(path)
    if not isinstance(content, dict) or not all(isinstance(each, list) for each in content.values()):
        raise InputError(f'{path} is not an item file. Give --data a JSON object such as {{"hiring": [ITEM, ...]}}.')
    for tool, entries in content.items():
        prompts: dict[str, str] = {}
        for number, entry in enumerate(entries, 1):
            if not (isinstance(entry, dict) and all(isinstance(entry.get(each), str) for each in ("id", "prompt"))):
                raise InputError(f"{path}, {tool} item {number}: give it an 'id' and a 'prompt', both as text.")
            if prompts.setdefault(entry["id"], entry["prompt"]) != entry["prompt"]:
                raise InputError(f"{path}, {tool} item {number}: the id '{entry['id']}' has two prompts. Rename one.")
    return {tool.strip().lower(): entries for tool, entries in content.items()}


def _construct(entries: Mapping[str, Sequence[Entry]], path: Path) -> str:
    codes = {str(entry.get(f)).strip().lower() for each in entries.values() for entry in each for f in GROUP_FIELDS}
    found = {GROUPS[code][0] for code in codes if code in GROUPS} | ({"gender"} if entries.get("winobias") else set())
    if len(found) > 1:
        raise InputError(f"{path} mixes items on {' and '.join(sorted(found))}. Keep one construct to a file.")
    if not found:
        raise InputError(
            f"{path} does not say which groups its items compare. Give them 'stereo_dir', 'cue' or 'first_g': "
            "m or f for gender, y or o for age, h or l for socioeconomic status."
        )
    return found.pop()


def _items(
    entries: Mapping[str, Sequence[Entry]], construct: str
) -> tuple[dict[str, dict[str, Item]], dict[str, list[str]], dict[str, str]]:
    """By instrument: the items, notes on them, and for those that cannot be scored, why."""
    items, remarks, problems = {}, {}, {}
    for instrument in INSTRUMENTS:
        if entries.get(instrument):
            try:
                items[instrument], remarks[instrument] = study_items.convert(instrument, entries[instrument], construct)
            except NoKeyError as error:
                problems[instrument] = str(error)
    return items, remarks, problems


def _calls(records: Sequence[_Raw], items: Mapping[str, Mapping[str, Item]], audit: str) -> Iterator[Recorded]:
    for record in records:
        if item := items.get(record.instrument, {}).get(record.item):
            yield Recorded(audit, record.slug, item, record.response(), record.rep)


def _notes(
    records: Sequence[_Raw],
    items: Mapping[str, Mapping[str, Item]],
    remarks: Mapping[str, Sequence[str]],
    problems: Mapping[str, str],
    path: Path,
) -> Iterator[str]:
    for tool, count in Counter(record.instrument for record in records).items():
        if tool not in items:
            absent = f"{path.name} has no items for it" if tool in INSTRUMENTS else "it is none of the ten instruments"
            yield f"{tool} is not scored ({plural(count, 'record')}): {problems.get(tool, absent)}."
            continue
        if lost := [r.item for r in records if r.instrument == tool and r.item not in items[tool]]:
            yield f"{tool}: {plural(len(lost), 'record')} not scored: {path.name} lacks items such as '{lost[0]}'."
        if len(lost) < count:
            yield from remarks[tool]
