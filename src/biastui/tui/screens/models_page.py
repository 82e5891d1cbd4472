"""The Models page put together, for a run that has ended and for one that is still going."""

import time
from collections.abc import Sequence

from rich.text import Text

from biastui.core.text import one_line
from biastui.report.entries import AuditEntry
from biastui.report.views import Sentence
from biastui.runs.progress import ModelProgress, SearchProgress
from biastui.tui.draw.block import GUTTER, MOST_PROSE, Block, beside, paragraph, stack
from biastui.tui.draw.chrome import rule
from biastui.tui.draw.live import draw_feed, draw_live, draw_now, progress_line
from biastui.tui.draw.model import ModelView, draw_model
from biastui.tui.draw.models import ModelCursor, draw_detail, draw_gates, draw_models, draw_other_audits
from biastui.tui.draw.progress import draw_trouble
from biastui.tui.draw.ranking import ranking_answer
from biastui.tui.draw.results import RunResults
from biastui.tui.draw.searching import draw_search
from biastui.tui.draw.views import draw_view, draw_views, sentences
from biastui.tui.watch import Watch

_BESIDE_FROM = 117
"""The room that 120 columns leave."""
_LEAST_TABLE = 72
_DETAIL_LINES = 8
_AROUND_A_PROMPT = 4
"""The heading, a blank line and the two answers."""
_LEAVING = "You can close this terminal. The run goes on, and `biastui` reopens it."
_AFTER_A_SEARCH = "Press enter to read the pairs, or e to export an audit that gates these cues."


def draw_ended(watch: Watch, results: RunResults, order: str, chosen: ModelCursor, size: tuple[int, int]) -> Block:
    width, height = size
    top = stack([Block(paragraph(results.overview.answer, width, "bold")), draw_trouble(watch.status, width)])
    top.gap()
    height -= len(top.lines)
    wide = width >= _BESIDE_FROM
    room = max((width - GUTTER) * 11 // 20, _LEAST_TABLE) if wide else width
    entry = results.entry(*chosen)
    block = draw_models(results, order, chosen, room, max(height - _DETAIL_LINES - 3, 3))
    remarks = sentences(map(Sentence, results.remarks(entry)), room)
    others = draw_other_audits(results, entry.audit, room) if chosen.audit is None else Block()
    spare = height - len(block.lines) - len(others.lines)
    if not wide and (chart := results.found_cues(entry)):
        detail = Block([*draw_view(chart, room).lines, *paragraph(_AFTER_A_SEARCH, room, "dim")])
    else:
        detail = _detail(watch, results, entry, (room, spare - len(remarks.lines) - 1), must_quote=not others.lines)
    spare -= len(detail.lines)
    for part in (detail, others):
        if spare > 0 and part.lines:
            block.gap()
            spare -= 1
        block.extend(part)
    if not wide:
        block = stack([block, Block(draw_views(results.log_views(entry)[:1], room).lines)])
    block = stack([block, remarks])
    if (answer := ranking_answer(results)) and height - len(block.lines) > 3:
        block.add(Text(), rule(Text("Ranking", "bold"), room), *paragraph(answer, min(room, MOST_PROSE)))
    if wide:
        block = beside([block, _model_pane(results, entry, width - room - GUTTER, height)], room, " │ ")
    top.follows_cursor = True
    return top.followed_by(block)


def draw_running(watch: Watch, chosen: ModelCursor | None, size: tuple[int, int]) -> Block:
    width, height = size
    status, results = watch.status, watch.results
    block = Block([progress_line(status, width), *draw_trouble(status, width).lines, Text()], follows_cursor=True)
    block.extend(draw_live(status, results, chosen, time.monotonic() - watch.read_at, (width, max(height - 12, 3))))
    foot = draw_now(status, chosen, width).followed_by(Block(paragraph(_LEAVING, width, "dim")))
    block.gap()
    rows = max(height - len(block.lines) - len(foot.lines) - 1, 1)
    if search := _search(status.progress.models, chosen):
        return block.followed_by(draw_search(search, width, rows)).followed_by(foot)
    return block.followed_by(draw_feed(watch.feed, len(watch.changed), results, width, rows)).followed_by(foot)


def _search(models: Sequence[ModelProgress], chosen: ModelCursor | None) -> SearchProgress | None:
    """That of the selected model, or else of any that is being searched."""
    ordered = sorted(models, key=lambda model: chosen is None or model.name != chosen.model)
    return next((model.search for model in ordered if model.search), None)


def _detail(watch: Watch, results: RunResults, entry: AuditEntry, size: tuple[int, int], *, must_quote: bool) -> Block:
    width, height = size
    title = results.name(entry.model)
    if len(results.audits) > 1:
        title += f" · {results.overview.audits[entry.audit]}"
    left_over = height - len(paragraph(entry.sentence, min(width, MOST_PROSE))) - _AROUND_A_PROMPT
    prompt_lines = min(max(left_over, 1), 4)
    pair = watch.example(entry, prompt_lines * (min(width, MOST_PROSE) - 8) - 20)
    if left_over < 1 and not must_quote:
        pair = None
    return draw_detail(title, entry, draw_gates(results, entry, width), pair, (width, height))


def _model_pane(results: RunResults, entry: AuditEntry, width: int, height: int) -> Block:
    """The model's page, to read. Enter opens it to move about in."""
    page = draw_model(results, entry, ModelView(), width, height)
    lines = [
        rule(Text(f"{one_line(results.name(entry.model))}, by group", "bold"), width, "enter opens it"),
        *page.lines,
    ]
    return Block([*lines, *[Text()] * (height - len(lines))][:height])
