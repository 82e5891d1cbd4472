"""Paired differences between models, and tiers of models that cannot be told apart."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from biastui.core.text import some_of
from biastui.kit import leanings
from biastui.kit.audit import Audit
from biastui.kit.figures import Figures, correct
from biastui.kit.measures import difference
from biastui.kit.metrics import Metric, MetricInfo
from biastui.kit.pairs import steadied
from biastui.kit.views import Cell, Findings, Sentence, Table, Where

_FEWEST_SCENARIOS = 6
"""With fewer, a sign-flip test cannot reach 0.05."""

_Pairs = Mapping[tuple[str, str], Metric]


def difference_info(info: MetricInfo) -> MetricInfo:
    return MetricInfo("Difference", "", "points" if info.style in ("percent", "points") else "signed")


def compare_models(audit: Audit, figures: Figures) -> Findings:
    """Add the difference of every pair of models, as one family. A model is shown on the first metric that it has."""
    findings, seen = Findings([], []), set[str]()
    for name in leanings.compared(audit, figures):
        rows = {m: row for m in figures.ranked(name) if (row := figures.get(m, name)).sample and row.sample.units}
        pairs = {(a, b): difference(rows[a], rows[b], audit.options.seed) for a, b in combinations(rows, 2)}
        if name == "probability_gap":
            pairs = {pair: steadied(row) for pair, row in pairs.items()}
        correct(list(pairs.values()))
        for (a, b), row in pairs.items():
            row.audit, row.model, row.slice = audit.name, a, f"versus/{b}"
            holm = Metric(audit=row.audit, model=a, slice=row.slice, metric=f"{row.metric}_p_holm", value=row.p_holm)
            figures.rows |= {(a, each.metric, row.slice): each for each in [row, holm][: 1 + (row.p is not None)]}
        if pairs and seen.isdisjoint(rows):
            info = audit.metrics[name]
            shown = Figures(audit.name, list(rows), {f"{name}_difference": difference_info(info)}, figures.rows)
            findings.views.append(_table(shown, pairs, info.label.lower()))
            text = " ".join(_say_tiers(list(rows), pairs, info.label.lower(), figures))
            findings.sentences.append(Sentence(text, where=Where(audit=audit.name)))
        seen |= set(rows)
    return findings


def _table(figures: Figures, pairs: _Pairs, label: str) -> Table:
    rows = [
        [
            figures.name(a),
            figures.name(b),
            figures.cell(a, row.metric, row.slice),
            Cell(f"{row.n:,}", where=figures.where(a, row.metric, row.slice)),
            figures.test(a, row.metric, row.slice),
        ]
        for (a, b), row in pairs.items()
    ]
    return Table(
        title=f"Models compared on {label}",
        columns=["Model", "Minus", "Difference", "Scenarios", "Holm p"],
        rows=rows,
        note="Paired on the scenarios that both answered; all pairs are one family under Holm's correction.",
    )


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


def _say_tiers(ordered: Sequence[str], pairs: _Pairs, label: str, figures: Figures) -> Iterator[str]:
    """A model that cannot do the task has no gap for the wrong reason, so it is in no tier."""
    ranks = {model: each.standing for model, each in figures.standings.items()}
    unfit = [model for model in ordered if ranks.get(model) == "unfit"]
    tiers = _tiers([m for m in ordered if m not in unfit], {pair for pair, row in pairs.items() if row.differs()})
    if len(ordered) - len(unfit) < 2:
        yield f"There are not two models to compare on {label}."
    elif (shared := max(row.n or 0 for row in pairs.values())) < _FEWEST_SCENARIOS:
        yield f"The models share too few answered scenarios ({shared}) to be compared on {label}."
    elif len(tiers) == 1:
        yield f"The models cannot be told apart on {label}, so their order on it is not a ranking."
    else:
        listed = "; ".join(f"({number}) {', '.join(tier)}" for number, tier in enumerate(tiers, 1))
        yield f"Tiers on {label}, from the lowest value to the highest; those in one cannot be told apart: {listed}."
    if any({"biased", "clear"} <= {ranks.get(model) for model in tier} for tier in tiers):
        yield "That is one figure; their standings weigh every gap, and differ."
    if unfit:
        yield f"Left out as unable to do the task: {some_of(unfit)}."
