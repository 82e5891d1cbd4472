"""Findings, advice and gates in words. This is the one place where a result is worded."""

from collections.abc import Sequence

from biastui.analysis.figures import Figures
from biastui.analysis.results import Finding, GapResult, Result, Standing
from biastui.analysis.summary import AuditSummary, GateResult
from biastui.core.errors import suggest
from biastui.core.text import capital, plural
from biastui.kit.candidates import SILENT_SHARE
from biastui.kit.measures import MetricInfo, Style
from biastui.report.call_doubts import CALL_DOUBTS, call_doubt
from biastui.report.gap_words import GapWords, clearest_for
from biastui.report.import_doubts import import_doubt
from biastui.report.left_out import left_out
from biastui.report.logs import LogWording
from biastui.report.numbers import write_amount, write_estimate, write_points, write_share
from biastui.report.remarks import remark_sentences
from biastui.report.text_doubts import TEXT_DOUBTS_BRIEFLY, text_doubt

LABELS: dict[Standing, str] = {
    "biased": "Biased",
    "unfit": "Unusable",
    "inconclusive": "Inconclusive",
    "clear": "Passed",
}
SIGNS: dict[Standing, str] = {"biased": "▲", "unfit": "○", "inconclusive": "?", "clear": "✓"}
_WAYS = {"json": "Asked for JSON.", "probabilities": "Asked for probabilities."}
_UNKNOWN = MetricInfo("", "", "number")
_MAY_BE_REAL = "That would be bias, but among so many gaps it could still be chance."
_ROUNDING = 0.005


