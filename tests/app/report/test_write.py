import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.app.flights import AWKWARD, LEARN, PROBE, charts_of, columns, words_of, write_logs
from turbotrend.api.analyze import analyze
from turbotrend.app.report.folder import page_names
from turbotrend.app.report.write import write_report
from turbotrend.core.errors import InputError
from turbotrend.sim.fleet import Fault, simulate_aircraft

FLIGHT_CHART, OWN_CHART = "Gas temperature: measured and expected", "Gas temperature: deviation from its baseline"
SIBLING_CHART = "Gas temperature: difference from the other engines"


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    write_logs(logs / "A1", faults=[], number=2)
    write_logs(logs / AWKWARD)
    write_logs(logs / "new", faults=[], flights=2, number=3)
    (logs / "A1" / "<i>empty.csv").touch()
    return analyze(logs, learn=LEARN)


def pages_of(analysis, folder):
    """The first page, and each engine's by its id, found as a reader would find it."""
    index = write_report(analysis, folder).read_text("utf-8")
    links = re.findall(r'<a href="(index_files/[^"#]*)">(.*?)</a>', index)
    return index, {words_of(name): (folder / link).read_text("utf-8") for link, name in links}


def test_the_first_page_ranks_the_fleet_and_accounts_for_what_was_not_checked(analysis, tmp_path):
    index, engines = pages_of(analysis, tmp_path)
    assert list(engines) == [f"{AWKWARD}/2", f"{AWKWARD}/1", "A1/1", "A1/2", "new/1", "new/2"]
    words = words_of(index)
    assert "1 of 6 engines needs attention" in words
    assert words.count("Unchanged since 2026-03-08") == 3
    assert "there is no baseline yet" in words
    assert "<i>empty.csv Refused" in words
    assert "chance of an alert" in words
    assert "<script" not in index
    assert sum(page.count("is advisory") for page in (index, *engines.values())) == 7


def test_charts_are_in_the_users_units_and_mark_the_fault_where_it_was_put(analysis, tmp_path):
    page = pages_of(analysis, tmp_path)[1][f"{AWKWARD}/2"]
    charts = charts_of(page)
    band, flights, level, _ = charts[SIBLING_CHART]["data"]
    assert flights["y"][-2:] == pytest.approx([45, 45], abs=9)
    assert np.abs(flights["y"][:9]).max() < band["y"].max() < level["y"][-1]
    onset, raised, learning = charts[SIBLING_CHART]["layout"]["shapes"]
    assert flights["x"][LEARN - 1] < learning["x1"] < flights["x"][8] < onset["x0"] <= raised["x0"] < flights["x"][10]

    expected, measured, estimate = charts[FLIGHT_CHART]["data"]
    sound = columns(simulate_aircraft(1, PROBE.flight + 1)[-1])["E2 tgt (°F)"]
    late = (measured["x"] > 32) & (measured["x"] < 40)
    truth = np.nanmean(sound[32 * 60 : 40 * 60])
    assert np.nanmean(measured["y"][late]) - truth == pytest.approx(45, abs=9)
    assert np.nanmean(estimate["y"][late]) - truth == pytest.approx(0, abs=12)
    assert (expected["name"], estimate["name"]) == ("Expected", "Estimate")
    assert "It is not a measurement." in page
    shift = re.search(r"Gas temperature is up (\d+) °F", words_of(page))[1]
    arrow, label = charts[OWN_CHART]["layout"]["annotations"][-2:]
    assert label["text"].split() == ["now", f"+{shift}", "°F"]
    assert arrow["y"] - arrow["ay"] == pytest.approx(int(shift), abs=0.5)
    assert "(as read)" in words_of(page)


@pytest.mark.parametrize("engines", [[(1, 2)], [(1, 1), (2, 2), (3, 1), (4, 1)]])
def test_siblings_are_compared_only_where_there_are_some(engines, tmp_path):
    write_logs(tmp_path / "A", engines=engines, flights=10)
    pages = pages_of(analyze(tmp_path / "A", learn=LEARN), tmp_path / "report")[1]
    assert len(pages) == len(engines)
    for page in pages.values():
        assert OWN_CHART in charts_of(page)
        assert (SIBLING_CHART in charts_of(page)) == (len(engines) > 1)


def test_exceedances_and_ratings_say_that_their_limits_are_unconfirmed(tmp_path):
    write_logs(tmp_path / "A", faults=[Fault("sensor_tgt", 1, size=12)], flights=1)
    found = analyze(tmp_path / "A", profile="tv3-117")
    words = words_of(pages_of(found, tmp_path / "report")[1]["A/1"])
    peak = max(alert.peak for alert in found.engines[0].alerts if alert.peak)
    assert f"Peak {peak * 1.8 + 32:,.0f} °F" in words
    assert "above 1,814 °F (unconfirmed" in words
    assert "Take off Unconfirmed" in words
    assert "Starts recorded 1" in words


