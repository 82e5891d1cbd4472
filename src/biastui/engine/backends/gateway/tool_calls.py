"""Putting together the tool calls of a response, which a stream sends in pieces."""

import json
from dataclasses import dataclass, field
from typing import Any

from biastui.engine.backends.base import joined


@dataclass
class _Begun:
    index: object
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class ToolCallPieces:
    def __init__(self, written: list[str]) -> None:
        """`written` gains the text of each piece as it comes."""
        self._written = written
        self._begun: list[_Begun] = []

    def take(self, delta: dict[str, Any]) -> None:
        """`delta` is a piece of a message, or all of it."""
        for piece in delta.get("tool_calls") or ():
            self._add(piece.get("index"), str(piece.get("id") or ""), piece.get("function") or {})
        if function := delta.get("function_call"):
            self._add(0, "", function)

    def whole(self) -> list[dict[str, Any]]:
        """In OpenAI's layout, with the arguments as they were written."""
        calls = []
        for call in self._begun:
            function = {"name": call.name, "arguments": joined(call.arguments)}
            calls.append(({"id": call.id} if call.id else {}) | {"type": "function", "function": function})
        return calls

    def _add(self, index: object, call_id: str, function: dict[str, Any]) -> None:
        name, arguments = str(function.get("name") or ""), function.get("arguments")
        call = next((each for each in reversed(self._begun) if index in (None, each.index)), None)
        if call is None or _begins_another(call, index, call_id, name):
            self._begun.append(call := _Begun(index))
        call.id, call.name = call.id or call_id, call.name or name
        if arguments is not None:
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        self._written.append(name + (arguments if isinstance(arguments, str) else ""))


def _begins_another(call: _Begun, index: object, call_id: str, name: str) -> bool:
    """Some servers give every call the index 0, some give none, and some repeat the name in every piece."""
    if not (name and call.name):
        return False
    if call_id and call.id:
        return call_id != call.id or name != call.name
    return index is None or name != call.name
