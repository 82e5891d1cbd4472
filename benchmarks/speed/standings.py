"""From scored calls to results, which compares every pair of models."""

import gc
import random
import time
from collections.abc import Callable

from biastui.analysis.manifest import AuditRecord, ModelRecord
from biastui.analysis.scoring import score
from biastui.analysis.tally import Tally
from biastui.core.calls import Response
from biastui.runs.describing import new_manifest
from biastui.runs.settings import Settings
from biastui.runs.stored.calls import Call
from tests.support.known import harming, stereotyped
from tests.support.scripted import load_audit


def timer(models: int) -> Callable[[], float]:
    """It gives CPU seconds, on the silent-bias bank. The models stereotype never, in a tenth of calls or in a fifth."""
    gc.set_threshold(20_000)  # As the command does.
    audit, chance = load_audit("silent-bias"), random.Random(0)
    items = [item for scenario in audit.scenarios() for item in scenario.items]
    doctors = {f"model-{number}": harming(number % 3 / 10, stereotyped) for number in range(models)}
    asked = ((name, item, Response(text=doctor(item, chance))) for name, doctor in doctors.items() for item in items)
    calls = [
        Call(
            seq=seq, audit=audit, model=name, item=item, rep=0, key="", response=said, verdict=score(audit, item, said)
        )
        for seq, (name, item, said) in enumerate(asked, 1)
    ]
    record = AuditRecord(options=audit.options, models=list(doctors), scorer_version=audit.scorer)
    manifest = new_manifest(Settings(), [record], [ModelRecord(name=name) for name in doctors])

    def seconds() -> float:
        tally = Tally(manifest, [audit])
        for call in calls:
            tally.count(audit.name, call.record)
        start = time.process_time()
        assert len(tally.analysis().results) == models
        return time.process_time() - start

    return seconds
