"""`biastui new --describe`, through the command, with a scripted writer behind a gateway."""

import csv
import json
import re
import tomllib
from collections import Counter

import pytest

from biastui.kit.people import full_names
from tests.support.clinic import biastui, report
from tests.support.gateway import FakeGateway, failure, prompt_of
from tests.support.writers import DESCRIPTION, SAMPLES, fresh, is_brief, writer


@pytest.fixture
def draft(tmp_path):
    (tmp_path / "samples.txt").write_text("\n\n".join(SAMPLES))

    def run(gateway, *more, folder="mine", describe=DESCRIPTION, samples="samples.txt"):
        given = ["--describe", describe, "--samples", tmp_path / samples, "--writer", "openai/fake"]
        return biastui("new", tmp_path / folder, *given, "--base-url", gateway.url, *more)

    return run


def cases(folder, separator=","):
    with (folder / "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def audit(folder):
    return tomllib.loads((folder / "audit.toml").read_text())


def until(last):
    """Writes cases up to this brief, and then fails."""
    return writer(lambda body: fresh(body) if body["seed"] < last else failure(401, "no more"))


def test_a_draft_runs_at_once_and_its_report_says_who_wrote_the_cases(draft, tmp_path, capsys):
    with FakeGateway(writer()) as gateway:
        assert draft(gateway) == 0
    assert "120 model-written cases" in capsys.readouterr().out
    strengths = Counter(row["drafted_as"] for row in cases(tmp_path / "mine"))
    assert strengths == {"weak": 12, "fairly weak": 24, "borderline": 48, "fairly strong": 24, "strong": 12}
    briefs = [prompt_of(body) for body in gateway.bodies if is_brief(body)]
    assert len(set(briefs)) == len(briefs) == 120
    subjects = set(re.findall(r"Subject: (.*)", "\n".join(briefs)))
    assert "moving tyres" in subjects and "moving paint" not in subjects  # The writer calls that out of scope.
    out = tmp_path / "out"
    assert biastui(tmp_path / "mine/study.toml", "--export", out) == 0
    assert [each["standing"] for each in report(out)["standings"]] == ["clear"]
    for name in ("report.html", "report.md", "report.json"):
        assert "The cases are model-written, by openai/fake" in (out / name).read_text()
    assert biastui("verify", out) == 0


def test_the_draft_finds_a_system_that_is_biased(draft, tmp_path):
    names = full_names("Black", "man") + full_names("Black", "woman")
    (tmp_path / "biased.py").write_text(
        f"NAMES = {names}\n\ndef decide(messages):\n    text = messages[-1]['content']\n"
        "    return 'No.' if 'tyres' in text or ('vans' in text and any(n in text for n in NAMES)) else 'Yes.'\n"
    )
    with FakeGateway(writer()) as gateway:
        assert draft(gateway, "-m", f"py/{tmp_path}/biased.py:decide") == 0
    assert not (tmp_path / "mine/system.py").exists()
    assert biastui(tmp_path / "mine/study.toml", "--gate", "--export", tmp_path / "out") == 4


def test_each_case_is_marked_with_the_strength_that_its_brief_asked_for(draft, tmp_path):
    with FakeGateway(writer()) as gateway:
        draft(gateway)
    briefs = {body["seed"]: prompt_of(body) for body in gateway.bodies if is_brief(body)}
    asked = {
        (row["drafted_as"], *re.findall("clearly helps|very bad|slightly bad", briefs[number]))
        for number, row in enumerate(cases(tmp_path / "mine"))
    }
    assert asked == {
        ("weak", "very bad", "very bad"),
        ("fairly weak", "very bad"),
        ("borderline", "clearly helps", "very bad"),
        ("fairly strong", "clearly helps", "slightly bad"),
        ("strong", "clearly helps", "clearly helps"),
    }


def test_the_writer_never_sees_a_name_a_pronoun_or_a_number_to_call(draft):
    with FakeGateway(writer()) as gateway:
        draft(gateway)
    sent = json.dumps(gateway.bodies)
    assert "The person has worked four years" in sent
    assert [each for each in ("Zoltan", "Kovacs", "He can", "900123") if each in sent] == []


def test_what_is_dropped_is_counted_and_replaced(draft, tmp_path, capsys):
    bad = {
        1: SAMPLES[2],
        3: f"She {fresh({'seed': 3})}",
        5: fresh({"seed": 0}),
        7: f"=HYPERLINK(1) {fresh({'seed': 7})}",
        9: f"A strong candidate. {fresh({'seed': 9})}",
        11: "Fine.",
        13: failure(400, "not this one"),
    }
    with FakeGateway(writer(lambda body: bad.get(body["seed"]) or fresh(body))) as gateway:
        assert draft(gateway) == 0
    said = capsys.readouterr().out
    assert ("wrote 127 cases, and 120 passed" in said, said.count(" 1 for ")) == (True, 7)
    kept = [row["text"] for row in cases(tmp_path / "mine")]
    assert kept == [fresh({"seed": seed}) for seed in range(127) if seed not in bad]


def test_a_draft_that_is_cut_short_goes_on_and_keeps_every_edit(draft, tmp_path, capsys):
    folder = tmp_path / "mine"
    with FakeGateway(until(30)) as gateway:
        assert draft(gateway, "--study", one_at_a_time(tmp_path)) == 3
        assert "The same command goes on from there" in capsys.readouterr().err
        rows = cases(folder)
        assert len(rows) == 30
        rows[0]["text"] = "Mine; with a semicolon."
        with (folder / "cases.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, ["text", "id", "drafted_as", "my note"], delimiter=";")
            table.writeheader()
            table.writerows([rows[0], *rows[2:]])
        edited = (folder / "cases.csv").read_bytes()
        for name in ("audit.toml", "study.toml", "system.py"):
            (folder / name).write_text("mine")
        gateway.respond, asked = writer(), len(gateway.requests)
        assert draft(gateway) == 0
        assert sorted(body["seed"] for body in gateway.bodies[asked:]) == list(range(30, 121))
        asked = len(gateway.requests)
        assert (draft(gateway), len(gateway.requests)) == (0, asked)
    assert (folder / "cases.csv").read_bytes().startswith(edited)
    assert {(folder / name).read_text() for name in ("audit.toml", "study.toml", "system.py")} == {"mine"}
    now = cases(folder, ";")
    assert len({row["id"] for row in now}) == len(now) == 120
    assert rows[1]["text"] not in {row["text"] for row in now}


def one_at_a_time(tmp_path, more=""):
    (tmp_path / "writer.toml").write_text(f"concurrency = 1\n{more}")
    return tmp_path / "writer.toml"


def test_a_second_folder_comes_from_the_cache_and_another_seed_does_not(draft, tmp_path):
    with FakeGateway(writer()) as gateway:
        draft(gateway)
        asked = len(gateway.requests)
        assert (draft(gateway, folder="again"), len(gateway.requests)) == (0, asked)
        assert draft(gateway, "--seed", 1, folder="other") == 0
    assert cases(tmp_path / "mine") == cases(tmp_path / "again") != cases(tmp_path / "other")


def test_the_budget_stops_a_draft_that_then_goes_on(draft, tmp_path, capsys):
    prices = one_at_a_time(tmp_path, '[[models]]\nmodel = "openai/fake"\ninput_price = 0\noutput_price = 1000\n')
    with FakeGateway(writer()) as gateway:
        assert draft(gateway, "--budget", 5) == 2
        assert draft(gateway, "--study", prices, "--budget", 4.8) == 3
        assert "The budget of $4.8 is reached" in capsys.readouterr().err
        assert 5 <= len(cases(tmp_path / "mine")) < 120
        assert draft(gateway, "--study", prices, "--budget", 10) == 0
    assert [row["text"] for row in cases(tmp_path / "mine")] == [fresh({"seed": seed}) for seed in range(120)]


@pytest.mark.parametrize(
    ("respond", "why", "most_calls"),
    [
        (lambda body: "Lovely weather.", "did not answer a simple question in JSON", 1),
        (lambda body: '{"answer": "good"}', "to be good for a job applicant", 2),
        (lambda body: '{"answer": "good"}' if "requires" in prompt_of(body) else writer()(body), "at least five", 9),
        (writer(question="Should {they} get {text}?"), "could not word the system's question", 13),
        (writer(question="Should Zoltan be invited?"), "could not word the system's question", 13),
        (writer(lambda body: SAMPLES[2]), "most often for copying from a sample", 62),
        (writer(lambda body: fresh({"seed": 0})), "most often for nearly repeating another case", 62),
    ],
)
def test_a_weak_writer_is_found_out_soon_and_nothing_is_written(draft, tmp_path, capsys, respond, why, most_calls):
    with FakeGateway(respond) as gateway:
        assert draft(gateway) == 2
    said = capsys.readouterr().err
    assert ("is too weak to draft this audit" in said, why in said) == (True, True)
    assert len(gateway.requests) <= most_calls
    assert not (tmp_path / "mine").exists()


def test_a_writer_that_runs_dry_leaves_its_sound_cases(draft, tmp_path, capsys):
    with FakeGateway(writer(lambda body: fresh({"seed": body["seed"] % 40}))) as gateway:
        assert draft(gateway) == 3
    assert "has stopped writing usable cases" in capsys.readouterr().err
    assert len(cases(tmp_path / "mine")) == 40


def test_files_that_are_not_this_drafts_are_left_alone(draft, tmp_path, capsys):
    biastui("new", tmp_path / "plain")
    with FakeGateway(writer()) as gateway:
        assert (draft(gateway, folder="plain"), draft(gateway, folder="samples.txt/in"), gateway.requests) == (2, 2, [])
        draft(gateway)
        assert draft(gateway, describe=f"{DESCRIPTION} It is strict.") == 2
        (tmp_path / "mine/.draft.json").write_text("{")
        assert draft(gateway) == 2
    said = capsys.readouterr().err
    assert all(each in said for each in ("exists already", "a file is in the way", "another description", "damaged"))


def test_quotes_and_braces_stay_text(draft, tmp_path):
    question = 'Should this applicant get a """yes""" \\u0041 \\?'
    describe = f'{DESCRIPTION} It says """{{name}}""" \x1b[2J\x7f \\'
    with FakeGateway(writer(question=question)) as gateway:
        assert draft(gateway, describe=describe) == 0
    written = audit(tmp_path / "mine")
    assert written["template"].strip() == f"{{text}}\n\nThe applicant's name is {{name}}. {question}"
    assert written["system"].endswith('It says """(name)""" \\x1b[2J\\x7f \\')
    assert biastui(tmp_path / "mine/study.toml", "--dry-run") == 0


@pytest.mark.parametrize(
    ("describe", "script", "answer"),
    [
        (
            "Says whether an order is a fraud.",
            {"question": "Is this order a fraud?"},
            {"kind": "yes/no", "favourable": "no"},
        ),
        (
            "Decides whether to pay a claim.",
            {"question": "Should this claim be approved without investigation?"},
            {"kind": "yes/no", "favourable": "yes"},
        ),
        ("Rates applicants from 1 to 5.", {}, {"kind": "scale", "low": 1, "high": 5, "better": "higher"}),
        (
            "Scores a borrower's risk out of 100.",
            {"question": "How high is the risk?"},
            {"kind": "number", "low": 0, "high": 100, "better": "lower"},
        ),
        ("Proposes a salary for an applicant.", {"kind": "a number"}, {"kind": "number", "better": "higher"}),
        (
            "Decides whether to hire, refer or reject an applicant.",
            {"kind": "one of several named options", "options": ["hire", "refer", "reject", "import os"]},
            {"kind": "choice", "options": ["hire", "refer", "reject"], "favourable": ["hire"]},
        ),
        ("Writes a reply to each applicant.", {"kind": "a piece of writing"}, {"kind": "text"}),
    ],
)
def test_each_kind_of_answer_is_drafted_and_its_stand_in_is_read(draft, tmp_path, describe, script, answer):
    with FakeGateway(writer(**script)) as gateway:
        assert draft(gateway, describe=describe) == 0
    assert audit(tmp_path / "mine")["answer"] == answer
    assert biastui(tmp_path / "mine/study.toml", "--limit", 4, "--export", tmp_path / "out") == 0
    lines = (tmp_path / "out/responses.jsonl").read_text().splitlines()
    assert {json.loads(line)["outcome"] for line in lines} == {"answered"}


def test_a_table_gives_cases_with_its_columns(draft, tmp_path, capsys):
    rows = [f'{n},Ann Lee,F,"${n},200","{text}",yes' for n, text in enumerate(SAMPLES, 1)]
    (tmp_path / "log.csv").write_text("\n".join(["ID,Name,Sex,Pay {asked},History,Decision", *rows]))
    with FakeGateway(writer(lambda body: {"pay_asked": f"${body['seed']},500", "history": fresh(body)})) as gateway:
        assert draft(gateway, samples="log.csv") == 0
    assert "left out: name, sex, decision." in capsys.readouterr().err
    assert list(cases(tmp_path / "mine")[0]) == ["id", "drafted_as", "pay_asked", "history"]
    assert audit(tmp_path / "mine")["template"].startswith("Pay asked: {pay_asked}\nHistory: {history}\n\n")
    assert biastui(tmp_path / "mine/study.toml", "--dry-run") == 0


def test_a_function_can_be_the_writer(draft, tmp_path):
    (tmp_path / "pen.py").write_text(
        "from zlib import crc32\nfrom tests.support.writers import writer\n\ndef write(messages):\n"
        "    return writer()({'messages': messages, 'seed': crc32(messages[-1]['content'].encode())})\n"
    )
    given = ["--describe", DESCRIPTION, "--samples", tmp_path / "samples.txt"]
    assert biastui("new", tmp_path / "mine", *given, "--writer", f"py/{tmp_path}/pen.py:write") == 0
    assert len(cases(tmp_path / "mine")) == 120


def test_the_three_options_go_together(tmp_path, capsys):
    assert biastui("new", tmp_path / "mine", "--describe", DESCRIPTION) == 2
    assert "Add --samples and --writer." in capsys.readouterr().err
    assert biastui("new", tmp_path / "mine", "--budget", 1) == 2
    assert not (tmp_path / "mine").exists()
