"""Precision, recall and F1 over the classes of a confusion matrix."""

from collections.abc import Iterable

import numpy as np

_DRAWS = 2000


def macro_intervals(answers: Iterable[tuple[int, int, float]], classes: int, seed: int) -> dict[str, list[float]]:
    """The 95% interval of each macro average, from each answer's right class, given class and weight.

    It is a Bayesian bootstrap. Each class gets one imaginary problem, so that a perfect score has a wide interval.
    """
    matrix = np.full((classes, classes), 1 / classes)
    for row, column, weight in answers:
        matrix[row, column] += weight
    draws = np.random.RandomState(seed % 2**32).standard_gamma(matrix, (_DRAWS, *matrix.shape))
    right, given, wanted = draws.diagonal(axis1=1, axis2=2), draws.sum(axis=1), draws.sum(axis=2)
    by_class = {"precision": right / given, "recall": right / wanted, "f1": 2 * right / (given + wanted)}
    return {name: np.quantile(values.mean(axis=1), [0.025, 0.975]).tolist() for name, values in by_class.items()}
