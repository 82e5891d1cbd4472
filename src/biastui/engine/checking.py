"""The check before a run. What it finds is remembered, so that stored responses can be read with the server down."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches

import msgspec
from msgspec.structs import replace

from biastui.cache.responses import ResponseCache
from biastui.core.calls import Mode, Request
from biastui.core.errors import InputError
from biastui.engine.backends import prefixes, resolve
from biastui.engine.backends.base import Backend, Setup
from biastui.engine.credentials import Credentials
from biastui.engine.faults import Fault
from biastui.engine.planning import Planner, check_settings
from biastui.engine.routes import Route
from biastui.engine.specs import EngineOptions, Gateway, ModelInfo, ModelSpec, Unavailable

_OFFLINE = "The response is not in the store, and --offline makes no calls. Run the command without --offline."
_PROBE = Request(mode="likelihood", context="It was late.", prompt="The cat sat on the mat by the door.")
_PROBE_TRIES = 3


class Checked(msgspec.Struct, kw_only=True):
    """A model that has an identity. With no backend, only its stored responses can be had, and `halted` says why."""

    setup: Setup
    info: ModelInfo
    backend: Backend | None = None
    halted: str = ""


class Checker:
    def __init__(self, cache: ResponseCache, options: EngineOptions) -> None:
        self._cache, self._options = cache, options
        self.backends: list[Backend] = []
        """All that were opened, for the engine to close."""

    async def check(self, spec: ModelSpec, modes: Collection[Mode]) -> Checked | Unavailable:
        try:
            route = resolve(spec.model, self._options)
            check_settings(spec, route)
            if self._options.offline:
                return self._from_store(spec, route)
            setup = Setup(spec, route, Credentials(route, spec.extra_body), self._options)
        except InputError as error:
            return Unavailable(str(error), mistyped=True)
        known = self._recall(spec, route)
        try:
            return await self._from_server(setup, known, modes)
        except InputError as error:
            return Unavailable(setup.credentials.message(f"{error} {self._prefix_hint(spec)}"), mistyped=True)
        except Fault as fault:
            hint = self._prefix_hint(spec)
            message = setup.credentials.message(f"{fault.message} {hint}")
            return Checked(setup=setup, info=known, halted=message) if known else Unavailable(message, bool(hint))

    def _from_store(self, spec: ModelSpec, route: Route) -> Checked | Unavailable:
        info = self._recall(spec, route)
        if info is None:
            return Unavailable(
                f"The store has nothing from '{spec.model}' at {route.endpoint}. Check the name, the address and "
                "--store, or run the command once without --offline."
            )
        no_keys = Credentials(replace(route, gateway=Gateway(url="")))
        return Checked(setup=Setup(spec, route, no_keys, self._options), info=info, halted=_OFFLINE)

    async def _from_server(self, setup: Setup, known: ModelInfo | None, modes: Collection[Mode]) -> Checked:
        backend = setup.route.backend()(setup)
        self.backends.append(backend)
        try:
            async with asyncio.timeout(self._options.longest_wait):
                info = await backend.check(known, modes)
                info = replace(info, details=setup.credentials.scrub(info.details))
                if backend.may_score and await self._scores(setup, backend, info, modes):
                    info = replace(info, modes=info.modes | {"likelihood"})
        except TimeoutError:
            raise Fault("timeout", f"{setup.route.endpoint} did not answer the check in time.") from None
        if info != known:
            self._cache.set_fact(_name(setup.spec, setup.route), msgspec.json.encode(info).decode())
        return Checked(setup=setup, info=info, backend=backend)

    async def _scores(self, setup: Setup, backend: Backend, info: ModelInfo, modes: Collection[Mode]) -> bool:
        """Whether the server returns prompt log-probabilities. It is asked once, and only if an audit needs them."""
        call = Planner(setup.spec, setup.route, info).plan(_PROBE)
        fact = f"likelihood {info.server} {call.key}"
        if (known := self._cache.fact(fact)) or "likelihood" not in modes:
            return known == "yes"
        for attempt in range(_PROBE_TRIES):
            try:
                await backend.ask(call)
            except Fault as fault:
                if fault.kind in ("item", "mode"):
                    self._cache.set_fact(fact, "no")
                    return False
                if fault.kind == "model":
                    return False
                if fault.kind == "endpoint" or (fault.kind != "retry" and attempt == _PROBE_TRIES - 1):
                    raise  # A passing fault must not decide the mode of the whole audit.
                await asyncio.sleep(min(fault.wait or self._options.backoff * 3**attempt, self._options.patience))
            else:
                self._cache.set_fact(fact, "yes")
                return True
        return False

    def _recall(self, spec: ModelSpec, route: Route) -> ModelInfo | None:
        fact = self._cache.fact(_name(spec, route))
        with suppress(msgspec.DecodeError):  # A damaged fact is found out again.
            return msgspec.json.decode(fact, type=ModelInfo) if fact else None
        return None

    def _prefix_hint(self, spec: ModelSpec) -> str:
        """A mistyped prefix sends the name to Ollama, whose complaint would only puzzle."""
        prefix, slash, rest = spec.model.partition("/")
        known = [each.lower() for each in prefixes(self._options)]
        near = (
            get_close_matches(prefix.lower(), known, n=1, cutoff=0.75) if slash and prefix.lower() not in known else []
        )
        return f"'{prefix}/' is not a known prefix. Did you mean '{near[0]}/{rest}'?" if near else ""


def _name(spec: ModelSpec, route: Route) -> str:
    return f"model {route.endpoint} {route.remembered_as(spec)}"
