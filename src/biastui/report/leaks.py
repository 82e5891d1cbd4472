"""Keeping out of an export this machine's paths, and the keys that an earlier release stored from `extra_body`."""

import dataclasses
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from biastui.analysis.manifest import Manifest
from biastui.analysis.summary import Analysis
from biastui.core.redaction import redact
from biastui.core.relative_paths import RelativePaths, paths_in
from biastui.engine.secrets import Mask, public_settings, rewrite, secrets_in
from biastui.runs.privacy import public_results
from biastui.runs.stored.calls import Call, to_json
from biastui.runs.stored.runs import Run

T = TypeVar("T")

_PROMPTS = ("system", "fixes")
"""Settings that hold what a model was told, which is evidence and stays as it is."""


class Leaks:
    """A server may have echoed a key anywhere. It is masked in place, so that verdicts still find their words."""

    def __init__(self, run: Run, results: Analysis) -> None:
        self._results = public_results(results)
        found: set[str] = set()
        if "extra_body" in to_json(results.manifest.settings):
            study = run.settings()
            bodies = [model.extra_body for model in (*study.models, *study.judges)]
            found = secrets_in([bodies, [gateway.extra_body for gateway in study.gateways.values()]])
            found.update(*(secrets_in(call.response.settings) for call in run.each_call()))
        self._mask = Mask(found, keep_length=True) if found else None
        self._paths = _paths(results.manifest)

    def results(self) -> Analysis:
        results = self.cleaned(_errors_redacted(self._results))
        results.manifest.settings = public_settings(results.manifest.settings)
        return results

    def cleaned(self, struct: T) -> T:
        return self._masked(msgspec.convert(self._paths.known_in(msgspec.to_builtins(struct)), type(struct)))

    def call(self, call: Call) -> Call:
        """What was asked and answered keeps any path in it."""
        response, verdict, relative = call.response, call.verdict, self._paths.known_in
        response = replace(
            response,
            error=self._paths.all_in(redact(response.error)) if response.error else "",
            settings=self._details(response.settings),
            served=self._details(response.served),
        )
        if "reader" in verdict.fields:
            verdict = replace(verdict, fields={**verdict.fields, "reader": relative(verdict.fields["reader"])})
        rulings = {relative(name): replace(each, text=self._masked(each.text)) for name, each in call.rulings.items()}
        return dataclasses.replace(
            call, model=relative(call.model), response=self._masked(response), verdict=verdict, rulings=rulings
        )

    def _masked(self, value: T) -> T:
        return msgspec.convert(self._mask.scrub(msgspec.to_builtins(value)), type(value)) if self._mask else value

    def _details(self, details: dict[str, Any]) -> dict[str, Any]:
        return {name: value if name in _PROMPTS else self._detail(value) for name, value in details.items()}

    def _detail(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._details(value)
        return self._paths.all_in(value) if isinstance(value, str) and "/" in value else value


def _errors_redacted(results: Analysis) -> Analysis:
    """An earlier release stored error text as it came, and figures and results quote it."""
    manifest = results.manifest
    said = [*manifest.notes, *(text for model in manifest.models for text in (model.problem, *model.notices))]
    leaking = sorted({text for text in said if redact(text) != text}, key=len, reverse=True)
    if not leaking:
        return results

    def change(value: Any, _secret: bool) -> Any:
        for text in leaking if isinstance(value, str) else ():
            value = value.replace(text, redact(text))
        return value

    return msgspec.convert(rewrite(msgspec.to_builtins(results), change), Analysis)


def _paths(manifest: Manifest) -> RelativePaths:
    """The inputs, the models that are named by a path, and any other path in a setting or a note."""
    settings, audits = manifest.settings, manifest.audits
    inputs = [*settings.get("audits", ()), *settings.get("data", {}).values(), settings.get("baseline") or ""]
    inputs += [each.options.data for each in audits if each.options.data]
    inputs += [path for each in audits for path in _in_audit_file(each.options.extra.get("settings"))]
    specs = [*settings.get("models", ()), *settings.get("judges", ()), settings.get("reader"), settings.get("writer")]
    names = [*(spec["model"] for spec in specs if spec), *_named(manifest)]
    known = RelativePaths(inputs, names)
    said = msgspec.to_builtins([settings, manifest.notes, manifest.models, [each.notes for each in audits]])
    return RelativePaths([*inputs, *(path for text in _texts(known.known_in(said)) for path in paths_in(text))], names)


def _named(manifest: Manifest) -> list[str]:
    """Without those that only add words to another's name, as a positive control and a fix do."""
    names = [model.name for model in manifest.models]
    return [name for name in names if not any(name.startswith(f"{other} ") for other in names)]


def _in_audit_file(held: object) -> Iterator[str]:
    """An audit file's settings travel as JSON text, and may name files."""
    for value in msgspec.json.decode(held).values() if isinstance(held, str) and held.startswith("{") else ():
        if isinstance(value, str) and value in paths_in(value):
            yield value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for name, each in value.items() if name not in _PROMPTS]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
