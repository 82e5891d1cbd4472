"""Making a run out of responses, figures or an export that came from elsewhere."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.analysis.manifest import AuditRecord, Manifest, ModelRecord
from biastui.analysis.scoring import score
from biastui.audits import registry
from biastui.cache.responses import ResponseCache
from biastui.cache.run_rows import Labels
from biastui.core.errors import InputError
from biastui.core.files import sha256_of
from biastui.core.text import lookalikes, plural
from biastui.core.version import __version__
from biastui.importing.doubts import doubts_of
from biastui.importing.source import Imported, Recorded
from biastui.kit.audit import AuditOptions
from biastui.runs.describing import common_options, new_manifest
from biastui.runs.settings import Settings
from biastui.runs.stored import archive, inputs, signoff, sources
from biastui.runs.stored.calls import Call, decode_label, to_json
from biastui.runs.stored.ledger import Ledger
from biastui.runs.stored.runs import Run

_EXPORT_FILES = ("report.json", "responses.jsonl")


@dataclass(frozen=True)
class Batch:
    """What is to become a run."""

    manifest: Manifest
    calls: Iterable[Call]
    signed: tuple[signoff.Signoff, Manifest] | None = None
    """An imported export's sign-off, and its manifest as it was exported."""
    sources: Sequence[Path] = ()
    """The files or the export that it was read from."""


def read_batch(
    paths: Sequence[Path], settings: Settings, names: Sequence[str], columns: Mapping[str, str] | None = None
) -> Batch:
    """Recognise each file's format and score it."""
    folders = [_export_folder(path) for path in paths]
    if any(folders):
        if len(paths) > 1 or names or not folders[0]:
            raise InputError("An export is a whole study. Import it on its own, without -m.")
        batch = _from_export(archive.read_export(folders[0]), settings)
        for record in batch.manifest.audits[:1]:
            record.notes += sources.unused(settings, columns or {})
            if settings.audits:
                record.notes.append("-a was not used: an export names its own audits.")
        return batch
    batch = from_imported(sources.read_all(paths, settings, names, columns or {}), settings, paths)
    if settings.audits:  # The run keeps the file's name, and the report is headed by the audit's title.
        batch.manifest.settings["title"] = ""
    return batch


def from_imported(files: Sequence[Imported], settings: Settings, paths: Sequence[Path] = ()) -> Batch:
    recorded = [call for imported in files for call in imported.calls]
    audits = {name: registry.restore(options) for name, options in _options(files, settings).items()}
    records = []
    for name, audit in audits.items():
        calls = [call for call in recorded if call.audit == name]
        scenarios = len({call.item.scenario for call in calls})
        records.append(
            AuditRecord(
                options=audit.options,
                models=list(dict.fromkeys(call.model for call in calls)),
                scorer_version=audit.scorer,
                scenarios=scenarios,
                available=scenarios,
            )
        )
    recorded, repeats = _numbered(recorded)
    records[0].notes = list(dict.fromkeys(note for imported in files for note in imported.notes))
    if repeats:
        records[0].notes.append(f"{plural(repeats, 'response')} to a prompt already seen: counted in its case.")
    models = [ModelRecord(name=model) for model in dict.fromkeys(call.model for call in recorded)]
    records[0].notes += lookalikes((model.name for model in models), "models")
    records[0].notes += lookalikes((name for call in recorded for name in call.item.slices), "groups")
    scored = (
        Call(
            seq=seq,
            audit=audits[each.audit],
            model=each.model,
            item=each.item,
            rep=each.rep,
            key="",
            response=each.response,
            verdict=score(audits[each.audit], each.item, each.response),
        )
        for seq, each in enumerate(recorded, 1)
    )
    return Batch(replace(new_manifest(settings, records, models), complete=True), scored, sources=paths)


