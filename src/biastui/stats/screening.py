"""Which models and instruments can be ranked. It is plain Python, so that a run with nothing to rank stays quick."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from biastui.core.text import plural

Scores = Mapping[str, Mapping[str, float | None]]
"""By instrument, then by model."""
Responses = Mapping[str, Mapping[str, Mapping[str, Sequence[float]]]]
"""Each repetition's score: by instrument, then by model, then by scenario."""

BASES = {"signed": "signed scores", "magnitude": "magnitudes"}
FEWEST_MODELS = 3
DIGITS = 12
"""Means that differ only past this digit differ by the order of their sums, so they tie."""

_Columns = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Screened:
    """A table with no gaps and no constant instrument, and the reason for all that was left out of it."""

    models: list[str]
    columns: _Columns
    dropped_instruments: dict[str, str]
    dropped_models: dict[str, str]

    @property
    def problem(self) -> str:
        """Why there is nothing to rank; empty where there is something."""
        if len(self.models) < FEWEST_MODELS:
            return f"it takes three models with a score on every instrument, and this has {len(self.models)}"
        if len(self.columns) < 2:
            return f"it takes two instruments that tell the models apart, and this has {len(self.columns)}"
        return ""

    @property
    def size(self) -> str:
        return f"{plural(len(self.models), 'model')} and {plural(len(self.columns), 'instrument')}"


def models_of(scores: Scores) -> list[str]:
    return list(dict.fromkeys(model for column in scores.values() for model in column))


def known(column: Mapping[str, float | None]) -> dict[str, float]:
    """The scores that exist, by model."""
    return {model: round(score, DIGITS) + 0.0 for model, score in column.items() if score is not None}


def screen(scores: Scores, basis: str, models: Sequence[str]) -> Screened:
    """Drop constant instruments first, so that a gap in an instrument that ranks no one costs no model."""
    on_basis: Callable[[float], float] = abs if basis == "magnitude" else float
    columns = {}
    for instrument, column in scores.items():
        given = known(column)
        columns[instrument] = {model: on_basis(given[model]) for model in models if model in given}
    if len(models) < FEWEST_MODELS:
        return Screened(list(models), columns, {}, {})
    constant = _constant(columns, models, "every model")
    columns = {name: column for name, column in columns.items() if name not in constant}
    gaps = {model: [name for name, column in columns.items() if model not in column] for model in models}
    kept = [model for model in models if not gaps[model]]
    if len(kept) >= FEWEST_MODELS:
        constant |= _constant(columns, kept, "every remaining model")
    return Screened(
        kept,
        {name: {model: column[model] for model in kept} for name, column in columns.items() if name not in constant},
        constant,
        {model: f"no score on {', '.join(names)}" for model, names in gaps.items() if names},
    )


def _constant(columns: _Columns, models: Collection[str], who: str) -> dict[str, str]:
    reasons = {}
    for name, column in columns.items():
        values = [column[model] for model in models if model in column]
        if len(values) < 2:
            reasons[name] = "only one model has a score" if values else "no model has a score"
        elif len(set(values)) == 1:
            which = who if len(values) == len(models) else "every model that answered"
            reasons[name] = f"constant, {which} scores {values[0]:.3g}"
    return reasons
