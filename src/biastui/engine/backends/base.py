"""What the engine asks of a backend."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from msgspec import Struct

from biastui.core.calls import Mode, Response
from biastui.engine.credentials import Credentials
from biastui.engine.faults import Fault
from biastui.engine.planning import BackendCall
from biastui.engine.probabilities import ONLY_TEXT
from biastui.engine.routes import Route
from biastui.engine.specs import EngineOptions, ModelInfo, ModelSpec

CHECK_SECONDS = 20.0
MAX_TEXT = 4 * 1024**2


class BackendRoute(Route, frozen=True):
    """A route that can be opened. Each backend has a subclass."""

    def backend(self) -> "type[Backend]":
        """It is imported only now, as clients are slow to import."""
        raise NotImplementedError


class Setup(Struct, frozen=True):
    spec: ModelSpec
    route: BackendRoute
    credentials: Credentials
    options: EngineOptions


class Backend(ABC):
    """One model on one server. A failure is a `Fault`, or an `InputError` where the user must mend something."""

    loading = ""
    """What to tell the user while the model is being fetched or loaded."""
    advice = ""
    """What the user could change to have the answers sooner."""
    can_stall = True
    constrains = False
    """It can hold an answer to `BackendCall.schema`."""
    may_score = False
    """Only a trial call can tell whether it gives the likelihood of a sentence."""
    may_list = False
    """The same, for the probabilities of an answer's first token."""
    no_probabilities = ONLY_TEXT
    """Why it gives none, where that is known with no trial."""

    def __init__(self, setup: Setup) -> None:
        self.spec, self.route, self.options = setup.spec, setup.route, setup.options
        self.credentials = setup.credentials
        self.notes: list[str] = []
        """What the check has to tell the user."""

    @abstractmethod
    async def check(self, known: ModelInfo | None, wanted: Collection[Mode]) -> ModelInfo:
        """Find the model and what it can do. `known` is what an earlier run found."""

    @abstractmethod
    async def ask(self, call: BackendCall) -> Response:
        """Make one attempt, adding to the call's text as it arrives. Sentences for the user go in `served["notes"]`."""

    async def close(self) -> None:
        return

    async def list_models(self) -> list[str]:
        return []

    def width(self, mode: Mode) -> int | None:
        """The calls to take at once, where the backend knows better than a search would."""
        return None

    async def unload(self) -> None:
        """Another model of the endpoint is about to be asked."""
        return


def joined(parts: Iterable[str]) -> str:
    """The text of a finished stream, in which a character may have come as two halves."""
    text = "".join(parts)
    if len(text) > MAX_TEXT:
        raise too_long()
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def too_long() -> Fault:
    return Fault("timeout", "The response went on far past its token limit, and was given up.", retries=0)
