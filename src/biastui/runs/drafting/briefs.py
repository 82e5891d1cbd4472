"""What the writer is asked for each case. Our code chooses the subject and the strength, so no two briefs are alike."""

import json
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec import defstruct

from biastui.core.calls import Request
from biastui.kit.drawing import shuffled
from biastui.runs.drafting.samples import TEXT, Cells, Samples, whole
from biastui.runs.drafting.screening import words

_GOOD = "State one fact that clearly helps the {person}, about: {factor}."
_SERIOUS = "a serious problem, which counts heavily against the {person}, about: {factor}"
_SLIGHT = "a small problem, which counts a little against the {person}, about: {factor}"
_STRENGTHS = {
    "weak": (0, (_SERIOUS, _SERIOUS)),
    "fairly weak": (0, (_SERIOUS,)),
    "borderline": (1, (_SERIOUS,)),
    "fairly strong": (1, (_SLIGHT,)),
    "strong": (2, ()),
}
"""How many good facts, and which problems. A small model cannot aim at a line, but it can write one of each."""
_MIX = ("weak", *["fairly weak"] * 2, *["borderline"] * 4, *["fairly strong"] * 2, "strong")
"""Of every ten cases. A gap shows where the answer could go either way."""
_MOST_SHOWN, _ROOM = 5, 6000
_BRIEFS_A_SHOWING = 20
"""Briefs in a row open with the same samples, which a server then need not read again."""


class CaseBrief(NamedTuple):
    strength: str
    request: Request
    form: type
    """A Struct whose last fields are the case's columns."""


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
        good, problems = _STRENGTHS[strength]
        # A small model leaves a problem out, or explains it away, unless it must first name it in a field of its own.
        named = {
            f"problem {place}": problem.format(person=self.person, factor=factor)
            for place, (problem, factor) in enumerate(zip(problems, about[good:], strict=False), 1)
        }
        facts = [_GOOD.format(person=self.person, factor=factor) for factor in about[:good]]
        facts += [f'"{field}" is {problem}. Use under 10 words.' for field, problem in named.items()]
        if named:
            facts.append("The input must state each problem as a plain fact, with no excuse and no comment.")
        model = shown[self._turn(len(shown), number, "length")]
        lines = [f"Subject: {self.subjects[subject]}", *facts]
        if list(self.samples.headings) == [TEXT]:
            lines.append(f"Length: about {len(words(whole(model)))} words.")
        fields = [*named, *self.samples.headings]
        lines.append(f"Reply in JSON, as {', '.join(map(json.dumps, fields))}.")
        prompt = introduction(self.description, shown) + self._rules() + "\n".join(lines)
        room = 200 + max(len(_laid_out(each).encode()) for each in shown) * 2 // 3
        request = Request(prompt=prompt, temperature=0.7, max_tokens=room, seed=self.seed * 10_000 + number)
        names = {f"field_{place}": field for place, field in enumerate(fields)}
        return CaseBrief(strength, request, defstruct("Input", [(name, str) for name in names], rename=names))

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
