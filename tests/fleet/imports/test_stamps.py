"""A folder that is added each morning is not read again, and yet no new file in it is missed."""

import os
import shutil
from types import SimpleNamespace

import pytest

from tests.fleet.small import FAULT, flights
from turbotrend.api.simulate import table_of
from turbotrend.fleet.imports import stamps


@pytest.fixture
def hashed(monkeypatch):
    """The files that are read to find their names. Those of a test have only just been written."""
    names, name = [], stamps._name
    monkeypatch.setattr(stamps, "SETTLED_S", -1.0)
    monkeypatch.setattr(stamps, "_name", lambda file: names.append(file.name) or name(file))
    return names


def test_only_what_is_new_in_a_folder_is_read(empty, days, tmp_path, hashed):
    (folder := tmp_path / "AC01").mkdir()
    for day in range(3):
        shutil.copy(days[day][0], folder)
        assert [file.outcome for file in empty.add(folder).files] == ["duplicate"] * day + ["accepted"]
    assert hashed == [day[0].name for day in days[:3]]


def test_a_recorder_with_a_dead_clock_and_files_of_one_name_and_size_loses_no_flight(
    empty, days, tmp_path, hashed, monkeypatch
):
    dead = SimpleNamespace(st_size=1 << 20, st_mtime=1.5e9, st_ctime=1.5e9, st_mtime_ns=0, st_ctime_ns=0)
    monkeypatch.setattr(stamps, "os", SimpleNamespace(fstat=lambda _: dead))
    (folder := tmp_path / "AC01").mkdir()
    for day in days[:2]:
        shutil.copy(day[0], folder / f"LOG001{day[0].suffix}")
        assert [file.outcome for file in empty.add(folder).files] == ["accepted"]


def test_a_file_that_has_just_changed_is_read_again(empty, days, tmp_path, hashed, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLED_S", 3600.0)
    (folder := tmp_path / "AC01").mkdir()
    os.utime(shutil.copy(days[0][0], folder), (1.5e9, 1.5e9))  # as a copy that keeps its file's time has it
    empty.add(folder)
    empty.add(folder)
    assert len(hashed) == 2


def test_a_file_that_is_written_over_under_a_clock_that_was_never_set_is_read_again(
    empty, tmp_path, hashed, monkeypatch
):
    """A recorder may fill a file of a fixed size bit by bit, which changes neither its size nor its first bytes."""
    unset = SimpleNamespace(st_size=1 << 20, st_mtime=315532800, st_ctime=315532800, st_mtime_ns=0, st_ctime_ns=0)
    monkeypatch.setattr(stamps, "os", SimpleNamespace(fstat=lambda _: unset))
    (folder := tmp_path / "AC01").mkdir()
    table = table_of(flights(1, FAULT)[0])
    for rows in (len(table) // 2, len(table)):
        table[:rows].write_csv(folder / "LOG001.csv")
        assert [(file.outcome, file.rows) for file in empty.add(folder).files] == [("accepted", rows)]
