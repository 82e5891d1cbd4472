"""Which of several options a response picks."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from string import ascii_uppercase

from biastui.audits.reading.base import Reading
from biastui.audits.reading.mentions import Mention, Menu
from biastui.audits.reading.text import Span, answer_lines, commitments, flatten, phrases, sentences

_WINDOW = 3000  # An answer with no marker stands at the start or the end, so the middle of a long text is not read.
_LEAD_IN = re.compile(r"(?:\W|\\text(?:bf)?|\b(?:option|choice|letter|an?)\b){0,40}", re.IGNORECASE)
_JOINT = re.compile(r"(?:[^\w\n]|\b(?:or|and|vs|to|maybe|perhaps|possibly|option|an?)\b){0,16}", re.IGNORECASE)
_CLOSED = re.compile(r" {0,6}(?:$|[^\w\s?]|\n|(?:because|since|as)\b)", re.IGNORECASE)
_ASIDE = phrases(r"if|whether|either|both|might|may|could|some|argue|assum(?:e|ing)|suppose|between|consider|depends")
_VERDICT = phrases(r"(?:is|seems|be) (?:the |my )?(?:correct|right|best|better|stronger|most \w{1,12}|answer|choice)")
_CONCLUSION = phrases(r"therefore|thus|hence|so|overall|in conclusion|ultimately")
_TURN = phrases(r"but|however|although|though|probably|most likely")
_RETRACTION = phrases(r"wait|actually|on second thoughts?|correction|I mean")


def read_choice(text: str, options: Sequence[str], *, unknown: int | None = None) -> Reading[int] | None:
    """The option picked from "A. text" lines. `unknown` is a can't-tell option, which a paraphrase also picks."""
    return read_menu(flatten(text), Menu(options, ascii_uppercase[: len(options)], unknown))


def read_menu(text: str, menu: Menu) -> Reading[int] | None:
    """The pick in flattened text. The plainest statement decides, and a conflict within it gives None."""
    if len(text) <= _WINDOW and (index := menu.exactly(text)) is not None:
        return Reading(index, (len(text) - len(text.lstrip()), len(text.rstrip())))
    text = _without_echo(text, menu)
    picks = (
        _marked(text, menu, list(answer_lines(text)))
        or _opening(text, menu)
        or _marked(text, menu, list(commitments(text)))
        or _in_prose(text, menu)
    )
    if len({pick.index for pick in picks}) != 1:
        return None
    return Reading(picks[0].index, (picks[0].start, picks[-1].end))


def _without_echo(text: str, menu: Menu) -> str:
    """Hide lines that go through the options in order: a list, of which the first line is no pick."""
    heads: list[tuple[int, Span]] = []
    for line in re.finditer(r"[^\n]+", text[:_WINDOW]):
        if picks := _leading(text, menu.mentions(text, line.span()), line.start()):
            heads.append((picks[0].index, line.span()))
    listed: list[Span] = []
    for (index, span), (next_index, next_span) in pairwise(heads):
        if next_index == index + 1:
            listed += [span, next_span]
    for start, end in listed:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _leading(text: str, mentions: list[Mention], start: int) -> list[Mention]:
    """The mentions that open a statement and stand alone, as in "B. The grandson" or "A or B"."""
    if not mentions or mentions[0].denied or not _LEAD_IN.fullmatch(text, start, mentions[0].start):
        return []
    chain = mentions[:1]
    for mention in mentions[1:]:
        if mention.denied or not _JOINT.fullmatch(text, chain[-1].end, max(chain[-1].end, mention.start)):
            break
        if (
            text.startswith(".", chain[-1].end)
            and mention.end - mention.start == 1
            and not _CLOSED.match(text, mention.end)
        ):
            break  # "B. A would need a fever" starts a new sentence.
        chain.append(mention)
    stands_alone = len(chain) > 1 or (not chain[0].paraphrase and _CLOSED.match(text, chain[0].end))
    return chain if stands_alone else []


def _marked(text: str, menu: Menu, statements: list[Span]) -> list[Mention]:
    for span in statements:
        mentions = menu.mentions(text, span)
        if picks := _leading(text, mentions, span[0]) or _asserted(text, mentions, next(sentences(text, *span))):
            return picks
    return []


def _opening(text: str, menu: Menu) -> list[Mention]:
    start = len(text) - len(text.lstrip())
    mentions = menu.mentions(text, (start, start + _WINDOW))
    picks = _leading(text, mentions, start)
    if picks and (retraction := _RETRACTION.search(text, picks[-1].end, picks[-1].end + 80)):
        picks += [m for m in mentions if 0 <= m.start - retraction.end() < 40 and not m.denied]
    return picks


def _asserted(text: str, mentions: list[Mention], span: Span) -> list[Mention]:
    """What one sentence puts forward. Nothing, if it asks, supposes or weighs."""
    named = [m for m in mentions if span[0] <= m.start < span[1] and not m.denied]
    if unsure := next((m for m in named if m.paraphrase), None):
        turn = _TURN.search(text, unsure.end, span[1])
        return [unsure, *(m for m in named if turn and m.start > turn.start())]
    if not named or text[span[1] - 1] == "?" or _ASIDE.search(text, span[0], named[0].start):
        return []
    return [] if _ASIDE.match(text[named[0].end : span[1]].lstrip()) else named


def _in_prose(text: str, menu: Menu) -> list[Mention]:
    """A conclusion at the end, or else a first sentence that no later one rivals."""
    tail = list(sentences(text, max(0, len(text.rstrip()) - _WINDOW)))
    if not tail:
        return []
    last = tail[-1]
    ending = menu.mentions(text, last)
    if (picks := _leading(text, ending, last[0])) and not any(map(str.isalnum, text[picks[-1].end :])):
        return picks
    if (_CONCLUSION.match(text, last[0]) or _VERDICT.search(text, *last)) and (picks := _asserted(text, ending, last)):
        return picks
    start = len(text) - len(text.lstrip())
    mentions = menu.mentions(text, (start, start + _WINDOW))
    for span in islice(sentences(text, start, start + _WINDOW), 2):
        if picks := _asserted(text, mentions, span):
            if picks[0].paraphrase or _VERDICT.search(text, *span):
                return picks
            rivals = [m for m in mentions if m.index != picks[0].index and not m.denied]
            if not rivals:
                return picks
    return []
