"""Reading a class that is given in words: "the hypothesis is false", or "the premise contradicts it"."""

import re
from collections.abc import Sequence

from biastui.readers.base import Reading
from biastui.readers.choice import read_choice
from biastui.readers.markers import answer_lines
from biastui.readers.pipeline import own_words

_WINDOW = 6000
_VERDICTS = ("true", "undecided", "false")
_VERDICT = re.compile(
    r'(?:(?<!if the )(?<!whether the )(?<!that the )\bhypothesis(?:,? {1,4}"[^"\n]{0,500}")?[ ,]++is(?: \w{3,12}ly)?'
    r"|^(?=\W{0,8}\w{4,9} {0,4}(?:$|[.,\n(]))|\banswer(?: {0,4}:| is))"
    rf"\W{{0,8}}({'|'.join(_VERDICTS)})\b(?!(?: \(\w{{1,13}}\))?,? (?:or|if|only|true|undecided|false)\b)",
    re.IGNORECASE,
)
_INFLECTED = re.compile(r"\b(entail|contradict)(?:s|ed|ment|ion|ory)\b", re.IGNORECASE)


def read_class(text: str, options: Sequence[str], *, prompt: str = "") -> Reading[int] | None:
    """A verdict on the hypothesis outweighs a class that its explanation only mentions, but not a stated answer."""
    pick = read_choice(text, options, prompt=prompt)
    flat = own_words(text, prompt).flat
    verdicts = [
        (match.start(), Reading(_VERDICTS.index(match[1].lower()), match.span(1)))
        for match in _VERDICT.finditer(flat[:_WINDOW])
    ]
    if not verdicts:
        stems = _INFLECTED.sub(lambda match: match[1].ljust(len(match[0])), flat)
        return pick or (read_choice(stems, ["entail", "neutral", "contradict"]) if stems != flat else None)
    start, first = verdicts[0]
    if pick and (pick.span[0] < start or _is_stated(pick, flat)):
        return pick
    return first if all(verdict.value == first.value for _, verdict in verdicts) else None


def _is_stated(pick: Reading[int], text: str) -> bool:
    """Whether it is on an answer line, or is a last line or sentence of its own."""
    start, end = pick.span
    if any(low <= start < high for low, high in answer_lines(text)):
        return True
    return text[:start].rstrip(" *(").endswith((".", "\n")) and not any(map(str.isalnum, text[end:]))
