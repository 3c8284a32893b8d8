"""What a baseline's weights refer to, and how far a block lies outside the conditions that they were learned in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.conditions import Conditions
from turbotrend.baseline.terms import FIXED_ARCS, NETWORK, POWER, PRESSURE, SCALED, SCALED_UNITS, WARMTH, arcs_of
from turbotrend.core.arrays import Bools, Floats, Records
from turbotrend.core.atmosphere import STANDARD_TEMP_K
from turbotrend.core.channels import Channel, Correction
from turbotrend.core.compiled import bare_piece, brief_kernel, piece
from turbotrend.networks.matrix import MatrixNetwork

SCALED_ROTOR, FIRST_SCALED_SWITCH = SCALED.index("rotor"), SCALED.index("switch_1")
THETA, DELTA, MACH, CORRECTED_NG, ROTOR, OIL_TEMP = range(6)  # places in an envelope's `centre`, `low` and `high`
# One unit of novelty: this far outside the learned range of θ (10 K), δ (1,000 m), Mach, and the speeds (%) of the
# gas generator, corrected, and of the rotor.
NOVELTY_UNITS = np.array([10 / STANDARD_TEMP_K, 0.1, 0.1, 2.0, 3.0])
PROPELLER_SHARE = 0.04  # its turbine is built for a range of speeds, some four times as wide as a rotor's
HARMLESS_NOVELTY = 0.3  # the maps hold this far past what they learned
GROWTH_SHARE = 1 / 3  # of the way to a new flight's air, by which an envelope grows after that flight
HALF_A_FLIGHTS_AIR = np.array([3 / STANDARD_TEMP_K, 0.05])  # θ and δ vary by about this much each way in a flight
UNKNOWN_NOVELTY = 30.0  # of guessed air, or switches in a new position: only the siblings' difference still tells
MAX_NOVELTY = 6.0  # further out, the baseline abstains
MAX_POWER_NOVELTY = 1.5  # sooner for power, since the maps are polynomials in it
HALF_WEIGHT_ACTIVITY = 4.0  # % of ng
SWITCH_SLACK = 0.1  # of a block's mean position, beyond those that were learned

# One channel's part of `Corrections`. Its `propeller` is 0 unless it is a torque that is brought to that speed.
CORRECTION = np.dtype(
    [("theta_exponent", "f8"), ("delta_exponent", "f8"), ("zero", "f8"), ("propeller", "f8"), ("in_gas_path", "?")],
    align=True,
)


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
        corrections = [channel.correction or Correction(0, 0) for channel in channels]
        table = np.array([(each.theta, each.delta, each.zero) for each in corrections], np.float64)
        theta, delta, zero = table.T.copy()
        torques = tuple(place for place, each in enumerate(corrections) if each.by_propeller and propeller)
        in_gas_path = np.array([channel.correction is not None for channel in channels])
        return cls(theta, delta, zero, in_gas_path, propeller, torques)

    @property
    def rotor_unit(self) -> float:
        """The change of shaft speed that counts as 1 % of a helicopter's rotor speed does."""
        return PROPELLER_SHARE * self.propeller or 1.0

    @cached_property
    def table(self) -> Records:
        """A record of CORRECTION for each channel."""
        propeller = [self.propeller * (place in self.torques) for place in range(len(self.zero))]
        fields = (self.theta_exponent, self.delta_exponent, self.zero, propeller, self.in_gas_path)
        return np.array(list(zip(*fields, strict=True)), CORRECTION)

    def divisors(self, conditions: Conditions) -> Floats:
        return find_divisors(conditions.theta, conditions.delta, conditions.rotor, self.table)


@brief_kernel
def find_divisors(theta: Floats, delta: Floats, rotor: Floats, corrections: Records) -> Floats:
    """Blocks × channels: θ^a δ^b. That of a propeller's torque is also over its relative speed, if that is known."""
    divisors = np.empty((len(theta), len(corrections)))
    for block in range(len(theta)):
        log_theta, log_delta = np.log(theta[block]), np.log(delta[block])
        for channel in range(len(corrections)):
            correction = corrections[channel]
            divisor = np.exp(log_theta * correction.theta_exponent + log_delta * correction.delta_exponent)
            if correction.propeller:
                divisor *= correction.propeller / rotor[block]
            divisors[block, channel] = divisor
    return divisors


def usual_propeller_speed(flights: Iterable[Conditions], channels: Mapping[str, Channel]) -> float:
    """Its median speed at power; 0 unless the engine turns a propeller whose speed is mostly recorded."""
    correction = channels["torque"].correction
    if not (correction and correction.by_propeller):
        return 0.0
    speeds = np.concatenate([flight.rotor[flight.working.any(axis=1)] for flight in flights])
    known = speeds[~np.isnan(speeds)]
    return float(np.median(known)) if 2 * len(known) > len(speeds) else 0.0


class EnvelopeArrays(NamedTuple):
    """An `Envelope`, as kernels take it."""

    centre: Floats
    low: Floats
    high: Floats
    switches: Floats
    corrections: Records  # of CORRECTION
    typical: Floats
    arcs: Records  # of `terms.ARC`
    rotor_unit: float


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

    @property
    def network(self) -> MatrixNetwork:
        return NETWORK if self.arcs is None else replace(NETWORK, weights=self.arcs)

    @cached_property
    def arrays(self) -> EnvelopeArrays:
        """The arrays are the envelope's own and no copies, so a kernel can grow it."""
        ranges = (self.centre, self.low, self.high, self.switches)
        corrections = self.corrections
        arcs = FIXED_ARCS if self.arcs is None else arcs_of(self.network)
        return EnvelopeArrays(*ranges, corrections.table, self.typical, arcs, corrections.rotor_unit)


