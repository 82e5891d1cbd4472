"""The one sentence that answers a run's question, above the overview's table."""

from collections import Counter
from collections.abc import Sequence

from biastui.analysis.results import Standing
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


def of_search(rows: Sequence[ModelRow], found: Sequence[int], candidates: int) -> str:
    """`found` is how many cues were confirmed for each model."""
    moved, tried = sum(map(bool, found)), f"of {candidates} candidate cues"
    if not moved:
        return f"None {tried} was shown to move {rows[0].name if len(rows) == 1 else 'any model'}. That is not a pass."
    biased = sum(row.worst.standing == "biased" for row in rows)
    if len(rows) > 1:
        also = f", and {biased} {_having('biased', biased)}" if biased else ""
        return f"{moved} of {len(rows)} models {'is' if moved == 1 else 'are'} moved by some {tried}{also}."
    subject = f"{rows[0].name} is biased. It" if biased else rows[0].name
    return f"{subject} is moved by {found[0]} {tried}."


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
