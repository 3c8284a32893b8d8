import shutil

import pytest

from tests.fleet.small import FAULTY, FLIGHTS, findings, flights, write
from turbotrend.api.simulate import table_of
from turbotrend.core.errors import InputError

SIGNED = {"by": "planner", "why": "a slip"}


def ids(logs):
    return [log.id for log in logs]


def test_moved_logs_raise_their_alert_on_the_other_aircraft_and_the_old_one_stays_on_record(fleet, logs, expected):
    (case,) = fleet.cases()
    fleet.review(case.id, "acknowledged", by="the night shift")
    notes = fleet.move_log(*ids(fleet.logs("AC01")), to="G-ABCD", **SIGNED)
    # With no logs left, AC01 learns nothing again.
    assert notes == [
        "14 logs were moved from AC01 to G-ABCD.",
        "Alert 1 is now alert 2, on G-ABCD/2, with its reviews.",
    ]
    assert findings(fleet.status().engines)["G-ABCD/2"] == expected["AC01/2"]
    old, new = fleet.cases(everything=True)
    assert (old.engine, old.closed_as, old.reviews[0].by) == ("AC01/2", "withdrawn", "the night shift")
    assert "14 logs were moved from AC01 to G-ABCD" in old.notes[-2].text
    assert (new.engine, new.active, new.state, new.reviews[0].by) == (
        "G-ABCD/2",
        True,
        "acknowledged",
        "the night shift",
    )
    assert "by planner" in fleet.events("G-ABCD")[0].note
    assert {file.outcome for file in fleet.add(logs).files} == {"duplicate"}


def test_a_dismissal_moves_with_its_logs_and_back(fleet):
    fleet.review(fleet.cases()[0].id, "dismissed", by="the night shift", why="a known gauge")
    for source, target in (("AC01", "G-ABCD"), ("G-ABCD", "AC01")):
        fleet.move_log(*ids(fleet.logs(source)), to=target, **SIGNED)
        (case,) = [case for case in fleet.cases(everything=True) if case.closed_as != "withdrawn"]
        assert (case.engine, case.state, case.active, len(case.reviews)) == (f"{target}/2", "dismissed", False, 1)


def test_logs_are_not_moved_to_an_aircraft_that_was_flying_then(empty, tmp_path):
    same_time = table_of(flights(2)[0]).head(600).with_columns(table_of(flights(1)[0])["time"].head(600))
    empty.add(write(tmp_path, flights(1)[:1]))
    empty.add(same_time, aircraft="AC02")
    with pytest.raises(InputError, match="can't both be AC01's"):
        empty.move_log(*ids(empty.logs("AC02")), to="ac-01", **SIGNED)
    assert [log.aircraft for log in empty.logs()] == ["AC02", "AC01"]


def test_logs_are_found_by_name_and_by_date(fleet):
    day = flights(2)[3].start.date()
    assert [log.start.date() for log in fleet.find_logs("AC02", since=day, until=str(day))] == [day]
    assert ids(fleet.find_logs("AC02", named=f"ac02*{day:%Y%m%d}")) == ids(
        fleet.find_logs("AC02", since=day, until=day)
    )
    assert len(fleet.find_logs("AC02", since=day)) == FLIGHTS - 3


def test_a_renamed_aircraft_keeps_its_record_and_gets_the_logs_that_give_its_old_name(fleet, expected, tmp_path):
    (case,) = fleet.cases()
    fleet.review(case.id, "confirmed", by="the night shift", cause="compressor")
    fleet.record("installed", "AC01/2", by="planner", serial="S1")
    before = findings(fleet.status().engines)["AC01/2"]
    fleet.rename("AC01", "G-ABCD", by="planner")
    (after,) = fleet.cases(everything=True)
    assert (after.id, after.engine, after.state, after.notes) == (case.id, "G-ABCD/2", "confirmed", [])
    assert findings(fleet.status().engines)["G-ABCD/2"] == before
    assert fleet.engine("G-ABCD/2").serial == "S1"
    assert fleet.add(write(tmp_path, flights(1)[FLIGHTS : FLIGHTS + 1])).aircraft == ["G-ABCD"]
    assert fleet.aircraft() == ["AC02", "G-ABCD"]
    (tmp_path / "work.csv").write_text(
        "date,aircraft,event\n2026-03-04,AC01,inspection\n2026-03-09,G-ABCD,inspection\n"
    )
    fleet.add(events=tmp_path / "work.csv")
    assert [event.kind for event in fleet.events("G-ABCD")].count("inspection") == 2
    with pytest.raises(InputError, match="move G-ABCD's logs"):
        fleet.rename("G-ABCD", "ac 02", by="planner")


def test_a_removed_log_stays_out_however_its_folder_comes_again_until_it_is_let_back(fleet, logs, expected, tmp_path):
    folder = shutil.copytree(logs / "AC01", tmp_path / "AC01")
    table_of(flights(1)[FAULTY - 1]).write_csv(folder / "a copy.csv")
    (log,) = fleet.find_logs("AC01", named=flights(1)[FAULTY - 1].name)
    fleet.remove_log(log.id, **SIGNED)
    every = sorted(folder.iterdir())
    for given, options in [(folder, {"aircraft": "ac01"}), (every, {}), (folder / log.name, {"root": tmp_path})]:
        assert {file.outcome for file in fleet.add(given, **options).files} == {"duplicate"}
    fleet.let_back(log.id, by="the day shift", why="it was a real flight")
    assert findings(fleet.status().engines) == expected
    assert "Removed by planner" in fleet.events("AC01")[-1].note


def test_files_named_for_a_registration_go_on_to_the_aircraft_that_has_been_getting_them(empty, tmp_path):
    def add(name, log, **options):
        (tmp_path / "logs").mkdir(exist_ok=True)
        table_of(log).write_parquet(tmp_path / "logs" / f"{name}.parquet")
        return empty.add(tmp_path / "logs" / f"{name}.parquet", **options).aircraft

    assert add("G-ABCD_1", flights(1)[0], aircraft="AC07") == add("G-ABCD_2", flights(1)[1]) == ["AC07"]
    assert add("G-EFGH_1", flights(2)[0]) == add("gefgh 2", flights(2)[1]) == ["G-EFGH"]
    assert add("ac07-3", flights(1)[2]) == ["AC07"]


def test_the_commands_choose_logs_by_name_and_date(cli, empty, days, tmp_path):
    def run(*words):
        done = cli("fleet", *words, "--store", empty.folder)
        assert done.status == 0, done.err
        return done.out

    empty.add([day[0] for day in days[:3]])
    second = days[1][0].stem
    run("move", "--aircraft", "ac01", "--named", second, "--to", "B", "--why", "a slip")
    run("rename", "B", "G-EFGH")
    assert "Removed: 2" in run("remove", "--aircraft", "AC01", "--why", "a slip")
    run("let-back", "--aircraft", "AC01", "--until", flights(1)[0].start.date(), "--why", "a slip")
    assert [(log.aircraft, bool(log.removed)) for log in empty.logs()] == [
        ("AC01", True),
        ("G-EFGH", False),
        ("AC01", False),
    ]
    (tmp_path / "map.toml").write_text(f'[columns]\n"{flights(1)[0].sources["p3", 1].header}" = "ignore"')
    assert "not read" in run("recorders", 1, "--map", tmp_path / "map.toml")
    assert "p3" not in empty.flight("G-EFGH/1", 0).measured
    assert second in run("imports", 1)
