"""Which engine is where, and events on aircraft whose readings have a date and no time."""

import shutil
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from turbotrend.api.fleet import Fleet
from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind

DAYS = [date(2026, 3, 1) + timedelta(days=n) for n in range(6)]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    rows = [
        {"Date": day, "Tail": tail, "Ng (%)": 95.0 + n / 10, "TOT (C)": hot + n, "OAT (C)": 10.0}
        for tail, hot in (("H-21", 650.0), ("G-ABCD", 700.0))
        for n, day in enumerate(DAYS)
    ]
    with Fleet(tmp_path_factory.mktemp("typed"), create=True) as fleet:
        fleet.add(pl.DataFrame(rows))
        fleet.record("installed", "H-21/1", by="me", serial="CAE-100")
    return fleet.folder


@pytest.fixture
def typed(template, tmp_path):
    with Fleet(shutil.copytree(template, tmp_path / "store"), today=datetime(2026, 3, 8, 9)) as fleet:
        yield fleet


def places(fleet):
    return [(each.serial, each.engine) for each in fleet.serials()]


@pytest.mark.parametrize("when", [None, "2026-03-04", "2026-03-04 10:00"])
def test_a_serial_number_given_after_a_change_is_the_new_engines(typed, when):
    typed.record("engine_change", "G-ABCD/1", "2026-03-04", by="me")
    event = typed.record("installed", "G-ABCD/1", when, by="me", serial="CAE-200")
    assert places(typed) == [("CAE-100", "H-21/1"), ("CAE-200", "G-ABCD/1")]
    assert typed.effects(event.id) == ["CAE-200 is the engine at G-ABCD/1 from 2026-03-04."]
    assert [stint.flights for stint in typed.history("cae 200")] == [range(4, 6)]


def test_a_change_can_not_be_undone_from_under_the_serial_number_that_it_brought(typed):
    change = typed.record("engine_change", "H-21/1", "2026-03-04", by="me")
    named = typed.record("installed", "H-21/1", by="me", serial="CAE-200")
    with pytest.raises(InputError, match=f"first undo event {named.id}"):
        typed.undo(change.id, by="me", why="wrong day")
    with pytest.raises(InputError, match="CAE-200 is on record at H-21/1 from 2026-03-04"):
        typed.record("installed", "H-21/1", by="me", serial="CAE-300")
    with pytest.raises(InputError, match=f"already on record, as event {change.id}"):
        typed.record("engine_change", "H-21/1", "2026-03-04 10:00", by="me", serial="CAE-300")
    assert places(typed) == [("CAE-100", None), ("CAE-200", "H-21/1"), (None, "G-ABCD/1")]


@pytest.mark.parametrize(("when", "moved"), [("2026-03-04", None), ("2026-03-07", False)])
def test_a_serial_number_that_is_in_use_elsewhere_is_taken_only_if_that_is_meant(typed, when, moved):
    with pytest.raises(InputError, match="CAE-100 is on record at H-21/1"):
        typed.record("engine_change", "G-ABCD/1", when, by="me", serial="cae100", moved=moved)
    assert (len(typed.events()), places(typed)) == (1, [("CAE-100", "H-21/1"), (None, "G-ABCD/1")])
    event = typed.record("engine_change", "G-ABCD/1", when, by="me", serial="cae100", moved=True)
    assert places(typed) == [("CAE-100", "G-ABCD/1"), (None, "H-21/1")]
    assert "H-21/1 learns a new baseline" in typed.effects(event.id)[0]


def test_an_engine_whose_removal_is_on_record_moves_with_no_question(typed):
    typed.record("engine_change", "H-21/1", "2026-03-03", by="me", serial="CAE-200")
    event = typed.record("engine_change", "G-ABCD/1", "2026-03-03 15:00", by="me", serial="CAE-100", moved=False)
    assert (places(typed), typed.effects(event.id)) == ([("CAE-100", "G-ABCD/1"), ("CAE-200", "H-21/1")], [])


def test_the_command_warns_of_the_other_aircraft_and_lists_the_serial_numbers(typed, cli):
    run = cli("fleet", "event", "engine-change", "gabcd", "--serial", "CAE-100", "--store", typed.folder)
    assert (run.status, "H-21/1 learns a new baseline" in " ".join(run.err.split())) == (0, True)
    moved, unnamed = cli("fleet", "serials", "--store", typed.folder).out.splitlines()[1:]
    assert (moved.split()[:2], moved.split()[-1]) == (["CAE-100", "G-ABCD/1"], "H-21/1")
    assert unnamed.split() == ["not", "recorded", "H-21/1"]


def test_an_aircraft_is_known_however_it_is_spelt_and_an_engines_name_makes_none(typed):
    assert typed.record("wash", "h21/1", "2026-03-02", by="me").aircraft == typed.engine("h 21/1").engine.aircraft
    with pytest.raises(InputError, match="names an engine"):
        typed.add_reading("G-ABCD/1", "2026-03-07", {"ng": 95, "tgt (C)": 700}, by="me")
    assert {line.aircraft for line in typed.ranked()} == {"H-21", "G-ABCD"}


def test_every_kind_of_event_takes_a_bare_date_on_the_day_of_a_reading(typed):
    for kind in EventKind:
        serial = "CAE-200" if kind is EventKind.INSTALLED else None
        event = typed.record(kind, "G-ABCD/1", DAYS[1 + (not serial)], by="me", note="why", serial=serial)
        assert (event.has_hour, event.when) == (False, str(event.time.date()))
    words = ["wash", "repair", "engine change", "module change", "thermocouple change", "rebaseline", "inspection"]
    typed.add(events=pl.DataFrame({"date": DAYS[2], "aircraft": "h21", "event": words}))
    assert [event.when for event in typed.events("H-21")[1:]] == [str(DAYS[2])] * len(words)
