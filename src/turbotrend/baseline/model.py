"""An aircraft's baseline: what each channel of each engine should read, and how far it is from that.

For one engine and channel, with x the block's mean, and θ and δ the inlet's temperature and pressure ratios:

    ratio    = (x + zero) / (θ^a δ^b · typical)
    target   = 200 (√ratio − 1) in the gas path, else 100 (ratio − 1)      in %
    residual = target − Σ weight · term                                     over `terms.TERMS`

A turboprop's torque is first multiplied by the propeller's speed over its usual speed, so that it stands for power.
The root is taken because sensor noise is additive and faults are proportional: it keeps both nearly even.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.conditions import Conditions, find_conditions, fresh_held
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.terms import GIVEN, NETWORK, find_terms, fresh_neurons, term_place
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import Channel, Correction, Signal
from turbotrend.core.compiled import kernel
from turbotrend.core.regime import Regime
from turbotrend.networks.matrix import MatrixNetwork

GIVEN_UNITS = np.array([10, 0.05, 0.1, 0.15, 5, 2, 30, 1, 1, 1])
THETA, DELTA, MACH, CORRECTED_NG, ROTOR = range(5)  # places in an envelope's `low` and `high`
# One unit of novelty: this far outside the learned range of θ (10 K), δ (1,000 m), Mach, and the speeds (%) of the
# gas generator, corrected, and of the rotor.
NOVELTY_UNITS = np.array([10 / 288.15, 0.1, 0.1, 2.0, 3.0])
PROPELLER_SHARE = 0.04  # its turbine is built for a range of speeds, some four times as wide as a rotor's
NEAR = 0.3  # the maps hold this far past what they learned
GROWTH = 1 / 3  # of the way to a new flight's air
HALF_A_FLIGHTS_AIR = np.array([3 / 288.15, 0.05])  # θ and δ vary by about this much each way in a flight
UNKNOWN_NOVELTY = 30.0  # of guessed air, or switches in a new position: only the siblings' difference still tells
MAX_NOVELTY = 6.0  # further out, the baseline abstains
MAX_POWER_NOVELTY = 1.5  # sooner for power, since the maps are polynomials in it
HALF_WEIGHT_ACTIVITY = 4.0  # % of ng
MAX_ACTIVITY = 6.0
LEARNED_ON = ("warmth", "pressure", "power")  # the conditions whose effect goes on being learned, in service
_LEARNED_TERMS = [term_place(name) for name in LEARNED_ON]


@dataclass(frozen=True)
class SensorSet:
    """What an aircraft records. Aircraft can learn together when this is the same."""

    engines: tuple[int, ...]
    channels: tuple[str, ...]  # those that have a baseline
    air: tuple[Signal, ...]

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return tuple(Signal(channel, engine) for engine in self.engines for channel in self.channels)

    @property
    def conditions(self) -> tuple[Signal, ...]:
        """The sensors that say where the maps are read."""
        return (*(Signal("ng", engine) for engine in self.engines), *self.air)


@dataclass(frozen=True)
class Corrections:
    """How each channel is brought to the standard day: (x + zero) / (θ^a δ^b). Outside the gas path all are zero."""

    theta_exponent: Floats
    delta_exponent: Floats
    zero: Floats  # in canonical units, such as 273.15 for a temperature
    in_gas_path: Bools
    propeller: float = 0.0  # its usual speed, in the unit of `np`; 0 where there is none to go by
    torques: tuple[int, ...] = ()  # the channels that are brought to that speed

    @classmethod
    def of(cls, channels: Sequence[Channel], propeller: float = 0.0) -> Self:
        own = [channel.correction or Correction(0, 0) for channel in channels]
        theta, delta, zero = np.array([(each.theta, each.delta, each.zero) for each in own], np.float64).T.copy()
        torques = tuple(place for place, each in enumerate(own) if each.by_propeller and propeller)
        in_gas_path = np.array([channel.correction is not None for channel in channels])
        return cls(theta, delta, zero, in_gas_path, propeller, torques)

    @property
    def rotor_unit(self) -> float:
        """The change of shaft speed that counts as 1 % of a helicopter's rotor speed does."""
        return PROPELLER_SHARE * self.propeller or 1.0

    def divisors(self, now: Conditions) -> Floats:
        """Blocks × channels: θ^a δ^b. That of a propeller's torque is NaN where its speed is not known."""
        divisors: Floats = np.exp(
            np.log(now.theta)[:, None] * self.theta_exponent + np.log(now.delta)[:, None] * self.delta_exponent
        )
        for place in self.torques:
            divisors[:, place] *= self.propeller / now.rotor
        return divisors


