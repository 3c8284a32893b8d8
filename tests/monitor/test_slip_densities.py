import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from turbotrend.core.gaussian import Gaussian
from turbotrend.monitor.slips import UNMAPPED_SIGMA, _is_near, _log_densities


def test_a_readings_density_is_that_of_what_was_mapped_times_a_broad_one_for_the_rest():
    random = np.random.default_rng(0)
    roots, means = random.normal(size=(4, 5, 8)), random.normal(size=(4, 5))
    covariances = roots @ roots.transpose(0, 2, 1)
    means[1, 0] = means[2, 2:4] = means[3, 1:] = np.nan
    for mean, covariance, found in zip(means, covariances, _log_densities(Gaussian(means, covariances)), strict=True):
        known = ~np.isnan(mean)
        mapped = multivariate_normal.logpdf(mean[known], cov=covariance[np.ix_(known, known)])
        assert found == pytest.approx(mapped + (~known).sum() * norm.logpdf(0, scale=UNMAPPED_SIGMA))


@pytest.mark.parametrize(
    ("mean", "typed", "correlation", "is_near"),
    [
        ([2, 2], [1, 1], 0.9, True),
        ([1, -1], [1, 1], 0.9, False),  # each is far from what the other says of it
        ([2.5, 2.5], [1, 1], 0, False),  # only together
        ([2, np.nan], [1, np.nan], 0.9, True),
        ([2, np.nan], [1, 1], 0.9, False),  # typed where the maps abstain
    ],
)
def test_which_readings_need_no_search(mean, typed, correlation, is_near):
    innovation = Gaussian(np.array(mean, float), np.array([[1.0, correlation], [correlation, 1]]))
    assert _is_near(innovation, np.array(typed, float)) == is_near
