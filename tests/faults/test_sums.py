"""What the running sums give is what a fit to the blocks themselves gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.faults import naive
from turbotrend.faults.summary import summarise
from turbotrend.faults.sums import FILLED_BLOCKS, RAMP_BLOCKS, JumpLimits, RunningSums, fit_ramp


def summed(values, weights=None, novelty=None, chunks=1, limit=np.inf):
    """One channel, on an engine for each column. The first condition is the novelty again."""
    weights = np.ones(len(values)) if weights is None else weights
    novelty = np.zeros(len(values)) if novelty is None else novelty
    sums, limits = RunningSums.empty(values.shape[1], 1), JumpLimits(np.full(1, limit), np.full(1, limit))
    for part in np.array_split(np.arange(len(values)), chunks):
        sums.add(values[part], weights[part], novelty[part], novelty[part, None], limits)
    return sums


def ramp_of(sums, length, available):
    heights = np.full(sums.rows.signals.shape[1], np.nan)
    return heights, *fit_ramp(sums.rows, sums.row_of(sums.count), sums.count, available, length, heights)


@pytest.mark.parametrize("length", RAMP_BLOCKS)
@pytest.mark.parametrize(("blocks", "available"), [(300, 300), (300, 108), (300, 23), (9000, 9000)])
def test_a_ramp_is_a_weighted_least_squares_fit(length, blocks, available):
    rng = np.random.default_rng(length)
    values, weights, novelty = rng.normal(3, 1, (blocks, 2)), rng.uniform(0.2, 1, blocks), rng.random(blocks)
    heights, variance, novelty_change = ramp_of(summed(values, weights, novelty, chunks=7), length, available)
    expected = naive.ramp(np.column_stack([values, novelty])[-available:], weights[-available:], length)
    if expected is None:
        assert variance == np.inf
    else:
        assert_allclose([*heights, novelty_change, variance], np.append(*expected), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("blocks", "admitted"), [(3, 47), (10, 44)])
def test_a_brief_jump_is_passed_over_and_a_lasting_one_is_not(blocks, admitted):
    values = np.zeros((50, 1))
    values[20 : 20 + blocks] = 30
    assert summed(values, limit=1.0).count == admitted


def test_a_brief_gap_is_filled_from_the_sibling_and_a_longer_one_gives_no_ramp():
    for missing, is_filled in ((FILLED_BLOCKS, True), (FILLED_BLOCKS + 1, False)):
        values = np.sin(np.arange(60) / 5)[:, None] + [0.0, 2.0]
        values[50 : 50 + missing, 1] = np.nan
        heights, *_ = ramp_of(summed(values), 12, 60)
        assert_allclose(heights[1], heights[0] if is_filled else np.nan)


@pytest.mark.parametrize("blocks", [1, 11, 12, 400])
@pytest.mark.parametrize("since", [0, 100])
def test_a_summary_is_a_weighted_mean_and_a_straight_line(blocks, since):
    rng, count = np.random.default_rng(blocks), since + blocks
    values, weights, novelty = rng.normal(size=(count, 4)), rng.uniform(0.2, 1, count), rng.random(count)
    for signal, share in enumerate([0, 0.05, 0.5, 0.9]):  # a sensor that comes on late has no level to be filled from
        values[: (since + int(share * blocks)) * (share > 0), signal] = np.nan
    sums = summed(values, weights, novelty)
    found = summarise(sums.copy_of(since), sums.rows, sums.row_of(count), blocks)
    expected = [naive.level_change_and_coverage(each[since:], weights[since:]) for each in (*values.T, novelty)]
    assert_allclose(np.column_stack([found.level, found.change, found.coverage]), expected[:4], atol=1e-8)
    assert_allclose([found.novelty, found.novelty_change], np.nan_to_num(expected[4][:2]), atol=1e-8)
    assert_allclose([found.weight, *found.conditions], [weights[since:].sum(), found.novelty])
