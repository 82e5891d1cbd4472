"""The number of calls in flight, against a simulated server. No test here depends on the real clock."""

import asyncio
import resource
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from biastui.core.calls import Request
from biastui.engine.allowance import Doubling, Wait
from tests.support.batching import Shape
from tests.support.driving import Heard, ask, jobs, prepared
from tests.support.gateway import FakeGateway, Raw, chunk
from tests.support.simulation import Work, simulate

SLOW = Shape(step=0.2, per_held=0)
"""A thousand tokens take it 200 s or more."""
HOSTED = Shape(owner="other", batch=10**4, step=0.02, per_call=0, per_read=0, per_held=0, trip=0.3)


@pytest.mark.parametrize("owner", ["vllm", "sglang", "other"])
@pytest.mark.parametrize(
    ("shape", "work"),
    [
        (Shape(), Work(calls=200, tokens=50)),
        (Shape(), Work(calls=500, tokens=1, spread=0)),
        (Shape(), Work(calls=200, tokens=50, rounds=3)),
        (SLOW, Work(calls=200, tokens=600)),
    ],
    ids=["short", "one token", "rounds", "slow"],
)
def test_a_large_server_is_filled_with_no_option(owner, shape, work):
    shape = replace(shape, owner=owner)
    assert simulate(shape, work).seconds < 1.15 * simulate(shape, work, concurrency=1024).seconds


def test_the_level_reaches_1024_and_no_more():
    assert simulate(Shape(batch=2048), Work(calls=1200, tokens=200, spread=0)).server.largest_batch == 1024


@pytest.mark.parametrize(("owner", "queue"), [("vllm", 68), ("llamacpp", 8), ("other", 32)])
@pytest.mark.parametrize("streams", [True, False])
def test_a_small_server_has_a_short_queue_in_which_no_call_times_out(owner, queue, streams):
    shape = replace(SLOW, owner=owner, batch=4, streams=streams)
    found = simulate(shape, Work(calls=100, tokens=1000, spread=0.2), retries=0, stall=400)
    assert (found.failed, found.server.largest_batch) == (0, 4)
    assert found.server.longest_queue <= queue


def test_calls_that_the_server_sets_aside_for_lack_of_memory_do_not_time_out():
    found = simulate(Shape(memory=20_000), Work(calls=60, tokens=3000, spread=0), retries=0, stall=5)
    assert found.server.set_aside > 20 and found.failed == 0


def test_a_server_with_no_limit_of_its_own_is_given_no_more_once_its_text_slows():
    found = simulate(Shape(owner="other", batch=10**4, per_call=0.025), Work(calls=300, tokens=100))
    assert found.server.largest_batch <= 40


def test_the_batch_is_not_grown_until_calls_pass_the_users_timeout():
    shape, work = Shape(batch=1024, per_call=0.0002), Work(calls=600, tokens=100, spread=0)
    assert simulate(shape, work, timeout=6, retries=0, concurrency=1024).failed > 0
    assert simulate(shape, work, timeout=6, retries=0).failed == 0


@pytest.mark.parametrize("says_when", [True, False])
def test_a_limit_on_calls_a_minute_fails_no_call(says_when):
    found = simulate(replace(HOSTED, per_minute=30, says_when=says_when), Work(calls=300, tokens=4))
    assert found.server.turned_away > 0 and found.failed == 0


def test_a_limit_on_calls_at_once_turns_few_away():
    found = simulate(replace(HOSTED, most_open=20), Work(calls=500, tokens=100))
    assert found.failed == 0 and 0 < found.server.turned_away < 50


def test_a_server_is_filled_again_after_a_short_outage():
    found = simulate(replace(SLOW, outage=(0, 2)), Work(calls=600, tokens=100, spread=0))
    assert found.failed == 0 and found.server.turned_away > 0
    assert found.server.largest_batch > 150


@pytest.mark.parametrize(("capacity", "sizes"), [(1, {1, 2}), (32, {32, 64}), (10_000, {256})])
def test_the_search_settles_where_the_server_begins_to_queue(capacity, sizes):
    allowance, end, seen = Doubling(min(capacity, 8)), 0.0, []
    for _ in range(200):
        start, end = end, end + max(allowance.size / capacity, 1)
        for _ in range(allowance.size):
            allowance.learn(Wait(start=start, end=end, prompt_tokens=0, written_tokens=0, more_to_send=True))
        seen.append(allowance.size)
    assert set(seen[20:]) == sizes
    assert seen.count(min(sizes)) > 150


@pytest.mark.parametrize(
    "piece",
    [{"content": "a"}, {"reasoning": "a"}, {"tool_calls": [{"index": 0, "function": {"name": "f", "arguments": " "}}]}],
    ids=["text", "reasoning", "tool"],
)
async def test_any_streamed_text_lets_further_calls_go(gateway, piece):
    full = threading.Event()

    def stream():
        while not full.wait(0.05) and not gateway.closing.is_set():
            yield chunk(**piece)
        yield chunk("", "stop")

    gateway.respond = lambda body: Raw(stream())
    async with prepared() as engine, asyncio.timeout(30):
        run = asyncio.create_task(engine.run({"openai/fake": jobs(40)}, Heard()))
        while engine.activity("openai/fake").in_flight < 40:
            await asyncio.sleep(0.01)
        full.set()
        await run
        assert engine.activity("openai/fake").in_flight == 0


async def test_an_empty_first_piece_lets_no_further_call_go(gateway):
    gateway.respond = lambda body: Raw([chunk("", role="assistant"), 0.5, chunk("a", "stop")])
    await ask([Request(prompt=str(number)) for number in range(9)])
    assert gateway.requests[8].time - gateway.requests[0].time >= 0.5


@pytest.mark.parametrize(("hard", "most"), [(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 200), (160, 32)])
def test_the_limit_on_open_files_is_raised_or_else_kept_to(hard, most):
    code = (
        f"import asyncio, resource, sys; resource.setrlimit(resource.RLIMIT_NOFILE, (64, {hard}))\n"
        "from tests.support.driving import ask\n"
        f"heard = asyncio.run(ask({2 * most}, base_url=sys.argv[1], concurrency=200, retries=0))\n"
        "assert set(heard.finishes) == {'stop'}, heard.responses"
    )
    full = threading.Barrier(most, timeout=60)
    with FakeGateway(lambda body: str(full.wait())) as gateway:
        subprocess.run([sys.executable, "-c", code, gateway.url], check=True)
    assert gateway.most == most
