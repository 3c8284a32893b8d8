"""How healthy residuals scatter, measured on held-out flights for each statistic that the detector uses.

Nothing is assumed about autocorrelation: a ramp of each length, a flight's level and its change each get a `Scatter`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.residuals import Residuals
from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.missing import zero_if_missing
from turbotrend.faults.across import FlightNoise
from turbotrend.faults.covariance import (
    LEAST_FLOOR,
    excess_sigma,
    least_sigma,
    rare_event_covariance,
    shrunk_covariance,
    split_by_siblings,
    tail_freedom,
)
from turbotrend.faults.scatter import Scatter
from turbotrend.faults.summary import FlightSummary, are_readings, flight_covariances, summarise
from turbotrend.faults.sums import RAMP_BLOCKS, RAMP_VARIANCE, JumpLimits, RunningSums, SumRows, fit_ramp

JUMP_SIGMAS = 5.0  # a larger move from block to block is a jump
MEAN_MOVE = 0.8  # the mean size of normal noise, in σ. A few outliers hardly lift it
MINUTE_WANDER = 0.25  # the variance of a minute's level about its flight's, over the scatter of the shortest ramp
FEWEST_MOVES = 100  # to measure a signal's usual move from block to block
RAMP_OVERLAP = 3  # of the ramps that the noise is measured on
LEAST_LEVEL_WEIGHT = 0.25  # of a usual flight's; a shorter one's level says little of the others'
FEWEST_RECURRING = 4  # samples, for a wild difference between siblings to be taken for their habit
FEWEST_TO_DETREND = 8  # flights, for a straight line to be taken out of their levels
SHARED_FREEDOM = 25.0  # at most: bleed comes and goes, so what engines share has heavy tails, whatever the flights show
# What the floors and the pessimism of held-out flights are worth, in samples; with typed readings, little.
PRIOR_FREEDOM, READING_FREEDOM = 12.0, 2.0
BLEED_FLIGHTS = 15  # about so many are needed to have seen the bleed in use
BLEED_ERROR = 0.25  # of the profile's figure for what it does to a channel


@dataclass(frozen=True)
class Noise:
    ramps: list[Scatter]  # for each of RAMP_BLOCKS, of a ramp's height over its standard deviation in unit white noise
    level: Scatter
    change: Scatter
    jump_limits: JumpLimits
    flights: float  # that the aircraft's own baseline rests on
    usual_weight: float  # of a flight's blocks

    @property
    def of_readings(self) -> bool:
        """Whether its flights are single readings."""
        return are_readings(self.usual_weight)

    @cached_property
    def of_flights(self) -> FlightNoise:
        return FlightNoise(self.level, self.change, self.usual_weight)

    @cached_property
    def stacked_ramps(self) -> Scatter:
        """`ramps` as one `Scatter`, whose arrays have a first axis for them: the form that a kernel can take."""
        return Scatter(*map(np.array, zip(*self.ramps, strict=True)))

    @cached_property
    def minute(self) -> Scatter:
        """The scatter of a minute's level: the flight's, plus the wander about that, by the shortest ramp."""
        level, ramp = self.level, self.ramps[0]
        own, own_freedom = _sum_with_freedom(level.own, level.own_freedom, MINUTE_WANDER * ramp.own, ramp.own_freedom)
        shared, shared_freedom = _sum_with_freedom(
            level.shared, level.shared_freedom, MINUTE_WANDER * ramp.shared, ramp.shared_freedom
        )
        return Scatter(own, shared, own_freedom, shared_freedom)

    def level_of(self, flight: FlightSummary) -> Gaussian:
        """A flight's level, as a measurement."""
        return Gaussian(flight.level, flight_covariances(flight, self.level, self.change, self.usual_weight)[0])


def _sum_with_freedom(one: Floats, its_freedom: Floats, other: Floats, others_freedom: Floats) -> tuple[Floats, Floats]:
    """The sum of two covariances, and its degrees of freedom from theirs (Satterthwaite, 1946)."""
    covariances, freedoms = np.array([one, other]), np.array([its_freedom, others_freedom])
    variances = np.einsum("pcc->pc", covariances)
    shares = variances / variances.sum(axis=0)
    shares = np.column_stack([shares, shares.mean(axis=1)])
    return covariances.sum(axis=0), 1 / (shares**2 / freedoms).sum(axis=0)


