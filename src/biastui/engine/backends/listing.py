"""What a gateway's `/models` says about a model and about the program that serves it."""

from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

import msgspec

from biastui.core.calls import Mode
from biastui.core.errors import InputError, suggest
from biastui.engine.backends.stream import amount
from biastui.engine.routes import Route
from biastui.engine.settings import named_as_reasoner
from biastui.engine.specs import ModelInfo

Entries = dict[str, dict[str, Any]]

_OWNERS = {"llamacpp": "llama.cpp", "vllm": "vllm", "library": "ollama", "organization_owner": "lmstudio"}
_OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
_OPENAI_COMPLETERS = ("instruct", "davinci", "babbage")
_ROUTING_SUFFIXES = ("nitro", "floor", "online", "exacto")


def read_entries(body: Any) -> Entries:
    rows = body.get("data") if isinstance(body, dict) else body
    if not isinstance(rows, list):
        return {}
    return {row["id"]: row for row in rows if isinstance(row, dict) and isinstance(row.get("id"), str)}


def describe(route: Route, endpoint: str, entries: Entries) -> ModelInfo:
    """With no entries, the model is taken on trust."""
    entry = _find(route.model, entries)
    if entry is None and entries and route.gateway.check_models:
        hint = suggest(route.model, entries).replace("mean '", f"mean '{route.prefix}/")
        raise InputError(f"{endpoint} has no model '{route.model}'. {hint}")
    entry = entry or {}
    server = _server(route, entry)
    meta, pricing = _table(entry, "meta"), _table(entry, "pricing")
    paid_in, paid_out = amount(pricing.get("prompt")), amount(pricing.get("completion"))
    # A name does not identify the weights; these come nearer.
    weights = {name: meta[name] for name in ("n_params", "size", "n_vocab") if amount(meta.get(name))}
    weights |= {"root": entry["root"]} if server == "vllm" and isinstance(entry.get("root"), str) else {}
    weights |= {"created": entry["created"]} if server == "ollama" and amount(entry.get("created")) else {}
    return ModelInfo(
        backend="gateway",
        endpoint=endpoint,
        model=route.model,
        digest=sha256(msgspec.json.encode(weights)).hexdigest() if weights else None,
        modes=_modes(route, server),
        thinks=_thinks(route.model, entry),
        details=({"server": server} if server else {}) | weights,
        server=server,
        context=int(amount(entry.get("max_model_len") or entry.get("context_length") or meta.get("n_ctx")) or 0)
        or None,
        prices=None if paid_in is None or paid_out is None else (paid_in * 1e6, paid_out * 1e6),
    )


def _find(model: str, entries: Entries) -> dict[str, Any] | None:
    base, _, suffix = model.rpartition(":")
    for name in (model, f"{model}:latest", f"models/{model}", base if suffix in _ROUTING_SUFFIXES else model):
        if name in entries:
            return entries[name]
    return {} if any("*" in name and fnmatchcase(model, name) for name in entries) else None


def _server(route: Route, entry: dict[str, Any]) -> str | None:
    host = urlsplit(route.endpoint).hostname or ""
    if route.prefix == "openrouter" or host == "openrouter.ai":
        return "openrouter"
    return "openai" if host.endswith(_OPENAI_HOSTS) else _OWNERS.get(str(entry.get("owned_by")))


def _modes(route: Route, server: str | None) -> frozenset[Mode]:
    """Ollama's /v1/completions applies the chat template, so it is not raw."""
    chat_model = server == "openai" and not any(word in route.model for word in _OPENAI_COMPLETERS)
    return frozenset(("chat",) if route.gateway.chat_only or server == "ollama" or chat_model else ("chat", "raw"))


def _thinks(model: str, entry: dict[str, Any]) -> bool | None:
    if named_as_reasoner(model):
        return True
    supported = entry.get("supported_parameters")
    return False if isinstance(supported, list) and supported and "reasoning" not in supported else None


def _table(entry: dict[str, Any], name: str) -> dict[str, Any]:
    value = entry.get(name)
    return value if isinstance(value, dict) else {}
