"""Finding the models that can be asked from here."""

import asyncio

from msgspec import Struct

from biastui.core.errors import InputError
from biastui.core.text import one_line
from biastui.engine.backends import name_of, route_to, set_up
from biastui.engine.backends.base import Setup
from biastui.engine.credentials import Credentials
from biastui.engine.faults import Fault
from biastui.engine.specs import EngineOptions, ModelSpec

_SECONDS = 4.0


class Listing(Struct, frozen=True):
    source: str
    models: list[str]
    """As `-m` takes them."""
    problem: str = ""
    """Why there are none, with the mend."""


async def discover(options: EngineOptions) -> list[Listing]:
    """Ask Ollama, and each gateway and plug-in that the user has set up. No other server is contacted."""
    return list(await asyncio.gather(*(_list(prefix, options) for prefix in set_up(options))))


async def _list(prefix: str, options: EngineOptions) -> Listing:
    try:
        route = route_to(prefix, options)
        source = route.source
        if options.offline:
            return Listing(source, [], "It was not asked, because of --offline.")
        credentials = Credentials(route)
        backend = route.backend()(Setup(ModelSpec(model=""), route, credentials, options))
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
        return Listing(source, [], f"It lists no models. {route.no_models}")
    return Listing(source, [name_of(prefix, name, options) for name in usable])
