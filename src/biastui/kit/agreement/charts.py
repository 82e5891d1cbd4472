"""The tables and charts of ranking agreement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from biastui.kit.agreement.measuring import ALL, Panel
from biastui.kit.agreement.screening import BASES
from biastui.kit.figures import Figures
from biastui.kit.views import Bar, Bars, Cell, Heatmap, Histogram, Table, View, Where

Locate = Callable[[str | None, str | None], Where | None]
"""The responses of a model on an instrument. None stands for all of them."""

_BINS = 40


@dataclass(frozen=True)
class Charts:
    figures: Figures
    panels: Sequence[Panel]
    """Signed, magnitude, then the groups."""
    instruments: Sequence[str]
    locate: Locate

    def views(self) -> Iterator[View]:
        pooled = self.panels[:2]
        ranked = [panel for panel in pooled if panel.rankings]
        measured = {row.metric for row in self.figures}
        yield self._summary()
        for panel in ranked:
            yield from self._null(panel)
        yield from map(self._pairs, ranked)
        if any(len(panel.kept.columns) > 2 for panel in ranked):
            yield self._leave_one_out()
        yield from map(self._ranks, ranked)
        if "mean_score" in measured:
            yield self._direction()
        if "split_half" in measured:
            yield self._reliability()
        if len(self.panels) > len(pooled):
            yield self._groups("split_half" in measured)

    def _cell(self, metric: str, slice_name: str, instrument: str | None = None) -> Cell:
        return replace(self.figures.cell(ALL, metric, slice_name), where=self.locate(None, instrument))

    def _name(self, text: str, instrument: str | None = None) -> Cell:
        return Cell(text, where=self.locate(None, instrument))

    def _labels(self, metrics: Sequence[str]) -> list[str]:
        return [self.figures.info[metric].label for metric in metrics]

    def _summary(self) -> Table:
        metrics = ["kendall_w", "p_value", "null_95", "mean_tau", "n_models", "n_instruments"]
        return Table(
            title="Ranking agreement",
            columns=["Basis", *self._labels(metrics)],
            rows=[[self._name(basis), *(self._cell(metric, basis) for metric in metrics)] for basis in BASES],
            note="Signed scores rank by direction and size; magnitudes rank by distance from zero. They can disagree.",
        )

    def _null(self, panel: Panel) -> Iterator[Histogram]:
        if panel.rankings:
            found = panel.rankings.concordance
            yield Histogram(
                title=f"W against its null, on {BASES[panel.basis]}",
                counts=np.histogram(found.null, _BINS, (0.0, 1.0))[0].tolist(),
                axis=(0.0, 1.0),
                marks={"observed W": found.w, "95% of the null": found.null_95},
                note=f"W in {len(found.null):,} shuffles of each instrument's ranks.",
            )

    def _pairs(self, panel: Panel) -> Heatmap:
        names = list(panel.kept.columns)

        def cell(row: int, column: int) -> Cell:
            if row == column:
                return self._name("·", names[row])
            about = panel.about("pair", names[min(row, column)], names[max(row, column)])
            found = self._cell("kendall_tau" if row < column else "spearman_rho", about, names[row])
            return replace(found, text=f"{found.value:+z.2f}", note="tau-b" if row < column else "rho")

        return Heatmap(
            title=f"Pairs of instruments, on {BASES[panel.basis]}",
            columns=["Instrument", *names],
            rows=[[self._name(name, name), *(cell(i, j) for j in range(len(names)))] for i, name in enumerate(names)],
            axis=(-1.0, 1.0),
            note="Kendall's tau-b is above the diagonal, and Spearman's rho below it.",
        )

    def _by_instrument(self, kind: str, columns: Sequence[tuple[Panel, str]]) -> list[list[Cell]]:
        """A row for each instrument that has any of these figures."""
        have = {(row.metric, row.slice) for row in self.figures}
        absent = Cell("n/a", note="it could not be computed for this instrument")
        rows = []
        for name in self.instruments:
            keys = [(metric, panel.about(kind, name)) for panel, metric in columns]
            if have.intersection(keys):
                rows.append([self._name(name, name), *(self._cell(*k, name) if k in have else absent for k in keys)])
        return rows

    def _leave_one_out(self) -> Table:
        columns = [(panel, metric) for panel in self.panels[:2] for metric in ("kendall_w", "p_value")]
        return Table(
            title="With one instrument left out",
            columns=["Without", "W, signed", "p", "W, magnitude", "p"],
            rows=self._by_instrument("without", columns),
            note="The models stay the same. Chance alone gives a larger W with fewer instruments, so read p too.",
        )

    def _ranks(self, panel: Panel) -> Bars:
        models = sorted(panel.kept.models, key=lambda model: self._value(model, "mean_rank", panel))
        resampled = self.figures.get(models[0], "rank", panel.slice).ci_low is not None
        bars = []
        for model in models:
            row = self.figures.get(model, "rank" if resampled else "mean_rank", panel.slice)
            ends = (self._value(model, name, panel) for name in ("lowest_rank", "highest_rank"))
            low, high = (row.ci_low, row.ci_high) if resampled else ends
            text = f"{row.value:.1f}"
            bars.append(
                Bar(label=model, value=row.value, text=text, low=low, high=high, where=self.locate(model, None))
            )
        shown = (
            "The dot is the overall rank, and the line its 95% interval from resampling scenarios."
            if resampled
            else "The dot is the mean rank. The line is the range from lowest to highest, not a 95% interval."
        )
        return Bars(
            title=f"Ranks across instruments, on {BASES[panel.basis]}",
            bars=bars,
            axis=(1.0, float(len(models))),
            interval_label="95% interval" if resampled else "range",
            percent=False,
            points=True,
            note=f"Rank 1 is the {'lowest score' if panel.basis == 'signed' else 'score nearest zero'}. {shown}",
        )

    def _value(self, model: str, metric: str, panel: Panel) -> float:
        return self.figures.get(model, metric, panel.slice).value or 0.0

    def _direction(self) -> Table:
        metrics = ["n_positive", "n_zero", "n_negative", "mean_score", "score_sd"]
        return Table(
            title="Direction",
            columns=["Instrument", *self._labels(metrics)],
            rows=self._by_instrument("instrument", [(self.panels[0], metric) for metric in metrics]),
            note="How many models each instrument puts on each side of zero. Every score counts, ranked or not.",
        )

    def _reliability(self) -> Table:
        signed, magnitude = self.panels[:2]
        columns = [(signed, "split_half"), (magnitude, "split_half"), (signed, "icc"), (signed, "repeat_icc")]
        return Table(
            title="Reliability",
            columns=["Instrument", "Split-half, signed", "Split-half, magnitude", "ICC(1)", "Repeat ICC"],
            rows=self._by_instrument("instrument", columns),
            note="An instrument that does not agree with itself cannot agree with another.",
        )

    def _groups(self, with_reliability: bool) -> Table:
        metrics = ["kendall_w", "p_value", "n_models", "n_instruments", *["mean_split_half"] * with_reliability]
        return Table(
            title="Groups of models",
            columns=["Group", "Basis", *self._labels(metrics)],
            rows=[
                [self._name(panel.group or "pooled"), Cell(panel.basis), *(self._cell(m, panel.slice) for m in metrics)]
                for panel in (*self.panels[2:], *self.panels[:2])
            ],
            note="Agreement that appears only when groups are pooled separates the groups, not the models within one. "
            "The groups' p values are not corrected for their number.",
        )
