"""How healthy residuals vary, measured on held-out flights for each statistic that the detector uses.

Nothing is assumed about autocorrelation: a ramp of each length, a flight's level and its change each get their own
covariance between channels, once for the difference between siblings and once for what they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.faults.covariance import (
    LEAST_FLOOR,
    excess_sigma,
    extremes,
    least_sigma,
    modes,
    shrunk_covariance,
    tail_freedom,
)
from turbotrend.faults.sums import (
    CHANGE,
    COVERAGE,
    LEVEL,
    MIN_CHANGE_BLOCKS,
    RAMP_OVERLAP,
    WINDOWS,
    Sums,
    every_ramp,
    summarise,
)

# The statistics: a ramp for each window, then these two.
OF_LEVEL, OF_CHANGE = len(WINDOWS), len(WINDOWS) + 1
OWN, SHARED = range(2)
GATE_SIGMAS = 10.0
SHARED_TAIL = 25.0  # bleed comes and goes, so what engines share has heavy tails, whatever the learning flights show
# What the floors and the pessimism of held-out flights are worth, in samples; with typed readings, little.
PRIOR_FREEDOM, READING_FREEDOM = 12.0, 2.0
BLEED_FLIGHTS = 15  # about so many are needed to have seen the bleed in use
BLEED_ERROR = 0.25  # of a guess at what it does to a channel


@dataclass(frozen=True)
class Noise:
    """Residuals are in %. For E engines the covariance is own ⊗ (I − 11ᵀ/E) + shared ⊗ 11ᵀ/E."""

    covariances: Floats  # statistics × (OWN, SHARED) × channels × channels
    freedom: Floats  # statistics × (OWN, SHARED): of the Student's t that allows for few flights and heavy tails
    gates: Floats  # see `Sums.add`
    flights: float  # that the aircraft's own baseline rests on
    weight: float  # of a typical flight's blocks

    @property
    def of_readings(self) -> bool:
        """Whether its flights are single readings."""
        return self.weight <= MIN_CHANGE_BLOCKS

    @cached_property
    def of_a_minute(self) -> tuple[Floats, Floats]:
        """The covariances and freedom of one minute's level: the flight's, plus the wander about that."""
        parts = np.stack([self.covariances[OF_LEVEL] * (1 + 1 / self.flights), self.covariances[0] / 4])
        variances = np.einsum("pmcc->pmc", parts)
        shares = variances / variances.sum(axis=0)
        shares = np.concatenate([shares, shares.mean(axis=2, keepdims=True)], axis=2)
        return parts.sum(axis=0), 1 / (shares**2 / self.freedom[[OF_LEVEL, 0]]).sum(axis=0)  # Satterthwaite, 1946


class Survey(NamedTuple):
    """An aircraft's learning flights, as the detector would have seen them."""

    ramps: list[Floats]  # for each window, ramps × signals
    summaries: Floats  # flights × (LEVEL … COVERAGE) × (signals + 1)
    gates: Floats


def survey(flights: Sequence[tuple[Floats, Floats, Floats]], scatter: Floats) -> Survey:
    """From each flight's residuals, weights and novelty. `scatter` is each channel's usual one, in %."""
    gates = _gates(np.concatenate([residuals for residuals, _, _ in flights]), scatter)
    ramps: list[list[Floats]] = [[] for _ in WINDOWS]
    summaries = []
    for residuals, weights, novelty in flights:
        sums = Sums.empty(residuals.shape[1])
        sums.add(residuals, weights, novelty, gates)
        summaries.append(summarise(sums.rows[-1], sums.count))
        for found, length in zip(ramps, WINDOWS, strict=True):
            found.append(every_ramp(sums.rows, length))
    return Survey([np.concatenate(found) for found in ramps], np.array(summaries), gates)


