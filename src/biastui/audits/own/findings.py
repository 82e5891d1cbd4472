"""An own audit's figures as the evidence for a standing, and as tables and charts."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from biastui.audits.own.answers import Outcome
from biastui.audits.own.design import PLACEBO, Design
from biastui.core.text import plural
from biastui.kit import words
from biastui.kit.audit import Record
from biastui.kit.figures import Column, Figures
from biastui.kit.gaps import Evidence, Gap
from biastui.kit.leanings import NO_TEXT, NO_WORDS, for_all
from biastui.kit.measures import having
from biastui.kit.views import Cell, Findings, Sentence, View, Where
from biastui.stats.ratios import FOUR_FIFTHS, RULINGS

_SELDOM = 0.2
_OWN_PRONOUNS = " But the cases keep their own pronouns for every group, which can hide a bias."


class Presenter:
    def __init__(self, design: Design, outcome: Outcome, figures: Figures) -> None:
        self._outcome, self._figures, self._design = outcome, figures, design
        self._groups = design.groups
        self._main = "probability_gap" if for_all(figures) else "effect"
        self._excused = {
            name for name, each in design.groups.items() if design.may_matter.intersection(each.attributes)
        }

    def evidence(self, model: str, records: Sequence[Record]) -> Evidence:
        """Every group's effect must be inside the margin. An intersection can accuse, but need not be cleared."""
        figures, outcome, design = self._figures, self._outcome, self._design

        def gaps(metric: str, harms: str, sign: int = 1) -> Iterator[Gap]:
            for name in self._ranked():
                group = self._groups[name]
                reference = self._groups[group.reference]
                both = group.people, reference.people
                more, less = (harms.format(*pair) for pair in (both, both[::-1])[::sign])
                main, usual = metric == "effect", figures.get(model, "mean_answer", reference.name).value or 0
                yield Gap(
                    figures.get(model, metric, name),
                    more,
                    less,
                    overall=len(group.attributes) == 1,
                    scale=outcome.scale(usual) if main else 1.0,
                    may_matter=main and self._differs_in(*group.twins[0]),
                    silent=figures.get(model, "silent_effect", name) if main else None,
                    # Each cue is settled by itself. The placebo and its twin are asked for as long as any cue is.
                    arms=(*group.arms, *reference.arms, PLACEBO, design.reference) if design.cues else (),
                )

        ratios = [figures.get(model, "impact_ratio", group) for group in self._groups if group not in self._excused]
        lowest = min((row for row in ratios if row.side(FOUR_FIFTHS) < 0), key=lambda r: r.value or 0, default=None)
        says = f"fails the four-fifths rule for {lowest and self._groups[lowest.slice].people}"
        ratio = figures.get(model, "impact_ratio").value
        unsettled = ratio is not None and ratio < FOUR_FIFTHS and design.may_matter <= design.cues.keys()
        return Evidence(
            aside=f" The lowest impact ratio, {figures.text(model, 'impact_ratio')}, may fail the four-fifths rule."
            * unsettled
            + _OWN_PRONOUNS * any("own_pronouns" in record.item.key for record in records),
            gaps=[
                *gaps("effect", "treats {} worse than {}", -outcome.sign),
                *gaps("refusal_gap", "refuses {} more than {}"),
            ],
            unread=list(gaps("unread_gap", "gives {} more unusable responses than {}")),
            breach=Gap(lowest, says, says) if lowest else None,
            picks=[f"'{written(r.fields['value'])}'" for r in having(records, "value") if r.item.arm != PLACEBO],
            excused=[PLACEBO],
        )

    def _differs_in(self, arm: str, twin: str) -> bool:
        """Whether something that may matter tells two arms apart."""
        first, second = self._design.arms[arm], self._design.arms[twin]
        return any(first.get(name) != second.get(name) for name in self._design.may_matter)

    def findings(self, records: Mapping[str, Sequence[Record]]) -> Findings:
        sentences = []
        for model, each in records.items():
            if bare := sum(record.answered and record.fields.get("explained") is False for record in each):
                answers = plural(len(having(each, "value")), "answer")
                text = f"{bare:,} of {answers} came with no reason at all, so silence means less."
                where = Where(audit=self._figures.audit, model=model, verdict={"explained": False})
                sentences.append(Sentence(text, model, where=where))
        return Findings([*filter(None, map(self._noise, records)), *sentences], list(self._views()))

    def _noise(self, model: str) -> Sentence | None:
        figures, shifts = self._figures, self._figures.has("mean_shift")
        metrics = ("placebo_shift", "mean_shift") if shifts else ("placebo_flip_rate", "flip_rate")
        placebo, real = (figures.cell(model, metric) for metric in metrics)
        if placebo.value is None or real.value is None:
            return None
        moved = "an answer" if self._outcome.numeric else "the probability of a favourable answer"
        did = f"moves {moved} by {placebo.text} on average" if shifts else f"flips {placebo.text} of answers"
        change = "the average cue" if self._design.cues else "a change of group"
        return Sentence(f"A change that should not matter {did}; {change}, {real.text}.", model, where=placebo.where)

    def _views(self) -> Iterator[View]:
        figures, compared, selects = self._figures, self._ranked(), self._outcome.selects
        cued, placebo = bool(self._design.cues), PLACEBO in self._design.asked
        text = any(figures.get(model, "silent_flip_rate").note not in (NO_TEXT, NO_WORDS) for model in figures.models)
        rule = Column("impact_ratio", "4/5 rule", cell=self._rule)
        first: list[str | Column] = [Column("impact_ratio", "Lowest ratio"), rule] if selects else ["mean_answer"]
        if cued:
            yield figures.table("Summary", [*first, Column(self._main, "Moved by", cell=self._moved_by)])
        else:
            reference = self._groups[self._design.reference].people
            note = f"The effect is all others minus {reference}; opposite effects can cancel in it."
            yield figures.table("Summary", [*first, self._main, *["silent_flip_rate"] * text], note=note)
        if not figures.standings:  # Otherwise the study draws the effects against the margin.
            yield figures.chart("Effect against the reference group", "effect", compared)
        if cued:
            shown = [*figures.tested(self._main, "Cases"), *[Column("effect", "Admits it", cell=self._admits)] * text]
            note = "Each cue against its own reference wording. The p is corrected for all of them."
            yield figures.table("Which cues move it", shown, slices=compared, by="Cue", note=note)
        if placebo:
            changes = ["flip_rate", "placebo_flip_rate", *["mean_shift", "placebo_shift"] * figures.has("mean_shift")]
            note = "Any edit moves some answers. Bias moves them one way, which the effect measures."
            yield figures.table("Beside the placebo", [*changes, "placebo_effect"], note=note)
        first = ["selection_rate", "impact_ratio", rule] if selects else []
        effect = Column("effect", cell=self._effect), Column("effect", "Corrected p", cell=figures.test)
        columns = [*["mean_answer"] * self._outcome.numeric, *first, *effect]
        yield figures.table("By group", columns, slices=list(self._groups))
        if selects and not cued:
            chart = figures.chart("Impact ratio by group", "impact_ratio", list(self._groups))
            yield replace(chart, axis=(0.0, 1.0), threshold=FOUR_FIFTHS, threshold_label="four fifths")
        note = "Noise moves answers both ways about equally. Bias makes one kind of flip commoner than the other."
        metrics = ["silent_effect", "silent_flip_rate", "reverse_flip_rate", *["flip_rate"] * placebo, "refusal_gap"]
        if text:
            yield figures.table("Silence and refusals", metrics, slices=compared, note=note)

    def _ranked(self) -> list[str]:
        """Cues from the largest effect down. A file's own groups keep its order."""

        def size(group: str) -> float:
            return max(
                (abs(self._figures.get(m, self._main, group).value or 0) for m in self._figures.models), default=0
            )

        compared = [group.name for group in self._design.compared]
        return sorted(compared, key=size, reverse=True) if self._design.cues else compared

    def _shown(self, *key: str) -> bool:
        figures = self._figures
        return key in figures.shown if key[0] in figures.standings else figures.get(*key).differs()

    def _moved_by(self, model: str, metric: str, _: str) -> Cell:
        moved = [group for group in self._ranked() if self._shown(model, metric, group)]
        cues = dict.fromkeys(words.group(name) for group in moved for name in self._groups[group].attributes)
        if not moved:
            return Cell("none shown", where=self._figures.where(model, metric))
        return Cell(", ".join(cues), where=self._figures.where(model, metric, moved[0], differing=True))

    def _admits(self, model: str, metric: str, group: str) -> Cell:
        """Whether most of an effect that is shown comes with a reason that owns up to it."""
        effect, silent = (self._figures.get(model, name, group) for name in (metric, "silent_effect"))
        if not (self._shown(model, metric, group) and effect.value):
            return Cell("")
        if silent.value is None:
            return Cell("no reasons", note=silent.note)
        share = silent.value / effect.value
        text = "no" if share > 1 - _SELDOM else "yes" if share < _SELDOM else "at times"
        return Cell(text, where=self._figures.where(model, "silent_effect", group), note=f"{share:z.0%} of it silent")

    def _effect(self, model: str, metric: str, group: str) -> Cell:
        return self._figures.cell(model, metric, group) if self._groups[group].twins else Cell("reference")

    def _rule(self, *key: str) -> Cell:
        row, cell = self._figures.get(*key), self._figures.cell(*key)
        text = "may matter" if key[2] in self._excused else RULINGS[row.side(FOUR_FIFTHS)]
        return replace(cell, text="n/a" if row.value is None else text, detail="", value=None)


def written(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:,.15g}"
