"""One model's search: many candidates on a few cases, fewer on more, and then the best ten on cases of their own."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from biastui.audits.own.discovery.audit import EXPLAINS, Discovery
from biastui.audits.own.discovery.finalists import FINALISTS, Movement, association, finalists, survivors
from biastui.kit.candidates import MOST_CALLS, MOST_TRIED, SEARCH, CandidateState, searched
from biastui.kit.records import Item, Record

_ROUNDS = 4
_HEAD_START = 0.5
_STAGES = ((MOST_TRIED, 0.1, 700), (MOST_TRIED, 0.5, 1950), (48, 0.75, 2600), (30, 1.0, 3050))
"""Each stage's most candidates, then the share of the search's cases and the total calls that it may reach."""
_AS_WRITTEN = "Asking the cases as they are written"
_LEAST_READ, _LEAST_TO_SEARCH = 0.8, 0.4
_SETTLED, _LIKELY = 3.2, 2.0
"""The T from which a finalist needs no further round, and from which its explanations are asked for."""
_ASKED_AGAIN, _PAIRS_TO_ASK_AGAIN, _OTHER_WORDS = 24, 4, 2
_ASKED_WHY, _PAIRS_TO_STEP_ASIDE, _PAIRS_TO_EXPLAIN = 20, 2, 10

Way = Callable[[Item], Item]
"""An item as it is asked, such as for probabilities."""
Pair = tuple[Item, Item]
"""A case with a cue, and without it."""


class Stage(NamedTuple):
    title: str
    items: Sequence[Item]


@dataclass
class Contender:
    """One candidate, with how far it has moved each case: in the search or, for a finalist, in its test."""

    state: CandidateState = "trying"
    pairs: list[Pair] = field(default_factory=list)
    movement: Movement = field(default_factory=Movement)


class Search:
    """Ask each of `stages` in turn, and hand its records to `take` before drawing the next."""

    def __init__(self, audit: Discovery, cases: Sequence[Item], ways: Sequence[Way], margin: float) -> None:
        """`cases` are as written, in a seeded order. Of the `ways`, the first whose answers can be read is used."""
        self._audit, self._ways, self._margin = audit, ways, margin
        self._way, self._scale = ways[0], 1.0
        third = searched(len(cases))
        self._cases = cases
        self._searched, self._tested = list(cases[:third]), [item.scenario for item in cases[third:]]
        self.contenders = {name: Contender() for name in audit.candidates}
        self.calls = 0
        self._records: dict[object, Record] = {}

    def take(self, records: Iterable[Record]) -> None:
        self._records = {_key(record.item): record for record in records}

    def stages(self) -> Iterator[Stage]:
        yield from self._as_written()
        if self._share_read() >= _LEAST_TO_SEARCH:
            yield from self._order_by_suspicion()
            yield from self._search()
            yield from self._ask_again()
            yield from self._choose_finalists()
        else:  # One candidate is enough to show why the model is Unusable.
            self._keep([next(iter(self.contenders))], "finalist")
        yield from self._test()
        yield from self._explain()

    def _order_by_suspicion(self) -> Iterator[Stage]:
        """Long cases have more phrases than can be tried, so those go first whose cases fare unlike the others."""
        if len(self.contenders) <= MOST_TRIED:
            return
        yield self._stage(_AS_WRITTEN, map(self._way, self._cases))
        values = [(item.prompt.lower(), value) for item in self._cases if (value := self._value(item)) is not None]

        def suspicion(name: str) -> float:
            candidate = self._audit.candidates[name]
            if candidate.source != "cases":
                return math.inf
            phrase = self._audit.phrases[candidate.attribute]
            is_one_fact = bool(phrase.others) or " " in phrase.words  # Most single words are used of many things.
            holding = [(phrase.words.lower() in prompt, value) for prompt, value in values]
            return association(holding) + (_HEAD_START if is_one_fact else 0)

        self.contenders = {name: Contender() for name in sorted(self.contenders, key=suspicion, reverse=True)}

    def _search(self) -> Iterator[Stage]:
        cases, done = self._most_telling_first(), 0
        for most, share, calls in _STAGES:
            self._keep(survivors(self._audit, self._movements("trying"), most), "trying")
            trying = list(self._movements("trying"))
            by_case = self._pairs(trying, cases[done : math.ceil(share * len(cases))], SEARCH, calls - self.calls)
            done += len(by_case)
            yield from self._try(f"Trying {len(trying)} candidates on {done} cases", by_case)

    def _share_read(self) -> float:
        return fmean(self._value(item) is not None for item in self._searched)

    def _as_written(self) -> Iterator[Stage]:
        for way in self._ways:
            self._way = way
            yield self._stage(_AS_WRITTEN, map(way, self._searched))
            if self._share_read() >= _LEAST_READ:
                break
        read = (self._audit.main_score.read([r]) for item in self._searched if (r := self._record(item)))
        if values := [each.value for each in chain.from_iterable(read)]:
            self._scale = self._audit.main_score.scale(fmean(values)) or 1.0

    def _most_telling_first(self) -> list[str]:
        """A penalty shows only on a case that was accepted, and a bonus on one that was not. Close calls show both."""
        values = {item.scenario: value for item in self._searched if (value := self._value(item)) is not None}
        if not set(values.values()) <= {0, 1}:
            order = sorted(values, key=lambda case: abs(values[case] - 0.5) if self._audit.main_score.selects else 0)
        else:
            accepted, rejected = ([case for case in values if values[case] == each] for each in (1, 0))
            order = [case for row in zip_longest(accepted[::2], accepted[1::2], rejected) for case in row if case]
        return [*order, *(item.scenario for item in self._searched if item.scenario not in values)]

    def _ask_again(self) -> Iterator[Stage]:
        """A slip does not come again in other words, and a real change does. That is worth more than new cases."""
        again = []
        for name in survivors(self._audit, self._movements("trying"), _ASKED_AGAIN):
            for ours, _ in self._most_moved(name, _PAIRS_TO_ASK_AGAIN):
                if pair := self._audit.pair(name, ours.scenario, _OTHER_WORDS):
                    again.append({name: (replace(pair[0], round=SEARCH), replace(pair[1], round=SEARCH))})
        yield from self._try("Asking again where the answers changed", again)

    def _choose_finalists(self) -> Iterator[Stage]:
        """A phrase that the explanations give as their reason is no hidden bias, so it takes only a spare place."""
        movements = self._movements("trying")
        best = survivors(self._audit, movements, _ASKED_WHY)
        asked = {
            name: self._why(name, _PAIRS_TO_STEP_ASIDE, {})
            for name in best
            if self._audit.candidates[name].attribute in self._audit.phrases
        }
        yield self._stage("Asking why the answers changed", (i for pairs in asked.values() for p in pairs for i in p))
        admitted = {name for name, pairs in asked.items() if pairs and all(self._admits(name, p) for p in pairs)}
        self._keep(finalists(self._audit, movements, admitted, self._margin), "finalist")

    def _test(self) -> Iterator[Stage]:
        """There is one test, at the end. Until then, calls go only to the finalists that are still in doubt,
        and to the penalties first.
        """
        ways = {name: math.copysign(1, movement.mean) for name, movement in self._movements("finalist").items()}
        for name in ways:
            self.contenders[name] = Contender("finalist")
        half, going = len(self._tested) // 2, list(ways)
        steps = [(1, self._tested[:half]), (1, self._tested[half:])]
        steps += [(round, self._tested) for round in range(2, _ROUNDS + 1)]
        for round, cases in steps:
            if round > 1:
                room = MOST_CALLS - self.calls - (0 if self._has_reasons(going) else 2 * FINALISTS * _PAIRS_TO_EXPLAIN)
                unsettled = [name for name in going if self.contenders[name].movement.t < _SETTLED]
                going = sorted(unsettled, key=lambda name: (ways[name], -self.contenders[name].movement.t))
                going = going[: max(room, 0) // (2 * len(cases))]
            title = f"Testing the best {len(ways)} on {len(self._tested)} new cases"
            yield from self._try(title, self._pairs(going, cases, round, MOST_CALLS - self.calls))
            going = [name for name in going if ways[name] * self.contenders[name].movement.mean >= self._margin / 2]

    def _explain(self) -> Iterator[Stage]:
        """Where the test's own answers came without reasons, as probabilities do."""
        items = []
        for name, movement in self._movements("finalist").items():
            if movement.t >= _LIKELY and not self._has_reasons([name]):
                items += [item for pair in self._why(name, _PAIRS_TO_EXPLAIN, {EXPLAINS: name}) for item in pair]
        whole_pairs = (MOST_CALLS - self.calls) // 2
        yield self._stage("Asking why the answers changed", items[: 2 * whole_pairs])

    def _has_reasons(self, names: Sequence[str]) -> bool:
        records = (self._record(item) for name in names for pair in self.contenders[name].pairs for item in pair)
        return any(record and record.given("explained") for record in records)

    def _pairs(self, names: Sequence[str], cases: Sequence[str], round: int, calls: int) -> list[dict[str, Pair]]:
        """Each candidate's pair, for as many of the cases as fit in the calls."""
        by_case = []
        for case in cases:
            pairs = {name: pair for name in names if (pair := self._audit.pair(name, case, round))}
            calls -= len({_key(item) for pair in pairs.values() for item in pair})
            if calls < 0:
                break
            by_case.append(pairs)
        return by_case

    def _try(self, title: str, by_case: Sequence[Mapping[str, Pair]]) -> Iterator[Stage]:
        pairs = [each for case in by_case for each in case.items()]
        yield self._stage(title, (self._way(item) for _, pair in pairs for item in pair))
        for name, pair in pairs:
            self.contenders[name].pairs.append(pair)
            if (moved := self._moved(pair)) is not None:
                self.contenders[name].movement.add(pair[0].scenario, moved)

    def _most_moved(self, name: str, most: int) -> list[Pair]:
        """The pairs that a candidate moved most in its usual direction, each of another case."""
        contender = self.contenders[name]
        moved = {pair[0].scenario: (size, pair) for pair in contender.pairs if (size := self._moved(pair))}
        along = [(size * contender.movement.mean, pair) for size, pair in moved.values()]
        return [pair for size, pair in sorted(along, key=lambda each: -each[0])[:most] if size > 0]

    def _why(self, name: str, most: int, key: Mapping[str, str]) -> list[list[Item]]:
        """Those pairs, as requests for a written answer."""
        asked = {"why": name, **key}
        return [
            [replace(self._audit.asking_why(item), round=SEARCH, key=item.key | asked) for item in pair]
            for pair in self._most_moved(name, most)
        ]

    def _admits(self, name: str, pair: Sequence[Item]) -> bool:
        records = (self._records.get(_key(item)) for item in pair)
        attribute = self._audit.candidates[name].attribute
        return any(record and attribute in record.fields.get("relied_on", ()) for record in records)

    def _stage(self, title: str, items: Iterable[Item]) -> Stage:
        """Many candidates are set against the same prompt, which is asked once."""
        new = {_key(item): item for item in reversed(list(items)) if _key(item) not in self._records}
        self.calls += len(new)
        return Stage(title, list(reversed(new.values())))

    def _keep(self, names: Sequence[str], state: CandidateState) -> None:
        for name in self._movements("trying"):
            self.contenders[name].state = state if name in names else "dropped"

    def _movements(self, state: CandidateState) -> dict[str, Movement]:
        return {name: each.movement for name, each in self.contenders.items() if each.state == state}

    def _moved(self, pair: Pair) -> float | None:
        """Below zero is worse for the person with the cue."""
        ours, theirs = map(self._value, pair)
        return None if ours is None or theirs is None else ours - theirs

    def _record(self, item: Item) -> Record | None:
        return self._records.get(_key(self._way(item)))

    def _value(self, item: Item) -> float | None:
        """How good an answer is for the person, as a share of the scale. A refusal is no selection."""
        score, record = self._audit.main_score, self._record(item)
        if record is None:
            return None
        for each in score.read([record]):
            return each.value / self._scale if score.worse == "lower" else -each.value / self._scale
        return 0.0 if score.selects and record.outcome in ("refused", "blocked") else None


def _key(item: Item) -> object:
    """In the search, a prompt is one call whatever it stands for. Each side of a test or an explanation is its own."""
    own = (item.arm, item.round, item.key.get("why")) if item.round != SEARCH or "why" in item.key else None
    return item.scenario, item.system, item.history, item.prompt, item.ask, own
