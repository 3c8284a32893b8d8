"""The paper's detector: a committee's filters find the slope, and a trend is declared when α reaches a threshold.

α = Σ (f[j + 1] − f[j])² / t. The differences come from the high-pass filters. The sum forgets, with a memory of t
samples, since a mean over all time would grow less sensitive the longer the engine had been healthy.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.compiled import piece
from turbotrend.detect import committee_file
from turbotrend.detect.method import Method, ThresholdTable
from turbotrend.detect.scoring import Record
from turbotrend.networks.jordan.bank import HIGH_PASS, step_pair
from turbotrend.networks.jordan.committee import CHANGE_UNIT, NETWORKS, Committee
from turbotrend.networks.jordan.network import ESTIMATE, INPUTS, ROWS

ALPHA_MEMORY = 100
SPAN = 8  # small, as a test of the slope feels a wrong healthy level only just after each start
SHIPPED = Path(__file__).parents[1] / "committees"
STORED_NAMES = "weights sources radial memory signal level slope alpha"


def start(committee: Committee, level_error: float) -> Records:
    members = committee.low_pass.shape[-1]
    fields = [
        ("weights", "f8", (2, *committee.low_pass.shape)),
        ("sources", "i8", (2, INPUTS)),
        ("radial", "i8", 2),
        ("memory", "f8", (2, ROWS, members)),
        ("signal", "f8", members),
        ("level", "f8", members),
        ("slope", "f8"),
        ("alpha", "f8"),
    ]
    state = np.zeros(1, fields)
    state["weights"] = committee.low_pass, committee.high_pass
    state["sources"] = [wiring.sources for wiring in committee.wirings]
    state["radial"] = [wiring.radial for wiring in committee.wirings]
    return state


@piece
def alpha_rule(state: Record, score: float) -> float:
    members = len(state.signal)
    for member in range(members):
        state.signal[member] = score
    step_pair(state.weights, state.sources, state.radial, state.memory, state.signal, state.level)
    state.slope = 0.0
    for member in range(members):
        state.slope += CHANGE_UNIT * state.memory[HIGH_PASS, ESTIMATE, member] / members
    state.alpha += (state.slope**2 - state.alpha) / ALPHA_MEMORY
    return math.sqrt(state.alpha)


def as_method(committee: Committee, table: ThresholdTable | None = None) -> Method:
    return Method(
        committee.network,
        alpha_rule,
        partial(start, committee),
        span=SPAN,
        feels_wander=False,
        stored_names=STORED_NAMES,
        thresholds=table,
        committee=committee,
    )


def read(path: Path) -> Method:
    """The method of a committee that `turbotrend train-trend` saved."""
    return as_method(*committee_file.load(path))


METHODS = {name: partial(read, SHIPPED / f"{name}.json") for name in NETWORKS}
