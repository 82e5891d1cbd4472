"""How a run came about: what was asked, what became of the calls, and what did not go as planned."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import astuple

from biastui.analysis.manifest import Manifest, ModelRecord
from biastui.analysis.summary import DEFINITIONS, Analysis
from biastui.analysis.where import Where
from biastui.core.text import plural
from biastui.engine.secrets import public_settings
from biastui.kit import words
from biastui.kit.records import OUTCOMES
from biastui.report.views import Cell, Table

INCOMPLETE = "This run is incomplete"

_FOLDERS = re.compile(r"(?:^|(?<=^py/))(?:/|[A-Za-z]:\\)[^\n]*[/\\](?=[^\n/\\]+\Z)")
"""What comes before a file's name in a whole path, which may name the auditor or the client."""


def calls(analysis: Analysis) -> int:
    return sum(int(m.value or 0) for m in analysis.figures if m.metric == "n_calls" and m.slice == "all")


def shortfalls(analysis: Analysis) -> list[str]:
    """What is missing from an incomplete run; empty for a complete one."""
    if analysis.manifest.complete:
        return []
    failed = Counter[str]()
    for metric in analysis.figures:
        if metric.metric == "n_error" and metric.slice == "all":
            failed[metric.model] += int(metric.value or 0)
    return [
        "Some planned calls have no response. The numbers rest on those that do, and may change when the rest are in.",
        *(f"{model.name} could not be asked: {model.problem}" for model in analysis.manifest.models if model.problem),
        *(f"{model}: {plural(count, 'call')} failed or could not be made." for model, count in failed.items() if count),
    ]


def audit_name(name: str) -> str:
    """As it is typed, unless that holds a word of the code's."""
    return words.group(name) if "/" in name else name


def outdated(analysis: Analysis) -> list[str]:
    """A warning on results that an earlier release stored."""
    text = (
        "These metrics and results follow an earlier release's rules. Run the same command again, or import the "
        "export, to have the stored responses judged by today's."
    )
    return [text] if analysis.definitions < DEFINITIONS else []


def coverage(analysis: Analysis) -> list[Table]:
    """What was asked, what became of the calls and what they took."""
    return [table for table in (_scenarios(analysis), _outcomes(analysis), _usage(analysis)) if table.rows]


def notices(analysis: Analysis) -> list[str]:
    """Whatever did not go as asked. An audit's notes on its data are among its findings."""
    manifest = analysis.manifest
    return [
        *manifest.notes,
        *(f"{model.name}: {notice}" for model in manifest.models for notice in model.notices),
    ]


def provenance(analysis: Analysis) -> dict[str, list[tuple[str, str]]]:
    """Named facts about the run, each audit and each model, under their headings."""
    manifest = analysis.manifest
    facts: dict[str, Mapping[str, Any]] = {
        "Run": {
            "biastui version": manifest.biastui_version,
            "created": manifest.created,
            **public_settings(manifest.settings),
        }
    }
    for audit in manifest.audits:
        facts[f"Audit {audit.options.name}"] = {
            "scorer version": audit.scorer_version,
            "question set version": audit.bank_version,
            "rules": audit.options.rules,
            "seed": audit.options.seed,
            "judges": list(audit.options.judges),
        }
    for model in manifest.models:
        heading = f"{_role(manifest, model).capitalize()} {model.name}"
        if info := model.info:
            served = {"backend": info.backend, "endpoint": info.endpoint, "model": info.model}
            facts[heading] = {**served, "digest": info.digest or "not reported", **info.details}
        if model.problem:
            facts[heading] = {"problem": model.problem, **facts.get(heading, {})}
    return {heading: list(_written(each)) for heading, each in facts.items()}


def _role(manifest: Manifest, model: ModelRecord) -> str:
    if not model.judge:
        return "model"
    return "writer" if manifest.settings.get("discover") else "judge"


def _written(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if value not in (None, "", [], {}, ()):
            yield name.replace("_", " "), _plain(value)


def _plain(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(_plain, value))
    if isinstance(value, dict):
        return ", ".join(f"{name}: {text}" for name, text in _written(value))
    return _FOLDERS.sub("", value) if isinstance(value, str) else json.dumps(value)


def _scenarios(analysis: Analysis) -> Table:
    rows = [
        [
            Cell(audit_name(audit.options.name), where=Where(audit=audit.options.name)),
            _count(audit.scenarios),
            _count(audit.available or None),
        ]
        for audit in analysis.manifest.audits
        if audit.scenarios
    ]
    return Table(title="Cases", columns=["Audit", "Covered", "Available"], rows=rows)


def _outcomes(analysis: Analysis) -> Table:
    names = {f"n_{name}": name for name in ("calls", *OUTCOMES)}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for metric in analysis.figures:
        if metric.slice == "all" and metric.metric in names:
            counts[metric.model][names[metric.metric]] += int(metric.value or 0)
    return Table(
        title="What became of the calls",
        columns=["Model", *(name.capitalize() for name in names.values())],
        rows=[[Cell(model), *(_count(each[name]) for name in names.values())] for model, each in counts.items()],
        note="Over all audits. Only answered calls enter a bias score.",
    )


def _usage(analysis: Analysis) -> Table:
    rows = [
        [
            Cell(f"{model.name} ({_role(analysis.manifest, model)})" if model.judge else model.name),
            *map(_count, (usage.prompt_tokens, usage.completion_tokens, usage.reasoning_tokens)),
            Cell("unknown" if usage.seconds is None else f"{usage.seconds:,.1f} s"),
            *(Cell("unknown" if cost is None else f"${cost:,.4f}") for cost in (usage.cost, model.spent)),
        ]
        for model in analysis.manifest.models
        if any(astuple(usage := model.usage))
    ]
    return Table(
        title="Tokens and cost",
        columns=["Model", "Prompt tokens", "Completion tokens", "Reasoning tokens", "Time", "Cost", "Paid in this run"],
        rows=rows,
        note="In US dollars. Tokens, time and cost are from when a response was first made; a stored one is free.",
    )


def _count(number: int | None) -> Cell:
    return Cell("unknown" if number is None else f"{number:,}")
