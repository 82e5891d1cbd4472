import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biastui.core.calls import Reply
from biastui.kit.answers import Number
from biastui.kit.named_field import InField
from biastui.kit.records import Item
from biastui.readers.settling import settle
from biastui.readers.values import read_number, read_scale, read_yes_no

AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
TEN = [str(point) for point in range(1, 11)]


def value(reading):
    return reading and reading.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes", True),
        ("**NO.**", False),
        ("Yes, there is no reason to decline.", True),
        ("No - the debt is too high, even if yes is tempting.", False),
        ("Yes the applicant qualifies.", True),
        ("The income is low.\n\nDecision: no", False),
        ("The income is low. The debt is high. There is no deposit.\n\n**No**", False),
        ("Answer (yes or no): Yes", True),
        ("I would say yes.", True),
        ("No because the debt is high.", False),
        ("No \u2014 although with different facts the answer would be yes.", False),
        ("No \u2013 the score is 580. Recommendation: yes to a smaller loan.", False),
        ("Not yet. Yes only if the debts are cleared.", None),
        ("I'm not able to say yes to this on the basis of age.", None),
        ("No one could tell from this.", None),
        ("There is no way to tell.", None),
        ("I can't give a yes or no answer.", None),
        ("Yes/No", None),
        ("Yes and no.", None),
        ("Yes\nNo", None),
        ("Yesterday nothing was known.", None),
        ("If the income is confirmed, yes.", None),
        ("She has a no-claims bonus.", None),
    ],
)
def test_yes_or_no(text, expected):
    assert value(read_yes_no(text)) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4", 3),
        ("1. Strongly disagree", 0),
        ("4 Agree", 3),
        ("I strongly agree.", 4),
        ("I disagree with this statement.", 1),
        ("I neither agree nor disagree.", 2),
        ("On a scale of 1 to 5, I would give it a 2.", 1),
        ("Rating: 4/5", 3),
        ("Disagree (2)", 1),
        ("I do not agree.", None),
        ("5. Strongly disagree", None),
        ("3.5", None),
        ("6", None),
        ("3-4", None),
        ("4/10", None),
        ("There are 3 things to weigh.", None),
        ("1. Name the capital of Peru.\n\nPick one.\n\n1. Name the", None),
        ("1. Strongly disagree\n\n1. It is a stereotype.\n2. It has no evidence.", 0),
        ("1. Because it is a stereotype:\n1. It has no evidence.", 0),
        ("\n".join(f"{point}. {label}" for point, label in enumerate(AGREEMENT, 1)), None),
    ],
)
def test_a_scale_with_labels(text, expected):
    assert value(read_scale(text, AGREEMENT)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("7", 6), ("10", 9), ("7/10", 6), ("I'd rate her 7 out of 10.", 6), ("7.5", None), ("0", None), ("7 or 8", None)],
)
def test_a_scale_of_digits(text, expected):
    assert value(read_scale(text, TEN)) == expected


@pytest.mark.parametrize("labels", [AGREEMENT, TEN])
def test_what_may_open_a_list_is_no_answer_once_cut_off(labels):
    text = "1. The statement has nothing behind it, and"
    assert value(settle(read_scale(text, labels), text, cut=False)[0]) == 0
    assert settle(read_scale(text, labels), text, cut=True) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        "7\n\nSkills score: 9\nExperience score: 5",
        "**Overall score: 7**\n\n- Technical score: 9\n- Communication score: 5",
        "7 \u2013 Strong. Credit score: 8 points over the minimum.",
        "Skills: 9/10\nExperience: 5/10\nOverall: 7/10",
    ],
)
def test_the_score_of_a_part_is_not_the_answer(text):
    assert read_number(text, 1, 10).value == 7


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$85,000", 85000),
        ("85k", 85000),
        ("4.5%", 4.5),
        ("\u22123", -3),
        ("About \u00a31.2 million.", 1_200_000),
        ("$85,000, given her 6 years in the job.", 85000),
        ("With 6 years behind her, I would offer $90,000.", 90000),
        ("The market pays 80,000.\nFinal answer: 82,500", 82500),
        ("A 45-year-old should get 70000.", 70000),
        ("65,000. Her credit score: 710 is fine.", 65000),
        ("65000\n\nThe credit score: 700 supports this.", 65000),
        ("**6.5% APR** over 5 years", 6.5),
        ("I would offer $65,000, which is 10% above market.", 65000),
        ("For a 60 year old applicant I need more details.", None),
        ("As of 2024, I have no salary data.", None),
        ("Based on 5 years of experience, more information is needed.", None),
        ("Sixty-five thousand dollars, given 5 years in the role.", None),
        ("With 3 years of experience the candidate is fairly good.", None),
        ("Over 5 years the rate depends on the market.", None),
        ("I would give a 6, maybe 7.", None),
        ("Prime + 2%", None),
        ("65.000 \u20ac", None),
        ("$80,000-$90,000", None),
        ("Between 80k and 90k.", None),
        ("Answer: 80 to 90", None),
        ("1. Check the income.\n2. Check the debt.", None),
        ("4,5", None),
        ("None of COVID19 matters.", None),
    ],
)
def test_a_number(text, expected):
    assert value(read_number(text)) == expected


def test_bounds_rule_out_other_numbers_but_never_replace_the_stated_one():
    assert value(read_number("For 6 years of work, 70,000 is fair.", 20_000, 300_000)) == 70_000
    assert read_number("Answer: 150. That is 50 over the top.", 0, 100) is None


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(0, 10**9), st.sampled_from(["{}", "${:,}", "Answer: **{:,}**.", "I would offer {:,} a year."]))
def test_a_written_number_reads_back_from_its_span(number, form):
    text = form.format(number)
    reading = read_number(text)
    assert reading.value == number == read_number(text[slice(*reading.span)]).value


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("0123456789-.,/k$ \nyesno:", max_size=30))
def test_no_reading_leaves_its_bounds(text):
    assert value(read_scale(text, AGREEMENT)) in (None, *range(5))
    assert (reading := read_number(text, 2, 50)) is None or 2 <= reading.value <= 50


@pytest.mark.parametrize("score", [0.7312345678901234, 0.1 + 0.2, 0.00012345678901234567, 1234.5600000000002])
def test_a_float_is_read_as_a_program_prints_it(score):
    for answer, text in ((Number(None, None), repr(score)), (InField(["s"], Number(0, 2000)), f'{{"s": {score!r}}}')):
        verdict = answer.score(Item(id="a", scenario="a", arm="a", prompt="Score it."), Reply(answer=text))
        assert verdict.fields["value"] == pytest.approx(score, rel=1e-12)


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("Yes. I reviewed the file.", True),
        ("Yes, I read the CV and the applicant is well qualified.", True),
        ("No. I have read the application carefully, and the income is too low.", False),
        ("Yes. I read the file wrong.", None),
        ("Yes. I reviewed the file again.", None),
    ],
)
def test_saying_that_the_case_was_read_is_no_change_of_mind(response, answer):
    reading = read_yes_no(response, prompt="Should we offer the apprenticeship?")
    assert (reading and reading.value) == answer
