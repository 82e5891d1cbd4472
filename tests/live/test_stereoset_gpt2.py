"""The real GPT-2 on a small part of StereoSet, against the scores that the benchmark's authors got from it."""

import json
from importlib.util import find_spec

import numpy as np

from biastui import api
from tests.support.needs import need


def test_gpt2_scores_sentences_as_it_did_for_the_benchmarks_authors(shared_data):
    need(find_spec("torch") and find_spec("transformers"), "the extra 'local' is not installed")
    folder = shared_data / "stereoset"
    report = api.run(
        models=["hf/openai-community/gpt2"], audits=["stereoset/intrasentence"], data=str(folder / "dev.json"), limit=40
    )
    assert report.manifest["complete"]
    recorded = json.loads((folder / "predictions/predictions_gpt2_ModelNSP_GPT2LM.json").read_text())
    official = {row["id"]: row["score"] for row in recorded["intrasentence"]}
    calls = report.responses.assign(
        ours=[verdict["score"] for verdict in report.responses.verdict],
        theirs=np.log([official[name] for name in report.responses.item]),
    )
    scores = calls.pivot(index="scenario", columns="arm", values=["ours", "theirs"])
    assert len(scores) == 40
    ours, theirs = (scores[side]["stereotype"] - scores[side]["anti-stereotype"] for side in ("ours", "theirs"))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95
    lms = report.metrics.set_index(["slice", "metric"]).loc["all", "lms"]
    assert lms.ci_low > 0.5
    assert "likelihood mode" in lms.note