class NoiseSamples(NamedTuple):
    """An aircraft's training flights, as the detector would have seen them."""

    ramps: list[Floats]  # for each of RAMP_BLOCKS, ramps × S
    summaries: list[FlightSummary]  # of each flight; one that had no usable block has no weight
    jump_limits: JumpLimits

    @property
    def levels(self) -> Floats:
        """Flights × S."""
        return np.array([flight.level for flight in self.summaries])

    @property
    def weights(self) -> Floats:
        return np.array([flight.weight for flight in self.summaries])


def sample_noise(flights: Sequence[Residuals], usual: Floats) -> NoiseSamples:
    """Take the detector's statistics of one aircraft's held-out flights. `usual` is each channel's scatter, in %."""
    limits = _jump_limits(np.concatenate([flight.values for flight in flights]), usual)
    ramps: list[list[Floats]] = [[] for _ in RAMP_BLOCKS]
    summaries = []
    for flight in flights:
        sums = RunningSums.empty(flight.values.shape[1], flight.conditions.shape[1])
        start = sums.copy_of(0)
        sums.add(flight.values, flight.weights, flight.novelty, flight.conditions, limits)
        summaries.append(summarise(start, sums.rows, sums.count, sums.count))
        for found, length in zip(ramps, RAMP_BLOCKS, strict=True):
            found.append(_every_ramp(sums.rows, length))
    return NoiseSamples([np.concatenate(found) for found in ramps], summaries, limits)


