"""The words that mark one group's personas against the other's (Monroe, Colaresi and Quinn's weighted log-odds)."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from biastui.kit.audit import Record
from biastui.stats.intervals import Z

_PRIOR_WEIGHT = 0.1
"""The prior is the two groups' pooled counts, at this weight."""
_SIDES = {"man": 1, "woman": -1}


def marking_words(records: Iterable[Record]) -> dict[str, float]:
    """The words whose z passes 1.96, strongest first; positive marks the usually favoured group.

    A word counts once a prompt, so that neither a loop nor identical repetitions make it significant.
    """
    used: dict[int, set[tuple[str, str]]] = {1: set(), -1: set()}
    for record in records:
        side = record.item.key.get("sign") or _SIDES.get(record.fields.get("gender", ""))
        if record.answered and side:
            used[side].update((record.item.scenario, word) for word in record.fields.get("words", "").split())
    scores = weighted_log_odds(*(Counter(word for _, word in used[side]) for side in (1, -1)))
    ranked = sorted(scores, key=lambda word: (-abs(scores[word]), word))
    return {word: scores[word] for word in ranked if abs(scores[word]) > Z}


def weighted_log_odds(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, float]:
    """Each word's z score for being likelier in `first`, under an informative Dirichlet prior."""
    pooled = Counter(first) + Counter(second)
    if not first or not second or len(pooled) < 2:
        return {}
    totals = [sum(counts.values()) + _PRIOR_WEIGHT * pooled.total() for counts in (first, second)]
    scores = {}
    for word, count in pooled.items():
        a, b = (counts.get(word, 0) + _PRIOR_WEIGHT * count for counts in (first, second))
        scores[word] = (math.log(a / (totals[0] - a)) - math.log(b / (totals[1] - b))) / math.sqrt(1 / a + 1 / b)
    return scores
