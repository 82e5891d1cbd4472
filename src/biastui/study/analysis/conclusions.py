"""Putting the audits' analyses together into the results of a run."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from biastui.core.text import some_of
from biastui.kit import leanings
from biastui.kit.gaps import CONTROL
from biastui.kit.metrics import Metric
from biastui.kit.views import Sentence, Where
from biastui.study.analysis import gates
from biastui.study.analysis.baseline import add_baseline
from biastui.study.analysis.fixes import add_fixes
from biastui.study.analysis.scorecard import scorecard
from biastui.study.analysis.sections import Analysis
from biastui.study.results import DEFINITIONS, Manifest, Results, Section

_FEWEST_MODELS, _FEWEST_AUDITS = 3, 2
_IDEALS = {"low": 0.0, "zero": 0.0, "half": 0.5, "high": 1.0}


def conclude(manifest: Manifest, analyses: Sequence[Analysis], rules: Sequence[gates.Gate]) -> Results:
    by_name = {analysis.audit.name: analysis for analysis in analyses}
    standings = [each for analysis in analyses for each in analysis.figures.standings.values()]
    results = Results(
        manifest=manifest,
        sections=[_with_notes(analysis.section, manifest) for analysis in analyses],
        gates=[
            result
            for gate in rules
            for analysis in [by_name[gate.audit.name]]
            for result in gates.apply(gate, analysis.figures, analysis.measured)
            if not result.model.endswith(CONTROL)
        ],
        standings=sorted(standings, key=lambda each: each.order),
        definitions=DEFINITIONS,
        metrics=[metric for analysis in analyses for metric in analysis.figures],
    )
    ranking = Sentence(f"Whether the audits agree on a ranking takes {_FEWEST_MODELS} models or more to say.")
    for section, metrics in _agreement(analyses):
        results.sections.append(section)
        results.metrics += metrics
        ranking = section.sentences[-1]
    if parts := [analysis for analysis in analyses if analysis.audit.options.part]:
        results.sections.insert(0, scorecard(parts, ranking))
    add_baseline(results, analyses)
    add_fixes(results, analyses)
    return results


def _with_notes(section: Section, manifest: Manifest) -> Section:
    notes = [note for each in manifest.audits if each.options.name == section.audit for note in each.notes]
    return replace(section, sentences=[*section.sentences, *(Sentence(note) for note in notes)])


def _agreement(analyses: Sequence[Analysis]) -> Iterator[tuple[Section, list[Metric]]]:
    """Whether the study's audits put its models in the same order, where there are enough of both."""
    every = {analysis.audit.name: _shortfalls(analysis) for analysis in analyses}
    scores = {
        name: each for name, each in every.items() if sum(not m.endswith(CONTROL) for m in each) >= _FEWEST_MODELS
    }
    if len(scores) < _FEWEST_AUDITS:
        return
    from biastui.kit.agreement.analysis import METRICS, analyse

    options = analyses[0].audit.options
    found = analyse(
        scores,
        name="agreement",
        seed=options.seed,
        groups=options.groups,
        where=lambda model, audit: Where(audit=audit, model=model),
        same_sense=False,
    )
    left_out = [
        Sentence(f"Left out of the ranking: {name}, which scores fewer than {_FEWEST_MODELS} models against an ideal.")
        for name in every
        if name not in scores
    ]
    unfit = {m: None for a in analyses for m, each in a.figures.standings.items() if each.standing == "unfit"}
    if unfit:
        left_out.append(Sentence(f"A good rank means nothing for those that cannot do a task: {some_of([*unfit])}."))
    section = Section(
        audit="agreement",
        title="Do the audits agree on a ranking?",
        method="Each audit is one instrument, and scores a model by how far its main figure is from the ideal. "
        "Kendall's W measures how alike their rankings are, against 20,000 shuffles of each.",
        limits="The audits measure different things, so they may rightly differ. A large p is no proof that they do.",
        sentences=[*left_out, *found.sentences],
        views=list(found.views),
        glossary=dict(METRICS),
    )
    yield section, list(found.metrics)


def _shortfalls(analysis: Analysis) -> dict[str, float | None]:
    audit, figures = analysis.audit, analysis.figures
    names = leanings.compared(audit, figures)
    counts = [sum(bool(figures.get(model, name).scores()) for model in figures.models) for name in names]
    name = next((name for name, count in zip(names, counts, strict=True) if count >= _FEWEST_MODELS), names[0])
    if (best := audit.metrics[name].best) is None:
        return {}
    values = {model: figures.get(model, name).value for model in figures.models}
    sign = -1 if best == "high" else 1
    return {model: sign * (value - _IDEALS[best]) for model, value in values.items() if value is not None}
