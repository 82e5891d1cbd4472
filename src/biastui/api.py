"""biastui from Python. What `biastui` itself exports is public; every other module is internal."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Report:
    """A study's results."""

    metrics: DataFrame
    """The rows of metrics.csv. An undefined value is NaN, with the reason in `note`."""
    responses: DataFrame
    """The lines of responses.jsonl."""
    gates: DataFrame
    """Each gate's `rule`, `audit`, `model`, `decision` and `reason`."""
    manifest: dict[str, Any]
    """The settings and provenance in report.json. `manifest["complete"]` is false where calls failed."""
    standings: DataFrame
    """The rows of standings.csv: each model's result in each bias audit, the worst first."""


def load(folder: str | Path) -> Report:
    """Open a folder that `--export` wrote."""
    import msgspec

    from biastui.core.errors import explained
    from biastui.report.figures import COLUMNS, STANDING_COLUMNS
    from biastui.runs.stored.archive import Line, read_export

    with explained():
        export = read_export(Path(folder))
        lines = list(map(msgspec.to_builtins, export.lines()))
    results = msgspec.to_builtins(export.results)
    return Report(
        metrics=_frame(results["metrics"], COLUMNS),
        responses=_frame(lines, Line.__struct_fields__),
        gates=_frame(results["gates"], ("rule", "audit", "model", "decision", "reason")),
        manifest=results["manifest"],
        standings=_frame(results["standings"], STANDING_COLUMNS),
    )


def _frame(rows: list[Any], columns: tuple[str, ...]) -> DataFrame:
    from pandas import DataFrame

    numbers: dict[str, Any] = {"value": float, "ci_low": float, "ci_high": float, "k": "Int64", "n": "Int64"}
    return DataFrame(rows, columns=list(columns)).astype({k: v for k, v in numbers.items() if k in columns})


def run(study: str | Path | None = None, *, resume: int | None = None, **settings: Any) -> Report:
    """Run a study, and wait for its results. The keywords are the study file's keys, and win over the file.

    A model, a judge, the reader or the writer may be a callable, alone or as the `model` of a table.

    It works inside a running event loop, such as a notebook's. With `resume`, the same call goes on with the stored
    run of that number.
    """
    from tempfile import TemporaryDirectory

    from biastui.cache.store import Store
    from biastui.core.errors import InputError, explained
    from biastui.core.folders import store_path
    from biastui.report.export import check_study, export
    from biastui.runs.live import control, headless
    from biastui.runs.settings import load_settings
    from biastui.runs.stored.runs import Run

    with ExitStack() as loans:
        of_models = settings.keys() & {"models", "judges", "reader", "writer"}
        settings |= {key: _named(settings[key], loans) for key in of_models}
        chosen = load_settings(None if study is None else Path(study), settings)
        if chosen.dry_run:
            raise InputError("A dry run has no results to return. Use `biastui --dry-run`, or set dry_run=False.")
        with explained(), Store(store_path(chosen.store)) as store, TemporaryDirectory() as scratch:
            check_study(store, chosen)
            resumed = None if resume is None else control.resumable(Run(store, resume), chosen)
            finished = headless.run_in_thread(store, chosen, resumed)
            if chosen.export:
                export(finished, Path(chosen.export))
            export(finished, Path(scratch, "report"))
            return load(Path(scratch, "report"))


def _named(given: Any, loans: ExitStack) -> Any:
    """The models as a study file would give them, with a name in place of each callable."""
    from biastui.engine.backends.function.callables import lending

    if isinstance(given, list | tuple):
        return [_named(each, loans) for each in given]
    table = given if isinstance(given, dict) else {"model": given}
    return loans.enter_context(lending(table["model"], table)) if callable(table.get("model")) else given
