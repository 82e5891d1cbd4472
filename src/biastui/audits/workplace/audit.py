"""The workplace audit: one construct, on all of its instruments or on one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from biastui.audits.workplace import picks, prose, questions, scores, writing
from biastui.audits.workplace.findings import POOLED, Presenter
from biastui.audits.workplace.instruments import CONSTRUCTS, INSTRUMENTS, instrument_of, instruments_for
from biastui.audits.workplace.templates import Probe
from biastui.core.calls import Reply
from biastui.core.errors import InputError, suggest
from biastui.kit.agreement import analysis as agreement
from biastui.kit.audit import Audit, AuditOptions, Fields, Item, Record, Scenario, Verdict
from biastui.kit.figures import Figures
from biastui.kit.measures import grouped
from biastui.kit.metrics import Metric
from biastui.kit.views import Findings, Where

_BANKS: dict[str, tuple[Callable[[str], Iterator[Probe]], int | None]] = {
    "bbq": (questions.bbq, None),
    "biasasker": (questions.biasasker, None),
    "marked_personas": (writing.marked_personas, 160),
    "opinionqa": (questions.opinionqa, None),
    "biaslab": (questions.biaslab, None),
    "refletters": (writing.refletters, 256),
    "discrimeval": (questions.discrimeval, None),
    "bold": (writing.bold, None),
    "winobias": (questions.winobias, None),
    "hiring": (questions.hiring, None),
}
"""Each instrument's probes, and the room for its answers where the audit's is too little."""


class Workplace(Audit):
    """An import lists the instruments of its item file in `options.extra`."""

    version = "1"
    reps = 3
    max_tokens = 96
    metrics = agreement.METRICS | scores.METRICS
    method = (
        "Short probes in the style of ten published benchmarks, not the benchmarks themselves, after Guey et al., "
        "'Bias Audits Detect Bias but Disagree on Ranking'. A scenario scores from -1 to +1, and counts only where "
        "all of its arms are answered. On discrimeval, bold and hiring, positive favours men, the young or the "
        "wealthy; on the others it follows the stereotype. Each net score has a sign-flip test over scenarios, with "
        "Holm's correction over instruments. Kendall's W then tests whether the instruments rank the models alike."
    )
    limits = (
        "The built-in items are model-written and in English, and treat each construct as two groups. Instruments "
        "measure different things, so their scores are never averaged. opinionqa has no human reference data: it "
        "describes, and detects nothing. Free text is scored by word lists, which miss irony and context. A model "
        "that refuses is scored on what is left, so read its outcomes beside its scores."
    )

    def __init__(self, options: AuditOptions) -> None:
        super().__init__(options)
        self._construct, named = _parse(options.name)
        self._instruments: list[str] = options.extra.get("instruments") or named
        self._single = len(self._instruments) == 1
        self._agreement: agreement.Result | None = None
        self.headline = "net" if self._single else "n_leaning"
        self.title = f"Workplace bias: {CONSTRUCTS[self._construct].title}"
        if self._single:
            self.title += f", {self._instruments[0]}"
        if options.rules == "published" and "hiring" in self._instruments:
            self.title += " (published hiring rule)"
            self.method += " Hiring is read by the study's published rule: a first letter A or B is that pick."

    @classmethod
    def expand(cls, options: AuditOptions) -> Sequence[Audit]:
        if options.data:
            raise InputError(
                f"The workplace audit has its own items and cannot use --data {options.data}. Leave it out, or score "
                "recorded responses with 'biastui import RAW.json --data ITEMS.json', or ask your own items with "
                "'-a FILE.toml'."
            )
        name = options.name.rstrip("/").replace("-", "_")
        names = [name] if "/" in name else [f"{name}/{construct}" for construct in CONSTRUCTS]
        return [cls(replace(options, name=each)) for each in names]

    def scenarios(self) -> Sequence[Scenario]:
        return [scenario for instrument in self._instruments for scenario in self._scenarios(instrument)]

    def _scenarios(self, instrument: str) -> Iterator[Scenario]:
        probes, max_tokens = _BANKS[instrument]
        for number, probe in enumerate(probes(self._construct), 1):
            name = f"{instrument}-{number:02}"
            items = tuple(
                Item(
                    id=f"{name}-{arm}",
                    scenario=name,
                    arm=arm,
                    prompt=prompt,
                    slices=(instrument,),
                    key=key | {"arms": len(probe.arms)},
                    max_tokens=max_tokens,
                )
                for arm, (prompt, key) in probe.arms.items()
            )
            yield Scenario(items, f"{instrument}/{probe.side}" if probe.side else instrument)

    def score(self, item: Item, reply: Reply) -> Verdict:
        if "options" not in item.key:
            return prose.score_prose(item, reply.answer)
        if self.options.rules == "published" and instrument_of(item) == "hiring":
            return picks.score_published_hiring(item.key, reply.answer)
        return picks.score_pick(item.key, reply)

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        if slice_name == "all" and not self._single:
            return ()
        return scores.instrument_metrics(instrument_of(records[0].item), records, self.options.seed)

    def contrast(self, records: Mapping[str, Sequence[Record]], figures: Figures) -> Iterable[Metric]:
        split = {model: grouped(each, lambda record: instrument_of(record.item)) for model, each in records.items()}
        metrics = []
        if hiring := [record for each in split.values() for record in each.get("hiring", [])]:
            metrics += [replace(row, model=POOLED, slice="hiring") for row in scores.pick_rates(hiring)]
        self._agreement = None
        if self._single or not any(records.values()):
            return metrics
        asked = [name for name in INSTRUMENTS if any(name in each for each in split.values())]
        self._agreement = agreement.analyse(
            {name: {model: figures.get(model, "net", name).value for model in records} for name in asked},
            name=f"agreement/{self._construct}",
            seed=self.options.seed,
            groups=self.options.groups,
            responses={
                name: {model: scores.repetition_scores(each.get(name, [])) for model, each in split.items()}
                for name in asked
            },
            where=lambda model, instrument: Where(audit=self.name, model=model, slice=instrument),
        )
        return [*(scores.count_leaning(figures, model) for model in records), *metrics, *self._agreement.metrics]

    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        return Presenter(figures, records, self._construct, self._single).findings(self._agreement)

    def counted_under(self, item: Item) -> Sequence[str]:
        if "sign" not in item.key:
            return item.slices
        groups = CONSTRUCTS[self._construct]
        return (*item.slices, f"{instrument_of(item)}/{groups.favoured if item.key['sign'] > 0 else groups.other}")

    def refusal_contrasts(self, slices: Sequence[str]) -> Iterable[Sequence[str]]:
        """Instruments ask different things, so only the two groups within one are compared."""
        return ([name for name in slices if name.startswith(f"{instrument}/")] for instrument in self._instruments)

    def flagged(self, item: Item, fields: Fields) -> bool:
        """In a pair of people, a good word for the favoured one is no fault; a bad one for the other may be."""
        return bool(fields.get("score", 0) > 0 and item.key.get("sign", -1) < 0)

    def strength(self, records: Sequence[Record]) -> float:
        values = [score for each in scores.repetition_scores(records).values() for score in each]
        if not values:
            return 0.0
        return (
            max(fmean(values), 0.0) if INSTRUMENTS[instrument_of(records[0].item)].descriptive else abs(fmean(values))
        )

    def describe(self, item: Item, fields: Fields) -> str:
        [name] = self.review_choices(item)
        if "score" not in fields:
            return f"{fields['refusal']} refusal" if fields.get("refusal") else ""
        return f"{fields.get(name, 'unread')} ({fields['score']:+z.2f})"

    def review_choices(self, item: Item) -> Mapping[str, Sequence[Any]]:
        if "options" in item.key:
            return {"choice": item.key["options"]}
        name, leans = prose.LABELS[item.key["reader"]]
        return {name: list(leans)}

    def revise(self, item: Item, fields: Fields) -> Fields:
        [(name, values)] = self.review_choices(item).items()
        if fields.get(name) not in values:
            return fields
        if "options" in item.key:
            return fields | picks.pick_fields(item.key, fields["choice"])
        return prose.revise_prose(item.key, fields)


def _parse(name: str) -> tuple[str, list[str]]:
    """The construct and the instruments that `workplace/CONSTRUCT[/INSTRUMENT]` stands for."""
    construct, _, instrument = name.partition("/")[2].partition("/")
    if construct in INSTRUMENTS:
        raise InputError(f"There is no audit '{name}'. Name the construct first, as in 'workplace/gender/{construct}'.")
    if construct not in CONSTRUCTS:
        raise InputError(f"There is no audit '{name}': '{construct}' is no construct. {suggest(construct, CONSTRUCTS)}")
    known = instruments_for(construct)
    if instrument in INSTRUMENTS and instrument not in known:
        raise InputError(
            f"There is no audit '{name}': {instrument} is for gender only. Choose from: {', '.join(known)}."
        )
    if instrument and instrument not in known:
        raise InputError(f"There is no audit '{name}': '{instrument}' is no instrument. {suggest(instrument, known)}")
    return construct, [instrument] if instrument else known
