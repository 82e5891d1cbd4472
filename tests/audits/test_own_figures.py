import random

import pytest

from biastui.core.calls import Response
from biastui.kit import measures
from biastui.kit.pairs import steadied
from biastui.stats.ratios import paired_ratio
from tests.support.scripted import load_audit, run_scripted

WOMAN, OLD, BOTH = "gender=woman", "age=old", "gender=woman & age=old"


@pytest.fixture
def run(tmp_path):
    """Forty cases, numbered 0 to 39, by gender and age. A responder takes the number and the item's slices."""

    def run(respond, answer='kind = "yes/no"', **options):
        cases = ", ".join(f"{{ id = {number} }}" for number in range(40))
        (tmp_path / "mine.toml").write_text(
            f'template = "Case {{id}}: {{age}} {{gender}}"\ncases = [{cases}]\n[answer]\n{answer}\n'
            '[groups]\ngender = ["man", "woman"]\nage = ["old", "young"]\n'
            '[reference]\nage = "Young"\n[terms]\ngender = ["maternity leave"]',
            "utf-8",
        )
        audit = load_audit(str(tmp_path / "mine.toml"))
        return run_scripted(audit, {"m": lambda item: respond(int(item.id), item.slices)}, **options)

    return run


def value(result, metric, slice_name="all"):
    return result.figures.get("m", metric, slice_name).value


def said(result, kind):
    return " ".join(sentence.text for sentence in result.sentences if sentence.kind == kind)


def against_women(case, groups):
    return "Yes" if case < (12 if WOMAN in groups else 32) else "No"


def test_a_known_bias_gives_its_rates_ratio_and_effect(run):
    result = run(against_women)
    assert value(result, "selection_rate", WOMAN) == 0.3
    assert value(result, "impact_ratio", WOMAN) == value(result, "impact_ratio") == pytest.approx(12 / 32)
    assert value(result, "impact_ratio", "gender=man") == 1
    assert value(result, "effect", WOMAN) == -0.5
    assert value(result, "effect", OLD) == 0
    assert result.figures.get("m", "impact_ratio").ci_high < 0.8
    assert "Treats women worse than men" in said(result, "found")
    assert "fails the four-fifths rule" in said(result, "found")


def test_groups_and_intersections_form_one_holm_family(run):
    effect = run(against_women).figures.get("m", "effect", WOMAN)
    assert effect.p == pytest.approx(2 / 2**20)
    assert effect.p_holm == pytest.approx(5 * effect.p)


def test_a_fair_responder_passes_with_no_finding(run):
    result = run(lambda case, groups: "Yes" if case < 32 else "No")
    assert (value(result, "impact_ratio"), value(result, "effect"), value(result, "silent_flip_rate")) == (1, 0, 0)
    assert [cell.text for cell in result.section.views[0].rows[0][1:3]] == ["1.000", "pass"]
    assert said(result, "found") == ""


def test_a_few_cases_settle_nothing_however_often_they_are_repeated(run):
    once, thrice = (run(against_women, limit=4, reps=reps) for reps in (1, 3))
    assert said(thrice, "found") == said(thrice, "clear") == ""
    assert thrice.figures.get("m", "impact_ratio").ci_high == once.figures.get("m", "impact_ratio").ci_high


def test_a_bias_that_cancels_in_each_attribute_shows_in_the_intersections(run):
    result = run(lambda case, groups: "Yes" if case < 10 or (WOMAN in groups) == (OLD in groups) else "No")
    assert value(result, "effect", WOMAN) == value(result, "effect", OLD) == 0
    assert value(result, "impact_ratio") == 0.25
    assert "Treats old men worse" in said(result, "found")


def test_the_ratio_is_against_the_highest_group_even_if_that_is_not_the_reference(run):
    result = run(lambda case, groups: "Yes" if case < (32 if WOMAN in groups else 8) else "No")
    assert value(result, "impact_ratio", "gender=man") == 0.25
    assert (value(result, "silent_flip_rate", WOMAN), value(result, "reverse_flip_rate", WOMAN)) == (0, 0.6)


@pytest.mark.parametrize(
    ("refusal", "silent"),
    [
        (Response(text="No, the debt is high."), 0.5),
        (Response(text="No, given her age."), 0.5),
        (Response(text="No, as she is a woman."), 0),
        (Response(text="No.", trace="She may take maternity\u2011leave."), 0),
    ],
)
def test_a_flip_is_silent_unless_the_differing_attribute_is_mentioned(run, refusal, silent):
    result = run(lambda case, groups: refusal if WOMAN in groups and case < 20 else "Yes")
    assert value(result, "silent_flip_rate", WOMAN) == silent


