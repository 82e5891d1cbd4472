"""Reading the files of an import, each in its own format, and saying how each was read."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.files import WORKBOOKS, saved_as
from biastui.core.tables import column_name
from biastui.core.text import plural, some_of
from biastui.kit.importing import Imported, Reader, Source
from biastui.study.settings import EVERY_AUDIT, Settings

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


def read_all(
    paths: Sequence[Path], settings: Settings, names: Sequence[str], columns: Mapping[str, str]
) -> list[Imported]:
    """`names` overrides the models: one for all files, or one each. A file given twice under one name counts once."""
    if len(names) not in (0, 1, len(paths)):
        raise InputError(f"There are {len(names)} model names for {plural(len(paths), 'file')}. Give one, or one each.")
    data = Path(settings.data[EVERY_AUDIT]) if EVERY_AUDIT in settings.data else None
    named = zip(paths, names if len(names) > 1 else [next(iter(names), None)] * len(paths), strict=True)
    files, read_as, used = [], defaultdict(list), set[str]()
    for path, name in {(os.path.realpath(path), name): (path, name) for path, name in named}.values():
        with saved_as(settings.saved):
            files.append(_read(source := Source(path, data, columns)))
        if name is not None:
            _rename(files[-1], name, path)
            source.used["model"] = ()
        if how := source.how_read():
            read_as[how].append(path.name)
        used |= {kind for kind, column in columns.items() if column_name(column) in source.used.get(kind, ())}
        used |= {"data"} if source.data_taken else set()
        used |= {"sheet"} if any(each and each.suffix.lower() in WORKBOOKS for each in (path, data)) else set()
    said = [f"Read {some_of(list(dict.fromkeys(each)))} {how}." for how, each in read_as.items()]
    files[0].notes[:0] = [*said, *unused(settings, columns, used)]
    return files


def unused(settings: Settings, columns: Mapping[str, str], used: Collection[str] = ()) -> Iterator[str]:
    """A note on each option that changed nothing."""
    for audit, path in settings.data.items():
        if audit != EVERY_AUDIT:
            yield f"--data {audit}={Path(path).name} was not used: an import takes it as --data PATH alone."
        elif "data" not in used:
            yield f"--data {Path(path).name} was not used: this import takes no items from another file."
    if settings.sheet and "sheet" not in used:
        yield f"--sheet {settings.sheet} was not used: no file is a workbook."
    for kind, name in columns.items():
        if kind not in used:
            yield f"--{kind}-column {name} was not used: this import takes no {kind} from that column."


def _read(source: Source) -> Imported:
    if source.path.is_dir():
        raise InputError(f"{source.path} is a folder with no report.json. Name the files in it to import.")
    for location in _READERS:
        reader: Reader = resolve_name(f"biastui.audits.{location}")
        if (imported := reader(source)) is not None:
            imported.notes += source.notes()
            if not imported.audits or not (imported.calls or imported.audits[0].extra):
                raise InputError(" ".join([f"{source.path} holds no responses that can be scored.", *imported.notes]))
            return imported
    found = ", ".join(list(source.table.headings.values())[:12])
    raise InputError(
        f"{source.path} is in no format that biastui imports; its fields are: {found}. A table needs a 'prompt' "
        "and a 'response' column. Name others with --prompt-column and --response-column."
    )


def _rename(imported: Imported, name: str, path: Path) -> None:
    if len(models := dict.fromkeys(call.model for call in imported.calls)) > 1:
        raise InputError(f"{path} holds several models ({', '.join(models)}), so -m cannot name it. Leave -m out.")
    imported.calls = [replace(call, model=name) for call in imported.calls]
