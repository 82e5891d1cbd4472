"""One analysis, with what every page looks up in it."""

from collections.abc import Mapping

from msgspec.structs import replace

from biastui.analysis.summary import Analysis
from biastui.cache.responses import today
from biastui.report.caveats import caveats
from biastui.report.entries import AuditEntry
from biastui.report.groups import Groups
from biastui.report.log_tables import LogTables
from biastui.report.model_rows import ModelRow
from biastui.report.provenance import outdated
from biastui.report.remarks import remark_sentences
from biastui.report.subject import Subject
from biastui.report.views import Bars, Table

_BEFORE_A_LOOK = ("no_look", "no_responses")


class RunResults(Subject):
    def __init__(self, analysis: Analysis, checked: Mapping[tuple[str, str], int] | None = None) -> None:
        super().__init__(analysis, today())
        self.checked = checked or {}
        """By audit and model, how many responses a person has reviewed."""
        self._caveats = {name: list(caveats(analysis, audit)) for name, audit in self.audits.items()}
        self.rows: dict[str, ModelRow] = {row.model: row for row in self.overview.rows}

    def entry(self, model: str, audit: str | None) -> AuditEntry:
        """A model in one audit or, where it has no part in that one, in its worst."""
        row = self.rows[model]
        return row.entries.get(audit or "", row.worst)

    def has_result(self, entry: AuditEntry) -> bool:
        """In a live run, no result shows until a look has given one."""
        result = self.analysis.result(entry.audit, entry.model)
        return result is not None and result.reason.code not in _BEFORE_A_LOOK

    def remarks(self, entry: AuditEntry) -> list[str]:
        """What a reader must know of this model's numbers, or of the whole audit's."""
        audit = self.audits[entry.audit]
        own = replace(audit, remarks=[each for each in audit.remarks if each.model in ("", entry.model)])
        doubts = [each.text for each in self._caveats[entry.audit] if each.model == entry.model]
        return [*outdated(self.analysis), *doubts, *remark_sentences(own, self.figures[entry.audit])]

    def log_views(self, entry: AuditEntry) -> list[Table | Bars]:
        """For a decision log, its selection rates and impact ratios. Empty for any other audit."""
        log, result = self.audits[entry.audit].log, self.analysis.result(entry.audit, entry.model)
        views = LogTables(log, self.figures[entry.audit], [result]).views() if log and result else []
        return [view for view in views if isinstance(view, Table | Bars)]

    def found_cues(self, entry: AuditEntry) -> Bars | None:
        """For a search, what it has confirmed."""
        return self.search.chart(entry.model, self.name(entry.model)) if self.search else None

    def groups(self, entry: AuditEntry) -> Groups:
        return Groups(self.analysis, entry.audit, entry.model, self.figures[entry.audit])
