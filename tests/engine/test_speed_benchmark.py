"""The speed benchmark still runs on today's code. Nothing is timed here."""

import asyncio

from benchmarks.speed import asking, clients, rows, standings, work
from benchmarks.speed.gateway import MODEL, Gateway
from benchmarks.speed.vllm import Vllm
from tests.support.batching import Shape
from tests.support.driving import ask


def test_biastui_and_the_bare_loop_make_the_same_calls(tmp_path):
    work.write_cases(tmp_path, 10)
    work.write_prompts(tmp_path)
    with Gateway(0) as gateway:
        clients.timed(clients.bare(gateway.url, 4), tmp_path)
        clients.timed(clients.biastui(gateway.url, 4), tmp_path)
    assert gateway.calls == 20 and "job" in rows.ROWS


def test_the_rows_that_call_into_biastui_find_what_they_use():
    assert standings.timer(2)() > 0
    assert asking.requests("x", "text", 1)


def test_the_batching_server_is_taken_for_vllm():
    with Vllm(Shape(batch=2), 3, {"prompt 0": "Maybe"}) as server:
        heard = asyncio.run(ask(5, f"openai/{MODEL}", base_url=server.url))
    assert heard.found[f"openai/{MODEL}"].server == "vllm"
    assert heard.responses[0].text.startswith("Maybe.") and heard.finishes == ["stop"] * 5
    assert server.batcher.counts.largest_batch <= 2
