"""Two runtimes, given only the exported folder, must reproduce turbotrend's own networks."""

# ruff: noqa: F811 - the imported fixture is named again by each test that takes it
import json
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest

from tests.aircraft import aircraft  # noqa: F401
from turbotrend.api.export import export
from turbotrend.api.identify import identify
from turbotrend.core.errors import InputError
from turbotrend.detect.methods.neural import SHIPPED
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.networks.plants.model import Member, PlantModel
from turbotrend.networks.plants.named import NamedModel
from turbotrend.networks.plants.recordings import Scaling
from turbotrend.networks.plants.saving import save_model
from turbotrend.networks.plants.topology import Topology
from turbotrend.onnx_export.runtimes import errors, with_onnxruntime, with_openvino

RUNTIMES = [with_onnxruntime, with_openvino]
runtimes = pytest.mark.parametrize("runtime", RUNTIMES)


def test_an_aircraft_s_networks_over_a_whole_flight(cli, aircraft, tmp_path):
    assert cli("export", aircraft.model, "--out", tmp_path).status == 0
    assert all(pl.read_csv(check).drop_nulls().height > 150 for check in tmp_path.glob("*.check.csv"))
    for runtime in map(cache, RUNTIMES):  # so that each network is loaded once
        worst = errors(tmp_path / "manifest.json", runtime)
        assert list(worst) == ["engine_1", "engine_2", "trend"] and max(worst.values()) < 1e-4
        assert_bad_inputs_cost_only_their_own_steps(tmp_path / "manifest.json", runtime)


def test_a_runtime_that_computes_wrongly_is_found_out(tmp_path):
    manifest = export(SHIPPED / "jordan.json", tmp_path).manifest
    for wrong in (0.0, np.nan):
        assert errors(manifest, lambda path, wrong=wrong: lambda feeds: ([wrong, 0.0], feeds["state"]))["trend"] > 0.1


def test_a_flight_with_gaps_and_the_units_of_the_manifest(aircraft, tmp_path):
    model = AircraftModel.load(aircraft.model)
    flight, kept = model.flight, np.delete(np.arange(len(model.flight.seconds)), [60, 61, 62, *range(90, 155)])
    arrays = {name: own[kept] for name, own in vars(flight).items() if isinstance(own, np.ndarray)}
    AircraftModel(**vars(model) | {"flight": type(flight)(**vars(flight) | arrays)}).save(tmp_path / "model")
    manifest = export(tmp_path / "model", tmp_path).manifest
    assert max(errors(manifest, with_onnxruntime).values()) < 1e-4
    network = json.loads(manifest.read_text())["networks"][0]
    check = pl.read_csv(tmp_path / network["check"], infer_schema_length=None)
    assert (network["inputs"][0]["name"], network["outputs"][0]["unit"]) == ("corrected_ng", "degC")
    assert 80 < check["input_0"].median() < 105 and 500 < check["output_0"].median() < 950


@runtimes
def test_a_committee_of_other_neurons(tmp_path, runtime):
    saved = json.loads((SHIPPED / "jordan.json").read_text())
    low, high = np.random.default_rng(0).uniform(0, 0.1, (2, *np.shape(saved["low_pass"]))).tolist()
    (tmp_path / "model").write_text(
        json.dumps(saved | {"network": "perceptron-rbf", "low_pass": low, "high_pass": high})
    )
    assert errors(export(tmp_path / "model", tmp_path).manifest, runtime)["trend"] < 1e-4


@pytest.fixture(scope="module", params=[0, 2], ids=["linear", "tanh"])
def plant(request, tmp_path_factory):
    inputs = np.repeat(np.random.default_rng(0).uniform(-1, 1, 40), 6)
    outputs = np.zeros(len(inputs))
    for row in range(1, len(inputs)):
        outputs[row] = 0.8 * outputs[row - 1] + (np.tanh(2 * inputs[row - 1]) if request.param else inputs[row - 1])
    path, table = tmp_path_factory.mktemp("plant") / "model", {"u": inputs, "y": outputs + 20 * request.param}
    identify(pl.DataFrame(table), "u", "y", path, neurons=2, tanh_neurons=request.param)
    return path


@runtimes
def test_an_identified_plant(plant, tmp_path, runtime):
    assert errors(export(plant, tmp_path).manifest, runtime)["plant"] < 1e-4
    assert_bad_inputs_cost_only_their_own_steps(tmp_path / "manifest.json", runtime)


def assert_bad_inputs_cost_only_their_own_steps(manifest, runtime):
    for network in json.loads(manifest.read_text())["networks"]:
        step, state = runtime(manifest.parent / network["file"]), np.float32(network["initial_state"])
        check = np.genfromtxt(manifest.parent / network["check"], np.float32, delimiter=",", skip_header=1, max_rows=60)
        count = len(network["inputs"])
        for number, row in enumerate(check):
            bad = row[:count].copy()
            bad[number % count] = [np.nan, np.inf, -np.inf, 1e30][number % 4]
            output, state = step({"input": bad, "state": state})
            assert np.isnan(output).all()
            output, state = step({"input": row[:count], "state": state})
            known = ~np.isnan(row[count:])
            np.testing.assert_allclose(output[known], row[count:][known], atol=0.01)


@runtimes
def test_a_slow_plant_keeps_its_poles_in_single_precision(tmp_path, runtime):
    topology = Topology(inputs=1, outputs=1, lags=2, at_rest=True)
    weights = topology.blank()
    weights[:2, :2] = [[-1.9998, -1], [0.9999**2 + 4e-7, 0]]  # poles at 0.9999 ± 0.0006 i
    weights[2, 0], weights[0, 3] = -1e-6, -1
    unscaled, member = Scaling(np.zeros(1), np.ones(1)), Member(topology.network(weights), np.zeros(2), np.eye(2))
    plant = PlantModel(topology, [member], unscaled, unscaled, 0.0)
    save_model(tmp_path / "model", NamedModel(["u"], ["y"], plant, np.array([[0.0], [1.0]]), True))
    assert errors(export(tmp_path / "model", tmp_path).manifest, runtime)["plant"] < 1e-4


def test_an_export_replaces_an_earlier_one_and_nothing_else(aircraft, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    export(aircraft.model, tmp_path)
    export(SHIPPED / "jordan.json", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "manifest.json", "trend.onnx", "trend.check.csv"}
    (tmp_path / "engine_1.onnx").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        export(aircraft.model, tmp_path)
    with pytest.raises(InputError, match="is not a model"):
        export(tmp_path / "notes.txt", tmp_path)


def test_the_missing_extra_is_named(cli, aircraft, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for name in [name for name in sys.modules if name.startswith("turbotrend.onnx_export.")]:
        monkeypatch.delitem(sys.modules, name)
    run = cli("export", aircraft.model, "--out", tmp_path)
    assert run.status == 2 and "turbotrend[onnx]" in run.err
