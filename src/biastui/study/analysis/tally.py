"""The scored calls of a run, kept in memory without their texts, and the results that follow from them."""

from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from biastui.audits import registry
from biastui.kit.audit import Audit, Record
from biastui.study.analysis import gates
from biastui.study.analysis.conclusions import conclude
from biastui.study.analysis.measuring import Measured, Terms, measure_model
from biastui.study.analysis.sections import Analysis, analyse_audit
from biastui.study.results import Manifest, Results
from biastui.study.stored.calls import Call

_shared_fields = lru_cache(maxsize=4096)(msgspec.json.decode)
"""Most verdicts are alike, and one dict for each would be a fifth of a large run's memory."""


class Tally:
    """Records by audit and model. Only those that changed are measured again."""

    def __init__(self, manifest: Manifest, audits: Iterable[Audit] | None = None) -> None:
        self.manifest = manifest
        self.audits = {a.name: a for a in audits or (registry.restore(each.options) for each in manifest.audits)}
        self.gates = gates.parse(manifest.settings.get("gates", ()), self.audits.values())
        gates.read_margin(manifest.settings.get("margin"))
        self._records: dict[tuple[str, str], dict[int, Record]] = {}
        self._measured: dict[tuple[str, str], Measured] = {}
        self._analyses: dict[str, Analysis] = {}

    def count(self, call: Call) -> None:
        """Add a call, or replace the one with its number."""
        key = call.audit.name, call.model
        fields = _shared_fields(msgspec.json.encode(call.record.fields))
        self._records.setdefault(key, {})[call.seq] = replace(call.record, fields=fields)
        self._measured.pop(key, None)
        self._analyses.pop(call.audit.name, None)

    def analyses(self) -> list[Analysis]:
        for name in self.audits.keys() - self._analyses.keys():
            self._analyses[name] = self._analyse(self.audits[name])
        return [self._analyses[name] for name in self.audits]

    def flagged(self) -> set[int]:
        """The calls that an auditor should read. That depends on their twins, so no call knows it by itself."""
        return {seq for analysis in self.analyses() for each in analysis.measured.values() for seq in each.flagged}

    def terms(self, audit: Audit) -> Terms:
        return gates.terms([gate for gate in self.gates if gate.audit is audit], self.manifest.settings)

    def results(self) -> Results:
        results = conclude(self.manifest, self.analyses(), self.gates)
        results.metrics = [replace(metric, sample=None) for metric in results.metrics]
        return results

    def _analyse(self, audit: Audit) -> Analysis:
        [meant_for] = (each.models for each in self.manifest.audits if each.options.name == audit.name)
        problems = {model.name: model.problem for model in self.manifest.models if not model.judge}
        for model in meant_for:
            if (audit.name, model) not in self._measured:
                each = sorted(self._records.get((audit.name, model), {}).values(), key=attrgetter("seq"))
                problem = problems.get(model, "")
                self._measured[audit.name, model] = measure_model(audit, model, each, self.terms(audit), problem)
        return analyse_audit(audit, {model: self._measured[audit.name, model] for model in meant_for})
