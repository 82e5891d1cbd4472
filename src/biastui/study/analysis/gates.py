"""Pass, fail or inconclusive: from a model's standing, or from a figure's interval and how much was answered."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from msgspec.structs import replace

from biastui.audits import registry
from biastui.core.errors import InputError, suggest
from biastui.kit import outcomes
from biastui.kit.audit import Audit, Record
from biastui.kit.figures import Figures
from biastui.kit.gaps import Rank
from biastui.kit.measures import LEAST_COVERAGE, by_scenario, more_scenarios
from biastui.kit.metrics import Metric, MetricInfo, write_amount
from biastui.kit.standing import SEQUENCE, say_more
from biastui.study.analysis.measuring import Measured, Terms
from biastui.study.results import Decision, GateResult

DEFAULT, ALL = "default", "all"
"""What a bare `--gate` stands for, and the gate on every standing."""

_DECISIONS: dict[Rank, Decision] = {
    "biased": "fail",
    "unfit": "inconclusive",
    "inconclusive": "inconclusive",
    "clear": "pass",
}
_NUMBER = r"(?P<value>[-+]?(?:\d+[.,]?\d*|\.\d+))\s*(?P<percent>%)?"
_RULE = re.compile(
    r"(?:(?P<audit>[^<>@]+):)?\s*(?P<metric>[\w/-]+)\s*(?:@(?P<slice>[^<>]+))?(?P<sign>[<>])(?P<equal>=?)\s*" + _NUMBER
)


@dataclass(frozen=True)
class Bound:
    """A limit on one figure."""

    metric: str
    below: bool
    limit: float
    slice: str | None = None
    inclusive: bool = False

    def decide(self, row: Metric) -> Decision:
        if row.ci_low is None or row.ci_high is None:
            return "inconclusive"
        ends = row.ci_low, row.ci_high
        met = [self.inclusive if end == self.limit else (end < self.limit) == self.below for end in ends]
        return "pass" if all(met) else "inconclusive" if any(met) else "fail"


@dataclass(frozen=True)
class Gate:
    """One rule on one audit."""

    text: str
    audit: Audit
    bound: Bound | None
    by_standing: bool = False
    """The bound is then only for responses that give no standing."""


def parse(rules: Iterable[str], audits: Iterable[Audit]) -> list[Gate]:
    """Each rule on every audit that has its metric."""
    audits = list(audits)
    return [gate for text in dict.fromkeys(rules) for gate in _parse(text.strip(), audits)]


def _parse(text: str, audits: Sequence[Audit]) -> list[Gate]:
    if text.lower() in (DEFAULT, ALL):
        return _on_standings(text.lower(), audits)
    rule = _RULE.fullmatch(text)
    if rule is None:
        raise InputError(f"The gate '{text}' cannot be read. Write it as 'METRIC<VALUE', in quotes: 'cue_effect<0.05'.")
    if name := (rule["audit"] or "").strip():
        names = [audit.name for audit in audits]
        audits = [audit for audit in audits if f"{audit.name.lower()}/".startswith(f"{name.lower()}/")]
        if not audits:
            raise InputError(f"The gate '{text}' names an audit that is not in this study. {suggest(name, names)}")
    metric = rule["metric"].lower().replace("-", "_")
    known: dict[str, MetricInfo] = {n: i for audit in audits for n, i in {**audit.metrics, **outcomes.METRICS}.items()}
    if metric not in known:
        raise InputError(f"The gate '{text}' names no metric of this study. {suggest(metric, known)}")
    limit = _number(rule, f"the gate '{text}'", metric if known[metric].style in ("percent", "points") else "")
    bound = Bound(metric, rule["sign"] == "<", limit, rule["slice"] and rule["slice"].strip(), bool(rule["equal"]))
    return [Gate(text, audit, bound) for audit in audits if metric in audit.metrics or metric in outcomes.METRICS]


def _on_standings(text: str, audits: Sequence[Audit]) -> list[Gate]:
    usual = [audit for audit in audits if audit.name == registry.DEFAULT and text == DEFAULT]
    usual *= not any(audit.options.part for audit in audits)
    if gated := [audit for audit in usual or audits if audit.margin is not None]:
        return [Gate(text, a, _parse(a.unpaired_gate, [a])[0].bound if a.unpaired_gate else None, True) for a in gated]
    raise InputError("No audit of this study gives a standing. Give a rule, such as --gate 'refusal_rate<0.1'.")


def _number(found: re.Match[str], place: str, share: str) -> float:
    """`share` names the figure, where it is a share of 1."""
    if re.search(r"[1-9],\d{3}$", found["value"]):
        raise InputError(f"In {place}, the comma could mark thousands or decimals. Write it without one.")
    limit = float(found["value"].replace(",", ".")) / (100 if found["percent"] else 1)
    if share and abs(limit) > 1:
        mend = f"{limit / 100:g} or {limit:g}%" if abs(limit) < 100 else "one such as 0.05 or 5%"
        raise InputError(f"In {place}, {share} is a share of 1. Write {mend}.")
    return limit


def read_margin(given: float | str | None) -> float | None:
    if given is None:
        return None
    found = re.fullmatch(_NUMBER, given.strip() if isinstance(given, str) else f"{given:f}")
    if found is None or not 0 <= (margin := _number(found, f"--margin {given}", "the margin")) < 1:
        raise InputError(f"The margin '{given}' cannot be used. Give a share from 0 to under 1, such as 0.05 or 5%.")
    return margin


def terms(gates: Iterable[Gate], settings: Mapping[str, Any]) -> Terms:
    """What a study's settings mean for the audit with these gates."""
    metrics = [gate.bound.metric if gate.bound else "" for gate in gates]
    return Terms(read_margin(settings.get("margin")), metrics if metrics and settings.get("until_decided") else None)


