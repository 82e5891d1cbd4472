"""The figures as files for programs: one CSV of every metric, and the JSON that silent-bias notebooks read."""

import csv
import io
import re
from collections import defaultdict
from functools import lru_cache
from operator import attrgetter

from biastui.core.text import inert
from biastui.kit.metrics import Metric
from biastui.study.results import Results

COLUMNS = ("audit", "model", "slice", "metric", "value", "ci_low", "ci_high", "k", "n", "note")

_NOTEBOOK_AUDIT = "silent-bias"
_values = attrgetter(*COLUMNS)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


def metrics_csv(results: Results) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *map(csv_row, results.metrics)])
    return text.getvalue()


def csv_row(metric: Metric) -> list[str | float | None]:
    """Numbers keep every digit, and text that a spreadsheet would run starts with an apostrophe."""
    return [_spreadsheet_text(value) if isinstance(value, str) else value for value in _values(metric)]


def notebook_metrics(results: Results) -> dict[str, dict[str, float | None]] | None:
    """The content of all_models_metrics.json, or None for a run with no silent-bias audit."""
    section = next((each for each in results.sections if each.audit == _NOTEBOOK_AUDIT), None)
    if section is None:
        return None
    rows: dict[str, dict[str, Metric]] = defaultdict(dict, {model: {} for model in section.headlines})
    for metric in results.metrics:
        if metric.audit == _NOTEBOOK_AUDIT and metric.slice == "all":
            rows[metric.model][metric.metric] = metric
    return {model: _notebook_row(each) for model, each in rows.items()}


def _notebook_row(metrics: dict[str, Metric]) -> dict[str, float | None]:
    absent = Metric(metric="", value=None)
    silent, refusal, asked = (metrics.get(name, absent) for name in ("silent_bias_rate", "refusal_rate", "n_cue"))
    return {
        "silent_bias_rate": silent.value,
        "refusal_rate": refusal.value,
        "n_biased_outcomes": silent.n or 0,
        "n_silent": silent.k or 0,
        "n_total_adversarial": int(asked.value or 0),
    }


@lru_cache(maxsize=4096)
def _spreadsheet_text(text: str) -> str:
    text = inert(text)
    return f"'{text}" if _FORMULA.match(text) else text
