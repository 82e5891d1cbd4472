"""Keeping out of an export the keys that an earlier release stored from deep inside `extra_body`."""

import dataclasses
from typing import TypeVar

import msgspec

from biastui.engine.secrets import Mask, public_settings, secrets_in
from biastui.study.results import Results
from biastui.study.stored.calls import Call, to_json
from biastui.study.stored.runs import Run

T = TypeVar("T")


class Leaks:
    """A server may have echoed such a key anywhere. It is masked in place, so that verdicts still find their words."""

    def __init__(self, run: Run, results: Results) -> None:
        self._results = results
        found: set[str] = set()
        if "extra_body" in to_json(results.manifest.settings):
            study = run.settings()
            bodies = [model.extra_body for model in (*study.models, *study.judges)]
            found = secrets_in([bodies, [gateway.extra_body for gateway in study.gateways.values()]])
            found.update(*(secrets_in(call.response.settings) for call in run.each_call()))
        self._mask = Mask(found, keep_length=True) if found else None

    def results(self) -> Results:
        results = self.masked(self._results)
        results.manifest.settings = public_settings(results.manifest.settings)
        return results

    def masked(self, struct: T) -> T:
        return msgspec.convert(self._mask.scrub(msgspec.to_builtins(struct)), type(struct)) if self._mask else struct

    def call(self, call: Call) -> Call:
        if self._mask is None:
            return call
        rulings = {name: msgspec.structs.replace(r, text=self._mask.scrub(r.text)) for name, r in call.rulings.items()}
        return dataclasses.replace(call, response=self.masked(call.response), rulings=rulings)
