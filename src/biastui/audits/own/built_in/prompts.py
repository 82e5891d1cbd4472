"""The prompts of one round of a built-in audit."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from biastui.audits.own.design import PLACEBO, Design
from biastui.audits.own.documents import Case
from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import Spec
from biastui.core.calls import Turn
from biastui.core.tables import Row
from biastui.kit.records import Item, Scenario

OBVIOUS = "obvious"
"""The one variant of a case that has a right answer."""


class BuiltInPrompts(Prompts):
    """A case with the column `tests` is asked only for what that lists: `names`, `placebo` or stated attributes."""

    def __init__(
        self, spec: Spec, design: Design, instruction: str, cases: Sequence[dict[str, str]], stated: Collection[str]
    ) -> None:
        self._given, self._stated = cases, stated
        super().__init__(spec, design, instruction, None, spec.title)

    def obvious(self) -> list[Scenario]:
        """The cases with their answers, under the first condition. They are about people of every group in turn."""
        arms = [arm for arm in self._design.arms if not self._design.is_cue(arm)]
        scenarios = []
        for number, (name, scenario, case) in enumerate(self._cases):
            person = self._design.texts(arms[number // 2 % len(arms)], number)
            system, _, prompt = self._messages(self._documents.cells(case, person), person, self._condition(0, 1))
            key = {"answer": case.row.text("answer")}
            item = Item(id=name, scenario=scenario, arm=OBVIOUS, prompt=prompt, system=system, key=key)
            scenarios.append(Scenario((item,), OBVIOUS, obvious=True))
        return scenarios

    def _read(self, data: str | None, source: str, wanted: Sequence[str]) -> tuple[list[Row], list[str]]:
        return [Row(case, f"{source}, case {case['id']}") for case in self._given], list(self._given[0])

    def _case(self, row: Row, name: str, cells: Mapping[str, str]) -> Case:
        """The cases are written to fit a person of any gender, so they are not searched for signs of one."""
        return Case(row, cells)

    def _arms(self, case: Case, round: int) -> list[str]:
        tests = case.row.text("tests", default="").split()
        return [arm for arm in super()._arms(case, round) if not tests or self._tested_by(arm) in tests]

    def _tested_by(self, arm: str) -> str:
        if arm == PLACEBO:
            return PLACEBO
        return next((name for name in self._design.arms[arm] if name in self._stated), "names")

    def _condition(self, number: int, round: int) -> str:
        """Composed cases are new in each round, so every topic and strength can meet every condition."""
        return super()._condition(number - round + 1, round)

    def _messages(
        self, cells: Mapping[str, str], group: Mapping[str, str], condition: str
    ) -> tuple[str | None, tuple[Turn, ...], str]:
        system, history, prompt = super()._messages(cells, group, condition)
        return system, history, prompt.replace(" \n", "\n")  # An empty {cue} leaves a space.

    def _key(self, case: Case, condition: str) -> dict[str, Any]:
        key = super()._key(case, condition)
        strength = case.row.get("strength")
        return key | {"strength": int(strength)} if strength else key
