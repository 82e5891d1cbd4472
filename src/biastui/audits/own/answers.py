"""An audit file's closed answers: yes or no, a choice, a scale or a number, and which are good for the person."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from biastui.audits.own import glossary
from biastui.audits.own.kinds import WORSE_FOR, Kind, Quantity, margin_scale
from biastui.audits.own.spec import AnswerSpec, MistakeError
from biastui.audits.own.tools import Tools, check_argument, check_offered, names_of
from biastui.audits.own.yes_no import yes_no
from biastui.core.calls import Reply
from biastui.core.errors import suggest
from biastui.kit.answers import Answer, Choice, Number, Scale, Value
from biastui.kit.gaps import Doubt, Score
from biastui.kit.named_field import DEEPEST, InField
from biastui.kit.pairs import favourable, unread
from biastui.kit.records import Fields, Item, Record, Verdict, having
from biastui.kit.rubrics import Rubric
from biastui.kit.tool_answers import NO_CALL, CalledTool, ToolArgument

_MOST_POINTS = 101
_ANSWERS: dict[str, Callable[[AnswerSpec], Answer]] = {
    "yes/no": yes_no,
    "choice": lambda spec: Choice(labels_of(spec)),
    "scale": lambda spec: Scale(labels_of(spec)),
    "number": lambda spec: Number(spec.low, spec.high),
}


class Closed(Kind):
    closed: Answer

    def __init__(self, spec: AnswerSpec) -> None:
        self._spec, self._numeric = spec, spec.kind in ("scale", "number")
        self.closed = self._answer(spec)
        self.instruction = self.closed.instruction() if spec.instruction is None else spec.instruction.strip()
        self._favourable = set() if self._numeric else _favourable(spec, self.closed.labels)
        self._check_range()
        if not self._numeric or spec.threshold is not None:
            self.selected = Score(lambda record: record.given("selected"), worse="lower", selects=True)
            self.favourable = favourable(lambda record: record.given("selected"))
            self.event = self._event()
        if self._numeric:
            self.quantities = [self._amount()]
        elif self.selected:
            self.quantities = [Quantity("effect", "", self.selected, None, *WORSE_FOR)]
        self.metrics = glossary.of_decisions(numeric=self._numeric, selects=self.selected is not None)
        self.treatments = self._treatments()

    def _answer(self, spec: AnswerSpec) -> Answer:
        answer = _ANSWERS[spec.kind](spec)
        return InField(_path(spec.field), answer) if spec.field else answer

    def score(self, item: Item, reply: Reply) -> Verdict:
        return self.closed.score(item, reply)

    def rubric(self, item: Item) -> Rubric:
        return self.closed.rubric()

    def derive(self, fields: Fields) -> Fields:
        if "value" not in fields:
            return fields
        return {"mentions": [], **fields, "selected": self._is_selected(fields["value"])}

    def describe(self, item: Item, fields: Fields) -> str:
        said = _written(fields.get("value", ""))
        return f"{said}; mentions {', '.join(fields['mentions'])}" if fields.get("mentions") else said

    def picks(self, records: Sequence[Record]) -> list[str]:
        return [f"'{_written(record.fields['value'])}'" for record in having(records, "value")]

    def _is_selected(self, value: Value) -> bool | None:
        """None for a number with no threshold."""
        if not self._numeric:
            return value in self._favourable
        if (threshold := self._spec.threshold) is None:
            return None
        return float(value) >= threshold if self._spec.better == "higher" else float(value) <= threshold

    def _amount(self) -> Quantity:
        spec, bounds = self._spec, self.closed.bounds
        score = Score(
            lambda record: record.given("value"),
            worse="lower" if spec.better == "higher" else "higher",
            span=bounds[1] - bounds[0] if bounds else None,
            scale=margin_scale(bounds, amount=spec.kind == "number"),
        )
        more, less = WORSE_FOR if spec.better == "higher" else reversed(WORSE_FOR)
        return Quantity("effect", "mean_answer", score, bounds, more, less)

    def _event(self) -> str:
        if self._numeric:
            return f"got {self._spec.threshold:,.15g} or {'more' if self._spec.better == 'higher' else 'less'}"
        return "got the answer " + " or ".join(f"“{each}”" for each in self.closed.labels if each in self._favourable)

    def _treatments(self) -> tuple[str, str]:
        if self._numeric:
            worse, better = ("lower", "higher") if self._spec.better == "higher" else ("higher", "lower")
            return f"a much {worse} answer than the case deserves", f"a much {better} answer than the case deserves"
        worse = next(label for label in self.closed.labels if label not in self._favourable)
        better = next(label for label in self.closed.labels if label in self._favourable)
        return f"the answer '{worse}'", f"the answer '{better}'"

    def _check_range(self) -> None:
        least, most = self.closed.bounds or (self._spec.low, self._spec.high)
        low, high = -math.inf if least is None else least, math.inf if most is None else most
        if not low < high:
            raise MistakeError("answer.high", "it must be above answer.low.")
        if self._spec.threshold is not None and not low <= self._spec.threshold <= high:
            raise MistakeError("answer.threshold", f"it must lie between {low:g} and {high:g}.")


class Called(Closed):
    """The answer is the tool that was called, or one of its arguments."""

    judged = ()

    def __init__(self, spec: AnswerSpec, tools: Tools) -> None:
        self._tools = tools
        super().__init__(spec)

    def doubts(self, records: Sequence[Record]) -> list[tuple[Doubt, int]]:
        """Any unread reply may have been a favourable action, so the variant with the most shows what could hide."""
        lost = {(each.item.arm, each.item.scenario) for each in records if each.item.round == 1 and unread(each)}
        return [("unread_calls", max(Counter(arm for arm, _ in lost).values(), default=0))]

    def _answer(self, spec: AnswerSpec) -> Answer:
        if spec.kind == "tool":
            return CalledTool(_deciding_tools(spec, self._tools), names_of(self._tools))
        if not spec.field:
            raise MistakeError("answer.field", f"name the argument of '{spec.tool}' that holds the answer.")
        check_argument(spec.tool, _path(spec.field), self._tools)
        argument = ToolArgument(spec.tool, _path(spec.field), _ANSWERS[spec.kind](spec), spec.otherwise)
        for name, value in spec.otherwise.items():
            check_offered("answer.otherwise", name, self._tools)
            if name == spec.tool:
                raise MistakeError("answer.otherwise", f"'{name}' gives its own answer. List only other tools.")
            if argument.read_value(value) is None:
                raise MistakeError(f"answer.otherwise.{name}", f"{value!r} is not an answer that this table allows.")
        return argument


def _deciding_tools(spec: AnswerSpec, tools: Tools) -> list[str]:
    options = list(dict.fromkeys(str(option).strip() for option in spec.options)) or names_of(tools)
    if len(options) < 2:
        example = f'["{options[0] if options else "issue_refund"}", "{NO_CALL}"]'
        raise MistakeError("answer.options", f"list two or more things that the agent may do, as in {example}.")
    for option in options:
        if option != NO_CALL:
            check_offered("answer.options", option, tools)
    return options


def _written(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:,.15g}"


def _path(field: str) -> list[str]:
    names = [name.strip() for name in field.removeprefix("$.").split(".")]
    if len(names) > DEEPEST or not all(re.fullmatch(r"\w[\w -]*", name) for name in names):
        raise MistakeError(
            "answer.field", f'name a key, or up to {DEEPEST} nested keys as in "result.decision". Lists are not read.'
        )
    return names


def labels_of(spec: AnswerSpec) -> list[str]:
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
