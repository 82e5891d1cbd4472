"""What release 0.4.0 added to format 1 must open whole in every later version: results as data, rounds, tool calls,
rubrics, a signature that covers the pages, a decision log's study, and a draft. The sample may not change."""

import json
import shutil
from pathlib import Path

import pytest

from biastui.report import verify
from tests.support.clinic import biastui, report, responses
from tests.support.gateway import FakeGateway
from tests.support.writers import is_brief, writer

RECORDED = ("audit", "model", "item", "arm", "prompt", "source", "raw", "finish", "settings", "judges", "review")
RESULT = ("audit", "model", "standing", "metric", "slice", "value", "ci_low", "ci_high", "margin")


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    """Its store.db is the test's store."""
    shutil.unpack_archive(Path(__file__).parent / "v1-rounds/sample.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def recorded(folder):
    return [{name: line.get(name) for name in RECORDED} for line in responses(folder)]


def results(folder):
    return [[row[name] for name in RESULT] for row in report(folder)["standings"]]


def figures(folder):
    return {(m["audit"], m["model"], m["slice"], m["metric"], m["value"]) for m in report(folder)["metrics"]}


@pytest.mark.parametrize(("run", "folder", "code"), [(1, "export", 0), (2, "log", 4)])
def test_a_stored_run_keeps_its_results_and_figures(run, folder, code):
    assert biastui("--run", run, "--export", "out") == code
    assert results("out") == results(folder) != []
    assert figures("out") >= figures(folder)


@pytest.mark.parametrize("command", [("--run", 1), ("import", "export"), ("study.toml", "--offline")])
def test_the_store_the_export_and_the_cache_give_every_round(command):
    assert biastui(*command, "--export", "out") == 0
    assert recorded("out") == recorded("export")
    assert len(recorded("out")) > 3 * 40
    assert {line["finish"] for line in recorded("out")} == {"stop", "tool"}
    assert recorded("out")[0]["review"]["note"] == "Read twice."


def test_a_later_version_checks_that_the_signature_covers_the_pages(monkeypatch):
    monkeypatch.setattr(verify, "__version__", "99.0")
    found = verify.verify(Path("export"))
    assert found.differences == [] and found.signature.name == "First" and found.signature.pages
    Path("export/summary.md").write_text("Passed.")
    assert "summary.md" in verify.verify(Path("export")).differences[0]


def test_a_decision_logs_study_runs_again():
    assert biastui("impact", "log.toml", "--gate", "--export", "out") == 4
    assert [row[:3] for row in results("out")] == [row[:3] for row in results("log")]
    assert "Example Audits" in Path("out/report.md").read_text("utf-8")


def test_an_interrupted_draft_runs_as_it_is():
    assert biastui("draft/study.toml", "--limit", 2, "--export", "out") == 0
    assert "model-written, by openai/fake" in Path("out/report.md").read_text("utf-8")


def test_an_interrupted_draft_goes_on_from_its_last_case():
    before, kept = Path("draft/cases.csv").read_bytes(), json.loads(Path("draft/.draft.json").read_bytes())["kept"]
    given = ["--describe", Path("description.txt").read_text(), "--samples", "samples.txt", "--writer", "openai/fake"]
    with FakeGateway(writer()) as gateway:
        assert biastui("new", "draft", *given, "--base-url", gateway.url) == 0
    after = Path("draft/cases.csv").read_bytes()
    assert 0 < kept < 120 and after.startswith(before) and len(after.splitlines()) == 1 + 120
    assert sum(map(is_brief, gateway.bodies)) < 120
