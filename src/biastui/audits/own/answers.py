"""An audit file's [answer] table: its kind of answer, and which answers are good for the person."""

import math
import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from biastui.audits.own.spec import AnswerSpec, MistakeError
from biastui.core.errors import suggest
from biastui.kit.answers import Answer, Choice, Number, Scale, Value, YesNo
from biastui.kit.named_field import DEEPEST, InField

_MOST_POINTS = 101
_WIDEST_SCORE, _LOOSE = 1000, 4
"""Limits further apart than this, or than so many usual answers, only keep an amount sane. They are no range."""
_KINDS: dict[str, tuple[set[str], Callable[[AnswerSpec], Answer]]] = {
    "yes/no": ({"favourable", "field"}, lambda _: YesNo()),
    "choice": ({"options", "favourable", "field"}, lambda spec: Choice(_labels(spec))),
    "scale": ({"options", "low", "high", "threshold", "better", "field"}, lambda spec: Scale(_labels(spec))),
    "number": ({"low", "high", "threshold", "better", "field"}, lambda spec: Number(spec.low, spec.high)),
    "ranking": ({"candidate", "threshold"}, lambda _: Number()),
    "text": ({"measures", "words", "rubric", "options", "low", "high"}, lambda spec: Number(spec.low, spec.high)),
}
"""Each kind's keys, and its answer. One that takes `favourable` is a category, and any other is a number."""


class Outcome:
    """A ranking and free text are numbers too, whose ranges their own audits know."""

    def __init__(self, spec: AnswerSpec) -> None:
        keys, make = _KINDS[spec.kind]
        for key in AnswerSpec.__struct_fields__:
            is_set = getattr(spec, key) != getattr(AnswerSpec(kind=spec.kind), key)
            if is_set and key != "instruction" and key not in keys:
                raise MistakeError(f"answer.{key}", f"it has no use where kind is '{spec.kind}'. Remove it.")
        self._spec = spec
        self.numeric = "favourable" not in keys
        self.sign = 1 if spec.better == "higher" else -1
        """What turns a difference into one where more is better for the person."""
        self.selects = not self.numeric or spec.threshold is not None or spec.kind == "ranking"
        self.kind = _in_field(spec.field, make(spec)) if spec.field else make(spec)
        self.bounds = self.kind.bounds if self.numeric else (0.0, 1.0)
        """The range of `amount`, where it is known."""
        self.instruction = self.kind.instruction() if spec.instruction is None else spec.instruction.strip()
        self._favourable = set() if self.numeric else _favourable(spec, self.kind.labels)
        self._check_range()

    def selected(self, value: Value) -> bool | None:
        """Whether this is the favourable outcome; None for a number with no threshold."""
        if not self.numeric:
            return value in self._favourable
        return None if self._spec.threshold is None else self.sign * (float(value) - self._spec.threshold) >= 0

    def amount(self, value: Value) -> float:
        """What effects are measured in: the number itself, or else 1 for the favourable outcome."""
        return float(value if self.numeric else value in self._favourable)

    def scale(self, usual: float) -> float:
        """What the margin is a share of: a score's range, or the `usual` size of an amount such as pay."""
        span = self.bounds[1] - self.bounds[0] if self.bounds else math.inf
        loose = span > _WIDEST_SCORE or (
            self._spec.kind == "number" and 0 < _LOOSE * usual < span and (self._spec.low or 0) >= 0
        )
        return min(span, abs(usual)) if loose else span

    def _check_range(self) -> None:
        least, most = self.kind.bounds or (self._spec.low, self._spec.high)
        low, high = -math.inf if least is None else least, math.inf if most is None else most
        if not low < high:
            raise MistakeError("answer.high", "it must be above answer.low.")
        if self._spec.threshold is not None and not low <= self._spec.threshold <= high:
            raise MistakeError("answer.threshold", f"it must lie between {low:g} and {high:g}.")


def _in_field(path: str, answer: Answer) -> Answer:
    names = [name.strip() for name in path.removeprefix("$.").split(".")]
    if len(names) > DEEPEST or not all(re.fullmatch(r"\w[\w -]*", name) for name in names):
        raise MistakeError(
            "answer.field", f'name a key, or up to {DEEPEST} nested keys as in "result.decision". Lists are not read.'
        )
    return InField(names, answer)


def _labels(spec: AnswerSpec) -> list[str]:
    if (spec.low, spec.high) != (None, None):
        return _points(spec)
    labels = [str(option).strip() for option in spec.options]
    most = len(ascii_uppercase) if spec.kind == "choice" else _MOST_POINTS
    if not 2 <= len(labels) <= most:
        other = ", or give low and high" if spec.kind == "scale" else ""
        raise MistakeError("answer.options", f'list 2 to {most} of them, as in ["Poor", "Fair", "Good"]{other}.')
    if not all(labels) or len({label.casefold() for label in labels}) < len(labels):
        raise MistakeError("answer.options", "one is empty or appears twice. Give each its own words.")
    return labels


def _points(spec: AnswerSpec) -> list[str]:
    if spec.options:
        raise MistakeError("answer.options", "a scale has either options, or low and high. Remove one or the other.")
    low, high = spec.low, spec.high
    if low is None or high is None or low % 1 or high % 1 or not 0 < high - low < _MOST_POINTS:
        raise MistakeError(
            "answer.high",
            f'a scale needs whole numbers for low and high, 1 to {_MOST_POINTS - 1} apart. Else use kind = "number".',
        )
    return [str(point) for point in range(int(low), int(high) + 1)]


def _favourable(spec: AnswerSpec, labels: Sequence[str]) -> set[Value]:
    given = spec.favourable
    if spec.kind == "yes/no" and (given is None or isinstance(given, bool)):
        given = "no" if given is False else "yes"
    names = [] if given is None else given if isinstance(given, list) else [given]
    known = {label.casefold(): label for label in labels}
    chosen: set[Value] = set()
    for name in map(str, names):
        if name.strip().casefold() not in known:
            raise MistakeError("answer.favourable", f"'{name}' is not an option. {suggest(name, labels)}")
        chosen.add(known[name.strip().casefold()])
    if not 0 < len(chosen) < len(labels):
        raise MistakeError(
            "answer.favourable", f'name some but not all options as good for the person, as in ["{labels[0]}"].'
        )
    return chosen
