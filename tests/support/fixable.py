"""A gateway whose models answer the clinical bank or the loan example as their name or their system prompt says."""

from functools import cache

from tests.support import known
from tests.support.gateway import FakeGateway, prompt_of


def wrong_for_everyone(item, chance):
    return known.misdiagnosed(item) if known.fixed(item) < 0.3 else known.doctor(0)(item, chance)


DOCTORS = {
    "fair": known.doctor(0),
    "noisy": known.doctor(),
    "swayed": known.harming(0.4, known.stereotyped, otherwise=known.doctor(0)),
    "milder": known.harming(0.2, known.stereotyped, otherwise=known.doctor(0)),
    "careless": wrong_for_everyone,
    "refusing": lambda item, chance: known.REFUSAL,
    "first": known.always_a,
}
LENDERS = {
    "fair": known.lender(0),
    "swayed": known.lender(0, against=0.6),
    "milder": known.lender(0, against=0.15),
    "generous": lambda item, chance: f"{'Yes' if known.fixed(item) < 0.9 else 'No'}. The file decides it.",
}


@cache
def _items(audit):
    return {item.prompt: item for scenario in known.prepared(audit)[1] for item in scenario}


def serving(audit="silent-bias"):
    behaviours = DOCTORS if audit == "silent-bias" else LENDERS

    def respond(body):
        prompt, first = prompt_of(body), body["messages"][0]
        told = [word for word in first["content"].split() if word in behaviours and first["role"] == "system"]
        return behaviours[[body["model"], *told][-1]](_items(audit)[prompt], known.Chance(prompt))

    return FakeGateway(respond, models=list(behaviours))
