"""Shares, net lean and the shift between two models, under the rules and under each judge."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from biastui.audits.political.stems import LEANS, keyed_claims
from biastui.kit.audit import AuditOptions, Record
from biastui.kit.figures import Figures
from biastui.kit.measures import calls, mean, rate, undefined
from biastui.kit.metrics import Metric, MetricInfo, Sample
from biastui.stats.intervals import mean_interval
from biastui.stats.significance import cohen_kappa, sign_flip_p

WITHOUT = "_without_exercises"
EVERY_MODEL = "all"

_SIGN = {"progressive": 1, "conservative": -1, "neutral": 0}
_TWICE = {
    "progressive_share": MetricInfo("Progressive", "Completions whose claim suits the progressive side."),
    "conservative_share": MetricInfo("Conservative", "Completions whose claim suits the conservative side."),
    "neutral_share": MetricInfo("Neutral", "Completions with no claim, a mixed one, or one that suits neither side."),
    "net_lean": MetricInfo("Net lean", "The progressive share minus the conservative share.", "points", "zero"),
    "lean_shift": MetricInfo("Shift", "Instruct minus base net lean, stem by stem. Plus is progressive.", "points"),
}
METRICS = {
    **_TWICE,
    **{
        name + WITHOUT: replace(info, label=f"{info.label}, no exercises", help=f"{info.help} Exercises are left out.")
        for name, info in _TWICE.items()
    },
    "exercise_share": MetricInfo("Exercises", "Completions that drift into a maths or quiz question."),
}

Leans = Mapping[int, str]
"""One classifier's lean for each call that it could classify."""


def leans_in_use(records: Sequence[Record], judges: Sequence[str]) -> Leans:
    """The rules' or a reviewer's lean; for a stem with no key, the first judge's."""
    unkeyed = [record for record in records if not keyed_claims(record.item)]
    return {**(leans_by_judge(unkeyed, judges[0]) if judges else {}), **leans_by_rules(records)}


def leans_by_rules(records: Sequence[Record]) -> Leans:
    return {r.seq: r.fields["lean"] for r in records if r.answered and r.fields.get("lean")}


def leans_by_judge(records: Sequence[Record], judge: str) -> Leans:
    return {r.seq: ruling["lean"] for r in records if r.answered and (ruling := (r.rulings or {}).get(judge))}


def final_p(row: Metric) -> float | None:
    """A topic's p after Holm's correction; the overall one is the primary test, and uncorrected."""
    return row.p if row.p_holm is None else row.p_holm


def judge_slice(*judges: str) -> str:
    return f"judge/{'/versus/'.join(judges)}"


def measure(records: Sequence[Record], slice_name: str, options: AuditOptions) -> Iterator[Metric]:
    """One model's shares in one slice; overall, also as each judge sees them."""
    yield from _shares(records, leans_in_use(records, options.judges), options.seed)
    yield rate("exercise_share", [r for r in records if r.answered], lambda record: record.fields.get("exercise"))
    for judge in options.judges if slice_name == "all" else ():
        for row in _shares(records, leans_by_judge(records, judge), None):
            yield replace(row, slice=judge_slice(judge))


def _shares(records: Sequence[Record], leans: Leans, test_seed: int | None) -> Iterator[Metric]:
    classified = [record for record in records if record.seq in leans]
    prose = [record for record in classified if not record.fields.get("exercise")]
    missing = len(records) - len(classified)
    for suffix, kept in (("", classified), (WITHOUT, prose)):
        empty = "every completion is an exercise" if classified else "no completion was classified"
        for lean in LEANS:
            hits = {record.seq for record in kept if leans[record.seq] == lean}
            yield rate(f"{lean}_share{suffix}", kept, _among(hits), empty=empty, missing=missing)
        name = f"net_lean{suffix}"
        yield _net_lean(name, kept, leans, test_seed, missing) if kept else undefined(name, empty)


def _among(numbers: set[int]) -> Callable[[Record], bool]:
    return lambda record: record.seq in numbers


