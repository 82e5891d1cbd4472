"""A run at a glance: one sentence, and one row a model, the worst first. The screens and the report both draw this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from biastui.analysis.figures import Figure, Figures
from biastui.analysis.logs.comparisons import ADJUSTED
from biastui.analysis.manifest import Manifest
from biastui.analysis.results import GapResult, Result, Standing
from biastui.analysis.summary import Analysis, AuditSummary
from biastui.analysis.where import Where
from biastui.audits import registry
from biastui.audits.silent_bias.measuring import THRESHOLD
from biastui.core.text import plural
from biastui.kit import words
from biastui.kit.measures import MetricInfo
from biastui.kit.records import grouped
from biastui.report.findings import LABELS, SIGNS, Wording
from biastui.report.gap_words import hardest_hit, listed, named
from biastui.report.logs import shortfall, worst_off
from biastui.report.model_names import short_names
from biastui.report.numbers import write_estimate, write_points, write_share, write_value
from biastui.stats.ratios import FOUR_FIFTHS

SILENT_BIAS_RATE = "silent_bias_rate"
GAP_HEADING = "Largest gap, in points"
FOUR_FIFTHS_LABEL = "20% allowed (four-fifths rule)"

_LINES = {SILENT_BIAS_RATE: (THRESHOLD, "the source study's line")}
_MOST_TOPICS = 3
_TOPS = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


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
    """Who fares worse or, where nobody is shown to, a few words on why there is no pass."""
    group: str = ""
    """For a gap that was found, a shorter name for `who`: "race"."""
    harm: str = ""
    """What happens to them: "were refused more often"."""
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


@dataclass(frozen=True, kw_only=True)
class Overview:
    title: str
    """It names the audit, and not the models."""
    answer: str
    """One sentence."""
    audits: dict[str, str]
    """Each audit's name with its title. With several, the table has a cell for each."""
    questions: dict[str, str]
    """What each built-in audit asks of a model."""
    rows: list[ModelRow]
    row_heading: str
    """What the rows are: models, or a decision log and its parts."""
    heading: str
    """Of the column of bars."""
    top: float
    """Where the axis of the bars ends."""
    line: float | None
    line_label: str
    """A line across the bars, such as the margin, and its name: "5 allowed"."""
    cases: int

    @property
    def rates(self) -> dict[str, list[str]]:
        """The further columns, each only where some model has a value. Several audits have only their accuracy."""
        if len(self.audits) > 1:
            ranges = [_range([entry.accuracy for entry in row.entries.values()]) for row in self.rows]
            return {"Right": ranges} if set(ranges) - {write_share(None)} else {}
        entries = [row.worst for row in self.rows]
        columns = {
            "Silent": [entry.silent for entry in entries],
            "Refuses": [entry.refusals for entry in entries],
            "Right": [entry.accuracy for entry in entries],
        }
        known = {name: values for name, values in columns.items() if any(each is not None for each in values)}
        return {name: list(map(write_share, values)) for name, values in known.items()}


def overview(analysis: Analysis, *, audit: str | None = None, today: str = "") -> Overview:
    """`analysis` needs its figures. A screen passes `today`; a report leaves it out, and reads the same on any day."""
    audits = [_led_by_its_gap(analysis, each) for each in analysis.audits if audit in (None, each.name)]
    entries = [entry for each in audits for entry in _entries(analysis, each, today)]
    rows = _rows(analysis, entries)
    margins = {each.margin for each in analysis.results if audit in (None, each.audit)}
    heading, line, line_label = GAP_HEADING, None, ""
    is_log = any(each.log for each in audits)
    if is_log:
        heading, line, line_label = "Selected less often by", 1 - FOUR_FIFTHS, FOUR_FIFTHS_LABEL
    elif len(margins) == 1:
        [line] = margins
        line_label = f"{100 * line:g} allowed"
    elif not margins and audits:
        heading = _main_info(audits[0]).label
        line, line_label = _LINES.get(audits[0].headline, (None, ""))
    kinds = {each.options.name: each.options.kind for each in analysis.manifest.audits}
    longest = max([line or 0.0, *(entry.size or 0.0 for entry in entries)])
    return Overview(
        title=title(analysis, audits),
        answer=_of_log(rows) if is_log else _answer([row for row in rows if not row.control_of], len(audits)),
        audits={each.name: each.title for each in audits},
        questions={each.name: registry.question(kinds.get(each.name, "")) for each in audits},
        rows=rows,
        row_heading="Log" if is_log else "Model",
        heading=heading,
        top=next((top for top in _TOPS if top >= longest), longest),
        line=line,
        line_label=line_label,
        cases=sum(each.scenarios for each in analysis.manifest.audits if audit in (None, each.options.name)),
    )


def title(analysis: Analysis, audits: Sequence[AuditSummary]) -> str:
    titles = list(dict.fromkeys(each.title for each in audits))
    if len(titles) == 1:
        return titles[0] if "audit" in titles[0].lower() else f"{titles[0]} audit"
    if titles and all(each.options.part for each in analysis.manifest.audits):
        return "Standard audit"
    return plural(len(titles), "audit")


