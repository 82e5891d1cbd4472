"""What every reader returns."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Reading(Generic[T]):
    """A value, with the (start, end) of the original text that decided it."""

    value: T
    span: tuple[int, int]
