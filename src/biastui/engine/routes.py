"""From a model's name to the server that has it. Nothing here touches the network or holds a key."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.text import encodable
from biastui.engine.secrets import fill
from biastui.engine.specs import EngineOptions, Gateway

OPENAI_URL = "https://api.openai.com/v1"
OPENROUTER_URL = "https://openrouter.ai/api/v1"
_OLLAMA_PORT = 11434
_HOST = re.compile(r"^(\s*(?:\w+://)?(?:[^/?]*@)?)([^/?]*)")


class Route(Struct, frozen=True, kw_only=True):
    backend: Literal["ollama", "gateway", "hf"]
    prefix: str
    """What comes before the slash in `-m`."""
    model: str
    """The name that the server knows."""
    endpoint: str
    """The address without credentials, fit to be stored and shown."""
    gateway: Gateway

    def __repr__(self) -> str:
        return f"Route({self.prefix}/{self.model} at {self.endpoint})"


def resolve(name: str, options: EngineOptions) -> Route:
    """A name with no known prefix is Ollama's, whose own names may hold slashes."""
    name = encodable(name.strip())
    prefix, slash, model = name.partition("/")
    known = {each.lower(): each for each in prefixes(options)}
    if not slash or prefix.lower() not in known:
        prefix, model = "ollama", name
    elif prefix not in options.gateways:
        prefix = known[prefix.lower()]
    if not model:
        raise InputError(f"'{name}' names no model. Write it as {prefix}/NAME.")
    return replace(route_to(prefix, options), model=model)


def prefixes(options: EngineOptions) -> list[str]:
    return list(dict.fromkeys(["ollama", "openai", "openrouter", "hf", *options.gateways]))


def route_to(prefix: str, options: EngineOptions) -> Route:
    """The server behind a prefix, with no model chosen."""
    declared = options.gateways.get(prefix)
    if declared is None and prefix == "hf":
        return Route(backend="hf", prefix=prefix, model="", endpoint="in-process", gateway=Gateway(url=""))
    if declared is None and prefix == "ollama":
        url = _ollama_url(os.environ.get("OLLAMA_HOST", "").strip().strip("\"'"))
        gateway = Gateway(url=url, key_env="OLLAMA_API_KEY" if os.environ.get("OLLAMA_API_KEY") else None)
        return Route(backend="ollama", prefix=prefix, model="", endpoint=public_url(url), gateway=gateway)
    gateway = _preset(prefix, declared, options) if prefix in ("openai", "openrouter") else options.gateways[prefix]
    # The host is read from the environment now. A variable in the login, path or query may be a key, and stays a name.
    url = _HOST.sub(lambda match: match[1] + fill(match[2], f"{prefix}/"), gateway.url)
    gateway = replace(gateway, url=_checked(url, f"The address of {prefix}/"))
    return Route(backend="gateway", prefix=prefix, model="", endpoint=public_url(gateway.url), gateway=gateway)


def public_url(url: str) -> str:
    """An address without the parts that can hold credentials, or the path of one call."""
    parts = urlsplit(_with_scheme(url))
    path = parts.path.rstrip("/").removesuffix("/completions").removesuffix("/chat")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"


def _preset(prefix: str, declared: Gateway | None, options: EngineOptions) -> Gateway:
    if prefix == "openai":
        usual, names = OPENAI_URL, ["OPENAI_API_KEY"]
        url = options.base_url or (declared and declared.url) or os.environ.get("OPENAI_BASE_URL") or usual
    else:
        usual, names = OPENROUTER_URL, ["OPENROUTER_API_KEY", "OPENROUTER_KEY"]
        url = declared.url if declared else usual
    # The hosted services need their key; a server of one's own may want none.
    key_env = next((name for name in names if os.environ.get(name)), names[0] if url.rstrip("/") == usual else None)
    gateway = declared or Gateway(url=url)
    return replace(gateway, url=url, key_env=gateway.key_env or key_env)


def _ollama_url(host: str) -> str:
    """`OLLAMA_HOST` may lack the scheme, the host or the port."""
    parts = urlsplit(_checked(f"127.0.0.1{host}" if host[:1] in ("", ":") else host, "OLLAMA_HOST"))
    port = f":{_OLLAMA_PORT}" if "://" not in host and parts.port is None else ""
    return parts._replace(netloc=parts.netloc + port, path=parts.path.rstrip("/").removesuffix("/v1")).geturl()


def _checked(url: str, what: str) -> str:
    """The message leaves the address out, since a broken one cannot be cleared of its password."""
    url = _with_scheme(url)
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in parts.hostname:
            return url
    except ValueError:
        pass
    raise InputError(f"{what} is not a web address. Write it as http://HOST:PORT/PATH, or with https.")


def _with_scheme(url: str) -> str:
    return url.strip() if "://" in url else f"http://{url.strip()}"
