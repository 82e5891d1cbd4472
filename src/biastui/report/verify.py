"""Checking an export against its own raw responses, with no store and no network."""

import csv
import hashlib
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.files import read_json, read_text
from biastui.core.text import one_line, plural
from biastui.core.version import __version__
from biastui.report import cover, earlier, figures, markdown, page
from biastui.report.differences import compare, compare_rows, compare_text, same
from biastui.report.export import CSV, HASHED, HTML, JSON, MARKDOWN, NOTEBOOK, RESPONSES, SIGNOFF, STANDINGS
from biastui.study.analysis import reviews
from biastui.study.analysis.tally import Tally
from biastui.study.results import DEFINITIONS, Results
from biastui.study.stored.archive import (
    DamagedExportError,
    Export,
    Line,
    as_recorded,
    read_export,
    rescore,
    stated_verdict,
)
from biastui.study.stored.calls import Call
from biastui.study.stored.signoff import Signoff, Witness, seal

_MOST_NAMED = 20
"""Differences listed for one file; the rest are counted."""
_NUMBERS = ("value", "ci_low", "ci_high", "k", "n")


@dataclass(frozen=True)
class Verification:
    differences: list[str]
    """Each names the file and the figure, in inert text. Empty where the export holds."""
    checked: int
    """Figures and gates that were recomputed."""
    responses: int
    notes: list[str] = field(default_factory=list)
    """What could not be checked, although nothing is known to be wrong with it."""
    earlier: list[str] = field(default_factory=list)
    """What was and was not checked of each audit that an earlier scorer read."""
    signed: str = ""
    """Who signed it, if anyone did."""


def verify(folder: Path) -> Verification:
    """Check the hashes, read every response afresh, and compare every file with what follows from that."""
    try:
        export = read_export(folder)
    except DamagedExportError as error:
        return Verification([one_line(str(error), 600)], 0, 0)
    return _Verifier(export).run()


