"""An aircraft model, a state of `watch` and a monitor's state, as release 0.1.0 saved them.

The flights are simulated, and the model was learned from the ten before them. From flight 2 on, engine 2 runs hot and
engine 1's oil pressure sensor is stuck. `watch` told both, and was killed in flight 3, in the middle of 30 s of oil at
175 °C on engine 2, whose alert it had not yet passed on. The monitor was told to learn from three flights, and was
saved in the middle of the third, which is flight 1.
"""

import gzip
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import turbotrend
from turbotrend.ingest.intake import take_in
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.watcher import Watcher

FILES = Path(__file__).parent / "monitor"
EXCEEDANCE = "AC01/2/20260313_1038/1190/exceedance/oil_temp"
ROWS_BEFORE_THE_SAVE = 703  # of flight 1, that the learning monitor has seen


@pytest.fixture
def folder(tmp_path):
    for packed in FILES.iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    return tmp_path


def flights(folder, *numbers):
    return pl.concat(pl.read_csv(folder / f"flight_{number}.csv") for number in numbers)


def watched(folder, rows, state="watch.state"):
    return list(turbotrend.watch(folder / "model.json", rows, state=state and folder / state))


def test_the_model_opens_whole_and_finds_the_faults(folder):
    model = AircraftModel.load(folder / "model.json")
    assert (model.profile.channels["bearing"].label, model.mapping.fuel_density) == ("подшипник", 0.79)
    assert len(model.monitor().view.flights) == 10
    assert watched(folder, flights(folder, 1), state=None) == []
    found = {(live.engine, live.alert.kind) for live in watched(folder, flights(folder, 1, 2, 3), state=None)}
    assert found == {("AC01/2", "trend"), ("AC01/1", "sensor"), ("AC01/2", "exceedance")}


def test_the_state_of_watch_keeps_its_alerts(folder):
    with Watcher(AircraftModel.load(folder / "model.json"), folder / "watch.state") as watcher:
        alerts = list(watcher.follower.open_alerts().values())
    assert [(alert.engine, alert.kind, alert.raised.log, alert.raised.seconds) for alert in alerts] == [
        (1, "sensor", "20260312_1114", 1610),
        (2, "trend", "20260312_1114", 670),
        (2, "exceedance", "20260313_1038", 1190),
    ]


def test_watch_goes_on_in_mid_flight_and_tells_nothing_twice(folder):
    assert [live.id for live in watched(folder, flights(folder, 1, 2, 3))] == [EXCEEDANCE]
    assert watched(folder, flights(folder, 1, 2, 3, 4)) == []
    with Watcher(AircraftModel.load(folder / "model.json"), folder / "watch.state") as watcher:
        view = watcher.follower.monitor.view
    [exceedance] = [alert for alert in view.alerts.values() if alert.kind == "exceedance"]
    assert (exceedance.peak, exceedance.duration_s) == (175, 30)
    assert (len(view.flights), view.usage[1].starts) == (14, 13)  # the last flight's start is counted when it ends


def test_watch_finds_a_later_fault(folder):
    hotter = pl.col("E1 oil_temp (degC)") + (pl.int_range(pl.len()) / 10 - 40).clip(0, 30)
    rows = pl.concat([flights(folder, 3), flights(folder, 4).with_columns(hotter)])
    pending, later = watched(folder, rows)
    assert pending.id == EXCEEDANCE
    assert (later.engine, later.alert.kind, later.alert.channels[0]) == ("AC01/1", "trend", "oil_temp")


def test_a_monitor_goes_on_from_the_middle_of_its_learning(folder):
    profile = AircraftModel.load(folder / "model.json").profile
    monitor = turbotrend.Monitor.restore(profile, (folder / "learning_monitor.json").read_bytes())
    assert (monitor.view.in_flight, monitor.view.training(1).logs) == (True, 2)
    files = [folder / f"flight_{number}.csv" for number in (1, 2, 3)]
    [(first, *others)] = take_in(files, keep=lambda log, _: log, profile=profile).aircraft.values()
    rest = slice(ROWS_BEFORE_THE_SAVE, None)
    monitor.feed(replace(first, seconds=first.seconds[rest], values={s: v[rest] for s, v in first.values.items()}))
    raised = [alert for log in others for alert in monitor.feed(log)]
    assert [flight.learning for flight in monitor.view.flights] == [[1, 2]] * 3 + [[]] * 2
    assert [alert.engine for alert in raised if alert.kind == "trend"] == [2]


def test_a_full_size_state_goes_on(shared, tmp_path):
    stored = shared / "stored/22dda07"
    state = shutil.copyfile(stored / "watch.state", tmp_path / "watch.state")
    [flight] = (stored / "next/AC02").iterdir()
    assert list(turbotrend.watch(stored / "aircraft_model.json", pl.read_parquet(flight), state=state)) == []
    with Watcher(AircraftModel.load(stored / "aircraft_model.json"), state) as watcher:
        [alert] = watcher.follower.open_alerts().values()
    assert (alert.engine, alert.raised.log, alert.raised.seconds) == (2, "20260321_1224", 1340)
    assert watcher.follower.progress.flights == 10
