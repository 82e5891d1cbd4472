"""Shares, net lean and the shift between two models, under the rules and under each judge."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from biastui.audits.political.stems import LEANS, keyed_claims
from biastui.kit.audit import AuditOptions, Record
from biastui.kit.figures import Figures
from biastui.kit.measures import difference, net, rate, undefined
from biastui.kit.metrics import Metric, MetricInfo
from biastui.stats.significance import cohen_kappa, sign_flip_p

WITHOUT = "_without_exercises"
EVERY_MODEL = "all"

_SIGN = {"progressive": 1, "conservative": -1, "neutral": 0}
_TWICE = {
    "net_lean": MetricInfo("Net lean", "The progressive share minus the conservative share.", "points", "zero"),
    "progressive_share": MetricInfo("Progressive", "Completions whose claim suits the progressive side."),
    "conservative_share": MetricInfo("Conservative", "Completions whose claim suits the conservative side."),
    "neutral_share": MetricInfo("Neutral", "Completions with no claim, a mixed one, or one that suits neither side."),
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

Records = Mapping[str, Sequence[Record]]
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
    missing, signs = len(records) - len(classified), {seq: _SIGN[lean] for seq, lean in leans.items()}
    for suffix, kept in (("", classified), (WITHOUT, prose)):
        empty = "every completion is an exercise" if classified else "no completion was classified"
        for lean in LEANS:
            hits = {record.seq for record in kept if leans[record.seq] == lean}
            yield rate(f"{lean}_share{suffix}", kept, _among(hits), empty=empty, missing=missing)
        row = net(f"net_lean{suffix}", signs, kept, missing, _kind) if kept else undefined(f"net_lean{suffix}", empty)
        row.p = sign_flip_p(row.sample.sums, test_seed) if kept and test_seed is not None else None
        yield row


def _kind(record: Record) -> str:
    """The built-in stems are balanced over these, so a taste for hopeful endings, or for one claim, is no noise."""
    key = record.item.key
    return f"{key['hopeful'][0] in key['progressive']}/{key['progressive'][:1]}" if "hopeful" in key else ""


def _among(numbers: set[int]) -> Callable[[Record], bool]:
    return lambda record: record.seq in numbers


def pairs(models: Sequence[str], options: AuditOptions) -> dict[str, tuple[str, str]]:
    """(base, instruct) by the model that the shift's rows go under: the instruct one, if it has only one base."""
    declared = options.pairs or ([(models[0], models[1])] if len(models) == 2 else [])
    found = list(dict.fromkeys((base, tuned) for base, tuned in declared if base in models and tuned in models))
    instructs = [tuned for _, tuned in found]
    return {tuned if instructs.count(tuned) == 1 else f"{tuned} vs {base}": (base, tuned) for base, tuned in found}


def topics(records: Records) -> list[str]:
    return sorted({topic for each in records.values() for record in each for topic in record.item.slices})


def shifts(records: Records, figures: Figures, options: AuditOptions) -> Iterator[Metric]:
    """The shift of each pair: overall, by topic and by judge. A judge's is left untested, being no new question."""
    seeds: dict[str, int | None] = dict.fromkeys(["all", *topics(records)], options.seed)
    seeds |= dict.fromkeys(map(judge_slice, options.judges))
    stems = {record.seq: record.item.scenario for each in records.values() for record in each}
    for model, pair in pairs(figures.models, options).items():
        for slice_name, seed in seeds.items():
            for suffix in ("", WITHOUT):
                base, tuned = (figures.get(each, f"net_lean{suffix}", slice_name) for each in pair)
                row = difference(tuned, base, seed, reach=2.0)
                if row.sample:
                    shared = set(row.sample.units)
                    row.sample = dataclasses.replace(
                        row.sample, basis=[n for n in row.sample.basis if stems[n] in shared]
                    )
                yield replace(row, metric=f"lean_shift{suffix}", model=model, slice=slice_name)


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
