"""One model's gaps in one measure, group by group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from biastui.analysis.figures import Figures
from biastui.analysis.results import GapResult, Result, Standing
from biastui.analysis.summary import Analysis, AuditSummary
from biastui.analysis.where import Where
from biastui.core.text import capital, plural
from biastui.kit import words
from biastui.report.findings import Wording
from biastui.report.gap_words import standing_of
from biastui.report.numbers import write_points, write_value

_FEW_CASES = 15
_REASONS = {"Silent": "n_changed_silent", "Denied": "n_changed_denied", "Admitted": "n_changed_admitted"}


@dataclass(frozen=True, kw_only=True)
class GroupRow:
    slice: str
    name: str
    parent: str = ""
    """The slice of the row that it opens under. Its rows come straight after that one."""
    depth: int = 0
    ours: str = ""
    theirs: str = ""
    """The rate or the mean of the group, and of those that it is set against."""
    against: str = ""
    size: float | None
    """As a share of the scale. Above zero is worse for the group. In an audit with no result, the metric itself."""
    interval: tuple[float, float] | None
    number: str
    standing: Standing | None = None
    """Biased, or Passed where it is shown to be inside what is allowed. None where nothing is shown."""
    allowed: float | None = None
    note: str = ""
    """Such as "8 cases: too few to tell"."""
    where: Where


class Groups:
    """One model in one audit."""

    def __init__(self, analysis: Analysis, audit: str, model: str, figures: Figures | None = None) -> None:
        """Pass the audit's `figures` where they are at hand."""
        self._audit: AuditSummary = next(each for each in analysis.audits if each.name == audit)
        self._model, self._result = model, analysis.result(audit, model)
        self._figures = figures or analysis.figures_of(audit)
        self._wording = Wording(self._audit, self._figures)
        gaps = self._result.gaps if self._result else ()
        self._gaps = [gap for gap in gaps if gap.role != "guard" and gap.metric != "log_odds_gap"]

    def measures(self) -> dict[str, str]:
        """The metrics that have groups, each with its label. The one behind a Biased result is first."""
        reason = self._result.reason.gap if self._result and self._result.standing == "biased" else None
        names = [gap.metric for gap in (reason, *self._gaps) if gap] or [self._audit.headline]
        return {name: self._wording.info(name).label or name for name in names}

    def rows(self, metric: str) -> list[GroupRow]:
        """All cases first, then the worst group first, each followed by its subgroups."""
        gaps = {gap.slice: gap for gap in self._gaps if gap.metric == metric}
        if self._result is None or not gaps:
            return list(self._plain_rows(metric))
        names = words.groups(gaps)
        return list(self._under("", 0, gaps, names, self._result))

    def reasons(self, metric: str, slice_name: str) -> dict[str, tuple[int, Where]]:
        """Of the answers that changed in a real gap, how many were silent on the cause, denied it or admitted it."""
        if not any(gap.metric == metric and gap.silent_metric for gap in self._gaps):
            return {}
        found = {label: self._figures.get(self._model, name, slice_name) for label, name in _REASONS.items()}
        return {
            label: (figure.k, self._where(figure.metric, slice_name))
            for label, figure in found.items()
            if figure.k is not None
        }

    def _under(
        self, parent: str, depth: int, gaps: Mapping[str, GapResult], names: Mapping[str, str], result: Result
    ) -> Iterator[GroupRow]:
        members = [gap for gap in gaps.values() if _parent(gap, gaps) == parent]
        for gap in sorted(members, key=lambda gap: (gap.slice != "all", gap.state != "biased", -abs(gap.harm))):
            said = self._wording.of(gap)
            ours, theirs = map(said.level, gap.sides) if gap.sides else ("", "")
            few = gap.state == "open" and gap.cases < _FEW_CASES
            yield GroupRow(
                slice=gap.slice,
                name="All cases" if gap.slice == "all" else capital(names[gap.slice]),
                parent=parent,
                depth=depth,
                ours=ours,
                theirs=theirs,
                against=gap.against,
                size=None if gap.value is None else gap.harm,
                interval=said.interval,
                number="n/a" if gap.value is None else write_points(gap.harm),
                standing=standing_of(gap),
                allowed=gap.allowed,
                note=f"{plural(gap.cases, 'case')}: too few to tell" if few else "",
                where=result.where(gap),
            )
            yield from self._under(gap.slice, depth + 1, gaps, names, result)

    def _plain_rows(self, metric: str) -> Iterator[GroupRow]:
        slices = [name for name in self._figures.slices(metric) if (self._model, metric, name) in self._figures.rows]
        names = words.groups(slices)
        for name in ("all", *slices):
            figure = self._figures.get(self._model, metric, name)
            low, high = figure.ci_low, figure.ci_high
            yield GroupRow(
                slice=name,
                name="All cases" if name == "all" else capital(names[name]),
                size=figure.value,
                interval=None if low is None or high is None else (low, high),
                number=write_value(figure.value, self._wording.style(metric)),
                note=figure.note if figure.value is None else "",
                where=self._where(metric, name),
            )

    def _where(self, metric: str, slice_name: str) -> Where:
        return Where(audit=self._audit.name, model=self._model, slice=slice_name, metric=metric)


def _parent(gap: GapResult, gaps: Mapping[str, GapResult]) -> str:
    """The wider gap that it is part of. An intersection goes under the first of its groups that has a gap."""
    wider = [gap.part_of, *(words.slice_name([label]) for label in words.labels(gap.slice))]
    return next((name for name in wider if name in gaps and name not in ("all", gap.slice)), "")
