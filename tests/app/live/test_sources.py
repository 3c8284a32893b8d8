import os

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.app.live import sources
from turbotrend.app.live.sources import FollowedFile, Lines, StandardInput

LINES = ["Время;Температура газов лев (°C);Обороты", "12:00:00;780;91,5", "12:00:01;781;91,6"]


@given(st.sampled_from(["utf-8", "utf-16", "cp1251"]), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(2, 99))
def test_lines_are_whole_however_the_bytes_come(encoding, end, size):
    data, lines = end.join(LINES).encode(encoding), Lines()
    found = [line for first in range(0, len(data), size) for line in lines.feed(data[first : first + size])]
    assert found + lines.feed(b"", last=True) == LINES


def test_noise_and_endless_lines_cost_only_themselves(monkeypatch):
    monkeypatch.setattr(sources, "LONGEST_LINE", 1000)
    lines = Lines()
    lines.feed(bytes(range(256)) + b"\n")
    assert not any(lines.feed(b"7" * 900) for _ in range(50))
    stump, *rest = lines.feed("\nTGT (°C)\n".encode())
    assert len(stump) <= 1001 and rest == ["TGT (°C)"]


def test_a_pipe_is_waited_for_no_longer_than_asked():
    reading, writing = os.pipe()
    source = StandardInput(reading)
    assert source.read(0.01) == []
    os.write(writing, b"a\nb")
    os.close(writing)
    assert [source.read(5) for _ in range(3)] == [["a"], ["b"], None]
    os.close(reading)


@pytest.mark.parametrize("how", ["emptied", "rewritten", "moved"])
def test_a_file_is_followed_from_before_it_exists_until_after_it_is_replaced(tmp_path, how):
    path = tmp_path / "live.csv"
    source = FollowedFile(path)
    assert source.read(0) == []
    path.write_text("one\ntw")
    assert (source.read(0), source.read(0)) == (["one"], [])
    with path.open("a") as file:
        file.write("o\n")
    assert source.read(0) == ["two"]
    if how == "moved":
        path.rename(tmp_path / "earlier.csv")
        assert source.read(0) == []
    new = "a longer line than before" if how == "rewritten" else "x"
    path.write_text(f"{new}\n")
    assert source.read(5) == [new]


def test_a_followed_file_is_not_kept_open_and_its_last_rows_outlive_a_rename(tmp_path):
    path = tmp_path / "live.csv"
    path.write_text("one\n")
    source = FollowedFile(path)
    assert source.read(0) == ["one"]
    assert str(path) not in [file.path for file in psutil.Process().open_files()]
    with path.open("a") as file:
        file.write("two\n")
    path.rename(tmp_path / "earlier.csv")
    path.write_text("three\n")
    assert source.read(5) + source.read(5) == ["two", "three"]


def test_a_file_that_the_recorder_has_locked_is_waited_for(tmp_path, monkeypatch):
    def locked(*_, **__):
        raise PermissionError(13, "Permission denied")

    (path := tmp_path / "live.csv").write_text("one\n")
    source = FollowedFile(path)
    with monkeypatch.context() as recorder:
        recorder.setattr(type(path), "open", locked)
        assert (source.read(0), source.trouble) == ([], "permission denied")
    assert (source.read(0), source.trouble) == (["one"], "")
