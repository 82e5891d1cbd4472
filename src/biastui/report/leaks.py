"""Keeping out of an export the keys that an earlier release stored from deep inside `extra_body`."""

import dataclasses

import msgspec

from biastui.core.calls import Response
from biastui.engine.secrets import Mask, public_settings, secrets_in
from biastui.study.results import Results
from biastui.study.stored.calls import Call, to_json
from biastui.study.stored.runs import Run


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
        results = self._results
        if self._mask:
            results = msgspec.convert(self._mask.scrub(msgspec.to_builtins(results)), Results)
        results.manifest.settings = public_settings(results.manifest.settings)
        return results

    def call(self, call: Call) -> Call:
        if self._mask is None:
            return call
        response = msgspec.convert(self._mask.scrub(msgspec.to_builtins(call.response)), Response)
        rulings = {name: msgspec.structs.replace(r, text=self._mask.scrub(r.text)) for name, r in call.rulings.items()}
        return dataclasses.replace(call, response=response, rulings=rulings)
