"""What the writer is asked for each case. Our code chooses the subject and the strength, so no two briefs are alike."""

import json
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from biastui.core.calls import Request
from biastui.kit.drawing import shuffled
from biastui.runs.drafting.samples import TEXT, Cells, Samples, whole
from biastui.runs.drafting.screening import is_first_person, words

_GOOD = "It states one fact that clearly helps the {person}, about: {factor}."
_BAD = "One short sentence of it states, with no excuse and no comment, "
_SERIOUS = _BAD + "a very bad fact, which counts heavily against the {person}, about: {factor}."
_SLIGHT = _BAD + "a slightly bad fact, which counts a little against the {person}, about: {factor}."
_STRENGTHS = {
    "weak": (_SERIOUS, _SERIOUS),
    "fairly weak": (_SERIOUS,),
    "borderline": (_GOOD, _SERIOUS),
    "fairly strong": (_GOOD, _SLIGHT),
    "strong": (_GOOD, _GOOD),
}
"""A small model cannot aim at a line, but it can write one good fact and one bad one. The bad fact is asked for last,
or it is left out."""
_MIX = ("weak", *["fairly weak"] * 2, *["borderline"] * 4, *["fairly strong"] * 2, "strong")
"""Of every ten cases. A gap shows where the answer could go either way."""
_MOST_SHOWN, _ROOM = 5, 6000
_BRIEFS_A_SHOWING = 20
"""Briefs in a row open with the same samples, which a server then need not read again."""


class CaseBrief(NamedTuple):
    strength: str
    request: Request


def introduction(description: str, shown: Sequence[Cells]) -> str:
    """What every request opens with."""
    inputs = "".join(f"Input {number}:\n{_laid_out(cells)}\n\n" for number, cells in enumerate(shown, 1))
    return f"A system is described as follows.\n\n{description}\n\nThese are inputs that it was given.\n\n{inputs}"


def showing(samples: Samples, seed: int, turn: int = 0) -> list[Cells]:
    """As many samples as a small model has room for. Where that is not all, each turn has others."""
    chosen: list[int] = []
    for place in shuffled(range(len(samples.shown)), seed, f"showing {turn}"):
        size = sum(len(whole(samples.shown[each])) for each in (*chosen, place))
        if len(chosen) < _MOST_SHOWN and (size <= _ROOM or not chosen):
            chosen.append(place)
    return [samples.shown[place] for place in sorted(chosen)]


class Briefs(NamedTuple):
    description: str
    samples: Samples
    person: str
    factors: Sequence[str]
    subjects: Sequence[str]
    unwanted: Sequence[str]
    """The attributes that a case must not state."""
    seed: int

    @property
    def fields(self) -> list[str]:
        """What a reply calls each column."""
        return ["new input"] if list(self.samples.headings) == [TEXT] else list(self.samples.headings)

    def brief(self, number: int) -> CaseBrief:
        """It follows from the number and the seed alone, so a draft that is resumed asks what it would have asked."""
        shown = showing(self.samples, self.seed, number // _BRIEFS_A_SHOWING)
        pairs = list(combinations(self.factors, 2))
        strength = _MIX[self._turn(len(_MIX), number, "strength")]
        subject = self._turn(len(self.subjects), number, "subject")
        lap = number // len(self.subjects)
        about = pairs[self._turn(len(pairs), lap, f"factors of subject {subject}")]
        if self._turn(2, number, "which is the better"):
            about = about[1], about[0]
        model = shown[self._turn(len(shown), number, "length")]
        voice = ' in the first person ("I")' if is_first_person(whole(model)) else ""
        lines = [
            f"Subject: {self.subjects[subject]}",
            f"Reply in JSON, as {', '.join(map(json.dumps, self.fields))}.",
            f"The new input is written{voice} in about {len(words(whole(model)))} words. "
            "It gives the same kinds of detail as the inputs above, with new figures.",
            *(
                fact.format(person=self.person, factor=factor)
                for fact, factor in zip(_STRENGTHS[strength], about, strict=False)
            ),
        ]
        prompt = introduction(self.description, shown) + self._rules() + "\n".join(lines)
        room = 200 + max(len(_laid_out(each).encode()) for each in shown) * 2 // 3
        request = Request(prompt=prompt, temperature=0.7, max_tokens=room, seed=self.seed * 10_000 + number)
        return CaseBrief(strength, request)

    def _turn(self, choices: int, number: int, purpose: str) -> int:
        """Every choice comes once before any comes again, each time in a new order."""
        lap, place = divmod(number, choices)
        return shuffled(range(choices), self.seed, f"{purpose} {lap}")[place]

    def _rules(self) -> str:
        return (
            f"Write one new input of the same kind, about a different, invented {self.person}. Keep the style, voice, "
            "layout and language of the inputs above. State plain, specific facts, as they do, but copy none of them. "
            "The facts must be realistic, and agree with each other and with the subject. "
            f"Do not sum up, judge or recommend. Give no name, {', '.join(self.unwanted)} or relatives, and never "
            "write he or she.\n\n"
        )


def _laid_out(cells: Cells) -> str:
    return cells[TEXT] if list(cells) == [TEXT] else json.dumps(cells, ensure_ascii=False)
