"""Writing a run as one file or as a folder of them. docs/reference/exports.md describes each file."""

import hashlib
import secrets
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.analysis.summary import Analysis
from biastui.cache.store import Store
from biastui.core.files import new_file, sha256_of, write_whole, writing
from biastui.core.replacing import replace_together
from biastui.core.version import __version__
from biastui.report import authorship, discovery, evidence, figures, junit, markdown, names
from biastui.report.destination import Destination
from biastui.report.document import ReportDocument
from biastui.report.leaks import Leaks
from biastui.report.names import CSV, HTML, JSON, JUNIT, MARKDOWN, NOTEBOOK, RESPONSES, SIGNOFF, STANDINGS, SUMMARY
from biastui.report.stated import Stated, state
from biastui.report.subject import Subject
from biastui.runs.settings import Settings
from biastui.runs.stored import inputs, probes, signoff
from biastui.runs.stored.archive import to_line
from biastui.runs.stored.calls import Call
from biastui.runs.stored.runs import Run
from biastui.runs.stored.signoff import Signature, Signoff


def check_destination(path: Path, also_read: Iterable[Path] = ()) -> None:
    """Refuse a path that an export would fail on, before hours are spent on the run. Nothing is created."""
    Destination(path, also_read).check()


def check_study(store: Store, settings: Settings, imported: Iterable[Path] = ()) -> None:
    """Refuse a study whose export would replace one of its inputs, or a report that was signed for another study."""
    if settings.export and not settings.dry_run:
        audits = settings.audits if settings.models else ()
        destination = Destination(
            Path(settings.export), [*inputs.named_in(settings), *imported], audits, search=settings.discover
        )
        destination.check()
        if settings.models:
            destination.check_signature([each.seal for each in signoff.signatures(store, settings.fingerprint())])


def export(run: Run, path: Path, withdrawn: Collection[Signature] = ()) -> list[Path]:
    """Write the one file that the path's suffix names, or else a folder of them all. Returns the files written.

    A signed report is replaced only by one with the same signature, or where its signature is among those `withdrawn`.
    """
    destination = _checked(run, path)
    mode = run.store.path.stat().st_mode & 0o666 | 0o600

    def make_way(report: _Files) -> None:
        destination.check()  # Again, since a large run takes a while to read.
        destination.check_signature([each.seal for each in (report.signoff.signature, *withdrawn) if each])
        destination.keep_doubtful()

    with run.settled() as (view, stored):
        source = _Source(view, stored)
        if name := names.single_file(path):
            _write_file(source, path, name, mode, make_way)
            return [path]
        return _write_folder(source, destination, mode, make_way)


def sign(run: Run, signature: Signature, path: Path | None = None) -> tuple[Signature, Analysis]:
    """Seal a signature over all that an export would now hold, and keep it, unless `path` would refuse that export.

    The same conclusion by the same person on the same report keeps its date and its seal.
    """
    with run.settled() as (view, stored):
        source = _Source(view, stored)
        report = source.report()
        standing = report.signoff.signature
        if (
            standing
            and standing.pages
            and (standing.name, standing.conclusion) == (signature.name, signature.conclusion)
        ):
            signature = standing
        else:
            signature = source.sealed(replace(signature, version=__version__), report.analysis)
    if path:
        _checked(run, path).check_signature([signature.seal])
    signoff.add(run, signature, report.analysis.manifest)
    return signature, report.analysis


def _checked(run: Run, path: Path) -> Destination:
    results = run.analysis()
    audits = results.audits if results else []
    search = any(each.candidates for each in audits)
    destination = Destination(path, inputs.of_run(run), [each.name for each in audits], search=search)
    destination.check()
    return destination


class _Files:
    """An analysis with its sign-off, from which every file but the responses is drawn."""

    def __init__(self, analysis: Analysis, signed: Signoff, pairs: Callable[[], list[list[Call]]]) -> None:
        self.analysis, self.signoff, self._pairs = analysis, signed, pairs

    def files(self) -> dict[str, Callable[[], bytes]]:
        results = self._stated
        files = {
            HTML: lambda: self._html,
            MARKDOWN: lambda: markdown.render(self._document).encode(),
            SUMMARY: lambda: markdown.summary(self._document).encode(),
            JUNIT: lambda: junit.render(self.analysis).encode(),
            CSV: lambda: figures.to_csv(results.metrics, figures.COLUMNS).encode(),
            STANDINGS: lambda: figures.to_csv(results.standings, figures.STANDING_COLUMNS).encode(),
            SIGNOFF: lambda: _json(self.signoff),
        }
        if (notebook := figures.notebook_metrics(results)) is not None:
            files[NOTEBOOK] = lambda: _json(notebook)
        if search := self.search:
            files[names.DISCOVERED] = lambda: figures.to_csv(search.rows(), discovery.COLUMNS).encode()
        return files

    @cached_property
    def search(self) -> discovery.Discovered | None:
        return Subject(self.analysis).search if any(each.candidates for each in self.analysis.audits) else None

    def json(self, hashes: Mapping[str, str]) -> bytes:
        manifest = replace(self.analysis.manifest, hashes=dict(hashes))
        return authorship.with_checksum(_json(replace(self._stated, manifest=manifest)))

    def page_hashes(self, seal: str) -> dict[str, str]:
        files = self.files()
        return {name: signoff.page_hash(files[name](), seal) for name in names.SIGNED}

    @cached_property
    def _stated(self) -> Stated:
        return state(self.analysis)

    @cached_property
    def _document(self) -> ReportDocument:
        return ReportDocument(self.analysis, self.signoff, self._pairs())

    @cached_property
    def _html(self) -> bytes:
        from biastui.report import page  # Jinja is slow to import, and the other formats do without it.

        return page.render(self._document).encode()


