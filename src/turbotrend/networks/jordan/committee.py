"""A committee of filter pairs: a low-pass filter finds a series' level, and a high-pass filter after it the slope."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.jordan.network import Wiring, follow

LOW_PASS_RATE, HIGH_PASS_RATE = 0.1, 0.02  # how far an output of 1 moves each filter's estimate
CHANGE_UNIT = 0.1  # σ a sample: the high-pass filter sees the level's changes in this unit, about their noise
MAX_MEMBERS = 100

# The wirings of the low-pass and the high-pass filter.
NETWORKS = {
    "jordan": (Wiring(feedback=2, stack=2),) * 2,
    "plain-jordan": (Wiring(feedback=2),) * 2,
    "elman": (Wiring(stack=1),) * 2,
    "perceptron": (Wiring(),) * 2,
    "perceptron-rbf": (Wiring(), Wiring(radial=True)),
}


@dataclass(frozen=True, eq=False)
class Committee:
    """The weights are [INPUTS + 1, HIDDEN, members], as `network.step` takes them."""

    network: str
    low_pass: Floats
    high_pass: Floats

    @property
    def wirings(self) -> tuple[Wiring, ...]:
        return NETWORKS[self.network]

    def filter(self, series: Floats) -> tuple[Floats, Floats]:
        """The members' mean level and slope per sample, for a series in units of its noise that starts near zero."""
        low, high = self.wirings
        lanes = np.repeat(series[:, None], self.low_pass.shape[-1], axis=1)
        levels = follow(self.low_pass, low.sources, low.radial, LOW_PASS_RATE, lanes)
        slopes = follow(self.high_pass, high.sources, high.radial, HIGH_PASS_RATE, changes(levels))
        return levels.mean(axis=1), CHANGE_UNIT * slopes.mean(axis=1)


def changes(levels: Floats) -> Floats:
    """What the high-pass filter is fed."""
    return np.diff(levels, axis=0, prepend=0.0) / CHANGE_UNIT
