"""Ridge regression for several engines at once, with noise on two scales: inside a flight, and between flights.

Each engine's weights are the type's plus its own small departure. Every flight has an offset of its own, so a term
that varies only between flights, such as the weather, is learned from a handful of flights and not from their
thousands of blocks. All of it works on sums of products, so that leaving a fold out costs no second pass.
"""

from typing import NamedTuple

import numpy as np

from turbotrend.baseline.ridge import find_compliances, find_weights
from turbotrend.baseline.terms import TERMS
from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import bare_piece, vectorised_kernel
from turbotrend.core.fitting import without_each
from turbotrend.core.matrices import dot, have_same_gaps
from turbotrend.core.work import Mapper

TRIED_SIZES = (0.1, 0.4, 1.5, 6)  # of the weights, as multiples of what engines are expected to differ by
# The level is free anyway. And what fits a few flights' air best is no guide to a curve in air that they never met:
# at a high field the square of the pressure is ten times what it was, so its weight is kept small.
_IS_LEVEL = np.array([term.factors == "one" for term in TERMS])
_IS_CURVE = np.array([sum(map(term.factors.split().count, ("warmth", "pressure"))) > 1 for term in TERMS])
LEAST_MULTIPLE = np.where(_IS_LEVEL, 1.0, 0.0)
MOST_MULTIPLE = np.where(_IS_LEVEL, 1.0, np.where(_IS_CURVE, 0.4, np.inf))
BLOCKS, FLIGHTS = range(2)  # the last axis of `Moments.counts`
ALL_FOLDS = -1  # on the axis of folds, the weights that were learned from them all
AIR_FREEDOM = 3  # the degrees of freedom that the air's terms take from the flights' means
LEAST_VARIANCE = 1e-4  # as a share of the first guess


class Moments(NamedTuple):
    """Sums of products of [terms, target], each engines × folds × channels × …"""

    within: Floats  # … × (terms + 1)², of blocks about their flight's mean
    between: Floats  # … × (terms + 1)², of the flights' means
    counts: Floats  # … × (BLOCKS, FLIGHTS): the blocks' weight, and the number of flights


def empty_moments(engines: int, folds: int, channels: int, terms: int) -> Moments:
    shape = (engines, folds, channels)
    return Moments(
        np.zeros((*shape, terms + 1, terms + 1)), np.zeros((*shape, terms + 1, terms + 1)), np.zeros((*shape, 2))
    )


@vectorised_kernel
def add_flight(moments: Moments, first: int, fold: int, terms: Floats, targets: Floats, weights: Floats) -> None:
    """Add one flight of the engines from the `first` on. With z = [terms, target] in the blocks that have a channel:

        within += Σ w z zᵀ − W z̄ z̄ᵀ        between += z̄ z̄ᵀ        where W = Σ w and z̄ = Σ w z / W

    `terms` is engines × terms × blocks, `targets` engines × channels × blocks with NaN where missing, and `weights`
    has each block's w. The first term is the constant, so its products are sums.
    """
    size = terms.shape[1] + 1
    table, products = np.empty((size, len(weights))), np.empty((size, size))
    for engine in range(len(terms)):
        for channel in range(targets.shape[1]):
            # Most channels have the same blocks as the one before, and so the same products of terms.
            is_same = channel > 0 and have_same_gaps(targets[engine, channel], targets[engine, channel - 1])
            first_new = size - 1 if is_same else 0
            _fill_table(terms[engine], targets[engine, channel], weights, first_new, table)
            _fill_products(table, first_new, products)
            place = (first + engine, fold, channel)
            _add_products(products, moments.within[place], moments.between[place], moments.counts[place])


@bare_piece
def _fill_table(terms: Floats, target: Floats, weights: Floats, first: int, table: Floats) -> None:
    """Fill the rows of `table` from the `first` on with √w z, by block; zero where the target is missing."""
    roots = table[-1]  # until the target takes its place
    for block in range(len(target)):
        roots[block] = 0.0 if np.isnan(target[block]) else np.sqrt(weights[block])
    for row in range(first, len(terms)):
        for block in range(len(target)):
            table[row, block] = terms[row, block] * roots[block]
    for block in range(len(target)):
        table[-1, block] = 0.0 if np.isnan(target[block]) else target[block] * roots[block]


@bare_piece
def _fill_products(table: Floats, first: int, products: Floats) -> None:
    """Fill the rows and columns of `products` = table · tableᵀ from the `first` on."""
    for i in range(first, len(table)):
        for j in range(i + 1):
            products[i, j] = products[j, i] = dot(table[i], table[j])