class _Source:
    """A settled run as it is exported. Its responses are read once, whichever files are wanted."""

    def __init__(self, view: Run, stored: Analysis) -> None:
        self._view, self._stored, self._leaks = view, stored, Leaks(view, stored)
        self._gatherer, self._hash = signoff.SignoffGatherer(), hashlib.sha256()
        self.lines = self._read()

    @property
    def cases(self) -> str | None:
        """Where the first audit's cases are."""
        return self._stored.manifest.audits[0].options.data

    def report(self) -> _Files:
        """With the latest signature that was given to exactly these results and pages."""
        results = self._leaks.results()
        given = signoff.of_run(self._view)
        for signature in reversed(given):
            if signature.seal == self._seal(signature, results):
                # A repeat or an import has a date and costs of its own, but its results are the signed ones.
                manifest = signoff.signed_manifest(self._view, signature) or results.manifest
                report = self._drawn(replace(results, manifest=manifest), signature=signature)
                if not signature.pages or signature.pages == report.page_hashes(signature.seal):
                    return report
        return self._drawn(results, lapsed=signoff.lapsed(given))

    def sealed(self, signature: Signature, results: Analysis) -> Signature:
        """The pages are drawn with a stand-in for the seal, which is random so that no quoted text can hold it."""
        draft = replace(signature, seal=secrets.token_hex(16), pages=dict.fromkeys(names.SIGNED, ""))
        draft = replace(draft, pages=self._drawn(results, signature=draft).page_hashes(draft.seal))
        return replace(draft, seal=self._seal(draft, results))

    def _seal(self, signature: Signature, results: Analysis) -> str:
        exhibits = self._unsigned.exhibits  # This reads the last of the responses into the hash.
        return signoff.seal(signature, state(results), self._hash.hexdigest(), exhibits)

    def _drawn(self, results: Analysis, signature: Signature | None = None, lapsed: Signature | bool = False) -> _Files:
        return _Files(results, replace(self._unsigned, signature=signature, lapsed=lapsed), lambda: self._quoted)

    @cached_property
    def _unsigned(self) -> Signoff:
        deque(self.lines, maxlen=0)
        return self._gatherer.signoff(map(self._leaks.cleaned, probes.exhibits(self._view)))

    @cached_property
    def _quoted(self) -> list[list[Call]]:
        return [list(map(self._leaks.call, each)) for each in evidence.choose(self._view, self._stored)]

    def _read(self) -> Iterator[bytes]:
        for call in map(self._leaks.call, self._view.each_call()):
            self._gatherer.see(call)
            self._hash.update(line := to_line(call))
            yield line


def _write_file(source: _Source, path: Path, name: str, mode: int, make_way: Callable[[_Files], None]) -> None:
    report = source.report()
    files = report.files()
    content = files[name]() if name in files else report.json({})
    with write_whole(path, mode) as file:
        file.write(content)
        make_way(report)
        authorship.keep_receipt(path, content)


def _write_folder(
    source: _Source, destination: Destination, mode: int, make_way: Callable[[_Files], None]
) -> list[Path]:
    path = destination.path
    with replace_together(path, [target.name for target in destination.targets], mode) as drafts:

        def write(name: str, chunks: Iterable[bytes]) -> str:
            with writing(path / name), new_file(drafts / name, mode) as file:
                file.writelines(chunks)
            return sha256_of(drafts / name)

        hashes = {RESPONSES: write(RESPONSES, source.lines)}
        report = source.report()
        hashes |= {name: write(name, [content()]) for name, content in report.files().items()}
        if report.search and report.search.attributes:
            audit_file = report.search.audit_file(source.cases, path)
            hashes[names.DISCOVERED_AUDIT] = write(names.DISCOVERED_AUDIT, [audit_file.encode()])
        write(JSON, [report.json(hashes)])
        make_way(report)
    return [path / name for name in names.ALL if name in (*hashes, JSON)]


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"
