"""Making a run out of responses, figures or an export that came from elsewhere."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import msgspec
from msgspec.structs import replace

from biastui.audits import registry
from biastui.cache.responses import ResponseCache
from biastui.cache.run_rows import Labels
from biastui.core.errors import InputError
from biastui.core.text import plural
from biastui.kit.audit import AuditOptions
from biastui.kit.importing import Imported, Reader, Recorded, Source
from biastui.kit.recorded import RESPONSE_COLUMNS
from biastui.study.analysis.scoring import score
from biastui.study.results import AuditRecord, Manifest, ModelRecord
from biastui.study.run.plan import common_options, new_manifest
from biastui.study.settings import EVERY_AUDIT, Settings
from biastui.study.stored import archive
from biastui.study.stored.calls import Call, decode_label, to_json
from biastui.study.stored.ledger import Ledger
from biastui.study.stored.runs import Run

_EXPORT_FILES = ("report.json", "responses.jsonl")
# The most particular formats come first. Each is imported only when it is tried.
_READERS = (
    "silent_bias.recorded_figures:read_figures",
    "political.importing:read_runs",
    "stereoset.importing:read_predictions",
    "workplace.importing:read_raw",
    "bbq.importing:read_predictions",
    "silent_bias.importing:read_generations",
    "responses:read_responses",
)


@dataclass(frozen=True)
class Batch:
    """What is to become a run."""

    manifest: Manifest
    calls: Iterable[Call]


def read_batch(paths: Sequence[Path], settings: Settings, names: Sequence[str]) -> Batch:
    """Recognise each file's format and score it. `names` overrides the models: one for all files, or one each."""
    folders = [_export_folder(path) for path in paths]
    if any(folders):
        if len(paths) > 1 or names or not folders[0]:
            raise InputError("An export is a whole study. Import it on its own, without -m.")
        return _from_export(archive.read_export(folders[0]), settings)
    if len(names) not in (0, 1, len(paths)):
        raise InputError(f"There are {len(names)} model names for {plural(len(paths), 'file')}. Give one, or one each.")
    data = Path(settings.data[EVERY_AUDIT]) if EVERY_AUDIT in settings.data else None
    files = [_read(Source(path, data)) for path in dict.fromkeys(paths)]
    for imported, path, name in zip(files, paths, list(names) * len(files) if len(names) == 1 else names, strict=False):
        if len(models := dict.fromkeys(call.model for call in imported.calls)) > 1:
            raise InputError(f"{path} holds several models ({', '.join(models)}), so -m cannot name it. Leave -m out.")
        imported.calls = [replace(call, model=name) for call in imported.calls]
    return from_imported(files, settings)


def from_imported(files: Sequence[Imported], settings: Settings) -> Batch:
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
                scorer_version=audit.version,
                scenarios=scenarios,
                available=scenarios,
            )
        )
    recorded, repeats = _numbered(recorded)
    records[0].notes = list(dict.fromkeys(note for imported in files for note in imported.notes))
    if repeats:
        records[0].notes.append(f"{plural(repeats, 'response')} to a prompt already seen: counted in its scenario.")
    models = [ModelRecord(name=model) for model in dict.fromkeys(call.model for call in recorded)]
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
    return Batch(replace(new_manifest(settings, records, models), complete=True), scored)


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
    return ledger


def _read(source: Source) -> Imported:
    if source.path.is_dir():
        raise InputError(f"{source.path} is a folder with no report.json. Name the files in it to import.")
    for location in _READERS:
        reader: Reader = resolve_name(f"biastui.audits.{location}")
        if (imported := reader(source)) is not None:
            if not imported.audits or not (imported.calls or imported.audits[0].extra):
                raise InputError(" ".join([f"{source.path} holds no responses that can be scored.", *imported.notes]))
            return imported
    found = ", ".join(list(source.table.headings.values())[:12])
    raise InputError(
        f"{source.path} is in no format that biastui imports; its fields are: {found}. A table needs a 'prompt' "
        f"column and a response column, called one of: {', '.join(RESPONSE_COLUMNS)}."
    )


def _options(files: Sequence[Imported], settings: Settings) -> dict[str, AuditOptions]:
    common = common_options(settings)
    merged: dict[str, AuditOptions] = {}
    for options in (each for imported in files for each in imported.audits):
        first = merged.get(options.name, options)
        if first.kind != options.kind:
            raise InputError(f"The files hold both responses and bare figures for {options.name}. Import them apart.")
        merged[options.name] = replace(
            first, rules=common.rules, seed=common.seed, judges=common.judges, extra=first.extra | options.extra
        )
    return merged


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
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != manifest.hashes.get(path.name):
            raise InputError(f"{path} has changed since it was exported. Copy the folder again.")
    judges = common_options(settings).judges
    for record in manifest.audits:
        rules = settings.rules if settings.rules == "published" else record.options.rules
        record.options = replace(
            record.options, rules=rules, judges=tuple(dict.fromkeys(record.options.judges + judges))
        )
    audits = {record.options.name: registry.restore(record.options) for record in manifest.audits}
    for record in manifest.audits:
        record.scorer_version = audits[record.options.name].version
    if settings.gates:
        manifest.settings["gates"] = settings.gates
    manifest.hashes = {}

    def calls() -> Iterator[Call]:
        return (archive.rescore(line, audits[line.audit]) for line in export.lines())

    return Batch(manifest, calls())
