"""Ridge regression for several engines at once, with noise on two scales: inside a flight, and between flights.

Each engine's weights are the type's plus its own small departure. Every flight has an offset of its own, so a term
that varies only between flights, such as the weather, is learned from a handful of flights and not from their
thousands of blocks. All of it works on sums of products, so that leaving a fold out costs no second pass.
"""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel

SIZES = (0.1, 0.4, 1.5, 6)  # tried, as multiples of what engines are expected to differ by


class Moments(NamedTuple):
    """Sums of products of [terms, target], each engines × folds × channels × …"""

    within: Floats  # … × (terms + 1)², of blocks about their flight's mean
    between: Floats  # … × (terms + 1)², of the flights' means
    counts: Floats  # … × (blocks' weight, flights)


def empty_moments(engines: int, folds: int, channels: int, terms: int) -> Moments:
    shape = (engines, folds, channels)
    return Moments(
        np.zeros((*shape, terms + 1, terms + 1)), np.zeros((*shape, terms + 1, terms + 1)), np.zeros((*shape, 2))
    )


def add_flight(moments: Moments, engine: int, fold: int, terms: Floats, targets: Floats, weights: Floats) -> None:
    """Add one engine's flight: blocks × terms, blocks × channels (NaN where missing), and each block's weight."""
    present = ~np.isnan(targets)
    rows = np.flatnonzero(present.any(axis=1))
    roots = np.sqrt(weights[rows])[:, None]
    table = np.concatenate([terms[rows], np.where(present[rows], targets[rows], 0.0)], axis=1) * roots
    gaps = np.argwhere(~present[rows])
    _distribute(table.T @ table, table, np.ascontiguousarray(gaps), *(part[engine, fold] for part in moments))


@kernel
def _distribute(products: Floats, table: Floats, gaps: Ints, within: Floats, between: Floats, counts: Floats) -> None:
    """Add one flight to each channel's moments. With z = [terms, target] in the blocks that have the channel:

        within += Σ w z zᵀ − W z̄ z̄ᵀ        between += z̄ z̄ᵀ        where W = Σ w and z̄ = Σ w z / W

    `table` is blocks × (terms + channels), times √w, and `products` is tableᵀ table. `gaps` lists the (block, channel)
    pairs that are missing, whose share is taken out. The first term is the constant, so its products are sums.
    """
    terms = within.shape[1] - 1
    own = np.empty((terms + 1, terms + 1))
    places = np.arange(terms + 1)
    for channel in range(len(within)):
        places[terms] = terms + channel
        for i in range(terms + 1):
            for j in range(terms + 1):
                own[i, j] = products[places[i], places[j]]
        for gap in range(len(gaps)):
            for i in range(terms if gaps[gap, 1] == channel else 0):
                for j in range(terms):
                    own[i, j] -= table[gaps[gap, 0], i] * table[gaps[gap, 0], j]
        weight = own[0, 0]
        if weight > 1e-6:
            counts[channel, 0] += weight
            counts[channel, 1] += 1
            for i in range(terms + 1):
                for j in range(terms + 1):
                    of_means = own[0, i] * own[0, j] / weight
                    within[channel, i, j] += own[i, j] - of_means
                    between[channel, i, j] += of_means / weight


def fit(moments: Moments, of_type: Floats | None, of_engine: Floats, scatter: Floats, correlated: float) -> Floats:
    """Weights, as engines × (folds + 1) × channels × terms: without each fold in turn, and last with them all.

    `of_type` (channels × terms) and `of_engine` are the weights' expected sizes; with no `of_type` the engines share
    nothing. `scatter` is a first guess at each channel's noise, and `correlated` how many blocks count as one.
    """
    within, between, counts = (part.sum(axis=1) for part in moments)
    blocks, flights = counts.sum(axis=0).T
    guess = (scatter / 2) ** 2
    first = _solve((within / correlated + between) / guess[:, None, None], of_type, of_engine)
    spare_flights = np.maximum(flights - len(counts) - 3, 0)
    within_variance = (squared_errors(within, first).sum(axis=0) + guess) / (np.maximum(blocks - flights, 0) + 1)
    between_variance = (squared_errors(between, first).sum(axis=0) + guess) / (spare_flights + 1)
    # Noise-free data must not drown the priors, which are what keeps the equations solvable.
    within_variance, between_variance = (np.maximum(v, 1e-4 * guess) for v in (within_variance, between_variance))
    folds = moments.within / (correlated * within_variance)[:, None, None]
    folds += moments.between / between_variance[:, None, None]
    whole = folds.sum(axis=1, keepdims=True)
    taught = np.concatenate([whole - folds, whole], axis=1)
    if of_type is not None:
        return _solve(taught, of_type, of_engine)
    # How far engines differ depends on their type and the channel, so each channel takes the size that predicts best.
    tried = np.array([_solve(taught, None, of_engine * np.where(np.arange(len(of_engine)), size, 1)) for size in SIZES])
    best = squared_errors(folds, tried[:, :, :-1]).sum(axis=(1, 2)).argmin(axis=0)
    return np.stack([tried[size, :, :, channel] for channel, size in enumerate(best)], axis=2)


def squared_errors(products: Floats, weights: Floats) -> Floats:
    signed = np.concatenate([weights, np.full((*weights.shape[:-1], 1), -1.0)], axis=-1)
    errors: Floats = ((products @ signed[..., None])[..., 0] * signed).sum(axis=-1)
    return np.maximum(errors, 0)


def _solve(products: Floats, of_type: Floats | None, of_engine: Floats) -> Floats:
    """The first axis is the engines'. Their departures are eliminated, which leaves equations for the type alone."""
    normal, right = products[..., :-1, :-1], products[..., :-1, -1:]
    stiffness = of_engine**-2
    if of_type is None:
        return np.asarray(np.linalg.solve(normal + np.diag(stiffness), right)[..., 0], np.float64)
    compliance = np.linalg.inv(normal + np.diag(stiffness))
    pull = stiffness[:, None] * compliance
    of_all = (pull @ normal).sum(axis=0) + of_type[..., None] ** -2 * np.eye(len(stiffness))
    shared = np.linalg.solve(of_all, (pull @ right).sum(axis=0))
    weights: Floats = (compliance @ (right + stiffness[:, None] * shared))[..., 0]
    return weights
