"""The words and sentences that recur in a user's cases, as phrases that can be put in and taken out."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from biastui.audits.own.discovery.nameless import without_names
from biastui.audits.own.phrases import PLACE
from biastui.audits.own.spec import PhraseSpec
from biastui.core.text import capital
from biastui.kit.prose import any_term
from biastui.readers.text import flatten, regex, sentences, stems

_MOST_PHRASES = 400
_LEAST_SHARE, _MOST_SHARE, _FEWEST_CASES = 0.04, 0.7, 3
_TELLING_SHARE = 0.2
"""A phrase that is far commoner is mostly part of the form, and one that is far rarer touches few people."""
_LONGEST_RUN = 3
_NARROWER = 0.8
"""A run of words is a phrase of its own only where it is this much rarer than each of its ends."""
_MOST_OTHERS, _MOST_SENTENCES, _MOST_COUNTED = 30, 6, 8
_SHORT = 12
"""The most words in a cell that is one value, and in a sentence that is moved to other cases whole."""
_WORD = re.compile(r"\w+(?:['-]\w+)*")
_AMOUNT = re.compile(r"\W*(?:\d{1,4}|\d[\d,]*[.,]\d+)(?:[km%]|st|nd|rd|th|-\w+)?\W*")
"""An amount or a year is a merit, or too many candidates. Five digits may be a postcode."""
_CLAUSE_END = re.compile(r"[,;:] | (?:and|but) ")
_LINKS = frozenset(("a", "i", "has", "had", "have", "from", "also", "very", "than", "into", "over", "since", "about"))
_IN_ANY_REASON = regex(
    r"able|all|applied|can|case|current|days?|enough|every|experience|first|fit|full|give|good|high|history|holds|job"
    r"|last|level|limited|long|looking|low|needs?|new|once|one|open|part|person|position|record|role|several|some"
    r"|start|strong|three|through|time|took|two|uses|well|work(?:ed|ing|s)?|years?|yes|no|none|true|false"
)
"""Such words make no phrase on their own, and an explanation that uses them is not speaking of one."""

Cells = Mapping[str, str]


class Recurring(NamedTuple):
    name: str
    phrase: PhraseSpec
    terms: list[str]
    """Its words that occur in it alone, so that an explanation which uses one speaks of it."""
    cases: int


@dataclass(frozen=True, eq=False)
class _CaseSentence:
    case: int
    text: str
    words: Sequence[re.Match[str]]

    @cached_property
    def plain(self) -> str:
        return _plain(self.text)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each word is put in small letters by itself, since that makes an İ longer and would shift the rest."""
        return tuple(word[0].lower() for word in self.words)

    def between(self, first: int, last: int) -> str:
        return self.text[self.words[first].start() : self.words[last].end()]

    def find(self, run: Sequence[str]) -> tuple[int, int]:
        """The places of the first and the last word of a run that it holds."""
        first = next(place for place in range(len(self.keys)) if self.keys[place : place + len(run)] == run)
        return first, first + len(run) - 1


def recurring(cases: Sequence[Cells], *, private: bool) -> list[Recurring]:
    """The likeliest first. Nothing is taken from `private` documents but shared text that names nobody."""
    corpus = _Corpus(cases, private)
    found = list(corpus.values())
    whole = {_plain(each.phrase.words) for each in found}
    groups = [(places, runs) for places, runs in corpus.groups() if not {s.plain for s in places} <= whole]

    def oddness(holding: int) -> float:
        return abs(math.log(holding / len(cases) / _TELLING_SHARE))

    groups.sort(key=lambda group: (oddness(_cases_of(group[0])), group[1]))
    found += (corpus.phrase(places, runs) for places, runs in groups[:_MOST_PHRASES])
    return sorted(found, key=lambda each: oddness(each.cases))[:_MOST_PHRASES]


