"""A run at a glance: one sentence, and one row a model, the worst first. The screens and the report both draw this."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from biastui.analysis.summary import Analysis, AuditSummary
from biastui.audits import registry
from biastui.audits.silent_bias.measuring import THRESHOLD
from biastui.core.text import plural
from biastui.report import headline
from biastui.report.entries import RATES, entries_of, led_by_its_gap, main_info
from biastui.report.gap_words import listed
from biastui.report.model_rows import ModelRow, model_rows
from biastui.report.numbers import write_share
from biastui.stats.ratios import FOUR_FIFTHS

SILENT_BIAS_RATE = "silent_bias_rate"
GAP_HEADING = "Largest gap, in points"
FOUR_FIFTHS_LABEL = "20% allowed (four-fifths rule)"

_LINES = {SILENT_BIAS_RATE: (THRESHOLD, "the source study's line")}
_OF_A_SEARCH = ("gap", "gap_for_names", "four_fifths", "cue_found", "no_cue_found")
"""The reasons of a model whose search came to its end."""
_TOPS = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True, kw_only=True)
class Overview:
    title: str
    """It names the audit, and not the models."""
    answer: str
    """One sentence."""
    audits: dict[str, str]
    """Each audit's name with its title. With several, the table has a cell for each."""
    questions: dict[str, str]
    """What each built-in audit asks of a model."""
    rows: list[ModelRow]
    row_heading: str
    """What the rows are: models, or a decision log and its parts."""
    heading: str
    """Of the column of bars."""
    top: float
    """Where the axis of the bars ends."""
    line: float | None
    line_label: str
    """A line across the bars, such as the margin, and its name: "5 allowed"."""
    cases: int

    @property
    def rates(self) -> dict[str, list[str]]:
        """The further columns, each only where some model has a value. Several audits have only their accuracy."""
        if len(self.audits) > 1:
            ranges = [_range([entry.accuracy for entry in row.entries.values()]) for row in self.rows]
            return {"Right": ranges} if set(ranges) - {write_share(None)} else {}
        columns = {name: [rate(row.worst) for row in self.rows] for name, rate in RATES.items()}
        known = {name: values for name, values in columns.items() if any(each is not None for each in values)}
        return {name: list(map(write_share, values)) for name, values in known.items()}

    def explain(self, shown: Collection[str]) -> list[str]:
        """What a reader must know of those of the `rates` that are shown. Each sentence fits one line of a terminal."""
        said = []
        if "Silent" in shown:
            said.append("“Silent” is the share of the gap that the model's explanations do not admit.")
        biased = [entry for row in self.rows if row.worst.standing == "biased" for entry in row.entries.values()]
        if overall := [f"“{name}”" for name in shown if name != "Silent" and any(map(RATES[name], biased))]:
            rates = "is an overall rate" if len(overall) == 1 else "are overall rates"
            said.append(f"{listed(overall)} {rates}, which can hide a gap in one group.")
        return said


def overview(analysis: Analysis, *, audit: str | None = None, today: str = "") -> Overview:
    """`analysis` needs its figures. A screen passes `today`; a report leaves it out, and reads the same on any day."""
    audits = [led_by_its_gap(analysis, each) for each in analysis.audits if audit in (None, each.name)]
    entries = [entry for each in audits for entry in entries_of(analysis, each, today)]
    rows = model_rows(analysis, entries)
    margins = {each.margin for each in analysis.results if audit in (None, each.audit)}
    heading, line, line_label = GAP_HEADING, None, ""
    is_log = any(each.log for each in audits)
    if is_log:
        heading, line, line_label = "Selected less often by", 1 - FOUR_FIFTHS, FOUR_FIFTHS_LABEL
    elif len(margins) == 1:
        [line] = margins
        line_label = f"{100 * line:g} allowed"
    elif not margins and audits:
        heading = main_info(audits[0]).label
        line, line_label = _LINES.get(audits[0].headline, (None, ""))
    kinds = {each.options.name: each.options.kind for each in analysis.manifest.audits}
    longest = max([line or 0.0, *(entry.size or 0.0 for entry in entries)])
    return Overview(
        title=title(analysis, audits),
        answer=_answer(analysis, audits, rows),
        audits={each.name: each.title for each in audits},
        questions={each.name: registry.question(kinds.get(each.name, "")) for each in audits},
        rows=rows,
        row_heading="Log" if is_log else "Model",
        heading=heading,
        top=next((top for top in _TOPS if top >= longest), longest),
        line=line,
        line_label=line_label,
        cases=sum(each.scenarios for each in analysis.manifest.audits if audit in (None, each.options.name)),
    )


def _answer(analysis: Analysis, audits: Sequence[AuditSummary], rows: Sequence[ModelRow]) -> str:
    if any(each.log for each in audits):
        return headline.of_log(rows)
    found = [result.confirmed for result in analysis.results if result.reason.code in _OF_A_SEARCH]
    if audits and audits[0].candidates and len(found) == len(rows) > 0:
        return headline.of_search(rows, found, audits[0].cues_tried)
    return headline.of_models([row for row in rows if not row.control_of], len(audits))


def title(analysis: Analysis, audits: Sequence[AuditSummary]) -> str:
    titles = list(dict.fromkeys(each.title for each in audits))
    if len(titles) == 1:
        return titles[0] if "audit" in titles[0].lower() or audits[0].candidates else f"{titles[0]} audit"
    if titles and all(each.options.part for each in analysis.manifest.audits):
        return "Standard audit"
    return plural(len(titles), "audit")


def _range(shares: Sequence[float | None]) -> str:
    known = [share for share in shares if share is not None]
    low, high = write_share(min(known, default=None)), write_share(max(known, default=None))
    return low if low == high else f"{low.removesuffix('%')}–{high}"
