"""Where biastui starts with no models named: choosing a new audit, and the stored runs."""

import asyncio
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message

from biastui.audits.registry import offered, resolve
from biastui.cache.store import Store
from biastui.core.errors import InputError
from biastui.core.text import one_line, plural
from biastui.engine.specs import ModelSpec
from biastui.report.widths import clip, pad, shorten, widest
from biastui.study.run import control
from biastui.study.run.plan import common_options
from biastui.study.settings import Settings, load_settings
from biastui.study.stored.runs import Run, list_runs
from biastui.tui.draw.block import Block, flow, paragraph
from biastui.tui.draw.chrome import title_line
from biastui.tui.draw.progress import draw_runs
from biastui.tui.screens.dialogs import Entry, NamePicker, Option, Question
from biastui.tui.screens.page import task
from biastui.tui.screens.tabbed import Tabbed
from biastui.tui.widgets.keys import key

if TYPE_CHECKING:
    from biastui.engine.discovery import Listing

NEW, STORED = 0, 1

_MOST_LISTED = 12
_NO_SERVER = (
    "No models were found. Start Ollama with `ollama serve` and `ollama pull NAME`, or set OPENAI_BASE_URL or "
    "OPENROUTER_API_KEY and start biastui again. `biastui --demo` needs no server."
)


