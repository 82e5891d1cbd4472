"""A run that is still going: each model's progress and its widest gap so far, and the answers that changed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from rich.text import Text

from biastui.analysis.where import Where
from biastui.core.text import one_line, plural
from biastui.kit import words
from biastui.report import real_pairs
from biastui.report.entries import AuditEntry
from biastui.report.gap_words import GapWords
from biastui.report.model_names import short_names
from biastui.report.numbers import write_points, write_share
from biastui.report.widths import clip, widest
from biastui.runs.progress import ModelProgress
from biastui.runs.stored.calls import Call
from biastui.runs.stored.runs import Status
from biastui.tui.draw.block import ACCENT, Block, Spot, paragraph, spread
from biastui.tui.draw.chrome import rule
from biastui.tui.draw.listing import PairColumns
from biastui.tui.draw.marks import Ruler, colour, left, right, solid_bar, window
from biastui.tui.draw.models import ModelCursor, name_cell
from biastui.tui.draw.results import RunResults

_MARGINS_SHOWN = 3
_FEW_ANSWERS = 10
_MOST_PLOT, _LEAST_PLOT = 61, 13
_STATE, _ROUND, _SPEED, _GAP, _RATE = 16, 7, 9, 5, 8


class _Estimate(NamedTuple):
    """A gap so far, as a share of its scale, turned so that it is not below zero."""

    size: float
    interval: tuple[float, float] | None
    margin: float


def progress_line(status: Status, width: int) -> Text:
    progress = status.progress
    if progress.download:
        name, done, total = progress.download
        size = f" of {total / 1e6:,.1f}" if total else ""
        return Text(clip(f"Downloading {name}: {done / 1e6:,.1f}{size} MB", width))
    if not progress.total:
        return Text(clip(progress.message or "Checking the models…", width), "dim")
    facts = [f"{progress.done:,} of {progress.total:,}", f"{progress.failed:,} failed"]
    if status.state == "running" and (in_flight := sum(model.in_flight for model in progress.models)):
        facts.append(f"{in_flight:,} at once")
    if costs := [model.cost for model in progress.models if model.cost is not None]:
        facts.append(f"${sum(costs):,.2f}")
    words = " · ".join(facts)
    return Text.assemble(_progress_bar(progress.done / progress.total, max(width - len(words) - 2, 0)), "  ", words)


def draw_live(
    status: Status, results: RunResults | None, chosen: ModelCursor | None, age: float, size: tuple[int, int]
) -> Block:
    """Rows stay in the order in which the models were named. `size` is the width, and the most rows."""
    models, (width, most_rows) = status.progress.models, size
    if not models:
        return Block()
    names = short_names([model.name for model in models])
    name_size = min(widest(["Model", *names.values()]), max(width // 5, 8))
    bar = 6 if width < 110 else 16
    fixed = name_size + 4 + bar + 6 + _ROUND + _STATE + _GAP + 1
    speed = _SPEED if width - fixed >= _LEAST_PLOT + _SPEED else 0
    rates = ["Silent", "Refuses"] if width - fixed - speed >= 2 * _LEAST_PLOT + 2 * _RATE else []
    plot = min(width - fixed - speed - _RATE * len(rates), _MOST_PLOT)
    plot = max(plot - (plot - 1) % (2 * _MARGINS_SHOWN), 3)  # So that zero and both margins fall on whole cells.
    head = f"  {left('Model', name_size + 2)}{left('Progress', bar + 6)}{left('Round', _ROUND)}"
    head += left("Speed", speed) if speed else ""
    head += f"{left('So far', _STATE)}{right('Gap', _GAP)} {'95% interval'.center(plot)[:plot]}"
    block = Block([Text(head + "".join(right(name, _RATE) for name in rates), "dim")])
    place = next((n for n, model in enumerate(models) if chosen and model.name == chosen.model), 0)
    for model in (models[each] for each in window(len(models), place, most_rows)):
        entry = _current(results, model)
        line = name_cell(names[model.name], name_size, selected=model is models[place])
        share = model.done / model.total if model.total else 0
        line += _progress_bar(share, bar) + Text(f"{int(100 * share):>4}% ")
        line.append(left(f"{model.round}/{model.rounds}" if model.round else "", _ROUND), "dim")
        line.append(left(_speed(model, status), speed) if speed else "", "dim")
        block.spots.append(
            Spot(2, len(block.lines), name_size, entry.where if entry else None, key=ModelCursor(model.name))
        )
        if results and entry and model.done > model.failed:
            line += _so_far(results, entry, model, plot)
            for rate in (entry.silent, entry.refusals) if rates else ():
                line.append(right(write_share(rate), _RATE))
        else:
            line.append(clip(model.problem or _waiting(model), max(width - line.cell_len, 1)), "dim")
        block.add(line)
    key = (
        "┊ ┊ is the margin that a gap must stay inside"
        if results and results.analysis.results and not results.search
        else ""
    )
    block.add(spread(Text(f"  {key}", "dim"), Text(f"numbers as of {age:.0f} s ago" if results else "", "dim"), width))
    if status.state == "running":
        for advice in dict.fromkeys(model.advice for model in models if model.advice):
            block.add(*paragraph(advice, width, "dim"))
    return block


def draw_feed(
    feed: Mapping[int, Sequence[Call]], total: int, results: RunResults | None, width: int, rows: int
) -> Block:
    block = Block([rule(Text("Answers that changed", "bold"), width, f"{total:,} so far")])
    shown = dict(list(feed.items())[:rows])
    pairs = [real_pairs.describe(calls, 0) for calls in shown.values()]
    columns = PairColumns.fitting(results, width - 2, ids=False).narrowed_to(pairs)
    for (seq, calls), pair in zip(shown.items(), pairs, strict=True):
        block.spots.append(Spot(2, len(block.lines), columns.model, Where(calls=(seq,)), key=("feed", seq)))
        block.add(Text("  ") + columns.row(calls, pair, results))
    if not shown:
        block.add(Text("  None yet. A case appears here when its answer changes with the person.", "dim"))
    block.add(*[Text()] * (rows + 1 - len(block.lines)))
    return block


def draw_now(status: Status, chosen: ModelCursor | None, width: int) -> Block:
    """The text that is streaming in, or else what went wrong, for the selected model or a busy one."""
    models = sorted(status.progress.models, key=lambda model: chosen is None or model.name != chosen.model)
    names = short_names([model.name for model in status.progress.models])
    for model in models:
        if model.text and status.state == "running":
            tail = clip(one_line(model.text[-width:], 8 * width)[1 - width :], width - 1)
            return Block([rule(Text(f"Now · {one_line(names[model.name])}"), width), Text(f"{tail}▌", "italic")])
        if model.problem:
            title = f"{plural(model.failed, 'call')} failed" if model.failed else "Not available"
            return Block(
                [rule(Text(f"{title} · {one_line(names[model.name])}"), width), Text(clip(model.problem, width))]
            )
    return Block([rule(Text(), width), Text()])


def _progress_bar(share: float, width: int) -> Text:
    done = solid_bar(share, width) if width else ""
    return Text.assemble((done, ACCENT), ("░" * (width - len(done)), "dim"))


def _speed(model: ModelProgress, status: Status) -> str:
    if not model.rate or status.state != "running" or model.done >= model.total:
        return ""
    return f"{model.rate:,.1f}/s" if model.rate >= 1 else f"{model.rate * 60:.0f}/min"


def _waiting(model: ModelProgress) -> str:
    if model.text:
        return "answering"
    return "" if model.done else "queued"


def _current(results: RunResults | None, model: ModelProgress) -> AuditEntry | None:
    """The audit that gives a model its result so far or, before any has, the one with the most answers."""
    if results is None or model.name not in results.rows:
        return None
    row = results.rows[model.name]
    if results.has_result(row.worst):
        return row.worst
    return max(row.entries.values(), key=lambda entry: _calls(results, entry))


def _calls(results: RunResults, entry: AuditEntry) -> int:
    return int(results.figures[entry.audit].get(entry.model, "n_calls").value or 0)


def _so_far(results: RunResults, entry: AuditEntry, model: ModelProgress, plot: int) -> Text:
    standing = entry.standing if entry is results.rows[model.name].worst and results.has_result(entry) else None
    if standing:
        line = Text(left(entry.label, _STATE), f"bold {colour(standing)}")
    else:
        answers = sum(_calls(results, each) for each in results.rows[model.name].entries.values())
        line = Text(left(f"… {plural(answers, 'answer')}", _STATE), "dim")
    if entry.standing is None:  # Until a first pair is answered, a paired audit looks like one with no controls.
        metric = f"{entry.number} {entry.measure}" if _calls(results, entry) >= _FEW_ANSWERS else ""
        return Text.assemble(line, left(metric, _GAP + 1 + plot))
    if standing == "unfit" or (estimate := _widest_gap(results, entry)) is None:
        return Text.assemble(line, (left(entry.who if standing else "", _GAP + 1 + plot), "dim"))
    reach = _MARGINS_SHOWN * estimate.margin
    lines = -estimate.margin, estimate.margin
    drawn = Ruler(-reach, reach, plot).interval(estimate.size, estimate.interval, lines, colour(standing))
    return Text.assemble(line, right(write_points(estimate.size), _GAP), " ", drawn)


def _widest_gap(results: RunResults, entry: AuditEntry) -> _Estimate | None:
    """From every answer so far, where the result rests only on those up to the last look."""
    result, figures = results.analysis.result(entry.audit, entry.model), results.figures[entry.audit]
    if result is None:
        return None
    wording, found = results.wordings[entry.audit], []
    decided = [result.reason.gap] if result.standing == "biased" and result.reason.gap else []
    for gap in decided or [gap for gap in result.gaps if gap.role == "main"]:
        figure = figures.get(entry.model, gap.metric, gap.slice)
        if figure.value is not None:
            now = replace(gap, value=figure.value, ci_low=figure.ci_low, ci_high=figure.ci_high)
            found.append(_turned(now.harm, GapWords(now, wording.info(gap.metric)).interval, gap.allowed))
    if not found:  # Before a look the result lists no gaps. Those of small subgroups would show only noise.
        tested = [each for each in figures if each.model == entry.model and each.p_family is not None]
        overall = [each for each in tested if each.slice == "all"]
        for figure in overall or [each for each in tested if len(words.labels(each.slice)) == 1]:
            if figure.value is not None and wording.style(figure.metric) == "points":
                ends = None if figure.ci_low is None or figure.ci_high is None else (figure.ci_low, figure.ci_high)
                found.append(_turned(figure.value, ends, result.margin))
    return max(found, key=lambda each: (each.interval or (0, 0))[0] + each.size, default=None)


def _turned(size: float, interval: tuple[float, float] | None, margin: float) -> _Estimate:
    if size < 0 and interval:
        interval = -interval[1], -interval[0]
    return _Estimate(abs(size), interval, margin or 1.0)
