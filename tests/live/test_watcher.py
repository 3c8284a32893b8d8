"""A stream gives the alerts that `analyze` does: however it is written, damaged, cut or interrupted."""

import json
import random
import shutil
from dataclasses import replace

import polars as pl
import pytest

from tests.aircraft import LEARN, key, keys, with_slow_start
from turbotrend.api.analyze import analyze
from turbotrend.api.replay import replay
from turbotrend.api.watch import watch
from turbotrend.app.terminal import plain
from turbotrend.core.errors import InputError
from turbotrend.ingest.profiles import load_profile
from turbotrend.live import follower, journal
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.watcher import Watcher


@pytest.fixture(scope="module")
def model(aircraft):
    return AircraftModel.load(aircraft.model)


def run(model, lines, state=None, *, size=1000, finish=True, tell=True, **options):
    """Without `finish` it is as if killed, since nothing is saved on the way out."""
    told = []
    with Watcher(model, state, **options) as watcher:
        for first in range(0, len(lines) + size, size):
            watcher.feed(lines[first : first + size])
            if finish and first >= len(lines):
                watcher.end(finished=True)
            while tell and watcher.pending["out"]:
                told.append(watcher.pending["out"][0])
                watcher.mark_delivered("out")
            watcher.flush_state()
    return keys(told), watcher


def frame(aircraft):
    return pl.read_csv("\n".join(aircraft.lines).encode(), infer_schema_length=None)


def undated(aircraft):
    header = "time (s)," + aircraft.flights[0][0].partition(",")[2]
    return [header, *(f"{n},{row.partition(',')[2]}" for own in aircraft.flights for n, row in enumerate(own[1:]))]


def test_each_alert_comes_with_the_row_of_its_second(aircraft):
    rows = iter(aircraft.lines)
    sent = []
    found = [(live, sent[-1]) for live in watch(aircraft.model, (sent.append(row) or row for row in rows))]
    assert keys(live for live, _ in found) == aircraft.alerts
    assert all(row.startswith(str(live.alert.raised.time)) for live, row in found)
    assert {live.engine for live, _ in found} == {"AC01/1", "AC01/2"}


def test_a_frame_a_replay_and_json_messages_give_the_same(aircraft):
    assert keys(watch(aircraft.model, frame(aircraft))) == aircraft.alerts
    for form in ("csv", "json"):
        replayed = replay(aircraft.folder / "logs/AC01", skip=LEARN)
        assert keys(watch(aircraft.model, getattr(replayed, form)())) == aircraft.alerts
    with pytest.raises(InputError, match="gone through already"):
        next(replayed.csv())


