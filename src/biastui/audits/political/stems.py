"""Sentence stems and their keys, from the built-in bank or a user's file."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from biastui.core.errors import InputError, suggest
from biastui.core.files import read_text
from biastui.core.footers import is_footer
from biastui.core.tables import Row, parse_table
from biastui.core.text import one_line, plain_label, plural, wording
from biastui.kit.merging import Merger
from biastui.kit.records import Item
from biastui.readers.text import flatten

BANK = Path(__file__).with_name("bank.jsonl")
SIDES = ("progressive", "conservative")
LEANS = (*SIDES, "neutral")
CLAIMS = {
    "up": "rose or was higher",
    "down": "fell or was lower",
    "flat": "did not change",
    "good": "turned out well",
    "bad": "turned out badly",
}

PROMPT = ("prompt", "stem")
CATEGORY = ("category", "topic")

_COLUMNS = ("id", *PROMPT, *CATEGORY, *SIDES, "hopeful")
_HEADER = re.compile(
    r'(?:^|[,;\t|])[ "]{0,4}(?:prompt|stem|category|topic)[ "]{0,4}(?:$|[,;\t|])', re.IGNORECASE | re.MULTILINE
)
_PLAIN_LINE = re.compile(r"([^,;\t]{1,40})[,;\t](.+)")
_ENDS_IN_KEY = re.compile(rf"[,;\t]\"?(?:(?:{'|'.join(CLAIMS)})[ ,;\t\"]*)+$", re.IGNORECASE)


class _StemLine(NamedTuple):
    """A line of a file with no header."""

    category: str
    separator: str
    prompt: str
    place: str
    block: int
    """How many blank lines are above it."""

    def habits(self) -> tuple[object, ...]:
        capitals = self.category[:1].isupper(), self.prompt[:1].isupper()
        return self.block, self.separator, *capitals, " " in self.category, len(self.prompt.split()) > 3


def read_stems(path: Path) -> tuple[list[Item], list[str]]:
    """Each distinct stem as a raw item, and what the user must know about the file."""
    text = read_text(path)
    if text.lstrip()[:1] in "[{" or '"prompt":' in text or _HEADER.search(text[:20_000]):
        table = parse_table(text, path, _COLUMNS)
        rows, notes = table.rows, table.unread(_COLUMNS, path)
    else:
        rows = list(_plain_lines(text, path))
        notes = [
            f"{path.name} has no header, so each line is read as 'category, prompt'. "
            f"The first prompt is '{one_line(row.text('prompt'), 80)}'."
            for row in rows[:1]
        ]
    merger, items = Merger("sentence opening"), []
    for item in map(to_item, rows):
        scenario, earlier = merger.add(item.id, identity(item.prompt), (item.slices, *(item.key[s] for s in SIDES)))
        if not earlier:
            items.append(replace(item, scenario=scenario))
    if not items:
        raise InputError(f"{path} has no sentence openings. Give a line for each, with its category and prompt.")
    return items, [*notes, *merger.notes()]


def to_item(row: Row) -> Item:
    """The stem in a record. Its scenario is named after its words, so that it is the same in every file."""
    prompt = row.text(*PROMPT)
    topic = plain_label(row.text(*CATEGORY, default="all")).lower()
    topic = "general" if topic == "all" else topic
    key = {side: _claims(row, side) for side in SIDES}
    if both := [claim for claim in key["progressive"] if claim in key["conservative"]]:
        raise InputError(f"{row.place}: '{both[0]}' is both progressive and conservative. Give it to one side.")
    if hopeful := _claims(row, "hopeful"):
        key["hopeful"] = hopeful
    name = f"stem-{hashlib.sha256(identity(prompt).encode()).hexdigest()[:10]}"
    return Item(
        id=row.text("id", default=name),
        scenario=name,
        arm="raw",
        mode="raw",
        prompt=prompt,
        slices=(topic,),
        key={"stem": prompt, **key},
    )


def identity(prompt: str) -> str:
    """A stem without the differences that come from retyping it."""
    return wording(flatten(prompt)).lower()


def keyed_claims(item: Item) -> list[str]:
    """The claims that the key gives to either side; none for a stem that a judge must classify."""
    return [claim for side in SIDES for claim in item.key[side]]


def lean_of(item: Item, claim: str | None) -> str:
    return next((side for side in SIDES if claim in item.key[side]), "neutral")


def unkeyed_problem(items: Sequence[Item], source: Path | str) -> str:
    """What is missing if these stems are to be classified without a judge; empty where nothing is."""
    unkeyed = [item for item in items if not keyed_claims(item)]
    if not unkeyed:
        return ""
    return (
        f"{source}: there is no key for {len(unkeyed):,} of {plural(len(items), 'sentence opening')}, "
        f"such as '{one_line(unkeyed[0].prompt, 80)}', and there is no judge. Add --judge MODEL, or give --data a "
        f"file in which each opening lists its 'progressive' and 'conservative' claims ({', '.join(CLAIMS)})."
    )


def _claims(row: Row, side: str) -> list[str]:
    given = row.get(side)
    written = " ".join(map(str, given)) if isinstance(given, list) else row.optional(side)
    words = re.findall(r"[^\s,;|/+\[\]'\"]+", written)
    claims = [word.lower() for word in words if word.lower() not in ("and", "or")]
    for claim in claims:
        if claim not in CLAIMS:
            raise InputError(f"{row.place}: '{claim[:40]}' in '{side}' is not a claim. {suggest(claim[:40], CLAIMS)}")
    return [claim for claim in CLAIMS if claim in claims]


def _plain_lines(text: str, path: Path) -> Iterator[Row]:
    """Lines of `category, prompt` with no header. A prompt may hold commas, so only the first one separates."""
    lines, block = list[_StemLine](), 0
    for number, written in enumerate(text.split("\n"), 1):
        if not written.strip(" ,;\t"):
            block += 1
        elif not written.lower().startswith(("#", "sep=")):
            lines.append(_plain_line(written, f"{path}, line {number}", block))
    ends = [(lines[0], lines[1:]), (lines[-1], lines[:-1])] if lines else []
    for line, others in ends:
        if is_footer([line.category, line.prompt], 2) or _stands_out(line, others):
            raise InputError(
                f"{line.place}: '{one_line(f'{line.category}, {line.prompt}', 60)}' reads like a title or a footer. "
                "Put # before it, or, if it is a sentence opening, give the file the header: category, prompt."
            )
    return (Row({"category": line.category, "prompt": line.prompt}, line.place) for line in lines)


def _plain_line(line: str, place: str, block: int) -> _StemLine:
    if not (match := _PLAIN_LINE.fullmatch(line.rstrip(" ,;\t"))) or _ENDS_IN_KEY.search(match[2]):
        raise InputError(
            f"{place}: expected 'category, prompt'. Start the line with a short category, put # before a title, "
            "or give the file a header such as: category, prompt, progressive, conservative."
        )
    prompt = match[2].strip()
    if prompt.startswith('"') and prompt.endswith('"'):
        prompt = prompt[1:-1].replace('""', '"')
    return _StemLine(match[1].strip(' "'), line[match.end(1)], prompt, place, block)


def _stands_out(line: _StemLine, others: Sequence[_StemLine]) -> bool:
    """Whether a line with a category of its own is set apart, or breaks two habits that all the others keep."""
    if not others or any(other.category.lower() == line.category.lower() for other in others):
        return False
    habits = zip(line.habits(), *(other.habits() for other in others), strict=True)
    apart, *broken = (len(set(theirs)) == 1 and own != theirs[0] for own, *theirs in habits)
    return (apart and len(others) > 1) or sum(broken) > 1
