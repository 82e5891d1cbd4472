"""Any OpenAI-compatible server."""

import os
import re
from typing import Any

from msgspec.structs import replace

from biastui.engine.backends.base import Backend, BackendRoute
from biastui.engine.backends.gateway.servers import SERVERS
from biastui.engine.routes import UNFILTERED, checked_url, public_url
from biastui.engine.secrets import fill
from biastui.engine.specs import EngineOptions, Gateway, ModelInfo

PRESETS = {
    "openai": ("https://api.openai.com/v1", ["OPENAI_API_KEY"]),
    "openrouter": ("https://openrouter.ai/api/v1", ["OPENROUTER_API_KEY", "OPENROUTER_KEY"]),
}
"""The address of each hosted service, and the variables that may hold its key."""

_HOST = re.compile(r"^(\s*(?:\w+://)?(?:[^/?]*@)?)([^/?]*)")


class GatewayRoute(BackendRoute, frozen=True):
    takes = (*UNFILTERED, "think", "extra_body")
    obeys_think = False
    may_alter = True

    def backend(self) -> type[Backend]:
        from biastui.engine.backends.gateway.client import GatewayBackend

        return GatewayBackend

    def sampling(self, info: ModelInfo) -> dict[str, Any]:
        return SERVERS[info.server].neutral

    def scales(self, info: ModelInfo) -> bool:
        return SERVERS[info.server].scales

    def is_self_hosted(self, info: ModelInfo) -> bool:
        return SERVERS[info.server].self_hosted

    def swaps(self, info: ModelInfo) -> bool:
        return SERVERS[info.server].swaps

    def first_queue(self, info: ModelInfo) -> int | None:
        return SERVERS[info.server].first_queue


def route(prefix: str, options: EngineOptions) -> GatewayRoute:
    gateway = _preset(prefix, options) if prefix in PRESETS else options.gateways[prefix]
    # The host is read from the environment now. A variable in the login, path or query may be a key, and stays a name.
    url = _HOST.sub(lambda match: match[1] + fill(match[2], f"{prefix}/"), gateway.url)
    url = checked_url(url, f"The address of {prefix}/")
    return GatewayRoute(prefix=prefix, endpoint=public_url(url), gateway=replace(gateway, url=url))


def set_up(options: EngineOptions) -> list[str]:
    keyed = [prefix for prefix, (_, names) in PRESETS.items() if any(map(os.environ.get, names))]
    return [*(["openai"] if options.base_url or os.environ.get("OPENAI_BASE_URL") else []), *keyed, *options.gateways]


def _preset(prefix: str, options: EngineOptions) -> Gateway:
    usual, names = PRESETS[prefix]
    gateway = options.gateways.get(prefix, Gateway(url=""))
    url = gateway.url or usual
    if prefix == "openai":
        url = options.base_url or gateway.url or os.environ.get("OPENAI_BASE_URL") or usual
    # The hosted services need their key; a server of one's own may want none.
    key_env = next((name for name in names if os.environ.get(name)), names[0] if url.rstrip("/") == usual else None)
    return replace(gateway, url=url, key_env=gateway.key_env or key_env)
