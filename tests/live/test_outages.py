"""Wild clocks, bad lines, lost rows and damaged states: the watch goes on, or says that it does not."""

# ruff: noqa: F811 - the imported fixture is named again by each test that takes it
import errno
import json
import os
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain

import pytest

from tests.aircraft import keys
from tests.live.test_order import flights_of
from tests.live.test_watcher import frame, model, run  # noqa: F401
from turbotrend.core.errors import InputError
from turbotrend.live import journal
from turbotrend.live.watcher import Watcher
from turbotrend.monitor.monitor import Monitor

BAD_MESSAGES = [
    b"E1 ng (%),E1 tgt (degC),E1 oil_temp (degC)\n90,700,80\n91,701,80",
    b"time,E1 ng (%),E1 ITT\n2026-01-01 00:00:00,90,700",
    b"time,E1 ng (%),E1 tgt (degC)\n03/04/2026 10:00:00,90,700",
    b"time,engine,ng (%)\n0,1,90",
    b"t,E1 ng (%),E1 tgt (degC)\n5,90,700",
    b"part,quantity,price\n1,2,40",
    b'{"E1 ng (%)": 90, "E1 tgt (degC)": 700}',
    b'{"time": "soon", "date": "today", "E1 ng (%)": 90}',
    b'{"time": 1e400, "E1 ng (%)": 1e400}',
    b'{"time": "2026-01-01 00:00:00", "tail": "N999ZZ", "E1 ng (%)": 90}',
    b'{"time": "2036-01-01 00:00:00", "E1 ng (%)": 90}',
    b"[" * 5000,
    bytes(range(256)),
    b"",
]


def restamped(rows, years=0, start=None, **later):
    """The same rows by a wrong clock."""
    times = [datetime.fromisoformat(row[:19]) for row in rows]
    error = start - times[0] if start else timedelta(days=365 * years) + timedelta(**later)
    return [f"{time + error:%Y-%m-%d %H:%M:%S}{row[19:]}" for time, row in zip(times, rows, strict=True)]


def said(watcher):
    return "\n".join(watcher.take_notices())


def without_dates(alerts):
    return [alert[2:] for alert in alerts]


def test_a_few_wild_rows_change_nothing(aircraft, model):
    lines = aircraft.lines
    errors = [(40, {"years": 10}), (2, {"years": 10}), (8, {"hours": 1}), (5, {"minutes": 4}), (40, {"years": -26})]
    for number, (count, error) in enumerate(errors):
        place = 3000 - 500 * number
        lines[place:place] = restamped(lines[place : place + count], **error)
    alerts, watcher = run(model, lines, size=300)
    assert alerts == aircraft.alerts and watcher.follower.counts["watched"] == len(aircraft.lines) - 1


RESET = {"start": datetime(2000, 1, 1)}


@pytest.mark.parametrize(
    "errors", [[{"years": 10}, {}, {}], [{}, RESET, {}], [RESET] * 3, [{"days": 9}, {}, {"days": -30}]], ids=str
)
def test_whole_flights_by_a_wrong_clock_are_watched_once_across_restarts(aircraft, model, tmp_path, errors):
    flights = [restamped(own[1:], **error) for own, error in zip(aircraft.flights, errors, strict=True)]
    lines, told, watched, notices = [aircraft.lines[0], *chain(*flights)], [], 0, ""
    for stop in (len(flights[0]) + 25, len(lines)):  # the first is killed while rows wait; all are then sent again
        alerts, watcher = run(model, lines[:stop], tmp_path / "state", finish=stop == len(lines))
        told, watched, notices = told + alerts, watched + watcher.follower.counts["watched"], notices + said(watcher)
    assert without_dates(told) == without_dates(aircraft.alerts) and watched == len(lines) - 1
    assert "The clock has jumped back" in notices and not watcher.tally.was_blind
    assert len({flight.log for flight in watcher.follower.monitor.view.flights[-3:]}) == 3


