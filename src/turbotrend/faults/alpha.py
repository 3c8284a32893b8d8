"""The 2022 paper's test: Jordan filters find a series' slope f′, and a large α = Σ f′² / t is a trend.

The filters want series in units of their own noise, so the S signals are first turned into S such series: each
channel's differences between siblings, and then what the siblings share, all made independent. Each of those two kinds
has one α, the sum of its series'. The sum over time forgets, or it would grow deafer with every healthy hour.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.compiled import kernel
from turbotrend.core.matrices import NEGLIGIBLE, factorise, whiten
from turbotrend.faults.expectation import POWER, Expectation, tolerance_for
from turbotrend.faults.scatter import NOVELTY_CHANGE_WEIGHT, Scatter, covariance_of
from turbotrend.faults.significance import tail_significance
from turbotrend.faults.sums import LONGEST_REFERENCE, SumRows, gapless_reference, has_gap, mean_between
from turbotrend.networks.jordan.bank import FilterBank, find_slopes

OWN, SHARED = range(2)  # the kinds of series
SAMPLE_BLOCKS = 3  # inside a flight, the filters take the mean of so many
ALPHA_SAMPLES = 2.0  # t
ANSWER_BLOCKS = 24  # about so many go into a slope, so it meets the noise that a ramp of this length does
# In σ a sample. On sound simulated engines a slope passes k² of these about as often as a normal deviate passes k. They
# only shape α's significance: where its threshold lies is calibrated.
INSIDE_SLOPE_UNIT, ACROSS_SLOPE_UNIT = 1.6e-3, 3e-4


class AlphaSeries(NamedTuple):
    """All that is kept of S series."""

    filters: Floats  # a `FilterBank`'s memory
    alpha: Floats  # S

    @classmethod
    def at_rest(cls, bank: FilterBank, signals: int) -> Self:
        return cls(bank.at_rest(), np.zeros(signals))


@dataclass
class AlphaMemory:
    inside: AlphaSeries  # of this flight's residuals, since its last restart
    across: AlphaSeries  # of the finished flights' innovations


@kernel
def standardise(values: Floats, covariance: Floats, channels: int) -> Floats:
    """S series, independent and of unit variance, from S signals with this covariance. NaN for one that is missing.

    For each channel, every engine's but the first is taken less the mean of those before it. Their sum comes last.
    """
    size = len(values)
    mixing = np.zeros((size, size))
    for channel in range(channels):
        total, count = size - channels + channel, 0
        for signal in range(channel, size, channels):
            if np.isnan(values[signal]):
                continue
            if count:
                for earlier in range(channel, signal, channels):
                    mixing[signal - channels, earlier] = -mixing[total, earlier] / count
                mixing[signal - channels, signal] = 1.0
            mixing[total, signal], count = 1.0, count + 1
    series, factor = np.zeros(size), np.zeros((size, size))
    for i in range(size):
        for k in range(size):
            if mixing[i, k]:
                series[i] += mixing[i, k] * values[k]
                for j in range(i + 1):
                    for m in range(j % channels, size, channels):
                        factor[i, j] += mixing[i, k] * covariance[k, m] * mixing[j, m]
    factorise(factor, NEGLIGIBLE)
    whiten(factor, series)
    for i in range(size):
        series[i] = series[i] if factor[i, i] > 0 else np.nan
    return series


@kernel
def take_sample(
    bank: FilterBank, series: AlphaSeries, samples: Floats, slope_unit: float, scatter: Scatter, found: Floats
) -> None:
    """Move the filters and α on, and set `found` to α's significance for OWN and SHARED. A missing sample counts as 0.

        α ← α + (f′² − α) / t

    The filters hardly answer to small inputs, so that f′, and not its square, has the tail of a squared normal deviate.
    """
    present = ~np.isnan(samples)
    slopes = find_slopes(bank, series.filters, np.where(present, samples, 0.0))
    alphas, counts = np.zeros(2), np.zeros(2)
    for index in range(len(samples)):
        series.alpha[index] += (slopes[index] ** 2 - series.alpha[index]) / ALPHA_SAMPLES
        if present[index]:
            kind = OWN if index < len(samples) - len(scatter.own) else SHARED
            alphas[kind] += series.alpha[index]
            counts[kind] += 1
    for kind, freedom in enumerate((scatter.own_freedom[-1], scatter.shared_freedom[-1])):
        of_one = tail_significance(np.sqrt(alphas[kind]) / slope_unit, 1, freedom)
        found[kind] = max(of_one - np.log(max(counts[kind], 1.0)), 0.0)


@kernel
def take_blocks(
    bank: FilterBank,
    series: AlphaSeries,
    rows: SumRows,
    row: int,
    available: int,
    scatter: Scatter,
    expectation: Expectation,
    found: Floats,
) -> None:
    """Take as a sample the SAMPLE_BLOCKS up to `row`, less the flight's level before them, within `available` blocks.

    So each series starts from zero, whatever the flight's own offset. `scatter` is that of one block.
    """
    first = row - SAMPLE_BLOCKS
    reference = gapless_reference(rows, row, SAMPLE_BLOCKS, min(available - SAMPLE_BLOCKS, LONGEST_REFERENCE))
    shifts = np.full(len(series.alpha), np.nan)
    for signal in range(len(shifts)):
        if not has_gap(rows, signal, first - reference, row):
            shifts[signal] = _rise(rows.signals[:, signal], first - reference, first, row)
    novelty = mean_between(rows.novelty[first], rows.novelty[row])
    novelty += NOVELTY_CHANGE_WEIGHT * abs(_rise(rows.novelty, first - reference, first, row))
    tolerance = tolerance_for(expectation, _rise(rows.conditions[:, POWER], first - reference, first, row))
    covariance = covariance_of(scatter, len(shifts) // len(scatter.own), novelty)
    for i in range(len(shifts)):
        for j in range(len(shifts)):
            covariance[i, j] *= 1 / SAMPLE_BLOCKS + 1 / reference
            covariance[i, j] += tolerance[i, j] * ANSWER_BLOCKS / SAMPLE_BLOCKS  # it does not average out
    take_sample(bank, series, standardise(shifts, covariance, len(scatter.own)), INSIDE_SLOPE_UNIT, scatter, found)


@kernel
def _rise(sums: Records, start: int, middle: int, end: int) -> float:
    """The mean of the blocks between rows `middle` and `end`, less that of those between `start` and `middle`."""
    return mean_between(sums[middle], sums[end]) - mean_between(sums[start], sums[middle])
