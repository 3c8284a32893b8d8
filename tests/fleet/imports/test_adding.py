import os
import shutil
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.fleet.small import FAULT, FAULTY, FLIGHTS, LEARN, findings, flights, line, write
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.api.simulate import table_of
from turbotrend.core.errors import InputError
from turbotrend.fleet.cache import replay
from turbotrend.fleet.db.digests import Digests
from turbotrend.sim.fleet import Fault, simulate_aircraft


def outcomes(added):
    return [file.outcome for file in added.files]


@pytest.fixture
def reads(monkeypatch):
    """The stored logs that a monitor is given."""
    names, take = [], Digests.take
    monkeypatch.setattr(Digests, "take", lambda *given: names.append(given[1]) or take(*given))
    return names


def test_added_at_once_it_gives_what_analyze_gives(fleet, expected):
    assert findings(fleet.status().engines) == expected
    assert [(each.id, each.open_alerts) for each in fleet.ranked()][:2] == [("AC01/2", 1), ("AC01/1", 0)]


def test_file_by_file_it_gives_the_same_and_tells_of_the_alert_once(empty, days, expected):
    raised = [case for day in days for path in day for case in empty.add(path, learn=LEARN).raised]
    assert findings(empty.status().engines) == expected
    assert [case.alert.raised for case in raised] == [alert.raised for alert in expected["AC01/2"][0]]


def test_watched_flights_may_come_in_any_order(learned, days, expected, monkeypatch):
    monkeypatch.setattr(replay, "CHECKPOINT_EVERY", 3)
    for day in np.random.default_rng(0).permutation(range(LEARN, FLIGHTS)):
        assert learned.add(days[day]).notes == []
    assert findings(learned.status().engines) == expected


def test_a_new_flight_costs_its_own_analysis_and_a_late_one_what_follows(learned, days, reads, monkeypatch):
    monkeypatch.setattr(replay, "CHECKPOINT_EVERY", 10)
    learned.add([days[day][0] for day in (8, 9, 10, 12)])
    reads.clear()
    learned.add(days[13][0])
    assert len(reads) == 1
    learned.add(days[11][0])
    assert len(reads) == 1 + len([10, 11, 12, 13])


def test_a_baseline_stays_fixed_when_others_join_and_a_late_flight_is_replayed(empty, days, logs):
    empty.add([day[0] for day in days if day is not days[9]], learn=LEARN)
    empty.add(logs / "AC02", learn=LEARN)
    empty.add(days[9][0])
    alone, together = (findings(analyze(path, learn=LEARN).engines) for path in (logs / "AC01", logs))
    found = findings(empty.status().engines)
    assert found["AC01/2"] == alone["AC01/2"] != together["AC01/2"]
    assert found["AC02/1"] == together["AC02/1"]  # the newcomer has borrowed from the other


def test_a_late_learning_flight_is_learned_from_and_that_is_put_on_record(empty, days, expected):
    empty.add([path for day in days for path in day if path != days[2][0]], learn=LEARN)
    (note,) = empty.add(days[2][0]).notes
    assert "AC01's learning flights have changed" in note
    assert [event.note for event in empty.events()] == [note]
    assert findings(empty.status().engines)["AC01/2"] == expected["AC01/2"]


def test_the_ranked_list_says_of_a_long_history_what_the_engines_page_says(empty):
    slow = Fault("gas_generator_turbine", engine=2, flight=55, seconds=0, growth_s=30_000)
    empty.add(map(table_of, simulate_aircraft(1, 64, [slow])), aircraft="A", learn=LEARN)
    healthy, drifting = empty.status().engines
    assert (healthy.alerts, bool(drifting.forecasts)) == ([], True)
    for engine in (healthy, drifting):
        brief = line(empty, engine.id)
        assert (brief.status, brief.headline, brief.engine.forecasts) == (
            engine.status,
            engine.headline,
            engine.forecasts,
        )
        assert brief.margin == pytest.approx(engine.margin.margin, abs=0.1)
        assert brief.recent == engine.trends["tgt"].deviation[-40:].tolist()


def test_a_flight_is_never_taken_twice(fleet, logs, expected, reads, tmp_path):
    assert set(outcomes(fleet.add(logs))) == {"duplicate"}
    table = table_of(flights(2)[3])
    table.write_csv(tmp_path / "renamed.csv")
    table.head(500).write_csv(tmp_path / "cut.csv")
    for name in ("renamed.csv", "cut.csv"):
        (file,) = fleet.add(tmp_path / name).files
        assert (file.outcome, flights(2)[3].name in file.reason) == ("duplicate", True)
    assert reads == []
    assert findings(fleet.status().engines) == expected


