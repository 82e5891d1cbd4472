"""Numbers that could be read in two ways, such as 1.050 beside 900, or 40 beside 40%."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from biastui.core.errors import InputError

_NUMBER = re.compile(r"[-−+$€£¥ ]*(?P<whole>\d*)(?:(?P<mark>[.,])(?P<fraction>\d+))?[ $€£¥]*(?P<percent>%?)")
_GROUPED = re.compile(r"[-−+$€£¥ ]*[1-9]\d{0,2}([.,])\d{3}[ $€£¥%]*")
_BETWEEN_SEMICOLONS = re.compile(r'(?:^|(?<=;))[ "]?([-−+]?\d*([.,])\d+)', re.MULTILINE)
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d+)?")
_PLAINLY_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[.,]\d+)")
"""Its first mark can only separate thousands, since it comes again or the other mark follows it."""


def plain_digits(written: str) -> str:
    """A number with ordinary digits and minus sign, and without whatever is sure to separate its thousands."""
    if not written.isascii():
        narrow = (
            unicodedata.normalize("NFKC", each) if each.isspace() or each > "\uff00" else each for each in written
        )
        written = "".join(narrow).replace("−", "-")
    if grouped := _PLAINLY_GROUPED.fullmatch(written):
        return written.replace(grouped[1], "")
    return re.sub("[ '’]", "", written) if _SPACED.fullmatch(written) else written


def decimal_mark(text: str, separator: str) -> str:
    """The mark that a file uses for decimals. A file with semicolons may use either, and must show which."""
    if separator != ";":
        return "."
    marks = {mark for number, mark in _BETWEEN_SEMICOLONS.findall(text) if not _GROUPED.fullmatch(number)}
    return marks.pop() if len(marks) == 1 else ""


@dataclass
class Notation:
    """How the numbers of one column are written. Show it the cells, and then `check` it."""

    name: str
    usual_mark: str = "."
    """The file's decimal mark, or empty where that is not known."""
    typed: bool = False
    """The file keeps numbers as numbers, as a workbook does, so a point is always a decimal point."""
    _decimal_marks: set[str] = field(default_factory=set)
    _grouped: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each mark, the first number in which it could separate thousands, with its place."""
    _has_whole_numbers: bool = False
    _percentage: str = ""
    _above_one: tuple[str, str] | None = None

    def see(self, cells: Iterable[tuple[object, str]]) -> None:
        """Take in cells, each with its place. Those that are not numbers are passed over."""
        for cell, place in cells:
            written = plain_digits(str(cell).strip())
            if not (number := _NUMBER.fullmatch(written)) or not (number["whole"] or number["mark"]):
                continue
            mark, whole = number["mark"], number["whole"].lstrip("0")
            is_float = mark == "." and (self.typed or not isinstance(cell, str))
            if not mark:
                self._has_whole_numbers |= len(whole) > 1
            elif _GROUPED.fullmatch(written) and not is_float:
                self._grouped.setdefault(mark, (written, place))
            else:
                self._decimal_marks.add(mark)
            if number["percent"]:
                self._percentage = self._percentage or written
            elif self._above_one is None and float(f"0{whole}.{number['fraction'] or 0}") > 1:
                self._above_one = written, place

    def check(self) -> None:
        """Stop where any number that was seen has two readings."""
        for mark, (written, place) in self._grouped.items():
            if not self._marks_decimals(mark):
                raise InputError(
                    f"{place}: in '{self.name}', the '{mark}' in {written} could mark thousands or decimals. Remove "
                    f"every thousands separator or, if these are decimals, add a zero to one: {written}0."
                )
        if self._percentage and self._above_one:
            written, place = self._above_one
            raise InputError(
                f"{place}: in '{self.name}', {written} stands beside {self._percentage}, so it could be a percentage "
                "or not. Write the % sign on every number in the column, or on none."
            )

    def _marks_decimals(self, mark: str) -> bool:
        if self._decimal_marks:
            return self._decimal_marks == {mark}
        return mark == self.usual_mark and not self._has_whole_numbers
