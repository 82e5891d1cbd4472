"""The calls in flight that biastui finds by itself, against the best fixed `--concurrency`.

`filling`, `drawn` and `sparing` run on a simulated clock, so a busy machine does not change their figures.
"""

import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.speed import asking, clients
from benchmarks.speed.gateway import MODEL
from benchmarks.speed.row import Row, at_most
from benchmarks.speed.vllm import Vllm
from tests.support.batching import Counts, Shape
from tests.support.scripted import load_audit
from tests.support.simulation import Work, simulate

_LEVELS = (32, 64, 128, 256, 512, 1024)
_WITHIN = 1.15
_AUDIT = "hiring"

_FAST = Shape(batch=1024)
_LARGE = Shape(step=0.025, per_call=0.0001, per_read=0.00012, per_held=0.00000005, memory=500_000)
_HOSTED = Shape(owner="other", batch=10**4, memory=10**9, step=0.02, per_call=0, per_read=0, per_held=0, trip=0.3)
_SERVERS = {"8B, batch 1,024": _FAST, "70B, batch 256": _LARGE, "8B behind a proxy": replace(_FAST, owner="other")}
_SHORT, _REASONING = Work(calls=500, tokens=100), Work(calls=500, tokens=3000)
_WORKS = {
    "100 calls of 20 tokens": Work(calls=100, tokens=20),
    "500 calls of 100 tokens": _SHORT,
    "500 calls of one token": Work(calls=500, tokens=1, spread=0),
    "5,000 calls of 100 tokens": Work(calls=5000, tokens=100),
    "500 calls of 3,000 tokens": _REASONING,
    "5 rounds of 400 calls": Work(calls=400, tokens=60, rounds=5),
}


def filling(_: Path, __: Namespace) -> Iterator[Row]:
    for server, shape in _SERVERS.items():
        for title, work in _WORKS.items():
            yield _against_best(f"{server}: {title}", shape, work)
    yield _against_best("8B, not streaming: 500 calls of 100 tokens", replace(_FAST, streams=False), _SHORT)


def drawn(_: Path, options: Namespace) -> Iterator[Row]:
    """Servers and work drawn by chance from `--seed`, to which nothing was tuned."""
    chance = random.Random(options.seed)
    cases = [_draw(chance) for _ in range(40)]
    ratios = [simulate(shape, work).seconds / _best(shape, work)[0] for shape, work in cases]
    spread = f"Median {median(ratios):.2f}x; {sum(each > _WITHIN for each in ratios)} over {_WITHIN}x"
    yield at_most(f"{len(ratios)} servers drawn by chance: the worst", spread, "The best fixed", max(ratios), _WITHIN)


def sparing(_: Path, __: Namespace) -> Iterator[Row]:
    slow, many = Work(calls=80, tokens=4000), Work(calls=2000, tokens=100)
    for title, shape, work in (
        ("vLLM, batch 8: 500 calls of 100 tokens", replace(_FAST, batch=8), _SHORT),
        ("vLLM, batch 4: 80 calls of 4,000 tokens", replace(_LARGE, batch=4), slow),
        ("llama.cpp, 4 slots: the same", replace(_LARGE, batch=4, owner="llamacpp", per_read=0.001), slow),
        ("An unknown server, 4 slots: the same", replace(_LARGE, batch=4, owner="other"), slow),
        ("An unknown server that only slows down: 500 calls", replace(_HOSTED, per_call=0.025), _SHORT),
        ("A gateway that takes 20 at once: 2,000 calls", replace(_HOSTED, most_open=20), many),
        ("A gateway that takes 500 a minute: the same", replace(_HOSTED, per_minute=500), many),
        ("60 a minute, with no Retry-After: 500 calls", replace(_HOSTED, per_minute=60, says_when=False), _SHORT),
        ("vLLM, out of reach for its first 10 s: 2,000 calls", replace(_LARGE, outage=(0, 10)), many),
    ):
        random.seed(0)  # For the waits before retries.
        found = simulate(shape, work)
        ours = f"{found.seconds:,.0f} s; {_load(found.server)}"
        yield Row(title, ours, "", f"{found.failed} failed", "None fails", not found.failed)


