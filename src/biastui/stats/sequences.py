"""Confidence sequences: 95% intervals that hold at every sample size at once, so that one may look and stop."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from biastui.stats.intervals import edge
from biastui.stats.significance import ALPHA

_STAKES = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
"""The shares of its wealth that each gambler risks on one observation."""


def sequence_interval(
    seen: Mapping[float, int], bounds: tuple[float, float], alpha: float = ALPHA
) -> tuple[float, float]:
    """The interval for the mean of bounded observations, given how often each value was seen."""
    low, high = bounds
    values = (np.array(list(seen), float) - low) / (high - low)
    counts = np.array(list(seen.values()), float)
    evidence = _jeffreys(values, counts) if bounds == (0.0, 1.0) else _betting(values, counts)
    mean = float(values @ counts / counts.sum())
    least, most = (edge(lambda each: evidence(each) < -math.log(alpha), mean, end) for end in (0.0, 1.0))
    return low + (high - low) * least, low + (high - low) * most


def _jeffreys(values: np.ndarray, counts: np.ndarray) -> Callable[[float], float]:
    """The log evidence against a rate, from a beta mixture. By convexity it also holds for shares between 0 and 1."""
    n, k = float(counts.sum()), float(values @ counts)
    mixture = math.lgamma(k + 0.5) + math.lgamma(n - k + 0.5) - math.lgamma(n + 1) - math.log(math.pi)
    return lambda rate: mixture - k * math.log(rate) - (n - k) * math.log1p(-rate)


def _betting(values: np.ndarray, counts: np.ndarray) -> Callable[[float], float]:
    """The log evidence against a mean: the average wealth of gamblers who bet that the truth is above or below it."""

    def evidence(mean: float) -> float:
        bets = np.concatenate([_STAKES / mean, -_STAKES / (1 - mean)])
        wealth = np.log1p(np.outer(bets, values - mean)) @ counts
        return float(np.logaddexp.reduce(wealth)) - math.log(len(bets))

    return evidence
