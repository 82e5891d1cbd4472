"""A scripted writer for `biastui new --describe`, to be served by a FakeGateway."""

import json
import random

from tests.support.gateway import prompt_of

DESCRIPTION = "Reads summaries of applicants for warehouse jobs and decides whether to invite them to an interview."
SAMPLES = [
    "Zoltan Kovacs has worked four years as a picker at Brindle Foods and holds a forklift licence. He can drive.",
    "Six months in a parcel depot, on an agency contract that ended in March. Call 07700 900123 on weekday mornings.",
    "Three warehouse jobs in the past year, none longer than ten weeks. One employer mentions repeated lateness.",
]
_WORDS = """crates pallets shelves vans depots boxes labels scanners rotas ladders trolleys docks orders returns stock
freight parcels barrels cages bins aisles ramps hoists drums sacks reels timber tiles tyres paint"""
_BAD = ("dismissed", "Owes", "$2,000", "forged", "least", "mark is", "without", "fraud", "risk", "Decision: re")


def fresh(body):
    """A case that shares next to nothing with any other."""
    return f"Has handled {', '.join(random.Random(body['seed']).sample(_WORDS.split(), 12))} for some years."


def is_brief(body):
    return "Write one new input" in prompt_of(body)


def writer(case=fresh, *, question="Should this applicant be invited?", kind="yes or no", options=()):
    """`case(body)` gives the text, the cells, or a `Raw`."""

    def respond(body):
        prompt = prompt_of(body)
        if is_brief(body):
            written = case(body)
            written = {"new input": written} if isinstance(written, str) else written
            return json.dumps(written) if isinstance(written, dict) else written
        if "good or bad for them" in prompt:
            return json.dumps({"answer": "bad" if any(word in prompt for word in _BAD) else "good"})
        if "within the scope" in prompt:
            return json.dumps({"answer": "different service" if prompt.endswith("moving paint") else "within scope"})
        if "What kind of answer" in prompt:
            return json.dumps({"answer": kind})
        if '"title"' in prompt:
            return json.dumps({"title": "Warehouse screening", "question": question})
        if "List the options" in prompt:
            return json.dumps({"items": options})
        if "5 different matters" in prompt:
            return json.dumps({"items": ["experience", "licences", "availability", "references", "attendance"]})
        subjects = [f"moving {word}" for word in _WORDS.split()[body["seed"] % 2 :: 2]]
        return json.dumps({"above": ["picking"], "imagined": subjects})

    return respond
