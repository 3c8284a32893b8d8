from dataclasses import replace

import pytest

from tests.fleet.small import FAULT, FAULTY, FLIGHTS, LEARN, before, flights, line, write
from turbotrend.api.states import states
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.fleet.db.store import ConflictError, NotFoundError
from turbotrend.sim.fleet import Fault


def test_only_a_dismissal_lifts_the_status_and_even_then_the_engine_is_not_unchanged(fleet):
    (case,) = fleet.cases()
    for verdict, details in (("acknowledged", {}), ("confirmed", {"cause": "Compressor"}), ("acknowledged", {})):
        fleet.review(case.id, verdict, by="me", **details)
        assert (line(fleet, case.engine).status, line(fleet, case.engine).unreviewed) == (case.alert.status, 0)
    assert (fleet.case(case.id).state, fleet.case(case.id).reviews[1].cause) == ("confirmed", "compressor")
    assert not fleet.review(case.id, "dismissed", by="me", why="known").active
    listed, engine = line(fleet, case.engine), fleet.engine(case.engine).engine
    assert "dismissed on" in " ".join(engine.notes) and listed.open_alerts == 0
    # The margin that the fault has cost is still gone.
    assert (listed.status, listed.headline) == (engine.margin.status, engine.headline) and engine.status == "action"
    assert not any(engine.open_places for engine in fleet.report("AC01").engines if engine.id == case.engine)
    assert fleet.review(case.id, "reopened", by="you", why="it is not").active
    assert [review.by for review in fleet.case(case.id).reviews] == ["me"] * 4 + ["you"]


def test_a_review_stays_with_its_episode_when_a_late_flight_moves_the_alert(learned, days):
    (case,) = learned.add([day[0] for day in days[LEARN:] if day is not days[FAULTY]]).raised
    learned.review(case.id, "confirmed", by="me", cause="compressor")
    assert learned.add(days[FAULTY][0]).raised == []
    (moved,) = learned.cases()
    assert (moved.id, moved.state, moved.flight) == (case.id, "confirmed", FAULTY)
    assert moved.alert.raised.time < case.alert.raised.time
    learned.rebuild()
    assert learned.cases() == [moved]


def test_a_dismissed_drift_stays_away_while_it_is_steady_and_comes_back_when_it_grows(learned, tmp_path):
    def fly(numbers, degrees):
        logs, oil = flights(2), Signal("oil_temp", 1)
        warm = [replace(logs[n], values=logs[n].values | {oil: logs[n].values[oil] + degrees}) for n in numbers]
        return learned.add(write(tmp_path, warm)).raised

    (case,) = fly(range(LEARN, 12), 6)
    learned.review(case.id, "dismissed", by="me", why="a new cooler")
    assert (fly(range(12, 16), 6), learned.cases()) == ([], [])
    fly(range(16, 19), 9.4)
    (back,) = learned.cases()
    assert (back.id, back.state, back.alert.status) == (case.id, "reopened", case.alert.status)
    assert "grown since it was dismissed, in oil temperature" in back.reviews[-1].why


def test_a_dismissed_sensor_that_goes_on_failing_comes_back(learned, tmp_path, monkeypatch):
    monkeypatch.setattr("turbotrend.fleet.records.dismissals.SENSOR_HOURS", 2.0)
    stuck = flights(2, Fault("sensor_tgt", engine=1, flight=LEARN, seconds=600, manner="stuck"), count=LEARN + 5)
    (case,) = learned.add(write(tmp_path, stuck[LEARN : LEARN + 1])).raised
    learned.review(case.id, "dismissed", by="me", why="a loose plug")
    learned.add(write(tmp_path, stuck[LEARN + 1 : LEARN + 2]))
    assert learned.cases() == []
    learned.add(write(tmp_path, stuck[LEARN + 2 : LEARN + 5]))
    assert [(each.id, each.state) for each in learned.cases()] == [(case.id, "reopened")]


def test_an_exceedance_is_closed_by_confirming_it_and_then_seeing_to_it(empty, days, tmp_path):
    (profile := tmp_path / "own.toml").write_text('extends = "turboshaft"\n[limits.ng]\nchannel = "ng"\nabove = 70')
    case = empty.add(days[0][0], profile=profile).raised[0]
    empty.record("inspection", case.engine, before(flights(1)[1]), by="me")
    assert empty.case(case.id).active
    assert list(empty.causes(case.id)) == ["engine handling", "the fuel control or governor", "sensor_ng"]
    assert not empty.review(case.id, "confirmed", by="me", cause="governor").active


