"""Real flights, and a fleet from another simulator than ours."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.monitor.aircraft import altered, ramp, run
from turbotrend import analyze
from turbotrend.core.channels import Signal
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profiles import load_profile


def scored(result, scorer, fleet):
    command = [sys.executable, scorer, fleet / "truth.json"]
    return json.loads(subprocess.run(command, input=result, capture_output=True, text=True, check=True).stdout)


def test_citation_has_one_erratic_fuel_flow_and_no_trend(shared, cli):
    result = json.loads(cli("analyze", shared / "data/citation", "--learn", 2, "--json").out)
    found = [(e["id"], a["kind"], a["channels"], a["raised"]["log"]) for e in result["engines"] for a in e["alerts"]]
    assert found == [("PH-LAB/2", "sensor", ["fuel_flow"], "flight_d.csv")]


@pytest.mark.parametrize("position", [1, 2])
def test_40_kelvin_over_600_s_anywhere_in_a_real_flight_is_found_in_time(shared, position):
    *learning, log = take_in(shared / "data/citation", keep=lambda log, _: log).aircraft["PH-LAB"]
    profile = load_profile("turbofan")
    learned = run(learning, learn=2, profile=profile)
    learned.learn_alone()
    airborne = log.seconds[log.values[Signal("ias")] > 170]
    for start_s in np.linspace(airborne[0], airborne[-1] - 600, 60):
        monitor = learned.copy()
        [alert] = [a for a in monitor.feed(altered(log, "tgt", position, ramp(40, start_s))) if a.kind == "trend"]
        assert alert.engine == position
        assert start_s < alert.raised.seconds < start_s + 600


def test_one_airliner_flight_is_learning_with_its_dropouts_counted(shared, cli, tmp_path):
    result = json.loads(cli("analyze", shared / "data/dashlink", "--json", "--out", tmp_path).out)
    assert [(e["status"], list(e["dropouts"])) for e in result["engines"]] == [("learning", ["oil_temp"])] * 2
    assert (tmp_path / "index.html").exists()


def test_the_reference_fleet(shared, cli):
    fleet = shared / "data/reference_fleet"
    result = cli("analyze", fleet / "logs", "--learn", 15, "--json").out
    score = scored(result, shared / "tools/score_fleet.py", fleet)
    assert score["found"] == score["cause_in_top_two"] == 18
    assert score["cause_first"] >= 16
    assert max(score["false_alerts"], score["repeated_alerts"]) <= 2
    # Against the analyst's script, which assumes that nothing wears.
    assert score["median_delay_s"]["in_flight"] <= 590 / 2
    assert score["median_delay_s"]["across_flights"] <= 12_422 * 2 / 3


def test_a_year_of_typed_readings_from_another_engine_model(shared, cli):
    year = shared / "data/service_year"
    result = cli("analyze", year / "readings.csv", "--events", year / "maintenance.csv", "--json").out
    score = scored(result, shared / "tools/score_year.py", year)
    assert score["found"] >= 17
    assert score["false_alerts"] <= 4
    assert score["sound_flights_under_alert"] <= 0.03


@pytest.mark.parametrize(("tail", "recorded"), [("ESN-101", True), ("ESN-103", False)])
def test_years_of_a_turbofans_wear_raise_wear_alerts_and_show_each_turbine_repair(shared, tail, recorded):
    folder = shared / "data/phm2025"
    readings = pl.read_csv(folder / "readings.csv").filter(tail=tail)
    entries = pl.read_csv(folder / "maintenance.csv", try_parse_dates=True).filter(aircraft=tail)
    (engine,) = analyze(readings, events=entries if recorded else None).engines
    assert {alert.kind for alert in engine.alerts} == {"wear"}
    repairs = entries.filter(pl.col("event").str.contains("(?i)turbine"))
    assert len(repairs) >= 4
    for time in repairs["date"]:
        assert any(abs(each.time - time).days <= 10 and each.gain > 0 for each in engine.wear.recoveries)


def test_bleed_valves_that_open_apart_in_every_descent_are_no_fault_and_hide_none(shared):
    [[(log, profile)]] = take_in(shared / "data/dashlink_mat", keep=lambda *both: both).aircraft.values()
    *logs, last = (replace(log, name=f"day {day}", start=log.start + timedelta(days=day)) for day in range(7))
    monitor = run(logs, learn=4, profile=profile)
    assert not monitor.view.alerts
    [alert] = monitor.feed(altered(last, "tgt", 2, ramp(40, 2500)))
    assert (alert.engine, alert.channels[0]) == (2, "tgt")
    assert alert.raised.seconds < 2500 + 600
