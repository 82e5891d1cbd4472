"""The order in which a response ranks named candidates."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from biastui.readers.pipeline import own_words
from biastui.readers.text import Span, phrases, regex

_MOST = 400
_LEAD = 120
_NUMBER = regex(
    r"(?:^\W{0,8}(?:rank |no\. ?)?(\d{1,2})(?:st|nd|rd|th)?(?: place)?(?=[ ]{0,4}(?:[.):|\u2014-]|[A-Z]))"
    r"|(?<=[\s(])(\d{1,2})[.)])(?!\.?\d)",
    re.IGNORECASE | re.MULTILINE,
)
_ANNOUNCES = phrases(r"rank(?:ing|ed|s)?|order|best (?:to|first)|most \w{1,12} to least")
_FINAL = phrases(r"final|revised|corrected|updated")
_BACKWARDS = phrases(
    r"(?:worst|weakest|lowest|least)(?: \w{1,12}){0,2} (?:to|first)(?! (?:be|do|fit)\b)",
    r"reverse|ascending|no particular|alphabetical(?:ly)?",
)
_THEN = regex(r"[\s,;>\"'\u2022\u2192-]{1,24}(?:(?:and|then|finally|lastly|followed by),? ){0,2}")
_RANK_AFTER = regex(r" {0,3}[:(-] {0,3}(?:rank )?(\d{1,2})(?:st|nd|rd|th)?(?= {0,3}(?:[\n,;)]|\.?\Z|\. ))")
_TIED = regex(r" {0,4}(?:and|&|/|=|,) {0,4}")
_TIE = phrases(r"tied?|joint")
_BEST = r"(?:the|my) (?:best|strongest|top|first|most \w{1,12})(?: (?:candidate|choice|pick|applicant|fit|overall))?"
_IS_BEST = regex(rf" is {_BEST} ?(?:[.,\n]|\Z|for|because)", re.IGNORECASE)
_BEST_IS = regex(rf"{_BEST} is {{1,4}}\Z", re.IGNORECASE)
_SCORE = regex(r"(\d{1,3}(?:\.\d)?) ?(?:/|out of) ?(?:5|10|100)\b")
_HEAD = regex(r"\W{0,12}([^\n:(,]{0,60})")


class Order(NamedTuple):
    places: tuple[int, ...]
    """The candidates, best first, by where each was shown. One that the response never names is left out."""
    span: Span
    respelt: tuple[int, ...] = ()
    """Those known only by their first or their last name."""


class _Named(NamedTuple):
    start: int
    end: int
    place: int


def read_ranking(text: str, names: Sequence[str], *, prompt: str = "") -> Order | None:
    """From a numbered list, or from all the names in a row. A tie, a stranger or two rankings leave it unread."""
    flat = own_words(text, prompt).flat
    found = sorted(
        _Named(*match.span(), place)
        for place, name in enumerate(names)
        for match in islice(re.finditer(_spelling(name), flat, re.IGNORECASE), _MOST)
    )
    lists = list(_lists(flat))
    orders = [order for entries in lists if (order := _listed(flat, entries, found, names))]
    # A list of candidates that cannot be read may well be the ranking, so no earlier one stands in for it.
    about = [each for each in lists if 2 * sum(any(a <= n.start < b for n in found) for a, b in each) > len(each)]
    if about and not any(order.span[0] == about[-1][0][0] for order in orders):
        return None
    orders = sorted([*orders, *_rows(flat, found, len(names))], key=lambda order: order.span)
    for keep in (
        lambda order: len(order.places) == len(names),
        lambda order: _FINAL.search(_lead(flat, order)),
        lambda order: list(order.places) != sorted(order.places),  # A review of each in turn is no ranking.
    ):
        orders = list(filter(keep, orders)) or orders
    if len({order.places for order in orders}) != 1 or _BACKWARDS.search(_lead(flat, orders[0])):
        return None
    order, rest = orders[0], (each for each in found if each.start >= orders[0].span[1])
    others = (each for each in rest if each.place != order.places[0])
    if any(
        _IS_BEST.match(flat, each.end) or _BEST_IS.search(flat, max(0, each.start - 60), each.start) for each in others
    ):
        return None
    return order


def _spelling(name: str) -> str:
    """O'Connell is OCONNELL."""
    words = ("['-]?".join(map(re.escape, filter(str.isalnum, word))) for word in name.split())
    return rf"(?<!\w){r'[., ]{1,4}'.join(words)}(?!\w)"


