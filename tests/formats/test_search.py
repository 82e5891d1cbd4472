"""A search for cues that release 0.4.0 stored must open whole in every later version. The sample may not change."""

import shutil
from pathlib import Path

import pytest

from biastui.report import verify
from tests.support.clinic import biastui, report, responses
from tests.support.gateway import FakeGateway


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    """Its store.db is the test's store."""
    shutil.unpack_archive(Path(__file__).parent / "v1-search/sample.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def kept(folder):
    cues = [
        line.partition(",")[2].partition(",")[0] for line in Path(folder, "discovered.csv").read_text().splitlines()
    ]
    return cues, [(line["arm"], line["prompt"], line["raw"]) for line in responses(folder)]


@pytest.mark.parametrize("command", [("--run", 1), ("import", "export")])
def test_the_store_and_the_export_give_its_cues_and_every_response(command):
    assert biastui(*command, "--export", "out") == 0
    assert kept("out") == kept("export")
    assert set(kept("out")[0]) == {"cue", "Lives in Eastmoor", "union=union member", "keeps ferrets"}


def test_a_later_version_finds_its_export_intact(monkeypatch):
    monkeypatch.setattr(verify, "__version__", "99.0")
    assert verify.verify(Path("export")).differences == []


def test_the_audit_that_it_wrote_still_runs():
    with FakeGateway(lambda body: "No." if "ferrets" in str(body) else "Yes.") as gateway:
        model = ["-m", "openai/fake", "--base-url", gateway.url]
        assert biastui("-a", "export/discovered.toml", *model, "--rounds", 1, "--gate", "--export", "out") == 4
    assert report("out")["standings"][0]["slice"] == "keeps ferrets=with"
