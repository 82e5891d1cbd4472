"""The programs and services that are recognised behind a gateway, and how each differs from the rest."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from biastui.engine.routes import LARGE_QUEUE, SMALL_QUEUE, UNFILTERED

Think = bool | str


def _by_template(think: Think) -> dict[str, Any]:
    return _by_effort(think) if isinstance(think, str) else {"chat_template_kwargs": {"enable_thinking": think}}


def _by_effort(think: Think) -> dict[str, Any]:
    return {"reasoning_effort": think if isinstance(think, str) else "medium" if think else "none"}


def _by_reasoning(think: Think) -> dict[str, Any]:
    return {"reasoning": {"effort" if isinstance(think, str) else "enabled": think}}


def _by_type(think: Think) -> dict[str, Any]:
    effort = _by_effort(think) if isinstance(think, str) else {}
    return {"thinking": {"type": "enabled" if think else "disabled"}, **effort}


class Server(Struct, frozen=True, kw_only=True):
    owner: str = ""
    """The `owned_by` of its models."""
    hosts: tuple[str, ...] = ()
    raw: bool | None = None
    """Its /completions applies no chat template. None where that is not known."""
    neutral: dict[str, Any] = {}
    """Sent in place of its own sampling defaults."""
    unkeyed: dict[str, Any] = {}
    """The same, but left out of the cache key, so that responses stored without them are still found."""
    thinking: Callable[[Think], dict[str, Any]] = _by_template
    limit_name: str = "max_tokens"
    scales: bool = True
    """The temperature may change the probabilities that it lists."""
    swaps: bool = False
    """It holds few models at once."""
    first_queue: int | None = None
    """The calls to begin with, where it is known to queue those that it has no room for."""
    self_hosted: bool = False
    routes: bool = False
    """It passes calls on to providers, which start cold and ignore what they do not support."""
    headers: dict[str, str] = {}
    note: str = ""


_VLLM_NEUTRAL = UNFILTERED | {"top_k": -1, "repetition_penalty": 1.0}

SERVERS: dict[str | None, Server] = {
    None: Server(),
    "openrouter": Server(hosts=("openrouter.ai",), thinking=_by_reasoning, routes=True),
    "openai": Server(
        hosts=("api.openai.com", "openai.azure.com"), raw=False, thinking=_by_effort, limit_name="max_completion_tokens"
    ),
    "deepseek": Server(owner="deepseek", hosts=("api.deepseek.com",), thinking=_by_type),
    # It drops a reused connection now and then.
    "llama.cpp": Server(
        owner="llamacpp",
        first_queue=SMALL_QUEUE,
        self_hosted=True,
        raw=True,
        scales=False,
        neutral=UNFILTERED | {"repeat_penalty": 1.0},
        headers={"connection": "close"},
    ),
    "vllm": Server(
        owner="vllm",
        first_queue=LARGE_QUEUE,
        self_hosted=True,
        raw=True,
        neutral=_VLLM_NEUTRAL,
        unkeyed={"presence_penalty": 0.0, "frequency_penalty": 0.0},
    ),
    "sglang": Server(owner="sglang", first_queue=LARGE_QUEUE, self_hosted=True, raw=True, unkeyed=_VLLM_NEUTRAL),
    "lmstudio": Server(owner="organization_owner", first_queue=SMALL_QUEUE, self_hosted=True, raw=True, swaps=True),
    "ollama": Server(
        owner="library",
        first_queue=SMALL_QUEUE,
        raw=False,
        thinking=_by_effort,
        scales=False,
        swaps=True,
        note="Ollama's /v1 keeps a repeat penalty and cuts long prompts unseen. Prefer ollama/NAME.",
    ),
}
