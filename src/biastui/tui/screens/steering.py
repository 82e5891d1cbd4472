"""The keys that pause, stop, resume, sign and export a run."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import BindingType

from biastui.core.folders import whole_path
from biastui.core.text import plural
from biastui.report.export import export, sign
from biastui.runs.live import control
from biastui.runs.settings import Settings
from biastui.runs.stored import review, signoff
from biastui.runs.stored.runs import Run
from biastui.tui.screens.dialogs import LineDialog, Question
from biastui.tui.screens.following import RunPage
from biastui.tui.screens.page import task
from biastui.tui.screens.probe import may_run
from biastui.tui.widgets.keys import key


class Steering(RunPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("p", "pause", "Pause the run, or resume it"),
        key("R", "retry", "Ask what failed again"),
        key("S", "stop", "Stop the run, keeping what is answered"),
        key("e", "export", "Export the report"),
        key("v", "sign", "Sign the report, with your name and conclusion"),
    ]

    def can_steer(self, action: str) -> bool:
        status = self.followed.status
        failed = status.progress.failed > 0 or status.state in ("incomplete", "failed")
        return {
            "pause": (status.live or status.state in ("stopped", "dead")) and not status.imported,
            "retry": failed and not status.imported,
            "stop": status.live,
            "sign": not status.live and self.followed.results is not None,
        }.get(action, True)

    def steering_words(self) -> dict[str, str]:
        """The footer offers a retry only where it could help."""
        status = self.followed.status
        words = {"pause": "pause" if status.state in ("starting", "running") else "resume", "stop": "stop"}
        return words | {"retry": "retry"} if status.progress.retry_helps else words

    @task
    async def action_pause(self) -> None:
        if self.followed.status.state in ("starting", "running"):
            control.pause(self.followed.run)
            self.say("Pausing: the calls in flight will finish.")
        else:
            await self._steer(control.resume, "Resuming.")

    @task
    async def action_retry(self) -> None:
        await self._steer(control.retry_failed, "What is missing will be asked again.")

    @task
    async def action_stop(self) -> None:
        text = "What has been answered is kept, and the run can be resumed."
        if await self.ask(Question("Stop the run?", text, {"y": "Stop it", "n": "Let it go on"})) == "y":
            control.stop(self.followed.run)
            self.say("Stopping.")

    @task
    async def action_export(self) -> None:
        text = "A folder gets every file. A name ending in .html, .md, .csv or .json gets that one."
        if not (typed := await self.ask(LineDialog("Export to", text, self.followed.given.export or "biastui-report"))):
            return
        self.say("Writing the report…")
        path = whole_path(typed)
        written = await self.followed.aside(lambda run: export(run, path))
        self.say(f"Wrote {written[0]}" if len(written) == 1 else f"Wrote {plural(len(written), 'file')} to {path}")

    @task
    async def action_sign(self) -> None:
        text = "It goes on the report's first page. A later review or answer makes the report unsigned again."
        if not (conclusion := await self.ask(LineDialog("Your conclusion", text))):
            return
        if not (name := await self.ask(LineDialog("Sign as", "Your name.", review.reviewer()))):
            return
        signature, _ = await self.followed.aside(lambda run: sign(run, signoff.unsealed(name, conclusion)))
        self.say(f"Signed. Checksum {signature.seal}. e exports the report.")

    async def _steer(self, steer: Callable[[Run, Settings], None], words: str) -> None:
        watch = self.followed
        if watch.status.live or await may_run(self, watch, watch.run.settings()):
            async with watch.mending:
                steer(watch.run, watch.given)
            self.say(words)
