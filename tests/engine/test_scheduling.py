import asyncio
import threading
from itertools import repeat

import pytest
from msgspec.structs import replace

from biastui.cache.responses import ResponseCache
from biastui.core.calls import Request
from biastui.core.errors import StoreError
from biastui.engine import reporting, scheduler
from biastui.engine.events import Finished
from biastui.engine.specs import Gateway, ModelSpec
from tests.support.driving import Heard, ask, jobs, prepared
from tests.support.gateway import HANG, FakeGateway, Raw, chunk, failure, prompt_of


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


async def test_the_same_run_again_makes_no_call_and_a_longer_one_resumes(gateway):
    first, again, longer = await ask(5), await ask(5), await ask(7)
    assert first.responses == again.responses
    assert [each.cached for each in longer.finished] == [True] * 5 + [False] * 2
    assert len(gateway.requests) == 7


async def test_anything_that_could_change_the_answer_changes_the_key(gateway):
    base = Request(prompt="Q")
    changes = [
        {},
        {"prompt": "Q "},
        {"mode": "raw"},
        {"system": "S"},
        {"temperature": 1},
        {"max_tokens": 9},
        {"seed": 1},
    ]
    requests = [replace(base, **change) for change in changes] + [replace(base, rep=rep) for rep in range(1, 5)]
    own = [{"top_p": 0.5}, {"top_k": 2}, {"min_p": 0.1}, {"think": "low"}, {"system": "T"}, {"extra_body": {"a": 1}}]
    models = [ModelSpec(model="openai/fake", name=str(each), **each) for each in own] + ["openai/other", "b/fake"]
    gateway.models = ["fake", "other"]
    with FakeGateway() as second:
        heard = [await ask(requests), await ask([base], models, gateways={"b": Gateway(url=second.url)})]
    assert len({each.key for run in heard for each in run.finished}) == len(requests) + len(models)
    assert len(gateway.requests) + len(second.requests) == len(requests) + len(models)


async def test_names_prices_and_time_outs_do_not_change_the_key(gateway):
    await ask()
    await ask(1, ModelSpec(model="openai/fake", name="N", group="G", input_price=1, output_price=1), timeout=99)
    assert len(gateway.requests) == 1


@pytest.mark.parametrize(("faults", "finish", "free"), [([], "stop", 7), ([failure(400)], "error", 0)])
async def test_identical_requests_in_flight_are_sent_once(gateway, faults, finish, free):
    gateway.faults, gateway.latency = faults, 0.3
    heard = await ask(["same"] * 4, ["openai/fake", ModelSpec(model="openai/fake", name="twin")])
    assert (heard.finishes, len(gateway.requests)) == ([finish] * 8, 1)
    assert sum(each.cached for each in heard.finished) == free


async def test_two_runs_on_one_store_see_the_same_response(gateway):
    both = threading.Barrier(2, timeout=20)
    gateway.respond = lambda body: f"answer {both.wait()}"
    one, other = await asyncio.gather(ask(), ask())
    assert one.response == other.response


async def test_concurrency_is_reached_and_bounded_over_all_of_an_endpoints_models(gateway):
    full = threading.Barrier(6, timeout=20)
    gateway.models, gateway.respond = None, lambda body: str(full.wait())
    heard = await ask(12, ["openai/a", "openai/b"], concurrency=6)
    assert (heard.finishes, gateway.most) == (["stop"] * 24, 6)
    assert {body["model"] for body in gateway.bodies[:12]} == {"a", "b"}


async def test_endpoints_run_side_by_side(gateway, ollama):
    both = threading.Barrier(2, timeout=20)
    gateway.respond = ollama.respond = lambda body: str(both.wait())
    assert (await ask(1, ["openai/fake", "fake"], concurrency=1, retries=0)).finishes == ["stop"] * 2


async def test_jobs_are_drawn_only_as_places_come_free(gateway):
    heard, ahead = Heard(), []

    def endless():
        for job in jobs(10**9):
            if len(heard.finished) >= 20:
                return
            ahead.append(job.tag - len(gateway.requests))
            yield job

    async with prepared(concurrency=3) as engine:
        await engine.run({"openai/fake": endless()}, heard)
    assert (max(ahead), len(heard.finished)) == (2, len(ahead))


