import numpy as np

from tests.faults.naive import random_covariance
from turbotrend.core.gaussian import Gaussian
from turbotrend.wear.bleed import without_bleed


def test_the_noise_that_is_left_is_a_covariance_whatever_else_goes_with_the_bleed():
    rng, bleed = np.random.default_rng(0), np.array([1.5, 1.5, -0.9, 0.0, 0.0])
    for _ in range(20):
        moved = bleed + rng.normal(0, 0.5, 5) * (bleed == 0)  # the oil, too, feels the cold
        level = Gaussian(rng.normal(0, 0.2, 5) - 0.75 * moved, np.outer(moved, moved) + random_covariance(5, rng) / 20)
        left = without_bleed(level, Gaussian(np.zeros(5), np.eye(5) / 100), bleed, np.ones(5)).covariance
        assert np.linalg.eigvalsh(left).min() > 0
        assert left[0, 0] < level.covariance[0, 0] / 2
