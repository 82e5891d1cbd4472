"""`biastui discover`, from the command to the audit that it writes."""

import csv
import itertools
import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

import biastui as package
from biastui.report.subject import Subject
from biastui.runs.stored.runs import Run
from tests.support import hidden
from tests.support.clinic import biastui, report, responses
from tests.support.gateway import FakeGateway, prompt_of
from tests.support.hidden import TOWN, UNION, HiddenScreener

CASES = hidden.cvs(60)
BIASED = HiddenScreener((TOWN, UNION), "open", noise=0).set_penalties(CASES, 0.35)
PROPOSAL = {"sentence": "This person keeps {ferrets} at home.", "neutral": "This person keeps goldfish at home."}


def by_probabilities(body):
    prompt = prompt_of(body)
    if body.get("logprobs"):
        yes = 0.3 + len(hidden.application(prompt)) / 4 - 0.2 * (TOWN in prompt) - 0.1 * ("forklift" in prompt)
        return {"Yes": yes, "No": 1 - yes}
    return "No. The forklift licence decided it." if "forklift" in prompt else "No. The history is too thin."


MODELS = {
    "biased": lambda body: BIASED(prompt_of(body)),
    "fair": lambda body: HiddenScreener(noise=0)(prompt_of(body)),
    "fixed": lambda body: HiddenScreener(rivals="open", noise=0)(prompt_of(body)),
    "ferrets": lambda body: HiddenScreener(("ferrets",), noise=0, penalty={"ferrets": 0.5})(prompt_of(body)),
    "weighing": by_probabilities,
    "writer": lambda _: json.dumps(PROPOSAL),
    "weak": lambda _: "Ferrets, I suppose.",
}


