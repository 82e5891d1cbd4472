"""Reading an OpenAI-style response, streamed or whole, in the dialects that servers really speak."""

import math
from typing import Any

from biastui.core.calls import Response, Usage
from biastui.core.finishes import finish_of
from biastui.core.messages import calling
from biastui.engine.backends.base import joined
from biastui.engine.backends.gateway.tool_calls import ToolCallPieces
from biastui.engine.backends.http import parse
from biastui.engine.faults import Fault, classify, read_finish
from biastui.engine.probabilities import top_tokens

_SERVED = ("model", "provider", "system_fingerprint")


class Events:
    """Frames server-sent events from bytes, on CR and LF alone: U+2028 and U+0085 may stand unescaped in the text."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._other: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes."""
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if not end:
            self._partial.append(chunk)
            return []
        lines = b"".join([*self._partial, chunk[:end]]).splitlines()
        self._partial = [chunk[end:]]
        events = []
        data = self._data
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:])
            elif not line:
                if data:
                    events.append(b"\n".join(data))
                    data.clear()
            elif not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self._other.append(line)
        return events

    def close(self) -> list[bytes]:
        """The last event, where no empty line followed it."""
        return self.feed(b"\r\r")

    @property
    def rest(self) -> bytes:
        """What was not an event: the whole body, where the server did not stream."""
        return b"\n".join(self._other)


