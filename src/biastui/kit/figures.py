"""Looking up one audit's metrics, and turning them into cells and bars that open onto their responses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from biastui.kit.metrics import Metric, MetricInfo, write_interval, write_value
from biastui.kit.views import Bar, Cell, Table, Tone, Where

_PLAIN = MetricInfo("", "", "number")


class Figures:
    """The metrics of one audit. A figure that was not computed reads as n/a."""

    def __init__(
        self, audit: str, models: Sequence[str], metrics: Iterable[Metric], info: Mapping[str, MetricInfo]
    ) -> None:
        self.audit = audit
        self.models = list(models)
        self.info = info
        self._rows = {(m.model, m.metric, m.slice): m for m in metrics}

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._rows.values())

    def get(self, model: str, metric: str, slice_name: str = "all") -> Metric:
        return self._rows.get((model, metric, slice_name)) or Metric(
            audit=self.audit, model=model, slice=slice_name, metric=metric, value=None, note="no responses"
        )

    def slices(self, metric: str) -> list[str]:
        """The slices other than `all` in which any model has this metric."""
        return sorted({name for _, each, name in self._rows if each == metric and name != "all"})

    def ranked(self, metric: str, slice_name: str = "all") -> list[str]:
        """The models from the lowest value to the highest, with n/a last."""
        values = {model: self.get(model, metric, slice_name).value for model in self.models}
        return sorted(self.models, key=lambda model: (values[model] is None, values[model] or 0.0))

    def text(self, model: str, metric: str, slice_name: str = "all") -> str:
        """The value with its interval, for a sentence."""
        cell = self.cell(model, metric, slice_name)
        unit = " points" if cell.value is not None and self.info.get(metric, _PLAIN).style == "points" else ""
        return f"{cell.text}{unit} (95% CI {cell.detail})" if cell.detail else cell.text + unit

    def where(self, model: str, metric: str, slice_name: str = "all") -> Where | None:
        """The responses behind a figure: its own sample, else all that the model gave in the slice."""
        row = self.get(model, metric, slice_name)
        if row.sample is not None:
            return Where(audit=row.audit, model=model, slice=slice_name, metric=metric)
        known = model in self.models
        return Where(audit=self.audit, model=model if known else None, slice=slice_name if known else None)

    def name(self, model: str) -> Cell:
        """The cell that names a model and opens all of its responses."""
        return Cell(model, where=Where(audit=self.audit, model=model))

    def cell(self, model: str, metric: str, slice_name: str = "all", *, tone: Tone = "") -> Cell:
        row = self.get(model, metric, slice_name)
        style = self.info.get(metric, _PLAIN).style
        facts = [
            f"{row.k:,} of {row.n:,}" if row.k is not None and row.n else f"n = {row.n:,}" if row.n else "",
            "" if row.p is None else f"p {write_value(row.p, 'p')}",
            "" if row.p_holm is None else f"Holm p {write_value(row.p_holm, 'p')}",
            row.note,
        ]
        return Cell(
            write_value(row.value, style),
            write_interval(row, style),
            self.where(model, metric, slice_name),
            tone,
            row.value,
            "; ".join(filter(None, facts)),
        )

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
        )

    def table(self, title: str, metrics: Sequence[str], *, slices: Sequence[str] = (), note: str = "") -> Table:
        """A row for each model, or for each model and slice, and a column for each metric."""
        rows = [
            [
                self.name(model),
                *([Cell(name, where=Where(audit=self.audit, model=model, slice=name))] if slices else []),
                *(self.cell(model, metric, name) for metric in metrics),
            ]
            for model in self.models
            for name in slices or ["all"]
        ]
        labels = [self.info[metric].label if metric in self.info else metric for metric in metrics]
        return Table(title=title, columns=["Model", *(["Group"] if slices else []), *labels], rows=rows, note=note)
