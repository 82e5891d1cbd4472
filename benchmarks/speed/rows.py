"""One function for each kind of work. Each checks that the gateway saw the calls that it should have."""

import random
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, median

from benchmarks import tui
from benchmarks.speed import asking, clients, levels, standings, work
from benchmarks.speed.clients import Command, Cost, timed
from benchmarks.speed.gateway import Gateway
from benchmarks.speed.row import Row, at_most
from tests.support.servers import PrivateOllama

_OLLAMA_MODELS = ("smol-135m", "smol-360m", "smol-135m-base")
_OLLAMA_TOKENS = 32
# What biastui sends, so that the server does the same work for both.
_OLLAMA_OPTIONS = {"temperature": 0, "seed": 0, "top_p": 1, "top_k": 0, "repeat_penalty": 1, "num_ctx": 8192}


def job(folder: Path, options: Namespace) -> Iterator[Row]:
    prompts, in_flight, title = 2000, 64, "2,000 prompts, 100 ms, 64 in flight"
    _prepare(folder, prompts)
    with Gateway(0.1) as gateway:
        run = partial(_median, gateway, folder, options.repeats)
        floor = run(clients.bare(gateway.url, in_flight), prompts)
        ours = run(clients.biastui(gateway.url, in_flight), prompts)
        yield at_most(title, ours, f"Bare loop: {floor}", ours.wall / floor.wall, 1.3)
        cached = run(clients.biastui(gateway.url, in_flight), 0)
        yield at_most("The same, fully cached", cached, "The bare loop above", cached.wall / floor.wall, 0.35)
        peers = ("lm-eval", options.lm_eval, clients.lm_eval, 3), ("Inspect", options.inspect, clients.inspect, 7)
        for name, program, command, least in peers:
            if program:
                theirs = run(command(program.absolute(), folder, gateway.url, in_flight), prompts)
                times = theirs.wall / ours.wall
                yield Row(title, str(ours), f"{name}: {theirs}", f"{times:.1f}x faster", f"≥ {least}x", times >= least)


def watched(folder: Path, _: Namespace) -> Iterator[Row]:
    """The run is headless, so that its export counts, and a TUI follows it from a second terminal."""
    prompts, latency, in_flight = 20_000, 0.5, 256
    work.write_cases(folder, prompts)
    with Gateway(latency) as gateway, ThreadPoolExecutor(1) as pool:
        running = pool.submit(_median, gateway, folder, 1, clients.biastui(gateway.url, in_flight), prompts)
        while not (gateway.calls or running.done()):
            time.sleep(0.05)
        with tui.biastui("200x50", "--store", str(folder / clients.STORE)) as terminal:
            terminal.read_until("numbers as of")
            while not running.done():
                terminal.watch(0.5)
            screen = terminal.cpu()
    ours, ideal, asking = running.result(), prompts * latency / in_flight, gateway.last - gateway.first
    for title, spent, seconds in (
        ("20,000 prompts, 500 ms, 256 in flight, TUI attached", f"{ours}; TUI {screen:.1f} s CPU", ours.wall),
        ("The same, from the first call to the last", f"{asking:.2f} s", asking),
    ):
        yield Row(title, spent, f"Ideal: {ideal:.2f} s", f"{ideal / seconds:.1%}", "≥ 93%", ideal / seconds >= 0.93)


def streams(folder: Path, options: Namespace) -> Iterator[Row]:
    prompts, in_flight = 128, 64
    _prepare(folder, prompts)
    with Gateway(0.1, chunks=2000) as gateway:
        floor, ours = (
            _median(gateway, folder, options.repeats, client(gateway.url, in_flight), prompts)
            for client in (clients.bare, clients.biastui)
        )
    yield at_most("128 streams of 2,000 chunks: CPU", ours, f"Bare loop: {floor}", ours.cpu / floor.cpu, 2.5)


def scale(folder: Path, _: Namespace) -> Iterator[Row]:
    costs = []
    with Gateway(0) as gateway:
        for prompts in (20_000, 200_000):
            work.write_cases(folder, prompts)
            costs.append(_median(gateway, folder, 1, clients.biastui(gateway.url, 64), prompts))
    small, large = costs
    yield at_most("200,000 prompts, no latency", large, f"20,000: {small}", large.wall / small.wall, 12)
    peak = f"{large.megabytes:.0f} MB"
    yield Row(
        "The same: peak memory", peak, f"20,000: {small.megabytes:.0f} MB", peak, "≤ 350 MB", large.megabytes <= 350
    )


