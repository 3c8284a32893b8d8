import json

import numpy as np
import polars as pl
import pytest

from turbotrend.api.forecast import forecast
from turbotrend.core.errors import InputError

SENSORS = list("abcde")
# What each way of failing does to the sensors. The first two cancel in any average.
WAYS = np.array([[9, 6, 0, 0, 3], [-9, -6, 0, 0, -3], [0, 0, 10, -5, 0]])


def fleet(seed, units, typical=60, ways=1, cut=False):
    """Rows, and each unit's remaining life. Load moves the sensors far more than wear does."""
    rng, tables, lives = np.random.default_rng(seed), [], []
    for unit in range(1, units + 1):
        life = round(typical * rng.uniform(0.6, 1.6))
        seen = int(rng.integers(life // 4, life)) + 1 if cut else life
        cycle, load = np.arange(1, seen + 1), rng.uniform(0, 1, seen)
        wear = np.outer(np.exp((cycle - life) / (0.3 * typical)), WAYS[unit % ways])
        readings = wear + 40 * load[:, None] ** [1, 2, 1, 3, 2] + rng.normal(0, 0.5, 5) + rng.normal(0, 0.5, wear.shape)
        tables.append(pl.DataFrame(readings, SENSORS, orient="row").with_columns(unit=unit, cycle=cycle, load=load))
        lives.append(life - seen)
    return pl.concat(tables), np.array(lives)


def score(result, lives):
    """The RMSE as a share of the best constant guess's, and the share of lives inside their intervals."""
    remaining, low, high = np.array([(unit.remaining, unit.low, unit.high) for unit in result.units]).T
    assert np.all((low >= 0) & (low <= remaining) & (remaining <= high))
    return np.sqrt(np.mean((remaining - lives) ** 2)) / lives.std(), np.mean((low <= lives) & (lives <= high))


def with_holes(rows):
    rng = np.random.default_rng(0)
    return rows.with_columns(pl.when(pl.Series(rng.random(len(rows)) > 0.2)).then(name).alias(name) for name in SENSORS)


@pytest.mark.parametrize(
    ("histories", "kind", "error"),
    [(30, {}, 0.35), (45, {"ways": 3}, 0.45), (4, {}, 0.55), (6, {"ways": 3}, 0.55), (40, {"typical": 8}, 0.55)],
    ids=["plain", "three ways of failing", "few histories", "few of three ways", "short lives"],
)
def test_lives_are_learned_with_honest_intervals(histories, kind, error):
    table, lives = fleet(0, 150, cut=True, **kind)
    draws = [fleet(seed, histories, **kind)[0] for seed in range(1, 6 if histories < 10 else 2)]  # few units vary more
    relative, inside = np.mean([score(forecast(table, history, ["load"]), lives) for history in draws], axis=0)
    assert relative < error
    assert 0.83 <= inside <= 0.99


@pytest.fixture(scope="module")
def sample():
    return fleet(1, 20)[0], *fleet(2, 100, cut=True)


@pytest.mark.parametrize(
    "damage",
    [
        with_holes,
        lambda rows: rows.with_columns(pl.when(pl.col("unit") % 2 == 0).then("a").alias("a")),
        lambda rows: rows.with_columns(pl.col("a") * pl.when(pl.col("cycle") == 9).then(100).otherwise(1)),
        lambda rows: rows.filter((pl.col("cycle") % 3 == 1) | pl.col("unit").is_last_distinct()),
    ],
    ids=["holes", "dead sensor", "mistyped", "every third cycle"],
)
def test_damaged_tables_still_give_good_forecasts(sample, damage):
    history, table, lives = sample
    relative, inside = score(forecast(damage(table), damage(history), ["load"]), lives)
    assert relative < 0.45
    assert inside >= 0.8


def test_a_record_that_begins_late_is_not_taken_for_a_new_unit(sample):
    history, table, lives = sample
    relative, inside = score(forecast(table.group_by("unit").tail(8), history, ["load"]), lives)
    assert relative < 0.5
    assert inside >= 0.8


def test_order_repeats_letter_case_and_other_columns_change_nothing(sample):
    history, table, _ = sample
    messy = pl.concat([table, table[:5]]).sample(fraction=1, shuffle=True, seed=0).rename({"unit": "Unit", "a": "A"})
    with_answer = history.reverse().with_columns(rul=pl.col("cycle").max().over("unit") - pl.col("cycle"), k=1)
    assert forecast(messy, with_answer, ["load"]).units == forecast(table, history, ["load"]).units


def test_cycles_run_since_the_last_readings_are_taken_off(sample):
    history, table, _ = sample
    first = table.filter(unit=1)
    later = pl.concat([first, first[-1].select("unit", pl.col("cycle") + 2)], how="diagonal")
    before, after = (forecast(rows, history, ["load"]).units[0] for rows in (first, later))
    assert after.remaining == pytest.approx(before.remaining - 2)


def test_a_unit_unlike_the_history_is_not_promised_a_life(sample):
    history, table, _ = sample
    result = forecast(table.with_columns(pl.col("a") + 500 * (pl.col("unit") == 1)), history, ["load"])
    assert [(unit.unit, unit.low) for unit in result.units if unit.unfamiliar] == [(1, 0)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop("cycle"), "needs a column 'cycle'"),
        (lambda rows: rows.filter(pl.col("unit") < 3), "at least 3 units"),
        (lambda rows: rows.with_columns(unit=pl.col("unit") // 2), "unit 1 has different rows for cycle 1"),
        (lambda rows: rows.select("unit", "cycle", "load"), "share no numeric column"),
        (lambda rows: rows.with_columns(pl.when(pl.col("cycle") > 1).then("unit").alias("unit")), "blank in 20"),
    ],
)
def test_a_history_that_cannot_serve_is_refused_with_the_cause(sample, change, message):
    with pytest.raises(InputError, match=message):
        forecast(sample[1], change(sample[0]), ["load"])


def test_the_command_takes_names_and_conditions_in_words(sample, cli, tmp_path):
    for name, rows in zip(("history", "table"), sample, strict=False):
        mode = pl.when(pl.col("cycle") % 2 == 0).then(pl.lit("hover")).otherwise(pl.lit("cruise"))
        rows = rows.with_columns(pl.col("a") + 30 * (mode == "hover"), unit=pl.format("[SN{}]", "unit"), mode=mode)
        rows.write_csv(tmp_path / f"{name}.csv", separator=";")
    words = ["forecast", tmp_path / "table.csv", "--history", tmp_path / "history.csv", "--horizon", 30]
    words += ["--condition", "load", "--condition", "mode"]
    units = {unit["unit"]: unit for unit in json.loads(cli(*words, "--json").out)["units"]}
    remaining = np.array([units[f"[SN{number}]"]["remaining"] for number in range(1, 101)])
    assert np.sqrt(np.mean((remaining - np.minimum(sample[2], 30)) ** 2)) < 3
    assert max(unit["high"] for unit in units.values()) == 30
    assert "[SN100]" in cli(*words).out


def test_public_turbofans(shared):
    folder, names = shared / "data" / "cmapss", ["unit", "cycle", *(f"c{number}" for number in range(24))]
    history, table = (pl.DataFrame(np.loadtxt(folder / f"{part}_FD002.txt"), names) for part in ("train", "test"))
    lives = np.minimum(np.loadtxt(folder / "RUL_FD002.txt"), 125)
    relative, inside = score(forecast(table, history, ["c0", "c1", "c2"], 125), lives)
    assert relative * lives.std() <= 11
    assert 0.85 <= inside <= 0.97


def engines(seed, count, lives, first=0):
    """Lives of engines that each have their own offsets and size of wear, and their own typical life."""
    rng, tables = np.random.default_rng(seed), []
    for engine in range(first, first + count):
        offsets, wear, typical = rng.normal(0, 3, 5), WAYS[0] * rng.lognormal(0, 0.5), 40 * rng.lognormal(0, 0.12)
        for run in range(lives):
            cycle = np.arange(1, round(typical * rng.lognormal(0, 0.12)) + 1)
            readings = offsets + np.outer(np.exp((cycle - cycle[-1]) / 12), wear) + rng.normal(0, 0.5, (len(cycle), 5))
            named = {"unit": engine * lives + run, "cycle": cycle, "shop no": pl.lit(f"E-{engine}")}
            tables.append(pl.DataFrame(readings, SENSORS, orient="row").with_columns(**named))
    return pl.concat(tables)


def cut(rows, share=0.7):
    """The units in service, and their remaining lives."""
    life = pl.col("cycle").max().over("unit")
    table = rows.with_columns(life=life).filter(pl.col("cycle") <= share * life)
    lasts = table.filter(pl.col("unit").is_last_distinct())
    return table.drop("life"), (lasts["life"] - lasts["cycle"]).to_numpy()


@pytest.mark.parametrize(("heading", "engine"), [("shop no", "Shop No"), ("ESN", None), ("shop no", None)])
def test_one_engines_lives_say_only_their_length_of_another(heading, engine):
    history, (table, lives) = engines(0, 1, 6), cut(pl.concat([engines(0, 1, 9).filter(unit=8), engines(1, 30, 1, 9)]))
    result = forecast(table.rename({"shop no": heading}), history.rename({"shop no": heading}), engine=engine)
    own, *others = result.units
    assert not own.age_alone and own.remaining == pytest.approx(lives[0], abs=3)
    assert all(unit.age_alone for unit in others) and "30 of 31 units are forecast by age alone" in result.notes[-1]
    assert score(result, lives)[1] >= 0.8
    lengths = history.group_by("unit").len()["len"].to_numpy()
    youngest = min(others, key=lambda unit: unit.cycle)
    assert youngest.remaining == pytest.approx(lengths.mean() - youngest.cycle, abs=0.5)


def test_an_engines_lives_are_held_out_together():
    histories, (table, lives) = [engines(seed, 6, 3) for seed in (4, 5, 6)], cut(engines(3, 30, 1, 6))
    results = [forecast(table, history, engine="shop no") for history in histories]
    assert np.mean([score(result, lives)[1] for result in results]) >= 0.8
    assert all(result.held_out_rmse <= result.age_rmse for result in results)
    assert forecast(table, histories[0], engine="unit").held_out_rmse < results[0].held_out_rmse
    assert forecast(table, histories[0]).held_out_rmse == results[0].held_out_rmse  # told by their likeness


def test_a_serial_number_names_the_engine_before_a_position_does_and_neither_is_a_reading():
    def numbered(rows):
        number = pl.col("shop no").str.strip_prefix("E-").cast(pl.Int64)
        return rows.select(pl.exclude("shop no"), engine=1 + number % 2, ESN=7000 + number**3, tail=100 + number // 2)

    history, (table, _) = engines(4, 4, 2), cut(engines(3, 3, 1, 20))
    plain, result = forecast(table, history, engine="shop no"), forecast(numbered(table), numbered(history))
    assert result.units == plain.units and result.columns == plain.columns and "'ESN'" in result.notes[0]


def test_short_records_get_wide_enough_ranges(sample):
    rows = fleet(3, 100)[0]
    table = rows.filter(pl.col("cycle") <= 1 + pl.col("unit") % 3)
    lives = rows["unit"].unique_counts().to_numpy() - table["unit"].unique_counts().to_numpy()
    relative, inside = score(forecast(table, sample[0], ["load"]), lives)
    assert relative < 1.1 and inside >= 0.8


def test_age_counts_from_each_lifes_start_where_the_cycles_run_on():
    history, (table, _) = engines(0, 1, 5), cut(engines(1, 3, 1, 9))
    run_on = history.with_columns(cycle=pl.int_range(pl.len()))
    plain, running = (forecast(table, rows, engine="shop no").units for rows in (history, run_on))
    assert [unit.remaining for unit in running] == pytest.approx([unit.remaining for unit in plain])


@pytest.mark.parametrize(
    ("names", "message"),
    [(pl.col("cycle") > 9, "unit 1 has more than one 'shop'"), (pl.when(pl.col("unit") > 1).then(7), "unit 1 has no")],
)
def test_a_unit_is_a_life_of_one_engine(sample, names, message):
    with pytest.raises(InputError, match=message):
        forecast(sample[1], sample[0].with_columns(shop=names), engine="shop")


def test_air_data_and_a_power_setting_are_conditions_without_being_named():
    def headed(rows):
        air = 15 + 10 * np.random.default_rng(0).normal(size=len(rows))
        return rows.with_columns(pl.col("a") + air, pl.Series("OAT (C)", air)).rename({"load": "Torque (%)"})

    history, (table, lives) = headed(fleet(1, 8)[0]), fleet(2, 30, cut=True)
    found = forecast(headed(table), history)
    assert found.units == forecast(headed(table), history, ["OAT (C)", "Torque (%)"]).units
    assert score(found, lives)[0] < 0.55 and "conditions: OAT (C), Torque (%)" in found.notes[0]
