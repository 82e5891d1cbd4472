"""A run: its models, its cases, its ranking and its record."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from biastui.analysis.agreement.ranking import Ranking
from biastui.analysis.where import Where
from biastui.core.text import plural
from biastui.report import real_pairs
from biastui.report.changes import ChangesPart, baseline_part, fixes_part
from biastui.report.ranking import NO_RANKING
from biastui.runs.stored.calls import Call
from biastui.runs.stored.cases import CaseList
from biastui.tui.draw.audit_pages import draw_changes
from biastui.tui.draw.block import Block, paragraph, spread, stack
from biastui.tui.draw.case import CaseView, draw_case, prompt_lines
from biastui.tui.draw.chrome import choice_line, title_line
from biastui.tui.draw.listing import PairColumns
from biastui.tui.draw.models import ORDERS, ModelCursor, in_order
from biastui.tui.draw.progress import draw_trouble
from biastui.tui.draw.ranking import draw_ranking, draw_ranking_method
from biastui.tui.draw.record import draw_record
from biastui.tui.draw.results import RunResults
from biastui.tui.screens import filters
from biastui.tui.screens.browsing import NO_CASES, Browsing
from biastui.tui.screens.case import CaseScreen
from biastui.tui.screens.dialogs import Option
from biastui.tui.screens.drilling import Explaining
from biastui.tui.screens.fixing import Fixing
from biastui.tui.screens.model import ModelScreen
from biastui.tui.screens.models_page import draw_ended, draw_running
from biastui.tui.screens.page import TALL, Command, task
from biastui.tui.screens.probe import ProbeScreen, choose_probe
from biastui.tui.screens.sheet_page import Tabbed
from biastui.tui.screens.steering import Steering
from biastui.tui.watch import Watch
from biastui.tui.widgets.keys import key
from biastui.tui.widgets.lines import Rows

MODELS, CASES, RANKING, RECORD, CHANGES = range(5)

_FRAME_LINES = 3
_LISTED_WHEN_TALL = 12


class RunScreen(Explaining, Browsing, Steering, Fixing, Tabbed):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("c", "cases", "The cases behind what is under the cursor"),
        key("tab", "turn(1)", "The other list of cases, the next ranking, or the answers that changed"),
        key("shift+tab", "turn(-1)", ""),
        key("a", "ask_again", "Reopen a case that was asked again"),
        key("C", "confirm_fix", "Confirm the best system prompt on the cases that were held back"),
        key("o", "app.home", "Stored runs, or start a new one"),
        key("escape", "back", "Go back to the models"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self._order, self._ranking_place = ORDERS[0], 0
        self._rows = Rows(self._draw_rows, self._row_moved)
        self._rows.display = False
        self._drawn, self._was_live = watch.results, watch.status.live
        self._changes = _changes(watch.results)
        self._listed_revision: int | None = None
        self._deeper: ModelScreen | CaseScreen | None = None
        self.tab = MODELS if watch.status.live else self._leading_tab()

    def body(self) -> ComposeResult:
        yield from (self._rows, self.sheet)

    def tabs(self) -> list[str]:
        results = self.followed.results
        is_log = results is not None and results.is_log
        names = ["Log" if is_log else "Models", "Cases", "Ranking", "Run"]
        if self._changes and results:
            names.append("Fixes" if results.analysis.fixes else "Baseline")
        return names

    def audit(self) -> str | None:
        results = self.followed.results
        if results is None:
            return None
        chosen = self._chosen
        return results.entry(*chosen).audit if chosen else next(iter(results.audits), None)

    def model(self) -> str | None:
        return self._chosen.model if self._chosen else None

    def current_call(self) -> Call | None:
        return self.followed.run.call(self.cases.leads[self._rows.cursor]) if self.cases.leads else None

    def head(self, width: int) -> list[Text]:
        results, facts = self.followed.results, [self.path()]
        if results and not self.followed.figures_only:
            facts.append(plural(sum(not row.control_of for row in results.overview.rows), "model"))
        if results and results.overview.cases and not self.followed.figures_only:
            facts.append(plural(results.overview.cases, "case"))
        lines = [title_line(" · ".join(facts), self.state(), width), self.tab_line(width)]
        return [*lines, *self._list_head(width)] if self.tab == CASES and self._has_cases else lines

    def footer(self) -> Mapping[str, str]:
        common = {"export": "export", "blind": "blind review", "sign": "sign", "app.home": "runs"}
        steering = self.steering_words()
        if self.tab == CASES:
            return {
                "open": "read",
                "turn(1)": "changed or all",
                "find": "find",
                "filter": "filter",
                "sort": "sort",
            } | common
        if self.tab == RANKING:
            return {"open": "cases", "turn(1)": "next ranking", "method": "method"} | steering | common
        if self.tab != MODELS:
            return {"confirm_fix": "confirm the best", "step(1)": "move", "open": "cases"} | steering | common
        if self.followed.status.live:
            return {"open": "details", "turn(1)": "changed answers"} | steering | {"cases": "cases"}
        own = {"open": "details", "across(1)": "audit", "cases": "cases", "tables": "tables", "export": "export"}
        return steering | own | {"sort": "sort", "fix": "try a fix", "method": "method"} | common

    def leaving_word(self) -> str:
        return "leave" if self.followed.status.live else "quit"

    def commands(self) -> Iterator[Option[Command]]:
        for index, name in enumerate(self.tabs()):
            yield Option(f"Go to {name}", partial(self.action_numbered, index), str(index + 1))
        for model in self.followed.results.rows if self.followed.results else ():
            yield Option(f"Model {model}", partial(self._open_model, ModelCursor(model)))

    def draw(self, width: int) -> Block:
        watch, results = self.followed, self.followed.results
        size = width, self.app.size.height - _FRAME_LINES
        if self.tab == RECORD:
            return draw_record(watch.status, results, width)
        if self.tab == MODELS and watch.status.live:
            return draw_running(watch, self.sheet.key if isinstance(self.sheet.key, ModelCursor) else None, size)
        if results is None or (self.tab == MODELS and not results.rows):
            said = "Nothing is answered yet." if watch.status.live else "This run has no results for any model."
            return stack([draw_trouble(watch.status, width), Block(paragraph(said, width, "dim"))])
        if self.tab == CASES:
            return self._draw_preview(width)
        if self.tab == RANKING:
            return self._draw_ranking(results, width)
        if self.tab == CHANGES and self._changes:
            return draw_changes(results, self._changes, width)
        first = ModelCursor(in_order(results.overview, self._order)[0].model)
        return draw_ended(watch, results, self._order, self._chosen or first, size)

    def on_mount(self) -> None:
        self.set_focus(self.sheet)
        self.set_interval(1, self._age)

    def on_resize(self) -> None:
        self._arrange()
        self.sheet.redraw()

    def on_rows_chosen(self) -> None:
        self.action_open()

    def on_screen_resume(self) -> None:
        """Come back to the model or the case at which the deeper screen was left."""
        deeper, self._deeper = self._deeper, None
        if isinstance(deeper, ModelScreen) and self._chosen and deeper.chosen.model != self._chosen.model:
            self.sheet.go_to(ModelCursor(deeper.chosen.model))
        elif isinstance(deeper, CaseScreen):
            self.cases = deeper.cases
            self._rows.reset(len(self.cases.leads), deeper.place)
            self._arrange()

    def run_changed(self) -> None:
        watch = self.followed
        fresh, ended = self._drawn is not watch.results, self._was_live and not watch.status.live
        self._drawn, self._was_live = watch.results, watch.status.live
        if fresh:
            self._changes = _changes(watch.results)
        if ended and self.tab == MODELS and self._leading_tab() != MODELS:
            self.action_numbered(self._leading_tab())
        elif fresh or self.tab in (MODELS, RECORD):
            self.sheet.redraw()
        self._keep_list_current()
        self.redraw_frame()
        self.bring_in_reviews()

    def cases_changed(self, before: CaseList) -> None:
        """A list that has only grown keeps the cursor on its case."""
        lead, leads = before.leads[self._rows.cursor] if before.leads else None, self.cases.leads
        same = (before.where, before.order) == (self.cases.where, self.cases.order)
        self._rows.reset(len(leads), leads.index(lead) if same and lead in leads else 0)
        self._arrange()
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        watch, on_cases = self.followed, self.tab == CASES and self._has_cases
        if action == "turn":
            return on_cases or (self.tab == RANKING and len(self._rankings) > 1) or self._on_live_page
        if action == "open":
            return bool(self.cases.leads) if self.tab == CASES else self.tab == MODELS or self._has_cases
        if action == "confirm_fix":
            return self.best_fix() is not None
        return self.can_steer(action) and {
            "find": on_cases,
            "filter": on_cases,
            "sort": on_cases or (self.tab == MODELS and not watch.status.live),
            "cases": self._has_cases,
            "blind": self._has_cases,
            "ask_again": self._has_cases,
            "fix": self._has_cases and not watch.status.imported,
            "tables": watch.results is not None,
            "method": watch.results is not None,
            "back": self.tab != MODELS,
        }.get(action, True)

    def action_numbered(self, index: int) -> None:
        super().action_numbered(index)
        if self.tab == CASES and self._listed_revision is None and self._has_cases:
            self._list(Where(flagged=self.followed.status.live or bool(self.followed.run.data.numbers("flagged"))))
        self._keep_list_current()
        self._arrange()

    def action_back(self) -> None:
        self.action_numbered(MODELS)

    def action_open(self) -> None:
        if self.tab == CASES:
            self._go_deeper(CaseScreen(self.followed, self.cases, self._rows.cursor))
        elif self._chosen:
            self._open_model(self._chosen)
        else:
            super().action_open()

    def action_cases(self) -> None:
        if self.tab != CASES:
            self._list((self.sheet.spot.where if self.sheet.spot else None) or Where())
            self.action_numbered(CASES)

    def action_turn(self, by: int) -> None:
        if self.tab == CASES:
            self.action_listing(0 if self._listing_place else 1)
        elif self.tab == RANKING:
            self.action_ranking(self._ranking_place + by)
        else:
            in_table = isinstance(self.sheet.key, ModelCursor)
            if spot := next(
                (each for each in self.sheet.block.spots if isinstance(each.key, ModelCursor) != in_table), None
            ):
                self.sheet.select(spot)

    def action_listing(self, index: int) -> None:
        """The cases whose answers changed, or all of them."""
        self._list(replace(self.cases.where, metric=None, differing=False, flagged=index == 0))

    def action_ranking(self, index: int) -> None:
        self._ranking_place = index % len(self._rankings)
        self.sheet.turn_to()

    def action_sort(self, order: str | None = None) -> None:
        if self.tab == CASES:
            super().action_sort()
        elif results := self.followed.results:
            orders = [*ORDERS[:2], *results.overview.rates]
            following = dict(pairwise(orders)).get(self._order, orders[0])
            self._order = order or following
            self.sheet.redraw()

    def action_method(self) -> None:
        if self.tab == RANKING and self._rankings:
            self.read("ranking › method", partial(_ranking_method, self._ranking_place))
        else:
            super().action_method()

    @task
    async def action_ask_again(self) -> None:
        if probe := await choose_probe(self, self.followed):
            self.app.push_screen(ProbeScreen(self.followed, probe, None))

    @property
    def _chosen(self) -> ModelCursor | None:
        chosen, results = self.sheet.key, self.followed.results
        return chosen if isinstance(chosen, ModelCursor) and results and chosen.model in results.rows else None

    @property
    def _has_cases(self) -> bool:
        return self.followed.results is not None and not self.followed.figures_only

    @property
    def _on_live_page(self) -> bool:
        return self.tab == MODELS and self.followed.status.live

    @property
    def _rankings(self) -> list[Ranking]:
        return self.followed.results.analysis.rankings if self.followed.results else []

    @property
    def _listing_place(self) -> int:
        return 0 if self.cases.where.flagged or self.cases.where.differing else 1

    def _leading_tab(self) -> int:
        """The page that answers the run's question."""
        results = self.followed.results
        if results and results.analysis.fixes:
            return CHANGES
        return RANKING if any(each.source == "table" for each in self._rankings) else MODELS

    def _age(self) -> None:
        if self._on_live_page and self.is_active:
            self.sheet.redraw()

    def _open_model(self, chosen: ModelCursor) -> None:
        if results := self.followed.results:
            models = [row.model for row in in_order(results.overview, self._order)]
            self._go_deeper(ModelScreen(self.followed, results, chosen, models))

    def _go_deeper(self, screen: ModelScreen | CaseScreen) -> None:
        self._deeper = screen
        self.app.push_screen(screen)

    def _list(self, where: Where) -> None:
        self._listed_revision = self.followed.status.revision
        self.look_up(where, self.cases.order)

    def _keep_list_current(self) -> None:
        """A live list grows, but a search is not run again unasked: it reads every text."""
        outdated = self._listed_revision not in (None, self.followed.status.revision)
        if self.tab == CASES and outdated and not (self.looking or self.cases.where.search):
            self._list(self.cases.where)

    def _arrange(self) -> None:
        """On the Cases page the list takes the keys, and a tall screen shows the case under it."""
        listing = self.tab == CASES and bool(self.cases.leads)
        tall = self.app.size.height >= TALL
        self._rows.display, self.sheet.display = listing, tall or not listing
        self._rows.styles.height = _LISTED_WHEN_TALL if tall else "1fr"
        self.set_focus(self._rows if listing else self.sheet)
        self.redraw_frame()

    def _row_moved(self) -> None:
        if self.tab == CASES:
            self.sheet.turn_to()
            self.redraw_frame()

    def _list_head(self, width: int) -> list[Text]:
        results, leads = self.followed.results, self.cases.leads
        which = choice_line(["Answers that changed", "All cases"], self._listing_place, "listing", width)
        said = filters.described(self.cases, results, leave_out=("changed",))
        place = f"{self._rows.cursor + 1:,} of {len(leads):,}" if leads else ""
        line = Text.assemble(which, "  ", (" · ".join(said), "dim"))
        counted = spread(line, Text("Looking…" if self.looking and not self.followed.status.live else place), width)
        return [counted, self._columns(width - 2).header() if leads else Text()]

    def _columns(self, width: int) -> PairColumns:
        return PairColumns.fitting(self.followed.results, width, ids=True)

    def _pair(self, place: int) -> list[Call]:
        return self.cases.pair(self.cases.variants(self.followed.run, place))

    def _draw_rows(self, rows: range, width: int) -> list[Text]:
        columns, pairs = self._columns(width), map(self._pair, rows)
        return [columns.row(calls, real_pairs.describe(calls, 0), self.followed.results) for calls in pairs]

    def _draw_preview(self, width: int) -> Block:
        if self.followed.figures_only:
            return Block(paragraph("This run was made from a table, so it has no responses to read.", width, "dim"))
        if not self.cases.leads:
            said = "No answer changed. Tab shows all cases." if self.cases.where == Where(flagged=True) else NO_CASES
            return Block([] if self.looking else paragraph(said, width))
        reading = CaseView(search=self.cases.where.search, prompt_lines=prompt_lines(self.app.size.height // 2))
        return Block([Text()]).followed_by(draw_case(self._pair(self._rows.cursor), reading, width))

    def _draw_ranking(self, results: RunResults, width: int) -> Block:
        if not (rankings := self._rankings):
            how = "Run `biastui -a standard` on the same models to rank them across five audits."
            return Block([*paragraph(NO_RANKING, width, "bold"), Text(), *paragraph(how, width)])
        place = self._ranking_place % len(rankings)
        page = draw_ranking(results, rankings[place], width)
        if len(rankings) == 1:
            return page
        titles = [results.overview.audits.get(each.audit, "Across audits") for each in rankings]
        return Block([choice_line(titles, place, "ranking", width)]).followed_by(page)


def _changes(results: RunResults | None) -> ChangesPart | None:
    return (fixes_part(results.analysis) or baseline_part(results.analysis)) if results else None


def _ranking_method(place: int, results: RunResults, width: int) -> Block:
    rankings = results.analysis.rankings
    return draw_ranking_method(results, rankings[place % len(rankings)], width) if rankings else Block()
