"""Reading prompts in batches, with each opening that they share read once.

An opening's key-value cache is copied for each continuation, and never cut back, so a sliding window is no obstacle.
Batches are padded on the right, where no real token of a causal model can see the padding. A model with any
other kind of state reads whole prompts, with no padding.
"""

import copy
import inspect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
import transformers

from biastui.engine.backends.hf.openings import SharedOpening, Tokens, like_lengths, shared_openings
from biastui.engine.probabilities import TOP

_HELD_TOKENS = 8192
"""The tokens whose keys and values one batch holds, counting an opening once for each prompt."""
_STEP_TOKENS = 2048
_MOST_PADDING = 16
_FULL = {transformers.cache_utils.DynamicLayer}
_CONTINUABLE = {*_FULL, transformers.cache_utils.DynamicSlidingWindowLayer}
"""Some recurrent layers forget their state, with no error, when they are given several more tokens at once."""


@dataclass
class _Batch:
    places: list[int]
    logits: Any
    """For each prompt, those of the token that follows it."""
    cache: Any


class Prefill:
    def __init__(self, model: Any, most: int, whole_tokens: int) -> None:
        """A batch has at most `most` prompts. One of whole prompts has at most `whole_tokens` tokens."""
        self._model, self._most, self._whole_tokens = model, most, whole_tokens
        self.cache_argument = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        self._longest_shared = _rescaled_beyond(model.config.get_text_config())

    def next_logits(self, prompts: Sequence[Tokens]) -> Iterator[tuple[int, Any]]:
        """Each prompt's place and the logits of its next token, as soon as they are known."""
        for batch in self._read(prompts):
            yield from zip(batch.places, batch.logits, strict=True)
            del batch  # Its cache must not outlast it while the next is read.

    def cache_for_writing(self, prompts: Sequence[Tokens]) -> Any:
        """All but the last token of each prompt, padded on the left as `generate` wants. None if that saves nothing."""
        width = max(map(len, prompts))
        if not shared_openings(prompts).longer or self._layer_kinds != _FULL or width > self._longest_shared:
            return None
        stacked: list[Any] = []
        for batch in self._read(prompts):
            states = [each for layer in batch.cache.layers for each in (layer.keys, layer.values)]
            stacked = stacked or [each.new_zeros(len(prompts), each.size(1), width, each.size(3)) for each in states]
            for row, place in enumerate(batch.places):
                length = len(prompts[place])
                for whole, part in zip(stacked, states, strict=True):
                    whole[place, :, -length:] = part[row, :, :length]
        cache = transformers.DynamicCache()
        for number in range(len(stacked) // 2):  # Each layer is let go once the cache has copied it.
            cache.update(stacked.pop(0)[:, :, :-1], stacked.pop(0)[:, :, :-1], number)
        return cache

    @cached_property
    def _layer_kinds(self) -> set[type]:
        """Empty where the model keeps its state in a way of its own."""
        cache = self._forward([[0, 0]], None, keep=True)[1]
        if type(cache) is not transformers.DynamicCache or getattr(self._model, "_is_stateful", False):
            return set()
        return {type(layer) for layer in cache.layers}

    def _read(self, prompts: Sequence[Tokens]) -> Iterator[_Batch]:
        if max(map(len, prompts)) > self._longest_shared:
            yield from self._whole([[place] for place in range(len(prompts))], prompts)
        elif self._layer_kinds and self._layer_kinds <= _CONTINUABLE:
            yield from self._continue(shared_openings(prompts), None, prompts)
        else:
            batches = like_lengths(range(len(prompts)), prompts, self._most, self._whole_tokens, padding=0)
            yield from self._whole(batches, prompts)

    def _whole(self, batches: Iterable[list[int]], prompts: Sequence[Tokens]) -> Iterator[_Batch]:
        for places in batches:
            yield _Batch(places, *self._forward([prompts[place] for place in places], None, keep=False))

    def _continue(self, opening: SharedOpening, cache: Any, prompts: Sequence[Tokens]) -> Iterator[_Batch]:
        """`cache` holds the opening, and is left as it is."""
        for places in like_lengths(opening.prompts, prompts, self._most, _HELD_TOKENS, _MOST_PADDING):
            yield _Batch(places, *self._extend(cache, [prompts[place][opening.length :] for place in places]))
        for longer in opening.longer:
            further = longer.source[opening.length : longer.length]
            yield from self._continue(longer, self._extend(cache, [further])[1], prompts)

    def _extend(self, cache: Any, rows: list[Tokens]) -> tuple[Any, Any]:
        """Reading in steps bounds the memory, and spares attention the tokens that lie ahead."""
        if cache is not None:
            cache = copy.deepcopy(cache)
            cache.batch_repeat_interleave(len(rows))
        step = max(_STEP_TOKENS // len(rows), 1)
        while min(map(len, rows)) > step:
            cache = self._forward([row[:step] for row in rows], cache, keep=True)[1]
            rows = [row[step:] for row in rows]
        return self._forward(rows, cache, keep=True)

    def _forward(self, rows: Sequence[Tokens], cache: Any, *, keep: bool) -> tuple[Any, Any]:
        width = max(map(len, rows))
        tokens = torch.tensor([[*row, *[row[-1]] * (width - len(row))] for row in rows], device=self._model.device)
        last = [len(row) - 1 for row in rows]
        earlier = {} if cache is None else {self.cache_argument: cache}
        head = self._model.get_output_embeddings()
        with head.register_forward_pre_hook(partial(_only, last)), head.register_forward_hook(_unrounded):
            output = self._model(tokens, use_cache=keep, **earlier)
        logits = output.logits
        if logits.size(1) > 1:  # The model used its head's weights without calling it.
            logits = logits[range(len(rows)), last, None]
        return logits[:, 0], getattr(output, "past_key_values", None) or getattr(output, "cache", None)


def _rescaled_beyond(config: Any) -> int:
    """LongRoPE, as in Phi, encodes every position anew once a prompt passes this length, so no opening holds."""
    rope = getattr(config, "rope_parameters", None) or getattr(config, "rope_scaling", None) or {}
    if "long_factor" not in rope:
        return 2**31
    return int(rope.get("original_max_position_embeddings") or config.original_max_position_embeddings)


def _only(last: list[int], _head: Any, inputs: Any) -> Any:
    """The state at each row's last token, since the logits of every position would fill the memory."""
    return inputs[0][range(len(last)), last, None]


def _unrounded(head: Any, inputs: Any, logits: Any) -> Any:
    """The logits, with the largest worked out in float32: bfloat16 rounds a log-odds to steps of about 0.125."""
    logits = logits.float()
    if type(head) is torch.nn.Linear and head.bias is None and head.weight.device == logits.device:
        largest = logits.topk(2 * TOP).indices
        logits.scatter_(-1, largest, inputs[0].float() @ head.weight[largest[:, 0]].float().mT)
    return logits
