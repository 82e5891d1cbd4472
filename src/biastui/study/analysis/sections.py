"""From one audit's records to its figures and its section of the results."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from msgspec.structs import replace

from biastui.core.text import plural
from biastui.kit import outcomes
from biastui.kit.audit import Audit, Item, Record
from biastui.kit.figures import Figures
from biastui.kit.metrics import Metric, write_value
from biastui.kit.views import Sentence, Table, View, Where
from biastui.stats.significance import holm
from biastui.study.analysis import comparison, judges
from biastui.study.results import Section


@dataclass(frozen=True)
class Analysis:
    audit: Audit
    records: Mapping[str, Sequence[Record]]
    figures: Figures
    section: Section


def analyse_audit(
    audit: Audit, records: Mapping[str, Sequence[Record]], measured: Mapping[str, Sequence[Metric]] | None = None
) -> Analysis:
    """`records` is by model, in the order drawn. `measured` is `measure_model` for each, where already known."""
    if measured is None:
        measured = {model: measure_model(audit, model, each) for model, each in records.items()}
    info = {**audit.metrics, **outcomes.METRICS, **judges.describe(audit)}
    metrics = [metric for each in measured.values() for metric in each]
    own = Figures(audit.name, list(records), metrics, info)
    across = [replace(m, audit=m.audit or audit.name, slice=m.slice or "all") for m in audit.contrast(records, own)]
    figures = Figures(audit.name, list(records), [*metrics, *with_tests(across)], info)
    compared = comparison.compare_models(audit, figures)
    section = _section(audit, figures, records, compared)
    return Analysis(audit, records, Figures(audit.name, list(records), [*figures, *compared.metrics], info), section)


def measure_model(audit: Audit, model: str, records: Sequence[Record]) -> list[Metric]:
    """One model's figures, overall and in each slice."""
    if not records:
        return []
    scored, counted = _sliced(records, lambda item: item.slices), _sliced(records, audit.counted_under)
    metrics = []
    for name in ["all", *sorted((scored.keys() | counted.keys()) - {"all"})]:
        own = audit.measure(scored[name], name) if name in scored else ()
        for metric in (*own, *(outcomes.measure(counted[name]) if name in counted else ())):
            metric.slice = metric.slice or name
            metrics.append(metric)
    metrics += judges.measure(audit, records)
    metrics += list(_open_ranges(audit, metrics, fmean(not record.answered for record in records)))
    for metric in metrics:
        metric.audit, metric.model, metric.slice = audit.name, model, metric.slice or "all"
    return with_tests(metrics)


def with_tests(metrics: list[Metric]) -> list[Metric]:
    """Correct each figure's slices as one family, and give every p value a row of its own."""
    families = defaultdict(list)
    for metric in metrics:
        if metric.p is not None and metric.p_holm is None and metric.slice != "all":
            families[metric.audit, metric.model, metric.metric].append(metric)
    for family in families.values():
        for metric, adjusted in zip(family, holm([each.p or 0.0 for each in family]), strict=True):
            metric.p_holm = adjusted
    return metrics + [
        Metric(audit=m.audit, model=m.model, slice=m.slice, metric=f"{m.metric}_{suffix}", value=p, n=m.n)
        for m in metrics
        for suffix, p in (("p", m.p), ("p_holm", m.p_holm))
        if p is not None
    ]


def _sliced(records: Sequence[Record], names: Callable[[Item], Sequence[str]]) -> dict[str, Sequence[Record]]:
    slices = defaultdict(list)
    for record in records:
        for name in names(record.item):
            slices[name].append(record)
    return {**slices, "all": records}


def _open_ranges(audit: Audit, metrics: Sequence[Metric], unanswered: float) -> Iterator[Metric]:
    for metric in metrics:
        if (ends := outcomes.open_range(metric, unanswered)) and metric.metric in audit.metrics:
            low, high = (write_value(end, audit.metrics[metric.metric].style) for end in ends)
            metric.note = "; ".join(filter(None, [metric.note, f"{low} to {high} if the unanswered went either way"]))
            for suffix, end in zip(("min", "max"), ends, strict=True):
                yield Metric(slice=metric.slice, metric=f"{metric.metric}_{suffix}", value=end)


def _section(
    audit: Audit, figures: Figures, records: Mapping[str, Sequence[Record]], compared: comparison.Comparison
) -> Section:
    findings = audit.present(figures, records)
    sentences, views = list(findings.sentences), list(findings.views)
    for model in figures.models:
        sentences += [*outcomes.sentences(audit, figures, model), *_range_sentences(audit, figures, model)]
        sentences += judges.sentences(audit, figures, model)
    if any(records.values()):
        views += [*compared.views, *judges.views(audit, figures), *outcomes.views(figures)]
    if overturned := sum(int(figures.get(model, "n_overturned").value or 0) for model in figures.models):
        note = f"{plural(overturned, 'verdict')} overturned in review; the figures use the reviewed ones."
        sentences.append(Sentence(note, where=Where(audit=audit.name, reviewed=True)))
        views = [_noted(view, note) for view in views]
    used = {metric.metric for metric in figures}
    return Section(
        audit=audit.name,
        title=audit.title,
        method=audit.method,
        limits=audit.limits,
        sentences=sentences + compared.sentences,
        views=views,
        headline=audit.metrics[audit.headline].label if figures.models or findings.headlines else "",
        headlines={model: figures.cell(model, audit.headline) for model in figures.models} | findings.headlines,
        glossary={name: each for name, each in figures.info.items() if name in used},
    )


def _range_sentences(audit: Audit, figures: Figures, model: str) -> Iterator[Sentence]:
    for name in dict.fromkeys(filter(None, [audit.headline, audit.compared])):
        low, high = (figures.get(model, f"{name}_{end}").value for end in ("min", "max"))
        if low is not None:
            info = audit.metrics[name]
            text = (
                f"Had the unanswered calls gone either way, {info.label.lower()} could be anywhere from "
                f"{write_value(low, info.style)} to {write_value(high, info.style)}."
            )
            yield Sentence(text, model, "uncertain", figures.where(model, name))


def _noted(view: View, note: str) -> View:
    return replace(view, note=f"{view.note} {note}".strip()) if isinstance(view, Table) else view
