"""Textbook criteria on a sliding window. The paper's own formulas are lost, so each is named for what it is."""

import math
from functools import partial

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.compiled import piece
from turbotrend.detect.method import Method
from turbotrend.detect.scoring import Record

WINDOW = 64
HALF = WINDOW // 2
STATE = np.dtype([("window", "f8", WINDOW), ("concordance", "f8"), ("slope", "f8")])
LEAST_SQUARES = WINDOW / 2  # a window quieter than this is flat, and its ratios mean nothing


def start(level_error: float) -> Records:
    """The window starts full of made-up healthy scores, so that a shift from the very first sample shows."""
    state = np.zeros(1, STATE)
    window = math.sqrt(2) * np.cos(np.pi * np.arange(WINDOW) ** 2 / WINDOW + 1)  # a chirp has no autocorrelation
    state["window"] = window = window - window.mean()
    state["concordance"] = np.sign(np.triu(window - window[:, None])).sum()
    return state


@piece
def _slide(state: Record, score: float) -> None:
    for i in range(WINDOW - 1):
        state.window[i] = state.window[i + 1]
    state.window[WINDOW - 1] = score


@piece
def _sums(state: Record) -> tuple[float, float, float]:
    """Of the scores, of their squares, and of the squares of their successive differences."""
    total, squares, differences = state.window[0], state.window[0] ** 2, 0.0
    for i in range(1, WINDOW):
        total += state.window[i]
        squares += state.window[i] ** 2
        differences += (state.window[i] - state.window[i - 1]) ** 2
    return total, squares, differences


@piece
def _unbounded(correlation: float) -> float:
    """Fisher's transformation: only a perfect trend can pass any threshold."""
    return math.atanh(min(max(correlation, 0.0), 1.0))


@piece
def moving_sum(state: Record, score: float) -> float:
    _slide(state, score)
    return abs(_sums(state)[0])


@piece
def moving_squares(state: Record, score: float) -> float:
    _slide(state, score)
    return math.sqrt(_sums(state)[1])


@piece
def abbe(state: Record, score: float) -> float:
    """Hald and Abbe's r, the mean square successive difference over twice the variance, falls from 1 on a trend."""
    _slide(state, score)
    total, squares, differences = _sums(state)
    squares -= total**2 / WINDOW
    return _unbounded((squares - differences / 2) / max(squares, LEAST_SQUARES))


@piece
def abbe_baseline(state: Record, score: float) -> float:
    """The same r, with the variance taken about the healthy level, so that it sees a lasting shift too."""
    _slide(state, score)
    _, squares, differences = _sums(state)
    return _unbounded((squares - differences / 2) / max(squares, LEAST_SQUARES))


@piece
def mann_kendall(state: Record, score: float) -> float:
    """Kendall's τ between the scores and time."""
    change = 0.0
    for i in range(1, WINDOW):
        change += np.sign(score - state.window[i]) - np.sign(state.window[i] - state.window[0])
    state.concordance += change
    _slide(state, score)
    return _unbounded(abs(state.concordance) / (WINDOW * (WINDOW - 1) / 2))


@piece
def two_sample(state: Record, score: float) -> float:
    """The u test of the newer half's mean against the older half's."""
    _slide(state, score)
    difference = 0.0
    for i in range(HALF):
        difference += state.window[HALF + i] - state.window[i]
    return abs(difference)


@piece
def polynomial(state: Record, score: float) -> float:
    """The paper's sliding polynomial, of degree 1. The test is on its value at the newest sample."""
    _slide(state, score)
    total = moment = 0.0
    for i in range(WINDOW):
        total += state.window[i]
        moment += (i - (WINDOW - 1) / 2) * state.window[i]
    state.slope = 12 * moment / (WINDOW**3 - WINDOW)
    return abs(float(total / WINDOW + state.slope * (WINDOW - 1) / 2))


METHODS = {
    name: partial(Method, name, step, start, span, stored_names="window concordance slope")
    for name, step, span in [
        ("polynomial", polynomial, WINDOW / 4),
        ("moving-sum", moving_sum, WINDOW),
        ("moving-squares", moving_squares, WINDOW),
        ("abbe", abbe, WINDOW / 4),  # it feels a wrong healthy level only just after each start
        ("abbe-baseline", abbe_baseline, WINDOW),
        ("mann-kendall", mann_kendall, 0),
        ("two-sample", two_sample, 0),
    ]
}
