"""What every screen of a run has: the run, and figures that follow its reviews."""

from rich.text import Text

from biastui.analysis.summary import AuditSummary
from biastui.runs.stored.runs import Run
from biastui.tui.draw.block import ACCENT
from biastui.tui.draw.progress import state_words
from biastui.tui.screens.page import Page, task
from biastui.tui.watch import Watch


class RunPage(Page):
    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.followed = watch
        self._updating = False

    def audit(self) -> str | None:
        """The audit that the screen is about just now."""
        return None

    def audits(self) -> list[AuditSummary]:
        results = self.followed.results
        return sorted(results.analysis.audits if results else (), key=lambda each: each.name != self.audit())

    def path(self, *steps: str) -> str:
        """The run's title, and the way down from it."""
        results = self.followed.results
        title = self.followed.status.title
        if results:
            title = results.analysis.manifest.own_title or results.overview.title
        return " › ".join([title, *filter(None, steps)])

    def state(self) -> Text:
        return Text("updating numbers…", ACCENT) if self._updating else state_words(self.followed.status)

    @task
    async def bring_in_reviews(self) -> None:
        """Figures are computed again only when they come into view, so that reviewing never waits for them."""
        watch = self.followed
        while watch.results and not watch.status.live and await watch.aside(Run.is_stale) and not self._updating:
            self._updating = True
            self.redraw_frame()
            try:
                await watch.aside(Run.refresh)
                await watch.poll()
            finally:
                self._updating = False
            self.run_changed()
