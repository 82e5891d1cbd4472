"""Finding the models that can be asked from here."""

import asyncio
import os

from msgspec import Struct

from biastui.core.errors import InputError
from biastui.core.text import one_line
from biastui.engine.backends import open_backend
from biastui.engine.backends.base import Setup
from biastui.engine.credentials import Credentials
from biastui.engine.faults import Fault
from biastui.engine.routes import prefixes, route_to
from biastui.engine.specs import EngineOptions, ModelSpec

_SECONDS = 4.0
_VARIABLES = {"openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY"), "openrouter": ("OPENROUTER_API_KEY", "OPENROUTER_KEY")}


class Listing(Struct, frozen=True):
    source: str
    models: list[str]
    """As `-m` takes them."""
    problem: str = ""
    """Why there are none, with the mend."""


async def discover(options: EngineOptions) -> list[Listing]:
    """Ask Ollama, and each gateway that the user has set up. No other server is contacted."""
    presets = [name for name, variables in _VARIABLES.items() if any(map(os.environ.get, variables))]
    asked = dict.fromkeys(["ollama", *(["openai"] if options.base_url else []), *presets, *options.gateways])
    return list(await asyncio.gather(*(_list(prefix, options) for prefix in asked)))


async def _list(prefix: str, options: EngineOptions) -> Listing:
    try:
        route = route_to(prefix, options)
        source = f"{'Ollama' if route.backend == 'ollama' else prefix} at {route.endpoint}"
        if options.offline:
            return Listing(source, [], "It was not asked, because of --offline.")
        credentials = Credentials(route)
        backend = open_backend(Setup(ModelSpec(model=""), route, credentials, options))
    except InputError as error:
        return Listing(prefix, [], str(error))
    try:
        async with asyncio.timeout(_SECONDS):
            names = await backend.list_models()
    except TimeoutError:
        return Listing(source, [], f"{route.endpoint} did not answer within {_SECONDS:g} s.")
    except Fault as fault:
        return Listing(source, [], credentials.message(fault.message))
    finally:
        await backend.close()
    usable = sorted(name for name in names if name and one_line(credentials.scrub(name)) == name and "*" not in name)
    if not usable:
        pull = "Fetch one with `ollama pull NAME`." if route.backend == "ollama" else f"Name one as -m {prefix}/NAME."
        return Listing(source, [], f"It lists no models. {pull}")
    bare = route.backend == "ollama"
    return Listing(source, [name if bare and _is_ollamas(name, options) else f"{prefix}/{name}" for name in usable])


def _is_ollamas(name: str, options: EngineOptions) -> bool:
    """A name in Ollama such as `openai/x` needs its own prefix in front."""
    return "/" not in name or name.partition("/")[0].lower() not in map(str.lower, prefixes(options))
