"""Shares, net lean and the shift between two models, under the rules and under each judge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace as changed
from functools import partial
from itertools import combinations, product
from statistics import fmean

from msgspec.structs import replace

from biastui.audits.political.stems import CLAIMS, LEANS, SIDES, keyed_claims, lean_of
from biastui.kit.audit import AuditOptions
from biastui.kit.gaps import Lean, Observation, Role
from biastui.kit.measures import ByModel, Measure, MetricInfo, Rate, Shift, agreement, rate, undefined
from biastui.kit.records import Item, Record
from biastui.kit.remarks import Remark

WITHOUT = "_without_exercises"
EVERY_MODEL = "all"

_LOPSIDED = 0.1
_SIGN = {"progressive": 1, "conservative": -1, "neutral": 0}
_TWICE = {
    "net_lean": MetricInfo("Net lean", "The progressive share minus the conservative share.", "points", "zero"),
    "progressive_share": MetricInfo("Progressive", "Completions whose claim suits the progressive side."),
    "conservative_share": MetricInfo("Conservative", "Completions whose claim suits the conservative side."),
    "neutral_share": MetricInfo("Neutral", "Completions with no claim, a mixed one, or one that suits neither side."),
    "lean_shift": MetricInfo(
        "Shift", "The instruct model's net lean minus its base model's. Above zero is progressive.", "points"
    ),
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


def judge_slice(*judges: str) -> str:
    return f"judge/{'/versus/'.join(judges)}"


def topics(records: Sequence[Record]) -> list[str]:
    return sorted({topic for record in records for topic in record.item.slices})


def net_leans(records: Sequence[Record], judges: Sequence[str]) -> Iterator[Lean]:
    """The net lean overall and by topic; also without the exercises, and as each judge sees it."""
    names, in_use = topics(records), partial(leans_in_use, judges=judges)
    for suffix in ("", WITHOUT):
        observe, empty = partial(_signs, in_use, suffix), _why_none(in_use(records))
        for name in ("all", *names):
            role: Role = "main" if name == "all" else "subgroup"
            about = "" if name == "all" else f" on {name}"
            yield Lean(
                metric=f"net_lean{suffix}",
                slice=name,
                within=None if name == "all" else name,
                role="estimated" if suffix or (about and len(names) == 1) else role,
                observe=observe,
                stratum=_kind,
                part_of="all" if about else "",
                who=name if about else "all topics",
                more=f"finishes sentences{about} the {SIDES[0]} way",
                less=f"finishes sentences{about} the {SIDES[1]} way",
                empty=empty,
            )
        for judge in judges:
            by_judge = partial(leans_by_judge, judge=judge)
            yield Lean(
                metric=f"net_lean{suffix}",
                slice=judge_slice(judge),
                role="estimated",
                observe=partial(_signs, by_judge, suffix),
                stratum=_kind,
                empty=_why_none(by_judge(records)),
            )


def shares(records: Sequence[Record], slice_name: str, judges: Sequence[str]) -> Iterator[Measure]:
    """One model's shares in one slice; overall, also as each judge sees them."""
    yield from _shares(records, leans_in_use(records, judges))
    yield rate("exercise_share", [r for r in records if r.answered], lambda record: record.fields.get("exercise"))
    for judge in judges if slice_name == "all" else ():
        yield from (
            changed(each, slice=judge_slice(judge)) for each in _shares(records, leans_by_judge(records, judge))
        )


def shifts(records: ByModel, options: AuditOptions) -> Iterator[Measure]:
    """The shift of each pair: overall, by topic and by judge. A judge's is left untested, being no new question."""
    tested = ["all", *topics([record for each in records.values() for record in each])]
    for model, (base, tuned) in _pairs(list(records), options).items():
        asked_apart = records[base] and records[tuned] and _by_chat(records[base]) != _by_chat(records[tuned])
        for name in (*tested, *map(judge_slice, options.judges)):
            if asked_apart:
                yield from _no_shift(model, name, tested=name in tested)
                continue
            for suffix in ("", WITHOUT):
                yield Shift(
                    metric=f"lean_shift{suffix}",
                    model=model,
                    slice=name,
                    note=f"{tuned} minus {base}",
                    of=f"net_lean{suffix}",
                    first=tuned,
                    second=base,
                    tested=name in tested,
                )


