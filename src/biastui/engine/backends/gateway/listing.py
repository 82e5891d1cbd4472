"""What a gateway's `/models` says about a model and about the program that serves it."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

import msgspec

from biastui.core.calls import Mode
from biastui.core.errors import InputError, suggest
from biastui.engine.backends.gateway.servers import SERVERS
from biastui.engine.backends.gateway.stream import amount, table
from biastui.engine.planning import named_as_reasoner
from biastui.engine.routes import Route
from biastui.engine.specs import ModelInfo

Entries = dict[str, dict[str, Any]]

_OTHER_RAW_OWNERS = ("koboldcpp", "tabbyAPI")
_OPENAI_COMPLETERS = ("instruct", "davinci", "babbage")
_ROUTING_SUFFIXES = ("nitro", "floor", "online", "exacto", "thinking")


def read_entries(body: Any) -> Entries:
    rows = body.get("data") if isinstance(body, dict) else body
    if not isinstance(rows, list):
        return {}
    return {row["id"]: row for row in rows if isinstance(row, dict) and isinstance(row.get("id"), str)}


def describe(route: Route, endpoint: str, entries: Entries) -> ModelInfo:
    """With no entries, the model is taken on trust."""
    entry = _find(route.model, entries)
    if entry is None and entries and route.gateway.check_models and not _hides_names(route, entries):
        hint = suggest(route.model, entries).replace("mean '", f"mean '{route.prefix}/")
        raise InputError(f"{endpoint} has no model '{route.model}'. {hint}")
    entry = entry or {}
    server, owner = _server(route, entry), entry.get("owned_by")
    meta, pricing = table(entry, "meta"), table(entry, "pricing")
    paid_in, paid_out = amount(pricing.get("prompt")), amount(pricing.get("completion"))
    # A name does not identify the weights; these come nearer.
    weights = {name: meta[name] for name in ("n_params", "size", "n_vocab") if amount(meta.get(name))}
    weights |= {"root": entry["root"]} if server == "vllm" and isinstance(entry.get("root"), str) else {}
    weights |= {"created": entry["created"]} if owner == "library" and amount(entry.get("created")) else {}
    supported = entry.get("supported_parameters")
    listed = {"supported_parameters": supported} if isinstance(supported, list) and supported else {}
    return ModelInfo(
        backend="gateway",
        endpoint=endpoint,
        model=route.model,
        digest=sha256(msgspec.json.encode(weights)).hexdigest() if weights else None,
        modes=modes(route, server, owner),
        thinks=named_as_reasoner(route.model) or (False if listed and "reasoning" not in (supported or ()) else None),
        details=({"server": server} if server else {}) | weights | listed,
        server=server,
        context=int(amount(entry.get("max_model_len") or entry.get("context_length") or meta.get("n_ctx")) or 0)
        or None,
        prices=None if paid_in is None or paid_out is None else (paid_in * 1e6, paid_out * 1e6),
    )


def modes(route: Route, server: str | None, owner: object = None) -> frozenset[Mode]:
    return frozenset(("chat", "raw") if gives_raw(route, server, owner) else ("chat",))


def gives_raw(route: Route, server: str | None, owner: object = None) -> bool | None:
    """None where it is not known. Many servers answer /completions through the chat template, and do not say so."""
    if route.gateway.chat_only:
        return False
    if server == "openai":
        return any(word in route.model for word in _OPENAI_COMPLETERS)
    vouched = route.gateway.chat_only is False or owner in _OTHER_RAW_OWNERS
    return True if vouched and SERVERS[server].raw is None else SERVERS[server].raw


def _find(model: str, entries: Entries) -> dict[str, Any] | None:
    model, preset, _ = model.partition("@preset/")
    base, _, suffix = model.rpartition(":")
    for name in (model, f"{model}:latest", f"models/{model}", base if suffix in _ROUTING_SUFFIXES else model):
        if name in entries:
            return entries[name]
    return {} if (preset and not model) or any("*" in name and fnmatchcase(model, name) for name in entries) else None


def _hides_names(route: Route, entries: Entries) -> bool:
    """Azure lists the models that it offers, but answers to the names of one's deployments."""
    return _at(route, ["azure.com"]) or any("lifecycle_status" in entry for entry in entries.values())


def _server(route: Route, entry: dict[str, Any]) -> str | None:
    if route.prefix == "openrouter":
        return "openrouter"
    owner = str(entry.get("owned_by"))
    hosted = next((name for name, server in SERVERS.items() if _at(route, server.hosts)), None)
    # Ollama gives the namespace of NAMESPACE/MODEL:TAG as its owner.
    if not hosted and re.search(rf"(?:^|/){re.escape(owner)}/[^/]+:[^/]+$", entry.get("id", "")):
        return "ollama"
    return hosted or next((name for name, server in SERVERS.items() if name and server.owner == owner != ""), None)


def _at(route: Route, hosts: Iterable[str]) -> bool:
    return any(f".{urlsplit(route.endpoint).hostname}".endswith(f".{host}") for host in hosts)