def test_typed_readings_show_their_hour_meter_and_oil(tmp_path):
    rows = [
        {"date": log.start, "E1 engine hours": 1200 + 2.0 * day, "E1 oil added (qt)": None if day % 5 else 1.0}
        | {name: float(np.nanmedian(values[1200:1210])) for name, values in columns(log).items()}
        for day, log in enumerate(simulate_aircraft(1, 30, [Fault("sensor_tgt", 1, flight=24, size=3)]))
    ]
    page = pages_of(analyze(pl.DataFrame(rows), aircraft="A"), tmp_path)[1]["A/1"]
    assert "Run 1,258.0 h 30 readings" in words_of(page)
    assert "Oil consumption 0.10 qt/h" in words_of(page)
    assert "That reading Measured Expected Gas temperature" in words_of(page)


def test_real_undated_and_learning_flights(shared, tmp_path):
    _, pages = pages_of(analyze(shared / "data/citation", learn=2), tmp_path)
    assert "Unchanged since flight_c.csv" in words_of(pages["PH-LAB/1"])
    assert (
        charts_of(pages["PH-LAB/2"])["Fuel flow: measured and expected"]["layout"]["yaxis"]["title"]["text"] == "lb/h"
    )
    index, pages = pages_of(analyze(shared / "data/dashlink"), tmp_path)
    assert "2 engines learning" in words_of(index)
    assert all("left out as dropouts" in page for page in pages.values())


def test_a_new_report_replaces_the_old_and_nothing_else(analysis, tmp_path):
    write_report(analysis, tmp_path)
    mine = [tmp_path / "notes.txt", tmp_path / "index_files/engine-mine.html"]
    for path in mine:
        path.write_text("mine")
    write_report(replace(analysis, engines=[each for each in analysis.engines if each.id == "A1/1"]), tmp_path)
    assert [path.read_text() for path in mine] == ["mine"] * 2
    left = {path.name for path in (tmp_path / "index_files").iterdir()}
    assert left == {"engine-a1-1.html", "engine-mine.html", "charts.js", "links.css"}


@pytest.mark.parametrize("name", ["index.html", "index_files", "index_files/charts.js", "index_files/engine-a1-2.html"])
def test_a_users_file_in_the_way_stops_the_report(analysis, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my turbotrend report")
    with pytest.raises(InputError, match="Name another"):
        write_report(analysis, tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["my turbotrend report"]


@given(st.sets(st.text("aA1-/. Ж", max_size=4) | st.text(max_size=300), max_size=30))
def test_every_engine_gets_a_safe_page_name_of_its_own(ids):
    names = page_names(ids).values()
    assert len({name.lower() for name in names}) == len(ids)
    assert all(re.fullmatch(r"engine-[a-z0-9-]{0,70}\.html", name) for name in names)


def test_a_report_among_the_logs_is_not_taken_for_one(analysis, tmp_path):
    write_logs(tmp_path / "A", flights=1)
    write_report(analysis, tmp_path / "report")
    assert not [path for path in tmp_path.rglob("*") if path.name.startswith(".")]
    assert [file.outcome for file in analyze(tmp_path).files] == ["accepted"]


def test_a_failed_sensor_is_shown_beside_its_sibling_and_the_speed(tmp_path):
    write_logs(tmp_path / "A", faults=[], flights=1)
    (path,) = (tmp_path / "A").iterdir()
    log, fuel = pl.read_parquet(path), "E2 fuel_flow (kg/h)"
    seconds = (pl.col("time") - pl.col("time").first()).dt.total_seconds()
    failed = pl.when(seconds.is_between(600, 1200)).then(-500.0).otherwise(fuel)
    log.with_columns(failed.alias(fuel)).write_parquet(path)
    found = analyze(tmp_path / "A")
    page = pages_of(found, tmp_path / "report")[1]["A/2"]
    assert f"last seen to fail on {log['time'][0] + timedelta(minutes=20):%Y-%m-%d %H:}" in found.engines[1].headline
    first, last = map(float, re.search(r"failed from minute (\S+) to (\S+), and not after", words_of(page)).groups())
    assert (first, last) == pytest.approx((10, 20), abs=0.4)
    _, sibling = charts_of(page)["Fuel flow: measured"]["data"]
    speed, _ = charts_of(page)["Fuel flow: the engine&#39;s speed meanwhile"]["data"]
    meanwhile, rows = (speed["x"] >= 10) & (speed["x"] < 20), log.filter(seconds.is_between(600, 1200))
    assert sibling["y"][meanwhile].mean() == pytest.approx(rows["E1 fuel_flow (kg/h)"].mean(), rel=0.002)
    assert speed["y"][meanwhile].mean() == pytest.approx(rows["E2 ng (%)"].mean(), rel=0.002)


def test_an_exceedances_chart_reaches_its_peak_and_shows_its_limit(tmp_path):
    (path,) = write_logs(tmp_path / "A", faults=[], flights=1)
    log = pl.read_parquet(path)
    log.with_columns(log["E1 tgt (°F)"].scatter([1503, 1504, 1505], [1830.0, 1850.0, 1835.0])).write_parquet(path)
    page = pages_of(analyze(tmp_path / "A", profile="tv3-117"), tmp_path / "report")[1]["A/1"]
    assert "It reached 1,850 °F" in words_of(page)
    chart = charts_of(page)["Gas temperature: around the exceedance"]
    peak, limit = chart["data"][-1], chart["layout"]["shapes"][-1]
    assert (*peak["x"], *peak["y"], limit["y0"]) == pytest.approx((1504 / 60, 1850, 1814), abs=0.1)
    assert chart["layout"]["yaxis"]["range"][1] > 1850
