"""`biastui sign`: put the auditor's name and conclusion on a stored run's report."""

import sys
from argparse import Namespace
from pathlib import Path

from biastui.cache.store import Store
from biastui.cli.display import say
from biastui.cli.exits import Exit
from biastui.core.errors import InputError
from biastui.core.folders import store_path
from biastui.core.text import encodable, inert, one_line, wording
from biastui.report import cover, export
from biastui.report.terminal import write_standings
from biastui.study.run.recovery import recover
from biastui.study.stored import review, signoff
from biastui.study.stored.runs import Run, list_runs

_LONGEST_CONCLUSION, _LONGEST_NAME = 1200, 120


def sign(arguments: Namespace) -> int:
    conclusion = encodable(arguments.conclusion or "").strip()
    if bool(conclusion) == arguments.withdraw:
        raise InputError('Give your conclusion, as in biastui sign "Fit for triage.", or else --withdraw.')
    if len(conclusion) > _LONGEST_CONCLUSION:
        raise InputError(f"The first page has room for a conclusion of {_LONGEST_CONCLUSION:,} characters. Shorten it.")
    if arguments.export:
        export.check_destination(Path(arguments.export))
    with Store(store_path(arguments.store)) as store:
        runs = [status.id for status in list_runs(store)] if arguments.run is None else [arguments.run]
        if not runs:
            raise InputError(f"The store {store.path} has no runs yet. Start one with biastui -m MODEL.")
        run = Run(store, runs[0])
        if arguments.withdraw:
            print(f"Run {run.id} {'is no longer' if signoff.withdraw(run) else 'was not'} signed.")
        else:
            _sign(
                run, one_line(wording(encodable(arguments.name or "")) or review.reviewer(), _LONGEST_NAME), conclusion
            )
        if arguments.export:
            export.export(run, Path(arguments.export))
        say(
            f"Wrote {arguments.export}"
            if arguments.export
            else f"Write its report with: biastui --run {run.id} --export"
        )
    return Exit.DONE


def _sign(run: Run, name: str, conclusion: str) -> None:
    if run.status().live:
        raise InputError(f"Run {run.id} is still going. Sign it when it has ended, or stop it with biastui stop.")
    for note in recover(run):
        say(note)
    signature, results = export.sign(run, signoff.Signature(name=name, conclusion=conclusion, date=review.now()))
    write_standings(results, sys.stdout)
    title = one_line(results.manifest.title, 60)
    print(inert(f"\nRun {run.id} ({title})\nSigned by {name}, {cover.moment(signature.date)}. Seal {signature.seal}"))
