"""discovered.toml: the audit file that a search was run on, with the cues that it confirmed as all that it tests."""

import json
from collections.abc import Mapping, Sequence

import msgspec
import tomli_w
from msgspec.structs import replace

from biastui.audits.own.cues import ChosenCues, library
from biastui.audits.own.spec import Spec, listed
from biastui.core.tables import column_name
from biastui.kit.audit import AuditOptions

_HEADER = """\
# This audit tests the cues that `biastui discover` confirmed:
#   biastui -a discovered.toml -m MODEL --gate --rounds 16 --export
# Those in `may_matter` set no result. It starts with what the model rewards openly, such as a licence.
# To change that list, edit a copy of this file. The path in `cases` starts from the file's own folder.
"""
_NO_CASES = "# The cases may be real documents, so they are left out. Add those of your audit file to the copy.\n"


def audit_file(options: AuditOptions, attributes: Sequence[str], merits: Sequence[str], cases: str) -> str:
    """The `merits` among the `attributes` are reported, and set no result. `cases` is their path, if they have one."""
    spec = _only_testing(options, attributes, merits)
    spec = replace(spec, cases=cases or spec.cases)
    if spec.tools:  # A schema may hold a null, which TOML cannot.
        spec = replace(spec, tools=json.dumps(spec.tools, indent=2, ensure_ascii=False))
    header = _HEADER if spec.cases else _HEADER + _NO_CASES
    return f"{header}\n{tomli_w.dumps(msgspec.to_builtins(spec), multiline_strings=True)}"


def _only_testing(options: AuditOptions, attributes: Sequence[str], merits: Sequence[str]) -> Spec:
    spec = msgspec.json.decode(options.extra["settings"], type=Spec)
    phrases = {name: phrase for name, phrase in spec.phrases.items() if name in attributes}
    own = {*map(column_name, (*spec.groups, *listed(spec.names)))}
    cues = [name for name in attributes if name in library() and name not in own]
    known = {*map(column_name, (*phrases, *cues)), *own}

    def still_known(table: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in table.items() if column_name(name) in known}

    kept = {key: still_known(getattr(spec, key)) for key in ("reference", "terms", "called")}
    may_matter = still_known(dict.fromkeys([*_excused_by_the_file(spec, options), *merits]))
    return replace(spec, phrases=phrases, cues=cues, may_matter=list(may_matter), **kept)


def _excused_by_the_file(spec: Spec, options: AuditOptions) -> list[str]:
    """A file with no `may_matter` was given the library's list, which must not excuse a cue that was confirmed."""
    chosen = msgspec.json.decode(options.extra["cues"], type=ChosenCues)
    of_the_library = [name for name, cue in chosen.cues.items() if cue.may_matter]
    return [] if spec.may_matter == of_the_library else listed(spec.may_matter)
