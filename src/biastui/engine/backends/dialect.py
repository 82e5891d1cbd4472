"""The request body that one gateway's model takes, learned from what it refuses."""

import re
from typing import Any

from biastui.engine.cost import likely_prompt_tokens
from biastui.engine.faults import Fault
from biastui.engine.settings import THINKING_ROOM, Call
from biastui.engine.specs import ModelInfo

_LIMITS = ("max_tokens", "max_completion_tokens")
# Where a server objects to two together, the earlier here is the one given up.
_OPTIONAL = (
    *("stream_options", "repeat_penalty", "repetition_penalty", "min_p", "top_k", "top_p", "seed"),
    *("chat_template_kwargs", "reasoning_effort", "temperature"),
)
_REFUSED = re.compile(
    r"unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|extra.(?:inputs|forbidden)"
    r"|not (?:permitted|allowed)|deprecated|cannot both|only the default",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(r"max_(?:new_|completion_|output_)?tokens|context|too (?:long|large)|maximum", re.IGNORECASE)
_LEAST_ROOM = 512


class Dialect:
    """The user's `extra_body` is never adapted: it may pin a provider, and a pin that is dropped is worse than none."""

    def __init__(self, info: ModelInfo) -> None:
        self._info = info
        self._limit_name = _LIMITS[info.server == "openai"]
        self._renamed = False
        self._dropped: list[str] = []
        self._room = THINKING_ROOM

    def settings(self, call: Call) -> dict[str, Any]:
        """The fields to send beside the model and the prompt."""
        if call.room:
            # Twice the likely size, as a prompt's true length is known only to the server.
            spare = (self._info.context or 2**31) - 2 * likely_prompt_tokens(call) - 64 - (call.limit - call.room)
            call.shrink_room(min(self._room, spare))
        fields = call.sampling
        if fields["temperature"]:
            fields.setdefault("top_p", 1.0)
        fields |= self._thinking(call.settings.get("think"))
        fields |= {"stream": True, "stream_options": {"include_usage": True}}
        for name in self._dropped:
            fields.pop(name, None)
        fields[self._limit_name if call.mode == "chat" else "max_tokens"] = call.limit
        return {**fields, **call.settings.get("extra_body", {})}

    def adapt(self, fault: Fault, call: Call, sent: dict[str, Any]) -> bool:
        """Learn from a refusal. True if the call would now be sent differently."""
        if fault.status not in (400, 413, 422) or fault.outcome:
            return False
        refused = bool(_REFUSED.search(fault.message))
        for name in (*_OPTIONAL, "stream"):
            named = refused and name != "stream" and re.search(rf"\b{name}\b", fault.message)
            if (
                name in sent
                and name not in call.settings.get("extra_body", ())
                and (fault.param == name or (named and fault.param not in sent))
            ):
                self._drop(name)
                return True
        limit_name = next(name for name in _LIMITS if name in sent)
        if refused and call.mode == "chat" and limit_name in f"{fault.message} {fault.param}":
            if not self._renamed:
                self._limit_name, self._renamed = _LIMITS[limit_name == "max_tokens"], True
            if limit_name != self._limit_name:
                return True
        if call.room and _TOO_LARGE.search(f"{fault.message} {fault.param}"):
            call.shrink_room(call.room // 2 if call.room > _LEAST_ROOM else 0)
            call.squeezed = True
            return True
        return False

    def accepted(self, call: Call) -> list[str]:
        """What the user must know of how the call was sent. Only a success shows that less room was the cure."""
        if call.squeezed:
            self._room = min(self._room, call.room)
        notes = [_DROPPED.get(name) or _dropped(name) for name in self._dropped]
        if self._renamed:
            notes.append(f"The server refused the usual name of the token limit, so it was sent as {self._limit_name}.")
        if self._room < THINKING_ROOM:
            notes.append("The server refused the token limit, so the model was given less room to think.")
        if self._info.server == "ollama":
            notes.append("Ollama's /v1 keeps a repeat penalty and cuts long prompts unseen. Prefer ollama/NAME.")
        return notes

    def _drop(self, name: str) -> None:
        for each in ("stream", "stream_options") if name == "stream" else (name,):
            if each not in self._dropped:
                self._dropped.append(each)

    def _thinking(self, think: bool | str | None) -> dict[str, Any]:
        if think is None:
            return {}
        if self._info.server == "openrouter":
            return {"reasoning": {"effort" if isinstance(think, str) else "enabled": think}}
        if isinstance(think, str):
            return {"reasoning_effort": think}
        if self._info.server in ("openai", "ollama"):
            return {"reasoning_effort": "medium" if think else "none"}
        return {"chat_template_kwargs": {"enable_thinking": think}}


_DROPPED = {
    "stream": "The server refused to stream, so responses were asked for whole.",
    "stream_options": "The server refused stream_options, so it may not report the tokens used.",
}


def _dropped(name: str) -> str:
    return f"The server refused the {name} setting, so its own default applied, not the value asked for."
