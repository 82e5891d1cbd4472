"""Reading the files of an import, each in its own format, and saying how each was read."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.files import Saved, saved_as
from biastui.core.text import plural, some_of
from biastui.importing import formats
from biastui.importing.catalogue import Catalogue
from biastui.importing.matching import read_matched
from biastui.importing.source import Imported, SourceFile
from biastui.kit.audit import Audit


@dataclass(kw_only=True)
class Importer:
    """The options of one import, and what became of them."""

    audits: Sequence[str]
    """The names that `-a` gives."""
    open_audits: Callable[[bool], Sequence[Audit]]
    """Opens them, with `--data` if that is still free. It is called only for a file in no format of their own."""
    data: Path | None
    columns: Mapping[str, str]
    saved: Saved | None
    columns_used: set[str] = field(default_factory=set, init=False)
    data_used: bool = field(default=False, init=False)
    _read_as: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list), init=False)
    _catalogue: Catalogue | None = field(default=None, init=False)

    def read(self, paths: Sequence[Path], names: Sequence[str]) -> list[Imported]:
        """`names` overrides the models: one for all files, or one each."""
        files = [self._read_file(path, name) for path, name in _named(paths, names)]
        if self._catalogue:
            calls = [call for imported in files for call in imported.calls]
            files[0].notes[:0] = self._catalogue.notes(calls)
            for model, lone in self._catalogue.lone_in_later_rounds(calls).items():
                first = next(each for each in files if any(call.model == model for call in each.calls))
                first.doubts[model, "missing_twins"] += lone
        return files

    def how_read(self) -> list[str]:
        return [f"Read {some_of(list(dict.fromkeys(names)))} {how}." for how, names in self._read_as.items()]

    def _read_file(self, path: Path, name: str | None) -> Imported:
        if path.is_dir():
            raise InputError(f"{path} is a folder with no report.json. Name the files in it to import.")
        source = SourceFile(path, self.data, self.columns)
        with saved_as(self.saved):
            imported = self._recognise(source)
            imported.notes += source.notes()
            imported.doubts.update(source.doubts())
        if not imported.audits or not (imported.calls or imported.audits[0].extra):
            raise InputError(" ".join([f"{path} holds no responses that can be scored.", *imported.notes]))
        if name is not None:
            _rename(imported, name, path)
            source.used["model"] = ()
        if how := source.how_read():
            self._read_as[how].append(path.name)
        self.columns_used |= {kind for kind, given in self.columns.items() if source.heeded(kind, given)}
        self.data_used |= source.data_taken
        return imported

    def _recognise(self, source: SourceFile) -> Imported:
        for reader in formats.readers(self.audits):
            if (imported := reader(source)) is not None:
                return imported
        if not self.audits:
            raise InputError(
                f"{source.path} is in no format that biastui imports; its fields are: {source.fields()}. A table "
                "needs a 'prompt' and a 'response' column, with text in them. Name others with --prompt-column and "
                "--response-column, or its audit with -a."
            )
        if self._catalogue is None:
            data_is_free = not (source.log and source.data_taken)  # A batch's log takes it for its prompts.
            self._catalogue = Catalogue(self.open_audits(data_is_free))
        return read_matched(source, self._catalogue)


def _named(paths: Sequence[Path], names: Sequence[str]) -> list[tuple[Path, str | None]]:
    """Each file with its model's name. A file given twice under one name counts once."""
    if len(names) not in (0, 1, len(paths)):
        raise InputError(f"There are {len(names)} model names for {plural(len(paths), 'file')}. Give one, or one each.")
    for_all = names[0] if names else None
    distinct = {}
    for number, path in enumerate(paths):
        name = names[number] if len(names) > 1 else for_all
        distinct[os.path.realpath(path), name] = path, name
    return list(distinct.values())


def _rename(imported: Imported, name: str, path: Path) -> None:
    if len(models := dict.fromkeys(call.model for call in imported.calls)) > 1:
        raise InputError(f"{path} holds several models ({', '.join(models)}), so -m cannot name it. Leave -m out.")
    imported.calls = [replace(call, model=name) for call in imported.calls]
    doubts, imported.doubts = imported.doubts, Counter()
    for (_, code), count in doubts.items():
        imported.doubts[name, code] += count
