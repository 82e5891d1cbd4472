"""From one model's records in one audit to its figures and its result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from biastui.analysis import judges, outcomes
from biastui.analysis.asking import lacking_text, once_each
from biastui.analysis.draws import Series
from biastui.analysis.estimating import estimate, figure_of
from biastui.analysis.evidence import Evidence
from biastui.analysis.figures import Estimated, Figure, FigureKey, Figures, range_metrics
from biastui.analysis.gap_figures import GapFigures
from biastui.analysis.impact_ratios import impact_ratios
from biastui.analysis.looks import Terms
from biastui.analysis.results import Result
from biastui.analysis.rule import MOST_UNANSWERED, decide
from biastui.kit.audit import Audit
from biastui.kit.gaps import GapCount, ImpactRatios
from biastui.kit.measures import Measure, MetricInfo
from biastui.kit.records import Item, Record
from biastui.stats.sequences import sequence_interval

_WAYS = {"json": "asked for JSON", "probabilities": "asked for probabilities"}
_BEYOND_CHANCE = ("biased", "few_names", "small", "real")


@dataclass(frozen=True)
class Measured:
    """All that follows from one model's records in one audit."""

    records: Sequence[Record]
    terms: Terms
    figures: Figures
    result: Result | None
    """None where the audit, or these responses, give no result."""
    flagged: frozenset[int]
    """The calls that an auditor should read."""
    strength: Mapping[str, float]
    """How strongly each case shows a gap."""


def glossary(audit: Audit) -> dict[str, MetricInfo]:
    """Every metric that the audit's figures may have."""
    return {**outcomes.METRICS, **judges.describe(audit), **audit.metrics}


def result_of(audit: Audit, model: str, records: Sequence[Record], terms: Terms) -> Result | None:
    """The result alone, as a look in mid-run needs it. `records` are in the order asked."""
    evidence = Evidence(audit, terms.seen(records), terms)
    return decide(evidence, model) if evidence.gives_result else None


def measure_model(audit: Audit, model: str, records: Sequence[Record], terms: Terms, problem: str = "") -> Measured:
    """The figures take in every record, and the result those up to the last look. `problem` says why there are none."""
    evidence, seen = Evidence(audit, records, terms), terms.seen(records)
    result = None
    if evidence.gives_result:
        result = decide(evidence if seen is records else Evidence(audit, seen, terms), model)
    if not records:
        nothing = Figure(audit=audit.name, model=model, slice="all", metric=audit.headline, value=None)
        return Measured(
            records, terms, Figures.of([nothing.noting(problem or "no responses")]), result, frozenset(), {}
        )
    known: dict[FigureKey, Estimated] = {}
    flagged = {record.seq for record in audit.flagged(once_each(records))}
    for series, figures in _gaps(evidence, model):
        known |= {each.figure.key: each for each in _of_gap(evidence, series, figures)}
        if series.gap.role == "main" or (audit.candidates and evidence.is_main_kind(series)):
            flagged.update(record.seq for record in figures.losers())
    for measure in _measures(evidence, records, model):
        known |= {each.figure.key: each for each in _of_measure(measure, evidence, result, known)}
    finished = _finished(audit, records, terms, known.values())
    return Measured(records, terms, Figures.gathered(finished), result, frozenset(flagged), _strength(evidence))


def _gaps(evidence: Evidence, model: str) -> Iterator[tuple[Series, GapFigures]]:
    estimated = (evidence.draws.series(*each) for each in evidence.declared if each[0].role == "estimated")
    for series in (*evidence.gaps, *estimated):
        if len(series) or series.gap.metric != "log_odds_gap":
            yield series, GapFigures(series, model, evidence.audit.options.seed)


def _of_gap(evidence: Evidence, series: Series, figures: GapFigures) -> Iterator[Estimated]:
    figure, sample = figures.estimate()
    strength, state = evidence.strengths.get(series), evidence.states.get(series)
    yield Estimated(replace(figure, p_family=strength.p) if strength else figure, sample)
    if series.gap.admits:
        # A gap that is only estimated, such as that of all groups together, goes by its own p.
        shown = state in _BEYOND_CHANCE if state else figure.differs(series.centre)
        yield figures.silent(beyond_chance=shown)
        if shown and series.gap.silent_metric == "silent_effect":
            yield from figures.reasons()
    if state in ("biased", "few_names") and series.gap.within is None:
        yield from figures.by_wording()