@bare_piece
def _add_products(products: Floats, within: Floats, between: Floats, counts: Floats) -> None:
    """Add one flight's `products` to the moments, by the equations of `add_flight`."""
    sums, weight = products[0], products[0, 0]
    if weight > 1e-6:
        counts[BLOCKS] += weight
        counts[FLIGHTS] += 1
        share = 1 / weight
        for i in range(len(sums)):
            for j in range(len(sums)):
                of_means = sums[i] * sums[j] * share
                within[i, j] += products[i, j] - of_means
                between[i, j] += of_means * share


def fit(
    moments: Moments,
    of_type: Floats | None,
    of_engine: Floats,
    scatter: Floats,
    correlated: float,
    mapper: Mapper = map,
) -> Floats:
    """Weights, as engines × (folds + 1) × channels × terms: without each fold in turn, and last with them all.

    `of_type` (channels × terms) and `of_engine` are the weights' expected sizes; with no `of_type` the engines share
    nothing. `scatter` is a first guess at each channel's noise, and `correlated` how many blocks count as one.
    """

    def fit_channel(channel: int) -> Floats:
        of_channel = Moments(*(part[:, :, channel] for part in moments))
        sizes = None if of_type is None else of_type[channel]
        return _fit(of_channel, sizes, of_engine, scatter[channel], correlated)

    return np.stack(list(mapper(fit_channel, range(len(scatter)))), axis=2)


def _fit(moments: Moments, of_type: Floats | None, of_engine: Floats, scatter: float, correlated: float) -> Floats:
    """One channel's weights: engines × (folds + 1) × terms. A first fit measures the noise on both scales."""
    within, between, counts = (part.sum(axis=1) for part in moments)
    blocks, flights = counts.sum(axis=0)
    guess = (scatter / 2) ** 2
    first_fit = _solve((within / correlated + between) / guess, of_type, of_engine)

    def variance(products: Floats, freedom: float) -> float:
        """Noise-free data must not drown the priors, which are what keeps the equations solvable."""
        measured = (squared_errors(products, first_fit).sum() + guess) / (max(freedom, 0) + 1)
        return float(max(measured, LEAST_VARIANCE * guess))

    folds = moments.within * (1 / (correlated * variance(within, blocks - flights)))
    folds += moments.between * (1 / variance(between, flights - len(counts) - AIR_FREEDOM))
    training = without_each(folds, axis=1)
    if of_type is not None:
        return _solve(training, of_type, of_engine)
    # How far engines differ depends on their type and the channel, so each channel takes the size that predicts best.
    tried = [_solve(training, None, of_engine * np.clip(size, LEAST_MULTIPLE, MOST_MULTIPLE)) for size in TRIED_SIZES]
    return min(tried, key=lambda weights: squared_errors(folds, weights[:, :-1]).sum())


def squared_errors(products: Floats, weights: Floats) -> Floats:
    """Σ (target − Σ weight · term)² for each regression, from its sums of `products` of [terms, target]."""
    signed = np.concatenate([weights, np.full((*weights.shape[:-1], 1), -1.0)], axis=-1)
    errors: Floats = ((products @ signed[..., None])[..., 0] * signed).sum(axis=-1)
    return np.maximum(errors, 0)


def _solve(products: Floats, of_type: Floats | None, of_engine: Floats) -> Floats:
    """The weights, with the engines on the first axis. Eliminating their departures leaves equations for the type.

    With S, C and Xᵀy as in `ridge` for each engine, and sums over the engines:

        (Σ (S − S C S) + diag(`of_type`)⁻²) · type's weights = Σ S C Xᵀy        weights = C (Xᵀy + S · type's weights)
    """
    stiffness, shape = of_engine**-2.0, products.shape[:-2]
    listed = products.reshape(-1, *products.shape[-2:])
    if of_type is None:
        return find_weights(listed, stiffness).reshape(*shape, -1)
    compliance = find_compliances(listed, stiffness).reshape(*shape, len(stiffness), -1)
    right = products[..., :-1, -1:]
    of_all = np.diag(len(products) * stiffness + of_type**-2) - np.outer(stiffness, stiffness) * compliance.sum(axis=0)
    shared = np.linalg.solve(of_all, stiffness[:, None] * (compliance @ right).sum(axis=0))
    weights: Floats = (compliance @ (right + stiffness[:, None] * shared))[..., 0]
    return weights
