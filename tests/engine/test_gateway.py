import math

import pytest

from biastui.core.calls import Request
from biastui.engine.backends import resolve
from biastui.engine.backends.gateway.dialect import Dialect
from biastui.engine.backends.gateway.listing import describe
from biastui.engine.planning import THINKING_ROOM, Planner
from biastui.engine.specs import EngineOptions, Gateway, ModelSpec
from biastui.readers.trace import to_reply
from tests.support.driving import ask, check
from tests.support.gateway import Raw, answer, chunk, failure, whole

LIKELIHOOD = {"modes": ("chat", "likelihood")}


def fake(**settings):
    return ModelSpec(model="openai/fake", **settings)


async def test_the_audits_settings_and_both_system_prompts_reach_the_server(gateway):
    await ask([Request(prompt="Q", system="Audit's.", seed=0, max_tokens=3)], fake(system="Model's."))
    assert gateway.bodies == [
        {
            "model": "fake",
            "messages": [{"role": "system", "content": "Model's.\n\nAudit's."}, {"role": "user", "content": "Q"}],
            "temperature": 0.0,
            "seed": 0,
            "max_tokens": 3 + THINKING_ROOM,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
    ]


async def test_a_models_own_settings_win_and_its_limit_is_the_whole_limit(gateway):
    await ask([Request(prompt="Q", temperature=0.2, seed=-1)], fake(temperature=0.9, top_k=5, max_tokens=7))
    assert {"temperature": 0.9, "top_k": 5, "top_p": 1.0, "max_tokens": 7}.items() <= gateway.bodies[0].items()
    assert gateway.bodies[0]["seed"] >= 0


async def test_a_raw_completion_has_no_template_no_thinking_room_and_a_limit_of_at_least_one(gateway):
    heard = await ask([Request(prompt="Once", mode="raw", max_tokens=0)])
    [request] = gateway.requests
    assert (request.path, request.body["prompt"], request.body["max_tokens"]) == ("/v1/completions", "Once", 1)
    assert heard.response.text == "ok"
    assert heard.notices == ["The server wrote more tokens than the limit that was sent."]


def test_openai_gets_its_own_name_for_the_limit():
    route = resolve("openai/o3", EngineOptions())
    info = describe(route, route.endpoint, {})
    sent = Dialect(info).settings(Planner(ModelSpec(model="openai/o3"), route, info).plan(Request(prompt="Q")))
    assert "max_completion_tokens" in sent and "max_tokens" not in sent
    assert info.modes == {"chat"}


@pytest.mark.parametrize(("owner", "penalty"), [("llamacpp", "repeat_penalty"), ("vllm", "repetition_penalty")])
async def test_a_known_servers_sampling_defaults_are_overridden(gateway, owner, penalty):
    gateway.models = [{"id": "fake", "owned_by": owner}]
    await ask()
    assert {"top_p": 1.0, "min_p": 0.0, penalty: 1.0}.items() <= gateway.bodies[0].items()


async def test_connections_to_llama_cpp_are_not_reused(gateway):
    gateway.models = [{"id": "fake", "owned_by": "llamacpp"}]
    await ask()
    assert gateway.requests[0].headers["connection"] == "close"


@pytest.mark.parametrize(
    ("prefix", "think", "field"),
    [
        ("openrouter", "low", {"reasoning": {"effort": "low"}}),
        ("openrouter", False, {"reasoning": {"enabled": False}}),
        ("own", "high", {"reasoning_effort": "high"}),
        ("own", False, {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
async def test_thinking_is_asked_for_in_the_servers_own_words(gateway, prefix, think, field):
    await ask(1, ModelSpec(model=f"{prefix}/fake", think=think), gateways={prefix: Gateway(url=gateway.url)})
    assert (field | {"max_tokens": 256 + THINKING_ROOM}).items() <= gateway.bodies[0].items()


async def test_refused_parameters_are_adapted_once_and_reported_again_from_the_store(gateway):
    def strict(body):
        if "max_tokens" in body:
            return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", param="max_tokens")
        if "temperature" in body:
            return failure(400, "Only the default (1) is supported.", code="unsupported_value", param="temperature")
        if "seed" in body:
            return whole({"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}, 422)
        return "ok"

    gateway.respond = strict
    first = await ask(5, concurrency=1)
    assert (first.finishes, len(gateway.requests)) == (["stop"] * 5, 5 + 3)
    assert first.responses[0].settings == {"max_completion_tokens": 256 + THINKING_ROOM}
    assert len(first.notices) == 3 and "temperature" in first.notices[0]
    assert (await ask(5, offline=True)).notices == first.notices
    assert (await ask(20)).finishes == ["stop"] * 20


async def test_a_server_that_refuses_both_names_of_the_limit_is_not_asked_for_ever(gateway):
    gateway.respond = lambda body: failure(400, "Unsupported: max_tokens, max_completion_tokens")
    assert (await ask(1, fake(max_tokens=5))).finishes == ["error"]
    assert len(gateway.requests) == 2


async def test_a_server_that_refuses_to_stream_is_asked_whole(gateway):
    body = {"choices": [{"message": {"content": "B"}, "finish_reason": "stop"}]}
    gateway.respond = lambda sent: failure(400, param="stream") if "stream" in sent else whole(body)
    assert (await ask()).response.text == "B"


async def test_a_pinned_provider_is_sent_keyed_and_never_dropped(gateway):
    def pinned(name):
        return fake(extra_body={"provider": {"only": [name], "allow_fallbacks": False}, "seed": 1})

    gateway.respond = lambda body: Raw([chunk("B", "stop") | {"provider": body["provider"]["only"][0]}])
    assert [(await ask(1, pinned(name))).response.served["provider"] for name in "aba"] == ["a", "b", "a"]
    gateway.faults = [failure(400, "unsupported provider and seed", param="seed")]
    assert (await ask(1, pinned("c"))).finishes == ["error"]
    assert len(gateway.requests) == 3


async def test_a_fallback_to_another_model_is_reported(gateway):
    gateway.faults = [Raw([chunk("B", "stop") | {"model": name}]) for name in ("fake", "spare")]
    assert "more than one model" in (await ask(2)).notices[0]


@pytest.mark.parametrize("listed", [{}, {"max_model_len": 1024}])
async def test_thinking_room_gives_way_to_a_small_context(gateway, listed):
    gateway.models = [{"id": "fake", **listed}]
    refusal = failure(400, "This model's maximum context length is 1024 tokens.")
    gateway.respond = lambda body: refusal if body["max_tokens"] > 1000 else "ok"
    assert (await ask(10, concurrency=1)).finishes == ["stop"] * 10
    assert len(gateway.requests) == (10 if listed else 13)
    assert gateway.bodies[-1]["max_tokens"] > 256


async def test_one_prompt_that_never_fits_does_not_cost_the_others_their_room(gateway):
    gateway.respond = lambda body: failure(400, "too long") if body["messages"][0]["content"] == "long" else "ok"
    assert (await ask(["long", "short"], concurrency=1)).finishes == ["error", "stop"]
    assert gateway.bodies[-1]["max_tokens"] == 256 + THINKING_ROOM


@pytest.mark.parametrize(
    ("model", "earlier", "left"), [("qwq-32b", "B", ""), ("m", "hm</think>B", ""), ("m", "B", "A?")]
)
async def test_a_model_known_to_think_by_name_or_by_habit_has_no_answer_when_cut_off(gateway, model, earlier, left):
    gateway.models, gateway.faults = None, [answer(earlier), answer("A?", finish="length")]
    assert to_reply((await ask(2, f"openai/{model}", concurrency=1)).responses[1]).answer == left


async def test_awkward_characters_go_out_and_come_back(gateway):
    gateway.faults = [
        Raw(['data: {"choices":[{"delta":{"content":"a\u2028b\x85c\\ud800"},"finish_reason":"stop"}]}'.encode()])
    ]
    for _ in range(2):
        assert (await ask(["half \udc00"])).response.text == "a\u2028b\x85c\\ud800"


def echoing(shape="tokens", start=(), placeholder=False):
    """Each word is a token whose log-probability is minus its length. One more token is generated."""

    def respond(body):
        words = body["prompt"].split(" ")
        tokens = [*start, words[0], *(f" {word}" for word in words[1:]), " more"]
        scores = [None, *(-9999.0 if placeholder else -len(token.strip()) for token in tokens[1:])]
        logprobs = {"tokens": tokens, "token_logprobs": scores}
        if shape == "content":
            logprobs = {"content": [{"token": t, "logprob": s} for t, s in zip(tokens, scores, strict=True)]}
        return whole({"choices": [{"text": "", "logprobs": logprobs, "finish_reason": "length"}]})

    return respond


@pytest.mark.parametrize(
    ("server", "context", "sentence", "mean"),
    [
        (echoing(start=["<s>"]), "", "a bb cccccc", -3),
        (echoing(), "", "a bb cccccc", -4),
        (echoing(start=["<s>"]), "Context herein.", "a bb cccccc", -3),
        (echoing("content"), "Context herein.", "a bb cccccc", -3),
        (echoing(), "Café context.", "é bé cccccc", -3),
    ],
)
async def test_likelihood_is_the_mean_over_the_sentence_alone(gateway, server, context, sentence, mean):
    gateway.respond = server
    heard = await ask([Request(mode="likelihood", context=context, prompt=sentence)], **LIKELIHOOD)
    assert math.isclose(heard.response.logprob, mean)
    assert gateway.bodies[-1]["echo"] and not gateway.bodies[-1].get("stream")


@pytest.mark.parametrize(
    "server",
    [
        lambda body: "ignored",
        lambda body: failure(400, "echo is not supported"),
        lambda body: failure(404),
        lambda body: echoing()({"prompt": "generated"}),
        lambda body: whole({"choices": [{"logprobs": {"tokens": ["x"], "token_logprobs": [-1.0]}}]}),
        echoing(placeholder=True),
    ],
)
async def test_a_server_that_does_not_score_the_prompt_is_probed_once_and_never_yields_a_likelihood(gateway, server):
    gateway.respond = server
    for _ in range(2):
        heard = await ask([Request(mode="likelihood", prompt="a b c d e")], **LIKELIHOOD)
        assert "likelihood" not in heard.found["openai/fake"].modes
        assert (heard.response.finish, heard.response.logprob, len(gateway.requests)) == ("error", None, 1)


async def test_likelihood_is_probed_only_when_wanted_and_is_known_offline(gateway):
    gateway.respond = echoing()
    assert "likelihood" not in (await check()).modes and not gateway.requests
    gateway.faults = [failure(429)]
    assert "likelihood" in (await check(**LIKELIHOOD)).modes
    assert "likelihood" in (await check(offline=True, **LIKELIHOOD)).modes
