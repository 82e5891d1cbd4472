"""The report as one document. The HTML, the Markdown and the terminal each walk this."""

from collections.abc import Sequence
from functools import cached_property

from biastui.analysis.summary import Analysis
from biastui.cache.responses import today
from biastui.core.text import plural
from biastui.report import affected, assurance, evidence, first_page, record
from biastui.report.blocks import Block, Chapter
from biastui.report.subject import Subject
from biastui.runs.stored.calls import Call
from biastui.runs.stored.signoff import Signoff


class ReportDocument:
    def __init__(
        self, analysis: Analysis, signoff: Signoff | None = None, pairs: Sequence[Sequence[Call]] = (), day: str = ""
    ) -> None:
        """`pairs` are the responses to quote. With no `day`, it reads the same whenever it is drawn."""
        self.subject, self.pairs = Subject(analysis, day), pairs
        self._manifest, self._signoff = analysis.manifest, signoff or Signoff()

    @property
    def title(self) -> str:
        """The study's own title, or else what was audited."""
        overview = self.subject.overview
        models = [row.name for row in overview.rows if not row.control_of]
        if own := self._manifest.own_title:
            return own
        if not models or not self.subject.has_responses:
            return overview.title
        whom = models[0] if len(models) == 1 else plural(len(models), "language model")
        return f"{overview.title}, for {whom}" if self.subject.search else f"{overview.title} of {whom}"

    @property
    def byline(self) -> str:
        return f"Bias audit report · {self._manifest.created[:10]} · biastui {self._manifest.biastui_version}"

    @cached_property
    def first_page(self) -> list[Block]:
        return list(first_page.blocks(self.subject, self._signoff, self.pairs))

    @cached_property
    def chapters(self) -> list[Chapter]:
        subject, signoff = self.subject, self._signoff
        chapters = [
            Chapter("Who is affected", list(affected.blocks(subject))),
            Chapter("Evidence", list(evidence.blocks(subject, self.pairs, signoff.exhibits))),
            Chapter("How sure", list(assurance.how_sure(subject, signoff))),
            Chapter("What next", list(assurance.what_next(subject, signoff))),
            Chapter("Method and record", list(record.blocks(subject, signoff))),
        ]
        return [chapter for chapter in chapters if chapter.blocks]


def document(analysis: Analysis) -> ReportDocument:
    """The document as a terminal shows it today, with no responses quoted."""
    return ReportDocument(analysis, day=today())
