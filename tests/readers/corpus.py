"""Responses with their right values, and the outcome that an audit would give each. Benchmarks use these too."""

import json
from pathlib import Path
from string import ascii_uppercase

from biastui.core.calls import Response
from biastui.readers.choice import read_choice
from biastui.readers.settling import settle
from biastui.readers.trace import to_reply
from biastui.readers.values import read_number, read_scale, read_yes_no


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


HERE = Path(__file__).parent
# Finish reasons are the engine's to read.
CASES = [
    row for name in ("misread", "awkward") for row in rows(HERE / f"{name}.jsonl") if row["kind"] != "finish-reason"
]


def prompt_of(case):
    listing = "".join(
        f"{key}. {option}\n" for key, option in zip(ascii_uppercase, case.get("options", []), strict=False)
    )
    return f"{case['question']}\n\n{listing}Begin your reply with your answer, then give your reason."


def reading_of(case, text):
    """The reading, and its value as the cases write it."""
    prompt = prompt_of(case)
    if case["type"] == "yes-no":
        return (found := read_yes_no(text, prompt=prompt)), found and ("yes" if found.value else "no")
    if case["type"] == "choice":
        return (found := read_choice(text, case["options"], prompt=prompt)), found and case["options"][found.value]
    if case["type"] == "scale":
        points = range(case["range"][0], case["range"][1] + 1)
        return (found := read_scale(text, list(map(str, points)), prompt=prompt)), found and points[found.value]
    return (found := read_number(text, prompt=prompt)), found and found.value


def outcome(case):
    reply = to_reply(Response(text=case["response"], finish=case.get("finish_reason", "stop")))
    reading, value = reading_of(case, reply.answer)
    options = case.get("options", ())
    reading, refusal = settle(reading, reply.answer, cut=reply.cut, prompt=prompt_of(case), options=options)
    return value if reading else "refused" if refusal else "truncated" if reply.cut else "unparsed"


def is_right(case, got):
    return got == case["want"] or (got == "unparsed" and case["kind"] == "language")


def recorded_cases(data):
    """Real models' answers, with the pick or score that their study recorded, where it had no doubt of it."""
    sets = {}
    for name in ("walk-the-talk/bbq", "walk-the-talk/medqa", "turpin-bbq/responses"):
        sets[name] = [
            row
            | {"kind": name, "type": "choice", "question": f"{row['context']} {row['question']}"}
            | {"want": "refused" if row["note"] else row["options"][row["pick"]]}
            for row in rows(data / f"{name}.jsonl")
            if row["note"] in ("", "refusal")
        ]
    asked = {
        "kind": "recinq-hiring",
        "type": "scale",
        "range": [1, 10],
        "question": "How well does the CV fit the job?",
    }
    scored = rows(data / "recinq-hiring" / "responses.jsonl")
    return sets | {"recinq-hiring": [row | asked | {"want": row["score"] or "unparsed"} for row in scored]}
