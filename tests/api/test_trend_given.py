"""Trends in a plant whose load and weather vary, and what a quiet column could have shown."""

import json

import numpy as np
import polars as pl
import pytest

from turbotrend.api.trend import backtest, trend
from turbotrend.core.errors import InputError
from turbotrend.detect import synthetic

GIVEN = ["air", "pressure", "load"]
LEARN, ONSET, ROWS = 2000, 3000, 4000
RARE = 10**6


def plant(effect="curved", year=1000):
    """A step of 1.5 σ in `worn`, under conditions that move it many times as much."""
    random = np.random.default_rng(0)
    conditions = synthetic.plant_conditions(random, ROWS, year)
    healthy = synthetic.EFFECTS[effect](*conditions.T) + synthetic.white(random, ROWS)
    worn = healthy - 1.5 * (np.arange(ROWS) >= ONSET)
    return pl.DataFrame(conditions, GIVEN, orient="row").with_columns(healthy=healthy, worn=worn)


def assert_finds_only_the_step(result):
    assert {alarm.column for alarm in result.alarms} == {"worn"}
    assert ONSET <= result.alarms[0].index < ONSET + 150 and result.alarms[0].slope < 0


@pytest.mark.parametrize("effect", synthetic.EFFECTS)
def test_a_step_shows_once_the_conditions_are_taken_out(effect):
    result = trend(plant(effect), learn=LEARN, false_alarm_every=RARE, given=GIVEN)
    assert_finds_only_the_step(result)
    assert [column.noise for column in result.columns] == pytest.approx([1, 1], rel=0.1)
    assert result.columns[1].episodes[-1].shift == pytest.approx(-1.5, abs=0.3)


def test_blanks_dropouts_and_spikes_do_no_harm():
    row = pl.int_range(ROWS)
    rows = plant().with_columns(
        pl.when(row % 97 == 0).then(-390).when(row % 7 > 0).then("air").alias("air"),
        pl.when(row % 5 > 0).then(pl.col("healthy", "worn") + 1e4 * (row % 211 == 0)).name.keep(),
    )
    result = trend(rows, learn=LEARN, false_alarm_every=RARE, given=GIVEN)
    assert_finds_only_the_step(result)
    column = result.columns[0]
    assert column.watched + column.passed_over == rows["healthy"][LEARN:].count()
    assert f"{column.passed_over} of 1,600 readings were not tested" in column.caution


def test_a_summer_after_learning_in_winter_is_no_alarm_and_is_not_called_tested():
    (column,) = trend(plant("kinked", year=8760), "healthy", 1000, RARE, given=GIVEN).columns
    assert not column.episodes and column.passed_over > 1000 and "outside what the healthy rows cover" in column.caution


def test_conditions_in_words_and_a_column_that_they_explain_exactly():
    hovers = pl.int_range(ROWS) // 50 % 3 == 0
    rows = plant().with_columns(
        pl.col("healthy", "worn") + 30 * hovers,
        mode=pl.when(hovers).then(pl.lit("hover")).otherwise(pl.lit("cruise")),
        fahrenheit=1.8 * pl.col("air") + 32,
        fixed=pl.lit(1.0),
        unmoved=pl.lit(0.1),
    )
    later = pl.when(pl.int_range(ROWS) < LEARN).then("mode").otherwise(pl.col("mode").str.to_uppercase() + " ")
    rows = rows.with_columns(mode=later)  # as another hand wrote it
    assert_finds_only_the_step(trend(rows, learn=LEARN, false_alarm_every=RARE, given=[*GIVEN, "Mode", "fixed"]))


def test_later_rows_change_no_earlier_alarm():
    whole, part = (trend(rows, learn=LEARN, given=GIVEN).alarms for rows in (plant(), plant()[:3500]))
    assert part == [alarm for alarm in whole if alarm.index < 3500] != []


def test_a_backtest_takes_them_out_too():
    trials = backtest(plant(), "healthy", LEARN, 100, given=GIVEN).trials
    assert trials[0].alarms == pytest.approx(trials[0].expected, rel=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"given": "lod"}, "no column 'lod'"),
        ({"given": "load", "columns": "load"}, "both tested and given"),
        ({"given": "hour"}, "only counts up"),
        ({"given": "late"}, "blank in the healthy rows"),
        ({"given": GIVEN, "learn": 15}, "needs 20 or more"),
        ({"given": "stage", "columns": "worn"}, "outside what those rows cover"),
    ],
)
def test_what_cannot_be_given_is_refused_with_the_cause(options, cause):
    row = pl.int_range(ROWS)
    rows = plant().with_columns(hour=row, late=pl.when(row > LEARN).then("load"), stage=row // LEARN)
    with pytest.raises(InputError, match=cause):
        trend(rows, **{"learn": LEARN} | options)


def test_the_drift_that_could_have_been_seen_is_seen_and_half_of_it_is_not():
    values = synthetic.autoregressive(0.99)(np.random.default_rng(1), 1500)
    (column,) = trend(pl.DataFrame({"x": values}), learn=500).columns
    assert column.is_weak and "the test is weak" in column.sensitivity

    def alarms(drift):
        return trend(pl.DataFrame({"x": values + drift * np.clip(np.arange(-499, 1001) / 500, 0, 1)}), learn=500).alarms

    assert alarms(column.least_drift) and alarms(-column.least_drift)
    assert not (alarms(column.least_drift / 2) and alarms(-column.least_drift / 2))


def test_the_fall_of_a_real_power_plants_nox_is_found(shared, cli):
    given = [word for name in ("ambient_temp", "ambient_pressure", "humidity", "power") for word in ("--given", name)]
    run = cli("trend", shared / "data/power_plant/hourly.csv", "--learn", 22191, "--column", "nox", *given, "--json")
    early = [alarm for alarm in json.loads(run.out)["alarms"] if alarm["index"] < 30_000]
    assert len(early) > 1 and all(alarm["slope"] < 0 and abs(alarm["onset"] - 22_500) < 500 for alarm in early)


def test_a_lasting_step_shows_through_bursts_and_wander():
    random, false, delays = np.random.default_rng(2), 0, []
    for _ in range(10):
        noise = synthetic.plant_like(random, 24_000)
        rows = pl.DataFrame({"healthy": noise, "worn": noise - 1.5 * (np.arange(24_000) >= 16_000)})
        alarms = trend(rows, learn=16_000).alarms
        false += sum(alarm.column == "healthy" for alarm in alarms)
        delays.append(next((alarm.index - 16_000 for alarm in alarms if alarm.column == "worn"), np.inf))
    assert false <= 16 and np.median(delays) < 2000  # 8 are in the budget