def usual_propeller_speed(conditions: Iterable[Conditions], channels: Mapping[str, Channel]) -> float:
    """0 unless the engine turns a propeller whose speed is mostly recorded."""
    correction = channels["torque"].correction
    if not (correction and correction.by_propeller):
        return 0.0
    speeds = np.concatenate([now.rotor[working(now).any(axis=1)] for now in conditions])
    known = speeds[~np.isnan(speeds)]
    return float(np.median(known)) if 2 * len(known) > len(speeds) else 0.0


@dataclass(frozen=True)
class Envelope:
    """What the maps' weights refer to: the conditions that were learned, each channel's scale, and the network."""

    centre: Floats  # θ, δ, Mach, corrected speed, rotor speed and oil temperature
    low: Floats  # of the first five
    high: Floats
    switches: Floats  # lowest and highest position seen, 2 × switches
    corrections: Corrections
    typical: Floats  # of each channel, corrected
    arcs: Floats | None = None  # the network's weights, if they were trained

    @cached_property
    def network(self) -> MatrixNetwork:
        return NETWORK if self.arcs is None else replace(NETWORK, weights=self.arcs)

    def reaching(self, conditions: Floats) -> Self:
        """Grown toward the air of a flight whose mean LEARNED_ON these are. It takes a few flights to get there."""
        air = [THETA, DELTA]
        mean = self.centre[air] + conditions[:2] * GIVEN_UNITS[1:3]
        low, high = self.low.copy(), self.high.copy()
        low[air] -= GROWTH * np.maximum(low[air] - (mean - HALF_A_FLIGHTS_AIR), 0)
        high[air] += GROWTH * np.maximum(mean + HALF_A_FLIGHTS_AIR - high[air], 0)
        return replace(self, low=low, high=high)


@dataclass
class Dynamics:
    """What the baseline carries from block to block within a flight."""

    held: Floats
    neurons: Floats

    @classmethod
    def at_rest(cls, sensors: SensorSet) -> Self:
        return cls(fresh_held(sensors.engines), fresh_neurons(len(sensors.engines)))


class Regressors(NamedTuple):
    """Blocks as the baseline sees them. The first two are engines × blocks × (terms or channels)."""

    terms: Floats
    targets: Floats  # in %, corrected; NaN where the baseline abstains
    weights: Floats  # of each block: lower in a transient
    novelty: Floats  # of each block: zero inside the learned conditions
    usable: Bools  # blocks × engines: where the baseline does not abstain


class Residuals(NamedTuple):
    seconds: Floats
    values: Floats  # blocks × the sensors's signals, in %; NaN where the baseline abstains
    weights: Floats
    novelty: Floats
    conditions: Floats  # blocks × LEARNED_ON, in the units of `terms.GIVEN`

    @classmethod
    def of(cls, seconds: Floats, regressors: Regressors, weights: Floats) -> Self:
        """`weights` are the maps'."""
        usable = regressors.usable.T[..., None]
        conditions = (regressors.terms[..., _LEARNED_TERMS] * usable).sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
        values = subtract(regressors.terms, regressors.targets, weights)
        return cls(seconds, values, regressors.weights, regressors.novelty, conditions)