def test_a_log_that_was_cut_short_gives_way_to_the_whole_one(learned, days, expected, tmp_path):
    (tmp_path / "AC01").mkdir()
    table_of(flights(1, FAULT)[FAULTY]).head(400).write_csv(tmp_path / "AC01/cut.csv")
    learned.add(tmp_path / "AC01")
    assert set(outcomes(learned.add(sum(days[LEARN:], ())))) == {"accepted"}
    assert findings(learned.status().engines) == expected
    assert outcomes(learned.add(tmp_path / "AC01")) == ["duplicate"]


def test_another_aircrafts_flight_at_the_same_time_is_refused_and_the_stored_one_kept(fleet, expected):
    stranger = replace(flights(3)[0], start=flights(2)[4].start + timedelta(minutes=5))
    (file,) = fleet.add(table_of(stranger), aircraft="ac02").files
    assert (file.outcome, "overlaps AC02's" in file.reason) == ("refused", True)
    assert findings(fleet.status().engines) == expected


def test_a_changed_unit_is_noticed_against_the_stored_logs(fleet):
    table = table_of(flights(2)[FLIGHTS])
    in_pounds = table.with_columns(pl.col(name) * 2.2046 for name in table.columns if "kg/h" in name)
    (file,) = fleet.add(in_pounds, aircraft="AC02").files
    assert (file.outcome, "lb/h" in file.reason) == ("refused", True)


def test_a_turbofan_joins_turboshafts_but_its_log_is_never_theirs(fleet):
    n1 = 80 + 10 * np.sin(np.arange(600) / 100)
    columns = {"Time (s)": np.arange(600), "N1 (%)": n1, "N2 (%)": 45 + n1 / 2, "EGT (°C)": 7 * n1, "Mach": n1 / 120}
    (file,) = fleet.add(pl.DataFrame(columns), aircraft="AC02").files
    assert (file.outcome, "AC02's others are turboshafts'" in file.reason) == ("refused", True)
    assert outcomes(fleet.add(pl.DataFrame(columns), aircraft="Jet")) == ["accepted"]
    assert [fleet.profile_of(name).name for name in ("AC02", "Jet")] == ["turboshaft", "turbofan"]
    with pytest.raises(InputError, match="read as a turboshaft's"):
        fleet.set_profile("turbofan")


def test_a_removed_log_stays_out_until_it_is_named(fleet, logs, days, expected):
    log = next(log for log in fleet.logs("AC01") if log.name == days[-1][0].name)
    fleet.remove_log(log.id, by="me", why="bench run, and its files were lost")  # as a check would word it
    assert len(fleet.engine("AC01/1").engine.flights) == FLIGHTS - 1
    assert [file.reason for file in fleet.add(logs).files if "bench run" in file.reason]
    assert outcomes(fleet.add(days[-1][0])) == ["accepted"]
    assert findings(fleet.status().engines) == expected


def test_an_aircraft_with_no_logs_left_is_no_longer_listed(empty, days):
    empty.add(days[0])
    empty.remove_log(empty.logs("AC02")[0].id, by="me", why="a typing slip")
    assert (
        [each.id for each in empty.ranked()] == [engine.id for engine in empty.status().engines] == ["AC01/1", "AC01/2"]
    )


def test_originals_are_kept_byte_for_byte_even_out_of_an_archive(empty, days, tmp_path):
    with zipfile.ZipFile(tmp_path / "day.zip", "w") as archive:
        for path in days[0]:
            archive.write(path, f"{path.parent.name}/{path.name}")
    empty.add(tmp_path / "day.zip")
    kept = {name: path.read_bytes() for name, path in (empty.original(log.id) for log in empty.logs())}
    assert kept == {path.name: path.read_bytes() for path in days[0]}


def test_folders_called_logs_stay_different_aircraft_from_one_import_to_the_next(empty, tmp_path):
    for day in (0, 1):
        for number in (1, 2):
            empty.add(write(tmp_path, [flights(number)[day]], f"H{number}/logs/2026-03-0{day + 1}"))
    assert [len(engine.flights) for engine in empty.status().engines] == [2] * 4


def test_an_upload_is_not_named_for_its_scratch_folder(empty, days, tmp_path):
    upload = tmp_path / "upload"
    write(upload, flights(2)[:1])
    shutil.copy(days[0][0], upload)
    found = {file.path: file.outcome for file in empty.add(upload, root=upload).files}
    assert found == {days[0][0].name: "refused", f"AC02/{days[0][1].name}": "accepted"}


