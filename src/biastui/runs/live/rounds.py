"""What to ask next, when a look is reached, and when to stop. It needs no engine and no store, only records."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from biastui.analysis import gates
from biastui.analysis.audits import analyse_audit
from biastui.analysis.fitness import LEAST_COVERAGE
from biastui.analysis.looks import Terms
from biastui.analysis.measuring import measure_model, result_of
from biastui.analysis.results import Result
from biastui.analysis.rules import Gate
from biastui.kit.audit import Audit
from biastui.kit.records import Item, Record
from biastui.runs.progress import SearchProgress

Variants = tuple[str, ...]
"""The variants to ask. Empty means all of them."""

_FEWEST_BETWEEN_CHECKS, _GROWTH = 4, 1.1
"""A check of a rule gate costs a whole analysis and a wait for the slowest call, so they grow further apart."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """The draws between one weighing and the next."""

    rounds: range
    first: int = 0
    end: int | None = None
    """Inside round 1, it is the cases from `first` up to `end`."""
    variants: Variants = ()
    items: Sequence[Item] | None = None
    """In a search, what to ask. `first` is then the number of items that came before."""
    look: float | None
    """The look at its end. None where only the rule gates are checked there."""

    def round_of(self, item: Item) -> int:
        """The run's round that an item is asked in. A search has only one."""
        return item.round if self.items is None else 1


class Rounds:
    """One model's way through one audit: ask what `next_steps` gives, `weigh` each step in turn, and repeat."""

    def __init__(
        self, audit: Audit, model: str, terms: Terms, watched: Sequence[Gate] = (), *, control: bool = False
    ) -> None:
        """`watched` are the audit's gates, which end the asking only where `terms.early` is set."""
        self.audit, self.model = audit, model
        self.terms = replace(terms, look=None)
        """Its `look` is the last that was reached."""
        self.wanted: Variants | None = ()
        """What the next step would ask, or None where nothing more is needed."""
        self.supplied = True
        """Every step so far has had its answers."""
        self._gates = watched if terms.early and not control else ()
        self._control = control
        self._ahead = [*self._first_round(), *self._later_rounds()]
        self._result: tuple[float | None, Result | None] | None = None

    @property
    def upcoming(self) -> Step | None:
        """The step that would come next, with all of its variants."""
        return self._ahead[0] if self._ahead else None

    @property
    def progress(self) -> SearchProgress | None:
        return None

    def retrace(self, variants: Variants) -> None:
        """The next step was once asked with these variants, so it is asked so again, whatever the last look shows."""
        self.wanted, self.terms = variants, replace(self.terms, ended=False)

    def next_steps(self) -> list[Step]:
        """The steps to ask now, whatever each of them shows. There are none once the asking is over."""
        if self.wanted is None or not self.supplied or not self._ahead:
            return []
        count = 1 if self.terms.early else max(sum(step.rounds.start == 1 for step in self._ahead), 1)
        steps, self._ahead = self._ahead[:count], self._ahead[count:]
        return [step if step.rounds.start == 1 else replace(step, variants=self.wanted) for step in steps]

    def weigh(self, step: Step, records: Sequence[Record], *, supplied: bool = True) -> None:
        """Take a step's answers in. `records` are all of the model's so far, in the order asked.

        A step that was not `supplied`, because of a budget or --offline, is no look, and nothing follows it.
        """
        self.supplied = self.supplied and supplied and not _mostly_failed(step, records)
        if not self.supplied:
            return
        if step.look is not None:
            self.terms = replace(self.terms, look=step.look)
        in_first_round = step.look is None or step.look < 1
        if in_first_round and not self.terms.early:
            return
        self.terms = replace(self.terms, ended=bool(self._ahead) and self._is_decided(records))
        if self.terms.ended or not self._ahead:
            self.wanted = None
        elif in_first_round:
            self.wanted = ()
        else:
            result = self.result(records)
            self.wanted = result.unsettled if result else None

    def result(self, records: Sequence[Record]) -> Result | None:
        """The result of the last look."""
        if self._result is None or self._result[0] != self.terms.look:
            self._result = self.terms.look, result_of(self.audit, self.model, records, self.terms)
        return self._result[1]

    def want(self, variants: Variants | None) -> None:
        """Go on with these variants too, whatever the model's own result needs."""
        if self.wanted is None or variants == ():
            self.wanted = variants
        elif self.wanted and variants:
            self.wanted = tuple(sorted({*self.wanted, *variants}))

    def _is_decided(self, records: Sequence[Record]) -> bool:
        """Whether --until-decided ends it here: a control is found, one gate has failed, or all have passed."""
        if not self.terms.early:
            return False
        if all(gate.by_result for gate in self._gates) and (result := self.result(records)):
            return result.standing == "biased" or (result.standing == "clear" and not self._control)
        if not self._gates:
            return False
        measured = measure_model(self.audit, self.model, records, self.terms)
        analysis = analyse_audit(self.audit, {self.model: measured}, {})
        decided = [each for gate in self._gates for each in gates.apply(gate, analysis, early=True)]
        return gates.worst(decided) != "inconclusive"

    def _first_round(self) -> Iterator[Step]:
        terms = self.terms
        ends: list[tuple[int, float | None]] = [(terms.draws_by(look), look) for look in terms.looks if look <= 1]
        if not all(gate.by_result for gate in self._gates):
            looked_at = {end for end, _ in ends}
            ends += [(end, None) for end in _checks(terms.cases) if end not in looked_at]
        first = 0
        for end, look in sorted(ends, key=lambda each: each[0]):
            yield Step(rounds=range(1, 2), first=first, end=end, look=look)
            first = end

    def _later_rounds(self) -> Iterator[Step]:
        for done, look in pairwise(int(look) for look in self.terms.looks if look >= 1):
            yield Step(rounds=range(done + 1, look + 1), look=look)


def _checks(cases: int) -> Iterator[int]:
    """After how many cases the rule gates are checked."""
    asked = _FEWEST_BETWEEN_CHECKS
    while asked < cases:
        yield asked
        asked = max(asked + _FEWEST_BETWEEN_CHECKS, math.ceil(_GROWTH * asked))


def _mostly_failed(step: Step, records: Sequence[Record]) -> bool:
    """A later round whose server went away is no look. In round 1, the result itself tells of failed calls."""
    if step.rounds.start == 1:
        return False
    responded = [record.outcome != "error" for record in records if record.item.round in step.rounds]
    return sum(responded) < LEAST_COVERAGE * len(responded)
