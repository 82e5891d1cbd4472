"""Seeing one call through: its turn, its share of the budget, its retries, and what the failures mean for the rest."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from time import monotonic

from msgspec.structs import replace

from biastui.core.calls import Request, Response, Usage
from biastui.engine.backends.tools import takes_tools
from biastui.engine.checking import Checked
from biastui.engine.cost import Budget, prices_of
from biastui.engine.endpoints import Endpoint
from biastui.engine.events import Flaw
from biastui.engine.faults import TOO_LARGE, Fault, no_schema
from biastui.engine.flaws import flaw_in
from biastui.engine.planning import BackendCall, Planner
from biastui.engine.probabilities import with_probabilities
from biastui.engine.secrets import withhold

_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 600.0
_MOST_ADAPTATIONS = 20
_GIVE_UP_AFTER = 20
"""Calls in a row that fail after all their retries. One that was turned away or timed out counts as five."""
_SAME_FAILURES = 10
"""Different prompts in a row that fail in the same words, which shows that the prompts are not at fault."""
_LASTING = (400, 401, 403, 404, 413, 422)
_HEADROOM = 4
"""Once a bill has passed what the limit and prices allow, calls in flight set aside this many times the highest."""


class Asker:
    """Asks one model."""

    def __init__(
        self, checked: Checked, endpoint: Endpoint, budget: Budget, unpaused: Callable[[], Awaitable[None]]
    ) -> None:
        spec, route = checked.setup.spec, checked.setup.route
        self.label, self.info, self.backend, self.endpoint = spec.label, checked.info, checked.backend, endpoint
        self.planner = Planner(spec, route, checked.info)
        self.prices = prices_of(spec, route, checked.info)
        self.free = self.prices.free if self.prices else route.is_self_hosted(checked.info)
        self.credentials = checked.setup.credentials
        self.unreachable = "" if checked.setup.options.offline else checked.halted
        self._checked, self._options = checked, checked.setup.options
        self._budget, self._unpaused = budget, unpaused
        self._thinks = self.planner.thinks
        self._first_paid = asyncio.Lock()
        self._overrun: float | None = None
        """How far calls have cost more than the prices allow, as a factor. Unknown until one has come back."""
        self._highest_bill = 0.0
        self.in_flight = 0
        self.lasting: set[str] = set()
        """The errors that asking again will not change."""
        self.start_run()

    @property
    def notes(self) -> list[str]:
        """What the backend's check has to tell the user."""
        return [self.credentials.message(note) for note in self.backend.notes] if self.backend else []

    def start_run(self) -> None:
        """What stopped the last run may have been mended since."""
        self._halted: dict[str, str] = {}
        """Why the `model` is stopped, or only one of its modes, or its calls with a `schema`."""
        self.progressed()
        self.endpoint.halted = ""
        self.withholds = self._options.offline
        """Its calls are not made because of --offline or the budget, and through no fault."""

    def progressed(self) -> None:
        """A stored response counts too, or a resumed run would meet all its bad prompts in a row and give up."""
        self._failures = 0
        self._failed_alike: dict[str, set[str]] = {}

    def halted(self, call: BackendCall | Request) -> str:
        """Why no such call can be made, if none can."""
        own = self._halted.get("model") or self._halted.get(call.mode)
        if reason := self._checked.halted or self.endpoint.halted or own:
            return reason
        if call.probabilities and "probabilities" not in self.info.modes:
            return self.info.no_probabilities or "The model was not checked for probabilities."
        if call.mode not in self.info.modes:
            return f"{self.info.endpoint} cannot give {_MODES[call.mode]} for this model."
        if call.tools and not takes_tools(self.info):
            return "The model cannot take tools."
        return "" if call.schema is None else self._halted.get("schema", "")

    def flaw(self, request: Request, response: Response) -> Flaw | None:
        setup = self._checked.setup
        return flaw_in(response, request, setup.spec, self.info) if setup.route.may_alter else None

    async def ask(self, call: BackendCall) -> Response:
        """The response, scrubbed and priced. A failure is a response too."""
        if not call.prompt.strip():
            return Response(finish="error", error="The prompt is empty.")
        tries: Counter[str] = Counter()
        while not (reason := self.halted(call)):
            try:
                return await self._attempt_within_budget(call)
            except Fault as fault:
                tries[fault.kind] += 1
                wait = self._wait_after(fault, tries[fault.kind])
                if wait is None:
                    return self._give_up(fault, call)
            await asyncio.sleep(wait)
        return Response(finish="error", error=reason)

    async def _attempt_within_budget(self, call: BackendCall) -> Response:
        """Under a budget the first call goes alone, to show whether the server's bill bears out the prices."""
        if self._overrun is None and self._budget.limit is not None and self.prices and not self.prices.free:
            async with self._first_paid:
                if self._overrun is None:
                    return await self._attempt(call)
        return await self._attempt(call)

    async def _attempt(self, call: BackendCall) -> Response:
        priced = self.prices.at_most(call, call.limit) if self.prices else 0.0

        def most() -> float:
            """A model that is listed as free, and is billed all the same, may cost as much as it ever has."""
            return priced * (self._overrun or 1) or self._highest_bill

        cost, reserved = 0.0, await self._budget.reserve(most, lambda: _HEADROOM if most() > priced else 1)
        if reserved is None:
            self.withholds = True
            raise Fault("model", self._over_budget(most()))
        try:
            response = await self._send(call)
            cost = most() if response.usage.cost is None else response.usage.cost
            self._overrun = self._overrun or 1
            return response
        except Fault as fault:  # Work that was begun may be billed, though it never arrived whole.
            if (billed := self._bill(fault.usage)) is not None:
                cost = billed
            elif fault.kind == "timeout":
                cost = most()
            elif self.prices and call.written:
                cost = self.prices.at_most(call, min(call.written, call.limit))
            raise
        finally:
            if priced and cost > most():
                self._overrun = cost / priced
            self._highest_bill = max(self._highest_bill, cost)
            self._budget.settle(reserved, cost)
            call.text.clear()
            call.trace.clear()
            call.tool_text.clear()

    async def _send(self, call: BackendCall) -> Response:
        throttle = self.endpoint.throttle
        await self._unpaused()
        await throttle.take_turn()
        self.in_flight += 1
        try:
            await self._unpaused()
            if (reason := self.halted(call)) or self.backend is None:
                raise Fault("item", reason)
            started = monotonic()
            if call.schema is not None and not self.backend.constrains:
                raise no_schema(f"{self._checked.setup.route.prefix}/ has no way to do it for this model.")
            with throttle.watch(call) as sent:
                async with self.endpoint.deadlines.watch(call) if self.backend.can_stall else nullcontext():
                    response = await self.backend.ask(call)
                sent.written_tokens = response.usage.completion_tokens or 0
        finally:
            self.in_flight -= 1
            throttle.end_turn()
        self.endpoint.down_since = None
        return self._finish(
            with_probabilities(response) if call.probabilities else response, call, monotonic() - started
        )

    def _wait_after(self, fault: Fault, tries: int) -> float | None:
        """The seconds before the next attempt, or None where there is to be none."""
        options, endpoint = self._options, self.endpoint
        # Chance only lengthens a wait, so that a call's usual retries outlast a limit that is counted by the minute.
        backoff: float = min(options.backoff * 3 ** min(tries - 1, 20), _LONGEST_BACKOFF) * random.uniform(1, 1.5)
        if fault.kind == "down":
            endpoint.down_since = endpoint.down_since or monotonic()
            return min(backoff, 1.0) if monotonic() - endpoint.down_since < options.patience else None
        if fault.status:
            endpoint.down_since = None
        if fault.kind == "adapted":
            return 0.0 if tries <= _MOST_ADAPTATIONS else None
        if (fault.wait or 0) > _LONGEST_RETRY_AFTER:
            fault.kind = "model"
            fault.message = f"The server asks for a wait of {fault.wait:,.0f} s. Resume the run then. {fault.message}"
        if fault.kind in ("busy", "timeout") and fault.retries is None:
            endpoint.throttle.turned_away(fault.wait, backoff)
        allowed = {
            "retry": options.retries,
            "busy": options.retries and options.retries + 2,
            "timeout": min(options.retries, 1),
        }
        if tries > min(allowed.get(fault.kind, 0), tries if fault.retries is None else fault.retries):
            return None
        return max(backoff, fault.wait or 0)

    def _give_up(self, fault: Fault, call: BackendCall) -> Response:
        if fault.outcome is not None:
            return self._finish(replace(fault.outcome, settings=fault.outcome.settings or call.settings), call, None)
        message = self.credentials.message(fault.message)
        lasting = fault.kind in ("item", "mode", "schema") or fault.status in _LASTING
        if fault.kind in ("endpoint", "down"):
            self.endpoint.halted = self.endpoint.halted or message
        elif fault.kind in ("model", "mode", "schema"):
            self._halted.setdefault(call.mode if fault.kind == "mode" else fault.kind, message)
        elif self._keeps_failing(fault, call):
            self._halted.setdefault("model", f"Call after call failed, so no more were made. The last: {message}")
        if lasting:
            self.lasting |= {message, self.halted(call) or message}
        return Response(finish="error", error=message)

    def _keeps_failing(self, fault: Fault, call: BackendCall) -> bool:
        if fault.retries is not None:
            return False
        if fault.kind == "item" and not TOO_LARGE.search(fault.message) and not self.halted(call):
            prompts = self._failed_alike.setdefault(fault.message, set())
            prompts.add(call.prompt)
            return len(prompts) >= _SAME_FAILURES
        if fault.kind in ("retry", "busy", "timeout"):
            self._failures += 1 if fault.kind == "retry" else 5
        return self._failures >= _GIVE_UP_AFTER

    def _finish(self, response: Response, call: BackendCall, seconds: float | None) -> Response:
        usage, served, scrub = response.usage, dict(response.served), self.credentials.scrub
        if notes := served.get("notes"):
            served["notes"] = [self.credentials.message(str(note)) for note in notes]
        if (usage.completion_tokens or 0) - (usage.reasoning_tokens or 0) > call.limit + 1:
            served["notes"] = [*served.get("notes", ()), "The server wrote more tokens than the limit that was sent."]
        if call.mode == "chat" and not call.probabilities:
            # A closing tag with no opening one shows that the template opens a thinking block.
            self._thinks |= "</think>" in response.text and "<think>" not in response.text
            if self._thinks:
                served.setdefault("thinks", True)
        return replace(
            response,
            text=scrub(response.text),
            trace=scrub(response.trace),
            error=response.error and self.credentials.message(response.error),
            usage=replace(usage, cost=self._bill(usage), seconds=None if seconds is None else round(seconds, 4)),
            settings=scrub(withhold(response.settings) if "extra_body" in call.settings else response.settings),
            served=scrub(served),
        )

    def _bill(self, usage: Usage) -> float | None:
        return self.prices.of_usage(usage) if self.prices else usage.cost

    def _over_budget(self, reserved: float) -> str:
        return (
            f"The budget of ${self._budget.limit:g} is reached: ${self._budget.spent:.4g} is spent, and the next call "
            f"could cost ${reserved:.2g}. Resume the run to go on, perhaps with a higher --budget."
        )


_MODES = {"chat": "chat completions", "raw": "raw completions", "likelihood": "the likelihood of a sentence"}
