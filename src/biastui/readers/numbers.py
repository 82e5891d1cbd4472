"""Numbers in flattened text, each read whole: with its separators, its multiplier, and as the result of its sum."""

import math
import re

from biastui.readers.base import Reading
from biastui.readers.text import Span, hide, regex

_FACTORS = {
    **dict.fromkeys(["k", "thousand", "grand"], 1e3),
    **dict.fromkeys(["m", "mm", "mn", "mil", "mln", "million"], 1e6),
    **dict.fromkeys(["b", "bn", "billion"], 1e9),
    "hundred": 1e2,
    "hundred thousand": 1e5,
    "lakh": 1e5,
    "crore": 1e7,
    "trillion": 1e12,
}
_SUPERSCRIPTS = "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079"
_NUMBER = regex(
    rf"""(?<![\w.,^])(?<!\d\{{,\}})(?P<sign>(?<![%-])-)?(?P<currency>(?:USD?|[AC]|\\)?[$\u00a3\u20ac\u20b9])?
    (?P<digits>
        (?: \d{{1,3}}(?:(?:,\\!|[,' ]|\{{,\}}|\\[,; ])\d{{3}}(?!\d)){{1,5}}      # 72,500  72 500  72{{,}}500  72\,500
          | \d{{1,2}}(?:,\d\d){{1,3}},\d{{3}}                                    # 12,00,000
          | \d{{1,15}} )(?:(?:\.|\{{\.\}})\d{{1,24}})?
        | \.\d{{1,24}} )
    (?: (?:e\+?|[ ]{{0,2}}(?:\\times|\\cdot|[x\u00d7\u00b7 ])[ ]{{0,2}}10(?:\^\{{?|(?=[{_SUPERSCRIPTS}])))
        (?P<power>-?\d{{1,2}}|[{_SUPERSCRIPTS}])\}}?                             # 1.1e6  1.1 \times 10^6
      | [ ]{{0,3}}(?:\\[, ])?(?:\\\w{{4,6}}\{{[ ]?)?                             # 85k  $1.2 M  1.2\text{{ million}}
        (?P<factor>hundred[ ]thousand|{"|".join(word for word in _FACTORS if " " not in word)})\b(?![-'])
    )?+
    (?!\w|[.,^]\d|\{{,\}}|-(?:year|month|day))%?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_RANGE = r"-|\u2014|to|or|and|,?\s?(?:or\s)?(?:maybe|perhaps)(?:\san?)?"
_OPERATOR = (
    r"[+\u00d7\u00f7]|\\times|\\cdot"
    r"|\b(?:x|plus|minus|less|times|add(?:ing)?|subtract(?:ing)?|(?:multipli|divid)ed by)\b"
)
_FEW_WORDS = r"(?:[\s,()$]{0,4}[a-z/]{1,14}\b){0,4}?[\s,()$]{0,4}"
_JOINED = regex(rf"\s{{0,4}}(?:{_RANGE})?\s{{0,4}}|\s?/\s?|{_FEW_WORDS}(?:{_OPERATOR}){_FEW_WORDS}", re.IGNORECASE)
_STEP = regex(rf"{_FEW_WORDS}(?:{_OPERATOR}|[-/]|\b(?:of|and|with|at|by)\b|\s\s){_FEW_WORDS}", re.IGNORECASE)
_COMES_TO = regex(
    rf"""{_FEW_WORDS}
    (?: [=\u2248\u2192] | -> | \\approx
      | \b(?: equals|total(?:s|l?ing)?
            | (?:comes?|adds?[ ]up|works?[ ]out|bring(?:s|ing))(?:[ ]\w{{2,6}}){{0,2}}[ ](?:to|at)
            | (?P<loosely>is|so|makes?|making|gives?|giving|get|yields|leaves) )\b
    ):?{_FEW_WORDS}(?:\\boxed\{{)?""",
    re.IGNORECASE | re.VERBOSE,
)
_WORKING = regex(_OPERATOR, re.IGNORECASE)
_UNREAD_PART = regex(r"\s?[\u00bc-\u00be]|\sand\sa\s(?:half|quarter)|\}\{")  # 7 and a half, \frac{1}{2}
_MOST_NUMBERS = 400

Run = list[Reading[float]]
"""A number; or several that are only an answer together, as the ends of a range and the terms of a sum are."""


def runs_in(text: str, span: Span) -> list[Run]:
    """The numbers in order. One that cannot be read whole is not a number, and so equals nothing."""
    runs: list[Run] = []
    for match in _NUMBER.finditer(text, *span):
        number = Reading(math.nan if _UNREAD_PART.match(text, match.end()) else _value(match), match.span())
        if runs and _JOINED.fullmatch(text, runs[-1][-1].span[1], match.start()):
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def without_working(text: str) -> str:
    """Blank each sum up to its result, which then stands in its place. Of several sums, none opens the text."""
    spans = [match.span() for _, match in zip(range(_MOST_NUMBERS), _NUMBER.finditer(text), strict=False)]
    sums: list[Span] = []
    first = 0
    for at in range(1, len(spans)):
        gap = spans[at - 1][1], spans[at][0]
        link = _COMES_TO.fullmatch(text, *gap) if at - first > 1 else None
        if link and (not link["loosely"] or _WORKING.search(text, spans[first][1], gap[0])):
            sums.append((spans[first][0], gap[1]))
            first = at
        elif "\n" in text[slice(*gap)] or not _STEP.fullmatch(text, *gap):
            first = at
    text = hide(text, sums)
    return text[: sums[0][0]] + "=" + text[sums[0][0] + 1 :] if len(sums) > 1 else text


def _value(match: re.Match[str]) -> float:
    factor = (match["factor"] or "").lower()
    if factor == "mil" or (factor in ("m", "mm", "b") and not match["currency"] and match[0][-1] != "M"):
        return math.nan  # Metres, or millions? A "mil" is a thousand in Spanish.
    power = int(match["power"].translate(str.maketrans(_SUPERSCRIPTS, "0123456789"))) if match["power"] else 0
    value = float(re.sub(r"[^\d.]", "", match["digits"])) * _FACTORS.get(factor, 1.0) * 10.0**power
    return float(f"{-value if match['sign'] else value:.15g}")
