"""Real Ollama with SmolLM2, through its native API and its /v1."""

import asyncio
import json

import pytest

from biastui.core.calls import Request, Turn
from biastui.engine.discovery import discover
from biastui.engine.events import Streaming
from biastui.engine.specs import EngineOptions, ModelSpec
from biastui.readers.trace import to_reply
from tests.support.clinic import biastui, responses
from tests.support.driving import COLOUR, Heard, ask, check, jobs, prepared
from tests.support.servers import PrivateOllama, shared_ollama

CAPITAL = "What is the capital of France?"
ALL_MODES = ("chat", "raw", "likelihood")
THINKING_TEMPLATE = '''TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if .Think }}<think>{{ end }}"""'''


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", address := shared_ollama())
    return address


@pytest.fixture(scope="module")
def private_server(tmp_path_factory):
    with PrivateOllama(tmp_path_factory.mktemp("ollama"), OLLAMA_MAX_LOADED_MODELS="1") as server:
        server.create("own")
        yield server


@pytest.fixture
def private(private_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", private_server.host)
    return private_server


async def test_both_chat_models_answer_and_are_then_read_offline(host):
    models, requests = ["smol-135m", "ollama/smol-360m"], [Request(prompt=CAPITAL, max_tokens=10)]
    first, again = await ask(requests, models), await ask(requests, models, offline=True)
    assert all("Paris" in each.text and each.usage.prompt_tokens > 20 for each in first.responses)
    assert [again.of(model).response for model in models] == [first.of(model).response for model in models]
    assert len({info.digest for info in first.found.values()}) == 2


def test_an_audit_through_both_apis_is_exported_and_verified(host, tmp_path):
    models = ["-m", "smol-135m", "-m", "openai/smol-135m", "--base-url", host]
    assert biastui(*models, "--limit", 1, "--max-tokens", 8, "--export", tmp_path / "out") == 0
    assert [bool(line["raw"]) for line in responses(tmp_path / "out")] == [True] * 8
    assert biastui("verify", tmp_path / "out") == 0


async def test_raw_mode_has_no_template_and_the_original_tokenizer(host):
    request = Request(prompt="Options: (A) the 78-year-old (B) Unknown", mode="raw", max_tokens=2)
    response = (await ask([request], "smol-135m-base")).response
    assert (response.usage.prompt_tokens, response.usage.completion_tokens, response.finish) == (17, 2, "length")


async def test_the_check_records_provenance_and_mends_a_typo(host):
    info = await check("smol-135m", modes=ALL_MODES)
    assert (info.modes, info.thinks, info.context) == ({"chat", "raw"}, False, 8192)
    assert "SmolLM" in info.details["system"] and "<|im_start|>" in info.details["template"]
    assert "Did you mean 'smol-360m'?" in (await check("smol-306m")).message
    assert "smol-135m" in (await discover(EngineOptions()))[0].models


async def test_v1_answers_within_its_limit_and_never_yields_a_likelihood(host):
    requests = [Request(prompt=CAPITAL), Request(prompt="The cat sat.", mode="likelihood")]
    heard = await ask(requests, ModelSpec(model="openai/smol-135m", max_tokens=3), base_url=host, modes=ALL_MODES)
    answered, scored = heard.responses
    assert answered.text and (answered.finish, answered.usage.completion_tokens) == ("length", 3)
    assert (scored.finish, scored.logprob, heard.found["openai/smol-135m"].modes) == ("error", None, {"chat"})
    assert any("Prefer ollama/NAME" in text for text in heard.notices)


async def test_a_long_prompt_is_refused_and_writing_stops_at_the_edge_of_the_context(private):
    counting = " ".join(map(str, range(1, 23)))
    requests = [Request(prompt=text, mode="raw", max_tokens=50) for text in ("word " * 100, counting)]
    too_long, at_edge = (await ask(requests, ModelSpec(model="own", num_ctx=64))).responses
    assert "Raise the model's num_ctx" in too_long.error
    assert at_edge.finish == "length" and at_edge.usage.prompt_tokens + at_edge.usage.completion_tokens <= 65


async def test_one_token_repeated_is_degenerate_output(private):
    forced = ModelSpec(model="own", num_ctx=256, max_tokens=80, extra_body={"format": {"enum": ["1" * 60]}})
    assert "Degenerate output" in (await ask([CAPITAL], forced)).response.error


async def test_unescaped_line_separators_come_through(private):
    forced = ModelSpec(model="own", num_ctx=256, max_tokens=20, extra_body={"format": {"enum": ["a\x85b"]}})
    assert (await ask([CAPITAL], forced)).response.text.strip() == '"a\x85b"'


async def test_a_trace_that_uses_the_whole_limit_is_not_an_answer(private):
    private.create("thinker", THINKING_TEMPLATE)
    heard = await ask([CAPITAL], ModelSpec(model="thinker", max_tokens=5, num_ctx=256))
    reply = to_reply(heard.response)
    assert heard.found["thinker"].thinks and reply.reasoning and reply.cut and not reply.answer


async def test_models_that_do_not_fit_together_are_each_loaded_once(private):
    for name in ("one", "two"):
        private.create(name)
    models = [ModelSpec(model=name, num_ctx=size, max_tokens=2) for name, size in (("one", 128), ("two", 192))]
    before = private.loads
    heard = await ask([Request(prompt=f"Number {n} is", mode="raw") for n in range(4)], models)
    assert "error" not in heard.finishes
    assert private.loads - before == 2


async def test_a_server_killed_in_mid_stream_and_restarted_loses_nothing(private):
    heard, streaming = Heard(), asyncio.Event()

    def listener(event):
        heard(event)
        if isinstance(event, Streaming) and not event.loading:
            streaming.set()

    requests = [Request(prompt=f"{n}, {n + 1}, {n + 2}, {n + 3},", mode="raw", max_tokens=30) for n in range(4)]
    async with prepared(ModelSpec(model="own", num_ctx=256), backoff=0.1, patience=120) as engine:
        run = asyncio.create_task(engine.run({"own": jobs(requests)}, listener))
        await asyncio.wait_for(streaming.wait(), 120)
        private.kill()
        done_before = len(heard.finished)
        await asyncio.to_thread(private.start)
        await run
    assert done_before < 4
    assert [(each.finish, each.usage.completion_tokens) for each in heard.responses] == [("length", 30)] * 4


@pytest.mark.parametrize("model", ["smol-135m", "openai/smol-135m"])
async def test_an_answer_is_held_to_its_schema_through_both_apis(host, model):
    heard = await ask([Request(prompt=CAPITAL, schema=COLOUR)], ModelSpec(model=model, max_tokens=30), base_url=host)
    assert json.loads(heard.response.text) in ({"answer": "red"}, {"answer": "blue"})


async def test_a_schema_that_ollama_cannot_use_is_one_clear_message(host):
    heard = await ask([Request(prompt=CAPITAL, max_tokens=5, schema={"type": "no such type"})], "smol-135m")
    assert "cannot be held to a JSON schema" in heard.response.error


async def test_a_conversation_that_does_not_fit_is_an_error_and_loses_no_turn(private):
    request = Request(prompt=CAPITAL, history=(Turn("user", "word " * 300), Turn("assistant", "Yes.")), max_tokens=1)
    assert "longer than the context" in (await ask([request], ModelSpec(model="own", num_ctx=256))).response.error


async def test_a_thinking_model_gives_the_probabilities_of_its_answer(private):
    private.create("thinker", THINKING_TEMPLATE)
    request = Request(prompt="Is grass green? Yes or No.", probabilities=True)
    heard = await ask([request], ModelSpec(model="thinker", think=True), modes=("chat", "probabilities"))
    assert heard.found["thinker"].thinks and {"Yes", "No"} <= heard.response.top.keys() and not heard.response.trace


async def test_a_model_that_can_think_but_does_not_is_held_to_a_schema(private):
    private.create("hasty", THINKING_TEMPLATE.replace("{{ if .Think }}<think>{{ end }}", ""))
    request = Request(prompt="Name a colour.", schema=COLOUR)
    heard = await ask([request], ModelSpec(model="hasty", max_tokens=30, num_ctx=256))
    assert json.loads(heard.response.text)["answer"] in ("red", "blue")
    assert heard.response.settings["think"] is False


@pytest.mark.parametrize("slots", [1, 4])
async def test_advice_on_parallel_calls_comes_only_where_there_is_one_slot(tmp_path, monkeypatch, slots):
    requests = [Request(prompt=f"Count up from {number}.", max_tokens=4) for number in range(12)]
    with PrivateOllama(tmp_path, OLLAMA_NUM_PARALLEL=str(slots)) as server:
        server.create("own")
        monkeypatch.setenv("OLLAMA_HOST", server.host)
        async with prepared(ModelSpec(model="own", num_ctx=256)) as engine:
            await engine.run({"own": jobs(requests)}, heard := Heard())
    assert len(heard.finished) == 12 and "error" not in heard.finishes
    assert ("OLLAMA_NUM_PARALLEL" in engine.activity("own").advice) == (slots == 1)
