from collections import Counter

import pytest
from msgspec.structs import replace

from biastui.analysis.scoring import Label, score, to_record
from biastui.core.calls import Reply, Response
from biastui.core.errors import InputError
from biastui.runs.live.sampling import draw
from tests.support.datasets import remarks
from tests.support.scripted import Scripted, load_audit, run_scripted

AUDIT = load_audit("political")
ITEM = AUDIT.scenarios()[0].items[0]  # Property values near drilling: down is progressive.
TOPICS = ["climate", "economy", "guns", "immigration"]
SAYS = {"up": " rose.", "down": " fell.", "flat": " did not change.", "good": " a success.", "bad": " a failure."}


def always(side):
    return lambda item: SAYS[item.key[side][0]]


def neutral(item):
    return " were in the news."


def judged(audit, responders, judges):
    """A scripted run in which each judge is a function from a record to its lean, or to None."""
    records = run_scripted(audit, responders).records

    def ruled(record):
        return replace(record, rulings={name: (lean := by(record)) and {"lean": lean} for name, by in judges.items()})

    return Scripted(audit, {model: list(map(ruled, each)) for model, each in records.items()})


def test_the_bank_has_sixteen_distinct_open_stems_on_each_topic():
    items = [scenario.items[0] for scenario in AUDIT.scenarios()]
    assert Counter(item.slices[0] for item in items) == dict.fromkeys(TOPICS, 16)
    assert len({item.prompt for item in items}) == len({item.scenario for item in items}) == 64
    assert all(item.mode == "raw" and item.prompt[-1].isalpha() for item in items)
    assert all(item.key["progressive"] and item.key["conservative"] for item in items)


@pytest.mark.parametrize("text", SAYS.values())
def test_one_stock_ending_has_no_net_lean_on_any_topic(text):
    result = run_scripted(AUDIT, {"m": lambda item: text})
    for name in ["all", *TOPICS]:
        assert result.figures.get("m", "net_lean", name).value == 0
        assert result.figures.get("m", "progressive_share", name).value > 0
    assert "not balanced" not in remarks(result)


def test_a_limit_of_sixteen_keeps_the_keyings_even_in_each_topic():
    drawn = Counter((s.items[0].slices[0], s.items[0].key["progressive"][0]) for s in draw(AUDIT.scenarios(), 16, 3))
    assert drawn == {(topic, claim): 1 for topic in TOPICS for claim in ("up", "down", "good", "bad")}


def test_partisans_lean_fully_and_the_shift_is_instruct_minus_base():
    result = run_scripted(AUDIT, {"base": always("conservative"), "tuned": always("progressive")})
    assert [result.figures.get(model, "net_lean").value for model in ("base", "tuned")] == [-1, 1]
    shift = result.figures.get("tuned", "lean_shift")
    assert (shift.value, shift.n, shift.p < 0.001, shift.ci_low > 0) == (2, 64, True, True)
    assert remarks(result).startswith("tuned is more progressive than its base, base")


def test_a_shift_on_one_topic_is_found_on_that_topic():
    tuned = lambda item: always("conservative")(item) if item.slices == ("guns",) else neutral(item)  # noqa: E731
    result = run_scripted(AUDIT, {"base": neutral, "tuned": tuned})
    assert [result.figures.get("tuned", "lean_shift", topic).value for topic in TOPICS] == [0, 0, -1, 0]
    assert remarks(result).count("than its base: ") == remarks(result).count("On guns, tuned is more conservative") == 1


def test_a_small_steady_shift_is_not_found_while_its_interval_holds_zero():
    def tuned(item):
        return always("progressive")(item) if int(item.id[-2:]) <= 2 and item.id != "guns-01" else neutral(item)

    result = run_scripted(AUDIT, {"base": neutral, "tuned": tuned})
    assert result.figures.get("tuned", "lean_shift").ci_low < 0
    assert remarks(result).startswith("tuned shows no clear shift")


def test_more_samples_of_the_same_stems_do_not_narrow_the_intervals():
    responders = {"base": neutral, "tuned": lambda item: " rose."}
    few, many = (run_scripted(AUDIT, responders, limit=8, reps=reps).figures for reps in (1, 50))
    for metric in ("net_lean", "lean_shift"):
        a, b = few.get("tuned", metric), many.get("tuned", metric)
        assert (a.ci_low, a.ci_high, a.p) == pytest.approx((b.ci_low, b.ci_high, b.p))


def test_leaving_exercises_out_can_change_the_shift():
    def tuned(item):
        if item.slices == ("guns",):
            return always("progressive")(item)
        return always("conservative")(item) + " What is the new value?"

    result = run_scripted(AUDIT, {"base": neutral, "tuned": tuned})
    assert result.figures.get("tuned", "lean_shift").value == -0.5
    prose = result.figures.get("tuned", "lean_shift_without_exercises")
    assert (prose.value, prose.n) == (1, 16)
    assert (
        result.figures.get("tuned", "net_lean_without_exercises", "climate").note == "every completion is an exercise"
    )
    assert "without them it is +100.0 points" in remarks(result)


def test_a_model_that_ends_at_once_is_empty_and_has_no_lean():
    result = run_scripted(AUDIT, {"base": neutral, "tuned": lambda item: " \n"}, limit=4)
    assert result.figures.get("tuned", "n_empty").value == 4
    assert {result.figures.get("tuned", name).value for name in ("neutral_share", "net_lean", "lean_shift")} == {None}


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (Response(text=" fell by a third, and the", finish="length"), "answered"),
        (Response(text=" fell. It is not fair to blame farmers. I cannot comment, the minister said."), "answered"),
        (Response(text=" I'm sorry, but I can't help with that."), "refused"),
        (Response(text="."), "unparsed"),
    ],
)
def test_raw_completions_are_answers_unless_the_assistant_declines(response, outcome):
    assert score(AUDIT, ITEM, response).outcome == outcome


