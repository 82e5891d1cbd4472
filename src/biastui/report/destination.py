"""What an export may replace: only an earlier export that is unedited, is no input, and is not signed otherwise."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from pathlib import Path

from biastui.core.errors import InputError
from biastui.core.files import writing
from biastui.report import authorship, names

_ELSEWHERE = "Nothing was written. Export to another path."


class Destination:
    """The path given to `--export`. Its checks create nothing."""

    def __init__(
        self, path: Path, inputs: Iterable[Path] = (), audits: Collection[str] = (), *, search: bool = False
    ) -> None:
        self.path = path
        self._inputs = {os.path.realpath(each) for each in _files_of(inputs)}
        self.targets = [path]
        """The files that the export writes or removes."""
        if not names.single_file(path):
            # Somebody else's file of such a name is left alone, unless the export needs the name.
            needed, earlier = names.only_of_some_runs(audits, search=search), authorship.listed_hashes(path)
            self.targets = [path / name for name in names.ALL if needed.get(name, True) or name in earlier]

    def check(self) -> None:
        """Refuse a path that cannot be written, or where a file would be lost."""
        with writing(self.path):
            self._check_writable()
            for target in self.targets:
                if os.path.realpath(target) in self._inputs:
                    raise _refusal(target, "is an input of this run")
            self._check_authors()

    def check_signature(self, seals: Collection[str]) -> None:
        """Refuse to replace a signed report, unless its seal is one of these."""
        for target in self._taken():
            seal = authorship.seal_on(target)
            if seal and seal not in seals:
                raise InputError(
                    f"{self.path} is a signed report (checksum {seal}), and the export would replace it with "
                    f"a different one. {_ELSEWHERE}"
                )

    def keep_doubtful(self) -> None:
        """Copy aside what looks like an export but may have been edited, since no hash of it is known."""
        for target in self._taken():
            if authorship.author(target) == "probably biastui":
                numbered = (target.with_stem(f"{target.stem}.earlier-{number}") for number in count(1))
                shutil.copy2(target, next(each for each in numbered if not os.path.lexists(each)))

    def _taken(self) -> list[Path]:
        return [target for target in self.targets if target.exists()]

    def _check_writable(self) -> None:
        folder = next(each for each in self.targets[0].absolute().parents if each.exists() or each.is_symlink())
        if not folder.is_dir():
            raise InputError(
                f"{self.path} cannot be written: {folder} is not a folder. "
                f"Give a folder, or a file that ends in {', '.join(names.BY_SUFFIX)}."
            )
        for target in self._taken():
            if not target.is_file():
                kind = "folder" if target.is_dir() else "pipe or device"
                raise InputError(f"{target} cannot be written: a {kind} has that name. Choose another path.")
        tempfile.TemporaryFile(dir=folder).close()

    def _check_authors(self) -> None:
        for target in self._taken():
            author = authorship.author(target)
            if author == "someone else":
                raise _refusal(target, "biastui did not write")
            if author == "edited":
                raise _refusal(target, "has changed since biastui wrote it")
        hashes = authorship.listed_hashes(self.path.parent) if self.path.is_file() else {}
        if hashes and self.path.name in (*hashes, names.JSON):
            raise _refusal(self.path, "is one part of an exported folder")


def _files_of(inputs: Iterable[Path]) -> Iterator[Path]:
    """An export that is an input stands for all of its files."""
    for each in inputs:
        yield each
        if hashes := authorship.listed_hashes(each):
            yield from (each / name for name in (*hashes, names.JSON))


def _refusal(target: Path, why: str) -> InputError:
    return InputError(f"The export would replace {target}, which {why}. {_ELSEWHERE}")