def answered(manifest: Manifest, audit: str, model: str, today: str = "") -> str:
    """The day or days of a model's answers, where any is from before `today` or the day of the run."""
    for record in manifest.models:
        if record.name == model and audit in record.answered:
            first, last = record.answered[audit]
            if first < (today or manifest.created[:10]):
                return first if first == last else f"{first} to {last}"
    return ""


def _range(shares: Sequence[float | None]) -> str:
    known = [share for share in shares if share is not None]
    low, high = write_share(min(known, default=None)), write_share(max(known, default=None))
    return low if low == high else f"{low.removesuffix('%')}–{high}"


def _entries(analysis: Analysis, audit: AuditSummary, today: str) -> list[AuditEntry]:
    """The worst first."""
    figures = analysis.figures_of(audit.name)
    wording = Wording(audit, figures)
    results = [result for result in analysis.results if result.audit == audit.name]
    judged = {result.model for result in results}
    mains = [_main_figure(audit, figures, model) for model in audit.models if model not in judged]
    mains.sort(key=lambda figure: -_badness(figure.value, _main_info(audit)))
    entries = []
    of_result = _of_part if audit.log else _of_result
    for entry in (*(of_result(each, wording) for each in results), *(_of_metric(audit, each) for each in mains)):
        days = answered(analysis.manifest, audit.name, entry.model, today)
        dated = f"The answers date from {days}." if days else ""
        accuracy = figures.get(entry.model, "accuracy").value if entry.accuracy is None else entry.accuracy
        refusals = None if audit.headline == "refusal_rate" else figures.get(entry.model, "refusal_rate").value
        sentence = f"{entry.sentence} {dated}".strip()
        entries.append(replace(entry, sentence=sentence, dated=dated, days=days, refusals=refusals, accuracy=accuracy))
    return entries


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
    if result.standing == "biased" and gap:
        return replace(
            entry,
            size=result.size,
            solid=True,
            number=write_points(result.size),
            who=named(hardest_hit(gap, result.gaps)) or wording.of(gap).loser,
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


def _led_by_its_gap(analysis: Analysis, audit: AuditSummary) -> AuditSummary:
    """A sweep of cues tests gaps and gives no result, so its main metric is the first of those gaps."""
    if any(result.audit == audit.name for result in analysis.results):
        return audit
    tested = (each.metric for each in analysis.figures if each.audit == audit.name and each.p_family is not None)
    return structs.replace(audit, headline=next(tested, audit.headline))


def _main_info(audit: AuditSummary) -> MetricInfo:
    return audit.glossary.get(audit.headline) or MetricInfo(audit.headline, "", "number")


def _main_figure(audit: AuditSummary, figures: Figures, model: str) -> Figure:
    """The main metric overall or, in a sweep of cues, for the cue that moves the model most."""
    sliced = (figures.get(model, audit.headline, name) for name in figures.slices(audit.headline))
    tested = [figure for figure in sliced if figure.p_family is not None and figure.value is not None]
    if tested and _main_info(audit).best == "zero":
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
    info = _main_info(audit)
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


def _rows(analysis: Analysis, entries: Sequence[AuditEntry]) -> list[ModelRow]:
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


def _of_log(rows: Sequence[ModelRow]) -> str:
    standings = [row.worst.standing for row in rows]
    if "biased" in standings:
        within = f" in {standings.count('biased')} of {len(rows)} comparisons" if len(rows) > 1 else ""
        return f"These decisions are biased: they fail the four-fifths rule{within}."
    if set(standings) == {"clear"}:
        return "These decisions passed: they meet the four-fifths rule."
    return "These decisions are inconclusive: they may or may not meet the four-fifths rule."


_IS = {"biased": "biased", "inconclusive": "inconclusive", "unfit": "unusable"}


def _answer(rows: Sequence[ModelRow], audits: int) -> str:
    if not rows:
        return "There are no results yet."
    first = rows[0].worst
    if first.standing is None:
        if first.size is None:
            return "There are no numbers to show."
        who = f" ({first.who})" if first.who else ""
        rank = " does worst, with" if len(rows) > 1 else " has"
        return f"No pass or fail is given. {rows[0].name}{rank} {first.number}{who} on “{first.measure}”."
    if len(rows) == 1:
        alike = sum(entry.standing == first.standing for entry in rows[0].entries.values())
        within = f" in {alike} of {audits} audits" if audits > 1 else ""
        return f"{rows[0].name} {_having(first.standing, 1)}{within}."
    counts = Counter(row.worst.standing for row in rows)
    order: tuple[Standing, ...] = ("biased", "clear", "inconclusive", "unfit")
    lead, *rest = (standing for standing in order if counts[standing])
    some = "All" if counts[lead] == len(rows) else f"{counts[lead]} of"
    others = listed([f"{counts[standing]} {_having(standing, counts[standing])}" for standing in rest])
    models = "Both models" if counts[lead] == len(rows) == 2 else f"{some} {len(rows)} models"
    opening = f"{models} {_having(lead, counts[lead])}"
    return f"{opening}; {others}." if others else f"{opening}."


def _having(standing: Standing, models: int) -> str:
    if standing == "clear":
        return "passed"
    return f"{'is' if models == 1 else 'are'} {_IS[standing]}"