@dataclass(frozen=True)
class Maps:
    sensors: SensorSet
    envelope: Envelope
    weights: Floats  # engines × terms × channels; NaN for a sensor that could not be learned
    expected: Floats  # engines × channels: a typical value, in canonical units
    operating_point: dict[str, float]

    @cached_property
    def scale(self) -> Floats:
        """Engines × channels: 1 % of a typical value, in canonical units."""
        corrections = self.envelope.corrections
        return np.where(corrections.in_gas_path, self.expected + corrections.zero, self.envelope.typical) / 100

    @cached_property
    def rooted(self) -> Bools:
        """For each signal: whether its residuals are those of its square root."""
        return np.tile(self.envelope.corrections.in_gas_path, len(self.sensors.engines))

    @cached_property
    def is_learned(self) -> Bools:
        """Engines × channels: whether that sensor has a map."""
        return ~np.isnan(self.weights[:, 0])

    def typical_value(self, channel: str, position: int) -> float:
        return float(self.expected[self.sensors.engines.index(position), self.sensors.channels.index(channel)])

    def residuals(self, screened: ScreenedBlocks, dynamics: Dynamics) -> Residuals:
        conditions = find_conditions(screened, self.sensors.engines, self.sensors.air, dynamics.held)
        regressors = make_regressors(screened, conditions, self.sensors, self.envelope, dynamics.neurons)
        return Residuals.of(screened.seconds, regressors, self.weights)

    def predict(self, flight: ScreenedBlocks, residuals: Floats | float = 0.0) -> Floats:
        """Blocks × signals, in canonical units: what a whole flight would read if these were its residuals."""
        dynamics = Dynamics.at_rest(self.sensors)
        conditions = find_conditions(flight, self.sensors.engines, self.sensors.air, dynamics.held)
        regressors = make_regressors(flight, conditions, self.sensors, self.envelope, dynamics.neurons)
        nothing = np.where(regressors.usable.T[..., None], np.zeros_like(regressors.targets), np.nan)
        percent = residuals - subtract(regressors.terms, nothing, self.weights)
        engines = len(self.sensors.engines)
        corrections = self.envelope.corrections
        typical = np.tile(corrections.divisors(conditions) * self.envelope.typical, engines)
        ratio = np.where(self.rooted, (1 + percent / 200) ** 2, 1 + percent / 100)
        predicted: Floats = ratio * typical - np.tile(corrections.zero, engines)
        return predicted


def working(conditions: Conditions) -> Bools:
    """Blocks × engines: above idle, and calm enough to be compared with a map."""
    return (
        (conditions.regimes >= Regime.STEADY.value)
        & (conditions.activity < MAX_ACTIVITY)
        & (conditions.corrected_ng > 0)
    )


def given_scaling(envelope: Envelope) -> tuple[Floats, Floats]:
    """The centre and the unit of each of `terms.GIVEN`."""
    theta, delta, mach, ng, rotor, oil_temp = envelope.centre
    units = GIVEN_UNITS.copy()
    units[GIVEN.index("rotor")] *= envelope.corrections.rotor_unit
    return np.array([ng, theta, delta, mach, 0, rotor, oil_temp, 0, 0, 0]), units


def find_given(now: Conditions, envelope: Envelope) -> Floats:
    """Engines × blocks × `terms.GIVEN`."""
    given = np.empty((*now.corrected_ng.shape[::-1], len(GIVEN)))
    for place, quantity in enumerate(
        (now.corrected_ng.T, now.theta, now.delta, now.mach, now.rise.T, now.rotor, now.oil_temp)
    ):
        given[..., place] = quantity
    given[..., 7:] = now.switches.transpose(1, 0, 2)
    centre, unit = given_scaling(envelope)
    given -= centre
    given /= unit
    optional = given[..., 4:7]
    optional[np.isnan(optional)] = 0
    return given


def make_regressors(
    screened: ScreenedBlocks, now: Conditions, sensors: SensorSet, envelope: Envelope, neurons: Floats
) -> Regressors:
    terms = find_terms(screened.seconds, find_given(now, envelope), now.regimes, neurons, envelope.network)

    usable = working(now)
    units = np.array([1, 1, 1, 1, envelope.corrections.rotor_unit])
    air = np.array([now.theta, now.delta, now.mach, now.rotor / units[ROTOR]])
    ranges = (envelope.low / units, envelope.high / units, envelope.switches)
    weights, novelty = _weigh(air, now.guessed, now.corrected_ng, now.activity, now.switches, *ranges, usable)
    measured = screened.take(sensors.signals).reshape(len(usable), len(sensors.engines), -1)
    corrections = envelope.corrections
    divisors = corrections.divisors(now) * envelope.typical
    targets = _targets(measured, usable, divisors, corrections.zero, corrections.in_gas_path)
    return Regressors(terms, targets, weights, novelty, usable)


