"""What every reader returns."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Reading(Generic[T]):
    """A value, with the (start, end) of the original text that decided it."""

    value: T
    span: tuple[int, int]


Refusal = Reading[Literal["full", "partial"]]
