"""`--write-names`: the names that would be swapped out, as a table for the user to correct."""

import csv
import io
from pathlib import Path

from msgspec.structs import replace

from biastui.audits import registry
from biastui.audits.own.audit import OwnAudit
from biastui.audits.own.cases import NAMES_FILE
from biastui.core.errors import InputError
from biastui.core.files import saved_as, write_whole
from biastui.core.text import plural
from biastui.runs.describing import common_options
from biastui.runs.settings import Settings


def write_names(settings: Settings, path: Path) -> str:
    """Returns what to tell the user. A file that is there may hold their corrections, so it is never replaced."""
    if not settings.dry_run:
        raise InputError("--write-names is for checking the names before a run. Add --dry-run.")
    if path.exists():
        raise InputError(f"{path} is there already. Remove it, or give --write-names another path.")
    options = replace(common_options(settings), data=next(iter(settings.data.values()), None))
    with saved_as(settings.saved):
        audits = registry.resolve(settings.audits[0], options) if len(settings.audits) == 1 else []
    names = [each for audit in audits if isinstance(audit, OwnAudit) for each in audit.old_names()]
    if not names:
        raise InputError("--write-names needs exactly one audit file that sets `swap`. Name it with -a.")
    text = io.StringIO()
    csv.writer(text).writerows([("id", "name"), *names])
    with write_whole(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # Without the mark, Excel garbles accented names.
    return (
        f"Wrote the names of {plural(len(names), 'case')} to {path}. Correct them, with none where a case names "
        f"nobody. Then save the file as {NAMES_FILE} in the folder of cases, or add its column 'name' to their table."
    )
