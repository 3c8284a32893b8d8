"""Stores that release 0.1.0 made. They are never to be made again.

store_1.zip is a backup of three simulated aircraft, and store_1.json is what that release listed of it. AC01 was
watched before the others joined. store_1_readings.zip holds simulated readings, and a cache that no release can read.
"""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from tests.fleet import analyses
from turbotrend.api.fleet import Fleet, restore
from turbotrend.app.terminal import plain
from turbotrend.core.errors import InputError
from turbotrend.ingest import profiles

HERE = Path(__file__).parent
LISTED = json.loads((HERE / "store_1.json").read_text())
ANALYSES = [analyses.same, analyses.blind, analyses.jumpy, analyses.sides_swapped]


@pytest.fixture
def old(tmp_path):
    """The store's folder, as that release left it."""
    with zipfile.ZipFile(HERE / "store_1.zip") as archive:
        archive.extractall(tmp_path / "store")
    return tmp_path / "store"


def query(database, statement):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement).fetchall()


def assert_lists(fleet, listed, flown_since=False):
    """A newer analysis may add alerts and notes. Further flights add logs, and reword the alerts that go on."""
    alerts = {case.id: plain(case) | {"alert": plain(case.on_record)} for case in fleet.cases(everything=True)}
    for was in listed["alerts"]:
        now = {key: alerts[was["id"]][key] for key in was}
        now["alert"] = {key: now["alert"][key] for key in was["alert"]}
        if flown_since:
            now, was = (case | {"alert": (case["alert"]["kind"], case["alert"]["raised"])} for case in (now, was))
        assert now == was
    assert plain(fleet.events()) == [event | {"has_hour": True, "part": None} for event in listed["events"]]
    assert plain(fleet.logs())[-len(listed["logs"]) if flown_since else 0 :] == listed["logs"]
    statuses = {line.id: line.status for line in fleet.ranked()}
    assert all(statuses[case.engine].rank >= case.alert.status.rank for case in fleet.cases())


@pytest.mark.parametrize("analysis", ANALYSES)
def test_it_lists_what_it_listed_whatever_the_analysis_has_become(old, monkeypatch, analysis):
    analysis(monkeypatch)
    with Fleet(old) as fleet:
        assert_lists(fleet, LISTED)
        upgraded = fleet.cases(everything=True)
        assert (fleet.rebuild(), fleet.cases(everything=True)) == ([], upgraded)
    if analysis in (analyses.blind, analyses.sides_swapped):
        assert "does not raise it" in upgraded[0].notes[0].text


def test_each_baseline_keeps_its_flights_and_its_pool(old):
    with Fleet(old) as fleet:
        names = {log.id: log.name for log in fleet.logs()}
        flown = {name: sorted(log.name for log in fleet.logs(name)) for name in ("AC01", "AC02", "AC03")}
    rows = query(old / "store.db", "SELECT id, aircraft, logs, pool, in_use FROM baselines")
    of = {number: aircraft for number, aircraft, *_ in rows}
    found = [
        (aircraft, [names[log] for log in json.loads(logs)], [of[each] for each in json.loads(pool)], in_use)
        for _, aircraft, logs, pool, in_use in rows
    ]
    assert found == [
        ("AC01", flown["AC01"][:5], ["AC01"], True),
        ("AC02", flown["AC02"][:5], ["AC01", "AC02", "AC03"], True),
        ("AC03", flown["AC03"][:5], ["AC01", "AC02", "AC03"], True),
        ("AC03", flown["AC03"][8:], [], True),  # after a module change
    ]


def test_the_old_database_is_saved_first_and_the_user_is_told_where(old, cli):
    def dump(path):
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())

    before = dump(old / "store.db")
    first, second = (cli("fleet", "events", "--store", old) for _ in range(2))
    assert ("store.format-1.db" in first.err, second.err, "store.format-1.db" in second.out) == (True, "", True)
    assert dump(old / "store.format-1.db") == before != dump(old / "store.db")


def test_a_backup_leaves_it_in_its_old_format(old, cli, tmp_path):
    assert cli("fleet", "backup", tmp_path / "again.zip", "--store", old).status == 0
    assert query(old / "store.db", "SELECT version_num FROM alembic_version") == [("1",)]
    with restore(tmp_path / "again.zip", tmp_path / "restored") as fleet:
        assert_lists(fleet, LISTED)


def test_a_corrected_built_in_profile_reaches_it(old, tmp_path, monkeypatch):
    monkeypatch.setattr(profiles, "BUILT_IN", shutil.copytree(profiles.BUILT_IN, tmp_path / "profiles"))
    (path := profiles.BUILT_IN / "tv3-117.toml").write_text("stale_days = 11\n" + path.read_text("utf-8"), "utf-8")
    with Fleet(old) as fleet:
        assert (fleet.profiles()[0].profile.stale_days, "stale_days" in fleet.notes()[-1].text) == (11, True)
        assert_lists(fleet, LISTED)


def test_one_whose_cache_is_unreadable_opens_with_all_that_people_entered(tmp_path):
    restore(HERE / "store_1_readings.zip", tmp_path / "old").close()
    with Fleet(tmp_path / "old", today=datetime(2026, 4, 5)) as fleet:
        file = fleet.engine("H1/1")
        assert (file.serial, len(file.engine.flights), fleet.profile_of("H1").name) == ("S-1", 39, "turboshaft")
        assert [mark.event.kind for mark in file.marks] == ["installed", "wash"]
        assert [review.verdict for review in file.cases[0].reviews] == ["dismissed", "confirmed"]
        with pytest.raises(InputError, match="has other values"):
            fleet.add_reading("H1", "2026-03-02 09:00", {"ng 1": 90, "tgt 1": 600}, by="me")


@pytest.mark.parametrize(("source", "analysis"), [("store", analyses.same), ("backup.zip", analyses.blind)])
def test_a_larger_store_and_its_backup_open_whole_and_go_on(shared, tmp_path, monkeypatch, source, analysis):
    samples, folder = shared / "stored/22dda07", tmp_path / "store"
    listed = {name: json.loads((samples / f"{name}.json").read_text())[name] for name in ("alerts", "events", "logs")}
    analysis(monkeypatch)
    if source == "store":
        shutil.copytree(samples / source, folder, copy_function=shutil.copyfile)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o700)
    with Fleet(folder) if source == "store" else restore(samples / source, folder) as fleet:
        assert_lists(fleet, listed)
        assert fleet.rebuild() == []
        assert_lists(fleet, listed)
        assert {file.outcome for file in fleet.add(samples / "next").files} == {"accepted"}
        assert_lists(fleet, listed, flown_since=True)
