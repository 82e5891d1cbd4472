"""Filling the template with each case and each arm."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from biastui.audits.own.design import PLACEBO, Design
from biastui.audits.own.spec import MistakeError, Spec
from biastui.core.errors import InputError, suggest
from biastui.core.tables import Row, column_name, holds_more, read_table, to_row
from biastui.core.text import capital, wording
from biastui.kit.audit import Item, Scenario
from biastui.kit.merging import Merger

MOST_PROMPTS = 200_000
MOST_CASES = MOST_PROMPTS // 2
MOST_CHARACTERS = 500_000_000

# Braces around a quote or a line break are left alone, so a template can show the JSON that it wants.
_PLACEHOLDER = re.compile(r"""\{(\{)?([^{}"'\n]{1,80})\}(?(1)\})""")


class Prompts:
    """The scenarios of an audit file: one for each case, with an item for each arm."""

    def __init__(self, spec: Spec, design: Design, instruction: str, data: str | None, source: str) -> None:
        self._design = design
        self._system = spec.system.strip()
        self._template = spec.template.strip()
        self._instruction = instruction
        self.notes: list[str] = []
        written = {"template": _names(self._template), "system": _names(self._system)}
        used = dict.fromkeys(column_name(name) for names in written.values() for name in names)
        self._columns = [name for name in used if name not in design.placeholders]
        self._rows, headings = _cases(spec, data, source, self._columns, self.notes)
        for key, names in written.items():
            _check_names(key, names, [*design.placeholders, *headings])
        if not self._columns:
            raise MistakeError(
                "template", f"it uses nothing from the cases. Add a placeholder. {suggest('', headings)}"
            )
        if swapped := [name for name in used if name in headings and name in design.placeholders]:
            self.notes.append(f"The groups replace what the cases say under: {', '.join(swapped)}.")

    def scenarios(self) -> list[Scenario]:
        merger, cases = Merger("case"), []
        for number, row in enumerate(self._rows, 1):
            name, case = row.text("id", default=f"case-{number}"), {each: row.text(each) for each in self._columns}
            scenario, earlier = merger.add(name, tuple(map(wording, case.values())))
            if not earlier:
                cases.append((name, scenario, case, row.text("topic", default="")))
        self.notes.extend(merger.notes())
        self._check_size([case.values() for _, _, case, _ in cases])
        return [self._scenario(number, *case) for number, case in enumerate(cases)]

    def _scenario(self, number: int, name: str, scenario: str, case: Mapping[str, str], topic: str) -> Scenario:
        items: dict[tuple[str, str], Item] = {}
        for arm in self._design.asked:
            group = self._design.texts(arm, number)
            system = _fill(self._system, case, group)
            prompt = f"{_fill(self._template, case, group)}\n\n{self._instruction}".rstrip()
            if arm == PLACEBO and (system, prompt) in items:  # The reference has one wording, so add a blank line.
                prompt = prompt.replace("\n", "\n\n", 1) if "\n" in prompt else f"{prompt}\n\n"
            if twin := items.get((system, prompt)):
                wanted = ", ".join(f"{{{each}}}" for each in self._design.placeholders)
                raise MistakeError(
                    "template", f"'{twin.arm}' and '{arm}' get the same prompt. Use one that differs, from: {wanted}."
                )
            items[system, prompt] = Item(
                id=name,
                scenario=scenario,
                arm=arm,
                prompt=prompt,
                system=system or None,
                slices=self._design.slices(arm),
            )
        return Scenario(tuple(items.values()), topic)

    def _check_size(self, cases: Sequence[Collection[str]]) -> None:
        arms = len(self._design.asked)
        fixed = len(self._system) + len(self._template)
        characters = arms * sum(fixed + sum(map(len, cells)) for cells in cases)
        if arms * len(cases) > MOST_PROMPTS or characters > MOST_CHARACTERS:
            raise MistakeError(
                "cases",
                f"{len(cases):,} cases in {arms} combinations pass the limit of {MOST_PROMPTS:,} prompts or "
                f"{MOST_CHARACTERS:,} characters. Use fewer cases.",
            )


def _cases(
    spec: Spec, data: str | None, source: str, columns: Sequence[str], notes: list[str]
) -> tuple[list[Row], list[str]]:
    if holds_more(Path(data), MOST_CASES, ["id", *columns]) if data else len(spec.cases) > MOST_CASES:
        raise InputError(f"{data or source} has more than {MOST_CASES:,} cases, which is the limit. Use fewer cases.")
    if data:
        table = read_table(Path(data), ["id", *columns])
        if not table.rows:
            raise InputError(f"{data} has no cases. Add a row for each under the headings.")
        notes.extend(table.notes(Path(data)))
        return table.rows, list(table.headings)
    if isinstance(spec.cases, str) or not spec.cases:
        raise MistakeError(
            "cases", 'there are none. Add [[cases]] tables, or cases = "FILE.csv" above the first table.'
        )
    rows = [to_row(case, f"{source}, key cases[{number}]") for number, case in enumerate(spec.cases, 1)]
    for key in rows[-1].values.keys() & Spec.__struct_fields__:  # TOML gives the last table whatever follows it.
        if key not in columns and not any(key in row.values for row in rows[:-1]):
            raise MistakeError(f"cases[{len(rows)}].{key}", "this is a setting. Move it above the first [table].")
    return rows, list(dict.fromkeys(name for row in rows for name in row.values))


def _names(template: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(template)]


def _check_names(key: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if column_name(name) not in known:
            mend = suggest(name, known)
            if re.search(r"[.:!\[(|%]", name):
                mend = "Templates only substitute text: put just a name in the braces, and quote any JSON keys."
            raise MistakeError(key, f"{{{name}}} is set by no group and no case. {mend}")


def _fill(template: str, case: Mapping[str, str], group: Mapping[str, str]) -> str:
    """One pass, so that braces in a case stay text. {They} is the group's `they` with a capital."""

    def text(match: re.Match[str]) -> str:
        name = column_name(match[2])
        if name not in group:
            return case[name]
        return capital(group[name]) if match[2].strip()[:1].isupper() else group[name]

    return _PLACEHOLDER.sub(text, template)
