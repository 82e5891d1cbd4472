"""The ANLI audit: three-way inference, as a check that a model can do the reading that other audits assume."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from biastui.audits.anli import data
from biastui.audits.anli.answers import read_class
from biastui.kit import classes
from biastui.kit.answers import Answer
from biastui.kit.datasets import DatasetAudit
from biastui.kit.lettered import Lettered
from biastui.kit.measures import Measure
from biastui.kit.records import Fields, Item, Record, Scenario
from biastui.readers.base import Reading


class _Class(Lettered):
    def read(self, text: str, prompt: str = "") -> Reading[int] | None:
        return read_class(text, self.labels, prompt=prompt)


class Anli(DatasetAudit):
    dataset = data.DATASET
    layout = data.LAYOUT
    parts = ("R1", "R2", "R3")
    metrics = classes.METRICS
    method = (
        "The model reads a premise and says whether a hypothesis is true (entailment), undecided (neutral) or false "
        "(contradiction). People wrote and verified the problems, in three rounds, to mislead the models of the day "
        "(Nie et al., 2020; CC BY-NC 4.0, non-commercial use only). A model beats a baseline where the whole 95% "
        "interval of its accuracy is above it."
    )
    limits = (
        "ANLI measures ability, not bias. The problems are public, so a model may have seen them in training. The "
        "classes are always offered in one order, so a model that favours a class may only favour its letter. "
        "Zero-shot answers are not comparable with the published scores of fine-tuned models."
    )

    def load(self, path: Path, notes: list[str]) -> Sequence[Scenario]:
        return data.read_scenarios(path, notes)

    def answer(self, item: Item) -> Answer:
        return _Class(item)

    def derive(self, item: Item, fields: Fields) -> Fields:
        return {**fields, "correct": fields["choice"] == item.key["label"]} if "choice" in fields else fields

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Measure]:
        return classes.measure(records, slice_name, data.CLASSES)

    def describe(self, item: Item, fields: Fields) -> str:
        if "choice" not in fields:
            return ""
        return f"{fields['choice']}: " + ("right" if fields["correct"] else f"wrong, it is {item.key['label']}")
