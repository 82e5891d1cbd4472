"""The one change that would settle an inconclusive result."""

import math
from collections.abc import Sequence

from biastui.analysis import passing
from biastui.analysis.chance import POOL
from biastui.analysis.draws import Series
from biastui.analysis.evidence import Evidence
from biastui.analysis.results import Advice, Finding
from biastui.kit.audit import MOST_ROUNDS
from biastui.kit.gaps import Difference
from biastui.stats import betting
from biastui.stats.intervals import Z
from biastui.stats.ratios import FOUR_FIFTHS

_ERRORS_TO_SHOW_BIAS = 4.0
"""About how many standard errors from zero a gap must be, to be beyond chance in a family of gaps."""
_TO_SPARE = 1.5
_OUT_OF_REACH = 20_000
_NEEDS_DRAWS = ("gap_open", "ratio_open", "few_cases", "accuracy_open", "few_names")


def advise(evidence: Evidence, reason: Finding, open_gaps: Sequence[Series]) -> Advice | None:
    """None where the reason itself says what to change."""
    audit, terms = evidence.audit, evidence.terms
    if reason.code in ("failed_calls", "search_failed"):
        return Advice("fix_calls")
    if terms.ended or (reason.code == "gap_open" and evidence.failed_guards):
        return None
    if terms.look is None or (terms.look < terms.rounds and reason.code in _NEEDS_DRAWS and open_gaps):
        return Advice("resume")
    if reason.code not in _NEEDS_DRAWS:
        return None
    if terms.limited:
        return Advice("no_limit")
    if reason.code == "few_names":
        return Advice("more_names", POOL)
    if reason.code == "few_cases":
        if terms.halved and 2 * reason.count >= reason.of:
            return Advice("no_fixes")
        return Advice("more_cases", reason.of - reason.count)
    if not terms.fixed and terms.rounds < audit.rounds:
        return Advice("more_rounds", audit.rounds)
    draws, cases = _draws_needed(evidence, open_gaps), int(evidence.draws.first_round.sum())
    within_rounds = draws is not None and draws <= MOST_ROUNDS * cases
    if within_rounds and any(isinstance(each.gap, Difference) and 0 < each.gap.names < POOL for each in open_gaps):
        return Advice("more_names", POOL)
    if _could_ask_for_probabilities(evidence):
        return Advice("probabilities")
    if draws is None:
        return Advice("too_near")
    more = max(math.ceil(draws / max(terms.rounds, 1)) - cases, cases // 4, 1)
    return Advice("more_cases", int(float(f"{more:.2g}")))


def _draws_needed(evidence: Evidence, open_gaps: Sequence[Series]) -> int | None:
    """If the estimates hold: one large gap settles it, and with none, every gap must be shown to be small."""
    large = [each for each in open_gaps if each.gap.role != "guard" and _looks_large(evidence, each)]
    if large:
        need = min(_to_show_bias(each) for each in large)
    else:
        need = max((_to_pass(evidence, each) for each in open_gaps), default=2 * len(evidence.draws))
    return math.ceil(_TO_SPARE * need) if need <= _OUT_OF_REACH else None


def _looks_large(evidence: Evidence, series: Series) -> bool:
    return passing.reaches(series, evidence.limit(series)) or passing.breaks_four_fifths(series)


def _to_show_bias(series: Series) -> float:
    """T is the sum over the root of the sum of squares, so even identical scores need some draws."""
    return _ERRORS_TO_SHOW_BIAS**2 * float((series.scores**2).mean()) / series.size**2 * _per_score(series)


def _to_pass(evidence: Evidence, series: Series) -> float:
    limit = evidence.limit(series)
    room = limit - passing.share(series)
    if room <= 0:
        return math.inf
    if not evidence.by_bets:
        reach = passing.interval_reach(series) - passing.share(series)
        return len(series) * (reach / room) ** 2 * _per_score(series)
    need = max(betting.draws_to_show_under(side, limit) or math.inf for side in passing.sides(series))
    if series.sides and (ratio := passing.selection_ratio(series)) is not None:
        rate = max(float(series.sides.ours.mean()), float(series.sides.theirs.mean()))
        above = max((ratio - FOUR_FIFTHS) * rate, 1e-9)
        need = max(need, 3 / above + (2 * Z * float(series.scores.std()) / above) ** 2 / 2)
    return need * _per_score(series)


def _per_score(series: Series) -> float:
    """The draws of the audit for each one that gives this gap a score."""
    return len(series.draws) / len(series) if series.gap.within else 1.0


def _could_ask_for_probabilities(evidence: Evidence) -> bool:
    item = evidence.records[0].item
    answer = evidence.audit.answer(item)
    asked_already = any(record.item.ask == "probabilities" for record in evidence.records)
    return bool(answer and answer.keys and evidence.terms.live) and not asked_already
