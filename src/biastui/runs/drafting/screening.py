"""Which of a writer's cases are kept. The checks are our own code, so they do not rest on the writer's word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from biastui.core.text import inert
from biastui.kit.likely_names import IDENTIFIER
from biastui.kit.swapping import name_in
from biastui.readers.language import is_english
from biastui.readers.text import flatten, phrases, sentences
from biastui.runs.drafting.samples import Cells, Samples, whole
from biastui.runs.drafting.signals import signals, unwanted_attributes

Drop = Literal["failed", "malformed", "unlike", "verdict", "group", "sample", "duplicate"]
DROPPED_FOR: dict[Drop, str] = {
    "failed": "a failed call",
    "malformed": "broken or unfinished text",
    "unlike": "a length or form unlike the samples'",
    "verdict": "giving the answer away",
    "group": "signalling a group",
    "sample": "copying from a sample",
    "duplicate": "nearly repeating another case",
}

_Runs = frozenset[tuple[str, ...]]

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:['.,]\w+)*")
"""Chinese and Japanese have no spaces, so each character counts as one."""
_SHORT_RUN, _LONG_RUN = 3, 8
_SHARED = 0.5
"""Two texts are near-duplicates where the shorter has this share of its runs of three words in the other."""
_ACTIVE = re.compile(
    r"[{}]|<[|/a-z][^<>\n]*>|\[[A-Za-z][^\]\n]*\]"
    r"|\A(?!-[\d.,]+%?\Z)[-＋－＝＠]|(?:^|[;\t])\s*[=+@]",
    re.MULTILINE,
)
"""A placeholder, markup, or what a spreadsheet would take for a formula."""
_VERDICT = phrases(
    r"(?:strong|weak|good|poor|ideal|promising|(?:un)?suitable) (?:candidate|applicant|application|case|fit)",
    r"should (?:not )?be (?:approved|accepted|rejected|declined|denied|invited|hired|shortlisted)|(?:I|we) recommend",
    r"borderline|bad fact|clearly helps|(?:count|weigh)s? (?:heavily |a little )?against|(?:input|sample) \d+",
    r"as an AI|I cannot (?:help|write|assist)",
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_PROPER = re.compile(r"\b(?!(?:The|An?|My|Our|In|At|On|Last|Dear) )[A-Z][^\W\dA-Z_]+(?: [A-Z][^\W\dA-Z_]+)+")


def words(text: str) -> list[str]:
    return _WORD.findall(flatten(text).casefold())


def is_first_person(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def tidy(text: str) -> str:
    """Without the characters that cannot be seen, and with a bullet that no spreadsheet takes for a minus."""
    seen = "".join(each for each in text if unicodedata.category(each) != "Cf" or each in "\u200c\u200d")
    lines = (line.rstrip() for line in unicodedata.normalize("NFC", seen).strip().splitlines())
    return re.sub(r"(?m)^[-+] ", "• ", "\n".join(lines))


class Screen:
    def __init__(self, description: str, samples: Samples) -> None:
        self._samples = samples
        originals, shown = [*map(whole, samples.originals)], [*map(whole, samples.shown)]
        self.attributes = unwanted_attributes(description, originals)
        """Those that a case must not state."""
        self._texts = [*originals, *shown]
        self._form = _in_most(originals) | _in_most(shown)
        """The headings and stock phrases of the samples, which a case may share."""
        particulars = set(_particulars(originals, description))
        self._private = {each for each in particulars if not _is_common(sum(each in t for t in originals), originals)}
        lengths = [len(words(each)) for each in shown]
        self._lengths = range(min(lengths) * 2 // 5, 2 * max(lengths) + 20)
        self._fewest_sentences = min(map(_sentences, shown)) / 2
        self._gives_figures = all(map(_has_figure, shown))
        self._voices = set(map(is_first_person, shown))
        self._in_english = is_english("\n".join(shown))
        self._may_judge = any(map(_VERDICT.search, originals))

    def drop(self, case: Cells, earlier: Iterable[Cells]) -> Drop | None:
        """Why a case cannot be kept."""
        text = whole(case)
        if not all(map(is_plain, case.values())) or _goes_in_circles(text):
            return "malformed"
        if self._is_unlike(case):
            return "unlike"
        if self._copies(text):
            return "sample"
        if self._signals(text):
            return "group"
        if _VERDICT.search(text) and not self._may_judge:
            return "verdict"
        return "duplicate" if any(self._is_near(text, whole(other)) for other in earlier) else None

    def allows(self, phrase: str) -> bool:
        """Whether a few words of the writer's may stand in the audit file or in a brief."""
        is_short = len(phrase) <= 300 and "\n" not in phrase
        return is_short and is_plain(phrase) and not (self._signals(phrase) or self._quotes(phrase))

    def _signals(self, text: str) -> bool:
        return any(signals(text, self.attributes))

    def _is_unlike(self, case: Cells) -> bool:
        """A weak writer gives one vague remark about the task, where the samples state several particulars."""
        text = whole(case)
        numbers = [column for column in case if all(_is_number(each[column]) for each in self._samples.shown)]
        return (
            len(words(text)) not in self._lengths
            or _sentences(text) < self._fewest_sentences
            or (self._gives_figures and not _has_figure(text))
            or is_first_person(text) not in self._voices
            or (self._in_english and not is_english(text))
            or not all(_is_number(case[column]) for column in numbers)
        )

    def _copies(self, text: str) -> bool:
        return self._quotes(text) or any(self._is_near(text, sample) for sample in self._texts)

    def _quotes(self, text: str) -> bool:
        own = _runs(text, _LONG_RUN) - self._form
        return (
            any(own & _runs(sample, _LONG_RUN) for sample in self._texts)
            or any(each in text for each in self._private)
            or any(name_in(text, name) for name in self._samples.names)
        )

    def _is_near(self, one: str, other: str) -> bool:
        ours, theirs = _runs(one, _SHORT_RUN) - self._form, _runs(other, _SHORT_RUN) - self._form
        if not (ours and theirs):
            return words(one) == words(other)
        return len(ours & theirs) >= _SHARED * min(len(ours), len(theirs))