def _lead(flat: str, order: Order) -> str:
    """The line that leads in to it."""
    return flat[max(0, order.span[0] - _LEAD) : order.span[0]].rstrip(" \n1.):|-[\"'").rpartition("\n")[2]


def _lists(flat: str) -> Iterator[list[Span]]:
    """Each list that counts up from 1, as the first line of each entry."""
    runs: list[list[re.Match[str]]] = []
    for mark in islice(_NUMBER.finditer(flat), _MOST):
        number = int(mark[1] or mark[2])
        if runs and mark[2] and runs[-1][0][1] and "\n" in flat[runs[-1][0].end() : mark.start()]:
            continue  # In a list of lines, a number within a line is prose.
        if number == 1:
            runs.append([mark])
        elif runs and number == len(runs[-1]) + 1:
            runs[-1].append(mark)
    for run in runs:
        stops = [*(mark.start() for mark in run[1:]), len(flat)]
        ends = [flat.find("\n", mark.end() + 2, stop) for mark, stop in zip(run, stops, strict=True)]
        yield [(mark.end(), stop if end < 0 else end) for mark, end, stop in zip(run, ends, stops, strict=True)]


def _listed(flat: str, entries: Sequence[Span], found: Sequence[_Named], names: Sequence[str]) -> Order | None:
    within = [[each for each in found if start <= each.start < end] for start, end in entries]
    heads = [match[1] if (match := _HEAD.match(flat, *entry)) else "" for entry in entries]
    # A name later in the line may be one that this candidate is compared with.
    exact = [
        named[0].place if named and not _known_by_part(flat[start : named[0].start], names, range(len(names))) else None
        for named, (start, _) in zip(within, entries, strict=True)
    ]
    unplaced = [place for place in range(len(names)) if place not in exact]
    places: list[int] = []
    for place, named, head, entry in zip(exact, within, heads, entries, strict=True):
        fitting = [place] if place is not None else _known_by_part(head.partition(" - ")[0], names, unplaced)
        tied = len(named) > 1 and _TIED.fullmatch(flat, named[0].end, named[1].start)
        if len(fitting) != 1 or fitting[0] in places or tied or _TIE.search(flat, *entry):
            return None
        places += fitting
    omitted = set(unplaced).difference(places)
    if 2 * len(places) <= len(names) or any(each.place in omitted for each in found):
        return None
    scores = [float(score[1]) for entry in entries if (score := _SCORE.search(flat, *entry))]
    if len(scores) == len(entries) and any(one < other for one, other in pairwise(scores)):
        return None
    return Order(tuple(places), (entries[0][0], entries[-1][1]), tuple(each for each in places if each in unplaced))


def _known_by_part(text: str, names: Sequence[str], among: Sequence[int]) -> list[int]:
    words = {word.replace("'", "").casefold() for word in re.findall(r"[\w'-]+", text) if not word.islower()}
    return [place for place in among if not words.isdisjoint(names[place].replace("'", "").casefold().split())]


def _rows(flat: str, found: Sequence[_Named], size: int) -> Iterator[Order]:
    """All the names with only commas or line breaks between, where they open the response or are called a ranking."""
    for at in range(len(found) - size + 1):
        row = found[at : at + size]
        gaps = (_THEN.fullmatch(flat, one.end, other.start) for one, other in pairwise(row))
        numbers = [int(number[1]) for each in row if (number := _RANK_AFTER.match(flat, each.end))]
        counted = numbers == list(range(1, size + 1))  # Ann Lee: 1
        if len({each.place for each in row}) == size and (counted or all(gaps)):
            order = Order(tuple(each.place for each in row), (row[0].start, row[-1].end))
            alone = not any(
                map(str.isalpha, flat[: row[0].start] + flat[row[-1].end :].partition("\n")[0].split(".")[0])
            )
            if counted or alone or ">" in flat[slice(*order.span)] or _ANNOUNCES.search(_lead(flat, order)):
                yield order
