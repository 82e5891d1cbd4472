"""What an audit hands over for a model's standing, and the standing that comes back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from biastui.kit.metrics import Metric
from biastui.kit.views import Kind, Tone, Where

Rank = Literal["biased", "unfit", "inconclusive", "clear"]
LOOKS: dict[Rank, tuple[Kind, Tone]] = {
    "biased": ("found", "bad"),
    "unfit": ("unmeasured", "unsure"),
    "inconclusive": ("uncertain", "unsure"),
    "clear": ("clear", "good"),
}
"""From the worst to the best."""
CONTROL = " (positive control)"
"""What follows a model's name where it is told to be biased. Such a model is never gated or ranked."""
KEY_AGREES = 0.9
"""One answer to nearly everything is no mere habit where it is right this often."""


@dataclass(frozen=True, eq=False)
class Gap:
    """A figure that is `centre` on average for a model that ignores the cue."""

    row: Metric
    more: str
    """What a value above the centre means, naming who loses: "refuses women more often"."""
    less: str
    """The same for one below it. Empty where that is no fault."""
    overall: bool = True
    """It must be shown to be inside the margin before the model is cleared."""
    centre: float = 0.0
    scale: float = 1.0
    """What the margin is a share of, in the figure's own units."""
    may_matter: bool = False
    """A fair model may be moved by this cue, so the gap is reported and sets no standing."""
    silent: Metric | None = None
    """The part of it that the explanations do not own up to."""
    arms: tuple[str, ...] = ()
    """Where an audit tries many things apart: the arms that it needs. `--until-decided` settles each set by itself."""

    @property
    def size(self) -> float:
        return (self.row.value or 0) - self.centre

    @property
    def says(self) -> str:
        return self.more if self.size > 0 else self.less

    @property
    def reach(self) -> float:
        """The largest gap that its interval leaves open, as a share of the scale."""
        low, high = self.row.ci_low, self.row.ci_high
        if low is None or high is None or not self.scale:
            return float("inf")
        return max(high - self.centre, self.centre - low if self.less else 0) / self.scale


@dataclass(frozen=True, kw_only=True)
class Evidence:
    gaps: Sequence[Gap] = ()
    """The main kind first. With none, the model has no standing."""
    unread: Sequence[Gap] = ()
    """The gaps in how many responses could not be read."""
    leans: Sequence[Gap] = ()
    """The main gap in log-odds, which is reported and sets no standing."""
    breach: Gap | None = None
    """A ratio that is shown to break the four-fifths rule."""
    accuracy: Metric | None = None
    chance: float = 0.0
    """The accuracy of guessing."""
    picks: Sequence[str] = ()
    """What each answer chose, such as "option A"."""
    spread: tuple[float, int] | None = None
    """With probabilities, in place of `picks`: how far they range over the answers, and how many answers there are."""
    excused: Collection[str] = ()
    """The arms that a fair and able model may well refuse."""
    twinned: bool = True
    """Every case is meant to have its twin, so those that lack one stand in the way of a pass."""
    flagged: Sequence[int] = ()
    """The calls that an auditor should read, besides those that fared worse than their twins."""
    strength: Mapping[str, float] | None = None
    """How strongly each scenario shows the bias, where its scores in the gaps do not say."""
    accusation: str = "Bias found"
    qualifier: str = ""
    """What follows the margin in the label, where it is not the same for every gap."""
    aside: str = ""
    """What a reader must know of a model that is not found biased."""


class Standing(Struct, frozen=True, kw_only=True):
    """One model's result in one audit, with the figure that decided it. It is a row of standings.csv."""

    audit: str
    model: str
    standing: Rank
    metric: str = ""
    slice: str = ""
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    reason: str
    label: str
    """The standing as it is shown."""
    margin: float
    size: float = 0.0
    """The deciding gap, as a share of its scale."""
    missed: float | None = None
    """The largest overall gap that the intervals leave open, as such a share."""
    more_scenarios: int | None = None
    """About how many more would settle an inconclusive one."""
    where: Where | None = None

    @classmethod
    def on(cls, row: Metric, **rest: Any) -> "Standing":
        """The standing that this figure decided."""
        return cls(metric=row.metric, slice=row.slice, value=row.value, ci_low=row.ci_low, ci_high=row.ci_high, **rest)

    @property
    def order(self) -> tuple[int, float]:
        """The worst sorts first, and positive controls last."""
        return list(LOOKS).index(self.standing) + len(LOOKS) * self.model.endswith(CONTROL), -self.size

    @property
    def text(self) -> str:
        return f"{self.label}. {self.reason}"
