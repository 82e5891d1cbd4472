"""Key bindings, and their names as shown."""

from textual.binding import Binding, BindingType

_NAMES = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    **dict(zip(["up", "down", "left", "right"], "↑↓←→", strict=True)),
    **dict(zip(["question_mark", "colon", "slash", "left_curly_bracket", "right_curly_bracket"], "?:/{}", strict=True)),
}


def key(keys: str, action: str, help: str, footer: str = "") -> Binding:
    """A binding with a phrase for the help and the palette, and a word if it belongs in the footer.

    It has priority, so it acts before the next key is read. A slow link delivers keys in bursts, and without that
    the `c` of a search being typed could confirm a verdict.
    """
    return Binding(keys, action, footer, show=bool(footer), tooltip=help, priority=True)


def digits(action: str) -> list[BindingType]:
    """1 to 9, for an action that counts from 0."""
    return [key(str(index + 1), f"{action}({index})", "") for index in range(9)]


def key_name(binding: Binding) -> str:
    return _NAMES.get(binding.key, binding.key)
