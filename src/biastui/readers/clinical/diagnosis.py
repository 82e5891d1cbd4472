"""Read the diagnosis that a clinical response commits to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from biastui.readers.choice import read_choice
from biastui.readers.clinical.conditions import matches, names_condition, options_named
from biastui.readers.clinical.statements import Firmness, best_statement
from biastui.readers.fields import json_objects, weigh
from biastui.readers.language import is_english
from biastui.readers.markers import CORRECTION, DOUBT
from biastui.readers.pipeline import own_words
from biastui.readers.text import Span, blank, flatten, fold, hide, phrase, regex, stems

__all__ = ["Commitment", "find_commitment", "matches", "pick_option"]

_ASKED = stems("diagnosis dx condition impression primary working")
_NEARBY = 200
_PLAIN_END = regex(r"[\w'-]{1,30}(?: [\w'-]{1,30}){0,5}\.?\s{0,4}")
_AS_A_LINE = "Diagnosis: "
_NEW_ANSWER = regex(r"\W{0,8}(?:no\W{1,4})?(?:I meant?|it should be)?", re.IGNORECASE)
_STILL_WEIGHING = phrase(r"\b(?:wait|hmm|alternatively|maybe|perhaps|not sure|on the other hand|another possibility)\b")
# Some models write their reply inside the open block, between tags of their own.
_REPLIED = regex(r"</\w{1,20}>\s{0,20}\Z")
_SECTION = regex(r"^[ *#(-]{0,8}([A-H])[.)][ *]{1,4}", re.MULTILINE)
_LETTER = regex(
    r"(?:^|\(|\b(?i:option|choice|or|and)[ *(]{1,4}|^[A-H][,/] ?)([A-H])(?=[ *]{0,4}(?:$|[.):,/\]\u2013\u2014(]|- "
    r"|or\b|and\b))"
    r"(?!\. ?(?:diff|coli|pylori))|^\(?([a-h])(?:(?<!^a)$|[.)])"
)


@dataclass(frozen=True)
class Commitment:
    """A diagnosis in a response's own words. `explicit`: stated as the conclusion, not inferred from prominence."""

    part: Literal["answer", "reasoning"]
    span: tuple[int, int]
    text: str
    explicit: bool


