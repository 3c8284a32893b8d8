"""The papers' method is the same monitor, wherever it runs."""

# ruff: noqa: F811 - the imported fixture is named again by each test that takes it
import json

import numpy as np
import pytest

from tests.aircraft import LEARN, aircraft, key, keys  # noqa: F401
from tests.monitor.aircraft import alerts_of, rows
from tests.monitor.test_typed_readings import DAY_S, SHIFT_DAY, readings
from turbotrend import Fleet, InputError, analyze, export, learn, states, watch
from turbotrend.app.terminal import plain
from turbotrend.faults import alpha_detector
from turbotrend.ingest.intake import take_in
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.monitor.monitor import Monitor
from turbotrend.networks.jordan.committee import Committee
from turbotrend.onnx_export.runtimes import errors, with_onnxruntime


def trends(engines):
    return [key(plain(alert)) for engine in engines for alert in engine.alerts if alert.kind == "trend"]


@pytest.fixture(scope="module")
def logs(aircraft):
    return aircraft.folder / "logs/AC01"


@pytest.fixture(scope="module")
def found(logs):
    return analyze(logs, learn=LEARN, method="paper").engines


@pytest.fixture(scope="module")
def model(logs, tmp_path_factory):
    return learn(logs, tmp_path_factory.mktemp("paper") / "model.json", learn=LEARN, method="paper").model


@pytest.fixture(scope="module")
def faulty_flight(logs):
    return take_in(sorted(logs.iterdir())[LEARN + 1], keep=lambda log, _: log).aircraft["AC01"][0]


def test_it_finds_the_fault_and_names_its_cause(found, faulty_flight):
    (alert,) = (each for engine in found for each in engine.alerts if each.kind == "trend")
    assert (alert.engine, alert.raised.log, alert.causes[0].name) == (2, faulty_flight.name, "compressor")
    assert 900 < alert.raised.seconds < 1500
    assert any("trained matrix network" in note for note in found[0].notes)


def test_with_silent_filters_nothing_raises_the_alert(model, faulty_flight, monkeypatch):
    real = alpha_detector.monitors_committee()
    monkeypatch.setattr(
        alpha_detector, "monitors_committee", lambda: Committee("jordan", real.low_pass, 0 * real.high_pass)
    )
    monitor = AircraftModel.load(model).monitor()
    assert monitor.feed(faulty_flight) + monitor.end_log() == []


def test_chunks_and_restarts_change_nothing(model, faulty_flight):
    whole, cut = (AircraftModel.load(model).monitor() for _ in range(2))
    whole.feed(faulty_flight)
    places = np.sort(np.random.default_rng(0).choice(np.arange(1, len(faulty_flight.seconds)), 8, replace=False))
    for chunk in np.split(np.arange(len(faulty_flight.seconds)), places):
        cut.feed(rows(faulty_flight, chunk))
        cut = Monitor.restore(cut.profile, cut.save())
    assert alerts_of(cut) == alerts_of(whole) != []
    alpha_of = lambda monitor: json.loads(monitor.save())["trends"]["detector"]["alpha"]  # noqa: E731
    assert alpha_of(cut) == alpha_of(whole)


def test_watch_raises_what_analyze_does(aircraft, model, found, cli):
    assert [each for each in keys(watch(model, aircraft.flights[1][:1600])) if each[4] == "trend"] == trends(found)
    assert "learned by the default method" in cli("watch", aircraft.model, "--method", "paper").err


def test_a_store_keeps_its_method_until_it_is_changed(logs, found, tmp_path, cli):
    files = sorted(logs.iterdir())
    with Fleet(tmp_path, create=True) as fleet:
        fleet.add(files[: LEARN + 1], learn=LEARN, method="paper")
        fleet.add(files[LEARN + 1 :])
        assert trends(fleet.status().engines) == trends(found)
    assert "analysed again" in cli("fleet", "method", "default", "--store", tmp_path).out
    with Fleet(tmp_path) as fleet:
        assert fleet.methods() == ["default"]
        now, default = fleet.status().engines[0], analyze(logs, learn=LEARN).engines[0]
        np.testing.assert_array_equal(now.trends["tgt"].deviation, default.trends["tgt"].deviation)
        assert (now.trends["tgt"].deviation != found[0].trends["tgt"].deviation).any()


def test_export_writes_the_trained_network(model, tmp_path):
    assert AircraftModel.load(model).baseline.maps.envelope.arcs is not None
    exported = export(model, tmp_path)
    assert max(errors(exported.manifest, with_onnxruntime).values()) < 1e-4 and "α" in exported.networks["trend.onnx"]


def test_typed_readings_go_through_the_filters_and_it_says_so(cli, tmp_path):
    readings(0, 20).write_csv(tmp_path / "sheet.csv")
    result = json.loads(cli("analyze", tmp_path / "sheet.csv", "--method", "paper", "--json").out)
    (engine,) = result["engines"]
    assert 0 <= engine["alerts"][0]["raised"]["seconds"] / DAY_S - SHIFT_DAY < 10
    assert result["outlook"] is None and any("no matrix network was trained" in note for note in engine["notes"])
    sound = analyze(readings(0), method="paper")
    assert not sound.engines[0].alerts and "by the papers' method" in str(sound) and "no outlook" in str(sound)


def test_the_table_of_flights_and_the_outlook_go_by_it_too(logs, found, cli):
    rows = json.loads(cli("flights", logs, "--learn", LEARN, "--method", "paper", "--json").out)["flights"]
    own = [row["deviation"]["tgt"] for row in rows if row["position"] == 1]
    assert own == pytest.approx(found[0].trends["tgt"].deviation, abs=1e-3)
    assert own != pytest.approx(analyze(logs, learn=LEARN).engines[0].trends["tgt"].deviation, abs=1e-3)
    faulty_hours = [states(logs, learn=LEARN, method=each).outlook.state_hours[3] for each in ("default", "paper")]
    assert faulty_hours[0] != faulty_hours[1]


def test_an_unknown_method_is_refused(logs):
    with pytest.raises(InputError, match="did you mean 'paper'"):
        analyze(logs, method="papers")
