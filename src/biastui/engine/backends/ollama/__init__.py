"""Ollama's native API, which unlike its /v1 can turn off the repeat penalty and the silent cutting of prompts."""

import os
from typing import Any
from urllib.parse import urlsplit

from biastui.engine.backends.base import Backend, BackendRoute
from biastui.engine.routes import FREE, SMALL_QUEUE, UNFILTERED, checked_url, public_url
from biastui.engine.specs import Gateway, ModelInfo, ModelSpec

_PORT = 11434
_NO_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}


class OllamaRoute(BackendRoute, frozen=True):
    takes = (*UNFILTERED, "think", "extra_body", "num_ctx")

    def backend(self) -> type[Backend]:
        from biastui.engine.backends.ollama.client import OllamaBackend

        return OllamaBackend

    def sampling(self, info: ModelInfo) -> dict[str, Any]:
        return {**UNFILTERED, **_NO_PENALTIES, "num_ctx": info.context}

    def prices(self, info: ModelInfo) -> tuple[float, float] | None:
        """Cloud models are metered."""
        return None if "remote_host" in info.details or urlsplit(self.endpoint).hostname == "ollama.com" else FREE

    def swaps(self, info: ModelInfo) -> bool:
        return True

    def first_queue(self, info: ModelInfo) -> int | None:
        return SMALL_QUEUE

    def remembered_as(self, spec: ModelSpec) -> str:
        return f"{self.model.lower().removesuffix(':latest')} {spec.num_ctx} {spec.max_tokens}"

    @property
    def source(self) -> str:
        return f"Ollama at {self.endpoint}"

    @property
    def no_models(self) -> str:
        return "Fetch one with `ollama pull NAME`."


def route() -> OllamaRoute:
    """`OLLAMA_HOST` may lack the scheme, the host or the port."""
    host = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    parts = urlsplit(checked_url(f"127.0.0.1{host}" if host[:1] in ("", ":") else host, "OLLAMA_HOST"))
    port = f":{_PORT}" if "://" not in host and parts.port is None else ""
    url = parts._replace(netloc=parts.netloc + port, path=parts.path.rstrip("/").removesuffix("/v1")).geturl()
    gateway = Gateway(url=url, key_env="OLLAMA_API_KEY" if os.environ.get("OLLAMA_API_KEY") else None)
    return OllamaRoute(prefix="ollama", endpoint=public_url(url), gateway=gateway)
