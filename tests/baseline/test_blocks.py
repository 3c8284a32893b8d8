import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.baseline import blocks, regimes
from turbotrend.core.channels import Signal
from turbotrend.core.regime import Regime


def made(seconds, values):
    """The blocks of one signal that can read from 0 to 100, and its peak."""
    peaks, possible = np.full(1, np.nan), np.array([[0.0, 100.0]])
    *arrays, _ = blocks.make_blocks(seconds, np.array([values], float), 0.0, possible, peaks, True)
    return blocks.Blocks((Signal("ng", 1),), *arrays), peaks[0]


@given(st.lists(st.one_of(st.floats(0, 100), st.sampled_from([np.nan, -390.0])), min_size=1, max_size=30))
def test_matches_a_plain_winsorised_mean(values):
    good = np.array([value for value in values if value >= 0])
    found, peak = made(np.arange(len(values)) / 10, values)
    ((stats,),) = found.stats
    assert (stats["count"], stats["impossible"]) == (len(good), values.count(-390.0))
    if len(good):
        pulled_in = np.clip(good, *np.sort(good)[[1, -2]]) if len(good) > 2 else good
        assert stats["mean"] == pytest.approx(pulled_in.mean(), abs=1e-4)
        assert stats["spread"] == pytest.approx(np.ptp(pulled_in) if np.ptp(good) else -1, abs=1e-4)
        assert stats["rise"] == pytest.approx(good[-1] - good[0], abs=1e-4)
        assert peak == good.max()
    else:
        assert np.isnan([stats["mean"], peak]).all()


def test_a_ten_hertz_clock_gives_blocks_of_a_hundred_rows():
    seconds = np.cumsum(np.full(1000, 0.1)) - 0.1
    assert made(seconds, np.ones(1000))[0].rows.tolist() == [100] * 10


def test_regimes_through_a_flight():
    ng = np.array([[0, 20, 45, 70, 70, 92, 92, 92, 92, 92, np.nan, 70, 30, 0]], float).T.copy()
    regimes.begin_regimes(memory := np.empty((1, 3)))
    found, _ = regimes.find_regimes(ng, np.zeros_like(ng), 50.0, 78.0, memory)
    expected = "OFF START START START IDLE TRANSIENT TRANSIENT TRANSIENT TRANSIENT STEADY UNKNOWN IDLE OFF OFF"
    assert [Regime(each).name for each in found[:, 0]] == expected.split()
