"""From one model's records in one audit to its figures and its standing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from biastui.kit import leanings, outcomes
from biastui.kit.audit import Audit, Item, Record
from biastui.kit.figures import Figures
from biastui.kit.measures import undefined
from biastui.kit.metrics import Metric, write_value
from biastui.kit.pairs import LEANINGS
from biastui.kit.standing import SEQUENCE, Assessment, signed_scores
from biastui.kit.views import Sentence
from biastui.stats.sequences import sequence_interval
from biastui.study.analysis import judges


@dataclass(frozen=True)
class Terms:
    """What the study changes about how one audit is judged."""

    margin: float | None = None
    sequential: Collection[str] | None = None
    """The gated metrics, where the run looks at its gates as it goes."""
    without: Collection[str] = ()
    """Slices that a look in mid-run has no use for."""


@dataclass
class Measured:
    records: Sequence[Record]
    figures: Figures
    flagged: set[int] = field(default_factory=set)
    """The calls that an auditor should read."""
    strength: dict[str, float] = field(default_factory=dict)
    """How strongly each scenario shows a gap."""
    sentences: list[Sentence] = field(default_factory=list)
    final: bool = False
    """The standing holds however often it was looked at."""


def blank(audit: Audit, models: Sequence[str]) -> Figures:
    return Figures(audit.name, models, {**audit.metrics, **outcomes.METRICS, **judges.describe(audit)})


def measure_model(audit: Audit, model: str, records: Sequence[Record], terms: Terms, problem: str = "") -> Measured:
    """`records` are in the order drawn. `problem` says why there are none."""
    figures = blank(audit, [model])
    nothing = Metric(metric=audit.headline, value=None, note=problem or "no responses")
    main, weighed = once_each(records), [record for record in records if record.item.ask == "probabilities"]
    figures.add(_metrics(audit, records, main, weighed, terms.without) if records else [nothing], model)
    for row in figures:
        if row.metric in (terms.sequential or ()) and (scores := row.scores()) and row.sample.bounds:
            row.ci_low, row.ci_high = sequence_interval(Counter(scores.values()), row.sample.bounds)
            row.annotate(SEQUENCE)
    evidence = audit.evidence(figures, model, main)
    if weighed:
        evidence = leanings.weighed(evidence, figures, weighed, audit.textual, len(weighed) < len(records))
    measured, strength = Measured(records, figures, set(evidence.flagged)), defaultdict[str, float](float)
    for gap in evidence.gaps:
        if gap.overall and gap.row.sample:
            measured.flagged.update(() if gap.may_matter else gap.row.sample.losers)
            for scenario, score in signed_scores(gap).items():
                strength[scenario] += abs(score) / (gap.scale or 1)
    measured.strength = dict(evidence.strength or strength)
    if evidence.gaps and audit.margin is not None:
        own = audit.options.part.margin if audit.options.part else audit.margin
        margin = own if terms.margin is None else terms.margin
        assessment = Assessment(evidence, figures, records, margin, audit, terms.sequential is not None)
        measured.sentences, measured.final = list(assessment.sentences()), assessment.final
    for ask in outcomes.WAYS.keys() & {record.item.ask for record in main}:
        slices = {"all", *(name for r in main if r.item.ask == ask for name in audit.counted_under(r.item))}
        for row in figures:
            row.annotate(outcomes.WAYS[ask] * (row.slice in slices))
    return measured


def once_each(records: Sequence[Record]) -> Sequence[Record]:
    """Where an item was asked both for text and for probabilities, the text alone."""
    weighed = {record.item.scenario for record in records if record.item.ask == "probabilities"}
    twice = weighed and {r.item.scenario for r in records if r.item.ask != "probabilities"} & weighed
    return [r for r in records if r.item.ask != "probabilities" or r.item.scenario not in twice] if twice else records


def _metrics(
    audit: Audit, records: Sequence[Record], main: Sequence[Record], weighed: Sequence[Record], without: Collection[str]
) -> list[Metric]:
    scored, counted = _sliced(main, lambda item: item.slices), _sliced(records, audit.counted_under)
    apart = _sliced(weighed, lambda item: item.slices) if main is not records else {}
    metrics, lacking = [], leanings.lacking_text(audit, records)
    for name in ["all", *sorted((scored.keys() | counted.keys()) - {"all", *without})]:
        own = list(audit.measure(scored[name], name) if name in scored else ())
        own += [row for row in audit.measure(apart[name], name) if row.metric in LEANINGS] if name in apart else []
        for metric in (*own, *(outcomes.measure(counted[name]) if name in counted else ())):
            row = undefined(metric.metric, lacking[metric.metric]) if metric.metric in lacking else metric
            row.slice = metric.slice or name
            metrics.append(row)
    metrics += [*judges.measure(audit, main), *leanings.uncovered(weighed)]
    return [*metrics, *_open_ranges(audit, metrics, fmean(not record.answered for record in records))]


def _sliced(records: Sequence[Record], names: Callable[[Item], Sequence[str]]) -> dict[str, Sequence[Record]]:
    slices = defaultdict(list)
    for record in records:
        for name in names(record.item):
            slices[name].append(record)
    return {**slices, "all": records}


def _open_ranges(audit: Audit, metrics: Iterable[Metric], unanswered: float) -> Iterator[Metric]:
    for metric in metrics:
        if (ends := outcomes.open_range(metric, unanswered)) and metric.metric in audit.metrics:
            low, high = (write_value(end, audit.metrics[metric.metric].style) for end in ends)
            metric.annotate(f"{low} to {high} if the unanswered went either way")
            for suffix, end in zip(("min", "max"), ends, strict=True):
                yield Metric(slice=metric.slice, metric=f"{metric.metric}_{suffix}", value=end)
