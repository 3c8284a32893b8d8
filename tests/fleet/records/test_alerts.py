"""An alert on record never changes unseen, and a newer analysis does not change it at all."""

import json
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from tests.fleet import analyses
from tests.fleet.small import FAULT, FAULTY, FLIGHTS, LEARN, before, flights, line, write
from turbotrend.app.web.server import dashboard
from turbotrend.sim.fleet import Fault


def said(fleet, case):
    return " ".join(note.text for note in fleet.case(case.id).notes)


def assert_stands(fleet, case):
    """As it was, in every place that shows it, and a further rebuild has nothing to add."""
    assert replace(fleet.case(case.id), notes=[]) == replace(case, notes=[])
    file, listed = fleet.engine(case.engine), line(fleet, case.engine)
    assert [each.alert for each in file.cases] == file.engine.alerts == listed.engine.alerts == [case.alert]
    assert file.engine.status == listed.status
    assert listed.status.rank >= case.alert.status.rank
    assert fleet.rebuild() == []


@pytest.fixture
def confirmed(fleet):
    return fleet.review(fleet.cases()[0].id, "confirmed", by="me", cause="compressor")


@pytest.fixture
def held(fleet, confirmed, monkeypatch):
    """The alert, after an upgrade to an analysis that does not raise it."""
    analyses.blind(monkeypatch)
    fleet.rebuild()
    return confirmed


@pytest.mark.parametrize(
    ("seen", "note"),
    [
        (flights(1), "does not raise it. It stays open"),
        (flights(1, replace(FAULT, flight=FAULTY - 1)), "raises it at"),
        (flights(1, replace(FAULT, flight=FAULTY + 1)), "raises it at"),
        (flights(1, replace(FAULT, cause="gas_generator_turbine")), "as its likeliest cause, not"),
    ],
)
def test_a_newer_analysis_that_disagrees_only_adds_a_note(fleet, confirmed, monkeypatch, seen, note):
    analyses.seeing_flights(monkeypatch, seen)
    (made,) = fleet.rebuild()
    assert (made.alert, note in made.text, len(fleet.cases(everything=True))) == (confirmed.id, True, 1)
    assert_stands(fleet, confirmed)


def test_one_that_ends_it_does_not_close_it_and_later_sound_flights_do(empty, tmp_path, monkeypatch):
    faulty, sound = flights(1, FAULT), flights(1)
    (case,) = empty.add(write(tmp_path, faulty[:20]), learn=LEARN).raised
    analyses.seeing_flights(monkeypatch, sound[FAULTY + 1 :])
    empty.rebuild()
    assert "Newer analysis ends it at" in said(empty, case)
    assert_stands(empty, case)
    empty.add(write(tmp_path, sound[20:22]))
    assert empty.case(case.id).active
    empty.add(write(tmp_path, sound[22:23]))
    assert (empty.cases(), line(empty, case.engine).status) == ([], "normal")
    assert "back at the baseline" in said(empty, case)


def test_one_that_raises_it_on_the_other_engine_makes_that_a_new_alert(fleet, confirmed, monkeypatch):
    analyses.sides_swapped(monkeypatch)
    fleet.rebuild()
    old, new = fleet.cases()
    assert (old.id, new.id, new.engine, new.state) == (confirmed.id, confirmed.id + 1, "AC01/1", "open")
    assert f"raises alert {new.id} on engine 1" in said(fleet, old)
    assert "flights that were already stored" in said(fleet, new)
    assert_stands(fleet, confirmed)


def test_one_that_cuts_it_in_two_does_not_double_it(empty, tmp_path, monkeypatch):
    (case,) = empty.add(write(tmp_path, flights(1, FAULT)), learn=LEARN).raised
    analyses.seeing_flights(monkeypatch, flights(1)[FAULTY + 1 : 22])
    empty.rebuild()
    assert [each.id for each in empty.cases(everything=True)] == [case.id]
    assert_stands(empty, case)


def test_a_held_alert_outlasts_flights_in_which_the_fault_goes_on(fleet, held, tmp_path):
    fleet.add(write(tmp_path, flights(1, FAULT)[FLIGHTS:20]))
    assert_stands(fleet, held)
    listed = line(fleet, held.engine)
    assert (listed.unreviewed, held.alert.summary in listed.headline) == (1, True)
    assert any("newer analysis" in note for note in listed.engine.notes)
    fleet.review(held.id, "acknowledged", by="me")
    assert line(fleet, held.engine).unreviewed == 0
    assert not fleet.review(held.id, "dismissed", by="me", why="the new analysis is right").active


@pytest.mark.parametrize("kind", ["repair", "engine_change"])
def test_work_on_its_engine_ends_a_held_alert_until_that_is_undone(fleet, held, kind):
    fleet.record(kind, "AC01/1", before(flights(1)[FLIGHTS]), by="me")
    assert fleet.case(held.id).active
    event = fleet.record(kind, held.engine, before(flights(1)[FLIGHTS]), by="me")
    assert (fleet.cases(), f"After event {event.id}" in said(fleet, held)) == ([], True)
    fleet.undo(event.id, by="me", why="a slip")
    assert_stands(fleet, held)


