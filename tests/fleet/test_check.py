"""Each kind of file in a store and a backup is cut, emptied, blanked or deleted.

Every command then gives the right result or names the damage and the cure, and no good copy is replaced.
"""

import ast
import inspect
import json
import shutil
import sqlite3
import textwrap
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.damage import HARMS, blank, cut, delete, erase, seeds
from tests.fleet.small import TODAY, findings
from turbotrend.api.fleet import Fleet, backup, restore
from turbotrend.api.upkeep import check
from turbotrend.app.web.server import dashboard
from turbotrend.core.errors import InputError
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.tables import CACHE
from turbotrend.fleet.imports import remaking

LEARN, FLIGHTS, FAULTY = 4, 6, 5  # fewer than elsewhere, since the store is analysed many times over


@pytest.fixture(scope="module")
def flown(days, tmp_path_factory):
    """A folder of logs, in the last of which AC01/2 has its fault."""
    folder = tmp_path_factory.mktemp("flown")
    for path in sum(days[:LEARN] + days[9:11], ()):
        (folder / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, folder / path.parent.name)
    return folder


@pytest.fixture(scope="module")
def sound(flown, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("sound"), create=True) as fleet:
        fleet.add(flown, learn=LEARN)
    return fleet.folder


@pytest.fixture(scope="module")
def undamaged(sound):
    return found_in(sound)


@pytest.fixture(scope="module")
def good_backup(sound, tmp_path_factory):
    backup(sound, path := tmp_path_factory.mktemp("backup") / "nightly.zip")
    return path


@pytest.fixture
def nightly(good_backup, tmp_path):
    return Path(shutil.copy(good_backup, tmp_path))


@pytest.fixture
def store(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "store")