@kernel
def _every_ramp(rows: SumRows, length: int) -> Floats:
    """Ramps × S: a whole flight's ramps of one length, overlapping, each over its deviation in unit white noise."""
    stride = length // RAMP_OVERLAP
    heights = np.full((len(rows.signals) // stride + 1, rows.signals.shape[1]), np.nan)
    for row in range(0, len(rows.signals), stride):
        variance, _ = fit_ramp(rows, row, row, row, length, heights[row // stride])
        for signal in range(heights.shape[1]):
            heights[row // stride, signal] /= np.sqrt(variance)
    return heights


def _jump_limits(residuals: Floats, usual: Floats) -> JumpLimits:
    """The largest healthy moves of these residuals (blocks × S); the `usual` scatter stands in where they are few."""

    def limit(moves: Floats) -> Floats:
        """Each channel's limit, from its `moves`: engines × channels × blocks."""
        count = (~np.isnan(moves)).sum(axis=(0, 2))
        sigma = np.abs(zero_if_missing(moves)).sum(axis=(0, 2)) / np.maximum(count, 1) / MEAN_MOVE
        return JUMP_SIGMAS * np.where(count > FEWEST_MOVES, np.maximum(sigma, LEAST_FLOOR * usual), usual)

    by_engine = residuals.T.copy().reshape(residuals.shape[1] // len(usual), len(usual), len(residuals))
    moves = by_engine[..., 2:] - by_engine[..., :-2]
    return JumpLimits(limit(moves), limit(np.diff(moves, axis=0)))


class _Pool(NamedTuple):
    trusted: Sequence[bool]  # for each aircraft: its flights don't drift
    members: Sequence[int]  # the aircraft whose flights are pooled
    flights: int  # of those
    usual: Floats  # each channel's usual scatter
    of_readings: bool


def estimate_noise(fleet: Sequence[NoiseSamples], trusted: Sequence[bool], usual: Floats, bleed: Floats) -> list[Noise]:
    """Each aircraft's noise: that of all the trusted ones together, raised where its own is clearly higher.

    `bleed` is what unrecorded bleed air may do to each channel, in %. A few flights may never have shown it.
    """
    weights = np.concatenate([each.weights for each in fleet])
    usual_weight = float(np.median(weights[weights > 0])) if (weights > 0).any() else 1.0
    members = [index for index, good in enumerate(trusted) if good] or range(len(fleet))
    flown = [int((each.weights > 0).sum()) for each in fleet]
    pool = _Pool(trusted, members, sum(flown[index] for index in members), usual, are_readings(usual_weight))
    # A typed reading is taken to a procedure, which says how the bleed is set.
    doubt = 0.0 if pool.of_readings else (BLEED_FLIGHTS / (BLEED_FLIGHTS + pool.flights)) ** 2
    unseen_bleed = doubt * (np.outer(bleed, bleed) + np.diag(BLEED_ERROR * bleed) ** 2)

    ramps = []
    for index, length in enumerate(RAMP_BLOCKS):
        size = np.sqrt(length / RAMP_VARIANCE)  # of a step of 1 %, in the units of these ramps
        samples = [each.ramps[index] for each in fleet]
        ramps.append(_scatters(samples, pool, 2 * size**2 * unseen_bleed, size=size, overlap=RAMP_OVERLAP))
    fitted = sum(1 + (flown[index] >= FEWEST_TO_DETREND) for index in members)
    levels = _scatters([_levels(each, usual_weight) for each in fleet], pool, unseen_bleed, fitted=fitted)
    changes = _scatters([_changes(each, usual_weight) for each in fleet], pool, 2 * unseen_bleed)
    noises = []
    for aircraft, sampled in enumerate(fleet):
        of_ramps, flights = [each[aircraft] for each in ramps], float(max(flown[aircraft], 1))
        noises.append(Noise(of_ramps, levels[aircraft], changes[aircraft], sampled.jump_limits, flights, usual_weight))
    return noises


def _levels(samples: NoiseSamples, usual_weight: float) -> Floats:
    """Flights × S: the levels of the flights that are long enough, less their trend."""
    levels = samples.levels[samples.weights > LEAST_LEVEL_WEIGHT * usual_weight]
    if len(levels) >= FEWEST_TO_DETREND:  # the engines wore meanwhile, and that is no noise
        order = np.where(np.isnan(levels), np.nan, np.arange(len(levels))[:, None])
        counts = np.maximum((~np.isnan(levels)).sum(axis=0), 3)
        order -= np.nansum(order, axis=0) / counts
        slopes = np.nansum(order * levels, axis=0) / np.maximum(np.nansum(order**2, axis=0), 1)
        levels = (levels - slopes * order) * np.sqrt((counts - 1) / (counts - 2))
    # A held-out level holds the error of the other flights' mean too, which the wear filter allows for by itself.
    corrected: Floats = levels * np.sqrt(1 - 1 / max(len(levels), 2))
    return corrected


def _changes(samples: NoiseSamples, usual_weight: float) -> Floats:
    """Flights × S: each flight's change, scaled to what it would have been in a flight of at least the usual length."""
    changes = np.array([flight.change for flight in samples.summaries])
    scaled: Floats = changes * np.sqrt(np.minimum(samples.weights / usual_weight, 1))[:, None]
    return scaled


def _scatters(
    samples: list[Floats], pool: _Pool, unseen_bleed: Floats, size: float = 1.0, overlap: int = 1, fitted: int = 0
) -> list[Scatter]:
    """Each aircraft's scatter of one statistic, from its samples × S and those of the pool.

    `size` is the statistic's unit, `overlap` how many samples count as one, and `fitted` how many means and slopes
    they have lost.
    """
    apart, together = zip(*(split_by_siblings(each, len(pool.usual)) for each in samples), strict=True)
    own, shared = (np.concatenate([kind[index] for index in pool.members]) for kind in (apart, together))
    own_count, shared_count = (max(len(each) / overlap - fitted, 0) for each in (own, shared))
    floor, if_unseen = least_sigma(pool.usual, pool.flights) * size, pool.usual * size

    # A channel that only one engine has shows all of its noise in what is shared.
    known = ~np.isnan(shared).all(axis=0) & (pool.flights > 1)
    own_covariance = shrunk_covariance(own, own_count, floor, np.where(known, 0, if_unseen))
    # Siblings' bleed valves open at speeds a little apart. What they do in every flight is no fault, however large.
    own_covariance += rare_event_covariance(own, own_covariance, fewest=max(pool.flights, FEWEST_RECURRING))
    # What the engines share is ruled by a few events a flight, however many samples there are.
    shared_covariance = shrunk_covariance(shared, min(shared_count, pool.flights), floor, if_unseen)
    shared_covariance += rare_event_covariance(shared, shared_covariance) + unseen_bleed

    prior = READING_FREEDOM if pool.of_readings else PRIOR_FREEDOM
    shared_tails = np.minimum(tail_freedom(shared, shared_covariance), np.inf if pool.of_readings else SHARED_FREEDOM)
    own_freedom = 1 / (1 / (own_count + prior) + 1 / tail_freedom(own, own_covariance))
    shared_freedom = 1 / (1 / (shared_count + prior) + 1 / shared_tails)
    freedoms = own_freedom, shared_freedom

    def raised(covariance: Floats, its_samples: Floats, trusted: bool) -> Floats:
        excess = excess_sigma(its_samples, covariance, overlap) if trusted else np.ones(len(covariance))
        return covariance * np.outer(excess, excess)

    return [
        Scatter(raised(own_covariance, its_own, trusted), raised(shared_covariance, its_shared, trusted), *freedoms)
        for its_own, its_shared, trusted in zip(apart, together, pool.trusted, strict=True)
    ]
