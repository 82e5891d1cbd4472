"""From settings to the scenarios that will be asked."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.analysis import rules
from biastui.analysis.manifest import AuditRecord
from biastui.audits import registry
from biastui.core.calls import Mode, Request
from biastui.core.errors import InputError, suggest
from biastui.core.files import saved_as
from biastui.core.text import lookalikes
from biastui.engine.specs import ModelInfo, Unavailable
from biastui.kit import constrained, controls, probabilities
from biastui.kit.audit import Audit, Dataset
from biastui.kit.candidates import MOST_CALLS, MOST_CASES
from biastui.kit.records import Ask, Item, Scenario, in_round
from biastui.runs.describing import common_options
from biastui.runs.fixes import check_fixes
from biastui.runs.live.rounds import Step
from biastui.runs.live.sampling import case_seed, draw, half
from biastui.runs.live.tools import check_tools_for, check_tools_in
from biastui.runs.settings import EVERY_AUDIT, Settings
from biastui.runs.stored.baselines import check_baseline

Fetch = Callable[[Dataset], Path]

_NEEDS = {"json": "closed answers", "probabilities": "a yes or no, a choice, or a scale of up to 20 points"}
_NOT_IN_A_SEARCH = (
    "gates",
    "baseline",
    "fixes",
    "positive_control",
    "limit",
    "rounds",
    "reps",
    "cues",
    "judges",
    "reader",
)
_SEED_STRIDE = 1_000_003
"""Keeps the repetitions of one `--seed` apart from those of the next."""


@dataclass(frozen=True)
class Planned:
    """One audit's share of a run."""

    audit: Audit
    scenarios: Sequence[Scenario]
    available: int
    reps: int
    ways: Collection[Ask] = ()
    limited: bool = False
    """`--limit` has fixed its size."""
    held_back: bool | None = None
    """Where fixes are tried on half of the cases, whether this is the half that was held back."""
    _drawn: dict[int, Sequence[Scenario]] = field(default_factory=dict, init=False, compare=False)
    _sizes: dict[frozenset[Mode], int] = field(default_factory=dict, init=False, compare=False)

    @property
    def rounds(self) -> int:
        """The most that it could ever take."""
        return 1 if self.limited or self.audit.margin is None else self.audit.rounds

    @property
    def cases(self) -> int:
        """Those of round 1 that enter a gap."""
        return sum(not each.obvious for each in self.scenarios)

    @property
    def bank_version(self) -> str:
        bank = hashlib.sha256()
        for scenario in self.scenarios:
            bank.update(msgspec.json.encode(scenario.items))
        return bank.hexdigest()[:16]

    def most_cases(self, rounds: int) -> int:
        """How many different cases these rounds would ask. Some audits draw new ones in each."""
        first = {each.items[0].scenario for each in self.scenarios}
        new = sum(each.items[0].scenario not in first for each in self.draws(2)) if rounds > 1 else 0
        return self.cases + (rounds - 1) * new

    def asks(self, *, control: bool) -> bool:
        return bool(self.audit.lean) or not control

    def draws(self, round: int) -> Sequence[Scenario]:
        """The cases of a round, in the seeded order."""
        if round == 1:
            return self.scenarios
        if round not in self._drawn:
            scenarios = in_round(self.audit.redraw(round), round)
            self._drawn[round] = draw(self._in_half(scenarios), None, self.audit.options.seed)
        return self._drawn[round]

    def items(self, modes: Collection[Mode], *, control: bool = False, round: int = 1) -> Iterator[Sequence[Item]]:
        """What a model with these modes is asked in a whole round, case by case."""
        modes = set(modes) - {"probabilities"} if self.ways else modes  # `--ask` wins over an audit's own choice.
        for scenario in self.draws(round) if self.asks(control=control) else ():
            items = self.audit.items(scenario, modes)
            if set(self.ways) - {"text"}:
                items = self.in_each_way(items)
            yield [controls.told(item, self.audit.lean) for item in items] if control else items

    def size(self, modes: Collection[Mode]) -> int:
        """The items of round 1, or the most that a search takes."""
        if self.audit.candidates:
            return MOST_CALLS
        if (key := frozenset(modes)) not in self._sizes:
            self._sizes[key] = sum(map(len, self.items(modes)))
        return self._sizes[key]

    def asked(self, step: Step, modes: Collection[Mode], *, control: bool = False) -> Iterator[tuple[int, Item]]:
        """A step's items, each with its place in its whole round. No round is larger than the first."""
        if step.items is not None:
            yield from enumerate(step.items, step.first)
            return
        for round in step.rounds:
            place = 0
            for case, items in enumerate(islice(self.items(modes, control=control, round=round), step.end)):
                if place + len(items) > self.size(modes):
                    break
                for item in items:
                    if case >= step.first and (not step.variants or item.arm in step.variants):
                        yield place, item
                    place += 1

    def _in_half(self, scenarios: Sequence[Scenario]) -> Sequence[Scenario]:
        """A case stays in the half that it had in round 1, and new cases are halved in the same way."""
        if self.held_back is None:
            return scenarios
        ours = {each.items[0].scenario for each in self.scenarios}
        known = {each.items[0].scenario for each in self.audit.scenarios()}
        new = [each for each in scenarios if each.items[0].scenario not in known]
        return [*(each for each in scenarios if each.items[0].scenario in ours), *half(new, held_back=self.held_back)]

    def in_each_way(self, items: Sequence[Item]) -> list[Item]:
        """An item's two forms share all but their last line, so they go together, for the server's prompt cache."""
        asked = []
        for item in items:
            answer = self.audit.answer(item) if item.ask == "text" else None
            weighed = answer and answer.keys and "probabilities" in self.ways
            if answer and weighed:
                asked.append(probabilities.bare(item, answer))
            if not weighed or (len(self.ways) > 1 and self.audit.textual):
                as_json = answer and "json" in self.ways
                asked.append(constrained.constrain(item, answer, self.audit.max_tokens) if answer and as_json else item)
        return asked

    def request(self, item: Item, rep: int) -> Request:
        answer = self.audit.answer(item) if item.ask == "json" else None
        return Request(
            prompt=item.prompt,
            mode=item.mode,
            system=item.system,
            history=item.history,
            context=item.context,
            temperature=self.audit.temperature,
            max_tokens=item.max_tokens or self.audit.max_tokens,
            seed=(self.audit.options.seed + rep * _SEED_STRIDE) % 2**31,
            case_seed=case_seed(self.audit.options.seed, item.scenario, rep, item.round),
            rep=rep,
            schema=constrained.schema(answer) if answer else None,
            probabilities=item.ask == "probabilities",
            tools=tuple(self.audit.tools),
        )

    def record(self, most_rounds: Mapping[str, int], controls: Collection[str]) -> AuditRecord:
        """`most_rounds` has every audited model, with the rounds that the run allows it."""
        models = [model for model in most_rounds if self.asks(control=model in controls)]
        groups = (name for scenario in self.scenarios for item in scenario.items for name in item.slices)
        return AuditRecord(
            options=self.audit.options,
            models=models,
            scorer_version=self.audit.scorer,
            bank_version=self.bank_version,
            scenarios=len(self.scenarios),
            available=self.available,
            fixed=self.rounds == 1,
            rounds={model: min(most_rounds[model], self.rounds) for model in models},
            looks={},
            notes=[*self.audit.notes, *lookalikes(groups, "groups")],
        )