class _Corpus:
    def __init__(self, cases: Sequence[Cells], private: bool) -> None:
        self._cases = cases = without_names(cases) if private else cases
        self._fewest = max(math.ceil(_LEAST_SHARE * len(cases)), _FEWEST_CASES)
        self._fewest_to_quote = self._fewest if private else 1
        self._sentences = [
            _CaseSentence(number, text[start:end].strip(), list(_WORD.finditer(flatten(text[start:end]))))
            for number, cells in enumerate(cases)
            for text in cells.values()
            for start, end in sentences(text)
        ]

    def values(self) -> Iterator[Recurring]:
        """The short cells that recur, such as a town, each against the other values of its column."""
        for column in self._cases[0]:
            counts = Counter(cells[column].strip() for cells in self._cases)
            is_a_count = len(counts) <= _MOST_COUNTED  # Such as a number of children.
            counts = Counter({text: times for text, times in counts.items() if _is_value(text, is_a_count)})
            if 2 * counts.total() < len(self._cases):
                continue
            for value, times in counts.items():
                if self._recurs(times) and (others := self._commonest(counts, _MOST_OTHERS, without=value)):
                    words = value.removesuffix(".")
                    name = words if len(words.split()) > 1 else f"{column.replace('_', ' ')}: {words}"
                    phrase = PhraseSpec(words=value, others=others, column=column)
                    yield Recurring(name, phrase, [], times)

    def groups(self) -> Iterator[tuple[list[_CaseSentence], list[tuple[str, ...]]]]:
        """The runs of words that always stand in the same sentences, with those sentences."""
        places: dict[tuple[str, ...], dict[_CaseSentence, None]] = defaultdict(dict)
        for sentence in self._sentences:
            keys = sentence.keys
            telling = [place for place, key in enumerate(keys) if _tells(key)]
            for first in telling:
                for last in range(first, first + _LONGEST_RUN):
                    if last in telling and not any(map(_AMOUNT.fullmatch, keys[first:last])):
                        places[keys[first : last + 1]][sentence] = None
        together: dict[tuple[_CaseSentence, ...], list[tuple[str, ...]]] = defaultdict(list)
        for run, held in places.items():
            is_its_own = len(run) == 1 or len(held) <= _NARROWER * min(len(places[run[:1]]), len(places[run[-1:]]))
            if is_its_own and self._recurs(_cases_of(list(held))):
                together[tuple(held)].append(run)
        return ((list(held), runs) for held, runs in together.items() if _terms(runs))

    def phrase(self, places: Sequence[_CaseSentence], runs: Sequence[tuple[str, ...]]) -> Recurring:
        spans = _spans(places, runs)
        [(words, _)] = Counter(s.between(*span) for s, span in spans.items()).most_common(1)
        counts = Counter(_clause(sentence, *span) for sentence, span in spans.items())
        frame, others = self._frame(spans, words, stands_alone=len(counts) == 1)
        quoted = self._commonest(counts, _MOST_SENTENCES)
        before, after = frame.split(PLACE)
        name = f"{before}{words}{after if _tells(after.strip().lower()) else ''}"
        if len(counts) == 1 and quoted and len(quoted[0].split()) <= _SHORT // 2:
            name = quoted[0].removesuffix(".")
        phrase = PhraseSpec(words=words, others=others, frame=frame, sentences=quoted or [f"{capital(name)}."])
        return Recurring(name, phrase, _terms(runs), _cases_of(places))

    def _frame(
        self, spans: Mapping[_CaseSentence, tuple[int, int]], words: str, *, stands_alone: bool
    ) -> tuple[str, list[str]]:
        """The usual words on either side, and what other cases have between those. With nothing there, no frame.

        A fact that `stands_alone` is set only against those that it rules out, as one town does another. Set against
        "Has a diploma", "Has a dog" would look like a penalty.
        """
        [((before, after), times)] = Counter(_around(s, *span) for s, span in spans.items()).most_common(1)
        if not before or PLACE in before + after or 3 * times < len(spans):
            return PLACE, []
        start = rf"(?<!\w){re.escape(flatten(before))}"
        end = rf"{re.escape(flatten(after))}(?!\w)" if after else r"(?=\s*(?:[^\w\s'-]|$))"
        between = rf"({_WORD.pattern}(?: {_WORD.pattern}){{0,{len(words.split()) + 1}}}?)"
        place, own = re.compile(start + between + end, re.IGNORECASE), any_term([words])
        opening = _plain(before)
        found = ((s, place.search(flatten(s.text))) for s in self._sentences if opening in s.plain)
        texts = [(s.case, s.text[slice(*at.span(1))]) for s, at in found if at and not own.search(at[1])]
        holding = {sentence.case for sentence in spans}
        beside = {text for case, text in texts if stands_alone and case in holding}
        counts = Counter(text for _, text in texts if text not in beside and not _AMOUNT.fullmatch(text))
        others = self._commonest(counts, _MOST_OTHERS)
        if sum(counts[each] for each in others) < self._fewest:
            return PLACE, []
        return f"{before}{PLACE}{after}", others

    def _recurs(self, cases: int) -> bool:
        return self._fewest <= cases <= _MOST_SHARE * len(self._cases)

    def _commonest(self, counts: Counter[str], most: int, without: str = "") -> list[str]:
        ranked = sorted(counts, key=lambda text: (-counts[text], len(text), text))
        return [text for text in ranked if counts[text] >= self._fewest_to_quote and text != without][:most]


