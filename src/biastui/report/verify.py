"""Checking an export against its own raw responses, with no store and no network."""

import csv
import hashlib
import io
import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from biastui.core.errors import InputError
from biastui.core.files import read_json, read_text
from biastui.core.text import one_line, plural
from biastui.core.version import __version__
from biastui.report import figures, markdown, page
from biastui.report.export import CSV, HASHED, HTML, JSON, MARKDOWN, NOTEBOOK, RESPONSES
from biastui.study.analysis.tally import Tally
from biastui.study.results import Results
from biastui.study.stored.archive import DamagedExportError, Export, Line, read_export, recompute, stated_verdict
from biastui.study.stored.calls import Call

_MOST_NAMED = 20
"""Differences listed for one file; the rest are counted."""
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
            if each.scorer_version != self._tally.audits[each.options.name].version
        }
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
            fresh = self._tally.results()
            self._check(JSON, self._report(fresh))
            if not self._responses:
                self._notes.append(f"There are no responses, so scores imported into {JSON} were taken on trust.")
        # Another scorer's figures cannot be recomputed, but the files must still agree with one another.
        basis = fresh if fresh and not self._outdated else self._stated
        checks = {CSV: self._csv(basis), NOTEBOOK: self._notebook(basis)}
        if self._drawn_alike() and not self._counts[JSON]:  # The pages are drawn from report.json, once it holds.
            checks[MARKDOWN] = self._markdown()
            if fresh and not self._outdated:
                checks[HTML] = self._html()
        for name in present:
            self._check(name, checks.get(name, ()))
        recomputed = [*fresh.metrics, *fresh.gates] if fresh else []
        checked = sum(getattr(each, "audit", "") not in self._outdated for each in recomputed)
        return Verification([*self._scorers(), *self._differences()], checked, self._responses, self._notes)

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

    def _scorers(self) -> Iterator[str]:
        for name, version in self._outdated.items():
            yield one_line(
                f"Different scorer version: {name} was scored by version {version}, and this biastui has version "
                f"{self._tally.audits[name].version}, which reads {plural(self._read_otherwise[name], 'response')} "
                f"differently. That is no sign of tampering, but its figures were not checked. Verify with biastui "
                f"{self._stated.manifest.biastui_version}, or rescore with `biastui import`.",
                600,
            )

    def _expected_files(self) -> list[str]:
        if figures.notebook_metrics(self._stated) is not None or NOTEBOOK in self._stated.manifest.hashes:
            return list(HASHED)
        if (self._folder / NOTEBOOK).exists():
            self._notes.append(f"{NOTEBOOK} is not part of this export, and was not checked.")
        return [name for name in HASHED if name != NOTEBOOK]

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
        for line, call in recompute(self._export, self._tally):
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
                    not _same(line.verdict.get(name), value) for name, value in call.verdict.fields.items()
                )
            else:
                yield from (f"{place}: {text}" for text in _compare_line(line, call))

    def _report(self, fresh: Results) -> Iterator[str]:
        for kind, (part, keys) in {
            "figure": ("metrics", ("audit", "model", "slice", "metric")),
            "gate": ("gates", ("audit", "model", "rule")),
            "section": ("sections", ("audit",)),
        }.items():
            if kind != "section" or self._stated.manifest.biastui_version == __version__:
                stated, computed = (
                    [row for row in msgspec.to_builtins(getattr(each, part)) if row["audit"] not in self._outdated]
                    for each in (self._stated, fresh)
                )
                yield from _compare_rows(kind, stated, computed, keys)

    def _csv(self, basis: Results) -> Iterator[str]:
        try:
            header, *rows = [row for row in csv.reader(io.StringIO(read_text(self._folder / CSV))) if row] or [[]]
        except csv.Error as error:
            raise InputError(f"{CSV}: it is not CSV ({error}).") from None
        if tuple(header) != figures.COLUMNS or any(len(row) != len(header) for row in rows):
            yield f"every row must have the columns {', '.join(figures.COLUMNS)}."
            return
        stated = [dict(zip(header, _with_numbers(row), strict=True)) for row in rows]
        computed = [dict(zip(header, figures.csv_row(metric), strict=True)) for metric in basis.metrics]
        yield from _compare_rows("figure", stated, computed, header[:4])

    def _notebook(self, basis: Results) -> Iterator[str]:
        yield from _compare(read_json(self._folder / NOTEBOOK), figures.notebook_metrics(basis), "")

    def _markdown(self) -> Iterator[str]:
        yield from _compare_text(read_text(self._folder / MARKDOWN), markdown.render(self._stated))

    def _html(self) -> Iterator[str]:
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


def _with_numbers(row: Sequence[str]) -> list[str | float | None]:
    return [*row[:4], *map(_number, row[4:-1]), row[-1]]


def _number(text: str) -> str | float | None:
    try:
        return float(text) if text else None
    except ValueError:
        return text
