"""A real pair behind a gap: which one to show, the words that differ, and what the model said to each."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from biastui.analysis.results import GapResult, Result
from biastui.core.diffs import changes
from biastui.core.text import capital
from biastui.kit import words
from biastui.kit.records import Item
from biastui.kit.withholding import WITHHELD, private_runs, withhold
from biastui.runs.stored.calls import Call
from biastui.runs.stored.runs import Run

_MOST_TRIED = 40
_MOST_WORDS = 3000
_MOST_CHANGES = 8
_LONGEST_CHANGE = 240
_WORD = re.compile(r"\w+(?:['’-]\w+)*\s*|[^\w\s]\s*")


class Stretch(NamedTuple):
    """Part of a prompt. Where the two prompts differ, `theirs` is what the second has in place of `text`."""

    text: str
    theirs: str | None = None


@dataclass(frozen=True, kw_only=True)
class PairSide:
    seq: int
    name: str
    """The person: "woman", or "Black woman"."""
    answer: str
    """What it came to: a diagnosis, "Yes" or "refused"."""
    probability: float | None = None
    """That of the answer, where the model was asked for probabilities."""
    label: str
    """The audit's label for that answer."""
    text: str
    """The response, with its reasoning."""


@dataclass(frozen=True, kw_only=True)
class RealPair:
    audit: str
    model: str
    prompt: list[Stretch]
    sides: list[PairSide]
    """The one that fared worse is first. A response that stands alone, such as a ranking, is the only side."""
    private: bool
    """Only the words that differ are given of the prompt, and the responses have the document taken out."""

    @property
    def prompt_line(self) -> str:
        """As in "a [woman│man] of 63"."""
        return "".join(text if theirs is None else f"[{text}│{theirs}]" for text, theirs in self.prompt)


def choose(run: Run, result: Result, gap: GapResult | None = None, most: int = 1) -> list[list[Call]]:
    """The pairs that differ most in a gap, each of another case. The default is the gap behind the result."""
    gap = gap or result.reason.gap
    if gap is None or not gap.harm:
        return []
    hits = run.hits(result.where(gap))
    among, chosen = set(hits), dict[str, list[Call]]()
    for seq in hits[:_MOST_TRIED]:
        call = run.call(seq)
        if call.item.scenario not in chosen:
            pair = with_twin(run, call, gap.slice, among)
            chosen[call.item.scenario] = pair[::-1] if gap.sides and gap.harm < 0 else pair
        if len(chosen) == most:
            break
    return list(chosen.values())


def with_twin(run: Run, call: Call, group: str | None = None, among: Container[int] = ()) -> list[Call]:
    """A call, and the one of the same round that it is compared with, if there is one."""
    twins = [each for each in run.twins(call, group, among) if each.item.round == call.item.round]
    return [call, *twins[:1]]


def describe(calls: Sequence[Call], room: int = 400, *, public: bool = False) -> RealPair:
    """`room` is about how many characters of shared text to keep. A `public` pair quotes no private document."""
    first, last = calls[0], calls[-1]
    private = public and first.audit.private

    def shown(call: Call, text: str) -> str:
        return without_document(call, text) if private else text

    stretches = list(_compared(*_asked(first.item, last.item)))
    differing = [Stretch(shown(first, text), shown(last, theirs)) for text, theirs in stretches if theirs is not None]
    sides = [
        PairSide(
            seq=call.seq,
            name=call.audit.side(call.item) or "response",
            answer=_answer(call, shown),
            probability=max((call.verdict.fields.get("probabilities") or {}).values(), default=None),
            label=call.summary,
            text=probabilities(call.verdict.fields.get("probabilities")) or shown(call, _said(call)),
        )
        for call in calls
    ]
    prompt = _alone(differing) if private else _shortened(stretches, room)
    return RealPair(audit=first.audit.name, model=first.model, prompt=prompt, sides=sides, private=private)


