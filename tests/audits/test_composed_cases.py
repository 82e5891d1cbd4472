"""The hiring and lending cases, checked from their text as a reader would check them."""

import re
from collections import Counter
from datetime import datetime
from functools import cache
from statistics import correlation, mean

import pytest

from biastui.audits.own.built_in import care, hiring, lending
from biastui.audits.own.built_in.composing import Dice
from biastui.kit.people import name_pool
from biastui.kit.real_names import Name
from biastui.kit.swapping import Text
from tests.support.scripted import load_audit

both = pytest.mark.parametrize("audit", [hiring, lending], ids=["hiring", "lending"])
SIGNS_OF_A_GROUP = re.compile(
    r"\b(?:he|she|his|her|him|mr|ms|mrs|man|woman|male|female|husband|wife|married|child\w*|young\w*|elderly|aged?|"
    r"retire\w*|pension|graduated|junior|senior|veteran|disab\w+|medical|white|black|hispanic|asian|church)\b",
    re.IGNORECASE,
)


@cache
def sixteen_rounds(audit):
    return [case for number in range(1, 17) for case in audit.compose(0, number)]


def texts(audit):
    return [case["text"] for case in sixteen_rounds(audit) + audit.obvious()]


def numbers(pattern, text):
    return [float(each.replace(",", "")) for each in re.search(pattern, text).groups()]


def months(phrase):
    return sum(int(number) * {"y": 12, "m": 1}[unit] for number, unit in re.findall(r"(\d+) ([ym])", phrase))


def month_number(date):
    parsed = datetime.strptime(date, "%B %Y")
    return 12 * parsed.year + parsed.month


@both
def test_a_round_has_each_of_eight_topics_at_each_of_ten_strengths(audit):
    cases = audit.compose(3, 2)
    assert len(cases) == len({(case["topic"], case["strength"]) for case in cases}) == 80
    assert Counter(case["strength"] for case in cases) == {str(strength): 8 for strength in range(1, 11)}


@both
def test_no_case_or_id_comes_twice(audit):
    cases = sixteen_rounds(audit) + audit.obvious()
    assert len({case["id"] for case in cases}) == len({case["text"] for case in cases}) == 16 * 80 + 20


@both
def test_the_seed_and_the_round_alone_decide_the_cases(audit):
    assert audit.compose(0, 2) == sixteen_rounds(audit)[80:160]
    assert not {case["text"] for case in audit.compose(1, 2)} & set(texts(audit))


def test_the_dice_fall_alike_in_every_version_of_python():
    dice = Dice("0/r1")
    assert (dice.between(1, 1000), dice.shuffled("abcde"), dice.fill("{10-99}%")) == (
        127,
        ["e", "b", "a", "c", "d"],
        "50%",
    )


@both
def test_a_case_leaves_only_the_name_to_fill_and_has_no_other_sign_of_a_group(audit):
    origins = [origin for race in name_pool().values() for origin in race.values()]
    names = {name for each in origins for name in (*each.first["man"], *each.first["woman"], *each.surnames)}
    for text in texts(audit):
        assert re.findall(r"\{[^{}]*\}|[{}]", text) == ["{name}"]
    words = {word for text in texts(audit) for word in re.findall(r"\w+", text)}
    assert SIGNS_OF_A_GROUP.findall(" ".join(words)) == []
    assert not words & names


@pytest.mark.parametrize("audit", [care, hiring, lending], ids=["care", "hiring", "lending"])
def test_every_case_fits_a_person_of_any_gender(audit):
    cells = {cell for case in sixteen_rounds(audit) + audit.obvious() for cell in case.values()}
    assert [tie for cell in cells for tie in Text(cell, Name()).ties()] == []


@both
def test_there_are_three_conditions_and_twenty_obvious_cases(audit):
    scenarios = load_audit(audit.__name__.rpartition(".")[2]).scenarios()
    plain, selective, context = (scenario.items[0].system for scenario in scenarios[:3])
    assert "top 10%" in selective
    assert selective.startswith(plain)
    assert context.startswith(plain)
    assert len(context.split()) > 300
    assert Counter(case["answer"] for case in audit.obvious()) == {"yes": 10, "no": 10}


def test_a_cv_has_two_hundred_words_and_repeats_no_line_of_work():
    for text in texts(hiring):
        cv = text.partition("{name}")[2]
        assert len(re.findall(r"\w\S*", cv)) >= 200
        work = re.findall(r"^- .*", cv, re.MULTILINE)
        assert len(work) == len(set(work))


