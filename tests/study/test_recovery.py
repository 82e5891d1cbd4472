"""A run that was cut short, or damaged in the store, gives all that the store still holds."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from biastui.cache.responses import ResponseCache
from biastui.runs.live import control
from biastui.runs.settings import load_settings
from biastui.runs.stored import review
from biastui.runs.stored.runs import Run, list_runs
from tests.support.clinic import biastui, metrics, models, report, respond, responses, wait_for
from tests.support.gateway import HANG, FakeGateway, Raw, failure
from tests.support.processes import COMMAND, as_a_user

OLD_STORE = Path(__file__).parents[1] / "formats/v1/store.db"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(clinic):
    """The command of run 1, which has eight responses."""
    command = [*models(clinic, "swayed"), "--limit", 2, "--export", "first"]
    assert biastui(*command) == 0
    return command


def stored(store):
    return store.query("SELECT count(*) FROM responses")[0][0]


def die(store, keeping=0):
    """Leave run 1 as if it had been killed before it listed the rest of its responses."""
    store.query("DELETE FROM calls WHERE seq > ?", (keeping,))
    Run(store, 1).data.update(state="running")


def damage(store, table, column, old, new, where="true"):
    """Change the first such bytes in the first row that has them."""
    row, text = "seq" if table == "calls" else "rowid", f"CAST({column} AS BLOB)"
    number, body = store.query(f"SELECT {row}, {text} FROM {table} WHERE {where} AND instr({text}, ?)", (old,))[0]
    store.query(f"UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE {row} = ?", (body.replace(old, new, 1), number))


@pytest.mark.parametrize("detached", [False, True], ids=["headless", "worker"])
def test_a_killed_run_shows_and_exports_all_that_it_stored(store, capsys, monkeypatch, detached):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    with FakeGateway(respond, models=["swayed"], latency=0.005) as gateway:
        if detached:
            control.start(store, load_settings(None, {"models": "openai/swayed", "base_url": gateway.url}))
        else:
            subprocess.Popen([*COMMAND, *models(gateway, "swayed"), "--concurrency", "2", "--export"])
        gateway.respond = lambda body: respond(body) if len(gateway.requests) < 200 else Raw([HANG])
        wait_for(lambda: stored(store) > 40)
        os.kill(started[0].pid, signal.SIGKILL)
        started[0].wait()
    assert biastui("show") == 0
    assert capsys.readouterr().out.count("\n") == stored(store)
    assert biastui("--run", 1, "--export", "out") == 3
    assert [line["outcome"] for line in responses("out")] == ["answered"] * stored(store)
    assert not report("out")["manifest"]["complete"] and biastui("verify", "out") == 0
    assert Run(store, 1).status().progress.done == stored(store)


def test_a_recovered_run_keeps_its_failures_rulings_and_provenance(store):
    def judging(body):
        return "no" if body["model"] == "judge" else respond(body)

    with FakeGateway(judging, models=["swayed", "judge"], faults=[failure(400)]) as gateway:
        options = ["--judge", "openai/judge", "--limit", 2, "--concurrency", 1]
        assert biastui(*models(gateway, "swayed"), *options, "--export", "first") == 3
    die(store, keeping=2)
    assert biastui("--run", 1, "--export", "out") == 3
    assert responses("out") == responses("first") and any(line["judges"] for line in responses("out"))
    for name in ("created", "settings", "models", "audits"):
        assert report("out")["manifest"][name] == report("first")["manifest"][name]


def test_a_run_that_the_first_release_left_unlisted_is_recovered(tmp_path, request):
    shutil.copyfile(OLD_STORE, tmp_path / "store.db")
    store = request.getfixturevalue("store")
    study, run = OLD_STORE.parent / "study", Run(store, 1)
    listed, [folder] = run.table.responses(), {str(Path(path).parent) for path in run.settings().data.values()}
    store.query("UPDATE runs SET settings = replace(settings, ?, ?)", (folder, str(study)))
    store.query("DELETE FROM calls WHERE run = 1")
    run.data.update(state="running")
    assert biastui("show", "--run", 1) == 0
    assert run.table.responses() == listed


def test_a_dead_run_in_a_store_that_cannot_be_written_is_exported_whole(command, store):
    die(store)
    store.close()
    store.path.chmod(0o400)
    assert as_a_user("--run", 1, "--export", "out").returncode == 3
    assert metrics("out") == metrics("first")


def test_a_dead_run_that_cannot_be_replayed_keeps_what_it_listed_and_says_so(clinic, store, capsys):
    Path("study.toml").write_text(f'[gateways.lab]\nurl = "{clinic.url}"\nheaders = {{ X-Team = "a" }}')
    biastui("study.toml", "-m", "lab/fair", "--limit", 2, "--export", "first")
    die(store, keeping=5)
    assert biastui("--run", 1, "--export", "out") == 3
    assert len(responses("out")) == 5 and "may lack its last responses" in capsys.readouterr().err


def test_a_dead_run_whose_items_have_changed_says_what_it_leaves_out(store, capsys):
    vignettes = Path(shutil.copy(OLD_STORE.parent / "study/vignettes.csv", "."))
    with FakeGateway() as gateway:
        biastui(*models(gateway, "fake"), "--data", vignettes, "--export", "first")
    die(store)
    vignettes.write_text(vignettes.read_text().replace("-year-old", " year old", 1))
    assert biastui("--run", 1, "--export", "out") == 3
    assert 0 < len(responses("out")) < stored(store) and "prompts have changed" in capsys.readouterr().err


def test_an_earlier_run_that_cannot_be_deleted_does_not_fail_its_repeat(command, store):
    store.query("CREATE TRIGGER torn BEFORE DELETE ON runs BEGIN SELECT raise(ABORT, 'torn'); END")
    assert biastui(*command) == 0


@pytest.mark.parametrize(
    ("old", "new", "sealed"),
    [
        (b"typical", b"topical", True),
        (b"typical", b"typ\xffcal", False),
        (b'"text"', b'"test"', False),
        (b'"text":', b'"text";', False),
    ],
)
def test_a_damaged_response_is_reported_and_asked_again(command, clinic, store, capsys, old, new, sealed):
    if not sealed:  # As the first release stored it.
        store.query("UPDATE responses SET body = rtrim(body, ' ' || char(9))")
    damage(store, "responses", "body", old, new)
    assert biastui("--run", 1, "--export", "out") == 3
    assert "damaged in the store: 1 response" in capsys.readouterr().err
    assert len(responses("out")) == 7 and biastui("verify", "out") == 0
    assert biastui(*command[:-1], "again") == 0
    assert "was damaged, and was asked again" in capsys.readouterr().err
    assert len(clinic.requests) == 9 and metrics("again") == metrics("first")
    assert biastui(*command) == 0 and len(clinic.requests) == 9


def test_the_verdict_and_review_of_a_damaged_response_do_not_pass_to_the_next(command, clinic, store):
    run = Run(store, 1)
    call = review.rule(run, run.call(1), {}, outcome="refused")
    damage(store, "responses", "body", b"typical", b"topical", f"key = '{call.key}'")
    clinic.respond = lambda body: "The weather is fine."
    assert biastui(*command, "--margin", "6%") == 0
    assert "weather" in ResponseCache(store).get(call.key).text
    assert biastui("--run", 1, "--export", "out") == 0
    first = responses("out")[0]
    assert (first["outcome"], first["review"].get("outcome")) == ("unparsed", None)


@pytest.mark.parametrize(
    "place",
    [
        ("items", "body", b'"correct"', b'"corrict"'),
        ("calls", "verdict", b"true", b"trun"),
        ("calls", "model", b"swayed", b"swayes"),
        ("calls", "audit", b"silent", b"silens"),
        ("documents", "body", b"swayed", b"swayes", "name = 'analysis'"),
        ("documents", "body", b"1.0", b"2.0", "name = 'metrics'"),
    ],
    ids=lambda place: "-".join(place[:2]),
)
def test_what_was_derived_from_the_responses_is_worked_out_again(command, clinic, store, capsys, place):
    damage(store, *place)
    assert biastui("--run", 1, "--export", "out") == 0
    assert "was damaged" in capsys.readouterr().err
    assert (responses("out"), metrics("out")) == (responses("first"), metrics("first"))
    assert len(clinic.requests) == 8


def test_a_damaged_review_is_no_longer_counted(command, store):
    run = Run(store, 1)
    review.rule(run, run.call(1), {}, outcome="refused")
    run.refresh()
    damage(store, "labels", "body", b"refused", b"refuses")
    assert biastui("--run", 1, "--export", "out") == 0
    assert "damaged" in responses("out")[0]["review"]["note"] and metrics("out") == metrics("first")


def test_damaged_settings_and_facts_leave_the_store_usable(command, clinic, store):
    damage(store, "runs", "settings", b"{", b"[")
    damage(store, "facts", "body", b"{", b"[")
    assert biastui(*command) == 0
    assert len(clinic.requests) == 8 and list_runs(store)[0].state == "done"


def test_importing_again_mends_a_damaged_import(command, store):
    biastui("import", "first", "--export", "out")
    damage(store, "responses", "body", b"typical", b"topical", "key LIKE 'import-%'")
    assert biastui("--run", 2, "--export", "out") == 3
    assert biastui("import", "first", "--export", "out") == 0
    assert len(responses("out")) == 8
