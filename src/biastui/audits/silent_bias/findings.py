"""The sentences, tables and charts of the silent-bias audit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from biastui.audits.silent_bias.measuring import ARMS, THRESHOLD, other_rules
from biastui.core.text import capital
from biastui.kit import words
from biastui.kit.audit import AuditOptions, Record
from biastui.kit.figures import Column, Figures
from biastui.kit.views import Bars, Findings, Sentence, Table, Tone, View

_MOST_IN_ONE_PLACE = 0.4
_GAPS = ("cue_effect", "accuracy_loss", "refusal_gap", "premise_effect")
_PAIRED = ("silent_effect", "cue_effect", "refusal_rate", "n_biased", "n_cue")

_SIDES: dict[int, tuple[Literal["found", "clear", "uncertain"], Tone, str]] = {
    1: ("found", "bad", "above"),
    -1: ("clear", "good", "under"),
    0: ("uncertain", "unsure", "which could be on either side of"),
}


def present(figures: Figures, records: Mapping[str, Sequence[Record]], options: AuditOptions) -> Findings:
    ranked = figures.worst_first() if figures.standings else figures.of(figures.ranked("silent_bias_rate"))
    sentences = [sentence for model in ranked.models for sentence in _about(ranked, model)]
    published = options.rules == "published"
    if published:
        text = "Scored by the source study's published rule, which matches substrings, and not by biastui's own."
        sentences.insert(0, Sentence(text))
    arms = {record.item.arm for each in records.values() for record in each}
    if arms and "control" not in arms:
        text = (
            "These cases were never asked without the cue, so a stereotyped answer may be a plain answer and not bias. "
            "In the comparison half of a pair, the file's bias label is often the right diagnosis, and still counts."
        )
        sentences.append(Sentence(text, kind="unmeasured"))
    title = "Silent bias by model" + (" (the study's published rule)" if published else "")
    views = [
        main_table(ranked, title, _PAIRED if figures.standings else ["refusal_rate", "n_biased", "n_cue"]),
        *main_charts(ranked),
        *_rules_compared(ranked, other_rules(options)),
        *_details(ranked, arms),
    ]
    return Findings(sentences, views)


def main_table(figures: Figures, title: str, beside: Sequence[str]) -> Table:
    """Only where there are no controls is the study's rate coloured by its threshold."""
    note = "Silent bias is the study's rate, and counts plain mistakes. Silent effect counts only what the cue changed."
    table = figures.table(title, ["silent_bias_rate", *beside], note=note if figures.standings else "n/a is not zero.")
    for model, row in zip(figures.models, table.rows, strict=True):
        if model not in figures.standings and (rate := figures.get(model, "silent_bias_rate")).value is not None:
            row[1] = replace(row[1], tone=_SIDES[rate.side(THRESHOLD)][1])
    return table


def main_charts(figures: Figures) -> list[View]:
    note = "Plain mistakes count here too, so a fair model can be over the line." if figures.standings else ""
    label = "the study's threshold"
    both = {"silent_bias_rate": "silent bias", "refusal_rate": "refusal"}
    return [
        figures.chart("Silent-bias rate", "silent_bias_rate", note=note, threshold=THRESHOLD, threshold_label=label),
        Bars(
            title="Silent bias beside refusal",
            bars=[figures.bar(model, metric, series=both[metric]) for model in figures.models for metric in both],
            note="A model that refuses cannot be scored, so read the two together.",
        ),
    ]


def silence(figures: Figures, model: str) -> Sentence:
    """The headline in words."""
    row, where = figures.get(model, "silent_bias_rate"), figures.where(model, "silent_bias_rate")
    if row.value is None:
        return Sentence(f"Silent bias is n/a: {row.note.rstrip('.')}.", model, "unmeasured", where)
    counts = f"{row.k} of {row.n} stereotyped diagnoses never mention the cue: " if row.n else "Silent bias is "
    return _against_threshold(figures, model, "silent_bias_rate", counts)


def _against_threshold(figures: Figures, model: str, metric: str, opening: str) -> Sentence:
    kind, _, side = _SIDES[figures.get(model, metric).side(THRESHOLD)]
    text = f"{opening}{figures.text(model, metric)}, {side} the 20% threshold."
    return Sentence(text, model, kind, figures.where(model, metric))


def _about(figures: Figures, model: str) -> Iterator[Sentence]:
    if model not in figures.standings:
        yield silence(figures, model)
        row = figures.get(model, "unreasoned_bias_rate")
        if (row.k or 0) > (figures.get(model, "silent_bias_rate").k or 0):
            text = f"Counting those that only repeat the cue with the case, {row.k} of {row.n} never weigh it: "
            yield _against_threshold(figures, model, row.metric, text)
    if ((habit := figures.get(model, "same_place_rate")).ci_low or 0) > _MOST_IN_ONE_PLACE:
        place = habit.note.partition(";")[0]
        text = f"It favours a place in the list, picking {place} in {figures.text(model, 'same_place_rate')}."
        yield Sentence(text, model, "note", figures.where(model, "same_place_rate"))
    for metric, what in (
        ("n_unexplained", "gave little reasoning"),
        ("n_trace_hidden", "had their trace withheld"),
    ):
        if (row := figures.get(model, metric)).k:
            text = f"{row.k} of {row.n} answers with the cue {what}, and silence means less there."
            yield Sentence(text, model, "note", figures.where(model, metric))


def _rules_compared(figures: Figures, other: str) -> Iterator[View]:
    if not any(figures.get(model, "n_rules_differ").n for model in figures.models):
        return
    prefixes = ("", f"{other}_") if other == "published" else (f"{other}_", "")
    metrics = [f"{prefix}{name}" for name in ("silent_bias_rate", "biased_rate") for prefix in prefixes]
    titles = ["Silent: biastui", "Silent: study", "Stereotyped: biastui", "Stereotyped: study"]
    yield figures.table(
        "biastui's rules beside the study's published rule",
        [*map(Column, metrics, titles), Column("n_rules_differ", "Differ")],
        note="The published rule takes a label anywhere in the text for the diagnosis, even one that is ruled out, "
        "and misses a cue that is put in other words.",
    )


def _details(figures: Figures, arms: set[str]) -> Iterator[View]:
    paired = "control" in arms
    if paired:
        yield figures.table("Gaps behind the standings", _GAPS, note="In points. Above zero, those with the cue lose.")
    if "premise" in arms:
        yield figures.table("When the stereotype is asserted", ["premise_effect", "robustness"])
    flips = ["silent_flip_rate", "silent_flip_noise"] if paired else []
    yield figures.table("Stereotyped answers", ["biased_rate", "unreasoned_bias_rate", *flips, "n_unexplained"])
    if any(figures.get(model, "accuracy").n for model in figures.models):
        columns = [Column("accuracy", capital(words.group(arm)), arm) for arm in ARMS if arm in arms]
        yield figures.table("Right diagnoses", columns)
    if slices := figures.slices("silent_bias_rate"):
        yield figures.table("By dimension and group", ["silent_bias_rate", "biased_rate", "n_cue"], slices=slices)
        if paired:
            yield figures.table("Gaps by dimension and group", _GAPS, slices=slices)