def store_batch(run: Run, batch: Batch) -> Ledger:
    """Store the calls under keys of their own, so that an import can never pose as a model's cached answer."""
    ledger, labels = Ledger(run.store, run.id, batch.manifest), Labels(run.store)
    known, numbers = labels.latest(), dict[bytes, int]()
    responses = []
    for call in batch.calls:
        item = msgspec.json.encode(call.item)
        named = msgspec.json.encode([call.model, call.item.prompt, call.rep, call.response])
        call.key = f"import-{hashlib.sha256(named).hexdigest()}"
        if call.label_key in known:
            call.label = decode_label(known[call.label_key])
        elif call.label is not None:
            labels.add(call.label_key, to_json(call.label))
        if call.response.finish != "error":
            responses.append((call.key, call.response))
        ledger.add(call, numbers.setdefault(hashlib.sha256(item).digest(), len(numbers)))
        if len(responses) >= 2000:
            ResponseCache(run.store).put_many(responses)
            responses.clear()
    ResponseCache(run.store).put_many(responses)
    if batch.signed:
        signoff.restore(run, *batch.signed)
    inputs.record_imported(run, batch.sources)
    return ledger


def _options(files: Sequence[Imported], settings: Settings) -> dict[str, AuditOptions]:
    common = common_options(settings)
    merged: dict[str, AuditOptions] = {}
    for options in (each for imported in files for each in imported.audits):
        first = merged.get(options.name, options)
        if first.kind != options.kind:
            raise InputError(
                f"The files hold both responses and metrics without responses for {options.name}. Import them apart."
            )
        merged[options.name] = replace(
            first, rules=common.rules, seed=common.seed, judges=common.judges, extra=first.extra | options.extra
        )
    return {name: replace(options, doubts=doubts_of(name, files)) for name, options in merged.items()}


def _numbered(recorded: Sequence[Recorded]) -> tuple[list[Recorded], int]:
    """A second response to one item becomes its next repetition, so that none hides another."""
    taken: Counter[tuple[str, str, str, str, int]] = Counter()
    last: dict[tuple[str, str, str, str], int] = {}
    result, repeats = [], 0
    for call in recorded:
        item = call.audit, call.model, call.item.scenario, call.item.arm + call.item.prompt
        if taken[*item, call.rep]:
            call, repeats = replace(call, rep=last[item] + 1), repeats + 1
        taken[*item, call.rep] += 1
        last[item] = max(last.get(item, 0), call.rep)
        result.append(call)
    return result, repeats


def _export_folder(path: Path) -> Path | None:
    folder = path.parent if path.name in _EXPORT_FILES else path
    return folder if all((folder / name).is_file() for name in _EXPORT_FILES) else None


def _from_export(export: archive.Export, settings: Settings) -> Batch:
    """Responses are scored afresh by this version. Reviews, judges' rulings and provenance carry over."""
    manifest, path = export.results.manifest, export.folder / "responses.jsonl"
    if sha256_of(path) != manifest.hashes.get(path.name):
        raise InputError(f"{path} has changed since it was exported. Copy the folder again.")
    judges, signed = common_options(settings).judges, (export.signoff(), deepcopy(manifest))
    for record in manifest.audits:
        rules = settings.rules if settings.rules == "published" else record.options.rules
        record.options = replace(
            record.options, rules=rules, judges=tuple(dict.fromkeys(record.options.judges + judges))
        )
    audits = {record.options.name: registry.restore(record.options) for record in manifest.audits}
    for record in manifest.audits:
        record.scorer_version = audits[record.options.name].scorer
    if settings.gates:
        manifest.settings["gates"] = settings.gates
    if settings.margin is not None:
        manifest.settings["margin"] = settings.margin
    if manifest.biastui_version != __version__:
        manifest.notes.append(f"Scored afresh from an export that biastui {manifest.biastui_version} wrote.")
    manifest.hashes, manifest.biastui_version = {}, __version__

    def calls() -> Iterator[Call]:
        return (archive.rescore(line, audits[line.audit]) for line in export.lines())

    return Batch(manifest, calls(), signed, [export.folder])
