"""One cruise reading a day, with no recorder."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from turbotrend import analyze

DAY_S, SHIFT_DAY = 86_400, 40
ENGINE_COLUMNS = (("Ng", "(%)"), ("TGT", "(°C)"))


def readings(seed, shift=0.0):
    rng, days = np.random.default_rng(seed), np.arange(60)
    oat, ng = rng.normal(12, 5, 60).round(), rng.normal(92, 1.5, 60).round(1)
    theta = (oat + 273.15) / 288.15
    tgt = (1020 + 14 * (ng / np.sqrt(theta) - 92)) * theta - 273.15
    return pl.DataFrame(
        {
            "Date": [date(2026, 3, 1) + timedelta(days=int(day)) for day in days],
            "OAT (°C)": oat,
            "Pressure altitude (m)": rng.uniform(300, 1500, 60).round(-1),
            "Ng (%)": ng,
            "TGT (°C)": (tgt + rng.normal(0, 4, 60) + shift * (days >= SHIFT_DAY)).round(),
            "Engine hours": 1200 + 2.5 * days,
            "Oil added (l)": np.where(days % 4 == 0, 1.5, 0.0),
        }
    )


def engine(table):
    return analyze(table, aircraft="UR-TEST").engines[0]


def test_a_shift_of_20_degrees_is_found_within_three_readings_and_nothing_without_it():
    delays = [engine(readings(seed, 20)).alerts[-1].raised.seconds / DAY_S - SHIFT_DAY + 1 for seed in range(20)]
    assert sum(1 <= delay <= 3 for delay in delays) >= 17
    assert max(delays) <= 5
    assert sum(bool(engine(readings(seed)).alerts) for seed in range(10)) <= 1


def test_hours_margin_and_oil_come_from_the_table():
    found = engine(readings(0, 45))
    assert found.hours == 1200 + 2.5 * 59
    assert found.oil.overall == pytest.approx(1.5 / 10)
    assert found.margin.deviation == pytest.approx(45, abs=12)
    assert found.status == "immediate"


def test_with_no_hours_a_forecast_is_declined():
    found = engine(readings(0, 25).drop("Engine hours"))
    assert found.hours_are_readings
    assert found.margin.forecast.declined == "the readings have no engine hours"


@pytest.mark.parametrize(("column", "typo"), [("TGT (°C)", 995.0), ("TGT (°C)", 74.0), ("Ng (%)", 99.9)])
def test_a_mistyped_learning_reading_does_not_blind_the_baseline(column, typo):
    table = readings(2, 20)
    table[6, column] = typo
    found = engine(table)
    (alert,), (sound,) = found.alerts, engine(readings(2, 20)).alerts
    assert alert.raised.seconds / DAY_S == pytest.approx(sound.raised.seconds / DAY_S, abs=1)
    assert (found.queries[0].seconds / DAY_S, found.queries[0].column) == (6, column)


@pytest.mark.parametrize("rows", [slice(20, 21), slice(20, None)], ids=["mistyped once", "another engine's"])
@pytest.mark.parametrize("error", [-1000, 10_000])
def test_hours_go_on_counting_past_a_meter_that_jumps(rows, error):
    hours = readings(0)["Engine hours"].to_numpy().copy()
    hours[rows] += error
    found = engine(readings(0).with_columns(pl.Series("Engine hours", hours)))
    assert found.position_hours == pytest.approx(1200 + 2.5 * 59, abs=5)


def test_a_small_learn_counts_tables_and_not_their_rows():
    table = readings(2, 20)
    found = analyze([table[:35], table[35:]], aircraft="UR-TEST", learn=1).engines[0]
    assert "learned from 35 readings" in found.notes[0]
    assert [alert.kind for alert in found.alerts] == ["trend"]


def test_each_engines_own_meter_counts_beside_the_aircrafts_hours():
    single = readings(0).with_columns(hours=pl.col("Engine hours"))
    twin = single.select(
        "Date",
        "OAT (°C)",
        "Pressure altitude (m)",
        *(pl.col(f"{name} {unit}").alias(f"{name} {n} {unit}") for name, unit in ENGINE_COLUMNS for n in (1, 2)),
        pl.col("hours").alias("Engine 1 hours"),
        pl.when(pl.int_range(pl.len()) != 10).then(pl.col("hours") - 700).alias("Engine 2 hours"),
        (pl.col("hours") + 4000).alias("Hours"),
    )
    engines = analyze(twin, aircraft="UR-TEST").engines
    assert [each.hours for each in engines] == [1347.5, 647.5]
    assert not any(each.queries for each in engines)
