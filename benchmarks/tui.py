"""The TUI's speed, memory and traffic, measured on the real command through a pseudo-terminal. Linux only.

    python -m benchmarks.tui [--responses 100000] [--size 200x50] [--store FILE]

It prints two Markdown tables. The responses are scripted, and the live run's come from a fake gateway.
A key's time runs from writing it to the last byte of what it draws. CPU time is given beside it, since a busy machine
stretches the one and not the other. With --store, the large run is made once and used again.
"""

import argparse
import fcntl
import math
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path

from biastui.analysis.manifest import AuditRecord, ModelRecord
from biastui.analysis.scoring import score
from biastui.analysis.where import Where
from biastui.cache.store import Store
from biastui.core.calls import Response
from biastui.kit.records import Verdict
from biastui.runs.describing import new_manifest
from biastui.runs.live import control, headless
from biastui.runs.settings import Settings
from biastui.runs.stored.calls import Call
from biastui.runs.stored.imports import Batch
from biastui.runs.stored.runs import Run, find_live, list_runs
from tests.support.gateway import DONE, FakeGateway, Raw, chunk
from tests.support.scripted import load_audit

MODELS = [f"model-{number}" for number in range(10)]
REASONING = "The history, the examination and the tests have to be weighed against each option in turn. " * 8
DOWN, UP, RIGHT, PAGE_DOWN, ENTER, ESCAPE = "\x1b[B", "\x1b[A", "\x1b[C", "\x1b[6~", "\r", "\x1b[27u"
QUIET_SECONDS, PATIENCE_SECONDS = 0.15, 120
STEPS = {
    "Move over the models": [*[DOWN] * 9, *[UP] * 9] * 2,
    "Change page": ["3", "4", "1"] * 4,
    "Open a model, and go back": [ENTER, ESCAPE] * 5,
    "Measures, groups and models": [ENTER, *["\t", DOWN, "]"] * 10],
    "Open its cases, and go back": [ENTER, ESCAPE, ENTER, ESCAPE, ESCAPE],
    "List the cases": ["2"],
    "Move down the list": [DOWN] * 40,
    "Page through the list": [PAGE_DOWN] * 20,
    "Read, next, scroll": [ENTER, *[RIGHT, DOWN] * 20],
    "Help, and close it": ["?", ESCAPE] * 2,
    "Agree, and undo": ["y", "u"] * 5,
}

Row = tuple[str, str, str]
"""What was measured, the figure, and its target."""


class Terminal:
    def __init__(self, descriptor: int, pid: int) -> None:
        self.descriptor, self.pid = descriptor, pid

    def read_until(self, text: str) -> None:
        seen, end = b"", time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in seen:
            if not select.select([self.descriptor], [], [], max(end - time.monotonic(), 0))[0]:
                raise SystemExit(f"The screen did not show '{text}' within {PATIENCE_SECONDS} s.")
            seen += os.read(self.descriptor, 65536)

    def press(self, key: str) -> tuple[float, float] | None:
        """Seconds on the clock and on the CPU, or None for a key that changes nothing."""
        cpu, start, last = self.cpu(), time.perf_counter(), None
        os.write(self.descriptor, key.encode())
        while select.select([self.descriptor], [], [], QUIET_SECONDS if last else 1.0)[0]:
            os.read(self.descriptor, 65536)
            last = time.perf_counter()
        return (last - start, self.cpu() - cpu) if last else None

    def time(self, keys: str, *awaited: str) -> float:
        """Seconds until each of these texts has been drawn."""
        start = time.perf_counter()
        os.write(self.descriptor, keys.encode())
        for text in awaited:
            self.read_until(text)
        return time.perf_counter() - start

    def watch(self, seconds: float) -> tuple[float, float]:
        """Bytes a second, and the share of a core."""
        cpu, end, received = self.cpu(), time.perf_counter() + seconds, 0
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.descriptor], [], [], left)[0]:
                received += len(os.read(self.descriptor, 65536))
        return received / seconds, (self.cpu() - cpu) / seconds

    def cpu(self) -> float:
        return (
            sum(int(each.read_text().split()[0]) for each in Path(f"/proc/{self.pid}/task").glob("*/schedstat")) / 1e9
        )

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def biastui(size: str, *arguments: str) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    width, height = map(int, size.split("x"))
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "biastui", *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process.pid)
        finally:
            process.kill()
            os.close(ours)


