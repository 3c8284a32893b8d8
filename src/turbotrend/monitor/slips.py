"""Which entry of a typed reading is most likely mistyped, and whether the reading could be real.

A reading has conditions c (speed and air), at which the maps are read, and responses, which differ from what is
expected there by the innovation ν(c) ~ N(0, V(c)). A slip is as likely in any digit, so an error of size d has the
density q(d) = 1 / (2 |d| ln ERROR_RANGE). With p the density of a condition from one reading to the next, Bayes's rule
weighs

    nothing is wrong        N(ν)
    response k is a slip    SLIP_CHANCE · N(ν without k) · q(νₖ less what the others say of it)
    condition k is a slip   SLIP_CHANCE · ∫ N(ν(x)) · p(x) / p(cₖ) · q(cₖ − x) dx
    an engine has a fault   FAULT_CHANCE · N(ν), with the spread of a fault added to V
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.log import Source
from turbotrend.core.matrices import NEGLIGIBLE, factor_among, find_score, information_of, whiten
from turbotrend.core.missing import column_medians, zero_if_missing
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query, Slip, query_of

SLIP_CHANCE, FAULT_CHANCE = 0.005, 0.001  # for each entry; for a large step of an engine since the last reading
ERROR_RANGE = 150.0  # the largest slip over the smallest
FAULT_SIZES = (1.0, 1.6)  # large shifts, in each channel
MAY_BE_REAL = 0.01  # a check is soon repeated, so this chance of a fault is enough to ask for it
RIVAL = 0.25  # another entry is named too, if it is this likely beside the first
MOST_SLIPS = 3  # in one reading
UNMAPPED_SIGMA = 80.0  # %: of a response where the maps abstain
# Within so many σ of what is expected, and so many spreads of the usual conditions, no slip could be the likeliest.
FITTING_SIGMAS, FITTING_SPREADS = 3.0, 6.0
TRIED_SPREADS = np.linspace(-4, 4, 81)  # the values of a condition that are tried
APART_S = 1e4  # between blocks that stand for readings, so that the maps remember nothing of the one before
# The least spread of each condition from one reading to the next, in its unit; and how soon what is usual follows.
LEAST_SPREADS = {"ng": 1.5, "oat": 4.0, "tat": 4.0, "pressure_altitude": 300.0, "ias": 15.0, "mach": 0.02}
FOLLOWING, SPREAD_FOLLOWING = 0.2, 0.05
MEAN_TO_SIGMA = 1.25  # σ over the mean distance from the centre, in a normal distribution
LEAST_FAULT_CHANCE, EVEN = 0.001, 0.5  # a queried reading's chance of being real lies between these
CLEAR_SIGMAS = 2.5  # a signal that is off by less is no part of a fault
GROWTHS = (0.0, 0.3)  # of itself, from one reading to the next: a fault stands still, or grows by this ± as much
SURE_ODDS = 10.0  # for two readings that are each in doubt to count as true


@dataclass
class UsualConditions:
    """Where an aircraft's readings have been taken of late."""

    signals: tuple[Signal, ...]
    centre: Floats
    spread: Floats  # the mean distance from it

    @classmethod
    def of(cls, signals: tuple[Signal, ...], readings: Floats) -> Self:
        """`readings` is readings × signals. Each signal must have a value in some."""
        centre = column_medians(readings)
        return cls(signals, centre, column_medians(np.abs(readings - centre)))

    @property
    def scale(self) -> Floats:
        return np.maximum(MEAN_TO_SIGMA * self.spread, [LEAST_SPREADS[signal.channel] for signal in self.signals])

    def follow(self, reading: ScreenedBlocks) -> None:
        distance = reading.take(self.signals)[0] - self.centre
        self.spread += SPREAD_FOLLOWING * zero_if_missing(np.abs(distance) - self.spread)
        self.centre += FOLLOWING * zero_if_missing(distance)


class ReadingReference(NamedTuple):
    """What a reading is judged against. It has S responses, whose shifts are in %."""

    signals: tuple[Signal, ...]
    innovations: Callable[[ScreenedBlocks], Gaussian]  # blocks × S, and blocks × S × S; NaN where the maps abstain
    expected: Callable[[ScreenedBlocks, Floats], Floats]  # S, in canonical units, of one block with these innovations
    large: Floats  # S: a large shift
    usual: UsualConditions
    power_ng: float  # %: below this an engine idles


class Suspicion(NamedTuple):
    """What a queried reading would mean if it were true."""

    fault: Gaussian  # S, in %: zero for each signal that is not clearly off
    chance: float


