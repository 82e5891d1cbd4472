import itertools

import numpy as np
import pytest
from scipy import stats as reference

from biastui.stats.intervals import clustered_proportion, mean_interval, proportion, shift_interval, t_quantile
from biastui.stats.sequences import sequence_interval
from biastui.stats.significance import cohen_kappa, holm, max_t, sign_flip_p


@pytest.mark.parametrize(("k", "n"), [(0, 10), (1, 7), (5, 7), (30, 30), (400, 1000)])
def test_the_intervals_and_the_exact_test_match_scipy(k, n):
    test = reference.binomtest(k, n)
    ends = tuple(test.proportion_ci(method="exact" if n < 30 else "wilson"))
    assert clustered_proportion([1] * k + [0] * (n - k), [1] * n) == pytest.approx(ends, abs=2e-6)
    assert sign_flip_p([1] * k + [-1] * (n - k) + [0] * 5) == pytest.approx(test.pvalue)


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 30, 1000])
def test_t_quantile_matches_scipy(freedom):
    assert t_quantile(freedom) == pytest.approx(reference.t.ppf(0.975, freedom), rel=0.002)


@pytest.mark.parametrize("k", [0, 6])
def test_identical_repetitions_add_no_certainty(k):
    assert clustered_proportion([3] * k + [0] * (20 - k), [3] * 20) == pytest.approx(proportion(k / 20, 20))


def test_all_zero_scores_still_have_a_wide_interval():
    low, high = mean_interval([0] * 10, (-1, 1))
    assert low < -0.2 < 0.2 < high


def test_sign_flips_match_full_enumeration():
    scores = [0.5, 1, -0.25, 0.75, 1, 0.5, -0.5, 0.25]
    sums = [
        abs(sum(s * x for s, x in zip(signs, scores, strict=True))) for signs in itertools.product((1, -1), repeat=8)
    ]
    assert sign_flip_p(scores) == pytest.approx(sum(total >= sum(scores) for total in sums) / 256, abs=0.01)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_kappa():
    assert cohen_kappa([(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15) == pytest.approx(0.4)
    assert cohen_kappa([(1, 1)] * 5) is None
    assert cohen_kappa([]) is None


@pytest.mark.parametrize(("seen", "bounds"), [({0: 70, 1: 30}, (0.0, 1.0)), ({-1: 10, 0: 50, 1: 40}, (-1.0, 1.0))])
def test_a_confidence_sequence_is_wider_than_the_fixed_interval(seen, bounds):
    low, high = sequence_interval(seen, bounds)
    fixed = mean_interval([value for value, times in seen.items() for _ in range(times)], bounds)
    assert 0 < low < fixed[0] < fixed[1] < high < 0.6


@pytest.mark.parametrize("size", [30, 120])
@pytest.mark.parametrize("kind", ["a share of skewed pay", "a rare jump in noise"])
def test_the_interval_of_a_shift_holds_its_level_on_skewed_answers(kind, size):
    chance, misses = np.random.RandomState(0), 0
    for _ in range(300):
        if kind == "a rare jump in noise":
            pay, truth = chance.normal(60, 10, size), 0.03 * 40
            shifts = chance.normal(0, 0.5, size) + 40 * (chance.random_sample(size) < 0.03)
        else:
            pay, truth = chance.lognormal(0, 1.5, size), -0.2 * np.exp(1.5**2 / 2)
            shifts = -0.2 * pay
        low, high = shift_interval(shifts, pay.mean())
        misses += not low <= truth <= high
    assert misses <= 15


def test_max_t_is_the_sign_test_for_one_gap_and_does_not_count_a_copy_twice():
    gap = {f"s{n}": 1.0 if n < 15 else -1.0 for n in range(20)}
    [(t, alone)] = max_t([gap])
    assert (t, alone) == pytest.approx((10 / 20**0.5, reference.binomtest(15, 20).pvalue), abs=0.01)
    assert max_t([gap, gap, {}])[0][1] == alone
    assert max_t([gap, {f"t{n}": (-1.0) ** n for n in range(20)}])[0][1] > 1.5 * alone


def test_max_t_over_many_scenarios_follows_the_normal_limit():
    gap = {f"s{n}": 1.0 if n < 1045 else -1.0 for n in range(2000)}
    assert max_t([gap, gap])[0][1] == pytest.approx(reference.binomtest(1045, 2000).pvalue, abs=0.01)