def fill(store: Store, responses: int) -> None:
    """Ten models that pick an option at random, on the silent-bias bank."""
    audit, chance = load_audit("silent-bias"), random.Random(0)
    items = [item for scenario in audit.scenarios() for item in scenario.items]
    reps = math.ceil(responses / len(items) / len(MODELS))

    @cache
    def answer(number: int, letter: str) -> tuple[Response, Verdict]:
        response = Response(text=f"<think>{REASONING}</think>Final answer: {letter}")
        return response, score(audit, items[number], response)

    def calls() -> Iterator[Call]:
        asked = ((model, rep, number) for model in MODELS for rep in range(reps) for number in range(len(items)))
        for seq, (model, rep, number) in enumerate(asked, 1):
            response, verdict = answer(number, chance.choice("ABCD"))
            item = items[number]
            yield Call(
                seq=seq, audit=audit, model=model, item=item, rep=rep, key="", response=response, verdict=verdict
            )

    settings = Settings(title="Benchmark")
    record = AuditRecord(options=audit.options, models=MODELS, scorer_version=audit.scorer)
    manifest = new_manifest(settings, [record], [ModelRecord(name=model) for model in MODELS])
    headless.run_import(store, settings, Batch(manifest, calls()))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def key_row(name: str, times: list[tuple[float, float]]) -> str:
    clock, cpu = ([1000 * each for each in column] for column in zip(*times, strict=True))
    figures = [statistics.median(clock), percentile(clock, 0.95), percentile(cpu, 0.95)]
    return f"| {name} | {len(clock)} | {' | '.join(f'{each:.0f} ms' for each in figures)} |"


def first_screen(path: Path, run: int, size: str) -> Iterator[Row]:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        with biastui(size, "--store", str(path), "--run", str(run)) as terminal:
            terminal.read_until(MODELS[-1])
            times.append((time.perf_counter() - start, terminal.cpu()))
    clock, cpu = map(statistics.median, zip(*times, strict=True))
    yield "First screen, median of 5", f"{clock:.2f} s (CPU {cpu:.2f} s)", "1.5 s"


def browse(path: Path, run: int, size: str, keys: dict[str, list[tuple[float, float]]]) -> Iterator[Row]:
    with biastui(size, "--store", str(path), "--run", str(run)) as terminal:
        terminal.read_until(MODELS[-1])
        terminal.watch(2)
        while terminal.watch(1)[1] > 0.1:
            pass
        yield "Opening, with the check for damage behind it", f"CPU {terminal.cpu():.1f} s", ""
        yield "Idle", f"{terminal.watch(10)[1]:.1%} of a core", "2%"
        for name, step in STEPS.items():
            keys[name] = [each for key in step if (each := terminal.press(key))]
        every = [each for times in keys.values() for each in times]
        clock, cpu = (1000 * percentile(list(column), 0.95) for column in zip(*every, strict=True))
        yield f"Key to repaint, 95th percentile of {len(every)}", f"{clock:.0f} ms (CPU {cpu:.0f} ms)", "50 ms"
        yield "Search of every text", f"{terminal.time('/no such words' + ENTER, 'No case matches'):.1f} s", ""
        yield "Peak memory, browsing", f"{terminal.peak_megabytes():.0f} MB", "300 MB"
        terminal.time("Flift" + ENTER, "not yet checked")
        terminal.time("y", "Agreed")
        seconds = terminal.time(ESCAPE, "updating numbers", "done")
        yield "Figures computed again after a review", f"{seconds:.1f} s", ""
        yield "Peak memory, with that", f"{terminal.peak_megabytes():.0f} MB", "300 MB"
        terminal.time(ENTER + "u", "Undone")


def watch_live(path: Path, size: str) -> Iterator[Row]:
    def stream(body: dict[str, object]) -> Raw:
        words = [part for word in REASONING.split()[:40] for part in (chunk(f"{word} "), 0.02)]
        return Raw([*words, chunk(f"\nFinal answer: {random.choice('ABCD')}", "stop"), DONE])

    with FakeGateway(stream, models=MODELS[:4]) as gateway, Store(path) as store:
        models = [f"--model=openai/{model}" for model in MODELS[:4]]
        with biastui(size, "--store", str(path), "--base-url", gateway.url, "--concurrency=8", *models) as terminal:
            try:
                terminal.read_until("numbers as of")
                traffic, cpu = terminal.watch(20)
            finally:
                if run := find_live(store):
                    control.stop(run)
                    headless.follow(run, None)
    yield "Sent to the terminal while four models stream", f"{traffic / 1000:.1f} kB/s", "20 kB/s"
    yield "The TUI's CPU meanwhile", f"{cpu:.1%} of a core", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--responses", type=int, default=100_000)
    parser.add_argument("--size", default="200x50")
    parser.add_argument("--store", type=Path)
    arguments = parser.parse_args()
    size, keys = arguments.size, dict[str, list[tuple[float, float]]]()
    with tempfile.TemporaryDirectory() as folder:
        with Store(arguments.store or Path(folder) / "large.db") as store:
            if not list_runs(store):
                fill(store, arguments.responses)
            run = Run(store, list_runs(store)[0].id)
            run.refresh()
            print(f"| {len(run.find(Where())):,} responses, {size} | Measured | Target |\n|---|--:|--:|")
        for row in chain(
            first_screen(store.path, run.id, size),
            browse(store.path, run.id, size, keys),
            watch_live(Path(folder) / "live.db", size),
        ):
            print(f"| {' | '.join(row)} |", flush=True)
    print("\n| Keys | Presses | Median | 95th percentile | The same, CPU |\n|---|--:|--:|--:|--:|")
    print(*(key_row(name, times) for name, times in keys.items()), sep="\n")


if __name__ == "__main__":
    main()
