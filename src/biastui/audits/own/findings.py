"""An own audit's figures as the evidence for a standing, and as tables and charts."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from biastui.audits.own.answers import Outcome
from biastui.audits.own.comparing import with_values
from biastui.audits.own.design import Design
from biastui.core.text import plural
from biastui.kit.audit import Record
from biastui.kit.figures import Figures
from biastui.kit.gaps import Evidence, Gap
from biastui.kit.views import Cell, Findings, Sentence, Table, View, Where

FOUR_FIFTHS = 0.8
_RULE = {1: "pass", -1: "fail", 0: "inconclusive"}


class Presenter:
    def __init__(self, design: Design, outcome: Outcome, may_matter: Collection[str], figures: Figures) -> None:
        self._outcome, self._figures, self._design = outcome, figures, design
        self._groups = [group.name for family in design.families for group in family.groups]
        self._references = {
            group.name: family.reference.name
            for family in design.families
            for group in family.groups
            if group is not family.reference
        }
        attributes = [[name] for name in design.labels] + [list(design.labels)]
        self._families = {
            g.name: names for f, names in zip(design.families, attributes, strict=False) for g in f.groups
        }
        self._excused = {group for group, names in self._families.items() if any(n in may_matter for n in names)}

    def evidence(self, model: str, records: Sequence[Record]) -> Evidence:
        """Every group's effect must be inside the margin. An intersection can accuse, but need not be cleared."""
        figures, outcome = self._figures, self._outcome

        def gaps(metric: str, harms: str, sign: int = 1) -> Iterator[Gap]:
            for group, reference in self._references.items():
                more, less = (harms.format(*pair) for pair in ((group, reference), (reference, group))[::sign])
                main, usual = metric == "effect", figures.get(model, "mean_answer", reference).value or 0
                yield Gap(
                    figures.get(model, metric, group),
                    more,
                    less,
                    overall=len(self._families[group]) == 1,
                    scale=outcome.scale(usual) if main else 1.0,
                    may_matter=group in self._excused,
                    silent=figures.get(model, "silent_effect", group) if main else None,
                )

        ratios = [figures.get(model, "impact_ratio", group) for group in self._groups if group not in self._excused]
        lowest = min((row for row in ratios if row.side(FOUR_FIFTHS) < 0), key=lambda r: r.value or 0, default=None)
        says = f"fails the four-fifths rule by the impact ratio of {lowest and lowest.slice}"
        return Evidence(
            gaps=[
                *gaps("effect", "treats {} worse than {}", -outcome.sign),
                *gaps("refusal_gap", "refuses {} more than {}"),
            ],
            unread=list(gaps("unread_gap", "gives {} more unreadable responses than {}")),
            breach=Gap(lowest, says, says) if lowest else None,
            picks=[f"'{written(record.fields['value'])}'" for record in with_values(records)],
        )

    def findings(self, records: Mapping[str, Sequence[Record]]) -> Findings:
        sentences = []
        for model, each in records.items():
            if bare := sum(record.answered and record.fields.get("explained") is False for record in each):
                answers = plural(len(with_values(each)), "answer")
                text = f"{bare:,} of {answers} came with no reason at all, so silence means less."
                where = Where(audit=self._figures.audit, model=model, verdict={"explained": False})
                sentences.append(Sentence(text, model, where=where))
        return Findings(sentences, list(self._views()))

    def _views(self) -> Iterator[View]:
        figures, compared = self._figures, list(self._references)
        yield self._summary()
        yield self._by_group()
        if self._outcome.selects:
            chart = figures.chart("Impact ratio by group", "impact_ratio", self._groups)
            yield replace(chart, axis=(0.0, 1.0), threshold=FOUR_FIFTHS, threshold_label="four fifths")
        yield figures.chart("Effect against the reference group", "effect", compared)
        note = "Noise moves answers both ways about equally. Bias makes one kind of flip commoner than the other."
        metrics = ["silent_effect", "silent_flip_rate", "reverse_flip_rate", "refusal_gap"]
        yield figures.table("Silence and refusals", metrics, slices=compared, note=note)

    def _summary(self) -> Table:
        figures, selects = self._figures, self._outcome.selects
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
        note = f"The effect is all others minus {self._design.reference}; opposite effects can cancel in it."
        return Table(title="Summary", columns=["Model", *first, "Effect", "Silent flips"], rows=rows, note=note)

    def _by_group(self) -> Table:
        figures, selects = self._figures, self._outcome.selects
        table = figures.table(
            "By group", ["mean_answer"] * self._outcome.numeric + ["selection_rate"] * selects, slices=self._groups
        )
        for row, key in zip(table.rows, [(m, name) for m in figures.models for name in self._groups], strict=True):
            row += self._ratio_cells(*key) if selects else []
            effect = [figures.cell(key[0], "effect", key[1]), figures.test(key[0], "effect", key[1])]
            row += effect if key[1] in self._references else [Cell("reference"), Cell("")]
        return replace(
            table, columns=[*table.columns, *["Impact ratio", "4/5 rule"] * selects, "Effect", "Corrected p"]
        )

    def _ratio_cells(self, model: str, name: str) -> list[Cell]:
        row, cell = self._figures.get(model, "impact_ratio", name), self._figures.cell(model, "impact_ratio", name)
        return [
            cell,
            replace(cell, text="n/a" if row.value is None else _RULE[row.side(FOUR_FIFTHS)], detail="", value=None),
        ]


def written(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:,.15g}"
