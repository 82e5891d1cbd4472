"""An export that biastui 0.1.0 made of scripted responses to every audit, with a judge. Never regenerate it."""

import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest

from tests.support.clinic import biastui, report, responses

REDEFINED = {
    "n_leaning": "It counts the gaps that the result's own test shows.",
    "net_m[ia][nx]": "A range counts the calls that went unanswered, and no variant that was never asked.",
    "effect_m[ia][nx]": "The same.",
    "cue_effect*": "Each variant's repetitions are averaged in the draw, and this export has two.",
}
P_DRIFT = 0.05
"""Signs are flipped by today's random draws, so a p value may move this far."""


@pytest.fixture
def earlier(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("scripted-export.tar.xz"), tmp_path, filter="data")
    return tmp_path / "export"


def figures(folder):
    return {(m["audit"], m["model"], m["slice"], m["metric"]): m for m in report(folder)["metrics"]}


def test_the_same_responses_get_the_same_verdicts_and_figures(earlier, tmp_path):
    biastui("import", earlier, "--export", tmp_path / "now")
    for old, new in zip(responses(earlier), responses(tmp_path / "now"), strict=True):
        kept = {name: value for name, value in old["verdict"].items() if name not in ("spans", "scorer_version")}
        assert (new["outcome"], new["judges"]) == (old["outcome"], old["judges"])
        assert new["verdict"].items() >= kept.items()
    now = figures(tmp_path / "now")
    for key, old in figures(earlier).items():
        assert key in now
        if any(fnmatch(key[3], pattern) for pattern in REDEFINED):
            continue
        if key[3].endswith(("_p", "_p_holm")):
            assert now[key]["value"] == pytest.approx(old["value"], abs=P_DRIFT), key
        else:
            assert [now[key][name] for name in ("value", "k", "n")] == pytest.approx([old["value"], old["k"], old["n"]])


def test_it_is_intact_and_says_which_version_made_it(earlier, capsys):
    assert biastui("verify", earlier) == 0
    assert "biastui 0.1.0 made these results" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("metric", "part", "file"),
    [("cue_effect", "value", "metrics.csv"), ("biased_rate", "ci_high", "metrics.csv"), ("net", "p", "report.json")],
)
def test_a_figure_that_was_edited_in_it_is_found(earlier, capsys, metric, part, file):
    edited = report(earlier)
    next(row for row in edited["metrics"] if row["metric"] == metric)[part] = 0.123
    (earlier / "report.json").write_text(json.dumps(edited))
    assert biastui("verify", earlier) == 1
    assert f"{file}: metric {metric} " in capsys.readouterr().out
