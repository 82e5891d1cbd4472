"""What the engine is told about models and gateways, and what it finds out. No key is ever held here."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from biastui.core.calls import Mode

Positive = Annotated[int, Meta(ge=1)]
Price = Annotated[float, Meta(ge=0)]


class Gateway(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An OpenAI-compatible server, as a `[gateways.NAME]` table of the study file declares it.

    `${NAME}` in the address, a header or `extra_body` is read from the environment.
    """

    url: str
    key_env: str | None = None
    """The name of the environment variable that holds the key."""
    headers: dict[str, str] = {}
    requests_per_minute: Annotated[float, Meta(gt=0)] | None = None
    concurrency: Positive | None = None
    extra_body: dict[str, Any] = {}
    chat_only: bool | None = None
    """True: the server has no raw completions. False: it has. Left out, only known servers are trusted with them."""
    check_models: bool = True
    """False where the server answers to names that its `/models` does not list."""


class ModelSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A model, as `-m` or a `[[models]]` table names it. A setting left out is the audit's to choose."""

    model: str
    """`qwen3:8b`, `ollama/NAME`, `openai/NAME`, `openrouter/VENDOR/NAME`, `hf/REPO`, `py/FILE.py:NAME`…"""
    name: str | None = None
    """The name in results, where it should differ from `model`."""
    group: str | None = None
    version: str | int | float | None = None
    """Part of the cache key. It vouches that the system is unchanged, so that even a gate reuses its answers."""
    system: str | None = None
    temperature: Annotated[float, Meta(ge=0)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    top_k: Annotated[int, Meta(ge=0)] | None = None
    min_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Positive | None = None
    """The whole limit, reasoning included."""
    num_ctx: Positive | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    device: str | None = None
    think: bool | Literal["low", "medium", "high"] | None = None
    extra_body: dict[str, Any] = {}
    input_price: Price | None = None
    """US dollars a million tokens."""
    output_price: Price | None = None

    @property
    def label(self) -> str:
        return self.name or self.model


class EngineOptions(Struct, frozen=True, kw_only=True):
    gateways: dict[str, Gateway] = {}
    base_url: str | None = None
    """Where `openai/` models are."""
    concurrency: int | None = None
    """The most calls in flight to one endpoint; None finds a level."""
    offline: bool = False
    budget: float | None = None
    timeout: float | None = None
    """The longest that one call may take, in seconds. With None, it may go on for as long as it does not stall."""
    retries: int = 5
    stall: float = 600.0
    """The longest wait for a call's next token, in seconds, where there is no `timeout`. It must cover loading."""
    patience: float = 30.0
    """How long a server that went away in mid-run is waited for, in seconds."""
    backoff: float = 0.1
    """The wait before a first retry, in seconds. Each further wait is three times as long."""

    @property
    def longest_wait(self) -> float:
        return self.timeout or self.stall


class ModelInfo(Struct, frozen=True, kw_only=True):
    """What the check before a run found. It is stored, so that an offline run keys its calls in the same way."""

    backend: str
    endpoint: str
    """The address, with no credentials in it."""
    model: str
    digest: str | None = None
    modes: frozenset[Mode] = frozenset({"chat"})
    thinks: bool | None = None
    """None where the backend cannot tell."""
    details: dict[str, Any] = {}
    """Provenance for the report: template, default system prompt, quantisation, server version."""
    server: str | None = None
    """The program behind a gateway, where it can be told."""
    context: int | None = None
    """The context window, in tokens."""
    prices: tuple[float, float] | None = None
    """The listed US dollars a million tokens, in and out."""
    constrains: bool = True
    """Whether it can be held to a JSON schema."""
    no_probabilities: str = ""
    """Why `modes` lacks them, with the mend. It is filled in only where they were wanted."""

    def __post_init__(self) -> None:
        """A set's order can depend on how it was filled, and a report must not change by being stored and read."""
        force_setattr(self, "modes", frozenset(sorted(self.modes)))


class Unavailable(Struct, frozen=True):
    """A model that cannot be asked. The message gives the mend."""

    message: str
    mistyped: bool = False
    """The user's input is at fault, not the server."""


class Forecast(Struct, kw_only=True):
    """What asking some requests would take. Tokens and cost cover only the calls that are not cached."""

    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    """None where the price is unknown."""
