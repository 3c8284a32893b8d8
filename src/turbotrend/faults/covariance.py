"""Covariances from few samples with gaps, and how far each can be trusted."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.missing import mean_of_present, zero_if_missing

# With two flights, nothing is taken to be quieter than this share of its channel's usual scatter; with more, ever less.
FLOOR = 0.5
LEAST_FLOOR = 0.007
UNSEEN_SCATTERS = 3  # the σ of a channel that has too few samples to measure it
HEAVIEST_TAIL = 12.0  # the fewest degrees of freedom that a kurtosis may give
FEWEST_FOR_KURTOSIS = 30  # samples
KURTOSIS_SIGMAS, VARIANCE_SIGMAS = 2.5, 3  # by so many standard errors, a kurtosis or a variance may be high by chance
EVENT_SIGMAS, EVENT_SIZE = 4.5, 2.5  # a shared change beyond the first is an event, and is made to count as the second


def least_sigma(scatter: Floats, flights: int) -> Floats:
    """The floor under each channel's σ, in %, when that is measured on so many flights."""
    return scatter * max(FLOOR * 2 / max(flights, 2), LEAST_FLOOR)


def split_by_siblings(samples: Floats, channels: int) -> tuple[Floats, Floats]:
    """Samples × signals become samples of the difference between siblings, and of what they share.

    Each channel's samples are left together in memory, where numpy sums them several times as fast.
    """
    by_engine = samples.T.copy().reshape(samples.shape[1] // channels, channels, len(samples))
    own = np.diff(by_engine, axis=0).transpose(1, 0, 2).reshape(channels, -1) / np.sqrt(2)
    shared = mean_of_present(by_engine) * np.sqrt(len(by_engine))
    own, shared = (each.compress(~np.isnan(each).all(axis=0), axis=1).T for each in (own, shared))
    return own, shared


def shrunk_covariance(samples: Floats, count: float, floor: Floats, scatter: Floats) -> Floats:
    """The covariance about zero of samples × C with gaps, which are worth `count` independent ones.

    Few samples show correlations that are not there, and a test would lean on them: those are shrunk.
    """
    seen = (~np.isnan(samples)).sum(axis=0)
    scaled = zero_if_missing(samples) / np.sqrt(np.maximum(seen, 1))
    covariance = scaled.T @ scaled
    others = len(floor) - 1
    shrinkage = (others / (others + count + 1e-9)) ** 2
    covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance))
    covariance *= 1 + others / (count + others + 1)
    unseen = seen * count <= len(samples) / 2
    floored: Floats = covariance + np.diag(floor**2 + np.where(unseen, UNSEEN_SCATTERS * scatter, 0) ** 2)
    return floored


def rare_event_covariance(samples: Floats, covariance: Floats, fewest: int = 1) -> Floats:
    """What to add to a covariance so that rare events, such as bleed switched on, are no more than a few σ.

    It is zero unless at least the `fewest` samples are such events.
    """
    whole, scores = _whole_and_scores(samples, covariance)
    distances = (scores * whole).sum(axis=1)
    rare = whole[distances > whole.shape[1] + EVENT_SIGMAS**2]
    added: Floats = (len(rare) >= fewest) * rare.T @ rare / max(len(rare), 1) / EVENT_SIZE**2
    return added


def tail_freedom(samples: Floats, covariance: Floats) -> Floats:
    """For each channel's test and last for the joint one, the degrees of freedom of a Student's t as heavy-tailed.

    They follow from the samples' kurtosis (Mardia, 1970), less what chance could add to it.
    """
    whole, scores = _whole_and_scores(samples, covariance)
    ranks = np.append(np.ones(whole.shape[1]), whole.shape[1])
    if len(whole) < FEWEST_FOR_KURTOSIS:
        return ranks * np.inf
    distances = np.vstack([scores.T**2, (scores * whole).sum(axis=1)]) + 1e-12
    kurtosis = (distances**2).mean(axis=1) / distances.mean(axis=1) ** 2 / (1 + 2 / ranks)
    excess = kurtosis - 1 - KURTOSIS_SIGMAS * np.sqrt(8 / (ranks * (ranks + 2) * len(whole)))
    freedom: Floats = np.maximum(4 + 2 / np.maximum(excess, 1e-9), HEAVIEST_TAIL)
    return freedom


def _whole_and_scores(samples: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The samples x that have every channel, and Σ⁻¹ x for each. They lie in memory as `split_by_siblings` has them."""
    whole = samples.T.compress(~np.isnan(samples).any(axis=1), axis=1)
    return whole.T, (np.linalg.inv(covariance) @ whole).T


def excess_sigma(samples: Floats, covariance: Floats, overlap: int) -> Floats:
    """For each channel, the factor by which this aircraft's σ exceeds the pool's by more than chance; else 1."""
    seen = np.maximum((~np.isnan(samples)).sum(axis=0), 1)
    ratio = (zero_if_missing(samples) ** 2).sum(axis=0) / seen / np.diag(covariance)
    chance = 1 + VARIANCE_SIGMAS * np.sqrt(2 * overlap / seen)
    return np.sqrt(np.where(ratio > chance, ratio, 1.0))