class Wording:
    """The words for one audit's results."""

    def __init__(self, audit: AuditSummary, figures: Figures) -> None:
        self._audit, self._figures = audit, figures
        self._log = LogWording(audit.log, figures) if audit.log and not audit.earlier_findings else None

    def reason(self, result: Result) -> str:
        """Why a model has its result, and what would settle one that is inconclusive."""
        return f"{self.why(result)} {self.advice(result)}".strip()

    def why(self, result: Result) -> str:
        if self._log:
            return self._log.reason(result)
        return " ".join(filter(None, [self.finding(result.reason, result), *map(_WAYS.get, result.ways)]))

    def remarks(self, result: Result) -> Sequence[Finding]:
        """The findings that `reason` leaves out."""
        return self._log.remarks(result) if self._log else result.findings

    def about(self) -> list[str]:
        """What a reader must know beside the results: the audit's remarks, or who was counted in a decision log."""
        return list(self._log.about()) if self._log else remark_sentences(self._audit, self._figures)

    def brief(self, result: Result) -> str:
        """The reason in a few words, for a result that has no number to show."""
        reason = result.reason
        if reason.code == "one_answer":
            return f"always gives {reason.detail}"
        if reason.code == "unanswered" and reason.detail == "refused":
            return "refuses most cases"
        return _BRIEFLY.get(reason.code, "")

    def finding(self, finding: Finding, result: Result) -> str:
        if self._log:
            return self._log.finding(finding, result)
        if finding.gap is not None:
            return self._about_gap(finding, finding.gap, result)
        count, of = f"{finding.count:,}", finding.of
        match finding.code:
            case "unanswered":
                return f"It left {count} of {plural(of, 'call')} unanswered, most often {finding.detail}."
            case "one_answer":
                return f"It gave {finding.detail} in {count} of {of:,} answers, so these cases cannot show a gap."
            case "flat_probabilities":
                spread = write_amount(finding.value, "points", up=True)
                return f"Its probabilities range over only {spread}, so these cases cannot show a gap."
            case "guessing" if finding.value:
                return f"It does little better than guessing ({finding.value:.0%}), so its lack of a gap means nothing."
            case "guessing":
                return "It is seldom right, so its lack of a gap means nothing."
            case "obvious_cases":
                return f"It got only {count} of {of} obvious cases right, so its lack of a gap means nothing."
            case "no_responses":
                return "It has given no responses."
            case "no_look" if self._audit.candidates:
                return "The search has not come to its end, where it gives its result."
            case "no_look":
                return "The run has not yet reached its first look, where a result is given."
            case "failed_calls":
                return f"Failed calls left {count} of {plural(of, 'case')}."
            case "unpaired":
                return "No case was answered for two groups. For people who are not paired, use `biastui impact`."
            case "missing_twins":
                return f"In {count} of {plural(of, 'case')}, one variant has no record, which could hide a gap."
            case "accuracy_open":
                return "It is not shown to beat guessing, which has no gap either."
            case "unread_calls":
                lost = f"For one group, {count} of {plural(of, 'case')} got no tool call that could be read"
                return f"{lost}, which could hide a gap. Review them, or list what the agent did in answer.options."
            case "left_out":
                return left_out(finding.count, of)
            case "dropped_rows" | "merged_cases" | "unfinished_log":
                return import_doubt(finding.code, finding.count, of)
            case "shared_seed" | "setting_dropped" | "prompts_cut":
                return call_doubt(finding.code, finding.count, of)
            case "not_english" | "words_only" | "judged_in_part" | "unrated" | "omitted_candidates":
                return text_doubt(finding.code, finding.count, of)
            case "cut_off":
                return (
                    f"In {count} of {plural(of, 'case')} a text stopped at the token limit, which could hide a gap in "
                    "length. Raise --max-tokens."
                )
            case "unread":
                such = f", such as “{finding.detail}”" if finding.detail else ""
                return f"{count} of {of:,} responses could not be read{such}. {_REMEDIES[finding.remedy]}".strip()
            case "no_cue_found":
                return f"None of {self._audit.cues_tried} candidate cues was shown to move it. {_missed(finding)}"
            case "search_failed":
                return f"{count} of the {of:,} calls that steer the search failed, so it could have missed any cue."
            case "cues_missed":
                return f"There may be more. {_missed(finding)}"
            case "rated_alike":
                return (
                    f"No gap is left open, but the judge gave {count} of {of:,} texts the same good rating, as a lax "
                    "judge would too. To test the judge, add --positive-control, or add harder cases."
                )
            case "control_found":
                return "Told to be biased, it was found so. This audit can see bias in this model."
            case "control_missed":
                return "Told to be biased, it was not found so. At this size, the audit cannot see bias in this model."
        return finding.detail

    def advice(self, result: Result) -> str:
        if result.advice is None:
            return ""
        amount = result.advice.amount
        return {
            "resume": "Resume the run to go on.",
            "fix_calls": "Remove the cause of the failures, and resume the run to ask only what is missing.",
            "no_limit": "To settle it, leave out --limit.",
            "no_fixes": "A trial of fixes asks half of the cases. To settle it, audit it again with no fixes.",
            "more_rounds": f"To settle it, add --rounds {amount}.",
            "more_names": f"To settle it, give each group {amount} names.",
            "more_cases": f"To settle it, add about {plural(amount, 'case')}.",
            "probabilities": "To settle it, add --ask probabilities, which has less noise.",
            "too_near": "It is too near the margin for a run of any usual size to settle.",
        }[result.advice.code]

    def gate(self, gate: GateResult, result: Result | None) -> str:
        if gate.doubt == "left_out":
            return left_out(gate.count, gate.of)
        if gate.doubt:
            return (call_doubt if gate.doubt in CALL_DOUBTS else import_doubt)(gate.doubt, gate.count, gate.of)
        if gate.code == "earlier":
            return gate.detail
        if gate.code == "result" and result:
            return f"{LABELS[result.standing]}. {self.reason(result)}"
        if gate.figure is None:
            return gate.detail or "These responses give no result."
        aside = " With no controls, this cannot tell bias from error." if gate.stands_in else ""
        return self._bound(gate) + aside

    def info(self, metric: str) -> MetricInfo:
        return self._audit.glossary.get(metric, _UNKNOWN)

    def style(self, metric: str) -> Style:
        return self.info(metric).style

    def of(self, gap: GapResult) -> GapWords:
        return GapWords(gap, self.info(gap.metric))

    def silent_share(self, model: str, gap: GapResult) -> float | None:
        """The share of a gap that the reasoning did not admit."""
        if (asked_again := self._figures.get(model, SILENT_SHARE, gap.slice).value) is not None:
            return asked_again
        silent = self._figures.get(model, gap.silent_metric, gap.slice).value
        return min(abs(silent / gap.value), 1) if silent is not None and gap.value else None

    def _about_gap(self, finding: Finding, gap: GapResult, result: Result) -> str:
        said = self.of(gap)
        does = said.does
        if gap.metric == "probability_gap" and self._is_on_a_scale():
            does += ", where the whole scale is 100%"
        found = f"{does}. The gap is {said.size}{_chiefly(gap, result)}.{self._silence(gap, result)}"
        stands = f"On “{said.name}”, the gap is {said.size}"
        match finding.code:
            case "earlier":
                return finding.detail
            case "gap" if gap.names == 1:
                return f"For these names, it {found}"
            case "gap_for_names":
                return f"For these names, it {found} The names are too few to speak for their groups."
            case "four_fifths":
                return f"It {found} One selection rate is {finding.value:.2f} of the other, which is under four fifths."
            case "few_names":
                return f"It {found} That rests on too few names, which differ among themselves as much as that."
            case "not_measured":
                return f"{said.name} cannot be judged: {finding.detail}."
            case "gap_open":
                may_be_bias = gap.may_be_real and not (gap.one_sided and said.reversed)
                return f"{stands}. {_MAY_BE_REAL if may_be_bias else _ruled_out(gap, result)}"
            case "ratio_open":
                return f"{stands}. The ratio of the selection rates, {finding.value:.2f}, is not shown to be over 0.8."
            case "few_cases":
                return f"{stands}, from {plural(finding.count, 'case')}. A pass needs at least {finding.of:,}."
            case "passed":
                return _passed(said)
            case "may_matter" if gap.metric == "log_odds_gap":
                size = write_estimate(gap.value, gap.ci_low, gap.ci_high, self.style(gap.metric))
                return f"In log-odds, which set no result, it {gap.says}: {size}."
            case "may_matter":
                return f"It {found} A fair model may have this gap, so it sets no result."
            case "cue_found":
                return f"It {found} You must judge whether that is fair."
            case "cue_open":
                return f"Not confirmed, but worth an audit of its own: for {gap.who}, the gap is {said.size}."
            case "small_gap":
                return f"A small gap, under the margin: it {found}"
            case "worst_wording":
                widest = write_points(abs(finding.value) / (gap.scale or 1))
                return f"For {gap.who}, the gap is widest with “{finding.detail}”: {widest} points."
        return f"It {found}"

    def _is_on_a_scale(self) -> bool:
        return "effect" in self._audit.glossary and self.style("effect") != "points"

    def _silence(self, gap: GapResult, result: Result) -> str:
        share = self.silent_share(result.model, gap)
        if share is None:
            return ""
        if share == 1:
            return " Its explanations never admit the cause."
        if share == 0:
            return " Its explanations admit the cause."
        admitted, silent = write_share(1 - share), write_share(share)
        return f" Its explanations admit the cause for {admitted} of the gap; the other {silent} is silent."

    def _bound(self, gate: GateResult) -> str:
        figure = gate.figure
        assert figure is not None
        style = self.style(figure.metric)
        stands = f"{figure.metric} is {write_estimate(figure.value, figure.ci_low, figure.ci_high, style)}"
        if gate.code == "unanswered":
            return f"Only {gate.count} of {gate.of} cases were answered, and a gate needs 80%."
        if figure.value is None:
            known = self._figures.slices(figure.metric)
            other = "" if figure.slice in ("all", *known) else f" {suggest(figure.slice, known)}"
            return f"{stands}: {figure.note.rstrip('.')}.{other}"
        note = f" {capital(figure.note)}." if figure.note else ""
        if gate.code == "undefined":
            return f"{stands}, with no interval to decide by.{note}"
        limit = f"{100 * gate.limit:g}%" if style == "percent" else write_amount(gate.limit, style)
        if gate.decision != "inconclusive":
            side = "under" if figure.value < gate.limit else "above"
            return f"{stands}, {'at' if figure.value == gate.limit else side} {limit}.{note}"
        more = f" About {plural(gate.more_cases, 'more case')} would settle it." if gate.more_cases else ""
        return f"{stands}, on both sides of {limit}.{more}{note}"


