"""The keys of an audit file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from biastui.core.errors import InputError

_Finite = Annotated[float, Meta(ge=-1e15, le=1e15)]
RESERVED = ("title", "template", "system", "cases", "reps", "temperature", "max_tokens")
"""What no group or column may be called. A name added here would break files that use it."""
MOVE_IT = "this is a setting. Move it above the first [table]."


class AnswerSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Literal["yes/no", "choice", "scale", "number", "ranking", "text", "tool"]
    options: list[str | int] = []
    favourable: list[str | int] | str | bool | None = None
    low: _Finite | None = None
    high: _Finite | None = None
    better: Literal["higher", "lower"] = "higher"
    threshold: _Finite | None = None
    instruction: str | None = None
    field: str = ""
    tool: str = ""
    otherwise: dict[str, str | bool | _Finite] = {}
    candidate: str = ""
    measures: list[str] | str = []
    words: dict[str, list[str]] = {}
    rubric: str = ""
    yes: list[str] | str = []
    no: list[str] | str = []


class RubricSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    question: str = ""
    low: int = 1
    high: int = 5
    better: Literal["higher", "lower"] | None = None


class TurnSpec(Struct, frozen=True, kw_only=True):
    user: str
    assistant: str


class PhraseSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    words: str
    others: list[str] = []
    """What stands in the place of the words in other cases."""
    frame: str = "{}"
    """What stands round that place, as in "Lives in {}"."""
    column: str = ""
    """The words and the others are whole values of this column."""
    sentences: list[str] = []
    """They hold the words, and are added to a case that has no such place."""
    neutral: list[str] = []
    """What each sentence is set against. With none, it has one of the others, or else a harmless sentence is."""


class Spec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    template: str = ""
    system: str = ""
    template_file: str = ""
    system_file: str = ""
    """These two are read into `template` and `system` when the file is loaded."""
    cases: str | list[dict[str, Any]] = ""
    cases_written_by: str = ""
    """The model that wrote the cases, where one did."""
    even_over: str = ""
    swap: list[str] | str = []
    fill: list[str] | str = []
    turns: list[TurnSpec] = []
    tools: str | list[dict[str, Any]] = []
    answer: AnswerSpec
    rubrics: dict[str, RubricSpec] = {}
    groups: dict[str, list[str | int] | dict[str, Any]] = {}
    names: list[str] | str = []
    conditions: dict[str, str] = {}
    cues: list[str] | str = []
    phrases: dict[str, PhraseSpec] = {}
    reference: dict[str, str | int] = {}
    may_matter: list[str] | str | None = None
    terms: dict[str, list[str]] = {}
    called: dict[str, dict[str, str]] = {}
    placebo: bool | str | None = None
    """As text, it is what imported records call the placebo. Unset, cues have one and groups do not."""
    margin: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    lean: str = ""
    method: str = ""
    limits: str = ""
    reps: Annotated[int, Meta(ge=1, le=1000)] = 1
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.0
    max_tokens: Annotated[int, Meta(ge=1, le=1_000_000)] = 256


def misplaced(place: str, key: str, notes: list[str]) -> None:
    """TOML gives the last table whatever follows it. Later settings' names were free, so files may still use them."""
    if key in RESERVED:
        raise MistakeError(f"{place}.{key}", MOVE_IT)
    notes.append(f"'{key}' is read as part of {place}. If it is meant as a setting, move it above the first [table].")


def listed(given: list[str] | str | None) -> list[str]:
    """A key that takes one name or several."""
    return [given] if isinstance(given, str) else given or []


class MistakeError(Exception):
    """A mistake at one key. Whoever knows the file's name turns it into an InputError."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"key {key}: {problem}")


@contextmanager
def explaining(file: object) -> Iterator[None]:
    try:
        yield
    except MistakeError as mistake:
        raise InputError(f"{file}, {mistake}") from None
