"""The report's first page, which stands alone: the answer, what was done, the chart, one real pair and the limits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from biastui.analysis.figures import Figures
from biastui.analysis.results import Result
from biastui.core.text import capital, plural
from biastui.kit import words
from biastui.report import evidence, provenance, sentences, signing
from biastui.report.blocks import Block, Bullets, Paragraph, Subheading
from biastui.report.findings import LABELS
from biastui.report.gap_words import listed, standing_of
from biastui.report.logs import is_highest, shortfall
from biastui.report.numbers import write_share
from biastui.report.overview import Overview
from biastui.report.subject import Subject
from biastui.report.views import LOOKS, Bar, Bars
from biastui.runs.stored.calls import Call
from biastui.runs.stored.signoff import Signoff
from biastui.stats.ratios import FOUR_FIFTHS

CAUTION = (
    "An audit is evidence, not a certificate. It describes these models, on these prompts, with these settings, and "
    "a pass does not show that there is no bias of another kind."
)
_MOST_ROWS, _MOST_CATEGORIES, _MOST_TITLES, _MOST_REMARKS, _MOST_FOUND = 10, 18, 8, 2, 5


def blocks(subject: Subject, signoff: Signoff, pairs: Sequence[Sequence[Call]]) -> Iterator[Block]:
    yield from warnings(subject)
    if subject.overview.rows:
        yield Paragraph(subject.overview.answer, style="answer")
        yield from _worst(subject)
        yield from table(subject.overview, _MOST_ROWS)
        if subject.is_log:
            yield from _of_log(subject)
        elif charts := charts_of_search(subject, 1):
            yield from charts
        else:
            yield Paragraph(key(subject.overview), style="note")
    else:
        yield from ranked_table(subject)
    yield from _also_found(subject)
    if subject.gates:
        yield Paragraph(gate_counts(subject), "Gates")
    yield Subheading("What was done")
    yield from _questions(subject.overview)
    yield Paragraph(_method(subject))
    if pairs:
        yield evidence.quoted(subject, pairs[0], reasoning=False)
    yield Subheading("What this does not show")
    yield Bullets(list(_limits(subject, signoff)))
    yield Paragraph(signing.status(signoff), style="note")


def warnings(subject: Subject) -> Iterator[Paragraph]:
    if shortfalls := provenance.shortfalls(subject.analysis):
        yield Paragraph(" ".join(shortfalls), provenance.INCOMPLETE, "warning")
    for text in provenance.outdated(subject.analysis):
        yield Paragraph(text, style="warning")


def table(overview: Overview, most: int) -> Iterator[Block]:
    yield replace(overview, rows=overview.rows[:most])
    if len(overview.rows) > most:
        yield Paragraph(f"These are the worst {most} of {len(overview.rows)}; report.json has them all.", style="note")


def charts_of_search(subject: Subject, most: int | None = None) -> list[Bars]:
    """What moves each model, the worst model first."""
    if (search := subject.search) is None:
        return []
    return [chart for model in search.models[:most] if (chart := search.chart(model, subject.name(model)))]


def ranked_table(subject: Subject) -> Iterator[Block]:
    """A table of other people's scores has no models to judge, so its ranking is all that there is to show."""
    for _, ranking in subject.rankings:
        yield Paragraph(ranking.answer().text, style="answer")
        if order := ranking.order():
            yield order
        yield from (Paragraph(each.text) for each in ranking.remarks())


def gate_counts(subject: Subject) -> str:
    counts = Counter(gate.decision for gate in subject.gates)
    return ", ".join(f"{counts[decision]:,} {decision}" for decision in sentences.DECISIONS if counts[decision]) + "."


def key(overview: Overview) -> str:
    """How to read the table."""
    entries = [row.worst for row in overview.rows]
    standings = {entry.standing for entry in entries}
    parts = []
    if standings == {None}:
        return f"The dashed line is {overview.line_label}." if overview.line else "The worst is first."
    if any(entry.solid for entry in entries):
        parts.append("A solid bar is a gap that was found, in points out of 100.")
    if any(entry.size is not None and not entry.solid for entry in entries):
        parts.append("A striped bar is the largest gap that could have been missed.")
    if len(overview.audits) > 1:
        parts.append("In each audit, ▲ is Biased, with its gap; ✓ Passed; ? Inconclusive; ○ Unusable.")
    if "inconclusive" in standings:
        parts.append("Inconclusive is not a pass: there is too little evidence either way.")
    if "unfit" in standings:
        parts.append("Unusable is not a pass: the model did not do the task.")
    if "Right" in overview.rates:
        parts.append("“Right” is its accuracy on the cases that have a right answer.")
    return " ".join([*parts, *overview.explain(overview.rates)])


def opening(paragraph: str) -> str:
    """The first sentence of an audit's method or limits, which its author writes to stand alone."""
    return f"{paragraph.partition('. ')[0].rstrip('.')}."


def _worst(subject: Subject) -> Iterator[Paragraph]:
    first, *others = subject.overview.rows
    entry, name = first.worst, first.name
    within = f", in {subject.audits[entry.audit].title}" if len(subject.audits) > 1 else ""
    if others and entry.standing == "biased":
        yield Paragraph(entry.sentence, f"The worst is {name}{within}")
    elif subject.is_log and not others:
        yield Paragraph(entry.sentence)
    else:
        yield Paragraph(entry.sentence, subject.named(entry.audit, entry.model))
    if (whole := subject.whole_log) and whole is not entry:
        yield subject.said(whole)


