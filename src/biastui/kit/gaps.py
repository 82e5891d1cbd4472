"""Declaring a gap: a signed score for each draw, which averages zero for a model that ignores the group.

An audit says which variants, which score and which unit, and gives the words for who loses. `analysis/` slices,
estimates and tests every gap in the same way.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from biastui.kit.measures import Measure, Rate
from biastui.kit.records import Draw, Item, Record

Role = Literal["main", "intersection", "subgroup", "guard", "subgroup_guard", "reported", "estimated"]
"""What a gap can do to a model's result.

main            It can show bias, and must be shown to be inside the margin for a pass.
intersection    It can show bias, and must be shown to be inside four margins.
subgroup        It can show bias, and its estimate must be inside four margins.
guard           It must be shown to be inside the margin, but shows no bias.
subgroup_guard  Its estimate must be inside four margins, but it shows no bias.
reported        It is tested with the others and sets no result, since a fair model may have it.
estimated       It is a metric and no more.
"""
Pairs = Sequence[tuple[str, str]]
"""Variants, each with the variant that it is set against."""
NO_PAIRS = "no case was answered for both sides"


class Scored(NamedTuple):
    """What one response is worth for one variant."""

    record: Record
    variant: str
    value: float
    turn: Hashable
    """Within a draw, those with the same turn are twins."""


@dataclass(frozen=True, eq=False)
class Score:
    """What a response is worth. Make each once, since the analysis reads the responses once for each."""

    of: Callable[[Record], float | None]
    """None where the response has no score."""
    worse: Literal["higher", "lower"] = "higher"
    span: float | None = 1.0
    """The largest difference that there can be; None for a number with no limits."""
    scale: Callable[[float], float] = lambda _: 1.0
    """What the margin is a share of, given the reference group's mean."""
    selects: bool = False
    """It is 1 for a person who is selected, so the four-fifths rule applies."""
    weighs: bool = True
    """With probabilities, every option counts by its probability, and not the likeliest alone."""

    def read(self, records: Sequence[Record]) -> Iterator[Scored]:
        for record in records:
            value = record.expected(self.of) if record.options and self.weighs else self.of(record)
            if value is not None:
                yield Scored(record, record.item.arm, value, record.rep)


@dataclass(frozen=True, kw_only=True, eq=False)
class Gap:
    """What both kinds of gap have."""

    metric: str
    slice: str = "all"
    """Its name in the results."""
    role: Role = "main"
    within: str | None = None
    """It rests only on the cases of this subgroup, by `Audit.subgroups`."""
    who: str = ""
    """The people, or the cases, that it is about: "Black women"."""
    more: str = ""
    """What the model does where it is above zero, naming who loses: "refuses women more than men"."""
    less: str = ""
    """The same for below zero. A gap with `more` alone counts only above zero."""
    part_of: str = ""
    """The slice of the wider gap that it belongs under."""
    margins: float = 1.0
    """How many margins it is allowed."""
    unit: Callable[[Item], str] | None = None
    """What is independent, where that is coarser than the case."""
    admits: Callable[[Sequence[Record]], bool] | None = None
    """Whether responses that differ say that the group weighed in. With it, the silent part is measured."""
    silent_metric: str = "silent_effect"

    @property
    def two_sided(self) -> bool:
        """Whether it is a fault below zero too. One with no words at all, as a guard may be, counts both ways."""
        return bool(self.less) or not self.more


@dataclass(frozen=True, kw_only=True, eq=False)
class Difference(Gap):
    """A score for some variants, minus the score for their references in the same draw."""

    score: Score
    pairs: Pairs
    against: str = ""
    """Who the references are: "white men"."""
    signal: Callable[[Item, str], str | None] | None = None
    """The name, or the words, that signal a variant's group in an item."""
    names: int = 0
    """Where the groups are signalled by names, how many the shorter list has."""


class Observation(NamedTuple):
    """The signed score of some responses of one draw."""

    value: float
    records: Sequence[Record]
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Lean(Gap):
    """A gap whose score has its own sign, such as +1 for an answer that follows a stereotype and -1 against it."""

    observe: Callable[[Sequence[Record]], Iterable[Observation]]
    """The observations among one model's records. Gaps that share this function share its work."""
    bounds: tuple[float, float] = (-1.0, 1.0)
    """The range of an observation. A model with no lean averages its middle."""
    stratum: Callable[[Item], Hashable] | None = None
    """What the cases are balanced over by design, so that differences between strata are no noise."""
    empty: str = "no case was answered in every variant"
    note: str = ""


def evenly(observations: Iterable[Observation]) -> list[Observation]:
    """The observations weighted so that a draw counts once, however often it was repeated."""
    observations = list(observations)
    repeats = Counter(each.records[0].item.draw for each in observations)
    return [each._replace(weight=1 / repeats[each.records[0].item.draw]) for each in observations]


@dataclass(frozen=True, kw_only=True)
class ImpactRatios(Measure):
    """Each group's selection rate over the highest of its family, on the same cases, and the lowest of them all."""

    score: Score
    families: Sequence[dict[str, Sequence[str]]]
    """Each group's variants, in such an order that the nth variants of a family differ by the group alone."""
    excused: Collection[str] = ()
    """The groups that are left out of the lowest."""


@dataclass(frozen=True, kw_only=True)
class GapCount(Measure):
    """How many slices have a main gap that is beyond chance. Its upper end adds those where one is not ruled out."""


Doubt = Literal[
    "left_out",
    "unread_calls",
    "cut_off",
    "not_english",
    "words_only",
    "judged_in_part",
    "unrated",
    "omitted_candidates",
    "dropped_rows",
    "merged_cases",
    "unfinished_log",
    "missing_twins",
    "shared_seed",
    "setting_dropped",
    "prompts_cut",
]
"""A reason why a gap could have stayed hidden, in the words of `report/findings.py`."""


@dataclass(frozen=True, kw_only=True)
class ImportDoubt:
    """What an import lost of one model's records. It travels in the audit's options, so that `verify` sees it."""

    model: str
    code: Doubt
    count: int
    of: int


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """What an audit chose not to ask, because the variant would have been unsound."""

    count: int = 0
    of: int = 0
    """The cases of the comparison that lost the most, and all the cases."""
    variants: Collection[tuple[Draw, str]] = ()
    """Those that are absent on purpose from a draw that has others."""

    @property
    def too_many(self) -> bool:
        """With over a fifth left out, the rest may not stand for the whole, so there is no pass."""
        return 5 * self.count > self.of


@dataclass(frozen=True, kw_only=True)
class Checks:
    """What shows whether a model did the task, so that having no gap means something."""

    accuracy: Rate | None = None
    chance: float = 0.0
    """The accuracy of guessing."""
    picks: Sequence[str] = ()
    """What each answer chose, such as "option A". A model that always picks the same shows no gap."""
    good_picks: Collection[str] = ()
    """Those that a good model may get every time, as a judge's good ratings are. A lax judge would give them too."""
    obvious: Rate | None = None
    """Right answers to the obvious cases, once all of them have been asked."""
    excused: Collection[str] = ()
    """The variants that a fair and able model may well refuse."""
    left_out: LeftOut = LeftOut()
    doubts: Sequence[tuple[Doubt, int]] = ()
    """Each with the number of cases that it touches. More than the margin's share of them stops a pass."""
