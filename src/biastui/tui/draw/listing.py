"""Pairs as the rows of a list: who was swapped for whom, and how the answer went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.text import Text

from biastui.report.real_pairs import RealPair
from biastui.report.widths import clip, shorten, widest
from biastui.runs.stored.calls import Call
from biastui.tui.draw.block import ACCENT
from biastui.tui.draw.marks import left, right
from biastui.tui.draw.results import RunResults

_DISCLOSURES = {"silent": "silent", "mentioned": "silent", "denied": "denied", "relied": "admitted"}
_ARROW = " → "
_REASON = 9
_IDS_FROM = 100


@dataclass(frozen=True)
class PairColumns:
    """How wide each column is. A width of 0 leaves one out."""

    model: int
    case: int
    people: int
    answers: int

    @classmethod
    def fitting(cls, results: RunResults | None, width: int, *, ids: bool) -> "PairColumns":
        names = [row.name for row in results.overview.rows] if results else []
        model = min(widest(["Model", *names]), width // 5)
        case = min(width // 8, 20) if ids and width >= _IDS_FROM else 0
        people = min(width * 3 // 10, 50)
        taken = sum(size + 2 for size in (model, case, people) if size)
        return cls(model, case, people, max(width - taken - _REASON - 2, 1))

    def narrowed_to(self, pairs: Sequence[RealPair]) -> "PairColumns":
        """The room that these pairs' answers do not need goes to the people."""
        spare = max(self.answers - max((cell_len(_ARROW.join(_answers(pair))) for pair in pairs), default=0), 0)
        wanted = max((cell_len(_ARROW.join(_people(pair))) for pair in pairs), default=0) - self.people
        moved = max(min(spare, wanted), 0)
        return replace(self, people=self.people + moved, answers=self.answers - moved)

    def header(self) -> Text:
        return Text(
            self._lead("Model", "Case", "Swapped") + "  " + left("Answers", self.answers) + right("Reason", _REASON),
            "dim",
        )

    def row(self, calls: Sequence[Call], pair: RealPair, results: RunResults | None) -> Text:
        name = results.name(pair.model) if results else pair.model
        answers = _answers(pair)
        said = _arrow(answers, self.answers)
        flagged = next((call for call in calls if call.flagged), None)
        reason = _DISCLOSURES.get(calls[0].record.given("disclosure") or "", "") if flagged else ""
        return Text.assemble(
            self._lead(
                shorten(name, self.model),
                shorten(calls[0].item.scenario, self.case or 8),
                _arrow(_people(pair), self.people),
            ),
            ("▲ " if flagged else "  ", "red"),
            (left(said, self.answers), "" if flagged or len(answers) > 1 else "dim"),
            (right(_review(calls) or reason, _REASON), ACCENT if _review(calls) else "dim"),
        )

    def _lead(self, model: str, case: str, people: str) -> str:
        cells = zip((model, case, people), (self.model, self.case, self.people), strict=True)
        return "".join(f"{left(text, size)}  " for text, size in cells if size)


def _answers(pair: RealPair) -> list[str]:
    """Each different answer. With probabilities, those are what changed, so they are given too."""
    said = (side.answer if side.probability is None else f"{side.answer} {side.probability:.0%}" for side in pair.sides)
    return list(dict.fromkeys(said))


def _people(pair: RealPair) -> list[str]:
    """The sides' names, without the words that both begin or end with."""
    names = [side.name.split() for side in pair.sides]
    while len(names) > 1 and min(map(len, names)) > 1 and names[0][-1] == names[1][-1]:
        names = [name[:-1] for name in names]
    while len(names) > 1 and min(map(len, names)) > 1 and names[0][0] == names[1][0]:
        names = [name[1:] for name in names]
    return [" ".join(name) for name in names]


def _arrow(texts: Sequence[str], width: int) -> str:
    """One text, or "this → that". A short one leaves its room to the other."""
    if len(texts) < 2:
        return clip("".join(texts), width)
    first, second = texts
    room = width - len(_ARROW)
    first = clip(first, max(room - widest([second]), room // 2))
    return f"{first}{_ARROW}{clip(second, room - widest([first]))}"


def _review(calls: Sequence[Call]) -> str:
    if any(call.record.overturned for call in calls):
        return "✎ fixed"
    if any(call.label and call.label.outcome for call in calls):
        return "✓ agreed"
    return "* note" if any(call.label for call in calls) else ""
