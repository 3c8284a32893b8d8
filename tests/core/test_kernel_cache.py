"""Whatever becomes of the compiled code on disk, a kernel gives the right answer."""

import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import caching

from tests.damage import HARMS, seeds
from turbotrend.app import terminal
from turbotrend.core import compiled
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
    (folder / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(folder / "file"))
    with terminal.telling_of_compilation():
        assert new_run()(3) == 1.5
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_compilation_is_explained_once_and_only_when_it_happens(folder, capsys):
    for notices in (1, 0):
        with terminal.progress():
            halve = new_run()
            assert halve(1) + halve(1.5) == 1.25
        assert capsys.readouterr().err.count("Compiling") == notices


LATER_RUN = """
import sys
import numpy as np
import kernels

assert "numba" not in sys.modules
assert kernels.doubled(np.ones(2)).tolist() == [2, 2]
assert not {"scipy.linalg", "numba.np.arraymath"} & sys.modules.keys(), "loading imported what only compiling needs"
assert kernels.squared_length(np.array([3.0, 4.0])) == 25
assert kernels.doubled.stats.cache_hits and kernels.squared_length.stats.cache_hits
assert kernels.first_doubled(np.array([4.0])) == 8
"""
KERNELS = """
import numpy as np
from turbotrend.core.compiled import kernel

@kernel
def doubled(values):
    twice = np.empty(len(values))
    for place in range(len(values)):
        twice[place] = 2 * np.asarray(values)[place]  # numba has this one in `arraymath`
    return twice

@kernel
def squared_length(values):
    return np.dot(values, values)

@kernel
def first_doubled(values):
    return doubled(values)[0]
"""


def test_a_later_run_loads_kernels_without_the_compiler_and_can_still_call_blas_and_compile(folder, monkeypatch):
    (folder / "kernels.py").write_text(KERNELS)
    monkeypatch.syspath_prepend(folder)
    kernels = importlib.import_module("kernels")
    kernels.squared_length(kernels.doubled(np.ones(2)))
    settings = {"NUMBA_CACHE_DIR": str(folder), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    later = subprocess.run(
        [sys.executable, "-c", LATER_RUN], cwd=folder, env=os.environ | settings, capture_output=True
    )
    assert (later.returncode, later.stderr.decode()) == (0, "")


@pytest.mark.parametrize("module", ["core.dispatchers", "core.kernel_cache"])
def test_code_is_not_loaded_by_another_version_of_the_cache(folder, monkeypatch, module):
    new_run()(3)
    source = compiled._source
    monkeypatch.setattr(compiled, "_source", lambda name: source(name) + b"# changed" * (name == module))
    monkeypatch.setattr(compiled, "_checksum", compiled._checksum.__wrapped__)
    upgraded = new_run()
    assert (upgraded(3), len(upgraded.stats.cache_hits)) == (1.5, 0)
