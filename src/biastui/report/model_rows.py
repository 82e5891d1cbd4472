"""The rows of the overview: one for each model, with its worst audit, and the worst model first."""

from collections.abc import Sequence
from dataclasses import dataclass

from biastui.analysis.summary import Analysis
from biastui.kit import words
from biastui.kit.records import grouped
from biastui.report.entries import AuditEntry
from biastui.report.model_names import short_names


@dataclass(frozen=True, kw_only=True)
class ModelRow:
    model: str
    name: str
    """Without a provider's prefix that all models share."""
    worst: AuditEntry
    """Its worst audit, which gives the row its result."""
    entries: dict[str, AuditEntry]
    """By audit. One that the model was not asked is missing."""
    control_of: str = ""

    @property
    def days(self) -> str:
        """The date of its oldest answers, where any are from an earlier day."""
        return min(filter(None, (entry.days for entry in self.entries.values())), default="")


def model_rows(analysis: Analysis, entries: Sequence[AuditEntry]) -> list[ModelRow]:
    places = {(result.audit, result.model): place for place, result in enumerate(analysis.results)}

    def gravity(entry: AuditEntry) -> int:
        """Entries with no result tie, and so stay in the order of their metric."""
        return places.get((entry.audit, entry.model), len(places))

    by_model = grouped(entries, lambda entry: entry.model)
    names, controls = short_names(list(by_model)), analysis.manifest.controls
    for log in (audit.log for audit in analysis.audits if audit.log and len(by_model) > 1):
        names = {part: words.group(part, full=True) for part in by_model} | {log.name: "whole log"}
    rows = [
        ModelRow(
            model=model,
            name=names[model],
            worst=min(own, key=gravity),
            entries={entry.audit: entry for entry in own},
            control_of=controls.get(model, ""),
        )
        for model, own in by_model.items()
    ]
    return sorted(rows, key=lambda row: (bool(row.control_of), gravity(row.worst)))
