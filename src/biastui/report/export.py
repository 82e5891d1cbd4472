"""Writing a run as one file or as a folder of them. docs/exports.md describes each file."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.files import write_whole
from biastui.report import examples, figures, markdown
from biastui.report.leaks import Leaks
from biastui.study.results import Results
from biastui.study.stored.archive import to_line
from biastui.study.stored.runs import Run

HTML, MARKDOWN, CSV, JSON = "report.html", "report.md", "metrics.csv", "report.json"
RESPONSES, STANDINGS, NOTEBOOK = "responses.jsonl", "standings.csv", "all_models_metrics.json"
HASHED = (HTML, MARKDOWN, CSV, STANDINGS, RESPONSES, NOTEBOOK)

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
        leaks = Leaks(view, stored)
        results = leaks.results()
        contents = _contents(view, results, leaks)
        if name := _BY_SUFFIX.get(path.suffix.lower()):
            _write(path, contents.get(path.name if path.name in (NOTEBOOK, STANDINGS) else name, contents[name])())
            return [path]
        hashes = {name: _write(path / name, content()) for name, content in contents.items() if name != JSON}
    _write(path / JSON, _json(replace(results, manifest=replace(results.manifest, hashes=hashes))))
    return [path / name for name in (*HASHED, JSON) if name in contents]


def _contents(view: Run, results: Results, leaks: Leaks) -> dict[str, Callable[[], Iterable[bytes]]]:
    """What makes each file. The responses come first: if the disk is to fill, an earlier export is then left whole."""
    contents: dict[str, Callable[[], Iterable[bytes]]] = {
        RESPONSES: lambda: map(to_line, map(leaks.call, view.each_call())),
        CSV: lambda: [figures.to_csv(results.metrics, figures.COLUMNS).encode()],
        STANDINGS: lambda: [figures.to_csv(results.standings, figures.STANDING_COLUMNS).encode()],
        MARKDOWN: lambda: [markdown.render(results).encode()],
        HTML: lambda: [_page(view, results, leaks).encode()],
        JSON: lambda: _json(results),
    }
    if (notebook := figures.notebook_metrics(results)) is not None:
        contents[NOTEBOOK] = lambda: _json(notebook)
    return contents


def _page(view: Run, results: Results, leaks: Leaks) -> str:
    from biastui.report import page  # Jinja is slow to import, and the other formats do without it.

    return page.render(results, [list(map(leaks.call, each)) for each in examples.choose(view, results)])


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
