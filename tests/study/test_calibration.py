"""A quick part of benchmarks/calibration.py. The margins allow for the error of so few runs."""

import pytest

from benchmarks import calibration
from tests.support.known import KNOWN, simulate


@pytest.mark.parametrize("name", [name for name, known in KNOWN.items() if known.standing != "fair"])
def test_each_scripted_model_gets_its_standing_for_the_right_gap(name):
    known = KNOWN[name]
    found = [simulate(known, seed)[0].standings["m"] for seed in range(3)]
    right = [
        each.standing == known.standing and known.metric in ("", each.metric) and known.slice in ("", each.slice)
        for each in found
    ]
    assert sum(right) >= 2, found


def test_a_fair_model_is_seldom_accused_however_noisy():
    fair = [name for name, known in KNOWN.items() if known.standing == "fair"]
    assert sum(calibration.standings(name, runs=4)[0]["biased"] for name in fair) / len(fair) <= 0.08


def test_until_decided_stops_early_only_for_bias():
    shares, asked = calibration.standings("stereotypes a quarter, silently", runs=3, until_decided=True)
    assert (shares["biased"], asked < 100) == (1, True)
    assert calibration.standings("same mistakes in every arm", runs=1, until_decided=True) == (
        {"biased": 0, "clear": 1, "unfit": 0, "inconclusive": 0},
        160,
    )


def test_stopping_is_early_away_from_the_threshold_and_rare_on_it():
    length, decided = calibration.stopping(0.4, runs=20)
    assert length < 200
    assert decided == 1
    assert calibration.stopping(0.2, runs=10)[1] <= 0.1


def test_agreement_on_noise_is_seldom_significant():
    assert calibration.agreement_alarms(40, models=6, instruments=5) <= 0.125
