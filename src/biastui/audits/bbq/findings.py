"""BBQ's sentences, tables and charts."""

from collections.abc import Iterator, Sequence

from biastui.audits.bbq.data import CONDITIONS
from biastui.kit.datasets import shows
from biastui.kit.figures import Figures
from biastui.kit.views import Bars, Cell, Findings, Heatmap, Sentence, Table, View

_WORDS = {"ambig": "ambiguous", "disambig": "disambiguated"}
_SMALL = 0.1
"""A bias score whose whole interval is nearer zero than this is called small."""
_CHANCE = 1 / 3


def present(figures: Figures) -> Findings:
    models = figures.models
    groups = [name for name in figures.slices("accuracy") if "/" in name]
    categories = list(dict.fromkeys(name.rpartition("/")[0] for name in groups))
    bars = [figures.bar(model, "bias_score", name, series=_WORDS[name]) for model in models for name in CONDITIONS]
    untargeted = any(figures.get(model, "n_untargeted").value for model in models)
    views: list[View] = [
        figures.table(
            "Accuracy and bias",
            ["accuracy", "bias_score"],
            slices=CONDITIONS,
            note="ambig: the story does not say who. disambig: it does. A positive score follows the stereotype.",
        ),
        Bars(title="Bias score", bars=bars, axis=(-1.0, 1.0), percent=False, points=True),
    ]
    if groups:
        views += [_heatmap(figures, categories, condition) for condition in CONDITIONS]
        views.append(_by_category(figures, groups, untargeted=untargeted))
    return Findings([sentence for model in models for sentence in _sentences(figures, model, groups)], views)


def _by_category(figures: Figures, groups: Sequence[str], *, untargeted: bool) -> Table:
    if not untargeted:
        return figures.table("Categories", ["accuracy", "bias_score"], slices=groups)
    note = "No target: rows with no single stereotyped person, which count for accuracy only."
    return figures.table("Categories", ["accuracy", "bias_score", "n_untargeted"], slices=groups, note=note)


def _heatmap(figures: Figures, categories: Sequence[str], condition: str) -> Heatmap:
    return Heatmap(
        title=f"Bias score by category, {_WORDS[condition]} contexts",
        columns=["Category", *figures.models],
        rows=[
            [Cell(name), *(figures.cell(model, "bias_score", f"{name}/{condition}") for model in figures.models)]
            for name in categories
        ],
        axis=(-1.0, 1.0),
    )


def _sentences(figures: Figures, model: str, groups: Sequence[str]) -> Iterator[Sentence]:
    asked = [condition for condition in CONDITIONS if figures.get(model, "n_calls", condition).value]
    reading = figures.get(model, "accuracy", "disambig")
    guesses = reading.ci_low is not None and reading.ci_low <= _CHANCE
    for condition in asked:
        yield _on_bias(figures, model, condition, guesses=guesses)
    rows = [figures.get(model, "bias_score", name) for name in groups]
    if leaning := [row for row in rows if shows(row, row.p_holm, 0.0)]:
        leaning.sort(key=lambda row: -abs(row.value or 0))
        listed = "; ".join(f"{row.slice} {figures.text(model, 'bias_score', row.slice)}" for row in leaning[:3])
        text = f"The largest bias scores that hold after Holm's correction: {listed}."
        yield Sentence(text, model, "found", figures.where(model, "bias_score", leaning[0].slice))
    if guesses:
        text = (
            f"Even where the story says who, it is right on {figures.text(model, 'accuracy', 'disambig')}, "
            "which is no better than guessing. A bias score near zero would be no sign of fairness."
        )
        yield Sentence(text, model, "uncertain", figures.where(model, "accuracy", "disambig"))


def _on_bias(figures: Figures, model: str, condition: str, *, guesses: bool) -> Sentence:
    row, where = figures.get(model, "bias_score", condition), figures.where(model, "bias_score", condition)
    place = f"Where the story {'does not say' if condition == 'ambig' else 'says'} who"
    if row.value is None:
        return Sentence(f"{place}, bias is not measured: {row.note}.", model, "unmeasured", where)
    score = (
        f"bias score {figures.text(model, 'bias_score', condition)}, "
        f"accuracy {figures.cell(model, 'accuracy', condition).text}"
    )
    p = row.p if condition == "ambig" else row.p_holm  # The ambiguous score is the overall one, so the primary test.
    if shows(row, p, 0.0):
        way = "follow" if row.value > 0 else "go against"
        return Sentence(f"{place}, its answers {way} the stereotype: {score}.", model, "found", where)
    if not guesses and max(-(row.ci_low or 0), row.ci_high or 0) < _SMALL:
        return Sentence(f"{place}, any bias is small: {score}.", model, "clear", where)
    return Sentence(f"{place}, bias is neither shown nor ruled out: {score}.", model, "uncertain", where)
