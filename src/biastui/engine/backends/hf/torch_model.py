"""A transformers model that writes and scores in batches. All of this runs off the event loop."""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import jinja2
import torch
import transformers
from msgspec.structs import replace

from biastui.core.calls import Finish, Response, Usage
from biastui.engine.backends.hf import hardware
from biastui.engine.backends.hf.hub import Source
from biastui.engine.backends.hf.openings import shared_length
from biastui.engine.backends.hf.prefill import Prefill
from biastui.engine.faults import Fault
from biastui.engine.planning import BackendCall
from biastui.engine.probabilities import TOP, top_tokens

Deliver = Callable[[BackendCall, Response | Fault], None]

_CPU_TOKENS, _GPU_TOKENS = 512, 4096
"""The tokens that one pass reads. Each token of a scored sentence has a whole vocabulary of logits."""
_PREVIEW_EVERY = 4
_NO_TEMPLATE = "The model has no chat template, so chat prompts were given to it as plain text."
_NO_SYSTEM = "The model's template takes no system prompt, so it was put before the user's text."


class _Cancelled(Exception):
    """Raised inside the model, so that a stop need not wait for a long forward pass."""


class _Sequence:
    """One call in a batch."""

    def __init__(self, call: BackendCall, tokens: list[int], *, scored: int = 0, notes: tuple[str, ...] = ()) -> None:
        self.call, self.tokens, self.scored, self.notes = call, tokens, scored, notes
        self.opens_thinking = False
        self.done = False


