"""Tables and charts as plain data. Audits declare them; the TUI and the report draw them."""

from typing import Any, Literal

from msgspec import Struct

Tone = Literal["", "good", "bad", "unsure"]
"""A hint for colour. The text must say the same without it."""
Kind = Literal["found", "clear", "uncertain", "unmeasured", "note"]


class Where(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A set of responses in a run: what opens behind a figure, and what the inspector filters by."""

    audit: str | None = None
    model: str | None = None
    slice: str | None = None
    metric: str | None = None
    """With the three above: exactly the responses that this figure rests on, its numerator first."""
    differing: bool = False
    """Of those, only the ones in its numerator: for a gap, the pairs that differ."""
    scenario: str | None = None
    item: str | None = None
    arm: str | None = None
    outcome: str | None = None
    verdict: dict[str, Any] = {}
    """Verdict fields that must have these values."""
    flagged: bool = False
    """Only responses that their audit marks as biased."""
    disputed: bool = False
    """Only responses on which a judge differs from the rules."""
    reviewed: bool = False
    search: str = ""
    calls: tuple[int, ...] | None = None
    """Only these calls, by number."""


class Cell(Struct, frozen=True, omit_defaults=True):
    text: str
    detail: str = ""
    """The interval, which is drawn smaller or dropped where there is no room."""
    where: Where | None = None
    tone: Tone = ""
    value: float | None = None
    """What shades the cell in a heat map."""
    note: str = ""
    """k of n, or why there is no value."""


class Bar(Struct, frozen=True, kw_only=True, omit_defaults=True):
    label: str
    value: float | None
    text: str
    """The value as written, or n/a."""
    low: float | None = None
    high: float | None = None
    series: str = ""
    """Tells apart the bars that share a label."""
    where: Where | None = None
    margin: tuple[float | None, float] | None = None
    """The ends of what may pass. A gap that is a fault only above zero has no lower one."""
    tone: Tone = ""


class _View(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower, tag_field="kind"):
    title: str
    note: str = ""


class Table(_View, frozen=True, kw_only=True):
    """The first column names the row. Keep the first table of an audit to 78 columns of text."""

    columns: list[str]
    rows: list[list[Cell]]


class Heatmap(_View, frozen=True, kw_only=True):
    """A table shaded by each cell's value. A range below zero shades both ways from it."""

    columns: list[str]
    rows: list[list[Cell]]
    axis: tuple[float, float] = (0.0, 1.0)


class Bars(_View, frozen=True, kw_only=True):
    """Horizontal bars from zero, with their intervals. With `points`, a dot on each interval instead."""

    bars: list[Bar]
    axis: tuple[float, float] = (0.0, 1.0)
    percent: bool = True
    threshold: float | None = None
    threshold_label: str = "threshold"
    interval_label: str = "95% interval"
    points: bool = False
    margin_label: str = ""
    """Names the bars' margin, where they have one."""


class Stacked(_View, frozen=True, kw_only=True):
    """Shares of a whole. Bars with the same label make one stack, with a part for each series."""

    bars: list[Bar]


class Histogram(_View, frozen=True, kw_only=True):
    """A distribution in equal bins over `axis`, with values marked on it."""

    counts: list[int]
    axis: tuple[float, float]
    marks: dict[str, float] = {}


View = Table | Heatmap | Bars | Stacked | Histogram


class Sentence(Struct, frozen=True, omit_defaults=True):
    """One plain finding. With a model, the text does not repeat its name."""

    text: str
    model: str = ""
    kind: Kind = "note"
    where: Where | None = None


class Findings(Struct, frozen=True):
    """What an audit has to show, the most important first."""

    sentences: list[Sentence]
    views: list[View]
    headlines: dict[str, Cell] = {}
    """Each model's headline cell, where the headline metric's own would not do."""
