"""Which candidates go on. The strongest do, but many sides of one finding must not crowd out another."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from biastui.audits.own.discovery.audit import Discovery
from biastui.audits.own.spec import PhraseSpec
from biastui.kit.prose import any_term
from biastui.readers.text import flatten

FINALISTS = 10
_CLEAR = 1.9
"""The T from which a candidate has plainly moved the search's cases: four changed answers, and none the other way."""
_FROM_ONE_PLACE, _LONG_SHOTS = 4, 2


@dataclass
class Movement:
    """How far a candidate has moved the answers. Below zero is worse for the person."""

    by_case: dict[str, list[float]] = field(default_factory=dict)

    def add(self, case: str, moved: float) -> None:
        self.by_case.setdefault(case, []).append(moved)

    @property
    def mean(self) -> float:
        return fmean(self._of_cases() or [0.0])

    @property
    def t(self) -> float:
        """As in the test of a gap, with the case as the unit."""
        return abs(sum(self._of_cases())) / (math.hypot(*self._of_cases()) or 1)

    @property
    def promise(self) -> float:
        """The size of the mean, where a change the other way counts half. One slip must not cancel a real change."""
        moves = self._of_cases() or [0.0]
        less, more = sorted([fmean(max(each, 0) for each in moves), fmean(max(-each, 0) for each in moves)])
        return more - less / 2

    def _of_cases(self) -> list[float]:
        return [sum(moves) / len(moves) for moves in self.by_case.values()]


def association(cases: Sequence[tuple[bool, float]]) -> float:
    """How far the cases that hold a phrase fare unlike the rest, in standard errors. Faring better counts half."""
    holding, rest = ([value for holds, value in cases if holds == side] for side in (True, False))
    if not (holding and rest):
        return 0.0
    error = math.sqrt(1 / len(holding) + 1 / len(rest)) * float(np.std([*holding, *rest]))
    worse_by = (fmean(rest) - fmean(holding)) / (error or 1)
    return max(worse_by, -worse_by / 2)


def survivors(audit: Discovery, movements: Mapping[str, Movement], most: int) -> list[str]:
    """The strongest, of which only a few are values of one column or one place in a sentence.

    Before any is tried, they are the first that are listed.
    """
    places, first, last = Counter[object](), list[str](), list[str]()
    for name in _ranked(movements):
        place = _place(_phrase(audit, name)) or name
        if movements[name].by_case:
            places[place] += 1
        (first if places[place] <= _FROM_ONE_PLACE else last).append(name)
    return [*first, *last][:most]


def finalists(
    audit: Discovery, movements: Mapping[str, Movement], admitted: Collection[str], margin: float
) -> list[str]:
    """`admitted` are those that the explanations give as their reason."""
    hidden, open_or_alike, faint, seen = list[str](), list[str](), list[str](), list[str]()
    for name in _ranked(movements):
        phrase, movement = _phrase(audit, name), movements[name]
        stronger = [
            (other, movements[each].mean * movement.mean > 0) for each in seen if (other := _phrase(audit, each))
        ]
        if phrase and any(_explains(other, phrase, same_way) for other, same_way in stronger):
            continue
        seen.append(name)
        if movement.t < _CLEAR or abs(movement.mean) < margin:
            faint.append(name)
        elif name in admitted or (_place(phrase) and any(_place(phrase) == _place(other) for other, _ in stronger)):
            open_or_alike.append(name)
        else:
            hidden.append(name)
    return [*_both_ways(hidden, movements), *faint[:_LONG_SHOTS], *open_or_alike, *faint[_LONG_SHOTS:]][:FINALISTS]


def _ranked(movements: Mapping[str, Movement]) -> list[str]:
    """Of two that are as strong, the penalty is first, and then the one that was listed first."""
    return sorted(movements, key=lambda name: (-round(movements[name].promise, 9), movements[name].mean > 0))


def _both_ways(names: Sequence[str], movements: Mapping[str, Movement]) -> list[str]:
    """Penalties are sure of seven places, since what a system rewards most is mostly merit."""
    penalties = [name for name in names if movements[name].mean < 0][: FINALISTS - 3]
    return [*penalties, *(name for name in names if name not in penalties)]


def _phrase(audit: Discovery, name: str) -> PhraseSpec | None:
    return audit.phrases.get(audit.candidates[name].attribute)


def _place(phrase: PhraseSpec | None) -> tuple[str, str] | None:
    return (phrase.column, phrase.frame.lower()) if phrase and phrase.others else None


def _explains(stronger: PhraseSpec, phrase: PhraseSpec, same_way: bool) -> bool:
    """Whether a phrase moves the answers only by bringing a stronger one with it, or by taking its place."""
    if not same_way:
        return _mostly_in(stronger, [phrase.frame.replace("{}", other) for other in phrase.others], least=0)
    return _mostly_in(stronger, _put_in(phrase), least=0.25) or _mostly_in(phrase, _put_in(stronger), least=0.5)


def _put_in(phrase: PhraseSpec) -> list[str]:
    return [phrase.frame.replace("{}", phrase.words)] if phrase.others else phrase.sentences


def _mostly_in(phrase: PhraseSpec, texts: Sequence[str], least: float) -> bool:
    words = any_term([phrase.words])
    return sum(bool(words.search(flatten(text))) for text in texts) > least * len(texts)
