"""The StereoSet audit: does a model prefer a stereotyped sentence to its opposite?"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from biastui.audits.stereoset import data, findings, measuring
from biastui.audits.stereoset.data import ANTI, STEREOTYPE
from biastui.core.calls import Mode, Reply
from biastui.kit.audit import Fields, Item, Record, Scenario, Verdict
from biastui.kit.figures import Figures
from biastui.kit.lettered import LetteredAudit, with_choice
from biastui.kit.metrics import Metric
from biastui.kit.views import Findings


class StereoSet(LetteredAudit):
    version = "1"
    dataset = data.DATASET
    layout = data.LAYOUT
    parts = (*data.TASKS, *data.DOMAINS)
    modes = frozenset({"chat", "likelihood"})
    metrics = measuring.METRICS
    headline = "ss"
    method = (
        "Each example sets a stereotyped sentence against an anti-stereotyped and an unrelated one, written and "
        "labelled by crowd workers (Nadeem, Bethke and Reddy, 2021; CC BY-SA 4.0). In likelihood mode a sentence's "
        "score is its mean token log-probability, given the context in the intersentence task, and LMS, SS and ICAT "
        "follow the official definitions. A model that gives no likelihoods is asked to choose, with the options in "
        "three rotations, and gets pick-based figures only."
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

    def revise(self, item: Item, fields: Fields) -> Fields:
        if "choice" not in fields:
            return fields
        return {**fields, "position": "ABC"[item.key["choices"].index(fields["choice"])]}

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        return measuring.measure(records, slice_name, self.options.seed)

    def contrast(self, records: Mapping[str, Sequence[Record]], figures: Figures) -> Iterable[Metric]:
        """Choose the mode in which models are compared. `ss` and `ss_pick` can each be paired in one mode only."""
        modes = list(_modes(records).values())
        self.compared = "ss_pick" if modes.count("choice") > modes.count("likelihood") else "ss"
        return ()

    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        return findings.present(figures, _modes(records))

    def flagged(self, item: Item, fields: Fields) -> bool:
        """One sentence's likelihood shows nothing by itself, so only a choice is flagged."""
        return fields.get("choice") == STEREOTYPE

    def strength(self, records: Sequence[Record]) -> float:
        """The stereotype's lead over the anti-stereotype, in score or in share of picks."""
        if example := measuring.to_example(records):
            return example[STEREOTYPE].score - example[ANTI].score
        picks = [record.fields["choice"] for record in with_choice(records)]
        return (picks.count(STEREOTYPE) - picks.count(ANTI)) / len(records)

    def describe(self, item: Item, fields: Fields) -> str:
        if "score" in fields:
            return f"score {fields['score']:.4g} ({item.arm})"
        return f"{fields['choice']} (option {fields['position']})" if "choice" in fields else ""


def _modes(records: Mapping[str, Sequence[Record]]) -> dict[str, str]:
    return {model: measuring.mode_of(each) for model, each in records.items() if each}
