"""An aircraft's baseline: what each channel of each engine should read, and how far the readings are from that."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.conditions import Conditions, find_conditions, fresh_held
from turbotrend.baseline.screening import Readings
from turbotrend.baseline.terms import GIVEN, find_terms, fresh_neurons
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import kernel
from turbotrend.core.regime import Regime

GIVEN_UNITS = np.array([10, 0.05, 0.1, 0.15, 5, 2, 30, 1, 1, 1])
# One unit of novelty: this far outside the learned range of θ (10 K), δ (1,000 m), Mach, and the speeds (%) of the
# gas generator, corrected, and of the rotor.
NOVELTY_UNITS = np.array([10 / 288.15, 0.1, 0.1, 2.0, 3.0])
NEAR = 0.3  # the maps hold this far past what they learned
UNKNOWN_NOVELTY = 30.0  # of guessed air, or switches in a new position: only the siblings' difference still tells
MAX_NOVELTY = 6.0  # further out, the baseline abstains
MAX_POWER_NOVELTY = 1.5  # sooner for power, since the maps are polynomials in it
HALF_WEIGHT_ACTIVITY = 4.0  # % of ng
MAX_ACTIVITY = 6.0


@dataclass(frozen=True)
class Layout:
    """What an aircraft records. Aircraft can learn together when this is the same."""

    engines: tuple[int, ...]
    channels: tuple[str, ...]  # those that have a baseline
    air: tuple[Signal, ...]

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return tuple(Signal(channel, engine) for engine in self.engines for channel in self.channels)


@dataclass(frozen=True)
class Frame:
    """The conditions that were learned, and the scale of each channel.

    Residuals are in % of a channel's typical reading. A gas-path channel is corrected to the standard day and its
    square root taken: sensor noise is additive and faults are proportional, and the root keeps both nearly even.
    """

    centre: Floats  # θ, δ, Mach, corrected speed, rotor speed and oil temperature
    low: Floats  # of the first five
    high: Floats
    switches: Floats  # lowest and highest position seen, 2 × switches
    corrections: Floats  # channels × (θ's exponent, δ's exponent, zero, 1 if corrected)
    typical: Floats  # of each channel, corrected


@dataclass
class Dynamics:
    """What the baseline carries from block to block within a flight."""

    held: Floats
    neurons: Floats

    @classmethod
    def at_rest(cls, layout: Layout) -> Self:
        return cls(fresh_held(layout.engines), fresh_neurons(len(layout.engines)))


class Design(NamedTuple):
    """Blocks as the baseline sees them. The first two are engines × blocks × (terms or channels)."""

    terms: Floats
    readings: Floats  # in %, corrected; NaN where the baseline abstains
    weights: Floats  # of each block: lower in a transient
    novelty: Floats  # of each block: zero inside the learned conditions
    usable: Bools  # blocks × engines: where the baseline does not abstain


class Residuals(NamedTuple):
    seconds: Floats
    values: Floats  # blocks × the layout's signals, in %; NaN where the baseline abstains
    weights: Floats
    novelty: Floats


@dataclass(frozen=True)
class Maps:
    layout: Layout
    frame: Frame
    weights: Floats  # engines × terms × channels; NaN for a sensor that could not be learned
    expected: Floats  # engines × channels: a typical reading, in canonical units
    operating_point: dict[str, float]

    @cached_property
    def scale(self) -> Floats:
        """Engines × channels: 1 % of a typical reading, in canonical units."""
        _, _, zero, corrected = self.frame.corrections.T
        return np.where(corrected > 0, self.expected + zero, self.frame.typical) / 100

    @cached_property
    def rooted(self) -> Floats:
        """1 for each signal whose residuals are those of its square root, else 0."""
        return np.tile(self.frame.corrections[:, 3], len(self.layout.engines))

    def typical_reading(self, channel: str, position: int) -> float:
        return float(self.expected[self.layout.engines.index(position), self.layout.channels.index(channel)])

    def residuals(self, readings: Readings, dynamics: Dynamics) -> Residuals:
        conditions = find_conditions(readings, self.layout.engines, self.layout.air, dynamics.held)
        design = make_design(readings, conditions, self.layout, self.frame, dynamics.neurons)
        values = subtract(design.terms, design.readings, self.weights)
        return Residuals(readings.seconds, values, design.weights, design.novelty)

    def predict(self, flight: Readings, residuals: Floats | float = 0.0) -> Floats:
        """Blocks × signals, in canonical units: what a whole flight would read if these were its residuals."""
        dynamics = Dynamics.at_rest(self.layout)
        conditions = find_conditions(flight, self.layout.engines, self.layout.air, dynamics.held)
        design = make_design(flight, conditions, self.layout, self.frame, dynamics.neurons)
        nothing = np.where(design.usable.T[..., None], np.zeros_like(design.readings), np.nan)
        percent = residuals - subtract(design.terms, nothing, self.weights)
        engines = len(self.layout.engines)
        _, _, zero, corrected = np.tile(self.frame.corrections.T, engines)
        typical = np.tile(correction(conditions, self.frame.corrections) * self.frame.typical, engines)
        readings: Floats = np.where(corrected > 0, (1 + percent / 200) ** 2, 1 + percent / 100) * typical - zero
        return readings


def correction(conditions: Conditions, corrections: Floats) -> Floats:
    """Blocks × channels: what a reading is divided by to bring it to the standard day."""
    return np.exp(
        np.log(conditions.theta)[:, None] * corrections[:, 0] + np.log(conditions.delta)[:, None] * corrections[:, 1]
    )


def working(conditions: Conditions) -> Bools:
    """Blocks × engines: above idle, and calm enough to be compared with a map."""
    return (
        (conditions.regimes >= Regime.STEADY.value)
        & (conditions.activity < MAX_ACTIVITY)
        & (conditions.corrected_ng > 0)
    )


def given_scaling(frame: Frame) -> tuple[Floats, Floats]:
    """The centre and the unit of each of `terms.GIVEN`."""
    theta, delta, mach, ng, rotor, oil_temp = frame.centre
    return np.array([ng, theta, delta, mach, 0, rotor, oil_temp, 0, 0, 0]), GIVEN_UNITS


def find_given(now: Conditions, frame: Frame) -> Floats:
    """Engines × blocks × `terms.GIVEN`."""
    given = np.empty((*now.corrected_ng.shape[::-1], len(GIVEN)))
    for place, quantity in enumerate(
        (now.corrected_ng.T, now.theta, now.delta, now.mach, now.rise.T, now.rotor, now.oil_temp)
    ):
        given[..., place] = quantity
    given[..., 7:] = now.switches.transpose(1, 0, 2)
    centre, unit = given_scaling(frame)
    given -= centre
    given /= unit
    optional = given[..., 4:7]
    optional[np.isnan(optional)] = 0
    return given


def make_design(readings: Readings, now: Conditions, layout: Layout, frame: Frame, neurons: Floats) -> Design:
    terms = find_terms(readings.seconds, find_given(now, frame), now.regimes, neurons)

    usable = working(now)
    air = np.array([now.theta, now.delta, now.mach, now.rotor])
    ranges = (frame.low, frame.high, frame.switches)
    weights, novelty = _weigh(air, now.guessed, now.corrected_ng, now.activity, now.switches, *ranges, usable)
    measured = readings.take(layout.signals).reshape(len(usable), len(layout.engines), -1)
    divisors = correction(now, frame.corrections) * frame.typical
    return Design(terms, _in_percent(measured, usable, divisors, frame.corrections), weights, novelty, usable)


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
    """Each block's weight and novelty. Clears `usable` where the baseline abstains."""
    blocks, engines = usable.shape
    weights, novelty, unlearned = np.empty(blocks), np.empty(blocks), np.empty(engines, np.bool_)
    for block in range(blocks):
        all_unlearned = True
        for engine in range(engines):
            unlearned[engine] = _outside(switches[block, engine], positions)
            all_unlearned &= unlearned[engine]
        of_power = busiest = 0.0
        for engine in range(engines):
            beyond = _beyond(power[block, engine], low, high, 3)
            # A switch in a new position on one engine alone moves it against its siblings: no widening covers that.
            usable[block, engine] &= beyond < MAX_POWER_NOVELTY and (all_unlearned or not unlearned[engine])
            if usable[block, engine]:
                of_power, busiest = max(of_power, beyond), max(busiest, activity[block, engine])
        squares = of_power**2
        for row, quantity in enumerate((0, 1, 2, 4)):
            squares += _beyond(air[row, block], low, high, quantity) ** 2
        unknown = guessed[block] or all_unlearned
        for engine in range(engines):
            usable[block, engine] &= squares < MAX_NOVELTY**2 and not (unknown and engines == 1)
        weights[block] = 1 / (1 + (busiest / HALF_WEIGHT_ACTIVITY) ** 2)
        novelty[block] = UNKNOWN_NOVELTY if unknown else max(squares**0.5 - NEAR, 0.0)
    return weights, novelty


