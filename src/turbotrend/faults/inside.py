"""The searches inside a flight: for a ramp against its own earlier part, and for a large shift in the last minute."""

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import bare_piece, brief_kernel, kernel, piece
from turbotrend.core.matrices import add_scaled, find_score, have_same_gaps, information_of
from turbotrend.faults.expectation import POWER, Expectation, features_of, subtract_expected, tolerance_for
from turbotrend.faults.scatter import NOVELTY_CHANGE_WEIGHT, Scatter, covariance_of
from turbotrend.faults.significance import find_significance
from turbotrend.faults.sums import (
    RAMP_BLOCKS,
    RAMP_VARIANCE,
    SumRows,
    find_means,
    fit_ramp,
    mean_between,
    reference_for,
    row_before,
)

MINUTE_BLOCKS = RAMP_BLOCKS[0]
TESTS_A_RAMP = 12  # a ramp is tested at most so many times in its own length
# Noise seldom makes a shift that is large enough to call for action, so such a shift is credited with this much
# significance. It is in effect when the thresholds are calibrated.
LARGE_CREDIT = 3.5
INSIGNIFICANT = 20.0  # a squared distance below which no test of any part of a shift can reach a threshold


@brief_kernel
def ramp_information(
    rows: SumRows,
    row: int,
    available: int,
    length: int,
    heights: Floats,
    novelty_change: float,
    tested_length: int,
    scatter: Scatter,
    expectation: Expectation,
) -> Floats:
    """S × S: the information of the `heights` that `fit_ramp` found, to be divided by their variance in white noise.

    The first four arguments are as for that. `scatter` was measured on ramps of `tested_length` blocks.
    """
    power, onset = rows.conditions[:, POWER], row - length
    power_before = mean_between(power[onset - reference_for(length, available)], power[onset])
    power_lately = mean_between(power[row - max(length // 2, 1)], power[row])
    tolerance = tolerance_for(expectation, power_lately - power_before)
    novelty = mean_between(rows.novelty[onset], rows.novelty[row])
    return _information(heights, tested_length, scatter, novelty, novelty_change, tolerance)


@piece
def _information(
    heights: Floats, length: int, scatter: Scatter, novelty: float, novelty_change: float, tolerance: Floats
) -> Floats:
    """The inverse of the scatter, widened by the novelty, plus the `tolerance` in the units of ramps of this length."""
    shared = scatter.shared.copy()
    for channel in range(len(shared)):
        shared[channel, channel] *= 1 + novelty**2
    widened = Scatter(scatter.own, shared, scatter.own_freedom, scatter.shared_freedom)
    covariance = covariance_of(widened, len(heights) // len(shared), NOVELTY_CHANGE_WEIGHT * abs(novelty_change))
    add_scaled(covariance, length / RAMP_VARIANCE, tolerance)
    return information_of(covariance, heights)


@kernel
def scan(
    rows: SumRows,
    count: int,
    since: int,
    ramps: Scatter,
    minute: Scatter,
    expectation: Expectation,
    large: Floats,
    found: Floats,
) -> None:
    """Set `found`, searches × blocks × locations, to the significance at each of the last blocks.

    The searches are the ramps of each of RAMP_BLOCKS, for which `ramps` has a first axis, and then the last minute.
    There are `count` blocks in all, of which the first `since` take no part.
    """
    for k in range(len(RAMP_BLOCKS)):
        scatter = Scatter(ramps.own[k], ramps.shared[k], ramps.own_freedom[k], ramps.shared_freedom[k])
        _scan_ramp(rows, count, since, RAMP_BLOCKS[k], scatter, expectation, large, found[k])
    _scan_minutes(rows, count - since, minute, expectation, large, found[-1])


@brief_kernel
def blocks_past(significance: Floats, thresholds: Floats) -> Ints:
    """The places of the blocks at which anything that `scan` found is past the threshold of its search."""
    searches, blocks, locations = significance.shape
    is_past = np.zeros(blocks, np.bool_)
    for search in range(searches):
        for block in range(blocks):
            for location in range(locations):
                is_past[block] |= significance[search, block, location] > thresholds[search]
    return np.flatnonzero(is_past)


@piece
def _scan_ramp(
    rows: SumRows,
    count: int,
    since: int,
    length: int,
    scatter: Scatter,
    expectation: Expectation,
    large: Floats,
    found: Floats,
) -> None:
    """Set `found`, blocks × locations, to the significance of the ramp of this length that ends at each block."""
    signals = len(expectation.tolerance)
    heights, score = np.empty(signals), np.empty(signals)
    # Novelty and changes of power only take information away. The most that there can be changes only when a
    # signal comes or goes, and is enough to pass over nearly every block.
    most_information, for_heights = np.zeros((0, 0)), np.zeros(signals)
    for block in range(len(found)):
        ago = len(found) - 1 - block
        row, so_far = row_before(rows, ago), count - ago
        if so_far % max(length // TESTS_A_RAMP, 1):
            continue
        variance, novelty_change = fit_ramp(rows, row, so_far, so_far - since, length, heights)
        if variance == np.inf:
            continue
        if not len(most_information) or not have_same_gaps(heights, for_heights):
            most_information = _information(heights, length, scatter, 0.0, 0.0, expectation.tolerance)
            for_heights = heights.copy()
        if find_score(most_information, heights, score) > INSIGNIFICANT * variance:
            in_white_noise = ramp_information(
                rows, row, so_far - since, length, heights, novelty_change, length, scatter, expectation
            )
            information = np.zeros(in_white_noise.shape)
            add_scaled(information, 1 / variance, in_white_noise)
            credit = LARGE_CREDIT if _is_large(heights, large) else 0.0
            _note_significance(heights, information, scatter, credit, found[block])


@piece
def _note_significance(shift: Floats, information: Floats, scatter: Scatter, credit: float, found: Floats) -> None:
    """Set `found` to a shift's significance at each location, plus the `credit`."""
    score = np.empty(len(shift))
    find_score(information, shift, score)
    find_significance(score, information, scatter, found)
    for location in range(len(found)):
        found[location] += credit


@brief_kernel
def last_minute(rows: SumRows, row: int, scatter: Scatter, expectation: Expectation) -> tuple[Floats, Floats]:
    """The innovation of the level over the minute up to `row`, and its covariance."""
    level, conditions = np.empty(rows.signals.shape[1]), np.empty(rows.conditions.shape[1])
    find_means(rows.signals, row, MINUTE_BLOCKS, level)
    find_means(rows.conditions, row, MINUTE_BLOCKS, conditions)
    novelty = mean_between(rows.novelty[row - MINUTE_BLOCKS], rows.novelty[row])
    covariance = covariance_of(scatter, len(level) // len(scatter.own), novelty)
    add_scaled(covariance, 1.0, tolerance_for(expectation, conditions[POWER]))
    subtract_expected(expectation, features_of(conditions), level, covariance)
    return level, covariance


@piece
def _scan_minutes(
    rows: SumRows, available: int, scatter: Scatter, expectation: Expectation, large: Floats, found: Floats
) -> None:
    """Set `found`, blocks × locations, to the significance of the minute that ends at each, where its shift is large.

    This needs no earlier part of the flight, so it catches what is there from take-off on. It uses no more than the
    last `available` blocks.
    """
    shifts = np.empty(rows.signals.shape[1])
    for block in range(max(len(found) - available + MINUTE_BLOCKS - 1, 0), len(found)):
        row = row_before(rows, len(found) - 1 - block)
        find_means(rows.signals, row, MINUTE_BLOCKS, shifts)
        for signal in range(len(shifts)):
            shifts[signal] -= expectation.level[0, signal]
        if _is_large(shifts, large):
            innovation, covariance = last_minute(rows, row, scatter, expectation)
            _note_significance(innovation, information_of(covariance, innovation), scatter, LARGE_CREDIT, found[block])


@bare_piece
def _is_large(shifts: Floats, large: Floats) -> bool:
    """Whether some channel is `large` apart between siblings, or off by that much where it has no sibling."""
    for channel in range(len(large)):
        count, lowest, highest = 0, np.inf, -np.inf
        for signal in range(channel, len(shifts), len(large)):
            if not np.isnan(shifts[signal]):
                count = count + 1
                lowest = min(lowest, shifts[signal])
                highest = max(highest, shifts[signal])
        if count and (highest - lowest if count > 1 else abs(highest)) > large[channel]:
            return True
    return False
