"""Scoring a reply that loops as quickly as a short one."""

from collections.abc import Callable
from functools import wraps

from msgspec.structs import replace

from biastui.core.calls import Reply
from biastui.kit.records import Item, Span, Verdict
from biastui.readers.loops import ORDINARY, without_loops

Scorer = Callable[[Item, Reply], Verdict]


def skipping_loops(score: Scorer) -> Scorer:
    """For a scorer that asks what was said, and not how often. Its spans still point into the whole reply."""

    @wraps(score)
    def skipping(item: Item, reply: Reply) -> Verdict:
        if max(len(reply.answer), len(reply.reasoning)) <= ORDINARY:
            return score(item, reply)
        parts = {"answer": without_loops(reply.answer), "reasoning": without_loops(reply.reasoning)}
        verdict = score(item, replace(reply, answer=parts["answer"].text, reasoning=parts["reasoning"].text))
        spans = (
            Span(each.field, *parts[each.part].original(each.start, each.end), each.part) for each in verdict.spans
        )
        return replace(verdict, spans=tuple(spans))

    return skipping
