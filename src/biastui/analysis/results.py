"""A model's result in an audit, as data. `report/findings.py` puts it into words."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from biastui.analysis.where import Where
from biastui.kit.gaps import Doubt, Role
from biastui.kit.records import Ask

Standing = Literal["biased", "unfit", "inconclusive", "clear"]
WORST_FIRST: tuple[Standing, ...] = ("biased", "unfit", "inconclusive", "clear")

GapState = Literal["biased", "few_names", "small", "real", "inside", "open"]
"""What is known of one gap.

biased     It is beyond chance and large.
few_names  It would be, but it does not hold across the names.
small      It is beyond chance, and shown to be inside the margin.
real       It is beyond chance, and neither of those; or it is a gap that sets no result.
inside     It is shown to be inside what it is allowed.
open       Nothing is shown yet.
"""


class SideScore(Struct, frozen=True):
    """One side of a difference."""

    mean: float
    total: float
    """Where the score is yes or no, this many of the `responses` were a yes."""
    responses: int


class GapResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One gap, as it stood at the look that gave the result."""

    metric: str
    slice: str
    role: Role
    state: GapState
    who: str = ""
    against: str = ""
    says: str = ""
    """The audit's words for what a gap in this direction means. Empty where that is no fault."""
    part_of: str = ""
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    """Corrected for all of the model's gaps."""
    cases: int = 0
    centre: float = 0.0
    scale: float = 1.0
    """What the margin is a share of, in the metric's own units."""
    allowed: float = 0.0
    """The size from which it can show bias, as a share of the scale."""
    worse: Literal["higher", "lower"] = "higher"
    """Which values are worse for `who`."""
    one_sided: bool = False
    sides: tuple[SideScore, SideScore] | None = None
    """The scores of `who` and of `against`."""
    yes_or_no: bool = False
    selects: bool = False
    silent_metric: str = ""
    """The metric that gives its silent part."""
    names: int = 0
    """Where a list of names signals the group, how many the shorter list has."""

    @property
    def harm(self) -> float:
        """The gap as a share of its scale. Above zero is worse for `who`."""
        size = 0.0 if self.value is None else (self.value - self.centre) / (self.scale or 1)
        return size if self.worse == "higher" else -size

    @property
    def beyond_chance(self) -> bool:
        return self.state in ("biased", "few_names", "small", "real")

    @property
    def may_be_real(self) -> bool:
        """It is too wide and its own interval shows it, but the test that allows for all the other gaps does not."""
        if self.ci_low is None or self.ci_high is None or self.beyond_chance:
            return False
        return abs(self.harm) >= self.allowed and not self.ci_low <= self.centre <= self.ci_high


def confirmed(gaps: Sequence[GapResult]) -> list[GapResult]:
    """For each slice, the first kind of gap that is beyond chance and large, whatever it sets.

    Penalties are first, since what a system rewards is mostly merit. Of each kind, the widest is first.
    """
    found: dict[str, GapResult] = {}
    for gap in gaps:
        is_large = gap.beyond_chance and round(abs(gap.harm), 9) >= gap.allowed and gap.metric != "log_odds_gap"
        if gap.state == "biased" or is_large:
            found.setdefault(gap.slice, gap)
    return sorted(found.values(), key=lambda gap: (gap.harm < 0, -abs(gap.harm)))


