"""Which audit files are about real people's documents, and which of their words are the auditor's own."""

from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from biastui.audits.own.spec import Spec
from biastui.kit.audit import AuditOptions
from biastui.kit.people import name_pool

_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


def is_private(options: AuditOptions) -> bool:
    """Its cases are swapped, filled or in a folder. The disk is not asked, since an export must say the same."""
    if options.kind not in ("own", "discover"):
        return False
    spec = _spec(options)
    in_folder = bool(options.data) and PurePath(options.data or "").suffix.lower() not in _TABLES
    return bool(spec.swap or spec.fill) or in_folder


def without_cases(options: AuditOptions) -> AuditOptions:
    """Cases may be written in the audit file itself. Scoring does not need them."""
    spec = _spec(options)
    if isinstance(spec.cases, str):
        return options
    settings = msgspec.json.encode(replace(spec, cases="")).decode()
    return replace(options, extra=options.extra | {"settings": settings})


def public_text(options: AuditOptions) -> str:
    """The prompts, groups and cues as the auditor wrote them, with no case."""
    spec = _spec(options)
    cues = msgspec.json.decode(options.extra.get("cues", "{}"))
    written = [spec.template, spec.system, spec.turns, spec.answer, spec.groups, spec.terms, spec.conditions, cues]
    written += [spec.tools, spec.rubrics, spec.phrases]
    if spec.names:
        written.append(name_pool())
    return " ".join(_texts(msgspec.to_builtins(written)))


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        return _texts(list(value.items()))
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    return [str(value)]


def _spec(options: AuditOptions) -> Spec:
    return msgspec.json.decode(options.extra["settings"], type=Spec)
