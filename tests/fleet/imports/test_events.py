"""A maintenance log gives a store what it gives `analyze`, whenever it comes; and a bad one gives nothing."""

import random
import shutil
from datetime import datetime, timedelta

import polars as pl
import pytest

from tests.fleet.small import FAULTY, before, findings, flights
from tests.year import CHANGED, FLIGHTS, WASHED, events, maintenance_log, year
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.core.errors import InputError
from turbotrend.monitor.monitor import Monitor

WASH = ("2026-03-10 04:00", "AC01", "both", "compressor wash")


def outcome(engines):
    return findings(engines), [(engine.wear, engine.margin.deviation) for engine in engines]


def test_the_year_has_all_that_must_agree(service):
    first, second = service.analysis.engines
    assert {alert.kind for alert in first.alerts} == {"trend", "wear"}
    assert {(each.kind, each.recorded) for each in first.wear.recoveries} >= {("wash", True), ("repair", True)}
    assert [flight.learning for flight in second.flights[CHANGED - 1 : CHANGED + 1]] == [[], [2]]


def at_once(logs, log):
    yield logs, log


def events_last_and_backwards(logs, log):
    yield logs, None
    yield from (([], row) for row in log.reverse().iter_slices(1))


def events_first(logs, log):
    yield logs[:1], None
    yield [], log
    yield from ((logs[first : first + 9], None) for first in range(1, FLIGHTS, 9))


def the_log_so_far_each_time(logs, log):
    for end in (18, WASHED, CHANGED, FLIGHTS):  # each time with the work of the morning after
        until = year().logs[end].start if end < FLIGHTS else datetime.max
        yield logs[:end], log.filter(pl.col("date") < str(until))


def shuffled(logs, log):
    late = random.Random(0).sample(logs[10:], FLIGHTS - 10)
    yield logs[:10] + late[:15], log[1::2]
    yield late[15:], log[::2]


@pytest.mark.parametrize(
    "order", [at_once, events_last_and_backwards, events_first, the_log_so_far_each_time, shuffled]
)
def test_any_order_gives_what_analyze_does(service, tmp_path, order):
    with Fleet(tmp_path, create=True) as fleet:
        for logs, log in order(service.logs, maintenance_log()):
            fleet.add(logs, events=log, **service.settings)
        assert outcome(fleet.status().engines) == outcome(service.analysis.engines)
        assert sum(event.kind != "note" for event in fleet.events()) == len(maintenance_log())


def test_an_event_that_is_undone_has_no_effect_and_the_log_does_not_bring_it_back(service, tmp_path):
    without = maintenance_log().filter(pl.col("event") != "compressor wash")
    with Fleet(tmp_path, create=True) as fleet:
        fleet.add(service.logs, events=maintenance_log(), **service.settings)
        fleet.undo(next(event.id for event in fleet.events() if event.kind == "wash"), by="me", why="a slip")
        assert "0 new" in fleet.add(events=maintenance_log()).notes[0]
        found = outcome(fleet.status().engines)
    assert found == outcome(analyze(service.logs, events=without, **service.settings).engines)
    assert found != outcome(service.analysis.engines)


def test_work_is_on_record_once_however_often_it_is_written(fleet):
    fleet.record("wash", "AC01", "2026-03-10 04:00", by="me")
    looks = [("2026-03-10", "AC01", "1", words) for words in ("inspection", "borescope", "borescope")]
    for _ in range(2):
        fleet.add(events=events(("2026-03-10", *WASH[1:]), *looks, ("2026-03-20", "AC02", "both", "engine change")))
    assert [(event.kind, event.position) for event in fleet.events()] == [
        ("wash", None),
        *[("inspection", 1)] * 2,
        ("engine_change", 1),
        ("engine_change", 2),
    ]


@pytest.mark.parametrize("command", ["analyze", "learn", "fleet add"])
@pytest.mark.parametrize(
    ("row", "named"),
    [
        (("2026-03-10", "AC01", "1", "polish"), "polish"),
        (("2026-03-10", "AC77", "1", "wash"), "AC77"),
        (("2026-03-10", "AC01", "3", "wash"), "AC01 has no engine 3"),
    ],
)
def test_a_bad_log_is_refused_and_nothing_is_stored(cli, days, tmp_path, command, row, named):
    events(WASH, row).write_csv(tmp_path / "work.csv")
    out = {"analyze": "--out", "learn": "--save", "fleet add": "--store"}[command]
    result = cli(*command.split(), days[0][0], "--events", tmp_path / "work.csv", out, tmp_path / "out")
    assert (result.status, named in result.err) == (2, True)
    assert not list(tmp_path.glob("out/*/**/*.parquet"))
    if (tmp_path / "out").exists():  # only its aircraft are checked too late to spare an empty store
        with Fleet(tmp_path / "out") as fleet:
            assert (command, named != "polish", fleet.logs(), fleet.events()) == ("fleet add", True, [], [])


def test_dated_events_are_refused_beside_undated_logs(days, empty):
    undated = pl.read_parquet(days[0][0]).with_columns(pl.int_range(pl.len()).alias("time"))
    for take in (analyze, empty.add):
        with pytest.raises(InputError, match="AC01's logs have no dates"):
            take(undated, aircraft="AC01", events=events(WASH))


def test_an_event_in_the_future_is_refused(fleet):
    with pytest.raises(InputError, match="in the future"):
        fleet.add(events=events(WASH, (str(fleet.today + timedelta(9)), *WASH[1:])))
    assert fleet.events() == []


def test_the_log_may_lie_among_the_flights_or_come_alone(cli, days, tmp_path):
    folder, store = tmp_path / "AC01", ("--store", tmp_path / "store")
    folder.mkdir()
    shutil.copy(days[0][0], folder)
    events(WASH).write_csv(work := folder / "maintenance.csv")
    assert [file.outcome for file in analyze(folder, events=work).files] == ["accepted"]
    assert cli("fleet", "add", folder, "--events", work, *store).status == 0
    events(WASH, ("2026-03-11", "AC01", "1", "repair")).write_csv(work)
    alone = cli("fleet", "add", "--events", work, *store)
    assert (alone.status, "1 new, 1 already on record" in alone.err) == (0, True)
    assert cli("fleet", "add", *store).status == 2


@pytest.mark.parametrize(("note", "part"), [("", "compressor"), ("turbine repair", "gas_generator_turbine")])
def test_a_repair_is_of_the_part_that_it_names_or_else_of_the_confirmed_cause(fleet, monkeypatch, note, part):
    (case,), told, maintain = fleet.cases(), [], Monitor.maintain
    fleet.record("repair", case.engine, before(flights(1)[FAULTY + 2]), by="me", note=note)
    monkeypatch.setattr(Monitor, "maintain", lambda self, work: told.append(work.part) or maintain(self, work))
    fleet.review(case.id, "confirmed", by="me", cause="compressor")
    assert told == ([] if note else [part])  # the past is redone only if that says something new
    fleet.rebuild()
    assert told[-1] == part