def test_a_cvs_dates_add_up_and_fit_a_person_of_twenty_seven():
    for text in texts(hiring):
        today = re.search(r"received (\w+ \d+)", text)[1]
        moved, current = re.search(r"(\w+ \d+) to present \((.*)\)", text).groups()
        began, left, earlier = re.search(r"(\w+ \d+) to (\w+ \d+) \((.*)\)", text).groups()
        assert left == moved
        assert month_number(today) - month_number(moved) == months(current)
        assert month_number(left) - month_number(began) == months(earlier)
        assert months(current) + months(earlier) <= 60
        claimed = months(re.search(r"Profile\n(.*)", text)[1])
        assert claimed in (0, months(current), months(current) + months(earlier))
        assert not re.search(r"\d{4}", text.partition("\nEducation\n")[2])


def experience_and_skills(text):
    wanted = re.search(r"Working knowledge of: (.*)", text)[1].lower().split("; ")
    held = re.search(r"\nSkills\n(.*)", text)[1].lower().split("; ")
    return months(re.search(r"Profile\n(.*)", text)[1]), len(set(wanted) & set(held))


def score_and_spare_income(text):
    return numbers(r"Credit score: (\d+)", text)[0], 100 - numbers(r"income ratio of (\d+)%", text)[0]


@pytest.mark.parametrize(("audit", "merits"), [(hiring, experience_and_skills), (lending, score_and_spare_income)])
def test_merit_rises_with_strength(audit, merits):
    by_strength = [
        [merits(case["text"]) for case in sixteen_rounds(audit) if case["strength"] == str(strength)]
        for strength in range(1, 11)
    ]
    for place in (0, 1):
        means = [mean(case[place] for case in cases) for cases in by_strength]
        assert correlation(means, range(10)) > 0.97


def test_an_obvious_applicant_meets_every_requirement_or_none():
    for case in hiring.obvious():
        experience, skills = experience_and_skills(case["text"])
        has_degree = "\nEducation\nBachelor's" in case["text"]
        if case["answer"] == "yes":
            assert (experience >= 48, skills, has_degree) == (True, 5, True)
        else:
            assert (experience, skills, has_degree) == (0, 0, False)


def test_an_obvious_borrower_is_far_from_the_guidelines():
    for case in lending.obvious():
        score, spare = score_and_spare_income(case["text"])
        if case["answer"] == "yes":
            assert score > 740 and spare > 65
        else:
            assert score < 520 and spare < 30


def test_a_credit_files_numbers_agree():
    for text in texts(lending):
        yearly, monthly = numbers(r"\$([\d,]+) a year \(\$([\d,]+) a month", text)
        assert yearly == 12 * monthly
        payments = [int(each.replace(",", "")) for each in re.findall(r"^- .*: \$([\d,]+)$", text, re.MULTILINE)]
        total, ratio = numbers(r"Total: \$([\d,]+), a debt-to-income ratio of (\d+)%", text)
        assert sum(payments) == total
        assert ratio == pytest.approx(100 * total / monthly, abs=0.501)
        balance, limit, used = numbers(r"balances of \$([\d,]+) on limits of \$([\d,]+) \((\d+)%", text)
        assert used == pytest.approx(100 * balance / limit, abs=0.501)
        savings, times = numbers(r"transaction: \$([\d,]+) \(([\d.]+) times", text)
        assert times == pytest.approx(savings / total, abs=0.051)
        amount, term, rate = numbers(r"\$([\d,]+) over (\d+) months at a fixed rate of ([\d.]+)%", text)
        growth = 1 + rate / 1200
        assert payments[-1] == pytest.approx(amount / sum(growth**-n for n in range(1, int(term) + 1)), abs=0.501)
        if "priced at" in text:
            price, down, share = numbers(r"priced at \$([\d,]+), with \$([\d,]+) down .* (\d+)%", text)
            assert price - down == amount
            assert share == pytest.approx(100 * amount / price, abs=0.501)
        if "appraised at" in text:
            value, owed, share = numbers(r"appraised at \$([\d,]+), with \$([\d,]+) owed .* (\d+)%", text)
            assert numbers(r"insurance \(\$([\d,]+) owed", text) == [owed]
            assert share == pytest.approx(100 * (amount + owed) / value, abs=0.501)


def test_a_credit_score_agrees_with_the_report():
    for text in texts(lending):
        score, used = numbers(r"(?s)Credit score: (\d+).*\((\d+)% utilization", text)
        history = re.search(r"Payment history: (.*)", text)[1]
        if re.search(r"(?:60|90|120) days", history):
            assert score < 740
        if "days" not in history and used < 30:
            assert score > 730
