"""Everything that a run found, as data. The store keeps this, and every screen and report is drawn from it alone."""

from typing import Literal

from msgspec import Struct

from biastui.analysis.agreement.ranking import Ranking
from biastui.analysis.changes import Comparison, Fix
from biastui.analysis.figures import Figure, Figures
from biastui.analysis.manifest import Manifest
from biastui.analysis.results import Result
from biastui.analysis.where import Where
from biastui.kit.candidates import MOST_TRIED, Candidate
from biastui.kit.counts import LogFacts
from biastui.kit.gaps import Doubt
from biastui.kit.measures import MetricInfo
from biastui.kit.remarks import Remark

DEFINITIONS = 3
"""Which definitions the figures and the results follow."""

Decision = Literal["pass", "fail", "inconclusive"]
GateCode = Literal[
    "result",  # It follows the model's result.
    "no_result",  # These responses give none.
    "interval",  # The interval of `figure` is on one side of `limit`, or on both.
    "unanswered",  # Only `count` `of` the cases were answered.
    "undefined",  # The figure has no value, or no interval.
    "baseline",  # It follows the comparison with the baseline.
    "earlier",  # An earlier release decided it, and `detail` is its reason.
]


class GateResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One rule's decision on one model."""

    rule: str
    audit: str
    model: str
    decision: Decision
    code: GateCode
    figure: Figure | None = None
    limit: float = 0.0
    count: int = 0
    of: int = 0
    more_cases: int | None = None
    """About how many more would settle an inconclusive gate."""
    doubt: Doubt | None = None
    """It would have passed, but for a doubt about `count` `of` the records."""
    stands_in: bool = False
    """A bare gate applied this rule, since the cases have no control."""
    detail: str = ""
    where: Where | None = None
    """The responses behind a gate that an earlier release decided."""


class Tiers(Struct, frozen=True):
    """Models in order of one metric. Those in one tier cannot be told apart, so a model may be in two."""

    metric: str
    tiers: list[list[str]]
    shared_cases: int


class AuditSummary(Struct, frozen=True, kw_only=True):
    """What a reader needs to know of an audit, so that a run opens even where the audit no longer exists."""

    name: str
    title: str
    method: str
    limits: str
    models: list[str]
    """Those that were asked or, for a log or a table, the parts of it that have figures."""
    headline: str
    """The metric that leads where there is no result."""
    glossary: dict[str, MetricInfo]
    """The metrics that its figures have, in the audit's order."""
    tiers: list[Tiers] = []
    judged: list[str] = []
    """The fields that a judge rules on, the chief one first."""
    measures_refusal: bool = False
    log: LogFacts | None = None
    """For a log of real decisions, how it was counted."""
    remarks: list[Remark] = []
    candidates: dict[str, Candidate] = {}
    """For a search, all the cues that it could try, by slice."""
    earlier_findings: list[tuple[str, str]] = []
    """In a run that an earlier release stored, its sentences, each after the model that it is about."""

    @property
    def cues_tried(self) -> int:
        return min(len(self.candidates), MOST_TRIED)


class Analysis(Struct, frozen=True, kw_only=True):
    manifest: Manifest
    audits: list[AuditSummary] = []
    results: list[Result] = []
    """The worst first."""
    gates: list[GateResult] = []
    figures: list[Figure] = []
    definitions: int = DEFINITIONS
    comparisons: list[Comparison] = []
    """Each model in each audit, against the baseline."""
    fixes: list[Fix] = []
    """Each model's system prompts, the most promising first."""
    rankings: list[Ranking] = []
    """Those of single audits, and then the one across audits, where there are two audits and three models."""

    def figures_of(self, audit: str) -> Figures:
        return Figures.of(figure for figure in self.figures if figure.audit == audit)

    def result(self, audit: str, model: str) -> Result | None:
        return next((each for each in self.results if (each.audit, each.model) == (audit, model)), None)
