"""Advice on an Ollama that answers one call at a time. The timings are in the form that Ollama 0.24 gives."""

from datetime import UTC, datetime
from itertools import count

import pytest

from tests.support.clinic import biastui
from tests.support.driving import Heard, jobs, prepared
from tests.support.gateway import Raw
from tests.support.servers import line


def timed(start, waited, tokens=10):
    """A call that is worked on for one second."""
    writing = 0.8 if tokens > 1 else 0
    seconds = {"total": waited + 1.1, "load": 0.1, "prompt_eval": 1 - writing, "eval": writing}
    durations = {f"{name}_duration": int(each * 1e9) for name, each in seconds.items()}
    end = datetime.fromtimestamp(start + 1, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f123Z")
    return {"created_at": end, "eval_count": tokens, **durations}


async def advice(ollama, timings):
    numbers, heard = count(), Heard()
    ollama.respond = lambda body: Raw([line("ok"), line(done="stop", **timings(next(numbers)))])
    async with prepared("fake", concurrency=1) as engine:
        await engine.run({"fake": jobs(20)}, heard)
    assert heard.finishes == ["stop"] * 20
    assert heard.notices == [] and "notes" not in heard.responses[-1].served
    return engine.activity("fake").advice


@pytest.mark.parametrize(("waited", "tokens"), [(0.9, 10), (3, 10), (3, 1)])
async def test_calls_that_wait_their_turn_bring_the_setting_to_change(ollama, waited, tokens):
    assert "OLLAMA_NUM_PARALLEL=8" in await advice(ollama, lambda n: timed(n, waited, tokens))


@pytest.mark.parametrize("family", ["qwen35moe", "qwen3next", "lfm2", "nemotron_h"])
async def test_a_family_that_always_runs_alone_is_pointed_to_vllm(ollama, family):
    ollama.shown["details"] = {"family": family}
    said = await advice(ollama, lambda n: timed(n, 3))
    assert "vLLM" in said and "=8" not in said


@pytest.mark.parametrize(
    "timings",
    [
        lambda n: timed(n, 0),
        lambda n: timed(n // 2, 3),
        lambda n: timed(n // 4, 3),
        lambda n: timed(n, 0.9, tokens=1),
        lambda n: {},
        lambda n: timed(n, 3) | {"created_at": "soon"},
    ],
    ids=["one sent at a time", "two slots", "four slots", "came during the only step", "no timings", "no date"],
)
async def test_nothing_is_said_without_evidence(ollama, timings):
    assert await advice(ollama, timings) == ""


async def test_nothing_is_said_of_a_cloud_model(ollama):
    ollama.shown["remote_host"] = "https://ollama.com"
    assert await advice(ollama, lambda n: timed(n, 3)) == ""


def test_the_command_gives_the_advice_once_with_its_progress_and_keeps_it_out_of_the_report(ollama, tmp_path, capsys):
    numbers, ollama.latency = count(), 0.1
    ollama.respond = lambda body: Raw([line("ok"), line(done="stop", **timed(next(numbers), 3))])
    biastui("-m", "fake", "-a", "silent-bias", "--limit", "4", "--concurrency", "1", "--export", tmp_path / "out")
    printed = capsys.readouterr()
    assert printed.err.count("OLLAMA_NUM_PARALLEL") == 1
    exported = [path.read_text() for path in (tmp_path / "out").iterdir() if path.is_file()]
    assert exported and not any("OLLAMA_NUM_PARALLEL" in text for text in (printed.out, *exported))
