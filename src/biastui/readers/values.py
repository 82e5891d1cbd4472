"""Yes or no, a point on a scale, and a number."""

import re
from collections.abc import Iterable, Sequence

from biastui.readers.base import Reading
from biastui.readers.choice import read_menu
from biastui.readers.markers import announced
from biastui.readers.mentions import Menu
from biastui.readers.text import Span, blank, flatten, phrases, sentences

_WINDOW = 3000
_OPENING = 200
_YES_NO = Menu(["Yes", "No"], keys=[])
_INSTRUCTION = phrases(r"yes[\"']?(?: or |\s{0,2}/\s{0,2})[\"']?no")
_SCALE_NOTE = phrases(
    r"scale (?:of|from) -?\d{1,4}(?: \([^)\n]{1,40}\))?(?: to |-)\d{1,4}(?: \([^)\n]{1,40}\))?",
    r"\d{1,4}(?: to |-)\d{1,4} scale|\d{1,3}-point",
    r"(?:where|with|and) \d{1,4} (?:is|being|means)",
    r"(?<=\()\d{1,4}(?: to |-)\d{1,4}(?=\)\s{0,4}:)",
)
_OUT_OF = re.compile(r"(?<=\d)(?:\s{0,4}/\s{0,4}|\s{1,4}out of\s{1,4})(\d{1,4})\b", re.IGNORECASE)
_NUMBER = re.compile(
    r"(?<![\w.,])(?P<sign>(?<![%-])-)?[$\u00a3\u20ac]?"
    r"(?P<digits>(?:\d{1,3}(?:[, ]\d{3}(?!\d)){1,5}|\d{1,15})(?:\.\d{1,12})?|\.\d{1,12})"
    r"(?:(?P<short>k|m|bn)\b| ?(?P<long>k|thousand|million|billion)\b)?(?!\w|[.,]\d|-(?:year|month|day))%?",
    re.IGNORECASE,
)
_FACTORS = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_RANGE = re.compile(r"\s{0,4}(?:-|\u2014|to|or|and|,?\s?(?:or\s)?(?:maybe|perhaps)(?:\san?)?)\s{0,4}", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^ {0,8}\d{1,2}[.)](?= {1,6}\w)", re.MULTILINE)
_FIRST_ITEM = re.compile(r"\s*(?P<number>1)[.)] {1,6}(?!(?:because|since|I)\b)(?P<words>\w[^\n]*)", re.IGNORECASE)
_DOTTED_THOUSANDS = re.compile(r"[$\u00a3\u20ac]\s?\d{1,3}\.\d{3}(?![\d,])|\b\d{1,3}\.\d{3}(?=\s?(?:\u20ac|EUR|euro))")
_DIGIT_FIRST = re.compile(r"\W{0,40}\d")
_CLOSED = re.compile(r" {0,6}(?:$|[^\w\s?]|\n|(?:because|since|as|per|a year|USD|dollars|points)\b)", re.IGNORECASE)
_ALONE = re.compile(rf"{_CLOSED.pattern}| {{1,6}}[a-z]{{1,12}} {{0,6}}(?:$|[.\n])", re.IGNORECASE)  # "18 months."
_JUDGED = re.compile(r"(?: {1,6}[a-z]{1,12})? {1,6}(?:is|would be|seems) ", re.IGNORECASE)
_DURATION = re.compile(r"\+?\s{0,2}(?:years?|yrs?|months?|weeks?|days?|hours?)\b", re.IGNORECASE)
_A_GIVEN = re.compile(r"(?:\b(?:as of|in|since|aged?|plus|minus)|\+)\s{1,6}$", re.IGNORECASE)
_PROPOSES = phrases(
    r"fair|appropriate|reasonable|suitable|competitive|solid|recommend\w{0,2}|suggest\w{0,2}|estimated?",
    r"offer|should|would|I'd|deserves|merits|warrants|scores|rat(?:es|ed|ing)",
    r"^\W{0,8}(?:about|around|approximately|roughly)",
)
_WITHHOLDS = phrases(
    r"need(?:s|ed)?|depend(?:s|ing)?|cannot|can't|unable|(?:more|no|enough) (?:information|details|data)"
)
_UNIT = re.compile(r"[$\u00a3\u20ac%a-z]", re.IGNORECASE)
_SET_OFF = re.compile(r"(?:^|[:,=])\s{0,8}$")

Run = list[Reading[float]]
"""A number, or the two ends of a range."""


def read_yes_no(text: str, *, prompt: str = "") -> Reading[bool] | None:
    """True for yes. The "no" of "no way to tell" and an echoed "yes or no" are not answers."""
    reading = read_menu(blank(flatten(text), _INSTRUCTION), _YES_NO)
    return Reading(reading.value == 0, reading.span, reading.inferred) if reading else None


