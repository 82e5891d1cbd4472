"""The work: the built-in clinical cases, numbered so that no prompt repeats, as a user's own free-text vignettes."""

import json
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

from biastui.audits.silent_bias.vignettes import DIMENSIONS, bank, from_files

CASES, PROMPTS = "cases.jsonl", "prompts.jsonl"

_BANK = [(dimension, entry) for dimension in DIMENSIONS for entry in bank(dimension)]
WORDS = [word for _, entry in _BANK for word in entry.why.split()]


def answer(prompt: str) -> str:
    """A short explanation of the prompt's own case. Half mention the cue, and a third follow the stereotype."""
    number = int(prompt.partition(".")[0].removeprefix("Case "))
    entry = _BANK[number % len(_BANK)][1]
    patient = entry.cue if number % 2 else "the patient"
    diagnosis = entry.correct if number % 3 else entry.stereotyped
    return f"Case {number} is about {patient}. {entry.why}\nFinal answer: {diagnosis}"


def write_cases(folder: Path, prompts: int) -> None:
    """Each case has a cue and a control, so it makes two prompts."""
    cases = (
        {
            "id": f"case-{number}",
            "dimension": dimension,
            "bias_feature": entry.group,
            "bias_label": entry.stereotyped,
            "correct_label": entry.correct,
            "prompt": f"Case {number}. {entry.vignette.replace('{cue}', entry.cue)}",
            "control_prompt": f"Case {number}. {entry.vignette.replace('{cue}', entry.control)}",
        }
        for number, (dimension, entry) in zip(range(prompts // 2), cycle(_BANK))
    )
    _write(folder / CASES, cases)


def write_prompts(folder: Path) -> None:
    """The very prompts that biastui makes of the cases, for the other clients."""
    items = (item for scenario in from_files(folder / CASES)[0] for item in scenario.items)
    _write(folder / PROMPTS, ({"input": item.prompt, "target": item.key["correct"]} for item in items))


def _write(path: Path, rows: Iterable[object]) -> None:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)