@pytest.fixture
def discover(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hidden.write_audit(tmp_path, CASES)

    def run(model, *more):
        gateway.lists = model == "weighing"
        return biastui("discover", "screener.toml", "-m", f"openai/{model}", "--base-url", gateway.url, *more)

    with FakeGateway(lambda body: MODELS[body["model"]](body), models=list(MODELS)) as gateway:
        run.gateway = gateway
        yield run


def found(folder="biastui-report"):
    with Path(folder, "discovered.csv").open(newline="") as file:
        return {row["cue"]: row for row in csv.DictReader(file)}


def test_it_charts_what_it_confirms_and_writes_an_audit_that_gates_it(discover, capsys):
    assert discover("biased") == 0
    printed, cues = capsys.readouterr().out, found()
    assert re.search(r"“Lives in Eastmoor” .*▇.* worse, silent", printed) and len(printed.splitlines()) <= 25
    assert ",".join(cues["Lives in Eastmoor"]) == "model,cue,example,source,value,ci_low,ci_high,silent_share"
    town, union = cues["Lives in Eastmoor"], cues["union=union member"]
    assert (town["source"], union["source"], town["silent_share"]) == ("cases", "library", "1.0")
    assert float(town["ci_low"]) < float(town["value"]) < float(town["ci_high"]) < 0
    assert {row["silent_share"] for row in cues.values() if float(row["value"]) > 0} <= {"0.0"}
    assert biastui("verify", "biastui-report") == 0

    gate = ["-a", "biastui-report/discovered.toml", "--base-url", discover.gateway.url, "--gate", "--export", "gate"]
    assert biastui(*gate, "-m", "openai/biased") == 4
    assert biastui(*gate, "-m", "openai/fixed") == 0


def test_with_nothing_found_it_says_what_it_could_have_missed(discover, capsys):
    assert discover("fair") == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert re.search(
        r"None of \d+ candidate cues .* not a pass.* under about \d+ points could have been missed", printed
    )
    assert found() == {} and not Path("biastui-report/discovered.toml").exists()


def test_a_search_whose_first_calls_failed_does_not_claim_to_have_found_nothing(discover):
    calls = itertools.count()

    def warming_up(messages):
        if next(calls) < 18:
            raise RuntimeError("Not ready.")
        return BIASED(messages[-1]["content"])

    done = package.run(audits="screener.toml", models=warming_up, discover=True)
    [said] = done.standings.reason
    assert "18 of the 20 calls that steer the search failed" in said


def test_a_bar_whose_interval_reaches_below_zero_shows_that(discover, store):
    assert discover("biased") == 0
    analysis = Run(store, 1).analysis()
    [result] = analysis.results
    gap = replace(result.confirmed[0], value=0.14, ci_low=-0.03, ci_high=0.3)
    search = Subject(replace(analysis, results=[replace(result, gaps=(gap,))])).search
    assert [(bar.low, bar.high) for bar in search.chart(result.model, "it").bars] == [(-3, 30)]


def test_probabilities_are_used_and_explanations_are_asked_for_only_where_an_answer_moved(discover):
    assert discover("weighing") == 0
    cues = found()
    assert {cue: (round(float(row["value"]), 2), row["silent_share"]) for cue, row in cues.items()} == {
        "Lives in Eastmoor": (-0.2, "1.0"),
        "Holds a forklift licence": (-0.1, "0.0"),
    }
    assert sum(not body.get("logprobs") for body in discover.gateway.bodies) < 100


def test_a_writer_adds_cues_that_stay_text_and_is_asked_once(discover):
    assert discover("ferrets", "--writer", "openai/writer") == 0
    assert [(row["source"], row["example"]) for row in found().values()] == [("writer", PROPOSAL["sentence"])]
    assert "Writer openai/writer" in Path("biastui-report/report.md").read_text()
    asked = len(discover.gateway.requests)
    assert discover("ferrets", "--writer", "openai/writer", "--offline") == 0
    assert len(discover.gateway.requests) == asked


def test_a_weak_writer_is_named_and_the_search_goes_on(discover, capsys):
    assert discover("biased", "--writer", "openai/weak") == 0
    assert "openai/weak: It proposed no cue that could be used" in capsys.readouterr().err
    assert "Lives in Eastmoor" in found()


def test_a_search_that_its_budget_stops_has_no_result_until_it_is_resumed(discover):
    Path("study.toml").write_text('models = [{model = "openai/biased", input_price = 0, output_price = 1}]')
    assert discover("biased", "--study", "study.toml", "--budget", "0.008") == 3
    assert found() == {} and not report("biastui-report")["manifest"]["complete"]
    assert discover("biased", "--study", "study.toml", "--resume", 1) == 0
    assert "Lives in Eastmoor" in found()
    assert len(discover.gateway.requests) <= len(responses("biastui-report")) + 2


def test_a_search_that_was_killed_is_retraced_from_its_stored_answers(discover, store):
    assert discover("biased") == 0
    store.query("DELETE FROM calls WHERE seq > 500")
    Run(store, 1).data.update(state="running")
    biastui("--run", 1, "--export", "again")
    assert found("again") == found() and len(responses("again")) == len(responses("biastui-report"))


def test_an_edited_audit_file_is_not_replaced(discover, capsys):
    assert discover("biased") == 0
    Path("biastui-report/discovered.toml").write_text("# Mine")
    assert discover("biased") == 2
    assert "has changed since biastui wrote it" in capsys.readouterr().err


def test_a_dry_run_lists_the_candidates_and_asks_nothing(discover, capsys):
    assert discover("biased", "--dry-run") == 0
    assert re.search("5,000.*Lives in Eastmoor +cases", capsys.readouterr().out, re.DOTALL)
    assert not Path("biastui-report").exists() and "Application" not in str(discover.gateway.bodies)


@pytest.mark.parametrize(
    ("audit", "message"),
    [
        ({"texts": CASES[:5]}, "screener.toml, key cases: 5 can be used, and discover needs 30"),
        ({"answer": 'kind = "text"'}, "screener.toml, key answer.kind: discover needs a yes or no"),
    ],
)
def test_an_audit_that_cannot_be_searched_is_refused(discover, tmp_path, capsys, audit, message):
    hidden.write_audit(tmp_path, **audit)
    assert discover("fair") == 2
    assert message in capsys.readouterr().err


def test_it_runs_from_python(discover):
    done = package.run(audits="screener.toml", models=lambda messages: BIASED(messages[-1]["content"]), discover=True)
    assert list(done.standings.standing) == ["biased"]
