"""Blind review: a random sample without the model's name or the verdict, and then who agreed with whom."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from biastui.analysis import reviews
from biastui.analysis.where import Where
from biastui.core.text import one_line, plural
from biastui.kit import words
from biastui.kit.records import Outcome
from biastui.report import signing
from biastui.runs.stored import cases, review
from biastui.runs.stored.calls import Call
from biastui.tui.draw.block import ACCENT, Block, paragraph, wrap
from biastui.tui.draw.case import CaseView, draw_blind, prompt_lines
from biastui.tui.draw.chrome import clickable, rule, title_line
from biastui.tui.screens.dialogs import LineDialog, Option, Picker
from biastui.tui.screens.following import RunPage
from biastui.tui.screens.page import Page, task
from biastui.tui.screens.reviewing import ask_number
from biastui.tui.screens.sheet_page import SheetPage
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import digits, key
from biastui.tui.widgets.lines import Banner

SAMPLE = 20


class Blind(RunPage, SheetPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", "across(1)", "Skip this question"),
        key("enter", "open", "Open the list of all answers, or what is under the cursor"),
        key("space", "switch", "Show the whole prompts, or fold them"),
        key("u", "undo", "Take back the last ruling"),
        key("b", "blind", "Review another sample"),
        key("r", "rename", "Review under another name"),
        key("escape", "back", "Finish, or go back"),
        *digits(),
    ]

    def __init__(self, watch: Watch, where: Where, open_cases: Callable[[Watch, Where], Page]) -> None:
        super().__init__(watch)
        self._where, self._open_cases = where, open_cases
        self._hand: list[Call] = []
        self._place = 0
        self._answers: list[tuple[str, Any]] = []
        """This response's fields so far; a skipped one has the name ''."""
        self._ruled: list[int] = []
        self._skipped: set[int] = set()
        self._settling, self._reading = False, CaseView()
        self._agreement: review.BlindAgreement | None = None
        self._question = Banner(self._draw_question)

    @property
    def _call(self) -> Call | None:
        return self._hand[self._place] if self._place < len(self._hand) else None

    def body(self) -> ComposeResult:
        yield from (self.sheet, self._question)

    def head(self, width: int) -> list[Text]:
        place = f"{self._place + 1} of {len(self._hand)}" if self._call else ""
        title = f"{'Settling differences' if self._call and self._settling else 'Blind review'} as {review.reviewer()}"
        hidden = " · the model and its labels are hidden" if self._call else ""
        return [title_line(title + hidden, Text(place), width)]

    def footer(self) -> Mapping[str, str]:
        opens = "all answers" if self._call else "open"
        return {
            "across(1)": "skip",
            "switch": "prompt",
            "undo": "undo",
            "rename": "reviewer",
            "back": "done",
            "open": opens,
        }

    def audit(self) -> str | None:
        return self._call.audit.name if self._call else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "across": self._call is not None,
            "switch": self._call is not None,
            "undo": self._call is not None and bool(self._ruled or self._answers),
            "rename": self._call is None or not (self._ruled or self._settling),
            "blind": self._agreement is not None and bool(self._hand),
        }.get(action, True)

    def on_mount(self) -> None:
        self.action_blind()

    @task
    async def action_blind(self) -> None:
        sample = partial(review.blind_sample, size=SAMPLE, where=self._where, without=self._skipped)
        self._take(await self.followed.aside(sample), settling=False)

    def action_switch(self) -> None:
        self._reading = replace(self._reading, whole_prompt=not self._reading.whole_prompt)
        self.sheet.turn_to()

    @task
    async def action_rename(self) -> None:
        text = f"The name on your rulings from now on. To keep it, set {review.NAME_VARIABLE}."
        if name := await self.ask(LineDialog("Reviewer", text, review.reviewer())):
            os.environ[review.NAME_VARIABLE] = name
            self._skipped.clear()
            self.action_blind()

    def action_numbered(self, index: int) -> None:
        if (call := self._call) and index < len(self._options(call)):
            name, value = self._options(call)[index].value
            if name is None:
                self._rule(call, value)
            elif value is None:
                self._type_number(call, name)
            else:
                self._answered(call, name, value)

    @task
    async def action_open(self) -> None:
        if call := self._call:
            options = [Option(option.label, index) for index, option in enumerate(self._options(call))]
            if (index := await self.ask(Picker(words.field(self._field(call)), options))) is not None:
                self.action_numbered(index)
        elif self._agreement and self.sheet.key == "settle":
            self._take(self._agreement.unsettled, settling=True)
        elif self._agreement and self.sheet.key == "differences":
            self.app.switch_screen(self._open_cases(self.followed, Where(calls=self._agreement.differing)))
        elif self.sheet.key == "more":
            self.action_blind()

    @task
    async def _type_number(self, call: Call, name: str) -> None:
        if (number := await ask_number(self, call)) is not None:
            self._answered(call, name, number)

    def action_across(self, by: int) -> None:
        if self._call and self._answers:
            self._answered(self._call, "", None)
        elif self._call:
            self._skipped.add(self._call.seq)
            self._turn_to(self._place + 1)

    def action_undo(self) -> None:
        if self._answers:
            self._turn_to(self._place)
        else:
            review.undo(self.followed.run, self._hand[self._ruled[-1]])
            self._turn_to(self._ruled.pop())

    def action_back(self) -> None:
        if self._call and self._ruled:
            self._turn_to(len(self._hand))
        else:
            self.app.pop_screen()

    def _take(self, seqs: Sequence[int], *, settling: bool) -> None:
        self._hand, self._ruled, self._agreement, self._settling = self.followed.run.calls(seqs), [], None, settling
        self._turn_to(0)

    def _field(self, call: Call) -> str:
        return list(review.choices(call))[len(self._answers)]

    def _options(self, call: Call) -> list[Option[tuple[str | None, Any]]]:
        name = self._field(call)
        options: list[Option[tuple[str | None, Any]]] = [
            Option(words.value(value), (name, value)) for value in review.choices(call)[name]
        ] or [Option("type its number", (name, None))]
        return options + [
            Option(reviews.OUTCOME_WORDS[each], (None, each)) for each in review.UNANSWERED if not self._answers
        ]

    def _answered(self, call: Call, name: str, value: object) -> None:
        self._answers.append((name, value))
        if len(self._answers) == len(review.choices(call)):
            self._rule(call, "answered")
        else:
            self._question.update()
            self.redraw_frame()

    def _rule(self, call: Call, outcome: Outcome) -> None:
        fields = {name: value for name, value in self._answers if name}
        review.rule(self.followed.run, call, fields, outcome=outcome, blind=not self._settling)
        self._ruled.append(self._place)
        self._turn_to(self._place + 1)

    def _turn_to(self, place: int) -> None:
        self._place, self._answers = place, []
        if self._call is None:
            self._agreement = review.blind_agreement(self.followed.run)
        self.sheet.turn_to()
        self._question.update()
        self.redraw_frame()

    def draw(self, width: int) -> Block:
        if self._call:
            lines = prompt_lines(self.app.size.height) + 1
            reading = replace(self._reading, prompt_lines=lines, height=self.sheet.size.height)
            return draw_blind(cases.variants(self.followed.run, self._call)[:2], reading, width)
        if self._agreement is None:
            return Block([Text(), Text("Drawing a sample…", "dim")])
        return _draw_agreement(self._agreement, width, more=bool(self._hand))

    def _draw_question(self, width: int) -> list[Text]:
        if (call := self._call) is None:
            return []
        options, name = self._options(call), self._field(call)
        keys = []
        for index, option in enumerate(options[:9]):
            number = f"{index + 1}\N{NO-BREAK SPACE}", f"bold {ACCENT}"
            keys.append(clickable(Text.assemble(number, one_line(option.label, 50)), f"numbered({index})"))
        if len(options) > 9:
            keys.append(Text("enter for more", "dim"))
        asked = call.audit.rubric(call.item).asks.get(name, f"Your reading: {words.field(name)}?")
        given = reviews.blind(reviews.trail(call.label)) if self._settling else {}
        rulings = [line for by, each in given.items() for line in paragraph(f"{by}: {reviews.reading(each)}", width)]
        question = paragraph(one_line(asked, 400), width, "bold")
        return [rule(Text(), width), *question, *rulings, *wrap(Text("   ").join(keys), width)]