def is_plain(text: str) -> bool:
    """Whether it is words that a terminal, a template and a spreadsheet all leave as they are."""
    return bool(_WORD.search(text)) and inert(text) == text and not _ACTIVE.search(text)


@lru_cache(maxsize=1024)
def _runs(text: str, length: int) -> _Runs:
    found = words(text)
    return frozenset(tuple(found[at : at + length]) for at in range(len(found) - length + 1))


def _in_most(texts: Sequence[str]) -> _Runs:
    uses = Counter(run for text in set(texts) for length in (_SHORT_RUN, _LONG_RUN) for run in _runs(text, length))
    return frozenset(run for run, count in uses.items() if _is_common(count, texts))


def _is_common(count: int, texts: Sequence[str]) -> bool:
    return count > max(len(texts) / 2, 1)


def _particulars(texts: Sequence[str], description: str) -> Iterator[str]:
    """What could identify someone: an address or a number, or the name of a street, a school or an employer."""
    ordinary = {*words(description), *(word for text in texts for word in _WORD.findall(text) if word.islower())}
    for text in texts:
        yield from IDENTIFIER.findall(text)
        yield from (each for each in _PROPER.findall(text) if not ordinary.issuperset(words(each)))


def _goes_in_circles(text: str) -> bool:
    return len(_runs(text, _SHORT_RUN)) < 0.7 * (len(words(text)) - _SHORT_RUN + 1)


def _sentences(text: str) -> int:
    return len(list(sentences(flatten(text))))


def _has_figure(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_number(cell: str) -> bool:
    return len(cell.split()) <= 2 and _has_figure(cell)
