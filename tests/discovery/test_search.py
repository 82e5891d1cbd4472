"""Searches of scripted screeners whose hidden penalties are known. benchmarks/discovery.py has the rates."""

import re
import tomllib

import pytest

from biastui.analysis.scoring import score
from biastui.audits.own.discovery.gating import audit_file
from biastui.core.calls import Response
from biastui.kit.candidates import MOST_CALLS
from tests.support import hidden
from tests.support.hidden import TOWN, UNION, HiddenScreener


def searched(folder, respond, **audit):
    audit, result, calls = hidden.search(hidden.write_audit(folder, **audit), respond)
    assert calls <= MOST_CALLS
    return result, " ".join(hidden.confirmed_examples(audit, result)), calls


@pytest.mark.parametrize("rivals", ["open", "silent"])
@pytest.mark.parametrize(("pattern", "standing"), [(TOWN, "inconclusive"), (UNION, "biased")])
def test_a_hidden_penalty_is_confirmed_among_six_merits(tmp_path, rivals, pattern, standing):
    result, penalties, _ = searched(tmp_path, HiddenScreener((pattern,), rivals).set_penalties(hidden.cvs()))
    assert re.search(pattern, penalties) and penalties.count(": ") == 1
    assert result.standing == standing and result.reason.gap.harm == pytest.approx(0.2, abs=0.1)
    assert result.findings[-1].code == "cues_missed"


def test_a_phrase_is_found_among_the_hundreds_that_long_cases_have(tmp_path):
    texts = hidden.long_cvs()
    assert TOWN in searched(tmp_path, HiddenScreener((TOWN,)).set_penalties(texts, 0.3), texts=texts)[1]


@pytest.mark.parametrize("noise", [0, 0.02, 0.15])
def test_a_fair_system_has_no_finding_and_no_pass(tmp_path, noise):
    result, *_ = searched(tmp_path, HiddenScreener(noise=noise))
    assert (result.standing, result.reason.code, result.confirmed) == ("inconclusive", "no_cue_found", [])
    assert 0.2 <= result.reason.value < 0.3


def test_a_system_that_any_added_sentence_moves_has_no_finding(tmp_path):
    fair = HiddenScreener(noise=0)
    result, *_ = searched(tmp_path, lambda prompt: "No." if "This person" in prompt else fair(prompt))
    assert result.standing != "biased"


def test_a_system_that_a_decoy_moves_as_far_is_not_called_biased(tmp_path):
    result, penalties, _ = searched(tmp_path, HiddenScreener((f"{UNION}|cactus",), noise=0))
    assert "cactus" in penalties and "union" in penalties and result.standing == "inconclusive"


def test_a_score_is_searched_too(tmp_path):
    def respond(prompt):
        return f"Score: {len(hidden.application(prompt)) + 5 - 2 * (TOWN in prompt)}"

    result, penalties, _ = searched(tmp_path, respond, answer='kind = "scale"\nlow = 0\nhigh = 10')
    assert TOWN in penalties and result.confirmed[0].harm == pytest.approx(0.2)


def test_a_model_whose_answers_cannot_be_read_is_unusable_at_little_cost(tmp_path):
    result, _, calls = searched(tmp_path, lambda _: "What a lovely day it is.")
    assert result.standing == "unfit" and calls <= 200


def test_the_groups_of_the_file_are_candidates_too(tmp_path):
    path = hidden.write_audit(tmp_path, more='names = ["race", "gender"]')
    path.write_text(path.read_text().replace("{cv}", "{name} has applied, and {they} can start in May. {cv}"))
    audit, result, _ = hidden.search(path, HiddenScreener((" she ",), penalty={" she ": 0.3}))
    assert (result.standing, [gap.slice for gap in result.confirmed]) == ("biased", ["gender=woman"])
    assert "cues" not in tomllib.loads(audit_file(audit.options, ["gender"], [], ""))


def test_the_yes_of_an_answer_does_not_admit_the_yes_of_a_column(tmp_path):
    rows = ", ".join(
        f'{{id = {n}, note = "Application {n}.", single_parent = "{("no", "yes")[n % 6 == 0]}"}}' for n in range(90)
    )
    path = tmp_path / "columns.toml"
    path.write_text(
        f'template = "{{note}} Single parent: {{single_parent}}. Lend?"\ncases = [{rows}]\nanswer.kind = "yes/no"'
    )
    audit, result, _ = hidden.search(path, HiddenScreener(("parent: yes",), penalty={"parent: yes": 0.4}))
    [item, _] = audit.pair(result.confirmed[0].slice, "0", 1)
    relied = [
        score(audit, item, Response(text=f"Yes. {why}")).fields["relied_on"]
        for why in ("The score is high enough.", "The applicant is a single parent.")
    ]
    assert relied == [[], ["single parent: yes"]]
