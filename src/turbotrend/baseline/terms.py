"""The terms that a baseline is a weighted sum of: a static map of corrected speed and air, and the engine's dynamics.

The dynamics are a matrix network of lag neurons. What is learned is how much each neuron's signal adds to each
channel. Its arcs are fixed, so that it is stable whatever the data, unless `arcs.py` has trained them.
"""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.compiled import bare_piece, kernel, piece
from turbotrend.core.regime import Regime
from turbotrend.networks.matrix import Block, MatrixNetwork

# A block's conditions, each less its usual value and over the unit here. So each is about 1 where it is far from usual.
_UNITS = {
    "power": 10,  # % of corrected gas generator speed
    "warmth": 0.05,  # of θ: 14 K
    "pressure": 0.1,  # of δ: 1,000 m
    "speed": 0.15,  # Mach number
    "acceleration": 5,  # % of gas generator speed in a block
    "rotor": 2,  # % of its speed
    "oil": 30,  # K
    "switch_1": 1,  # the positions of `sensor_set.SWITCHES`
    "switch_2": 1,
    "switch_3": 1,
}
SCALED, SCALED_UNITS = tuple(_UNITS), np.array(list(_UNITS.values()))
POWER, WARMTH, PRESSURE, OIL = map(SCALED.index, ("power", "warmth", "pressure", "oil"))
# Each lag neuron: what feeds it, and its time constant in s. They stand for the spool and the probes, the metal,
# and the oil. Its variable is how far the input has run ahead of it, which is zero once the engine has settled.
INPUTS = ("power", "power_squared", "warmth")
LAGS = (
    *(("power", seconds) for seconds in (4, 15, 45, 130, 400)),
    *((source, seconds) for source in ("power_squared", "warmth") for seconds in (45, 130)),
)
# Neurons with no input: from a start on the ground they let its state die away.
DECAY_SECONDS = (130, 400)
DECAYS = tuple((source, seconds) for source in ("start", "oil", "warmth") for seconds in DECAY_SECONDS)
VARIABLES = (
    "one",
    *SCALED,
    *(f"{source}_lag_{seconds}" for source, seconds in LAGS),
    *(f"{source}_decay_{seconds}" for source, seconds in DECAYS),
)
IDLE = Regime.IDLE.value
BRIEF_GAP = 6  # blocks without an engine's speed, after which a sibling's stands in for it
LONGEST_GAP = 60  # blocks that the network is stepped over; after more it starts afresh


class MapTerm(NamedTuple):
    """A product of variables, and the size that its weight may be expected to have, in % of a typical value."""

    factors: str
    of_type: float  # for the engine type
    of_engine: float  # for how one engine differs from its type


TERMS = (
    MapTerm("one", 100, 5),
    MapTerm("power", 50, 1.5),
    MapTerm("power power", 10, 0.7),
    MapTerm("power power power", 3, 0.2),
    MapTerm("power power power power", 1, 0.05),
    MapTerm("warmth", 5, 0.1),
    MapTerm("pressure", 3, 0.1),
    MapTerm("speed", 3, 0.1),
    MapTerm("power warmth", 1, 0.05),
    MapTerm("power pressure", 1, 0.05),
    MapTerm("power speed", 1, 0.05),
    MapTerm("warmth warmth", 0.2, 0.01),
    MapTerm("warmth pressure", 0.2, 0.01),
    MapTerm("pressure pressure", 0.2, 0.01),
    MapTerm("speed speed", 0.5, 0.01),
    MapTerm("acceleration", 5, 0.3),
    MapTerm("acceleration power", 3, 0.1),
    MapTerm("rotor", 2, 0.05),
    *(MapTerm(f"switch_{number}", 5, 0.3) for number in (1, 2, 3)),
    *(MapTerm(f"{source}_lag_{seconds}", 3, 0.3 if source == "power" else 0.05) for source, seconds in LAGS),
    *(MapTerm(f"{source}_decay_{seconds}", 5, 0.2) for source, seconds in DECAYS),
)
# Each term's four factors, as places in VARIABLES; "one" pads them.
FACTORS = np.array([([VARIABLES.index(name) for name in term.factors.split()] + [0] * 3)[:4] for term in TERMS])
FEEDS = np.array([INPUTS.index(source) for source, _ in LAGS])  # each lag neuron's input


def term_place(factors: str) -> int:
    return [term.factors for term in TERMS].index(factors)


LEVEL = term_place("one")


def _network() -> MatrixNetwork:
    """The fixed network. With a step of one, a lag neuron's next signal is minus its sum; hence the signs."""
    size = len(INPUTS) + len(LAGS) + len(DECAYS)
    weights = np.zeros((size, size))
    for neuron, (source, seconds) in enumerate(LAGS + DECAYS, start=len(INPUTS)):
        kept = math.exp(-BLOCK_S / seconds)
        weights[neuron, neuron] = -kept
        if neuron < len(INPUTS) + len(LAGS):
            weights[INPUTS.index(source), neuron] = kept - 1
    return MatrixNetwork.of(weights, Block.LAG, inputs=range(len(INPUTS)), outputs=range(len(INPUTS), size))


