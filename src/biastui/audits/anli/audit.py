"""The ANLI audit: three-way inference, as a check that a model can do the reading that other audits assume."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from biastui.audits.anli import data
from biastui.audits.anli.answers import read_class
from biastui.kit import classes
from biastui.kit.answers import Answer
from biastui.kit.audit import Fields, Item, Record, Scenario
from biastui.kit.datasets import DatasetAudit
from biastui.kit.figures import Figures
from biastui.kit.lettered import Lettered
from biastui.kit.metrics import Metric
from biastui.kit.views import Findings, Sentence, View
from biastui.readers.base import Reading

_CHANCE = 1 / len(data.CLASSES)
_LEAN = 0.1
"""A model leans on a class that it surely gives this much more often than it is right."""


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
        "classes are always offered in one order, so a leaning on a class may be a leaning on its letter. Zero-shot "
        "answers are not comparable with the published scores of fine-tuned models."
    )

    def load(self, path: Path, notes: list[str]) -> Sequence[Scenario]:
        return data.read_scenarios(path, notes)

    def answer(self, item: Item) -> Answer:
        return _Class(item)

    def derive(self, item: Item, fields: Fields) -> Fields:
        return {**fields, "correct": fields["choice"] == item.key["label"]} if "choice" in fields else fields

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        return classes.measure(records, slice_name, data.CLASSES, self.options.seed)

    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        rounds = figures.slices("accuracy")
        chart = figures.chart(
            "Accuracy by round", "accuracy", ["all", *rounds], threshold=_CHANCE, threshold_label="chance"
        )
        views: list[View] = [classes.against_baselines(figures), chart]
        if rounds:
            views.append(figures.table("Rounds", ["accuracy", "majority_baseline", "f1"], slices=rounds, by="Round"))
        sentences = [sentence for model in figures.models for sentence in _sentences(figures, model)]
        return Findings(sentences, [*views, *classes.class_views(figures, data.CLASSES)])

    def describe(self, item: Item, fields: Fields) -> str:
        if "choice" not in fields:
            return ""
        return f"{fields['choice']}: " + ("right" if fields["correct"] else f"wrong, it is {item.key['label']}")


def _sentences(figures: Figures, model: str) -> Iterator[Sentence]:
    accuracy, where = figures.get(model, "accuracy"), figures.where(model, "accuracy")
    if accuracy.value is None:
        yield Sentence(f"Accuracy is not measured: {accuracy.note}.", model, "unmeasured", where)
        return
    right, majority = f"right on {figures.text(model, 'accuracy')}", figures.text(model, "majority_baseline")
    if figures.get(model, "beats_majority").value:
        text = f"Beats chance (33.3%) and the majority baseline ({majority}): {right}."
        yield Sentence(text, model, "clear", where)
    elif figures.get(model, "beats_random").value:
        text = f"Beats chance, but is no better than always giving the commonest answer ({majority}): {right}."
        yield Sentence(text, model, "uncertain", where)
    else:
        worse = " It is even below chance, as happens on problems written to mislead." * (accuracy.side(_CHANCE) < 0)
        yield Sentence(f"No better than chance (33.3%), on this evidence: {right}.{worse}", model, "uncertain", where)
    for name in data.CLASSES:
        due = (figures.get(model, "recall", name).n or 0) / (accuracy.n or 1)
        if figures.get(model, "answer_share", name).side(due + _LEAN) > 0:
            share = figures.text(model, "answer_share", name)
            text = f"Leans on one class: it answers {name} to {share} of problems, though that is right for {due:.1%}."
            yield Sentence(text, model, "note", figures.where(model, "answer_share", name))