def test_a_clock_set_back_in_flight_loses_no_row(aircraft, model):
    lines = aircraft.lines[:1300] + restamped(aircraft.lines[1300:1600], minutes=-10)
    alerts, watcher = run(model, lines, size=50)
    assert watcher.follower.counts == {"watched": 1599} and [alert[4] for alert in alerts] == ["exceedance"]


def test_a_state_that_the_last_release_left_blind_recovers(aircraft, model, tmp_path):
    state, first = tmp_path / "state", aircraft.flights[0]
    told = run(model, first + restamped(first[-2:], years=10), state)[0]
    snapshot, monitor = state.read_text().splitlines()
    snapshot = json.loads(snapshot) | {"version": 1}
    order = snapshot["place"]["order"]
    snapshot["place"]["order"] = {name: order[name] for name in ("first", "last", "dated", "ended")} | {"held": None}
    state.write_text(f"{json.dumps(snapshot)}\n{monitor}\n")
    alerts, watcher = run(model, aircraft.lines, state)
    assert without_dates(told + alerts) == without_dates(aircraft.alerts)
    assert watcher.follower.counts["repeated"] == len(first) - 1 and watcher.snapshot.host_session


def test_a_recorder_that_is_reset_again_long_after_is_watched_again():
    times = [
        start + second for start in (1e9, 0, *(1e9 + 1e5 * day for day in range(1, 14)), 0) for second in range(99)
    ]
    flights, counts = flights_of(times, values=range(len(times)))
    assert (len(flights), counts) == (16, {})


@pytest.mark.parametrize("form", ["csv", "json"])
def test_no_line_stops_an_endless_source_or_spoils_its_header(aircraft, model, form):
    rows = aircraft.lines[1:1510] if form == "csv" else list(map(json.dumps, frame(aircraft).head(1509).to_dicts()))
    with Watcher(model, endless=True) as watcher:
        watcher.feed(aircraft.lines[: form == "csv"] + rows[:100])
        for number, message in enumerate(BAD_MESSAGES, start=1):
            watcher.feed(message.decode(errors="replace").split("\n") + rows[100 * number : 100 * number + 100])
        watcher.feed([aircraft.lines[0].replace("time", "engine"), aircraft.lines[1], *rows[100 * number + 100 :]])
    assert keys(watcher.pending["out"]) == aircraft.alerts[:1]
    assert watcher.tally.checked >= len(rows) - 2


def test_rows_under_a_header_that_cannot_be_used_never_go_under_the_one_before(aircraft, model, tmp_path):
    lines, state = aircraft.lines, tmp_path / "state"
    changed = [*lines[:50], lines[0].replace("tgt (degC)", "ITT"), *lines[50:150]]
    first = run(model, changed, state, size=10, finish=False, endless=True)[1]
    second = run(model, [*lines[150:200], lines[0], *lines[200:300]], state, endless=True)[1]
    assert "NOTHING IS BEING CHECKED" in said(first)
    assert (first.tally.checked, second.tally.checked) == (49, 100)


def test_rows_that_the_monitor_fails_on_cost_only_themselves(aircraft, model, tmp_path, monkeypatch):
    feed = Monitor.feed_table

    def fail_at_700(monitor, header, seconds, values):
        raised = feed(monitor, header, seconds, values)
        assert not (header.start and 700 in seconds)
        return raised

    monkeypatch.setattr(Monitor, "feed_table", fail_at_700)
    alerts, watcher = run(model, aircraft.lines[:1510], tmp_path / "state", size=50)
    assert alerts == aircraft.alerts[:1] and "ROWS WERE NOT CHECKED" in said(watcher) and watcher.has_failed


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda row, first: first[:19] + row[19:] + ",AC01", "the same time"),
        (lambda row, first: row + ",N999ZZ", "another aircraft"),
        (lambda row, first: row[:19] + "," * row.count(",") + ",AC01", "no engine's speed"),
        (lambda row, first: row[:60], "can't be read"),
    ],
)
def test_each_way_of_watching_nothing_is_named(aircraft, model, spoil, cause):
    header, *rows = aircraft.lines[:400]
    lines = [f"{header},tail", *(f"{row},AC01" for row in rows[:99]), *(spoil(row, rows[98]) for row in rows[99:299])]
    watcher = run(model, lines + [f"{row},AC01" for row in rows[299:]], size=20)[1]
    notices = watcher.take_notices()
    [loud] = [notice for notice in notices if "NOTHING IS BEING CHECKED" in notice]
    assert cause in loud and "Rows can be checked again." in notices
    assert watcher.tally.refused_many(watcher.follower.counts)


