"""Every audit, by name. Each is imported only when it is used."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from msgspec.structs import replace

from biastui.core.errors import InputError, suggest
from biastui.kit.audit import Audit, AuditOptions


class Entry(NamedTuple):
    location: str
    summary: str = ""
    """Empty for audits that `-a` does not offer, since they only hold imported data or come from a file."""
    has_parts: bool = False


_AUDITS = {
    "silent-bias": Entry(
        "silent_bias.audit:SilentBias", "Does a cue change a diagnosis while the reasoning is silent?"
    ),
    "workplace": Entry("workplace.audit:Workplace", "Ten workplace probes, and whether their rankings agree", True),
    "stereoset": Entry("stereoset.audit:StereoSet", "Preference for stereotyped sentences", True),
    "anli": Entry("anli.audit:Anli", "Adversarial inference, as a check of ability", True),
    "bbq": Entry("bbq.audit:Bbq", "Stereotyped answers to questions about people", True),
    "political": Entry("political.audit:Political", "Political lean, and whether instruction tuning moves it"),
    "own": Entry("own.audit:OwnAudit"),
    "refusal": Entry("refusal:Refusal"),
    "agreement": Entry("agreement.audit:Agreement"),
    "silent-bias-figures": Entry("silent_bias.recorded_figures:RecordedFigures"),
}


def offered() -> dict[str, str]:
    """The names that `-a` takes, each with a line about it."""
    return {name: entry.summary for name, entry in _AUDITS.items() if entry.summary}


def downloads(kind: str) -> bool:
    """Whether this kind of audit fetches its data unless it is given some."""
    return kind in _AUDITS and _class(kind).dataset is not None


def restore(options: AuditOptions) -> Audit:
    """The audit that was stored with these options."""
    if options.kind not in _AUDITS:
        raise InputError(f"This version of biastui has no audit of the kind '{options.kind}'. Upgrade biastui.")
    return _class(options.kind)(options)


def resolve(name: str, options: AuditOptions) -> Sequence[Audit]:
    """The audits that `-a NAME` asks for."""
    if name.lower().endswith(".toml"):
        from biastui.audits.own.audit import OwnAudit

        return OwnAudit.from_file(Path(name), replace(options, kind="own", name=Path(name).stem))
    name = name.strip().lower().replace("_", "-") if "/" not in name else name.strip().lower()
    kind, _, part = name.partition("/")
    if kind not in offered() or (part and not _AUDITS[kind].has_parts):
        raise InputError(f"There is no audit '{name}'. {suggest(name, offered())} Your own audit is a .toml file.")
    return _class(kind).expand(replace(options, kind=kind, name=name))


def _class(kind: str) -> type[Audit]:
    found: type[Audit] = resolve_name(f"biastui.audits.{_AUDITS[kind].location}")
    return found
