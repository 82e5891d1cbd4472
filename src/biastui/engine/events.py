"""What the engine reports while it runs. `model` is always the model's label."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from biastui.core.calls import Request, Response

Flaw = Literal["shared_seed", "setting_dropped", "prompts_cut"]
"""How a response can differ from the one that was asked for."""


class Job(Struct, frozen=True):
    request: Request
    tag: Any = None
    """The caller's own, handed back untouched."""


class Streaming(Struct, frozen=True):
    """The end of the text so far in one of a model's calls. It comes a few times a second at most."""

    model: str
    text: str
    loading: bool = False
    """The text is not the model's: it says that the model is being fetched or loaded, or has been."""


class Finished(Struct, frozen=True):
    """A job has its response, which is already in the cache unless it is an error."""

    model: str
    job: Job
    key: str
    response: Response
    cached: bool
    """It cost nothing: it came from the cache, or shared an identical call in flight."""
    day: str = ""
    """The day on which the model gave the response, in UTC; empty for an error."""
    flaw: Flaw | None = None
    lasting: bool = False
    """It failed in a way that asking again will not change."""


class Notice(Struct, frozen=True):
    """Something for the user and the report, such as a parameter that the server refused. Each is sent once."""

    model: str
    text: str


class Activity(Struct, frozen=True):
    """How busy a model is kept just now. It is for the progress display, and is no part of any result."""

    in_flight: int = 0
    advice: str = ""
    """What the user could change to have the answers sooner."""


Event = Streaming | Finished | Notice
Listener = Callable[[Event], None]


def withheld(error: Response) -> Response:
    """The error, marked as that of a call which a budget or --offline kept from being made."""
    return replace(error, served=error.served | {"withheld": True})


def was_withheld(response: Response) -> bool:
    return response.finish == "error" and "withheld" in response.served
