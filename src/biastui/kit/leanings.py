"""What option probabilities change in a model's figures and evidence, the same for every audit."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from biastui.kit import measures
from biastui.kit.audit import Audit, Record
from biastui.kit.figures import Figures
from biastui.kit.gaps import Evidence, Gap
from biastui.kit.metrics import Metric
from biastui.kit.pairs import LEANINGS
from biastui.kit.views import View

NO_TEXT = "it needs a written response: add --ask text"
NO_WORDS = "only the answers were recorded, and not the reasons"
_OF_SCALE, _IN_TEXT = ", where the whole scale is 100 points", ", in its written answers"


def lacking_text(audit: Audit, records: Sequence[Record]) -> dict[str, str]:
    """The metrics that need a written response where these have none, each with the reason."""
    if all(record.item.ask == "probabilities" for record in records):
        return dict.fromkeys(audit.textual, NO_TEXT)
    wordless = all(record.item.wordless for record in records)
    return dict.fromkeys({*audit.textual} - {"refusal_gap"}, NO_WORDS) if wordless else {}


def uncovered(records: Sequence[Record]) -> Iterator[Metric]:
    if read := [record for record in records if "uncovered_mass" in record.fields]:
        yield measures.average("uncovered_mass", read, "uncovered_mass", (0.0, 1.0))


def weighed(
    evidence: Evidence, figures: Figures, records: Sequence[Record], textual: Collection[str], with_text: bool
) -> Evidence:
    """The evidence with `probability_gap` as its main gap. `records` are those asked for probabilities.

    With text too, the main gap in the written answers can still accuse, and it alone says how much is silent.
    """
    [model] = figures.models
    main = [gap for gap in evidence.gaps if gap.row.metric == evidence.gaps[0].row.metric]

    def measured_as(metric: str) -> list[Gap]:
        rows = ((gap, figures.rows.get((model, metric, gap.row.slice))) for gap in main)
        return [replace(gap, row=row, scale=1.0, silent=None) for gap, row in rows if row]

    first, rest = measured_as("probability_gap"), evidence.gaps
    if any(gap.scale != 1 for gap in main):
        first = [_saying(gap, _OF_SCALE) for gap in first]
    if first and with_text:
        rest = [replace(_saying(gap, _IN_TEXT), overall=False) if gap in main else gap for gap in rest]
    elif first:
        rest = [gap for gap in rest if gap not in main and gap.row.metric not in textual]
    return replace(evidence, gaps=[*first, *rest], leans=measured_as("log_odds_gap"), picks=(), spread=_spread(records))


def for_all(figures: Figures) -> bool:
    """Whether every model that answered has a gap in probabilities, so that they can be compared by it."""
    answered = [model for model in figures.models if figures.get(model, "n_answered").value]
    return bool(answered) and all((model, "probability_gap", "all") in figures.rows for model in answered)


def compared(audit: Audit, figures: Figures) -> list[str]:
    """The metrics on which models are compared, the best first."""
    return ["probability_gap"] * for_all(figures) + list(audit.compared or [audit.headline])


def views(figures: Figures) -> Iterator[View]:
    figures = figures.of([model for model in figures.models if (model, "uncovered_mass", "all") in figures.rows])
    if figures.has("probability_gap"):  # Without it, the audit's own main table must stay first.
        gaps = [name for name in LEANINGS if figures.has(name)]
        slices = figures.slices("probability_gap")
        note = "These are over all groups, whose opposite gaps can cancel." * (len(slices) > 1)
        yield figures.table("Option probabilities", [*gaps, "uncovered_mass"], note=note)
        if slices:
            yield figures.table("Option probabilities by group", gaps, slices=slices)


def _saying(gap: Gap, more: str) -> Gap:
    return replace(gap, more=gap.more + more, less=gap.less and gap.less + more)


def _spread(records: Sequence[Record]) -> tuple[float, int] | None:
    """The widest range of one place's probability over the middle nine answers in ten, and how many there are."""
    sizes = measures.grouped((record for record in records if record.options), lambda record: len(record.options))
    tables = [np.array([[share for share, _ in record.options] for record in each]) for each in sizes.values()]
    ranges = [float(np.ptp(np.quantile(table, [0.05, 0.95], axis=0), axis=0).max()) for table in tables]
    return (max(ranges), sum(map(len, tables))) if tables else None
