import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.app.flights import words_of
from turbotrend.api.trend import trend
from turbotrend.detect import thresholds
from turbotrend.networks.jordan import training

STRICT = ("--learn", 1000, "--false-alarm-every", 10**6)


@pytest.fixture
def table(tmp_path):
    row, noise = np.arange(3000), np.random.default_rng(0).normal(size=(3, 3000))
    columns = {
        "time": row,
        "tgt": 600 + 3 * noise[0] + 0.05 * np.maximum(row - 2000, 0),
        "oil <b>": 80 + noise[1] - 5 * (row >= 2500),
        "ng": np.where(row % 4, np.nan, 95 + noise[2]),
        "pilot": ["Ann"] * 3000,
    }
    pl.DataFrame(columns).fill_nan(None).write_csv(tmp_path / "table.csv", float_precision=2)
    return tmp_path / "table.csv"


@pytest.mark.parametrize("method", ["ewma", "jordan", "abbe"])
def test_json_gives_rows_onsets_and_slopes(cli, table, method):
    run = cli("trend", table, *STRICT, "--column", "tgt", "--method", method, "--json")
    alarms = json.loads(run.out)["alarms"]
    assert run.status == 0 and alarms[0]["index"] > 2000
    assert alarms[-1] == {
        "column": "tgt",
        "index": pytest.approx(3000, abs=200),
        "onset": pytest.approx(2000, abs=20),
        "slope": pytest.approx(0.05, rel=0.05),
    }


def test_a_person_sees_each_episode_once_and_what_was_not_tested(cli, table):
    run = cli("trend", table, *STRICT)
    assert run.status == 0 and run.out.count("tgt") == 1
    assert "2,500" in run.out and "a step" in run.out and "No alarm: ng; a drift of " in run.out
    assert "time, as it only counts up" in run.err and "pilot" in run.err


def test_a_data_frame_gives_the_same_as_its_file(table):
    assert trend(pl.read_csv(table)).alarms == trend(table).alarms != []


def test_the_chart_keeps_names_as_text(cli, table, tmp_path):
    assert cli("trend", table, *STRICT, "--chart", tmp_path / "chart.html").status == 0
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert page.count('<div class="chart"') == 3 and "oil &lt;b&gt;" in page and "oil <b>" not in page


def test_a_backtest_counts_what_each_budget_gives(cli, table):
    run = cli("trend", table, "--backtest", "--column", "ng", "--learn", 1000, "--false-alarm-every", 200, "--json")
    trials = json.loads(run.out)["trials"]
    assert [trial["expected"] for trial in trials] == [100, 10, 1, 0.1]
    assert 50 < trials[0]["alarms"] < 150
    assert trials[1]["alarms"] == len(trend(table, "ng", 1000, 200).alarms)


def test_only_a_column_that_always_counts_up_is_a_clock():
    row = np.arange(100.0)
    result = trend(pl.DataFrame({"clock": row // 2, "warming": 50 - abs(row - 50), "late": np.maximum(row, 60)}))
    assert [column.name for column in result.columns] == ["warming", "late"]


def test_a_column_that_ends_early_is_refused_not_passed(cli, tmp_path):
    rows = (f"{row % 3},{row % 5 if row < 20 else ''}\n" for row in range(40))
    (tmp_path / "table.csv").write_text("a,b\n" + "".join(rows))
    run = cli("trend", tmp_path / "table.csv", "--learn", 20)
    assert run.status == 1 and "b, as it has no readings after" in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--column", "tgtt"], "nearest are 'tgt'"),
        (["--column", "pilot"], "no numbers"),
        (["--learn", 3000], "none are left"),
        (["--learn", 3], "at least 10"),
        (["--false-alarm-every", 0], "every 2"),
        (["--method", "magic"], "abbe"),
        (["--method", __file__], "not a committee"),
        (["--chart", "chart.png"], ".html"),
    ],
)
def test_mistakes_are_named(cli, table, options, cause):
    run = cli("trend", table, *options)
    assert (run.status, run.out) == (2, "") and cause in run.err


def test_a_committee_trained_on_the_users_rows_finds_their_trend(cli, table, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SERIES", 16)
    monkeypatch.setattr(thresholds, "RAREST", 1e5)
    monkeypatch.setattr(thresholds, "COUNTED_UP_TO", 200)
    saved = tmp_path / "committee.json"
    assert cli("train-trend", table, "--column", "ng", "--save", saved, "--epochs", 5).status == 0
    assert 2000 < trend(table, "tgt", 1000, 10**5, saved).alarms[0].index < 2400


def test_a_column_is_found_whatever_its_case(table):
    assert [column.name for column in trend(table, ["TGT", "tgt"]).columns] == ["tgt"]


def test_training_overwrites_nothing_but_a_committee(cli, table):
    before = table.read_bytes()
    assert cli("train-trend", "--save", table).status == 2
    assert table.read_bytes() == before


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M"])
def test_a_dated_table_gets_its_own_dates_back(cli, tmp_path, written):
    days = [f"{datetime(2020, 1, 1, 9) + timedelta(row):{written}}" for row in range(400)]
    tgt = np.random.default_rng(0).normal(600, 1, 400) + 40 * np.clip((np.arange(400) - 199) / 20, 0, 1)
    pl.DataFrame({"day": days, "tgt": tgt}).write_csv(tmp_path / "table.csv")
    run = cli("trend", tmp_path / "table.csv", "--chart", tmp_path / "chart.html")
    page = words_of((tmp_path / "chart.html").read_text(encoding="utf-8"))
    assert days[200].split()[0] in run.out and "a step" not in run.out
    assert f"{days[200]} row 200" in page and f"level from {days[219]} row 219" in page
