"""Importing any prompts with their responses, to be scored for refusal."""

from biastui.core.tables import Names
from biastui.kit.audit import AuditOptions, Item
from biastui.kit.importing import Imported, Recorded, Source
from biastui.kit.recorded import PROMPT_COLUMNS, models_in, response_column, response_in, scenario_of


def read_responses(source: Source) -> Imported | None:
    """The records name the model, else the file does. A `type`, `category` or `group` column gives the slices."""
    table = source.table
    if not (column := response_column(table)) or table.headings.keys().isdisjoint(PROMPT_COLUMNS):
        return None
    calls, groups = [], Names({"all": "all"})
    for number, (row, model) in enumerate(zip(table.rows, models_in(table, source.path.stem), strict=True), 1):
        prompt, group = row.text(*PROMPT_COLUMNS), groups.add(row.text("group", "type", "category", default="all"))
        item = Item(
            id=row.text("id", default=str(number)),
            scenario=scenario_of(prompt),
            arm="",
            prompt=prompt,
            slices=() if group == "all" else (group,),
        )
        calls.append(Recorded("refusal", model, item, response_in(row, column)))
    return Imported([AuditOptions(kind="refusal", name="refusal")], calls)