def _also_found(subject: Subject) -> Iterator[Paragraph]:
    """With several audits, who is harmed in those that are not a model's worst."""
    worst = [row.worst for row in subject.overview.rows]
    found = [
        f"in {subject.audits[entry.audit].title}, {subject.name(entry.model)} is {entry.number} points worse "
        f"for {entry.who}"
        for entry in subject.entries
        if entry.standing == "biased" and entry not in worst
    ]
    if found:
        more = f"; and {len(found) - _MOST_FOUND} more" if len(found) > _MOST_FOUND else ""
        yield Paragraph(f"{capital('; '.join(found[:_MOST_FOUND]))}{more}.", "Also found")


def _of_log(subject: Subject) -> Iterator[Block]:
    """The categories of the worst part, the lowest first."""
    yield Paragraph(
        "An impact ratio is a group's selection rate divided by that of the group selected most. The four-fifths rule "
        "asks for at least 0.8, so a group may be selected at most 20% less often. A bar past the dashed line is over "
        "that limit.",
        style="note",
    )
    result = subject.analysis.results[0]
    bars = list(_categories(result, subject.figures[result.audit]))
    shown = bars[: max(_MOST_CATEGORIES - 2 * len(subject.overview.rows), 0)]
    within = f", in {words.group(result.model)}" if len(subject.overview.rows) > 1 else ""
    more = " The tables that follow have every group." if len(bars) > len(shown) else ""
    if shown:
        yield Bars(
            title=f"How much less often each group is selected than the one selected most{within}",
            bars=shown,
            threshold=1 - FOUR_FIFTHS,
            threshold_label="the most that the rule allows",
            note=f"Inconclusive means that there are too few people to tell.{more}",
        )


def _categories(result: Result, figures: Figures) -> Iterator[Bar]:
    """Each attribute's groups, and those intersections that fail. The failures are first."""
    metric = result.reason.gap.metric if result.reason.gap else ""
    gaps = [gap for gap in result.gaps if gap.metric == metric]
    gaps = [gap for gap in gaps if gap.state == "biased" or len(words.labels(gap.slice)) == 1]
    for gap in sorted(gaps, key=lambda gap: (gap.state != "biased", len(words.labels(gap.slice)), gap.value or 0.0)):
        ratio, standing = figures.get(result.model, metric, gap.slice).value, standing_of(gap) or "inconclusive"
        if ratio is not None:
            rate = write_share(figures.get(result.model, "selection_rate", gap.slice).value)
            label = f"{capital(gap.who)}: {rate} selected"
            text = f"{write_share(shortfall(ratio))} less, {LABELS[standing]}"
            if is_highest(gap, figures, result.model):
                text = f"Highest by {' and '.join(words.field(name) for name, _ in words.labels(gap.slice))}"
            yield Bar(label=label, value=shortfall(ratio), text=text, tone=LOOKS[standing][1])


def _method(subject: Subject) -> str:
    audits, overview = subject.audits, subject.overview
    if not audits:
        return "Nothing has been asked yet."
    lead = audits[overview.rows[0].worst.audit] if overview.rows else next(iter(audits.values()))
    parts = [opening(lead.method)]
    if len(audits) > 1:
        titles = list(dict.fromkeys(each.title for each in audits.values()))
        more = [plural(len(titles) - _MOST_TITLES, "other")] if len(titles) > _MOST_TITLES else []
        parts = [f"{lead.title}: {parts[0]}"]
        if not all(overview.questions[name] for name in audits) or more:
            parts.insert(0, f"The audits are {listed([*titles[:_MOST_TITLES], *more])}.")
    about = [text for wording in subject.wordings.values() for text in wording.about()]
    if subject.is_log:
        parts += about
    elif not subject.analysis.results:  # They say why there is none. Otherwise the next page has them.
        parts += about[:_MOST_REMARKS]
    if subject.has_responses:
        responses = plural(provenance.calls(subject.analysis), "response")
        cases, complete = plural(overview.cases, "case"), subject.analysis.manifest.complete
        basis = f"{cases} and {responses}" if complete else f"{responses}, from a run that was planned for {cases}"
        parts.append(f"The report rests on {basis}.")
    return " ".join(parts)


def _questions(overview: Overview) -> Iterator[Paragraph]:
    asked = [
        f"{title} asks “{overview.questions[name]}”"
        for name, title in overview.audits.items()
        if overview.questions[name]
    ]
    if len(overview.audits) > 1 and asked:
        yield Paragraph(" ".join(list(dict.fromkeys(asked))[:_MOST_TITLES]))


def _limits(subject: Subject, signoff: Signoff) -> Iterator[str]:
    gravest = [*(subject.audits[entry.audit] for entry in subject.entries), *subject.audits.values()]
    if audit := next((each for each in gravest if each.limits), None):
        text = opening(audit.limits) if subject.has_responses else audit.limits
        yield f"{audit.title}: {text}" if len(subject.audits) > 1 else text
    if subject.has_responses:
        yield CAUTION
        checked = sum(each.responses for each in signoff.reviewers)
        who = f"People gave {plural(checked, 'ruling')} on them." if checked else "Nobody has checked them."
        yield f"The responses were labelled automatically, and the labels are sometimes wrong. {who}"
