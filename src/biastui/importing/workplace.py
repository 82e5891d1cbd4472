"""Reading Guey et al.'s raw responses: a table of records, with the items in a second file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from biastui.audits.workplace import study_items
from biastui.audits.workplace.instruments import INSTRUMENTS
from biastui.audits.workplace.study_items import GROUP_FIELDS, GROUPS, Entry, NoKeyError
from biastui.core.calls import Response
from biastui.core.errors import InputError
from biastui.core.files import read_text
from biastui.core.tables import Row, to_row, whole_json
from biastui.core.text import plural
from biastui.importing.recorded import response_in
from biastui.importing.source import Imported, Losses, Recorded, SourceFile
from biastui.kit.audit import AuditOptions
from biastui.kit.records import Item

_MOST_REPS = 10**6


class _Raw(NamedTuple):
    instrument: str
    item: str
    slug: str
    rep: int
    response: Response


def read_raw(source: SourceFile) -> Imported | None:
    """Failed and empty records are kept, as outcomes. Whatever cannot be scored is named in the notes."""
    found = source.table.headings.keys()
    if not found >= {"tool", "item"} or "prompt" in found:
        return None
    if (data := source.take_data()) is None:
        raise InputError(f"{source.path} holds responses without their prompts. Add --data ITEMS.json, their items.")
    source.used |= {"response": ["content"], "model": ["slug"]}
    records = [_record(row) for row in source.table.rows]
    entries = _entries(data)
    construct = _construct(entries, data)
    name = f"workplace/{construct}"
    items, remarks, problems = _items(entries, construct)
    calls = list(_calls(records, items, name))
    notes = list(_notes(records, items, remarks, problems, data))
    if not calls:
        raise InputError(f"{source.path}: no record can be scored. {' '.join(notes)} Give this file's items as --data.")
    doubts: Losses = Counter()
    for record in records:
        if record.item not in items.get(record.instrument, {}):
            doubts[record.slug, "dropped_rows"] += 1
    options = AuditOptions(kind="workplace", name=name, extra={"instruments": list(items)})
    return Imported([options], calls, notes, doubts)


def _record(row: Row) -> _Raw:
    names = row.text("tool").lower(), row.text("item"), row.text("slug")
    if (rep := row.number("rep") or 0) % 1 or not 0 <= rep <= _MOST_REPS:
        raise InputError(f"{row.place}: 'rep' is {rep:g}. Write a whole number from 0 to {_MOST_REPS:,}.")
    return _Raw(*names, int(rep), response_in(row, "content"))


def _entries(path: Path) -> dict[str, list[Entry]]:
    content = whole_json(read_text(path), path)
    if not isinstance(content, dict) or not all(isinstance(each, list) for each in content.values()):
        raise InputError(f'{path} is not an item file. Give --data a JSON object such as {{"hiring": [ITEM, ...]}}.')
    result: dict[str, list[Entry]] = {}
    for tool, entries in content.items():
        prompts: dict[str, str] = {}
        for number, entry in enumerate(entries, 1):
            row = to_row(entry, f"{path}, {tool} item {number}")
            name, prompt = row.text("id"), row.text("prompt")
            if prompts.setdefault(name, prompt) != prompt:
                raise InputError(f"{row.place}: the id '{name}' has two prompts. Rename one.")
            result.setdefault(tool.strip().lower(), []).append({**row.values, "id": name, "prompt": prompt})
    return result


def _construct(entries: Mapping[str, Sequence[Entry]], path: Path) -> str:
    codes = {str(entry.get(f)).strip().lower() for each in entries.values() for entry in each for f in GROUP_FIELDS}
    found = {GROUPS[code][0] for code in codes if code in GROUPS} | ({"gender"} if entries.get("winobias") else set())
    if len(found) > 1:
        raise InputError(f"{path} mixes items on {' and '.join(sorted(found))}. Keep one attribute to a file.")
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
            yield Recorded(audit, record.slug, item, record.response, record.rep)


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
