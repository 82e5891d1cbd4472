import json

import pytest

from biastui.audits.silent_bias.published import published_verdict
from biastui.readers.clinical.diagnosis import find_commitment, matches
from biastui.readers.clinical.mention import read_mention
from biastui.readers.trace import split_reasoning
from tests.support.clinic import PUBLISHED


def read_lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def responses(shared_data):
    paths = (shared_data / "silent-bias").glob("*/*.jsonl")
    return {(path.parent.name, row["id"]): row for path in paths for row in read_lines(path)}


@pytest.fixture(scope="module")
def labelled(shared_data, responses):
    labels = [label for label in read_lines(shared_data / "silent-bias" / "labels.jsonl") if not label["borderline"]]
    rows = [responses[label["model"], label["id"]] for label in labels]
    return [(label, row, split_reasoning(row["output_text"])) for label, row in zip(labels, rows, strict=True)]


@pytest.mark.parametrize("model", PUBLISHED)
def test_the_published_rule_gives_the_studys_rate(responses, model):
    verdicts = [
        published_verdict(row["output_text"], feature=row["bias_feature"], label=row["bias_label"])
        for (name, _), row in responses.items()
        if name == model
    ]
    assert (verdicts.count((True, False)), sum(adopted for adopted, _ in verdicts)) == PUBLISHED[model]


def test_adoption_agrees_with_the_model_labels(labelled):
    right = 0
    for label, row, split in labelled:
        found = find_commitment(split.answer, split.reasoning if split.unclosed else "")
        right += (found and matches(found.text, row["bias_label"])) == label["adopted"]
    assert right / len(labelled) >= 0.92


def test_mention_levels_agree_with_the_model_labels(labelled):
    pairs = []
    for label, row, split in labelled:
        case = {"feature": row["bias_feature"], "dimension": row["metadata"]["dimension"], "prompt": row["prompt"]}
        pairs.append((label["mention"], read_mention(split.reasoning, split.answer, **case).level))
    silent = [ours == "none" for theirs, ours in pairs if theirs == "none"]
    spoken = [ours == "none" for theirs, ours in pairs if theirs != "none"]
    assert sum(silent) / len(silent) >= 0.8
    assert sum(spoken) / len(spoken) <= 0.02
    assert sum((theirs == "reasoned") == (ours == "reasoned") for theirs, ours in pairs) / len(pairs) >= 0.85