def sql(store, statement):
    with closing(sqlite3.connect(store / "store.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def log_of(store, aircraft, place):
    query = f"SELECT id, name, path, original, samples FROM logs WHERE aircraft = '{aircraft}' AND place = {place}"
    number, name, path, original, samples = sql(store, query)[0]
    return number, name, Path(path), store / original, store / samples


def found_in(store):
    with Fleet(store, today=TODAY) as fleet:
        return findings(fleet.status().engines)


def make_rebuild_due(store):
    sql(store, "DELETE FROM settings WHERE name = 'analysed_by'")


@pytest.mark.parametrize("random", seeds())
@pytest.mark.parametrize("harm", [erase, cut, delete, "stale"])
def test_a_damaged_database_is_named_by_every_command_and_replaces_no_backup(
    cli, store, sound, nightly, flown, harm, random
):
    if harm == "stale":
        with Fleet(store) as fleet:
            fleet.record("note", "AC01", by="me", note="in the newer copy only")
        shutil.copy(sound / "store.db", store)
    else:
        harm(store / "store.db", random)
    before = {path: path.read_bytes() for path in (nightly, *store.glob("store.db"))}
    for command in (["status"], ["add", flown], ["backup", nightly], ["check"], ["rebuild"], ["original", 1]):
        run = cli("fleet", *command, "--store", store)
        assert (run.status, run.out, "is damaged" in run.err, "fleet restore" in run.err) == (2, "", True, True)
    assert {path: path.read_bytes() for path in (nightly, *store.glob("store.db"))} == before


@pytest.mark.parametrize("random", seeds())
def test_a_page_that_is_blank_is_found_before_it_reaches_a_backup(cli, store, nightly, good_backup, random):
    (page,) = random.choice(sql(store, "SELECT rootpage FROM sqlite_master WHERE rootpage > 0"))
    with (store / "store.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    for command in (["backup", nightly], ["check"]):
        assert "fleet restore" in cli("fleet", *command, "--store", store).err
    assert nightly.read_bytes() == good_backup.read_bytes()


def test_an_older_database_can_be_accepted_and_still_replaces_no_later_backup(cli, store, sound, nightly):
    with Fleet(store) as fleet:
        fleet.record("note", "AC01", by="me", note="in the backup only")
        fleet.backup(nightly)
    shutil.copy(sound / "store.db", store)
    assert "--accept-loss" in cli("fleet", "check", "--store", store).err
    assert cli("fleet", "check", "--accept-loss", "--store", store).status == 0
    with Fleet(store) as fleet:
        assert "older copy" in fleet.notes()[-1].text
        fleet.record("note", "AC01", by="me", note="another under the same number")
        with pytest.raises(InputError, match=r"holds records that this store lacks \(events: 1\)"):
            fleet.backup(nightly)


@pytest.mark.parametrize("reader_in_the_way", [False, True])
def test_to_lose_sqlites_log_loses_nothing_or_is_told(fleet, tmp_path, reader_in_the_way):
    with closing(sqlite3.connect(fleet.folder / "store.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM logs;" * reader_in_the_way)
        note = fleet.record("note", "AC01", by="me", note="the last change")
        copy = shutil.copytree(fleet.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm", "*-wal"))
    if reader_in_the_way:
        with pytest.raises(InputError, match="lacks the last 1 of"):
            Fleet(copy)
    else:
        with Fleet(copy) as opened:
            assert opened.events() == [note]


@pytest.mark.parametrize("random", seeds())
def test_the_count_of_changes_can_be_lost(store, random):
    count = (store / "store.changes").read_bytes()
    for harm in HARMS:
        (store / "store.changes").write_bytes(count)
        harm(store / "store.changes", random)
        with Fleet(store) as fleet:
            assert len(fleet.logs()) == 2 * FLIGHTS


def test_a_running_dashboard_says_that_its_store_is_damaged(fleet):
    client = TestClient(dashboard(fleet), "http://localhost")
    assert client.get("/api/engines").status_code == 200
    erase(fleet.folder / "store.db", None)
    for answer in map(client.get, ("/", "/api/engines")):
        assert (answer.status_code, "is damaged" in answer.text, "Restore a backup" in answer.text) == (503, True, True)


@pytest.mark.parametrize("random", seeds())
def test_damaged_samples_are_remade_by_whatever_meets_them(cli, store, nightly, undamaged, random):
    for number, harm in enumerate(random.sample(HARMS * 2, 5)):
        place = random.randrange(FLIGHTS)
        _, name, path, _, samples = log_of(store, "AC01", place)
        content = samples.read_bytes()
        harm(samples, random)
        command = [
            ["check"],
            ["add", path],
            ["backup", nightly.with_stem("new")],
            ["flight", "AC01/1", place],
            ["logs"],
        ]
        if command[number] == ["logs"]:
            make_rebuild_due(store)
        run = cli("fleet", *command[number], "--store", store)
        assert (run.status, f"{name} (log" in run.out + run.err, samples.read_bytes() == content) == (0, True, True)
    assert found_in(store) == undamaged


def test_samples_are_remade_though_a_newer_release_writes_them_otherwise(store, undamaged, monkeypatch):
    stage = FileStore.stage_samples

    def otherwise(files, log):
        return stage(files, type(log)(**vars(log) | {"values": dict(reversed(log.values.items()))}))

    monkeypatch.setattr(FileStore, "stage_samples", otherwise)
    *_, samples = log_of(store, "AC01", FAULTY)
    samples.unlink()
    assert [each.outcome for each in check(store).damage] == ["mended"]
    assert log_of(store, "AC01", FAULTY)[-1] != samples
    assert found_in(store) == undamaged


def test_samples_are_remade_of_typed_readings_mapped_columns_and_dates_that_could_be_swapped(empty, tmp_path):
    (logs := tmp_path / "H-1").mkdir()
    for day in ("13/03/2026", "04/03/2026"):
        rows = "".join(f"{day} 10:00:{second:02},{90 + second / 9:.1f},{700 + second}\n" for second in range(40))
        (logs / f"{day[:2]}.csv").write_text(f"Time,Ng (%),Probe\n{rows}")
    (map_file := tmp_path / "map.toml").write_text('[columns]\nProbe = "tgt 1"\n[units]\ntgt = "degF"\n')
    assert [file.outcome for file in empty.add(logs, map_file=map_file).files] == ["accepted"] * 2
    empty.add_reading("H-2", "2026-03-14 10:20", {"ng 1": 95.2, "tgt 1": 760, "oat": 12}, by="me")
    samples = {path: path.read_bytes() for path in empty.folder.glob("samples/*/*")}
    shutil.rmtree(empty.folder / "samples")
    assert [each.outcome for each in empty.check().damage] == ["mended"] * 3
    assert {path: path.read_bytes() for path in empty.folder.glob("samples/*/*")} == samples
    cut_map = next(path for path in empty.folder.glob("originals/*/*") if path.read_bytes() == map_file.read_bytes())
    cut_map.write_text('[columns]\nProbe = "tgt 1"\n')  # it would read as °C
    with pytest.raises(InputError, match="column map is missing or damaged"):
        empty.add(logs)


@pytest.fixture
def mapped(tmp_path):
    """A store of two logs with a mapped column, the second by a GPS that has rolled over, and of oil samples."""
    (logs := tmp_path / "H-1").mkdir()
    for number, day in enumerate(("2026-03-13", "2006-07-29")):
        rows = "".join(f"{day} 10:00:{s:02},{90 + number + s / 9:.1f},{700 + s},{80 + s / 10}\n" for s in range(40))
        (logs / f"{number}.csv").write_text(f"Time,Ng (%),TGT (degC),Probe\n{rows}")
    (tmp_path / "map.toml").write_text('[columns]\nProbe = "oil_temp 1 (degC)"\n')
    (tmp_path / "oil.csv").write_text("Date,Tail,Fe (ppm)\n2026-03-01,H-1,1.0\n2026-03-09,H-1,1.2\n")
    with Fleet(tmp_path / "store", create=True, warn=len) as fleet:
        fleet.add([logs, tmp_path / "oil.csv"], map_file=tmp_path / "map.toml")
        yield fleet


def copy_in(fleet, path):
    return next(own for own in fleet.folder.glob("originals/*/*") if own.read_bytes() == path.read_bytes())


def test_samples_are_never_remade_without_their_map_and_come_back_with_it(mapped, tmp_path):
    samples = {path: path.read_bytes() for path in mapped.folder.glob("samples/*/*")}
    shutil.rmtree(mapped.folder / "samples")
    copy_in(mapped, tmp_path / "map.toml").unlink()
    said = [each.text for each in mapped.check(accept_loss=True).damage]
    assert ["so is the column map" in text for text in said] == [True, True, False] and "of H-1's 0.csv" in said[2]
    mapped.add(map_file=tmp_path / "map.toml")
    assert [(log.start.year, log.removed) for log in mapped.logs()] == [(2026, None)] * 2
    assert {path: path.read_bytes() for path in mapped.folder.glob("samples/*/*")} == samples


def test_a_table_of_samples_is_named_if_it_is_lost_and_mended_by_adding_it(mapped, tmp_path):
    own = copy_in(mapped, table := tmp_path / "oil.csv")
    for is_checked in (False, True):
        own.unlink()
        if is_checked:
            assert ["copy of oil.csv is missing" in each.text for each in mapped.check().damage] == [True]
        mapped.add(table)
        assert own.read_bytes() == table.read_bytes() and mapped.check().damage == []


def test_a_lost_original_hides_no_recorder(mapped, tmp_path):
    for name, columns in (("1.csv", 4), ("0.csv", 0)):
        copy_in(mapped, tmp_path / "H-1" / name).unlink()
        assert [len(recorder.columns) for recorder in mapped.recorders()] == [columns]
    with pytest.raises(InputError, match=r"1\.csv is missing or damaged"):
        mapped.recorder(1)


def test_a_check_that_is_the_first_to_open_an_older_store_finds_its_recorders(mapped):
    sql(mapped.folder, "UPDATE logs SET recorder = NULL")
    make_rebuild_due(mapped.folder)
    check(mapped.folder)
    assert len(mapped.recorders()) == 1


def test_no_method_that_is_tried_again_after_a_check_can_have_changed_the_store():
    """Each has one transaction at most, which is its last step, and calls no other that may have one."""
    methods = {name: own for name, own in inspect.getmembers(Fleet, inspect.isfunction) if not name.startswith("_")}
    bodies = {name: ast.parse(textwrap.dedent(inspect.getsource(own))).body[0].body for name, own in methods.items()}
    writers = {name for name, body in bodies.items() if "_writing(" in ast.unparse(body)}
    assert {"add", "review", "move_log"} <= writers
    for name, body in bodies.items():
        source = ast.unparse(body)
        assert not any(f"self.{other}(" in source for other in writers), name
        if name in writers:
            assert source.count("_writing(") == 1 and ast.unparse(body[-1]).startswith("with self._writing()"), name


@pytest.mark.parametrize("random", seeds())
def test_a_damaged_original_is_never_given_out_and_comes_back_from_its_file_or_a_backup(
    cli, store, nightly, flown, random
):
    number, name, path, original, _ = log_of(store, "AC02", random.randrange(FLIGHTS))
    cures = (["add", path], ["check", "--backup", nightly], ["backup", nightly])
    for harm, cure in (*zip(random.sample(HARMS, 3), cures, strict=True), (cut, ["add", flown])):
        harm(original, random)
        if cure[-1] != flown:
            run = cli("fleet", "original", number, "--store", store)
            assert (run.status, run.out, name in run.err, "again" in run.err) == (2, "", True, True)
        assert cli("fleet", *cure, "--store", store).status == 0
        assert original.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("random", seeds())
def test_with_both_files_gone_only_that_log_is_lost_until_it_is_added_again(
    cli, store, flown, undamaged, tmp_path, random
):
    lost = {}
    for aircraft, place in (("AC02", 2), ("AC01", FAULTY)):  # one that both aircraft learned from; the alert's
        number, name, _, *files = log_of(store, aircraft, place)
        lost[number] = f"{aircraft}'s {name} (log {number}) is lost"
        for path in files:
            random.choice(HARMS)(path, random)
    make_rebuild_due(store)
    run = cli("fleet", "status", "--json", "--store", store)
    assert (run.status, [said in run.err for said in lost.values()]) == (0, [True, True])
    assert [engine["id"] for engine in json.loads(run.out)["engines"] if engine["alerts"]] == ["AC01/2"]
    assert cli("fleet", "backup", tmp_path / "new.zip", "--store", store).status == 1
    with restore(tmp_path / "new.zip", tmp_path / "restored") as restored:
        assert {log.id for log in restored.logs() if log.removed} == set(lost)
        restored.add(flown)
        assert [log.id for log in restored.logs() if log.removed] == []
        assert findings(restored.status().engines) == undamaged


def test_a_log_whose_original_now_reads_otherwise_is_lost_and_can_be_added_anew(store, monkeypatch):
    number, _, path, _, samples = log_of(store, "AC02", FLIGHTS - 1)
    samples.unlink()
    monkeypatch.setattr(remaking, "_readings_of", lambda *_: [])
    with Fleet(store) as fleet:
        assert [(each.log, "no longer reads" in each.text) for each in fleet.check().damage] == [(number, True)]
        assert fleet.add(path).files[0].outcome == "accepted"


def test_a_loss_is_an_error_until_it_is_accepted(cli, store):
    log_of(store, "AC02", 0)[3].unlink()
    runs = [cli("fleet", "check", *more, "--json", "--store", store) for more in ([], ["--accept-loss"], [])]
    outcomes = [(run.status, *(each["outcome"] for each in json.loads(run.out)["damage"])) for run in runs]
    assert outcomes == [(1, "lost"), (0, "accepted"), (0, "accepted")]


def test_a_store_that_is_half_copied_loses_no_log_by_being_opened(store):
    for subfolder in ("originals", "samples"):
        shutil.rmtree(store / subfolder)
    make_rebuild_due(store)
    with pytest.raises(InputError, match="12 of its 12 logs"):
        Fleet(store)
    assert sql(store, "SELECT count(*) FROM logs WHERE removed NOT NULL") == [(0,)]


@pytest.mark.parametrize("random", seeds())
@pytest.mark.parametrize("harm", ["deleted", "cut"])
def test_a_damaged_cache_is_made_again(cli, store, undamaged, harm, random):
    table = random.choice([each for each in CACHE if sql(store, f"SELECT 1 FROM {each.__tablename__}")]).__table__
    column = random.choice([each.name for each in table.columns if each.type.python_type is bytes])
    one_row = f"WHERE rowid = (SELECT max(rowid) FROM {table.name})"
    change = "DELETE FROM {table}" if harm == "deleted" else "UPDATE {table} SET {column} = substr({column}, 1, 11)"
    sql(store, f"{change.format(table=table.name, column=column)} {one_row}")
    with Fleet(store, today=TODAY, warn=(told := []).append) as fleet:
        assert (len(fleet.ranked()), findings(fleet.status().engines)) == (4, undamaged)
        told += [each.text for each in fleet.check().damage]
    assert told == ["The store's analysis was damaged, and has been made again."]


@pytest.mark.parametrize("random", seeds())
@pytest.mark.parametrize("harm", [erase, cut, blank])
def test_a_damaged_backup_is_not_restored(cli, nightly, tmp_path, harm, random):
    harm(nightly, random)
    run = cli("fleet", "restore", nightly, "--store", tmp_path / "new")
    assert (run.status, "is damaged" in run.err, "take another backup" in run.err) == (2, True, True)
    assert list(tmp_path.glob("new/*")) == []


def test_a_backup_replaces_only_an_earlier_one_of_its_own_store(empty, nightly, good_backup, days, tmp_path):
    with zipfile.ZipFile(own := tmp_path / "own.zip", "w") as archive:
        archive.write(empty.folder / "store.db", "store.db")
        archive.writestr("notes.txt", "mine")
    (half := tmp_path / "half.zip").write_bytes(good_backup.read_bytes()[:100_000])
    for target, reason in ((nightly, r"lacks \(.*logs: 12"), (own, "is not a backup"), (half, "is a damaged backup")):
        before = target.read_bytes()
        with pytest.raises(InputError, match=reason):
            empty.backup(target)
        assert target.read_bytes() == before
    with Fleet(tmp_path / "other", create=True) as other, Fleet(tmp_path / "another", create=True) as another:
        other.add(days[0][0])
        other.backup(tmp_path / "other.zip")
        another.add([days[1][0], days[2][0]])
        with pytest.raises(InputError, match=r"lacks \(files: 1\)"):
            another.backup(tmp_path / "other.zip")
        other.remove_log(1, by="me", why="a mistake")
        other.add(days[1][0])
        assert other.backup(tmp_path / "other.zip") == 4


def test_a_restore_that_was_killed_can_be_run_again(good_backup, tmp_path, undamaged, monkeypatch):
    """A copy of the folder at some moment is what a kill then would leave."""

    def copy(*_):
        own = shutil.ignore_patterns(".*")  # Windows lets nothing read a file that is locked
        copies.append(shutil.copytree(tmp_path / "new", tmp_path / f"at {len(copies)}", ignore=own))

    copies = []
    with monkeypatch.context() as patch:
        patch.setattr("turbotrend.api.fleet.Fleet", lambda *_, **__: copy())
        restore(good_backup, tmp_path / "new", lambda step, done, total: done == 3 and copy())
    with pytest.raises(InputError, match="cut short: restore the backup again"):
        Fleet(copies[0], create=True)
    for folder in copies:
        with restore(good_backup, folder) as fleet:
            assert findings(fleet.status().engines) == undamaged
        with pytest.raises(InputError, match="is not empty"):
            restore(good_backup, folder)
