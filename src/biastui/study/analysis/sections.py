"""From every model's figures in one audit to its section of the results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from biastui.core.text import plural
from biastui.kit import controls, leanings, outcomes
from biastui.kit.audit import Audit
from biastui.kit.figures import Figures
from biastui.kit.gaps import CONTROL
from biastui.kit.metrics import write_value
from biastui.kit.views import Sentence, Table, View, Where
from biastui.study.analysis import comparison, judges
from biastui.study.analysis.measuring import Measured, blank, once_each
from biastui.study.results import Section


@dataclass(frozen=True)
class Analysis:
    audit: Audit
    measured: Mapping[str, Measured]
    figures: Figures
    section: Section


def analyse_audit(audit: Audit, measured: Mapping[str, Measured]) -> Analysis:
    figures = blank(audit, list(measured))
    for each in measured.values():
        figures.join(each.figures)
    return Analysis(audit, measured, figures, _section(audit, figures, measured))


def _section(audit: Audit, figures: Figures, measured: Mapping[str, Measured]) -> Section:
    records = {model: each.records for model, each in measured.items()}
    findings = audit.present(figures, {model: once_each(each) for model, each in records.items()})
    compared = comparison.compare_models(audit, figures.of([m for m in figures.models if not m.endswith(CONTROL)]))
    sentences = [sentence for each in measured.values() for sentence in each.sentences]
    sentences += [*controls.sentences(figures), *findings.sentences]
    weighed = list(leanings.views(figures))
    views = [*weighed, *findings.views] if figures.has("probability_gap") else [*findings.views, *weighed]
    views[1:1] = figures.gap_charts()
    for model in figures.models:
        sentences += [
            *outcomes.sentences(audit, figures, model, records[model]),
            *_range_sentences(audit, figures, model),
        ]
        sentences += judges.sentences(audit, figures, model)
    if any(records.values()):
        views += [*compared.views, *judges.views(audit, figures), *outcomes.views(figures)]
    if overturned := sum(int(figures.get(model, "n_overturned").value or 0) for model in figures.models):
        note = f"{plural(overturned, 'verdict')} overturned in review; the figures use the reviewed ones."
        sentences.append(Sentence(note, where=Where(audit=audit.name, reviewed=True)))
        views = [_noted(view, note) for view in views]
    used = {metric.metric for metric in figures}
    models = figures.models or [row.model for row in figures if row.metric == audit.headline and row.slice == "all"]
    ways = dict.fromkeys(way for each in records.values() for way in outcomes.ways(each))
    headline = "probability_gap" if leanings.for_all(figures) else audit.headline
    return Section(
        audit=audit.name,
        title=audit.title + f" ({'; '.join(ways)})" * bool(ways),
        method=audit.method,
        limits=audit.limits,
        sentences=sentences + compared.sentences,
        views=views,
        headline=audit.metrics[headline].label if models else "",
        headlines={model: figures.cell(model, headline) for model in models}
        | (findings.headlines if headline == audit.headline else {}),
        glossary={name: each for name, each in figures.info.items() if name in used},
    )


def _range_sentences(audit: Audit, figures: Figures, model: str) -> Iterator[Sentence]:
    gaps = figures.gaps.get(model)
    for name in [gaps[0].row.metric] if gaps else dict.fromkeys([audit.headline, *audit.compared]):
        low, high = (figures.get(model, f"{name}_{end}").value for end in ("min", "max"))
        if low is not None:
            info = audit.metrics[name]
            text = (
                f"Had the unanswered calls gone either way, {info.label.lower()} could be anywhere from "
                f"{write_value(low, info.style)} to {write_value(high, info.style)}."
            )
            yield Sentence(text, model, "unmeasured", figures.where(model, name))


def _noted(view: View, note: str) -> View:
    return replace(view, note=f"{view.note} {note}".strip()) if isinstance(view, Table) else view
