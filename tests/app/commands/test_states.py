import json

import numpy as np
import pytest

from turbotrend.api.analyze import analyze
from turbotrend.api.simulate import simulate


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    simulate(folder, 2, 32, 0)
    return folder / "logs"


def test_logs_alone_give_the_chance_of_an_alert_and_no_long_run(cli, logs):
    found, engines = (
        json.loads(cli("states", logs, "--learn", 15, "--hours", 10, "--json").out),
        analyze(logs, learn=15).engines,
    )
    transitions = np.array(found["transitions"])
    assert transitions.sum(axis=1) == pytest.approx(1)
    assert not transitions[[0, 1, 3, 3], [2, 2, 0, 1]].any()
    assert (found["long_run"], found["chance"]["name"]) == (None, "chance of an alert")
    assert sum(found["state_hours"]) == pytest.approx(sum(engine.hours for engine in engines), abs=0.05)
    assert found["unconfirmed"] >= sum(bool(engine.alerts) for engine in engines) > 0
    assert found["watched_hours"] < 0.6 * sum(found["state_hours"])


def test_a_person_is_told_what_the_figure_rests_on(cli, logs):
    run = cli("states", logs, "--learn", 15, "--hours", 10)
    assert run.status == 0
    assert all(words in run.out for words in ("next 10 h", "unconfirmed alert", "S3 alerted", "no repair"))


def test_typed_readings_give_no_chain(cli, tmp_path):
    rows = [f"2026-03-{day:02},95.{day % 10},{780 + day % 4},15,500" for day in range(1, 29)]
    (tmp_path / "book.csv").write_text("\n".join(["Date,Ng (%),TGT (degC),OAT (degC),Pressure altitude (m)", *rows]))
    run = cli("states", tmp_path / "book.csv")
    assert run.status == 2
    assert "typed readings" in run.err
