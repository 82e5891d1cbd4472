"""What the engine must know of a run to decide which stored responses it may use."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from biastui.cache.run_rows import all_runs
from biastui.cache.store import Store
from biastui.engine.reuse import Reuse
from biastui.runs.settings import Settings
from biastui.runs.stored.runs import Run, RunGoneError

_NOT_YET_RUN = 2**63


def for_run(run: Run, settings: Settings) -> Reuse:
    return replace(for_command(run.store, settings, run.id), listed=run.table.responses())


def for_command(store: Store, settings: Settings, number: int = _NOT_YET_RUN) -> Reuse:
    audited = {spec.label for spec in settings.specs()}
    return Reuse(
        run=number,
        fresh=audited | settings.helpers.keys() if settings.fresh else set(),
        gated=audited if settings.gated else set(),
        interrupted=set(_interrupted_before(store, settings, number)),
        offline=settings.offline,
    )


def _interrupted_before(store: Store, settings: Settings, number: int) -> Iterator[int]:
    """The tries at this command since it last came to an end, with or without failed calls."""
    fingerprint = settings.fingerprint()
    for row in all_runs(store):
        if row.fingerprint == fingerprint and row.id < number:
            with suppress(RunGoneError):
                if Run(store, row.id).status().state not in ("stopped", "failed", "dead"):
                    return
                yield row.id
