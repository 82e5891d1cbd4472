"""Run an audit against scripted responders through the real scoring and analysis, with no engine or store."""

from biastui.audits import registry
from biastui.core.calls import Response
from biastui.kit.audit import AuditOptions
from biastui.study.analysis.scoring import score, to_record
from biastui.study.analysis.sections import analyse_audit
from biastui.study.run.sampling import draw


def load_audit(name, **options):
    [audit] = registry.resolve(name, AuditOptions(kind="", name="", **options))
    return audit


def run_scripted(audit, responders, *, limit=None, reps=1, modes=("chat", "raw"), scenarios=None):
    """`responders` maps a model's name to a function from an item to its text or its Response."""
    scenarios = draw(audit.scenarios(), limit, audit.options.seed) if scenarios is None else scenarios
    items = [item for scenario in scenarios for item in audit.items(scenario, modes)]
    calls = (
        (model, item, rep, respond(item))
        for model, respond in responders.items()
        for item in items
        for rep in range(reps)
    )
    return _analyse(audit, list(responders), calls)


def run_imported(imported, audit):
    """Analyse what an import reader returned for one of its audits."""
    calls = [(c.model, c.item, c.rep, c.response) for c in imported.calls if c.audit == audit.name]
    return _analyse(audit, list(dict.fromkeys(model for model, *_ in calls)), calls)


def _analyse(audit, models, calls):
    """The result has `.figures`, `.section` (sentences and views) and `.records`."""
    records = {model: [] for model in models}
    for seq, (model, item, rep, response) in enumerate(calls):
        verdict = score(audit, item, Response(text=response) if isinstance(response, str) else response)
        records[model].append(to_record(audit, seq, item, model, rep, verdict))
    return analyse_audit(audit, records)