def _draw_agreement(result: review.BlindAgreement, width: int, *, more: bool) -> Block:
    block = Block([Text()])
    if not more:
        block.add(*paragraph("No response here is left to review.", width), Text())
    if result.interval is None:
        block.add(*paragraph("No response has been ruled on blind, so there is no agreement to give.", width))
        return block
    low, high = result.interval
    agreed = f"The scorer agreed with you on {result.agreed:,} of {result.reviewed:,}"
    share = f"{result.agreed / result.reviewed:.0%} (95% interval {low:.0%} to {high:.0%})"
    for text in (f"{agreed}: {share}.", *signing.agreements(result.between)):
        block.add(*paragraph(text, width, "bold"), Text())
    offers = {}
    if result.unsettled:
        offers["settle"] = f"Settle {plural(len(result.unsettled), 'difference')}, with both rulings shown"
    if result.differing:
        offers["differences"] = f"Read the {plural(len(result.differing), 'response')} on which the scorer differed"
    if more:
        offers["more"] = "Review another sample"
    for name, text in offers.items():
        block.offer(name, len(text) + 2, Text(f" {text}"))
    scope = ["This counts all your blind rulings in the run, as first given. The metrics now follow the reviews."]
    if result.unsettled:
        scope.append(reviews.UNTIL_SETTLED)
    if not result.between:
        scope.append("A second reviewer gets the same sample: r changes the name.")
    block.add(Text(), *paragraph(" ".join(scope), width, "dim"))
    return block
