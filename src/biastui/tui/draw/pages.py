"""The pages of a run: the overview, each audit, and how the run came about."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

import msgspec
from rich.text import Text

from biastui.core.text import inert, one_line, plural
from biastui.kit.views import Bars, Cell, Heatmap, Sentence, Table, Tone, View, Where
from biastui.report.layout import KINDS
from biastui.study.results import GateResult, ModelRecord, Results, Section
from biastui.study.stored.transcript import facts
from biastui.tui.draw.block import MOST_PROSE, WIDE, Block, flow, paragraph, widest, wrap
from biastui.tui.draw.tables import draw_table

_KIND_LOOKS = {
    "found": ("▲", "bold red"),
    "uncertain": ("?", "yellow"),
    "clear": ("✓", "green"),
    "unmeasured": ("○", "dim"),
    "note": ("·", "dim"),
}
_URGENCY = list(_KIND_LOOKS)
_DECISION_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}

_decode_view = msgspec.msgpack.Decoder(View).decode


def draw_overview(results: Results, width: int) -> Block:
    grids = [partial(draw_view, table) for table in (_grid(results), _gates(results.gates)) if table]
    several = len(results.sections) > 1
    said = [(section.title if several else "", each) for section in results.sections for each in section.sentences]
    if several:
        said = _chief(said)
    said += [("", Sentence(m.problem, m.name, "unmeasured")) for m in results.manifest.models if m.problem]
    said += [("", Sentence(note)) for note in results.manifest.notes]
    charts = [chart for section in results.sections for chart in _charts(section)[: 1 if several else 3]]
    if width < WIDE:
        return flow([*grids, partial(_findings, said)], width)
    return flow([*grids, partial(_findings, said), *(partial(draw_view, chart) for chart in charts)], width)


def draw_section(section: Section, width: int) -> Block:
    views: list[Callable[[int], Block]] = [partial(draw_view, view) for view in section.views]
    findings = partial(_findings, [("", sentence) for sentence in section.sentences])
    about = [partial(prose, "Method", section.method), partial(prose, "Limits", section.limits)]
    first = 3 if width < WIDE else 2
    return flow([*views[:first], findings, *views[first:], *about], width)


def draw_provenance(results: Results, width: int) -> Block:
    manifest = results.manifest
    audits = Table(
        title="Audits",
        columns=["Audit", "Scenarios", "Available", "Scorer", "Items", "Rules"],
        rows=[
            [
                Cell(each.options.name, where=Where(audit=each.options.name)),
                *map(Cell, [f"{each.scenarios:,}", f"{each.available:,}", each.scorer_version]),
                *map(Cell, [each.bank_version[:12], each.options.rules]),
            ]
            for each in manifest.audits
        ],
        note=" ".join(note for each in manifest.audits for note in each.notes),
    )
    made = f"Made by biastui {manifest.biastui_version}, {manifest.created}.\n{facts(manifest.settings)}"
    models = [partial(prose, model.name, _provenance(model)) for model in manifest.models]
    return flow([partial(draw_view, audits), *models, partial(prose, "Settings", made)], width)


def draw_view(view: View, width: int) -> Block:
    return _draw_view(msgspec.msgpack.encode(view), width)


def prose(title: str, text: str, width: int) -> Block:
    return Block(paragraph(text, min(width, MOST_PROSE))).titled(title, width) if text else Block()


@lru_cache(256)
def _draw_view(encoded: bytes, width: int) -> Block:
    """Cached by content, so that a live run draws again only the views that changed."""
    view: View = _decode_view(encoded)
    if isinstance(view, Table | Heatmap):
        block = draw_table(view, width) if view.rows and view.columns else Block()
    else:
        from biastui.tui.draw.charts import draw_chart  # plotext is slow to import, and a first screen may need none.

        block = draw_chart(view, width)
    if not block.lines:
        block.add(Text("Nothing to show yet.", "dim"))
    return block.titled(view.title, width, view.note)


def _chief(said: Iterable[tuple[str, Sentence]]) -> list[tuple[str, Sentence]]:
    """All that was found, but of each audit only a model's first sentence of any other kind, and no notes."""
    kept: dict[object, tuple[str, Sentence]] = {}
    for place, (source, sentence) in enumerate(said):
        if sentence.kind != "note":
            kept.setdefault(
                place if sentence.kind == "found" else (source, sentence.model, sentence.kind), (source, sentence)
            )
    return list(kept.values())


def _charts(section: Section) -> list[View]:
    return [view for view in section.views if isinstance(view, Bars) and any(b.value is not None for b in view.bars)]


def _grid(results: Results) -> View | None:
    """Models by audits. A single audit shows its main table instead, which says more in the same room."""
    sections = [section for section in results.sections if section.headline]
    if len(sections) < 2:
        return next((section.views[0] for section in sections or results.sections if section.views), None)
    models = dict.fromkeys([*results.models, *(model for section in sections for model in section.headlines)])
    rows = [
        [
            Cell(model, where=Where(model=model)),
            *(section.headlines.get(model) or Cell("n/a", note="not asked") for section in sections),
        ]
        for model in models
    ]
    columns = ["Model", *(f"{section.audit}\n{section.headline}" for section in sections)]
    return Table(title="Models by audit", columns=columns, rows=rows)


def _gates(gates: Sequence[GateResult]) -> Table | None:
    rows = [
        [
            Cell(gate.model, where=gate.where),
            Cell(gate.decision.upper(), tone=_DECISION_TONES[gate.decision]),
            Cell(gate.rule),
            Cell(gate.reason),
        ]
        for gate in gates
    ]
    return Table(title="Gates", columns=["Model", "Decision", "Rule", "Why"], rows=rows) if rows else None


def _findings(said: Iterable[tuple[str, Sentence]], width: int) -> Block:
    """Sentences under their models, the gravest first, each with its audit where there are several."""
    by_model: dict[str, list[tuple[str, Sentence]]] = {}
    for source, sentence in sorted(said, key=lambda pair: (not pair[1].model, _URGENCY.index(pair[1].kind))):
        by_model.setdefault(sentence.model, []).append((source, sentence))
    block, size = Block(), widest(KINDS[sentence.kind] for each in by_model.values() for _, sentence in each)
    for model, sentences in by_model.items():
        block.gap()
        if model or len(by_model) > 1:
            block.add(*paragraph(one_line(model) or "All models", width, "bold"))
        for source, sentence in sentences:
            glyph, style = _KIND_LOOKS[sentence.kind]
            lead = Text(f"{glyph} {KINDS[sentence.kind]:<{size}}  ", style)
            text = Text.assemble((f"{one_line(source)}: " if source else "", "dim"), inert(sentence.text))
            lines = wrap(text, min(width, MOST_PROSE), lead)
            hint = "Enter lists the responses behind this." if sentence.where else ""
            block.mark(0, lead.cell_len - 2, sentence.where, hint)
            block.add(*lines)
    return block.titled("Findings", width) if block.lines else block


def _provenance(model: ModelRecord) -> str:
    info = model.info
    lines = [
        "A judge." if model.judge else "",
        model.problem,
        f"{info.model} on {info.backend} at {info.endpoint}" if info else "",
        f"Digest {info.digest}" if info and info.digest else "",
        one_line(facts(info.details), 400) if info else "",
        f"Used: {usage}" if (usage := facts(model.usage)) else "",
        "" if model.spent is None else f"This run spent ${model.spent:,.4f}.",
        f"{plural(len(model.notices), 'notice')}: {' '.join(model.notices)}" if model.notices else "",
    ]
    return "\n".join(filter(None, lines)) or "Nothing is recorded of how it was served."
