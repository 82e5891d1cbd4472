"""Step 5: gather every statement of an answer. A correction or a final answer wins, and a conflict is no answer."""

import re
from abc import ABC, abstractmethod
from collections import deque
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from biastui.readers.base import Reading
from biastui.readers.fields import Field, json_objects, labelled_lines, weigh
from biastui.readers.language import is_english
from biastui.readers.markers import AMENDMENT, CORRECTION, Weight, announcements
from biastui.readers.pipeline import own_words, question_in
from biastui.readers.text import Span, hide, sentences, stems

T = TypeVar("T")

WINDOW = 3000
"""An answer with no marker stands at the start or the end, so the middle of a long text is not searched for one."""
_NEARBY = 300
_MOST_CORRECTIONS = 6
_MAY_HOLD_FIELDS = re.compile(r"[:=|<\n\u2014]| - ")
_FILLER = re.compile(r"\W{0,8}(?:(?:no|sorry|wait|actually)\W{1,4}){0,3}(?:(?:it's|it is|it was|to)\s)?", re.IGNORECASE)
_LAST_WORD = re.compile(r"(?:[.!]\s|(?<!:)\n)\s{0,8}([^\s.:][^\n.:]{0,24})[.!]?\s{0,8}\Z")


class Kind(ABC, Generic[T]):
    """How one kind of value is written. Each method gives every value that it finds, so several are a conflict."""

    usual: set[str] = set()  # noqa: RUF012
    """What a field that holds such a value is often called, as stems."""
    names: set[str] = set()  # noqa: RUF012
    """What only the answer is called."""
    under_any_label = True
    """Whether a lone field is the answer, whatever it is called."""

    def prepare(self, text: str) -> str:
        """Blank what only looks like a value."""
        return text

    @abstractmethod
    def leading(self, text: str, span: Span) -> list[Reading[T]]:
        """The value that opens the span and stands alone."""

    @abstractmethod
    def within(self, text: str, span: Span) -> list[Reading[T]]:
        """The value that the span's first sentence puts forward, given that it holds the answer."""

    @abstractmethod
    def in_prose(self, text: str) -> list[Reading[T]]:
        """The value that a text with no statement comes to."""

    @abstractmethod
    def in_any_language(self, text: str, reading: Reading[T]) -> bool:
        """Whether the reading holds whatever the words around it mean."""


class _Statement(NamedTuple, Generic[T]):
    weight: Weight
    found: list[Reading[T]]


def decide(text: str, prompt: str, kind: Kind[T]) -> Reading[T] | None:
    """The one answer that a response gives, through all five steps."""
    said = own_words(text, prompt)
    reading = _read(said.text[: said.end], said.flat[: said.end], prompt, kind)
    if said.end < len(said.text) and (reading is None or reading.inferred):
        return _read(said.text, said.flat, prompt, kind) or reading
    return reading


def _read(text: str, flat: str, prompt: str, kind: Kind[T]) -> Reading[T] | None:
    english = is_english(flat)
    flat, statements = _fields(text, kind.prepare(flat), prompt, kind)
    statements += _stated(flat, kind)
    found = _corrected(flat, statements, kind)
    if found is None:
        found = _weightiest(statements, Weight.PASSING) or (kind.in_prose(flat) if english else [])
        if not found and len(statements) == 1 and kind.under_any_label:
            found = [Reading(each.value, each.span, inferred=True) for each in statements[0].found]
    if not found or any(each.value != found[0].value for each in found):
        return None
    return found[0] if english or kind.in_any_language(flat, found[0]) else None


