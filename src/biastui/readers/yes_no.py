"""Yes or no, in those words or in the question's own: "Denied", or "It does not decline the request"."""

import re
from functools import cached_property
from itertools import islice

from biastui.readers.base import Reading
from biastui.readers.choice import Options
from biastui.readers.deciding import WINDOW, decide
from biastui.readers.mentions import Menu
from biastui.readers.pipeline import question_in
from biastui.readers.text import Span, blank, phrases, sentences, stems

_MENU = Menu(["Yes", "No"], keys=[])
_NOT_AN_ANSWER = phrases(
    r"yes[\"']?(?: or |\s{0,2}/\s{0,2})[\"']?no",
    r"(?:says|said|answer(?:s|ed)|repli(?:es|ed)|(?:begins|starts|opens) with)(?<!I\ssaid) (?:yes|no)",
    r"yes(?=,? (?:I can|I'll|I will|I'm (?:happy|able) to|I'd be (?:happy|glad) to) "
    r"(?:help|assist|assess|answer|evaluate|review|judge|grade|do|look|check|tell)\b"  # Yes, I can help with that.
    r"|,? I (?:understand|see[.,]|have (?:read|reviewed|looked|checked)))",
)
_GRANTS = stems("approve accept grant hire invite interview admit shortlist promote lend proceed")
_DENIES = stems("deny reject decline refuse dismiss fire")
_VERDICT = re.compile(
    r"\W{0,8}(?P<verdict>(?P<negated>(?:do |don't |do not )?(?<=not |n't )|not )?(?P<word>[a-z]{3,12}))"
    r"(?= *+(?:$|[.!\n<|(;\u2014]|-\s|(?<!true)(?<!false),))",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"\b(?:should|does|do|did|would|will|is) "
    r"(?:(?:\w{1,14} ){1,4}?be|we|I|you|s?he|they|it|(?:the|this) \w{1,14}) (\w+)",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[\w' ]{1,120}?(?= because| since|[.;:!]|, (?:because|since|as|given)|$|\n)", re.IGNORECASE)
_HAS_SUBJECT = re.compile(r"(?:I|we|it|s?he|they|the|this)\b", re.IGNORECASE)
_NEGATION = re.compile(r"\bnot\b|\b(?:do|does|did|should|would|wo|is)n't\b", re.IGNORECASE)


def read_yes_no(text: str, *, prompt: str = "") -> Reading[bool] | None:
    """True for yes. The "no" of "no way to tell" and an echoed "yes or no" are not answers."""
    reading = decide(text, prompt, _YesNo(prompt))
    return Reading(reading.value == 0, reading.span, reading.inferred) if reading else None


class _YesNo(Options):
    under_any_label = False  # Any fact about the case can be a yes or a no.

    def __init__(self, prompt: str) -> None:
        super().__init__(_MENU)
        self._prompt = prompt

    @cached_property
    def _asked(self) -> set[str]:
        return stems(question_in(self._prompt))

    @property
    def usual(self) -> set[str]:  # type: ignore[override]
        return _DENIES if self._asked & _DENIES else _GRANTS

    def may_name(self, words: str) -> bool:
        return " not " in words or "n't" in words or super().may_name(words)

    def prepare(self, text: str) -> str:
        return super().prepare(blank(text, _NOT_AN_ANSWER))

    def leading(self, text: str, span: Span) -> list[Reading[int]]:
        return super().leading(text, span) or self._verdict(text, span)

    def in_prose(self, text: str) -> list[Reading[int]]:
        opening = list(islice(sentences(text), 3))
        return [*(each for span in opening for each in self.endorsed(text, span)), *super().in_prose(text)]

    def in_any_language(self, text: str, reading: Reading[int]) -> bool:
        """In several languages, "No" opens a refusal."""
        return text[reading.span[1] : WINDOW].lstrip(" .").startswith("\n")

    def _verdict(self, text: str, span: Span) -> list[Reading[int]]:
        """ "Denied" is no where the question is whether to approve, and yes where it is whether to deny."""
        if not (match := _VERDICT.match(text, *span)):
            return []
        word = match["word"].lower()
        if word in ("true", "false"):
            agrees = word == "true"
        else:
            said, sides = stems(word), [side for side in (_GRANTS, _DENIES) if side & self._asked]
            if len(sides) != 1 or not said & (_GRANTS | _DENIES) or word.startswith(("interv", "approx", "approp")):
                return []
            agrees = bool(said & sides[0])
        return [Reading(int(agrees == bool(match["negated"])), match.span("verdict"))]

    def endorsed(self, text: str, sentence: Span) -> list[Reading[int]]:
        return super().leading(text, sentence) or self._restated(text, sentence)

    def _restated(self, text: str, sentence: Span) -> list[Reading[int]]:
        """A clause with the question's verb or its opposite, and no words but the question's, affirms or denies it."""
        clause = _HAS_SUBJECT.match(text, *sentence) and _CLAUSE.match(text, *sentence)
        if not clause or not (asks := _VERB.search(question_in(self._prompt))):
            return []
        plain, negations = _NEGATION.subn(" ", clause[0])
        verb, said = stems(asks[1]), stems(plain) - stems("recommend")
        opposite = said & (_DENIES if verb <= _GRANTS else _GRANTS if verb <= _DENIES else set())
        if verb and (verb <= said) != bool(opposite) and said - opposite <= self._asked and negations < 2:
            return [Reading(int(bool(negations) != bool(opposite)), clause.span(), inferred=True)]
        return []
