"""Checking an export against its own raw responses, with no store and no network."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.analysis import reviews
from biastui.analysis.summary import Analysis
from biastui.analysis.tally import Tally
from biastui.core.errors import InputError
from biastui.core.files import read_json, read_text, sha256_of
from biastui.core.text import one_line, plural
from biastui.core.version import __version__
from biastui.report import discovery, figures, junit, markdown, page, provenance, signing
from biastui.report.authorship import seal_on
from biastui.report.differences import RECOMPUTED, compare, compare_rows, compare_text
from biastui.report.document import ReportDocument
from biastui.report.findings import LABELS
from biastui.report.names import (
    CSV,
    DISCOVERED,
    DISCOVERED_AUDIT,
    HASHED,
    HTML,
    JSON,
    JUNIT,
    MARKDOWN,
    NOTEBOOK,
    PAGES,
    RESPONSES,
    SIGNED,
    SIGNOFF,
    STANDINGS,
    SUMMARY,
)
from biastui.report.stated import Stated, state
from biastui.runs.privacy import public_results
from biastui.runs.stored.archive import DamagedExportError, Export, Line, read_export, rescore, stated_verdict
from biastui.runs.stored.calls import Call
from biastui.runs.stored.signoff import Signature, Signoff, SignoffGatherer, page_hash, seal

_MOST_NAMED = 20
"""Differences listed for one file; the rest are counted."""
_NUMBERS = ("value", "ci_low", "ci_high", "k", "n")


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]


_THIS_RELEASE = _release(__version__)


@dataclass(frozen=True)
class Verification:
    differences: list[str]
    """Each names the file and the figure, in inert text. Empty where the export holds."""
    checked: int = 0
    """Figures and gates that were recomputed."""
    responses: int = 0
    notes: list[str] = field(default_factory=list)
    """What could not be checked, although nothing is known to be wrong with it."""
    earlier: list[str] = field(default_factory=list)
    """Why nothing was recomputed, where nothing was."""
    later: bool = False
    """It claims a later version than this one, which therefore cannot vouch for it."""
    results: list[str] = field(default_factory=list)
    """Each standing and gate, in a line."""
    signature: Signature | None = None

    @property
    def signed(self) -> str:
        given = self.signature
        return f"Signed as {given.name}, {signing.moment(given.date)}. Checksum {given.seal}" if given else ""


def verify(folder: Path) -> Verification:
    """Check the hashes, read every response afresh, and compare every file with what follows from that."""
    try:
        export = read_export(folder)
    except DamagedExportError as error:
        return Verification([one_line(str(error), 600)])
    return _Verifier(export).run()


class _Verifier:
    def __init__(self, export: Export) -> None:
        self._export, self._folder = export, export.folder
        self._stated = msgspec.convert(export.results, Stated, from_attributes=True)
        self._ours = export.results.manifest.biastui_version == __version__
        self._not_recomputed = list(self._why_not_recomputed())
        self._checked = 0
        self._named: dict[str, list[str]] = defaultdict(list)
        self._counts = Counter[str]()
        self._notes: list[str] = []
        self._responses = 0
        self._quoted: dict[int, Call] = {}
        self._gatherer, self._signoff = SignoffGatherer(), Signoff()

    def run(self) -> Verification:
        present = [name for name in self._expected_files() if self._check_hash(name)]
        fresh = None if self._not_recomputed or RESPONSES not in present else self._recomputed()
        if SIGNOFF in present:
            self._check(SIGNOFF, self._signed(whole=bool(fresh)))
        if self._not_recomputed:
            self._check(JSON, self._p_values())
        basis = fresh or self._stated  # Figures that cannot be recomputed must still agree from file to file.
        checks = {
            CSV: self._csv(CSV, "metric", basis.metrics, figures.COLUMNS),
            STANDINGS: self._csv(STANDINGS, "result", basis.standings, figures.STANDING_COLUMNS),
            NOTEBOOK: self._notebook(basis),
        }
        if fresh and not (self._named.get(JSON) or self._named.get(SIGNOFF)):  # The pages rest on both.
            checks |= self._redrawn()
        for name in present:
            self._check(name, checks.get(name, ()))
            self._check(name, self._as_signed(name))
        return Verification(
            differences=list(self._differences()),
            checked=self._checked,
            responses=self._responses,
            notes=self._notes,
            earlier=[one_line(text, 600) for text in self._not_recomputed],
            later=_release(self._stated.manifest.biastui_version) > _THIS_RELEASE,
            results=[one_line(text, 600) for text in self._results(recomputed=bool(fresh))],
            signature=self._signoff.signature,
        )

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self._stated.manifest)

    @cached_property
    def _analysis(self) -> Analysis:
        """Ask for it only once every response is counted."""
        return public_results(self._tally.analysis())

    def _why_not_recomputed(self) -> Iterator[str]:
        """Only the code that made an export can make its figures and its wording again."""
        manifest = self._stated.manifest
        if not self._ours:
            yield f"biastui {one_line(manifest.biastui_version, 40)} made these results, and this is {__version__}."
            return
        for audit in manifest.audits:
            name, scorer = audit.options.name, self._tally.audits[audit.options.name].scorer
            if audit.scorer_version != scorer:
                yield f"{name} was scored by version {audit.scorer_version} of its scorer, and this is {scorer}."

    def _recomputed(self) -> Stated | None:
        if not self._check(RESPONSES, self._rescored()):
            return None
        fresh = state(self._analysis)
        self._check(JSON, self._report(fresh))
        if not self._responses:
            self._notes.append(f"There are no responses, so scores imported into {JSON} were taken on trust.")
        return fresh

    def _signed(self, *, whole: bool) -> Iterator[str]:
        stated = self._signoff = self._export.signoff()
        if whole:
            fresh = replace(self._gatherer.signoff(stated.exhibits), signature=stated.signature, lapsed=stated.lapsed)
            yield from compare(msgspec.to_builtins(stated), msgspec.to_builtins(fresh), "")
        responses = self._stated.manifest.hashes.get(RESPONSES, "")
        if (given := stated.signature) and given.seal != seal(given, self._stated, responses, stated.exhibits):
            yield "its checksum does not fit: the signature, results or attachments have changed since it was signed."

    def _as_signed(self, name: str) -> Iterator[str]:
        given = self._signoff.signature
        if name not in SIGNED or self._named.get(SIGNOFF):
            return
        if given and given.pages:
            if given.pages.get(name) != page_hash((self._folder / name).read_bytes(), given.seal):
                yield "it is not the page that was signed."
        elif name in PAGES and seal_on(self._folder / name) != (given.seal if given else None):
            yield f"the checksum that it shows is not the one in {SIGNOFF}."

    def _results(self, *, recomputed: bool) -> Iterator[str]:
        """Only words that were recomputed or sealed, since any others may have been edited."""
        given = self._signoff.signature
        for each in self._stated.standings:
            said = each.text if recomputed or (given and given.pages) else f"{LABELS[each.standing]}."
            yield f"{each.model} on {each.audit}: {said}"
        for gate in self._stated.gates:
            yield f"Gate {gate.rule} for {gate.model} on {gate.audit}: {gate.decision}."
        if not self._stated.manifest.complete:
            yield f"{provenance.INCOMPLETE}."

    def _check(self, name: str, differences: Iterable[str]) -> bool:
        """Record a file's differences. False where it could not be read to its end."""
        try:
            for text in differences:
                self._counts[name] += 1
                if self._counts[name] <= _MOST_NAMED:
                    self._named[name].append(f"{name}: {text}")
        except InputError as error:
            self._named[name].append(str(error))
            return False
        return True

    def _differences(self) -> Iterator[str]:
        for name, texts in self._named.items():
            yield from (one_line(text, 600) for text in texts)
            if self._counts[name] > _MOST_NAMED:
                yield f"{name}: and {plural(self._counts[name] - _MOST_NAMED, 'more difference')}."

    def _expected_files(self) -> list[str]:
        notebook = figures.notebook_metrics(self._stated) is not None
        due = {NOTEBOOK: notebook, STANDINGS: bool(self._stated.standings)}
        due |= {DISCOVERED: bool(self._stated.manifest.settings.get("discover")), DISCOVERED_AUDIT: False}
        due |= dict.fromkeys((SIGNOFF, SUMMARY, JUNIT), self._ours)
        expected = [name for name in HASHED if due.get(name, True) or name in self._stated.manifest.hashes]
        for name in due:
            if name not in expected and (self._folder / name).exists():
                self._notes.append(f"{name} is not part of this export, and was not checked.")
        return expected

    def _check_hash(self, name: str) -> bool:
        """Whether the file is there to be checked further."""
        try:
            digest = sha256_of(self._folder / name)
        except OSError as error:
            self._check(name, [f"it cannot be read ({error.strerror})."])
            return False
        if name not in self._stated.manifest.hashes:
            self._check(name, [f"{JSON} has no hash for it, so they were not exported together."])
        elif digest != self._stated.manifest.hashes[name]:
            self._check(name, [f"it has changed since the export: its SHA-256 is not the one in {JSON}."])
        return True

    def _examples(self) -> list[list[int]]:
        path = self._folder / HTML
        return page.quoted_calls(path.read_text("utf-8", "replace")) if path.is_file() else []

    def _rescored(self) -> Iterator[str]:
        wanted = {seq for example in self._examples() for seq in example}
        models = {each.options.name: set(each.models) for each in self._stated.manifest.audits}
        seen: set[int] = set()
        for line in self._export.lines():
            call = rescore(line, self._tally.audits[line.audit])
            self._tally.count(call.audit.name, call.record)
            self._gatherer.see(call)
            self._responses += 1
            place = f"call {line.call} ({line.audit}, {line.model}, item {line.item})"
            if line.call in seen:
                yield f"{place}: its number is used twice."
            seen.add(line.call)
            if line.model not in models[line.audit]:
                yield f"{place}: {JSON} does not have this model in this audit."
            if line.review and line.review.trail and line.review != reviews.counting(line.review.trail):
                yield f"{place}: its review is not the one that follows from its trail."
            if line.call in wanted:
                self._quoted[line.call] = call
            yield from (f"{place}: {text}" for text in _compare_line(line, call))

    def _report(self, fresh: Stated) -> Iterator[str]:
        for kind, (part, keys) in {
            "metric": ("metrics", ("audit", "model", "slice", "metric")),
            "gate": ("gates", ("audit", "model", "rule")),
            "result": ("standings", ("audit", "model")),
            "section": ("sections", ("audit",)),
        }.items():
            stated, computed = (msgspec.to_builtins(getattr(each, part)) for each in (self._stated, fresh))
            if kind != "section":
                self._checked += len(computed)
            yield from compare_rows(kind, stated, computed, keys)

    def _p_values(self) -> Iterator[str]:
        """metrics.csv has no column for a p value, which is therefore checked against the row that it has there."""
        rows = {(each.audit, *each.key): each.value for each in self._stated.metrics}
        for each in self._stated.metrics:
            for name, p in (("p", each.p), ("p_holm", each.p_holm)):
                row = rows.get((each.audit, each.model, f"{each.metric}_{name}", each.slice))
                if p is not None and row is not None and p != row:
                    place = f"{each.metric} ({each.audit}, {each.model}, {each.slice})"
                    yield f"metric {place}: {name} is {p:g}, but {each.metric}_{name} is {row:g}."

    def _csv(self, name: str, kind: str, basis: Sequence[object], columns: Sequence[str]) -> Iterator[str]:
        try:
            header, *rows = [row for row in csv.reader(io.StringIO(read_text(self._folder / name))) if row] or [[]]
        except csv.Error as error:
            raise InputError(f"{name}: it is not CSV ({error}).") from None
        if tuple(header) != columns or any(len(row) != len(header) for row in rows):
            yield f"every row must have the columns {', '.join(columns)}."
            return
        stated = [
            {key: _number(text) if key in _NUMBERS else text for key, text in zip(header, row, strict=True)}
            for row in rows
        ]
        computed = [dict(zip(header, row, strict=True)) for row in figures.csv_rows(basis, columns)]
        source = f"{JSON} has" if self._not_recomputed else RECOMPUTED
        yield from compare_rows(kind, stated, computed, header[: 4 if name == CSV else 2], source)

    def _notebook(self, basis: Stated) -> Iterator[str]:
        yield from compare(read_json(self._folder / NOTEBOOK), figures.notebook_metrics(basis), "")

    def _redrawn(self) -> dict[str, Iterator[str]]:
        pairs = [[self._quoted[seq] for seq in each] for each in self._examples() if set(each) <= self._quoted.keys()]
        document = ReportDocument(self._analysis, self._signoff, pairs)
        drawn = {HTML: page.render(document), SUMMARY: markdown.summary(document), JUNIT: junit.render(self._analysis)}
        if search := document.subject.search:
            drawn[DISCOVERED] = figures.to_csv(search.rows(), discovery.COLUMNS)
        if (self._folder / HTML).is_file():  # Only the HTML says which pairs are quoted.
            drawn[MARKDOWN] = markdown.render(document)
        return {name: self._as_drawn(name, text) for name, text in drawn.items()}

    def _as_drawn(self, name: str, text: str) -> Iterator[str]:
        yield from compare_text(read_text(self._folder / name), text)


def _compare_line(line: Line, call: Call) -> Iterator[str]:
    stated = line.reasoning, line.answer, line.outcome, line.verdict, line.judges
    fresh = call.reply.reasoning, call.reply.answer, call.verdict.outcome, stated_verdict(call), call.rulings
    if stated != fresh:
        names = "reasoning", "answer", "outcome", "verdict", "judges"
        for name, ours, theirs in zip(names, *map(msgspec.to_builtins, (stated, fresh)), strict=True):
            yield from compare(ours, theirs, name)


def _number(text: str) -> str | float | None:
    try:
        return float(text) if text else None
    except ValueError:
        return text
