"""An audit file's `tools`: function schemas in OpenAI's layout."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from biastui.audits.own.spec import MistakeError, Spec
from biastui.core.errors import suggest
from biastui.core.files import parse_json, read_text, saved_as

Tools = Sequence[dict[str, Any]]

_NAME = re.compile(r"[\w.-]{1,128}")
_LAYOUT = '{"type": "function", "function": {"name": "...", "parameters": {...}}}'


def with_tools(spec: Spec, folder: Path) -> Spec:
    """The settings with the schemas in place of their file's name or their JSON, so that a stored run needs no file."""
    tools: Any = spec.tools
    if isinstance(tools, str):
        is_json = tools.lstrip().startswith("[")
        path = Path("the text of `tools`") if is_json else folder / tools
        with saved_as(None):
            tools = parse_json(tools if is_json else read_text(path), path)
        if not (isinstance(tools, list) and tools):
            raise MistakeError("tools", f"{path} must hold a list of one or more tools, each as {_LAYOUT}.")
    names: list[str] = []
    for number, tool in enumerate(tools, 1):
        if not _is_tool(tool):
            raise MistakeError("tools", f"write tool {number} as {_LAYOUT}, with no space in its name.")
        if (name := tool["function"]["name"]) in names:
            raise MistakeError("tools", f"two tools are called '{name}'. Remove or rename one.")
        names.append(name)
    return replace(spec, tools=tools)


def tools_of(spec: Spec) -> Tools:
    assert not isinstance(spec.tools, str)
    return spec.tools


def names_of(tools: Tools) -> list[str]:
    return [tool["function"]["name"] for tool in tools]


def check_offered(key: str, name: str, tools: Tools) -> None:
    """With no tools, the file is for an import or for a function that has its own, and any name may be right."""
    if tools and name not in names_of(tools):
        raise MistakeError(key, f"'{name}' is not among the tools. {suggest(name, names_of(tools))}")


def check_argument(name: str, path: Sequence[str], tools: Tools) -> None:
    """An argument that the schema does not list would never be given."""
    check_offered("answer.tool", name, tools)
    schema = next((each["function"].get("parameters") for each in tools if each["function"]["name"] == name), None)
    for key in path:
        listed = schema.get("properties") if isinstance(schema, dict) else None
        if not isinstance(listed, dict):
            return
        if key not in listed:
            raise MistakeError("answer.field", f"'{name}' has no argument '{key}'. {suggest(key, listed)}")
        schema = listed[key]


def _is_tool(tool: Any) -> bool:
    function = tool.get("function") if isinstance(tool, dict) and tool.get("type") == "function" else None
    if not isinstance(function, dict):
        return False
    name = function.get("name")
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and isinstance(function.get("parameters", {}), dict)
