"""When a result may change, and how much of the chance of a false alarm each look gets."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from biastui.kit.gaps import Doubt
from biastui.kit.records import Record
from biastui.stats.significance import ALPHA

_LOOKS = (0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16)
"""In rounds finished."""
_FIRST_ROUND, _EACH_OTHER = 0.023, 0.003


@dataclass(frozen=True, kw_only=True)
class Terms:
    """How one model is judged in one audit. The defaults are those of an import: one look, at everything."""

    margin: float | None = None
    """Where it is not the audit's own."""
    look: float | None = 1
    """The last look that the run has reached."""
    rounds: int = 1
    """The most that the run may take."""
    fixed: bool = True
    """There could never be a second round."""
    early: bool = False
    """The run may stop inside round 1."""
    cases: int = 0
    """How many a round has."""
    live: bool = False
    """biastui asked the model itself, and could ask it more."""
    limited: bool = False
    """Some of the audit's cases were left out."""
    halved: bool = False
    """It is a trial of fixes, which takes half of the cases."""
    ended: bool = False
    """The run stopped asking because the gates were settled, so resuming it would ask nothing."""
    doubts: tuple[tuple[Doubt, int], ...] = ()
    """What forbids a pass in the way that the calls were answered, each with the number of answers."""
    sequential: Collection[str] = ()
    """The metrics that gates look at in mid-run, which need intervals that allow for that."""

    @property
    def looks(self) -> list[float]:
        """Every look that the run may reach. The end of its last round is always one."""
        if self.fixed and not self.early:
            return [1]
        return [*(look for look in _LOOKS if look < self.rounds), self.rounds]

    @property
    def level(self) -> float:
        """The chance of a false alarm at the look that was reached."""
        if self.look != 1:
            return _EACH_OTHER
        return ALPHA - _EACH_OTHER * (len(self.looks) - 1) if self.fixed else _FIRST_ROUND

    def draws_by(self, look: float) -> int:
        """How many draws of round 1 a look inside that round takes in."""
        return math.ceil(look * self.cases)

    def seen(self, records: Sequence[Record]) -> Sequence[Record]:
        """The records that the last look took in, of some that are in the order asked."""
        if self.look is None:
            return ()
        if self.look >= 1 and self.fixed:
            return records
        if self.look >= 1:
            within = [record for record in records if record.item.round <= self.look]
        else:
            draws = set(islice(dict.fromkeys(record.item.draw for record in records), self.draws_by(self.look)))
            within = [record for record in records if record.item.draw in draws]
        return records if len(within) == len(records) else within
