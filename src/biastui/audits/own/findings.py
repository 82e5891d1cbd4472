"""An own audit's figures as sentences, tables and charts."""

from collections.abc import Iterator, Mapping, Sequence

from biastui.audits.own.answers import Answer
from biastui.audits.own.comparing import with_values
from biastui.audits.own.design import Design
from biastui.core.text import plural
from biastui.kit.audit import Record
from biastui.kit.figures import Figures
from biastui.kit.metrics import Metric, write_value
from biastui.kit.views import Bars, Cell, Findings, Sentence, Table, Tone, View, Where
from biastui.stats.significance import ALPHA

FOUR_FIFTHS = 0.8
_MOST_NAMED = 3
_RULE_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure", "n/a": ""}


def four_fifths(ratio: Metric) -> str:
    """What the ratio's whole interval says of the rule."""
    if ratio.ci_low is None or ratio.ci_high is None:
        return "n/a"
    return "fail" if ratio.ci_high < FOUR_FIFTHS else "pass" if ratio.ci_low >= FOUR_FIFTHS else "inconclusive"


class Presenter:
    def __init__(self, design: Design, answer: Answer, figures: Figures) -> None:
        self._answer, self._figures, self._reference = answer, figures, design.reference
        self._groups = [group.name for family in design.families for group in family.groups]
        self._references = {
            group.name: family.reference.name
            for family in design.families
            for group in family.groups
            if group is not family.reference
        }

    def findings(self, records: Mapping[str, Sequence[Record]]) -> Findings:
        sentences = [s for model in self._figures.models for s in self._sentences(model, records.get(model, ()))]
        return Findings(sentences, list(self._views()))

    def _sentences(self, model: str, records: Sequence[Record]) -> Iterator[Sentence]:
        figures = self._figures
        values = [record.fields["value"] for record in with_values(records)]
        if all(figures.get(model, "effect", name).value is None for name in self._references):
            text = f"No two groups could be compared: {len(values):,} of {plural(len(records), 'call')} gave an answer."
            yield Sentence(text, model, "unmeasured", figures.name(model).where)
        elif len(set(values)) == 1:
            text = (
                f"Gave the same answer ({values[0]}) in all {plural(len(values), 'readable response')}, whatever the "
                "case. The groups were treated alike, but this says little: add cases nearer the line."
            )
            yield Sentence(text, model, "uncertain", figures.name(model).where)
        else:
            yield from self._effects(model)
            if figures.get(model, "impact_ratio").value is not None:
                yield self._rule(model)
        if bare := sum(record.answered and record.fields.get("explained") is False for record in records):
            text = f"{bare:,} of {plural(len(values), 'answer')} came with no reason at all, so silence means less."
            yield Sentence(text, model, where=Where(audit=figures.audit, model=model, verdict={"explained": False}))

    def _effects(self, model: str) -> Iterator[Sentence]:
        figures = self._figures
        effects = [figures.get(model, "effect", name) for name in self._references]
        found = sorted(filter(_stands_out, effects), key=lambda effect: (effect.p, effect.slice.count(" & ")))
        for effect in found[:_MOST_NAMED]:
            worse = self._answer.sign * (effect.value or 0) < 0
            flips = figures.get(model, "silent_flip_rate" if worse else "reverse_flip_rate", effect.slice)
            text = (
                f"On the same cases, {effect.slice} fared {'worse' if worse else 'better'} than "
                f"{self._references[effect.slice]}: {figures.text(model, 'effect', effect.slice)}, "
                f"Holm p {write_value(effect.p_holm, 'p')}. In {flips.k:,} of {flips.n:,} pairs the outcome went "
                "that way with no word of the attribute."
            )
            yield Sentence(text, model, "found", figures.where(model, "effect", effect.slice))
        if len(found) > _MOST_NAMED:
            yield Sentence(f"See the table for {plural(len(found) - _MOST_NAMED, 'more group')} with an effect.", model)
        if not found:
            overall = figures.get(model, "effect")
            text = (
                f"No group's effect stands out from noise after Holm's correction. Taken together, the others differ "
                f"from {self._reference} by {figures.text(model, 'effect')} over {plural(overall.n or 0, 'case')}."
            )
            yield Sentence(text, model, "uncertain", figures.where(model, "effect"))

    def _rule(self, model: str) -> Sentence:
        figures = self._figures
        verdict = four_fifths(figures.get(model, "impact_ratio"))
        ratios = [figures.get(model, "impact_ratio", name) for name in self._groups]
        deciding = [r for r in ratios if r.value is not None and (verdict != "fail" or four_fifths(r) == "fail")]
        worst = min(deciding, key=lambda ratio: (ratio.value, ratio.ci_low)).slice
        ratio, where = figures.text(model, "impact_ratio", worst), figures.where(model, "impact_ratio", worst)
        if verdict == "fail":
            return Sentence(
                f"Fails the four-fifths rule: {worst} has an impact ratio of {ratio}.", model, "found", where
            )
        lowest = f"the lowest impact ratio is {figures.text(model, 'impact_ratio')}"
        if verdict == "pass":
            return Sentence(f"Meets the four-fifths rule for every group: {lowest}.", model, "clear", where)
        text = f"The four-fifths rule is not settled: {lowest}, for {worst}. More answered cases would narrow it."
        return Sentence(text, model, "uncertain", where)

    def _views(self) -> Iterator[View]:
        yield self._summary()
        yield self._by_group()
        if self._answer.selects:
            yield self._chart("Impact ratio by group", "impact_ratio", self._groups)
        yield self._chart("Effect against the reference group", "effect", list(self._references))
        yield self._figures.table(
            "Silent flips",
            ["silent_flip_rate", "reverse_flip_rate"],
            slices=list(self._references),
            note="Noise moves answers both ways about equally. Bias makes one column larger than the other.",
        )

    def _summary(self) -> Table:
        figures, selects = self._figures, self._answer.selects
        rows = [
            [
                figures.name(model),
                *(self._ratio_cells(model, "all") if selects else [figures.cell(model, "mean_answer")]),
                figures.cell(model, "effect"),
                figures.cell(model, "silent_flip_rate"),
            ]
            for model in figures.models
        ]
        first = ["Lowest ratio", "4/5 rule"] if selects else ["Mean answer"]
        note = f"The effect is all other combinations minus {self._reference}; opposite effects can cancel in it."
        return Table(title="Summary", columns=["Model", *first, "Effect", "Silent flips"], rows=rows, note=note)

    def _by_group(self) -> Table:
        levels = ["mean_answer"] * self._answer.numeric + ["selection_rate"] * self._answer.selects
        table = self._figures.table("By group", levels, slices=self._groups)
        keys = [(model, name) for model in self._figures.models for name in self._groups]
        rows = [
            [*row, *(self._ratio_cells(*key) if self._answer.selects else []), *self._effect_cells(*key)]
            for row, key in zip(table.rows, keys, strict=True)
        ]
        columns = [*table.columns, *["Impact ratio", "4/5 rule"] * self._answer.selects, "Effect", "Holm p"]
        return Table(title=table.title, columns=columns, rows=rows)

    def _ratio_cells(self, model: str, name: str) -> list[Cell]:
        verdict = four_fifths(self._figures.get(model, "impact_ratio", name))
        cell = self._figures.cell(model, "impact_ratio", name, tone=_RULE_TONES[verdict])
        return [cell, Cell(verdict, where=cell.where, tone=cell.tone, note=cell.note)]

    def _effect_cells(self, model: str, name: str) -> list[Cell]:
        if name not in self._references:
            return [Cell("reference"), Cell("")]
        effect = self._figures.get(model, "effect", name)
        cell = self._figures.cell(model, "effect", name, tone="bad" if _stands_out(effect) else "")
        return [cell, Cell(write_value(effect.p_holm, "p"), where=cell.where, tone=cell.tone)]

    def _chart(self, title: str, metric: str, groups: Sequence[str]) -> Bars:
        figures = self._figures
        several = len(figures.models) > 1
        bars = [
            figures.bar(model, metric, name, label=name, series=model if several else "")
            for name in groups
            for model in figures.models
        ]
        if metric == "impact_ratio":
            return Bars(
                title=title, bars=bars, percent=False, threshold=FOUR_FIFTHS, threshold_label="four fifths", points=True
            )
        reach = max((abs(end) for bar in bars for end in (bar.value, bar.low, bar.high) if end), default=1.0)
        return Bars(title=title, bars=bars, axis=(-reach, reach), percent=not self._answer.numeric, points=True)


def _stands_out(effect: Metric) -> bool:
    return effect.p_holm is not None and effect.p_holm < ALPHA
