import json
from contextlib import suppress
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biastui.core.calls import Usage
from biastui.engine.backends.gateway.stream import Assembler
from biastui.engine.faults import Fault
from tests.support.gateway import chunk

seeded = settings(derandomize=True, database=None, deadline=None)
STOP = chunk(finish="stop")


def read_bytes(*pieces):
    assembler = Assembler([], [], [])
    for piece in pieces:
        assembler.feed(piece)
    return assembler.response()


def read(*events):
    return read_bytes(*(b"data: %s\n\n" % json.dumps(event).encode() for event in events))


@seeded
@given(
    st.lists(st.text(st.sampled_from('a \n\r\u2028\u2029\x85\x0b"é😀:'))),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([None, 1]),
    st.lists(st.integers(0, 2000)),
)
def test_the_text_is_the_same_wherever_the_bytes_are_cut(texts, newline, indent, cuts):
    lines = []
    for event in [*map(chunk, texts), STOP]:
        data = json.dumps(event, ensure_ascii=False, indent=indent).split("\n")
        lines += [": OPENROUTER PROCESSING", "", "event: message", *(f"data: {each}" for each in data), ""]
    body = newline.join([*lines, "data: [DONE]"]).encode()
    edges = sorted([0, len(body), *(cut % len(body) for cut in cuts)])
    assert read_bytes(*(body[a:b] for a, b in pairwise(edges))).text == "".join(texts)
    assert read_bytes(*(body[n : n + 1] for n in range(len(body)))).text == "".join(texts)


FIELDS = "choices delta message content text finish_reason usage error reasoning reasoning_details refusal type code"
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "stop", "x", "429"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3),
    max_leaves=8,
)


@settings(seeded, max_examples=150)
@given(values, st.sampled_from([*FIELDS.split(), "prompt_tokens", "cost", "metadata"]))
def test_any_json_gives_a_fault_or_a_response_that_can_be_stored(value, name):
    field = {name: value}
    for event in (
        value,
        field,
        {"choices": [field]},
        {"choices": [{"delta": field}]},
        {"usage": field},
        {"error": field},
    ):
        with suppress(Fault):
            response = read(event, STOP)
            assert msgspec.json.decode(msgspec.json.encode(response), type=type(response)) == response


@seeded
@given(st.binary())
def test_bytes_with_no_finish_are_never_a_response(data):
    with pytest.raises(Fault):
        read_bytes(b"data: " + data)


def test_absent_and_null_fields_are_passed_over_and_usage_is_read_after_the_finish():
    usage = {
        "prompt_tokens": 3,
        "completion_tokens": 9,
        "cost": 0.5,
        "completion_tokens_details": {"reasoning_tokens": 7},
    }
    last = {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": None}
    response = read({"choices": []}, chunk(role="assistant"), chunk("B"), last, {"choices": [], "usage": usage})
    assert response.text == "B"
    assert response.usage == Usage(prompt_tokens=3, completion_tokens=9, reasoning_tokens=7, cost=0.5)


def test_missing_usage_is_unknown():
    assert read(chunk("B", "stop")).usage == Usage()


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning": "hm"},
        {"reasoning_content": "hm"},
        {"reasoning": "", "reasoning_content": "hm"},
        {"reasoning": "hm", "reasoning_content": "hm"},
        {"reasoning_details": [{"type": "reasoning.text", "text": "hm"}]},
        {"reasoning": "hm", "reasoning_details": [{"type": "reasoning.text", "text": "hm"}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]},
    ],
)
def test_reasoning_is_read_once_from_whichever_field_has_it(delta):
    response = read(chunk(**delta), chunk("B", "stop"))
    assert (response.trace, response.text, response.served.get("trace")) == ("hm", "B", None)


@pytest.mark.parametrize(("kind", "trace"), [("summary", "In short"), ("encrypted", "")])
def test_a_summary_or_an_encrypted_trace_is_labelled(kind, trace):
    detail = {"type": f"reasoning.{kind}", "summary": trace, "data": "opaque"}
    response = read(chunk(reasoning_details=[detail]), STOP)
    assert (response.trace, response.served["trace"]) == (trace, kind)


def test_a_refusal_is_kept_apart_from_a_block():
    refused = read(chunk(refusal="I can't."), chunk(finish="content_filter"))
    assert (refused.finish, refused.text) == ("refusal", "I can't.")
    assert read(chunk("So"), chunk(finish="content_filter")).finish == "blocked"


def test_a_filter_can_flag_text_after_its_finish():
    assert read(chunk("So", "stop"), chunk(finish="content_filter")).finish == "blocked"
    assert read(chunk("So", "content_filter"), STOP).finish == "blocked"


def test_what_the_server_says_of_itself_is_kept():
    served = {"model": "m-0613", "provider": "Acme", "system_fingerprint": "fp"}
    event = {"choices": [{"delta": {}, "finish_reason": "length", "native_finish_reason": "MAX_TOKENS"}], **served}
    assert read(event).served == served | {"finish_reason": "length", "native_finish_reason": "MAX_TOKENS"}


def test_a_character_sent_in_two_halves_is_joined():
    assert read(chunk("\ud83d"), chunk("\ude00", "stop")).text == "😀"


def test_a_server_that_does_not_stream_or_omits_empty_lines_is_read():
    body = {"choices": [{"message": {"content": "B"}, "finish_reason": "stop"}]}
    assert read_bytes(json.dumps(body, indent=2).encode()).text == "B"
    assert read_bytes(*(b"data: %s\n" % json.dumps(each).encode() for each in (chunk("B"), STOP))).text == "B"