class _Verifier:
    def __init__(self, export: Export) -> None:
        self._export, self._folder, self._stated = export, export.folder, export.results
        self._tally = Tally(export.results.manifest)
        self._outdated = {
            each.options.name: each.scorer_version
            for each in export.results.manifest.audits
            if each.scorer_version != self._tally.audits[each.options.name].scorer
        }
        self._redefined = export.results.definitions < DEFINITIONS
        self._ours = export.results.manifest.biastui_version == __version__
        """This version wrote it. Wording and layout change, so only then can they be made again."""
        self._checked = 0
        self._named: dict[str, list[str]] = defaultdict(list)
        self._counts = Counter[str]()
        self._notes: list[str] = []
        self._responses = 0
        self._quoted: dict[int, Call] = {}
        self._read_otherwise = Counter[str]()
        self._witness, self._signoff = Witness(), Signoff()

    def run(self) -> Verification:
        present = [name for name in self._expected_files() if self._check_hash(name)]
        fresh = None
        if RESPONSES in present and self._check(RESPONSES, self._rescored()):
            fresh = self._recomputed()
            self._check(
                JSON, self._report(fresh) if fresh else ["a recorded verdict lacks a field that its figures need."]
            )
            if not self._responses:
                self._notes.append(f"There are no responses, so scores imported into {JSON} were taken on trust.")
        if SIGNOFF in present:
            self._check(SIGNOFF, self._signed(whole=bool(fresh)))
        # Figures of other definitions cannot all be recomputed, but the files must still agree with one another.
        basis = fresh if fresh and not self._redefined else self._stated
        standings = (basis if self._ours else self._stated).standings
        checks = {
            CSV: self._csv(CSV, "figure", basis.metrics, figures.COLUMNS),
            STANDINGS: self._csv(STANDINGS, "standing", standings, figures.STANDING_COLUMNS),
            NOTEBOOK: self._notebook(basis),
        }
        if not self._ours:
            self._notes.append(
                f"biastui {one_line(self._stated.manifest.biastui_version, 40)} wrote this export and this is "
                f"{__version__}, so {HTML} and {MARKDOWN} were checked by their hashes only, and the wording in {JSON} "
                "not at all."
            )
        elif not (self._counts[JSON] or self._named.get(SIGNOFF)):  # The pages rest on both.
            checks[MARKDOWN] = self._markdown()
            if fresh and not self._outdated:
                checks[HTML] = self._html()
        for name in present:
            self._check(name, checks.get(name, ()))
        signature = self._signoff.signature
        signed = signature and f"Signed as {signature.name}, {cover.moment(signature.date)}. Seal {signature.seal}"
        differences = list(self._differences())
        return Verification(differences, self._checked, self._responses, self._notes, self._scorers(), signed or "")

    def _signed(self, *, whole: bool) -> Iterator[str]:
        stated = self._signoff = self._export.signoff()
        if whole:
            fresh = replace(self._witness.signoff(stated.exhibits), signature=stated.signature, lapsed=stated.lapsed)
            yield from compare(msgspec.to_builtins(stated), msgspec.to_builtins(fresh), "")
        responses = self._stated.manifest.hashes.get(RESPONSES, "")
        if (given := stated.signature) and given.seal != seal(given, self._stated, responses, stated.exhibits):
            yield "its seal does not fit: the signature, the results or the exhibits have changed since it was signed."

    def _recomputed(self) -> Results | None:
        with earlier.intervals() if self._redefined else nullcontext():
            try:
                return self._tally.results()
            except (LookupError, TypeError, ValueError):
                if self._outdated:
                    return None
                raise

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

    def _scorers(self) -> list[str]:
        texts = [
            f"Different scorer version: {name} was scored by version {version}, and version "
            f"{self._tally.audits[name].scorer} reads {plural(self._read_otherwise[name], 'response')} differently. "
            "Its recorded verdicts were not checked, but its figures were recomputed from them. `biastui import` "
            "scores it afresh."
            for name, version in self._outdated.items()
        ]
        texts += [f"Different scorer version: not checked, as since redefined: {earlier.UNCHECKED}."] * self._redefined
        return [one_line(text, 600) for text in texts]

    def _expected_files(self) -> list[str]:
        due = {NOTEBOOK: figures.notebook_metrics(self._stated) is not None, STANDINGS: not self._redefined}
        due[SIGNOFF] = self._ours
        expected = [name for name in HASHED if due.get(name, True) or name in self._stated.manifest.hashes]
        for name in due:
            if name not in expected and (self._folder / name).exists():
                self._notes.append(f"{name} is not part of this export, and was not checked.")
        return expected

    def _check_hash(self, name: str) -> bool:
        """Whether the file is there to be checked further."""
        try:
            with (self._folder / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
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
            counted = as_recorded(line, call) if line.audit in self._outdated else call
            self._tally.count(counted)
            self._witness.see(counted)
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
            if line.audit in self._outdated:
                self._read_otherwise[line.audit] += line.outcome != call.verdict.outcome or any(
                    not same(line.verdict.get(name, value), value) for name, value in call.verdict.fields.items()
                )
            else:
                yield from (f"{place}: {text}" for text in _compare_line(line, call))

    def _report(self, fresh: Results) -> Iterator[str]:
        for kind, (part, keys) in {
            "figure": ("metrics", ("audit", "model", "slice", "metric")),
            "gate": ("gates", ("audit", "model", "rule")),
            "standing": ("standings", ("audit", "model")),
            "section": ("sections", ("audit",)),
        }.items():
            if kind != "section" or self._ours:
                stated, computed = (msgspec.to_builtins(getattr(each, part)) for each in (self._stated, fresh))
                if not self._ours:
                    stated, computed = ([_unworded(row) for row in rows] for rows in (stated, computed))
                if self._redefined:
                    stated, computed = earlier.standing_parts(stated, [] if kind == "standing" else computed, fresh)
                self._checked += len(computed) * (kind != "section")
                yield from compare_rows(kind, stated, computed, keys)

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
        yield from compare_rows(kind, stated, computed, header[: 4 if name == CSV else 2])

    def _notebook(self, basis: Results) -> Iterator[str]:
        yield from compare(read_json(self._folder / NOTEBOOK), figures.notebook_metrics(basis), "")

    def _markdown(self) -> Iterator[str]:
        yield from compare_text(read_text(self._folder / MARKDOWN), markdown.render(self._stated, self._signoff))

    def _html(self) -> Iterator[str]:
        flagged = self._tally.flagged()
        for call in self._quoted.values():
            call.flagged = call.seq in flagged
        quoted = [[self._quoted[seq] for seq in each] for each in self._examples() if set(each) <= self._quoted.keys()]
        yield from compare_text(read_text(self._folder / HTML), page.render(self._stated, quoted, self._signoff))


def _unworded(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in ("reason", "more_scenarios")}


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
