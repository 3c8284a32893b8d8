"""Whatever becomes of the compiled code on disk, a kernel gives the right answer."""

import numba
import pytest
from numba.core import caching

from tests.damage import HARMS, seeds
from turbotrend.core.compiled import compile_as


def halved(number):
    return number / 2


def new_run():
    return compile_as("halved", halved)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    return tmp_path


@pytest.mark.parametrize("random", seeds())
def test_a_damaged_file_is_compiled_again_and_replaced(folder, random):
    new_run()(3)
    for ending in ("nbi", "nbc"):
        for harm in HARMS:
            harm(next(folder.rglob(f"*.{ending}")), random)
            assert new_run()(3) == 1.5
            healed = new_run()
            assert (healed(3), len(healed.stats.cache_hits)) == (1.5, 1)


def test_code_for_other_types_is_never_run_though_a_new_index_points_to_it(folder, monkeypatch):
    def disk_is_full(*_):
        raise OSError("No space left on device")

    new_run()(3)
    next(folder.rglob("*.nbi")).unlink()
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", disk_is_full)
    assert [new_run()(0.5), new_run()(0.5)] == [0.25, 0.25]


def test_with_no_folder_to_write_to_it_runs_and_says_what_would_help(folder, monkeypatch, capsys):
    from turbotrend.app import terminal

    (folder / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(folder / "file"))
    with terminal.telling_of_compilation():
        assert new_run()(3) == 1.5
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err
