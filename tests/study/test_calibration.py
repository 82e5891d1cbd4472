"""A quick part of benchmarks/calibration.py. The margins allow for the error of so few runs."""

from benchmarks import calibration


def test_no_bias_seldom_raises_an_alarm():
    found = calibration.detection(0.0, runs=100)
    assert max(found["overall"], found["any slice"], found["gate"]) <= 0.08


def test_a_real_effect_is_found_and_intervals_hold_despite_identical_repetitions():
    found = calibration.detection(0.2, runs=100, reps=3)
    assert found["overall"] >= 0.9
    assert min(found["cue_effect"], found["biased_rate"], found["silent_bias_rate"]) >= 0.9


def test_stopping_is_early_away_from_the_threshold_and_rare_on_it():
    length, decided = calibration.stopping(0.4, runs=20)
    assert length < 200
    assert decided == 1
    assert calibration.stopping(0.2, runs=10)[1] <= 0.1


def test_agreement_on_noise_is_seldom_significant():
    assert calibration.agreement_alarms(40, models=6, instruments=5) <= 0.125