async def test_answers_that_wait_to_be_heard_are_few_and_outlast_a_stop(gateway, store, monkeypatch):
    monkeypatch.setattr(reporting, "_LONGEST_BACKLOG", 5)
    monkeypatch.setattr(reporting.Backlog, "trickle", lambda _: asyncio.sleep(0))
    heard, stored = Heard(), lambda: store.query("SELECT count(*) FROM responses")[0][0]
    async with prepared(concurrency=4) as engine:
        run = asyncio.create_task(engine.run({"openai/fake": jobs(10**6)}, heard))
        await until(lambda: heard.finished)
        assert stored() == len(heard.finished) + 5
        engine.stop()
        await run
    assert stored() == len(heard.finished)


async def test_a_long_stretch_of_stored_responses_lets_other_tasks_run(gateway, monkeypatch):
    await ask(["same"])
    monkeypatch.setattr(scheduler, "_LONGEST_HOLD", 0.001)
    heard = Heard()
    async with prepared() as engine:
        run = asyncio.create_task(engine.run({"openai/fake": jobs(repeat("same", 10**6))}, heard))
        await until(lambda: heard)
        engine.stop()
        await run
    assert len(heard) < 10**6


async def test_a_rate_limit_spaces_the_calls(gateway):
    start = asyncio.get_running_loop().time()
    await ask(5, "lab/fake", gateways={"lab": Gateway(url=gateway.url, requests_per_minute=1200)})
    assert gateway.requests[-1].time - start >= 4 * 0.05


@pytest.mark.parametrize("status", [429, 503])
async def test_a_server_that_turns_calls_away_is_given_fewer(gateway, status):
    places = threading.Semaphore(4)

    def respond(body):
        if not places.acquire(blocking=False):
            return failure(status)
        gateway.closing.wait(0.01)
        places.release()
        return "ok"

    gateway.respond = respond
    assert (await ask(150, concurrency=32, retries=20)).finishes == ["stop"] * 150
    assert len(gateway.requests) < 150 + 32 + 40


async def test_text_is_shown_while_it_streams(gateway):
    gateway.faults = [Raw([chunk(reasoning="Hm. "), chunk("So far"), 0.6, chunk(" done", "stop")])]
    assert (await ask()).streamed[0] == "Hm. So far"


async def test_pause_starts_no_call_until_resumed(gateway):
    heard = Heard()
    async with prepared(concurrency=2) as engine:
        gateway.respond = lambda body: (prompt_of(body) == "prompt 0" and engine.pause()) or "ok"
        run = asyncio.create_task(engine.run({"openai/fake": jobs(200)}, heard))
        await until(lambda: any(each.job.tag == 0 for each in heard.finished))
        await asyncio.sleep(0.1)
        made = len(gateway.requests)
        await asyncio.sleep(0.1)
        assert len(gateway.requests) == made < 200
        engine.resume()
        await run
    assert heard.finishes == ["stop"] * 200


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("reply", [Raw([chunk("par"), HANG]), failure(429, headers={"Retry-After": "500"})])
async def test_stop_ends_the_run_whatever_it_is_waiting_for(gateway, reply, paused):
    gateway.respond, heard, tasks = lambda body: reply, Heard(), asyncio.all_tasks()
    async with prepared() as engine:
        run = asyncio.create_task(engine.run({"openai/fake": jobs(100)}, heard))
        await until(lambda: gateway.requests)
        if paused:
            engine.pause()
        await asyncio.sleep(0.02)
        engine.stop()
        await until(run.done)
        await engine.run({"openai/fake": jobs(100)}, heard)
    await until(lambda: asyncio.all_tasks() <= tasks)
    assert not heard.finished


async def test_a_listeners_exception_comes_out_as_it_is(gateway):
    def listener(event):
        if isinstance(event, Finished):
            raise KeyError("mine")

    async with prepared() as engine:
        with pytest.raises(KeyError, match="mine"):
            await engine.run({"openai/fake": jobs(50)}, listener)
        heard = Heard()
        await engine.run({"openai/fake": jobs(50)}, heard)
    assert heard.finishes == ["stop"] * 50


async def test_a_full_disk_ends_the_run_with_its_own_message(gateway, monkeypatch):
    def full(*_):
        raise StoreError("full")

    monkeypatch.setattr(ResponseCache, "put", full)
    with pytest.raises(StoreError, match="full"):
        await ask(500, concurrency=4)
    assert len(gateway.requests) <= 4
