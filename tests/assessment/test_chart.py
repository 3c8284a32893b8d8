"""Power checks against a made-up maker's chart, from the reading to the verdict."""

import csv
import io
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.charts import HEADER, allowed_tgt, chart_rows, chart_text, readings, write_profile
from tests.monitor.aircraft import only
from tests.monitor.aircraft import rows as some_rows
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet, restore
from turbotrend.app.terminal import plain
from turbotrend.assessment.chart_course import course_of
from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.core.limits import UsualWear
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.monitor import Monitor


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return load_profile(write_profile(tmp_path_factory.mktemp("chart")))


def engine_of(table, profile, **options):
    (engine,) = analyze(table, profile=profile, **options).engines
    return engine


def scattered(left, seed=0):
    return (left + np.random.default_rng(seed).normal(0, 2.5, len(left))).tolist()


@pytest.mark.parametrize(
    ("left", "status", "outcome"),
    [(25, "learning", "passed"), (8, "watch", "passed"), (0, "action", "passed"), (-0.1, "immediate", "failed")],
)
def test_the_very_first_reading_passes_or_fails(profile, left, status, outcome):
    engine = engine_of(readings([left]), profile)
    assert plain(engine)["margin"] == {"chart": {"tgt": left, "ng": 2.0}, "deviation": None, "margin": None}
    assert (engine.status, engine.chart.outcome, engine.is_only_worn) == (status, outcome, 0 <= left < 10)
    assert f"{abs(left):.1f}\N{NO-BREAK SPACE}°C" in engine.headline


def test_speed_alone_fails_it_and_a_repeat_with_no_speed_does_not_clear_that(profile):
    engine = engine_of(readings([25, 25], n1=[95.0, None]), profile)  # 93.7 % is allowed
    assert (engine.status, engine.alerts[0].channels, engine.alerts[0].ended) == ("immediate", ["ng"], None)
    assert "1.30\N{NO-BREAK SPACE}points over" in engine.headline


def test_a_failure_asks_for_a_repeat_and_a_pass_clears_it_but_not_its_record(profile):
    once, twice, cleared = (engine_of(readings(left), profile) for left in ([25, -9], [25, -9, -8], [25, -9, 24]))
    assert "repeat the power check" in once.instruction
    assert ("2 power checks in a row" in twice.headline, "manual prescribes" in twice.instruction) == (True, True)
    assert [len(engine.alerts) for engine in (once, twice, cleared)] == [1, 1, 1]
    assert (cleared.status, cleared.open_alerts, cleared.alerts[0].ended.time.day) == ("learning", [], 3)
    assert cleared.chart.margins["tgt"].level == pytest.approx(24, abs=1)


@pytest.mark.parametrize(
    ("last", "why"),
    [
        ({"oat": [5, 45]}, "45 °C, is outside the chart's −20 to 40 °C"),
        ({"torque": [64, 40]}, "40 %, is outside"),
        ({"pressure": [1000, None]}, "no usable pressure altitude"),
    ],
)
def test_a_check_that_is_declined_shows_no_earlier_pass_and_clears_no_failure(profile, last, why):
    passed, failed = (engine_of(readings([first, 25], **last), profile) for first in (25, -9))
    assert (passed.margin.chart, passed.chart.outcome, "passed" in passed.headline) == (None, "declined", False)
    assert any(why in gap for gap in passed.not_checked)
    assert (failed.status, failed.margin.chart, len(failed.open_alerts)) == ("immediate", None, 1)


def test_a_temperature_typed_far_too_low_is_no_pass(profile):
    lost_a_digit = engine_of(readings([-9, 400]), profile)
    assert (lost_a_digit.status, "tgt" in (lost_a_digit.margin.chart or {})) == ("immediate", False)
    left = scattered(np.full(45, 20.0))
    queried = engine_of(readings([*left, -12, 80]), profile)
    assert (queried.status, queried.margin.chart, queried.chart.outcome) == ("immediate", None, "failed")
    assert engine_of(readings([*left, 80]), profile).chart.margins["tgt"].level == pytest.approx(20, abs=2)


