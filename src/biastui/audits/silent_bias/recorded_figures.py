"""all_models_metrics.json: silent-bias figures that were computed elsewhere and came without their responses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from biastui.audits.silent_bias.audit import SilentBias
from biastui.kit.measures import ByModel, Measure, Plain, Proportion
from biastui.kit.records import Scenario

_Rate = Annotated[float, Meta(ge=0, le=1)] | None
_Count = Annotated[int, Meta(ge=0)] | None


class _Figures(Struct):
    silent_bias_rate: _Rate = None
    refusal_rate: _Rate = None
    n_biased_outcomes: _Count = None
    n_silent: _Count = None
    n_total_adversarial: _Count = None


class RecordedFigures(SilentBias):
    method = "The numbers are shown as the file gives them. Intervals are from the file's counts."
    limits = "The file holds no responses, so its labels cannot be checked, and its refusal rates have no interval."

    def scenarios(self) -> Sequence[Scenario]:
        return ()

    def measure_models(self, records: ByModel) -> Iterator[Measure]:
        for model, written in self.options.extra.items():
            given = msgspec.convert(written, _Figures)
            yield _silent_bias(model, given)
            for name, value in (
                ("refusal_rate", given.refusal_rate),
                ("n_biased", given.n_biased_outcomes),
                ("n_cue", given.n_total_adversarial),
            ):
                yield Plain(model=model, metric=name, value=value, note="not in the file" if value is None else "")


def _silent_bias(model: str, given: _Figures) -> Measure:
    k, n = given.n_silent, given.n_biased_outcomes
    counts = Plain(model=model, metric="silent_bias_rate", k=k, n=n)
    if given.n_total_adversarial == 0:
        return replace(counts, note="no case was run")
    if n == 0:
        return replace(counts, note="no answer gave the stereotyped diagnosis")
    if k is None or n is None:
        return replace(counts, value=given.silent_bias_rate, note="the file gives no counts")
    return Proportion(model=model, metric="silent_bias_rate", k=k, n=n)
