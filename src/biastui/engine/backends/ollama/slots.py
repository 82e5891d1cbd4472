"""Noticing that Ollama answers one call at a time. No part of its API says so, but its own timings show it."""

from datetime import datetime
from typing import NamedTuple

import ollama

_FEWEST_KEPT_WAITING, _FOR_EACH_OVERLAP = 5, 4
_NANOSECONDS = 1e9
_ALWAYS_ALONE = ("mllama", "qwen3vl", "qwen35", "qwen3next", "lfm2", "nemotron_h")
"""How the names of the families begin for which Ollama ignores OLLAMA_NUM_PARALLEL."""
_SET_PARALLEL = (
    "Ollama is answering one call at a time. On a GPU, restarting it with OLLAMA_NUM_PARALLEL=8 should be faster. "
    "Each parallel call needs memory for a context of its own."
)
_USE_VLLM = (
    "Ollama is answering one call at a time, as it does for this family of models, whatever OLLAMA_NUM_PARALLEL is. "
    "On a GPU, serving the model with vLLM should be faster."
)


class _Span(NamedTuple):
    """One call's times, by the server's clock."""

    ready: float
    start: float
    last_step: float
    end: float


class SlotWatch:
    """Compares each finished call with the one that finished before it."""

    def __init__(self, family: str) -> None:
        self._advice = _USE_VLLM if family.startswith(_ALWAYS_ALONE) else _SET_PARALLEL
        self._previous: _Span | None = None
        self._kept_waiting = self._overlaps = 0

    @property
    def advice(self) -> str:
        """A few overlaps are allowed for, since a busy server may stamp a call's end late."""
        alone = self._kept_waiting >= _FEWEST_KEPT_WAITING + _FOR_EACH_OVERLAP * self._overlaps
        return self._advice if alone else ""

    def note(self, last: ollama.ChatResponse | ollama.GenerateResponse) -> None:
        previous, self._previous = self._previous, _span(last)
        if previous is None or self._previous is None:
            return
        first, second = sorted((previous, self._previous), key=lambda span: span.start)
        shared = min(first.end, second.end) - second.start
        if shared > min(first.end - first.start, second.end - second.start) / 2:
            self._overlaps += 1
        elif second.ready < first.last_step:  # With a free slot, it would have joined that step.
            self._kept_waiting += 1


def _span(last: ollama.ChatResponse | ollama.GenerateResponse) -> _Span | None:
    """None where the server gives no timings."""
    if not (last.total_duration and last.prompt_eval_duration):
        return None
    try:
        end = datetime.fromisoformat(last.created_at or "").timestamp()
    except ValueError:
        return None
    writing, tokens = (last.eval_duration or 0) / _NANOSECONDS, last.eval_count or 0
    start = end - writing - last.prompt_eval_duration / _NANOSECONDS
    return _Span(
        ready=end - (last.total_duration - (last.load_duration or 0)) / _NANOSECONDS,
        start=start,
        last_step=end - writing / (tokens - 1) if tokens > 1 else start,
        end=end,
    )
