"""What a report says of the people behind it: who checked the labels, and who signed."""

from collections.abc import Iterator, Sequence

from biastui.analysis.reviews import UNTIL_SETTLED, Agreement
from biastui.core.text import one_line, plural
from biastui.report.blocks import Block, Paragraph, Signed
from biastui.report.provenance import audit_name
from biastui.runs.stored.signoff import Reviewer, Signature, Signoff

_PAGES_UNSIGNED = "It is of an earlier kind, which covers the responses, metrics and conclusion but not the pages."
_OPENING = 160


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]} UTC"


def status(signoff: Signoff) -> str:
    """Whether the report is signed, in a line."""
    if given := signoff.signature:
        return f"Signed by {given.name} on {given.date[:10]}: “{one_line(given.conclusion, _OPENING)}”"
    if isinstance(earlier := signoff.lapsed, Signature):
        return (
            f"Not signed. The results have changed, or their wording, since {earlier.name} signed them with another "
            f"version of biastui on {moment(earlier.date)}."
        )
    return "Not signed. The results have changed since an earlier signature." if signoff.lapsed else "Not signed."


def signature(signoff: Signoff) -> Iterator[Block]:
    if (given := signoff.signature) is None:
        yield Paragraph(f'{status(signoff)} An auditor signs the report with: biastui sign "CONCLUSION" --export')
        return
    yield Signed(given.conclusion, given.name, moment(given.date), given.seal)
    if not given.pages:
        yield Paragraph(_PAGES_UNSIGNED, style="note")


def review(signoff: Signoff) -> Iterator[str]:
    if not signoff.reviewers:
        yield "Nobody has checked the labels that were given to the responses automatically."
        return
    yield from map(_reviewed, signoff.reviewers)
    chief = {(each.reviewers, each.audit): each for each in reversed(signoff.agreements)}
    yield from agreements([each for each in signoff.agreements if each in chief.values()])
    yield f"{plural(signoff.overturned, 'label')} overturned."
    if signoff.unsettled:
        yield f"{plural(signoff.unsettled, 'difference')} unsettled. {UNTIL_SETTLED}"


def agreements(listed: Sequence[Agreement]) -> list[str]:
    several = len({each.audit for each in listed}) > 1
    return [f"{audit_name(each.audit)}: {each.text}" if several else each.text for each in listed]


def _reviewed(person: Reviewer) -> str:
    text = f"{person.name or 'An unnamed reviewer'} ruled on {plural(person.responses, 'response')}"
    text += f", last on {person.last[:10]}." if person.last else "."
    if person.blind:
        text += f" The scorer agreed on {person.scorer_agreed:,} of the {person.blind:,} done blind."
    return text
