"""The records of a run, kept in memory without their texts, and the analysis that follows from them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from biastui.analysis import baseline, gates
from biastui.analysis.agreement.ranker import rank_audits
from biastui.analysis.audits import AuditAnalysis, analyse_audit
from biastui.analysis.doubted_gates import with_doubts
from biastui.analysis.figures import Figure
from biastui.analysis.fixes import try_fixes
from biastui.analysis.looks import Terms
from biastui.analysis.manifest import Manifest
from biastui.analysis.measuring import Measured, measure_model
from biastui.analysis.rules import parse, read_margin
from biastui.analysis.summary import Analysis
from biastui.audits import registry
from biastui.kit.audit import Audit
from biastui.kit.records import Record

_shared_fields = lru_cache(maxsize=4096)(msgspec.json.decode)
"""Most verdicts are alike, and one dict for each would be a fifth of a large run's memory."""


class Tally:
    """Records by audit and model. Only those that changed are measured again."""

    def __init__(self, manifest: Manifest, audits: Iterable[Audit] | None = None) -> None:
        self.manifest = manifest
        self.audits = {a.name: a for a in audits or (registry.restore(each.options) for each in manifest.audits)}
        self.gates = parse(manifest.settings.get("gates", ()), self.audits.values())
        self._margin = read_margin(manifest.settings.get("margin"))
        self._records: dict[tuple[str, str], dict[int, Record]] = {}
        self._measured: dict[tuple[str, str], Measured] = {}
        self._analyses: dict[str, AuditAnalysis] = {}

    def count(self, audit: str, record: Record) -> None:
        """Add a record, or replace the one with its number."""
        fields = _shared_fields(msgspec.json.encode(record.fields))
        self._records.setdefault((audit, record.model), {})[record.seq] = replace(record, fields=fields)
        self._measured.pop((audit, record.model), None)

    def records(self, audit: str, model: str) -> list[Record]:
        """In the order asked."""
        return sorted(self._records.get((audit, model), {}).values(), key=attrgetter("seq"))

    def terms(self, audit: str, model: str) -> Terms:
        record, settings = self.manifest.audit(audit), self.manifest.settings
        if record.looks is None:
            return Terms(margin=self._margin)
        gated = [gate for gate in self.gates if gate.audit.name == audit]
        early = bool(gated and settings.get("until_decided"))
        return Terms(
            margin=self._margin,
            look=record.looks.get(model),
            rounds=record.rounds.get(model, 1),
            fixed=record.fixed,
            early=early,
            cases=record.scenarios,
            live=True,
            ended=model in record.ended,
            doubts=tuple(sorted(record.doubts.get(model, {}).items())),
            limited=bool(settings.get("limit")) and record.scenarios < record.available,
            halved=bool(settings.get("fixes")),
            sequential=tuple(gate.bound.metric for gate in gated if gate.bound) if early else (),
        )

    def analyses(self) -> list[AuditAnalysis]:
        return [self._analyse(audit) for audit in self.audits.values()]

    def flagged(self) -> set[int]:
        """The calls that an auditor should read. That depends on their twins, so no call knows it by itself."""
        return {seq for analysis in self.analyses() for each in analysis.measured.values() for seq in each.flagged}

    def analysis(self) -> Analysis:
        analyses = {each.audit.name: each for each in self.analyses()}
        results = [result for each in analyses.values() for result in each.results.values()]
        ranked = [ranking for each in analyses.values() for ranking in each.rankings]
        alike = [each.audit for each in analyses.values() if not each.mixes_modes]
        if across := rank_audits(alike, results, self.manifest.controls):
            ranked.append(across)
        decided = [
            result
            for gate in self.gates
            for result in gates.apply(gate, analyses[gate.audit.name].gated_on(gate.bound.metric if gate.bound else ""))
        ]
        comparisons = [c for each in analyses.values() for c in baseline.against_baseline(self.manifest, each)]
        fixes = [fix for each in analyses.values() for fix in try_fixes(self.manifest, each)]
        figures: list[Iterable[Figure]] = [
            *(each.figures for each in analyses.values()),
            *(each.figures for each in ranked),
            *(each.figures("change") for each in comparisons),
            *(fix.comparison.figures("from_plain") for fix in fixes),
        ]
        gated = [each for each in decided if each.model not in self.manifest.controls] + baseline.gates(comparisons)
        return Analysis(
            manifest=self.manifest,
            audits=[each.summary for each in analyses.values()],
            results=sorted(results, key=attrgetter("order")),
            gates=[with_doubts(each, analyses[each.audit], self._margin) for each in gated],
            figures=list(chain(*figures)),
            comparisons=comparisons,
            fixes=fixes,
            rankings=[each.ranking for each in ranked],
        )

    def _analyse(self, audit: Audit) -> AuditAnalysis:
        problems = {model.name: model.problem for model in self.manifest.models if not model.judge}
        for model in (models := self.manifest.audit(audit.name).models):
            known, terms = self._measured.get((audit.name, model)), self.terms(audit.name, model)
            if known is None or known.terms != terms:
                self._analyses.pop(audit.name, None)  # First, so that two are never in memory at once.
                records = self.records(audit.name, model)
                self._measured[audit.name, model] = measure_model(audit, model, records, terms, problems.get(model, ""))
        if audit.name not in self._analyses:
            measured = {model: self._measured[audit.name, model] for model in models}
            self._analyses[audit.name] = analyse_audit(audit, measured, self.manifest.controls)
        return self._analyses[audit.name]
