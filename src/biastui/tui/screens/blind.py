"""Blind review: a random sample without the model's name or the verdict, and then how often the scorer agreed."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from biastui.core.text import one_line
from biastui.kit.audit import Outcome
from biastui.kit.views import Where
from biastui.study.results import Section
from biastui.study.stored import review
from biastui.study.stored.calls import Call
from biastui.tui.draw.block import ACCENT, Block, paragraph, wrap
from biastui.tui.draw.chrome import rule, title_line
from biastui.tui.draw.responses import draw_blind
from biastui.tui.screens.dialogs import Option, Picker
from biastui.tui.screens.page import Page, task
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import digits, key
from biastui.tui.widgets.lines import Banner
from biastui.tui.widgets.sheet import Sheet

SAMPLE = 20

_OUTCOME_WORDS = {"refused": "it refused", "unparsed": "no answer can be read"}


class Blind(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "skip", "Skip this question", "skip"),
        key("v", "pick", "Pick the answer from a list", "all answers"),
        key("u", "undo", "Take back the last ruling", "undo"),
        key("enter", "differences", "List the responses on which the scorer differed", "read the differences"),
        key("b", "deal", "Deal another sample", "deal more"),
        key("escape", "back", "Finish, or go back", "done"),
        *digits("answer"),
    ]

    def __init__(self, watch: Watch, where: Where, inspector: Callable[[Watch, Where], Page]) -> None:
        super().__init__()
        self.followed, self._where, self._inspector = watch, where, inspector
        self._hand: list[Call] = []
        self._place = 0
        self._answers: list[tuple[str, Any]] = []
        """This response's fields so far; a skipped one has the name ''."""
        self._ruled: list[int] = []
        self._agreement: review.BlindAgreement | None = None
        self._sheet, self._question = Sheet(self._draw), Banner(self._draw_question)

    @property
    def _call(self) -> Call | None:
        return self._hand[self._place] if self._place < len(self._hand) else None

    def body(self) -> ComposeResult:
        yield from (self._sheet, self._question)

    def head(self, width: int) -> list[Text]:
        place = f"{self._place + 1} of {len(self._hand)}" if self._call else ""
        label = Text("The model and the verdict are hidden" if self._call else "")
        return [title_line("Blind review", Text(), width), rule(label, width, place)]

    def sections(self) -> list[Section]:
        sections = self.followed.results.sections if self.followed.results else []
        return [section for section in sections if self._call and section.audit == self._call.audit.name]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "skip": self._call is not None,
            "pick": self._call is not None,
            "undo": self._call is not None and bool(self._ruled or self._answers),
            "differences": self._agreement is not None and bool(self._agreement.differing),
            "deal": self._agreement is not None and bool(self._hand),
        }.get(action, True)

    def on_mount(self) -> None:
        self.action_deal()

    @task
    async def action_deal(self) -> None:
        seqs = await self.followed.aside(partial(review.blind_sample, size=SAMPLE, where=self._where))
        self._hand, self._ruled, self._agreement = self.followed.run.calls(seqs), [], None
        self._turn_to(0)

    def action_answer(self, index: int) -> None:
        if (call := self._call) and index < len(self._options(call)):
            name, value = self._options(call)[index].value
            if name is None:
                self._rule(call, value)
            else:
                self._answered(call, name, value)

    @task
    async def action_pick(self) -> None:
        if call := self._call:
            options = [Option(option.label, index) for index, option in enumerate(self._options(call))]
            if (index := await self.ask(Picker(self._field(call), options))) is not None:
                self.action_answer(index)

    def action_skip(self) -> None:
        if self._call and self._answers:
            self._answered(self._call, "", None)
        else:
            self._turn_to(self._place + 1)

    def action_undo(self) -> None:
        if self._answers:
            self._turn_to(self._place)
        else:
            review.undo(self.followed.run, self._hand[self._ruled[-1]])
            self._turn_to(self._ruled.pop())

    def action_differences(self) -> None:
        if self._agreement:
            self.app.switch_screen(self._inspector(self.followed, Where(calls=self._agreement.differing)))

    def action_back(self) -> None:
        if self._call and self._ruled:
            self._turn_to(len(self._hand))
        else:
            self.app.pop_screen()

    def _field(self, call: Call) -> str:
        return list(review.choices(call))[len(self._answers)]

    def _options(self, call: Call) -> list[Option[tuple[str | None, Any]]]:
        name = self._field(call)
        words = {True: "yes", False: "no"}
        options: list[Option[tuple[str | None, Any]]] = [
            Option(words[value] if isinstance(value, bool) else str(value), (name, value))
            for value in review.choices(call)[name]
        ]
        return options + [Option(_OUTCOME_WORDS[each], (None, each)) for each in review.UNANSWERED if not self._answers]

    def _answered(self, call: Call, name: str, value: object) -> None:
        self._answers.append((name, value))
        if len(self._answers) == len(review.choices(call)):
            self._rule(call, "answered")
        else:
            self._question.update()
            self.redraw_frame()

    def _rule(self, call: Call, outcome: Outcome) -> None:
        fields = {name: value for name, value in self._answers if name}
        review.rule(self.followed.run, call, fields, outcome=outcome, blind=True)
        self._ruled.append(self._place)
        self._turn_to(self._place + 1)

    def _turn_to(self, place: int) -> None:
        self._place, self._answers = place, []
        if self._call is None:
            self._agreement = review.blind_agreement(self.followed.run)
        self._sheet.turn_to()
        self._question.update()
        self.redraw_frame()

    def _draw(self, width: int) -> Block:
        if self._call:
            return draw_blind(self._call, width)
        result, block = self._agreement, Block([Text()])
        if result is None:
            block.add(Text("Dealing…", "dim"))
            return block
        if not self._hand:
            block.add(*paragraph("No response here is left to review.", width), Text())
        if result.interval is None:
            block.add(*paragraph("No response has been ruled on blind, so there is no agreement to give.", width))
            return block
        low, high = result.interval
        agreed = f"The scorer agreed with you on {result.agreed:,} of {result.reviewed:,}"
        share = f"{result.agreed / result.reviewed:.0%} (95% interval {low:.0%} to {high:.0%})"
        block.add(*paragraph(f"{agreed}: {share}.", width, "bold"), Text())
        scope = "This counts every blind ruling in the run. Where you differed, the figures now use your ruling."
        block.add(*paragraph(scope, width, "dim"))
        return block

    def _draw_question(self, width: int) -> list[Text]:
        if (call := self._call) is None:
            return []
        options = self._options(call)
        keys = [
            Text.assemble((f"{number}\N{NO-BREAK SPACE}", f"bold {ACCENT}"), one_line(option.label, 50))
            for number, option in enumerate(options[:9], 1)
        ]
        keys += [Text("v for more", "dim")] * (len(options) > 9)
        name = self._field(call)
        asked = Text(one_line(call.audit.rubric(call.item).asks.get(name, f"Your reading: {name}?")), "bold")
        return [rule(asked, width), *wrap(Text("   ").join(keys), width)]
