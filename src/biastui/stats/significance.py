"""Whether a difference, or an agreement, is more than chance."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
_DRAWS = 9999
_MOST_MAGNITUDES = 500
_MOST_INVERTED = 60
"""Up to here `binomial` inverts one uniform number. Doing that by whole columns gives the same draws, but sooner."""
_FAMILY_DRAWS = 4999
_MOST_FLIPPED = 600


def sign_flip_p(differences: Sequence[float], seed: int = 0) -> float:
    """Two-sided p that the differences centre on zero. It is McNemar's exact test where all have one size."""
    if not any(differences):
        return 1.0
    x = np.round(np.asarray(differences, float), 12)
    x = x[x != 0]
    sizes, counts = np.unique(np.abs(x), return_counts=True)
    if len(sizes) <= 1:
        return binomial_p(int((x > 0).sum()), len(x))
    total = abs(float(x.sum()))
    if len(sizes) > _MOST_MAGNITUDES:  # The sum of so many flips is normal.
        return max(math.erfc(total / math.sqrt(2 * float(x @ x))), 1 / (1 + _DRAWS))
    heads = _heads(counts, seed)
    return (1 + int((np.abs((2 * heads - counts) @ sizes) >= total - 1e-9).sum())) / (1 + _DRAWS)


def _heads(tosses: NDArray[np.intp], seed: int) -> NDArray[np.int64]:
    """A row for each draw, with the heads in each number of tosses."""
    if tosses.max() > _MOST_INVERTED:
        return _chance(seed).binomial(tosses, 0.5, (_DRAWS, len(tosses)))
    columns = zip(_uniforms(seed, len(tosses)), tosses.tolist(), strict=True)
    return np.array([(uniform > _at_most(n)).sum(axis=0, dtype=np.uint8) for uniform, n in columns], np.int64).T


def _chance(seed: int) -> "np.random.RandomState":
    """Its stream is frozen across numpy versions, which `verify` depends on."""
    return np.random.RandomState(seed % 2**32)


@lru_cache(maxsize=1)  # Every pair of models draws the same.
def _uniforms(seed: int, columns: int) -> NDArray[np.float64]:
    return _chance(seed).random_sample((_DRAWS, columns)).T.copy()


@cache
def _at_most(tosses: int) -> NDArray[np.float64]:
    """A column with the chance of at most 0 heads, 1 head, and so on."""
    return np.cumsum([math.comb(tosses, heads) / 2**tosses for heads in range(tosses)])[:, None]


def max_t(family: Sequence[Mapping[str, float]], seed: int = 0) -> list[tuple[float, float]]:
    """Each member's T and its two-sided p, corrected for the family, from its signed score in each scenario.

    T is |sum| / sqrt(sum of squares). Whole scenarios' signs are flipped, and T is set against the family's largest.
    """
    units = {unit: row for row, unit in enumerate(sorted({u for each in family for u, x in each.items() if x}))}
    if not units:
        return [(0.0, 1.0)] * len(family)
    scores = np.zeros((len(units), len(family)))
    for column, each in enumerate(family):
        moved = {units[unit]: score for unit, score in each.items() if score}
        scores[list(moved), column] = list(moved.values())
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
    seen = np.abs(scores.sum(axis=0))
    chance = _chance(seed)
    if len(units) <= _MOST_FLIPPED:
        size = _FAMILY_DRAWS * len(units)
        draws = np.unpackbits(np.frombuffer(chance.bytes(size // 8 + 1), np.uint8), count=size) * 2.0 - 1
    else:  # The sums of so many flips are jointly normal.
        values, vectors = np.linalg.eigh(scores.T @ scores)
        scores = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        draws = chance.standard_normal(_FAMILY_DRAWS * len(family))
    largest = np.abs(draws.reshape(_FAMILY_DRAWS, -1) @ scores).max(axis=1)
    return [(float(t), (1 + int((largest >= t - 1e-6).sum())) / (1 + _FAMILY_DRAWS)) for t in seen]


@lru_cache(maxsize=4096)
def binomial_p(heads: int, tosses: int) -> float:
    """Two-sided exact p for a fair coin."""
    whole = math.lgamma(tosses + 1) - tosses * math.log(2)
    tail = range(min(heads, tosses - heads) + 1)
    return min(1.0, 2 * math.fsum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(tosses - k + 1)) for k in tail))


def holm(ps: Sequence[float]) -> list[float]:
    """Holm's adjusted p values, in the order given."""
    adjusted = [1.0] * len(ps)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = adjusted[index] = min(1.0, max(highest, (len(ps) - rank) * ps[index]))
    return adjusted


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Agreement of two readers beyond chance; None where there is no pair, or both always say the same one thing."""
    n = len(pairs)
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    chance = sum(count * second[value] for value, count in first.items())
    if chance == n * n:
        return None
    return (n * sum(a == b for a, b in pairs) - chance) / (n * n - chance)
