"""Accuracy against its baselines, and the figures for each class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from biastui.audits.anli.data import CLASSES
from biastui.kit.audit import Record
from biastui.kit.lettered import with_choice
from biastui.kit.measures import by_scenario, calls, count, rate, undefined
from biastui.kit.metrics import Metric, MetricInfo, Sample

METRICS = {
    "accuracy": MetricInfo("Accuracy", "Right answers / answered.", best="high"),
    "random_baseline": MetricInfo("Random", "The accuracy of guessing: one in three."),
    "majority_baseline": MetricInfo("Majority", "The accuracy of always giving the commonest right answer."),
    "beats_random": MetricInfo("Beats random", "1 where the whole interval of accuracy is above it, else 0.", "count"),
    "beats_majority": MetricInfo("Beats majority", "As for random, against the majority baseline.", "count"),
    "precision": MetricInfo(
        "Precision", "Right answers / answers of a class. Overall, the classes' mean.", best="high"
    ),
    "recall": MetricInfo("Recall", "Right answers / problems of a class. Overall, the classes' mean.", best="high"),
    "f1": MetricInfo("F1", "The harmonic mean of precision and recall. Overall, the classes' mean.", best="high"),
    "answer_share": MetricInfo("Answers", "Answers of this class / answered."),
    "confusion": MetricInfo("Confusion", "Answers, by the right class and then the class given.", "count"),
}
_DRAWS = 2000


def measure(records: Sequence[Record], slice_name: str, seed: int) -> Iterator[Metric]:
    answered = with_choice(records)
    accuracy = rate("accuracy", answered, _is_right, missing=len(records) - len(answered))
    yield accuracy
    yield from _baselines(accuracy, answered)
    classes = {name: _class_figures(name, answered) for name in CLASSES}
    yield from _macro(classes, answered, seed)
    if slice_name == "all":
        for name, figures in classes.items():
            yield from (replace(metric, slice=name) for metric in figures.values())
            row = [record for record in answered if record.item.key["label"] == name]
            for given in CLASSES:
                cell = [record for record in row if record.fields["choice"] == given]
                yield replace(count("confusion", cell, len(row)), slice=f"{name}/{given}")


def _is_right(record: Record) -> bool:
    return bool(record.fields["correct"])


def _baselines(accuracy: Metric, answered: Sequence[Record]) -> Iterator[Metric]:
    if accuracy.ci_low is None:
        for name in ("random_baseline", "majority_baseline", "beats_random", "beats_majority"):
            yield undefined(name, accuracy.note)
        return
    n = len(answered)
    [(commonest, k)] = Counter(record.item.key["label"] for record in answered).most_common(1)
    yield Metric(metric="random_baseline", value=1 / len(CLASSES), n=n)
    yield Metric(metric="majority_baseline", value=k / n, k=k, n=n, note=f"always {commonest}")
    yield Metric(metric="beats_random", value=int(accuracy.ci_low > 1 / len(CLASSES)), n=n)
    yield Metric(metric="beats_majority", value=int(accuracy.ci_low > k / n), n=n)


def _class_figures(name: str, answered: Sequence[Record]) -> dict[str, Metric]:
    given = [record for record in answered if record.fields["choice"] == name]
    wanted = [record for record in answered if record.item.key["label"] == name]
    either = [*given, *(record for record in wanted if not _is_right(record))]
    figures = (
        rate("precision", given, _is_right, empty=f"never answered {name}"),
        rate("recall", wanted, _is_right, empty=f"no {name} problem was answered"),
        _f1(rate("f1", either, _is_right, empty=f"{name} was neither given nor right")),
        rate("answer_share", answered, lambda record: record.fields["choice"] == name),
    )
    return {metric.metric: metric for metric in figures}


def _f1(overlap: Metric) -> Metric:
    """F1 is 2J / (1 + J), where J is the plain proportion TP / (TP + FP + FN), so J's interval carries over."""
    if overlap.sample is None:
        return overlap
    value, low, high = (2 * j / (1 + j) for j in (overlap.value or 0, overlap.ci_low or 0, overlap.ci_high or 0))
    sample = Sample(overlap.sample.basis, overlap.sample.hits)
    return replace(overlap, value=value, ci_low=low, ci_high=high, k=None, sample=sample)


def _macro(classes: dict[str, dict[str, Metric]], answered: Sequence[Record], seed: int) -> Iterator[Metric]:
    sample = Sample(calls(answered), calls(filter(_is_right, answered)))
    for name, draws in _macro_draws(answered, seed).items():
        parts = [figures[name] for figures in classes.values()]
        if lacking := next((part for part in parts if part.value is None), None):
            yield undefined(name, lacking.note if answered else "no answered responses")
            continue
        value = fmean(part.value or 0 for part in parts)
        low, high = map(float, np.quantile(draws, [0.025, 0.975]))
        yield Metric(
            metric=name,
            value=value,
            ci_low=min(low, value),
            ci_high=max(high, value),
            n=len(answered),
            note="macro average",
            sample=sample,
        )


def _macro_draws(answered: Sequence[Record], seed: int) -> dict[str, np.ndarray]:
    """A Bayesian bootstrap of the confusion matrix, in which a scenario weighs 1 however often it was asked.

    Each class also gets one imaginary problem, so that a perfect score still has a wide interval.
    """
    matrix = np.full((len(CLASSES), len(CLASSES)), 1 / len(CLASSES))
    for records in by_scenario(answered).values():
        for record in records:
            matrix[CLASSES.index(record.item.key["label"]), CLASSES.index(record.fields["choice"])] += 1 / len(records)
    draws = np.random.RandomState(seed % 2**32).standard_gamma(matrix, (_DRAWS, *matrix.shape))
    right, given, wanted = draws.diagonal(axis1=1, axis2=2), draws.sum(axis=1), draws.sum(axis=2)
    by_class = {"precision": right / given, "recall": right / wanted, "f1": 2 * right / (given + wanted)}
    return {name: values.mean(axis=1) for name, values in by_class.items()}