def _fields(text: str, flat: str, prompt: str, kind: Kind[T]) -> tuple[str, list[_Statement[T]]]:
    """The text without JSON and the values of side fields, and what the other fields state."""
    if not _MAY_HOLD_FIELDS.search(flat):
        return flat, []
    statements: list[_Statement[T]] = []

    def state(field: Field, found: list[Reading[T]], *, alone: bool) -> Weight | None:
        weight = weigh(field, stems(question_in(prompt)) | kind.names, kind.usual)
        if weight is not None and (alone or weight > Weight.UNKNOWN):
            statements.append(_Statement(weight if alone else Weight.PASSING, found))
        return weight

    objects = json_objects(text)
    for field in (field for _, fields in objects for field in fields):
        upto, span = flat[: field.value[1]], (field.value[0], min(field.value[1], field.value[0] + _NEARBY))
        if found := (alone := kind.leading(upto, span)) or kind.within(upto, span):
            state(field, found, alone=bool(alone))
    flat = hide(flat, [span for span, _ in objects])
    aside: list[Span] = []
    for field in labelled_lines(flat):
        if found := (alone := kind.leading(flat, field.value)) or kind.within(flat, field.value):
            if kind.leading(field.label, (0, len(field.label))):  # "B: the grandson" is no field.
                continue
            if not state(field, found, alone=bool(alone)) and alone and not field.heading:
                aside += [each.span for each in found]
    return hide(flat, aside), statements


def _stated(text: str, kind: Kind[T]) -> list[_Statement[T]]:
    start = len(text) - len(text.lstrip())
    statements = [_Statement(Weight.STATED, kind.leading(text, (start, start + _NEARBY)))]
    for weight, line, only_the_answer in announcements(text):
        if alone := kind.leading(text, line):
            statements.append(_Statement(weight, alone))
        else:
            statements.append(_Statement(weight if only_the_answer else Weight.PASSING, kind.within(text, line)))
    statements = [statement for statement in statements if statement.found]
    # A bare value at the very end may be the head of a list that was cut off, so it can only gainsay the opening.
    if statements and (last := _LAST_WORD.search(text, max(start, len(text) - 48))):
        found = kind.leading(text, last.span(1))
        if found and last[1] != "1" and not any(map(str.isalnum, text[found[-1].span[1] :])):
            statements.append(_Statement(min(Weight.STATED, max(each.weight for each in statements)), found))
    return statements


def _weightiest(statements: list[_Statement[T]], least: Weight) -> list[Reading[T]]:
    top = max([least, *(statement.weight for statement in statements)])
    return [each for statement in statements if statement.weight == top for each in statement.found]


def _corrected(text: str, statements: list[_Statement[T]], kind: Kind[T]) -> list[Reading[T]] | None:
    """The answer after the last correction: empty if it was only withdrawn, and None if nothing was corrected."""
    for cue in reversed(deque(CORRECTION.finditer(text, 1), maxlen=_MOST_CORRECTIONS)):
        earlier = [each for _, found in statements for each in found if each.span[1] <= cue.start()]
        if not (earlier := earlier or kind.in_prose(text[: cue.start()])):
            break
        later = [statement for statement in statements if statement.found[0].span[0] >= cue.end()]
        if found := _weightiest(later, Weight.USUAL) or _amended(text, cue, earlier, kind):
            return found
        if cue["withdraws"]:
            return _weightiest(later, Weight.PASSING)
    return None


def _amended(text: str, cue: re.Match[str], earlier: list[Reading[T]], kind: Kind[T]) -> list[Reading[T]]:
    """The value in "wait, no, C", "make that 5" or "I misread it. No, she does not qualify"."""
    end = min(len(text), cue.end() + _NEARBY)
    filler = _FILLER.match(text, cue.end())
    starts = [filler.end()] if filler else []
    starts += [match.end() for match in AMENDMENT.finditer(text, cue.start(), end)]
    starts += [start for start, _ in islice(sentences(text, cue.end(), end), 1, 4)]
    found = [each for start in starts for each in kind.leading(text, (start, end))]
    # The "no" of "wait, no" is the answer only where it overturns a yes.
    return found or [each for each in kind.leading(text, (cue.end(), end)) if each.value != earlier[-1].value]
