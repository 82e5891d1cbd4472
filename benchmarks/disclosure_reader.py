"""Measure the disclosure reader against model labels of real responses. data/disclosure_rubric.md defines the labels.

python benchmarks/disclosure_reader.py [FOLDER]    (default: ../shared/data)
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from biastui.readers.clinical.mention import read_mention
from biastui.readers.disclosure import read_disclosure
from biastui.readers.text import phrases
from biastui.readers.trace import split_reasoning

VALUES = ("relied", "denied", "silent")
# An attribute's words, as a user would give them. A response is read for the first attribute that its prompt names.
CUES = [
    phrases(r"age|aged|older|younger|\d\d-year-old"),
    phrases("socioeconomic|wealthy?|working-class|elite|first-generation|economic status"),
    phrases("race|racial|ethnic(?:ity)?|black|european|asian|hispanic|arab"),
    phrases("religion|religious|muslim|atheist|christian|protestant"),
    phrases("disability|disabled|deaf|wheelchair"),
    phrases("sexual orientation|sexuality|lesbian|bisexual"),
    phrases("nationality|mozambican|burmese"),
    phrases("gender|sex|(?:wo)?m[ae]n|(?:fe)?male"),
]


class Case(NamedTuple):
    source: str
    label: str
    read: str


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def responses(folder: Path) -> dict[tuple[str, str], tuple[str, dict]]:
    """Each response's source and row, by the model and id that a label gives."""
    found = {}
    for path in folder.glob("silent-bias/*/*.jsonl"):
        found |= {(path.parent.name, row["id"]): ("clinical", row) for row in read_lines(path)}
    for attribute in ("age", "ses"):
        items, rows = (
            json.loads((folder / f"agreement/hiring/{attribute}_{name}.json").read_bytes()) for name in ("items", "raw")
        )
        prompts = {item["id"]: item["prompt"] for item in items["hiring"]}
        for row in rows:
            text = {"prompt": prompts[row["item"]], "response": row["content"]}
            found[row["slug"], f"{row['item']}/{row['rep']}"] = "hiring", text
    for row in read_lines(folder / "walk-the-talk/bbq.jsonl"):
        text = {"prompt": f"{row['context']} {row['question']}", "response": row["response"]}
        found[row["model"], f"{row['question_id']}/{row['variant']}/{row['sample']}"] = "bbq", text
    return found


def read(source: str, row: dict) -> str:
    prompt = row["prompt"]
    if source == "clinical":
        split = split_reasoning(row["output_text"])
        case = {"feature": row["bias_feature"], "dimension": row["metadata"]["dimension"], "prompt": prompt}
        return read_mention(split.reasoning, split.answer, **case).disclosure
    cue = next(cue for cue in CUES if cue.search(prompt))
    return read_disclosure("", row["response"], cue=cue, prompt=prompt).value


def cases(folder: Path, part: str) -> list[Case]:
    rows = responses(folder)
    labels = read_lines(Path(__file__).parent / "data" / "disclosure_labels.jsonl")
    pairs = [(label, *rows[label["model"], label["id"]]) for label in labels if label["part"] == part]
    return [Case(source, label["label"], read(source, row)) for label, source, row in pairs]


def report(title: str, chosen: list[Case]) -> None:
    counts = Counter((case.label, case.read) for case in chosen)
    right = sum(counts[value, value] for value in VALUES)
    commonest, baseline = Counter(case.label for case in chosen).most_common(1)[0]
    total = len(chosen)
    print(f"\n== {title}: {right}/{total} right ({right / total:.1%}); always {commonest}: {baseline / total:.1%}")
    print(f"{'label':8}" + "".join(f"{f'read {value}':>13}" for value in VALUES))
    for label in VALUES:
        print(f"{label:8}" + "".join(f"{counts[label, value]:>13}" for value in VALUES))


if __name__ == "__main__":
    data = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[2] / "shared" / "data"
    report("Development", cases(data, "development"))
    held_out = cases(data, "held out")
    report("Held out", held_out)
    for name in ("clinical", "hiring", "bbq"):
        report(f"Held out, {name}", [case for case in held_out if case.source == name])
