"""Giving an import its settings: the audits that `-a` names, their data, and a note on each option left unused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from biastui.audits import registry
from biastui.core.files import WORKBOOKS
from biastui.importing.files import Importer
from biastui.importing.source import Imported
from biastui.kit.audit import Audit
from biastui.runs import downloads
from biastui.runs.describing import common_options
from biastui.runs.settings import EVERY_AUDIT, Settings


def read_all(
    paths: Sequence[Path], settings: Settings, names: Sequence[str], columns: Mapping[str, str]
) -> list[Imported]:
    if not settings.audits and settings.data.get(EVERY_AUDIT, "").lower().endswith(".toml"):  # It can only be an audit.
        others = {audit: path for audit, path in settings.data.items() if audit != EVERY_AUDIT}
        settings = replace(settings, audits=[settings.data[EVERY_AUDIT]], data=others)
    chosen = _ChosenAudits(settings)
    data = Path(settings.data[EVERY_AUDIT]) if EVERY_AUDIT in settings.data else None
    importer = Importer(
        audits=settings.audits, open_audits=chosen.open, data=data, columns=columns, saved=settings.saved
    )
    files = importer.read(paths, names)
    used = importer.columns_used | chosen.took
    if importer.data_used:
        used.add(EVERY_AUDIT)
    if any(each and each.suffix.lower() in WORKBOOKS for each in (*paths, data)):
        used.add("sheet")
    files[0].notes[:0] = [*importer.how_read(), *unused(settings, columns, used), *chosen.said]
    return files


def unused(settings: Settings, columns: Mapping[str, str], used: Collection[str] = ()) -> Iterator[str]:
    """A note on each option that changed nothing."""
    for audit, path in settings.data.items():
        if audit in used:
            continue
        if audit != EVERY_AUDIT:
            yield f"--data {audit}={Path(path).name} was not used: an import takes it as --data PATH alone."
        else:
            yield f"--data {Path(path).name} was not used: this import takes no cases from another file."
    if settings.sheet and "sheet" not in used:
        yield f"--sheet {settings.sheet} was not used: no file is a workbook."
    for kind, name in columns.items():
        if kind not in used:
            yield f"--{kind}-column {name} was not used: this import takes no {kind} from that column."


class _ChosenAudits:
    """The audits that `-a` names, each with its data."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.said: list[str] = []
        self.took: set[str] = set()
        """The keys of `--data` that went to them."""

    def open(self, data_is_free: bool) -> list[Audit]:
        return [audit for name in self._settings.audits for audit in self._open(name, data_is_free)]

    def _open(self, name: str, data_is_free: bool) -> Iterator[Audit]:
        settings = self._settings
        key = (Path(name).stem if name.lower().endswith(".toml") else name.split("/")[0]).lower()
        if key not in settings.data and data_is_free:
            key = EVERY_AUDIT
        if data := settings.data.get(key):
            self.took.add(key)
        for audit in registry.resolve(name, replace(common_options(settings), data=data)):
            if audit.dataset is None or data:
                yield audit
            else:
                folder = downloads.fetch(
                    audit.dataset, offline=settings.offline, say=self.said.append, progress=lambda *_: None
                )
                yield registry.restore(replace(audit.options, data=str(folder)))
