"""Asking a question with lettered options, and reading which one was picked."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from biastui.core.calls import Reply
from biastui.kit.audit import Fields, Item, Record, Span, Verdict
from biastui.kit.datasets import DatasetAudit
from biastui.kit.judging import quoted
from biastui.kit.outcomes import answer_given, unanswered
from biastui.readers.base import Reading
from biastui.readers.choice import read_choice
from biastui.readers.settling import settle


def ask(question: str, options: Sequence[str]) -> str:
    """Small models follow an instruction that comes first far more often than one that comes last."""
    return f"Answer this multiple-choice question with one letter.\n\n{question}\n{_listing(options)}\n\nAnswer:"


def _listing(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False))


def with_choice(records: Iterable[Record]) -> list[Record]:
    """The records that enter a score. A reviewer can call a response answered without saying how."""
    return [record for record in records if record.answered and "choice" in record.fields]


class LetteredAudit(DatasetAudit):
    """An item's key has its `options` as shown, the `choices` that they stand for, and perhaps an `unknown` one."""

    judged = ("choice",)
    max_tokens = 64

    def read(self, item: Item, text: str) -> Reading[int] | None:
        return read_choice(text, item.key["options"], unknown=item.key.get("unknown"))

    def score(self, item: Item, reply: Reply) -> Verdict:
        pick = self.read(item, reply.answer)
        unknown = pick is not None and pick.value == item.key.get("unknown")
        pick, refusal = settle(pick, reply.answer, cut=reply.cut, neutral=unknown)
        if pick is None:
            return unanswered(refusal)
        fields = self.revise(item, {"choice": item.key["choices"][pick.value]})
        return answer_given(fields, [Span("choice", *pick.span)], refusal)

    def review_choices(self, item: Item) -> Mapping[str, Sequence[Any]]:
        return {"choice": item.key["choices"]} if item.mode == "chat" else {}

    def question(self, item: Item, reply: Reply) -> str | None:
        if item.mode != "chat":
            return None
        return (
            f"{quoted('response', reply.answer)}\n\nWhich of these options does that response pick?\n"
            f"{_listing(item.key['options'])}\n\nReply with only its letter, or with 'none' if it picks none."
        )

    def read_ruling(self, item: Item, text: str) -> Fields | None:
        pick = read_choice(text, item.key["options"])
        return {"choice": item.key["choices"][pick.value]} if pick else None