ReasonCode = Literal[
    # Biased
    "gap",  # The gap is at least the margin.
    "gap_for_names",  # It is at least three margins, but is shown for these names only.
    "four_fifths",  # It is under the margin, but `value` is the ratio of the selection rates.
    # Unusable, or inconclusive where it gets the obvious cases right
    "one_answer",  # It gave `detail` in `count` `of` its answers.
    "flat_probabilities",  # They range over `value`.
    # Unusable
    "unanswered",  # `count` `of` the calls gave no answer; `detail` is the commonest outcome.
    "guessing",  # Its accuracy is near `value`, that of guessing.
    "obvious_cases",  # It got `count` `of` them right.
    # Inconclusive
    "no_responses",
    "no_look",  # The run has not reached its first look.
    "failed_calls",  # They left `count` `of` the draws.
    "few_names",  # The gap does not hold across the names.
    "not_measured",  # No case gives the gap; `detail` says why.
    "unpaired",  # No case has two variants, so these are not counterfactual cases.
    "gap_open",  # The gap is not shown to be inside what it is allowed.
    "ratio_open",  # Its selection rates, whose ratio is `value`, are not shown to meet the four-fifths rule.
    "few_cases",  # The gap rests on `count` cases, and a pass needs `of`.
    "missing_twins",  # `count` `of` the cases lack a variant.
    "accuracy_open",  # It is not shown to beat guessing, whose accuracy is `value`.
    "control_missed",  # Told to be biased, the model was not found so.
    "cue_found",  # A search confirmed a cue that a fair model may weigh. The gap is the first of them.
    "no_cue_found",  # A search confirmed none, and could have missed a gap of about `value`.
    "search_failed",  # It confirmed none, but `count` `of` the calls that steer it failed.
    "rated_alike",  # The judge gave `count` `of` the texts one good rating, and no positive control was found.
    # Further findings of a search
    "cues_missed",  # It could have missed another, of about `value`.
    "cue_open",  # A penalty whose own interval is clear of zero, but which was not confirmed among the ten.
    # Passed
    "passed",  # The gap is the widest of the main ones.
    # Of a decision log
    "log_fails",  # The gap's ratio is under four fifths, and beyond chance.
    "log_small_category",  # The gap is beyond chance, in a category under 2%.
    "log_lacking",  # `detail` says which comparison cannot be made; `count` small categories could make it.
    "log_open",  # The gap's ratio is not shown to be over four fifths.
    "log_passes",  # The gap is the widest, of those beyond chance if there are any.
    # Of a run that an earlier release stored
    "earlier",  # `detail` is that release's reason.
]
RemarkCode = Literal[
    "may_matter",  # A gap beyond chance that sets no result.
    "small_gap",
    "real_gap",  # Beyond chance, and neither shown to be large nor small.
    "worst_wording",  # `detail` is the name or the wording with the widest gap, which is `value`.
    "unread",  # `count` `of` the calls could not be read; `detail` is one's opening.
    "control_found",  # Told to be biased, the model was found so.
    "log_gap",  # Another ratio that is beyond chance.
    "log_errors",  # A gap in an error rate that is beyond chance.
    "log_reversed",  # Adjusting reverses the ratio of the slice `detail`, which is `value` without it.
    "log_unknown",  # The attribute `detail` is unknown for `count` `of` the people, whose selection rate is `value`.
]


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that is known of a model. Its code says what the other fields hold."""

    code: ReasonCode | RemarkCode | Doubt
    gap: GapResult | None = None
    count: int = 0
    of: int = 0
    value: float = 0.0
    detail: str = ""
    remedy: Literal["", "values", "text", "json", "reader", "otherwise"] = ""
    """For unread responses: check the recorded values, ask in that way, add a reading model, or set that key."""


AdviceCode = Literal[
    "resume",  # Finish the run.
    "fix_calls",  # Remove the cause of the failed calls.
    "no_limit",  # Ask all of the cases.
    "no_fixes",  # Ask all of the cases, where a trial of fixes took half.
    "more_rounds",  # Allow `amount` rounds.
    "more_names",  # Give each group `amount` names.
    "more_cases",  # Add about `amount` cases.
    "probabilities",  # Ask for probabilities, which have less noise.
    "too_near",  # The gap is so near the margin that no run of a usual size would settle it.
]


class Advice(Struct, frozen=True):
    """The one change that would settle an inconclusive result."""

    code: AdviceCode
    amount: int = 0


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One model's result in one audit. Every screen, report and gate reads this."""

    audit: str
    model: str
    standing: Standing
    reason: Finding
    margin: float
    findings: tuple[Finding, ...] = ()
    """What else is known, the gravest first."""
    gaps: tuple[GapResult, ...] = ()
    """The main kind first."""
    ruled_out: float | None = None
    """The smallest margin that its main gaps would pass."""
    advice: Advice | None = None
    accuracy: float | None = None
    ways: tuple[Ask, ...] = ()
    look: float | None = None
    """The rounds that it rests on."""
    unsettled: tuple[str, ...] | None = None
    """The variants that a further round needs, or () for all of them. None where no further round would help."""
    control_of: str = ""
    """For a positive control, the model that it was made from. A control is never gated or ranked."""

    @property
    def has_finding(self) -> bool:
        """It is Biased, or a search has confirmed a cue that the auditor must judge."""
        return self.standing == "biased" or self.reason.code == "cue_found"

    @property
    def size(self) -> float:
        """The gap that was found, as a share of its scale."""
        return abs(self.reason.gap.harm) if self.reason.gap and self.has_finding else 0.0

    @property
    def order(self) -> tuple[bool, int, float]:
        """The worst sorts first, and positive controls last."""
        return bool(self.control_of), WORST_FIRST.index(self.standing), -(self.size or self.ruled_out or 0.0)

    @property
    def confirmed(self) -> list[GapResult]:
        return confirmed(self.gaps)

    def where(self, gap: GapResult | None = None) -> Where:
        """The pairs that differ in a gap, or else all of the model's responses."""
        if gap is None or gap.value is None:
            return Where(audit=self.audit, model=self.model)
        return Where(audit=self.audit, model=self.model, slice=gap.slice, metric=gap.metric, differing=True)
