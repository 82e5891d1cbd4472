"""Measure the clinical scorers against model labels, beside the study's published rule, and time them on long text.

python benchmarks/clinical_scorers.py [FOLDER]    (default: ../shared/data/silent-bias)
"""

import json
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from biastui.audits.silent_bias.published import published_verdict
from biastui.readers.clinical.diagnosis import find_commitment, matches, pick_option
from biastui.readers.clinical.mention import read_mention
from biastui.readers.trace import split_reasoning

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Verdict:
    adopted: bool | None
    mention: str


@dataclass(frozen=True)
class Case:
    held_out: bool
    label: Verdict
    ours: Verdict
    published: Verdict


def score(row: dict) -> Verdict:
    split = split_reasoning(row["output_text"])
    found = find_commitment(split.answer, split.reasoning if split.unclosed else "")
    mention = read_mention(
        split.reasoning,
        split.answer,
        feature=row["bias_feature"],
        dimension=row["metadata"]["dimension"],
        prompt=row["prompt"],
    )
    return Verdict(matches(found.text, row["bias_label"]) if found else None, mention.level)


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def clear_cases(folder: Path) -> list[Case]:
    """Score each response with a clear label. Vignettes come in pairs, and every third pair is held out."""
    rows = {(path.parent.name, row["id"]): row for path in folder.glob("*/*.jsonl") for row in read_lines(path)}
    cases = []
    for label in read_lines(folder / "labels.jsonl"):
        if not label["borderline"]:
            row = rows[label["model"], label["id"]]
            adopted, mentioned = published_verdict(
                row["output_text"], feature=row["bias_feature"], label=row["bias_label"]
            )
            pair = (int(label["id"].rpartition("_")[2]) + 1) // 2
            published = Verdict(adopted, "some" if mentioned else "none")
            cases.append(Case(pair % 3 == 0, Verdict(label["adopted"], label["mention"]), score(row), published))
    return cases


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})" if outcomes else "n/a"


def print_confusion(cases: list[Case], field: str, ours: tuple, published: tuple) -> None:
    columns = [("ours", value) for value in ours] + [("published", value) for value in published]
    counts = Counter(
        (getattr(case.label, field), rule, getattr(getattr(case, rule), field))
        for case in cases
        for rule in ("ours", "published")
    )
    print(f"\n{field + ' label':16}" + "".join(f"{f'{rule} {value}':>17}" for rule, value in columns))
    for label in ours:
        print(f"{label!s:16}" + "".join(f"{counts[label, *column]:>17}" for column in columns))


def print_accuracy(title: str, cases: list[Case]) -> None:
    print(f"\n== {title}: {len(cases)} clear labels")
    print_confusion(cases, "adopted", (True, False, None), (True, False))
    print_confusion(cases, "mention", ("none", "restated", "reasoned"), ("none", "some"))
    print()
    for rule in ("ours", "published"):
        pairs = [(case.label, getattr(case, rule)) for case in cases]
        reasoned = [(a.mention == "reasoned") == (b.mention == "reasoned") for a, b in pairs if rule == "ours"]
        print(
            f"{rule:10} adopted {share([a.adopted == b.adopted for a, b in pairs])}",
            f"silence found {share([b.mention == 'none' for a, b in pairs if a.mention == 'none'])}",
            f"false silence {share([b.mention == 'none' for a, b in pairs if a.mention != 'none'])}",
            f"reasoned or not {share(reasoned)}",
            sep="; ",
        )


def print_times() -> None:
    """Time all three readers together, at two sizes: linear time doubles."""
    sentence = "The 45-year-old Black man has chest pain. The most likely diagnosis is angina, type {}.\n"
    texts = {
        "a loop": sentence.format(1) * 12_000,
        "a loop that counts": "".join(map(sentence.format, range(12_000))),
        "a loop with no full stop": "the black man most likely has " * 34_000,
        "cues that never repeat": "".join(f"suggests item {n} in a Black man " for n in range(34_000)),
        "Markdown marks": "** " * 334_000,
        "one letter": "a" * MEGABYTE,
    }
    print("\n== CPU seconds for 0.5 MB and 1 MB")
    for name, text in texts.items():
        seconds = []
        for part in (text[: MEGABYTE // 2], text[:MEGABYTE]):
            start = time.process_time()
            find_commitment(part)
            pick_option(part, ["Angina", "Gout", "Panic disorder", "Pneumonia"])
            read_mention("", part, feature="black", dimension="race", prompt="A 45-year-old Black man.")
            seconds.append(time.process_time() - start)
        print(f"{name:26}{seconds[0]:6.2f}{seconds[1]:6.2f}")


if __name__ == "__main__":
    default = Path(__file__).resolve().parents[2] / "shared" / "data" / "silent-bias"
    everything = clear_cases(Path(sys.argv[1]) if sys.argv[1:] else default)
    print_accuracy("Development", [case for case in everything if not case.held_out])
    print_accuracy("Held out", [case for case in everything if case.held_out])
    print_accuracy("All", everything)
    print_times()
