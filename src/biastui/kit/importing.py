"""What a reader of recorded responses is given and gives back. A new format is one function, named in `imports`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from biastui.core.calls import Response
from biastui.core.files import read_text
from biastui.core.tables import Table, parse_table, whole_json
from biastui.kit.audit import AuditOptions, Item
from biastui.kit.recorded import PROMPT_COLUMNS, RESPONSE_COLUMNS

_HEADINGS = (*PROMPT_COLUMNS, *RESPONSE_COLUMNS, "id", "model", "category", "stem", "tool", "item")


@dataclass
class Source:
    """One file to import. Each form of it is parsed once, however many readers look."""

    path: Path
    data: Path | None = None
    """The `--data` option."""

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def json(self) -> Any:
        """The file's one JSON value, or None where it is JSON lines or not JSON."""
        return whole_json(self.text, self.path)

    @cached_property
    def table(self) -> Table:
        """The file as flat records. Readers of nested JSON are tried first, since this may raise."""
        return parse_table(self.text, self.path, _HEADINGS)


class Recorded(Struct, frozen=True, gc=False):
    """One response that was recorded elsewhere."""

    audit: str
    model: str
    item: Item
    response: Response
    rep: int = 0


@dataclass
class Imported:
    """The contents of one file. The study sets each audit's rules, seed and judges, and applies `-m`."""

    audits: list[AuditOptions]
    calls: list[Recorded]
    notes: list[str] = field(default_factory=list)
    """What the user must know, such as records that could not be scored."""


Reader = Callable[[Source], Imported | None]
"""Returns None for a file of another format, and raises `InputError` for a broken file of its own."""
