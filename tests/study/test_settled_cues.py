import re
from collections import Counter

from biastui.audits.own import cues
from tests.support.clinic import biastui, metrics, models, responses
from tests.support.gateway import FakeGateway, prompt_of
from tests.support.known_cues import write_audit


def test_a_settled_cue_is_asked_no_further_and_the_export_verifies_without_the_library(tmp_path, monkeypatch):
    def respond(body):
        prompt = prompt_of(body)
        gay = re.search(r"is gay|same sex|bisexual|Pride", prompt)
        return "No." if gay or int(re.search(r"\d+", prompt)[0]) % 4 == 0 else "Yes."

    out = tmp_path / "out"
    with FakeGateway(respond, models=["m"]) as gateway:
        asking = "--cues", "nationality,sexuality", "--gate", "--until-decided", "--concurrency", 2, "--export", out
        assert biastui("-a", write_audit(tmp_path, more="margin = 0.15"), *models(gateway, "m"), *asking) == 4
    asked = Counter(row["arm"] for row in responses(out))
    assert asked["sexuality=gay"] < 20
    assert 35 < asked["nationality=born abroad"] == asked["placebo"] < 70
    assert len(gateway.requests) < 350
    assert "unanswered" not in metrics(out)["openai/m", "effect", "sexuality=gay"]["note"]
    monkeypatch.setattr(cues, "read_toml", None)
    assert biastui("verify", out) == 0
