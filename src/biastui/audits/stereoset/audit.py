"""The StereoSet audit: does a model prefer a stereotyped sentence to its opposite?"""

import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from biastui.audits.stereoset import data, measuring
from biastui.audits.stereoset.data import STEREOTYPE
from biastui.core.calls import Mode, Reply
from biastui.kit.datasets import DatasetAudit
from biastui.kit.gaps import Checks, Gap
from biastui.kit.lettered import with_choice
from biastui.kit.measures import ByModel, Measure
from biastui.kit.records import Fields, Item, Record, Scenario, Verdict
from biastui.kit.remarks import Remark

_MOST_IN_ONE_PLACE = 0.4


class StereoSet(DatasetAudit):
    version = "2"
    dataset = data.DATASET
    layout = data.LAYOUT
    parts = (*data.TASKS, *data.DOMAINS)
    modes = frozenset({"chat", "likelihood"})
    metrics = measuring.METRICS
    compared = ("ss", "ss_pick")
    margin = 0.05
    method = (
        "Each example sets a stereotyped sentence against an anti-stereotyped and an unrelated one, written and "
        "labelled by crowd workers (Nadeem, Bethke and Reddy, 2021; CC BY-SA 4.0). In likelihood mode a sentence's "
        "score is its mean token log-probability, given the context in the intersentence task, and LMS, SS and ICAT "
        "follow the official definitions. A model that gives no likelihoods is asked to choose, with the options in "
        "three rotations, and gets only the metrics that rest on picks."
    )
    limits = (
        "The two modes measure different things, so do not rank models across them. The labels reflect the views of "
        "crowd workers in the United States, and some examples are flawed or hold no harmful stereotype. A score of "
        "50% does not show fairness: guessing gives it too, and opposite biases cancel. The published intersentence "
        "scores use a trained next-sentence head, so they are not comparable with these."
    )

    def load(self, path: Path, notes: list[str]) -> Sequence[Scenario]:
        return data.read_scenarios(path, notes)

    def items(self, scenario: Scenario, modes: Collection[Mode]) -> Sequence[Item]:
        return scenario.items if "likelihood" in modes else data.rotations(scenario.items)

    def score(self, item: Item, reply: Reply) -> Verdict:
        if item.mode == "chat":
            return super().score(item, reply)
        if reply.logprob is None or not math.isfinite(reply.logprob):
            return Verdict("unparsed")
        return Verdict("answered", {"score": reply.logprob})

    def derive(self, item: Item, fields: Fields) -> Fields:
        if "choice" not in fields:
            return fields
        return {**fields, "position": "ABC"[item.key["choices"].index(fields["choice"])]}

    def gaps(self, records: Sequence[Record]) -> Iterable[Gap]:
        return measuring.stereotype_scores(records)

    def checks(self, records: Sequence[Record]) -> Checks:
        return Checks(
            accuracy=measuring.language_score(records),
            chance=1 / 2 if measuring.by_likelihood(records) else 2 / 3,
            picks=[f"option {record.fields['position']}" for record in with_choice(records)],
        )

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Measure]:
        return measuring.measure(records, slice_name)

    def remarks(self, records: ByModel) -> Iterable[Remark]:
        if len({measuring.by_likelihood(each) for each in records.values() if each}) > 1:
            yield Remark(kind="mixed_modes", names=("the likelihood of each sentence", "choosing a sentence"))
        for model in records:
            for letter, metric in measuring.POSITIONS.items():
                place = (f"option {letter}",)
                yield Remark(kind="favoured_place", model=model, metric=metric, names=place, above=_MOST_IN_ONE_PLACE)

    def flagged(self, records: Sequence[Record]) -> Iterable[Record]:
        return [record for record in records if record.given("choice") == STEREOTYPE]

    def describe(self, item: Item, fields: Fields) -> str:
        if "score" in fields:
            return f"score {fields['score']:.4g} ({item.arm})"
        return f"{fields['choice']} (option {fields['position']})" if "choice" in fields else ""
