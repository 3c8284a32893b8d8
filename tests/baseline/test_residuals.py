"""The kernels from screened blocks to residuals, against the equations in plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from turbotrend.baseline import gaps, terms
from turbotrend.baseline.envelope import Corrections, Envelope
from turbotrend.baseline.model import Dynamics, Maps
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.regime import Regime
from turbotrend.networks.matrix import MatrixNetwork

BLOCKS = 50
SENSORS = SensorSet((1, 2), ("fuel_flow", "oil_pressure"), (Signal("oat"), Signal("pressure_altitude")))
ENVELOPE = Envelope(
    centre=np.array([1.0, 0.9, 0.0, 92.0, np.nan, np.nan]),
    low=np.array([0.9, 0.88, 0.0, 80.0, np.nan]),
    high=np.array([1.1, 1.0, 0.0, 100.0, np.nan]),
    switches=np.zeros((2, 3)),
    corrections=Corrections.of([CHANNELS[name] for name in SENSORS.channels]),
    typical=np.array([300.0, 400.0]),
)


def flight(random, seconds=None):
    """It begins in the air. Its signals are in no useful order, and one sensor of the air is not relied on."""
    levels = {Signal("ias"): 200, Signal("pressure_altitude"): 1500, Signal("oat"): 10}
    levels |= {
        Signal(name, engine): level
        for name, level in [("oil_pressure", 400), ("ng", 92), ("fuel_flow", 250)]
        for engine in (2, 1)
    }
    seconds = 10.0 * np.arange(BLOCKS) if seconds is None else seconds
    values = random.uniform(0.98, 1.02, (len(seconds), len(levels))) * list(levels.values())
    activity, rise = random.uniform(0, 3, (2, len(seconds), 2))
    return ScreenedBlocks(
        tuple(levels), [1, 2], seconds, values, np.full(rise.shape, Regime.STEADY.value), activity, rise
    )


def plain_residuals(blocks, weights, engine):
    """Blocks × channels of one engine, and δ."""
    wanted = (*SENSORS.air, *(Signal(name, engine + 1) for name in ("ng", *SENSORS.channels)))
    oat, altitude, ng, fuel_flow, oil_pressure = blocks.take(wanted).T
    theta, delta = (oat + 273.15) / 288.15, (1 - 0.0065 * altitude / 288.15) ** 5.25588
    power = (ng / np.sqrt(theta) - 92) / 10
    variables = dict.fromkeys(terms.VARIABLES, np.zeros(BLOCKS)) | {"one": np.ones(BLOCKS), "power": power}
    variables |= {
        "warmth": (theta - 1) / 0.05,
        "pressure": (delta - 0.9) / 0.1,
        "acceleration": blocks.rise[:, engine] / 5,
    }
    for source, seconds in terms.LAGS:
        fed, kept = (variables | {"power_squared": power**2})[source], np.exp(-10 / seconds)
        lagged = [fed[0]]
        for value in fed:
            lagged.append(kept * lagged[-1] + (1 - kept) * value)
        variables[f"{source}_lag_{seconds}"] = lagged[1:] - fed
    table = np.array([np.prod([variables[name] for name in term.factors.split()], axis=0) for term in terms.TERMS])
    targets = [200 * (np.sqrt(fuel_flow / (np.sqrt(theta) * delta * 300)) - 1), 100 * (oil_pressure / 400 - 1)]
    return np.transpose(targets) - table.T @ weights[engine], delta


def maps_of(random):
    return Maps(SENSORS, ENVELOPE, random.normal(size=(2, len(terms.TERMS), 2)), np.ones((2, 2)), {})


def test_residuals_weights_and_novelty_follow_their_equations():
    random = np.random.default_rng(0)
    blocks, maps = flight(random), maps_of(random)
    found = maps.residuals(blocks, Dynamics.at_rest(SENSORS))
    (first, delta), (second, _) = (plain_residuals(blocks, maps.weights, engine) for engine in range(2))
    assert_allclose(found.values, np.hstack([first, second]), atol=1e-9)
    assert_allclose(found.weights, 1 / (1 + (blocks.activity.max(axis=1) / 4) ** 2))
    assert_allclose(found.novelty, (0.88 - delta) / 0.1 - 0.3)
    assert_allclose(found.conditions[:, 1], (delta - 0.9) / 0.1)
    assert_allclose(maps.predict(blocks, found.values), blocks.take(SENSORS.signals))


@pytest.mark.parametrize("seed", range(5))
def test_residuals_are_the_same_to_the_bit_however_the_blocks_are_cut(seed):
    random = np.random.default_rng(seed)
    blocks, maps = flight(random, np.cumsum(random.choice([10.0, 10, 10, 30, 700], BLOCKS))), maps_of(random)
    blocks.values[random.random(blocks.values.shape) < 0.1] = np.nan
    dynamics, cuts = Dynamics.at_rest(SENSORS), np.sort(random.integers(0, BLOCKS, 6))
    parts = zip(*(np.split(array, cuts) for array in blocks.arrays), strict=True)
    found = [maps.residuals(ScreenedBlocks(blocks.signals, blocks.engines, *part), dynamics) for part in parts]
    whole = maps.residuals(blocks, Dynamics.at_rest(SENSORS))
    assert np.isfinite(whole.values).any()
    for pieces, expected in zip(zip(*found, strict=True), whole, strict=True):
        assert_array_equal(np.concatenate(pieces), expected)


def test_joined_lag_neurons_step_as_the_matrix_network_does():
    random, lags = np.random.default_rng(1), slice(terms.FIRST_LAG, terms.FIRST_DECAY)
    weights = terms.NETWORK.weights.copy()
    weights[lags, lags] += random.normal(0, 0.02, (len(terms.LAGS),) * 2)
    network = MatrixNetwork.of(weights, terms.NETWORK.blocks, inputs=terms.NETWORK.inputs)
    given = np.zeros((1, len(terms.SCALED), BLOCKS))
    given[0, [terms.POWER, terms.WARMTH], 1:] = random.normal(size=(2, BLOCKS - 1))
    inputs = np.column_stack([given[0, terms.POWER], given[0, terms.POWER] ** 2, given[0, terms.WARMTH]])
    seconds, regimes = 10.0 * np.arange(BLOCKS), np.full((BLOCKS, 1), Regime.STEADY.value)
    found = terms.find_terms(seconds, given, regimes, terms.neurons_at_rest(1), terms.arcs_of(network))
    places = [terms.term_place(f"{source}_lag_{seconds}") for source, seconds in terms.LAGS]
    assert_allclose(found[0, places].T, network.run(inputs)[:, lags] - inputs[:, terms.FEEDS], atol=1e-12)


def blanked(seconds, only_steady=False):
    """The times of the blocks that are left out of the gas path, and of the oil."""
    blocks, residuals = flight(np.random.default_rng(0), seconds), np.zeros((len(seconds), 4))
    gaps.blank_unsettled(residuals, blocks.arrays, np.array([True, False]), only_steady, gaps.NO_GAPS.copy())
    assert_array_equal(residuals[:, :2], residuals[:, 2:])
    return [seconds[np.isnan(residuals[:, channel])].tolist() for channel in range(2)]


@pytest.mark.parametrize(
    ("gap", "gas_path", "oil"),
    [
        ((1000, 1060), (0, 0), (0, 0)),  # too short to be one
        ((1000, 1100), (1100, 1200), (1100, 1200)),  # as long again to settle
        ((1000, 1500), (1500, 1800), (1500, 1800)),  # but five minutes at the most
        ((100, 200), (200, 300), (200, 900)),  # it hid how the oil's warm-up began
    ],
)
def test_residuals_are_left_out_until_the_engine_has_settled_after_a_gap(gap, gas_path, oil):
    seconds = np.r_[0 : gap[0] + 1 : 10, gap[1] : 2000 : 10].astype(float)
    assert blanked(seconds) == [list(range(*gas_path, 10)), list(range(*oil, 10))]


def test_a_slow_recorder_has_no_gaps_and_typed_readings_know_no_warm_up():
    seconds = np.arange(0.0, 2000, 120)
    assert blanked(seconds) == [[], []]
    assert blanked(seconds, only_steady=True) == [list(range(0, 900, 120))] * 2
