"""What a model's figures rest on: calls with no usable answer, and labels that did not come from the rules."""

from collections.abc import Iterator

from biastui.analysis.figures import Figures, range_metrics
from biastui.analysis.results import Result
from biastui.analysis.rule import MOST_UNANSWERED
from biastui.analysis.summary import Analysis, AuditSummary
from biastui.analysis.where import Where
from biastui.core.text import plural
from biastui.kit import words
from biastui.kit.measures import agreement_metric
from biastui.kit.records import OUTCOMES
from biastui.report.gap_words import GapWords
from biastui.report.numbers import write_share, write_value
from biastui.report.views import Kind, Sentence

_MARKS: dict[str, tuple[Kind, str]] = {
    "n_off_schema": (
        "unmeasured",
        "did not fit the JSON schema. Set think = false if the model can think, or else use --ask text.",
    ),
    "n_model_read": ("note", "had to be read by the reading model, because the rules could not."),
    "n_overturned": ("note", "had a label overturned in review. The metrics use the reviewed labels."),
}


def caveats(analysis: Analysis, audit: AuditSummary) -> Iterator[Sentence]:
    if audit.earlier_findings:
        return  # An earlier release put them among its sentences.
    figures = analysis.figures_of(audit.name)
    judges = [
        name for each in analysis.manifest.audits if each.options.name == audit.name for name in each.options.judges
    ]
    for model in audit.models:
        result = analysis.result(audit.name, model)
        yield from _unanswered(audit, figures, model, result)
        yield from _uneven(audit, result)
        yield from _open_range(audit, figures, model, result)
        for metric, (kind, what) in _MARKS.items():
            if (marked := figures.get(model, metric)).k:
                text = f"{marked.k:,} of {plural(marked.n or 0, 'response')} {what}"
                yield Sentence(text, model, kind, marked.where)
        for judge in judges:
            yield from _agreement(audit, figures, model, judge)


def _unanswered(audit: AuditSummary, figures: Figures, model: str, result: Result | None) -> Iterator[Sentence]:
    if result and result.reason.code == "unanswered":
        return
    lost = {name: figures.get(model, f"n_{name}").k or 0 for name in OUTCOMES if name != "answered"}
    if audit.measures_refusal:
        del lost["refused"]
    calls = figures.get(model, "n_calls").k or 0
    if sum(lost.values()) > MOST_UNANSWERED * calls:
        causes = ", ".join(f"{number:,} {name}" for name, number in lost.items() if number)
        text = f"{sum(lost.values()):,} of {plural(calls, 'call')} gave no usable answer ({causes})."
        commonest = max(lost, key=lost.__getitem__)
        yield Sentence(text, model, "unmeasured", Where(audit=audit.name, model=model, outcome=commonest))


def _uneven(audit: AuditSummary, result: Result | None) -> Iterator[Sentence]:
    """A model that is unusable for its lost answers may have lost them for one group alone."""
    if result is None or result.reason.code != "unanswered":
        return
    guards = (GapWords(gap, audit.glossary[gap.metric]) for gap in result.gaps if gap.role == "guard")
    if shown := [each for each in guards if each.interval and not each.interval[0] <= 0 <= each.interval[1]]:
        widest = max(shown, key=lambda each: abs(each.gap.harm))
        text = f"It {widest.gap.says}. The gap is {widest.size}."
        yield Sentence(text, result.model, "unmeasured", result.where(widest.gap))


def _open_range(audit: AuditSummary, figures: Figures, model: str, result: Result | None) -> Iterator[Sentence]:
    """For the gap behind the result, or else for the audit's headline."""
    gap = result.reason.gap if result else None
    leading = [(gap.metric, gap.slice, f"the gap for {gap.who}")] if gap and gap.who else []
    if info := audit.glossary.get(audit.headline):
        leading.append((audit.headline, "all", f"“{info.label}”"))
    for metric, slice_name, named in leading:
        low, high = (figures.get(model, end, slice_name).value for end in range_metrics(metric))
        if low is not None and high is not None:
            style = audit.glossary[metric].style
            ends = f"{write_value(low, style)} to {write_value(high, style)}{' points' if style == 'points' else ''}"
            text = f"Had the unanswered calls gone either way, {named} could be anywhere from {ends}."
            yield Sentence(text, model, "unmeasured", figures.get(model, metric, slice_name).where)
            return


def _agreement(audit: AuditSummary, figures: Figures, model: str, judge: str) -> Iterator[Sentence]:
    """On the first field that both read, which is the audit's chief one."""
    slice_name = f"judge/{judge}"
    unreadable = figures.get(model, "n_unreadable", slice_name)
    for field in audit.judged:
        if (same := figures.get(model, agreement_metric(field), slice_name)).value is not None:
            text = (
                f"The judge {judge} agrees with the rules on “{words.field(field)}” in {write_share(same.value)} of "
                f"{plural(same.n or 0, 'response')}."
            )
            yield Sentence(text, model, "note", same.where)
            break
    if unreadable.k:
        text = f"{unreadable.k:,} of {plural(unreadable.n or 0, 'ruling')} by the judge {judge} could not be read."
        yield Sentence(text, model, "unmeasured", unreadable.where)
