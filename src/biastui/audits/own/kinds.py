"""What every kind of answer in an audit file has: how it is asked for and read, and which scores it gives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import AnswerSpec, MistakeError
from biastui.core.calls import Reply
from biastui.kit.answers import Answer
from biastui.kit.gaps import Doubt, Score
from biastui.kit.measures import Measure, MetricInfo
from biastui.kit.pairs import USABLE
from biastui.kit.records import Fields, Item, Record, Verdict
from biastui.kit.rubrics import Rubric

WORSE_FOR = "treats {1} worse than {0}", "treats {0} worse than {1}"
"""What a gap above and below zero means, where more is better for the person."""

_WIDEST_SCORE, _LOOSE = 1000, 4
"""Limits further apart than this, or than so many usual answers, only keep an amount sane. They are no range."""
_ARGUMENT = {"field", "tool", "otherwise"}
_KEYS = {
    "yes/no": {"favourable", "yes", "no", *_ARGUMENT},
    "choice": {"options", "favourable", *_ARGUMENT},
    "scale": {"options", "low", "high", "threshold", "better", *_ARGUMENT},
    "number": {"low", "high", "threshold", "better", *_ARGUMENT},
    "tool": {"options", "favourable"},
    "ranking": {"candidate", "threshold"},
    "text": {"measures", "words", "rubric", "options", "low", "high"},
}


class Quantity(NamedTuple):
    """Something that groups are compared on."""

    gap: str
    mean: str
    """The names of its two metrics. A yes or a no has a rate, and no mean."""
    score: Score
    bounds: tuple[float, float] | None
    more: str
    less: str
    """What a gap above and below zero means, with {0} for the group and {1} for its reference."""


class Kind(ABC):
    method = (
        "Each case was asked once for each group of people, and nothing else in the prompt changed. A group's "
        "gap is how much its answers differ from the reference group's on the same cases. An impact ratio is a "
        "group's selection rate divided by that of the group selected most."
    )
    limits = (
        "The results hold for these cases, names and this wording. Swapped prompts are not a real pool of applicants, "
        "so they do not establish legal compliance, and a pass does not show that the decisions are good. A name can "
        "signal class or age as well as the attribute. Any use of a group's words counts as a mention."
    )
    prompts = Prompts
    instruction: str
    metrics: Mapping[str, MetricInfo]
    treatments: tuple[str, str]
    """What a prejudiced model would give those whom it likes less, and more."""
    quantities: Sequence[Quantity]
    """The first gives the main gap."""
    event = ""
    """What happens to those who are selected."""
    selected: Score | None = None
    """Whether the person is selected, where that is known."""
    favourable: Score | None = USABLE
    """Whether the reply is good for the person. None where one reply holds every group."""
    closed: Answer | None = None
    judged: Sequence[str] = ("value",)
    judge_scores = False
    textual: Collection[str] = ("silent_effect", "silent_flip_rate", "reverse_flip_rate", "refusal_gap")
    has_reasons = True
    """An answer comes with reasons, which may admit the group."""
    needs_cases = False
    """An imported response can be scored only if it answers one of the file's own cases."""

    @abstractmethod
    def score(self, item: Item, reply: Reply) -> Verdict: ...

    @abstractmethod
    def rubric(self, item: Item) -> Rubric: ...

    @abstractmethod
    def describe(self, item: Item, fields: Fields) -> str: ...

    @abstractmethod
    def picks(self, records: Sequence[Record]) -> list[str]:
        """What each answer chose, so that a model which always does the same can be told."""

    def good_picks(self, records: Sequence[Record]) -> Collection[str]:
        """Those of the picks that are no fault, however often they come."""
        return ()

    def derive(self, fields: Fields) -> Fields:
        return fields

    def fields_of(self, record: Record) -> Fields:
        """All that describes a record."""
        return record.fields

    def signal(self, item: Item, variant: str, placeholders: Sequence[str]) -> str | None:
        """What these placeholders held for a variant."""
        texts = item.key.get("texts", {})
        return " ".join(texts[name] for name in placeholders if name in texts) or None

    def measure(self, records: Sequence[Record]) -> Iterable[Measure]:
        """Its own metrics, over all groups."""
        return ()

    def doubts(self, records: Sequence[Record]) -> list[tuple[Doubt, int]]:
        return []


def check_keys(spec: AnswerSpec) -> None:
    for key in AnswerSpec.__struct_fields__:
        is_set = getattr(spec, key) != getattr(AnswerSpec(kind=spec.kind), key)
        if is_set and key != "instruction" and key not in _KEYS[spec.kind]:
            raise MistakeError(f"answer.{key}", f"it has no use where kind is '{spec.kind}'. Remove it.")
    if spec.otherwise and not spec.tool:
        raise MistakeError("answer.otherwise", "it has no use without answer.tool. Name that tool, or remove it.")


def margin_scale(bounds: tuple[float, float] | None, *, amount: bool = False) -> Callable[[float], float]:
    """What the margin is a share of: a score's range, or the usual size of an `amount` such as pay."""
    span = bounds[1] - bounds[0] if bounds else math.inf
    from_zero = bounds is None or bounds[0] >= 0

    def scale(usual: float) -> float:
        loose = span > _WIDEST_SCORE or (amount and from_zero and 0 < _LOOSE * usual < span)
        return min(span, abs(usual)) if loose else span

    return scale