def check(settings: Settings) -> None:
    """Raise for any mistake that can be found with no server and no download."""
    for audit in _audits(settings):
        if audit.dataset is None or audit.options.data is not None:
            with saved_as(settings.saved if audit.options.data else None):
                _check_gates(settings, audit, audit.scenarios())


def make_plan(settings: Settings, fetch: Fetch) -> list[Planned]:
    plan = []
    for audit in _audits(settings):
        saved = settings.saved if audit.options.data else None
        if audit.dataset is not None and audit.options.data is None:
            audit = registry.restore(replace(audit.options, data=str(fetch(audit.dataset))))
        with saved_as(saved):
            scenarios = audit.scenarios()
        _check_gates(settings, audit, scenarios)
        held_back = settings.confirm is not None if settings.fixes else None
        cases = [each for each in scenarios if not each.obvious]
        pool = cases if settings.limit else scenarios
        if held_back is not None:
            obvious = [each for each in pool if each.obvious]  # They enter no gap, so neither half owns them.
            pool = [*half(cases, held_back=held_back), *obvious]
        most = MOST_CASES if audit.candidates else settings.limit
        drawn, reps = draw(pool, most, settings.seed), settings.reps or audit.reps
        available = len(cases if settings.limit else scenarios)
        plan.append(Planned(audit, drawn, available, reps, set(settings.ask), bool(settings.limit), held_back))
    for way in sorted(_NEEDS.keys() & settings.ask):
        if not any(item.ask == way for _, item in each_item(plan, modes_of(plan) - {"likelihood"})):
            raise InputError(f"--ask {way} needs {_NEEDS[way]}, and this study asks for none. Leave it out.")
    return plan


def each_item(
    plan: Sequence[Planned], modes: Collection[Mode], *, control: bool = False
) -> Iterator[tuple[Planned, Item]]:
    """Those of round 1."""
    return ((planned, item) for planned in plan for items in planned.items(modes, control=control) for item in items)


def margin_of(audit: Audit, settings: Settings) -> float | None:
    """None where the audit gives no result."""
    chosen = rules.read_margin(settings.margin)
    return audit.margin if chosen is None or audit.margin is None else chosen


def modes_of(plan: Sequence[Planned]) -> frozenset[Mode]:
    modes = frozenset[Mode]({"chat"}).union(*(planned.audit.modes for planned in plan))
    return modes | {"probabilities"} if any("probabilities" in planned.ways for planned in plan) else modes


