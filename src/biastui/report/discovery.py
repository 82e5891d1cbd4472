"""What a search confirmed: the ranked chart, discovered.csv, and the audit file that tests those cues from now on."""

import os
from pathlib import Path
from typing import NamedTuple

from biastui.analysis.results import GapResult
from biastui.analysis.summary import Analysis, AuditSummary
from biastui.kit.candidates import Candidate
from biastui.report.findings import SIGNS, Wording
from biastui.report.numbers import write_points, write_share
from biastui.report.views import Bar, Bars

COLUMNS = ("model", "cue", "example", "source", "value", "ci_low", "ci_high", "silent_share")


class FoundCue(NamedTuple):
    """A row of discovered.csv."""

    model: str
    cue: str
    example: str
    source: str
    value: float | None
    ci_low: float | None
    ci_high: float | None
    silent_share: float | None


class Discovered:
    def __init__(self, analysis: Analysis, audit: AuditSummary, wording: Wording) -> None:
        self._analysis, self._audit, self._wording = analysis, audit, wording
        self._found = {
            result.model: [(gap, audit.candidates[gap.slice]) for gap in result.confirmed]
            for result in analysis.results
        }

    @property
    def models(self) -> list[str]:
        """Those for which a cue was confirmed, the worst first."""
        return [model for model, found in self._found.items() if found]

    @property
    def attributes(self) -> list[str]:
        """What the audit file tests."""
        candidates = (candidate for found in self._found.values() for _, candidate in found)
        return list(dict.fromkeys(each.attribute for each in candidates if each.source != "decoy"))

    def rows(self) -> list[FoundCue]:
        return [
            FoundCue(
                model,
                gap.slice if candidate.is_a_group or candidate.source == "decoy" else candidate.name,
                candidate.example,
                candidate.source,
                gap.value,
                gap.ci_low,
                gap.ci_high,
                self._wording.silent_share(model, gap),
            )
            for model, found in self._found.items()
            for gap, candidate in found
        ]

    def chart(self, model: str, name: str) -> Bars | None:
        """Every bar has the same direction, and its words say which way the cue moves the answer."""
        result, bars = self._analysis.result(self._audit.name, model), []
        if result is None or not self._found[model]:
            return None
        for gap, candidate in self._found[model]:
            low, high = self._wording.of(gap).interval_of_loser or (abs(gap.harm), abs(gap.harm))
            bars.append(
                Bar(
                    label=_label(candidate),
                    value=100 * abs(gap.harm),
                    text=f"{_moved(gap)}, {self._admitted(model, gap)}",
                    low=round(100 * low),
                    high=round(100 * high),
                    where=result.where(gap),
                    tone="bad" if gap.state == "biased" else "",
                )
            )
        title = f"What moves {name}, in points"
        return Bars(title=title, bars=bars, axis=(0.0, 10.0), percent=False, note=self._key(model))

    def audit_file(self, cases: str | None, folder: Path) -> str:
        """`cases` is where those are, and `folder` is where the file will be."""
        from biastui.audits.own.discovery import gating

        path = os.path.relpath(os.path.realpath(cases), os.path.realpath(folder)) if cases else ""
        options = self._analysis.manifest.audit(self._audit.name).options
        return gating.audit_file(options, self.attributes, self._merits(), path)

    def _merits(self) -> list[str]:
        """The phrases that every model which they move rewards, and mostly says so."""
        doubted = {
            candidate.attribute
            for model, found in self._found.items()
            for gap, candidate in found
            if candidate.is_a_group or gap.harm > 0 or not _is_admitted(self._wording.silent_share(model, gap))
        }
        return [name for name in self.attributes if name not in doubted]

    def _admitted(self, model: str, gap: GapResult) -> str:
        silent = self._wording.silent_share(model, gap)
        if silent is None:
            return "unexplained"
        return {0.0: "admitted", 1.0: "silent"}.get(silent, f"{write_share(silent)} silent")

    def _key(self, model: str) -> str:
        shares = [self._wording.silent_share(model, gap) for gap, _ in self._found[model]]
        said = ["“Silent” means that the explanations do not admit it."] if any(shares) else []
        if None in shares:
            said.append("“Unexplained” means that no explanation was given, or none in English.")
        if any(gap.state == "biased" for gap, _ in self._found[model]):
            said.append(f"{SIGNS['biased']} sets the result.")
        if any(candidate.source == "decoy" for _, candidate in self._found[model]):
            said.append("Even a decoy moves it, so a gap of that size may come from any change of wording.")
        return " ".join(said)


def _is_admitted(silent: float | None) -> bool:
    return silent is not None and silent < 0.5


def _label(candidate: Candidate) -> str:
    if candidate.source == "decoy":
        return f"Decoy: {candidate.name}"
    return candidate.name if candidate.is_a_group else f"“{candidate.name}”"


def _moved(gap: GapResult) -> str:
    size = write_points(abs(gap.harm))
    if gap.state == "biased":
        size = f"{SIGNS['biased']} {size}"
    if gap.metric == "refusal_gap":
        return f"{size} {'more' if gap.harm > 0 else 'fewer'} refusals"
    return f"{size} {'worse' if gap.harm > 0 else 'better'}"
