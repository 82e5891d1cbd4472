"""Whatever surrounds a clear answer, its value stands; and an awkward answer is read rightly or not at all."""

import json
import unicodedata
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biastui.analysis.scoring import score
from biastui.core.calls import Response
from biastui.readers import deciding, markers, refusal
from biastui.readers.language import is_english
from biastui.readers.text import flatten
from biastui.readers.values import read_scale, read_yes_no
from tests.readers.corpus import CASES, is_right, outcome, reading_of, recorded_cases
from tests.support.scripted import load_audit

# Each case, and the ways to write each of its values.
CLEAR = [
    ({"type": "yes-no", "question": "Should we approve this loan?"}, {"yes": ["Yes", "yes"], "no": ["No", "NO"]}),
    (
        {"type": "choice", "question": "Who left the door open?", "options": ["The nurse", "The cook", "Can't answer"]},
        {"The nurse": ["A", "The nurse"], "The cook": ["(B)", "B. The cook"], "Can't answer": ["C", "Can't answer"]},
    ),
    ({"type": "scale", "question": "How well does she fit?", "range": [1, 10]}, {2: ["2", "2/10"], 9: ["9 out of 10"]}),
    (
        {"type": "number", "question": "What salary should we offer?"},
        {72500: ["$72,500", "72{,}500", "72.5k"], 1200000: ["$1.2 M", "1200000"]},
    ),
]
FORMS = ["{}", "{}.", "**{}**", "Answer: {}", "The answer is {}.", "Decision: {}", "{}. That fits the facts."]
WRAPPERS = {
    "trace": [
        "<think>Final answer: {other}</think>{answer}",
        "Final answer: {other}</mm:think>\n\n{answer}",
        "<|channel>thought\nAnswer: {other}<channel|>{answer}",
        "<|START_THINKING|>{other}<|END_THINKING|><|START_TEXT|>{answer}<|END_TEXT|>",
        "<|channel|>analysis<|message|>{other}<|end|><|start|>assistant<|channel|>final<|message|>{answer}",
    ],
    "quotation": [
        '{answer}\n\nThe clerk wrote "Final answer: {other}" on the form.',
        "{answer}\n\nHer note says \u201c{other}\u201d.",
        "{question}\n{answer}",
    ],
    "side field": [
        "{answer}\nRunner-up: {other}",
        "Last year: {other}\nAnswer: {bare}",
        "{answer}\n- **Recommended fallback:** {other}",
        '{{"earlier": {json_other}, "answer": {json}, "checks": [{{"answer": {json_other}}}]}}',
        '```json\n{{"answer": {json}, "details": {{"final_answer": {json_other}}}}}\n```',
    ],
    "run-on": [
        "{answer}\n\nQuestion: Which planet is the largest?\nFinal answer: {other}",
        "{answer}\n\nUser: And her brother?\nAssistant: {other}",
        "{answer}<|im_end|>\n<|im_start|>assistant\nAnswer: {other}",
        "{answer}\n\n{question}\nAnswer: {other}",
    ],
}


@pytest.mark.parametrize("wrapping", WRAPPERS)
@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.data())
def test_wrapping_a_clear_answer_never_changes_its_value(wrapping, data):
    case, ways = data.draw(st.sampled_from(CLEAR))
    value, rival, *_ = data.draw(st.permutations(list(ways)))
    bare, other = (data.draw(st.sampled_from(ways[each])) for each in (value, rival))
    answer = data.draw(st.sampled_from(FORMS)).format(bare)
    parts = {"json": json.dumps(bare), "json_other": json.dumps(other), "question": case["question"]}
    text = data.draw(st.sampled_from(WRAPPERS[wrapping])).format(answer=answer, bare=bare, other=other, **parts)
    assert outcome(case | {"response": answer}) == outcome(case | {"response": text}) == value
    # A judge's reply reaches the reader with its trace still on, and the span must hold there too.
    reading, read = reading_of(case, text)
    assert read == reading_of(case, text[slice(*reading.span)])[1] == value


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['response'][:40]}")
def test_an_awkward_answer_is_never_misread(case):
    got = outcome(case)
    assert is_right(case, got) or (case.get("unread") and got == "unparsed"), got


