"""Replacing files, and what killed runs leave."""

import errno
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from turbotrend.core import files
from turbotrend.core.files import drafting, portable_name, replace_file, scratch_folder

WRITER = """
import sys
from pathlib import Path
from turbotrend.core.files import drafting, scratch_folder

with drafting(Path(sys.argv[1], "model")) as draft, scratch_folder(Path(sys.argv[1])) as folder:
    draft.write_text("half")
    (folder / "upload").touch()
    print("writing", flush=True)
    sys.stdin.read()
"""


def test_temporary_files_stay_while_their_process_runs_and_go_once_it_is_killed(tmp_path):
    (tmp_path / "model").write_text("old")
    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        in_use = set(tmp_path.rglob("*"))
        replace_file(tmp_path / "other", b"")
        assert (len(in_use), set(tmp_path.rglob("*"))) == (6, in_use | {tmp_path / "other"})
        writer.kill()
    with scratch_folder(tmp_path) as own:
        replace_file(tmp_path / "other", b"")
        assert own.is_dir()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model": "old", "other": ""}


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    replace_file(tmp_path / "model", b"old")
    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "model") as draft:
        draft.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    with pytest.raises(FileNotFoundError) as caught:
        replace_file(tmp_path / "nowhere" / "model", b"")
    assert caught.value.filename == str(tmp_path / "nowhere" / "model")


def test_a_file_that_another_program_has_open_is_waited_for_and_then_named(tmp_path, monkeypatch):
    def as_on_windows(source, target):
        if refusals:
            raise PermissionError(errno.EACCES, refusals.pop(), str(source), None, str(target))
        return replace(source, target)

    replace, refusals = Path.replace, ["Access is denied"] * 2
    monkeypatch.setattr(Path, "replace", as_on_windows)
    replace_file(tmp_path / "model", b"first")
    monkeypatch.setattr(files, "RETRY_S", -1)
    refusals.append("Access is denied")
    with pytest.raises(PermissionError, match=r"close any program that has it open.*model'"):
        replace_file(tmp_path / "model", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_link_and_a_private_file_stay_what_they_were(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    replace_file(tmp_path / "link", b"new")
    assert ((tmp_path / "file").read_bytes(), (tmp_path / "file").stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize("name", ["con", "NUL.csv", "aux .tar.gz", "COM1", "a:b?.csv", "log.", "log ", "", "a\tb"])
def test_names_that_windows_refuses_are_changed(name):
    changed = portable_name(name)
    assert changed and not PureWindowsPath(changed).is_reserved()
    assert not set(changed) & set(":?\t") and changed[-1] not in ". "


@pytest.mark.parametrize("name", ["console.csv", "Ми-8 № 12.csv", "COM10", "2026-03-14 (2).csv.gz"])
def test_other_names_are_kept(name):
    assert portable_name(name) == name