class Judgement(NamedTuple):
    slips: list[Slip]  # the likeliest first; none for a reading that fits
    innovation: Gaussian  # as it was typed
    without_fault: float  # ln of its density on sound engines, slips and all
    fault_chance: float = 0.0

    def suspicion(self, is_hot: bool) -> Suspicion:
        """What this reading would mean if it were true. One that `is_hot` is never taken to be very unlikely."""
        mean, covariance = self.innovation
        score, information = self.innovation.as_likelihood()
        alone = mean**2 / np.diag(covariance)
        given_others = score**2 / np.diag(information).clip(min=1e-12)
        is_clear = np.fmax(alone, given_others) > CLEAR_SIGMAS**2
        chance = max(self.fault_chance, MAY_BE_REAL if is_hot else LEAST_FAULT_CHANCE)
        return Suspicion(self.innovation.only(is_clear), min(chance, EVEN))

    def chance_of(self, earlier: Suspicion) -> float:
        """The chance that an earlier reading's fault is real, now that this one is known too."""
        (mean, covariance), (fault, doubt) = self.innovation, earlier.fault
        grown = [Gaussian(mean - (1 + g) * fault, covariance + doubt + g**2 * np.outer(fault, fault)) for g in GROWTHS]
        with_fault = np.logaddexp.reduce([_log_density(each) for each in grown]) + math.log(earlier.chance / len(grown))
        return float(np.exp(with_fault - np.logaddexp(with_fault, self.without_fault + math.log1p(-earlier.chance))))

    def bears_out(self, earlier: Suspicion) -> bool:
        odds = SURE_ODDS if self.slips else 1.0
        return self.chance_of(earlier) > odds / (1 + odds)

    def queries(
        self, flight: Flight, position: int, rise: float | None, sources: Mapping[Signal, Source], profile: Profile
    ) -> list[Query]:
        """One engine's queries. If the reading makes it hotter, `rise` is its °C over baseline at equal power."""
        slips = [slip for slip in self.slips if slip.signal.engine in (position, None)]
        # A gas temperature alone could always be real, however far off it is.
        may_be_real = self.fault_chance >= MAY_BE_REAL or any(slip.signal.channel == "tgt" for slip in slips)
        shown = round(rise, 1) if may_be_real and rise is not None else None
        return [query_of(slip, flight.end(position), sources, profile, shown) for slip in slips]


class _WeighedSlip(NamedTuple):
    log_odds: float
    slip: Slip


def judge_all(readings: ScreenedBlocks, innovations: Gaussian, reference: ReadingReference) -> list[Judgement]:
    """Judge each block as a reading. `innovations` are what `reference.innovations` gives for them."""
    signals, engines = readings.signals, readings.engines
    return [
        _judge(as_readings(signals, engines, values[None], regimes[None]), Gaussian(*innovation), reference)
        for values, regimes, *innovation in zip(readings.values, readings.regimes, *innovations, strict=True)
    ]


def _judge(reading: ScreenedBlocks, innovation: Gaussian, reference: ReadingReference) -> Judgement:
    """Take out the likeliest slip, and then the next, for as long as a slip or a fault explains more than none."""
    found, rest = Judgement([], innovation, _log_density(innovation)), innovation
    while len(found.slips) < MOST_SLIPS and not _clearly_fits(reading, rest, reference):
        as_typed, by_fault = _log_density(rest), _log_fault_odds(rest, reference)
        slips = [*_response_slips(reading, rest, reference), *_condition_slips(reading, reference)]
        named = {slip.signal for slip in found.slips}
        ranked = sorted((each for each in slips if each.slip.signal not in named), key=lambda each: -each.log_odds)
        by_slips = np.logaddexp.reduce([each.log_odds for each in ranked], initial=-np.inf)
        if not found.slips:
            sound = float(np.logaddexp(as_typed, by_slips))
            found = Judgement([], innovation, sound, float(np.exp(by_fault - np.logaddexp(sound, by_fault))))
        if not ranked or as_typed > np.logaddexp(by_slips, by_fault):
            break
        (odds, slip), *others = ranked
        if others and others[0].log_odds > odds + np.log(RIVAL):
            slip = slip._replace(rival=others[0].slip.signal)
        found.slips.append(slip)
        reading = _with_values(reading, slip.signal, np.array([slip.expected]), reference.power_ng)
        rest = _of_the_one_reading(reference.innovations(reading))
    return found


def _clearly_fits(reading: ScreenedBlocks, innovation: Gaussian, reference: ReadingReference) -> bool:
    """Whether a reading is so near what is expected that it needs no search. Most are."""
    usual = reference.usual
    if np.count_nonzero(np.abs(reading.take(usual.signals)[0] - usual.centre) > FITTING_SPREADS * usual.scale):
        return False
    return _is_near(innovation, reading.take(reference.signals)[0])


@brief_kernel
def _is_near(innovation: Gaussian, typed: Floats) -> bool:
    """Whether each response that was `typed` has an innovation, and those are small: each given the others, and all."""
    information = information_of(innovation.covariance, innovation.mean)
    score = np.empty(len(typed))
    distance, known = find_score(information, innovation.mean, score), 0
    for signal in range(len(typed)):
        if not np.isnan(innovation.mean[signal]):
            known += 1
        elif not np.isnan(typed[signal]):
            return False
        if score[signal] ** 2 > FITTING_SIGMAS**2 * information[signal, signal]:
            return False
    return distance <= known + FITTING_SIGMAS**2


