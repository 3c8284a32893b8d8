from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.fleet.small import FAULTY, FLIGHTS, LEARN, before, findings, flights, line, write
from tests.monitor.years import year
from turbotrend.api.simulate import table_of
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.sim.year import MaintenanceJob

NEXT = before(flights(1)[FLIGHTS])


def warmer(log, engine, degrees):
    return replace(log, values=log.values | {Signal("tgt", engine): log.values["tgt", engine] + degrees})


def test_a_new_engine_gets_a_new_baseline_while_its_sibling_stays_watched(fleet, tmp_path):
    old = fleet.flight("AC01/2", FAULTY).expected["tgt"]
    fleet.record("engine-change", "AC01/2", NEXT, by="me", serial="S9", learn=6)
    assert (line(fleet, "AC01/2").status, line(fleet, "AC01/2").serial, fleet.cases()) == ("learning", "S9", [])
    fleet.add(write(tmp_path, [warmer(log, 2, 25) for log in flights(1)[FLIGHTS:]]))
    new, sibling = fleet.engine("AC01/2").engine, fleet.engine("AC01/1").engine
    assert (new.status, sibling.status, sibling.alerts) == ("normal", "normal", [])
    assert new.baseline_from.log.startswith(flights(1)[FLIGHTS + 5].name)
    assert np.isfinite(sibling.trends["tgt"].deviation).all()
    np.testing.assert_array_equal(fleet.flight("AC01/2", FAULTY).expected["tgt"], old)
    last = fleet.flight("AC01/2", 23)
    assert abs(np.nanmedian(last.measured["tgt"] - last.expected["tgt"])) < 10


@pytest.mark.parametrize(("changed", "fitted"), [("AC02", (1, 2)), ("AC02/1", (1,))])
def test_a_sensor_that_is_fitted_later_is_watched_after_a_new_baseline(empty, tmp_path, changed, fitted):
    def as_recorded(number, log):
        lacking = [Signal("fuel_flow", engine) for engine in (1, 2) if number < LEARN + 1 or engine not in fitted]
        return replace(log, values={signal: v for signal, v in log.values.items() if signal not in lacking})

    logs = [as_recorded(number, log) for number, log in enumerate(flights(2)[: 2 * LEARN + 2])]
    empty.add(write(tmp_path, logs), learn=LEARN)
    empty.record("rebaseline", changed, before(logs[LEARN + 1]), by="me", note="A flow meter was fitted")
    assert tuple(e for e in (1, 2) if "fuel_flow" in empty.engine(f"AC02/{e}").engine.watched) == fitted


def test_a_change_recorded_late_has_the_same_effect_and_takes_back_the_false_alert(fleet, tmp_path):
    later = write(tmp_path, [warmer(log, 1, 40) for log in flights(2)[FLIGHTS:20]])
    (false,) = fleet.add(later).raised
    fleet.review(false.id, "acknowledged", by="me")
    fleet.record("sensor_change", "AC02/1", before(flights(2)[FLIGHTS]), by="me", learn=5)
    file = fleet.engine("AC02/1")
    assert (file.engine.status, file.cases, [case.id for case in file.withdrawn]) == ("normal", [], [false.id])


def test_undoing_a_rebaseline_brings_back_the_baseline_and_the_alert_with_its_review(fleet, expected):
    (case,) = fleet.cases()
    fleet.review(case.id, "acknowledged", by="me")
    event = fleet.record("rebaseline", "AC01", before(flights(1)[FAULTY]), by="me", note="new rotor", learn=3)
    assert findings(fleet.status().engines) != expected
    assert "by you" in fleet.undo(event.id, by="you", why="wrong aircraft").undone
    assert findings(fleet.status().engines) == expected
    assert [(each.id, each.state) for each in fleet.cases()] == [(case.id, "acknowledged")]
    assert [each.id for each in fleet.events()] == [event.id]
    with pytest.raises(InputError, match="already undone"):
        fleet.undo(event.id, by="you", why="again")


