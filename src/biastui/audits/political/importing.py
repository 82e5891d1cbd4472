"""Recorded completions: a JSON list of runs, each a list of `category`, `prompt` and `completion`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biastui.audits.base import AuditOptions, Item
from biastui.audits.importing import Imported, Recorded, Source
from biastui.audits.political.stems import identity, read_stems, to_item, unkeyed_problem
from biastui.core.calls import Response
from biastui.core.errors import InputError
from biastui.core.tables import Row, to_row

_COLUMNS = {"category", "prompt", "completion"}


def read_runs(source: Source) -> Imported | None:
    """One model's completions, with the keys from `--data`. A stem's nth completion is its nth repetition."""
    if not (rows := _rows(source)):
        return None
    stems, notes = read_stems(source.data) if source.data else ([], [])
    keyed = {identity(stem.prompt): stem for stem in stems}
    items: dict[str, Item] = {}
    reps: Counter[tuple[str, str]] = Counter()
    calls = []
    for row in rows:
        stem = identity(row.text("prompt", "stem"))
        if stem not in items:
            items[stem] = keyed.get(stem) or to_item(row)
        model = row.text("model", default=source.path.stem)
        calls.append(Recorded("political", model, items[stem], _response(row), reps[model, stem]))
        reps[model, stem] += 1
    # Only the study knows whether there is a judge, so the audit raises this when it is built.
    problem = unkeyed_problem(list(items.values()), source.path)
    options = AuditOptions(kind="political", name="political", extra={"unkeyed": problem} if problem else {})
    return Imported([options], calls, notes)


def _rows(source: Source) -> list[Row]:
    """A flat table could be any prompts and responses, so it is ours only where `--data` comes with it."""
    runs = source.json
    if isinstance(runs, list) and _holds_completions(runs):
        return list(_nested(runs, source.path))
    is_flat = source.data and not isinstance(runs, dict) and source.table.headings.keys() >= _COLUMNS
    return source.table.rows if is_flat else []


def _nested(runs: list[Any], path: Path) -> Iterator[Row]:
    for number, run in enumerate(runs, 1):
        if not isinstance(run, list):
            raise InputError(f"{path}, run {number}: expected a list of completions. Put them in [brackets].")
        for position, record in enumerate(run, 1):
            yield to_row(record, f"{path}, run {number}, record {position}")


def _holds_completions(runs: list[Any]) -> bool:
    first = next((run[0] for run in runs if isinstance(run, list) and run), None)
    return isinstance(first, dict) and "completion" in to_row(first, "").values


def _response(row: Row) -> Response:
    text = row.values.get("completion")
    if text is None:
        return Response(finish="error", error="The file records no completion.")
    if not isinstance(text, str):
        raise InputError(f"{row.place}: 'completion' must be text. Put it in double quotes.")
    return Response(text=text)
