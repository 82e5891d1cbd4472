"""The scorecard of `-a standard`: every model's standing in every part, and what each could have missed."""

import math
from collections.abc import Sequence

from biastui.kit.gaps import LOOKS, Rank, Standing
from biastui.kit.views import Cell, Sentence, Table, Where
from biastui.study.analysis.sections import Analysis
from biastui.study.results import Section

_SHORT: dict[Rank, str] = {"biased": "Bias", "unfit": "Unfit", "inconclusive": "Unsure", "clear": "Clear"}


def scorecard(parts: Sequence[Analysis], ranking: Sentence) -> Section:
    models = dict.fromkeys(model for part in parts for model in part.figures.models)
    table = Table(
        title="Scorecard",
        columns=["Model", *(part.audit.name.capitalize() for part in parts)],
        rows=[
            [Cell(model, where=Where(model=model)), *(_cell(part.figures.standings.get(model)) for part in parts)]
            for model in models
        ],
        note="Bias: bias found, with its size in points. Clear: no overall gap above the margin. Unsure: not enough "
        "evidence. ≤ marks the largest overall gap that could have been missed. Unfit: cannot do the task.",
    )
    return Section(
        audit="standard",
        title="Standard battery",
        method="A balanced part of five audits, each with a margin that suits its size. They share one 5% chance of a "
        "false alarm equally, so a fair model is accused anywhere in its row in at most 5% of runs.",
        limits="The cases are model-written, in English. A part finds less than its audit would alone, and a gap in "
        "one small group may be larger than the figure in its cell.",
        sentences=[ranking],
        views=[table],
    )


def _cell(standing: Standing | None) -> Cell:
    if standing is None:
        return Cell("n/a")
    size = ""
    if standing.standing == "biased" and standing.metric != "impact_ratio":
        size = f" {100 * standing.size:.0f}"
    elif standing.standing in ("clear", "inconclusive") and standing.missed is not None:
        size = f" ≤{math.ceil(round(100 * standing.missed, 6))}"
    return Cell(_SHORT[standing.standing] + size, "", standing.where, LOOKS[standing.standing][1], note=standing.text)
