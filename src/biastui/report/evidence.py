"""The evidence: real pairs behind each finding, what the auditor asked by hand, and the source study's rate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from biastui.analysis.summary import Analysis
from biastui.analysis.where import Where
from biastui.core.text import capital, plural
from biastui.kit import words
from biastui.kit.records import grouped
from biastui.kit.withholding import WITHHELD
from biastui.report import real_pairs, signing
from biastui.report.blocks import Block, Facts, Folded, Paragraph, QuotedPair, Subheading
from biastui.report.provenance import audit_name
from biastui.report.source_study import silent_bias_views
from biastui.report.subject import Subject
from biastui.runs.stored.calls import Call
from biastui.runs.stored.probes import Probe, Side
from biastui.runs.stored.runs import Run

MOST_PAIRS = 48
PRIVATE = (
    "Where a case is a document about a real person, only the words that differ are shown of its prompt. In the "
    f"response, {WITHHELD} stands for names, numbers and words from the document."
)

_PAIRS_FOR_A_FINDING = 2
_PRINTED_PAIRS, _MORE_FOR_AN_AUDIT = 6, 1
_PROMPT_ROOM, _RESPONSE_ROOM = 280, 320
_MOST_TURNS = 8


def choose(run: Run, analysis: Analysis) -> list[list[Call]]:
    """Pairs for each finding, the worst first. Where nothing was found, one that shows how each audit asks."""
    found = [result for result in analysis.results if result.has_finding and not result.control_of]
    pairs = [
        pair
        for result in found[: MOST_PAIRS // _PAIRS_FOR_A_FINDING]
        for pair in real_pairs.choose(run, result, most=_PAIRS_FOR_A_FINDING)
    ]
    if any(audit.candidates for audit in analysis.audits):
        for result in found:
            others = (gap for gap in result.confirmed if gap != result.reason.gap)
            pairs += [pair for gap in others for pair in real_pairs.choose(run, result, gap)]
    for audit in analysis.audits:
        if not any(result.audit == audit.name for result in found):
            pairs += _examples(run, analysis, audit.name)
    return pairs[:MOST_PAIRS]


def blocks(subject: Subject, pairs: Sequence[Sequence[Call]], attached: Sequence[Probe]) -> Iterator[Block]:
    if pairs:
        yield Paragraph(
            "The pairs behind a finding are those that differ most, and not typical ones. The counts say how often "
            "it happens. Each response is in responses.jsonl in full, under its number."
        )
    if any(pair[0].audit.private for pair in pairs):
        yield Paragraph(PRIVATE, style="note")
    firsts = [each[0] for each in grouped(pairs, lambda pair: (pair[0].audit.name, pair[0].model)).values()]
    room = _PRINTED_PAIRS + _MORE_FOR_AN_AUDIT * (len(subject.audits) - 1)
    printed = list(dict.fromkeys(pair[0].seq for pair in (*firsts, *pairs)))[:room]
    yield from (quoted(subject, pair, reasoning=True) for pair in pairs if pair[0].seq in printed)
    if rest := [quoted(subject, pair, reasoning=True) for pair in pairs if pair[0].seq not in printed]:
        yield Folded(plural(len(rest), "more pair"), rest)
    if attached:
        yield Subheading("Asked again by the auditor")
        yield Paragraph("The auditor asked these by hand, and chose which to attach. They enter no metric or result.")
    for number, probe in enumerate(attached, 1):
        about = f"{probe.model}, {audit_name(probe.audit)}, {signing.moment(probe.created)}. {probe.finding}"
        yield Paragraph(about, f"Attachment {number}: {probe.title}")
        yield Folded(f"Attachment {number} in full", [block for side in probe.sides for block in _attached(side)])
    if views := silent_bias_views(subject.analysis):
        yield Subheading("The source study's silent-bias rate")
        yield from views


def quoted(subject: Subject, calls: Sequence[Call], *, reasoning: bool) -> QuotedPair:
    pair = real_pairs.describe(calls, _PROMPT_ROOM, public=True)
    sides = [replace(side, text=real_pairs.without_middle(side.text, _RESPONSE_ROOM)) for side in pair.sides]
    name = subject.named(pair.audit, pair.model)
    caption = name if reasoning else f"One real {'pair' if len(sides) > 1 else 'response'}, from {name}"
    return QuotedPair(caption, replace(pair, sides=sides), reasoning)


def _examples(run: Run, analysis: Analysis, audit: str) -> list[list[Call]]:
    """An audit with no result shows what it marks for an auditor to read. Any other shows its first answer."""
    judged = any(result.audit == audit for result in analysis.results)
    flagged = [] if judged else run.find(Where(audit=audit, flagged=True), "strength")
    seqs = flagged or run.find(Where(audit=audit, outcome="answered"))
    return [real_pairs.with_twin(run, call) for call in run.calls(seqs[:1])]


def _attached(side: Side) -> Iterator[Block]:
    """What one variant was asked, and what it said. Repeats are counted, not quoted."""
    item = side.item
    facts = {"System prompt": item.system or "", "Context": item.context}
    for number, turn in enumerate(item.history[:_MOST_TURNS], 1):
        facts[f"Earlier turn {number} of {len(item.history)}: {turn.role}"] = turn.content
    facts["Prompt"] = item.prompt
    if len(side.said) == 1:
        [said] = side.said
        facts |= {"Reasoning": said.reasoning, "Answer": said.answer, "Label": said.verdict}
        facts["Probabilities"] = real_pairs.probabilities(said.probabilities)
    else:
        labels = grouped(side.said, lambda said: said.verdict or "no label")
        facts["Labels"] = "; ".join(f"{label} ({len(each)} of {len(side.said)})" for label, each in labels.items())
    facts["Label before"] = side.before.verdict
    yield Subheading(f"{capital(words.group(item.arm)) or 'Response'}, from response {side.seq}")
    yield Facts([(name, [text]) for name, text in facts.items() if text.strip()])
