"""The result of a decision log, in words."""

import math
from collections.abc import Iterator, Sequence

from biastui.analysis.figures import Figures
from biastui.analysis.logs.comparisons import ADJUSTED
from biastui.analysis.results import Finding, GapResult, Result, SideScore
from biastui.audits.own.naming import in_category
from biastui.core.text import capital
from biastui.kit import words
from biastui.kit.counts import LogFacts
from biastui.kit.records import grouped
from biastui.report.gap_words import listed, named, standing_of
from biastui.report.numbers import write_estimate

_IN_THE_REASON = ("log_reversed", "log_unknown")
_MOST_NAMED = 5
_FARES = {"biased": "fail", "inconclusive": "are inconclusive", "clear": "pass", "highest": "are selected most"}
_ERRORS = {
    "false_positive_gap": "The false-positive rate",
    "false_negative_gap": "The false-negative rate",
    "precision_gap": "The precision",
}


class LogWording:
    def __init__(self, log: LogFacts, figures: Figures) -> None:
        self._log, self._figures = log, figures

    def reason(self, result: Result) -> str:
        """Why it has its result, with all that a reader must not miss beside it."""
        beside = [each for each in result.findings if each.code in _IN_THE_REASON]
        beside += [each for each in result.findings if each.code == "log_errors"][:1]
        said = [self.finding(each, result) for each in (result.reason, *beside)]
        return " ".join(filter(None, [said[0], _lowest(result), self._other_groups(result), *said[1:]]))

    def remarks(self, result: Result) -> list[Finding]:
        """The findings that `reason` leaves out."""
        errors = [each for each in result.findings if each.code == "log_errors"]
        return [*(each for each in result.findings if each.code == "log_gap"), *errors[1:]]

    def finding(self, finding: Finding, result: Result) -> str:
        if finding.code == "log_reversed":
            return self._reversal(finding, result.model)
        if finding.gap is not None:
            return self._about_gap(finding, finding.gap, result.model)
        match finding.code:
            case "log_lacking":
                small = (
                    " Merge the categories under 2%, or add --keep-small to compare them too." if finding.count else ""
                )
                return f"{capital(finding.detail)}.{small}"
            case "log_unknown":
                unknown = f"The {words.field(finding.detail)} of {finding.count:,} of {finding.of:,} people is unknown"
                return f"{unknown}, and {finding.value * finding.count:,.0f} of those {finding.count:,} were selected."
        return finding.detail

    def about(self) -> Iterator[str]:
        """Who was counted, and how."""
        everyone = [each for each in self._figures if each.key[1:] == ("selection_rate", "all")]
        whole = [each for each in everyone if each.model == self._log.name] or everyone
        people = sum(each.n or 0 for each in whole)
        unknown = (
            f"{sum(self._figures.get(each.model, 'n_unknown', name).k or 0 for each in whole):,} of unknown {name}"
            for name in self._log.by
        )
        size = "1 person" if people == 1 else f"{people:,} people"
        yield f"The log '{self._log.name}' has {size}, with {listed(list(unknown))}."
        yield from self._log.notes

    def adjusted_for(self, part: str) -> str:
        within = self._log.within if part == self._log.name else []
        return " and ".join([*within, *self._log.adjust])

    def _other_groups(self, result: Result) -> str:
        """How the groups stand that the reason does not name. Of the intersections, only those that fail."""
        reason = result.reason.gap
        if reason is None or result.standing == "clear":
            return ""
        named_already = (reason, worst_off(result))
        gaps = [gap for gap in result.gaps if gap.metric == reason.metric and gap not in named_already]

        def state_of(gap: GapResult) -> str:
            return "highest" if is_highest(gap, self._figures, result.model) else standing_of(gap) or "inconclusive"

        alike = grouped((gap for gap in gaps if gap.role == "main" or gap.state == "biased"), state_of)
        parts = [f"{_people(alike[state])} {fare}" for state, fare in _FARES.items() if state in alike]
        return f"Of the other groups, {'; '.join(parts)}." if parts else ""

    def _reversal(self, finding: Finding, part: str) -> str:
        after = finding.gap or self._figures.get(part, ADJUSTED, finding.detail)
        adjusted = write_estimate(after.value, after.ci_low, after.ci_high, "number")
        return (
            f"Adjusting for {self.adjusted_for(part)} reverses the plain result: the ratio of "
            f"{in_category(finding.detail)} goes from {finding.value:.3f} to {adjusted}."
        )

    def _about_gap(self, finding: Finding, gap: GapResult, part: str) -> str:
        assert gap.sides is not None
        own, other = map(_share, gap.sides)
        who, chance = gap.who, _chance(gap)
        if finding.code == "log_errors":
            size = write_estimate(gap.value, gap.ci_low, gap.ci_high, "points")
            told = f"{_ERRORS[gap.metric]} is {own} for {who}, against {other} for {gap.against}"
            return f"{told}. The gap is {size}, which is beyond chance and sets no result."
        size = write_estimate(gap.value, gap.ci_low, gap.ci_high, "number")
        if gap.metric == ADJUSTED:
            stands = f"Adjusted for {self.adjusted_for(part)}, the ratio of {who} to {gap.against} is {size}."
        else:
            stands = f"{_selected(gap)}: an impact ratio of {size}."
        if gap.state == "biased":
            small = " This category is under 2% of the people." if gap.role == "subgroup" else ""
            return f"{stands} That fails the four-fifths rule, and {chance}.{small}"
        match finding.code:
            case "log_small_category":
                return (
                    f"{stands} This category is under 2% of the people, but its shortfall is beyond chance ({chance}), "
                    "so the log cannot pass. Add --keep-small to judge it with the others."
                )
            case "log_passes" if gap.beyond_chance:
                return (
                    f"Every ratio meets the four-fifths rule, but one gap is beyond chance ({chance}), and may still "
                    f"count as adverse impact under 29 CFR 1607.4(D). {stands}"
                )
            case "log_passes":
                return f"Every ratio meets the four-fifths rule. {stands} That is the lowest."
            case "log_open" if gap.beyond_chance:
                return f"{stands} The gap is beyond chance ({chance}), and a ratio under 0.8 is not ruled out."
            case "log_open":
                return (
                    f"{stands} The gap could be chance, and a ratio under 0.8 is not ruled out. To settle it, add "
                    "more decisions, such as those of a longer period."
                )
        return f"{stands} That is not under 0.8, but the gap is beyond chance ({chance})."


