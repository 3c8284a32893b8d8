"""The terms that a baseline is a weighted sum of: a static map of corrected speed and air, and the engine's dynamics.

The dynamics are a matrix network of lag neurons. What is learned is how much each neuron's signal adds to each
channel. Its arcs are fixed, so that it is stable whatever the data, unless `arcs.py` has trained them.
"""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel
from turbotrend.core.regime import Regime
from turbotrend.networks.matrix import Block, MatrixNetwork, fire

# The variables that a block gives. Each is near zero in usual flight, and about 1 where it is far from usual.
GIVEN = ("power", "warmth", "pressure", "speed", "acceleration", "rotor", "oil", "switch_1", "switch_2", "switch_3")
POWER, WARMTH, OIL = map(GIVEN.index, ("power", "warmth", "oil"))
# Each lag neuron: what feeds it, and its time constant in s. They stand for the spool and the probes, the metal,
# and the oil. Its variable is how far the input has run ahead of it, which is zero once the engine has settled.
INPUTS = ("power", "power_squared", "warmth")
LAGS = (
    *(("power", seconds) for seconds in (4, 15, 45, 130, 400)),
    *((source, seconds) for source in ("power_squared", "warmth") for seconds in (45, 130)),
)
# Neurons with no input: from a start on the ground they let its state die away.
DECAYS = tuple((source, seconds) for source in ("start", "oil", "warmth") for seconds in (130, 400))
VARIABLES = (
    "one",
    *GIVEN,
    *(f"{source}_lag_{seconds}" for source, seconds in LAGS),
    *(f"{source}_decay_{seconds}" for source, seconds in DECAYS),
)
IDLE = Regime.IDLE.value
BRIEF_GAP, LONGEST_GAP = 6, 60  # blocks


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
FEEDS = np.array([INPUTS.index(source) for source, _ in LAGS])


def term_place(factors: str) -> int:
    return [term.factors for term in TERMS].index(factors)


def _network() -> MatrixNetwork:
    """With a step of one, a lag neuron's next signal is minus its sum; hence the signs."""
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


def fresh_neurons(engines: int) -> Floats:
    """Each engine's neurons, the time that they have reached, and that of its last known speed; NaN at first."""
    return np.full((engines, NETWORK.size + 2), np.nan)


def find_terms(
    seconds: Floats, given: Floats, regimes: Ints, neurons: Floats, network: MatrixNetwork = NETWORK
) -> Floats:
    """Engines × blocks × TERMS, from engines × blocks × GIVEN. Moves `neurons` on."""
    terms = np.zeros((*given.shape[:2], len(TERMS)))
    _find_terms(seconds, given, regimes, neurons, network.weights, network.blocks, FEEDS, FACTORS, terms)
    return terms


@kernel
def _find_terms(
    seconds: Floats,
    given: Floats,
    regimes: Ints,
    neurons: Floats,
    weights: Floats,
    blocks: Ints,
    feeds: Ints,
    factors: Ints,
    terms: Floats,
) -> None:
    """Fill `terms` for the blocks in which each engine runs. With k = exp(−BLOCK_S / time constant), in each block:

        lag neuron:    s ← k s + (1 − k) u      and its variable is s − u, for its input u
        decay neuron:  s ← k s                  and its variable is s
        term = the product of its four factors among VARIABLES

    Blocks that are missing are stepped over with the same inputs. `weights` and `blocks` are the network's; trained
    arcs also join the lag neurons of one input to each other.
    """
    size, count = len(blocks), given.shape[2]
    reached_s, speed_known_s = size, size + 1  # the last two places in `neurons`
    sent, inputs, variables = np.zeros(size), np.zeros(FIRST_LAG), np.ones(1 + count + size - FIRST_LAG)
    for engine in range(len(given)):
        state = neurons[engine, :size]
        for block in range(len(seconds)):
            if not np.isnan(given[engine, block, POWER]):
                neurons[engine, speed_known_s] = seconds[block]
            lately_known = seconds[block] - neurons[engine, speed_known_s] <= BRIEF_GAP * BLOCK_S
            like = engine if lately_known else _stand_in(given, regimes, block, engine)
            now = given[like, block]
            if regimes[block, like] < IDLE or np.isnan(now[POWER]):
                continue
            inputs[0], inputs[1], inputs[2] = now[POWER], now[POWER] ** 2, now[WARMTH]
            gap = (seconds[block] - neurons[engine, reached_s]) / BLOCK_S
            neurons[engine, reached_s] = seconds[block]
            if not gap <= LONGEST_GAP:
                _start(state, inputs, feeds, now, regimes[block, like] == IDLE)
                gap = 1.0
            for _ in range(max(1, int(gap + 0.5))):
                for neuron in range(size):
                    sent[neuron] = inputs[neuron] if neuron < FIRST_LAG else state[neuron]
                fire(weights, blocks, 1.0, sent, state)
            for index in range(count):
                variables[1 + index] = now[index]
            for neuron in range(FIRST_LAG, size):
                ahead_of = inputs[feeds[neuron - FIRST_LAG]] if neuron < FIRST_DECAY else 0.0
                variables[1 + count + neuron - FIRST_LAG] = state[neuron] - ahead_of
            for term in range(len(factors)):
                a, b, c, d = factors[term, 0], factors[term, 1], factors[term, 2], factors[term, 3]
                terms[engine, block, term] = variables[a] * variables[b] * variables[c] * variables[d]


@kernel
def _stand_in(given: Floats, regimes: Ints, block: int, engine: int) -> int:
    """An engine whose speed has long been unknown is taken to work as a sibling does, and to warm up alike."""
    for sibling in range(len(given)):
        if regimes[block, sibling] >= IDLE and not np.isnan(given[sibling, block, POWER]):
            return sibling
    return engine


@kernel
def _start(state: Floats, inputs: Floats, feeds: Ints, now: Floats, on_the_ground: bool) -> None:
    """A log that begins in the air finds the engine settled."""
    for neuron in range(FIRST_DECAY):
        state[neuron] = 0.0 if neuron < FIRST_LAG else inputs[feeds[neuron - FIRST_LAG]]
    for index in range(len(state) - FIRST_DECAY):
        start = (1.0, now[OIL], now[WARMTH])[index // 2]
        state[FIRST_DECAY + index] = start if on_the_ground else 0.0