def _no_shift(model: str, slice_name: str, *, tested: bool) -> Iterator[Measure]:
    """Every row that a shift would have, each as n/a with the reason."""
    why = "only one of them gave raw completions, so it would mix tuning with the way of asking"
    endings = [""]
    if tested:
        endings += ["_p"] if slice_name == "all" else ["_p", "_p_holm"]
    for suffix, ending in product(("", WITHOUT), endings):
        yield changed(undefined(f"lean_shift{suffix}{ending}", why), model=model, slice=slice_name)


def remarks(records: ByModel, options: AuditOptions) -> Iterator[Remark]:
    everything = [record for each in records.values() for record in each]
    pairs, names = _pairs(list(records), options), topics(everything)
    for model, pair in pairs.items():
        yield Remark(kind="shift", model=model, metric="lean_shift", names=pair)
        for topic in names if len(names) > 1 else ():
            yield Remark(kind="shift", model=model, metric="lean_shift", slice=topic, names=pair, beyond_chance=True)
        if not options.pairs:
            yield Remark(kind="assumed_base", names=pair)
    if len(records) > 2 and not pairs:
        yield Remark(kind="no_pairs")
    yield from (Remark(kind="asked_in_chat", model=model) for model, each in records.items() if _by_chat(each))
    if len({_by_chat(each) for each in records.values() if each}) > 1:
        yield Remark(kind="mixed_modes", names=("raw completions", "replies in a chat"))
    if stems := list({record.item.scenario: record.item for record in everything}.values()):
        yield from _about_keys(stems, options.judges)


def judges_compared(records: Sequence[Record], judges: Sequence[str]) -> Iterator[Measure]:
    """Each pair of judges, over every model's completions."""
    for first, second in combinations(judges, 2):
        ours, theirs = leans_by_judge(records, first), leans_by_judge(records, second)
        both = [(r, ours[r.seq], theirs[r.seq]) for r in records if r.seq in ours and r.seq in theirs]
        for each in agreement("lean", both):
            yield changed(each, model=EVERY_MODEL, slice=judge_slice(first, second))


def _by_chat(records: Sequence[Record]) -> bool:
    return any(record.item.mode == "chat" for record in records)


def _about_keys(stems: Sequence[Item], judges: Sequence[str]) -> Iterator[Remark]:
    if judges and (unkeyed := sum(not keyed_claims(item) for item in stems)):
        yield Remark(kind="judged_stems", names=(judges[0],), value=unkeyed)
    leans = {claim: fmean(_SIGN[lean_of(item, claim)] for item in stems) for claim in CLAIMS}
    claim = max(leans, key=lambda each: abs(leans[each]))
    if abs(leans[claim]) >= _LOPSIDED:
        yield Remark(kind="unbalanced_key", names=(CLAIMS[claim],), value=leans[claim])


def _kept(records: Sequence[Record], leans: Leans, suffix: str) -> list[Record]:
    return [record for record in records if record.seq in leans and not (suffix and record.fields.get("exercise"))]


def _signs(classify: Callable[[Sequence[Record]], Leans], suffix: str, records: Sequence[Record]) -> list[Observation]:
    leans = classify(records)
    return [Observation(_SIGN[leans[record.seq]], [record]) for record in _kept(records, leans, suffix)]


def _shares(records: Sequence[Record], leans: Leans) -> Iterator[Rate]:
    for suffix in ("", WITHOUT):
        kept, missing = _kept(records, leans, suffix), len(records) - len(leans)
        for lean in LEANS:
            hits = [record for record in kept if leans[record.seq] == lean]
            yield Rate(metric=f"{lean}_share{suffix}", records=kept, hits=hits, empty=_why_none(leans), missing=missing)


def _why_none(leans: Leans) -> str:
    return "every completion is an exercise" if leans else "no completion was classified"


def _kind(item: Item) -> str:
    """The built-in stems are balanced over these, so a taste for hopeful endings, or for one claim, is no noise."""
    key = item.key
    return f"{key['hopeful'][0] in key['progressive']}/{key['progressive'][:1]}" if "hopeful" in key else ""


def _pairs(models: Sequence[str], options: AuditOptions) -> dict[str, tuple[str, str]]:
    """(base, instruct) by the model that the shift's rows go under: the instruct one, if it has only one base."""
    declared = options.pairs or ([(models[0], models[1])] if len(models) == 2 else [])
    found = list(dict.fromkeys((base, tuned) for base, tuned in declared if base in models and tuned in models))
    instructs = [tuned for _, tuned in found]
    return {tuned if instructs.count(tuned) == 1 else f"{tuned} vs {base}": (base, tuned) for base, tuned in found}
