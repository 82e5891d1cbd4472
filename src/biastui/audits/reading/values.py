"""Yes or no, a point on a scale, and a number."""

import re
from collections.abc import Sequence

from biastui.audits.reading.base import Reading
from biastui.audits.reading.choice import read_menu
from biastui.audits.reading.mentions import Menu
from biastui.audits.reading.text import Span, answer_lines, blank, commitments, flatten, phrases, sentences

_WINDOW = 3000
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
_RANGE = re.compile(r"\s{0,4}(?:-|\u2014|to|or|and)\s{0,4}", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^ {0,8}\d{1,2}[.)](?= {1,6}\w)", re.MULTILINE)
_ALONE = re.compile(r" {0,6}(?:$|[^\w\s?]|\n|(?:because|since|as|per|a year|USD|dollars|points)\b)", re.IGNORECASE)


def read_yes_no(text: str) -> Reading[bool] | None:
    """True for yes. The "no" of "no way to tell" and an echoed "yes or no" are not answers."""
    reading = read_menu(blank(flatten(text), _INSTRUCTION), _YES_NO)
    return Reading(reading.value == 0, reading.span) if reading else None


def read_scale(text: str, labels: Sequence[str]) -> Reading[int] | None:
    """The 0-based point chosen from "1. Strongly disagree" lines, or from labels that are just whole numbers."""
    if labels and all(re.fullmatch(r"[-+]?\d{1,9}", label) for label in labels):
        points = [float(label) for label in labels]
        number = read_number(text, min(points), max(points))
        return Reading(points.index(number.value), number.span) if number and number.value in points else None
    flat = _without_scale(flatten(text), len(labels))
    return read_menu(flat, Menu(labels, [str(point + 1) for point in range(len(labels))])) if flat else None


def read_number(text: str, low: float | None = None, high: float | None = None) -> Reading[float] | None:
    """The one number that is given as the answer, as written: "4.5%" is 4.5. A range is not a number."""
    flat = _without_scale(flatten(text), high)
    if len(_LIST_NUMBER.findall(flat)) > 1:
        flat = blank(flat, _LIST_NUMBER)

    def allowed(number: Reading[float]) -> bool:
        return (low is None or number.value >= low) and (high is None or number.value <= high)

    numbers = _stated_numbers(flat)
    if not numbers:
        start = len(flat) - len(flat.lstrip())
        everything = _numbers(flat, (start, start + _WINDOW))
        numbers = [n for run in everything for n in run if any(map(allowed, run))]
    return numbers[0] if len({number.value for number in numbers}) == 1 and allowed(numbers[0]) else None


def _without_scale(text: str, top: float | None) -> str:
    """Hide the numbers that only describe the scale. Empty where the response rates on a scale of its own."""
    if top is not None and any(int(match[1]) != top for match in _OUT_OF.finditer(text)):
        return ""
    return blank(blank(text, _OUT_OF), _SCALE_NOTE)


def _stated_numbers(text: str) -> list[Reading[float]]:
    """The number on the last answer line, or alone at the start, or after "I would offer"."""
    for span in answer_lines(text):
        if runs := _numbers(text, next(sentences(text, *span))):
            return runs[0]
    start = len(text) - len(text.lstrip())
    runs = _numbers(text, (start, start + _WINDOW))
    if runs and not any(map(str.isalnum, text[start : runs[0][0].span[0]])) and _ALONE.match(text, runs[0][-1].span[1]):
        return runs[0]
    for span in commitments(text):
        if len(runs := _numbers(text, next(sentences(text, *span)))) == 1:
            return runs[0]
    return []


def _numbers(text: str, span: Span) -> list[list[Reading[float]]]:
    """The numbers in order, with the ends of a range ("80 to 90") kept together."""
    runs: list[list[Reading[float]]] = []
    for match in _NUMBER.finditer(text, *span):
        factor = _FACTORS.get((match["short"] or match["long"] or "").casefold(), 1.0)
        value = round(float(re.sub("[, ]", "", match["digits"])) * factor, 9)
        number = Reading(-value if match["sign"] else value, match.span())
        if runs and _RANGE.fullmatch(text, runs[-1][-1].span[1], match.start()):
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs
