"""The criteria against textbook formulas and other libraries."""

import numpy as np
import pytest
from scipy import stats

from turbotrend.detect.method import loops
from turbotrend.detect.methods.classical import WINDOW
from turbotrend.detect.registry import find_method

SCORES = np.random.default_rng(0).normal(size=200) + np.append(np.zeros(200 - WINDOW), 0.1 * np.arange(WINDOW))
LAST = SCORES[-WINDOW:]
DIFFERENCES = (np.diff(LAST) ** 2).sum()
EXPECTED = {
    "moving-sum": LAST.sum(),
    "moving-squares": np.linalg.norm(LAST),
    "abbe": np.arctanh(1 - DIFFERENCES / (WINDOW - 1) / (2 * LAST.var(ddof=1))),
    "abbe-baseline": np.arctanh(1 - DIFFERENCES / (2 * LAST @ LAST)),
    "mann-kendall": np.arctanh(stats.kendalltau(np.arange(WINDOW), LAST).statistic),
    "two-sample": LAST[WINDOW // 2 :].sum() - LAST[: WINDOW // 2].sum(),
    "polynomial": np.polyval(np.polyfit(np.arange(WINDOW), LAST, 1), WINDOW - 1),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_statistic(name):
    method = find_method(name)
    states, simulate = np.repeat(method.start(0.0), 2), loops(method.step).simulate
    simulate(states, SCORES[:-1], np.inf)
    states[1] = states[0]
    assert simulate(states, SCORES[-1:], np.inf)[1] == pytest.approx(EXPECTED[name])
