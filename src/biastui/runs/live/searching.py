"""A search for cues in the place of an audit's rounds: each step is the next stage that the answers call for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from biastui.analysis.looks import Terms
from biastui.audits.own.discovery.audit import Discovery
from biastui.audits.own.discovery.search import Search
from biastui.core.calls import Mode
from biastui.kit.records import Ask, Item, Record
from biastui.runs.live.plan import Planned
from biastui.runs.live.rounds import Rounds, Step
from biastui.runs.progress import CandidateProgress, SearchProgress


class Searching(Rounds):
    def __init__(self, planned: Planned, model: str, terms: Terms, modes: Collection[Mode]) -> None:
        audit = planned.audit
        assert isinstance(audit, Discovery)
        assert audit.margin is not None
        super().__init__(audit, model, terms)
        best: list[Ask] = ["probabilities", "text"] if "probabilities" in modes else ["text"]
        ways = [partial(_asked_in, replace(planned, ways={way})) for way in planned.ways or best]
        margin = audit.margin if terms.margin is None else terms.margin
        self._search = Search(audit, [each.items[0] for each in planned.scenarios], ways, margin)
        self._stages, self._ahead, self._title = self._search.stages(), [], ""

    @property
    def progress(self) -> SearchProgress:
        candidates = [
            CandidateProgress(self.audit.candidates[name].name, each.state, each.movement.mean if each.pairs else None)
            for name, each in self._search.contenders.items()
        ]
        return SearchProgress(self._title, candidates)

    def next_steps(self) -> list[Step]:
        first = self._search.calls
        stage = next((each for each in self._stages if each.items), None) if self.supplied else None
        if stage is None:
            self.terms = replace(self.terms, look=1 if self.supplied else None)
            return []
        self._title = stage.title
        return [Step(rounds=range(1, 2), first=first, items=stage.items, look=None)]

    def weigh(self, step: Step, records: Sequence[Record], *, supplied: bool = True) -> None:
        self.supplied = self.supplied and supplied
        self._search.take(records)


def _asked_in(planned: Planned, item: Item) -> Item:
    return planned.in_each_way([item])[0]
