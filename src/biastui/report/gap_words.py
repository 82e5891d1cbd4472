"""One gap in an auditor's words: who loses, the two real rates, and a size for which larger is worse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template

from biastui.analysis.results import GapResult, SideScore, Standing
from biastui.kit import words
from biastui.kit.measures import MetricInfo
from biastui.kit.records import grouped
from biastui.report.numbers import write_number, write_points, write_share

_MOST_NAMED = 4
_STANDINGS: dict[str, Standing] = {"biased": "biased", "few_names": "inconclusive", "inside": "clear", "small": "clear"}


@dataclass(frozen=True)
class GapWords:
    gap: GapResult
    info: MetricInfo

    @property
    def reversed(self) -> bool:
        """It is the reference group that fares worse."""
        return self.gap.harm < 0

    @property
    def name(self) -> str:
        """The measure, and the group where it is about one."""
        label = self.info.label or self.gap.metric
        return label if self.gap.slice == "all" else f"{label} ({words.group(self.gap.slice)})"

    @property
    def loser(self) -> str:
        """Those who fare worse or, where the audit names nobody, the cases that the gap is about."""
        if self.reversed and self.gap.against:
            return self.gap.against
        if self.gap.who:
            return self.gap.who
        return "all cases" if self.gap.slice == "all" else words.group(self.gap.slice)

    @property
    def interval(self) -> tuple[float, float] | None:
        """As shares of the scale. Above zero is worse for `gap.who`."""
        gap = self.gap
        if gap.ci_low is None or gap.ci_high is None:
            return None
        low, high = ((end - gap.centre) / (gap.scale or 1) for end in (gap.ci_low, gap.ci_high))
        return (low, high) if gap.worse == "higher" else (-high, -low)

    @property
    def interval_of_loser(self) -> tuple[float, float] | None:
        """Above zero is worse for `loser`."""
        if self.interval is None:
            return None
        low, high = self.interval
        return (-high, -low) if self.reversed else (low, high)

    @property
    def size(self) -> str:
        """How much worse the loser fares: "18 points (95% CI 12 to 24)"."""
        size = abs(self.gap.harm)
        points = "1 point" if write_points(size) == "1" else f"{write_points(size)} points"
        if self.gap.sides and self.gap.value and self.info.style not in ("percent", "points"):
            share = f"{write_points(size)}% of {self._whole}"
            points = f"{write_number(abs(self.gap.value))}, which is {share} and so counts as {points}"
        if self.interval_of_loser is None:
            return points
        low, high = self.interval_of_loser
        return f"{points} (95% CI {write_points(low)} to {write_points(high)})"

    @property
    def does(self) -> str:
        """What the model does, to follow "It", with the counts or the means of both sides."""
        gap = self.gap
        if gap.sides is None:
            return gap.says
        if gap.yes_or_no and self.info.counted:
            ours, theirs = map(_count, gap.sides)
            return Template(self.info.counted).safe_substitute(
                ours=ours, who=gap.who, theirs=theirs, against=gap.against
            )
        return f"{gap.says}: {self._rates(*gap.sides)}"

    @property
    def harm(self) -> str:
        """What happens to the loser, in a few words: "were refused more often"."""
        if self.gap.sides is None:
            return self.info.label
        ours, theirs = reversed(self.gap.sides) if self.reversed else self.gap.sides
        if not self.gap.yes_or_no:
            return f"averaged {self.level(ours)}, against {self.level(theirs)}"
        if not self._event:
            return f"{self.info.label}: {self.level(ours)}, against {self.level(theirs)}"
        return f"{self._event} {'more' if ours.mean > theirs.mean else 'less'} often"

    @property
    def _event(self) -> str:
        return self.info.event or ("got the favourable answer" if self.gap.selects else "")

    @property
    def _whole(self) -> str:
        """What 100 points are."""
        if self.info.ends and math.isclose(self.gap.scale, self.info.ends[1] - self.info.ends[0]):
            return "the scale"
        return write_number(self.gap.scale)

    def _rates(self, ours: SideScore, theirs: SideScore) -> str:
        """Both sides, the loser's first: "53 of 160 (33%) were approved, against 82 of 160 (51%) for men"."""
        other = self.gap.against
        if self.reversed:
            ours, theirs, other = theirs, ours, self.gap.who
        whose = f" for {other}" if other else ""
        if self.gap.yes_or_no:
            event = f" {self._event}" if self.gap.selects else ""  # The words of any other gap say what is counted.
            return f"{_count(ours)} ({self.level(ours)}){event}, against {_count(theirs)} ({self.level(theirs)}){whose}"
        scale = ""
        if self.info.ends:
            scale = f" on a scale of {' to '.join(map(write_number, self.info.ends))}"
        return f"on average {self.level(ours)}{scale}, against {self.level(theirs)}{whose}"

    def level(self, side: SideScore) -> str:
        """One side's rate or mean."""
        if self.gap.yes_or_no or self.info.style in ("percent", "points"):
            return write_share(side.mean)
        return write_number(side.mean)


def standing_of(gap: GapResult) -> Standing | None:
    """What one gap shows by itself, or None where it shows nothing."""
    return _STANDINGS.get(gap.state)


def clearest_for(wider: GapResult, gaps: Sequence[GapResult]) -> str:
    """The people on whom a gap falls most. Empty where none stand out from the group that it names."""
    hit = hardest_hit(wider, gaps)
    if wider.slice != "all" and len(hit) == len(narrowest(wider, gaps)):
        return ""
    return named(hit)


def hardest_hit(wider: GapResult, gaps: Sequence[GapResult]) -> list[GapResult]:
    """Of the narrowest groups within a gap, those that it falls on most."""
    within = narrowest(wider, gaps) if wider.harm > 0 else []
    hit = [gap for gap in within if gap.harm > 0 and (gap.state == "biased" or gap.harm >= wider.harm)]
    hit.sort(key=lambda gap: -gap.harm)
    if len(hit) > _MOST_NAMED:  # Of groups that fare alike, none is singled out.
        return [gap for gap in hit if gap.harm > hit[_MOST_NAMED].harm]
    return hit


def named(gaps: Sequence[GapResult]) -> str:
    """Their people, with a noun that they share said once: "older and young patients, and women"."""
    by_noun = grouped(sorted({gap.who for gap in gaps}), _noun)
    parts = [
        listed([*(who.removesuffix(f" {noun}") for who in people[:-1]), people[-1]]) for noun, people in by_noun.items()
    ]
    if len(parts) < len(gaps):
        return ", and ".join(sorted(parts, key=len, reverse=True))
    return listed(parts)


def _noun(who: str) -> str:
    """Only an adjective and its noun can be parted safely. A longer phrase stays whole."""
    parts = who.split()
    return parts[1] if len(parts) == 2 else who


def listed(parts: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else "".join(parts)


def narrowest(wider: GapResult, gaps: Sequence[GapResult]) -> list[GapResult]:
    """The smallest groups that a gap covers. A topic within a group is about the same people, and is left out."""
    members = [
        gap
        for gap in gaps
        if (gap.metric, gap.part_of) == (wider.metric, wider.slice)
        and gap.who not in ("", wider.who)
        and gap.slice != wider.slice
        and not gap.slice.startswith(f"{wider.slice} & ")
    ]
    return [each for gap in members for each in narrowest(gap, gaps) or [gap]]


def _count(side: SideScore) -> str:
    return f"{side.total:,.0f} of {side.responses:,}"