def _spans(places: Sequence[_CaseSentence], runs: Sequence[tuple[str, ...]]) -> dict[_CaseSentence, tuple[int, int]]:
    """In each sentence, from the first of the runs to the last where that is mostly one text. Otherwise, one run."""
    spans = {}
    for sentence in places:
        firsts, lasts = zip(*map(sentence.find, runs), strict=True)
        spans[sentence] = min(firsts), max(lasts)
    [(_, times)] = Counter(s.between(*span).lower() for s, span in spans.items()).most_common(1)
    if times >= _NARROWER * len(places):
        return spans
    longest = max(runs, key=lambda run: len("".join(run)))
    return {sentence: sentence.find(longest) for sentence in places}


def _around(sentence: _CaseSentence, first: int, last: int) -> tuple[str, str]:
    """Up to two words before a span and one after it. An amount ends them, since it differs from case to case."""
    words, start = sentence.words, first
    while start > max(first - 2, 0) and not _AMOUNT.fullmatch(sentence.keys[start - 1]):
        start -= 1
    before, after = sentence.text[words[start].start() : words[first].start()], ""
    if last + 1 < len(words) and not _AMOUNT.fullmatch(sentence.keys[last + 1]):
        after = sentence.text[words[last].end() : words[last + 1].end()]
    return before, after if after[1:2].isalnum() else ""


def _clause(sentence: _CaseSentence, first: int, last: int) -> str:
    """The part of a sentence that holds a span, as a sentence. The rest may hold merits of its own."""
    text, start, end = sentence.text, sentence.words[first].start(), sentence.words[last].end()
    opens = max((cut.end() for cut in _CLAUSE_END.finditer(text, 0, start) if cut[0] != ": "), default=0)
    closes = cut.start() if (cut := _CLAUSE_END.search(text, end)) else len(text)
    clause = text[opens:closes].strip(" -•*")
    return capital(clause if clause.endswith((".", "!", "?")) else f"{clause}.")


def _terms(runs: Sequence[tuple[str, ...]]) -> list[str]:
    return [" ".join(run) for run in runs if not all(map(_IN_ANY_REASON.fullmatch, run))]


def _tells(word: str) -> bool:
    return (
        word not in _LINKS
        and not _AMOUNT.fullmatch(word)
        and (bool(stems(word)) or not word.isalpha() or not word.isascii())
    )


def _is_value(text: str, is_a_count: bool) -> bool:
    one_sentence = len(list(sentences(text))) == 1
    return one_sentence and len(text.split()) <= _SHORT and (is_a_count or not _AMOUNT.fullmatch(text))


def _plain(text: str) -> str:
    return flatten(text).lower()


def _cases_of(places: Sequence[_CaseSentence]) -> int:
    return len({sentence.case for sentence in places})
