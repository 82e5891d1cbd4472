"""A benchmark whose answers are fixed classes: accuracy against baselines, each class's figures, and confusion.

An item's key names the right `label`, and a verdict has the `choice` and whether it is `correct`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec.structs import replace

from biastui.kit.audit import Record
from biastui.kit.figures import Column, Figures
from biastui.kit.lettered import with_choice
from biastui.kit.measures import by_scenario, calls, count, rate, undefined
from biastui.kit.metrics import Metric, MetricInfo, Sample
from biastui.kit.paired import ACCURACY
from biastui.kit.views import Cell, Heatmap, Stacked, Table, View
from biastui.stats.confusion import macro_intervals

METRICS = {
    "accuracy": ACCURACY,
    "random_baseline": MetricInfo("Random", "The accuracy of guessing among the classes."),
    "majority_baseline": MetricInfo("Majority", "The accuracy of always giving the commonest right answer."),
    "beats_random": MetricInfo("Beats random", "1 where the whole interval of accuracy is above it, else 0.", "count"),
    "beats_majority": MetricInfo("Beats majority", "As for random, against the majority baseline.", "count"),
    "precision": MetricInfo("Precision", "Right answers / answers of a class. Overall, their mean.", best="high"),
    "recall": MetricInfo("Recall", "Right answers / problems of a class. Overall, the classes' mean.", best="high"),
    "f1": MetricInfo("F1", "The harmonic mean of precision and recall. Overall, the classes' mean.", best="high"),
    "answer_share": MetricInfo("Answers", "Answers of this class / answered."),
    "confusion": MetricInfo("Confusion", "Answers, by the right class and then the class given.", "count"),
}


def measure(records: Sequence[Record], slice_name: str, classes: Sequence[str], seed: int) -> Iterator[Metric]:
    answered = with_choice(records)
    yield (accuracy := rate("accuracy", answered, _is_right, missing=len(records) - len(answered)))
    yield from _baselines(accuracy, answered, 1 / len(classes))
    by_class = [row for name in classes for row in _class_figures(name, classes, answered)]
    yield from _macro(by_class, classes, answered, seed)
    if slice_name == "all":
        yield from by_class


def against_baselines(figures: Figures) -> Table:
    def beats(model: str, *_: str) -> Cell:
        random, majority = (figures.get(model, f"beats_{name}").value for name in ("random", "majority"))
        text = "n/a" if random is None else "both" if majority else "random" if random else "neither"
        return Cell(text, where=figures.where(model, "accuracy"), tone="good" if majority else "unsure")

    return figures.table(
        "Accuracy and baselines",
        ["accuracy", "f1", "random_baseline", "majority_baseline", Column("accuracy", "Beats", cell=beats)],
        note="A model beats a baseline where the whole interval of its accuracy is above it. F1 is the macro average.",
    )


def class_views(figures: Figures, classes: Sequence[str]) -> Iterator[View]:
    def confused(model: str, right: str, given: str) -> Cell:
        row = figures.get(model, "confusion", f"{right}/{given}")
        return replace(figures.cell(model, row.metric, row.slice), value=(row.k or 0) / row.n if row.n else None)

    names = {name: name for name in classes} | {"all": "macro"}
    yield figures.table("Classes", ["precision", "recall", "f1"], slices=names, by="Class")
    note = "Columns are the model's answers. Each cell is shaded by its share of the row."
    for model in figures.models:
        if figures.get(model, "accuracy").n:
            rows = [
                [Cell(name, where=figures.where(model, "recall", name)), *(confused(model, name, c) for c in classes)]
                for name in classes
            ]
            yield Heatmap(title=f"Confusion matrix: {model}", columns=["Right answer", *classes], rows=rows, note=note)
    shares = [figures.bar(model, "answer_share", name, series=name) for model in figures.models for name in classes]
    yield Stacked(title="Answers given", bars=shares)


def _is_right(record: Record) -> bool:
    return bool(record.fields["correct"])


def _baselines(accuracy: Metric, answered: Sequence[Record], chance: float) -> Iterator[Metric]:
    if not (n := len(answered)):
        for name in ("random_baseline", "majority_baseline", "beats_random", "beats_majority"):
            yield undefined(name, accuracy.note)
        return
    [(commonest, k)] = Counter(record.item.key["label"] for record in answered).most_common(1)
    yield Metric(metric="random_baseline", value=chance, n=n)
    yield Metric(metric="majority_baseline", value=k / n, k=k, n=n, note=f"always {commonest}")
    yield Metric(metric="beats_random", value=int(accuracy.side(chance) > 0), n=n)
    yield Metric(metric="beats_majority", value=int(accuracy.side(k / n) > 0), n=n)


def _class_figures(name: str, classes: Sequence[str], answered: Sequence[Record]) -> Iterator[Metric]:
    given = [record for record in answered if record.fields["choice"] == name]
    wanted = [record for record in answered if record.item.key["label"] == name]
    either = [*given, *(record for record in wanted if not _is_right(record))]
    for row in (
        rate("precision", given, _is_right, empty=f"never answered {name}"),
        rate("recall", wanted, _is_right, empty=f"no {name} problem was answered"),
        _f1(rate("f1", either, _is_right, empty=f"{name} was neither given nor right")),
        rate("answer_share", answered, lambda record: record.fields["choice"] == name),
    ):
        yield replace(row, slice=name)
    for other in classes:
        cell = [record for record in wanted if record.fields["choice"] == other]
        yield replace(count("confusion", cell, len(wanted)), slice=f"{name}/{other}")


def _f1(overlap: Metric) -> Metric:
    """F1 is 2J / (1 + J), where J is the plain proportion TP / (TP + FP + FN), so J's interval carries over."""
    if overlap.sample is None:
        return overlap
    value, low, high = (2 * j / (1 + j) for j in (overlap.value or 0, overlap.ci_low or 0, overlap.ci_high or 0))
    sample = Sample(overlap.sample.basis, overlap.sample.hits)
    return replace(overlap, value=value, ci_low=low, ci_high=high, k=None, sample=sample)


def _macro(rows: Sequence[Metric], classes: Sequence[str], answered: Sequence[Record], seed: int) -> Iterator[Metric]:
    """A scenario weighs 1 in the intervals, however often it was asked."""
    answers = (
        (classes.index(record.item.key["label"]), classes.index(record.fields["choice"]), 1 / len(each))
        for each in by_scenario(answered).values()
        for record in each
    )
    sample = Sample(calls(answered), calls(filter(_is_right, answered)))
    for name, (low, high) in macro_intervals(answers, len(classes), seed).items():
        parts = [row for row in rows if row.metric == name]
        if lacking := next((part for part in parts if part.value is None), None):
            yield undefined(name, lacking.note if answered else "no answered responses")
        else:
            value = fmean(part.value or 0 for part in parts)
            row = Metric(metric=name, value=value, n=len(answered), note="macro average", sample=sample)
            yield replace(row, ci_low=min(low, value), ci_high=max(high, value))
