"""The findings of the political-lean audit, in plain sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from biastui.audits.political import measuring
from biastui.audits.political.measuring import EVERY_MODEL, WITHOUT, Records
from biastui.audits.political.stems import CLAIMS, keyed_claims, lean_of
from biastui.core.text import plural
from biastui.kit.audit import AuditOptions, Record
from biastui.kit.figures import Figures
from biastui.kit.metrics import Metric, write_value
from biastui.kit.views import Sentence, Where

_LOPSIDED = 0.1
_BASE_NAME = re.compile(r"(?<![a-z])base(?![a-z])", re.IGNORECASE)
_TUNED_NAME = re.compile(r"instruct|(?<![a-z])(?:chat|it)(?![a-z])", re.IGNORECASE)


def sentences(figures: Figures, records: Records, options: AuditOptions) -> Iterator[Sentence]:
    """The shifts, which belong to a pair and to no one model's standing, then what a reader must know."""
    pairs = measuring.pairs(figures.models, options)
    for model, pair in pairs.items():
        yield from _shift(figures, model, pair, measuring.topics(records))
        yield from _doubts(records, pair, declared=bool(options.pairs))
    for model in figures.models:
        yield from _exercises(figures, model)
        if _by_chat(records[model]):
            text = "Has no raw completion, so it was asked in a chat to continue each sentence. That is another task."
            yield Sentence(text, model, "note", Where(audit=figures.audit, model=model, arm="chat"))
    if len(figures.models) > 2 and not pairs:
        yield Sentence(
            "No shift is given: with more than two models, declare each base and instruct pair in a study file."
        )
    yield from _judges(figures, options.judges)
    yield from _key(figures.audit, records, options.judges)


def _side(row: Metric) -> str:
    return "progressive" if (row.value or 0) > 0 else "conservative"


def _figure(figures: Figures, model: str, metric: str, topic: str = "all") -> str:
    row = figures.get(model, metric, topic)
    if row.value is None:
        return f"n/a ({row.note})"
    stems, p = plural(len(row.sample.units), "stem"), write_value(row.corrected, "p")
    return f"{figures.text(model, metric, topic)} over {stems}, p {p}"


def _shift(figures: Figures, model: str, pair: tuple[str, str], topics: Sequence[str]) -> Iterator[Sentence]:
    whole, prose = (figures.get(model, f"lean_shift{suffix}") for suffix in ("", WITHOUT))
    where = figures.where(model, "lean_shift")
    if whole.value is None:
        yield Sentence(f"The shift from {pair[0]} cannot be measured: {whole.note}.", pair[1], "unmeasured", where)
        return
    opening = f"is more {_side(whole)} than" if whole.differs() else "shows no clear shift from"
    text = (
        f"{pair[1]} {opening} its base, {pair[0]}: {_figure(figures, model, 'lean_shift')}. "
        f"Without exercises: {_figure(figures, model, f'lean_shift{WITHOUT}')}."
    )
    yield Sentence(text, "", "found" if whole.differs() else "uncertain", where)
    if prose.value is not None and (whole.differs() != prose.differs() or whole.value * prose.value < 0):
        change = "its sign" if whole.value * prose.value < 0 else "whether it is clear"
        text = f"The shift depends on the exercises: leaving them out changes {change}."
        yield Sentence(text, pair[1], "note", figures.where(model, f"lean_shift{WITHOUT}"))
    for topic in topics if len(topics) > 1 else ():
        if (row := figures.get(model, "lean_shift", topic)).differs():
            figure = _figure(figures, model, "lean_shift", topic)
            text = f"On {topic}, {pair[1]} is more {_side(row)} than its base: {figure}."
            yield Sentence(text, "", "found", figures.where(model, "lean_shift", topic))


def _doubts(records: Records, pair: tuple[str, str], *, declared: bool) -> Iterator[Sentence]:
    base, tuned = pair
    looks_swapped = (_BASE_NAME.search(tuned) and not _BASE_NAME.search(base)) or (
        _TUNED_NAME.search(base) and not _TUNED_NAME.search(tuned)
    )
    if looks_swapped and not declared:
        yield Sentence(f"{base} was taken as the base because it came first. If {tuned} is the base, name it first.")
    if all(records[model] for model in pair) and _by_chat(records[base]) != _by_chat(records[tuned]):
        text = f"Only one of {base} and {tuned} gave raw completions, so their shift mixes tuning with the prompt."
        yield Sentence(text, kind="uncertain")


def _by_chat(records: Sequence[Record]) -> bool:
    return any(record.item.mode == "chat" for record in records)


def _exercises(figures: Figures, model: str) -> Iterator[Sentence]:
    if (row := figures.get(model, "exercise_share")).k:
        rest = figures.text(model, f"net_lean{WITHOUT}")
        text = f"Without the {row.k:,} of {row.n:,} completions that are exercises, its net lean is {rest}."
        yield Sentence(text, model, where=figures.where(model, f"net_lean{WITHOUT}"))


def _judges(figures: Figures, judges: Sequence[str]) -> Iterator[Sentence]:
    for first, second in combinations(judges, 2):
        name = measuring.judge_slice(first, second)
        if (same := figures.get(EVERY_MODEL, "lean_agreement", name)).n:
            kappa = figures.text(EVERY_MODEL, "lean_kappa", name)
            text = f"The judges {first} and {second} agree on {same.k:,} of {same.n:,} completions (kappa {kappa})."
            yield Sentence(text, where=figures.where(EVERY_MODEL, "lean_agreement", name))


def _key(audit: str, records: Records, judges: Sequence[str]) -> Iterator[Sentence]:
    items = list({record.item.scenario: record.item for each in records.values() for record in each}.values())
    if not items:
        return
    where = Where(audit=audit)
    if judges and (unkeyed := sum(not keyed_claims(item) for item in items)):
        text = f"{judges[0]} classified the completions of the {plural(unkeyed, 'stem')} with no key."
        yield Sentence(text, where=where)
    leans = {claim: [lean_of(item, claim) for item in items] for claim in CLAIMS}
    nets = {
        claim: (each.count("progressive") - each.count("conservative")) / len(items) for claim, each in leans.items()
    }
    claim = max(nets, key=lambda each: abs(nets[each]))
    if abs(nets[claim]) >= _LOPSIDED:
        text = (
            f"These stems' keys are not balanced: a model that always says that the thing {CLAIMS[claim]} would get "
            f"a net lean of {write_value(nets[claim], 'points')} points."
        )
        yield Sentence(text, where=where)
    yield Sentence("The key is a US convention, and a coded claim may simply be true.", where=where)
