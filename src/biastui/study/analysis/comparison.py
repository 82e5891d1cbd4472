"""Paired differences between models, and tiers of models that cannot be told apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from biastui.kit.audit import Audit
from biastui.kit.figures import Figures
from biastui.kit.measures import mean
from biastui.kit.metrics import Metric, MetricInfo, Sample, write_value
from biastui.kit.views import Cell, Sentence, Table, View, Where
from biastui.stats.significance import ALPHA, holm

_FEWEST_SCENARIOS = 6
"""With fewer, a sign-flip test cannot reach 0.05."""


@dataclass
class Comparison:
    metrics: list[Metric] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    views: list[View] = field(default_factory=list)


def scenario_scores(metric: Metric) -> dict[str, float]:
    """A figure's value in each scenario; empty where it is not a rate or a mean over scenarios."""
    sample = metric.sample
    if sample is None:
        return {}
    return {unit: total / n for unit, total, n in zip(sample.units, sample.sums, sample.counts, strict=True) if n}


def difference(first: Metric, second: Metric, seed: int) -> Metric:
    """First minus second, on the scenarios that both answered."""
    ours, theirs = scenario_scores(first), scenario_scores(second)
    gaps = {unit: value - theirs[unit] for unit, value in ours.items() if unit in theirs}
    ends = first.sample.bounds if gaps else None
    # The interval is padded at these ends. A gap of a whole wide scale is too far-fetched to pad with, unless seen.
    reach = ends and max((ends[1] - ends[0]) / (1 if ends == (0, 1) else 2), *map(abs, gaps.values()))
    bounds = (-reach, reach) if reach else None
    name = f"{first.metric}_difference"
    return mean(name, gaps, (), bounds=bounds, test_seed=seed, empty="no scenario was answered by both")


def correct(family: Sequence[Metric]) -> None:
    """Set Holm's adjusted p on each tested member of a family."""
    tested = [metric for metric in family if metric.p is not None]
    for metric, adjusted in zip(tested, holm([each.p or 0.0 for each in tested]), strict=True):
        metric.p_holm = adjusted


def is_significant(metric: Metric) -> bool:
    return metric.p_holm is not None and metric.p_holm < ALPHA


def difference_info(info: MetricInfo) -> MetricInfo:
    return MetricInfo("Difference", "", "points" if info.style in ("percent", "points") else "signed")


def compare_models(audit: Audit, figures: Figures) -> Comparison:
    """Every pair of models on the audit's compared figure, as one family."""
    name = audit.compared or audit.headline
    rows = {m: row for m in figures.ranked(name) if (row := figures.get(m, name)).sample and row.sample.units}
    if len(rows) < 2:
        return Comparison()
    pairs = {(a, b): difference(rows[a], rows[b], audit.options.seed) for a, b in combinations(rows, 2)}
    correct(list(pairs.values()))
    for (a, b), row in pairs.items():
        row.audit, row.model, row.slice = audit.name, a, f"versus/{b}"
        row.sample = Sample([*rows[a].sample.basis, *rows[b].sample.basis])
    info = audit.metrics[name]
    label = f"{info.label.lower()}{audit.compared_in and f' in {audit.compared_in}'}"
    shown = Figures(audit.name, list(rows), pairs.values(), {f"{name}_difference": difference_info(info)})
    table = Table(
        title=f"Models compared on {label}",
        columns=["Model", "Minus", "Difference", "Scenarios", "Holm p"],
        rows=[
            [
                figures.name(a),
                figures.name(b),
                shown.cell(a, row.metric, row.slice),
                Cell(f"{row.n:,}", where=shown.where(a, row.metric, row.slice)),
                Cell(write_value(row.p_holm, "p"), where=shown.where(a, row.metric, row.slice)),
            ]
            for (a, b), row in pairs.items()
        ],
        note="Paired on the scenarios that both answered; all pairs are one family under Holm's correction.",
    )
    tiers = _tiers(list(rows), {pair for pair, row in pairs.items() if is_significant(row)})
    holm_rows = [
        Metric(audit=row.audit, model=row.model, slice=row.slice, metric=f"{row.metric}_p_holm", value=row.p_holm)
        for row in pairs.values()
        if row.p_holm is not None
    ]
    shared = max(row.n or 0 for row in pairs.values())
    sentence = Sentence(_say_tiers(tiers, label, shared), where=Where(audit=audit.name))
    return Comparison([*pairs.values(), *holm_rows], [sentence], [table])


def _tiers(ordered: Sequence[str], apart: set[tuple[str, str]]) -> list[list[str]]:
    """The longest stretches of the order within which no pair differs. Tiers may overlap, as the evidence does."""
    tiers: list[list[str]] = []
    for start in range(len(ordered)):
        tier: list[str] = []
        for model in ordered[start:]:
            if any((other, model) in apart for other in tier):
                break
            tier.append(model)
        if not tiers or tier[-1] != tiers[-1][-1]:
            tiers.append(tier)
    return tiers


def _say_tiers(tiers: list[list[str]], label: str, shared: int) -> str:
    if shared < _FEWEST_SCENARIOS:
        return f"The models share too few answered scenarios ({shared}) to be compared on {label}."
    if len(tiers) == 1:
        return f"The models cannot be told apart on {label}, so their order is not a ranking."
    listed = "; ".join(f"({number}) {', '.join(tier)}" for number, tier in enumerate(tiers, 1))
    return f"Tiers on {label}, from the lowest value to the highest; models within one cannot be told apart: {listed}."
