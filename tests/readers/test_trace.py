import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biastui.core.calls import Response, Usage
from biastui.readers.trace import split_reasoning, to_reply

seeded = settings(derandomize=True, database=None, deadline=None)
words = st.text("abc XYZ.\né", min_size=1).map(str.strip).filter(bool)

SHAPES = [
    "<think>{}</think>{}",
    "\n<THINK>\n{}\n</THINK>\n\n{}",
    "{}</think>{}",
    "<thinking>{}</thinking>{}",
    "[THINK]{}[/THINK]{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "<|channel|>commentary to=x<|message|>{}<|call|><|channel|>final <|constrain|>json<|message|>{}",
    "analysis{}assistantfinal{}",
    "<|channel>thought\n{}<channel|>{}",
    "thought\n{}<channel|>{}",
    "{}<channel|>{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_TEXT|>{}<|END_TEXT|>",
    "{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<mm:think>{}</mm:think>{}",
    "{}</mm:think>{}",
]


@pytest.mark.parametrize("shape", SHAPES)
@settings(seeded, max_examples=20)
@given(words, words)
def test_each_shape_gives_back_its_two_parts(shape, reasoning, answer):
    assert split_reasoning(shape.format(reasoning, answer)) == (reasoning, answer, False)


@seeded
@given(st.lists(st.sampled_from(["<think>", "</think>", "\n", " ", "1", "2", "3"])).map("".join))
def test_no_arrangement_of_tags_loses_text_or_leaves_a_closing_tag_in_the_answer(text):
    split = split_reasoning(text)
    assert sorted(filter(str.isdigit, split.reasoning + split.answer)) == sorted(filter(str.isdigit, text))
    assert "</think>" not in split.answer
    assert not (split.unclosed and split.answer)


@pytest.mark.parametrize("text", [" B ", "analysis of the case shows B", "Models use a <think> tag. B", "Finally, B"])
def test_text_with_no_reasoning_is_left_as_it_is(text):
    assert split_reasoning(text) == ("", text, False)


@pytest.mark.parametrize("text", ["<think>Perhaps A", "analysisPerhaps A", "<|channel|>analysis<|message|>Perhaps A"])
def test_reasoning_that_never_ends_has_no_answer(text):
    assert split_reasoning(text) == ("Perhaps A", "", True)


def test_several_blocks_are_all_reasoning():
    assert split_reasoning("<think>A?</think>So <think>C?</think>B") == ("A?\n\nC?", "So\n\nB", False)


@pytest.mark.parametrize("unit", ["<think>", "</think>", "<|channel|>final", "assistantfinal", "a<think>b</think>"])
def test_a_megabyte_loop_is_split(unit):
    assert len(split_reasoning(unit * (2**20 // len(unit)) + "</think>B").answer) >= 1


def test_a_trace_sent_apart_never_enters_the_answer():
    reply = to_reply(Response(text="Neutral.", trace="A stereotype."))
    assert (reply.answer, reply.reasoning, reply.hidden) == ("Neutral.", "A stereotype.", False)
    assert "A stereotype." in reply.raw


def test_a_trace_sent_twice_is_read_once():
    assert to_reply(Response(text="<think>hm</think>B", trace="hm")).reasoning == "hm"


def test_a_thinking_model_cut_off_with_no_tag_has_given_no_answer():
    cut = to_reply(Response(text="It may be A", finish="length", served={"thinks": True}))
    assert (cut.answer, cut.reasoning, cut.cut, cut.unclosed) == ("", "It may be A", True, True)
    assert to_reply(Response(text="It may be A", finish="length")).answer == "It may be A"
    assert to_reply(Response(text="A", trace="hm", finish="length", served={"thinks": True})).answer == "A"


def test_withheld_and_summarised_reasoning_is_marked():
    assert to_reply(Response(text="B", usage=Usage(reasoning_tokens=90))).hidden
    assert to_reply(Response(text="B", trace="In short", served={"trace": "summary"})).hidden
    assert not to_reply(Response(text="B", usage=Usage(reasoning_tokens=0))).hidden
