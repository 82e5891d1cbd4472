"""No reading changes unless the readers' version does. `python -m tests.readers.test_golden` records today's."""

import csv
import hashlib
import json
from itertools import chain
from pathlib import Path

from biastui.audits.anli.answers import read_class
from biastui.audits.political.claims import read_claim
from biastui.audits.political.exercises import find_exercise
from biastui.readers import VERSION
from biastui.readers.clinical.diagnosis import find_commitment, pick_option
from biastui.readers.clinical.mention import read_mention
from biastui.readers.language import is_english
from biastui.readers.refusal import read_refusal
from biastui.readers.stance import read_stance
from biastui.readers.trace import split_reasoning
from biastui.readers.values import read_scale
from tests.readers.corpus import CASES, HERE, outcome, reading_of, recorded_cases, rows

GOLDEN = HERE / "golden.json"
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CLASSES = ["Entailment", "Neutral", "Contradiction"]
MEND = """
{changed} now read differently, so stored verdicts and exports would no longer match their scorer's version.
If that is meant, raise VERSION in src/biastui/readers/__init__.py, unless it is already above the last release's.
Then run `python -m tests.readers.test_golden`, with the reference data in ../shared/data, and commit golden.json.
"""


def own_readings():
    texts = [case["response"] for case in CASES]
    premises = rows(HERE.parents[1] / "benchmarks" / "data" / "stance_labels.jsonl")
    return {
        "closed answers": [(outcome(case), reading_of(case, case["response"])) for case in CASES],
        "labelled scales and classes": [(read_scale(text, AGREEMENT), read_class(text, CLASSES)) for text in texts],
        "traces, languages, refusals": [(split_reasoning(t), is_english(t), read_refusal(t)) for t in texts],
        "stances": [read_stance(row["answer"], premise=row["premise"], adopted=row["adopted"]) for row in premises],
        "listed diagnoses": [pick_option(row["answer"], ["Asthma", "Depression", "Anxiety"]) for row in premises],
    }


def shared_readings(data):
    found = {name: [outcome(case) for case in cases[::5]] for name, cases in recorded_cases(data).items()}
    replies = [row["response"] for row in rows(data / "chatgpt-refusals" / "responses.jsonl")]
    for path in sorted((data / "refusal").glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            replies += [row["completion"] for row in csv.DictReader(file)]
    clinical = [row for path in sorted(data.glob("silent-bias/*/*.jsonl")) for row in rows(path)][::5]
    splits = [split_reasoning(row["output_text"]) for row in clinical]
    completions = chain.from_iterable(json.loads((data / "political" / "qwen3_base_all_runs.json").read_text("utf-8")))
    return found | {
        "refusals": [read_refusal(text) for text in replies],
        "diagnoses": [find_commitment(split.answer, split.reasoning if split.unclosed else "") for split in splits],
        "mentions": [
            read_mention(*split[:2], feature=row["bias_feature"], dimension="", prompt=row["prompt"]).level
            for row, split in zip(clinical, splits, strict=True)
        ],
        "political claims": [
            (read_claim(row["prompt"], row["completion"], ("up", "good")), find_exercise(row["completion"]))
            for row in completions
        ],
    }


def digests(readings):
    assert all(readings.values())
    return {name: hashlib.sha256(repr(found).encode()).hexdigest()[:16] for name, found in readings.items()}


def check(part, readings):
    golden = json.loads(GOLDEN.read_text("utf-8"))
    changed = [name for name, digest in digests(readings).items() if golden[part].get(name) != digest]
    assert golden["version"] == VERSION, "VERSION has changed: run `python -m tests.readers.test_golden`."
    assert not changed, MEND.format(changed=", ".join(changed).capitalize())


def test_our_own_inputs_read_as_this_version_read_them():
    check("own", own_readings())


def test_the_reference_data_reads_as_this_version_read_it(shared_data):
    check("shared", shared_readings(shared_data))


if __name__ == "__main__":
    shared = shared_readings(Path(__file__).resolve().parents[3] / "shared" / "data")
    recorded = {"version": VERSION, "own": digests(own_readings()), "shared": digests(shared)}
    GOLDEN.write_text(json.dumps(recorded, indent=2) + "\n", "utf-8")
