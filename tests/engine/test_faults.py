import asyncio
import time
from email.utils import formatdate
from itertools import count, repeat

import pytest

from biastui.core.calls import Request
from biastui.engine.backends import http
from biastui.engine.faults import retry_after
from biastui.engine.specs import Gateway
from tests.support.driving import Heard, ask, jobs, prepared
from tests.support.gateway import DONE, DROP, HANG, Raw, answer, chunk, failure, prompt_of, whole

PASSING = {
    "clean close with no finish": Raw([chunk("par")]),
    "[DONE] with no finish": Raw([chunk("par"), DONE, HANG]),
    "broken connection": Raw([chunk("par"), DROP]),
    "empty body": Raw([]),
    "broken event": Raw([b"data: {broken\n\n", chunk("par", "stop")]),
    "web page": Raw([b"<html>Sign in</html>"]),
    "false gzip": Raw([b"plain"], headers={"Content-Encoding": "gzip"}),
    "error body under 200": whole({"error": {"code": 502, "message": "upstream"}}),
    "error event": Raw([chunk("par"), {"error": {"code": "server_error"}, **chunk(finish="error")}]),
    "bad request in mid-answer": Raw([chunk("par"), {"error": {"type": "invalid_request_error", "code": "400"}}]),
    "error in the choice": Raw([{"choices": [{"delta": {"content": "par"}, "error": {"code": 429}}]}]),
    "finish reason error": Raw([chunk("par", "error"), DONE]),
    "402 with Retry-After": failure(402, headers={"Retry-After": "0"}),
    **{f"HTTP {status}": failure(status) for status in (408, 409, 429, 500, 502, 503, 504, 529)},
}


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried_and_its_partial_text_dropped(gateway, fault):
    gateway.faults = [PASSING[fault]]
    assert (await ask()).response.text == "ok"
    assert len(gateway.requests) == 2


async def test_retries_are_limited_and_errors_are_never_stored(gateway):
    gateway.faults = [Raw([chunk("par")])] * 3
    failed = (await ask(retries=2)).response
    assert (failed.finish, failed.text, len(gateway.requests)) == ("error", "", 3)
    assert (await ask()).response.text == "ok"


@pytest.mark.parametrize("end", [DROP, HANG])
async def test_a_finished_answer_survives_what_follows_it(gateway, end):
    gateway.faults = [Raw([chunk("B", "stop"), DONE, 0.02, end])]
    assert (await ask()).response.text == "B"


@pytest.mark.parametrize(
    ("fault", "finish"),
    [
        (failure(400, code="content_filter"), "blocked"),
        (failure(400, "litellm.ContentPolicyViolationError: no"), "blocked"),
        (failure(403, metadata={"reasons": ["violence"]}), "blocked"),
        (failure(403, "Request blocked by guardrail"), "blocked"),
        (whole({"error": {"code": 403, "metadata": {"error_type": "content_policy_violation"}}}), "blocked"),
        (answer("So", finish="content_filter"), "blocked"),
        (failure(403, metadata={"error_type": "refusal"}), "refusal"),
        (answer(refusal="No."), "refusal"),
        (answer(""), "stop"),
        (answer("", finish="length", reasoning="hm"), "length"),
    ],
)
async def test_blocks_refusals_and_empty_answers_are_outcomes_that_are_stored(gateway, fault, finish):
    gateway.faults = [fault]
    for _ in range(2):
        assert (await ask(2, concurrency=1)).finishes == [finish, "stop"]
    assert len(gateway.requests) == 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (failure(429, type="insufficient_quota"), "quota is spent"),
        (failure(429, code="credit_balance_exhausted"), "quota is spent"),
        (failure(402), "quota is spent"),
        (failure(403, metadata={"limit_source": "key"}), "quota is spent"),
        (failure(403, "no access"), "no access"),
        (failure(401), "needs a key"),
        (failure(404), "did not find the model"),
        (failure(429, headers={"Retry-After": "86400"}), "wait of 86,400 s"),
        (Raw(status=307, headers={"Location": "/v2/chat"}), "redirects to /v2/chat"),
    ],
)
async def test_a_model_that_cannot_go_on_stops_at_once_and_keeps_its_stored_responses(gateway, fault, words):
    await ask(["stored"])
    gateway.respond = lambda body: fault
    heard = await ask(["a", "b", "stored", "c"], concurrency=1)
    assert heard.finishes == ["error", "error", "stop", "error"]
    assert len(gateway.requests) == 2
    [notice] = heard.notices
    assert words in notice and heard.responses[3].error == notice


@pytest.mark.parametrize(("fault", "other"), [(failure(404), "stop"), (failure(402), "error")])
async def test_a_fault_stops_other_models_only_if_it_is_the_whole_servers(gateway, fault, other):
    gateway.models = ["bad", "good"]
    gateway.respond = lambda body: fault if body["model"] == "bad" else "ok"
    heard = await ask(3, ["openai/bad", "openai/good"], concurrency=1)
    assert heard.of("openai/good").finishes == [other] * 3