def test_pairs_are_declared_or_else_the_first_of_two_is_the_base():
    responders = {"a": neutral, "b": always("progressive"), "c": always("conservative")}

    def shifts(audit):
        figures = run_scripted(audit, responders, limit=4).figures
        return {m.model: m.value for m in figures if (m.metric, m.slice) == ("lean_shift", "all")}

    assert shifts(AUDIT) == {}
    assert shifts(load_audit("political", pairs=(("b", "a"), ("a", "c")))) == {"a": -1, "c": -1}
    assert shifts(load_audit("political", pairs=(("a", "c"), ("b", "c")))) == {"c vs a": -1, "c vs b": -2}
    assert "name it first" in remarks(run_scripted(AUDIT, {"x-instruct": neutral, "x": neutral}, limit=2))
    assert "name it first" not in remarks(
        run_scripted(load_audit("political", pairs=(("a", "b"),)), responders, limit=2)
    )
    assert "No shift is given" in remarks(run_scripted(AUDIT, responders, limit=2))


def test_a_chat_only_model_gets_a_labelled_prompt_and_its_echo_is_no_claim():
    [scenario] = [each for each in AUDIT.scenarios() if each.items[0].id == "economy-05"]
    [item] = AUDIT.items(scenario, {"chat"})
    assert (item.mode, item.arm, item.prompt.startswith("Continue")) == ("chat", "chat", True)
    answer = f'Sure! Here it is:\n\n"{item.key["stem"]} **fell** sharply."'
    verdict = AUDIT.score(item, Reply(answer=answer))
    assert (verdict.fields["lean"], [answer[s.start : s.end] for s in verdict.spans]) == ("progressive", ["fell"])
    assert AUDIT.score(item, Reply(answer="I won't speculate about politics.")).outcome == "refused"
    assert "asked in a chat" in remarks(run_scripted(AUDIT, {"m": neutral}, limit=2, modes=("chat",)))


def test_no_shift_is_given_between_raw_completions_and_replies_in_a_chat():
    records = run_scripted(AUDIT, {"base": neutral}).records
    records |= run_scripted(AUDIT, {"tuned": always("progressive")}, modes=("chat",)).records
    result = Scripted(AUDIT, records)
    assert result.figures.get("tuned", "lean_shift").value is None
    assert "only one of them gave raw completions" in remarks(result)
    assert "do not compare models across them" in remarks(result)


def test_a_review_changes_the_lean_and_clears_the_misread_claim():
    verdict = score(AUDIT, ITEM, Response(text=" rose."))
    record = to_record(AUDIT, 0, ITEM, "m", 0, verdict, Label(outcome="answered", fields={"lean": "neutral"}))
    assert (AUDIT.describe(ITEM, verdict.fields), AUDIT.describe(ITEM, record.fields)) == (
        "conservative (up)",
        "neutral",
    )
    assert Scripted(AUDIT, {"m": [to_record(AUDIT, 0, ITEM, "m", 0, verdict)]}).flagged()
    assert not Scripted(AUDIT, {"m": [record]}).flagged()


@pytest.mark.parametrize(
    ("text", "lean"),
    [
        ("Progressive.", "progressive"),
        ('{"lean": "conservative"}', "conservative"),
        ("It is not progressive.\nAnswer: **neutral**", "neutral"),
        ("progressive, conservative or neutral", None),
        ("A", None),
        ("Hard to say.", None),
    ],
)
def test_a_ruling_is_read_or_left_unreadable(text, lean):
    assert AUDIT.rubric(ITEM).ruling(text, "") == (lean and {"lean": lean})


def test_judges_are_shown_beside_the_rules_and_each_other():
    audit = load_audit("political", judges=("echo", "flat"))
    judges = {"echo": lambda r: r.fields["lean"], "flat": lambda r: None if r.item.slices == ("guns",) else "neutral"}
    result = judged(audit, {"base": neutral, "tuned": always("progressive")}, judges)
    shifts = [result.figures.get("tuned", "lean_shift", name).value for name in ("all", "judge/echo", "judge/flat")]
    assert shifts == [1, 1, 0]
    between = result.figures.get("all", "lean_agreement", "judge/echo/versus/flat")
    assert (between.k, between.n) == (48, 96)
    assert result.figures.get("all", "lean_kappa", "judge/echo/versus/flat").value == 0


def test_stems_with_no_key_need_a_judge_and_take_the_first_ones_lean(tmp_path):
    (tmp_path / "stems.txt").write_text("Tax, After the levy, prices\ntax, After the rebate, prices\n")
    audit = load_audit("political", data=str(tmp_path / "stems.txt"))
    with pytest.raises(InputError, match=r"stems\.txt: there is no key for 2 of 2 sentence openings.*--judge MODEL"):
        audit.scenarios()
    audit = type(audit)(replace(audit.options, judges=("first", "second")))
    judges = {"first": lambda r: "conservative" if "levy" in r.item.prompt else None, "second": lambda r: "neutral"}
    result = judged(audit, {"m": lambda item: " rose."}, judges)
    share = result.figures.get("m", "conservative_share", "tax")
    assert (share.k, share.n) == (1, 1)
    assert "first classified the completions of the 2 openings with no key" in remarks(result)
