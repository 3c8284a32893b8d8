"""An engine's baseline: the matrix network of lag neurons, and the learned maps that read it."""

from dataclasses import astuple, replace
from functools import reduce
from operator import mul

import numpy as np

from turbotrend.baseline import terms
from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.conditions import conditions_of
from turbotrend.baseline.envelope import condition_scaling, scale_conditions
from turbotrend.baseline.model import Maps
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SWITCHES
from turbotrend.core.arrays import Floats
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.onnx_export.graph import Graph, OnnxStep, Port, Tensor, fire

# What each of the baseline's given variables is made from: a name, a unit and a meaning.
QUANTITIES = {
    "power": ("corrected_ng", "%", "gas generator speed over the square root of theta"),
    "warmth": ("theta", "", "total temperature at the inlet over 288.15 K"),
    "pressure": ("delta", "", "total pressure at the inlet over 101.325 kPa"),
    "speed": ("mach", "", "Mach number"),
    "acceleration": ("ng_rise", "%", "the block's last gas generator speed less its first"),
    "rotor": ("rotor", "%", "power turbine speed, or else rotor speed; the centre if neither is recorded"),
    "oil": ("mean_oil_temp", "degC", "of all the engines; the centre if it is not recorded"),
    **{f"switch_{number}": (name, "", "1 when on") for number, name in enumerate(SWITCHES, start=1)},
}
CONTROLS = [
    Port("first", meaning=f"1 in an engine's first running block, and after a gap of over {terms.LONGEST_GAP} blocks"),
    Port("at_idle", meaning="1 while the engine idles; a first block at power finds the engine already settled"),
]


def baseline_step(maps: Maps, engine: int, flight: ScreenedBlocks, profile: Profile) -> OnnxStep:
    """`engine` is a place among the baseline's engines. A channel that could not be learned for it is left out."""
    position, learned = maps.sensors.engines[engine], np.flatnonzero(~np.isnan(maps.weights[engine]).any(axis=0))
    scaling = zip(terms.SCALED, *(part.tolist() for part in condition_scaling(maps.envelope.arrays)), strict=True)
    # A quantity that was never recorded has no centre, and no weight either.
    inputs = [Port(*QUANTITIES[name], np.nan_to_num(centre).item(), scale) for name, centre, scale in scaling]
    if maps.envelope.corrections.propeller:
        place = terms.SCALED.index("rotor")
        inputs[place] = replace(inputs[place], unit=profile.channels["np"].unit, meaning="the propellers' mean speed")
    inputs += CONTROLS
    channels = [profile.channels[maps.sensors.channels[place]] for place in learned]
    outputs = [Port(channel.name, channel.unit, f"the expected {channel.label}") for channel in channels]

    graph = Graph()
    variables, neurons = _variables(graph, graph.scaled_input(inputs), maps.envelope.network)
    products = reduce(mul, (variables.take(factor) for factor in terms.FACTORS.T))
    percent = (products.reshape(-1, 1) * maps.weights[engine][:, learned]).sum(axis=0)
    corrections = maps.envelope.corrections
    of_theta, of_delta, zero, corrected = (each[learned] for each in astuple(corrections)[:4])
    theta, delta = (graph.input.take([terms.SCALED.index(name)]) for name in ("warmth", "pressure"))
    air_factor = theta.apply("Pow", of_theta) * delta.apply("Pow", of_delta)
    if corrections.torques:
        speed = graph.input.take([terms.SCALED.index("rotor")]) / corrections.propeller
        air_factor = air_factor * speed.apply("Pow", -1.0 * np.isin(learned, corrections.torques))
    ratio = percent / 100 + 1 + percent * percent * (corrected / 200**2)  # a corrected channel's map is of its root
    expected = ratio * air_factor * maps.envelope.typical[learned] - zero

    name, size = f"engine_{position}", terms.NETWORK.size
    about = (
        f"What engine {position} should read. Take a step for each block of {BLOCK_S:g} s in which it runs, with the "
        "block's means, and repeat the step for each block that was missed. While its speed is unknown, give it "
        "another running engine's inputs."
    )
    model = graph.finish(name, expected, neurons, inputs, len(outputs), size)
    check_inputs, check_outputs = _check(maps, engine, flight, inputs)
    return OnnxStep(name, about, model, inputs, outputs, np.zeros(size), check_inputs, check_outputs[:, learned])


def _variables(graph: Graph, scaled: Tensor, network: MatrixNetwork) -> tuple[Tensor, Tensor]:
    """The values of `terms.VARIABLES`, and the neurons' next signals."""
    count = len(terms.SCALED)
    given = {name: scaled.take([place]) for place, name in enumerate(terms.SCALED)}
    first, at_idle = scaled.take([count]), scaled.take([count + 1])
    sources = given | {"power_squared": given["power"] * given["power"], "start": graph.constant([1])}
    fed = graph.join(*(sources[name] for name in terms.INPUTS))
    lagged, decayed = (graph.join(*(sources[name] for name, _ in table)) for table in (terms.LAGS, terms.DECAYS))
    at_start = graph.join(np.zeros(len(terms.INPUTS)), lagged, decayed * at_idle)
    state = at_start * first - graph.state * (first - 1)
    neurons = fire([network], graph.join(fed, np.zeros(len(terms.LAGS + terms.DECAYS))), state).reshape(-1)
    lags = neurons.take(range(terms.FIRST_LAG, terms.FIRST_DECAY)) - lagged
    decays = neurons.take(range(terms.FIRST_DECAY, terms.NETWORK.size))
    return graph.join([1], scaled.take(range(count)), lags, decays), neurons


def _check(maps: Maps, engine: int, flight: ScreenedBlocks, ports: list[Port]) -> tuple[Floats, Floats]:
    """The steps that a flight makes, and what the baseline expects after each."""
    sensors = maps.sensors
    now = conditions_of(flight, sensors)
    of_all = scale_conditions(now, maps.envelope.arrays).transpose(0, 2, 1)
    given, regimes = of_all[engine].copy(), now.regimes[:, engine].copy()
    known_s = np.maximum.accumulate(np.where(np.isnan(given[:, terms.POWER]), -np.inf, flight.seconds))
    long_unknown = flight.seconds - known_s > terms.BRIEF_GAP * BLOCK_S
    for sibling, of_sibling in enumerate(of_all):
        stands_in = long_unknown & np.isnan(given[:, terms.POWER]) & (now.regimes[:, sibling] >= Regime.IDLE)
        given[stands_in], regimes[stands_in] = of_sibling[stands_in], now.regimes[stands_in, sibling]
    running = np.flatnonzero((regimes >= Regime.IDLE) & ~np.isnan(given[:, terms.POWER]))
    gaps = np.diff(flight.seconds[running], prepend=-np.inf) / BLOCK_S
    first = gaps > terms.LONGEST_GAP
    repeats = np.where(first, 1, np.maximum(gaps + 0.5, 1)).astype(np.int64)
    rows = np.column_stack([given[running], first, regimes[running] == Regime.IDLE])
    rows = rows * [port.scale for port in ports] + [port.centre for port in ports]
    expected = np.full((repeats.sum(), len(sensors.channels)), np.nan)
    expected[np.cumsum(repeats) - 1] = maps.predict(flight).reshape(len(given), len(sensors.engines), -1)[
        running, engine
    ]
    return np.repeat(rows, repeats, axis=0), expected
