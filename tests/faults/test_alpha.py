import numpy as np
import pytest
from numpy.testing import assert_allclose

from turbotrend.faults.alpha import ACROSS_SLOPE_UNIT, ALPHA_SAMPLES, OWN, SHARED, AlphaSeries, standardise, take_sample
from turbotrend.faults.alpha_detector import monitors_committee
from turbotrend.faults.scatter import Scatter
from turbotrend.networks.jordan.bank import FilterBank

CHANNELS = 2
SCATTER = Scatter(np.eye(CHANNELS), np.eye(CHANNELS), np.full(3, 100.0), np.full(3, 100.0))


@pytest.mark.parametrize(("engines", "missing"), [(1, []), (2, []), (2, [0]), (3, [2]), (4, [1, 3, 5, 7])])
def test_the_series_are_independent_and_hold_all_that_was_measured(engines, missing):
    size = engines * CHANNELS
    root = np.random.default_rng(0).normal(size=(size, size))
    covariance, units = root @ root.T + np.eye(size), np.eye(size)
    units[:, missing] = np.nan
    mixing = np.array([standardise(unit, covariance, CHANNELS) for unit in units]).T
    mixing = mixing[~np.isnan(mixing).any(axis=1)]
    assert_allclose(mixing @ covariance @ mixing.T, np.eye(size - len(missing)), atol=1e-12)


def test_what_siblings_share_is_in_no_difference():
    assert_allclose(standardise(np.tile([3.0, -1.0], 3), np.eye(6), CHANNELS)[:4], 0, atol=1e-12)


@pytest.mark.parametrize(("ramped", "kind"), [(1, OWN), (2, SHARED)])
def test_alpha_is_the_forgetting_mean_of_the_committees_squared_slope(ramped, kind):
    samples = np.random.default_rng(1).normal(size=(40, 4))
    samples[:, ramped] += 0.3 * np.arange(40)
    bank, found = FilterBank.of(monitors_committee(), 4), np.empty(2)
    series = AlphaSeries.at_rest(bank, 4)
    for sample in samples:
        take_sample(bank, series, sample, ACROSS_SLOPE_UNIT, SCATTER, found)
    weights = (1 - 1 / ALPHA_SAMPLES) ** np.arange(40)[::-1] / ALPHA_SAMPLES
    assert_allclose(series.alpha, [weights @ monitors_committee().filter(each)[1] ** 2 for each in samples.T])
    assert found[kind] > 20 and found[1 - kind] < 5
