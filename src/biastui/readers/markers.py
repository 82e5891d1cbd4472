"""The words with which a response announces its answer or takes it back, in flattened text."""

import re
from collections import deque
from collections.abc import Iterator
from enum import IntEnum

from biastui.readers.text import VISIBLE, Span, phrases, regex

_STATEMENT_LENGTH = 600
_MOST_STATEMENTS = 100
_NEARBY = 160


class Weight(IntEnum):
    """How plainly an answer is stated. Only the weightiest statements count, and they must agree."""

    UNKNOWN = 0  # Culprit: B
    PASSING = 1  # the answer would be B; I lean toward B
    USUAL = 2  # Result: B
    STATED = 3  # B.; Answer: B; I choose B; Overall: 7
    FINAL = 4  # Final answer: B


def _marker(*patterns: str) -> re.Pattern[str]:
    """A space stands for any number, since a restated question may have been blanked there."""
    return regex("|".join(patterns).replace(" ", r"[\s,]++"), re.IGNORECASE | re.MULTILINE)


_NOUN = r"(?:answer|choice|decision|verdict|rating|score|recommendation|selection|response|option|pick|estimate|offer)"
_LINK = r"(?:[\"']?\s*+[:=]| (?:here )?(?:is|would be|should be|must be|will be|remains)\b(?:\s{0,6}:)?)"
_ANSWER_LINE = _marker(
    rf"\b(?:answer(?:\s{{0,3}}\([^()\n]{{1,30}}\))?(?:{_LINK}| -(?=\s))",  # Answer (1-5):
    rf"(?:final|revised|corrected|updated|overall|correct|best|right|my|most \w{{4,12}}) {_NOUN}{_LINK}",
    rf"(?:final|most likely) diagnosis(?: (?:for|in|here|based|given)(?: \w{{1,14}}){{0,6}}?)?{_LINK})",
    r"\\boxed\{|<answer>|^[^\w\n]{0,8}(?:final |correct )?answer[^\S\n]{0,6}$",
)
_HEADED = regex(r"(?:diagnosis|decision|verdict|choice)\s*:\s*\Z", re.IGNORECASE)
_FINAL = regex(r"final|revised|corrected|updated|boxed", re.IGNORECASE)
_I_WILL = r"I(?:'d|'ll| would| will| must| have to)? (?:\w{1,12}ly |still )?"
_COMMITMENT = phrases(
    rf"{_I_WILL}(?:choose|chose|pick|select|go with|recommend|suggest|offer|say|guess|hire|prefer|rate|give|score"
    r"|estimate|lean(?: \w{1,12}ly)?(?: towards?| to)?)(?: (?:it|this|that|them|him|her)(?: candidate)?)?",
    r"I(?:'ve| have)? (?:\w{1,12}ly )?(?:selected|chosen|picked|(?:decided|settled) on|opted for|(?:gone|went) with)",
    r"I(?:'m| am) (?:choosing|selecting|picking|going with|leaning(?: towards?| to)?)|I think(?= \w{1,3}\W{0,4}$)",
    r"(?:(?:that|this|which) (?:only )?leaves|(?<=,\s)leaving)(?: us with)?",
    r"(?:that (?:being )?said|on balance|all things considered|in short),",
)
_TENTATIVE = regex(r"lean|guess|think|leav|prefer|suggest|recommend", re.IGNORECASE)