def _response_slips(reading: ScreenedBlocks, innovation: Gaussian, reference: ReadingReference) -> list[_WeighedSlip]:
    """Each response as a slip, with the log odds of that: the second line of the table at the top."""
    score, information = innovation.as_likelihood()
    known = np.flatnonzero(~np.isnan(innovation.mean))
    typed = reading.take(reference.signals)[0]
    errors, sigmas = np.zeros(len(score)), np.diag(information)[known] ** -0.5
    errors[known] = score[known] * sigmas**2  # of each, given the others
    # N(ν) is N(ν without k) times the density of that error.
    without = _log_density(innovation) + (errors[known] / sigmas) ** 2 / 2 + np.log(np.sqrt(2 * np.pi) * sigmas)
    odds = without + _log_slip_density(np.maximum(np.abs(errors[known]), sigmas))
    expected = reference.expected(reading, innovation.mean - errors)
    return [
        _WeighedSlip(log_odds, Slip(reference.signals[k], float(typed[k]), float(expected[k])))
        for k, log_odds in zip(known.tolist(), odds.tolist(), strict=True)
    ]


def _condition_slips(reading: ScreenedBlocks, reference: ReadingReference) -> list[_WeighedSlip]:
    """Each condition as a slip, with the log odds of that: the third line, summed over TRIED_SPREADS."""
    usual, found = reference.usual, []
    entries = zip(usual.signals, reading.take(usual.signals)[0].tolist(), usual.centre, usual.scale, strict=True)
    for signal, typed, centre, scale in entries:
        if np.isnan(typed):
            continue
        tried = centre + scale * TRIED_SPREADS
        step = scale * (TRIED_SPREADS[1] - TRIED_SPREADS[0])
        odds = _log_densities(reference.innovations(_with_values(reading, signal, tried, reference.power_ng)))
        odds += _log_student(TRIED_SPREADS) - _log_student((typed - centre) / scale)
        likeliest = float(tried[odds.argmax()])
        odds += _log_slip_density(np.maximum(np.abs(typed - tried), scale / 2)) + np.log(step)
        found.append(_WeighedSlip(float(np.logaddexp.reduce(odds)), Slip(signal, typed, likeliest)))
    return found


def _log_fault_odds(innovation: Gaussian, reference: ReadingReference) -> float:
    """The log odds that one of the engines has a fault: the last line."""
    engines = np.array([signal.engine for signal in reference.signals])
    spreads = [size * reference.large * (engines == each) for each in set(engines.tolist()) for size in FAULT_SIZES]
    densities = [_log_density(innovation._replace(covariance=innovation.covariance + np.diag(s**2))) for s in spreads]
    return float(np.logaddexp.reduce(densities) + np.log(FAULT_CHANCE / len(FAULT_SIZES)))


@brief_kernel
def _log_density(innovation: Gaussian) -> float:
    """ln N(ν). A response with no innovation may be anywhere within UNMAPPED_SIGMA.

    With V = L Lᵀ, that is −½ |L⁻¹ ν|² − Σ ln(√(2π) Lₖₖ).
    """
    factor = factor_among(innovation.covariance, innovation.mean, NEGLIGIBLE)
    density = -whiten(factor, innovation.mean.copy()) / 2
    for signal in range(len(factor)):
        sigma = factor[signal, signal] if factor[signal, signal] > 0 else UNMAPPED_SIGMA
        density -= math.log(math.sqrt(2 * math.pi) * sigma)
    return density


@brief_kernel
def _log_densities(innovations: Gaussian) -> Floats:
    """`_log_density` of each of several readings."""
    densities = np.empty(len(innovations.mean))
    for reading in range(len(densities)):
        densities[reading] = _log_density(Gaussian(innovations.mean[reading], innovations.covariance[reading]))
    return densities


def _log_slip_density(errors: Floats) -> Floats:
    """ln(SLIP_CHANCE · q)."""
    return np.log(SLIP_CHANCE / (2 * math.log(ERROR_RANGE) * errors))


def _log_student(spreads: Floats) -> Floats:
    """ln p, less a constant: Student's t with three degrees of freedom, since weather and work have their odd days."""
    return -2 * np.log1p(spreads**2 / 3)


def _with_values(reading: ScreenedBlocks, signal: Signal, values: Floats, power_ng: float) -> ScreenedBlocks:
    """A block for each of the values that this entry might have had."""
    table, regimes = np.repeat(reading.values, len(values), axis=0), np.repeat(reading.regimes, len(values), axis=0)
    table[:, reading.signals.index(signal)] = values
    if signal.channel == "ng" and signal.engine is not None:
        regimes[:, reading.engines.index(signal.engine)] = np.where(values >= power_ng, Regime.STEADY, Regime.IDLE)
    return as_readings(reading.signals, reading.engines, table, regimes)


def as_readings(signals: tuple[Signal, ...], engines: list[int], values: Floats, regimes: Ints) -> ScreenedBlocks:
    """Blocks that the maps take one by one. `values` is readings × signals, and `regimes` readings × engines."""
    seconds = APART_S * np.arange(len(values), dtype=np.float64)
    still = np.zeros(regimes.shape)
    return ScreenedBlocks(signals, engines, seconds, values, regimes, still, still)


def _of_the_one_reading(innovations: Gaussian) -> Gaussian:
    return Gaussian(innovations.mean[0], innovations.covariance[0])
