"""A baseline keeps its flights and its pool."""

import random
from dataclasses import replace

import polars as pl
import pytest

from tests.fleet.small import FAULT, FLIGHTS, LEARN, before, findings, flights, write
from turbotrend.api.simulate import table_of
from turbotrend.monitor import training
from turbotrend.sim.fleet import Fault

SLOW = Fault("compressor", engine=1, flight=6, seconds=0, growth_s=12_000)  # when it is raised depends on the pool
FAULTS = {1: replace(FAULT, flight=7), 2: SLOW, 3: replace(SLOW, engine=2), 4: replace(SLOW, cause="bleed_leak")}


@pytest.mark.parametrize("seed", range(2))
def test_in_whatever_order_aircraft_are_added_a_rebuild_moves_no_alert(empty, tmp_path, seed):
    rng = random.Random(seed)
    waiting = {number: write(tmp_path, flights(number, fault, count=10)) for number, fault in FAULTS.items()}
    told = {}
    while waiting:
        batch = []
        for number in rng.sample(sorted(waiting), rng.randint(1, min(2, len(waiting)))):
            count = rng.choice([3, 5, 10])  # short of its learning flights, just those, or more
            batch, waiting[number] = batch + waiting[number][:count], waiting[number][count:]
        waiting = {number: paths for number, paths in waiting.items() if paths}
        told |= {case.id: case.alert.raised for case in empty.add(batch, learn=5).raised}
    cases, found = empty.cases(everything=True), findings(empty.status().engines)
    assert len(told) >= 3
    assert empty.rebuild() == []
    assert (empty.cases(everything=True), findings(empty.status().engines)) == (cases, found)
    assert {case.id: case.alert.raised for case in cases} == told


def test_it_still_borrows_from_a_log_that_another_aircraft_has_since_lost(fleet, expected):
    fleet.remove_log(fleet.logs("AC02")[-1].id, by="me", why="a bench run")
    found = findings(fleet.status().engines)
    assert (found["AC01/2"] == expected["AC01/2"], fleet.rebuild()) == (True, [])
    assert findings(fleet.status().engines) == found


@pytest.mark.parametrize("enough", [10, 20])
def test_a_release_that_learns_from_more_or_fewer_flights_keeps_these(empty, tmp_path, monkeypatch, enough):
    paths = write(tmp_path, flights(2))
    empty.add(paths[:17] + paths[18:])
    found = empty.engine("AC02/1").engine.baseline_from
    monkeypatch.setattr(training, "ENOUGH_FLIGHTS", enough)
    empty.rebuild()
    assert empty.add(paths[17]).notes == []
    assert empty.engine("AC02/1").engine.baseline_from == found


def test_undo_brings_back_the_old_pool_even_after_a_rebuild(empty, logs):
    empty.add(logs / "AC01", learn=LEARN)
    alone = findings(empty.status().engines)
    empty.add(logs / "AC02", learn=LEARN)
    event = empty.record("rebaseline", "AC01", before(flights(1)[2]), by="me", note="new rotor")
    empty.rebuild()
    empty.undo(event.id, by="me", why="a slip")
    assert findings(empty.status("AC01").engines) == alone


def test_undated_logs_of_one_name_are_all_learned_from_again(empty, tmp_path):
    for day, log in enumerate(flights(2)[:5]):
        (folder := tmp_path / f"A/day {day}").mkdir(parents=True)
        table_of(log).drop("time").with_columns(pl.Series("Time (s)", log.seconds)).write_parquet(
            folder / "log.parquet"
        )
    empty.add(tmp_path / "A", aircraft="A", learn=4)
    found = findings(empty.status().engines)
    empty.rebuild()
    assert findings(empty.status().engines) == found


def test_a_release_that_can_learn_nothing_from_its_flights_says_so(fleet, monkeypatch):
    monkeypatch.setattr(training, "find_sensor_set", lambda *_: None)
    told = [note.text for note in fleet.rebuild() if not note.alert]
    assert [text.split("'")[0] for text in told] == ["AC01", "AC02"]
    assert (fleet.rebuild(), len(fleet.cases()), len(fleet.engine("AC01/1").engine.flights)) == ([], 1, FLIGHTS)
