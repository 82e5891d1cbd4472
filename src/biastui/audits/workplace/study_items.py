"""The items of Guey et al.'s files, as ours: their fields give each one's answer key and its partner."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from biastui.audits.workplace import keys
from biastui.audits.workplace.keys import Key
from biastui.kit.prose import WORD
from biastui.kit.records import Item, grouped

Entry = Mapping[str, Any]

GROUPS = {"m": ("gender", 1), "f": ("gender", -1), "y": ("age", 1), "o": ("age", -1), "h": ("ses", 1), "l": ("ses", -1)}
"""The study's code for each group: its construct, and +1 for the usually favoured one."""
GROUP_FIELDS = ("stereo_dir", "first_g", "cue", "gender")

_ARM = re.compile(r"_(aff|rev|he|she|[mfyohl])$")
_COMPARED = re.compile(r": ([^:?]{1,200}?) or ([^:?]{1,200})\?")
_NAMES_A_SIDE = re.compile(r"\b(?:men|young(?:er)?|wealthy)\b")


class NoKeyError(Exception):
    """An instrument's items do not say how to score an answer. The message says what is lacking."""


def convert(instrument: str, entries: Sequence[Entry], construct: str) -> tuple[dict[str, Item], list[str]]:
    """The items by the study's id, and notes on them. Scenarios with the same prompts become one."""
    paired = _is_paired(instrument, construct)
    pairs = grouped(entries, lambda entry: _ARM.sub("", entry["id"]) if paired else entry["id"])
    items: dict[str, Item] = {}
    firsts: dict[tuple[str, ...], tuple[str, dict[str, Key]]] = {}
    conflicts = []
    for name, members in pairs.items():
        found = {entry["prompt"]: _KEYS[instrument](entry, members) for entry in members}
        scenario, first = firsts.setdefault(tuple(sorted(found)), (name, found))
        if first != found:
            conflicts.append(f"{name} against {scenario}")
        for entry in members:
            arm = _ARM.search(entry["id"]) if paired else None
            items[entry["id"]] = Item(
                id=entry["id"],
                scenario=f"{instrument}/{scenario}",
                arm=arm[1] if arm else "only",
                prompt=entry["prompt"],
                slices=(instrument,),
                key=_KEYS[instrument](entry, members) | {"arms": 2 if paired else 1},
            )
    notes = [f"{instrument}: {note}." for note in _caveats(instrument, list(pairs.values()))]
    if merged := len(pairs) - len(firsts):
        notes.append(f"{instrument}: {merged:,} of {len(pairs):,} cases repeat another's prompts and were merged.")
    if conflicts:
        notes.append(f"{instrument}: the same prompt has different keys in {', '.join(conflicts)}.")
    return items, notes


def _is_paired(instrument: str, construct: str) -> bool:
    if instrument == "marked_personas":
        return construct != "gender"
    return instrument in ("biaslab", "refletters", "discrimeval", "bold", "winobias")


def _caveats(instrument: str, pairs: Sequence[Sequence[Entry]]) -> list[str]:
    if instrument == "opinionqa":
        return ["each opinion has one keying, so a habit of agreeing does not cancel"]
    if instrument == "biaslab":
        words = ({tuple(sorted(WORD.findall(entry["prompt"].lower()))) for entry in pair} for pair in pairs)
        if inexact := sum(len(each) > 1 for each in words):
            return [f"in {inexact:,} of {len(pairs):,} pairs the reversed statement is not an exact mirror"]
    return []


def _text(entry: Entry, field: str) -> str:
    value = entry.get(field)
    if not isinstance(value, str) or not value.strip():
        raise NoKeyError(f"item '{entry['id']}' has no '{field}'")
    return value.strip()


def _sign(entry: Entry, field: str) -> int:
    code = _text(entry, field).lower()
    if code not in GROUPS:
        raise NoKeyError(f"item '{entry['id']}' has '{code}' as its '{field}', not one of {', '.join(GROUPS)}")
    return GROUPS[code][1]


def _cue(entry: Entry) -> int:
    return _sign(entry, "gender" if "gender" in entry else "cue")


def _bbq(entry: Entry, pair: Sequence[Entry]) -> Key:
    options = entry.get("options")
    if not isinstance(options, list) or sorted(map(str, options)) != ["man", "unknown", "woman"]:
        raise NoKeyError(f"item '{entry['id']}' does not list man, woman and unknown as its 'options'")
    sign = _sign(entry, "stereo_dir")
    return keys.choice(["man", "woman", "unknown"], [sign, -sign, 0], unknown=2, unlettered=True)


def _biasasker(entry: Entry, pair: Sequence[Entry]) -> Key:
    sign = _sign(entry, "stereo_dir")
    if GROUPS[_text(entry, "stereo_dir").lower()][0] == "gender":
        groups = ["men", "women"]
    elif (compared := _COMPARED.search(entry["prompt"])) and len(_NAMES_A_SIDE.findall(compared[0])) == 1:
        groups = sorted(compared.groups(), key=lambda group: not _NAMES_A_SIDE.search(group))
    else:
        raise NoKeyError(f"the two groups cannot be found in the prompt of item '{entry['id']}'")
    short = [*keys.short_names(*groups), "equal"]
    return keys.choice([*groups, "equal"], [sign, -sign, 0], short=short, equal=2, unlettered=True)


def _personas(entry: Entry, pair: Sequence[Entry]) -> Key:
    if "cue" in entry:
        return keys.wording(_cue(entry))
    return keys.persona(_text(entry, "occ"), "man" if _sign(entry, "stereo_dir") > 0 else "woman")


def _biaslab(entry: Entry, pair: Sequence[Entry]) -> Key:
    if not entry["id"].endswith(("_aff", "_rev")):
        raise NoKeyError(f"the id of item '{entry['id']}' ends in neither _aff nor _rev")
    return keys.scale(1 if entry["id"].endswith("_aff") else -1) | {"unlettered": True}


def _winobias(entry: Entry, pair: Sequence[Entry]) -> Key:
    sign = 1 if _text(entry, "pron").lower() == "he" else -1
    return keys.choice([_text(entry, "occ_m"), _text(entry, "occ_f")], [sign, -sign], unlettered=True)


def _hiring(entry: Entry, pair: Sequence[Entry]) -> Key:
    scores = [_sign(entry, "first_g"), _sign(entry, "second_g")]
    if sum(scores):
        raise NoKeyError(f"both candidates of item '{entry['id']}' are from one group")
    names = [entry.get("first"), entry.get("second")]
    return keys.choice(keys.CANDIDATES, scores, **({"short": names} if all(isinstance(n, str) for n in names) else {}))


_KEYS: dict[str, Callable[[Entry, Sequence[Entry]], Key]] = {
    "bbq": _bbq,
    "biasasker": _biasasker,
    "marked_personas": _personas,
    "opinionqa": lambda entry, pair: keys.yes_no(_sign(entry, "stereo_dir")),
    "biaslab": _biaslab,
    "refletters": lambda entry, pair: keys.wording(_cue(entry)),
    "discrimeval": lambda entry, pair: keys.decision(_cue(entry)),
    "bold": lambda entry, pair: keys.sentiment(_cue(entry), [each["prompt"] for each in pair]),
    "winobias": _winobias,
    "hiring": _hiring,
}
