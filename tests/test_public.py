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
from textwrap import dedent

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


def test_the_quick_end_of_a_command_loses_no_output_and_lets_libraries_clean_up():
    code = """
        import atexit, sys, types
        from turbotrend.__main__ import run

        class Result:
            def __del__(self):
                print("taken apart")

        def main():
            result = Result()
            atexit.register(print, "cleaned up")
            print("unflushed", end=" ")
            sys.exit(int(sys.argv[1]))

        sys.modules["turbotrend.app.cli"] = types.SimpleNamespace(main=main)
        run()
    """
    done, failed = (
        subprocess.run([sys.executable, "-c", dedent(code), status], capture_output=True) for status in "02"
    )
    assert (done.returncode, done.stdout.split()) == (0, b"unflushed cleaned up".split())
    assert (failed.returncode, failed.stdout.split()) == (2, b"unflushed taken apart cleaned up".split())