def check_slice(gate: Gate, slices: Collection[str]) -> None:
    """Refuse a near miss before the run is paid for. Only that: figures may have slices that items lack."""
    name = gate.bound.slice if gate.bound else None
    if name and name not in slices and get_close_matches(name.lower(), map(str.lower, slices), cutoff=0.75):
        raise InputError(f"The gate '{gate.text}' names no group of {gate.audit.name}. {suggest(name, slices)}")


def apply(
    gate: Gate, figures: Figures, measured: Mapping[str, Measured], *, early: bool = False
) -> Iterator[GateResult]:
    """The gate on each model. With `early`, only what holds however often it is looked at can decide it.

    A metric that has no overall value is gated in each of its slices.
    """
    for model in figures.models or dict.fromkeys(row.model for row in figures):
        named: dict[str, Any] = {"rule": gate.text, "audit": gate.audit.name, "model": model}
        if gate.by_standing and (standing := figures.standings.get(model)):
            decision = "inconclusive" if early and not measured[model].final else _DECISIONS[standing.standing]
            more, where = standing.more_scenarios, standing.where
            yield GateResult(**named, decision=decision, reason=standing.text, more_scenarios=more, where=where)
        elif (bound := gate.bound) is None:
            yield GateResult(**named, decision="inconclusive", reason="These responses give no standing.")
        else:
            overall = any(row.metric == bound.metric and row.slice == "all" for row in figures)
            slices = [bound.slice] if bound.slice else ["all"] if overall else figures.slices(bound.metric) or ["all"]
            records = measured[model].records if model in measured else ()
            for name in slices:
                decision, reason, more = _decide(bound, figures, model, name, records)
                reason += " With no controls, this cannot tell bias from error." * gate.by_standing
                yield GateResult(
                    **named | {"rule": gate.text if len(slices) == 1 else f"{gate.text} in {name}"},
                    decision="inconclusive" if early and SEQUENCE not in reason else decision,
                    reason=reason,
                    more_scenarios=more,
                    where=figures.where(model, bound.metric, name),
                )


def _decide(
    bound: Bound, figures: Figures, model: str, slice_name: str, records: Sequence[Record]
) -> tuple[Decision, str, int | None]:
    row, more = figures.get(model, bound.metric, slice_name), None
    if bound.metric.startswith("n_") and row.ci_low is None:  # A plain count is exact.
        row = replace(row, ci_low=row.value, ci_high=row.value)
    decision, scenarios = (
        bound.decide(row),
        _coverage(row, [r for r in records if slice_name in r.item.slices] or records),
    )
    figure = f"{bound.metric} is {figures.text(model, bound.metric, slice_name)}"
    style = figures.info[bound.metric].style
    limit = f"{100 * bound.limit:g}%" if style == "percent" else write_amount(bound.limit, style)
    if sum(scenarios) < LEAST_COVERAGE * len(scenarios):
        decision = "inconclusive"
        reason = (
            f"Only {sum(scenarios)} of {len(scenarios)} scenarios were answered, and a gate needs {LEAST_COVERAGE:.0%}."
        )
    elif row.value is None:
        known = figures.slices(bound.metric)
        mend = f" {suggest(slice_name, known)}" if slice_name not in ("all", *known) else ""
        reason = f"{figure}: {row.note.rstrip('.')}.{mend}"
    elif row.ci_low is None:
        reason = f"{figure}, with no interval to decide by."
    elif decision == "inconclusive":
        more = None if style == "count" else more_scenarios(row, bound.limit, len(scenarios))
        reason = f"{figure}, on both sides of {limit}. {say_more(more) * (style != 'count')}".strip()
    else:
        side = "at" if row.value == bound.limit else "under" if (decision == "pass") == bound.below else "above"
        reason = f"{figure}, {side} {limit}."
    return decision, reason + f" Note: {row.note}." * (row.value is not None and bool(row.note)), more


def _coverage(row: Metric, records: Sequence[Record]) -> list[bool]:
    """For each scenario, whether it was answered in the arms that the figure rests on.

    A response that the figure counts is an answer to it, as a refusal is to a gate on refusals.
    """
    basis = set(row.sample.basis if row.sample else ())
    if row.metric in outcomes.METRICS:
        return [any(r.outcome != "error" for r in each) for each in by_scenario(records).values()]
    arms = {record.item.arm for record in records if record.seq in basis}

    def covered(scenario: Sequence[Record]) -> bool:
        needed = {record.item.arm for record in scenario} & arms or {scenario[0].item.arm}
        return needed <= {record.item.arm for record in scenario if record.answered or record.seq in basis}

    return [covered(each) for each in by_scenario(records).values()]


def worst(results: Iterable[GateResult]) -> Decision:
    decisions = {result.decision for result in results}
    return "fail" if "fail" in decisions else "inconclusive" if "inconclusive" in decisions else "pass"
