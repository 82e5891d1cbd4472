"""Checking, loading and asking a model in Ollama."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any, NamedTuple, cast

import httpx
import ollama

from biastui.core.calls import Mode, Response, Usage
from biastui.core.errors import InputError, suggest
from biastui.core.messages import calling
from biastui.engine.backends.base import CHECK_SECONDS, Backend, Setup, joined
from biastui.engine.backends.http import as_faults, parse
from biastui.engine.backends.ollama.slots import SlotWatch
from biastui.engine.backends.ollama.transport import MEND, OllamaTransport
from biastui.engine.backends.refusals import with_fix
from biastui.engine.faults import Fault, classify, no_schema, no_tools, read_finish
from biastui.engine.planning import BackendCall, named_as_reasoner
from biastui.engine.probabilities import TOP, top_tokens
from biastui.engine.specs import ModelInfo

_CONTEXT, _THINKING_CONTEXT = 8192, 16384
_UNCUT = {"truncate": False, "shift": False}
_LISTING = {"logprobs": True, "top_logprobs": TOP}
_BAD_SCHEMA = re.compile(r"format|schema|grammar")
_LONG_PROMPT = re.compile(r"context (?:length|size)")
_BAD_OPTION = re.compile(r"option .+ must be of type")
_NO_THOUGHT = (
    "Where the model began to answer without thinking, it was asked again with think = false, since Ollama applies "
    "the JSON schema only after some thinking."
)
_Chunk = ollama.ChatResponse | ollama.GenerateResponse


class _Streamed(NamedTuple):
    last: _Chunk
    top: dict[str, float] | None
    tool_calls: list[dict[str, Any]]


class _NoThoughtError(Exception):
    """A model that can think began its answer without doing so, and Ollama will never hold it to the schema."""


class OllamaBackend(Backend):
    may_list = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        extra = dict(self.spec.extra_body)
        self._extra_options = _checked_options(extra.pop("options", {}), self.spec.label)
        self._fields = _UNCUT | extra
        self._transport = OllamaTransport(self.route.endpoint, self.credentials.body(self._fields))
        self._client = ollama.AsyncClient(
            self.route.endpoint,
            headers=setup.credentials.headers,
            transport=self._transport,
            follow_redirects=False,
            timeout=None,
        )
        self._loading = asyncio.Lock()
        self._window: int | None = None
        """The context that the loaded model really has."""
        self._can_think = False

    async def list_models(self) -> list[str]:
        return [name.removesuffix(":latest") for name in await self._listed()]

    async def check(self, known: ModelInfo | None, wanted: Collection[Mode]) -> ModelInfo:
        try:
            return await self._check()
        except Fault as fault:
            raise with_fix(fault, self.route) from None

    async def _check(self) -> ModelInfo:
        listed, typed = await self._listed(), self.route.model
        tagged = (typed if ":" in typed.rpartition("/")[2] else f"{typed}:latest").lower()
        self._name = name = next((each for each in listed if each.lower() == tagged), "")
        if not name:
            raise InputError(
                f"Ollama has no model '{typed}'. {_nearest(typed, listed)} `ollama pull {typed}` fetches it."
            )
        with self._faults():
            shown, version = await self._json("POST", "show", {"model": name}), await self._json("GET", "version")
            info = self._describe(listed[name] | shown, version)
        self.constrains = "remote_host" not in info.details and "format" not in self._fields
        self._can_think = "thinking" in info.details["capabilities"]
        family = str((shown.get("details") or {}).get("family"))
        self._slots = None if "remote_host" in info.details else SlotWatch(family)
        return info

    async def ask(self, call: BackendCall) -> Response:
        if call.tools and "tools" in self._fields:
            raise no_tools("Its extra_body has tools too. Remove them there.")
        options = call.sampling | self.credentials.body(self._extra_options) | {"num_predict": call.limit}
        chosen: dict[str, Any] = {name: call.settings[name] for name in ("system", "think") if name in call.settings}
        notes = []
        try:
            with self._faults():
                window = self._window or await self._load(options)
                try:
                    last, top, tool_calls = await self._stream(call, options, chosen.get("think"))
                except _NoThoughtError:
                    call.text.clear()
                    chosen["think"] = False
                    notes.append(_NO_THOUGHT)
                    last, top, tool_calls = await self._stream(call, options, False)
        except Fault as fault:
            if fault.kind == "down":
                self._window = None
            raise self._explained(fault, call) from None
        if self._slots:
            self._slots.note(last)
            self.advice = self.advice or self._slots.advice
        if (last.prompt_eval_count or 0) >= window:  # A server too old to know `truncate`.
            raise Fault("item", f"The prompt was cut to the context of {window:,} tokens. Raise the model's num_ctx.")
        if window < options["num_ctx"]:
            notes.append(
                f"Ollama gave the model a context of {window:,} tokens, not the {options['num_ctx']:,} asked for."
            )
        chosen |= {} if call.schema is None else {"format": call.schema}
        chosen |= _LISTING if call.probabilities else {}
        text, finish = joined(call.text), read_finish(last.done_reason or "error")
        return Response(
            text=calling(text, tool_calls) if tool_calls else text,
            trace=joined(call.trace),
            finish="tool" if tool_calls else finish,
            top=top,
            usage=Usage(prompt_tokens=last.prompt_eval_count, completion_tokens=last.eval_count),
            settings=options | self._extra_options | self._fields | chosen,
            served={"model": last.model, "finish_reason": last.done_reason} | ({"notes": notes} if notes else {}),
        )

    async def unload(self) -> None:
        self._window = None

    async def close(self) -> None:
        await self._transport.aclose()

    def _explained(self, fault: Fault, call: BackendCall) -> Fault:
        """Ollama sends some lasting refusals as HTTP 500, which would otherwise be tried again."""
        said = fault.message
        if _LONG_PROMPT.search(said):
            return Fault("item", f"The prompt is longer than the context. Raise the model's num_ctx. {said}")
        if _BAD_OPTION.search(said):
            return Fault("model", f"Ollama refuses an option. Correct or remove it in extra_body.options. {said}")
        if "requires more system memory" in said:
            return Fault(
                "model", f"The model does not fit. Free some memory, or choose a smaller model or num_ctx. {said}"
            )
        if call.schema is not None and fault.status in (400, 500) and _BAD_SCHEMA.search(said):
            return no_schema(said)
        return with_fix(fault, self.route, call)

    async def _stream(self, call: BackendCall, options: dict[str, Any], think: Any) -> _Streamed:
        chunks: AsyncIterator[_Chunk]
        if call.tools:
            options = options | {"tools": call.tools}  # The transport puts them in their place.
        common: dict[str, Any] = {"options": options, "format": call.schema} | (_LISTING if call.probabilities else {})
        if call.mode == "chat":
            chunks = await self._client.chat(self._name, call.messages, stream=True, think=think, **common)
        else:
            chunks = await self._client.generate(self._name, call.plain, stream=True, raw=True, **common)
        schema_waits = call.schema is not None and call.mode == "chat" and self._can_think and think is not False
        last = top = None
        tool_calls: list[dict[str, Any]] = []
        async with aclosing(cast(AsyncGenerator[_Chunk], chunks)):
            async for chunk in chunks:
                if isinstance(chunk, ollama.ChatResponse):
                    text, trace = chunk.message.content, chunk.message.thinking
                    tool_calls += [each.model_dump() for each in chunk.message.tool_calls or ()]
                else:
                    text, trace = chunk.response, chunk.thinking
                call.text += [text] if text else []
                call.trace += [trace] if trace else []
                if schema_waits and not call.trace and text and text.strip():
                    raise _NoThoughtError
                if call.probabilities and top is None and chunk.logprobs:
                    top = (
                        top_tokens((each.token, each.logprob) for each in chunk.logprobs[0].top_logprobs or ()) or None
                    )
                last = chunk if chunk.done else last
        if last is None:
            raise _unfinished(call)
        if call.probabilities and top is None and last.done_reason == "stop" and not call.written:
            top = {}  # Ollama lists nothing for an end of text.
        return _Streamed(last, top, tool_calls)

    async def _load(self, options: dict[str, Any]) -> int:
        """Calls that arrive while a model loads overflow Ollama's queue, so an empty one goes first."""
        async with self._loading:
            if self._window is None:
                self.loading = "Loading the model."
                try:
                    await self._client.generate(self._name, options=options)
                finally:
                    self.loading = ""
                self._window = options["num_ctx"]
                with suppress(ollama.ResponseError):
                    loaded = {each.model: each.context_length for each in (await self._client.ps()).models}
                    self._window = loaded.get(self._name) or self._window
            return cast(int, self._window)

    async def _listed(self) -> dict[str, dict[str, Any]]:
        with self._faults():
            rows = (await self._json("GET", "tags"))["models"] or []
            return {str(row.get("model") or row["name"]): row for row in rows}

    async def _json(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        """The client's own types leave out the system prompt and the version, which the report records."""
        url = f"{self.route.endpoint}/api/{path}"
        request = httpx.Request(method, url, headers=self.credentials.headers, json=body)
        request.extensions["timeout"] = httpx.Timeout(CHECK_SECONDS).as_dict()
        async with aclosing(await self._transport.handle_async_request(request)) as response:
            value = parse(await response.aread())
        if response.is_success and isinstance(value, dict):
            return value
        if path == "version":
            return {}
        if path == "tags" and response.status_code in (200, 404):
            raise Fault(
                "endpoint", f"{self.route.endpoint} is not Ollama. For another server, use openai/ and --base-url."
            )
        raise classify(response.status_code, value)

    def _describe(self, shown: dict[str, Any], version: dict[str, Any]) -> ModelInfo:
        capabilities = shown.get("capabilities") or ["completion"]
        if "completion" not in capabilities:
            raise InputError(
                f"'{self.route.model}' writes no text (it offers {', '.join(capabilities)}). Choose another."
            )
        if self.spec.think and "thinking" not in capabilities:
            raise InputError(f"'{self.route.model}' cannot think. Remove its think setting.")
        thinks = "thinking" in capabilities or "<think>" in shown.get("template", "") or named_as_reasoner(self._name)
        trained = [
            size
            for name, size in (shown.get("model_info") or {}).items()
            if re.fullmatch(r"[^.]+\.context_length", name)
        ]
        own = re.search(r"^num_ctx +(\d+)", shown.get("parameters", ""), re.MULTILINE)
        usual = (_THINKING_CONTEXT if thinks else _CONTEXT) + max((self.spec.max_tokens or 0) - _CONTEXT // 2, 0)
        details = {name: shown.get(name) for name in ("template", "system", "parameters", "remote_host")}
        details |= {name: (shown.get("details") or {}).get(name) for name in ("parameter_size", "quantization_level")}
        details |= {"capabilities": capabilities, "ollama_version": version.get("version")}
        return ModelInfo(
            backend="ollama",
            endpoint=self.route.endpoint,
            model=self._name,
            digest=shown.get("digest"),
            modes=frozenset(("chat", "raw")),
            thinks=thinks,
            details={name: value for name, value in details.items() if value},
            context=self.spec.num_ctx or (int(own[1]) if own else min([usual, *trained])),
        )

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with as_faults(self.route.endpoint, MEND):
                yield
        except ollama.ResponseError as error:
            raise classify(max(error.status_code, 200), error.error) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Fault("retry", f"Ollama's answer could not be read ({type(error).__name__}).") from None


def _unfinished(call: BackendCall) -> Fault:
    """Ollama ends a stream with no word of warning when one token repeats some thirty times."""
    tail = [each.strip() for each in (call.text or call.trace)[-10:]]
    if len(tail) == 10 and len(set(tail)) == 1:
        return Fault("retry", "Degenerate output: the model repeated one token until Ollama gave up.", retries=1)
    return Fault("retry", "The stream closed before the response was finished.")


def _checked_options(options: Any, label: str) -> dict[str, Any]:
    """Ollama only logs an option that it does not know."""
    if not isinstance(options, dict):
        raise InputError(f"In the extra_body of '{label}', 'options' must be a table.")
    for name in options:
        if name in ("num_predict", "num_ctx"):
            raise InputError(f"The extra_body of '{label}' sets {name}. Set the model's max_tokens or num_ctx instead.")
        if name not in (known := [*ollama.Options.model_fields, "min_p"]):
            raise InputError(
                f"'{name}', in the extra_body of '{label}', is not an Ollama option. {suggest(name, known)}"
            )
    return options


def _nearest(typed: str, listed: Collection[str]) -> str:
    names = [name.removesuffix(":latest") for name in listed]
    tagged = [name for name in names if name.partition(":")[0].lower() == typed.lower()]
    return f"Did you mean '{tagged[0]}'?" if tagged else suggest(typed, names)
