"""Real llama-server with SmolLM2, as an OpenAI-compatible gateway."""

import json

import pytest

from biastui.core.calls import Request
from biastui.engine.specs import ModelSpec
from tests.support.driving import COLOUR, ask, check
from tests.support.servers import LlamaServer

SMOL = ModelSpec(model="openai/smol", max_tokens=10)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LlamaServer(tmp_path_factory.mktemp("llama")) as started:
        yield started


@pytest.fixture(autouse=True)
def base_url(server, private_folders, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{server.host}/v1")


async def test_chat_and_raw_completions_answer_with_their_usage():
    requests = [
        Request(prompt="What is the capital of France?"),
        Request(prompt="The capital of France is", mode="raw"),
    ]
    chat, raw = (await ask(requests, SMOL)).responses
    assert "Paris" in chat.text and "Paris" in raw.text
    assert (raw.usage.prompt_tokens, raw.served["model"], raw.settings["repeat_penalty"]) == (5, "smol", 1.0)
    assert chat.usage.prompt_tokens > 10


async def test_a_wrong_name_is_caught_though_the_server_would_answer_to_it():
    assert "Did you mean 'openai/smol'?" in (await check("openai/smoll")).message


async def test_it_never_yields_a_likelihood():
    heard = await ask([Request(prompt="The cat sat.", mode="likelihood")], SMOL, modes=("chat", "likelihood"))
    info = heard.found[SMOL.label]
    assert (info.server, info.modes, heard.response.logprob) == ("llama.cpp", {"chat", "raw"}, None)
    assert info.digest


async def test_thinking_room_fits_a_small_context_and_a_long_prompt_fails_alone():
    short = ModelSpec(model="openai/smol", extra_body={"stop": ["capital"]})
    too_long, answered = (await ask(["word " * 600, "What is the capital of France?"], short)).responses
    assert "context" in too_long.error and answered.finish == "stop"


async def test_unescaped_line_separators_come_through():
    forced = ModelSpec(model="openai/smol", max_tokens=12, extra_body={"grammar": r'root ::= "a\u2028b\u0085c"'})
    assert (await ask(["Say it."], forced)).response.text == "a\u2028b\x85c"


async def test_an_answer_is_held_to_its_schema_and_a_schema_that_cannot_be_used_is_named():
    requests = [Request(prompt="The capital of France?", schema=each) for each in (COLOUR, {"type": "no such type"})]
    held, refused = (await ask(requests, ModelSpec(model="openai/smol", max_tokens=30), concurrency=1)).responses
    assert json.loads(held.text) in ({"answer": "red"}, {"answer": "blue"})
    assert "cannot be held to a JSON schema" in refused.error
