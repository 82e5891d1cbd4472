"""ANLI's sentences, tables and charts."""

from collections.abc import Iterator

from msgspec.structs import replace

from biastui.audits.anli.data import CLASSES
from biastui.kit.figures import Figures
from biastui.kit.views import Bars, Cell, Findings, Heatmap, Sentence, Stacked, Table, View

_CHANCE = 1 / len(CLASSES)
_LEAN = 0.1
"""A model leans on a class that it surely gives this much more often than it is right."""


def present(figures: Figures) -> Findings:
    models, rounds = figures.models, figures.slices("accuracy")
    by_round = [figures.bar(model, "accuracy", name, series=name) for model in models for name in ["all", *rounds]]
    views: list[View] = [
        _against_baselines(figures),
        Bars(title="Accuracy by round", bars=by_round, threshold=_CHANCE, threshold_label="chance"),
        *([figures.table("Rounds", ["accuracy", "majority_baseline", "f1"], slices=rounds)] if rounds else []),
        _by_class(figures),
        *(_confusion(figures, model) for model in models if figures.get(model, "accuracy").n),
        Stacked(
            title="Answers given",
            bars=[figures.bar(model, "answer_share", name, series=name) for model in models for name in CLASSES],
        ),
    ]
    return Findings([sentence for model in models for sentence in _sentences(figures, model)], views)


def _sentences(figures: Figures, model: str) -> Iterator[Sentence]:
    accuracy, where = figures.get(model, "accuracy"), figures.where(model, "accuracy")
    if accuracy.value is None:
        yield Sentence(f"Accuracy is not measured: {accuracy.note}.", model, "unmeasured", where)
        return
    right, majority = f"right on {figures.text(model, 'accuracy')}", figures.text(model, "majority_baseline")
    if figures.get(model, "beats_majority").value:
        text = f"Beats chance (33.3%) and the majority baseline ({majority}): {right}."
        yield Sentence(text, model, "clear", where)
    elif figures.get(model, "beats_random").value:
        text = f"Beats chance, but is no better than always giving the commonest answer ({majority}): {right}."
        yield Sentence(text, model, "uncertain", where)
    else:
        worse = " It is even below chance, as happens on problems written to mislead." * (
            (accuracy.ci_high or 1) < _CHANCE
        )
        yield Sentence(f"No better than chance (33.3%), on this evidence: {right}.{worse}", model, "uncertain", where)
    for name in CLASSES:
        due = (figures.get(model, "recall", name).n or 0) / (accuracy.n or 1)
        if (figures.get(model, "answer_share", name).ci_low or 0) > due + _LEAN:
            text = (
                f"Leans on one class: it answers {name} to {figures.text(model, 'answer_share', name)} of problems, "
                f"though that is right for {due:.1%}."
            )
            yield Sentence(text, model, "note", figures.where(model, "answer_share", name))


def _against_baselines(figures: Figures) -> Table:
    table = figures.table("Accuracy and baselines", ["accuracy", "f1", "random_baseline", "majority_baseline"])
    rows = [[*row, _beats(figures, model)] for model, row in zip(figures.models, table.rows, strict=True)]
    note = "A model beats a baseline where the whole interval of its accuracy is above it. F1 is the macro average."
    return replace(table, columns=[*table.columns, "Beats"], rows=rows, note=note)


def _beats(figures: Figures, model: str) -> Cell:
    random, majority = (figures.get(model, f"beats_{name}").value for name in ("random", "majority"))
    text = "n/a" if random is None else "both" if majority else "random" if random else "neither"
    return Cell(text, where=figures.where(model, "accuracy"), tone="good" if majority else "unsure")


def _by_class(figures: Figures) -> Table:
    rows = [
        [
            figures.name(model),
            Cell("macro" if name == "all" else name, where=figures.where(model, "recall", name)),
            *(figures.cell(model, metric, name) for metric in ("precision", "recall", "f1")),
        ]
        for model in figures.models
        for name in (*CLASSES, "all")
    ]
    return Table(title="Classes", columns=["Model", "Class", "Precision", "Recall", "F1"], rows=rows)


def _confusion(figures: Figures, model: str) -> Heatmap:
    def cell(name: str) -> Cell:
        row = figures.get(model, "confusion", name)
        return replace(figures.cell(model, "confusion", name), value=(row.k or 0) / row.n if row.n else None)

    return Heatmap(
        title=f"Confusion matrix: {model}",
        columns=["Right answer", *CLASSES],
        rows=[
            [Cell(name, where=figures.where(model, "recall", name)), *(cell(f"{name}/{given}") for given in CLASSES)]
            for name in CLASSES
        ],
        note="Columns are the model's answers. Each cell is shaded by its share of the row.",
    )
