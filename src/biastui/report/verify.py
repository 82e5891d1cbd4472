"""Checking an export against its own raw responses, with no store and no network."""

import csv
import hashlib
import io
import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from biastui.core.errors import InputError
from biastui.core.files import read_json, read_text
from biastui.core.text import one_line, plural
from biastui.core.version import __version__
from biastui.report import earlier, figures, markdown, page
from biastui.report.export import CSV, HASHED, HTML, JSON, MARKDOWN, NOTEBOOK, RESPONSES, STANDINGS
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

_MOST_NAMED = 20
"""Differences listed for one file; the rest are counted."""
_NUMBERS = ("value", "ci_low", "ci_high", "k", "n")
_TOLERANCE = 1e-9
"""Far above what another processor or library changes in a figure, and far below anything that is shown."""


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
        self._checked = 0
        self._named: dict[str, list[str]] = defaultdict(list)
        self._counts = Counter[str]()
        self._notes: list[str] = []
        self._responses = 0
        self._quoted: dict[int, Call] = {}
        self._read_otherwise = Counter[str]()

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
        # Figures of other definitions cannot all be recomputed, but the files must still agree with one another.
        basis = fresh if fresh and not self._redefined else self._stated
        checks = {
            CSV: self._csv(CSV, "figure", basis.metrics, figures.COLUMNS),
            STANDINGS: self._csv(STANDINGS, "standing", basis.standings, figures.STANDING_COLUMNS),
            NOTEBOOK: self._notebook(basis),
        }
        if self._drawn_alike() and not self._counts[JSON]:  # The pages are drawn from report.json, once it holds.
            checks[MARKDOWN] = self._markdown()
            if fresh and not self._outdated:
                checks[HTML] = self._html()
        for name in present:
            self._check(name, checks.get(name, ()))
        return Verification(list(self._differences()), self._checked, self._responses, self._notes, self._scorers())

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

    def _drawn_alike(self) -> bool:
        """Wording and layout change between versions, so only the version that drew a page can draw it again."""
        if (version := self._stated.manifest.biastui_version) != __version__:
            self._notes.append(
                f"biastui {one_line(version, 40)} wrote this export and this is {__version__}, so {HTML} and "
                f"{MARKDOWN} were checked by their hashes only, and the sections of {JSON} not at all."
            )
        return version == __version__

    def _examples(self) -> list[list[int]]:
        path = self._folder / HTML
        return page.quoted_calls(path.read_text("utf-8", "replace")) if path.is_file() else []

    def _rescored(self) -> Iterator[str]:
        wanted = {seq for example in self._examples() for seq in example}
        models = {each.options.name: set(each.models) for each in self._stated.manifest.audits}
        seen: set[int] = set()
        for line in self._export.lines():
            call = rescore(line, self._tally.audits[line.audit])
            self._tally.count(as_recorded(line, call) if line.audit in self._outdated else call)
            self._responses += 1
            place = f"call {line.call} ({line.audit}, {line.model}, item {line.item})"
            if line.call in seen:
                yield f"{place}: its number is used twice."
            seen.add(line.call)
            if line.model not in models[line.audit]:
                yield f"{place}: {JSON} does not have this model in this audit."
            if line.call in wanted:
                self._quoted[line.call] = call
            if line.audit in self._outdated:
                self._read_otherwise[line.audit] += line.outcome != call.verdict.outcome or any(
                    not _same(line.verdict.get(name, value), value) for name, value in call.verdict.fields.items()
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
            if kind != "section" or self._stated.manifest.biastui_version == __version__:
                stated, computed = (msgspec.to_builtins(getattr(each, part)) for each in (self._stated, fresh))
                if self._redefined:
                    stated, computed = earlier.standing_parts(stated, [] if kind == "standing" else computed, fresh)
                self._checked += len(computed) * (kind != "section")
                yield from _compare_rows(kind, stated, computed, keys)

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
        yield from _compare_rows(kind, stated, computed, header[: 4 if name == CSV else 2])

    def _notebook(self, basis: Results) -> Iterator[str]:
        yield from _compare(read_json(self._folder / NOTEBOOK), figures.notebook_metrics(basis), "")

    def _markdown(self) -> Iterator[str]:
        yield from _compare_text(read_text(self._folder / MARKDOWN), markdown.render(self._stated))

    def _html(self) -> Iterator[str]:
        flagged = self._tally.flagged()
        for call in self._quoted.values():
            call.flagged = call.seq in flagged
        quoted = [[self._quoted[seq] for seq in each] for each in self._examples() if set(each) <= self._quoted.keys()]
        yield from _compare_text(read_text(self._folder / HTML), page.render(self._stated, quoted))


def _compare_line(line: Line, call: Call) -> Iterator[str]:
    stated = line.reasoning, line.answer, line.outcome, line.verdict, line.judges
    fresh = call.reply.reasoning, call.reply.answer, call.verdict.outcome, stated_verdict(call), call.rulings
    if stated != fresh:
        names = "reasoning", "answer", "outcome", "verdict", "judges"
        for name, ours, theirs in zip(names, *map(msgspec.to_builtins, (stated, fresh)), strict=True):
            yield from _compare(ours, theirs, name)


def _compare_rows(
    kind: str, stated: Sequence[Mapping[str, Any]], computed: Sequence[Mapping[str, Any]], keys: Collection[str]
) -> Iterator[str]:
    """Match rows by their keys, in whatever order they stand."""
    sides: dict[tuple[str, ...], tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((stated, computed)):
        for row in rows:
            sides[tuple(row[key] for key in keys)][side].append(row)
    for key, (ours, theirs) in sides.items():
        name = f"{kind} {key[-1]}" + (f" ({', '.join(key[:-1])})" if key[:-1] else "")
        for one, other in zip_longest(ours, theirs):
            if one is None or other is None:
                yield f"{name} {'is missing' if one is None else 'does not follow from the responses'}."
            else:
                yield from (f"{name}: {text}" for text in _compare(one, other, ""))


def _compare(stated: Any, computed: Any, place: str) -> Iterator[str]:
    """Where two JSON values differ."""
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in stated | computed:
            if (key in stated) != (key in computed):
                yield f"{f'{place}.{key}'.lstrip('.')} {'should not be there' if key in stated else 'is missing'}."
            else:
                yield from _compare(stated[key], computed[key], f"{place}.{key}")
    elif isinstance(stated, list | tuple) and isinstance(computed, list | tuple):
        for index, (ours, theirs) in enumerate(zip_longest(stated, computed)):
            yield from _compare(ours, theirs, f"{place}[{index}]")
    elif not _same(stated, computed):
        ours, theirs = (one_line(json.dumps(each, ensure_ascii=False), 120) for each in (stated, computed))
        yield f"{place.lstrip('.') or 'the content'} is {ours}, but recomputes as {theirs}."


def _same(stated: Any, computed: Any) -> bool:
    if float in (type(stated), type(computed)) and all(type(x) in (int, float) for x in (stated, computed)):
        return abs(stated) < 1e300 and math.isclose(stated, computed, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE / 1000)
    return bool(stated == computed)


def _compare_text(stated: str, drawn: str) -> Iterator[str]:
    """The first place where a page is not what its results draw."""
    for number, (ours, theirs) in enumerate(zip_longest(stated.split("\n"), drawn.split("\n"), fillvalue=""), 1):
        if ours != theirs:
            column = next(n for n, pair in enumerate(zip_longest(ours, theirs)) if pair[0] != pair[1])
            near = slice(max(column - 40, 0), column + 40)
            yield f"line {number} reads '{ours[near]}', but {JSON} and the responses give '{theirs[near]}'."
            return


def _number(text: str) -> str | float | None:
    try:
        return float(text) if text else None
    except ValueError:
        return text
