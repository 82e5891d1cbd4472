"""Making a run out of responses, figures or an export that came from elsewhere."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import msgspec
from msgspec.structs import replace

from biastui.audits import registry
from biastui.cache.responses import ResponseCache
from biastui.cache.run_rows import Labels
from biastui.core.errors import InputError
from biastui.core.files import saved_as
from biastui.core.tables import column_name
from biastui.core.text import lookalikes, plural, some_of
from biastui.kit.audit import AuditOptions
from biastui.kit.importing import Imported, Reader, Recorded, Source
from biastui.kit.recorded import FINISH_COLUMNS, finish_of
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


def read_batch(
    paths: Sequence[Path], settings: Settings, names: Sequence[str], columns: Mapping[str, str] | None = None
) -> Batch:
    """Recognise each file's format and score it. `names` overrides the models: one for all files, or one each."""
    folders = [_export_folder(path) for path in paths]
    if any(folders):
        if len(paths) > 1 or names or not folders[0]:
            raise InputError("An export is a whole study. Import it on its own, without -m.")
        batch = _from_export(archive.read_export(folders[0]), settings)
        for record in batch.manifest.audits[:1]:
            record.notes += _unused([], settings, columns or {})
        return batch
    if len(names) not in (0, 1, len(paths)):
        raise InputError(f"There are {len(names)} model names for {plural(len(paths), 'file')}. Give one, or one each.")
    data = Path(settings.data[EVERY_AUDIT]) if EVERY_AUDIT in settings.data else None
    named = zip(paths, names if len(names) > 1 else [next(iter(names), None)] * len(paths), strict=True)
    files, sources, read_as = [], [], defaultdict(list)
    for path, name in {(path.resolve(), name): (path, name) for path, name in named}.values():
        with saved_as(settings.saved):
            imported = _read(source := Source(path, data, columns or {}))
        if name is not None:
            if len(models := dict.fromkeys(call.model for call in imported.calls)) > 1:
                raise InputError(
                    f"{path} holds several models ({', '.join(models)}), so -m cannot name it. Leave -m out."
                )
            imported.calls = [replace(call, model=name) for call in imported.calls]
            source.used["model"] = ()
        if source.used:
            read_as[_how_read(source)].append(path.name)
        files.append(imported)
        sources.append(Source(path, used=source.used, data_taken=source.data_taken))  # The text is let go.
    said = [f"Read {some_of(list(dict.fromkeys(each)))} {how}." for how, each in read_as.items()]
    files[0].notes[:0] = [*said, *_unused(sources, settings, columns or {})]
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
            imported.notes += _remarks(source)
            if not imported.audits or not (imported.calls or imported.audits[0].extra):
                raise InputError(" ".join([f"{source.path} holds no responses that can be scored.", *imported.notes]))
            return imported
    found = ", ".join(list(source.table.headings.values())[:12])
    raise InputError(
        f"{source.path} is in no format that biastui imports; its fields are: {found}. A table needs a 'prompt' "
        "and a 'response' column. Name others with --prompt-column and --response-column."
    )


def _remarks(source: Source) -> Iterator[str]:
    """What was set aside or not understood, in a file that was read as a table."""
    if "table" not in vars(source):
        return
    yield from source.log.notes if source.log else source.table.notes(source.path)
    if not source.table.headings.keys().isdisjoint(FINISH_COLUMNS):
        reasons = Counter(row.optional(*FINISH_COLUMNS) for row in source.table.rows)
        if unknown := [f"'{reason[:40]}' ({count:,})" for reason, count in reasons.items() if not finish_of(reason)]:
            yield f"These finish reasons are not known, so their responses may be cut short: {some_of(unknown)}."


def _how_read(source: Source) -> str:
    table = vars(source).get("table")
    headings, log = (table.headings, source.log) if table else ({}, None)
    columns = [
        f"the {kind} from {' or else '.join(repr(headings.get(name, name)) for name in names)}"
        for kind, names in source.used.items()
        if names and (not log or kind == "group" or kind in source.named)
    ]
    return " ".join([*([f"as {log.name}"] if log else []), *([f"with {', '.join(columns)}"] if columns else [])])


def _unused(sources: Sequence[Source], settings: Settings, columns: Mapping[str, str]) -> Iterator[str]:
    """The options that changed nothing."""
    for audit, path in settings.data.items():
        if audit != EVERY_AUDIT:
            yield f"--data {audit}={Path(path).name} was not used: an import takes it as --data PATH alone."
        elif not any(source.data_taken for source in sources):
            yield f"--data {Path(path).name} was not used: this import takes no items from another file."
    for kind, name in columns.items():
        if not any(column_name(name) in source.used.get(kind, ()) for source in sources):
            yield f"--{kind}-column {name} was not used: this import takes no {kind} from a column."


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
