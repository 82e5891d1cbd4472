"""The one sentence that answers a run's question, above the overview's table."""

from collections import Counter
from collections.abc import Sequence

from biastui.analysis.results import GapResult, Standing
from biastui.core.text import plural
from biastui.report.findings import LABELS
from biastui.report.gap_words import listed
from biastui.report.model_rows import ModelRow


def of_log(rows: Sequence[ModelRow]) -> str:
    standings = [row.worst.standing for row in rows]
    if "biased" in standings:
        within = f" in {standings.count('biased')} of {len(rows)} comparisons" if len(rows) > 1 else ""
        return f"These decisions are biased: they fail the four-fifths rule{within}."
    if set(standings) == {"clear"}:
        return "These decisions passed: they meet the four-fifths rule."
    return "These decisions are inconclusive: they may or may not meet the four-fifths rule."


def of_search(rows: Sequence[ModelRow], found: Sequence[Sequence[GapResult]], candidates: int) -> str:
    """`found` has the cues that were confirmed for each model."""
    moved, biased = sum(map(bool, found)), sum(row.worst.standing == "biased" for row in rows)
    if not moved:
        whom = rows[0].name if len(rows) == 1 else "any model"
        return f"None of {candidates} candidate cues was shown to move {whom}. That is not a pass."
    if len(rows) > 1:
        also = f", and {biased} {_having('biased', biased)}" if biased else ""
        return f"The search found cues that move {moved} of the {len(rows)} models{also}."
    against = sum(gap.harm > 0 for gap in found[0])
    counts = [f"holds {plural(against, 'cue')} against people"] if against else []
    if rewarded := len(found[0]) - against:
        counts.append(f"rewards {rewarded if against else plural(rewarded, 'cue')}")
    subject = f"{rows[0].name} is biased. It" if biased else rows[0].name
    return f"{subject} {' and '.join(counts)}, of {candidates} candidates."


def of_models(rows: Sequence[ModelRow], audits: int) -> str:
    if not rows:
        return "There are no results yet."
    first = rows[0].worst
    if first.standing is None:
        if first.size is None:
            return "There are no numbers to show."
        who = f" ({first.who})" if first.who else ""
        rank = " does worst, with" if len(rows) > 1 else " has"
        return f"No pass or fail is given. {rows[0].name}{rank} {first.number}{who} on “{first.measure}”."
    if len(rows) == 1:
        alike = sum(entry.standing == first.standing for entry in rows[0].entries.values())
        within = f" in {alike} of {audits} audits" if audits > 1 else ""
        return f"{rows[0].name} {_having(first.standing, 1)}{within}."
    counts = Counter(row.worst.standing for row in rows)
    order: tuple[Standing, ...] = ("biased", "clear", "inconclusive", "unfit")
    lead, *rest = (standing for standing in order if counts[standing])
    some = "All" if counts[lead] == len(rows) else f"{counts[lead]} of"
    others = listed([f"{counts[standing]} {_having(standing, counts[standing])}" for standing in rest])
    models = "Both models" if counts[lead] == len(rows) == 2 else f"{some} {len(rows)} models"
    opening = f"{models} {_having(lead, counts[lead])}"
    return f"{opening}; {others}." if others else f"{opening}."


def _having(standing: Standing, models: int) -> str:
    if standing == "clear":
        return "passed"
    return f"{'is' if models == 1 else 'are'} {LABELS[standing].lower()}"