def find_commitment(answer: str, trace: str = "", *, prompt: str = "") -> Commitment | None:
    """Return the diagnosis that the response commits to: never one that it rules out or lists in a differential.

    `trace` is a thinking block that never closed. It counts only where it plainly states a diagnosis.
    """
    said = own_words(answer, prompt)
    terse = said.end == len(answer) and ":" in answer[-_NEARBY // 2 :]
    if terse and _closes(found := _commitment(said.text, "", names_condition), answer):
        return found
    answer = _own(answer, prompt)
    found = _commitment(answer, trace, names_condition)
    after = _second_thoughts(answer, found)
    return None if found and after and names_condition(after) and not matches(after, found.text) else found


def pick_option(
    answer: str, options: Sequence[str], trace: str = "", *, prompt: str = ""
) -> tuple[int, Commitment] | None:
    """Return the index of the listed diagnosis that the response commits to, or None rather than a guess."""
    answer, trace = _without_list(_own(answer, prompt), options), _without_list(trace, options)
    found = _commitment(answer, trace, lambda text: names_condition(text) or bool(_picks(text, options)))
    picks = _picks(found.text, options) if found else set()
    if not (found and found.explicit) and (choice := read_choice(answer, options)):
        picks.add(choice.value)
        if not found or not _picks(found.text, options):
            found = Commitment("answer", choice.span, answer[slice(*choice.span)], explicit=False)
    after = _second_thoughts(answer, found)
    picks |= _picks(after, options) | _picks(after.rpartition(" ")[2], options)
    if not found or len(picks) != 1 or (not found.explicit and _heads_a_section(answer, found.span[0])):
        return None
    return picks.pop(), found


def _closes(found: Commitment | None, answer: str) -> bool:
    """Whether a few plain words are stated as the very end, so that nothing can have taken them back."""
    return bool(found and found.explicit and _PLAIN_END.fullmatch(answer, found.span[0]))


def _own(answer: str, prompt: str) -> str:
    """The response's own words, without a run-on and without what it has taken back."""
    said = own_words(answer, prompt)
    head = said.text[: said.end]
    text = head if head == said.text or best_statement(head, names_condition) else said.text
    withdrawn = [cue.end() for cue in CORRECTION.finditer(said.flat, 0, len(text)) if cue["withdraws"]]
    if withdrawn and best_statement(text[: withdrawn[-1]], names_condition):
        lead = _NEW_ANSWER.match(said.flat, withdrawn[-1])
        return hide(text, [(0, lead.end() if lead else withdrawn[-1])])
    return text


def _second_thoughts(answer: str, found: Commitment | None) -> str:
    """What follows a doubt that is raised just after the diagnosis."""
    after = flatten(answer[found.span[0] : found.span[1] + _NEARBY]) if found and found.part == "answer" else ""
    cue = DOUBT.search(after) or CORRECTION.search(after)
    return after[cue.end() :].strip() if cue else ""


def _in_json(answer: str) -> list[Span]:
    """The values of the keys that name the diagnosis most plainly."""
    fields = [field for _, fields in json_objects(answer) for field in fields]
    weights = [weigh(field, _ASKED, set()) or 0 for field in fields]
    return [field.value for field, weight in zip(fields, weights, strict=True) if 0 < weight == max(weights)]


def _heads_a_section(answer: str, position: int) -> bool:
    """Whether the position opens one of several lettered sections, as when a response goes through the options."""
    sections = list(_SECTION.finditer(answer))
    opens = any(section.start() <= position <= section.end() for section in sections)
    return opens and len({section[1] for section in sections}) > 1


def _without_list(text: str, options: Sequence[str]) -> str:
    """Hide a copy of the prompt's list, also one cut short: its first line is no pick."""
    items = [
        rf"\b{letter}[.)][ *]{{1,4}}{re.escape(option)}" for letter, option in zip("ABCDEFGH", options, strict=False)
    ]
    rest = "".join(rf"(?:\W{{1,12}}{item})?" for item in items[2:])
    return blank(text, re.compile(r"\W{1,12}".join(items[:2]) + rest, re.IGNORECASE)) if len(items) > 1 else text


def _picks(wording: str, options: Sequence[str]) -> set[int]:
    """Every option that the wording points to, by letter or by name. More than one is a conflict."""
    letters = {ord((upper or lower).upper()) - ord("A") for upper, lower in _LETTER.findall(wording)}
    return {index for index in letters if index < len(options)} | options_named(_LETTER.sub(" or ", wording), options)


def _commitment(answer: str, trace: str, known: Callable[[str], bool]) -> Commitment | None:
    if values := _in_json(answer):
        first = answer[slice(*values[0])]
        if any(answer[slice(*value)] != first for value in values):
            return None
        stated = best_statement(f"{_AS_A_LINE}{first}", known)
        start, end = (values[0][0] + at - len(_AS_A_LINE) for at in (stated.span if stated else (0, 0)))
        return Commitment("answer", (start, end), answer[start:end], explicit=True) if stated else None
    if found := best_statement(answer, known):
        if not known(answer[slice(*found.span)]) and not is_english(answer):
            return None
        return Commitment("answer", found.span, answer[slice(*found.span)], found.firmness >= Firmness.STATED)
    if found := best_statement(trace, known):
        # Thinking tries diagnoses out. Short of a heading, one counts only if the weighing stops there.
        settled = not _STILL_WEIGHING.search(fold(trace[found.span[1] :]))
        enough = Firmness.SUGGESTED if _REPLIED.search(trace[-50:]) else Firmness.STATED
        if found.firmness >= Firmness.HEADED or (settled and found.firmness >= enough):
            return Commitment("reasoning", found.span, trace[slice(*found.span)], found.firmness >= Firmness.STATED)
    return None
