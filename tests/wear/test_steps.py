"""The wear filter's compiled steps, against the textbook's matrices."""

import numpy as np
import pytest

from turbotrend.core.gaussian import Gaussian
from turbotrend.wear.ageing import SETTLED_HOURS, Ageing, WearPlaces, advance_wear
from turbotrend.wear.flight_steps import PartSums, error_and_wear, observe_level, sizes_of, variation_of
from turbotrend.wear.kalman_steps import KalmanArrays

pytestmark = pytest.mark.parametrize("engines", [1, 2, 4])

LARGE = np.array([2.0, 3.0, 5.0])
PARTS, TRIALS = 6, 2
PLACES = WearPlaces(fouling=2, limit=3, decay=4, rate=5)  # after the offset and one term of the air


def random_covariance(rng, size):
    root = rng.normal(size=(size, size))
    return root @ root.T / size


def random_state(rng, signals):
    covariance = random_covariance(rng, PARTS * signals).reshape(PARTS, signals, PARTS, signals)
    return KalmanArrays(
        rng.normal(size=(PARTS, signals)), covariance, rng.normal(size=(PARTS, signals, TRIALS, signals))
    )


def as_matrices(state):
    size = state.mean.size
    return state.mean.flatten(), state.covariance.reshape(size, size).copy(), state.responses.reshape(size, -1).copy()


def lengths(shift, large=LARGE):
    return np.linalg.norm(np.nan_to_num(shift).reshape(-1, len(large)) / large, axis=1)


def test_hours_move_the_state_as_a_linear_system_with_process_noise(engines):
    rng, signals = np.random.default_rng(engines), engines * len(LARGE)
    state, hours, share, severest = random_state(rng, signals), 3.0, 0.05, (1.0, 1e3)
    in_gas_path = np.array([*LARGE[:2], np.inf])
    ageing = Ageing(60.0, *(random_covariance(rng, signals) for _ in range(5)), in_gas_path, 0.01, 0.02)
    mean, covariance, responses = as_matrices(state)
    of_fouling = lengths(state.mean[PLACES.limit], in_gas_path).min() / ageing.ordinary_limit
    of_decay = lengths(state.mean[PLACES.rate], in_gas_path).min() / ageing.ordinary_rate
    growth = (state.mean[PLACES.limit] - state.mean[PLACES.fouling]) / ageing.fouling_hours

    highest = advance_wear(state, PLACES, ageing, severest, hours, share)

    step = np.eye(PARTS)
    step[PLACES.fouling, [PLACES.fouling, PLACES.limit]] = 1 - share, share
    step[PLACES.decay, PLACES.rate] = hours
    step = np.kron(step, np.eye(signals))
    noises = {
        PLACES.fouling: share * ageing.fouling_hours * (of_fouling**2 * ageing.dust + np.outer(growth, growth)),
        PLACES.decay: hours * (ageing.signal_unevenness + of_decay**2 * ageing.part_unevenness),
        PLACES.limit: (of_fouling**2 * (1 + hours / SETTLED_HOURS) - 1) * ageing.limit_covariance,
        PLACES.rate: of_decay**2 * hours / SETTLED_HOURS * ageing.rate_covariance,
    }
    noise = sum(np.kron(np.diag(np.arange(PARTS) == part), each) for part, each in noises.items())
    assert highest == pytest.approx((of_fouling, 1e3))
    for found, expected in zip(
        as_matrices(state), (step @ mean, step @ covariance @ step.T + noise, step @ responses), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_level_with_a_missing_signal_is_taken_in_by_kalmans_update(engines):
    rng, signals = np.random.default_rng(engines), engines * len(LARGE)
    state, features, parts = random_state(rng, signals), np.array([1.0, -0.4]), np.eye(PARTS)
    wear = parts[PLACES.fouling] + parts[PLACES.decay]
    sums = PartSums(np.array([parts[0] + wear, parts[1]]), parts[:2].copy(), wear)
    level = Gaussian(np.append(np.nan, rng.normal(size=signals - 1)), random_covariance(rng, signals))
    mean, covariance, _ = as_matrices(state)

    observe_level(state, sums, level, features, np.zeros(signals), np.tile(LARGE, engines), np.ones(TRIALS))

    seen = np.kron(features @ sums.level, np.eye(signals))[1:]
    gain = covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + level.covariance[1:, 1:])
    np.testing.assert_allclose(as_matrices(state)[0], mean + gain @ (level.mean[1:] - seen @ mean), atol=1e-9)
    np.testing.assert_allclose(as_matrices(state)[1], covariance - gain @ seen @ covariance, atol=1e-9)
    expected = [features @ state.mean[:2], state.mean[PLACES.fouling] + state.mean[PLACES.decay]]
    np.testing.assert_allclose(error_and_wear(state.mean, sums, features), expected)


def test_a_shift_varies_along_itself_and_by_its_engines_size_in_any_channel(engines):
    shift = np.random.default_rng(engines).normal(size=engines * len(LARGE))
    astray = np.diag(np.outer(0.1 * lengths(shift), LARGE).ravel() ** 2)
    np.testing.assert_allclose(variation_of(shift, LARGE, 0.4, 0.1), 0.4**2 * np.outer(shift, shift) + astray)
    shift[0] = np.nan
    np.testing.assert_allclose(sizes_of(shift, LARGE), lengths(shift))
