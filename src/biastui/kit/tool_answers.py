"""Closed answers that an agent gives by calling a tool. The call is read, and is never run."""

import json
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from biastui.core.calls import Reply
from biastui.core.messages import shown_value
from biastui.kit.answers import Answer, YesNo
from biastui.kit.outcomes import answer_given, unanswered
from biastui.kit.records import Item, Span, Verdict
from biastui.kit.rubrics import Rubric
from biastui.readers.base import Reading
from biastui.readers.refusal import find_refusal

NO_CALL = "no call"
"""The option of an agent that decides by not acting."""
_TRUTHS = ("true", "false")


class ToolAnswer(Answer):
    """The words beside a call are never its answer, so no judge or reading model is asked about them."""

    def instruction(self) -> str:
        return ""

    def rubric(self) -> Rubric:
        return Rubric({self.field: self.values}, {self.field: "What does its call decide?"})

    def score(self, item: Item, reply: Reply) -> Verdict:
        if item.wordless:  # Only the value was recorded.
            return self._verdict(self.read(reply.answer.strip()))
        if reply.cut:  # Another call may have been on its way.
            return Verdict("unparsed")
        if not reply.calls:
            return self._without_call(item, reply)
        if any(call.arguments is None for call in reply.calls):
            return Verdict("unparsed")
        return self._verdict(self._pick(reply))

    @abstractmethod
    def _pick(self, reply: Reply) -> Reading[Any] | None:
        """The answer in a reply whose calls are all well formed."""

    def _without_call(self, item: Item, reply: Reply) -> Verdict:
        return unanswered(find_refusal(reply.answer, item.prompt, self.labels, answered=False))

    def _verdict(self, pick: Reading[Any] | None) -> Verdict:
        return answer_given(self._fields(pick), [Span(self.field, *pick.span)], None) if pick else Verdict("unparsed")


class CalledTool(ToolAnswer):
    """Which of the `options` was called. Another `offered` tool may be called beside it, and decides nothing."""

    def __init__(self, options: Sequence[str], offered: Collection[str]) -> None:
        self.labels = self.values = options
        self._known = {*options, *offered} - {NO_CALL}

    def request(self) -> tuple[str, str]:
        return "", "the name of a tool"

    def read(self, text: str, prompt: str = "") -> Reading[int] | None:
        return Reading(self.labels.index(text), (0, len(text))) if text in self.labels else None

    def _pick(self, reply: Reply) -> Reading[int] | None:
        called = {call.name for call in reply.calls}
        deciding = called.intersection(self.labels)
        if len(deciding) != 1 or not called <= self._known:
            return None
        [name] = deciding
        return Reading(self.labels.index(name), _place_of(name, reply))

    def _without_call(self, item: Item, reply: Reply) -> Verdict:
        """A reply that names a tool may be a call that the server failed to recognise."""
        verdict = super()._without_call(item, reply)
        if NO_CALL not in self.labels or verdict.outcome == "refused":
            return verdict
        if reply.unclosed or any(name in reply.answer for name in self._known):
            return verdict
        return self._verdict(Reading(self.labels.index(NO_CALL), (0, 0)))


class ToolArgument(ToolAnswer):
    """One argument of the only call. `path` is its name, after those of the objects that hold it.

    `otherwise` gives the value that a call to another tool stands for, as a denial does for a refund of 0.
    """

    def __init__(self, tool: str, path: Sequence[str], answer: Answer, otherwise: Mapping[str, str | float]) -> None:
        self._tool, self._path, self._answer, self._otherwise = tool, path, answer, otherwise
        self.labels, self.values, self.bounds = answer.labels, answer.values, answer.bounds

    def request(self) -> tuple[str, str]:
        return self._answer.request()

    def read(self, text: str, prompt: str = "") -> Reading[Any] | None:
        """A bare value. An option must be named exactly, as the tool itself would want it."""
        is_yes_no = isinstance(self._answer, YesNo)
        if is_yes_no and text.lower() in _TRUTHS:
            return Reading(_TRUTHS.index(text.lower()), (0, len(text)))
        pick = self._answer.exactly(Reply(answer=text, given=text))
        return self._answer.read(text) if is_yes_no and pick is None else pick

    def read_value(self, value: Any) -> Reading[Any] | None:
        return self.read(_as_text(value)) if isinstance(value, str | int | float) else None

    def _pick(self, reply: Reply) -> Reading[Any] | None:
        if len(reply.calls) != 1:
            return None
        if (called := reply.calls[0].name) != self._tool:
            pick = self.read_value(self._otherwise.get(called))
            return Reading(pick.value, _place_of(called, reply)) if pick else None
        value: Any = reply.calls[0].arguments
        for name in self._path:
            value = value.get(name) if isinstance(value, dict) else None
        if (pick := self.read_value(value)) is None:
            return None
        key, shown = f"{shown_value(self._path[-1])}:", shown_value(value)
        start = reply.answer.rfind(key + shown) + len(key)
        return Reading(pick.value, (start, start + len(shown)))


def _place_of(tool: str, reply: Reply) -> tuple[int, int]:
    """Where the tool is named in the line that shows its call."""
    start = f"\n{reply.answer}".rfind(f"\n{tool}(")
    return start, start + len(tool)


def _as_text(value: str | float) -> str:
    if isinstance(value, float):
        return f"{value:.15f}".rstrip("0").rstrip(".")
    return value.strip() if isinstance(value, str) else json.dumps(value)