def test_a_confirmed_cause_is_a_precedent_for_other_aircraft_until_it_is_taken_back(fleet, tmp_path):
    def causes():
        shown = line(fleet, second.engine).engine.alerts[0].causes
        assert shown == fleet.engine(second.engine).engine.alerts[0].causes == fleet.case(second.id).alert.causes
        return {cause.name: cause.probability for cause in shown}

    (first,) = fleet.cases()
    (second,) = fleet.add(write(tmp_path, flights(2, replace(FAULT, flight=FLIGHTS))[FLIGHTS:18])).raised
    without = causes()
    fleet.review(first.id, "confirmed", by="me", cause="bent inlet vane")
    assert causes()["bent inlet vane"] > 0.1
    fleet.review(first.id, "reopened", by="me", why="the strip showed otherwise")
    assert causes() == without


def test_reviews_and_repairs_feed_the_markov_chain(fleet, logs, tmp_path):
    (case,) = fleet.cases()
    unreviewed, alone = fleet.outlook(), states(logs, learn=LEARN).outlook
    assert (unreviewed.unconfirmed, unreviewed.summary) == (1, alone.summary)
    assert unreviewed.transitions == pytest.approx(alone.transitions)
    fleet.review(case.id, "dismissed", by="me", why="no")
    assert fleet.outlook().state_hours[3] == 0
    fleet.review(case.id, "confirmed", by="me", cause="compressor")
    fleet.record("module_change", case.engine, before(flights(1)[FLIGHTS]), by="me")
    fleet.add(write(tmp_path, flights(1)[FLIGHTS:17]))
    found, ended = fleet.outlook(hours=1), fleet.case(case.id).alert.ended
    assert (found.confirmed, found.chance.name, found.long_run_declined) == (1, "chance of a fault", None)
    assert found.state_hours[2:] == pytest.approx([1, ended.hours - case.alert.raised.hours], abs=0.01)


def test_a_confirmed_alert_is_not_its_own_precedent(fleet):
    (case,) = fleet.cases()
    confirmed = fleet.review(case.id, "confirmed", by="me", cause="bent inlet vane")
    assert not any("similar case" in caveat for caveat in confirmed.alert.caveats)


def test_a_review_of_an_alert_as_it_no_longer_is_is_refused(fleet, tmp_path):
    (opened,) = fleet.cases()
    confirmed = fleet.review(opened.id, "confirmed", by="days", cause="compressor", seen=opened.revision)
    with pytest.raises(ConflictError, match="Confirmed by days"):
        fleet.review(opened.id, "dismissed", by="nights", why="noise", seen=opened.revision)
    assert fleet.cases() == [confirmed]
    fleet.add(write(tmp_path, flights(1, replace(FAULT, size=3))[FLIGHTS:17]))
    with pytest.raises(ConflictError, match="has changed"):
        fleet.review(opened.id, "dismissed", by="nights", why="it is small", seen=confirmed.revision)


def test_a_withdrawn_alert_can_be_reviewed_though_its_aircraft_has_no_logs_left(fleet):
    (case,) = fleet.cases()
    fleet.remove_log(*(log.id for log in fleet.logs("AC01")), by="me", why="not ours")
    fleet.review(case.id, "dismissed", by="me", why="not ours")
    assert [(each.id, each.closed_as) for each in fleet.cases(state="dismissed")] == [(case.id, "withdrawn")]


def test_a_review_needs_its_who_why_and_cause(fleet):
    (case,) = fleet.cases()
    for verdict, details, message in [
        ("dismissed", {}, "reason is needed"),
        ("confirmed", {}, "cause that was found is needed"),
        ("acknowledged", {"cause": "compressor"}, "only a confirmed"),
        ("open", {}, "unknown verdict"),
    ]:
        with pytest.raises(InputError, match=message):
            fleet.review(case.id, verdict, by="me", **details)
    with pytest.raises(NotFoundError):
        fleet.review(10**30, "acknowledged", by="me")
    assert fleet.cases() == [case]


def test_an_engine_with_a_dismissed_drift_and_its_margin_says_so_first(learned, tmp_path):
    oil = Signal("oil_temp", 1)
    warm = [replace(log, values=log.values | {oil: log.values[oil] + 10}) for log in flights(2)[LEARN : LEARN + 2]]
    (case,) = learned.add(write(tmp_path, warm)).raised
    learned.review(case.id, "dismissed", by="me", why="a new cooler")
    assert "dismissed on" in line(learned, case.engine).headline == learned.engine(case.engine).engine.headline