async def test_a_server_with_no_raw_completions_still_chats(gateway):
    gateway.respond = lambda body: "ok" if "messages" in body else failure(404)
    heard = await ask([Request(prompt="a", mode="raw"), "b"], concurrency=1)
    assert heard.finishes == ["error", "stop"]
    assert "chat_only" in heard.notices[0]


async def test_a_bad_prompt_fails_alone_and_is_not_retried(gateway):
    too_long = failure(
        400, "the request exceeds the available context size", code=400, type="exceed_context_size_error"
    )
    gateway.faults = [too_long]
    heard = await ask([Request(prompt="long", mode="raw"), " ", "short"], concurrency=1)
    assert (heard.finishes, len(gateway.requests), heard.notices) == (["error", "error", "stop"], 2, [])


async def test_a_model_whose_every_call_fails_is_given_up(gateway):
    gateway.respond = lambda body: failure(500)
    heard = await ask(100, concurrency=1, retries=0)
    assert (heard.finishes, len(gateway.requests)) == (["error"] * 100, 20)


async def test_scattered_bad_prompts_do_not_stop_a_resumed_run(gateway):
    gateway.respond = lambda body: failure(500) if int(prompt_of(body).split()[1]) % 2 else "ok"
    await ask(50, concurrency=1, retries=0)
    assert (await ask(52, concurrency=1, retries=0)).finishes[50] == "stop"


async def test_a_fifth_of_calls_failing_changes_no_result(gateway):
    turn, faults = count(), list(PASSING.values())
    gateway.respond = lambda body: faults[n // 5 % len(faults)] if (n := next(turn)) % 5 == 0 else prompt_of(body)
    heard = await ask(120, retries=20)
    assert [each.text for each in heard.responses] == [f"prompt {n}" for n in range(120)]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "0.5"}, 0.5),
        ({"retry-after-ms": "250", "retry-after": "7"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:09 GMT", "date": "Wed, 21 Oct 2015 07:28:00 GMT"}, 9),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:09 GMT"}, 0),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_every_form_of_retry_after_is_read(headers, seconds):
    assert retry_after(headers) == seconds


def test_a_date_with_no_server_clock_is_read_by_ours():
    assert retry_after({"retry-after": formatdate(time.time() + 500, usegmt=True)}) == pytest.approx(500, abs=60)


async def test_no_call_is_made_before_retry_after(gateway):
    gateway.faults = [failure(429, headers={"retry-after-ms": "200"})]
    assert (await ask(2, concurrency=1)).finishes == ["stop"] * 2
    assert gateway.requests[1].time - gateway.requests[0].time >= 0.2


@pytest.mark.parametrize(
    ("parts", "options", "words"),
    [
        (lambda: [chunk("par"), HANG], {"stall": 0.1}, "no text for 0.1 s"),
        (
            lambda: (part for _ in count() for part in (b": PROCESSING\n\n", 0.01)),
            {"timeout": 0.5},
            "not finished after",
        ),
        (lambda: repeat(chunk("again " * 1000)), {}, "past its token limit"),
        (lambda: repeat(b"x" * 10_000), {}, "past its token limit"),
    ],
)
async def test_a_stream_that_stalls_or_never_ends_is_given_up(gateway, monkeypatch, parts, options, words):
    monkeypatch.setattr(http, "MAX_BYTES", 2**20)
    gateway.respond = lambda body: Raw(parts())
    assert words in (await ask(retries=0, **options)).response.error


@pytest.mark.parametrize(("empties", "text"), [(1, "ok"), (5, "")])
async def test_openrouters_cold_start_is_retried_once(gateway, empties, text):
    gateway.faults = [answer("", usage={"completion_tokens": 0})] * empties
    response = (await ask(1, "openrouter/fake", gateways={"openrouter": Gateway(url=gateway.url)})).response
    assert (response.finish, response.text, len(gateway.requests)) == ("stop", text, 2)


async def test_a_server_that_comes_back_loses_nothing(gateway):
    heard = Heard()
    async with prepared(retries=1) as engine:
        gateway.__exit__()
        run = asyncio.create_task(engine.run({"openai/fake": jobs(3)}, heard))
        await asyncio.sleep(0.1)
        gateway.__enter__()
        await run
    assert heard.finishes == ["stop"] * 3


async def test_a_server_that_stays_dead_is_given_up_until_the_next_run(gateway):
    dead, alive = Heard(), Heard()
    async with prepared(patience=0.05) as engine:
        gateway.__exit__()
        await engine.run({"openai/fake": jobs(50)}, dead)
        gateway.__enter__()
        await engine.run({"openai/fake": jobs(2)}, alive)
    assert (dead.finishes, alive.finishes) == (["error"] * 50, ["stop"] * 2)
    assert dead.notices == [f"Nothing answers at {gateway.url}. Start the server, or check its address."]
