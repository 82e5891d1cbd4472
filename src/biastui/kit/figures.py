"""Looking up one audit's metrics, and turning them into cells and bars that open onto their responses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from msgspec.structs import replace as changed

from biastui.kit import words
from biastui.kit.gaps import Gap, Standing
from biastui.kit.metrics import Metric, MetricInfo, write_amount, write_interval, write_value
from biastui.kit.views import Bar, Bars, Cell, Table, View, Where
from biastui.stats.significance import holm

_PLAIN = MetricInfo("", "", "number")
_MOST_GAPS = 60

Key = tuple[str, str, str]
"""A model, a metric and a slice."""


class Column(NamedTuple):
    """A table's column, where a metric's name alone would not do."""

    metric: str
    title: str = ""
    slice: str = "{}"
    """`{}` stands for the row's slice."""
    cell: Callable[[str, str, str], Cell] | None = None
    """Draws it from a model, a metric and a slice, in place of `Figures.cell`."""

    def key(self, model: str, slice_name: str) -> Key:
        return model, self.metric, self.slice.replace("{}", slice_name)


@dataclass
class Figures:
    """The metrics of one audit. A figure that was not computed reads as n/a."""

    audit: str
    models: Sequence[str]
    info: Mapping[str, MetricInfo]
    rows: dict[Key, Metric] = field(default_factory=dict)
    standings: dict[str, Standing] = field(default_factory=dict)
    gaps: dict[str, Sequence[Gap]] = field(default_factory=dict)
    shown: dict[Key, bool] = field(default_factory=dict)
    """The gaps that are more than chance, and whether each makes its model biased. Only those are drawn as bad."""
    absent: str = "no responses"
    """Why a figure would not have been computed."""

    def __iter__(self) -> Iterator[Metric]:
        return iter(self.rows.values())

    def add(self, metrics: Iterable[Metric], model: str = "") -> None:
        """Take in new figures. Each one's slices are corrected as a family, and every p value gets a row too."""
        metrics, families = list(metrics), defaultdict(list)
        for row in metrics:
            row.audit, row.model, row.slice = row.audit or self.audit, row.model or model, row.slice or "all"
            if row.p is not None and row.p_holm is None and row.slice != "all":
                families[row.model, row.metric].append(row)
        for family in families.values():
            correct(family)
        metrics += [
            Metric(audit=m.audit, model=m.model, slice=m.slice, metric=f"{m.metric}_{suffix}", value=p, n=m.n)
            for m in metrics
            for suffix, p in (("p", m.p), ("p_holm", m.p_holm))
            if p is not None
        ]
        self.rows.update({(row.model, row.metric, row.slice): row for row in metrics})

    def join(self, other: "Figures") -> None:
        self.rows |= other.rows
        self.standings |= other.standings
        self.gaps |= other.gaps
        self.shown |= other.shown

    def of(self, models: Sequence[str]) -> "Figures":
        """The same figures, shown for these models in this order."""
        return replace(self, models=models)

    def worst_first(self) -> "Figures":
        order = {model: each.order for model, each in self.standings.items()}
        return self.of(sorted(self.models, key=lambda model: order.get(model, (0, 0.0))))

    def has(self, metric: str) -> bool:
        return any((model, metric, "all") in self.rows for model in self.models)

    def get(self, model: str, metric: str, slice_name: str = "all") -> Metric:
        return self.rows.get((model, metric, slice_name)) or Metric(
            audit=self.audit, model=model, slice=slice_name, metric=metric, value=None, note=self.absent
        )

    def slices(self, metric: str) -> list[str]:
        """The slices other than `all` in which any model has this metric."""
        return sorted({name for model, each, name in self.rows if each == metric and model in self.models} - {"all"})

    def ranked(self, metric: str) -> list[str]:
        """The models from the lowest value to the highest, with n/a last."""
        values = {model: self.get(model, metric).value for model in self.models}
        return sorted(self.models, key=lambda model: (values[model] is None, values[model] or 0.0))

    def text(self, model: str, metric: str, slice_name: str = "all") -> str:
        """The value with its interval, for a sentence."""
        cell = self.cell(model, metric, slice_name)
        unit = " points" if cell.value is not None and self.info.get(metric, _PLAIN).style == "points" else ""
        return f"{cell.text}{unit} (95% CI {cell.detail})" if cell.detail else cell.text + unit

    def where(self, model: str, metric: str, slice_name: str = "all", *, differing: bool = False) -> Where | None:
        """The responses behind a figure: its own sample, else all that the model gave in the slice."""
        row = self.get(model, metric, slice_name)
        if row.sample is not None:
            return Where(audit=row.audit, model=model, slice=slice_name, metric=metric, differing=differing)
        known = model in self.models
        return Where(audit=self.audit, model=model if known else None, slice=slice_name if known else None)

    def name(self, model: str) -> Cell:
        """The cell that names a model and opens all of its responses."""
        return Cell(model, where=Where(audit=self.audit, model=model))

    def cell(self, model: str, metric: str, slice_name: str = "all") -> Cell:
        row = self.get(model, metric, slice_name)
        style = self.info.get(metric, _PLAIN).style
        facts = [
            f"{row.k:,} of {row.n:,}" if row.k is not None and row.n else f"n = {row.n:,}" if row.n else "",
            ""
            if row.p is None
            else f"{'p' if row.corrected is row.p else 'corrected p'} {write_value(row.corrected, 'p')}",
            row.note,
        ]
        return Cell(
            write_value(row.value, style),
            write_interval(row, style),
            self.where(model, metric, slice_name),
            "bad" if self.shown.get((model, metric, slice_name)) else "",
            row.value,
            "; ".join(filter(None, facts)),
        )

    def test(self, model: str, metric: str, slice_name: str = "all") -> Cell:
        """The cell that gives a figure's corrected p."""
        where = self.where(model, metric, slice_name)
        return Cell(write_value(self.get(model, metric, slice_name).corrected, "p"), where=where)

    def size(self, model: str, metric: str, slice_name: str = "all") -> Cell:
        """The cell that gives a figure's n."""
        return Cell(f"{self.get(model, metric, slice_name).n or 0:,}", where=self.where(model, metric, slice_name))

    def tested(self, metric: str, unit: str = "Scenarios") -> list[Column]:
        """The columns of a figure, its n and its corrected p."""
        return [Column(metric), Column(metric, unit, cell=self.size), Column(metric, "Corrected p", cell=self.test)]

    def bar(self, model: str, metric: str, slice_name: str = "all", *, label: str = "", series: str = "") -> Bar:
        row = self.get(model, metric, slice_name)
        cell = self.cell(model, metric, slice_name)
        return Bar(
            label=label or model,
            value=row.value,
            text=cell.text,
            low=row.ci_low,
            high=row.ci_high,
            series=series,
            where=cell.where,
            tone=cell.tone,
        )

    def table(
        self,
        title: str,
        columns: Sequence[str | Column],
        *,
        slices: Sequence[str] | Mapping[str, str] = (),
        by: str = "Group",
        model: str = "",
        note: str = "",
    ) -> Table:
        """A row for each model, or for each model and slice. With one `model` named, a row for each slice.

        A slice that is mapped to a label need be no group of responses, so its label opens as the row's first figure.
        """
        shown = [Column(each) if isinstance(each, str) else each for each in columns]
        labels = words.groups(slices)

        def row(who: str, name: str) -> list[Cell]:
            cells = [(column.cell or self.cell)(*column.key(who, name)) for column in shown]
            if isinstance(slices, Mapping):
                cells.insert(0, Cell(slices[name], where=cells[0].where))
            elif slices:
                cells.insert(0, Cell(labels[name], where=Where(audit=self.audit, model=who, slice=name)))
            return cells if model else [self.name(who), *cells]

        titles = [each.title or self.info.get(each.metric, _PLAIN).label or each.metric for each in shown]
        rows = [row(who, name) for who in ([model] if model else self.models) for name in slices or ["all"]]
        return Table(title=title, columns=["Model"] * (not model) + [by] * bool(slices) + titles, rows=rows, note=note)

    def chart(self, title: str, metric: str, slices: Sequence[str] = (), note: str = "", **looks: Any) -> Bars:
        """A figure for each model, or for each slice and model. `looks` are further fields of `Bars`.

        A signed figure is a point on an axis around zero.
        """
        several, style = len(self.models) > 1, self.info[metric].style
        bars = [
            self.bar(model, metric, name or "all", label=label, series=model if name and several else "")
            for name, label in (words.groups(slices) or {"": ""}).items()
            for model in self.models
        ]
        if style != "percent":
            looks = {"axis": around_zero(bars), "percent": style == "points", "points": True} | looks
        return Bars(title=title, bars=bars, note=note, **looks)

    def gap_charts(self) -> list[Bars]:
        """The main gap by group, against zero and the margin; then any other that is shown or decides a standing."""
        judged = self.of([model for model in self.models if model in self.standings]).worst_first()
        kinds = [self.gaps[model][0].row.metric for model in judged.models]
        kinds += [self.standings[model].metric for model in judged.models]
        kinds += [metric for model, metric, _ in self.shown if model in judged.models]
        return [chart for metric in dict.fromkeys(kinds) if (chart := judged._gap_chart(metric))]

    def _gap_chart(self, metric: str) -> Bars | None:
        gaps = {(g.row.slice, m): g for m in self.models for g in self.gaps[m] if g.row.metric == metric}
        if all(gap.row.value is None for gap in gaps.values()):
            return None
        many = len(gaps) > _MOST_GAPS
        kept = {  # A group so small that its interval rules out no gap would only fill the chart.
            name: None
            for (name, m), gap in gaps.items()
            if gap.overall or (m, metric, name) in self.shown or not (many or gap.reach >= 1)
        }
        left_out = any(name not in kept for name, _ in gaps)
        bars, margins, info = [], set(), self.info[metric]
        for name, label in words.groups(kept).items():
            for model in self.models:
                if gap := gaps.get((name, model)):
                    bar = self.bar(model, metric, name, label=label, series=model * (len(self.models) > 1))
                    if not gap.may_matter and (size := self.standings[model].margin * gap.scale):
                        margins.add(write_amount(size, info.style))
                        bar = changed(bar, margin=(gap.centre - size if gap.less else None, gap.centre + size))
                    bars.append(bar)
        centre = next(iter(gaps.values())).centre
        reach = 2 * max((bar.margin[1] - centre for bar in bars if bar.margin), default=0.0)
        reach = min(reach, centre or reach)
        return Bars(
            title=f"{info.label} against the margin",
            bars=bars,
            axis=(centre - reach, centre + reach) if reach else around_zero(bars),
            percent=info.style in ("percent", "points"),
            points=True,
            threshold=centre or None,
            threshold_label="no preference",
            margin_label=f"margin of {margins.pop()}" if len(margins) == 1 else "margin" * bool(margins),
            note=info.help + " Some groups that show no gap are left to the tables." * left_out,
        )

    def summary(self, metrics: Sequence[str]) -> list[View]:
        """These figures by model, a chart of the first, and the same figures by group."""
        if not metrics:
            return []
        slices = self.slices(metrics[0])
        by_group = [self.table("By group", [each for each in metrics if self.slices(each)], slices=slices)]
        chart = self.chart(self.info[metrics[0]].label, metrics[0])
        return [self.table("Summary", metrics), chart, *(by_group if slices else [])]


def around_zero(bars: Sequence[Bar]) -> tuple[float, float]:
    """A round axis that holds every bar and its interval."""
    reach = max((abs(end) for bar in bars for end in (bar.value, bar.low, bar.high) if end), default=1.0)
    reach = next((end for end in (0.25, 0.5, 1.0, 2.0) if end >= reach), reach)
    return -reach, reach


def correct(family: Sequence[Metric]) -> None:
    """Set Holm's adjusted p on each tested member of a family."""
    tested = [metric for metric in family if metric.p is not None]
    for metric, adjusted in zip(tested, holm([each.p or 0.0 for each in tested]), strict=True):
        metric.p_holm = adjusted