def test_history_and_an_unsettled_alert_follow_the_serial_number(fleet, tmp_path):
    (case,) = fleet.cases()
    fleet.record("installed", "AC01/2", by="me", serial="TV-100")
    moved = fleet.record("engine_change", "AC02/1", NEXT - timedelta(hours=5), by="me", serial="tv-100")
    fleet.add(write(tmp_path, flights(2)[FLIGHTS:17]))
    first, second = fleet.history("TV-100")
    assert (first.installation.aircraft, first.flights, first.cases[0].id) == ("AC01", range(FLIGHTS), case.id)
    assert (second.installation.aircraft, second.flights, second.cases) == ("AC02", range(FLIGHTS, 17), [])
    running = sum((log.values["ng", 1] > 50).sum() for log in flights(2)[FLIGHTS:17]) / 3600
    assert second.hours == pytest.approx(running, rel=0.03)
    # Whatever now stands in its old place is not the engine that the baseline there was learned from.
    assert (line(fleet, "AC01/2").serial, line(fleet, "AC01/2").status) == (None, "learning")
    assert line(fleet, "AC02/1").status == fleet.engine("AC02/1").engine.status == case.alert.status
    fleet.review(case.id, "confirmed", by="shop", cause="compressor")
    assert line(fleet, "AC02/1").status == "learning"
    fleet.undo(moved.id, by="me", why="it never moved")
    assert (line(fleet, "AC01/2").serial, line(fleet, "AC01/2").status) == ("TV-100", case.alert.status)


def test_two_engines_can_be_swapped(fleet):
    for kind, when, serials in (("installed", None, "LR"), ("engine_change", NEXT, "RL")):
        for position, serial in enumerate(serials, 1):
            fleet.record(kind, f"AC02/{position}", when, by="me", serial=serial)
    found = [(each.serial, each.position, each.since, each.until) for each in fleet.installations()]
    assert found == [("L", 1, None, NEXT), ("R", 2, None, NEXT), ("R", 1, NEXT, None), ("L", 2, NEXT, None)]


def test_a_bare_date_stays_a_date_and_no_flight_of_that_day_is_learned(fleet):
    day = flights(2)[FAULTY].start.date()
    event = fleet.record("engine_change", "AC02/1", day.isoformat(), by="me")
    assert (event.when, event.has_hour) == (day.isoformat(), False)
    flown = fleet.engine("AC02/1").engine.flights[LEARN:]
    assert [flight.learning for flight in flown] == [[1] * (flight.log_start.date() > day) for flight in flown]


@pytest.mark.parametrize(
    ("kind", "engine", "details", "message"),
    [
        ("wsah", "AC01/1", {}, "did you mean 'wash'"),
        ("wash", "AC1/1", {}, "did you mean 'AC01'"),
        ("wash", "AC01/3", {}, "has AC01/1, AC01/2"),
        ("wash", "AC01/1", {"when": "03/04/2026"}, "not a time"),
        ("wash", "AC01/1", {"when": "2062-03-04"}, "in the future"),
        ("wash", "AC01/1", {"by": " "}, "who did it is needed"),
        ("wash", "AC01/1", {"note": "x" * 5000}, "the limit is 4,000"),
        ("wash", "AC01/1", {"learn": 5}, "no new baseline"),
        ("rebaseline", "AC01/1", {}, "says why"),
        ("engine_change", "AC01", {}, "which engine"),
        ("installed", "AC01/1", {}, "serial number is needed"),
        ("installed", "AC02/1", {"serial": "S1"}, "on record at AC01/1"),
        ("installed", "AC01/1", {"serial": "S1"}, "already on record"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(fleet, kind, engine, details, message):
    first = fleet.record("installed", "AC01/1", by="me", serial="S1")
    with pytest.raises(InputError, match=message):
        fleet.record(kind, engine, **{"by": "me"} | details)
    assert fleet.events() == [first]


def test_an_engine_changed_between_two_flights_of_a_day_with_no_hour_raises_no_alert(empty, tmp_path):
    flown, day = year(24, jobs=(MaintenanceJob(EventKind.ENGINE_CHANGE, 22, 2),)), datetime(2024, 6, 1)
    logs = [*flown.logs[:21], *(replace(flown.logs[21 + n], start=day.replace(hour=8 + 3 * n)) for n in range(3))]
    (tmp_path / "work.csv").write_text("date,aircraft,engine,work\n2024-06-01,AC01,2,engine change\n")
    empty.add(list(map(table_of, logs)), aircraft="AC01", events=tmp_path / "work.csv")
    assert (empty.log_counts()[0].aircraft, list(empty.cases(everything=True))) == ("AC01", [])
