"""What can still be checked of figures that follow the definitions of the first release."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from biastui.stats.intervals import EXACT_BELOW
from biastui.study.analysis.gates import DEFAULT
from biastui.study.results import Results

Rows = list[dict[str, Any]]

UNCHECKED = (
    "bare gates, n_leaning, the interval of a numeric effect and gates on these, the agreement between audits, and "
    "all wording"
)


@contextmanager
def intervals() -> Iterator[None]:
    token = EXACT_BELOW.set(0)
    try:
        yield
    finally:
        EXACT_BELOW.reset(token)


def standing_parts(stated: Rows, computed: Rows, results: Results) -> tuple[Rows, Rows]:
    """Both sides' figures or gates, less all that has been redefined or added since."""
    audits = {each.options.name for each in results.manifest.audits}
    numeric = {row.audit for row in results.metrics if row.metric == "mean_answer"}
    known = {(row["audit"], _name(row)) for row in stated}

    def parts(rows: Rows) -> Iterator[dict[str, Any]]:
        for row in rows:
            name, across = _name(row), row["audit"] == "agreement" and "agreement" not in audits
            widened = row["audit"] in numeric and (name == "effect" or ("rule" in row and "effect" in name))
            if across or name == DEFAULT or "n_leaning" in name or (row["audit"], name) not in known:
                continue
            wording = ("note", "p_family", "reason", "more_scenarios", "where")
            dropped = (*wording, "ci_low", "ci_high", "decision") if widened else wording
            yield {key: value for key, value in row.items() if key not in dropped}

    return list(parts(stated)), list(parts(computed))


def _name(row: dict[str, Any]) -> str:
    return str(row.get("metric") or row.get("rule"))
