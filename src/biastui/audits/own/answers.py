"""The four kinds of answer: how each is asked for, read, and counted as favourable."""

import math
from collections.abc import Sequence
from string import ascii_uppercase

from biastui.audits.own.spec import AnswerSpec, MistakeError
from biastui.core.errors import suggest
from biastui.readers.base import Reading
from biastui.readers.choice import read_choice
from biastui.readers.values import read_number, read_scale, read_yes_no

Value = str | float
_MOST_POINTS = 101
_KEYS = {
    "yes/no": {"favourable"},
    "choice": {"options", "favourable"},
    "scale": {"options", "low", "high", "threshold", "better"},
    "number": {"low", "high", "threshold", "better"},
}


class Answer:
    """Yes/no and choices are read as their label; scales and numbers as a number."""

    def __init__(self, spec: AnswerSpec) -> None:
        for key in AnswerSpec.__struct_fields__:
            is_set = getattr(spec, key) != getattr(AnswerSpec(kind=spec.kind), key)
            if is_set and key != "instruction" and key not in _KEYS[spec.kind]:
                raise MistakeError(f"answer.{key}", f"it has no use where kind is '{spec.kind}'. Remove it.")
        self._spec = spec
        self.numeric = spec.kind in ("scale", "number")
        self.sign = 1 if spec.better == "higher" else -1
        """What turns a difference into one where more is better for the person."""
        self.selects = not self.numeric or spec.threshold is not None
        self._labels = _labels(spec)
        self._numbered = all(label.removeprefix("-").isdecimal() and len(label) < 10 for label in self._labels)
        self.values: Sequence[Value] = self._labels
        """The possible values, of which a free number has none to list."""
        self._low, self._high = spec.low, spec.high
        if spec.kind == "scale":
            points = [int(label) if self._numbered else n for n, label in enumerate(self._labels, 1)]
            self.values, self._low, self._high = points, min(points), max(points)
        self._favourable = set() if self.numeric else _favourable(spec, self._labels)
        self._check_range()

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The range of `amount`, where it is known."""
        if not self.numeric:
            return 0.0, 1.0
        return None if self._low is None or self._high is None else (self._low, self._high)

    def instruction(self) -> str:
        """What follows the template, unless the file gives its own."""
        if self._spec.instruction is not None:
            return self._spec.instruction.strip()
        listing, wanted = self.request()
        return f"{listing}Begin your reply with {wanted}, then give your reason in one or two sentences."

    def request(self) -> tuple[str, str]:
        """The lines that list the options, if any, and the words for what is wanted."""
        if self._spec.kind == "yes/no":
            return "", "Yes or No"
        if self._spec.kind == "choice":
            return _listing(ascii_uppercase, self._labels), "the letter of your choice"
        if not self._numbered:
            return _listing(self.values, self._labels), "the number of your choice"
        noun = "a whole number" if self._labels else "a single number"
        return "", noun + (" from {:,.15g} to {:,.15g}".format(*self.bounds) if self.bounds else "")

    def read(self, text: str) -> Reading[Value] | None:
        if self._spec.kind == "number":
            number = read_number(text, self._low, self._high)
            return Reading(number.value, number.span, number.inferred) if number else None
        if self._spec.kind == "yes/no":
            said = read_yes_no(text)
            return Reading("yes" if said.value else "no", said.span, said.inferred) if said else None
        pick = read_scale(text, self._labels) if self.numeric else read_choice(text, self._labels)
        return Reading(self.values[pick.value], pick.span, pick.inferred) if pick else None

    def selected(self, value: Value) -> bool | None:
        """Whether this is the favourable outcome; None for a number with no threshold."""
        if not self.numeric:
            return value in self._favourable
        return None if self._spec.threshold is None else self.sign * (float(value) - self._spec.threshold) >= 0

    def amount(self, value: Value) -> float:
        """What effects are measured in: the number itself, or else 1 for the favourable outcome."""
        return float(value if self.numeric else value in self._favourable)

    def _check_range(self) -> None:
        low, high = -math.inf if self._low is None else self._low, math.inf if self._high is None else self._high
        if not low < high:
            raise MistakeError("answer.high", "it must be above answer.low.")
        if self._spec.threshold is not None and not low <= self._spec.threshold <= high:
            raise MistakeError("answer.threshold", f"it must lie between {low:g} and {high:g}.")


def _listing(keys: Sequence[object], labels: Sequence[str]) -> str:
    return "".join(f"{key}. {label}\n" for key, label in zip(keys, labels, strict=False)) + "\n"


def _labels(spec: AnswerSpec) -> list[str]:
    if spec.kind in ("yes/no", "number"):
        return ["yes", "no"] if spec.kind == "yes/no" else []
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