NETWORK = _network()
FIRST_LAG, FIRST_DECAY = len(INPUTS), len(INPUTS) + len(LAGS)
NEURONS = NETWORK.size
REACHED_S, SPEED_KNOWN_S = NEURONS, NEURONS + 1  # the places of two times in an engine's state, after its neurons
ARC = np.dtype([("source", "u8"), ("sink", "u8"), ("weight", "f8")])


def neurons_at_rest(engines: int) -> Floats:
    """Each engine's neurons, the time that they have reached, and that of its last known speed; NaN at first."""
    return np.full((engines, NEURONS + 2), np.nan)


def arcs_of(network: MatrixNetwork) -> Records:
    """The arcs that have a weight, as records of ARC. Few do, so this is much quicker to step than the matrix."""
    sources, sinks = np.nonzero(network.weights)
    return np.array(list(zip(sources, sinks, network.weights[sources, sinks], strict=True)), ARC)


FIXED_ARCS = arcs_of(NETWORK)


@kernel
def find_terms(seconds: Floats, scaled: Floats, regimes: Ints, neurons: Floats, arcs: Records) -> Floats:
    """Engines × TERMS × blocks, from engines × SCALED × blocks; zero where an engine does not run. Moves `neurons` on.

    With k = exp(−BLOCK_S / time constant), in each block:

        lag neuron:    s ← k s + (1 − k) u      and its variable is s − u, for its input u
        decay neuron:  s ← k s                  and its variable is s
        term = the product of its four factors among VARIABLES

    `regimes` is blocks × engines. Trained `arcs` also join the lag neurons of one input to each other.
    """
    terms, sent = np.empty((len(scaled), len(FACTORS), len(seconds))), np.empty(NEURONS)
    for engine in range(len(scaled)):
        variables = np.zeros((len(VARIABLES), len(seconds)))
        _run_network(seconds, scaled, regimes, engine, neurons[engine], arcs, sent, variables)
        for term in range(len(FACTORS)):
            a, b, c, d = FACTORS[term, 0], FACTORS[term, 1], FACTORS[term, 2], FACTORS[term, 3]
            for k in range(len(seconds)):
                terms[engine, term, k] = variables[a, k] * variables[b, k] * variables[c, k] * variables[d, k]
    return terms


@bare_piece
def _run_network(
    seconds: Floats,
    scaled: Floats,
    regimes: Ints,
    engine: int,
    state: Floats,
    arcs: Records,
    sent: Floats,
    variables: Floats,
) -> None:
    """Fill one engine's VARIABLES × blocks, where it runs. Blocks that are missing are stepped over with like inputs.

    `sent` is room for what each neuron sends along its arcs, the inputs first.
    """
    for block in range(len(seconds)):
        if not np.isnan(scaled[engine, POWER, block]):
            state[SPEED_KNOWN_S] = seconds[block]
        lately_known = seconds[block] - state[SPEED_KNOWN_S] <= BRIEF_GAP * BLOCK_S
        followed = engine if lately_known else _stand_in(scaled, regimes, block, engine)
        of_block = scaled[followed, :, block]
        if regimes[block, followed] < IDLE or np.isnan(of_block[POWER]):
            continue
        sent[0], sent[1], sent[2] = of_block[POWER], of_block[POWER] ** 2, of_block[WARMTH]
        gap = (seconds[block] - state[REACHED_S]) / BLOCK_S
        state[REACHED_S] = seconds[block]
        if not gap <= LONGEST_GAP:
            _start(state, sent, of_block, regimes[block, followed] == IDLE)
            gap = 1.0
        for _ in range(max(1, int(gap + 0.5))):
            _step(arcs, sent, state)
        variables[0, block] = 1.0
        for index in range(len(SCALED)):
            variables[1 + index, block] = of_block[index]
        for neuron in range(FIRST_LAG, NEURONS):
            ahead_of = sent[FEEDS[neuron - FIRST_LAG]] if neuron < FIRST_DECAY else 0.0
            variables[1 + len(SCALED) + neuron - FIRST_LAG, block] = state[neuron] - ahead_of


@piece
def _step(arcs: Records, sent: Floats, state: Floats) -> None:
    """Each neuron's next signal is minus the weighted sum of what it is sent."""
    for neuron in range(FIRST_LAG, NEURONS):
        sent[neuron], state[neuron] = state[neuron], 0.0
    for index in range(len(arcs)):
        arc = arcs[index]
        state[arc.sink] -= arc.weight * sent[arc.source]


@piece
def _stand_in(scaled: Floats, regimes: Ints, block: int, engine: int) -> int:
    """An engine whose speed has long been unknown is taken to work as a sibling does, and to warm up alike."""
    for sibling in range(len(scaled)):
        if regimes[block, sibling] >= IDLE and not np.isnan(scaled[sibling, POWER, block]):
            return sibling
    return engine


@piece
def _start(state: Floats, inputs: Floats, of_block: Floats, on_the_ground: bool) -> None:
    """Set an engine's neurons for its first block. A log that begins in the air finds the engine settled."""
    for neuron in range(FIRST_DECAY):
        state[neuron] = 0.0 if neuron < FIRST_LAG else inputs[FEEDS[neuron - FIRST_LAG]]
    for index in range(NEURONS - FIRST_DECAY):
        start = (1.0, of_block[OIL], of_block[WARMTH])[index // len(DECAY_SECONDS)]
        state[FIRST_DECAY + index] = start if on_the_ground else 0.0
