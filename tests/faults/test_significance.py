import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.faults import naive
from turbotrend.core.matrices import find_score, information_of
from turbotrend.faults.scatter import covariance_of
from turbotrend.faults.significance import find_significance, tail_significance


@pytest.mark.parametrize("freedom", [12.0, 30.0, 3000.0])
@pytest.mark.parametrize("rank", [1, 3, 6])
@pytest.mark.parametrize("p", [1e-4, 1e-8])
def test_significance_is_the_log_of_the_f_tail(freedom, rank, p):
    distance = rank * stats.f.isf(p, rank, freedom)
    assert tail_significance(distance, rank, freedom) == pytest.approx(-np.log(p), abs=0.05)


def test_a_missing_signal_is_marginalised():
    covariance, measured = naive.random_covariance(4, np.random.default_rng(0)), np.array([1, np.nan, -2, 0.5])
    information, score = information_of(covariance, measured), np.empty(4)
    distance = find_score(information, measured, score)
    expected_score, expected_information = naive.evidence(measured, covariance)
    assert_allclose(information, expected_information)
    assert_allclose([*score, distance], [*expected_score, expected_score @ np.nan_to_num(measured)])


@pytest.mark.parametrize("engines", [1, 2, 4])
@pytest.mark.parametrize("novelty", [0.0, 2.0, 30.0])
def test_the_covariance_of_all_signals(engines, novelty):
    scatter = naive.random_scatter(3, np.random.default_rng(0))
    assert_allclose(covariance_of(scatter, engines, novelty), naive.covariance(scatter, engines, novelty))


@pytest.mark.parametrize("engines", [1, 2, 4])
@pytest.mark.parametrize("channels", [1, 5])
def test_each_place_has_the_significance_of_its_own_test(engines, channels):
    rng, signals, large = np.random.default_rng([engines, channels]), engines * channels, 0
    for _ in range(25):
        scatter = naive.random_scatter(channels, rng)
        own, shared = rng.normal(0, 10, signals) * (rng.random(signals) < 0.4), rng.normal(0, 15, channels)
        shift = own + np.tile(shared, engines) * rng.integers(2) + rng.normal(size=signals)
        shift[rng.random(signals) < 0.2] = np.nan
        evidence, found = naive.evidence(shift, naive.covariance(scatter, engines)), np.empty(engines + 1)
        expected = naive.significance(*evidence, scatter)
        find_significance(*evidence, scatter, found)
        # The tail's series is close only where a threshold can lie.
        assert_allclose(np.maximum(found, 6), np.maximum(expected, 6), atol=0.15)
        large += (expected > 6).sum()
    assert large >= 5
