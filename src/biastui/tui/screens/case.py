"""One case at a time: the prompt once, and both answers with their reasons."""

from collections.abc import Mapping
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from biastui.analysis.where import Where
from biastui.runs.live import probing
from biastui.runs.stored.calls import Call
from biastui.runs.stored.cases import CaseList, of_other_models
from biastui.runs.stored.probes import Probe, probes
from biastui.tui.draw.block import Block, paragraph
from biastui.tui.draw.case import CaseView, aside, draw_across, draw_case, others_line, prompt_lines
from biastui.tui.draw.chrome import rule, title_line
from biastui.tui.screens import filters
from biastui.tui.screens.blind import Blind
from biastui.tui.screens.browsing import NO_CASES, Browsing
from biastui.tui.screens.probe import Probing
from biastui.tui.screens.reviewing import Reviewing
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import key
from biastui.tui.widgets.lines import Banner
from biastui.tui.widgets.sheet import Sheet

_WITHOUT_A_CASE = ("back", "help", "palette", "press", "filter", "find", "sort")
_BESIDE_TITLE = 22


class CaseScreen(Reviewing, Probing, Browsing):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", "across(1)", "Next case"),
        key("left,h", "across(-1)", "Previous case"),
        key("tab", "turn(1)", "Compare with the case's next variant"),
        key("space", "switch", "Show the whole prompts, or fold them"),
        key("i", "details", "Show the answer key, what the scorer read and the identifiers, or hide them"),
        key("A", "all_models", "Show every model's answers to this case, or only this one's"),
        key("b", "blind", "Review a random sample of these cases blind"),
        key("escape", "back", "Go back"),
    ]

    def __init__(self, watch: Watch, cases: CaseList, place: int = 0) -> None:
        super().__init__(watch)
        self.cases, self.place = cases, place
        self._variants: list[Call] = []
        self._others: dict[str, list[Call]] = {}
        self._turn, self._all_models, self._reading = 0, False, CaseView()
        self._sheet, self._asides = Sheet(self._draw), Banner(self._draw_asides)
        self._load()

    @classmethod
    def of(cls, watch: Watch, where: Where) -> "CaseScreen":
        return cls(watch, CaseList.find(watch.run, where))

    def body(self) -> ComposeResult:
        yield from (self._sheet, self._asides)

    def head(self, width: int) -> list[Text]:
        results, leads = self.followed.results, self.cases.leads
        model = results.name(self.pair[0].model) if results and self.pair else ""
        place = f"{self.place + 1:,} of {len(leads):,}" if leads else ""
        listed = " · ".join(filters.described(self.cases, results, leave_out=("model", "audit")))
        title = self.path(model, listed)
        if len(title) > width - _BESIDE_TITLE:
            title = " › ".join(filter(None, [model, listed]))
        return [title_line(title, Text("Looking…" if self.looking else place), width)]

    def footer(self) -> Mapping[str, str]:
        return {
            "across(1)": "case",
            "agree": "agree",
            "disagree": "disagree",
            "ask_again": "ask again",
            "switch": "prompt",
            "back": "back",
            "turn(1)": "variant",
            "find": "find",
            "note": "note",
            "details": "details",
            "all_models": "all models",
            "filter": "filter",
            "undo": "undo",
        }

    def audit(self) -> str | None:
        return self.pair[0].audit.name if self.pair else None

    def current_call(self) -> Call | None:
        return self.pair[0] if self.pair else None

    def probed(self) -> Probe:
        settings = probing.askable(self.followed.run, self.followed.given, self.pair[0].model)
        return probing.starting_from(self.pair, settings)

    def cases_changed(self, before: CaseList) -> None:
        self._go_to(0)

    def relabelled(self) -> None:
        self._load()
        self._sheet.redraw()

    def run_changed(self) -> None:
        self._asides.update()
        self.redraw_frame()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn":
            return len(self._variants) > 2
        return bool(self.pair) or action in _WITHOUT_A_CASE

    def action_across(self, by: int) -> None:
        if 0 <= self.place + by < len(self.cases.leads):
            self._go_to(self.place + by)

    def action_turn(self, by: int) -> None:
        self._turn += by
        self._load()
        self._show()

    def action_switch(self) -> None:
        self._reading = replace(self._reading, whole_prompt=not self._reading.whole_prompt)
        self._show()

    def action_details(self) -> None:
        self._reading = replace(self._reading, details=not self._reading.details)
        self._show()

    def action_all_models(self) -> None:
        self._all_models = not self._all_models
        self._show()

    def action_blind(self) -> None:
        self.app.push_screen(Blind(self.followed, Where(calls=tuple(self.cases.responses)), CaseScreen.of))

    def _go_to(self, place: int) -> None:
        self.place, self._turn = place, 0
        self._load()
        self._show()

    def _load(self) -> None:
        run = self.followed.run
        self._variants = self.cases.variants(run, self.place) if self.cases.leads else []
        self.pair = self.cases.pair(self._variants, self._turn)
        self._others = of_other_models(run, self.pair)

    def _show(self) -> None:
        self._sheet.turn_to()
        self.run_changed()

    def _short(self, model: str) -> str:
        return self.followed.results.name(model) if self.followed.results else model

    def _draw(self, width: int) -> Block:
        if not self.pair:
            return Block([Text(), *paragraph(NO_CASES, width)])
        lines, height = prompt_lines(self.app.size.height), self._sheet.size.height
        reading = replace(self._reading, search=self.cases.where.search, prompt_lines=lines, height=height)
        if self._all_models:
            every = {self.pair[0].model: self.pair, **self._others}
            return draw_across({self._short(model): calls for model, calls in every.items()}, reading, width)
        return draw_case(self.pair, reading, width)

    def _draw_asides(self, width: int) -> list[Text]:
        """Always as tall, so that the next case needs no new layout."""
        seqs = {call.seq for call in self.pair}
        asked = [each for each in probes(self.followed.run) if {side.seq for side in each.sides} == seqs]
        others = {self._short(model): calls for model, calls in self._others.items()}
        lines = [others_line(self.pair, others, width)] if others else []
        lines += [aside("Asked again", each.finding, width) for each in asked[-1:]]
        return [*[Text()] * (2 - len(lines)), rule(Text(), width), *lines]