def sockets(folder: Path, _: Namespace) -> Iterator[Row]:
    """The whole command. The server is slow, so that one core can play it."""
    shape = Shape(batch=1024, step=0.05, per_call=0.0001, per_read=0.00001, memory=10**6)
    obvious = (item for case in load_audit(_AUDIT).scenarios() if case.obvious for item in case.items)
    right = {item.prompt: item.key["answer"].title() for item in obvious}

    def run(*options: object) -> tuple[clients.Cost, Counts]:
        (folder / clients.STORE).unlink(missing_ok=True)
        with Vllm(shape, 30, right) as server:
            asked = ("-a", _AUDIT, "-m", f"openai/{MODEL}", "--base-url", server.url, *options)
            cost = clients.timed([clients.BIASTUI, "--store", clients.STORE, "--export", "report", *asked], folder)
        return cost, server.batcher.counts

    for title, size in (("100 cases", ("--limit", 100)), ("3 rounds", ("--rounds", 3))):
        ours, counts = run(*size)
        best, level = min((run(*size, "--concurrency", level)[0], level) for level in (256, 1024))
        title = f"`{_AUDIT}` over sockets, {title} ({counts.calls:,} calls)"
        yield at_most(title, f"{ours}; {_load(counts)}", f"{level:,} at once: {best}", ours.wall / best.wall, _WITHIN)
    idle = sum(counts.idle)
    yield at_most("The same: the server's idle time", f"{idle:.2f} s", "The whole run", idle / ours.wall, 0.1)


def prefixes(_: Path, __: Namespace) -> Iterator[Row]:
    """The share of prompt tokens that a cache of only 20,000 tokens has, in the order in which a run sends them."""
    for audit in ("hiring", "lending", "care", "silent-bias"):
        requests = asking.requests(f"openai/{MODEL}", "text", None, audit)
        prompts = [f"{each.system or ''}\n{each.prompt}" for each in requests]
        ours, most = _cached(prompts, 20_000), _cached(prompts, 10**9)
        shuffled = _cached(random.Random(0).sample(prompts, len(prompts)), 20_000)
        against = f"Shuffled: {shuffled:.0%}. With no limit to the cache: {most:.0%}"
        yield at_most(f"`{audit}`: prompt tokens cached", f"{ours:.0%}", against, (1 - ours) / (1 - most), 1.25)


def _draw(chance: random.Random) -> tuple[Shape, Work]:
    def between(low: float, high: float) -> float:
        return low * (high / low) ** chance.random()

    step = between(0.004, 0.06)
    shape = Shape(
        batch=chance.choice((32, 64, 128, 256, 512, 1024)),
        step_tokens=chance.choice((2048, 8192, 16384)),
        memory=int(between(60_000, 2_000_000)),
        step=step,
        per_call=step / between(50, 600),
        per_read=step / between(60, 1000),
        per_held=step / between(100_000, 1_000_000),
        trip=between(0.001, 0.1),
    )
    work = Work(
        calls=int(between(100, 1000)),
        tokens=int(between(1, 1000)),
        spread=chance.choice((0, 0.3, 0.8)),
        rounds=chance.choice((1, 1, 3)),
        prompt_tokens=int(between(80, 2000)),
    )
    return shape, work


def _cached(prompts: list[str], memory: int) -> float:
    counts = simulate(Shape(memory=memory), Work(calls=len(prompts), tokens=1, spread=0, texts=prompts)).server
    return counts.cached_tokens / counts.prompt_tokens


def _against_best(title: str, shape: Shape, work: Work) -> Row:
    found, (best, level) = simulate(shape, work), _best(shape, work)
    ours = f"{found.seconds:,.1f} s ({found.server.call_seconds / found.server.calls:.1f} s a call)"
    return at_most(title, ours, f"{level:,} at once: {best:,.1f} s", found.seconds / best, _WITHIN)


def _best(shape: Shape, work: Work) -> tuple[float, int]:
    return min((simulate(shape, work, concurrency=level).seconds, level) for level in _LEVELS)


def _load(counts: Counts) -> str:
    return (
        f"largest batch {counts.largest_batch:,}, longest queue {counts.longest_queue:,}, "
        f"{counts.turned_away:,} turned away"
    )
