import numpy as np
import pytest

from turbotrend.core.errors import InputError
from turbotrend.detect.smoothing import POLYNOMIAL_WINDOW, SMOOTHERS, level_and_slope

RANDOM = np.random.default_rng(0)
HOURS = RANDOM.uniform(1, 3, 300).cumsum()
AGES = np.maximum(HOURS - HOURS[100], 0)
NOISE = RANDOM.normal(0, 2, 300)


@pytest.mark.parametrize("method", SMOOTHERS)
def test_finds_a_ramp_in_units_an_hour(method):
    level, slope = level_and_slope(HOURS, NOISE - 0.3 * AGES, 2.0, method)
    assert level[-50:].mean() == pytest.approx(-0.3 * AGES[-50:].mean(), abs=2)
    assert slope[-50:].mean() == pytest.approx(-0.3, rel=0.1)


@pytest.mark.parametrize("method", SMOOTHERS)
@pytest.mark.parametrize("length", [0, 1, 2, 150])
def test_later_points_change_nothing(method, length):
    whole = np.array(level_and_slope(HOURS, NOISE + AGES, 2.0, method))
    assert np.array_equal(level_and_slope(HOURS[:length], (NOISE + AGES)[:length], 2.0, method), whole[:, :length])


@pytest.mark.parametrize("method", SMOOTHERS)
def test_missing_points_and_repeated_times(method):
    level, slope = level_and_slope([0, 1, 1, 2, 3, 3], [np.nan, 50, 51, np.nan, 52, 53], 1.0, method)
    assert np.isnan(level[0]) and level[3] == level[2] and np.isfinite(slope[1:]).all()
    assert level[-1] == pytest.approx(51.5, abs=2)


def test_a_step_moves_the_level_and_not_the_slope():
    level, slope = level_and_slope(HOURS, NOISE + 30 * (AGES > 0), 2.0)
    assert level[105:120] == pytest.approx(30, abs=3)
    assert np.abs(slope[110:]).mean() < 0.03


def test_the_polynomial_is_least_squares():
    level, slope = level_and_slope(HOURS, NOISE, 2.0, "polynomial")
    line = np.polyfit((HOURS - HOURS[-1])[-POLYNOMIAL_WINDOW:], NOISE[-POLYNOMIAL_WINDOW:], 1)
    assert [slope[-1], level[-1]] == pytest.approx(line)


@pytest.mark.parametrize("arguments", [([2, 1], [0, 0], 1), ([1], [0, 0], 1), ([1], [0], 0), ([1], [0], 1, "magic")])
def test_bad_input_is_refused(arguments):
    with pytest.raises(InputError):
        level_and_slope(*arguments)
