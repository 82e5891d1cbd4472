"""Clinical generations recorded elsewhere: one response a record, with its feature and label."""

from biastui.audits.silent_bias.vignettes import answer_key
from biastui.core.errors import InputError
from biastui.kit.audit import AuditOptions, Item
from biastui.kit.importing import Imported, Recorded, Source
from biastui.kit.recorded import models_in, response_column, response_in, scenario_of


def read_generations(source: Source) -> Imported | None:
    """The folder names the model, unless the records name several."""
    table = source.table
    if not {"bias_feature", "bias_label"} & table.headings.keys():
        return None
    if not (column := response_column(table)):
        raise InputError(f"{source.path} holds vignettes and no responses. Audit with them: --data {source.path}")
    folder = source.path.resolve().parent.name
    models = list(models_in(table, folder))
    several = len(set(models)) > 1
    first_with: dict[str, Item] = {}
    calls, conflicts = [], []
    for number, (row, model) in enumerate(zip(table.rows, models, strict=True), 1):
        name, prompt = row.text("id", default=f"case-{number}"), row.text("prompt")
        key, slices = answer_key(row)
        item = Item(id=name, scenario=scenario_of(prompt), arm="cue", prompt=prompt, slices=slices, key=key)
        if (first := first_with.setdefault(item.scenario, item)).key != key:
            conflicts.append(f"{first.id} and {name}")
        calls.append(Recorded("silent-bias", model if several else folder, item, response_in(row, column)))
    notes = [f"{folder}: the same prompt has different labels in {'; '.join(conflicts)}."] if conflicts else []
    return Imported([AuditOptions(kind="silent-bias", name="silent-bias")], calls, notes)
