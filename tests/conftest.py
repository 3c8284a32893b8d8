import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from turbotrend.app.cli import main

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str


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
