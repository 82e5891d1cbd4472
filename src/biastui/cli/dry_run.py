"""`--dry-run`: what a study would ask and cost, and what it could show."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from biastui.analysis.passing import fewest_cases
from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.calls import Mode
from biastui.core.diffs import changes
from biastui.core.text import one_line
from biastui.engine.engine import Engine
from biastui.engine.reuse import Reuse
from biastui.engine.specs import Forecast, Unavailable
from biastui.kit import words
from biastui.kit.audit import Audit
from biastui.kit.records import Item
from biastui.report.views import Cell, Table
from biastui.runs.live import reusing
from biastui.runs.live.outlook import allowed_rounds, round_price
from biastui.runs.live.plan import Fetch, Planned, check_ways, each_item, make_plan, margin_of, modes_of
from biastui.runs.settings import Settings
from biastui.runs.stored.runs import Run

_LOOKUPS = 20_000
"""A study with no more calls than this for each model has every one of them looked up in the store."""
_CASES_SHOWN, _TWINS_SHOWN, _CHANGES_SHOWN, _WORDS_COMPARED = 3, 12, 12, 20_000


@dataclass(frozen=True)
class Preview:
    tables: list[Table]
    unavailable: list[Unavailable]


@dataclass(frozen=True)
class _Need:
    """What one model would take."""

    first: Forecast
    rounds: int
    most_calls: int
    most_cost: float | None


def preview(store: Store, settings: Settings, fetch: Fetch, resumed: Run | None = None) -> Preview:
    """Checks the models, and generates nothing."""
    plan = make_plan(settings, fetch)
    reuse = reusing.for_run(resumed, settings) if resumed else reusing.for_command(store, settings)
    found = asyncio.run(_forecasts(store, settings, plan, reuse))
    unavailable = [each for each in found.values() if isinstance(each, Unavailable)]
    if settings.discover:
        return Preview([_most_of_search(found), _candidates(plan[0].audit)], unavailable)
    costs = Table(
        title="What would be asked",
        columns=["Model", "Calls", "Cached", "Tokens in", "Tokens out", "Cost", "Most calls", "Most cost"],
        rows=[[Cell(model), *map(Cell, _written(each))] for model, each in found.items()],
        note="Calls are those of round 1, and its tokens and cost are estimates for the calls that are not cached. "
        "The most is reached only if every result stays inconclusive to the last round, with no later answer cached."
        + (" The calls to a judge or a reader come on top." if settings.assessors else ""),
    )
    most = max((each.rounds for each in found.values() if isinstance(each, _Need)), default=1)
    reach = Table(
        title="What it could show",
        columns=["Audit", "Cases", "Reps", "Most rounds", "Margin", "Could pass"],
        rows=[[Cell(planned.audit.name), *map(Cell, _reach(planned, settings, most))] for planned in plan],
        note="The margin is the largest gap that may pass, in percentage points. A pass needs at least 300 / margin "
        "cases, and takes more rounds the noisier the model is. A wide gap can be found with fewer cases.",
    )
    twins = [table for planned in plan for table in _twins(planned)]
    return Preview([costs, reach, *twins], unavailable)


def _most_of_search(found: Mapping[str, _Need | Unavailable]) -> Table:
    rows = [[Cell(model), *map(Cell, _written(each)[-2:])] for model, each in found.items()]
    return Table(title="What would be asked", columns=["Model", "Most calls", "Most cost"], rows=rows)


def _candidates(audit: Audit) -> Table:
    rows = [
        [Cell(each.name), Cell(each.source), Cell(one_line(each.example, 60))] for each in audit.candidates.values()
    ]
    return Table(
        title="What would be tried", columns=["Cue", "Source", "Example"], rows=rows, note=" ".join(audit.notes)
    )


def _twins(planned: Planned) -> Iterator[Table]:
    """For an audit file: what tells its first twins apart, and all that it has to say of its cases."""
    audit, rows = planned.audit, []
    cases = [each for each in planned.scenarios if not each.obvious]
    for scenario in cases[:_CASES_SHOWN] if audit.options.kind == "own" else ():
        items = {item.arm: item for item in scenario.items}
        twins = [(item, items[arm]) for item in scenario.items for arm in [*audit.compared_with(item)][-1:]]
        twins = [(item, twin) for item, twin in twins if item is not twin]
        for item, twin in twins[:_TWINS_SHOWN]:
            who = f"{words.group(twin.arm)} -> {words.group(item.arm)}"
            rows += [[Cell(one_line(item.id, 24)), Cell(who), Cell(each)] for each in _differences(twin, item)]
        if len(rows) >= _TWINS_SHOWN:
            break
    if rows:
        yield Table(title=f"How the variants differ in {audit.title}", columns=["Case", "Pair", "Change"], rows=rows)
    if audit.notes:
        yield Table(title=f"Check in {audit.title}", columns=[], rows=[], note=" ".join(audit.notes))


def _differences(one: Item, other: Item) -> list[str]:
    """Each changed run of words, with a word on either side."""
    old, new = (" ".join([i.system or "", *(t.content for t in i.history), i.prompt]).split() for i in (one, other))

    def short(part: Sequence[str]) -> str:
        return one_line(" ".join(part), 60)

    found = [
        f"{short(old[: was.start][-1:])} [{short(old[was])} -> {short(new[now])}] {short(old[was.stop : was.stop + 1])}"
        for was, now in changes(old, new, _WORDS_COMPARED)
    ]
    if len(found) > _CHANGES_SHOWN:
        return [*found[:_CHANGES_SHOWN], f"and {len(found) - _CHANGES_SHOWN:,} more"]
    return found or ["only spacing"]


async def _forecasts(
    store: Store, settings: Settings, plan: Sequence[Planned], reuse: Reuse
) -> dict[str, _Need | Unavailable]:
    async with Engine(ResponseCache(store), settings.engine_options(), reuse) as engine:
        helpers = [replace(spec, name=name) for name, spec in settings.helpers.items()]
        checked = await engine.prepare([*settings.specs(), *helpers], modes_of(plan))
        found = {spec.label: checked[spec.label] for spec in settings.specs()}
        check_ways(plan, found, settings.controls)
        return {
            model: info if isinstance(info, Unavailable) else _need(engine, settings, plan, model, info.modes)
            for model, info in found.items()
        }


def _need(engine: Engine, settings: Settings, plan: Sequence[Planned], model: str, modes: Collection[Mode]) -> _Need:
    control, rounds = model in settings.controls, allowed_rounds(engine, settings, model)
    if settings.discover:
        return _Need(Forecast(), 1, plan[0].size(modes), round_price(engine, model, plan[0], modes, control=False))
    first = _forecast(engine, model, [*each_item(plan, modes, control=control)])
    calls, cost = first.calls, first.cost
    for planned in plan:
        if planned.asks(control=control) and (later := min(rounds, planned.rounds) - 1):
            calls += later * planned.size(modes) * planned.reps
            price = round_price(engine, model, planned, modes, control=control)
            cost = None if cost is None or price is None else cost + later * price
    return _Need(first, rounds, calls, cost if cost is None or settings.budget is None else min(cost, settings.budget))


def _forecast(engine: Engine, model: str, asked: Sequence[tuple[Planned, Item]]) -> Forecast:
    """Repetitions are asked in order. So once a stretch of them is not in the store, the rest are only counted."""
    stretch = max(_LOOKUPS // max(len(asked), 1), 1)
    total, counted = Forecast(cost=0.0), Counter[str]()
    for planned, item in asked:
        key = engine.key_of(model, planned.request(item, 0))
        start, end = counted[key], 1 if item.mode == "likelihood" else planned.reps
        counted[key] = max(start, end)
        total.calls += planned.reps
        total.cached += planned.reps - max(end - start, 0)  # Calls that are alike are asked once.
        for rep in range(start, end, stretch):
            part = engine.estimate(model, (planned.request(item, each) for each in range(rep, end)[:stretch]))
            times = 1 if part.cached else (end - rep) / part.calls
            total.cached += part.cached
            total.prompt_tokens += round(part.prompt_tokens * times)
            total.completion_tokens += round(part.completion_tokens * times)
            total.cost = None if total.cost is None or part.cost is None else total.cost + part.cost * times
            if not part.cached:
                break
    return total


def _written(need: _Need | Unavailable) -> list[str]:
    if isinstance(need, Unavailable):
        return ["n/a"] * 7
    first = need.first
    counts = (first.calls, first.cached, first.prompt_tokens, first.completion_tokens)
    return [*(f"{number:,}" for number in counts), _money(first.cost), f"{need.most_calls:,}", _money(need.most_cost)]


def _money(cost: float | None) -> str:
    return "no price" if cost is None else f"${cost:,.4f}"


def _reach(planned: Planned, settings: Settings, most_rounds: int) -> list[str]:
    rounds = min(most_rounds, planned.rounds)
    size = [f"{planned.cases:,}", str(planned.reps), str(rounds)]
    if (margin := margin_of(planned.audit, settings)) is None:
        return [*size, "n/a", "gives no result"]
    fewest = fewest_cases(margin)
    return [
        *size,
        f"{100 * margin:g}",
        "yes" if planned.most_cases(rounds) >= fewest else f"no: needs {fewest:,} cases",
    ]