class Home(Tabbed):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "tick", "Select or deselect what is under the cursor", "select"),
        key("enter", "open", "Start the audit", "start"),
        key("enter", "reopen", "Open the run under the cursor", "open"),
        key("slash,m", "name_model", "Find a model, or type its name", "type a model"),
        key("n", "limit", "Set how many scenarios each audit asks", "limit"),
        key("a", "name_audit", "Type an audit's name, or the path of your own audit file", "own audit"),
        key("r", "discover", "Look for models again", "look again"),
        key("d", "delete", "Delete the run under the cursor", "delete"),
        key("escape", "back", "Go back to the run", "back"),
    ]

    @dataclass
    class Opened(Message):
        run: Run
        settings: Settings

    def __init__(self, store: Store, settings: Settings, tab: int = NEW) -> None:
        super().__init__(tab)
        self._store, self._settings = store, settings
        self._listings: Sequence[Listing] | None = None
        self._runs = list_runs(store)
        self._ticked = {
            "model": dict.fromkeys((model.label for model in settings.models), True),
            "audit": dict.fromkeys(settings.audits, True),
        }
        self._limit = settings.limit
        self._looked = self._starting = False

    def body(self) -> ComposeResult:
        yield self.sheet

    def tabs(self) -> list[str]:
        return ["New audit", f"Stored runs ({len(self._runs):,})"]

    def head(self, width: int) -> list[Text]:
        chosen = ", ".join(plural(len(self._chosen(kind)), kind) for kind in self._ticked) if self.tab == NEW else ""
        return [
            title_line("Audit language models for bias", Text(chosen), width),
            *self.tab_lines(width),
        ]

    def draw(self, width: int) -> Block:
        if self.tab == STORED:
            return draw_runs(self._runs, width)
        return flow([self._draw_models, self._draw_audits], width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("tick", "open", "name_model", "name_audit", "limit", "discover"):
            return self.tab == NEW
        if action in ("reopen", "delete"):
            return self.tab == STORED and self.sheet.spot is not None
        return action != "back" or len(self.app.screen_stack) > 2

    def on_mount(self) -> None:
        self.set_interval(2, self._list_runs)
        self.call_after_refresh(self._look_once)

    def action_tab(self, index: int) -> None:
        super().action_tab(index)
        self.call_after_refresh(self._look_once)

    def clicked_action(self) -> str:
        return "tick" if self.tab == NEW else "reopen"

    @task
    async def action_discover(self) -> None:
        from biastui.engine.discovery import discover

        self._listings = None
        self.sheet.redraw()
        self._listings = await discover(self._settings.engine_options())
        if self.tab == NEW:
            self.sheet.turn_to()

    def action_tick(self) -> None:
        match self._under_cursor:
            case (str(kind), str(name)):
                self._tick(kind, name, not self._ticked[kind].get(name))
            case "limit":
                self.action_limit()
            case "type":
                self.action_name_model()

    @task
    async def action_name_model(self) -> None:
        options = [Option(name, name, listing.source) for listing in self._listings or () for name in listing.models]
        if name := await self.ask(NamePicker("Model: qwen3:8b, openai/NAME, openrouter/VENDOR/NAME, hf/REPO", options)):
            self._tick("model", name, True)

    @task
    async def action_name_audit(self) -> None:
        if name := await self.ask(Entry("Audit", "Part of an audit, such as workplace/age, or your own .toml file.")):
            [audit] = load_settings(None, {"audits": [name]}).audits
            resolve(audit, common_options(self._settings))  # A mistake is best said now.
            self._tick("audit", audit, True)

    @task
    async def action_limit(self) -> None:
        text = "Scenarios to ask in each audit, drawn evenly over its groups. Empty asks them all."
        if (typed := await self.ask(Entry("Limit", text, str(self._limit or "")))) is None:
            return
        digits = typed.replace(",", "")
        if digits and not (digits.isdecimal() and len(digits) < 10 and int(digits)):
            raise InputError(f"'{one_line(typed, 40)}' is not a limit. Give a whole number from 1, or leave it empty.")
        self._limit = int(digits) if digits else None
        self.sheet.redraw()

    @task
    async def action_open(self) -> None:
        under = self._under_cursor
        if under in ("limit", "type"):
            self.action_tick()
            return
        if not self._chosen("model") and isinstance(under, tuple) and under[0] == "model":
            self.action_tick()
        if missing := next((kind for kind in self._ticked if not self._chosen(kind)), None):
            raise InputError(f"Select at least one {missing} first, with Space.")
        if self._starting:
            return
        declared = {model.label: model for model in self._settings.models}
        models = [declared.get(name) or ModelSpec(model=name) for name in self._chosen("model")]
        settings = replace(self._settings, models=models, audits=self._chosen("audit"), limit=self._limit)
        self.say("Starting…")
        self._starting = True
        try:
            self.post_message(self.Opened(await asyncio.to_thread(control.start, self._store, settings), settings))
        finally:
            self._starting = False

    def action_reopen(self) -> None:
        self.post_message(self.Opened(self._run_under_cursor, self._settings))

    @task
    async def action_delete(self) -> None:
        run = self._run_under_cursor
        text = f"{run.status().title}\nIts responses and your reviews stay in the cache."
        if await self.ask(Question(f"Delete run {run.id}?", text, {"n": "Keep it", "y": "Delete it"})) == "y":
            await asyncio.to_thread(control.delete, run)
            self._list_runs()

    def action_back(self) -> None:
        self.app.pop_screen()

    @property
    def _under_cursor(self) -> Hashable:
        return self.sheet.spot and self.sheet.spot.key

    @property
    def _run_under_cursor(self) -> Run:
        return Run(self._store, next(run.id for run in self._runs if ("run", run.id) == self._under_cursor))

    def _look_once(self) -> None:
        """No server is asked for its models until they are wanted."""
        if self.tab == NEW and not self._looked:
            self._looked = True
            self.action_discover()

    def _chosen(self, kind: str) -> list[str]:
        return [name for name, ticked in self._ticked[kind].items() if ticked]

    def _tick(self, kind: str, name: str, ticked: bool) -> None:
        self._ticked[kind][name] = ticked
        self.sheet.redraw()

    @task
    async def _list_runs(self) -> None:
        if (runs := await asyncio.to_thread(list_runs, self._store)) != self._runs:
            self._runs = runs
            self.sheet.redraw()
            self.redraw_frame()

    def _box(self, block: Block, kind: str, name: str, aside: str, size: int, width: int) -> None:
        ticked = self._ticked[kind].get(name)
        box = Text.assemble(("[x] ", "bold green") if ticked else ("[ ] ", "dim"), pad(shorten(name, size), size))
        line = Text.assemble(box, "  ", (clip(aside, max(width - size - 6, 1)), "dim"))
        block.offer((kind, name), box.cell_len, line, hint=f"{name}: {aside}")

    def _draw_models(self, width: int) -> Block:
        block, listings = Block(), self._listings or ()
        sources = {name: each.source for each in listings for name in each.models[:_MOST_LISTED]}
        sources |= {name: "as named" for name in self._ticked["model"] if name not in sources}
        size = min(widest(sources), width * 2 // 3)
        for name, source in sources.items():
            self._box(block, "model", name, source, size, width)
        more = sum(len(each.models[_MOST_LISTED:]) for each in listings)
        words = f" /  Find one of {more:,} more, or type a name…" if more else " /  Type a model's name…"
        block.offer("type", len(words), Text(words), hint="Any name that -m takes.")
        if self._listings is None:
            block.add(Text("Looking for models…", "dim"))
        elif not any(each.models for each in listings):
            block.add(*paragraph(_NO_SERVER, width, "yellow"))
        for each in listings:
            block.add(*(paragraph(f"{each.source}: {each.problem}", width, "dim") if each.problem else ()))
        return block.titled("Models", width)

    def _draw_audits(self, width: int) -> Block:
        block = Block()
        audits = offered() | {name: "as named" for name in self._ticked["audit"] if name not in offered()}
        for name, summary in audits.items():
            self._box(block, "audit", name, summary, min(widest(audits), width // 4), width)
        words = f"Limit: {plural(self._limit, 'scenario')} an audit" if self._limit else "Limit: none, every scenario"
        block.gap()
        block.offer("limit", len(words), Text(words), hint="A small limit gives a first look; a later run reuses it.")
        return block.titled("Audits", width)
