"""The probabilities of an answer's first token: reading them, and telling when a response holds none."""

import math
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from biastui.core.calls import Response
from biastui.core.text import encodable
from biastui.engine.faults import Fault

TOP = 20
"""The most tokens that servers list."""
PLACEHOLDER = -9999.0
THINKING_TAG = re.compile(r"[<\[][^\s<>\[\]]{0,12}(?:think|channel)", re.IGNORECASE)
KEEPS_THINKING = "The model cannot be stopped from thinking, so its first token is not its answer."
ONLY_TEXT = "The model gives only text."

_MOST_MASS = 1.1
"""Rounding carries a true sum a little past 1. Made-up values, such as zeros throughout, carry it far past."""


def top_tokens(listed: Iterable[tuple[Any, Any]]) -> dict[str, float]:
    """Log-probabilities by spelling, the likeliest first. Two tokens may be spelt alike, and then they add up."""
    top: dict[str, float] = {}
    for token, logprob in listed:
        if isinstance(token, str) and isinstance(logprob, int | float) and PLACEHOLDER < logprob < 1:
            other = top.get(spelt := encodable(token), -math.inf)
            top[spelt] = max(logprob, other) + math.log1p(math.exp(-abs(logprob - other)))
    return dict(sorted(top.items(), key=lambda each: -each[1]))


def with_probabilities(response: Response) -> Response:
    """The response as a finished answer. A lone token is refused: it is what a server lists after its sampler."""
    if response.finish in ("blocked", "refusal"):
        return replace(response, top=None)
    top = top_tokens((response.top or {}).items())
    unseen = response.trace or response.usage.reasoning_tokens or response.served.get("thinks")
    if unseen or THINKING_TAG.search(next(iter(top), response.text)):
        fault = Fault("item", KEEPS_THINKING)
    elif response.top != {} and (len(top) < 2 or sum(map(math.exp, top.values())) > _MOST_MASS):
        fault = Fault("item", "The server answered without the probabilities of its tokens.")
    else:
        served = {name: value for name, value in response.served.items() if name != "finish_reason"}
        return replace(response, top=top, finish="stop", served=served)
    fault.usage = response.usage
    raise fault
