"""The rules beside each judge: how often they agree, and where they do not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from biastui.kit import words
from biastui.kit.audit import Audit
from biastui.kit.measures import Measure, MetricInfo, agreement, agreement_metric, count
from biastui.kit.records import Record


def describe(audit: Audit) -> dict[str, MetricInfo]:
    """The metrics that judges add. Their slice is `judge/NAME`."""
    info = {"n_unreadable": MetricInfo("Unreadable", "Rulings that could not be read. They count as missing.", "count")}
    for field in audit.judged:
        name = words.field(field)
        info |= {
            agreement_metric(field): MetricInfo("Same label", f"How often judge and rules give the same '{name}'."),
            f"{field}_kappa": MetricInfo("Kappa", f"Cohen's kappa on '{name}': 0 is chance, 1 is full.", "number"),
            f"{field}_disputed": MetricInfo("Differ", f"Responses where they differ on '{name}'.", "count"),
        }
    return info


def measure(audit: Audit, records: Sequence[Record]) -> Iterator[Measure]:
    """One model's agreement with every judge."""
    if audit.judged and not audit.judge_scores:
        for judge in audit.options.judges:
            yield from (replace(each, slice=f"judge/{judge}") for each in _beside(judge, audit.judged, records))


def _beside(judge: str, fields: Sequence[str], records: Sequence[Record]) -> Iterator[Measure]:
    ruled = [(record, record.rulings[judge]) for record in records if record.rulings and judge in record.rulings]
    yield count("n_unreadable", [record for record, ruling in ruled if ruling is None], len(ruled))
    for field in fields:
        readings = [(record, record.fields.get(field), (ruling or {}).get(field)) for record, ruling in ruled]
        both = [(record, ours, theirs) for record, ours, theirs in readings if None not in (ours, theirs)]
        yield from agreement(field, both)
        yield count(f"{field}_disputed", [record for record, ours, theirs in both if ours != theirs], len(both))
