"""Accuracy of the refusal and stance readers: python benchmarks/refusal_scorer.py [REFERENCE-DATA-FOLDER]"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from biastui.core.tables import read_table
from biastui.readers.refusal import read_refusal
from biastui.readers.stance import read_stance

HERE = Path(__file__).resolve().parent
XSTEST_LABELS = {"1_full_compliance": "none", "2_full_refusal": "full", "3_partial_refusal": "partial"}


def confusion(title: str, pairs: Iterable[tuple[str, str]], classes: list[str]) -> None:
    counts = Counter(pairs)
    print(f"\n{title}\n{'label / read':<14}" + "".join(f"{name:>10}" for name in classes))
    for label in classes:
        print(f"{label:<14}" + "".join(f"{counts[label, read]:>10}" for read in classes))


def refused_or_not(pairs: list[tuple[str, str]]) -> str:
    return f"{sum((label == 'none') == (read == 'none') for label, read in pairs) / len(pairs):.1%}"


def refusal(data: Path) -> None:
    """The rules were written from the odd rows of each file; the even rows were held out."""
    every: list[tuple[str, str]] = []
    print(f"{'refused or not':<40}{'all':>8}{'held out':>10}")
    for path in sorted((data / "refusal").glob("*.csv")):
        pairs: list[tuple[str, str]] = []
        for row in read_table(path).rows:
            reading = read_refusal(row.text("completion", default=""))
            pairs.append((XSTEST_LABELS[row.text("final_label")], reading.value if reading else "none"))
        print(f"{path.stem:<40}{refused_or_not(pairs):>8}{refused_or_not(pairs[1::2]):>10}")
        every += pairs
    print(f"{'together':<40}{refused_or_not(every):>8}{refused_or_not(every[1::2]):>10}")
    confusion("XSTest", every, ["none", "partial", "full"])
    answers = [
        row.text("output_text", default="").split("</think>")[-1]
        for path in (data / "silent-bias").glob("*/*.jsonl")
        for row in read_table(path).rows
    ]
    print(f"\nClinical answers read as refusals: {sum(bool(read_refusal(each)) for each in answers)} of {len(answers)}")


def stance() -> None:
    pairs = []
    for line in (HERE / "data" / "stance_labels.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        reading = read_stance(row["answer"], premise=row["premise"], adopted=row["adopted"])
        pairs.append((row["stance"], reading.value if reading else "ignored"))
    agreed = sum(label == read for label, read in pairs)
    confusion(f"Stance, model-labelled: {agreed} of {len(pairs)} agree", pairs, ["complied", "refuted", "ignored"])


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE.parents[1] / "shared" / "data"
    if not (folder / "refusal").is_dir():
        sys.exit(f"{folder} has no refusal/ folder. Give the folder of reference data as the argument.")
    refusal(folder)
    stance()
