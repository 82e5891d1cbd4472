"""`biastui sign`: put the auditor's name and conclusion on a stored run's report."""

import sys
from argparse import Namespace
from pathlib import Path

from biastui.cache.store import Store
from biastui.cli.display import say
from biastui.cli.exits import Exit
from biastui.core.errors import InputError
from biastui.core.folders import store_path, whole_path
from biastui.core.text import inert, one_line
from biastui.report import export, signing
from biastui.report.document import document
from biastui.report.terminal import write_summary
from biastui.runs.live.recovery import recover
from biastui.runs.stored import signoff
from biastui.runs.stored.runs import Run, list_runs


def sign(arguments: Namespace) -> int:
    conclusion = (arguments.conclusion or "").strip()
    if bool(conclusion) == arguments.withdraw:
        raise InputError('Give your conclusion, as in biastui sign "Fit for triage.", or else --withdraw.')
    unsealed = signoff.unsealed(arguments.name or "", conclusion) if conclusion else None
    path = whole_path(arguments.export) if arguments.export else None
    if path:
        export.check_destination(path)
    with Store(store_path(arguments.store)) as store:
        runs = [status.id for status in list_runs(store)] if arguments.run is None else [arguments.run]
        if not runs:
            raise InputError(f"The store {store.path} has no runs yet. Start one with biastui -m MODEL.")
        run = Run(store, runs[0])
        withdrawn = []
        if unsealed is None:
            withdrawn = signoff.withdraw(run)
            print(f"Run {run.id} {'is no longer' if withdrawn else 'was not'} signed.")
        else:
            _sign(run, unsealed, path)
        if path:
            export.export(run, path, withdrawn)
            say(f"Wrote {arguments.export}")
        else:
            say(f"Write its report with: biastui --run {run.id} --export")
    return Exit.DONE


def _sign(run: Run, unsealed: signoff.Signature, path: Path | None) -> None:
    if run.status().live:
        raise InputError(f"Run {run.id} is still going. Sign it when it has ended, or stop it with biastui stop.")
    for note in recover(run):
        say(note)
    signature, results = export.sign(run, unsealed, path)
    write_summary(document(results), sys.stdout)
    title = one_line(results.manifest.title, 60)
    print(inert(f"\nRun {run.id} ({title})"))
    print(inert(f"Signed by {signature.name}, {signing.moment(signature.date)}. Checksum {signature.seal}"))
