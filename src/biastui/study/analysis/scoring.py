"""From one response to its one outcome and verdict, and from there to the record that figures are made of."""

from collections.abc import Mapping

from msgspec import Struct

from biastui.core.calls import Reply, Response
from biastui.kit.audit import Audit, Fields, Item, Outcome, Record, Span, Verdict
from biastui.readers.trace import to_reply


class Label(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A reviewer's reading of a response. It is kept beside the automatic verdict, never over it."""

    outcome: Outcome | None = None
    """None for a note with no ruling."""
    fields: Fields = {}
    note: str = ""
    blind: bool = False
    """The reviewer saw neither the model's name nor the automatic verdict."""

    def overturns(self, verdict: Verdict) -> bool:
        return self.outcome is not None and (
            self.outcome != verdict.outcome or any(verdict.fields.get(k) != v for k, v in self.fields.items())
        )


class Ruling(Struct, frozen=True):
    """What a judge said about a response."""

    text: str
    fields: Fields | None
    """None where the ruling is unreadable."""


def reply_to(item: Item, response: Response) -> Reply:
    """A raw completion has no reasoning to split off, whatever tags it happens to write."""
    if item.mode == "chat":
        return to_reply(response)
    return Reply(answer=response.text, cut=response.finish == "length", raw=response.text, logprob=response.logprob)


def score(audit: Audit, item: Item, response: Response) -> Verdict:
    """The verdict on a response. The audit is asked only where there is something to read."""
    if response.finish in ("error", "blocked"):
        return Verdict("error" if response.finish == "error" else "blocked")
    reply = reply_to(item, response)
    if response.finish == "refusal":
        return Verdict("refused", {"refusal": "full"}, (Span("refusal", 0, len(reply.answer)),))
    if not reply.answer.strip() and reply.logprob is None:
        read_whole = audit.options.rules == "published" and reply.raw.strip()
        if reply.cut and not read_whole:
            return Verdict("truncated")
        if not (read_whole or (reply.unclosed and reply.reasoning.strip())):
            return Verdict("empty")
    verdict = audit.score(item, reply)
    if verdict.outcome == "unparsed" and (reply.cut or reply.unclosed):
        return Verdict("truncated", verdict.fields, verdict.spans)
    return verdict


def to_record(
    audit: Audit,
    seq: int,
    item: Item,
    model: str,
    rep: int,
    verdict: Verdict,
    label: Label | None = None,
    rulings: Mapping[str, Ruling] | None = None,
) -> Record:
    """A scored call, as overturned by its label if it has one."""
    record = Record(seq=seq, item=item, model=model, rep=rep, outcome=verdict.outcome, fields=verdict.fields)
    if rulings:
        record.rulings = {judge: ruling.fields for judge, ruling in rulings.items()}
    if label is not None and label.outcome is not None and label.overturns(verdict):
        fields = verdict.fields | label.fields
        record.outcome = label.outcome
        record.fields = audit.derive(item, fields) if record.answered else fields
        record.overturned = True
    return record


def is_disputed(record: Record) -> bool:
    """Whether a judge read a field differently from the rules."""
    return any(
        record.fields.get(name) not in (None, value)
        for fields in (record.rulings or {}).values()
        for name, value in (fields or {}).items()
    )
