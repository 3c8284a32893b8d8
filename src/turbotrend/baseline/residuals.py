"""From screened blocks to residuals: how far each channel of each engine is from what its map expects.

For one engine and channel, with x the block's mean, and θ and δ the inlet's temperature and pressure ratios:

    ratio    = (x + zero) / (θ^a δ^b · typical)
    target   = 200 (√ratio − 1) in the gas path, else 100 (ratio − 1)      in %
    residual = target − Σ weight · term                                     over `terms.TERMS`

A turboprop's torque is first multiplied by the propeller's speed over its usual speed, so that it stands for power.
The root is taken because sensor noise is additive and faults are proportional: it keeps both nearly even.
"""

from typing import NamedTuple

import numpy as np

from turbotrend.baseline.conditions import Conditions, find_conditions, value_in
from turbotrend.baseline.envelope import EnvelopeArrays, find_divisors, scale_conditions, weigh_blocks
from turbotrend.baseline.screening import BlockArrays
from turbotrend.baseline.sensor_set import SensorColumns
from turbotrend.baseline.terms import find_terms, term_place
from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.compiled import bare_piece, brief_kernel, kernel

LEARNED_ON = ("warmth", "pressure", "power")  # the conditions whose effect goes on being learned, in service
LEARNED_TERMS = tuple(map(term_place, LEARNED_ON))


class Regressors(NamedTuple):
    """Blocks as the baseline sees them. Loops are vectorised along the blocks, so those come last."""

    terms: Floats  # engines × terms × blocks
    targets: Floats  # engines × channels × blocks, in %, corrected; NaN where the baseline abstains
    weights: Floats  # of each block: lower in a transient
    novelty: Floats  # of each block: zero inside the learned conditions
    usable: Bools  # blocks × engines: where the baseline does not abstain


class Residuals(NamedTuple):
    seconds: Floats
    values: Floats  # blocks × the sensor set's signals, in %; NaN where the baseline abstains
    weights: Floats
    novelty: Floats
    conditions: Floats  # blocks × LEARNED_ON, in the units of `terms.SCALED`: the mean of the usable engines


@kernel
def find_residuals(
    blocks: BlockArrays, columns: SensorColumns, envelope: EnvelopeArrays, maps: Floats, held: Floats, neurons: Floats
) -> Residuals:
    """The residuals of a flight's next blocks, by `maps`: the weights, as engines × terms × channels.

    `held` and `neurons` are those of `model.Dynamics`, and are brought up to date.
    """
    conditions = find_conditions(blocks, columns, held)
    return residuals_of(blocks.seconds, find_regressors(blocks, conditions, columns.measured, envelope, neurons), maps)


@kernel
def find_regressors(
    blocks: BlockArrays, conditions: Conditions, measured: Ints, envelope: EnvelopeArrays, neurons: Floats
) -> Regressors:
    """The terms and targets of a flight's next blocks. `neurons` are brought up to date.

    `measured` is engines × channels: each sensor's column in the blocks.
    """
    count, (engines, channels) = len(blocks.seconds), measured.shape
    scaled = scale_conditions(conditions, envelope)
    terms = find_terms(blocks.seconds, scaled, conditions.regimes, neurons, envelope.arcs)
    weights = np.empty(count)
    novelty = np.empty(count)
    usable = np.empty((count, engines), np.bool_)
    weigh_blocks(conditions, envelope, weights, novelty, usable)
    divisors = find_divisors(conditions.theta, conditions.delta, conditions.rotor, envelope.corrections)
    targets = np.empty((engines, channels, count))
    _fill_targets(blocks.values, measured, usable, divisors, envelope, targets)
    return Regressors(terms, targets, weights, novelty, usable)


@bare_piece
def _fill_targets(
    values: Floats, measured: Ints, usable: Bools, divisors: Floats, envelope: EnvelopeArrays, targets: Floats
) -> None:
    """Fill `targets` by the equations at the top of this file. `divisors` is blocks × channels: θ^a δ^b."""
    engines, channels, blocks = targets.shape
    for engine in range(engines):
        for channel in range(channels):
            correction, typical = envelope.corrections[channel], envelope.typical[channel]
            for block in range(blocks):
                value = value_in(values, block, measured[engine, channel]) if usable[block, engine] else np.nan
                ratio = (value + correction.zero) / (divisors[block, channel] * typical)
                if correction.in_gas_path:
                    ratio = 2 * np.sqrt(0.0 if ratio < 0 else ratio) - 1
                targets[engine, channel, block] = 100 * (ratio - 1)


@brief_kernel
def residuals_of(seconds: Floats, regressors: Regressors, maps: Floats) -> Residuals:
    """Subtract what the `maps` expect, and lay the result out as the detector takes it: blocks first."""
    terms, usable = regressors.terms, regressors.usable
    residuals = subtract(terms, regressors.targets, maps)
    engines, channels, blocks = residuals.shape
    values = np.empty((blocks, engines * channels))
    conditions = np.empty((blocks, len(LEARNED_TERMS)))
    for block in range(blocks):
        for engine in range(engines):
            for channel in range(channels):
                values[block, engine * channels + channel] = residuals[engine, channel, block]
        for place, term in enumerate(LEARNED_TERMS):
            total, count = 0.0, 0
            for engine in range(engines):
                if usable[block, engine]:
                    total, count = total + terms[engine, term, block], count + 1
            conditions[block, place] = total / max(count, 1)
    return Residuals(seconds, values, regressors.weights, regressors.novelty, conditions)


@brief_kernel
def subtract(terms: Floats, targets: Floats, maps: Floats) -> Floats:
    """Engines × channels × blocks: target − Σ weight · term, in %. The `maps` are engines × terms × channels.

    Not a matrix product, whose rounding would depend on how many blocks come at once.
    """
    residuals = targets.copy()
    engines, channels, blocks = residuals.shape
    for engine in range(engines):
        for term in range(terms.shape[1]):
            for channel in range(channels):
                weight = maps[engine, term, channel]
                for block in range(blocks):
                    residuals[engine, channel, block] -= terms[engine, term, block] * weight
    return residuals
