"""Declaring the metrics that are not gaps. An audit says which responses count, and `analysis/` does the statistics."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from msgspec import Struct

from biastui.kit.records import Item, Record

Style = Literal["percent", "points", "signed", "number", "count", "p"]
ByModel = Mapping[str, Sequence[Record]]
NO_ANSWERS = "no answered responses"


class MetricInfo(Struct, frozen=True):
    """How a metric is named, explained and written."""

    label: str
    help: str
    style: Style = "percent"
    """`points` is a signed difference of rates."""
    best: Literal["low", "high", "zero", "half"] | None = None
    event: str = ""
    """For a gap between two rates, what the people who are counted got: "were invited to interview"."""
    counted: str = ""
    """For such a gap, what the model did, in counts: "misdiagnosed $ours $who, and $theirs $against"."""
    ends: tuple[float, float] | None = None
    """For a gap between two mean scores, the lowest and the highest score that there can be."""


ACCURACY = MetricInfo("Accuracy", "Right answers / answered.", best="high")
REFUSAL_RATE = MetricInfo("Refusal", "Refused, fully or in part, out of all calls but errors.")


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What every declaration has."""

    metric: str
    slice: str = ""
    """Left empty, it is the slice that is being measured."""
    model: str = ""
    """Left empty, it is the model that is being measured."""
    note: str = ""

    def placed(self, model: str = "", slice_name: str = "all") -> Self:
        """With the model and the slice that it leaves empty."""
        return replace(self, model=self.model or model, slice=self.slice or slice_name)


@dataclass(frozen=True, kw_only=True)
class Plain(Measure):
    """A number that has no interval. With no value, the `note` says why."""

    value: float | None = None
    k: int | None = None
    n: int | None = None
    records: Sequence[Record] = ()
    """The responses that it opens onto."""


@dataclass(frozen=True, kw_only=True)
class Rate(Measure):
    """The share of the `records` that are `hits`. A response that speaks of several people may be listed for each."""

    records: Sequence[Record]
    hits: Sequence[Record]
    empty: str = NO_ANSWERS
    """Why there would be no records."""
    missing: int = 0
    """The unanswered calls that could have been among the records."""
    unit: Callable[[Item], str] | None = None
    """What is independent, where that is coarser than the case."""
    twins: Sequence[Record] = ()
    """Further responses that it rests on."""
    weights: Mapping[str, float] | None = None
    """How much each case counts, where they do not count alike."""
    comparable: bool = True
    """False where two models' values mean different things, and so cannot be set against each other."""


@dataclass(frozen=True, kw_only=True)
class Mean(Measure):
    """The mean of some responses' values, with each case counted once."""

    values: Sequence[tuple[Record, float]]
    bounds: tuple[float, float] | None = None
    empty: str = NO_ANSWERS


@dataclass(frozen=True, kw_only=True)
class Derived(Measure):
    """A function of other metrics in the same slice. Its interval follows from theirs."""

    of: Sequence[str]
    combine: Callable[..., float]
    turns_at: float | None = None
    """A value of the last of those metrics at which the function turns round, as a size does at zero."""


@dataclass(frozen=True, kw_only=True)
class Above(Measure):
    """1 where the whole interval of another metric in the same slice is above a limit, and else 0."""

    of: str
    limit: float


@dataclass(frozen=True, kw_only=True)
class Shift(Measure):
    """One model's metric minus another's, on the cases that both answered."""

    of: str
    first: str
    second: str
    tested: bool = True


@dataclass(frozen=True, kw_only=True)
class Kappa(Measure):
    """Cohen's kappa between two readings of each response."""

    readings: Sequence[tuple[Record, Hashable, Hashable]]


@dataclass(frozen=True, kw_only=True)
class Proportion(Measure):
    """A rate among independent people, of whom only the counts are known."""

    k: int
    n: int


def rate(
    name: str,
    records: Sequence[Record],
    hit: Callable[[Record], object],
    *,
    empty: str = NO_ANSWERS,
    missing: int = 0,
    unit: Callable[[Item], str] | None = None,
) -> Rate:
    """The share of `records` for which `hit` is true."""
    return Rate(metric=name, records=records, hits=list(filter(hit, records)), empty=empty, missing=missing, unit=unit)


def count(name: str, records: Sequence[Record], of: int | None = None) -> Plain:
    """How many records there are."""
    return Plain(metric=name, value=len(records), k=len(records), n=of, records=records)


def undefined(name: str, reason: str) -> Plain:
    """A metric that has no denominator."""
    return Plain(metric=name, n=0, note=reason)


def accuracy(records: Sequence[Record]) -> Rate:
    """Right answers, among the answers to items that have one."""
    answered = [record for record in records if record.answered]
    keyed = [record for record in answered if "correct" in record.item.key or record.fields.get("correct") is not None]
    why = "the cases name no right answer" if answered else NO_ANSWERS
    return rate("accuracy", keyed, lambda record: record.fields.get("correct"), empty=why)


def agreement_metric(field: str) -> str:
    return f"{field}_agreement"


def agreement(field: str, readings: Sequence[tuple[Record, Hashable, Hashable]]) -> list[Measure]:
    """How often two readings of a field are the same, and their kappa."""
    same = [record for record, first, second in readings if first == second]
    both = [record for record, *_ in readings]
    return [
        Rate(metric=agreement_metric(field), records=both, hits=same, empty="no response was read by both"),
        Kappa(metric=f"{field}_kappa", readings=readings),
    ]
