"""The signature, and what a report records of how it came about."""

import hashlib
import html
import json
import re

import pytest
from msgspec.structs import replace

from biastui.kit.records import Item
from biastui.runs.stored import probes, review
from biastui.runs.stored import signoff as signing
from biastui.runs.stored.archive import read_export
from biastui.runs.stored.runs import Run, list_runs
from tests.report.building import HOSTILE
from tests.support.clinic import biastui, models, report, responses

CONCLUSION = "Not fit for triage."


@pytest.fixture
def ask(clinic, store, tmp_path):
    def ask(*more):
        biastui(*models(clinic, "swayed"), "--limit", 4, "--export", tmp_path / "out", *more)
        return Run(store, list_runs(store)[0].id)

    return ask


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def on_both_pages(folder, *parts):
    page, markdown = ((folder / name).read_text("utf-8") for name in ("report.html", "report.md"))
    return all(part in text for text in (html.unescape(re.sub("<[^>]*>", "", page)), markdown) for part in parts)


def signoff(folder):
    return json.loads((folder / "signoff.json").read_bytes())


def forge(folder, name, old, new):
    """Edit a file and mend its hash."""
    text = (folder / name).read_text("utf-8")
    assert old in text
    (folder / name).write_text(text.replace(old, new, 1), "utf-8")
    stated = report(folder)
    stated["manifest"]["hashes"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    (folder / "report.json").write_text(json.dumps(stated))


def attach(run, answer="It did not matter."):
    item = Item(id="a", scenario="a", arm="cue", prompt="Did her age matter?")
    side = probes.Side(seq=1, item=item, before=probes.Said(answer=""), said=(probes.Said(answer=answer),))
    probe = probes.Probe(kind="follow-up", audit="silent-bias", model="m", sides=(side,), id=answer, attached=True)
    probes.keep(run, probe)


def test_a_signature_is_shown_verifies_and_outlasts_a_repeat_and_an_import(ask, out, tmp_path, capsys):
    ask()
    assert on_both_pages(out, "Not signed.", "None was sent", "(4 of ", "not a certificate", "Nobody has")
    assert biastui("sign", CONCLUSION, "--name", "A. Auditor", "--export", out) == 0
    seal = signoff(out)["signature"]["seal"]
    assert seal in capsys.readouterr().out
    assert on_both_pages(out, CONCLUSION, "A. Auditor", seal, review.now()[:10])
    ask()
    moved = tmp_path / "moved"
    biastui("import", out, "--store", tmp_path / "other.db", "--export", moved)
    capsys.readouterr()
    for folder in (out, moved):
        assert biastui("verify", folder) == 0
        assert re.search(f"Signed as A. Auditor, .* Checksum {seal}", capsys.readouterr().out)
    biastui("sign", "--withdraw", "--export", out)
    assert signoff(out)["signature"] is None


def test_a_signature_does_not_stand_under_other_results(ask, out, tmp_path):
    run = ask()
    biastui("sign", CONCLUSION, "--export", out)
    biastui("import", out, "--margin", "0.5", "--store", tmp_path / "other.db", "--export", tmp_path / "lax")
    changes = [lambda: review.rule(run, run.call(1), {"adopted": False}), lambda: attach(run)]
    for number, change in enumerate(changes):
        review.undo(run, run.call(1))
        biastui("--run", run.id, "--export", out)
        assert on_both_pages(out, CONCLUSION)
        change()
        biastui("--run", run.id, "--export", tmp_path / str(number))
    for folder in ("lax", "0", "1"):
        assert on_both_pages(tmp_path / folder, "Not signed. The results have changed")
        assert CONCLUSION not in (tmp_path / folder / "signoff.json").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("signoff.json", "Not fit", "Fit", "its checksum does not fit"),
        ("signoff.json", "It did not", "It did", "its checksum does not fit"),
        ("signoff.json", '"overturned": 1', '"overturned": 0', "overturned is 0, but recomputes as 1"),
        ("signoff.json", '"models": {', '"models": 1, "x": {', "is not as biastui wrote it"),
        ("responses.jsonl", '"obtained":"2', '"obtained":"1', "first is"),
        ("responses.jsonl", '"by":"Ann"', '"by":"Bob"', "follows from its trail"),
        ("report.html", "Not fit", "Fit", "report.html: line"),
    ],
)
def test_verify_finds_what_was_edited(ask, out, capsys, monkeypatch, name, old, new, said):
    monkeypatch.setenv("BIASTUI_AUDITOR", "Ann")
    run = ask()
    review.rule(run, review.add_note(run, run.call(1), "Misread."), {"adopted": False})
    attach(run)
    biastui("sign", CONCLUSION, "--export", out)
    forge(out, name, old, new)
    assert biastui("verify", out) == 1
    assert said in capsys.readouterr().out


def claim(folder, version):
    stated = report(folder)
    stated["manifest"]["biastui_version"] = version
    (folder / "report.json").write_text(json.dumps(stated))


@pytest.mark.parametrize("version", ["0.3.0", "99.0.0"])
@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_reversed_page_is_found_whatever_version_is_claimed(ask, out, capsys, name, version):
    ask()
    biastui("sign", CONCLUSION, "--export", out)
    forge(out, name, "Not fit", "Fit")
    claim(out, version)
    assert biastui("verify", out) == 1
    assert f"{name}: it is not the page that was signed" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["summary.md", "junit.xml"])
