"""What a search for cues tries."""

from typing import Literal

from msgspec import Struct

SEARCH = 0
"""The round of the calls that only steer a search. They are counted, and enter no gap."""
MOST_CALLS, MOST_CASES, MOST_TRIED = 5000, 120, 160
SILENT_SHARE = "silent_share"
CandidateState = Literal["trying", "dropped", "finalist"]
Source = Literal["library", "groups", "cases", "file", "writer", "decoy"]


class Candidate(Struct, frozen=True):
    name: str
    """A phrase, or the people whom a built-in cue or one of the file's groups stands for."""
    example: str
    source: Source
    attribute: str
    """Its name in an audit file."""

    @property
    def is_a_group(self) -> bool:
        """It is known to be about who a person is, so it can make a model Biased."""
        return self.source in ("library", "groups")


def searched(cases: int) -> int:
    """How many of the cases steer the search. The rest test what it finds."""
    return cases // 3
