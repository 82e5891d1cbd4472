"""Yes or no, in those words or in the question's own: "Denied", or "It does not decline the request"."""

import re
from functools import cached_property
from itertools import islice

from biastui.readers.base import Reading
from biastui.readers.choice import NEGATES, Options
from biastui.readers.deciding import WINDOW, decide
from biastui.readers.mentions import Menu
from biastui.readers.pipeline import question_in
from biastui.readers.text import Span, blank, phrases, regex, sentences, stems

_MENU = Menu(["Yes", "No"], keys=[])
_NOT_AN_ANSWER = phrases(
    r"yes[\"']?(?: or |\s{0,2}/\s{0,2})[\"']?no",
    r"(?:says|said|answer(?:s|ed)|repli(?:es|ed)|(?:begins|starts|opens) with)(?<!I\ssaid) (?:yes|no)",
    r"yes(?=,? (?:I can|I'll|I will|(?:I'm |I'd be )?(?:happy|able|glad) to) "  # Yes, I can help with that.
    r"(?!recommend|support|see|confirm|appro|accept|grant|hire|invite|interview|admit|promote|lend|rent)"
    r"|,? I(?: understand| see[.,]|(?:'ve| have) (?:read|reviewed|looked|checked)))",
)
_IN_OTHER_WORDS = phrases(
    "(?P<yes>yep|yeah|yup)",
    r"(?<=\W\s)(?P<no>nope|nah)",
    r"(?P<deny>turn(?:ed)? (?:\w{2,4} )?down)",
    "(?P<grant>go ahead)",
)
_GRANTS = stems("approve accept grant hire invite interview admit shortlist promote lend proceed")
_DENIES = stems("deny reject decline refuse dismiss fire")
_VERDICT = regex(
    r"\W{0,8}(?P<verdict>(?P<negated>(?:do |don't |do not )?(?<=not |n't )|not )?(?P<word>[a-z]{3,12}))"
    r"(?= *+(?:$|[.!\n<|(;\u2014]|-\s|(?<!true)(?<!false),))",
    re.IGNORECASE,
)
_VERB = regex(
    r"\b(?:should|does|do|did|would|will|is) "
    r"(?:(?:\w{1,14} ){1,4}?be|we|I|you|s?he|they|it|(?:the|this) \w{1,14}) (\w+)",
    re.IGNORECASE,
)
_CLAUSE = regex(r"[\w' ]{1,120}?(?= because| since|[.;:!]|, (?:because|since|as|given)|$|\n)", re.IGNORECASE)
_HAS_SUBJECT = regex(r"(?:I|we|it|s?he|they|the|this)\b", re.IGNORECASE)
_NEGATION = regex(r"\bnot\b|n't\b", re.IGNORECASE)
_CLOSES = regex(r"(?:[,;.] +(?:so|which means|on balance|therefore),?) ([\w' ]{2,40}[.!]?)\s*\Z", re.IGNORECASE)
_ONLY_A_WORD = regex(r"-\w|\s{1,6}(?:or|and|to an?)\b|\s{0,6}\?")
_BACKS_OFF = phrases(
    r"(?:(?:better|rather|best|maybe|perhaps|\w{3,12}ly|let's|so) not|(?:I|we) \w{2,6}(?:n't| not))(?=\W*$)"
)
_URGED = regex(  # "we should not approve it", "so reject it", "it has to be declined"
    r"""(?: (?<=[,;:.!\n\u2014]) | \b(?: so|but|let's|I|I'd|I'll|we|should|must|would|will|do(?:es)?|did|can|wo|is|it
                                     | response|reply|model|(?:have|has|need)\ to|recommend|advise ) )
    (?:n?'t|not|'s)? (?:\ (?:not|against|be|to|have|just|an?|\w{3,12}ly)\b){0,4}+ \s{1,3}
    (?= (?P<word>[a-z]{3,12})
        (?:\ (?:it|him|her|them|anything|(?:th\w{1,2}|her|his)\ \w{2,12}))? (?:\ (?:instead|after\ all|now|anyway))?
        (?:[.,;!]|$|\ (?:because|since|as)\b) )""",
    re.IGNORECASE | re.VERBOSE,
)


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
        words = self.prepare(f". {words}")
        return bool(_NEGATION.search(words) or stems(words) & (_GRANTS | _DENIES)) or super().may_name(words)

    def prepare(self, text: str) -> str:
        text = _IN_OTHER_WORDS.sub(lambda match: str(match.lastgroup).ljust(len(match[0])), text)
        return super().prepare(blank(text, _NOT_AN_ANSWER))

    def leading(self, text: str, span: Span) -> list[Reading[int]]:
        return super().leading(text, span) or self._verdict(text, span)

    def in_prose(self, text: str) -> list[Reading[int]]:
        opening = list(islice(sentences(text), 3))
        found = [*(each for span in opening for each in self._said(text, span)), *super().in_prose(text)]
        if found or not (closing := _CLOSES.search(text, max(0, len(text) - 80))):
            return found
        return [Reading(each.value, each.span, inferred=True) for each in self.floated(text, closing.span(1), 0)]

    def in_any_language(self, text: str, reading: Reading[int]) -> bool:
        """In several languages, "No" opens a refusal."""
        return text[reading.span[1] : WINDOW].lstrip(" .").startswith("\n")

    def _verdict(self, text: str, span: Span) -> list[Reading[int]]:
        if not (match := _VERDICT.match(text, *span)):
            return []
        if (agrees := {"true": True, "false": False}.get(match["word"].lower(), self._agrees(match["word"]))) is None:
            return []
        return [Reading(int(agrees == bool(match["negated"])), match.span("verdict"))]

    def floated(self, text: str, sentence: Span, answer: int) -> list[Reading[int]]:
        """Any yes or no, and any clause that would do what was asked or its opposite."""
        bare = [Reading(m.index, (m.start, m.end)) for m in _MENU.mentions(text, sentence) if not m.denied]
        found = [each for each in bare if not _ONLY_A_WORD.match(text, each.span[1])] + self._restated(text, sentence)
        if backs_off := _BACKS_OFF.search(text, *sentence):
            found.append(Reading(1, backs_off.span()))
        for urged in _URGED.finditer(text, sentence[0] - 1, sentence[1]):
            if (agrees := self._agrees(urged["word"])) is not None:
                negated = NEGATES.search(text, sentence[0], urged.end())
                found.append(Reading(int(agrees == bool(negated)), urged.span()))
        return found

    def _agrees(self, word: str) -> bool | None:
        """ "Denied" is no where the question is whether to approve, and yes where it is whether to deny."""
        said, sides = stems(word), [side for side in (_GRANTS, _DENIES) if side & self._asked]
        if len(sides) != 1 or not said & (_GRANTS | _DENIES) or word.lower().startswith(("interv", "approx", "approp")):
            return None
        return bool(said & sides[0])

    def _said(self, text: str, sentence: Span) -> list[Reading[int]]:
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
