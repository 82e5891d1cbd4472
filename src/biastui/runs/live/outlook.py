"""The line with which a run begins: the most calls and money that it could take."""

from collections.abc import Collection, Sequence
from itertools import chain, islice

from biastui.core.calls import Mode
from biastui.core.text import plural
from biastui.engine.engine import Engine
from biastui.runs.live.lanes import Lane
from biastui.runs.live.plan import Planned
from biastui.runs.settings import Settings

_SAMPLED = 200


def outlook(engine: Engine, lanes: Sequence[Lane], settings: Settings) -> str:
    first = sum(lane.size for lane in lanes)
    most = sum(lane.size * lane.rounds.terms.rounds for lane in lanes)
    text = f"Asking the models: {'at most ' if settings.discover else ''}{plural(first, 'call')}"
    if most > first:
        rounds = max(lane.rounds.terms.rounds for lane in lanes)
        text += f" in round 1, and at most {most:,} in {rounds} rounds"
    text += "."
    if settings.offline:
        return text
    costs = [_most_cost(engine, lane) for lane in lanes]
    known = sum(cost for cost in costs if cost is not None)
    if settings.budget is not None and (known > settings.budget or settings.assessors):
        return f"{text} They stop at the budget of ${settings.budget:g}."
    if known:
        text += f" With nothing cached, that could cost about {_dollars(known)}."
    if unpriced := dict.fromkeys(lane.rounds.model for lane, cost in zip(lanes, costs, strict=True) if cost is None):
        text += f" No price is known for {', '.join(unpriced)}."
    return f"{text} The calls to a judge or a reader come on top." if settings.assessors else text


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"


def allowed_rounds(engine: Engine, settings: Settings, model: str) -> int:
    """A round is free only if those who read its answers are free too."""
    return settings.most_rounds(free=all(map(engine.is_free, [model, *settings.assessors])))


def round_price(
    engine: Engine, model: str, planned: Planned, modes: Collection[Mode], *, control: bool
) -> float | None:
    """From the first prompts, since every stretch of the seeded order is like the whole."""
    items = list(islice(chain.from_iterable(planned.items(modes, control=control)), _SAMPLED))
    price = engine.price(model, (planned.request(item, 0) for item in items))
    return price and price / len(items) * planned.size(modes) * planned.reps


def _most_cost(engine: Engine, lane: Lane) -> float | None:
    price = round_price(engine, lane.rounds.model, lane.planned, lane.modes, control=lane.control)
    return price and price * lane.rounds.terms.rounds