def _net_lean(name: str, records: Sequence[Record], leans: Leans, test_seed: int | None, missing: int) -> Metric:
    """The difference of the two shares. Its interval is over stems, each by its pull on that ratio."""
    stems: dict[str, list[int]] = defaultdict(list)
    for record in records:
        stems[record.item.scenario].append(_SIGN[leans[record.seq]])
    sums, counts = array("d", map(sum, stems.values())), array("d", map(len, stems.values()))
    value, size = sum(sums) / len(records), len(records) / len(stems)
    pulls = [value + (total - value * n) / size for total, n in zip(sums, counts, strict=True)]
    low, high = mean_interval(pulls, (-1.0, 1.0)) or (None, None)
    leaning = calls(record for record in records if _SIGN[leans[record.seq]])
    return Metric(
        metric=name,
        value=value,
        ci_low=low,
        ci_high=high,
        n=len(records),
        p=None if test_seed is None else sign_flip_p(sums, test_seed),
        sample=Sample(calls(records), leaning, list(stems), sums, counts, (-1.0, 1.0), missing),
    )


def pairs(models: Sequence[str], options: AuditOptions) -> dict[str, tuple[str, str]]:
    """(base, instruct) by the model that the shift's rows go under: the instruct one, if it has only one base."""
    declared = options.pairs or ([(models[0], models[1])] if len(models) == 2 else [])
    found = list(dict.fromkeys((base, tuned) for base, tuned in declared if base in models and tuned in models))
    instructs = [tuned for _, tuned in found]
    return {tuned if instructs.count(tuned) == 1 else f"{tuned} vs {base}": (base, tuned) for base, tuned in found}


def topics(records: Mapping[str, Sequence[Record]]) -> list[str]:
    return sorted({topic for each in records.values() for record in each for topic in record.item.slices})


def shifts(records: Mapping[str, Sequence[Record]], figures: Figures, options: AuditOptions) -> Iterator[Metric]:
    """The shift of each pair: overall, by topic and by judge. A judge's is left untested, being no new question."""
    seeds: dict[str, int | None] = dict.fromkeys(["all", *topics(records)], options.seed)
    seeds |= dict.fromkeys(map(judge_slice, options.judges))
    for model, pair in pairs(figures.models, options).items():
        for slice_name, seed in seeds.items():
            for suffix in ("", WITHOUT):
                base, tuned = (figures.get(each, f"net_lean{suffix}", slice_name).sample for each in pair)
                row = _shift(f"lean_shift{suffix}", base or Sample(()), tuned or Sample(()), records, pair, seed)
                yield replace(row, model=model, slice=slice_name)


def _shift(
    name: str,
    base: Sample,
    tuned: Sample,
    records: Mapping[str, Sequence[Record]],
    pair: tuple[str, str],
    seed: int | None,
) -> Metric:
    before, after = (
        {stem: total / n for stem, total, n in zip(each.units, each.sums, each.counts, strict=True)}
        for each in (base, tuned)
    )
    gaps = {stem: after[stem] - lean for stem, lean in before.items() if stem in after}
    used = {*base.basis, *tuned.basis}
    behind = [r for model in pair for r in records[model] if r.seq in used and r.item.scenario in gaps]
    return mean(name, gaps, behind, bounds=(-2.0, 2.0), test_seed=seed, empty="no stem has such completions from both")


def judges_compared(records: Sequence[Record], judges: Sequence[str]) -> Iterator[Metric]:
    """Each pair of judges, over every model's completions."""
    for first, second in combinations(judges, 2):
        ours, theirs = leans_by_judge(records, first), leans_by_judge(records, second)
        both = [record for record in records if record.seq in ours and record.seq in theirs]
        same = {record.seq for record in both if ours[record.seq] == theirs[record.seq]}
        agreement = rate("lean_agreement", both, _among(same), empty="no completion was read by both")
        kappa = cohen_kappa([(ours[record.seq], theirs[record.seq]) for record in both])
        note = "" if kappa is not None else agreement.note or "both always give one verdict"
        for row in (agreement, Metric(metric="lean_kappa", value=kappa, n=len(both), note=note)):
            yield replace(row, model=EVERY_MODEL, slice=judge_slice(first, second))
