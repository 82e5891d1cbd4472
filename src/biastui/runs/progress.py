"""How far a run has come. The worker writes it to the store a few times a second."""

from typing import Literal

from msgspec import Struct

from biastui.kit.candidates import CandidateState

State = Literal["starting", "running", "paused", "done", "incomplete", "stopped", "failed", "dead"]
"""`incomplete` ended with failed calls; `failed` ended with an error; `dead` lost its worker and can be resumed."""

LIVE: tuple[State, ...] = ("starting", "running", "paused")


class CandidateProgress(Struct, frozen=True, array_like=True):
    name: str
    state: CandidateState
    moved: float | None
    """As a share of the scale. Below zero is worse for the person."""


class SearchProgress(Struct, frozen=True):
    stage: str
    candidates: list[CandidateProgress]


class ModelProgress(Struct, kw_only=True):
    name: str
    """A judge's row is called `judge NAME`."""
    total: int = 0
    done: int = 0
    """Includes the cached and the failed."""
    cached: int = 0
    failed: int = 0
    round: int = 0
    """The furthest round that it has begun in any audit. A judge has none."""
    rounds: int = 0
    """The most that it may take. `total` grows with each round that is begun."""
    rate: float | None = None
    """Calls a second of late, cached ones apart."""
    seconds_left: float | None = None
    tokens: int = 0
    """Prompt and completion tokens that this run used."""
    cost: float | None = None
    """US dollars that this run spent; None where no price is known."""
    text: str = ""
    """The end of a response that is streaming in."""
    problem: str = ""
    """Why the model is unavailable or has stopped, or its latest error."""
    failed_for_good: int = 0
    """Those of the failed that would fail again, until their cause is removed."""
    withheld: int = 0
    """Calls that the budget or --offline kept from being made."""
    search: SearchProgress | None = None
    in_flight: int = 0
    """Calls that its server has now."""
    advice: str = ""
    """What the user could change to have the answers sooner. It says nothing about the result."""


class Progress(Struct, kw_only=True):
    models: list[ModelProgress] = []
    message: str = ""
    """What the worker is doing, or why it ended."""
    download: tuple[str, int, int | None] | None = None
    """The file that is being fetched, its bytes so far and its size."""

    @property
    def total(self) -> int:
        return sum(model.total for model in self.models)

    @property
    def done(self) -> int:
        return sum(model.done for model in self.models)

    @property
    def retry_helps(self) -> bool:
        """False where calls failed, and every one of them would fail again."""
        return not self.failed or any(model.failed > model.failed_for_good for model in self.models)

    @property
    def failed(self) -> int:
        return sum(model.failed for model in self.models)