@kernel
def _beyond(value: float, low: Floats, high: Floats, quantity: int) -> float:
    excess = max(low[quantity] - value, value - high[quantity])
    return float(excess / NOVELTY_UNITS[quantity]) if excess > 0 else 0.0


@kernel
def _outside(switches: Floats, positions: Floats) -> bool:
    outside = False
    for switch in range(len(switches)):
        outside |= not positions[0, switch] - 0.1 <= switches[switch] <= positions[1, switch] + 0.1
    return outside


@kernel
def _in_percent(measured: Floats, usable: Bools, divisors: Floats, corrections: Floats) -> Floats:
    blocks, engines, channels = measured.shape
    percent = np.full((engines, blocks, channels), np.nan)
    for block in range(blocks):
        for engine in range(engines):
            for channel in range(channels if usable[block, engine] else 0):
                ratio = (measured[block, engine, channel] + corrections[channel, 2]) / divisors[block, channel]
                if corrections[channel, 3]:
                    ratio = 2 * np.sqrt(0.0 if ratio < 0 else ratio) - 1
                percent[engine, block, channel] = 100 * (ratio - 1)
    return percent


@kernel
def subtract(terms: Floats, readings: Floats, weights: Floats) -> Floats:
    """Blocks × signals: readings less the weighted terms.

    Not a matrix product, whose rounding would depend on how many blocks come at once.
    """
    engines, blocks, channels = readings.shape
    residuals = np.empty((blocks, engines * channels))
    for block in range(blocks):
        for engine in range(engines):
            for channel in range(channels):
                residuals[block, engine * channels + channel] = readings[engine, block, channel]
            for term in range(terms.shape[2]):
                value = terms[engine, block, term]
                for channel in range(channels):
                    residuals[block, engine * channels + channel] -= value * weights[engine, term, channel]
    return residuals
