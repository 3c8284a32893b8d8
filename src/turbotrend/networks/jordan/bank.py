"""One committee's filters on several series at once, a sample at a time, with a memory that the caller keeps."""

from typing import NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.compiled import kernel
from turbotrend.networks.jordan.committee import CHANGE_UNIT, HIGH_PASS_RATE, LOW_PASS_RATE, Committee
from turbotrend.networks.jordan.network import ESTIMATE, ROWS, step

LOW_PASS, HIGH_PASS = range(2)


class FilterBank(NamedTuple):
    """The first axis is LOW_PASS and HIGH_PASS. Lanes go series by series, and within one member by member."""

    weights: Floats  # 2 × (INPUTS + 1) × HIDDEN × lanes
    sources: Ints  # 2 × INPUTS
    radial: Bools  # 2

    @classmethod
    def of(cls, committee: Committee, series: int) -> Self:
        weights, wirings = np.tile([committee.low_pass, committee.high_pass], series), committee.wirings
        return cls(weights, np.array([each.sources for each in wirings]), np.array([each.radial for each in wirings]))

    def at_rest(self) -> Floats:
        """A memory that has seen nothing."""
        return np.zeros((2, ROWS, self.weights.shape[-1]))


@kernel
def find_slopes(bank: FilterBank, memory: Floats, samples: Floats) -> Floats:
    """Take one sample of each series, in σ, and return the committee's slopes, in σ a sample. Moves `memory` on."""
    members = memory.shape[2] // len(samples)
    signal, slopes = np.empty(memory.shape[2]), np.zeros(len(samples))
    for lane in range(len(signal)):
        signal[lane] = samples[lane // members]
    for stage in (LOW_PASS, HIGH_PASS):
        before, rate = memory[stage, ESTIMATE].copy(), LOW_PASS_RATE if stage == LOW_PASS else HIGH_PASS_RATE
        step(bank.weights[stage], bank.sources[stage], bank.radial[stage], rate, memory[stage], signal)
        for lane in range(len(signal)):
            signal[lane] = (memory[stage, ESTIMATE, lane] - before[lane]) / CHANGE_UNIT
    for lane in range(len(signal)):
        slopes[lane // members] += CHANGE_UNIT * memory[HIGH_PASS, ESTIMATE, lane] / members
    return slopes
