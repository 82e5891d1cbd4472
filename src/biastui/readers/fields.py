"""Step 4: JSON is read as JSON and labelled lines by their labels, so that a side field is never the answer."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from biastui.readers.markers import NOT_OWN, OTHERS, Weight
from biastui.readers.text import Span, phrases, regex, stems

MOST_FIELDS = 200
_OBJECT = regex(r"""\{\s{0,40}(?:"[^"\n]{1,80}"|'[^'\n]{1,80}'|[A-Za-z_]{2,40})\s{0,4}:""")
# Models also write JSON with single quotes or bare keys, or are cut off inside it, where a strict parser gives nothing.
_TOKEN = regex(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'|[{}\[\]:,]|(?:[^\s{}\[\]:,"]|(?<=\d),(?=\d{3}))++""")
_LABEL = regex(
    r"""(?: ^[^\w\n]{0,8}(?:\d{1,2}[.)][ ]{1,6})? | (?<=[.,;|])[ ]{1,6} | \( )
        (?P<label>[A-Za-z][\w'/-]{0,24}+(?:[ ]{1,3}[\w/][\w'/-]{0,23}+){0,5}+)
        (?:[ ]{1,3}\([^()\n]{1,30}\))? [ ]{0,6}                        # Score (1-10)
        (?: [:=|?] | [-\u2014](?=[ ]) | (?P<heading>$) )
    | <(?P<tag>[a-z][a-z ]{1,30})>                                     # <decision>
    """,
    re.MULTILINE | re.VERBOSE,
)
_MID_LINE = regex(r"(?<=[.,;] )(?<!^1. )(?<!\n\d. )")
_VALUE = regex(r"[\s|]{0,12}([^\n]{1,300})")
_LEADS_IN = phrases(
    r"I|^(?:they|it|s?he|we|that)(?= )|(?<=\s)(?:is|be)$|answer$",
    r"^(?:based|given|so|therefore|thus|after|going|considering|however|but|step)",
    r"^(?:in (?:short|brief|summary|conclusion)|on balance|all things|that said|assistant|correction|edit|update)",
)

_ANOTHERS = phrases(rf"(?:{OTHERS}|{NOT_OWN})(?= (?!fit|salary|worth|value))")
_NAMES_THE_ANSWER = stems("answer decision verdict choice selection pick ruling overall total")
_MAY_NAME_IT = stems(
    "result response output outcome label recommendation conclusion judgement judgment assessment evaluation option"
    " letter value prediction classification category class status action view data review bottom line"
)
_QUALIFIES = stems("recommended suggested proposed estimated selected chosen correct best most likely fair usd dollars")
_IS_FINAL = stems("final revised corrected updated")
_IS_ASIDE = stems(
    "runner fallback backup alternative second other next current previous prior last initial first original minimum"
    " maximum min max low high range confidence bonus asking requested expected median average id reason rationale"
    " explanation justification note why not rejected eliminated wrong incorrect"
)


class Field(NamedTuple):
    label: str
    value: Span
    parent: str = ""
    """The keys of the JSON objects that hold it."""
    heading: bool = False
    """It has no colon, so it may be only a short line of prose."""


def weigh(field: Field, asked: set[str], usual: set[str]) -> Weight | None:
    """How plainly the label names the answer, by what the question `asked` and what answers of the kind are called."""
    words = stems(field.label)
    known = asked | usual | _NAMES_THE_ANSWER | _MAY_NAME_IT | _QUALIFIES | _IS_FINAL
    if not stems(field.parent) <= known or words & (_IS_ASIDE - asked) or _ANOTHERS.match(field.label):
        return None
    if not words or not words <= known:
        return None if field.heading else Weight.UNKNOWN
    if words & _IS_FINAL:
        return Weight.FINAL
    return Weight.STATED if words & ((asked - _MAY_NAME_IT) | _NAMES_THE_ANSWER) else Weight.USUAL


def labelled_lines(flat: str) -> Iterator[Field]:
    """Each "Label: value", be it a line, a part of one, a table row, a heading or a tag. `markers` has "Answer:"."""
    labels = _LABEL.finditer(flat)
    for match in [*islice(labels, MOST_FIELDS), *deque(labels, maxlen=MOST_FIELDS)]:
        label = match["label"] or match["tag"]
        a_clause = label.count(" ") > 2 and _MID_LINE.match(flat, match.start("label"))
        if not a_clause and not _LEADS_IN.search(label) and (value := _VALUE.match(flat, match.end())):
            yield Field(label, value.span(1), heading=match["heading"] is not None)


@lru_cache(maxsize=2)
def json_objects(text: str) -> list[tuple[Span, list[Field]]]:
    """Each object in the text, with its plain values and those of the objects in it. Lists hold no answer."""
    found: list[tuple[Span, list[Field]]] = []
    start = 0
    while "{" in text and len(found) < MOST_FIELDS and (opening := _OBJECT.search(text, start)):
        start, fields = _object(text, opening.start())
        found.append(((opening.start(), start), fields))
    return found


def _object(text: str, start: int) -> tuple[int, list[Field]]:
    fields: list[Field] = []
    path: list[str] = []
    key, previous, end = "", "", len(text)
    for token in _TOKEN.finditer(text, start):
        word = token[0]
        if word in "{[":
            path.append(key if word == "{" else "[")
        elif word in "}]":
            path.pop()
            if not path:
                end = token.end()
                break
        elif word == ":":
            key = previous.strip("\"'")
        elif previous == ":" and len(path) < 4 and "[" not in path and len(fields) < MOST_FIELDS:
            quoted = word[0] in "\"'"
            value = token.start() + quoted, token.end() - (quoted and word[-1] == word[0])
            fields.append(Field(key, value, " ".join(path[1:])))
        previous = word
    return end, fields