def test_a_repair_that_did_not_cure_it_does_not_end_it_at_an_upgrade(fleet, confirmed, monkeypatch):
    fleet.record("repair", confirmed.engine, before(flights(1)[FAULTY + 1]), by="me")
    confirmed = fleet.case(confirmed.id)  # the monitor is told of the repair, so its figures may differ
    assert confirmed.active
    analyses.blind(monkeypatch)
    fleet.rebuild()
    fleet.record("inspection", confirmed.engine, by="me")
    assert_stands(fleet, confirmed)


def test_a_held_alert_is_not_doubled_when_the_newer_analysis_comes_to_see_it(fleet, confirmed, tmp_path, monkeypatch):
    analyses.seeing_flights(monkeypatch, flights(1)[:FLIGHTS])
    fleet.rebuild()
    assert fleet.add(write(tmp_path, flights(1, FAULT)[FLIGHTS:17])).raised == []
    (case,) = fleet.cases(everything=True)
    assert (case.alert.raised, case.flight, case.state) == (confirmed.alert.raised, FAULTY, "confirmed")
    assert "the newer analysis raises it too" in said(fleet, case)
    assert fleet.rebuild() == []


def test_another_fault_beside_a_held_alert_is_a_new_alert(fleet, confirmed, tmp_path, monkeypatch):
    analyses.seeing_flights(monkeypatch, flights(1)[:FLIGHTS])
    fleet.rebuild()
    other = Fault("gas_generator_turbine", engine=2, flight=FLIGHTS + 1, seconds=600, size=1.5)
    (new,) = fleet.add(write(tmp_path, flights(1, other)[FLIGHTS:17])).raised
    assert new.id != confirmed.id


def test_an_upgrade_reopens_no_dismissed_alert_and_a_review_rewords_none(fleet, monkeypatch):
    dismissed = fleet.review(fleet.cases()[0].id, "dismissed", by="me", why="known")
    analyses.seeing_flights(monkeypatch, flights(1, replace(FAULT, size=3.0)))
    fleet.rebuild()
    assert replace(fleet.case(dismissed.id), notes=[]) == dismissed
    assert fleet.review(dismissed.id, "reopened", by="me", why="it is not").alert == dismissed.alert


def test_when_new_flights_reword_it_the_older_words_stay_in_a_note(fleet, confirmed, tmp_path, monkeypatch):
    analyses.seeing_flights(monkeypatch, flights(1, replace(FAULT, flight=FAULTY - 1, size=3.0)))
    fleet.rebuild()
    fleet.add(write(tmp_path, flights(1, FAULT)[FLIGHTS : FLIGHTS + 1]))
    now = fleet.case(confirmed.id).alert
    assert (now.raised, now.summary != confirmed.alert.summary) == (confirmed.alert.raised, True)
    assert f"It said: {confirmed.alert.summary}" in said(fleet, confirmed)


def test_a_users_change_to_the_past_alters_it_with_a_note_that_says_why(fleet, days):
    (case,) = fleet.cases()
    faulty = [log.id for log in fleet.logs("AC01") if log.place >= FAULTY]
    fleet.remove_log(faulty.pop(), by="me", why="a bench run")
    fleet.remove_log(*faulty, by="me", why="bench runs")
    (withdrawn,) = fleet.cases(everything=True)
    assert (withdrawn.id, withdrawn.flight, withdrawn.active) == (case.id, None, False)
    assert fleet.add([day[0] for day in days[FAULTY:]]).raised == []
    assert replace(fleet.case(case.id), notes=[]) == case
    moved, gone, back = (note.text for note in fleet.case(case.id).notes)
    assert f"was removed, it is raised at {flights(1)[FAULTY + 1].start:%Y-%m-%d}" in moved
    assert gone == "After 3 logs were removed, it is no longer raised, and is withdrawn."
    assert back.startswith("After logs were added, it is raised again")


def test_its_notes_are_shown_with_it(fleet, held, cli):
    (note,) = fleet.case(held.id).notes
    assert f"{note.time:%Y-%m-%d %H:%M}  {note.text}" in cli("fleet", "alerts", "--store", fleet.folder).out
    (listed,) = json.loads(cli("fleet", "alerts", "--json", "--store", fleet.folder).out)["alerts"]
    assert [(each["time"], each["text"]) for each in listed["notes"]] == [(note.time.isoformat(), note.text)]
    assert f"{note.time:%Y-%m-%d}: {note.text}" in fleet.export("alerts")
    browser = TestClient(dashboard(fleet), base_url="http://localhost:8000")  # in this process: no socket is opened
    for page in ("/alerts", f"/alerts/{held.id}", "/engine?id=AC01/2"):
        assert f"{note.time:%Y-%m-%d %H:%M}:</strong> {note.text}" in browser.get(page).text
