"""Crashes, full disks, rivals, backups and migrations."""

import shutil
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, event

from tests.fleet.small import FLIGHTS, LEARN, findings
from turbotrend.api.fleet import Fleet, backup, restore
from turbotrend.core.errors import InputError
from turbotrend.fleet.cache import updating
from turbotrend.fleet.db import database
from turbotrend.fleet.db.tables import Table

KILLED = """
import os, sys
from turbotrend.api.fleet import Fleet

def progress(step, done, total):
    if step == "Watching aircraft":
        os._exit(9)  # as a kill would: nothing is closed or cleared away

Fleet(sys.argv[1]).add(sys.argv[2], progress=progress)
"""


def test_a_killed_import_changes_nothing_and_running_it_again_finishes_the_job(learned, logs, expected):
    assert subprocess.run([sys.executable, "-c", KILLED, learned.folder, logs]).returncode == 9
    assert len(learned.logs()) == 2 * LEARN
    learned.add(logs)
    assert (findings(learned.status().engines), len(learned.logs())) == (expected, 2 * FLIGHTS)


def test_the_disk_as_it_is_at_any_step_of_an_import_holds_a_sound_store(learned, days, tmp_path, monkeypatch):
    """A copy made between two steps is what a kill at that moment would leave."""
    day, copies, steps = days[LEARN][0], [], []

    def copy(*_, **__):
        """Most statements leave the disk as it was."""
        own = shutil.ignore_patterns("*-shm", "incoming")
        folder = shutil.copytree(learned.folder, tmp_path / f"at {len(steps)}", ignore=own)
        steps.append({path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()})
        if steps[-1] not in steps[:-1]:
            copies.append(folder)

    def on_write(connection, cursor, statement, *_):
        if not statement.startswith("SELECT"):
            copy()

    with monkeypatch.context() as patch:
        rename = Path.replace
        patch.setattr(Path, "replace", lambda *given: (rename(*given), copy())[0])
        event.listen(Engine, "after_cursor_execute", on_write)
        try:
            learned.add(day)
        finally:
            event.remove(Engine, "after_cursor_execute", on_write)
    copy()
    wanted, outcomes = findings(learned.status().engines), []
    for folder in copies:
        with Fleet(folder) as fleet:
            outcomes.append(fleet.add(day).files[0].outcome)
            assert findings(fleet.status().engines) == wanted
    assert outcomes == ["accepted"] * (len(copies) - 1) + ["duplicate"]
    assert len(steps) > 8 and len(copies) >= 3


@pytest.mark.parametrize("room", [1000, 200_000])  # too little for a file; enough for those, but not for the database
def test_a_full_disk_is_explained_and_loses_nothing(learned, logs, expected, room):
    resource = pytest.importorskip("resource")  # Windows has none
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match="Nothing was changed: make room"):
            learned.add(logs)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(learned.logs()) == 2 * LEARN
    learned.add(logs)
    assert findings(learned.status().engines) == expected


def test_two_imports_at_once_into_a_new_store_double_nothing(logs, expected, tmp_path):
    def add(_):
        with Fleet(tmp_path / "store", create=True) as fleet:
            return {file.outcome for file in fleet.add(logs, learn=LEARN).files}

    with ThreadPoolExecutor(2) as pool:
        assert sorted(map(list, pool.map(add, range(2)))) == [["accepted"], ["duplicate"]]
    with Fleet(tmp_path / "store") as fleet:
        assert findings(fleet.status().engines) == expected


