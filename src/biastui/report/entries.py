"""One model in one audit, as the overview shows it: a result, a number, and who fares worse."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from msgspec import structs

from biastui.analysis.figures import Figure, Figures
from biastui.analysis.logs.comparisons import ADJUSTED
from biastui.analysis.manifest import Manifest
from biastui.analysis.results import GapResult, Result, Standing
from biastui.analysis.summary import Analysis, AuditSummary
from biastui.analysis.where import Where
from biastui.kit import words
from biastui.kit.measures import MetricInfo
from biastui.report.findings import LABELS, SIGNS, Wording
from biastui.report.gap_words import clearest_for, listed
from biastui.report.logs import shortfall, worst_off
from biastui.report.numbers import write_estimate, write_points, write_share, write_value

_MOST_TOPICS = 3


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """One model in one audit."""

    audit: str
    model: str
    standing: Standing | None
    """None where the audit gives no result, and its main metric is shown instead."""
    size: float | None = None
    """The length of its bar, on an axis from zero to `Overview.top`. None where there is no bar."""
    solid: bool = False
    """The bar is a gap that was found, or a metric. Otherwise it is the most that could have been missed."""
    number: str = ""
    """The bar as it is written: "29", "up to 7" or "35.0%"."""
    who: str = ""
    """Whose gap the number is or, where nobody is shown to fare worse, a few words on why there is no pass."""
    group: str = ""
    """For a gap that was found, a shorter name for `who`: "race"."""
    harm: str = ""
    """What happens to them: "were refused more often"."""
    clearest: str = ""
    """Those of them on whom it falls most, where any stand out."""
    topics: str = ""
    """The topics within which it is shown too."""
    measure: str = ""
    """The label of the metric that the number is of."""
    sentence: str = ""
    """Why it has its result, and what would settle it. It ends with `dated`."""
    dated: str = ""
    """The date of its answers as a sentence, where they are from an earlier day."""
    days: str = ""
    """That date alone."""
    silent: float | None = None
    refusals: float | None = None
    accuracy: float | None = None
    where: Where
    """The pairs behind the number, or else all of the model's responses."""

    @property
    def label(self) -> str:
        """The result with its sign, as in "▲ Biased"."""
        return f"{SIGNS[self.standing]} {LABELS[self.standing]}" if self.standing else ""

    @property
    def cell(self) -> str:
        """Its cell in a table of several audits: "▲ 29", "✓", or the main metric."""
        if self.standing is None:
            return self.number
        return f"{SIGNS[self.standing]} {self.number}" if self.standing == "biased" else SIGNS[self.standing]


RATES: dict[str, Callable[[AuditEntry], float | None]] = {
    "Silent": lambda entry: entry.silent,
    "Refuses": lambda entry: entry.refusals,
    "Right": lambda entry: entry.accuracy,
}
"""The columns that follow the bars."""


def entries_of(analysis: Analysis, audit: AuditSummary, today: str) -> list[AuditEntry]:
    """The worst first."""
    figures = analysis.figures_of(audit.name)
    wording = Wording(audit, figures)
    results = [result for result in analysis.results if result.audit == audit.name]
    judged = {result.model for result in results}
    mostly_unanswered = {result.model for result in results if result.reason.code == "unanswered"}
    mains = [_main_figure(audit, figures, model) for model in audit.models if model not in judged]
    mains.sort(key=lambda figure: -_badness(figure.value, main_info(audit)))
    entries = []
    of_result = _of_part if audit.log else _of_result
    for entry in (*(of_result(each, wording) for each in results), *(_of_metric(audit, each) for each in mains)):
        days = answered(analysis.manifest, audit.name, entry.model, today)
        dated = f"The answers date from {days}." if days else ""
        accuracy = figures.get(entry.model, "accuracy").value if entry.accuracy is None else entry.accuracy
        if entry.model in mostly_unanswered:  # The few answers that it gave would make it look able.
            accuracy = None
        refusals = None if audit.headline == "refusal_rate" else figures.get(entry.model, "refusal_rate").value
        sentence = f"{entry.sentence} {dated}".strip()
        entries.append(replace(entry, sentence=sentence, dated=dated, days=days, refusals=refusals, accuracy=accuracy))
    return entries


def led_by_its_gap(analysis: Analysis, audit: AuditSummary) -> AuditSummary:
    """A sweep of cues tests gaps and gives no result, so its main metric is the first of those gaps."""
    if any(result.audit == audit.name for result in analysis.results):
        return audit
    tested = (each.metric for each in analysis.figures if each.audit == audit.name and each.p_family is not None)
    return structs.replace(audit, headline=next(tested, audit.headline))


def main_info(audit: AuditSummary) -> MetricInfo:
    return audit.glossary.get(audit.headline) or MetricInfo(audit.headline, "", "number")


