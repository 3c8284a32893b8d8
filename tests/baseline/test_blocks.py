import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.baseline import blocks, regimes
from turbotrend.core.channels import Signal
from turbotrend.core.regime import Regime


def one_block(values):
    row = np.array([values], float)
    edges, possible = np.array([0, len(values)]), np.array([[0.0, 100.0]])
    return blocks.summarise((Signal("ng", 1),), np.arange(len(values), dtype=float), row, edges, possible).stats[0, 0]


@given(st.lists(st.one_of(st.floats(0, 100), st.sampled_from([np.nan, -390.0])), min_size=1, max_size=30))
def test_matches_a_plain_winsorised_mean(values):
    good = np.array([value for value in values if value >= 0])
    stats = one_block(values)
    assert (stats[blocks.COUNT], stats[blocks.IMPOSSIBLE]) == (len(good), values.count(-390.0))
    if len(good):
        pulled_in = np.clip(good, *np.sort(good)[[1, -2]]) if len(good) > 2 else good
        assert stats[blocks.MEAN] == pytest.approx(pulled_in.mean(), abs=1e-4)
        assert stats[blocks.SPREAD] == pytest.approx(np.ptp(pulled_in) if np.ptp(good) else -1, abs=1e-4)
        assert stats[blocks.RISE] == pytest.approx(good[-1] - good[0], abs=1e-4)
    else:
        assert np.isnan(stats[blocks.MEAN])


def test_a_ten_hertz_clock_gives_blocks_of_a_hundred_rows():
    seconds = np.cumsum(np.full(1000, 0.1)) - 0.1
    assert blocks.block_starts(seconds, 0.0).tolist() == list(range(0, 1000, 100))


def test_regimes_through_a_flight():
    ng = np.array([[0, 20, 45, 70, 70, 92, 92, 92, 92, 92, np.nan, 70, 30, 0]], float).T.copy()
    found, _ = regimes.find_regimes(ng, np.zeros_like(ng), 50.0, 78.0, regimes.fresh_memory(1))
    expected = "OFF START START START IDLE TRANSIENT TRANSIENT TRANSIENT TRANSIENT STEADY UNKNOWN IDLE OFF OFF"
    assert [Regime(each).name for each in found[:, 0]] == expected.split()
