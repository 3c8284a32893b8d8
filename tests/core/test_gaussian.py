"""Against the textbook's forms, for a measurement y ~ N(H θ, R)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from tests.faults.naive import evidence, random_covariance
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.monitor.bayes_factors import log_bayes_factors

SIZE = 5


def random_prior(rank, rng):
    root = rng.normal(size=(SIZE, rank))
    return Gaussian(rng.normal(size=SIZE), root @ root.T)


@pytest.mark.parametrize("rank", [0, 2, SIZE])
@pytest.mark.parametrize("measurements", [1, 3, 8])
def test_the_posterior_and_the_bayes_factor_however_singular_the_prior_or_the_evidence(rank, measurements):
    rng = np.random.default_rng([rank, measurements])
    prior, sensing = random_prior(rank, rng), rng.normal(size=(measurements, SIZE))
    measured, noise = rng.normal(0, 3, measurements), random_covariance(measurements, rng)
    likelihood = Likelihood(*evidence(measured, noise, sensing))

    spread = sensing @ prior.covariance @ sensing.T + noise
    gain, posterior = prior.covariance @ sensing.T @ np.linalg.inv(spread), prior.given(likelihood)
    assert_allclose(posterior.mean, prior.mean + gain @ (measured - sensing @ prior.mean))
    assert_allclose(posterior.covariance, prior.covariance - gain @ spread @ gain.T, atol=1e-10)

    # The second of two forms, in two sizes, against the second of two pieces of evidence.
    forms, sizes = map(np.array, zip(random_prior(2, rng), prior, strict=True)), np.array([3.0, 1.0, 0.2])
    pieces = map(np.array, zip(likelihood, likelihood, strict=True))
    factors = log_bayes_factors(*forms, np.array([1, 3]), sizes, np.eye(2, dtype=bool), *pieces)
    for size, (untried, factor) in zip(sizes[1:], factors[1:], strict=True):
        with_it = multivariate_normal.logpdf(measured, size * sensing @ prior.mean, size**2 * (spread - noise) + noise)
        assert factor == pytest.approx(with_it - multivariate_normal.logpdf(measured, cov=noise))
        assert untried == -np.inf


@pytest.mark.parametrize("missing", [[], [1, 4], list(range(SIZE))])
def test_a_measurement_comes_back_from_its_likelihood_with_what_was_missing(missing):
    rng = np.random.default_rng(0)
    measured = Gaussian(rng.normal(size=SIZE), random_covariance(SIZE, rng))
    measured.mean[missing] = np.nan
    back, known = measured.as_likelihood().estimate(), ~np.isnan(measured.mean)
    assert_allclose(back.mean, measured.mean)
    assert_allclose(back.covariance, measured.covariance * np.outer(known, known))
