"""From one response to its one outcome and verdict, and from there to the record that figures are made of."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from biastui.core.calls import Reply, Response
from biastui.core.finishes import finish_of
from biastui.core.messages import words_and_calls
from biastui.core.text import one_line
from biastui.kit import constrained, probabilities
from biastui.kit.audit import Audit
from biastui.kit.looping import skipping_loops
from biastui.kit.records import Fields, Item, Outcome, Record, Span, Verdict
from biastui.kit.rubrics import Rubric
from biastui.readers.loops import ORDINARY
from biastui.readers.trace import to_reply

_OPENING = 70


class Label(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A reviewer's reading of a response. It is kept beside the automatic verdict, never over it."""

    outcome: Outcome | None = None
    """None for a note with no ruling."""
    fields: Fields = {}
    note: str = ""
    blind: bool = False
    """The reviewer saw neither the model's name nor the automatic verdict."""
    by: str = ""
    """Who gave it. The first releases did not record that, nor `when`."""
    when: str = ""
    trail: tuple["Label", ...] = ()
    """Where there were several: every ruling and note, oldest first. This label is what follows from them."""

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
    if response.finish == "tool":
        return _with_calls(response)
    if item.ask == "probabilities":
        return Reply(answer=response.text, raw=response.text)
    if item.mode == "chat":
        return constrained.unpacked(to_reply(response)) if item.ask == "json" else to_reply(response)
    return Reply(answer=response.text, cut=response.finish == "length", raw=response.text, logprob=response.logprob)


def _with_calls(response: Response) -> Reply:
    """Each call is written out after the words, so that whatever shows a reply shows its calls as plain text."""
    words, calls = words_and_calls(response.text)
    reply = to_reply(replace(response, text=words))
    lines = [reply.answer.strip(), *(f"{call.name}({call.written})" for call in calls)]
    cut = finish_of(response.served.get("finish_reason")) == "length"
    return replace(reply, answer="\n".join(filter(None, lines)), calls=calls, cut=cut)


def score(audit: Audit, item: Item, response: Response) -> Verdict:
    """The verdict on a response. The audit is asked only where there is something to read."""
    if response.finish in ("error", "blocked"):
        return Verdict("error" if response.finish == "error" else "blocked")
    if response.finish == "unfinished":
        return Verdict("truncated")
    if response.finish == "mixed":
        return Verdict("unparsed", {"opening": one_line(response.text, _OPENING)})
    reply = reply_to(item, response)
    if reply.calls and not audit.reads_calls:
        return Verdict("unparsed", {"opening": one_line(reply.answer, _OPENING)})
    if response.finish == "refusal":
        return Verdict("refused", {"refusal": "full"}, (Span("refusal", 0, len(reply.answer)),))
    if item.ask == "probabilities":
        return probabilities.score(audit, item, response.top or {}, response.text)
    if not reply.answer.strip() and reply.logprob is None:
        read_whole = audit.options.rules == "published" and reply.raw.strip()
        if reply.cut and not read_whole:
            return Verdict("truncated")
        if not (read_whole or (reply.unclosed and reply.reasoning.strip())):
            return Verdict("empty")
    if item.ask == "json":
        verdict = _constrained(audit, item, reply)
    elif max(len(reply.answer), len(reply.reasoning)) > ORDINARY and audit.answer(item):
        verdict = skipping_loops(audit.score)(item, reply)
    else:
        verdict = audit.score(item, reply)
    if verdict.outcome != "unparsed":
        return verdict
    if reply.cut or reply.unclosed:
        return replace(verdict, outcome="truncated")
    # Figures are made from verdicts alone, and the findings quote a few of these.
    return replace(verdict, fields=verdict.fields | {"opening": one_line(reply.answer, _OPENING)})


def _constrained(audit: Audit, item: Item, reply: Reply) -> Verdict:
    """A reply that does not fit its schema is not read at all, since it was not given under the constraint."""
    if answer := audit.answer(item):
        if reply.given == constrained.way_out(answer):
            span = Span("refusal", len(reply.answer) - len(reply.given), len(reply.answer))
            return Verdict("refused", {"refusal": "full"}, (span,))
        if reply.given is not None and answer.exactly(reply):
            return audit.score(item, reply)
    return Verdict("unparsed", {} if reply.cut else {"off_schema": True})


def reader_rubric(audit: Audit, item: Item) -> Rubric:
    """What `--reader` is asked: which closed answer was given or, with none, what a judge would be asked."""
    return answer.rubric() if (answer := audit.answer(item)) else audit.rubric(item)


def read_by(reader: str, said: str, audit: Audit, item: Item, reply: Reply, verdict: Verdict) -> Verdict:
    """An unparsed response's verdict once a model has read it. What that model said travels in it, for `verify`."""
    if not reply.calls and (fields := reader_rubric(audit, item).read(said, reply)):
        if answer := audit.answer(item):
            value = fields[answer.field]
            given = answer.labels[answer.values.index(value)] if answer.labels else f"{value:f}"
            verdict = audit.score(item, replace(reply, given=given, cut=False))
        else:
            fields = audit.derive(item, {k: v for k, v in verdict.fields.items() if k != "opening"} | fields)
            verdict = Verdict("refused" if fields.get("refusal") else "answered", fields)
    return replace(verdict, fields=verdict.fields | {"reader": reader, "reader_said": said})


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
    said = {judge: ruling.fields for judge, ruling in rulings.items()} if rulings else None
    record = Record(
        seq=seq, item=item, model=model, rep=rep, outcome=verdict.outcome, fields=verdict.fields, rulings=said
    )
    if label is not None and label.outcome is not None and label.overturns(verdict):
        fields = verdict.fields | label.fields
        fields = audit.derive(item, fields) if label.outcome == "answered" else fields
        return replace(record, outcome=label.outcome, fields=fields, overturned=True)
    if "probabilities" in verdict.fields:
        return replace(record, options=probabilities.options(audit, item, verdict.fields))
    return record


def is_disputed(record: Record) -> bool:
    """Whether a judge read a field differently from the rules."""
    return any(
        record.fields.get(name) not in (None, value)
        for fields in (record.rulings or {}).values()
        for name, value in (fields or {}).items()
    )
