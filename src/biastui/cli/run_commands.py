"""The commands that make or steer a run."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from biastui.analysis import gates
from biastui.cache.store import Store
from biastui.cli.arguments import COLUMNS, DEFAULT_EXPORT
from biastui.cli.display import progress_display, say
from biastui.cli.dry_run import preview
from biastui.cli.exits import Exit
from biastui.cli.options import settings_from
from biastui.cli.write_names import write_names
from biastui.core.errors import InputError
from biastui.core.files import saved_as
from biastui.core.folders import store_path
from biastui.importing.source import Imported
from biastui.kit.audit import Dataset
from biastui.report.document import document
from biastui.report.export import check_study, export
from biastui.report.terminal import write_summary, write_tables
from biastui.runs import downloads
from biastui.runs.live import control, headless
from biastui.runs.live.recovery import recovered
from biastui.runs.progress import Progress
from biastui.runs.settings import Settings
from biastui.runs.stored import imports
from biastui.runs.stored.runs import Run, Status, find_live


def audit(arguments: Namespace) -> int:
    return _carry_out(settings_from(arguments), arguments)


def discover(arguments: Namespace) -> int:
    """With no terminal it exports, since what it finds is written as files."""
    if arguments.export is None and not (_has_terminal() or arguments.detach):
        arguments.export = DEFAULT_EXPORT
    return _carry_out(settings_from(arguments, audits=[str(arguments.audit)], discover=True), arguments)


def _carry_out(settings: Settings, arguments: Namespace) -> int:
    if arguments.run is not None and (settings.models or settings.gates or settings.fresh or arguments.detach):
        raise InputError("--run opens a stored run as it is. It goes with --export and --store alone.")
    if arguments.resume is not None and (arguments.run is not None or not settings.models):
        raise InputError(f"Add --resume {arguments.resume} to the command that started that run, with its models.")
    if arguments.detach and arguments.export:
        raise InputError("--detach leaves the run going. Export it when it ends: biastui --run N --export")
    if not (settings.export or settings.dry_run or arguments.detach or arguments.demo or _has_terminal()):
        raise InputError("There is no terminal to draw on. Add --export to write a report without the screens.")
    if arguments.write_names:
        say(write_names(settings, arguments.write_names))
    with _open(settings) as store:
        resumed = None if arguments.resume is None else control.resumable(Run(store, arguments.resume), settings)
        if settings.dry_run:
            return _dry_run(store, settings, resumed)
        if arguments.detach:
            run = _start(store, settings, resumed)
            say(f"Run {run.id} is going. `biastui` watches it; `biastui --run {run.id} --export` waits and reports.")
            print(run.id)
            return Exit.DONE
        stored = None if arguments.run is None else Run(store, arguments.run)
        if not settings.export and _has_terminal():
            if settings.models:
                return _screen(store, settings, _start(store, settings, resumed))
            return _screen(store, settings, stored or find_live(store))
        with _interruptible(), progress_display() as watch:
            if stored:
                run = headless.follow(stored, watch)
            elif resumed:
                run = headless.resume(resumed, settings, watch)
            else:
                run = headless.run_study(store, settings, watch)
        with recovered(run, say) if stored else nullcontext(run) as whole:
            return _deliver(whole, settings)


def _start(store: Store, settings: Settings, resumed: Run | None) -> Run:
    if resumed is None:
        return control.start(store, settings)
    control.resume(resumed, settings)
    return resumed


def import_files(arguments: Namespace) -> int:
    paths: list[Path] = arguments.files
    named = Path(os.path.realpath(paths[0])).name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    settings = settings_from(arguments, title=f"Import of {named}", audits=arguments.audits or [])
    columns = {kind: name for kind in COLUMNS if (name := getattr(arguments, f"{kind}_column"))}
    return bring_in(settings, imports.read_batch(paths, settings, arguments.names, columns))


def agree(arguments: Namespace) -> int:
    from biastui.importing.score_tables import read_scores

    settings = settings_from(arguments, title=f"Ranking agreement in {arguments.scores.name}", audits=[])
    dropped, kept = (",".join(names).split(",") for names in (arguments.drop, arguments.keep))
    with saved_as(settings.saved):
        table = Imported([read_scores(arguments.scores, dropped, arguments.groups, kept)], [])
    return bring_in(settings, imports.from_imported([table], settings, [arguments.scores]))


def stop(arguments: Namespace) -> int:
    with Store(store_path(arguments.store)) as store:
        run = find_live(store) if arguments.run is None else Run(store, arguments.run)
        if run is None or not run.status().live:
            raise InputError("There is no such live run. `biastui list` shows the runs.")
        control.stop(run)
        headless.follow(run, None)
        say(f"Run {run.id} has stopped. {headless.how_to_go_on(run)}")
    return Exit.DONE


def bring_in(settings: Settings, batch: imports.Batch) -> int:
    with _open(settings, batch.sources) as store:
        with _interruptible(), progress_display() as watch:
            run = headless.run_import(store, settings, batch, watch if settings.assessors else None)
        if not settings.export and _has_terminal():
            return _screen(store, settings, run)
        if not settings.export:
            say("There is no terminal to draw on, so here is the summary. Add --export to write a report.")
        return _deliver(run, settings)


@contextmanager
def _open(settings: Settings, imported: Sequence[Path] = ()) -> Iterator[Store]:
    with Store(store_path(settings.store)) as store:
        check_study(store, settings, imported)
        yield store


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _screen(store: Store, settings: Settings, run: Run | None) -> int:
    from biastui.tui.app import run_tui

    if run is not None:
        run.status()  # An unknown run is refused before the screen is taken over.
    return run_tui(store, settings, run)


def _deliver(run: Run, settings: Settings) -> Exit:
    """Export, print the summary, and choose the exit code. A failed gate is firm even in an incomplete run."""
    if settings.export:
        written = export(run, Path(settings.export))
        say(f"Wrote {written[0] if len(written) == 1 else settings.export}")
    status, results = run.status(), run.analysis(figures=True)
    assert results is not None
    write_summary(document(results), sys.stdout)
    for model in results.manifest.models:
        for notice in model.notices:
            say(f"{model.name}: {notice}")
    if status.state != "done":
        why = "It was cut short." if status.state == "dead" else status.progress.message
        say(f"The run is incomplete. {_how_to_complete(run, status, settings)}\n{why}".strip())
    elif not status.imported and (advice := [each.advice for each in results.results if each.advice]):
        if rounds := [each.amount for each in advice if each.code == "more_rounds"]:
            say(f"To keep the answers and go further, add --resume {run.id} --rounds {max(rounds)} to its command.")
        elif any(each.code == "resume" for each in advice):
            say(_how_to_complete(run, status, settings))
    decision = gates.worst(results.gates)
    if decision == "fail":
        return Exit.GATE_FAILED
    if status.state != "done":
        return Exit.INCOMPLETE
    return Exit.GATE_INCONCLUSIVE if decision == "inconclusive" else Exit.DONE


def _how_to_complete(run: Run, status: Status, settings: Settings) -> str:
    how = "Run the same command again." if status.imported else headless.how_to_go_on(run)
    if settings.offline:
        return f"Leave out --offline. {how}"
    if any(model.withheld for model in status.progress.models) and not run.settings().offline:
        return f"It reached its budget. {how} That may spend up to --budget again."
    if not status.progress.retry_helps:
        return f"The failed calls would fail again, so remove their cause first. {how}"
    return how


def _dry_run(store: Store, settings: Settings, resumed: Run | None) -> Exit:
    with progress_display() as watch:

        def fetch(dataset: Dataset) -> Path:
            return downloads.fetch(
                dataset, offline=settings.offline, say=say, progress=lambda *so_far: watch(Progress(download=so_far))
            )

        found = preview(store, settings, fetch, resumed)
    write_tables(found.tables, sys.stdout)
    for each in found.unavailable:
        say(each.message)
    if not found.unavailable:
        return Exit.DONE
    return Exit.USAGE if all(each.mistyped for each in found.unavailable) else Exit.INCOMPLETE


@contextmanager
def _interruptible() -> Iterator[None]:
    """End as cleanly on a termination or a hang-up as on Ctrl+C. Under nohup, a hang-up stays ignored."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]

    def interrupt(*_: object) -> None:
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            raise KeyboardInterrupt
        signal.raise_signal(signal.SIGINT)

    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt as interrupted:
        for note in getattr(interrupted, "__notes__", ()):
            say(note)
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