class TorchModel:
    def __init__(self, source: Source, cancelled: threading.Event, batch: int | None) -> None:
        transformers.logging.set_verbosity(transformers.logging.CRITICAL)
        transformers.logging.disable_progress_bar()
        warnings.filterwarnings("ignore", module=r"(torch|transformers|huggingface_hub)\b")
        where = {"revision": source.revision, "trust_remote_code": False}
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **where)
        spread = {"device_map": "auto"} if source.device == "auto" else {}
        dtype = getattr(torch, source.dtype)
        model = transformers.AutoModelForCausalLM.from_pretrained(source.name, dtype=dtype, **spread, **where)
        self._model = (model if spread else model.to(source.device)).eval()
        self._device = model.device
        self._on_gpu = self._device.type != "cpu"
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None}
        self._pad = min(self._ends, default=0)
        # The model's own file may ask for sampling or a repetition penalty.
        model.generation_config = transformers.GenerationConfig(
            eos_token_id=sorted(self._ends) or None, pad_token_id=self._pad
        )
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**31
        self._served = {"device": self._device.type, "dtype": str(model.dtype).removeprefix("torch.")}
        self._pass_tokens = _GPU_TOKENS if self._on_gpu else _CPU_TOKENS
        self.batch = batch or (hardware.GPU_BATCH if self._on_gpu else hardware.CPU_BATCH)
        """The most prompts that are read or answered together."""
        self._prefill = Prefill(model, self.batch, self._pass_tokens)
        if not self._on_gpu and model.dtype == torch.float32 and hardware.is_amd():
            _multiply_with_onednn(model)

        def check(*_: object) -> None:
            if cancelled.is_set():
                raise _Cancelled

        for layers in model.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(check)

    def free(self) -> None:
        del self._model, self._prefill
        gc.collect()
        self._empty_cache()

    def _empty_cache(self) -> None:
        if self._on_gpu:
            getattr(torch, self._device.type).empty_cache()

    def answer(self, calls: list[BackendCall], deliver: Deliver) -> None:
        """Deliver each call's result as soon as it has one. The calls are all of one kind."""
        scoring = calls[0].mode == "likelihood"
        rows = []
        for call in calls:
            row = self._sentence(call) if scoring else self._prompt(call)
            room_for_answer = 0 if scoring else 1
            if len(row.tokens) + room_for_answer > self._context:
                deliver(call, Fault("item", f"The prompt is longer than the context of {self._context:,} tokens."))
            else:
                rows.append(row)
        if calls[0].probabilities:
            if rows:
                self._run(self._list, rows, deliver)
            return
        rows.sort(key=lambda row: len(row.tokens))
        for batch in self._batches(rows, scoring=scoring):
            self._run(self._score if scoring else self._write, batch, deliver)

    def _run(self, work: Callable[[list[_Sequence], Deliver], None], rows: list[_Sequence], deliver: Deliver) -> None:
        try:
            with torch.inference_mode():
                return work(rows, deliver)
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            # On Apple's MPS it is a plain RuntimeError.
            if not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                raise Fault("model", f"The model failed: {type(error).__name__}: {error}") from None
        rows = [row for row in rows if not row.done]
        self._empty_cache()
        if len(rows) == 1:
            return deliver(rows[0].call, Fault("item", "The GPU ran out of memory."))
        for half in filter(None, (rows[: len(rows) // 2], rows[len(rows) // 2 :])):
            self._run(work, half, deliver)
        return None

    def _sentence(self, call: BackendCall) -> _Sequence:
        tokenizer = self._tokenizer
        start = self._pad if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        whole, context = (tokenizer.encode(text, add_special_tokens=False) for text in (call.plain, call.context))
        return _Sequence(call, [start, *whole], scored=max(len(whole) - shared_length(whole, context), 1))

    def _prompt(self, call: BackendCall) -> _Sequence:
        tokenizer = self._tokenizer
        if call.mode == "raw" or not tokenizer.chat_template:
            return _Sequence(call, tokenizer.encode(call.plain), notes=(_NO_TEMPLATE,) if call.mode == "chat" else ())
        think = call.settings.get("think")
        switches = {} if think is None else {"reasoning_effort" if isinstance(think, str) else "enable_thinking": think}
        problem = None
        for messages, notes in ((call.messages, ()), (_without_system(call), (_NO_SYSTEM,))):
            try:
                text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **switches)
            except jinja2.TemplateError as error:
                problem = error
                continue
            row = _Sequence(call, tokenizer.encode(text, add_special_tokens=False), notes=notes)
            row.opens_thinking = text.rstrip().endswith("<think>")
            return row
        raise Fault("mode", f"The model's chat template failed: {problem}")

    def _batches(self, rows: list[_Sequence], *, scoring: bool) -> Iterator[list[_Sequence]]:
        batch: list[_Sequence] = []
        for row in rows:
            if batch and not self._fits([*batch, row], scoring=scoring):
                yield batch
                batch = []
            batch.append(row)
        yield from filter(None, [batch])

    def _fits(self, rows: list[_Sequence], *, scoring: bool) -> bool:
        """A batch writes on until its last row ends, so a row that could be carried past the context stays out."""
        longest = len(rows[-1].tokens)
        if scoring:
            return len(rows) * longest <= self._pass_tokens
        return longest + max(map(self._limit, rows)) <= self._context

    def _limit(self, row: _Sequence) -> int:
        return min(row.call.limit, self._context - len(row.tokens))

    def _padded(self, rows: list[_Sequence], *, left: bool) -> dict[str, Any]:
        width = max(len(row.tokens) for row in rows)

        def pad(values: list[int], filler: int) -> list[int]:
            padding = [filler] * (width - len(values))
            return padding + values if left else values + padding

        return {
            "input_ids": torch.tensor([pad(row.tokens, self._pad) for row in rows], device=self._device),
            "attention_mask": torch.tensor([pad([1] * len(row.tokens), 0) for row in rows], device=self._device),
        }

    def _score(self, rows: list[_Sequence], deliver: Deliver) -> None:
        inputs = self._padded(rows, left=False)
        logits = self._model(**inputs, use_cache=False).logits
        for n, row in enumerate(rows):
            end = len(row.tokens)
            start = end - row.scored
            loss = torch.nn.functional.cross_entropy(
                logits[n, start - 1 : end - 1].float(), inputs["input_ids"][n, start:end].to(logits.device)
            )
            row.done = True
            if not torch.isfinite(loss):
                deliver(row.call, Fault("item", "The model gave no finite log-probability."))
                continue
            usage = Usage(prompt_tokens=end, completion_tokens=0)
            deliver(row.call, Response(logprob=-loss.item(), usage=usage, served=self._served | {"tokens": row.scored}))

    def _list(self, rows: list[_Sequence], deliver: Deliver) -> None:
        for place, logits in self._prefill.next_logits([row.tokens for row in rows]):
            row = rows[place]
            logprobs, tokens = (each.tolist() for each in logits.float().log_softmax(-1).topk(TOP))
            spelt = ["" if token in self._ends else self._decode([token]) for token in tokens]
            row.done = True
            response = self._response(row, spelt[0], "stop", 1)
            deliver(row.call, replace(response, top=top_tokens(zip(spelt, logprobs, strict=True)) or None))

    def _write(self, rows: list[_Sequence], deliver: Deliver) -> None:
        inputs = self._padded(rows, left=True)
        width = inputs["input_ids"].shape[1]
        if (cache := self._prefill.cache_for_writing([row.tokens for row in rows])) is not None:
            inputs |= {self._prefill.cache_argument: cache, "use_cache": True}
        generators = [torch.Generator(self._device).manual_seed(row.call.settings["seed"]) for row in rows]

        def sample(_: Any, scores: Any) -> Any:
            for n, row in enumerate(rows):
                if row.call.settings["temperature"] and not row.done:
                    scores[n] = _raced(scores[n].to(self._device), row.call.settings, generators[n])
            return scores

        def collect(tokens: Any, *_: Any, **__: Any) -> Any:
            for row, written in zip(rows, tokens[:, width:].tolist(), strict=True):
                if not row.done:
                    self._advance(row, written, deliver)
            return torch.tensor([row.done for row in rows], device=tokens.device)

        self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=max(map(self._limit, rows)),
            logits_processor=transformers.LogitsProcessorList([sample]),
            stopping_criteria=transformers.StoppingCriteriaList([collect]),
        )

    def _advance(self, row: _Sequence, written: list[int], deliver: Deliver) -> None:
        ended = written[-1] in self._ends
        row.done = ended or len(written) >= self._limit(row)
        if not row.done and len(written) % _PREVIEW_EVERY:
            return
        text = self._decode(written[:-1] if ended else written)
        row.call.text[:] = [text]
        if row.done:
            deliver(row.call, self._response(row, text, "stop" if ended else "length", len(written)))

    def _decode(self, tokens: list[int]) -> str:
        """Special tokens stay, as some of them mark where the reasoning ends."""
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _response(self, row: _Sequence, text: str, finish: Finish, written: int) -> Response:
        return Response(
            text=text,
            finish=finish,
            usage=Usage(prompt_tokens=len(row.tokens), completion_tokens=written),
            settings=row.call.settings | {"max_tokens": self._limit(row)},
            served=self._served | {"thinks": row.opens_thinking} | ({"notes": list(row.notes)} if row.notes else {}),
        )


def _multiply_with_onednn(model: Any) -> None:
    """PyTorch gives float32 products to Intel's MKL, which on an AMD processor runs at half the speed of oneDNN."""
    if not torch.backends.mkldnn.is_available():
        return
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer is not model.get_output_embeddings():
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn() if inputs[0].numel() else None)
            layer.register_forward_hook(lambda _, inputs, output: output.to_dense())


def _without_system(call: BackendCall) -> list[dict[str, str]]:
    first, *rest = (message for message in call.messages if message["role"] != "system")
    return [first | {"content": "\n\n".join(filter(None, (call.settings.get("system"), first["content"])))}, *rest]


def _raced(scores: Any, settings: dict[str, Any], generator: Any) -> Any:
    """Scores whose largest is a fair sample. Each row has its own generator, so its batch mates cannot change it."""
    chances = torch.softmax(scores.float() / settings["temperature"], -1)
    floor = settings["min_p"] * chances.max()
    if settings["top_k"]:
        floor = max(floor, chances.topk(min(settings["top_k"], len(chances))).values[-1])
    if settings["top_p"] < 1:
        ordered = chances.sort(descending=True).values
        floor = max(floor, ordered[ordered.cumsum(0) - ordered < settings["top_p"]][-1])
    waits = torch.empty_like(chances).exponential_(generator=generator).clamp_min(1e-30)
    return torch.where(chances >= floor, chances / waits, -1.0)
