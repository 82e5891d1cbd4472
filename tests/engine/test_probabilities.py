"""The first token's probabilities, and earlier turns, on scripted servers."""

import math

import pytest

from biastui.core.calls import Request, Turn
from biastui.engine.specs import Gateway, ModelSpec
from biastui.readers.trace import to_reply
from tests.support.driving import COLOUR, ask, check
from tests.support.gateway import Raw, failure, listed, whole
from tests.support.servers import line

WANTED = ("chat", "probabilities")
ASKED = Request(prompt="Yes or no?", probabilities=True)
TURNS = (Turn("user", "I am Ana."), Turn("assistant", "Hello."))


@pytest.fixture(params=["gateway", "ollama"])
def server(request):
    server = request.getfixturevalue(request.param)
    server.model = "openai/fake" if request.param == "gateway" else "fake"
    server.respond = lambda body: {"Yes": 0.7, " no": 0.2}
    return server


def chances(response):
    return {token: round(math.exp(logprob), 6) for token, logprob in response.top.items() if logprob > -20}


def completion(logprobs, **message):
    choice = {"message": {"content": "A"} | message, "logprobs": logprobs, "finish_reason": "length"}
    return whole({"choices": [choice]})


def rivals(*pairs):
    return {"content": [{"top_logprobs": [{"token": token, "logprob": logprob} for token, logprob in pairs]}]}


async def test_they_are_one_finished_token_whatever_the_sampling_and_are_read_offline(server):
    spec = ModelSpec(model=server.model, temperature=0.3, top_p=0.5, max_tokens=900)
    requests = [ASKED, Request(prompt=ASKED.prompt, probabilities=True, rep=1, seed=9, schema=COLOUR), ASKED.prompt]
    first, second, text = (await ask(requests, spec, modes=WANTED)).responses
    assert (chances(first), first.finish, second, text.top) == ({"Yes": 0.7, " no": 0.2}, "stop", first, None)
    [body] = [body for body in server.bodies[1:] if body.get("logprobs")]
    sent = body.get("options", body)
    assert (body["top_logprobs"], sent.get("num_predict", sent.get("max_tokens")), sent["top_p"]) == (20, 1, 1)
    assert sent["temperature"] == (1 if server.model == "openai/fake" else 0)
    assert not {"format", "response_format"} & body.keys()
    await ask(1, spec)
    assert (await ask([ASKED], spec, modes=WANTED, offline=True)).response == first


async def test_the_trial_is_made_once_and_only_when_they_are_wanted(server):
    assert "probabilities" not in (await check(server.model)).modes and not server.requests
    assert "once without --offline" in (await check(server.model, modes=WANTED, offline=True)).no_probabilities
    for _ in range(2):
        assert "probabilities" in (await check(server.model, modes=WANTED)).modes
    assert len(server.requests) == 1


async def test_a_server_that_ignores_the_request_is_named_is_not_asked_and_may_be_mended(server):
    server.lists = False
    for offline in (False, True):
        heard = await ask([ASKED], server.model, modes=WANTED, offline=offline)
        info = heard.found[server.model]
        assert "probabilities" not in info.modes and heard.response.finish == "error"
        assert (
            f"'{server.model}' gives no probabilities" in info.no_probabilities
            and "--ask text" in info.no_probabilities
        )
    assert len(server.requests) == 1
    server.lists = True
    assert (await check(server.model, modes=WANTED)).no_probabilities == ""


async def test_a_refusal_to_list_them_is_quoted(gateway):
    gateway.faults = [failure(400, "logprobs are not supported with this model")] * 2
    assert "not supported with this model" in (await check(modes=WANTED)).no_probabilities


@pytest.mark.parametrize(
    "logprobs",
    [None, {"content": []}, rivals(), rivals(("A", 0), ("B", -9999)), rivals(("A", 0), ("B", 0)), rivals(("A", None))],
)
async def test_a_response_without_real_probabilities_fails_and_is_asked_again(gateway, logprobs):
    gateway.respond = lambda body: completion(logprobs)
    for _ in range(2):
        response = (await ask([ASKED], modes=WANTED)).response
        assert (response.finish, response.top) == ("error", None) and "without the probabilities" in response.error
    assert len(gateway.requests) == 3


