"""Covariances from few samples with gaps, and how far each can be trusted."""

import numpy as np

from turbotrend.core.arrays import Floats

# With two flights, nothing is taken to be quieter than this share of its channel's usual scatter; with more, ever less.
FLOOR = 0.5
LEAST_FLOOR = 0.007
HEAVIEST_TAIL = 12.0
EVENT_SIGMAS, EVENT_SIZE = 4.5, 2.5  # a shared change beyond the first is an event, and is made to count as the second


def least_sigma(scatter: Floats, flights: int) -> Floats:
    return scatter * max(FLOOR * 2 / max(flights, 2), LEAST_FLOOR)


def split_by_siblings(samples: Floats, channels: int) -> tuple[Floats, Floats]:
    """Samples × signals become samples of the difference between siblings, and of what they share."""
    by_engine = samples.reshape(len(samples), samples.shape[1] // channels, channels)
    present = ~np.isnan(by_engine)
    with np.errstate(invalid="ignore"):
        shared = np.where(present, by_engine, 0).sum(axis=1) / present.sum(axis=1) * np.sqrt(by_engine.shape[1])
    own = np.diff(by_engine, axis=1).reshape(-1, channels) / np.sqrt(2)
    return own[~np.isnan(own).all(axis=1)], shared[~np.isnan(shared).all(axis=1)]


def shrunk_covariance(samples: Floats, count: float, floor: Floats, scatter: Floats) -> Floats:
    """About zero, from samples with gaps that are worth `count` independent ones.

    Few samples show correlations that are not there, and a test would lean on them: those are shrunk.
    """
    seen = (~np.isnan(samples)).sum(axis=0)
    scaled = np.nan_to_num(samples) / np.sqrt(np.maximum(seen, 1))
    covariance = scaled.T @ scaled
    others = len(floor) - 1
    shrinkage = (others / (others + count + 1e-9)) ** 2
    covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance))
    covariance *= 1 + others / (count + others + 1)
    unseen = seen * count <= len(samples) / 2
    floored: Floats = covariance + np.diag(floor**2 + np.where(unseen, 3 * scatter, 0) ** 2)
    return floored


def extremes(samples: Floats, covariance: Floats, fewest: int = 1) -> Floats:
    """What to add to a covariance so that rare events, such as bleed switched on, are no more than a few σ.

    Nothing, unless they are in at least the `fewest` samples.
    """
    whole = samples[~np.isnan(samples).any(axis=1)]
    distances = ((whole @ np.linalg.inv(covariance)) * whole).sum(axis=1)
    rare = whole[distances > whole.shape[1] + EVENT_SIGMAS**2]
    added: Floats = (len(rare) >= fewest) * rare.T @ rare / max(len(rare), 1) / EVENT_SIZE**2
    return added


def tail_freedom(samples: Floats, covariance: Floats) -> Floats:
    """For each channel's test and last for the joint one, the degrees of freedom of a Student's t as heavy-tailed.

    They follow from the samples' kurtosis (Mardia, 1970), less what chance could add to it.
    """
    whole = samples[~np.isnan(samples).any(axis=1)]
    ranks = np.append(np.ones(whole.shape[1]), whole.shape[1])
    if len(whole) < 30:
        return ranks * np.inf
    scores = whole @ np.linalg.inv(covariance)
    distances = np.column_stack([scores**2, (scores * whole).sum(axis=1)]) + 1e-12
    kurtosis = (distances**2).mean(axis=0) / distances.mean(axis=0) ** 2 / (1 + 2 / ranks)
    excess = kurtosis - 1 - 2.5 * np.sqrt(8 / (ranks * (ranks + 2) * len(whole)))
    freedom: Floats = np.maximum(4 + 2 / np.maximum(excess, 1e-9), HEAVIEST_TAIL)
    return freedom


def excess_sigma(samples: Floats, covariance: Floats, overlap: int) -> Floats:
    """For each channel, the factor by which this aircraft's σ exceeds the pool's by more than chance; else 1."""
    seen = np.maximum((~np.isnan(samples)).sum(axis=0), 1)
    ratio = (np.nan_to_num(samples) ** 2).sum(axis=0) / seen / np.diag(covariance)
    chance = 1 + 3 * np.sqrt(2 * overlap / seen)
    return np.sqrt(np.where(ratio > chance, ratio, 1.0))
