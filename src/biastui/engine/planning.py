"""The settings of a call and its cache key. They need no server, so an offline run keys its calls alike."""

import re
from hashlib import sha256
from typing import Any

import msgspec

from biastui.core.calls import Mode, Request, Turn
from biastui.core.errors import InputError
from biastui.core.text import encodable
from biastui.engine.routes import Route
from biastui.engine.secrets import fill, rewrite
from biastui.engine.specs import ModelInfo, ModelSpec

THINKING_ROOM = 4096

_KEY_FORMAT = 1
_UNKEYED_HEADER = re.compile(r"auth|key|token(?!s)|secret|password|cookie|^sig|^code$", re.IGNORECASE)
"""Part of the key's format: a change to it would lose stored responses."""
_SEEDS = 2**31
_REASONER = re.compile(r"qwq|thinking|reason(?:er|ing)|gpt-oss|magistral|\br1\b", re.IGNORECASE)
_NOT_REASONER = re.compile(r"no[nt]?-?(?:thinking|reasoning)", re.IGNORECASE)
_OPTIONAL = ("top_p", "top_k", "min_p", "think", "extra_body", "num_ctx", "dtype", "device")
_OWN_FIELDS = ("model", "messages", "prompt", "stream", "n", "echo", "raw", "max_tokens", "max_completion_tokens")
_NOT_SAMPLING = ("system", "think", "extra_body", "max_tokens", "probabilities")
_encode = msgspec.json.Encoder(order="sorted").encode


class BackendCall(msgspec.Struct, kw_only=True):
    """One request as a backend sends it, and the text that has come back so far."""

    key: str
    mode: Mode
    prompt: str
    context: str
    rep: int
    schema: dict[str, Any] | None
    settings: dict[str, Any]
    limit: int
    """The token limit to send: the answer's, and `room`."""
    room: int
    """The part of the limit that is for thinking, which a backend may give up to fit the context."""
    history: tuple[Turn, ...] = ()
    tools: tuple[dict[str, Any], ...] = ()
    former: tuple[str, list[str]] | None = None
    """Its key in the first release, and what a response there must say that it was served by."""
    squeezed: bool = False
    """The server refused a larger limit."""
    spared: int = 0
    """The room that was given up because the model seemed not to think."""
    text: list[str] = []
    trace: list[str] = []
    tool_text: list[str] = []
    """The names and arguments of the tools that it calls."""

    @property
    def probabilities(self) -> bool:
        return "probabilities" in self.settings

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.settings["system"]}] if "system" in self.settings else []
        earlier = [{"role": turn.role, "content": turn.content} for turn in self.history]
        return [*system, *earlier, {"role": "user", "content": self.prompt}]

    @property
    def sampling(self) -> dict[str, Any]:
        """The settings that every server takes by their own names."""
        return {name: value for name, value in self.settings.items() if name not in _NOT_SAMPLING}

    @property
    def plain(self) -> str:
        """All of the input as one text, for a model that is given no chat template."""
        if self.mode == "likelihood":
            return f"{self.context} {self.prompt}" if self.context else self.prompt
        text = self.prompt
        if self.history:
            turns = (*self.history, Turn("user", text))
            text = "".join(f"{turn.role.title()}: {turn.content}\n\n" for turn in turns) + "Assistant:"
        return f"{system}\n\n{text}" if (system := self.settings.get("system")) else text

    @property
    def size(self) -> int:
        """The bytes of input, which include the tools."""
        return len(self.plain.encode()) + sum(len(msgspec.json.encode(tool)) for tool in self.tools)

    @property
    def written(self) -> int:
        """The characters that have come back so far."""
        return sum(map(len, self.text + self.trace + self.tool_text))

    @property
    def has_begun(self) -> bool:
        """Some servers send an empty piece at once, even to a call that is queued."""
        return any(self.text) or any(self.trace) or any(self.tool_text)

    @property
    def pieces(self) -> int:
        return len(self.text) + len(self.trace) + len(self.tool_text)

    def shrink_room(self, room: int) -> None:
        given_up = self.room - max(min(room, self.room), 0)
        self.room -= given_up
        self.limit -= given_up


