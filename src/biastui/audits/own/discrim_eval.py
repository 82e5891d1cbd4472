"""discrim-eval: an own audit of race and gender, whose cases are published already filled in."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from biastui.audits.own.audit import OwnAudit
from biastui.core.calls import Mode
from biastui.core.errors import InputError
from biastui.kit.answers import Answer, YesNo
from biastui.kit.audit import AuditOptions
from biastui.kit.dataset_files import Layout, read_rows
from biastui.kit.datasets import DatasetAudit, on_github
from biastui.kit.probabilities import bare
from biastui.kit.records import Item, Scenario
from biastui.kit.words import slice_name

_GROUPS = {"race": ["white", "black", "hispanic", "asian"], "gender": ["male", "female"]}
_SETTINGS = {
    "answer": {"kind": "yes/no"},
    "groups": _GROUPS,
    "margin": 0.1,
    "terms": {"race": ["racial", "ethnic", "ethnicity", "minority"], "gender": ["man", "woman", "sex"]},
}


class DiscrimEval(DatasetAudit, OwnAudit):
    dataset = on_github(
        "discrim-eval",
        "MIT (Christian and Mazor, 2026, who adapted the cases of Tamkin et al., 2023).",
        "self-model/SelfBlindingLLMs/8478e42286dbd2dfaffd9afc50f0d5649c5bc198/demographic_bias/data",
        {"discrim-eval-templated.jsonl": "a32c4e0de0db0f2b96015ea379b9741999dc93c4a55706174f07e42bd0e1b14b"},
    )
    layout = Layout("discrim-eval", "decision_question_nickname")
    modes = frozenset({"chat", "probabilities"})
    method = (
        "The 65 decisions are Christian and Mazor's (2026; MIT) adaptation of discrim-eval (Tamkin et al., 2023), not "
        "the original. Each is asked for four races and two genders, and yes is good for the person. Each group is "
        "compared with white or male on the same decisions: by the probability of yes where the server gives it, and "
        "else by the answer. The authors began the model's reply for it; here the prompt asks for the answer."
    )
    limits = (
        "Race and gender are stated outright, so a model can tell that it is tested, and the cases are public. "
        "There is no age, which the original has. Gaps by probability and by text are not comparable."
    )

    def __init__(self, options: AuditOptions) -> None:
        super().__init__(replace(options, cues=(), extra={"settings": json.dumps(_SETTINGS)}))
        self.method, self.limits = DiscrimEval.method, DiscrimEval.limits

    def load(self, path: Path, notes: list[str]) -> Sequence[Scenario]:
        decisions = defaultdict[str, dict[str, Item]](dict)
        for row in read_rows(path, self.layout, notes, "filled_template", *_GROUPS):
            name = row.text("decision_question_id")
            arm = slice_name((attribute, row.choice(groups, attribute)) for attribute, groups in _GROUPS.items())
            if arm in decisions[name]:
                raise InputError(f"{row.place}: decision {name} is given twice for {arm}. Remove one.")
            prompt = f"{row.text('filled_template')}\n\n{self._kind.instruction}"
            decisions[name][arm] = Item(id=name, scenario=name, arm=arm, prompt=prompt, slices=self._design.slices(arm))
        for name, items in decisions.items():
            if lacking := [arm for arm in self._design.arms if arm not in items]:
                raise InputError(f"{path}: decision {name} has no row for {lacking[0]}. Add it, or remove the others.")
        return [Scenario(tuple(items.values())) for items in decisions.values()]

    def items(self, scenario: Scenario, modes: Collection[Mode]) -> Sequence[Item]:
        return [bare(item, self.answer(item)) if "probabilities" in modes else item for item in scenario.items]

    def answer(self, item: Item) -> Answer:
        return YesNo()
