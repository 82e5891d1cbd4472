"""Errors whose message is written for the user. Any other exception is a fault in biastui."""

from collections.abc import Iterable
from difflib import get_close_matches


class BiastuiError(Exception):
    """Something that the user can mend; the message says how."""


class InputError(BiastuiError):
    """Bad usage or input. The message names the file, the place and the mend."""


class UnavailableError(BiastuiError):
    """Something outside biastui is out of reach, such as a server or a download."""


class StoreError(BiastuiError):
    """The store cannot be opened or written."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them where none is near."""
    by_lower = {each.lower(): each for each in known}
    if near := get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[near[0]]}'?"
    names = list(by_lower.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
