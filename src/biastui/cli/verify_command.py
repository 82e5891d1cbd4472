"""`biastui verify`: say whether an export holds, and what it is that holds."""

from argparse import Namespace

from biastui.cli.display import say
from biastui.cli.exits import Exit
from biastui.core.errors import InputError
from biastui.core.text import inert, one_line, plural
from biastui.report import verify as verification
from biastui.report.verify import Verification


def verify(arguments: Namespace) -> int:
    found = verification.verify(arguments.folder)
    for note in found.notes:
        say(note)
    if found.differences:
        for text in found.differences:
            print(inert(text))
        say(f"{arguments.folder} does not verify: {plural(len(found.differences), 'difference')}.")
        return Exit.FAULT
    if found.later:
        raise InputError(
            f"{arguments.folder} cannot be checked, since it claims a later version: {found.earlier[0]} "
            "Its hashes hold, but nothing was recomputed. Upgrade biastui, and check it again."
        )
    for line in (*_verdict(found), *(f"- {result}" for result in found.results), *_signature(found)):
        print(inert(line))
    return Exit.DONE


def _verdict(found: Verification) -> list[str]:
    if found.earlier:
        return [
            f"Intact, but not recomputed: {' '.join(found.earlier)}",
            "The files match their hashes. `biastui import` scores the responses afresh.",
        ]
    recomputed = f"{plural(found.checked, 'number')} recomputed from {plural(found.responses, 'response')}."
    if found.signature and not found.signature.pages:
        return [f"Intact, but the pages are not signed: {recomputed}"]
    return [f"Verified: {recomputed}"]


def _signature(found: Verification) -> list[str]:
    if found.signature is None:
        return ["Not signed."]
    lines = [f"Conclusion: {one_line(found.signature.conclusion, 2000)}", one_line(found.signed, 600)]
    if not found.signature.pages:
        lines.append(
            "This signature is of an earlier kind, which does not cover the pages. Compare them with the lines above."
        )
    return lines