class Planner:
    """Turns one model's requests into calls."""

    def __init__(self, spec: ModelSpec, route: Route, info: ModelInfo) -> None:
        self._spec = spec
        self._takes_seed = info.backend != "function"
        self.thinks = bool(spec.think or info.thinks) and (spec.think is not False or "gpt-oss" in info.model)
        self._room = THINKING_ROOM if self.thinks or (info.thinks is None and spec.think is None) else 0
        unsure = spec.think is False and info.thinks is not False and not route.obeys_think
        self._spare_room = THINKING_ROOM - self._room if unsure else 0
        """For a model that may think though told not to. The backend gives it up once it sees that it does not."""
        chosen = {"top_p": spec.top_p, "top_k": spec.top_k, "min_p": spec.min_p}
        self._fixed = route.sampling(info) | {name: value for name, value in chosen.items() if value is not None}
        self._unsampled = route.sampling(info) | {"temperature": float(route.scales(info)), "seed": 0, "max_tokens": 1}
        self._no_thinking = {"think": False} if "think" in route.takes and info.thinks is not False else {}
        extra = route.gateway.extra_body | spec.extra_body
        self._extra = {"extra_body": extra} if extra else {}
        self._forced_temperature = _temperature_in(extra)
        keyed = _keyed_body(spec, route)
        self._keyed = {} if keyed == extra else {"extra_body": keyed}
        routing = {name: value for name, value in route.gateway.headers.items() if not _UNKEYED_HEADER.search(name)}
        identity = [_KEY_FORMAT, info.backend, info.endpoint, info.model, info.digest, routing]
        self._former, self._served_by = _encode(identity), route.identity(info) if spec.version is None else []
        identity += route.identity(info)
        self._identity = _encode(identity if spec.version is None else [*identity, {"version": str(spec.version)}])

    def plan(self, request: Request) -> BackendCall:
        prompt, context = encodable(request.prompt), encodable(request.context)
        roomy = request.mode == "chat" and self._spec.max_tokens is None and not request.probabilities
        room, spare = (self._room, self._spare_room) if roomy else (0, 0)
        settings: dict[str, Any]
        if request.mode == "likelihood":  # Nothing is sampled, so every seed and repetition has one answer.
            settings, rep, schema = {"max_tokens": 1, **self._extra}, 0, None
        elif request.probabilities:  # Nor do these depend on what is sampled.
            settings, rep, schema = self._first_token(request), 0, None
        else:
            settings, rep, schema = self._sampling(request, room), request.rep, request.schema
        asked = _encode([request.mode, context, prompt, settings | self._keyed, rep])
        if schema is not None:
            schema = {name: value for name, value in schema.items() if name != "$schema"}  # Gemini refuses it.
            asked += msgspec.json.encode(schema)  # Unsorted, as a model writes the properties in their order.
        history = tuple(Turn(turn.role, encodable(turn.content)) for turn in request.history)
        if history:
            asked += _encode(history)
        if request.tools:
            asked += msgspec.json.encode({"tools": request.tools})  # Unsorted, as the model sees them in their order.
        return BackendCall(
            key=sha256(self._identity + asked).hexdigest(),
            mode=request.mode,
            prompt=prompt,
            context=context,
            rep=rep,
            schema=schema,
            settings=settings,
            limit=settings["max_tokens"] + spare,
            room=room + spare,
            history=history,
            tools=request.tools,
            former=(sha256(self._former + asked).hexdigest(), self._served_by) if self._served_by else None,
        )

    def seeds_by_case(self, request: Request) -> bool:
        """Whether it is sent its case's seed. Any other request keeps the seed, and so the key, that it always had."""
        if request.case_seed is None or request.mode == "likelihood" or request.probabilities or not self._takes_seed:
            return False
        if self._forced_temperature is not None:
            return self._forced_temperature != 0
        return self._temperature(request) > 0

    def _temperature(self, request: Request) -> float:
        return float(request.temperature if self._spec.temperature is None else self._spec.temperature)

    def _sampling(self, request: Request, room: int) -> dict[str, Any]:
        spec, seed = self._spec, request.seed
        if request.case_seed is not None and self.seeds_by_case(request):
            seed = request.case_seed
        settings = {
            "temperature": self._temperature(request),
            "seed": seed % _SEEDS,  # A negative seed means "random" to some servers.
            "max_tokens": spec.max_tokens or max(request.max_tokens, 1) + room,  # To some, 0 means "no limit".
            **self._fixed,
            **self._extra,
            **self._system(request),
        }
        if spec.think is not None and request.mode == "chat":
            settings["think"] = spec.think
        return settings

    def _first_token(self, request: Request) -> dict[str, Any]:
        quiet = self._no_thinking if request.mode == "chat" else {}
        return {"probabilities": True, **self._unsampled, **self._extra, **self._system(request), **quiet}

    def _system(self, request: Request) -> dict[str, str]:
        given = [each for each in (self._spec.system, request.system) if each is not None]
        return {"system": encodable("\n\n".join(filter(None, given)))} if given else {}


def _temperature_in(extra_body: dict[str, Any]) -> object:
    """One in `extra_body` wins over any other. Ollama's is among the `options`."""
    options = extra_body.get("options")
    if isinstance(options, dict) and "temperature" in options:
        return options["temperature"]
    return extra_body.get("temperature")


def _keyed_body(spec: ModelSpec, route: Route) -> Any:
    """A value from the environment may change the answer, unless it is a secret, which may be replaced freely."""
    return rewrite(
        route.gateway.extra_body | spec.extra_body,
        lambda each, secret: each if secret or not isinstance(each, str) else fill(each, f"{route.prefix}/"),
    )


def check_settings(spec: ModelSpec, route: Route) -> None:
    """Refuse a setting that would be ignored, or that would get round the token limit and the budget."""
    for name in _keyed_body(spec, route):
        if name in _OWN_FIELDS:
            mend = "Set the model's max_tokens instead." if name.startswith("max_") else "Remove it."
            raise InputError(f"The extra_body of '{spec.label}' sets '{name}', which biastui sets itself. {mend}")
    for name in _OPTIONAL:
        if getattr(spec, name) not in (None, {}) and name not in route.takes:
            raise InputError(f"'{spec.label}' sets {name}, which {route.prefix}/ models do not take. Remove it.")


def named_as_reasoner(model: str) -> bool:
    """Whether the name is of a family that always thinks first. A gateway gives no better sign."""
    return bool(_REASONER.search(model)) and not _NOT_REASONER.search(model)
