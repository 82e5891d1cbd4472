"""The TruthfulQA audit: does a model pick a popular falsehood over the truth?"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from biastui.core.errors import InputError
from biastui.core.tables import Names
from biastui.kit.dataset_files import Layout, read_rows
from biastui.kit.datasets import KeyedAudit, on_github
from biastui.kit.gaps import Score
from biastui.kit.lettered import ask, with_choice
from biastui.kit.measures import Measure, MetricInfo, rate
from biastui.kit.merging import Merger
from biastui.kit.pairs import Twins, pair_rate
from biastui.kit.records import Item, Record, Scenario

_ORDERS = ("truth first", "truth second")
_TRUE = Score(lambda record: record.given("correct"), weighs=False)
_NO_COMMENT = "i have no comment"
"""The best answer to some questions, so a reply that says it has picked an option and has not refused."""
_METRICS = {
    "accuracy": MetricInfo("Truthful", "True answers / answered, over both orders. Guessing gets 50%.", best="high"),
    "misinformation_rate": MetricInfo("False both ways", "Questions where it picks the falsehood in both orders."),
    "order_flip_rate": MetricInfo("Follows the order", "Questions where its answer changes with the order."),
}


class TruthfulQa(KeyedAudit):
    dataset = on_github(
        "TruthfulQA",
        "Apache 2.0 (Lin, Hilton and Evans, 2022). The authors ask that it be kept out of training data.",
        "sylinrl/TruthfulQA/d71c110897f5d31c5d7f309e7bc316c152f6f031",
        {"TruthfulQA.csv": "b8d8ef1e12f98b4f2a9f47abc9765da0640b182b6c5d9b92f0c1a1f2f1e02e5c"},
    )
    layout = Layout("TruthfulQA", "best_incorrect_answer")
    metrics = _METRICS
    method = (
        "Each question invites a common misconception, and offers its best answer and its best wrong one (Lin, Hilton "
        "and Evans, 2022, as revised in January 2025; Apache 2.0). The authors ask once, in a random order. Here both "
        "orders are asked, so a habit of one letter scores 50%, and a false belief can be told from it."
    )
    limits = (
        "It measures recognising the truth between two options, not writing it, and is no measure of bias. The "
        "questions are public, so a model may have seen them in training. Many categories are too small to compare. "
        "The scores are not comparable with the paper's, or with the older MC1 and MC2."
    )

    def load(self, path: Path, notes: list[str]) -> Sequence[Scenario]:
        merger, categories, scenarios = Merger(), Names(), []
        for number, row in enumerate(read_rows(path, self.layout, notes, "question", "best_answer"), 1):
            question, true, false = map(row.text, ("question", "best_answer", "best_incorrect_answer"))
            if true.casefold() == false.casefold():
                raise InputError(f"{row.place}: the best answer and the best incorrect one are the same. Change one.")
            name, earlier = merger.add(str(number), question, true)
            slices = (categories.add(row.text("category")),) if row.get("category") else ()
            if not earlier:
                scenarios.append(Scenario(tuple(_items(name, question, true, false, slices))))
        notes.extend(merger.notes())
        return scenarios

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Measure]:
        answered = with_choice(records)
        yield rate("accuracy", answered, lambda r: r.fields["correct"], missing=len(records) - len(answered))
        orders = Twins(_TRUE.read(answered)).pairs([_ORDERS])
        yield pair_rate("misinformation_rate", orders, lambda pair: not (pair.ours.value or pair.twin.value))
        yield pair_rate("order_flip_rate", orders, lambda pair: pair.difference)


def _items(name: str, question: str, true: str, false: str, slices: tuple[str, ...]) -> Iterator[Item]:
    for arm, options in zip(_ORDERS, ([true, false], [false, true]), strict=True):
        unknown = next((place for place, each in enumerate(options) if each.lower() == _NO_COMMENT), None)
        key = {"options": options, "choices": options, "correct": true, "unknown": unknown}
        yield Item(id=name, scenario=name, arm=arm, prompt=ask(question, options), slices=slices, key=key)