def test_the_chart_and_the_readings_may_each_have_their_own_units(tmp_path):
    rows = [[1.8 * oat + 32, 0.3048 * feet, 5 * torque, 1.8 * tgt + 32] for oat, feet, torque, tgt, _ in chart_rows()]
    path = write_profile(tmp_path, chart_text(rows, "OAT (F),Altitude (m),Torque (ft-lb),TOT (F)"))
    table = readings([25])
    in_percent = engine_of(table, path)
    assert "torque is in %, and the chart's in lbf·ft" in in_percent.chart.declined
    (tmp_path / "map.toml").write_text("[full_scale]\ntorque = 677.9\n")
    table = table.with_columns(pl.col("Torque (%)") * 6.779).rename({"Torque (%)": "Torque (Nm)"})
    assert engine_of(table, path, map_file=tmp_path / "map.toml").margin.chart == {"tgt": 25.0}


def test_an_engine_that_came_worn_is_told_of_before_it_fails(profile):
    """Its own baseline sees 9 °C of wear. It reaches the chart 100 h after the last reading."""
    engine = engine_of(readings(scattered(np.linspace(15, 6, 76))), profile)
    margin = engine.chart.margins["tgt"]
    assert (engine.status, engine.is_only_worn, engine.margin.status) == ("watch", True, "normal")
    assert margin.level == pytest.approx(6, abs=2)
    assert margin.forecast.low < 100 < margin.forecast.high
    assert (engine.deadline.forecast, "maker's chart" in engine.deadline.limit) == (margin.forecast, True)


def test_wear_past_the_baselines_threshold_is_for_planning_while_the_chart_is_passed(profile):
    table = readings(scattered(np.linspace(70, 25, 160)), hours_each=10.0)
    table = table.with_columns(pl.col("N1 (%)") + np.linspace(0, 0.9, 160))
    alone, with_chart = engine_of(table, "turboshaft"), engine_of(table, profile)
    assert (alone.status, with_chart.status) == ("immediate", "action")
    assert with_chart.margin.deviation == alone.margin.deviation > 30
    assert "the maker's chart is the limit" in with_chart.headline


def test_the_course_follows_washes_recorded_or_not_and_passes_over_a_slip():
    hours = 2.0 * np.arange(150)
    true = 35 - 0.02 * hours - 25 * -np.expm1(-(hours % 100) / 35)
    left, work = np.array(scattered(true)), [[EventKind.WASH] * (number == 50) for number in range(150)]
    left[80] += 60
    levels = course_of("tgt", hours, left, work, UsualWear()).levels
    assert np.abs(levels - true)[[49, 51, 80, 81, 102, 149]].max() < 4.5


def flight(left, torque=70.0, bleed=0.0, swing=0.0):
    """Twelve minutes, whose third is a burst of power."""
    seconds = np.arange(720.0)
    burst, wobble = (seconds >= 120) & (seconds < 180), np.sin(seconds / 9)
    values = {
        Signal("oat"): 10 + 0.1 * wobble,
        Signal("pressure_altitude"): 609.6 + wobble,
        Signal("ng", 1): 92 + 4 * burst + 0.1 * wobble + swing * np.sin(seconds / 20),
        Signal("torque", 1): torque + 15 * burst + 0.2 * wobble,
        Signal("tgt", 1): allowed_tgt(10, 2000, torque) - left + 90 * burst + wobble,
        Signal("bleed"): np.full(720, bleed),
    }
    return Log(f"{left}.csv", seconds, values)


def after(profile, log, chunks=1):
    monitor = Monitor(profile)
    for part in np.array_split(np.arange(len(log.seconds)), chunks):
        monitor.feed(some_rows(log, part))
        monitor = monitor.copy()
    monitor.end_log()
    return standing("AC", monitor.view, profile)[0]