@kernel
def _weigh(
    air: Floats,
    guessed: Floats,
    power: Floats,
    activity: Floats,
    switches: Floats,
    low: Floats,
    high: Floats,
    positions: Floats,
    usable: Bools,
) -> tuple[Floats, Floats]:
    """Each block's weight and novelty. Clears `usable` (blocks × engines) where the baseline abstains.

        weight  = 1 / (1 + (activity / HALF_WEIGHT_ACTIVITY)²)              of the busiest usable engine
        novelty = max(√Σ (distance outside [low, high] / unit)² − NEAR, 0)  over THETA … ROTOR

    `air` is (θ, δ, Mach, rotor speed) × blocks, and `guessed` is by block. `power` (corrected `ng`) and `activity` are
    blocks × engines, in %. `switches` is blocks × engines × switches, and `positions` has their learned ranges.
    """
    blocks, engines = usable.shape
    weights, novelty, unlearned = np.empty(blocks), np.empty(blocks), np.empty(engines, np.bool_)
    for block in range(blocks):
        all_unlearned = True
        for engine in range(engines):
            unlearned[engine] = _outside(switches[block, engine], positions)
            all_unlearned &= unlearned[engine]
        of_power = busiest = 0.0
        for engine in range(engines):
            beyond = _beyond(power[block, engine], low, high, CORRECTED_NG)
            # A switch in a new position on one engine alone moves it against its siblings: no widening covers that.
            usable[block, engine] &= beyond < MAX_POWER_NOVELTY and (all_unlearned or not unlearned[engine])
            if usable[block, engine]:
                of_power, busiest = max(of_power, beyond), max(busiest, activity[block, engine])
        squares = of_power**2
        for row, quantity in enumerate((THETA, DELTA, MACH, ROTOR)):
            squares += _beyond(air[row, block], low, high, quantity) ** 2
        unknown = guessed[block] or all_unlearned
        for engine in range(engines):
            usable[block, engine] &= squares < MAX_NOVELTY**2 and not (unknown and engines == 1)
        weights[block] = 1 / (1 + (busiest / HALF_WEIGHT_ACTIVITY) ** 2)
        novelty[block] = UNKNOWN_NOVELTY if unknown else max(squares**0.5 - NEAR, 0.0)
    return weights, novelty


@kernel
def _beyond(value: float, low: Floats, high: Floats, quantity: int) -> float:
    """How far a value lies outside its learned range, in NOVELTY_UNITS."""
    excess = max(low[quantity] - value, value - high[quantity])
    return float(excess / NOVELTY_UNITS[quantity]) if excess > 0 else 0.0


@kernel
def _outside(switches: Floats, positions: Floats) -> bool:
    """Whether any of one engine's switches is in a position that was never learned."""
    outside = False
    for switch in range(len(switches)):
        outside |= not positions[0, switch] - 0.1 <= switches[switch] <= positions[1, switch] + 0.1
    return outside


@kernel
def _targets(measured: Floats, usable: Bools, divisors: Floats, zero: Floats, in_gas_path: Bools) -> Floats:
    """Engines × blocks × channels, in %, by the equations at the top; NaN where not `usable` (blocks × engines).

    `measured` is blocks × engines × channels, in canonical units; `divisors` is blocks × channels: θ^a δ^b · typical.
    """
    blocks, engines, channels = measured.shape
    percent = np.full((engines, blocks, channels), np.nan)
    for block in range(blocks):
        for engine in range(engines):
            for channel in range(channels if usable[block, engine] else 0):
                ratio = (measured[block, engine, channel] + zero[channel]) / divisors[block, channel]
                if in_gas_path[channel]:
                    ratio = 2 * np.sqrt(0.0 if ratio < 0 else ratio) - 1
                percent[engine, block, channel] = 100 * (ratio - 1)
    return percent


@kernel
def subtract(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """Blocks × signals: target − Σ weight · term, in %.

    `terms` is engines × blocks × terms, `targets` engines × blocks × channels, and `weights` engines × terms ×
    channels. Not a matrix product, whose rounding would depend on how many blocks come at once.
    """
    engines, blocks, channels = targets.shape
    residuals = np.empty((blocks, engines * channels))
    for block in range(blocks):
        for engine in range(engines):
            for channel in range(channels):
                residuals[block, engine * channels + channel] = targets[engine, block, channel]
            for term in range(terms.shape[2]):
                value = terms[engine, block, term]
                for channel in range(channels):
                    residuals[block, engine * channels + channel] -= value * weights[engine, term, channel]
    return residuals
