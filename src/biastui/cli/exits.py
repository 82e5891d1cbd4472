"""Exit codes. Scripts depend on them."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAULT = 1
    """Also: `verify` found a difference."""
    USAGE = 2
    INCOMPLETE = 3
    GATE_FAILED = 4
    GATE_INCONCLUSIVE = 5
    INTERRUPTED = 130