def test_a_program_that_was_left_running_through_an_upgrade_changes_nothing(learned, days, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(updating, "_analysis_checksum", lambda: "of a later release")
        Fleet(learned.folder).close()
    with pytest.raises(InputError, match="another release"):
        learned.add(days[LEARN])
    assert len(learned.logs()) == 2 * LEARN


def test_a_file_that_is_still_being_written_is_left_for_next_time(empty, days, tmp_path):
    growing = Path(shutil.copy(days[0][0], tmp_path))
    added = empty.add(growing, progress=lambda *_: growing.write_bytes(days[1][0].read_bytes()))
    assert "changed while it was read" in added.files[0].reason


def test_a_backup_made_during_an_import_restores_the_store_as_it_was(learned, logs, expected, tmp_path):
    learned.record("wash", "AC01", "2026-03-30", by="me")

    def meanwhile(step, done, total):
        if (step, done) == ("Watching aircraft", 1):
            learned.backup(tmp_path / "backup.zip")

    learned.add(logs, progress=meanwhile)
    with restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        assert (len(restored.logs()), restored.events()) == (2 * LEARN, learned.events())
        restored.add(logs)
        restored.rebuild()
        assert findings(restored.status().engines) == expected


def test_backup_and_restore_overwrite_nothing_and_pass_on_no_damage(empty, days, tmp_path):
    empty.add(days[0])
    empty.backup(saved := tmp_path / "backup.zip")
    with pytest.raises(InputError, match="is not empty"):
        restore(saved, empty.folder)
    with pytest.raises(InputError, match="is not a backup"):
        empty.backup(empty.folder / "store.db")
    with zipfile.ZipFile(saved) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name)[: -1 if name.startswith("samples") else None])
    with pytest.raises(InputError, match="is damaged"):
        restore(tmp_path / "bad.zip", tmp_path / "new")
    assert list((tmp_path / "new").iterdir()) == []


@pytest.mark.parametrize("change", ["DELETE FROM settings", "UPDATE alembic_version SET version_num = '99'"])
def test_a_backup_only_copies_so_it_works_with_a_rebuild_due_or_a_newer_format(learned, tmp_path, change):
    def dump(path):
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())

    with closing(sqlite3.connect(learned.folder / "store.db")) as connection, connection:
        connection.execute(change)
    was = dump(learned.folder / "store.db")
    assert backup(learned.folder, tmp_path / "backup.zip") == 2 * 2 * LEARN
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert dump(archive.extract("store.db", tmp_path)) == dump(learned.folder / "store.db") == was
    if "99" in change:
        with pytest.raises(InputError, match=r"format 99.*upgrade it"):
            restore(tmp_path / "backup.zip", tmp_path / "new")


def test_what_is_not_a_store_is_named_and_left_alone(tmp_path):
    with pytest.raises(InputError, match="is not a store"):
        Fleet(tmp_path)
    with closing(sqlite3.connect(tmp_path / "store.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    with pytest.raises(InputError, match="other program's"):
        Fleet(tmp_path, create=True)
    (tmp_path / "store.db").write_text("no database" * 100)
    with pytest.raises(InputError, match="is damaged"):
        Fleet(tmp_path)


def test_the_migrations_make_the_tables_that_the_code_expects(empty):
    with database.Database(empty.folder).reading() as session:
        context = MigrationContext.configure(session.connection(), opts={"compare_type": False})
        assert compare_metadata(context, Table.metadata) == []


def test_a_migration_is_done_whole_or_not_at_all_and_an_older_release_then_refuses(fleet, tmp_path, monkeypatch):
    def migrate(last_step):
        steps = f"op.add_column('events', sa.Column('cost', sa.Float)); op.execute({last_step!r})"
        revision = f"revision, down_revision = '{now + 1}', '{now}'"
        (scripts / "versions/next.py").write_text(
            f"import sqlalchemy as sa\nfrom alembic import op\n{revision}\ndef upgrade(): {steps}"
        )
        with monkeypatch.context() as patch:
            patch.setattr(database, "FORMAT", now + 1)
            patch.setattr(database, "MIGRATIONS", scripts)
            return Fleet(fleet.folder)

    scripts, now = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"), database.FORMAT
    wash = fleet.record("wash", "AC01", by="me")
    with pytest.raises(Exception, match="no such table"):
        migrate("DELETE FROM nowhere")
    assert migrate("UPDATE events SET cost = 1").events() == [wash]
    with pytest.raises(InputError, match=f"format {now + 1}.*upgrade it"):
        Fleet(fleet.folder)