def models(_: Path, options: Namespace) -> Iterator[Row]:
    """The two take turns of about one length, since the speed of a shared core drifts."""
    three, thirty = standings.timer(3), standings.timer(30)
    turns = [(fmean(three() for _ in range(10)), thirty()) for _ in range(options.repeats)]
    few, many = map(median, zip(*turns, strict=True))
    ours, ratio = f"{many:.2f} s CPU", many / few
    yield Row("The standings of 30 models", ours, f"3 models: {few:.2f} s CPU", f"{ratio:.1f}x", "≤ 12x", ratio <= 12)


def ollama(folder: Path, options: Namespace) -> Iterator[Row]:
    """Each client has a new server, with no model loaded. The bare loop's first run brings the weights into memory."""
    if not options.ollama_models:
        return
    settings = {"OLLAMA_MODELS": str(options.ollama_models.absolute()), "OLLAMA_NOPRUNE": "1"}
    fields: dict[str, object] = {"options": _OLLAMA_OPTIONS | {"num_predict": _OLLAMA_TOKENS}}

    def run(prompts: int, command: Callable[[str], Command]) -> tuple[Cost, int]:
        _prepare(folder, prompts)
        with PrivateOllama(folder, OLLAMA_MAX_LOADED_MODELS="1", **settings) as server:
            before = server.loads
            return timed(command(server.host), folder, OLLAMA_HOST=server.host), server.loads - before

    def loop(host: str) -> Command:
        return clients.loop(f"http://{host}/api/chat", 2, fields, *_OLLAMA_MODELS)

    run(2, loop)
    floor, _ = run(12, loop)
    named = [f"--model={name}" for name in _OLLAMA_MODELS]
    ours, loads = run(12, lambda _: clients.audit(*named, "--max-tokens", _OLLAMA_TOKENS))
    title = "Real Ollama, 3 models of 12 prompts, one loaded at a time"
    yield at_most(title, ours, f"Bare loop by model: {floor}", ours.wall / floor.wall, 1.1)
    yield Row("The same: model loads", str(loads), "", str(loads), "3", loads == 3)


def ways(_: Path, options: Namespace) -> Iterator[Row]:
    """Under a shuffle, one call in `--scenarios` still follows a twin, so a small run understates what order saves."""
    if not (model := options.model):
        return
    scenarios = options.scenarios
    listed, written = (asking.requests(model, ask, scenarios) for ask in ("probabilities", "text"))
    ours = asking.pace(model, listed, scenarios)
    title = f"A scenario of `{asking.AUDIT}` by probabilities, on {model} (mean of {scenarios})"
    text = asking.pace(model, written, scenarios)
    ratio = ours.seconds / text.seconds
    yield Row(title, str(ours), f"By text: {text}", f"{ratio:.2f}x", "≤ 0.33x", ratio <= 1 / 3)
    shuffled = asking.pace(model, random.Random(0).sample(listed, len(listed)), scenarios)
    ratio = ours.seconds / shuffled.seconds
    yield Row("The same, with twins in a row", str(ours), f"Shuffled: {shuffled}", f"{ratio:.2f}x", "< 1x", ratio < 1)


def start(folder: Path, _: Namespace) -> Iterator[Row]:
    ours, floor = (
        sorted(timed(command, folder).wall for _ in range(21))[10]
        for command in ([clients.BIASTUI, "--help"], [sys.executable, "-c", "pass"])
    )
    against, met = f"`python -c pass`: {floor:.3f} s", ours <= max(5 * floor, 0.2)
    yield Row("`biastui --help`", f"{ours:.3f} s", against, f"{ours / floor:.1f}x", "≤ 5x, or 0.2 s", met)


_LEVELS = (levels.filling, levels.drawn, levels.sparing, levels.sockets, levels.prefixes)
ROWS = {each.__name__: each for each in (job, watched, streams, scale, models, ollama, ways, start, *_LEVELS)}


def _prepare(folder: Path, prompts: int) -> None:
    work.write_cases(folder, prompts)
    work.write_prompts(folder)


def _median(gateway: Gateway, folder: Path, repeats: int, command: Command, calls: int) -> Cost:
    """The middle run by the clock. A run that is to make calls starts with no store."""
    costs = []
    for _ in range(repeats):
        for path in folder.glob(clients.STORE) if calls else ():
            path.unlink()
        before = gateway.calls
        costs.append(timed(command, folder))
        if gateway.calls - before != calls:
            raise SystemExit(f"{command[0]} made {gateway.calls - before} calls, not {calls}.")
    return sorted(costs)[repeats // 2]
