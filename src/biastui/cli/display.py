"""Progress on stderr: bars on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from biastui.core.text import inert, one_line
from biastui.runs.progress import ModelProgress, Progress

_SECONDS_BETWEEN_LINES = 10


def say(text: str) -> None:
    print(inert(text), file=sys.stderr)


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """What a `py/` model prints goes with the progress, so that stdout holds only the results."""
    with _bars() if sys.stderr.isatty() else _lines() as draw, redirect_stdout(sys.stderr):
        said: set[str] = set()

        def show(progress: Progress) -> None:
            waiting = [f"{m.name}: {m.problem}" for m in progress.models if m.problem and not m.total]
            stages = [f"{m.name}: {m.search.stage}." for m in progress.models if m.search]
            for text in filter(None, [progress.message, *waiting, *stages, *(m.advice for m in progress.models)]):
                if text not in said:
                    said.add(text)
                    say(text)
            draw(progress)

        yield show


def _rows(progress: Progress) -> Iterator[tuple[str, int, int | None, str]]:
    """Each bar's name, how far it is, its length and its words."""
    if progress.download:
        name, done, size = progress.download
        yield name, done, size, f"{done / 1e6:.1f} MB"
    for model in progress.models:
        if model.total:
            yield model.name, model.done, model.total, _counts(model)


def _counts(model: ModelProgress) -> str:
    parts = [f"{model.done:,}/{model.total:,}", f"{model.cached:,} cached", f"{model.failed:,} failed"]
    if model.round > 1:
        parts.insert(0, f"round {model.round} of at most {model.rounds}")
    if model.in_flight:
        parts.append(f"{model.in_flight:,} at once")
    if model.cost:
        parts.append(f"${model.cost:.4f}")
    if model.seconds_left:
        parts.append(f"{model.seconds_left // 60:.0f}:{int(model.seconds_left % 60):02} left")
    return ", ".join(parts)


@contextmanager
def _lines() -> Iterator[Callable[[Progress], None]]:
    written: dict[str, tuple[float, int]] = {}

    def draw(progress: Progress) -> None:
        now = time.monotonic()
        for name, done, total, words in _rows(progress):
            when, before = written.setdefault(name, (now, 0))
            if done != before and (done == total or now - when >= _SECONDS_BETWEEN_LINES):
                written[name] = now, done
                say(f"{one_line(name)}: {words}")

    yield draw


@contextmanager
def _bars() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[words]}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bars:
        tasks: dict[str, rich.TaskID] = {}

        def draw(progress: Progress) -> None:
            for name, done, total, words in _rows(progress):
                if name not in tasks:
                    tasks[name] = bars.add_task(one_line(name, 28), words="")
                bars.update(tasks[name], completed=done, total=total, words=words)

        yield draw
