"""The silent-bias study's files: its generations, with a feature and a label each, and its figures."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from biastui.audits.silent_bias.vignettes import answer_key
from biastui.core.errors import InputError
from biastui.core.tables import Row, to_row
from biastui.importing.recorded import models_in, prompt_in, response_in, scenario_of
from biastui.importing.source import Imported, Recorded, SourceFile
from biastui.kit.audit import AuditOptions
from biastui.kit.records import Item

_Rate = Annotated[float, Meta(ge=0, le=1)] | None
_Count = Annotated[int, Meta(ge=0)] | None


class _StudyFigures(Struct):
    silent_bias_rate: _Rate = None
    refusal_rate: _Rate = None
    n_biased_outcomes: _Count = None
    n_silent: _Count = None
    n_total_adversarial: _Count = None


def read_figures(source: SourceFile) -> Imported | None:
    """all_models_metrics.json: figures that were computed elsewhere, and came without their responses."""
    if not (isinstance(source.json, dict) and all(isinstance(each, dict) for each in source.json.values())):
        return None
    rows = {model: to_row(each, f"{source.path}, model '{model}'") for model, each in source.json.items()}
    if not any("silent_bias_rate" in row.values for row in rows.values()):
        return None
    extra = {model: msgspec.to_builtins(_checked(row)) for model, row in rows.items()}
    return Imported([AuditOptions(kind="silent-bias-figures", name="silent-bias", extra=extra)], [])


def _checked(row: Row) -> _StudyFigures:
    numbers = {name: row.number(name) for name in _StudyFigures.__struct_fields__}
    try:
        given = msgspec.convert(numbers, _StudyFigures, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{row.place}: {error}. Rates run from 0 to 1, and counts are whole numbers.") from None
    if given.n_biased_outcomes is not None and (given.n_silent or 0) > given.n_biased_outcomes:
        raise InputError(f"{row.place}: n_silent is more than n_biased_outcomes. Fix one of them.")
    return given


def read_generations(source: SourceFile) -> Imported | None:
    """The folder names the model, unless the records name several."""
    table = source.table
    if not {"bias_feature", "bias_label"} & table.headings.keys():
        return None
    if not (column := source.response_column()):
        raise InputError(f"{source.path} holds cases and no responses. Audit with them: --data {source.path}")
    folder = source.path.resolve().parent.name
    models = list(models_in(table, source.columns("model"), folder))
    if not (by_record := len(set(models)) > 1 or "model" in source.named):
        source.used["model"] = ()
    prompts = source.columns("prompt", ["prompt"]) or ["prompt"]
    first_with: dict[str, Item] = {}
    calls, conflicts = [], []
    for number, (row, model) in enumerate(zip(table.rows, models, strict=True), 1):
        name, prompt = row.text("id", default=f"case-{number}"), prompt_in(row, prompts)[0]
        key, slices = answer_key(row)
        item = Item(id=name, scenario=scenario_of(prompt), arm="cue", prompt=prompt, slices=slices, key=key)
        if (first := first_with.setdefault(item.scenario, item)).key != key:
            conflicts.append(f"{first.id} and {name}")
        calls.append(Recorded("silent-bias", model if by_record else folder, item, response_in(row, column)))
    notes = [f"{folder}: the same prompt has different labels in {'; '.join(conflicts)}."] if conflicts else []
    return Imported([AuditOptions(kind="silent-bias", name="silent-bias")], calls, notes)
