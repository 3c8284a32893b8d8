"""Tables that run backwards, come from LabVIEW, hold their own answer, or were recorded in closed loop."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from turbotrend.api.forecast import forecast
from turbotrend.api.identify import identify
from turbotrend.api.inspect import inspect
from turbotrend.api.predict import predict
from turbotrend.api.tables import read_steps
from turbotrend.api.trend import trend
from turbotrend.core.errors import InputError
from turbotrend.ingest.table import read_table
from turbotrend.networks.plants.feedback import find_feedback
from turbotrend.networks.problem import Recording

ROWS = np.arange(120)


def stamps(form, step=timedelta(minutes=7)):
    return [(datetime(2026, 1, 2, 20) + row * step).strftime(form) for row in ROWS.tolist()]


CLOCKS = {
    "stamps": {"Timestamp": stamps("%Y-%m-%dT%H:%M:%S")},
    "month first": {"When": stamps("%m/%d/%Y", timedelta(days=1))},
    "day first, the first of each month": {"Date": [f"01/{row % 12 + 1}/{2010 + row // 12}" for row in ROWS]},
    "date and time": {"Date": stamps("%d.%m.%Y"), "Time": stamps("%H:%M")},
    "across midnight": {"Time": stamps("%I:%M:%S %p")},
    "typed": {"at": [datetime(2026, 1, 1) + timedelta(hours=row // 3) for row in ROWS.tolist()]},
    "seconds": {"time_s": 0.5 * ROWS},
    "cycles": {"Cycle": ROWS + 1},
    "records": {"Record No.": ROWS + 1},
    "times of day under any name": {"Godzina": stamps("%H:%M:%S")},
}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_newest_first_is_read_as_oldest_first(clock):
    table = pl.DataFrame({"x": np.sin(ROWS), **clock})
    forwards, backwards = read_steps(table), read_steps(table.reverse())
    assert forwards.rows["x"].to_list() == backwards.rows["x"].to_list() == table["x"].to_list()
    assert (forwards.notes, "runs backwards" in backwards.notes[0]) == ([], True)


@pytest.mark.parametrize("other", [{"T": 90 - 0.5 * ROWS}, {"fuel": 500.0 - ROWS}, {"Hours": 2 + np.cos(ROWS * 2)}])
def test_a_falling_measurement_is_no_clock(other):
    steps = read_steps(pl.DataFrame({**other, "x": np.sin(ROWS)}))
    assert (steps.was_newest_first, steps.notes) == (False, [])


def test_dates_in_no_order_are_refused_and_a_step_back_is_noted():
    table = pl.DataFrame({**CLOCKS["stamps"], "x": np.sin(ROWS)})
    with pytest.raises(InputError, match="no order of 'Timestamp'"):
        trend(table.sort("x"))
    assert "goes back once" in read_steps(pl.concat([table[60:], table[:60]])).notes[0]


def loop(pole, gain, delay=0, noise=0.002, rows=600):
    rng = np.random.default_rng(0)
    wanted, (u, y) = np.repeat(rng.choice([-1.0, 1.0], rows // 30), 30), np.zeros((2, rows))
    for row in range(1, rows):
        y[row] = pole * y[row - 1] + 0.1 * u[row - 1] + noise * rng.normal()
        u[row] = wanted[row] - gain * y[row - delay]
    return pl.DataFrame({"time": np.arange(rows), "u": u, "y": y})


def test_a_trend_a_plant_and_a_prediction_are_the_same_newest_first():
    rising = pl.DataFrame({"time": ROWS, "x": np.random.default_rng(0).normal(size=120) + 0.3 * (ROWS - 80).clip(0)})
    assert trend(rising.reverse(), learn=60).alarms == trend(rising, learn=60).alarms != []
    plant = loop(0.9, 0, noise=0)
    model = identify(plant.reverse(), "u", "y").model
    assert predict(model, plant.reverse()).table["y"].to_numpy() == pytest.approx(plant["y"].reverse(), abs=1e-6)


def feedback_in(table):
    return find_feedback([Recording(table.select("u").to_numpy(), table.select("y").to_numpy())])


def test_a_closed_loop_is_told_from_an_open_one():
    assert feedback_in(loop(1.05, 2)).growth == pytest.approx(1.05, abs=0.002)
    assert feedback_in(loop(0.9, 4, delay=1, noise=0.03)) == (None, False, [0])
    assert feedback_in(loop(0.9, 0, noise=0.03)) == feedback_in(loop(0.999, 0)) == (None, False, [])


def test_no_real_recording_of_steps_passes_for_an_unstable_plant(shared):
    for path in (shared / "data/micro_turbine").rglob("*.csv"):
        table = read_table(path).select(u=pl.nth(1), y=pl.nth(2))
        assert [feedback_in(table[::step]) for step in (1, 10)] == [(None, False, [])] * 2


def test_a_stable_model_of_an_unstable_plant_is_not_saved(tmp_path):
    with pytest.raises(InputError, match=r"closed loop.*doubling every 14 rows"):
        identify(loop(1.05, 2), "u", "y", tmp_path / "model.json", neurons=1, tanh_neurons=2)
    assert not (tmp_path / "model.json").exists()


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("y", lambda left, life: left),
        ("y", lambda left, life: -left),
        ("y", lambda left, life: np.minimum(left + 1, 25) * 1.5),
        ("y", lambda left, life: np.full(len(left), life)),
        ("y", lambda left, life: left < 20),
        ("RemainingLife_h", lambda left, life: left * 1.7 + np.sin(left)),
    ],
)
def test_a_label_is_no_sensor(name, label):
    def unit(number, life, seen, claimed):
        cycle = np.arange(1, seen + 1)
        egt = 30 * np.exp((cycle - life) / 15) + np.random.default_rng(number).normal(size=seen)
        return pl.DataFrame({"unit": number, "cycle": cycle, "egt": egt, name: 1.0 * label(claimed - cycle, claimed)})

    history, now = pl.concat(unit(life, life, life, life) for life in range(40, 70, 5)), unit(1, 55, 45, 100)
    result = forecast(now, history)
    assert (result.columns, name in result.notes[0]) == (["egt"], True)
    assert result.units == forecast(now.drop(name), history.drop(name)).units


def lvm(x_columns="One", separator="\t", mark=".", segments=1):
    """Six rows, half a second apart, of a speed and a gas temperature."""
    head = ["LabVIEW Measurement|", "Writer_Version|2", f"Separator|{'Tab' if separator == chr(9) else 'Comma'}"]
    lines = [*head, f"Decimal_Separator|{mark}", f"X_Columns|{x_columns}", "Date|2026/03/17", "***End_of_Header***|"]
    gap = "||" if x_columns == "Multi" else "|"
    for rows in np.array_split(np.arange(6), segments):
        tags = {"Date": "2026/03/17", "Time": f"10:00:0{rows[0] / 2:.19f}", "X0": "0.0E+0", "Delta_X": "0.500000"}
        lines += ["|", "Channels|2|", *(f"{tag}|{value}{gap}{value}|" for tag, value in tags.items())]
        lines += [
            f"Y_Unit_Label|%{gap}Deg F|",
            "***Start_Special***",
            "1|2",
            "***End_Special***",
            "***End_of_Header***",
        ]
        lines.append("X_Value|Ng|" + "X_Value|" * (x_columns == "Multi") + "ITT|Comment")
        for row in rows:
            x = "" if x_columns == "No" else f"{(row - rows[0]) / 2:.6f}"
            lines.append(
                f"{x}|90.125|" + f"{x}|" * (x_columns == "Multi") + f"{1292 + 18 * row}.000" + "|go" * int(row == 0)
            )
    return "\r\n".join(lines).replace(".", mark).replace("|", separator) + "\r\n"


@pytest.mark.parametrize(
    "form",
    [{}, {"x_columns": "No"}, {"x_columns": "Multi"}, {"separator": ","}, {"mark": ","}, {"segments": 3}],
    ids=str,
)
def test_labview_files(tmp_path, form):
    (path := tmp_path / "run.lvm").write_text(lvm(**form), newline="")
    assert read_table(path).to_dict(as_series=False) == {
        "Time": [datetime(2026, 3, 17, 10) + timedelta(seconds=row / 2) for row in range(6)],
        "Ng": [90.125] * 6,
        "ITT": [1292 + 18 * row for row in range(6)],
    }
    (tgt,) = (channel for channel in inspect(tmp_path).files[0].channels if channel.name == "tgt")
    assert (tgt.min, tgt.max) == pytest.approx((700, 750))


def test_labview_channels_at_different_rates_are_refused(tmp_path):
    (path := tmp_path / "run.lvm").write_text(lvm("No").replace("Delta_X\t0.5", "Delta_X\t0.1"), newline="")
    with pytest.raises(InputError, match="different rates"):
        read_table(path)
