"""A committee of Jordan filters, which find a series' level and slope."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.jordan import network
from turbotrend.networks.jordan.committee import CHANGE_UNIT, HIGH_PASS_RATE, LOW_PASS_RATE, Committee
from turbotrend.networks.jordan.network import ESTIMATE, HIDDEN, INPUTS, OUTPUT, READOUT, STATE, Wiring
from turbotrend.onnx_export.graph import Graph, OnnxStep, Port, Tensor

# The rows of a filter's memory that its next step reads.
KEPT = [*range(INPUTS), *range(STATE, STATE + HIDDEN), OUTPUT, ESTIMATE]
CHECK_STEPS = 3600


def committee_step(committee: Committee) -> OnnxStep:
    graph, members = Graph(), committee.low_pass.shape[-1]
    memories = graph.state.reshape(2, len(KEPT), members)
    low, high = committee.wirings
    before = memories.take(0).take([KEPT.index(ESTIMATE)])
    low_memory, level = _filter(committee.low_pass, low, LOW_PASS_RATE, memories.take(0), graph.input)
    change = (level - before) / CHANGE_UNIT
    high_memory, slope = _filter(committee.high_pass, high, HIGH_PASS_RATE, memories.take(1), change)
    output = graph.join(level, slope * CHANGE_UNIT).sum(axis=1) / members

    states = 2 * len(KEPT) * members
    inputs = [Port("deviation", "sigma", "a residual less its healthy mean, over the deviation of its noise")]
    outputs = [Port("level", "sigma"), Port("slope", "sigma/step")]
    model = graph.finish("trend", output, graph.join(low_memory, high_memory), inputs, len(outputs), states)
    about = f"The level and slope of one series, by a committee of {members} {committee.network} filter pairs."
    series = _check_series()
    found = np.column_stack(committee.filter(series))
    return OnnxStep("trend", about, model, inputs, outputs, np.zeros(states), series[:, None], found)


def _filter(weights: Floats, wiring: Wiring, rate: float, memory: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    """As `network.step`: the next memory (KEPT × members), and the estimate (1 × members)."""
    graph = memory.graph
    estimate = memory.take([KEPT.index(ESTIMATE)])
    error = value - estimate
    gain = (error * error / network.KNEE**2 + 1).apply("Sqrt")
    seen = graph.join(error / gain, memory.take([KEPT.index(source) for source in wiring.sources[1:]]))
    each, centres = seen.reshape(INPUTS, 1, -1), weights[:INPUTS]
    if wiring.radial:
        # The bump less its mirror image, in a form that does not subtract two nearly equal numbers.
        length = ((each * each).sum(axis=0) + (centres**2).sum(axis=0)) / (-2 * network.BREADTH)
        hidden = length.apply("Exp") * ((each * centres).sum(axis=0) / network.BREADTH).apply("Sinh")
        hidden *= 2 * network.HEIGHT
    else:
        hidden = ((each * centres).sum(axis=0) / 2).apply("Tanh")
    output = (hidden * weights[READOUT]).sum(axis=0).reshape(1, -1)
    estimate += gain * output * rate
    return graph.join(seen, hidden, output, estimate), estimate


def _check_series() -> Floats:
    """An hour's flight at 1 Hz: noise, a ramp, a spike, and the step back of a repair."""
    steps = np.arange(CHECK_STEPS)
    trend = np.where(steps < 3000, np.maximum(steps - 1200, 0) / 200, 0) + 15 * (steps == 600)
    series: Floats = np.random.default_rng(0).standard_normal(CHECK_STEPS).round(3) + trend
    return series
