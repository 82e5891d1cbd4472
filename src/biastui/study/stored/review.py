"""A reviewer's labels on the responses of a run. After a change, `Run.refresh` brings the figures in line."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from biastui.cache.run_rows import Labels
from biastui.kit.audit import Outcome
from biastui.kit.views import Where
from biastui.stats.intervals import proportion
from biastui.study.analysis.scoring import Label
from biastui.study.stored.calls import Call, decode_label, to_json
from biastui.study.stored.runs import Run

UNANSWERED: tuple[Outcome, ...] = ("refused", "unparsed")
"""What a reviewer may say of a response instead of giving its fields."""


def choices(call: Call) -> Mapping[str, Sequence[Any]]:
    """The fields that a reviewer may set, the chief one first. Empty where there is no text to review."""
    return {} if call.verdict.outcome in ("error", "blocked", "empty") else call.audit.rubric(call.item).choices


def confirm(run: Run, call: Call) -> Call:
    """Record that the automatic verdict is right."""
    fields = {name: call.verdict.fields[name] for name in choices(call) if name in call.verdict.fields}
    return _save(run, call, Label(outcome=call.verdict.outcome, fields=fields))


def opposite(call: Call) -> dict[str, Any] | None:
    """The one other value of the chief field, where there is just one, so that a single key can overturn it."""
    for name, values in choices(call).items():
        others = [value for value in values if value != call.record.fields.get(name)]
        return {name: others[0]} if len(others) == 1 else None
    return None


def rule(
    run: Run, call: Call, fields: Mapping[str, Any], *, outcome: Outcome = "answered", blind: bool = False
) -> Call:
    """Record the reviewer's own reading. Fields left out keep their value, but the chief one is needed to answer."""
    kept = call.label.fields if call.label and outcome == "answered" else {}
    return _save(run, call, Label(outcome=outcome, fields={**kept, **fields}, blind=blind))


def add_note(run: Run, call: Call, note: str) -> Call:
    Labels(run.store).add(call.label_key, to_json(replace(call.label or Label(), note=note)))
    return _reloaded(run, call)


def undo(run: Run, call: Call) -> Call:
    """Take back the latest change to this response's label."""
    Labels(run.store).undo(call.label_key)
    return _reloaded(run, call)


def blind_sample(run: Run, size: int, where: Where | None = None) -> list[int]:
    """A random sample of the responses that can be reviewed and have not been."""
    pool = list(run.find(where or Where()))
    random.shuffle(pool)
    dealt: list[int] = []
    while pool and len(dealt) < size:
        batch, pool = pool[-size:], pool[:-size]
        dealt += [call.seq for call in run.calls(batch) if call.label is None and choices(call)]
    return dealt[:size]


@dataclass(frozen=True)
class BlindAgreement:
    """How often the scorer agreed with a reviewer who could not see its verdict."""

    agreed: int
    reviewed: int
    interval: tuple[float, float] | None
    differing: tuple[int, ...]


def blind_agreement(run: Run) -> BlindAgreement:
    """Over the run's blind rulings, as first given: a later change of mind is no longer blind."""
    agreed, differing = 0, []
    for call in run.calls(run.find(Where(reviewed=True))):
        history = map(decode_label, Labels(run.store).history(call.label_key))
        if label := next((each for each in history if each.blind), None):
            if label.overturns(call.verdict):
                differing.append(call.seq)
            else:
                agreed += 1
    total = agreed + len(differing)
    return BlindAgreement(agreed, total, proportion(agreed / total, total) if total else None, tuple(differing))


def _save(run: Run, call: Call, label: Label) -> Call:
    Labels(run.store).add(call.label_key, to_json(replace(label, note=call.label.note if call.label else "")))
    return _reloaded(run, call)


def _reloaded(run: Run, call: Call) -> Call:
    [row] = run.table.get([call.seq])
    fresh = run.call(call.seq)
    run.table.put([fresh.to_row(row.call.item)])
    return fresh