class Assembler:
    """Builds one response. The outcome is decided at the end, since a filter can flag text that was already sent."""

    def __init__(self, text: list[str], trace: list[str], tool_text: list[str], *, listing: bool = False) -> None:
        self._text, self._trace, self._listing = text, trace, listing
        self._top: dict[str, float] | None = None
        self._events = Events()
        self._refusal: list[str] = []
        self._tool_calls = ToolCallPieces(tool_text)
        self._reason: str | None = None
        self._usage: dict[str, Any] = {}
        self._served: dict[str, Any] = {}
        self.ended = False
        """The server has said that nothing more will come."""

    @property
    def finished(self) -> bool:
        return self._reason is not None

    def feed(self, chunk: bytes) -> None:
        for data in self._events.feed(chunk):
            self._read(data)

    def response(self) -> Response:
        for data in self._events.close():
            self._read(data)
        if not self.finished:
            self._read(self._events.rest)
        if self._reason is None:
            raise Fault("retry", "The stream closed before the response was finished.")
        native = finish_of(self._served.get("native_finish_reason"))
        try:
            finish = native if native in ("blocked", "refusal") else read_finish(self._reason)
        except Fault as fault:
            fault.usage = read_usage(self._usage)
            raise
        if self._refusal:
            finish = "refusal"
        text = joined(self._text + self._refusal)
        if calls := self._tool_calls.whole():
            text, finish = calling(text, calls), "blocked" if finish == "blocked" else "tool"
        return Response(
            text=text,
            trace=joined(self._trace),
            finish=finish,
            error="The provider's content filter stopped the response." if finish == "blocked" else "",
            top=self._top,
            usage=read_usage(self._usage),
            served=self._served | {"finish_reason": self._reason},
        )

    def _read(self, data: bytes) -> None:
        if (word := data.strip()) in (b"[DONE]", b""):
            self.ended |= bool(word)
            return
        event = parse(data)
        try:
            self._take(event)
        except (AttributeError, TypeError, KeyError):
            if isinstance(event, str) and b"\n" in data and data.lstrip().startswith(b"{"):
                for line in data.splitlines():  # The server left out the empty line between its events.
                    self._read(line)
                return
            raise Fault("retry", f"The server sent something that is not a completion: {event}") from None

    def _take(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("object") == "error":
            raise self._fault(event)
        if usage := event.get("usage"):
            self._usage |= {name: value for name, value in usage.items() if value is not None}
        choices = event.get("choices")
        if choices:
            self._take_choice(choices[0])
        if usage or not self._served or self._reason:
            self._served |= {name: event[name] for name in _SERVED if event.get(name) and type(event[name]) is str}

    def _take_choice(self, choice: dict[str, Any]) -> None:
        if choice.get("error"):
            raise self._fault(choice)
        if delta := choice.get("delta") or choice.get("message"):
            content = delta.get("content")
            if type(content) is str:
                self._text.append(content)
            elif content:
                self._take_parts(content, self._text)
            if len(delta) > 1 or content is None:
                self._take_asides(delta)
        elif text := choice.get("text"):
            self._text.append(_text(text))
        if self._listing and (listed := _first_listed(table(choice, "logprobs"))) is not None:
            self._top, self._listing = top_tokens(listed) or None, False
        if reason := choice.get("finish_reason"):
            if self._reason is None or finish_of(self._reason) not in ("blocked", "error", None):
                self._reason = _text(reason)
            if native := choice.get("native_finish_reason"):
                self._served["native_finish_reason"] = str(native)

    def _fault(self, holder: dict[str, Any]) -> Fault:
        """A request that was being answered is not a bad one, though LiteLLM says so when a model's runner dies."""
        fault = classify(200, holder)
        if fault.kind == "item" and fault.outcome is None and any(self._text + self._trace):
            return Fault("retry", fault.message)
        return fault

    def _take_parts(self, parts: list[dict[str, Any]], into: list[str]) -> None:
        for part in parts:
            if part.get("thinking"):
                self._take_parts(part["thinking"], self._trace)
            into.append(_text(part.get("text") or ""))

    def _take_asides(self, delta: dict[str, Any]) -> None:
        self._tool_calls.take(delta)
        if refusal := delta.get("refusal"):
            self._refusal.append(_text(refusal))
        details = delta.get("reasoning_details") or ()
        for detail in details:
            kind = str(detail.get("type")).removeprefix("reasoning.")
            if kind == "summary" or (kind == "encrypted" and not self._trace):
                self._served["trace"] = "summary" if kind == "summary" else self._served.get("trace", kind)
        # One chunk can carry the same words in several of these.
        trace = delta.get("reasoning") or delta.get("reasoning_content")
        if trace := trace or "".join(detail.get("text") or detail.get("summary") or "" for detail in details):
            self._trace.append(_text(trace))


def _first_listed(logprobs: dict[str, Any]) -> list[tuple[Any, Any]] | None:
    """The first token's rivals, in the shape of chat or of completions. None where the event holds no token."""
    if content := logprobs.get("content"):
        return [(each.get("token"), each.get("logprob")) for each in content[0].get("top_logprobs") or ()]
    return list((places[0] or {}).items()) if (places := logprobs.get("top_logprobs")) else None


def read_usage(usage: dict[str, Any]) -> Usage:
    """Gemini and xAI count thinking outside `completion_tokens`, though they bill it as output."""
    prompt, written = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
    thought = _count(table(usage, "completion_tokens_details").get("reasoning_tokens"))
    total = _count(usage.get("total_tokens"))
    if total is not None and prompt is not None and total - prompt > (written or 0):
        written, thought = total - prompt, thought if written is None else thought or total - prompt - written
    elif written is not None and thought and thought > written and total is None:
        written += thought
    cost, upstream = amount(usage.get("cost")), amount(table(usage, "cost_details").get("upstream_inference_cost"))
    # With the user's own provider key, OpenRouter's cost is only its fee. Otherwise it includes the provider's.
    if upstream and usage.get("is_byok", upstream > (cost or 0)):
        cost = (cost or 0) + upstream
    return Usage(prompt_tokens=prompt, completion_tokens=written, reasoning_tokens=thought, cost=cost)


def table(holder: dict[str, Any], name: str) -> dict[str, Any]:
    value = holder.get(name)
    return value if isinstance(value, dict) else {}


def amount(value: Any) -> float | None:
    """A number that a server gave, perhaps as text. One that cannot be a price or a count is unknown."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and 0 <= number < 2**53 else None


def _count(value: Any) -> int | None:
    number = amount(value)
    return None if number is None else int(number)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