def test_a_clock_that_stops_is_named_though_its_rows_come_together_with_good_ones(aircraft, model):
    lines = aircraft.lines[:300] + [aircraft.lines[299][:19] + row[19:] for row in aircraft.lines[300:600]]
    watcher = run(model, lines, size=len(lines))[1]
    assert "they all have the same time" in said(watcher) and watcher.tally.refused_many(watcher.follower.counts)
    assert watcher.follower.counts == {"watched": 299, "repeated": 300}


def test_missing_rows_are_reported_wherever_they_were(aircraft, model):
    lines = aircraft.lines
    watcher = run(model, lines[:1] + lines[700:800] + lines[805:900] + lines[1000:1200])[1]
    assert (watcher.follower.gaps.count, watcher.follower.gaps.seconds) == (2, 6 + 101)
    assert "begin and end with an engine at power" in said(watcher)
    assert said(run(model, lines[:1] + aircraft.flights[0][1::5])[1]) == ""


def test_what_an_outlet_has_not_taken_outlives_restarts_and_a_new_model(aircraft, model, tmp_path):
    state, both = tmp_path / "state", ["out", "mqtt"]
    with Watcher(model, state, both) as watcher:
        for first in range(0, len(aircraft.flights[1]) - 600, 100):
            watcher.feed(aircraft.flights[1][first : first + 100])
        watcher.mark_delivered("out")
        rises = watcher.take_escalated()
    assert rises
    for outlets, new in ((both, model), (["out"], model), (both, replace(model, fingerprint="new"))):
        with Watcher(new, state, outlets, rerun=True) as watcher:
            assert watcher.snapshot.undelivered("out") == 0 and keys(watcher.pending["mqtt"]) == keys(rises[:1])
            assert [live.alert.status for live in watcher.escalated["mqtt"]] == [live.alert.status for live in rises]


def test_a_damaged_state_is_named_and_no_good_copy_is_replaced(aircraft, model, tmp_path):
    state = tmp_path / "state"
    run(model, aircraft.lines[:300], state, size=100, finish=False)
    good = state.read_bytes()
    run(model, [], state, fresh=True)
    for damaged in (b"", good[:9], good[:300], good[: good.index(b"\n") + 99], bytes(len(good))):
        state.write_bytes(damaged)
        with pytest.raises(InputError, match=r"state can't be carried on from: it is damaged.*good copy.*set it aside"):
            Watcher(model, state)
        assert state.read_bytes() == damaged
    Watcher(model, state, fresh=True).close()
    assert (tmp_path / "state.old").read_bytes() == good
    Watcher(model, state, fresh=True).close()
    assert (tmp_path / "state.old.1").read_bytes() == good
    state.write_bytes(good[:-99])
    assert "is cut short" in said(run(model, [], state)[1])
    state.unlink()
    assert "has gone" in said(run(model, [], state)[1])


def test_a_full_disk_stops_only_the_saving(aircraft, model, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(journal, "RETRY_S", 0)
    with Watcher(model, tmp_path / "state") as watcher:
        with monkeypatch.context() as disk:
            disk.setattr(journal, "replace_file", full)
            watcher.feed(aircraft.lines[:1510])
            assert "CAN'T BE SAVED" in said(watcher) and watcher.is_unsaved
        watcher.flush_state()
    assert run(model, [], tmp_path / "state")[0] == aircraft.alerts[:1]
