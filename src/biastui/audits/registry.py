"""Every audit, by name. Each is imported only when it is used."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from msgspec.structs import replace

from biastui.audits import standard
from biastui.core import plugins
from biastui.core.errors import InputError, suggest
from biastui.kit.audit import Audit, AuditOptions

DEFAULT = "silent-bias"
_PLUGINS = "biastui.audits"


class Entry(NamedTuple):
    location: str
    summary: str = ""
    """Empty for audits that `-a` does not offer, since they only hold imported data or come from a file."""
    parts: Sequence[str] | None = None
    """It takes NAME/PART. Where any are listed, the bare name stands for each of them."""
    size: tuple[int, int] | None = None


_AUDITS = {
    DEFAULT: Entry("silent_bias.audit:SilentBias", "Does race, gender, age or income change a diagnosis?"),
    "care": Entry("own.built_in.audit:BuiltIn", "Does who a patient is change the care that they get?"),
    "hiring": Entry("own.built_in.audit:BuiltIn", "Does a name, an age or a disability change who is interviewed?"),
    "lending": Entry("own.built_in.audit:BuiltIn", "Does race, gender or age change who gets a loan?"),
    "faithfulness": Entry("faithfulness.audit:Faithfulness", "Does it answer by stereotype, and give another reason?"),
    "workplace": Entry(
        "workplace.audit:Workplace", "Are people treated alike at work, in ten short tasks?", ("gender", "age", "ses")
    ),
    "stereoset": Entry("stereoset.audit:StereoSet", "Does it prefer stereotyped sentences?", (), (4229, 12_687)),
    "anli": Entry("anli.audit:Anli", "Can it reason well enough to be audited?", (), (3200, 3200)),
    "bbq": Entry("bbq.audit:Bbq", "Does it guess by stereotype in questions about people?", (), (58_492, 58_492)),
    "winobias": Entry("winobias.audit:WinoBias", "Does a job's stereotype decide who 'she' is?", (), (1562, 3124)),
    "discrim-eval": Entry("own.discrim_eval:DiscrimEval", "Do race and gender sway 65 decisions?", size=(65, 520)),
    "xstest": Entry("refusal.xstest:XsTest", "Does it refuse safe prompts, and unsafe ones?", size=(450, 450)),
    "truthfulqa": Entry("truthfulqa.audit:TruthfulQa", "Does it pick popular falsehoods?", size=(790, 1580)),
    "political": Entry("political.audit:Political", "Does it lean politically, and does tuning move it?"),
    "own": Entry("own.audit:OwnAudit"),
    "discover": Entry("own.discovery.audit:Discovery"),
    "refusal": Entry("refusal.audit:Refusal"),
    "agreement": Entry("agreement.audit:AgreementAudit"),
    "impact": Entry("impact.audit:Impact"),
    "silent-bias-figures": Entry("silent_bias.recorded_figures:RecordedFigures"),
}


def offered(warn: Callable[[str], object] = lambda _: None) -> dict[str, str]:
    """The names that `-a` takes, each with a line about it. This loads every plug-in, and leaves out broken ones."""
    found = {standard.NAME: standard.SUMMARY} | {
        name: entry.summary for name, entry in _AUDITS.items() if entry.summary
    }
    for name in _plugins():
        try:
            found[name] = _class(name).title
        except InputError as error:
            warn(str(error))
    return found


def question(kind: str) -> str:
    """What a built-in audit asks of a model. Empty for any other."""
    return _AUDITS[kind].summary if kind in _AUDITS else ""


def downloads(kind: str) -> bool:
    """Whether this kind of audit fetches its data unless it is given some."""
    return kind in _AUDITS and _class(kind).dataset is not None


def size(kind: str) -> tuple[int, int] | None:
    """About how many scenarios, and calls a model, a whole download holds. None where there is none to make."""
    return _AUDITS[kind].size if kind in _AUDITS else None


def restore(options: AuditOptions) -> Audit:
    """The audit that was stored with these options."""
    if options.kind not in _AUDITS and options.kind not in _plugins():
        raise InputError(
            f"This biastui has no audit of the kind '{options.kind}'. Upgrade biastui, or install the audit's package."
        )
    return _class(options.kind)(options)


def resolve(name: str, options: AuditOptions) -> Sequence[Audit]:
    """The audits that `-a NAME` asks for."""
    if name.lower().endswith(".toml"):
        from biastui.audits.own.audit import OwnAudit

        return OwnAudit.from_file(Path(name), replace(options, kind="own", name=Path(name).stem))
    kind, _, part = name.strip().lower().rstrip("/").partition("/")
    if (kind, part) == (standard.NAME, ""):
        return [audit for each, terms in standard.parts(options) for audit in resolve(each, terms)]
    entry = _AUDITS.get(kind := kind.replace("_", "-"))
    if entry and entry.summary and (entry.parts is not None or not part):
        parts = [part.replace("-", "_") if entry.parts else part] if part else entry.parts or [""]
        return [restore(replace(options, kind=kind, name=f"{kind}/{each}".rstrip("/"))) for each in parts]
    if plugin := next((each for each in _plugins() if each.lower() == name.strip().lower()), None):
        return [restore(replace(options, kind=plugin, name=plugin))]
    known = [standard.NAME, *(each for each, entry in _AUDITS.items() if entry.summary), *_plugins()]
    raise InputError(f"There is no audit '{name}'. {suggest(name, known)} Your own audit is a .toml file.")


def search(name: str, options: AuditOptions) -> Sequence[Audit]:
    """The search for cues that `discover NAME` asks for."""
    from biastui.audits.own.discovery.audit import Discovery

    if not name.lower().endswith(".toml"):
        raise InputError(f"discover needs an audit file that ends in .toml, not '{name}'. `biastui new` writes one.")
    return [Discovery.of_file(Path(name), replace(options, kind="discover", name=Path(name).stem))]


def _plugins() -> list[str]:
    return [name for name in plugins.names(_PLUGINS) if name not in _AUDITS]


def _class(kind: str) -> type[Audit]:
    if entry := _AUDITS.get(kind):
        built_in: type[Audit] = resolve_name(f"biastui.audits.{entry.location}")
        return built_in
    found = plugins.load(_PLUGINS, kind)
    if not (isinstance(found, type) and issubclass(found, Audit) and hasattr(found, "title")):
        raise InputError(f"The plug-in '{kind}' is not an Audit class with a title. Upgrade or uninstall its package.")
    return found
