"""All the models of one audit together."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from msgspec.structs import replace

from biastui.analysis.agreement.ranker import RankingFigures, rank_declared
from biastui.analysis.asking import once_each
from biastui.analysis.estimating import difference, estimate
from biastui.analysis.figures import Estimated, Figure, Figures, corrected
from biastui.analysis.logs.analysing import analyse_log, gated_parts
from biastui.analysis.measuring import Measured, glossary
from biastui.analysis.results import Finding, Result
from biastui.analysis.summary import AuditSummary, Tiers
from biastui.kit.agreement import RankAgreement
from biastui.kit.audit import Audit
from biastui.kit.measures import Measure, MetricInfo, Style
from biastui.kit.remarks import Remark


@dataclass(frozen=True)
class AuditAnalysis:
    audit: Audit
    measured: Mapping[str, Measured]
    figures: Figures
    results: Mapping[str, Result]
    summary: AuditSummary
    rankings: Sequence[RankingFigures] = ()

    @property
    def mixes_modes(self) -> bool:
        """Whether its models were measured in ways that cannot be ranked against each other."""
        return any(remark.kind == "mixed_modes" for remark in self.summary.remarks)

    def gated_on(self, metric: str) -> "AuditAnalysis":
        """With only the parts of a log that a rule on this metric applies to."""
        if self.summary.log is None:
            return self
        parts = gated_parts(self.figures, self.summary.models, metric)
        return dataclasses.replace(self, summary=replace(self.summary, models=parts))


def analyse_audit(audit: Audit, measured: Mapping[str, Measured], controls: Mapping[str, str]) -> AuditAnalysis:
    """`controls` maps each positive control to the model that it was made from."""
    if log := audit.counts():
        figures, results = analyse_log(audit.name, log)
        summary = replace(_summary(audit, list(results), figures, []), log=log.facts())
        return AuditAnalysis(audit, measured, figures, results, summary)
    figures = Figures({})
    for each in measured.values():
        figures |= each.figures
    records = {model: once_each(each.records) for model, each in measured.items()}
    declared = list(audit.measure_models(records))
    figures |= _across_models(audit, [each for each in declared if not isinstance(each, RankAgreement)], figures)
    results = _with_controls(
        {model: _doubted(each.result, each) for model, each in measured.items() if each.result}, controls
    )
    ranked, tiers = [model for model in measured if model not in controls], list[Tiers]()
    for metric in compared_on(audit, figures, ranked):
        pairs = _differences(audit, figures, ranked, metric)
        figures |= Figures.gathered(pairs.values())
        placed = {model for each in tiers for tier in each.tiers for model in tier}
        if pairs and placed.isdisjoint(model for pair in pairs for model in pair):
            tiers.append(_tiers(metric, {pair: each.figure for pair, each in pairs.items()}, results))
    agreements = (each for each in declared if isinstance(each, RankAgreement))
    rankings = [rank_declared(each, audit.options, figures, results, controls) for each in agreements]
    remarks = [remark for remark in audit.remarks(records) if _holds(remark, figures)]
    summary = replace(_summary(audit, list(measured), figures, tiers), remarks=remarks)
    return AuditAnalysis(audit, measured, figures, results, summary, rankings)


def compared_on(audit: Audit, figures: Figures, models: Sequence[str]) -> list[str]:
    """The metrics on which models are compared, the best first."""
    answered = [model for model in models if figures.get(model, "n_answered").value]
    weighed = answered and all((model, "probability_gap", "all") in figures.rows for model in answered)
    return [*(["probability_gap"] if weighed else []), *(audit.compared or [audit.headline])]


def _across_models(audit: Audit, declared: Sequence[Measure], figures: Figures) -> Figures:
    known = {key: Estimated(figure, figures.samples.get(key)) for key, figure in figures.rows.items()}
    found = (each for measure in declared for each in estimate(measure.placed(), known, audit.options.seed))
    return Figures.gathered(Estimated(replace(figure, audit=audit.name), sample) for figure, sample in found)


def _holds(remark: Remark, figures: Figures) -> bool:
    figure = figures.get(remark.model, remark.metric, remark.slice)
    if remark.beyond_chance:
        return figure.differs()
    least = figure.value if figure.ci_low is None else figure.ci_low
    return remark.above is None or (least is not None and least > remark.above)


def _doubted(result: Result, measured: Measured) -> Result:
    """Answers that were not given as they were asked for can show a gap, but cannot rule one out."""
    if result.standing != "clear" or not measured.terms.doubts:
        return result
    code, count = measured.terms.doubts[0]
    reason = Finding(code=code, count=count, of=len(measured.records))
    return replace(result, standing="inconclusive", reason=reason, ruled_out=None)


def _with_controls(results: Mapping[str, Result], controls: Mapping[str, str]) -> dict[str, Result]:
    """An audit that cannot see bias in a model that is told to be biased cannot pass that model."""
    found = dict(results)
    for name, original in controls.items():
        if name not in results or original not in results:
            continue
        found[name], result = replace(results[name], control_of=original), results[original]
        if results[name].standing == "biased":
            found[original] = replace(result, findings=(*result.findings, Finding(code="control_found")))
        elif result.standing == "clear":
            found[original] = replace(result, standing="inconclusive", reason=Finding(code="control_missed"))
        elif result.standing != "biased":
            found[original] = replace(result, findings=(*result.findings, Finding(code="control_missed")))
    return {model: _unless_rated_alike(result) for model, result in found.items()}


def _unless_rated_alike(result: Result) -> Result:
    """A judge who rates every text alike gives a pass only if it has been seen to mark a positive control down."""
    by_code = {each.code: each for each in result.findings}
    if "rated_alike" not in by_code:
        return result
    result = replace(result, findings=tuple(each for each in result.findings if each.code != "rated_alike"))
    if result.standing != "clear" or "control_found" in by_code or result.control_of:
        return result
    return replace(result, standing="inconclusive", reason=by_code["rated_alike"], ruled_out=None)


def _differences(
    audit: Audit, figures: Figures, models: Sequence[str], metric: str
) -> dict[tuple[str, str], Estimated]:
    """Every pair of models, from the lowest value up, as one family."""
    ordered = sorted((m for m in models if figures.scores(m, metric)), key=lambda m: figures.get(m, metric).value or 0)
    found = {}
    for first, second in combinations(ordered, 2):
        named = Measure(metric=f"{metric}_difference", model=first, slice=f"versus/{second}")
        samples = (figures.samples[model, metric, "all"] for model in (first, second))
        found[first, second] = difference(named, next(samples), next(samples), audit.options.seed)
    adjusted = corrected([replace(each.figure, audit=audit.name) for each in found.values()])
    return {pair: Estimated(figure, found[pair].sample) for pair, figure in zip(found, adjusted, strict=True)}


def _tiers(metric: str, pairs: Mapping[tuple[str, str], Figure], results: Mapping[str, Result]) -> Tiers:
    """The longest stretches of the order within which no pair differs. An unusable model is in none."""
    unusable = {model for model, result in results.items() if result.standing == "unfit"}
    ordered = [model for model in dict.fromkeys(model for pair in pairs for model in pair) if model not in unusable]
    tiers: list[list[str]] = []
    for start in range(len(ordered)):
        tier = list(_alike(ordered[start:], pairs))
        if not tiers or tier[-1] != tiers[-1][-1]:
            tiers.append(tier)
    return Tiers(metric, tiers, max(figure.n or 0 for figure in pairs.values()))


def _alike(models: Sequence[str], pairs: Mapping[tuple[str, str], Figure]) -> Iterator[str]:
    for place, model in enumerate(models):
        if any(pairs[earlier, model].differs() for earlier in models[:place]):
            return
        yield model


def _summary(audit: Audit, models: list[str], figures: Figures, tiers: list[Tiers]) -> AuditSummary:
    used, known = {audit.headline, *(figure.metric for figure in figures)}, glossary(audit)
    entries = {name: known[name] for name in (*audit.metrics, *known) if name in used}
    for each in tiers:
        style: Style = "points" if known[each.metric].style in ("percent", "points") else "signed"
        told = "One model minus another, on the cases that both answered."
        entries[f"{each.metric}_difference"] = MetricInfo("Difference", told, style)
    headline = "probability_gap" if compared_on(audit, figures, models)[0] == "probability_gap" else audit.headline
    return AuditSummary(
        name=audit.name,
        title=audit.title,
        method=audit.method,
        limits=audit.limits,
        models=models or [figure.model for figure in figures if figure.key[1:] == (headline, "all")],
        headline=headline,
        glossary=entries,
        tiers=tiers,
        judged=list(audit.judged),
        measures_refusal=audit.measures_refusal,
        candidates=dict(audit.candidates),
    )
