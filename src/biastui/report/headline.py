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