@brief_kernel
def grow_toward(envelope: EnvelopeArrays, conditions: Floats) -> None:
    """Grow an envelope toward the air of one flight. It takes a few flights to get there.

    `conditions` are the flight's means of `residuals.LEARNED_ON`, which begin with θ and δ, scaled.
    """
    for air, scaled in ((THETA, WARMTH), (DELTA, PRESSURE)):
        mean = envelope.centre[air] + conditions[air] * SCALED_UNITS[scaled]
        envelope.low[air] -= GROWTH_SHARE * max(envelope.low[air] - (mean - HALF_A_FLIGHTS_AIR[air]), 0.0)
        envelope.high[air] += GROWTH_SHARE * max(mean + HALF_A_FLIGHTS_AIR[air] - envelope.high[air], 0.0)


@piece
def condition_scaling(envelope: EnvelopeArrays) -> tuple[Floats, Floats]:
    """The centre and the unit of each of `terms.SCALED`."""
    usual = envelope.centre
    centres = np.zeros(len(SCALED_UNITS))
    units = SCALED_UNITS.copy()
    usual_air = (usual[THETA], usual[DELTA], usual[MACH])
    for place, centre in enumerate((usual[CORRECTED_NG], *usual_air, 0.0, usual[ROTOR], usual[OIL_TEMP])):
        centres[place] = centre
    units[SCALED_ROTOR] *= envelope.rotor_unit
    return centres, units


@piece
def scale_conditions(conditions: Conditions, envelope: EnvelopeArrays) -> Floats:
    """Engines × `terms.SCALED` × blocks: (quantity − centre) / unit.

    A quantity that is not recorded counts as usual, which is 0. Only the power stays NaN.
    """
    blocks, engines = conditions.regimes.shape
    scaled = np.empty((engines, len(SCALED_UNITS), blocks))
    centres, units = condition_scaling(envelope)
    for engine in range(engines):
        for block in range(blocks):
            power, rise = conditions.corrected_ng[block, engine], conditions.rise[block, engine]
            air = (conditions.theta[block], conditions.delta[block], conditions.mach[block])
            rotor, oil = conditions.rotor[block], conditions.oil_temp[block]
            for place, quantity in enumerate((power, *air, rise, rotor, oil)):
                scaled[engine, place, block] = quantity
            for switch in range(conditions.switches.shape[2]):
                scaled[engine, FIRST_SCALED_SWITCH + switch, block] = conditions.switches[block, engine, switch]
        for place in range(len(units)):
            centre = centres[place]
            unit = units[place]
            if_unknown = np.nan if place == POWER else 0.0
            for block in range(blocks):
                value = (scaled[engine, place, block] - centre) / unit
                scaled[engine, place, block] = if_unknown if np.isnan(value) else value
    return scaled


@bare_piece
def weigh_blocks(
    conditions: Conditions, envelope: EnvelopeArrays, weights: Floats, novelty: Floats, usable: Bools
) -> None:
    """Fill each block's weight and novelty, and `usable`: blocks × engines, false where the baseline abstains.

    weight  = 1 / (1 + (activity / HALF_WEIGHT_ACTIVITY)²)                            of the busiest usable engine
    novelty = max(√Σ (distance outside [low, high] / unit)² − HARMLESS_NOVELTY, 0)    over THETA … ROTOR
    """
    blocks, engines = usable.shape
    for block in range(blocks):
        all_unlearned = True
        for engine in range(engines):
            all_unlearned &= _is_unlearned(conditions.switches[block, engine], envelope.switches)
        of_power = busiest = 0.0
        for engine in range(engines):
            beyond = _outside_range(conditions.corrected_ng[block, engine], envelope, CORRECTED_NG)
            # A switch in a new position on one engine alone moves it against its siblings: no widening covers that.
            is_apart = not all_unlearned and _is_unlearned(conditions.switches[block, engine], envelope.switches)
            usable[block, engine] = conditions.working[block, engine] and beyond < MAX_POWER_NOVELTY and not is_apart
            if usable[block, engine]:
                of_power = max(of_power, beyond)
                busiest = max(busiest, conditions.activity[block, engine])
        squares = of_power**2
        for quantity, value in enumerate((conditions.theta[block], conditions.delta[block], conditions.mach[block])):
            squares += _outside_range(value, envelope, quantity) ** 2
        squares += (_outside_range(conditions.rotor[block], envelope, ROTOR) / envelope.rotor_unit) ** 2
        unknown = conditions.guessed[block] or all_unlearned
        for engine in range(engines):
            usable[block, engine] &= squares < MAX_NOVELTY**2 and not (unknown and engines == 1)
        weights[block] = 1 / (1 + (busiest / HALF_WEIGHT_ACTIVITY) ** 2)
        novelty[block] = UNKNOWN_NOVELTY if unknown else max(np.sqrt(squares) - HARMLESS_NOVELTY, 0.0)


@piece
def _outside_range(value: float, envelope: EnvelopeArrays, quantity: int) -> float:
    """How far a value lies outside its learned range, in NOVELTY_UNITS."""
    excess = max(envelope.low[quantity] - value, value - envelope.high[quantity])
    return float(excess / NOVELTY_UNITS[quantity]) if excess > 0 else 0.0


@piece
def _is_unlearned(switches: Floats, learned: Floats) -> bool:
    """Whether any of one engine's switches is in a position that was never learned."""
    outside = False
    for switch in range(len(switches)):
        outside |= not learned[0, switch] - SWITCH_SLACK <= switches[switch] <= learned[1, switch] + SWITCH_SLACK
    return outside