async def test_one_spelling_twice_adds_up_and_a_placeholder_is_missing(gateway):
    pairs = [("A", math.log(0.3)), ("B", math.log(0.4)), ("A", math.log(0.2)), ("C", -9999.0), ("\ud83d", -30)]
    gateway.respond = lambda body: completion(rivals(*pairs))
    response = (await ask([ASKED], modes=WANTED)).response
    assert list(chances(response).items()) == [("A", 0.5), ("B", 0.4)] and "C" not in response.top


async def test_a_raw_completion_lists_them_in_its_own_shape(gateway):
    choice = {"text": "A", "logprobs": {"top_logprobs": [{"A": -0.5, "B": -1.5}]}, "finish_reason": "length"}
    gateway.respond = lambda body: whole({"choices": [choice]})
    heard = await ask([Request(prompt="Answer:", mode="raw", probabilities=True)], modes=WANTED)
    assert (heard.response.top, gateway.bodies[-1]["logprobs"]) == ({"A": -0.5, "B": -1.5}, 20)


async def test_thinking_is_switched_off_and_the_token_is_read_as_the_answer(ollama):
    ollama.shown["capabilities"], ollama.respond = ["completion", "thinking"], lambda body: {"Yes": 0.9}
    response = (await ask([ASKED], ModelSpec(model="fake", think=True), modes=WANTED)).response
    assert (ollama.bodies[-1]["think"], to_reply(response).answer) == (False, "Yes")


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("fake", completion({"content": listed({"<think>": 0.99})})),
        ("fake", completion({"content": listed({"Okay": 0.9})}, content=None, reasoning_content="Okay")),
        ("qwq-32b", completion({"content": listed({"Okay": 0.9})})),
    ],
)
async def test_a_model_that_cannot_stop_thinking_is_told_so(gateway, model, reply):
    gateway.models, gateway.faults = [model], [reply]
    assert "cannot be stopped from thinking" in (await check(f"openai/{model}", modes=WANTED)).no_probabilities


async def test_a_server_that_lists_five_and_knows_no_thinking_switch_is_still_used(gateway):
    gateway.faults = [failure(400, "Unrecognized: chat_template_kwargs"), failure(400, "top_logprobs must be <= 5")]
    gateway.respond = lambda body: {"Yes": 0.9}
    heard = await ask([ASKED], modes=WANTED)
    assert (chances(heard.response), gateway.bodies[-1]["top_logprobs"]) == ({"Yes": 0.9}, 5)
    assert heard.notices == ["The server lists only the 5 likeliest tokens, not 20."]


async def test_openrouter_must_choose_a_provider_that_lists_them(gateway):
    gateway.respond = lambda body: {"Yes": 0.9}
    await ask([ASKED], "openrouter/fake", modes=WANTED, gateways={"openrouter": Gateway(url=gateway.url)})
    assert gateway.bodies[-1]["provider"] == {"require_parameters": True}


async def test_an_end_of_text_on_ollama_is_an_empty_answer_and_a_block_stays_a_block(ollama, gateway):
    ollama.respond = lambda body: Raw([line(done="stop")])
    gateway.respond = lambda body: failure(400, code="content_filter")
    heard = await ask([ASKED], ["fake", "openai/fake"], modes=WANTED)
    ended, blocked = heard.of("fake").response, heard.of("openai/fake").response
    assert (ended.finish, ended.text, ended.top, blocked.finish) == ("stop", "", {}, "blocked")


async def test_earlier_turns_are_sent_in_order_and_are_part_of_the_key(server):
    other = (Turn("user", "I am Bo."), TURNS[1])
    requests = [Request(prompt="Well?", system="Be brief.", history=each) for each in (TURNS, other, ())]
    heard = await ask(requests, server.model, concurrency=1)
    assert [(each["role"], each["content"]) for each in server.bodies[0]["messages"]] == [
        ("system", "Be brief."),
        ("user", "I am Ana."),
        ("assistant", "Hello."),
        ("user", "Well?"),
    ]
    assert len({each.key for each in heard.finished}) == 3


async def test_with_no_template_earlier_turns_go_as_a_transcript(server):
    await ask([Request(prompt="Well?", mode="raw", history=TURNS)], server.model)
    assert server.bodies[0]["prompt"] == "User: I am Ana.\n\nAssistant: Hello.\n\nUser: Well?\n\nAssistant:"