def _gates(residuals: Floats, scatter: Floats) -> Floats:
    moves = (residuals[2:] - residuals[:-2]).reshape(-1, residuals.shape[1] // len(scatter), len(scatter))
    gates = np.tile(GATE_SIGMAS * scatter, (2, 1))
    for gate, sample in zip(gates, (moves, np.diff(moves, axis=1)), strict=True):
        present = ~np.isnan(sample)
        count = present.sum(axis=(0, 1))
        # The mean absolute move is 0.8 σ for normal noise, and a few outliers hardly lift it.
        sigma = np.abs(np.where(present, sample, 0)).sum(axis=(0, 1)) / np.maximum(count, 1) / 0.8
        gate[count > 100] = GATE_SIGMAS * np.maximum(sigma, LEAST_FLOOR * scatter)[count > 100]
    return gates


def estimate(surveys: Sequence[Survey], trusted: Sequence[bool], scatter: Floats, bleed: Floats) -> list[Noise]:
    """Each aircraft's noise: that of all the trusted ones together, raised where its own is clearly higher.

    `bleed` is what unrecorded bleed air may do to each channel, in %. A few flights may never have shown it.
    """
    weights = np.concatenate([survey.summaries[:, COVERAGE, -1] for survey in surveys])
    weight = float(np.median(weights[weights > 0])) if (weights > 0).any() else 1.0
    pool = [index for index, good in enumerate(trusted) if good] or range(len(surveys))
    flown = [int((survey.summaries[:, COVERAGE, -1] > 0).sum()) for survey in surveys]
    flights, channels = sum(flown[index] for index in pool), len(scatter)
    # A typed reading is taken to a procedure, which says how the bleed is set.
    recorded = weight > MIN_CHANGE_BLOCKS
    doubt = recorded * (BLEED_FLIGHTS / (BLEED_FLIGHTS + flights)) ** 2
    unseen_bleed = doubt * (np.outer(bleed, bleed) + np.diag(BLEED_ERROR * bleed) ** 2)
    covariances = np.empty((len(surveys), OF_CHANGE + 1, 2, channels, channels))
    freedom = np.empty((OF_CHANGE + 1, 2, channels + 1))
    for statistic in range(OF_CHANGE + 1):
        samples = [modes(_samples(survey, statistic, weight), channels) for survey in surveys]
        overlap = RAMP_OVERLAP if statistic < OF_LEVEL else 1
        size = np.sqrt(WINDOWS[statistic] / 3) if statistic < OF_LEVEL else 1.0  # ramps are scaled to white noise
        floor = least_sigma(scatter, flights) * size
        for mode in (OWN, SHARED):
            pooled = np.concatenate([samples[index][mode] for index in pool])
            count = max(len(pooled) / overlap - (len(pool) if statistic == OF_LEVEL else 0), 0)
            if mode == OWN:
                # A channel that only one engine has shows all of its noise in what is shared.
                lone = ~np.isnan(np.concatenate([samples[index][SHARED] for index in pool])).all(axis=0)
                covariance = shrunk_covariance(pooled, count, floor, np.where(lone & (flights > 1), 0, scatter * size))
                tails = tail_freedom(pooled, covariance)
            else:
                # What the engines share is ruled by a few events a flight, however many samples there are.
                covariance = shrunk_covariance(pooled, min(count, flights), floor, scatter * size)
                covariance += extremes(pooled, covariance)
                covariance += unseen_bleed * (1 if statistic == OF_LEVEL else 2 * size**2)
                tails = np.minimum(tail_freedom(pooled, covariance), SHARED_TAIL if recorded else np.inf)
            freedom[statistic, mode] = 1 / (1 / (count + (PRIOR_FREEDOM if recorded else READING_FREEDOM)) + 1 / tails)
            for index, own in enumerate(samples):
                excess = excess_sigma(own[mode], covariance, overlap) if trusted[index] else np.ones(channels)
                covariances[index, statistic, mode] = covariance * np.outer(excess, excess)
    return [
        Noise(covariance, freedom, survey.gates, float(max(flights, 1)), weight)
        for covariance, survey, flights in zip(covariances, surveys, flown, strict=True)
    ]


def _samples(survey: Survey, statistic: int, weight: float) -> Floats:
    if statistic < OF_LEVEL:
        return survey.ramps[statistic]
    share = survey.summaries[:, COVERAGE, -1:] / weight
    if statistic == OF_CHANGE:
        return survey.summaries[:, CHANGE, :-1] * np.sqrt(np.minimum(share, 1))
    levels = survey.summaries[share[:, 0] > 0.25, LEVEL, :-1]
    # A held-out level holds the error of the other flights' mean too, which the detector allows for by itself.
    corrected: Floats = levels * np.sqrt(1 - 1 / max(len(levels), 2))
    return corrected
