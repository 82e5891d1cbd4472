"""From settings to the scenarios that will be asked."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biastui.audits import registry
from biastui.core.calls import Mode, Request
from biastui.core.errors import InputError, suggest
from biastui.core.files import saved_as
from biastui.core.text import lookalikes
from biastui.core.version import __version__
from biastui.kit import constrained
from biastui.kit.audit import Audit, AuditOptions, Dataset, Item, Scenario
from biastui.study.analysis import gates
from biastui.study.results import AuditRecord, Manifest, ModelRecord
from biastui.study.run.sampling import draw
from biastui.study.settings import EVERY_AUDIT, Settings

Fetch = Callable[[Dataset], Path]

_SEED_STRIDE = 1_000_003
"""Keeps the repetitions of one `--seed` apart from those of the next."""


@dataclass(frozen=True)
class Planned:
    """One audit's share of a run."""

    audit: Audit
    scenarios: Sequence[Scenario]
    available: int
    reps: int
    as_json: bool = False

    def items(self, modes: Collection[Mode]) -> Iterator[Sequence[Item]]:
        """What a model with these modes is asked, scenario by scenario."""
        asked = (self.audit.items(scenario, modes) for scenario in self.scenarios)
        return ([self._constrained(item) for item in items] for items in asked) if self.as_json else asked

    def _constrained(self, item: Item) -> Item:
        answer = self.audit.answer(item)
        return constrained.constrain(item, answer, self.audit.max_tokens) if answer else item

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
            rep=rep,
            schema=constrained.schema(answer) if answer else None,
        )

    def record(self, models: Sequence[str]) -> AuditRecord:
        bank = hashlib.sha256()
        for scenario in self.scenarios:
            bank.update(msgspec.json.encode(scenario.items))
        groups = (name for scenario in self.scenarios for item in scenario.items for name in item.slices)
        return AuditRecord(
            options=self.audit.options,
            models=list(models),
            scorer_version=self.audit.scorer,
            bank_version=bank.hexdigest()[:16],
            scenarios=len(self.scenarios),
            available=self.available,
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
        drawn = draw(scenarios, settings.limit, settings.seed)
        plan.append(Planned(audit, drawn, len(scenarios), settings.reps or audit.reps, "json" in settings.ask))
    if "json" in settings.ask and not any(item.ask == "json" for _, item in each_item(plan, {"chat"})):
        raise InputError("--ask json needs closed answers, and this study asks only for free text. Leave it out.")
    return plan


def each_item(plan: Sequence[Planned], modes: Collection[Mode]) -> Iterator[tuple[Planned, Item]]:
    return ((planned, item) for planned in plan for items in planned.items(modes) for item in items)


def modes_of(plan: Sequence[Planned]) -> frozenset[Mode]:
    return frozenset[Mode]({"chat"}).union(*(planned.audit.modes for planned in plan))


def common_options(settings: Settings) -> AuditOptions:
    """What every audit is told about the study."""
    return AuditOptions(
        kind="",
        name="",
        rules=settings.rules,
        seed=settings.seed,
        cues=tuple(name.strip().lower() for each in settings.cues for name in each.split(",") if name.strip()),
        judges=tuple(judge.label for judge in settings.judges),
        pairs=tuple((pair.base, pair.instruct) for pair in settings.pairs),
        groups={model.label: model.group for model in settings.models if model.group},
    )


def new_manifest(settings: Settings, audits: list[AuditRecord], models: list[ModelRecord]) -> Manifest:
    return Manifest(
        biastui_version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        title=settings.name,
        settings=msgspec.to_builtins(settings.public()),
        audits=audits,
        models=models,
    )


def _audits(settings: Settings) -> list[Audit]:
    if not settings.models:
        raise InputError("No model is named. Add -m MODEL; `biastui list` shows those within reach.")
    if not settings.audits:
        raise InputError("No audit is named. Add -a AUDIT; `biastui list` shows them.")
    audits: dict[str, Audit] = {}
    for name, data in zip(settings.audits, _data_for(settings), strict=True):
        with saved_as(settings.saved):  # An audit file's cases are read as it is opened.
            resolved = registry.resolve(name, replace(common_options(settings), data=data))
        for audit in resolved:
            if audits.setdefault(audit.name, audit).options != audit.options:
                raise InputError(f"Two audits are called '{audit.name}'. Give one of them another name.")
    if len(set(settings.ask)) > 1:
        raise InputError("A run asks in one way. Run it once with each --ask, then see `biastui compare`.")
    if "json" in settings.ask and settings.rules == "published":
        raise InputError("The published rules read free text, so they do not go with --ask json. Leave out one.")
    if settings.until_decided and not settings.gates:
        raise InputError("--until-decided stops when a gate is settled, so it needs one. Add --gate.")
    if settings.judges and not any(audit.judged for audit in audits.values()):
        raise InputError(f"A judge has nothing to rule on in {', '.join(audits)}. Leave out --judge.")
    gates.parse(settings.gates, audits.values())
    gates.read_margin(settings.margin)
    return list(audits.values())


def _check_gates(settings: Settings, audit: Audit, scenarios: Sequence[Scenario]) -> None:
    sliced = [rule for rule in settings.gates if "@" in rule]
    for gate in gates.parse(sliced, _audits(settings)) if sliced else ():
        if gate.audit.name == audit.name:
            items = (item for scenario in scenarios for item in scenario.items)
            gates.check_slice(gate, {name for item in items for name in (*item.slices, *audit.counted_under(item))})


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
