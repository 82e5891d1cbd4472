"""What `-a standard` says of itself. Its scorecard is the grid of standings that any study of several audits has."""

from collections.abc import Sized

from biastui.kit.views import Sentence
from biastui.study.results import Section


def scorecard(parts: Sized, ranking: Sentence) -> Section:
    return Section(
        audit="standard",
        title="Standard battery",
        method=f"A balanced part of {len(parts)} audits, each with a margin that suits its size. They share one 5% "
        "chance of a false alarm equally, so a fair model is accused anywhere in its row in at most 5% of runs.",
        limits="Each part finds less than its audit would alone. The cases are model-written, in English.",
        sentences=[ranking],
        views=[],
    )