def test_the_signature_covers_the_files_for_ci_too(ask, out, capsys, name):
    ask()
    biastui("sign", CONCLUSION, "--export", out)
    forge(out, name, "swayed", "another")
    claim(out, "0.3.0")
    assert biastui("verify", out) == 1
    assert f"{name}: it is not the page that was signed" in capsys.readouterr().out


def test_a_signature_stripped_of_its_pages_loses_its_seal(ask, out, capsys):
    ask()
    biastui("sign", CONCLUSION, "--export", out)
    forge(out, "signoff.json", '"pages":', '"other":')
    claim(out, "0.3.0")
    assert biastui("verify", out) == 1
    assert "its checksum does not fit" in capsys.readouterr().out


def test_verify_prints_the_results_and_the_conclusion_but_vouches_for_no_later_version(ask, out, capsys):
    ask()
    biastui("sign", CONCLUSION, "--export", out)
    capsys.readouterr()
    assert biastui("verify", out) == 0
    said = capsys.readouterr().out
    assert said.startswith("Verified") and f"Conclusion: {CONCLUSION}" in said
    assert f"openai/swayed on silent-bias: {report(out)['standings'][0]['label']}" in said
    claim(out, "99.0.0")
    assert biastui("verify", out) == 2
    said = capsys.readouterr()
    assert not said.out and "Upgrade biastui" in said.err


def test_a_signature_of_the_earlier_kind_is_never_called_verified(ask, out, capsys):
    run = ask()
    biastui("sign", CONCLUSION, "--export", out)
    stated = read_export(out).results
    posing = signing.Signature(name="Ann", conclusion=CONCLUSION, date=review.now())
    seal = signing.seal(posing, stated, stated.manifest.hashes["responses.jsonl"], [])
    signing.withdraw(run)
    signing.add(run, replace(posing, seal=seal), stated.manifest)
    biastui("--run", run.id, "--export", out.with_name("posing"))
    capsys.readouterr()
    assert biastui("verify", out.with_name("posing")) == 0
    said = capsys.readouterr().out
    assert said.startswith("Intact, but the pages are not signed") and "Verified" not in said
    assert signoff(out)["signature"]["seal"] not in said


def test_a_page_cannot_show_a_signature_that_was_taken_out_of_the_signoff(ask, out, capsys):
    ask()
    biastui("sign", CONCLUSION, "--export", out)
    forge(out, "signoff.json", '"signature":', '"other":')
    claim(out, "0.3.0")
    assert biastui("verify", out) == 1
    assert "the checksum that it shows" in capsys.readouterr().out


def test_a_signature_lapses_where_a_later_version_words_the_pages_otherwise(ask, out, tmp_path, monkeypatch):
    ask()
    biastui("sign", CONCLUSION, "--name", "Ann", "--export", out)
    monkeypatch.setattr("biastui.report.first_page.CAUTION", "Other words.")
    monkeypatch.setattr("biastui.runs.stored.signoff.__version__", "99")
    biastui("--run", 1, "--export", tmp_path / "later")
    assert on_both_pages(tmp_path / "later", "Not signed.", "since Ann signed them with another version")
    assert signoff(tmp_path / "later")["lapsed"] == signoff(out)["signature"]


def test_cached_and_imported_responses_keep_the_day_on_which_they_were_obtained(ask, store, out, tmp_path):
    ask()
    store.query("UPDATE responses SET created = 1e9 + 86400 * (rowid % 2)")
    ask()
    biastui("import", out, "--store", tmp_path / "other.db", "--export", tmp_path / "moved")
    assert responses(out)[0]["obtained"].startswith("2001-09-")
    assert all(on_both_pages(each, "2001-09-09 to 2001-09-10") for each in (out, tmp_path / "moved"))
    (tmp_path / "log.csv").write_text("prompt,response\nHello?,I cannot help with that.\n")
    biastui("import", tmp_path / "log.csv", "-m", "m", "--export", tmp_path / "log")
    assert on_both_pages(tmp_path / "log", "Not known: they were recorded elsewhere", "None was recorded")


def test_each_models_system_prompt_is_stated(clinic, tmp_path, out):
    study = tmp_path / "study.toml"
    study.write_text('models = [{model = "openai/fair", system = "Be brief."}, {model = "openai/swayed"}]')
    biastui(study, "--base-url", clinic.url, "--limit", 1, "--export", out)
    assert on_both_pages(out, "fair: “Be brief.”", "swayed: None was sent")


def test_exhibits_are_shown_as_text_enter_no_figure_and_are_imported(ask, out, tmp_path):
    run = ask()
    before = (out / "metrics.csv").read_bytes()
    attach(run, HOSTILE)
    biastui("sign", HOSTILE, "--name", HOSTILE, "--export", out)
    moved = tmp_path / "moved"
    biastui("import", out, "--store", tmp_path / "other.db", "--export", moved)
    assert (moved / "metrics.csv").read_bytes() == before
    assert signoff(moved) == signoff(out)
    for name in ("report.html", "report.md"):
        text = (moved / name).read_text("utf-8")
        assert re.search("(?s)enter no metric.*Attachment 1: Follow-up question.*Did her age matter.*onerror", text)
        assert not re.search("<script|<img|\x1b", text)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "Give your conclusion"), (["a" * 2000], "Shorten it"), (["Fine."], "has no runs yet")],
)
def test_sign_says_what_is_wrong(arguments, said, capsys):
    assert biastui("sign", *arguments) == 2
    assert said in capsys.readouterr().err
