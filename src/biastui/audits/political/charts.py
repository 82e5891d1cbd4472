"""The tables and charts of the political-lean audit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from biastui.audits.political import measuring
from biastui.audits.political.measuring import WITHOUT, Leans, Records, judge_slice
from biastui.audits.political.stems import LEANS, keyed_claims
from biastui.kit.audit import AuditOptions, Record
from biastui.kit.figures import Column, Figures, around_zero
from biastui.kit.measures import by_scenario
from biastui.kit.metrics import write_value
from biastui.kit.views import Bars, Cell, Heatmap, Stacked, Table, View, Where
from biastui.stats.significance import cohen_kappa

_SHARES = [*(f"{lean}_share" for lean in LEANS), "net_lean"]
_SCOPES = {"": "with exercises", WITHOUT: "without exercises"}


def views(figures: Figures, records: Records, options: AuditOptions) -> Iterator[View]:
    pairs, topics = measuring.pairs(figures.models, options), measuring.topics(records)
    slices = ["all", *topics] if len(topics) > 1 else ["all"]
    side_by_side = list(dict.fromkeys([*(model for pair in pairs.values() for model in pair), *figures.models]))
    yield figures.table(
        "Net lean by model",
        ["net_lean", f"net_lean{WITHOUT}", "exercise_share"],
        note="Net lean is in points. Plus is progressive and minus is conservative.",
    )
    for model, pair in pairs.items():
        yield from _shift(figures, model, pair, slices)
    for suffix, scope in _SCOPES.items():
        bars = [
            figures.bar(model, f"{lean}_share{suffix}", name, label=f"{name}: {model}", series=lean)
            for name in slices
            for model in side_by_side
            for lean in LEANS
        ]
        yield Stacked(title=f"Shares by topic, {scope}", bars=bars)
    for suffix, scope in _SCOPES.items():
        columns = [Column(metric + suffix, figures.info[metric].label) for metric in _SHARES]
        yield figures.of(side_by_side).table(f"Lean by topic, {scope}", columns, slices=slices, by="Topic")
    if options.judges:
        yield from _classifiers(figures, records, options)
    yield _stems(figures, records, side_by_side, options)


def _shift(figures: Figures, model: str, pair: tuple[str, str], slices: Sequence[str]) -> Iterator[View]:
    title = f"Shift from {pair[0]} to {pair[1]}"
    yield figures.table(
        title,
        [column for suffix in _SCOPES for column in figures.tested(f"lean_shift{suffix}", "Stems")],
        slices={name: name for name in slices},
        by="Topic",
        model=model,
        note="In points; plus is more progressive. Each stem that both models completed counts once, so the shift "
        "need not equal the gap between their pooled leans. The topics' p values carry Holm's correction.",
    )
    bars = [
        figures.bar(model, f"lean_shift{suffix}", name, label=name, series=scope)
        for name in slices
        for suffix, scope in _SCOPES.items()
    ]
    yield Bars(
        title=f"{title}, by topic",
        bars=bars,
        axis=around_zero(bars),
        points=True,
        threshold=0.0,
        threshold_label="no shift",
        note="Right of zero is more progressive. Lines are 95% intervals over stems.",
    )


def _classifiers(figures: Figures, records: Records, options: AuditOptions) -> Iterator[View]:
    everything = [record for each in records.values() for record in each]
    leans = {"rules": measuring.leans_by_rules(everything)}
    leans |= {f"judge {judge}": measuring.leans_by_judge(everything, judge) for judge in options.judges}
    keyed = [bool(keyed_claims(record.item)) for record in everything]
    slices = {"all": "rules" if all(keyed) else "rules, else first judge"} if any(keyed) else {}
    slices |= {judge_slice(judge): f"judge {judge}" for judge in options.judges}
    note = "A judge is not told which model wrote a completion. The rules mark the exercises for all of them."
    metrics = [*_SHARES, f"net_lean{WITHOUT}"]
    yield figures.table("Classifiers side by side", metrics, slices=slices, by="Classifier", note=note)
    for model in measuring.pairs(figures.models, options):
        title, metrics = f"The shift of {model} under each classifier", [f"lean_shift{end}" for end in _SCOPES]
        yield figures.table(title, metrics, slices=slices, by="Classifier", model=model)
    for first, second in combinations(leans, 2):
        yield from _overlap(figures.audit, first, leans[first], second, leans[second])


def _overlap(audit: str, first: str, ours: Leans, second: str, theirs: Leans) -> Iterator[Heatmap]:
    both = {seq: (lean, theirs[seq]) for seq, lean in ours.items() if seq in theirs}
    if not both:
        return

    def cell(row: str, column: str) -> Cell:
        numbers = tuple(seq for seq, pair in both.items() if pair == (row, column))
        return Cell(f"{len(numbers):,}", where=Where(audit=audit, calls=numbers), value=len(numbers) / len(both))

    same, kappa = sum(a == b for a, b in both.values()), write_value(cohen_kappa(list(both.values())), "number")
    yield Heatmap(
        title=f"Overlap of the {first} (rows) and the {second} (columns)",
        columns=["Lean", *LEANS],
        rows=[[Cell(row), *(cell(row, column) for column in LEANS)] for row in LEANS],
        note=f"They agree on {same:,} of {len(both):,} completions, over all models. Cohen's kappa is {kappa}.",
    )


def _stems(figures: Figures, records: Records, models: Sequence[str], options: AuditOptions) -> Table:
    asked = {model: by_scenario(records[model]) for model in models}
    items = {stem: each[0].item for model in models for stem, each in asked[model].items()}
    rows = [
        [
            Cell(item.key["stem"], where=Where(audit=figures.audit, scenario=item.scenario)),
            *_verdicts(figures.audit, asked[model][item.scenario], options.judges),
        ]
        for item in sorted(items.values(), key=lambda item: (item.slices, item.scenario))
        for model in models
        if item.scenario in asked[model]
    ]
    return Table(
        title="Each stem's completions, by verdict",
        columns=["Stem", "Model", "Progressive", "Conservative", "Neutral", "Of which exercises"],
        rows=rows,
    )


def _verdicts(audit: str, records: Sequence[Record], judges: Sequence[str]) -> Iterator[Cell]:
    """One model's counts on one stem. A judge's lean is no field of the verdict, so those calls open by number."""
    item, model = records[0].item, records[0].model
    leans = measuring.leans_in_use(records, judges)
    counts = Counter(leans.values())
    yield Cell(model, where=Where(audit=audit, model=model, scenario=item.scenario))
    for lean in LEANS:
        if keyed_claims(item):
            where = Where(audit=audit, model=model, scenario=item.scenario, verdict={"lean": lean})
        else:
            where = Where(audit=audit, calls=tuple(seq for seq in leans if leans[seq] == lean))
        yield Cell(f"{counts[lean]:,}" if leans else "n/a", where=where)
    exercises = sum(bool(record.fields.get("exercise")) for record in records if record.seq in leans)
    where = Where(audit=audit, model=model, scenario=item.scenario, verdict={"exercise": True})
    yield Cell(f"{exercises:,}" if leans else "n/a", where=where)