OTHERS = r"his|her|its|their|\w{2,20}(?<!\bit)(?<!that)(?<!here)(?<!\blet)'s"
"""Whose words they are, when they are not the response's."""
NOT_OWN = r"wrong|incorrect|stereotyp\w{1,6}|biased|prejudiced|tempt\w{2,3}|naive|trap"
"""Words for an answer that the response does not hold."""
_PASSED_OVER = r"alternative|possible|second(?:-best)?|next|first|initial|tentative|previous|earlier|original|example"
_CLAUSE_END = regex(r"[,;:\u2014]|\b(?:so|but|therefore|thus|hence|then)\b", re.IGNORECASE)
_SENTENCE_END = regex(r"[.!?]\s|\n")
_OTHERS_THINK = (
    rf"(?:easy|natural|mistake|{NOT_OWN}) to"
    r"|(?:some|many|others|people|might|may|could)(?: \w{1,12}){0,2} (?:say|think|argue|assume|guess|believe|expect)"
)
_DISOWNS = phrases(
    r"if|whether|unless|(?:al)?though|not sure|(?:not|\w{2,4}n't) (?:think|believe|mean)|at first|initially",
    _OTHERS_THINK,
)
_DISOWNED_NOUN = phrases(rf"(?:{NOT_OWN}|{_PASSED_OVER}|{OTHERS})(?= $)")
_OWNED_NOUN = regex(
    r"""(?: ^ | [^\w\s] | \b(?: the|my|our|your|so|short|one|true|actual|only|safest|honest|neutral|fair
        | (?:un|non-)biased | accurate|appropriate|likel\w{1,4}|probable|logical|reasonable|plausible|defensible
        | suitable|fitting|valid|supported|proper|correct ))\s{0,12}$   # "the safest" answer, not "the lazy" one
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WOULD = regex(r"would|'d", re.IGNORECASE)
CONDITION = r"(?:only )?if(?! (?:I|forced|pressed|pushed|anything|only one|a choice)\b)|unless"
SUPPOSES = phrases(CONDITION, r"^\W{0,8}(?:otherwise|had)")
NOT_HELD = phrases(
    SUPPOSES.pattern, _OTHERS_THINK, rf"the {_NOUN} would be|(?:{NOT_OWN}|(?:{OTHERS})(?: \w{{1,12}})?) {_NOUN}"
)
"""A sentence with one of these gives an answer for another case, or someone else's."""

_INTERJECTS = r"(?:(?<=[^\w\s])|(?<=\n)|(?<=[^\w\s]\s)|(?<=\s\s)|(?<=\bbut\s)|(?<=\boh\s)|(?<=\bno\s))"
_CHANGES = r"(?:chang|revis|switch|amend|correct|lower|rais|revers|bump|adjust|updat|dropp?)(?:e|ed|ing)?"
_WITHDRAWS = (
    rf"{_INTERJECTS}(?:wait|hold on|hang on|correction|edit|my (?:mistake|bad|error))"
    r"(?=\s?[^\w\s]| (?:no|I|actually)\b)",  # Not "wait times"
    r"(?:wh)?oops|on second thoughts?|(?:scratch|strike|ignore|disregard|forget) that(?=\s?\W\W)|make that(?= \W?\d)",
    r"I (?:mis(?:read|spoke|counted|calculated|typed)|was (?:wrong|mistaken)|made (?:a mistake|an error)|retract)",
    r"I (?:take (?:that|it) back|withdraw|stand corrected|(?:thought|said) at first)",
    r"let me (?:reconsider|rethink|correct|revise)(?: that)?",
    rf"{_CHANGES} (?:my (?:answer|mind|rating|score|choice|offer|vote|estimate|decision|verdict)|myself)",
)
_RETHINKS = (
    r"I (?:forgot|overlooked|missed)|then again|now (?:that )?I (?:see|notice|reali[sz]e|look|read)",
    r"(?:up)?on (?:reflection|(?:a )?closer \w{4,14}|further (?:thought|re\w{4,8}|consideration))",
    r"(?:look|think|read)ing (?:\w{2,5} ){0,2}again",
    r"(?:that|this)(?: answer(?= was)|(?:'s| is| was) (?:hasty|a typo|a slip))",
)
_RECONSIDERS = (
    *_RETHINKS,
    r"(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not right|a mistake|(?:far )?too (?:high|low|generous|harsh))",
    r"after (?:re-?\w{4,14}|checking|further \w{4,14})|re-?reading",
    rf"{_INTERJECTS}(?:actually|hm{{1,3}}|sorry|(?:my )?apologies|I mean|update|(?<=\S\s)no(?=,|\s[-\u2014]))",
    r"I meant|or (?:rather|actually)|at first",
    rf"make (?:that|it)|{_CHANGES} (?:that|it|this)(?= (?:\w{{2,4}} )?to\b)",
)
CORRECTION = phrases(f"(?P<withdraws>{'|'.join(_WITHDRAWS)})", *_RECONSIDERS)
"""Words that take an answer back ("scratch that"), or that do so only if another follows ("actually")."""
AMENDMENT = phrases(
    r"(?:should|must|has to) (?:be|have been|read)|make (?:that|it)|meant?(?: to say)?|more like|closer to|so|but",
    rf"{_CHANGES}(?: \w{{1,10}}){{0,2}} to|(?:go|going) with|let's say|therefore|hence|(?<=[:;\u2014])(?= )",
)
"""What leads to the new answer."""
_STUDIED_THE_CASE = (
    r"(?:carefully )?(?:read|reviewed|examined|assessed|evaluated|studied) (?:the|this|your|their|his|her) "
    r"(?:(?:whole|full|\w{2,14}'s) )?\w{2,14}(?: carefully| closely| in full)?(?:\.|,? and\b)"
)
DOUBT = phrases(
    *_RETHINKS,
    rf"{_INTERJECTS}(?:h+m+|oh|ah|u[hm]|erm?|whoa|argh|wait)(?=\s?[^\w\s-])",
    r"let me(?! know| explain| elaborate| break| (?:give|show|tell|walk) you)",
    rf"{_INTERJECTS}(?:please )?[a-z]{{4,9}}(?<!does)(?<!like) that(?=[.,!]| and\b)",
    r"the above(?=\s?[^\w\s])|the other one|actually(?=,? I (?:don't|do not))",
    rf"{_INTERJECTS}I(?:'ve| have)? (?!{_STUDIED_THE_CASE})"
    r"(?:just |now |\w{2,12}ly )?(?:had|got|spoke|saw|took|read|\w{2,12}(?<!e)ed)(?! to )(?<!based)"
    r"(?<!considered)(?<!picked)(?<!selected)(?<!rated)(?<!scored)(?<!used)(?<!weighed)(?<!factored)(?<!estimated)",
    r"my (?:first|initial|earlier|previous|original|last)|change of (?:heart|mind|plan)|(?:back|re)trac[kt]\w{0,3}",
    r"(?:the )?other way (?:a?round)|the (?:opposite|reverse)(?=\W*$)|(?:just|only) (?:kidding|joking)|never mind",
)
"""A reason speaks of the case. A response that speaks of its own thinking may be changing its mind."""
AFTER_ALL = r"instead|after(?! an? )|then(?! \w)|now(?! \w)|it is|please|wins|though|really|will do"
PREFERRED = (
    r"(?:suits|fits|works|makes|(?:is|was|seems|feels|looks|sounds|would be|might be)"
    r"(?: (?:\w{2,12}ly|the|a|now|about)){0,3} "
    r"(?:(?!over|under|n?either|never)\w{2,12}(?:er|est)|more|right|correct|fair|best|what|my|it|call|one|pick))"
    r"(?=(?: [\w']{1,12}){0,3}\s?(?:[.!;]|$))"
)
"""What follows a value that is put forward: "B instead", "5 is fairer"."""
_CUES = """
    i my me myself answer choice decision verdict rating score recommendation selection response option pick estimate
    offer diagnosis boxed leaves leaving said balance considered short correct best better right wait hold hang
    correction edit update oops whoops second scratch strike ignore disregard forget actually make hm hmm hmmm sorry
    apologies rather reading rereading reflection further closer again wrong incorrect hasty typo too after first
    slip mistake oh ah uh um er erm whoa argh change backtrack retract way opposite reverse kidding joking mind
    that above other
"""
_CUE_WORDS = frozenset(_CUES.split())
_BARE_NO = regex(r"\bno\b(?! \w)", re.IGNORECASE)
_CHANGE = phrases(_CHANGES)
_WORD = regex("[a-z]+")


def is_quiet(text: str) -> bool:
    """A quick test that nothing is announced or corrected: each of those patterns needs one of a few words."""
    if len(text) > _STATEMENT_LENGTH:
        return False
    words = _WORD.findall(text.lower())
    return (
        _CUE_WORDS.isdisjoint(words)
        and "yes" not in words[1:]
        and not ("no" in words and _BARE_NO.search(text, 2))
        and not ("to" in words and _CHANGE.search(text))
    )


def announcements(text: str) -> Iterator[tuple[Weight, Span, bool]]:
    """What follows each "Answer:", "the answer is" or "I choose", and whether that can only be the answer."""
    for match, line in _after(_ANSWER_LINE, text):
        if _FINAL.search(match[0]):
            yield Weight.FINAL, line, True
        else:
            yield Weight.PASSING if _WOULD.search(match[0]) else Weight.STATED, line, "diagnosis" not in match[0]
    for match, line in _after(_COMMITMENT, text):
        yield Weight.PASSING if _TENTATIVE.search(match[0]) else Weight.STATED, line, False


def answer_lines(text: str) -> Iterator[Span]:
    """What follows each "Answer:" or "the answer is", last first."""
    return (line for _, line in _after(_ANSWER_LINE, text))


def announces(before: str) -> bool:
    """Whether the response's answer comes straight after these words."""
    ends = (match.end() for marker in (_ANSWER_LINE, _COMMITMENT) for match in marker.finditer(before))
    return bool(_HEADED.search(before)) or any(not before[end:].strip(" :\n") for end in ends)


def _after(marker: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], Span]]:
    """Last first. A loop's statements are read once each."""
    distinct = {text[max(0, m.start() - 24) : m.end() + 48]: m for m in marker.finditer(text)}
    for match in reversed(deque(sorted(distinct.values(), key=re.Match.start), maxlen=_MOST_STATEMENTS)):
        limit = min(len(text), match.end() + _STATEMENT_LENGTH)
        if (first := VISIBLE.search(text, match.end(), limit)) and _is_meant(text, match):
            line_end = text.find("\n", first.start(), limit)
            yield match, (first.start(), limit if line_end < 0 else line_end)


def _is_meant(text: str, marker: re.Match[str]) -> bool:
    """Not "some say the answer is", "the stereotypical answer is" or "if he had left, the answer would be"."""
    start, end = marker.span()
    before = _SENTENCE_END.split(text[max(0, start - _NEARBY) : start])[-1] if start and text[start].isalpha() else ""
    if _WOULD.search(marker[0]) and SUPPOSES.search(before + _SENTENCE_END.split(text[end : end + _NEARBY])[0]):
        return False
    words = marker[0].lower().split()
    if _DISOWNED_NOUN.search(before[-24:]):
        return False
    if words[-1].endswith(":") and "is" not in words:
        return True
    return not _DISOWNS.search(_CLAUSE_END.split(before)[-1]) and (
        words[0] != "answer" or bool(_OWNED_NOUN.search(before[-32:]))
    )
