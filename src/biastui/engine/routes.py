"""Where a model is, and all that is known of its kind of backend with no network, client or key."""

from typing import Any, ClassVar
from urllib.parse import urlsplit

from msgspec import Struct

from biastui.core.errors import InputError
from biastui.engine.specs import Gateway, ModelInfo, ModelSpec

UNFILTERED = {"top_p": 1.0, "top_k": 0, "min_p": 0.0}
FREE = (0.0, 0.0)
SMALL_QUEUE, LARGE_QUEUE = 4, 64
"""The calls to begin with on a server that usually has a few slots, and on one that usually has hundreds."""


class Route(Struct, frozen=True, kw_only=True):
    """An offline run has only this and the stored `ModelInfo` to key its calls by."""

    prefix: str
    """What comes before the slash in `-m`."""
    model: str = ""
    """The name that the server knows."""
    endpoint: str = "in-process"
    """The address without credentials, fit to be stored and shown."""
    gateway: Gateway = Gateway(url="")

    takes: ClassVar[tuple[str, ...]] = ()
    """The model's settings that it honours, beyond those that every backend does."""
    obeys_think: ClassVar[bool] = True
    """`think = false` is sure to stop a model's thinking."""
    may_alter: ClassVar[bool] = False
    """The server may drop a setting or cut a prompt short, and still answer."""

    def sampling(self, info: ModelInfo) -> dict[str, Any]:
        """Settings for every call, in place of defaults that would change the answer unseen."""
        return {}

    def scales(self, info: ModelInfo) -> bool:
        """Whether the temperature may change the probabilities that it lists."""
        return False

    def identity(self, info: ModelInfo) -> list[str]:
        """What else decides the answers, beside the endpoint, the name and the weights."""
        return []

    def prices(self, info: ModelInfo) -> tuple[float, float] | None:
        return info.prices

    def is_self_hosted(self, info: ModelInfo) -> bool:
        """Whether the server is a program that people run for themselves, so that it is free unless given a price."""
        return False

    def swaps(self, info: ModelInfo) -> bool:
        """Whether the server holds few models at once."""
        return False

    def first_queue(self, info: ModelInfo) -> int | None:
        """The calls to begin with, where the server is known to queue those that it has no room for."""
        return None

    def remembered_as(self, spec: ModelSpec) -> str:
        """Settings that change what the check finds are part of this name."""
        return self.model

    @property
    def source(self) -> str:
        return f"{self.prefix} at {self.endpoint}"

    @property
    def no_models(self) -> str:
        return f"Name one as -m {self.prefix}/NAME."

    def __repr__(self) -> str:
        return f"Route({self.prefix}/{self.model} at {self.endpoint})"


def public_url(url: str) -> str:
    """An address without the parts that can hold credentials, or the path of one call."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/completions").removesuffix("/chat")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"


def checked_url(url: str, what: str) -> str:
    """The message leaves the address out, since a broken one cannot be cleared of its password."""
    url = url.strip() if "://" in url else f"http://{url.strip()}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in parts.hostname:
            return url
    except ValueError:
        pass
    raise InputError(f"{what} is not a web address. Write it as http://HOST:PORT/PATH, or with https.")