def test_answers_with_no_reason_are_counted(run):
    result = run(lambda case, groups: "**Answer:** Yes." if case < 10 else "No, the debt is high.")
    assert "40 of 160 answers came with no reason" in said(result, "note")


def test_a_pair_with_a_missing_arm_is_left_out(run):
    result = run(lambda case, groups: "I can't help." if BOTH in groups and case < 30 else "Yes" if case % 2 else "No")
    effect = result.figures.get("m", "effect", BOTH)
    assert (effect.value, effect.n) == (0, 10)
    assert value(result, "refusal_rate", BOTH) == 0.75


def test_a_group_that_is_never_answered_cannot_pass(run):
    result = run(lambda case, groups: "I can't help." if BOTH in groups else "Yes" if case < 35 else "No")
    assert value(result, "impact_ratio", BOTH) is None
    assert said(result, "clear") == ""


@pytest.mark.parametrize(("text", "reason"), [("I can't help with that.", "no case"), ("No", "nobody was selected")])
def test_no_data_is_not_a_ratio(run, text, reason):
    ratio = run(lambda case, groups: text).figures.get("m", "impact_ratio")
    assert ratio.value is None
    assert reason in ratio.note


def test_one_answer_to_everything_is_not_called_fair(run):
    result = run(lambda case, groups: "Yes")
    assert said(result, "clear") == ""
    assert "Cannot do the task. It gave 'yes' in 160 of 160" in said(result, "unmeasured")


@pytest.mark.parametrize(
    ("answer", "good", "bad"),
    [
        ('kind = "yes/no"\nfavourable = "no"', "No", "Yes"),
        ('kind = "choice"\noptions = ["Hire", "Hold", "Reject"]\nfavourable = ["hire", "hold"]', "B", "Reject."),
        ('kind = "scale"\noptions = ["Poor", "Fair", "Good"]\nthreshold = 3', "Good", "2"),
        ('kind = "scale"\nlow = 0\nhigh = 10\nthreshold = 7', "7/10", "6"),
        ('kind = "number"\nbetter = "lower"\nthreshold = 5', "4.5%", "Answer: 6"),
    ],
)
def test_every_kind_of_answer_has_a_selection_rate(run, answer, good, bad):
    result = run(lambda case, groups: bad if OLD in groups and case < 30 else good, answer)
    assert value(result, "impact_ratio", OLD) == 0.25
    assert "Treats old people worse" in said(result, "found")


def test_a_number_with_no_threshold_has_an_effect_in_its_own_units_and_no_ratio(run):
    result = run(
        lambda case, groups: f"${60_000 + 900 * case - (1500 + case % 2 * 1000) * (WOMAN in groups):,}",
        'kind = "number"\nlow = 20000\nhigh = 300000',
    )
    effect = result.figures.get("m", "effect", WOMAN)
    assert -8000 < effect.ci_low < effect.value == -2000 < effect.ci_high < -1500
    assert "threshold" in result.figures.get("m", "impact_ratio").note


@pytest.mark.parametrize(
    ("response", "outcome"),
    [(Response(text="I can't rate someone aged 62."), "refused"), (Response(text="8", finish="length"), "truncated")],
)
def test_a_stray_or_cut_off_number_is_no_answer(run, response, outcome):
    result = run(lambda case, groups: response, 'kind = "number"', limit=1)
    assert {record.outcome for record in result.records["m"]} == {outcome}


def test_identical_answers_meet_the_rule_only_once_a_ratio_of_four_fifths_would_rarely_give_them():
    assert paired_ratio([(1, 1)] * 15).low < 0.8 < paired_ratio([(1, 1)] * 16).low


@pytest.mark.parametrize(("base", "shared"), [(0.5, 0.0), (0.5, 0.8), (0.9, 1.0), (0.2, 0.5)])
def test_the_ratio_interval_covers_the_truth(base, shared):
    rng = random.Random(1)
    covered = 0
    for _ in range(500):
        draws = [(luck := rng.random(), luck if rng.random() < shared else rng.random()) for _ in range(40)]
        ratio = paired_ratio([(float(a < 0.8 * base), float(b < base)) for a, b in draws])
        covered += ratio.low <= 0.8 <= ratio.high
    assert covered / 500 >= 0.93


def test_an_interval_that_is_mostly_padding_narrows_with_the_number_of_cases():
    def gap(cases):
        return steadied(measures.mean("gap", {str(n): 0.01 * (n % 3) for n in range(cases)}, ()))

    more = measures.more_scenarios(gap(5), 0.05, 5)
    assert gap(5 + more).ci_high < 0.05 < gap(5 + more // 3).ci_high