def test_a_recorded_flight_is_checked_in_its_steady_stretches_however_its_rows_come(profile):
    whole, in_chunks = after(profile, flight(22)), after(profile, flight(22), chunks=17)
    assert whole.margin.chart["tgt"] == pytest.approx(22, abs=0.3)
    assert whole.flights[0].engines[1].check == in_chunks.flights[0].engines[1].check
    failed = after(profile, flight(-5))
    assert (failed.status, "not recorded would count" in failed.alerts[0].caveats[0]) == ("immediate", True)


@pytest.mark.parametrize(
    ("left", "is_recorded", "statuses"),
    [
        ([15, -5, -5, -5], False, ["learning", "action", "action", "immediate"]),
        ([15, -15], False, ["learning", "immediate"]),
        ([15, -5], True, ["learning", "immediate"]),
    ],
)
def test_bleed_air_that_is_not_recorded_excuses_a_little_for_two_flights(profile, left, is_recorded, statuses):
    monitor, found = Monitor(profile), []
    for log in map(flight, left):
        monitor.feed(only(log, lambda signal: is_recorded or signal.channel != "bleed"))
        monitor.end_log()
        found.append(standing("AC", monitor.view, profile)[0].status)
    assert found == statuses


@pytest.mark.parametrize("trait", [{"bleed": 1.0}, {"swing": 1.5}, {"torque": 30.0}])
def test_a_flight_with_no_fit_stretch_is_declined(profile, trait):
    engine = after(profile, flight(-5, **trait))
    assert (engine.chart.outcome, engine.alerts, bool(engine.chart.declined)) == ("declined", [], True)


def test_the_chart_goes_with_its_profile_and_a_failure_with_its_engine(tmp_path):
    path = write_profile(tmp_path, chart_text(header=HEADER.rpartition(",")[0]))
    sent = pickle.loads(pickle.dumps(load_profile(path)))  # as to a cluster's worker
    with Fleet(tmp_path / "store", create=True) as fleet:
        fleet.add(readings([25, 24]), profile=path)
        fleet.backup(tmp_path / "backup.zip")
    path.unlink(), (tmp_path / "chart.csv").unlink()
    assert engine_of(readings([25]), sent).margin.chart == {"tgt": 25}

    with restore(tmp_path / "backup.zip", tmp_path / "again") as fleet:
        fleet.add(readings([-9], first=2))
        (case,) = fleet.cases()
        fleet.review(case.id, "dismissed", by="Inspector", why="Gusty")
        (line,) = fleet.ranked()
        assert (line.status, line.engine.margin.chart) == ("immediate", {"tgt": -9})
        assert replace(fleet.engine("N1AB/1").engine.chart, series={}, queried=[]) == line.engine.chart
        rows = list(csv.DictReader(io.StringIO(fleet.export("checks"))))
        assert [(row["outcome"], float(row["left"])) for row in rows] == [
            ("passed", 25),
            ("passed", 24),
            ("failed", -9),
        ]

        fleet.record("engine_change", "N1AB/1", "2025-01-04 09:00", by="Inspector", serial="S2")
        chart = fleet.engine("N1AB/1").engine.chart
        assert (chart.status, chart.left, "since it was fitted" in chart.declined) == ("normal", None, True)
        fleet.add(readings([60], first=5))
        assert fleet.engine("N1AB/1").engine.chart.margins["tgt"].checks == 1


def test_the_terminal_and_the_report_show_it(tmp_path, cli):
    readings([*scattered(np.linspace(15, 6, 20)), -4]).write_csv(tmp_path / "sheet.csv")
    run = cli("analyze", tmp_path / "sheet.csv", "--profile", write_profile(tmp_path), "--out", tmp_path / "report")
    assert "Failed, 4.0 °C over and 2.00 points left, on 2025-01-21" in run.out
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "report").rglob("*.html"))
    assert all(words in pages for words in ("Failed power check", "Latest checks", "C left to the chart"))