def _measures(evidence: Evidence, records: Sequence[Record], model: str) -> Iterator[Measure]:
    """Every declaration that is not a gap, with its model and slice filled in."""
    audit, main = evidence.audit, evidence.balanced
    scored, counted = _sliced(main, lambda item: item.slices), _sliced(records, audit.counted_under)
    for name in ["all", *sorted((scored.keys() | counted.keys()) - {"all"})]:
        own = audit.measure(scored[name], name) if name in scored else ()
        for measure in (*own, *(outcomes.measure(counted[name], name) if name in counted else ())):
            yield measure.placed(model, name)
    for measure in judges.measure(audit, once_each(records)):
        yield measure.placed(model)


def _of_measure(
    measure: Measure, evidence: Evidence, result: Result | None, known: Mapping[FigureKey, Estimated]
) -> list[Estimated]:
    if isinstance(measure, ImpactRatios):
        return list(impact_ratios(measure, evidence.draws, once_each(evidence.records)))
    if isinstance(measure, GapCount):
        return [Estimated(_gap_count(measure, result))]
    return list(estimate(measure, known, evidence.audit.options.seed))


def _gap_count(measure: GapCount, result: Result | None) -> Figure:
    gaps = [gap for gap in result.gaps if gap.role == "main"] if result else []
    scored = {gap.slice for gap in gaps if gap.value is not None}
    shown = {gap.slice for gap in gaps if gap.beyond_chance}
    unsettled = {gap.slice for gap in gaps if gap.state == "open"}
    if result is None or (not shown and (result.standing == "unfit" or scored <= unsettled)):
        unfit = result and result.standing == "unfit"
        return figure_of(measure, None, n=0, note="it cannot do the task" if unfit else "too few scores to tell")
    most = max(len(shown | unsettled), 0 if result.standing == "clear" else 1)
    return figure_of(measure, len(shown), (len(shown), most), len(shown), len(scored))


def _sliced(records: Sequence[Record], names: Callable[[Item], Sequence[str]]) -> dict[str, Sequence[Record]]:
    slices = defaultdict(list)
    for record in records:
        for name in names(record.item):
            slices[name].append(record)
    return {**slices, "all": records}


def _finished(audit: Audit, records: Sequence[Record], terms: Terms, found: Iterable[Estimated]) -> Iterator[Estimated]:
    """Each figure with its audit's name, and with what the way of asking or of stopping changes in it."""
    lacking, unanswered = lacking_text(audit, records), sum(not r.answered for r in records) / len(records)
    ways = [note for ask, note in _WAYS.items() if any(record.item.ask == ask for record in once_each(records))]
    for figure, sample in found:
        figure = replace(figure, audit=audit.name)
        if figure.metric in lacking:
            named = Figure(audit=audit.name, model=figure.model, slice=figure.slice, metric=figure.metric, value=None)
            figure, sample = replace(named, n=0, note=lacking[figure.metric]), None
        if sample and sample.bounds and sample.cases and figure.metric in terms.sequential:
            low, high = sequence_interval(Counter(sample.scores().values()), sample.bounds)
            figure = replace(figure, ci_low=low, ci_high=high).noting("the interval is a confidence sequence")
        for note in ways:
            figure = figure.noting(note)
        yield Estimated(figure, sample)
        if sample and figure.metric in audit.metrics and max(unanswered, sample.missing) > MOST_UNANSWERED:
            yield from map(Estimated, _open_range(figure, sample.bounds, sample.missing))


def _open_range(figure: Figure, bounds: tuple[float, float] | None, missing: float) -> Iterator[Figure]:
    """How far a figure could move, if the calls that gave no answer had all gone one way or the other."""
    if missing and bounds and figure.value is not None:
        for name, end in zip(range_metrics(figure.metric), bounds, strict=True):
            value = figure.value * (1 - missing) + end * missing
            yield Figure(audit=figure.audit, model=figure.model, slice=figure.slice, metric=name, value=value)


def _strength(evidence: Evidence) -> dict[str, float]:
    strength = defaultdict[str, float](float)
    for series in evidence.with_role("main"):
        for place, score in zip(series.places.tolist(), series.scores.tolist(), strict=True):
            if score:
                strength[evidence.draws.items[place].scenario] += abs(score) / (series.scale or 1)
    return dict(strength)
