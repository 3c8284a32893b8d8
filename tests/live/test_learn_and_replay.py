import io
import json
import shutil
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from tests.aircraft import LEARN, keys
from tests.ingest.samples import read_log
from turbotrend.api import replay as replaying
from turbotrend.api.learn import learn
from turbotrend.api.replay import replay
from turbotrend.api.watch import watch
from turbotrend.core.errors import InputError
from turbotrend.live.aircraft_model import AircraftModel


def test_all_of_one_aircraft_s_logs_are_learned_from(cli, aircraft, tmp_path):
    run = cli("learn", aircraft.folder / "logs" / "AC02", "--save", tmp_path / "new" / "model", "--json")
    found = json.loads(run.out)
    assert (run.status, found["aircraft"], found["flights"], found["pooled_with"]) == (0, "AC02", LEARN, 0)
    assert AircraftModel.load(tmp_path / "new" / "model").baseline.maps.sensors.engines == (1, 2)


def test_unhealthy_logs_and_refused_files_are_told_of(cli, aircraft, tmp_path):
    logs = shutil.copytree(aircraft.folder / "logs" / "AC01", tmp_path / "AC01")
    (logs / "empty.csv").touch()
    run = cli("learn", logs, "--save", tmp_path / "model")
    assert run.status == 1 and "may not be healthy" in run.err and "empty.csv" in run.err


def test_the_model_carries_its_profile_and_its_map(aircraft, tmp_path):
    logs = shutil.copytree(aircraft.folder / "logs", tmp_path / "logs")
    for log in logs.glob("*/*"):
        log.write_text(log.read_text().replace("E2 tgt (degC)", "X17"))
    (tmp_path / "map.toml").write_text('[columns]\nX17 = "E2 tgt (degC)"\n')
    profile = shutil.copy(aircraft.folder / "profile.toml", tmp_path)
    learn(logs, tmp_path / "model", learn=LEARN, aircraft="AC01", profile=profile, map_file=tmp_path / "map.toml")
    for settings in tmp_path.glob("*.toml"):
        settings.unlink()
    rows = "\n".join(aircraft.lines).replace("E2 tgt (degC)", "X17")
    assert keys(watch(tmp_path / "model", [rows])) == aircraft.alerts


def test_learn_refuses_what_it_would_have_to_guess(aircraft, tmp_path):
    logs, model = aircraft.folder / "logs", tmp_path / "model"
    log = next((logs / "AC02").iterdir())
    for sources, options, why in [
        (logs, {}, "2 aircraft"),
        (logs, {"aircraft": "AC1"}, "AC01, AC02"),
        (log, {"learn": 2}, "only 1 usable"),
        (pl.read_csv(log, infer_schema_length=None).head(15), {}, "nothing can be learned"),
        (tmp_path / "nowhere", {}, "no log could be used"),
    ]:
        with pytest.raises(InputError, match=why):
            learn(sources, model, **options)
    with pytest.raises(InputError, match="left alone"):
        learn(log, log)
    assert not model.exists()


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (lambda saved: saved[:5000], "damaged"),
        (lambda saved: saved.replace('"version":1', '"version":2'), "version is 2"),
        (lambda saved: saved.replace("trends", "nothing"), "no baseline"),
        (lambda saved: "time,ng\n", "not a turbotrend aircraft model"),
    ],
)
def test_a_damaged_model_is_refused(aircraft, tmp_path, damage, why):
    (tmp_path / "model").write_text(damage(aircraft.model.read_text()))
    with pytest.raises(InputError, match=why):
        AircraftModel.load(tmp_path / "model")


@pytest.mark.parametrize("times", [["0", "0.25", "0.5"], [f"2026-05-14 12:00:00.{n}" for n in (1, 35, 6)]])
def test_a_replay_reads_as_the_log_does(cli, tmp_path, times):
    log, again = tmp_path / "log.csv", tmp_path / "again.csv"
    rows = [f"{time};{91 + n};{1436.5 + n};{'' if n else 50}" for n, time in enumerate(times)]
    log.write_text("\n".join(["Time;Ng L (%);ITT L (°F);OilP L (psi)", *rows, ""]), encoding="utf-8")
    again.write_text(cli("replay", log, "--speed", 0).out)
    before, after = read_log(log), read_log(again)
    assert (before.start, before.seconds.tolist()) == (after.start, after.seconds.tolist())
    np.testing.assert_equal(after.values, before.values)


def test_rows_are_sent_when_due_and_the_time_on_the_ground_is_skipped(monkeypatch):
    now = [0.0]
    clock = SimpleNamespace(monotonic=lambda: now[0], sleep=lambda seconds: now.__setitem__(0, now[0] + seconds))
    monkeypatch.setattr(replaying, "time", clock)
    log = pl.read_csv(io.StringIO("time (s),ng (%)\n0,90\n1,91\n5,92\n9005,93\n9006,94\n"))
    assert [now[0] for _ in replay(log).batches(speed=4)] == [0, 0.25, 1.25, 1.75, 2]
