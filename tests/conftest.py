import gc
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from turbotrend.app.cli import main
from turbotrend.fleet.db import database

TESTS = Path(__file__).parent
SHARED = TESTS.parents[1] / "shared"
LOWER_LAYERS = {"baseline", "core", "detect", "expert", "faults", "ingest", "networks", "sim", "wear"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str


def pytest_collection_modifyitems(items):
    """The tests of the lower layers are about half of all, and go last, so that the second worker begins with them.

    With a cold cache it then compiles their kernels while the first compiles the monitor's, and not the same ones.
    """
    items.sort(key=lambda item: any(item.path.is_relative_to(TESTS / layer) for layer in LOWER_LAYERS))


def pytest_collection_finish():
    """By now every library is loaded, and the garbage collector would go through them all again and again."""
    gc.freeze()
    gc.set_threshold(200_000)  # as the command does


@pytest.fixture(scope="session", autouse=True)
def _quicker_stores():
    """SQLAlchemy keeps compiled statements by dialect, and each of the hundreds of stores would have its own.

    Nor need a file be on the disk itself, since no test cuts the power.
    """
    create_engine, dialects, compiled = database.create_engine, [], {}

    def sharing(*given, **options):
        engine = create_engine(*given, **options, execution_options={"compiled_cache": compiled})
        dialects[:] = dialects or [engine.dialect]
        engine.dialect = dialects[0]
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "create_engine", sharing)
        patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session")
def shared():
    """Public data that the repository may not hold."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `turbotrend` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["turbotrend", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
