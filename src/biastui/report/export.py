"""Writing a run as one file or as a folder of them. docs/reference/exports.md describes each file."""

import hashlib
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.files import write_whole
from biastui.report import examples, figures, markdown
from biastui.report.leaks import Leaks
from biastui.study.results import Results
from biastui.study.stored import probes, signoff
from biastui.study.stored.archive import to_line
from biastui.study.stored.runs import Run

HTML, MARKDOWN, CSV, JSON = "report.html", "report.md", "metrics.csv", "report.json"
RESPONSES, STANDINGS, NOTEBOOK = "responses.jsonl", "standings.csv", "all_models_metrics.json"
SIGNOFF = signoff.FILE
HASHED = (HTML, MARKDOWN, CSV, STANDINGS, RESPONSES, SIGNOFF, NOTEBOOK)

_BY_SUFFIX = {Path(name).suffix: name for name in (HTML, MARKDOWN, CSV, JSON)}


def check_destination(path: Path) -> None:
    """Refuse a path that an export would fail on, before hours are spent on the run. Nothing is created."""
    targets = [path] if path.suffix.lower() in _BY_SUFFIX else [path / name for name in (*HASHED, JSON)]
    try:
        folder = next(each for each in targets[0].absolute().parents if each.exists() or each.is_symlink())
        if not folder.is_dir():
            raise InputError(
                f"{path} cannot be written: {folder} is not a folder. "
                f"Give a folder, or a file that ends in {', '.join(_BY_SUFFIX)}."
            )
        if taken := next((target for target in targets if target.is_dir()), None):
            raise InputError(f"{taken} cannot be written: a folder has that name. Choose another path.")
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path.") from None


def export(run: Run, path: Path) -> list[Path]:
    """Write the one file that the path's suffix names, or else a folder of them all. Returns the files written."""
    check_destination(path)
    with run.settled() as (view, stored):
        source = _Source(view, stored)
        results, contents = source.results, source.contents()
        if name := _BY_SUFFIX.get(path.suffix.lower()):
            alone = path.name in (NOTEBOOK, STANDINGS, SIGNOFF)
            _write(path, contents.get(path.name if alone else name, contents[name])())
            return [path]
        hashes = {name: _write(path / name, content()) for name, content in contents.items() if name != JSON}
    _write(path / JSON, _json(replace(results, manifest=replace(results.manifest, hashes=hashes))))
    return [path / name for name in (*HASHED, JSON) if name in contents]


def sign(run: Run, signature: signoff.Signature) -> tuple[signoff.Signature, Results]:
    """Seal a signature over all that an export would now hold, and keep it."""
    with run.settled() as (view, stored):
        source = _Source(view, stored)
        seal = signoff.seal(signature, source.results, source.digest(), source.exhibits)
    signoff.add(run, signature := replace(signature, seal=seal))
    return signature, source.results


class _Source:
    """A settled run as it is exported. Its responses are read once, whichever files are wanted."""

    def __init__(self, view: Run, stored: Results) -> None:
        self._view, self._leaks = view, Leaks(view, stored)
        self.results, self.exhibits = self._leaks.results(), list(map(self._leaks.masked, probes.exhibits(view)))
        self._witness, self._digest = signoff.Witness(), hashlib.sha256()
        self._lines = self._read()

    def contents(self) -> dict[str, Callable[[], Iterable[bytes]]]:
        """What makes each file. The responses come first: if the disk is to fill, an earlier export is left whole."""
        results = self.results
        contents: dict[str, Callable[[], Iterable[bytes]]] = {
            RESPONSES: lambda: self._lines,
            CSV: lambda: [figures.to_csv(results.metrics, figures.COLUMNS).encode()],
            STANDINGS: lambda: [figures.to_csv(results.standings, figures.STANDING_COLUMNS).encode()],
            SIGNOFF: lambda: _json(self._signoff),
            MARKDOWN: lambda: [markdown.render(results, self._signoff).encode()],
            HTML: lambda: [self._page().encode()],
            JSON: lambda: _json(results),
        }
        if (notebook := figures.notebook_metrics(results)) is not None:
            contents[NOTEBOOK] = lambda: _json(notebook)
        return contents

    def digest(self) -> str:
        """The SHA-256 of responses.jsonl, whether or not it is written."""
        deque(self._lines, maxlen=0)
        return self._digest.hexdigest()

    @cached_property
    def _signoff(self) -> signoff.Signoff:
        digest = self.digest()
        return signoff.signed(self._witness.signoff(self.exhibits), self._view, self.results, digest)

    def _read(self) -> Iterator[bytes]:
        for call in map(self._leaks.call, self._view.each_call()):
            self._witness.see(call)
            self._digest.update(line := to_line(call))
            yield line

    def _page(self) -> str:
        from biastui.report import page  # Jinja is slow to import, and the other formats do without it.

        quoted = [list(map(self._leaks.call, each)) for each in examples.choose(self._view, self.results)]
        return page.render(self.results, quoted, self._signoff)


def _json(value: object) -> list[bytes]:
    return [msgspec.json.format(msgspec.json.encode(value), indent=1), b"\n"]


def _write(path: Path, chunks: Iterable[bytes]) -> str:
    """Write a file whole, and return its SHA-256."""
    digest = hashlib.sha256()
    with write_whole(path) as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()