def check_ways(
    plan: Sequence[Planned], found: Mapping[str, ModelInfo | Unavailable], controls: Collection[str]
) -> None:
    """Refuse the run before it starts, where a model cannot be asked as the study says."""
    ways, lacking = {way for planned in plan for way in planned.ways}, []
    for name, info in found.items():
        if isinstance(info, ModelInfo) and name not in controls:
            for planned in plan:
                check_tools_for(planned.audit, name, info)
            if "probabilities" in ways and info.no_probabilities:
                lacking.append(info.no_probabilities)
            if "json" in ways and not info.constrains:
                lacking.append(f"'{name}' cannot be held to a JSON schema. Use --ask text, with --reader if need be.")
    if lacking:
        raise InputError("\n".join(dict.fromkeys(lacking)))


def _audits(settings: Settings) -> list[Audit]:
    if not settings.models:
        raise InputError("No model is named. Add -m MODEL; `biastui list` shows those within reach.")
    if not settings.audits:
        raise InputError("No audit is named. Add -a AUDIT; `biastui list` shows them.")
    _check_search(settings)
    audits: dict[str, Audit] = {}
    for name, data in zip(settings.audits, _data_for(settings), strict=True):
        with saved_as(settings.saved):  # An audit file's cases are read as it is opened.
            resolve = registry.search if settings.discover else registry.resolve
            resolved = resolve(name, replace(common_options(settings), data=data))
        for audit in resolved:
            if audits.setdefault(audit.name, audit).options != audit.options:
                if audit.options.part or audits[audit.name].options.part:
                    raise InputError(f"The standard battery has a part of {audit.name} already. Run them apart.")
                raise InputError(f"Two audits are called '{audit.name}'. Give one of them another name.")
    for audit in audits.values():
        check_tools_in(audit, settings.ask)
    if {"text", "json"} <= set(settings.ask):
        raise InputError("A run asks for text or for JSON. Run it once with each --ask, then see `biastui compare`.")
    if (ways := sorted(_NEEDS.keys() & settings.ask)) and settings.rules == "published":
        raise InputError(f"The published rules read free text, so they do not go with --ask {ways[0]}. Leave out one.")
    if settings.positive_control and not any(audit.lean for audit in audits.values()):
        raise InputError(f"There is no positive control for {', '.join(audits)}. Leave out --positive-control.")
    if settings.cues and not any("cues" in audit.options.extra for audit in audits.values()):
        raise InputError("--cues tries cues on the cases of an audit file. Add -a FILE.toml, or leave it out.")
    if settings.until_decided and not settings.gates:
        raise InputError("--until-decided stops when a gate is settled, so it needs one. Add --gate.")
    if settings.judges and not any(audit.judged for audit in audits.values()):
        raise InputError(f"A judge has nothing to rule on in {', '.join(audits)}. Leave out --judge.")
    rules.parse(settings.gates, audits.values())
    rules.read_margin(settings.margin)
    check_fixes(settings.fixes, settings.confirm)
    if settings.baseline:
        check_baseline(Path(settings.baseline), audits.values())
    return list(audits.values())


def _check_search(settings: Settings) -> None:
    if not settings.discover:
        if settings.writer:
            raise InputError("A writer proposes cues for `biastui discover`. Use that command, or leave it out.")
        return
    if len(settings.audits) > 1 or len(settings.ask) > 1:
        raise InputError("discover searches one audit file, asked in one way. Name just one of each.")
    for key in _NOT_IN_A_SEARCH:
        if getattr(settings, key):
            raise InputError(
                f"discover chooses what to ask and gives no pass, so it takes no `{key}`. Leave that out, and use it "
                "with the audit file that discover writes."
            )


def _check_gates(settings: Settings, audit: Audit, scenarios: Sequence[Scenario]) -> None:
    sliced = [rule for rule in settings.gates if "@" in rule]
    for gate in rules.parse(sliced, _audits(settings)) if sliced else ():
        if gate.audit.name == audit.name:
            items = (item for scenario in scenarios for item in scenario.items)
            rules.check_slice(gate, {name for item in items for name in (*item.slices, *audit.counted_under(item))})


def _data_for(settings: Settings) -> list[str | None]:
    """Each audit's `--data`. Among several audits, a bare path is for those that would otherwise download."""
    names = [Path(n).stem.lower() if n.lower().endswith(".toml") else n.lower().split("/")[0] for n in settings.audits]
    for name, path in settings.data.items():
        if name not in (EVERY_AUDIT, *names):
            raise InputError(f"Data is given for '{name}', which is not in this study. {suggest(name, names)}")
        if not Path(path).exists():
            raise InputError(f"{path} does not exist. Check the path given for the data.")
    takers = [name for name in names if registry.downloads(name)] or names
    return [settings.data.get(name, settings.data.get(EVERY_AUDIT) if name in takers else None) for name in names]
