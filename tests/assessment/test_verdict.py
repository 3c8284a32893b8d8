"""One verdict: its status, its figures and its sentences agree, and hold still when the engine does."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from tests.monitor.aircraft import PROFILE, altered, only
from tests.monitor.years import LEARN, engines_of, shifted, step, typed_readings, watched, watching, year
from turbotrend.app import wording
from turbotrend.app.pages.engine import EngineView
from turbotrend.assessment.brief import brief
from turbotrend.assessment.examination import examine
from turbotrend.assessment.margins import wear_of
from turbotrend.assessment.results import rank
from turbotrend.assessment.reviews import AlertOnRecord, Dismissal
from turbotrend.assessment.standing import open_alerts, standing, verdict
from turbotrend.assessment.unreviewed import unreviewed
from turbotrend.core.findings import Alert, Confirmation, Kind, Moment, Status
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.sim.faults import Fault

ONSET = LEARN + 3


def sound():
    return year(LEARN + 9, wear=0.0).logs


def with_probe(offset, logs=None):
    logs = logs or sound()
    return shifted(logs, "tgt", 1, offset * step(logs, ONSET))


def leaking(size):
    return year(LEARN + 9, wear=0.0, faults=(Fault("bleed_leak", 1, ONSET, size=size),)).logs


def coarse(rise, seed):
    """Daily readings off a gauge that is read to 10 °C."""
    logs = typed_readings(80, engines=1, seed=seed)
    logs = shifted(logs, "tgt", 1, rise * step(logs, 40))
    return [altered(log, "tgt", 1, lambda values, _: values.round(-1)) for log in logs]


@pytest.mark.parametrize("seed", range(3))
def test_a_coarse_gauge_alarms_no_sound_engine_and_a_steady_rise_does_not_flap(seed):
    def statuses(rise):
        monitors = enumerate(watching(coarse(rise, seed), learn=30))
        return [engines_of(monitor)[0].status for day, monitor in monitors if day >= 45]

    assert set(statuses(0)) == {"normal"}
    risen = statuses(22)
    assert set(risen) <= {"action", "immediate"}
    assert sum(one is not other for one, other in pairwise(risen)) <= 2


def test_a_status_is_kept_just_under_its_size_and_left_well_under_it_in_a_stream_too():
    logs = year(LEARN + 18, wear=0.0).logs
    rises = 23 * step(logs, ONSET) - 5 * step(logs, ONSET + 5) - 7 * step(logs, ONSET + 10)
    told = [
        (engines_of(monitor)[0].status, [alert.status for alert in open_alerts(monitor.view, PROFILE).values()])
        for flight, monitor in enumerate(watching(shifted(logs, "tgt", 1, rises)))
        if flight in (ONSET + 4, ONSET + 9, ONSET + 14)
    ]
    assert told == [("action", ["action"]), ("action", ["action"]), ("watch", ["watch"])]


def test_a_used_up_margin_has_one_instruction_and_no_time_left():
    engine = engines_of(watched(leaking(2.0)))[0]
    assert engine.margin.margin < 0
    assert (engine.status, engine.alerts[0].status, engine.deadline) == ("immediate", "immediate", None)
    assert engine.instruction.startswith("Before the next flight: ")
    assert "used up" in engine.headline
    assert not any(each.hours for each in engine.forecasts.values())


def test_with_no_power_recorded_the_alerts_rise_and_the_margins_are_one_figure():
    logs = [only(log, lambda signal: signal.channel != "torque") for log in leaking(1.0)]
    engine = engines_of(watched(logs))[0]
    assert engine.margin.deviation == pytest.approx(engine.alerts[0].shifts["tgt"] + engine.wear.tgt_at_power, abs=0.11)


def test_a_probe_that_reads_low_gives_no_margin_and_no_time_to_a_limit():
    engine = engines_of(watched(with_probe(-25)))[0]
    assert (engine.margin.basis, engine.deadline, engine.forecasts["tgt"].hours) == ("estimated", None, None)
    assert engine.margin.margin == pytest.approx(30, abs=3)
    assert "estimate" in engine.headline


def test_a_stuck_probe_leaves_the_margin_unknown_if_a_fault_is_open_or_nothing_can_stand_in():
    def stuck(logs):
        return [*logs[:-2], *(altered(log, "tgt", 1, lambda values, _: 0 * values + 600) for log in logs[-2:])]

    few = [only(log, lambda signal: signal.channel in ("ng", "tgt", "oat", "pressure_altitude")) for log in sound()]
    estimated, *unknown = (engines_of(watched(stuck(logs)))[0] for logs in (sound(), few, leaking(0.4)))
    assert (estimated.margin.basis, estimated.margin.margin) == ("estimated", pytest.approx(30, abs=3))
    for engine in unknown:
        assert engine.margin is None
        assert any(gap.startswith("The margin") for gap in engine.not_checked)


def test_a_hot_reading_is_taken_as_true_until_its_probe_is_confirmed_at_fault():
    view = watched(with_probe(25)).view
    found = Confirmation("sensor_tgt", "A. N.", datetime(2026, 5, 1))
    before, after = (examine(1, view.alerts_now(), view, PROFILE, known) for known in ({}, {0: found}))
    assert (before.margin.basis, before.margin.margin) == ("suspect", pytest.approx(5, abs=3))
    assert (after.margin.basis, after.margin.margin) == ("estimated", pytest.approx(30, abs=3))
    engine = verdict("AC", after, [AlertOnRecord(after.alerts[0], 1, confirmed=found)], PROFILE)
    assert "Found: a drifting gas temperature sensor, by A. N. on 2026-05-01." in engine.headline


@pytest.mark.parametrize(
    ("hotter", "flights_since", "status"), [(100, 0, "immediate"), (100, 2, "watch"), (0, 0, "normal")]
)
def test_a_hot_typed_check_beside_recordings_stands_until_it_is_repeated(hotter, flights_since, status):
    logs = sound()
    before, after = logs[: len(logs) - flights_since], logs[len(logs) - flights_since :]
    last, row = before[-1], len(before[-1].seconds) // 2
    values = {signal: column[row : row + 1] + hotter * (signal == ("tgt", 1)) for signal, column in last.values.items()}
    check = Log("typed", np.zeros(1), values, last.start + timedelta(hours=2))
    engine, sibling = engines_of(watched([*before, check, *after]))
    assert (engine.status, sibling.status) == (status, "normal")
    assert not hotter or "repeat the power check" in engine.instruction


def test_an_old_exceedance_keeps_its_status_but_not_the_headline_or_the_first_place():
    view = watched(leaking(0.5)).view
    long_ago = Moment("old", 0, 0, view.latest_flight.log_start - timedelta(days=90))
    old = Alert(1, Kind.EXCEEDANCE, ["tgt"], long_ago, long_ago, "Too hot.", Status.IMMEDIATE, checks=["Look it up."])
    found = examine(1, view.alerts_now(), view, PROFILE)
    engine = verdict("AC", found, [AlertOnRecord(old), AlertOnRecord(found.alerts[0])], PROFILE)
    assert (engine.status, engine.instruction) == ("immediate", "Before the next flight: look it up.")
    assert engine.headline.startswith("Drifting since")
    assert f"an exceedance at {long_ago.time:%Y-%m-%d}" in engine.headline
    live = replace(engines_of(watched(leaking(2.0)))[0], aircraft="ZZ")
    assert [each.aircraft for each in rank([engine, live])] == ["ZZ", "AC"]


def test_the_brief_tells_what_is_new_worse_better_or_overdue():
    logs = year(LEARN + 18, wear=0.0).logs
    logs = shifted(logs, "tgt", 1, 12 * step(logs, ONSET, ONSET + 10) + 12 * step(logs, ONSET + 5, ONSET + 10))

    def told(flights, since, days_later=0):
        today = logs[flights - 1].start + timedelta(days=days_later)
        engines = standing("AC", watched(logs[:flights]).view, PROFILE, today)
        return [line.words for line in brief(engines, logs[since].start)]

    drift = "a drift in gas temperature on engine 1"
    assert told(ONSET + 4, ONSET) == [f"New: {drift} (watch)."]
    assert told(ONSET + 5, ONSET + 4) == []
    assert told(ONSET + 10, ONSET + 5) == [f"Worse: {drift} (now action)."]
    assert told(len(logs), ONSET + 10) == [f"Better: {drift} has ended."]
    assert told(ONSET, ONSET, days_later=40) == ["Overdue: no usable data for over 30 days."]


def test_a_typed_table_shows_its_own_meter_and_no_hour_that_nobody_typed():
    logs = typed_readings(45, engines=1)
    logs = shifted(shifted(logs, "engine_hours", 1, -1000 * step(logs, 35)), "tgt", 1, 45 * step(logs, 40))
    (engine,) = engines_of(watched(logs, learn=30))
    assert (wording.running_time(engine), wording.hours_name(engine)) == ("244.0 h", "hours at this position")
    assert re.match(r"Drifting since 2026-04-1\d\. ", engine.headline)


def test_the_wear_chart_marks_the_present_rise_at_its_last_reading_after_a_change_of_meter():
    logs = typed_readings(45, engines=1)
    (engine,) = engines_of(watched(shifted(logs, "engine_hours", 1, -1000 * step(logs, 35)), learn=30))
    layout = EngineView(engine, link="").wear_chart["layout"]
    (now,) = (note["x"] for note in layout["annotations"] if note["text"].startswith("now "))
    first, last = layout["xaxis"]["range"]
    assert engine.hours < first < now < last and now == engine.position_hours


def test_a_small_drift_on_top_of_wear_says_what_makes_its_status():
    view = watched(shifted(sound(), "oil_temp", 1, 7 * step(sound(), ONSET))).view
    assert standing("AC", view, PROFILE)[0].status == "watch"
    deviations = view.flights[-1].engines[1].deviations
    deviations["oil_temp"] = replace(deviations["oil_temp"], wear=5.0)
    engine = standing("AC", view, PROFILE)[0]
    assert engine.status == "action"
    headline = " ".join(engine.headline.split())
    assert "Oil temperature is up 7 °C" in headline
    assert "With its wear, oil temperature is up 12 °C at equal speed, and 10 °C calls for a check." in headline


def test_a_dismissed_drift_and_its_time_left_stay_in_the_headline_beside_any_other_alert():
    logs = year(LEARN + 18, wear=0.0).logs
    view = watched(shifted(logs, "oil_temp", 1, np.maximum(np.arange(len(logs)) - ONSET, 0.0))).view
    found = examine(1, view.alerts_now(), view, PROFILE)
    hours = standing("AC", view, PROFILE)[0].deadline.forecast.hours
    drift = found.alerts[0]
    dismissed = AlertOnRecord(drift, 1, counts=False, dismissed=Dismissal("Bo", datetime(2026, 5, 1)), goes_on=True)
    stuck = Alert(1, Kind.SENSOR, ["fuel_flow"], drift.raised, drift.raised, "It is stuck.", Status.WATCH)
    for record in [dismissed], [dismissed, AlertOnRecord(stuck)]:
        headline = " ".join(verdict("AC", found, record, PROFILE).headline.split())
        assert "A drift that Bo dismissed on 2026-05-01 goes on." in headline
        assert f"its limit, oil temperature up 20 °C at equal speed, in about {wording.hours(hours)}." in headline
    past = replace(dismissed, alert=replace(drift, status=Status.IMMEDIATE))
    assert "goes on. It has reached a limit. Its alert" in verdict("AC", found, [past], PROFILE).headline


def test_confirmed_wear_is_planned_for_and_a_confirmed_fault_is_mended():
    moment, found = Moment("log", 0, 0, None), Confirmation("compressor", "Bo", datetime(2026, 5, 1))
    alerts = (Alert(1, kind, ["tgt"], moment, moment, "") for kind in (Kind.WEAR, Kind.TREND))
    assert [AlertOnRecord(alert, confirmed=found).as_reviewed.checks[0].split()[0] for alert in alerts] == [
        "Plan",
        "Mend",
    ]


def test_wear_is_rounded_once_as_its_alert_rounds_it():
    power = watched(sound()).view.wear(1)
    power = replace(power, worn_tgt=replace(power.worn_tgt, value=19.254))
    assert f"{wear_of(power, [], has_hours=True).tgt_at_power:.1f}" == "19.3"


def test_the_brief_names_what_is_still_open_by_a_channel_that_has_moved():
    engine = engines_of(watched(with_probe(-25)))[0]
    raised_by_oil = replace(engine, alerts=[replace(engine.alerts[0], channels=["oil_temp"])])
    for each in engine, raised_by_oil:
        (line,) = brief([each], datetime.max)
        assert line.words == "Open: a drift in gas temperature on engine 1 (action)."


@pytest.mark.parametrize(
    ("days", "kind", "position", "status"),
    [
        (5, EventKind.INSPECTION, 1, "immediate"),
        (5, EventKind.ENGINE_CHANGE, 1, None),
        (90, EventKind.WASH, 1, "watch"),
        (90, EventKind.INSPECTION, 2, "watch"),
        (90, EventKind.INSPECTION, 1, None),
    ],
)
def test_with_nobody_to_review_it_an_exceedance_counts_by_its_age_and_the_work_since(days, kind, position, status):
    raised = Moment("then", 0, 0, datetime(2026, 3, 1))
    alert = Alert(1, Kind.EXCEEDANCE, ["tgt"], raised, raised, "Too hot.", Status.IMMEDIATE)
    before, since = (Maintenance(datetime(2026, *day), "AC", position, kind, None, "") for day in ((2, 9), (3, 2)))
    last_flown = raised.time + timedelta(days=days)
    record = unreviewed(alert, [before, since], last_flown, PROFILE)
    assert (record.alert.status if record.counts else None) == status
    assert unreviewed(alert, [before], last_flown, PROFILE).counts