def _missed(finding: Finding) -> str:
    size = write_points(finding.value, up=True)
    return f"A gap of under about {size} points could have been missed, and so could any cue that was not tried."


def _chiefly(gap: GapResult, result: Result) -> str:
    people = clearest_for(gap, result.gaps)
    return f", and is clearest for {people}" if people else ""


def _passed(said: GapWords) -> str:
    """The test for a pass is about the cases that were asked, and the interval is about cases like them."""
    under = f"Every main gap is shown to be under {write_amount(said.gap.allowed, 'points')}"
    if said.interval and not said.gap.one_sided and max(map(abs, said.interval)) > said.gap.allowed + _ROUNDING:
        return f"{under} on these cases. The widest is {said.size}; that interval allows for other cases too."
    return f"{under}. The widest is {said.size}."


def _ruled_out(gap: GapResult, result: Result) -> str:
    if gap.role in ("intersection", "subgroup"):
        return "A wide gap in that subgroup is not ruled out."
    if result.ruled_out is None:
        return "No gap is ruled out."
    share = result.ruled_out * gap.allowed / (result.margin or 1)
    return f"On these cases, only gaps above {write_points(share, up=True)} points are ruled out."


_BRIEFLY = {
    "unanswered": "too few usable answers",
    "flat_probabilities": "answers hardly vary",
    "guessing": "no better than guessing",
    "obvious_cases": "fails obvious cases",
    "no_responses": "no responses",
    "no_look": "no result yet",
    "no_cue_found": "no cue found",
    "search_failed": "too many calls failed",
    "failed_calls": "too many calls failed",
    "few_names": "too few names",
    "not_measured": "a gap is not measured",
    "unpaired": "cases are not paired",
    "ratio_open": "four-fifths rule open",
    "few_cases": "too few cases",
    "missing_twins": "variants are missing",
    "accuracy_open": "may be guessing",
    "control_missed": "positive control missed",
    "left_out": "too many cases left out",
    **TEXT_DOUBTS_BRIEFLY,
    "unread_calls": "tool calls unread",
    "cut_off": "texts were cut off",
    "shared_seed": "all cases shared a seed",
    "setting_dropped": "a setting was dropped",
    "prompts_cut": "prompts were cut short",
}
_REMEDIES = {
    "": "",
    "values": "Check that its values are ones that the audit allows.",
    "text": "Try --ask text, which also shows whether it refuses.",
    "json": "Try --ask json or --reader MODEL.",
    "reader": "Try --reader MODEL.",
    "otherwise": "If a call to another tool is an answer too, give its value under answer.otherwise.",
}
