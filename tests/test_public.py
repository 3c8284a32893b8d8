"""The package's face: its names, its version, and the examples in its docstrings."""

import ast
import doctest
import inspect
import subprocess
import sys
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import pytest

import turbotrend

ROOT = Path(__file__).parents[1]
FUNCTIONS = [name for name in turbotrend.__all__ if name not in ("InputError", "Monitor")]


def test_completion_shows_the_public_names_and_no_others():
    assert set(dir(turbotrend)) == {*turbotrend.__all__, "__version__"}
    source = ast.parse(Path(turbotrend.__file__).read_text())
    for_editors = {node.asname for node in ast.walk(source) if isinstance(node, ast.alias) and node.asname}
    assert for_editors == set(turbotrend.__all__)


def test_the_version(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert turbotrend.__version__ == version
    assert cli("--version") == (0, f"turbotrend {version}\n", "")


def test_importing_the_package_loads_no_library():
    code = "import sys, turbotrend; print({'numpy', 'polars', 'pandas', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture(scope="module")
def simulate_once(tmp_path_factory):
    """Several examples begin with the same fleet."""
    simulate = turbotrend.simulate
    once = cache(lambda **options: simulate(tmp_path_factory.mktemp("fleet"), **options))
    return lambda _, **options: once(**options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_tells_of_each_argument_and_its_example_runs(name, simulate_once, tmp_path, monkeypatch):
    function = getattr(turbotrend, name)
    text = inspect.getdoc(function)
    assert [each for each in inspect.signature(function).parameters if f"\n    {each}: " not in text] == []
    assert name in ("Fleet", "serve") or "\nReturns:" in text or "\nYields:" in text

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setitem(vars(turbotrend), "simulate", simulate_once)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    assert example.examples
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
