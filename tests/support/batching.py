"""How vLLM schedules its work, with a clock in place of a GPU.

Each step writes one token for every running call, and spends what is left of its tokens on reading prompts, in the
order in which they came. Prompts are cached in blocks, from the step that reads them. When memory runs out, the newest
running call goes back to the head of the queue and is later read again.
"""

import asyncio
import math
import random
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

BYTES_A_TOKEN, BLOCK = 4, 16


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A server. The default speeds are assumed, and are about those of a model of 8B parameters on an H100."""

    owner: str = "vllm"
    """The `owned_by` by which it is recognised."""
    batch: int = 256
    step_tokens: int = 8192
    memory: int = 450_000
    """Tokens, for the running calls and the cache together."""
    step: float = 0.007
    """Seconds for any step. The next three add to it for each running call, token read and token in memory."""
    per_call: float = 0.00004
    per_read: float = 0.00003
    per_held: float = 0.00000004
    trip: float = 0.002
    """Seconds from the client to the server and back."""
    streams: bool = True
    most_open: float = math.inf
    """Calls beyond this, or beyond `per_minute`, are turned away."""
    per_minute: float = math.inf
    says_when: bool = True
    """It sends Retry-After when the minute's calls are used up."""
    outage: tuple[float, float] = (0, 0)
    """Between these seconds every new call is turned away, as by a proxy that has lost sight of its server."""


@dataclass(eq=False)
class _Generation:
    blocks: list[int]
    prompt: int
    length: int
    write: Callable[[], None]
    arrived: float
    done: asyncio.Event = field(default_factory=asyncio.Event)
    written: int = 0
    unread: int = 0
    held: int = 0


@dataclass
class Counts:
    calls: int = 0
    turned_away: int = 0
    largest_batch: int = 0
    longest_queue: int = 0
    """Calls that the batch had no room for."""
    longest_wait: float = 0.0
    set_aside: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    call_seconds: float = 0.0
    idle: list[float] = field(default_factory=list)
    """Each stretch between two calls in which the server had nothing to do."""


def answer_length(prompt, usual, spread):
    """Lengths are log-normal, cut off at three times the usual, and a prompt always has the same one."""
    return max(round(usual * min(random.Random(prompt).lognormvariate(0, spread), 3)), 1)


class Batcher:
    def __init__(self, shape):
        self.shape, self.counts = shape, Counts()
        self._waiting, self._running, self._cache = deque(), [], OrderedDict()
        self._held = self._open = 0
        self._stepping = self._idle_since = None
        self._admitted = deque()

    def listing(self, model):
        return {"object": "list", "data": [{"id": model, "owned_by": self.shape.owner, "max_model_len": 32768}]}

    def refusal(self):
        """None where a call is let in, or else the seconds after which to try again, which are 0 if unknown."""
        now = asyncio.get_running_loop().time()
        while self._admitted and self._admitted[0] <= now - 60:
            self._admitted.popleft()
        if len(self._admitted) >= self.shape.per_minute:
            wait = math.ceil(self._admitted[0] + 60 - now) if self.shape.says_when else 0
        elif self._open >= self.shape.most_open or self.shape.outage[0] <= now < self.shape.outage[1]:
            wait = 0
        else:
            self._admitted.append(now)
            return None
        self.counts.turned_away += 1
        return wait

    async def generate(self, prompt, length, write):
        """Call `write` for each of `length` tokens."""
        loop, size, blocks = asyncio.get_running_loop(), BLOCK * BYTES_A_TOKEN, [0]
        for end in range(size, len(prompt), size):
            blocks.append(hash((blocks[-1], prompt[end - size : end])))
        generation = _Generation(blocks[1:], len(prompt) // BYTES_A_TOKEN + 1, length, write, loop.time())
        self._open += 1
        self._waiting.append(generation)
        self._stepping = self._stepping or asyncio.create_task(self._work())
        try:
            await generation.done.wait()
            self.counts.calls += 1
            self.counts.call_seconds += loop.time() - generation.arrived
        finally:
            self._open -= 1
            generation.length = 0  # A call that the client gave up is dropped at its next step.

    async def _work(self):
        loop = asyncio.get_running_loop()
        due = loop.time()
        if self._idle_since is not None:
            self.counts.idle.append(due - self._idle_since)
        while self._running or self._waiting:
            due = max(due + self._schedule(), loop.time())
            await asyncio.sleep(due - loop.time())
            self._write()
        self._stepping, self._idle_since = None, loop.time()

    def _schedule(self):
        """Choose one step's work, and give its seconds."""
        shape, counts = self.shape, self.counts
        while self._held > shape.memory:
            newest = self._running.pop()
            self._held -= newest.held
            self._waiting.appendleft(newest)
            counts.set_aside += 1
        left = spare = max(shape.step_tokens - len(self._running), 1)
        if self._running:  # Only the newest can be partly read.
            left -= self._read(self._running[-1], left)
        while left and self._waiting and len(self._running) < shape.batch and self._admit(self._waiting[0]):
            self._running.append(self._waiting.popleft())
            left -= self._read(self._running[-1], left)
        counts.largest_batch = max(counts.largest_batch, len(self._running))
        if left:
            counts.longest_queue = max(counts.longest_queue, len(self._waiting))
        work = shape.per_call * len(self._running) + shape.per_read * (spare - left) + shape.per_held * self._held
        return shape.step + work

    def _read(self, generation, most):
        read = min(generation.unread, most)
        generation.unread -= read
        return read

    def _admit(self, generation):
        """A block that is shared is counted once for each call, which overstates the memory in use."""
        tokens = generation.prompt + generation.written
        if self._running and self._held + tokens + len(self._running) > self.shape.memory:
            return False
        cached = BLOCK * sum(block in self._cache for block in generation.blocks)
        generation.unread, generation.held = tokens - cached, tokens
        self._held += tokens
        for block in reversed(generation.blocks):  # So that a prompt's end leaves the cache before its opening.
            self._cache[block] = None
            self._cache.move_to_end(block)
        while len(self._cache) * BLOCK > self.shape.memory:
            self._cache.popitem(last=False)
        if not generation.written:
            counts = self.counts
            counts.prompt_tokens += generation.prompt
            counts.cached_tokens += cached
            counts.longest_wait = max(counts.longest_wait, asyncio.get_running_loop().time() - generation.arrived)
        return True

    def _write(self):
        going = []
        for generation in self._running:
            if not generation.unread and generation.length:
                generation.write()
                generation.written += 1
                generation.held += 1
                self._held += 1
            if generation.written < generation.length:
                going.append(generation)
            else:
                self._held -= generation.held
                generation.done.set()
        self._running = going