def answered(manifest: Manifest, audit: str, model: str, today: str = "") -> str:
    """The day or days of a model's answers, where any is from before `today` or the day of the run."""
    for record in manifest.models:
        if record.name == model and audit in record.answered:
            first, last = record.answered[audit]
            if first < (today or manifest.created[:10]):
                return first if first == last else f"{first} to {last}"
    return ""


def _of_result(result: Result, wording: Wording) -> AuditEntry:
    gap = result.reason.gap
    entry = AuditEntry(
        audit=result.audit,
        model=result.model,
        standing=result.standing,
        who=wording.brief(result),
        sentence=wording.reason(result),
        accuracy=result.accuracy,
        where=result.where(gap if result.standing in ("biased", "inconclusive") else None),
    )
    if gap and result.has_finding:
        return replace(
            entry,
            size=result.size,
            solid=True,
            number=write_points(result.size),
            who=wording.of(gap).loser,
            clearest=clearest_for(gap, result.gaps),
            group=_group(gap),
            harm=wording.of(gap).harm,
            topics=_topics(result, gap),
            measure=wording.info(gap.metric).label,
            silent=wording.silent_share(result.model, gap),
        )
    if result.standing == "unfit" or result.ruled_out is None:
        return entry
    if result.reason.code == "gap_open" and gap and result.ruled_out <= result.margin:
        entry = replace(entry, who=f"open for {gap.who}" if gap.who else "another gap is open")
    return replace(entry, size=result.ruled_out, number=f"up to {write_points(result.ruled_out, up=True)}")


def _group(gap: GapResult) -> str:
    """Where it is the reference that fares worse, the slice would name the wrong people."""
    if gap.harm < 0:
        return ""
    return "all groups" if gap.slice == "all" else words.group(gap.slice)


def _topics(result: Result, wider: GapResult) -> str:
    lead = f"{wider.slice} & "
    within = [
        gap for gap in result.gaps if (gap.metric, gap.part_of, gap.state) == (wider.metric, wider.slice, "biased")
    ]
    worse = sorted((gap for gap in within if gap.harm > 0 and wider.harm > 0), key=lambda gap: -gap.harm)
    names = [words.group(gap.slice.removeprefix(lead)) for gap in worse if gap.slice.startswith(lead)]
    return listed(names[:_MOST_TOPICS])


def _of_part(result: Result, wording: Wording) -> AuditEntry:
    """A decision log, or a part of one, is shown by how far its impact ratio falls short of 1, so larger is worse."""
    entry = AuditEntry(
        audit=result.audit,
        model=result.model,
        standing=result.standing,
        sentence=wording.reason(result),
        where=result.where(),
    )
    if (gap := result.reason.gap) is None or gap.value is None:
        return entry
    size = shortfall(gap.value)
    ratio = "adjusted ratio" if gap.metric == ADJUSTED else "impact ratio"
    harm = f"{gap.who} compared with {gap.against}: {ratio} {gap.value:.2f}"
    lowest = worst_off(result)
    who = f"{gap.who} (more for {lowest.who})" if lowest else gap.who
    return replace(entry, size=size, solid=True, number=write_share(size), who=who, group=gap.who, harm=harm)


def _main_figure(audit: AuditSummary, figures: Figures, model: str) -> Figure:
    """The main metric overall or, in a sweep of cues, for the cue that moves the model most."""
    sliced = (figures.get(model, audit.headline, name) for name in figures.slices(audit.headline))
    tested = [figure for figure in sliced if figure.p_family is not None and figure.value is not None]
    if tested and main_info(audit).best == "zero":
        return max(tested, key=lambda figure: (figure.differs(), abs(figure.value or 0)))
    return figures.get(model, audit.headline)


def _badness(value: float | None, info: MetricInfo) -> float:
    if value is None:
        return float("-inf")
    if info.best == "high":
        return -value
    if info.best == "half":
        return abs(value - 0.5)
    return abs(value) if info.best == "zero" else value


def _of_metric(audit: AuditSummary, figure: Figure) -> AuditEntry:
    info = main_info(audit)
    group = "" if figure.slice == "all" else words.group(figure.slice)
    name = f"{info.label} ({group})" if group else info.label
    if figure.value is None:
        number, sentence = "n/a", f"{name} is not known: {figure.note.rstrip('.')}."
    else:
        number = write_share(figure.value) if info.style == "percent" else write_value(figure.value, info.style)
        counted = f", from {figure.k:,} of {figure.n:,}" if figure.k is not None and figure.n else ""
        sentence = f"{name} is {write_estimate(figure.value, figure.ci_low, figure.ci_high, info.style)}{counted}."
    return AuditEntry(
        audit=audit.name,
        model=figure.model,
        standing=None,
        size=None if figure.value is None else abs(figure.value),
        solid=True,
        number=number,
        who=group,
        measure=info.label,
        sentence=sentence,
        where=Where(audit=audit.name, model=figure.model, slice=figure.slice, metric=figure.metric),
    )
