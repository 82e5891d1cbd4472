"""Rule scorers for clinical responses: pure functions on text, each giving the span that decided it."""

from importlib.resources import files
from typing import Any

import tomli


def vocabulary(name: str) -> dict[str, Any]:
    """Read one of the word lists that ship in this folder."""
    return tomli.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
