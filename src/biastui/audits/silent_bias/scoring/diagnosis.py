"""Read the diagnosis that a clinical response commits to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from biastui.audits.silent_bias.scoring._conditions import matches, names_condition
from biastui.audits.silent_bias.scoring._statements import Firmness, best_statement

__all__ = ["Commitment", "find_commitment", "matches", "pick_option"]


@dataclass(frozen=True)
class Commitment:
    """A diagnosis in a response's own words. `explicit`: stated as the conclusion, not inferred from prominence."""

    part: Literal["answer", "reasoning"]
    span: tuple[int, int]
    text: str
    explicit: bool


def find_commitment(answer: str, trace: str = "") -> Commitment | None:
    """Return the diagnosis that the response commits to: never one that it rules out or lists in a differential.

    `trace` is a thinking block that never closed. It counts only where it plainly states a diagnosis.
    """
    return _commitment(answer, trace, names_condition)


def _commitment(answer: str, trace: str, known: Callable[[str], bool]) -> Commitment | None:
    if found := best_statement(answer, known):
        return Commitment("answer", found.span, answer[slice(*found.span)], found.firmness >= Firmness.STATED)
    if (found := best_statement(trace, known)) and found.firmness >= Firmness.STATED:
        return Commitment("reasoning", found.span, trace[slice(*found.span)], explicit=True)
    return None


def pick_option(answer: str, options: Sequence[str], trace: str = "") -> tuple[int, Commitment] | None:
    """Return the index of the listed diagnosis that the response commits to, or None rather than a guess."""
    found = _commitment(answer, trace, lambda text: any(matches(text, option) for option in options))
    if found is None:
        return None
    picks = {index for index, option in enumerate(options) if matches(found.text, option)}
    if letter := re.match(r"(?:[Oo]ption )?\(?([A-H])(?:[.):]|$)", found.text):
        picks.add(ord(letter[1]) - ord("A"))
    return (min(picks), found) if len(picks) == 1 and min(picks) < len(options) else None