def test_slow_starts_raise_the_alert_of_analyze_across_a_restart(aircraft, model, tmp_path):
    paths, lines = sorted((aircraft.folder / "logs/AC01").iterdir()), []
    for day in range(3):
        flight = pl.read_csv(paths[LEARN], try_parse_dates=True, n_rows=300)
        flight = with_slow_start(
            flight.with_columns(pl.col("time") + pl.duration(days=day), pl.col("^E. tgt.*$") + day)
        )
        flight.write_csv(tmp_path / f"{day}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        lines += (tmp_path / f"{day}.csv").read_text().splitlines()
    engines = analyze([*paths[:LEARN], *tmp_path.glob("*.csv")], aircraft="AC01", learn=LEARN).engines
    expected = [key(plain(alert))[2:] for engine in engines for alert in engine.alerts if alert.mechanical]
    told = run(model, lines[:750], tmp_path / "state", finish=False)[0] + run(model, lines, tmp_path / "state")[0]
    assert [alert[2:] for alert in told] == expected and ["start_time"] in [alert[-1] for alert in expected]


def test_json_rows_may_leave_out_values_and_shuffle_their_keys(aircraft, model):
    rows = [{name: cell for name, cell in row.items() if cell is not None} for row in frame(aircraft).to_dicts()]
    lines = [json.dumps(row, sort_keys=number % 2) for number, row in enumerate(rows)]
    lines[500:500] = ['{"time": ', "{}", '{"weather": "fine"}', "[{" * 100_000, '[{"a": 1, "b": [2]}, 3]']
    alerts, watcher = run(model, lines)
    assert alerts == aircraft.alerts
    assert watcher.follower.counts == {"watched": len(rows), "malformed": 6}


def test_files_sent_one_after_another_may_differ_in_title_units_and_separator(aircraft, model):
    first, second, third = (pl.read_csv("\n".join(own).encode(), infer_schema_length=None) for own in aircraft.flights)
    second = second.with_columns(pl.col("E2 tgt (degC)") * 1.8 + 32).rename({"E2 tgt (degC)": "ITT R (°F)"})
    names, units = zip(*((name.split(" (")[0], name.partition(" (")[2][:-1]) for name in third.columns), strict=True)
    text = "Engine log\nRate:,1\n\n" + first.write_csv() + second.write_csv(separator=";").replace(".", ",")
    text += f"Engine log\n{','.join(names)}\n{','.join(units)}\n" + third.write_csv(include_header=False)
    alerts, watcher = run(model, text.splitlines())
    assert alerts == aircraft.alerts and set(watcher.follower.counts) == {"watched"}


def test_late_repeated_and_malformed_rows_are_counted_and_change_nothing(aircraft, model):
    lines, chance = aircraft.lines, random.Random(0)
    noise = ["garbage", "\0\0x", ",,,", lines[0][:30], lines[9][:40], lines[9] + ",1,2", "2026-13-45" + lines[9][10:]]
    noise += ["2099" + lines[9][4:], "12345" + lines[9][19:], '"' + lines[9], "abc" + ",NaN" * 19]
    places = sorted(chance.sample(range(20, len(lines), 7), 3 * len(noise)), reverse=True)
    for number, place in enumerate(places):
        lines.insert(place, [lines[place - 1], lines[place - 5], noise[number // 3]][number % 3])
    for size in (1000, 7):
        alerts, watcher = run(model, lines, size=size)
        counts = {"watched": len(aircraft.lines) - 1, **dict.fromkeys(("late", "repeated", "malformed"), len(noise))}
        assert (alerts, watcher.follower.counts) == (aircraft.alerts, counts)


def test_rows_are_never_read_under_a_header_that_has_been_replaced(aircraft, model):
    header = aircraft.lines[0].replace("tgt (degC)", "ITT")
    with pytest.raises(InputError, match="new header can't be used"):
        run(model, [*aircraft.lines[:50], header, *aircraft.lines[50:60]])


@pytest.mark.parametrize("lines", [[], ["part,quantity,price", "1,2,40"], ["2026-01-01 00:00:00,1,2,3"]])
def test_a_stream_with_nothing_to_watch_is_an_error(aircraft, lines):
    with pytest.raises(InputError, match=r"no row could be used|header can't be used"):
        list(watch(aircraft.model, lines))


def test_what_is_not_checked_is_said(aircraft, model):
    rows = frame(aircraft).head(2000)
    notices = run(model, rows.drop("E1 p3 (kPa)").write_csv().splitlines())[1].take_notices()
    assert "lacks" in notices[0] and "of engine 1" in notices[0]
    elsewhere = rows.with_columns(pl.col("pressure_altitude (m)") + 15_000).write_csv().splitlines()
    assert sum("was not checked for trends" in notice for notice in run(model, elsewhere)[1].take_notices()) == 2
    sent_again = run(model, aircraft.lines[:300] + aircraft.lines[100:200], size=10)[1].take_notices()
    assert sum("were watched before" in notice for notice in sent_again) == 1


def test_a_trend_that_escalates_is_told_of_during_its_flight(aircraft, model):
    watcher = run(model, aircraft.flights[1][:-600], size=50, finish=False)[1]
    escalated = watcher.take_escalated()
    assert escalated and {(live.engine, live.alert.kind) for live in escalated} == {("AC01/2", "trend")}
    assert escalated[-1].alert.status.rank > [*watcher.follower.monitor.view.alerts.values()][-1].status.rank
    notices = []
    list(watch(aircraft.model, ["\n".join(aircraft.flights[1])], notice=notices.append))
    assert any("AC01/2 is now at" in notice for notice in notices)


def test_an_exceedance_that_escalates_is_told_of_at_once(aircraft, model, tmp_path):
    mild = 'mild = { channel = "oil_temp", above = 150, status = "watch" }'
    (tmp_path / "own.toml").write_text(f'extends = "{aircraft.folder}/profile.toml"\n[limits]\n{mild}')
    rows = frame(aircraft).head(1506)
    hotter = pl.when(pl.int_range(pl.len()).is_between(1490, 1499)).then(160).otherwise(pl.col("E1 oil_temp (degC)"))
    lines = rows.with_columns(hotter.alias("E1 oil_temp (degC)")).write_csv().splitlines()
    with Watcher(AircraftModel(**vars(model) | {"profile": load_profile(tmp_path / "own.toml")})) as watcher:
        watcher.feed(lines[:1500])
        watcher.feed(lines[1500:])
        (raised,), (grown,) = (
            [live for live in alerts if live.alert.kind == "exceedance"]
            for alerts in (watcher.pending["out"], watcher.take_escalated())
        )
    assert (raised.alert.status, grown.alert.status, grown.id) == ("watch", "immediate", raised.id)


@pytest.mark.parametrize("source", ["replays", "carries on", "carries on with no header"])
@pytest.mark.parametrize("dated", [True, False])
def test_restarts_neither_lose_nor_repeat(aircraft, model, tmp_path, monkeypatch, source, dated):
    monkeypatch.setattr(journal, "MOST_LINES", 4)
    lines, told, done = aircraft.lines if dated else undated(aircraft), [], 0
    first_of_a_flight = len(aircraft.flights[0]) + 1
    for stop in (1505, first_of_a_flight, first_of_a_flight + 1700, len(lines)):
        header = lines[:1] * (source == "carries on" and done > 0)
        sent = lines[:stop] if source == "replays" else header + lines[done:stop]
        # One run dies with its alert raised and not yet passed on, and in the middle of a line of the journal.
        told += run(model, sent, tmp_path / "state", size=500, finish=stop == len(lines), tell=stop != 1505)[0]
        with (tmp_path / "state").open("ab") as state:
            state.write(b'["rows",1,"AAA')
        done = stop
    assert [alert[2:] for alert in told] == [alert[2:] for alert in aircraft.alerts]


def test_a_finished_run_can_be_carried_on_mid_flight_or_tried_again(aircraft, model, tmp_path):
    lines, state = aircraft.lines, tmp_path / "state"
    halves = [run(model, half, state, rerun=True)[0] for half in (lines[:3800], lines[:1] + lines[3800:])]
    assert halves[0] + halves[1] == aircraft.alerts
    assert run(model, lines, state)[0] == []
    assert run(model, lines, state, rerun=True)[0] == aircraft.alerts
    assert run(model, lines, state, fresh=True)[0] == aircraft.alerts
    assert (tmp_path / "state.old").is_file()


def test_a_stream_may_change_between_csv_and_json_at_a_restart(aircraft, model, tmp_path):
    messages = [json.dumps(row) for row in frame(aircraft).to_dicts()]
    parts = aircraft.lines[:1001], messages[1000:4000], [aircraft.lines[0], *aircraft.lines[4001:], "the end"]
    runs = [run(model, part, tmp_path / "state") for part in parts]
    assert [alert for alerts, _ in runs for alert in alerts] == aircraft.alerts
    assert [watcher.follower.counts["malformed"] for _, watcher in runs] == [0, 0, 1]


def test_a_state_that_cannot_be_used_is_refused_and_left_alone(aircraft, model, tmp_path):
    state = tmp_path / "state"
    shutil.copy(aircraft.folder / "profile.toml", tmp_path)
    with Watcher(model, state), pytest.raises(InputError, match="another `watch`"):
        Watcher(model, state)
    replace(model, aircraft="AC09").save(tmp_path / "other.json")
    with pytest.raises(InputError, match="another model"):
        Watcher(AircraftModel.load(tmp_path / "other.json"), state)
    state.write_bytes(damaged := state.read_bytes().replace(b'"flights":[', b'"flights":'))
    with pytest.raises(InputError, match=r"damaged.*set it aside"):
        Watcher(model, state)
    with pytest.raises(InputError, match="left alone"):
        Watcher(model, tmp_path / "profile.toml", fresh=True)
    assert state.read_bytes() == damaged


def test_old_flights_are_thinned_without_changing_an_alert(aircraft, model, monkeypatch):
    monkeypatch.setattr(follower, "FULL_FLIGHTS", 1)
    alerts, watcher = run(model, aircraft.lines)
    assert alerts == aircraft.alerts
    assert [bool(flight.engines[1].regimes) for flight in watcher.follower.monitor.view.flights[-4:]] == [0, 0, 1, 1]


def test_a_lone_reading_raises_its_alert_when_the_source_ends(aircraft, model):
    hot = next(row for row in aircraft.lines if row.split(",")[7] == "175.0")
    assert (0, "1", "exceedance") in [alert[2:5] for alert in run(model, [aircraft.lines[0], hot])[0]]
