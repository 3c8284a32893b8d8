"""One committee's filters on several series at once, a sample at a time, with a memory that the caller keeps."""

from typing import Any, NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.compiled import inline_piece, kernel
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


@inline_piece
def step_pair(weights: Floats, sources: Ints, radial: Any, memory: Floats, signal: Floats, level: Floats) -> None:
    """Take one sample in each lane through the low-pass filter, and its change through the high-pass one.

    `signal` holds the samples, and is overwritten. `level` holds the low-pass filter's estimates, and is brought up to
    date. The slopes are then in `memory[HIGH_PASS, ESTIMATE]`, in CHANGE_UNIT.
    """
    for stage in range(2):
        rate = LOW_PASS_RATE if stage == LOW_PASS else HIGH_PASS_RATE
        step(weights[stage], sources[stage], radial[stage], rate, memory[stage], signal)
        for lane in range(len(signal)):
            signal[lane] = (memory[LOW_PASS, ESTIMATE, lane] - level[lane]) / CHANGE_UNIT
            level[lane] = memory[LOW_PASS, ESTIMATE, lane]


@kernel
def find_slopes(bank: FilterBank, memory: Floats, samples: Floats) -> Floats:
    """Take one sample of each series, in σ, and return the committee's slopes, in σ a sample. Moves `memory` on."""
    members = memory.shape[2] // len(samples)
    signal, slopes = np.empty(memory.shape[2]), np.zeros(len(samples))
    for lane in range(len(signal)):
        signal[lane] = samples[lane // members]
    step_pair(bank.weights, bank.sources, bank.radial, memory, signal, memory[LOW_PASS, ESTIMATE].copy())
    for lane in range(len(signal)):
        slopes[lane // members] += CHANGE_UNIT * memory[HIGH_PASS, ESTIMATE, lane] / members
    return slopes