def test_a_store_inside_the_folder_of_logs_is_not_read_as_logs(tmp_path):
    write(tmp_path, flights(2)[:1])
    with Fleet(tmp_path / "store", create=True) as fleet:
        assert [outcomes(fleet.add(tmp_path)) for _ in range(2)] == [["accepted"], ["duplicate"]]


@pytest.mark.skipif(os.name == "nt", reason="its names are Unicode")
def test_a_name_in_an_old_encoding_is_kept_as_text(empty, days, tmp_path):
    shutil.copy(days[0][0], tmp_path / os.fsdecode("полёт.parquet".encode("cp1251")))
    assert outcomes(empty.add(list(tmp_path.glob("*.parquet")), aircraft="A")) == ["accepted"]
    assert empty.logs()[0].name.startswith("\\xef\\xee")


def test_undated_logs_go_by_name_and_an_event_keeps_its_place_among_them(empty, tmp_path):
    def add(*numbers):
        for number in numbers:
            (folder := tmp_path / f"inbox{9 - number}" / "A").mkdir(parents=True)
            log = flights(2)[number]
            table_of(log).drop("time").with_columns(pl.Series("Time (s)", log.seconds)).write_csv(
                folder / f"f{number}.csv"
            )
            empty.add(folder, learn=2)

    add(0, 1, 3, 4)
    with Fleet(empty.folder) as today:
        today.record("engine_change", "A/1", by="me")
    add(10, 2)
    found = [(flight.log, flight.learning) for flight in empty.engine("A/1").engine.flights]
    assert found[2:] == [("f2.csv", []), ("f3.csv", []), ("f4.csv", []), ("f10.csv", [1])]


def test_a_map_is_remembered(empty, tmp_path):
    (tmp_path / "map.toml").write_text('[columns]\n"Probe 7" = "E1 tgt (degC)"')
    for day, map_file in enumerate([tmp_path / "map.toml", None]):
        table = table_of(flights(2)[day])
        column = flights(2)[day].sources["tgt", 1].header
        empty.add(table.rename({column: "Probe 7"}), aircraft="A", map_file=map_file)
        assert "tgt" in empty.flight("A/1", day).measured


def test_a_later_learn_changes_no_baseline(fleet, logs, expected):
    assert "to learn from changes no baseline" in fleet.add(logs, learn=12).notes[0]
    assert findings(fleet.status().engines) == expected


def test_a_new_profile_is_applied_to_every_flight_and_keeps_the_baselines(fleet, logs, tmp_path, monkeypatch):
    (profile := tmp_path / "own.toml").write_text('extends = "turboshaft"\n[limits.ng]\nchannel = "ng"\nabove = 96')
    wanted = findings(analyze(logs, learn=LEARN, profile=profile).engines)
    monkeypatch.setattr("turbotrend.fleet.cache.learning.learn_baselines", None)
    assert "now own" in fleet.set_profile(profile)[0]
    assert findings(fleet.status().engines) == wanted
    assert {case.alert.kind for case in fleet.cases()} == {"trend", "exceedance"}
    assert fleet.set_profile(profile) == []


def test_an_engine_is_stale_by_todays_date_and_an_alert_outranks_that(fleet):
    assert (line(fleet, "AC02/1").status, line(fleet, "AC02/1").stale) == ("normal", False)
    with Fleet(fleet.folder, today=datetime(2026, 4, 20)) as later:
        healthy, drifting = later.engine("AC02/1"), line(later, "AC01/2")
        assert (healthy.engine.status, healthy.stale, line(later, "AC02/1").status) == ("unchecked", True, "unchecked")
        assert (drifting.status, drifting.stale) == (line(fleet, "AC01/2").status, True)
    with Fleet(fleet.folder, today=datetime(2026, 3, 1)) as earlier:
        assert "check the recorder's clock" in line(earlier, "AC02/1").engine.not_checked[-1]


def test_a_flights_trace_is_the_one_that_analyze_draws(fleet, logs):
    drawn, (case,) = analyze(logs, learn=LEARN).traces["AC01/2", 0], fleet.cases()
    trace = fleet.flight(case.engine, case.flight)
    assert trace.log == case.alert.raised.log
    np.testing.assert_array_equal(trace.expected["tgt"], drawn.expected["tgt"])
    np.testing.assert_array_equal(trace.measured["tgt"], drawn.measured["tgt"])
