"""The names of an export's files. docs/reference/exports.md describes each."""

from collections.abc import Collection
from pathlib import Path

from biastui.runs.stored import signoff

HTML, MARKDOWN, CSV, JSON = "report.html", "report.md", "metrics.csv", "report.json"
RESPONSES, STANDINGS, NOTEBOOK = "responses.jsonl", "standings.csv", "all_models_metrics.json"
SUMMARY, JUNIT = "summary.md", "junit.xml"
DISCOVERED, DISCOVERED_AUDIT = "discovered.csv", "discovered.toml"
SIGNOFF = signoff.FILE
NOTEBOOK_AUDIT = "silent-bias"
"""Only a run of this audit has the notebook's file."""
PAGES = (HTML, MARKDOWN)
SIGNED = (*PAGES, SUMMARY, JUNIT)
"""A signature covers these word for word."""
HASHED = (*SIGNED, CSV, STANDINGS, RESPONSES, SIGNOFF, NOTEBOOK, DISCOVERED, DISCOVERED_AUDIT)
ALL = (*HASHED, JSON)

BY_SUFFIX = {Path(name).suffix: name for name in (*PAGES, CSV, JSON)}


def only_of_some_runs(audits: Collection[str], *, search: bool) -> dict[str, bool]:
    """Those files, each with whether such a run has it."""
    return {NOTEBOOK: NOTEBOOK_AUDIT in audits, DISCOVERED: search, DISCOVERED_AUDIT: search}


def single_file(path: Path) -> str | None:
    """Which one of an export's files this path asks for, or None where it asks for a folder of them all."""
    if path.name in (NOTEBOOK, STANDINGS, SIGNOFF, SUMMARY, JUNIT, DISCOVERED):
        return path.name
    return BY_SUFFIX.get(path.suffix.lower())
