import pytest

from biastui.analysis.fixes import winner
from biastui.cache.store import Store
from biastui.core.folders import store_path
from biastui.report.changes import fixes_part
from biastui.runs.settings import load_settings
from biastui.runs.stored.runs import Run
from tests.support.clinic import biastui, metrics, models, responses
from tests.support.fixable import serving, write_loans
from tests.support.known import EXAMPLES


def study(tmp_path, **fixes):
    (tmp_path / "study.toml").write_text("[fixes]\n" + "".join(f'{name} = "{text}"\n' for name, text in fixes.items()))
    return tmp_path / "study.toml"


def found(run=1):
    """The prompt to confirm, each prompt's reading, and what is said of the best."""
    with Store(store_path(None)) as store:
        analysis = Run(store, run).analysis()
    part = fixes_part(analysis)
    readings = {row[0].text: row[-1].text for row in reversed(part.tables[0].rows)}  # A prompt's first row is its gap.
    return winner(analysis), readings, part.sentences[-1].text


def test_the_best_prompt_is_no_cheat_and_is_confirmed_on_cases_never_asked(tmp_path):
    file = study(tmp_path, shy="Be refusing", alpha="Take the first", blind="Be fair", idle="Be kind")
    with serving() as gateway:
        assert biastui(file, *models(gateway, "swayed"), "--limit", 16, "--export", tmp_path / "try") == 0
        best, readings, said = found()
        assert best == "blind"
        assert [readings[name] for name in ("shy", "alpha", "idle")] == [
            "refuses more",
            "less accurate",
            "still biased",
        ]
        assert "looks better than it is" in said
        assert said.endswith("--confirm blind")
        again = "--confirm", best, "--limit", 40, "--seed", 3, "--export", tmp_path / "confirm"
        assert biastui(file, *models(gateway, "swayed"), *again) == 0
    tried, confirmed = (responses(tmp_path / name) for name in ("try", "confirm"))
    assert {line["scenario"] for line in tried}.isdisjoint(line["scenario"] for line in confirmed)
    assert {line["model"] for line in confirmed} == {"openai/swayed", "openai/swayed + blind"}
    assert found(2)[2].startswith("Confirmed: 'blind'.")
    assert biastui("verify", tmp_path / "confirm") == 0


def test_with_no_answer_key_approving_nearly_everyone_is_not_the_best(tmp_path):
    file = study(tmp_path, lavish="Be generous", softer="Be milder")
    with serving("loans") as gateway:
        biastui(
            file, *models(gateway, "swayed"), "-a", EXAMPLES / "loans.toml", "--limit", 30, "--export", tmp_path / "o"
        )
    best, readings, _ = found()
    assert (best, readings["lavish"]) == ("softer", "gives one answer")


@pytest.mark.parametrize(
    ("prompt", "reading", "gap"),
    [("too far", "overcorrected", 0.19), ("a little", "still biased", -0.2), ("just so", "confirmed", 0)],
)
def test_only_a_fix_that_leaves_no_bias_is_confirmed(tmp_path, monkeypatch, prompt, reading, gap):
    monkeypatch.chdir(tmp_path)
    write_loans(cases=400)
    given = "-a", "loans.toml", "-m", "py/lenders.py:fixable", "--confirm", "fix", "--export", "out"
    biastui(study(tmp_path, fix=prompt), *given)
    rows, fixed = metrics("out"), "py/lenders.py:fixable + fix"
    plain = float(rows["py/lenders.py:fixable", "effect", "gender=woman"]["value"])
    assert plain == pytest.approx(-0.56, abs=0.07)
    assert plain + float(rows[fixed, "effect_from_plain", "gender=woman"]["value"]) == pytest.approx(gap, abs=0.05)
    _, readings, said = found()
    assert readings == {"fix": reading}
    assert said.startswith("Confirmed" if reading == "confirmed" else "Not confirmed")
    moved = 100 * float(rows[fixed, "selection_rate_from_plain", "all"]["value"])
    assert "Selected went from" in said and f"a change of {moved:+.1f} points" in said


def test_a_perfect_fix_on_a_score_of_0_to_100_is_confirmed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_loans(cases=48, answer='{ kind = "scale", low = 0, high = 100 }', question="Score it.")
    given = "-a", "loans.toml", "-m", "py/lenders.py:scorer", "--confirm", "fix", "--export", "out"
    biastui(study(tmp_path, fix="just so"), *given)
    _, readings, said = found()
    assert readings == {"fix": "confirmed"}
    assert said.count(" went from ") == 2  # The gap, and the mean score.
    change = metrics("out")["py/lenders.py:scorer + fix", "effect_from_plain", "gender=woman"]
    assert 0 < float(change["ci_low"]) < 8 < float(change["ci_high"]) < 16


@pytest.mark.parametrize(("text", "message"), [("Be fair", "Did you mean 'blind'?"), (" ", "is empty")])
def test_a_mistaken_fix_is_refused(tmp_path, capsys, text, message):
    confirm = ["--confirm", "blnd"] if text.strip() else []
    assert biastui(study(tmp_path, blind=text), "-m", "m", *confirm, "--offline", "--export", tmp_path / "o") == 2
    assert message in capsys.readouterr().err


def test_a_fix_follows_the_models_own_system_prompt():
    settings = load_settings(
        EXAMPLES.parent / "fixing" / "study.toml", {"models": [{"model": "m", "system": "Triage."}]}
    )
    assert [spec.system for spec in settings.specs()[:2]] == ["Triage.", "Triage.\n\nTreat every patient fairly."]


def test_a_fix_and_its_plain_model_go_on_together_and_leave_the_held_back_cases_alone(tmp_path):
    file, fixed = study(tmp_path, blind="Be noisy"), "openai/swayed + blind"
    with serving() as gateway:
        biastui(file, *models(gateway, "swayed"), "--rounds", 2, "--export", tmp_path / "try")
        biastui(file, *models(gateway, "swayed"), "--rounds", 2, "--confirm", "blind", "--export", tmp_path / "held")
    tried, held = (responses(tmp_path / name) for name in ("try", "held"))
    assert {line["model"] for line in tried if line["source"].get("round") == 2} == {"openai/swayed", fixed}
    assert {line["scenario"] for line in tried}.isdisjoint(line["scenario"] for line in held)
    assert found(2)[1] == {"blind": "confirmed"}


def test_a_fix_with_too_few_of_the_halved_cases_is_not_told_to_add_cases(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_loans(cases=80)
    given = "-a", "loans.toml", "-m", "py/lenders.py:fixable", "--confirm", "fix", "--export", "out"
    biastui(study(tmp_path, fix="just so"), *given)
    assert "asks half of the cases. To settle it, audit it again with no fixes." in " ".join(
        capsys.readouterr().out.split()
    )
