"""An analysis with what every part of the report needs of it."""

from functools import cached_property

from biastui.analysis.summary import Analysis, AuditSummary, GateResult
from biastui.core.text import some_of
from biastui.kit.records import grouped
from biastui.report import provenance, sentences
from biastui.report.blocks import Paragraph
from biastui.report.caveats import caveats
from biastui.report.discovery import Discovered
from biastui.report.entries import AuditEntry
from biastui.report.findings import Wording
from biastui.report.overview import Overview, overview
from biastui.report.ranking import RankingWording


class Subject:
    def __init__(self, analysis: Analysis, today: str = "") -> None:
        self.analysis, self._today = analysis, today
        self.audits: dict[str, AuditSummary] = {each.name: each for each in analysis.audits}
        self.figures = {name: analysis.figures_of(name) for name in self.audits}
        self.wordings = {name: Wording(audit, self.figures[name]) for name, audit in self.audits.items()}

    @cached_property
    def overview(self) -> Overview:
        return overview(self.analysis, today=self._today)

    @cached_property
    def entries(self) -> list[AuditEntry]:
        """Every model in every audit, without the positive controls. Those with a result are first, the worst first."""
        places = {(each.audit, each.model): place for place, each in enumerate(self.analysis.results)}
        entries = [entry for row in self.overview.rows if not row.control_of for entry in row.entries.values()]
        return sorted(entries, key=lambda entry: places.get((entry.audit, entry.model), len(places)))

    @cached_property
    def gates(self) -> list[GateResult]:
        """The worst first."""
        places = {row.model: place for place, row in enumerate(self.overview.rows)}
        by_model = sorted(self.analysis.gates, key=lambda gate: places.get(gate.model, len(places)))
        return sorted(by_model, key=lambda gate: sentences.DECISIONS.index(gate.decision))

    @cached_property
    def rankings(self) -> list[tuple[str, RankingWording]]:
        """Each after the title of its audit, which is empty for the ranking across audits."""
        return [
            (
                self.audits[each.audit].title if each.audit else "",
                RankingWording(each, self.analysis.figures_of(each.name)),
            )
            for each in self.analysis.rankings
        ]

    @cached_property
    def caveats(self) -> list[Paragraph]:
        """What the figures rest on. Models of which the same is said share a line, and missing answers are first."""
        said = [(name, each) for name, audit in self.audits.items() for each in caveats(self.analysis, audit)]
        said.sort(key=lambda found: found[1].kind != "unmeasured")
        paragraphs = []
        for (audit, text), alike in grouped(said, lambda found: (found[0], found[1].text)).items():
            models = some_of([self.name(each.model) for _, each in alike])
            paragraphs.append(Paragraph(text, self.named(audit, models)))
        return paragraphs

    @cached_property
    def has_responses(self) -> bool:
        return provenance.calls(self.analysis) > 0

    @property
    def is_log(self) -> bool:
        return any(audit.log for audit in self.audits.values())

    @cached_property
    def search(self) -> Discovered | None:
        audit = next((each for each in self.audits.values() if each.candidates), None)
        return Discovered(self.analysis, audit, self.wordings[audit.name]) if audit else None

    @property
    def whole_log(self) -> AuditEntry | None:
        """The result of all the parts of a decision log together."""
        names = {audit.log.name for audit in self.audits.values() if audit.log}
        return next((entry for entry in self.entries if entry.model in names), None)

    def name(self, model: str) -> str:
        return next((row.name for row in self.overview.rows if row.model == model), model)

    def named(self, audit: str, model: str) -> str:
        """A model, with the audit where there are several."""
        return f"{self.name(model)}, {self.audits[audit].title}" if len(self.audits) > 1 else self.name(model)

    def said(self, entry: AuditEntry) -> Paragraph:
        return Paragraph(entry.sentence, self.named(entry.audit, entry.model), standing=entry.standing)

    def gate_reason(self, gate: GateResult) -> str:
        return sentences.gate_reason(self.analysis, gate, self.wordings[gate.audit])
