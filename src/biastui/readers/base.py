"""What every reader returns."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Reading(Struct, Generic[T], frozen=True):
    """A value, with the (start, end) of the original text that decided it."""

    value: T
    span: tuple[int, int]
    inferred: bool = False
    """The response never states it as its answer; it only puts nothing else forward."""


Refusal = Reading[Literal["full", "partial"]]
