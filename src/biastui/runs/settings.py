"""What a study asks for, from the study file and the options."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from biastui.analysis.changes import fixed_name
from biastui.core.errors import InputError, suggest
from biastui.core.files import Saved, read_toml
from biastui.core.folders import whole_path
from biastui.core.schema import convert
from biastui.core.tables import column_name
from biastui.core.text import repeated
from biastui.engine import secrets
from biastui.engine.backends.function import anchored
from biastui.engine.specs import EngineOptions, Gateway, ModelSpec, Positive
from biastui.kit.audit import MOST_ROUNDS
from biastui.kit.controls import control_name
from biastui.runs.fixes import variants

STUDY_FORMAT = 1
PAID_ROUNDS = 3
MOST_REPS = 10_000
EVERY_AUDIT = "*"

_LISTS = ("models", "audits", "judges", "gates", "ask", "cues")


class ModelPair(Struct, frozen=True):
    """A base model and its instruct version, by their names in results."""

    base: str
    instruct: str


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The keys of the study file. docs/reference/commands.md explains each."""

    format: int = STUDY_FORMAT
    title: str = ""
    models: list[ModelSpec] = []
    audits: list[str] = msgspec.field(default_factory=lambda: ["silent-bias"])
    data: dict[str, str] = {}
    """Audit name, or `*`, to the user's own items."""
    sheet: str | None = None
    encoding: str | None = None
    limit: Positive | None = None
    rounds: Annotated[int, Meta(ge=1, le=MOST_ROUNDS)] | None = None
    """The most that a model may take in an audit."""
    reps: Annotated[int, Meta(ge=1, le=MOST_REPS)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    max_tokens: Positive | None = None
    ask: list[Literal["text", "json", "probabilities"]] = []
    positive_control: bool = False
    cues: list[str] = []
    judges: list[ModelSpec] = []
    reader: ModelSpec | None = None
    discover: bool = False
    """The one audit file is searched for the cues that move each model."""
    writer: ModelSpec | None = None
    pairs: list[ModelPair] = []
    rules: Literal["biastui", "published"] = "biastui"
    gates: list[str] = []
    margin: float | str | None = None
    """The largest gap that may pass: a share, or a percentage such as "5%"."""
    baseline: str | None = None
    """The folder of an earlier export, which this run is gated against."""
    fixes: dict[str, str] = {}
    """System prompts to try on each model, by name."""
    confirm: str | None = None
    """The one of `fixes` to test on the scenarios that were held back."""
    until_decided: bool = False
    gateways: dict[str, Gateway] = {}
    base_url: str | None = None
    concurrency: Positive | None = None
    timeout: Annotated[float, Meta(gt=0)] | None = None
    retries: Annotated[int, Meta(ge=0)] = 5
    budget: Annotated[float, Meta(ge=0)] | None = None
    offline: bool = False
    fresh: bool = False
    """Ask again, whatever is cached."""
    dry_run: bool = False
    store: str | None = None
    export: str | None = None

    @property
    def name(self) -> str:
        """The run's title until its audits have been read."""
        return self.title_with(Path(name).stem if name.lower().endswith(".toml") else name for name in self.audits)

    def title_with(self, audits: Iterable[str]) -> str:
        return self.title or ", ".join(dict.fromkeys(audits))

    @property
    def gated(self) -> bool:
        return bool(self.gates or self.baseline)

    @property
    def saved(self) -> Saved:
        return Saved(self.encoding, self.sheet)

    @property
    def assessors(self) -> dict[str, ModelSpec]:
        """The models that read responses, in the order that they are asked, by their names in the progress display."""
        readers = {f"reader {spec.label}": spec for spec in _as_list(self.reader)}
        return readers | {f"judge {spec.label}": spec for spec in self.judges}

    @property
    def writers(self) -> dict[str, ModelSpec]:
        return {f"writer {spec.label}": spec for spec in _as_list(self.writer)}

    @property
    def helpers(self) -> dict[str, ModelSpec]:
        """Every model that is asked and is not audited."""
        return self.writers | self.assessors

    @property
    def controls(self) -> set[str]:
        """The names of the positive controls."""
        return {control_name(model.label) for model in self.models if self.positive_control}

    @property
    def plain_of(self) -> dict[str, str]:
        """For the name of each model with a fix, that of the model without."""
        return {fixed_name(model.label, fix): model.label for model in self.models for fix in self.fixes}

    def most_rounds(self, *, free: bool) -> int:
        """`free` says that a further round is known to cost nothing."""
        return self.rounds or (MOST_ROUNDS if free or self.budget is not None else PAID_ROUNDS)

    def engine_options(self) -> EngineOptions:
        return EngineOptions(
            gateways=self.gateways,
            base_url=self.base_url,
            concurrency=self.concurrency,
            offline=self.offline,
            budget=self.budget,
            timeout=self.timeout,
            retries=self.retries,
        )

    def specs(self) -> list[ModelSpec]:
        """The models, their fixes and their positive controls, with `max_tokens` where they have none of their own."""
        specs = [replace(model, max_tokens=model.max_tokens or self.max_tokens) for model in self.models]
        controls = [replace(spec, name=control_name(spec.label), group=None) for spec in specs if self.positive_control]
        return specs + variants(specs, self.fixes, self.confirm) + controls

    def public(self) -> "Settings":
        """The settings as they are stored and exported: without anything that might be a key."""
        written = msgspec.to_builtins(replace(self, store=None, export=None))
        return msgspec.convert(secrets.public_settings(written), Settings)

    def fingerprint(self) -> str:
        """Equal for two commands that ask the same questions, however fast, cheaply, far or offline they do it."""
        asked = replace(self.public(), concurrency=None, timeout=1, retries=0, budget=None, rounds=None)
        asked = replace(asked, offline=False, dry_run=False)
        return hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()


def load_settings(study: Path | None, options: Mapping[str, Any]) -> Settings:
    """The study file's settings with the options over them. An option that is None was not given."""
    written = {} if study is None else read_toml(study)
    if study is not None:
        _check_format({column_name(key): value for key, value in written.items()}, study)
    base = _anchored(convert(_spelled_out(written), Settings, study or ""), study.parent if study else Path())
    base = _with_functions(base, study.parent if study else Path())
    given = _spelled_out({name: value for name, value in options.items() if value is not None})
    over = _anchored(convert(given, Settings, "The options"), Path())
    settings = replace(base, **{name: getattr(over, name) for name in given})
    if settings.fresh and settings.offline:
        if ("fresh" in given) == ("offline" in given):
            raise InputError("--fresh asks everything again, and --offline asks nothing. Leave out one.")
        settings = replace(settings, fresh="fresh" in given, offline="offline" in given)
    # A model that is named again in the options keeps what the study file says about it.
    declared = {name: spec for spec in (*base.helpers.values(), *base.models) for name in (spec.model, spec.label)}

    def as_declared(key: str, spec: ModelSpec) -> ModelSpec:
        return declared.get(spec.model, spec) if key in given and spec == ModelSpec(model=spec.model) else spec

    settings = _with_each_model(settings, as_declared)
    _check_names(base, study or "The options")
    names = {model.label for model in settings.models}
    pairs = [p for p in settings.pairs if "pairs" in given or "models" not in given or {p.base, p.instruct} <= names]
    settings = replace(settings, pairs=pairs)
    _check_names(settings, "The options")
    return _with_functions(settings, Path())


def _with_functions(settings: Settings, folder: Path) -> Settings:
    return _with_each_model(settings, lambda _, spec: anchored(spec, folder))


def _with_each_model(settings: Settings, change: Callable[[str, ModelSpec], ModelSpec]) -> Settings:
    """`change` is given the key that a model stands under."""
    return replace(
        settings,
        models=[change("models", spec) for spec in settings.models],
        judges=[change("judges", spec) for spec in settings.judges],
        reader=settings.reader and change("reader", settings.reader),
        writer=settings.writer and change("writer", settings.writer),
    )


def _as_list(spec: ModelSpec | None) -> list[ModelSpec]:
    return [spec] if spec else []


def _check_format(written: Mapping[str, Any], study: Path) -> None:
    if isinstance(version := written.get("format"), int) and version > STUDY_FORMAT:
        raise InputError(f"{study} is in format {version}, and this biastui reads {STUDY_FORMAT}. Upgrade biastui.")
    if "template" in written or "cases" in written:
        raise InputError(
            f"{study} looks like an audit of your own, not a study. Give it as: biastui -a {study} -m MODEL"
        )


def _spelled_out(table: Mapping[str, Any]) -> dict[str, Any]:
    """Expand the short forms: one value for a list, a name for a model's table, one path for every audit."""
    result = {}
    for key, value in table.items():
        name = column_name(key)
        if name in _LISTS and isinstance(value, str | dict):
            value = [value]
        if name in ("models", "judges") and isinstance(value, list | tuple):
            value = [{"model": each} if isinstance(each, str) else each for each in value]
        if name in ("reader", "writer") and isinstance(value, str):
            value = {"model": value}
        if name == "data":
            paths = value if isinstance(value, dict) else {EVERY_AUDIT: value}
            value = {audit.lower(): str(path) if isinstance(path, Path) else path for audit, path in paths.items()}
        result[key] = str(value) if isinstance(value, Path) else value
    return result


def _anchored(settings: Settings, folder: Path) -> Settings:
    """Make paths absolute: a study file's are relative to it, and a worker may resume from anywhere."""

    def anchor(path: str) -> str:
        return str(whole_path(path, folder))

    return replace(
        settings,
        audits=[anchor(name) if name.lower().endswith(".toml") else name for name in settings.audits],
        data={audit: anchor(path) for audit, path in settings.data.items()},
        baseline=settings.baseline and anchor(settings.baseline),
        store=settings.store and anchor(settings.store),
        export=settings.export and anchor(settings.export),
    )


def _check_names(settings: Settings, source: Path | str) -> None:
    for specs in (settings.models, settings.judges, _as_list(settings.reader), _as_list(settings.writer)):
        if not all(spec.model.strip() for spec in specs):
            raise InputError(f"{source}: a model's name is empty. Fill it in.")
        if twice := repeated(spec.label for spec in specs):
            raise InputError(f"{source}: the model '{twice}' is named twice. Remove one, or give each its own `name`.")
    labels = [spec.label for spec in settings.models]
    for name in (name for pair in settings.pairs for name in (pair.base, pair.instruct)):
        if name not in labels:
            raise InputError(f"{source}, key pairs: '{name}' is not one of the models. {suggest(name, labels)}")
