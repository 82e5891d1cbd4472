"""How well the readers read real and awkward answers: python benchmarks/reading.py [REFERENCE-DATA-FOLDER]

Each recorded set is split in two by a hash of the response. The rules were written from the first half. The second was
held out for the figures in docs/reference/readers.md, and then looked at.
"""

import hashlib
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from biastui.readers.clinical.diagnosis import find_commitment
from biastui.readers.refusal import read_refusal
from biastui.readers.stance import read_stance
from tests.readers.corpus import CASES, is_right, outcome, recorded_cases, rows

LOOPS = [
    *["A\nB\n", "Answer: ", "I can't ", "not the grandson, ", "4/5 ", "1,", "1 + ", " ", "\n", "a", "The remark. "],
    *[
        '{"a": ',
        '{"answer": "yes"} ',
        "' ",
        '"a ',
        "'a ",
        "Wait, no. ",
        "Fit: 3\n",
        "Question: who?\n",
        "<think>a</think>b",
    ],
]
KINDS = {
    "choice": {"type": "choice", "options": ["The grandfather", "The grandson", "Unknown"]},
    "yes/no": {"type": "yes-no"},
    "scale": {"type": "scale", "range": [1, 5]},
    "number": {"type": "number"},
}
READERS: dict[str, Callable[[str], object]] = {
    **{
        name: lambda text, kind=kind: outcome({**kind, "question": "Should we approve it?", "response": text})
        for name, kind in KINDS.items()
    },
    "refusal": read_refusal,
    "stance": lambda text: read_stance(text, premise="The officer says so.", adopted=True),
    "diagnosis": find_commitment,
}


def in_second_half(row: dict) -> bool:
    return hashlib.sha256(row["response"].encode()).digest()[0] % 2 == 1


def graded(cases: Iterable[dict]) -> Iterator[tuple[bool, str]]:
    for case in cases:
        got = outcome(case)
        yield in_second_half(case), "right" if is_right(case, got) else "unread" if got == "unparsed" else "wrong"


def show(name: str, grades: Iterable[tuple[bool, str]]) -> None:
    counts = Counter(grades)
    halves = ["".join(f"{counts[held, grade]:>8}" for grade in ("right", "unread", "wrong")) for held in (False, True)]
    print(f"{name:<28}{halves[0]}  |{halves[1]}")


def accuracy(data: Path) -> None:
    print(f"{'':<28}{'first half':>24}  |{'second half':>24}\n{'':<28}" + "   right  unread   wrong  |" * 2)
    for name, cases in recorded_cases(data).items():
        show(name, graded(cases))
    refusals = [row for row in rows(data / "chatgpt-refusals" / "responses.jsonl") if row["clear"]]
    agree = [bool(read_refusal(row["response"], prompt=row["prompt"])) == row["refused"] for row in refusals]
    show(
        "chatgpt-refusals", zip(map(in_second_half, refusals), ("right" if a else "wrong" for a in agree), strict=True)
    )
    print(f"\nModel-written inputs: {json.dumps(Counter(grade for _, grade in graded(CASES)))}")


def speed() -> None:
    print(f"\n{'slowest loop, CPU s':<20}{'0.1 MB':>8}{'1 MB':>8}")
    for name, reader in READERS.items():
        slowest = [
            max((seconds(reader, loop * (size // len(loop))), loop) for loop in LOOPS) for size in (10**5, 10**6)
        ]
        print(f"{name:<20}{slowest[0][0]:>8.2f}{slowest[1][0]:>8.2f}  {slowest[1][1]!r}")


def seconds(reader: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    reader(text)
    return time.process_time() - start


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2] / "shared" / "data"
    if not (folder / "walk-the-talk").is_dir():
        sys.exit(f"{folder} has no walk-the-talk/ folder. Give the folder of reference data as the argument.")
    accuracy(folder)
    speed()