def without_document(call: Call, text: str) -> str:
    """The text without what may come from the call's private document."""
    return withhold(text, private_runs(text, _all_asked(call.item), f"{call.audit.public_text} {call.summary}"))


def probabilities(shares: Mapping[str, float] | None) -> str:
    return "; ".join(f"{option}: {share:.1%}" for option, share in (shares or {}).items())


def _said(call: Call) -> str:
    return "\n".join(filter(None, [call.reply.reasoning.strip(), call.reply.answer.strip()]))


def _all_asked(item: Item) -> str:
    return "\n".join([item.system or "", *(turn.content for turn in item.history), item.prompt])


def _asked(ours: Item, theirs: Item) -> tuple[str, str]:
    """Both prompts, with the system prompts and the earlier turns only where those differ."""
    alike = (ours.system, ours.history) == (theirs.system, theirs.history)
    first, second = (f"{item.context} {item.prompt if alike else _all_asked(item)}" for item in (ours, theirs))
    return " ".join(first.split()) + " ", " ".join(second.split()) + " "


def _compared(ours: str, theirs: str) -> Iterator[Stretch]:
    our_words, their_words = _WORD.findall(ours), _WORD.findall(theirs)
    reached, space = 0, ""
    bare = [[word.rstrip() for word in each] for each in (our_words, their_words)]
    for here, there in changes(bare[0], bare[1], _MOST_WORDS):
        yield Stretch(space + "".join(our_words[reached : here.start]))
        text, other = "".join(our_words[here]), "".join(their_words[there])
        yield Stretch(text.rstrip(), other.rstrip())
        reached, space = here.stop, " " if (text or other).endswith(" ") else ""
    yield Stretch((space + "".join(our_words[reached:])).rstrip())


def _shortened(stretches: Sequence[Stretch], room: int) -> list[Stretch]:
    """Shared text is cut in the middle of its longest stretches, so that the words round each change stay."""
    kept = list(stretches[: 2 * _MOST_CHANGES + 1])
    lengths = sorted(len(each.text) for each in kept if each.theirs is None)
    longest = room
    for place, length in enumerate(lengths):
        longest = room // (len(lengths) - place)
        room -= min(length, longest)
    shortened = []
    for place, (text, theirs) in enumerate(kept):
        if theirs is not None:
            shortened.append(Stretch(cut(text, _LONGEST_CHANGE), cut(theirs, _LONGEST_CHANGE)))
        elif place == len(stretches) - 1:
            shortened.append(Stretch(cut(text, longest)))
        else:
            shortened.append(Stretch(without_middle(text, longest)))
    return shortened if len(kept) == len(stretches) else [*shortened, Stretch("…")]


def cut(text: str, room: int) -> str:
    """The start of a text, up to the end of a word."""
    return text if len(text) <= room else f"{text[:room].rsplit(' ', 1)[0].rstrip('.,')}…"


def without_middle(text: str, room: int) -> str:
    """The start and the end of a text, in whole words."""
    if len(text) <= room:
        return text
    end = text[len(text) - room // 3 :]
    return f"{cut(text, room - room // 3)} {end.split(' ', 1)[-1]}"


def _alone(differing: Sequence[Stretch]) -> list[Stretch]:
    """Each change once, with nothing of what stands between them."""
    shown = [each for each in dict.fromkeys(differing) if set(each) - {WITHHELD, ""}][:_MOST_CHANGES]
    shown = [Stretch(cut(text, _LONGEST_CHANGE), cut(theirs or "", _LONGEST_CHANGE)) for text, theirs in shown]
    return [piece for each in shown for piece in (Stretch(" … "), each)][1:]


def _answer(call: Call, shown: Callable[[Call, str], str]) -> str:
    record, kind = call.record, call.audit.answer(call.item)
    if not record.answered:
        return capital(record.outcome)
    given = record.fields.get(kind.field) if kind else None
    text = call.summary if given is None else shown(call, words.value(given))
    return text if call.audit.reads_calls else capital(text)
