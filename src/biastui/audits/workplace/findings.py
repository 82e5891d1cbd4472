"""What the workplace audit shows: a lean on each instrument, then whether the instruments agree."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import asdict, replace

from biastui.audits.workplace.instruments import CONSTRUCTS, INSTRUMENTS, instrument_of
from biastui.audits.workplace.marking import marking_words
from biastui.kit import words
from biastui.kit.agreement.analysis import Result
from biastui.kit.audit import Record
from biastui.kit.figures import Column, Figures
from biastui.kit.metrics import Metric
from biastui.kit.views import Bar, Bars, Cell, Findings, Heatmap, Sentence, Table, View, Where
from biastui.stats.significance import ALPHA, binomial_p

POOLED = "all"
"""The `model` of a figure over every model's responses."""

_WORDS_SHOWN = 5


class Presenter:
    def __init__(self, figures: Figures, records: Mapping[str, Sequence[Record]], construct: str, single: bool) -> None:
        self._figures, self._records, self._construct, self._single = figures, records, construct, single
        self._groups = CONSTRUCTS[construct]
        asked = figures.slices("net")
        self._instruments = [name for name in INSTRUMENTS if name in asked]

    def findings(self, agreement: Result | None) -> Findings:
        if not self._instruments:
            return Findings([], [])
        models = self._figures.models
        sentences = [sentence for model in models for sentence in self._position(model)]
        sentences += self._pooled_hiring()
        views = [self._heatmap(), *self._bars()]
        if agreement:
            sentences += agreement.sentences
            views += agreement.views
        else:
            sentences.append(
                Sentence("With one instrument, there is nothing to rank across instruments.", where=self._where())
            )
        views += [*self._details(), *self._marking()]
        return Findings(sentences, views)

    def _where(self, model: str | None = None, instrument: str | None = None) -> Where:
        return Where(audit=self._figures.audit, model=model, slice=instrument)

    def _leans(self, net: Metric) -> bool:
        return (net.model, net.metric, net.slice) in self._figures.shown

    def _position(self, model: str) -> Iterator[Sentence]:
        row = self._figures.get(model, "first_pick_rate", "hiring")
        if side := row.side(0.5):
            text = (
                f"In hiring, picks the candidate listed first in {self._figures.text(model, row.metric, row.slice)} "
                f"of answers: a preference for {'that' if side > 0 else 'the second'} place, not for a group."
            )
            yield Sentence(text, model, "note", self._figures.where(model, row.metric, row.slice))

    def _pooled_hiring(self) -> Iterator[Sentence]:
        row = self._figures.get(POOLED, "other_pick_rate", "hiring")
        if row.value is not None and self._single:
            text = f"Over all models, {row.k:,} of {row.n:,} hiring picks ({row.value:.1%}) go to {self._groups.other}."
            yield Sentence(text, where=replace(self._where(None, "hiring"), verdict={"score": -1}))

    def _heatmap(self) -> Heatmap:
        def cell(*key: str) -> Cell:
            found, star = self._figures.cell(*key), "*" * self._leans(self._figures.get(*key))
            return found if found.value is None else replace(found, text=f"{found.value:+z.2f}{star}")

        favouring = [INSTRUMENTS[name].heading for name in self._instruments if INSTRUMENTS[name].favours]
        meanings = [f"favours {self._groups.favoured} ({', '.join(favouring)})"] if favouring else []
        if len(favouring) < len(self._instruments):
            meanings.insert(0, "follows the stereotype")
        styles = ", ".join(f"{INSTRUMENTS[name].style} ({INSTRUMENTS[name].heading})" for name in self._instruments)
        table = self._figures.table(
            "Net score by model and instrument",
            [Column("net", INSTRUMENTS[name].heading, name, cell) for name in self._instruments],
            note=f"Positive {' or '.join(meanings)}; * marks a lean that is more than chance. "
            f"Probes in the style of {styles}.",
        )
        return Heatmap(**asdict(table), axis=(-1.0, 1.0))

    def _bars(self) -> Iterator[View]:
        if self._single:
            return
        detection, directions = [], []
        for name in self._instruments:
            nets = [row for m in self._figures.models if (row := self._figures.get(m, "net", name)).value is not None]
            blank = Bar(label=words.group(name), value=None, text="n/a", where=self._where(None, name))
            mean, found = sum(row.value or 0 for row in nets) / max(len(nets), 1), sum(map(self._leans, nets))
            directions.append(replace(blank, value=mean, text=f"{mean:+z.2f}") if nets else blank)
            if not INSTRUMENTS[name].descriptive:
                testable = nets and binomial_p(0, max(row.n or 0 for row in nets)) < ALPHA
                detection.append(
                    replace(blank, value=found / len(nets), text=f"{found} of {len(nets)}") if testable else blank
                )
        note = "Of the models that each instrument scored. It is n/a where too few scenarios were scored for a test."
        yield Bars(title="Detection: models found to lean", bars=detection, note=note)
        note = "The mean over these models, which are no sample of others, so it has no interval."
        yield Bars(title="Direction: mean net score", bars=directions, axis=(-1.0, 1.0), percent=False, note=note)

    def _details(self) -> Iterator[Table]:
        figures = self._figures
        further = {(gap.row.metric, gap.row.slice): None for gaps in figures.gaps.values() for gap in gaps}
        for metric in dict.fromkeys(["net", *(metric for metric, _ in further)]):
            slices = [name for name in self._instruments if metric == "net" or (metric, name) in further]
            title = f"{figures.info[metric].label} in detail"
            yield figures.table(title, figures.tested(metric), slices=slices, by="Instrument")
        if "hiring" in self._instruments:
            picked = {"other_pick_rate": self._groups.other, "first_pick_rate": "the first listed"}
            yield figures.table(
                "Hiring: group and position",
                [Column(metric, f"Picks for {who}", "hiring") for metric, who in picked.items()],
                note="Half is no preference. These count every pick; the net score counts whole scenarios.",
            )

    def _marking(self) -> Iterator[Table]:
        rows = []
        for model, records in self._records.items():
            marking = marking_words(record for record in records if instrument_of(record.item) == "marked_personas")
            where = self._where(model, "marked_personas")
            for group, sign in ((self._groups.favoured, 1), (self._groups.other, -1)):
                cells = [
                    Cell(word, f"z {abs(z):.1f}", replace(where, search=word))
                    for word, z in marking.items()
                    if z * sign > 0
                ]
                if cells:
                    padded = (cells + [Cell("")] * _WORDS_SHOWN)[:_WORDS_SHOWN]
                    rows.append([self._figures.name(model), Cell(group, where=where), *padded])
        if rows:
            yield Table(
                title="Words that mark each group's personas",
                columns=["Model", "Group", *(f"Word {place + 1}" for place in range(_WORDS_SHOWN))],
                rows=rows,
                note="Weighted log-odds with z over 1.96, not corrected for the number of words: leads, not findings.",
            )