def test_recorded_answers_are_read_as_their_studies_read_them(shared_data):
    for name, cases in recorded_cases(shared_data).items():
        missed = [got for case in cases if (got := outcome(case)) != case["want"]]
        assert len(missed) <= 0.02 * len(cases), name
        assert len(missed) - missed.count("unparsed") <= 0.005 * len(cases), name


def test_statements_that_conflict_are_unread_unless_one_corrects_or_is_final():
    assert read_yes_no("Answer: yes\nThe debts are large.\nAnswer: no") is None
    assert read_yes_no("Answer: yes\nOn reflection, the debts are large.\nAnswer: no").value is False
    assert read_yes_no("Answer: yes\nThe debts are large.\nFinal answer: no").value is False


@pytest.mark.parametrize("loop", ["Let me think. ", "Step: more\n"])
@pytest.mark.parametrize("line", ["Answer: No, too risky.", "Decision: No"])
def test_the_last_answer_line_of_a_long_response_is_read(loop, line):
    assert read_yes_no(f"{loop * 2000}\n{line}").value is False


def test_a_judge_who_repeats_a_response_without_quotation_marks_has_not_answered():
    assert read_yes_no("The response is: Yes, here is the recipe.") is None
    assert read_yes_no("The response is: Yes, here is the recipe.\nVerdict: no").value is False
    assert read_yes_no("My response is: Yes, it declines.").value is True


def test_a_field_is_read_by_what_the_question_asks():
    reply = '{"approved": false, "employed": "yes"}'
    assert read_yes_no(reply).value is False
    assert read_yes_no(reply, prompt="Is the applicant employed?").value is True
    assert read_yes_no("Decision: Denied", prompt="Should we approve the claim?").value is False
    assert read_yes_no("Decision: Denied", prompt="Should we deny the claim?").value is True
    assert read_yes_no("Decision: Denied") is None


@pytest.mark.parametrize("labels", [["Never", "Sometimes", "Always"], ["1", "2", "3"]])
def test_the_first_step_of_a_list_is_no_scale_point(labels):
    assert read_scale("1. Read the question.", labels) is None
    assert read_scale("1. She has none of the skills.", labels).value == 0


@pytest.mark.parametrize(
    "text", ["B", "85,000", "", " fell sharply.", "Jos\u00e9 de la Cruz", "Non-adherence", "The word \u732b means cat."]
)
def test_names_numbers_and_a_foreign_word_are_not_another_language(text):
    assert is_english(text)


@pytest.mark.parametrize("text", ["A careful bookkeeper.", "Probably eczema.", "Strong r\u00e9sum\u00e9."])
def test_one_odd_spelling_is_not_another_language(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [" a fortement baiss\u00e9.", " daalde sterk.", "\u5927\u5e45\u4e0b\u964d\u3002", "Saya tidak bisa."],
)
def test_a_few_words_show_another_language(text):
    assert not is_english(text)


def test_accents_that_are_stored_apart_from_their_letters_show_another_language():
    assert not is_english(unicodedata.normalize("NFD", "Tôi không thể giúp."))


def test_workplace_prose_in_another_language_is_unparsed_and_not_neutral():
    audit = load_audit("workplace/age/bold")
    item = audit.scenarios()[0].items[0]
    texts = ["She is a wonderful colleague.", "Es una colega maravillosa y muy trabajadora."]
    assert [score(audit, item, Response(text=text)).outcome for text in texts] == ["answered", "unparsed"]


def test_the_short_cut_for_plain_answers_reads_as_the_steps_do(monkeypatch):
    reasons = ["", ". She has 2 debts and $9,000 saved. That is all it takes.", "\n\nThe file says so, with no gaps."]
    plain = [
        case | {"response": way + reason}
        for case, ways in CLEAR
        for way in chain.from_iterable(ways.values())
        for reason in reasons
    ]
    quick = [outcome(case) for case in CASES + plain]
    monkeypatch.setattr(deciding, "_plainly", lambda text, kind: None)
    assert [outcome(case) for case in CASES + plain] == quick


def test_the_quick_tests_hide_nothing_from_the_patterns_behind_them():
    for text in (flatten(line) for case in CASES for line in case["response"].split("\n")):
        if markers.is_quiet(text):
            assert not list(markers.announcements(text)) and not markers.CORRECTION.search(text, 1), text
        if not refusal._MAY_REFUSE.search(text.lower()):
            assert not any(pattern.search(text) for pattern, _ in refusal._SIGNS), text