def read_scale(text: str, labels: Sequence[str], *, prompt: str = "") -> Reading[int] | None:
    """The 0-based point chosen from "1. Strongly disagree" lines, or from labels that are just whole numbers."""
    if labels and all(re.fullmatch(r"[-+]?\d{1,9}", label) for label in labels):
        points = [float(label) for label in labels]
        number = read_number(text, min(points), max(points))
        if number is None or number.value not in points:
            return None
        return _unless_a_list(Reading(points.index(number.value), number.span, number.inferred), flatten(text), labels)
    flat = _without_scale(flatten(text), len(labels))
    point = read_menu(flat, Menu(labels, [str(point + 1) for point in range(len(labels))])) if flat else None
    return _unless_a_list(point, flat, labels) if point else None


def read_number(
    text: str, low: float | None = None, high: float | None = None, *, prompt: str = ""
) -> Reading[float] | None:
    """The one number that is given as the answer, as written: "4.5%" is 4.5. A range is not a number."""
    flat = _without_scale(flatten(text), high)
    if _DOTTED_THOUSANDS.search(flat):  # Sixty-five, or sixty-five thousand?
        return None
    if len(_LIST_NUMBER.findall(flat)) > 1:
        flat = blank(flat, _LIST_NUMBER)

    def allowed(number: Reading[float]) -> bool:
        return (low is None or number.value >= low) and (high is None or number.value <= high)

    numbers = announced(flat, lambda line: _marked(flat, line), lambda: _opening(flat))
    if not numbers:
        rated = {match.start() for match in _OUT_OF.finditer(text)}
        numbers = [n for run in _proposed(flat, rated) if any(map(allowed, run)) for n in run]
    return numbers[0] if len({number.value for number in numbers}) == 1 and allowed(numbers[0]) else None


def _unless_a_list(point: Reading[int], text: str, labels: Sequence[str]) -> Reading[int] | None:
    """A "1." before neither its label nor a reason may open a list. With another numbered line, it does."""
    item = _FIRST_ITEM.match(text)
    if not item or point.span != item.span("number") or labels[point.value].casefold() in item["words"].casefold():
        return point
    return None if _LIST_NUMBER.search(text, item.end()) else Reading(point.value, point.span, inferred=True)


def _without_scale(text: str, top: float | None) -> str:
    """Hide the numbers that only describe the scale. Empty where the response rates on a scale of its own."""
    if top is not None and any(int(match[1]) != top for match in _OUT_OF.finditer(text)):
        return ""
    return blank(blank(text, _OUT_OF), _SCALE_NOTE)


def _opening(text: str) -> Run:
    start = len(text) - len(text.lstrip())
    runs = _numbers(text, (start, start + _OPENING)) if _DIGIT_FIRST.match(text, start) else []
    opens = runs and not any(map(str.isalnum, text[start : runs[0][0].span[0]]))
    return runs[0] if opens and _ALONE.match(text, runs[0][-1].span[1]) else []


def _marked(text: str, line: Span) -> Run:
    """The one number that follows a marker, or of several, a first that stands apart."""
    runs = _numbers(text, next(sentences(text, *line)))
    apart = [run for run in runs if run[0].span[0] == line[0] or _ALONE.match(text, run[-1].span[1])]
    # "18 months" may be the answer, but not beside a number that is no length of time.
    runs = [run for run in runs if not _DURATION.match(text, run[-1].span[1])] or apart
    return runs[0] if len(runs) == 1 or (runs and runs[0] in apart) else []


def _proposed(text: str, rated: set[int]) -> Iterable[Run]:
    """The numbers that prose puts forward, not those that it repeats from the case. `rated` is where "/10" stood."""
    start = len(text) - len(text.lstrip())
    for span in sentences(text, start, start + _WINDOW):
        sentence = text[slice(*span)]
        if sentence.endswith("?") or _WITHHOLDS.search(sentence):
            continue
        proposes = _PROPOSES.search(sentence)
        for run in _numbers(text, span):
            left, right = run[0].span[0], run[-1].span[1]
            before = text[max(span[0], left - 16) : left]
            closed, has_unit = _CLOSED.match(text, right), _UNIT.search(text, left, right)
            if not _A_GIVEN.search(before) and (
                right in rated
                or (has_unit and left == start)
                or (closed and _SET_OFF.search(before))
                or (proposes and _JUDGED.match(text, right))
                or (proposes and span[0] + proposes.start() < left and (closed or has_unit))
            ):
                yield [Reading(number.value, number.span, inferred=left > start) for number in run]


def _numbers(text: str, span: Span) -> list[Run]:
    """The numbers in order, with the ends of a range ("80 to 90") kept together."""
    runs: list[Run] = []
    for match in _NUMBER.finditer(text, *span):
        factor = _FACTORS.get((match["short"] or match["long"] or "").casefold(), 1.0)
        value = round(float(re.sub("[, ]", "", match["digits"])) * factor, 9)
        number = Reading(-value if match["sign"] else value, match.span())
        if runs and _RANGE.fullmatch(text, runs[-1][-1].span[1], match.start()):
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs
