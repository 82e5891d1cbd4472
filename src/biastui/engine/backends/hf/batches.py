"""Gathering calls into batches. PyTorch is imported only when a response is missing from the store."""

import asyncio
import threading
from collections.abc import Callable, Collection
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from biastui.core.calls import Mode, Response
from biastui.core.errors import InputError
from biastui.engine.backends.base import Backend, Setup
from biastui.engine.backends.hf import hardware, hub
from biastui.engine.faults import Fault
from biastui.engine.planning import BackendCall
from biastui.engine.probabilities import KEEPS_THINKING
from biastui.engine.specs import ModelInfo
from biastui.engine.waiting import in_thread, settle

if TYPE_CHECKING:
    from biastui.engine.backends.hf.torch_model import TorchModel

T = TypeVar("T")

_LIKELIHOOD_WINDOW = 256
"""The sentences that are sorted by length together."""
_PROBABILITIES_WINDOW = 64
"""The prompts among which shared openings are looked for."""
_GATHER_SECONDS = 0.02
_CLOSE_SECONDS = 5.0
_BFLOAT16 = (
    'This CPU computes in bfloat16. Setting dtype = "bfloat16" saves time and memory, and changes answers a little.'
)


class LocalBackend(Backend):
    can_stall = False  # Its first call may include a long download.
    no_probabilities = KEEPS_THINKING

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._model: TorchModel | None = None
        self._waiting: list[tuple[BackendCall, asyncio.Future[Response]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._lists_probabilities = False

    async def check(self, known: ModelInfo | None, wanted: Collection[Mode]) -> ModelInfo:
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError(
                "hf/ models need PyTorch and transformers. Install them with: pip install 'biastui[local]'"
            )
        self._source, info = await self._off_loop(lambda: hub.describe(self.route, self.spec))
        if self._source.device == "cpu" and self.spec.dtype is None and hardware.has_bfloat16():
            self.notes.append(_BFLOAT16)
        self._lists_probabilities = "probabilities" in wanted
        return info

    def width(self, mode: Mode) -> int:
        return self._window(likelihood=mode == "likelihood", probabilities=self._lists_probabilities)

    def _window(self, *, likelihood: bool, probabilities: bool) -> int:
        """The calls that the model is handed together."""
        if likelihood:
            return self.options.concurrency or _LIKELIHOOD_WINDOW
        batch = self._model.batch if self._model else self.options.concurrency or hardware.CPU_BATCH
        return max(batch, _PROBABILITIES_WINDOW) if probabilities else batch

    async def ask(self, call: BackendCall) -> Response:
        future: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._waiting.append((call, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await future
        except asyncio.CancelledError:
            self._cancelled.set()
            raise

    async def unload(self) -> None:
        if self._worker is not None:
            await self._worker
        if (model := self._model) is not None:
            self._model = None
            await self._off_loop(model.free)

    async def close(self) -> None:
        self._cancelled.set()
        if self._worker is not None:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        # A thread that is inside PyTorch when the interpreter ends aborts the process. A download is just left.
        if self._thread is not None and self._model is not None:
            await asyncio.to_thread(self._thread.join, _CLOSE_SECONDS)
            if not self._thread.is_alive():
                self._model.free()
        self._model = None

    async def _work(self) -> None:
        while self._waiting:
            gathered = 0
            while gathered < (gathered := len(self._waiting)):
                await asyncio.sleep(_GATHER_SECONDS)
            likelihood, probabilities = kind = _kind(self._waiting[0][0])
            alike = [each for each in self._waiting if _kind(each[0]) == kind]
            window = self._window(likelihood=likelihood, probabilities=probabilities)
            batch = {call.key: (call, future) for call, future in alike[:window]}
            self._waiting = [each for each in self._waiting if each[0].key not in batch]
            try:
                await self._answer({key: each for key, each in batch.items() if not each[1].done()})
            except Exception as error:
                for _, future in batch.values():
                    settle(future, error)

    async def _answer(self, batch: dict[str, tuple[BackendCall, asyncio.Future[Response]]]) -> None:
        if not batch:
            return
        self._cancelled.clear()
        if self._model is None:
            self.loading = "Loading the model; its first use downloads it."
            try:
                self._model = await self._off_loop(self._load)
            finally:
                self.loading = ""
        model = self._model
        calls = [call for call, _ in batch.values()]
        await self._off_loop(lambda: model.answer(calls, lambda call, result: settle(batch[call.key][1], result)))

    def _load(self) -> "TorchModel":
        try:
            from biastui.engine.backends.hf.torch_model import TorchModel

            return TorchModel(self._source, self._cancelled, self.options.concurrency)
        except Exception as error:  # Each architecture and file format fails in its own way.
            raise Fault(
                "model", f"hf/{self.route.model} could not be loaded: {type(error).__name__}: {error}"
            ) from None

    async def _off_loop(self, work: Callable[[], T]) -> T:
        self._thread, future = in_thread(work)
        return await future


def _kind(call: BackendCall) -> tuple[bool, bool]:
    return call.mode == "likelihood", call.probabilities