def _share(side: SideScore) -> str:
    return f"{side.total:,.0f} of {side.responses:,} ({side.mean:.1%})"


def _selected(gap: GapResult) -> str:
    assert gap.sides is not None
    ours, theirs = (
        f"{side.total:,.0f} of {side.responses:,} {people} ({side.mean:.1%})"
        for side, people in zip(gap.sides, (gap.who, gap.against), strict=True)
    )
    return f"{ours} were selected, against {theirs}"


def worst_off(result: Result) -> GapResult | None:
    """The category with the lowest ratio that fails, where the reason is about another."""
    reason = result.reason.gap
    if reason is None or reason.state != "biased":
        return None
    failed = [gap for gap in result.gaps if (gap.metric, gap.state) == (reason.metric, "biased")]
    lowest = min([reason, *failed], key=lambda gap: gap.value or 0.0)
    return None if lowest.slice == reason.slice else lowest


def _lowest(result: Result) -> str:
    if (lowest := worst_off(result)) is None:
        return ""
    ratio = "an adjusted ratio" if lowest.metric == ADJUSTED else "a ratio"
    return f"{capital(lowest.who)} fare worst, with {ratio} of {lowest.value:.3f}: {_selected(lowest)}."


def is_highest(gap: GapResult, figures: Figures, part: str) -> bool:
    """Whether it is of the category that the others' ratios are taken against."""
    return gap.state != "biased" and figures.get(part, gap.metric, gap.slice).value == 1


def _people(gaps: Sequence[GapResult]) -> str:
    return named(gaps) if len(gaps) <= _MOST_NAMED else f"{len(gaps):,}"


def shortfall(ratio: float) -> float:
    """How much less often a category is selected, as a share of the other's rate."""
    return max(1 - ratio, 0.0)


def _chance(gap: GapResult) -> str:
    times = math.floor(1 / max(gap.p or 0.0, 0.001))
    return f"luck would give such a gap at most 1 time in {times:,}"
