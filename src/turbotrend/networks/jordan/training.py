"""Train a committee on healthy noise with synthetic trends added."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.work import Progress, silent
from turbotrend.networks.jordan.committee import (
    CHANGE_UNIT,
    HIGH_PASS_RATE,
    LOW_PASS_RATE,
    MAX_MEMBERS,
    NETWORKS,
    Committee,
    changes,
)
from turbotrend.networks.jordan.trainers import TRAINERS, TrainingSet, untrained

SERIES, LENGTH = 160, 500  # how many examples there are, and the samples of each
SLOPES = (0.003, 30.0)  # σ a sample
STEPS = (1.0, 10.0)  # σ
NEGLIGIBLE_SLOPE = 0.01  # σ a sample
MEMBERS, EPOCHS, MAX_EPOCHS = 10, 100, 1000


class Examples(NamedTuple):
    """Standardised series, [time, series], and the truth behind them."""

    values: Floats
    level: Floats
    slope: Floats


def examples(random: Generator, healthy: Floats | None = None) -> Examples:
    """Ramps, steps and no trend at all, on stretches of the standardised `healthy` series or else on white noise."""
    time = np.arange(LENGTH)[:, None]
    if healthy is None:
        noise = random.normal(size=(LENGTH, SERIES))
    else:
        noise = healthy.take(time + random.integers(len(healthy), size=SERIES), mode="wrap")
    begun = time >= random.integers(20, LENGTH // 2, SERIES)
    kind = random.choice(["ramp", "step", "none"], SERIES, p=[0.6, 0.1, 0.3])
    sign = random.choice([-1, 1], SERIES)
    slope = begun * (kind == "ramp") * sign * _log_uniform(random, *SLOPES)
    level = slope.cumsum(axis=0) + begun * (kind == "step") * sign * _log_uniform(random, *STEPS)
    return Examples(level + noise, level, slope)


def _log_uniform(random: Generator, low: float, high: float) -> Floats:
    return np.exp(random.uniform(np.log(low), np.log(high), SERIES))


def low_pass_set(network: str, given: Examples, members: int) -> TrainingSet:
    # A steep ramp may be followed from further behind, or it would outweigh all else.
    tolerance = 1 + 10 * np.abs(given.slope[-1:]) * (given.slope != 0)
    arrays = (_for_each(members, array) for array in (given.values, given.level, tolerance))
    return TrainingSet(NETWORKS[network][0], LOW_PASS_RATE, *arrays)


def high_pass_set(network: str, given: Examples, levels: Floats) -> TrainingSet:
    """Each member learns the slope, to a relative error, from the `levels` that its own low-pass filter found."""
    tolerance = NEGLIGIBLE_SLOPE + np.abs(given.slope) + 0.05 * np.abs(given.level) * (given.slope == 0)
    arrays = (_for_each(levels.shape[-1], array / CHANGE_UNIT) for array in (given.slope, tolerance))
    return TrainingSet(NETWORKS[network][1], HIGH_PASS_RATE, changes(levels), *arrays)


def _for_each(members: int, array: Floats) -> Floats:
    return np.repeat(array[..., None], members, axis=-1)


def train(
    healthy: Floats | None = None,
    network: str = "jordan",
    trainer: str = "hybrid",
    *,
    members: int = MEMBERS,
    epochs: int = EPOCHS,
    seed: int = 0,
    progress: Progress = silent,
) -> Committee:
    """Train the low-pass filters, and then the high-pass ones. `healthy` is standardised, with nothing missing."""
    for kind, name, known in (("network", network, NETWORKS), ("trainer", trainer, TRAINERS)):
        if name not in known:
            raise InputError(f"There is no {kind} called {name!r}. Choose from {', '.join(known)}.")
    if not (1 <= members <= MAX_MEMBERS and 1 <= epochs <= MAX_EPOCHS):
        raise InputError(f"A committee has 1 to {MAX_MEMBERS} members, and trains for 1 to {MAX_EPOCHS:,} epochs.")
    random = np.random.default_rng(seed)

    def learn(name: str, training_set: TrainingSet) -> Floats:
        weights = untrained(members, random)
        for epoch, trained in enumerate(TRAINERS[trainer](training_set, weights, epochs, random), 1):
            weights = trained
            progress(f"Training the {name} filters", epoch, epochs)
        return weights.round(6)

    given = examples(random, healthy)
    low_pass_training = low_pass_set(network, given, members)
    low_pass = learn("low-pass", low_pass_training)
    high_pass = learn("high-pass", high_pass_set(network, given, low_pass_training.estimates(low_pass)))
    return Committee(network, low_pass, high_pass)
