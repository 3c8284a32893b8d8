"""`learn` and `watch` act on a maintenance log as `analyze` does."""

import json

import polars as pl
import pytest

from tests.year import CHANGED, FLIGHTS, LEARN, events, maintenance_log
from turbotrend.api.learn import learn
from turbotrend.api.watch import watch
from turbotrend.app.live.outlets import as_json
from turbotrend.core.errors import InputError


def rows(logs):
    return pl.concat(map(pl.read_parquet, logs))


def key(alert):
    return alert.raised.time, alert.engine, alert.kind


@pytest.fixture(scope="module")
def model(service, tmp_path_factory):
    """It knows of no maintenance."""
    return learn(service.logs[:LEARN], tmp_path_factory.mktemp("model") / "model.json", **service.settings).model


@pytest.mark.parametrize("given_to", ["learn", "watch"])
def test_watch_raises_the_alerts_of_analyze(service, model, tmp_path, given_to):
    log, told, notices = maintenance_log(), [], []
    if given_to == "learn":
        model, log = learn(service.logs[:LEARN], tmp_path / "model", events=log, **service.settings).model, None
    for part in (service.logs[LEARN:25], service.logs[25:]):
        told += watch(model, rows(part), state=tmp_path / "state", events=log, notice=notices.append)
    assert sorted(key(live.alert) for live in told) == sorted(
        key(a) for e in service.analysis.engines for a in e.alerts
    )
    assert {json.loads(as_json(live))["kind"] for live in told} == {"trend", "wear"}
    assert sum("learning a new baseline" in notice for notice in notices) == LEARN


def test_watch_says_what_it_passes_over_and_refuses_an_engine_that_is_not_there(service, model):
    flight, notices = rows(service.logs[LEARN : LEARN + 1]), []
    log = events(("2020-01-01", "AC01", "1", "engine change"), ("2020-01-01", "AC02", "1", "wash"))
    list(watch(model, flight.with_columns(pl.int_range(pl.len()).alias("time")), events=log, notice=notices.append))
    assert all(any(words in notice for notice in notices) for words in ("given by then: 1", ": AC02", "no dates"))
    with pytest.raises(InputError, match="AC01 has no engine 3"):
        list(watch(model, flight, events=events(("2020-01-01", "AC01", "3", "wash"))))


def test_a_baseline_is_never_learned_across_an_engine_change(service, tmp_path):
    logs, log = service.logs[CHANGED - 3 :], maintenance_log()
    learned = learn(logs, tmp_path / "model", events=log)
    assert learned.flights == FLIGHTS - CHANGED and any("no earlier log" in note for note in learned.notes)
    with pytest.raises(InputError, match="fewer than 12 logs since a change"):
        learn(logs, tmp_path / "model", events=log, learn=12)


def test_a_number_that_the_end_of_a_file_has_cut_is_missing(service, model, tmp_path):
    flight, notices = rows(service.logs[LEARN : LEARN + 1]).head(300), []
    tgt = next(name for name in flight.columns if "tgt" in name.lower() or "itt" in name.lower())
    text = flight.select(pl.exclude(tgt), pl.col(tgt).round().cast(int)).write_csv()
    (tmp_path / "cut.csv").write_text(text[:-2])
    with (tmp_path / "cut.csv").open() as file:
        assert list(watch(model, file, notice=notices.append)) == []
    assert any("was cut short" in notice for notice in notices)
