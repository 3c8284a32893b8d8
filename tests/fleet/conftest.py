import shutil

import pytest

from tests.fleet.small import FAULT, FLIGHTS, LEARN, TODAY, findings, flights, write
from tests.year import service  # noqa: F401
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    write(folder, flights(1, FAULT)[:FLIGHTS] + flights(2)[:FLIGHTS])
    return folder


@pytest.fixture(scope="session")
def days(logs):
    return list(zip(*(sorted(folder.iterdir()) for folder in sorted(logs.iterdir())), strict=True))


@pytest.fixture(scope="session")
def expected(logs):
    found = findings(analyze(logs, learn=LEARN).engines)
    assert [engine for engine, (alerts, *_) in found.items() if alerts] == ["AC01/2"]
    return found


def _made(folder, paths):
    with Fleet(folder, create=True) as fleet:
        fleet.add(paths, learn=LEARN)
    return folder


def _copy(template, tmp_path):
    with Fleet(shutil.copytree(template, tmp_path / "store"), today=TODAY) as fleet:
        yield fleet


@pytest.fixture(scope="session")
def templates(tmp_path_factory, days):
    """Stores of no flights, of the learning flights, and of them all."""
    return [_made(tmp_path_factory.mktemp("store"), sum(days[:count], ())) for count in (0, LEARN, FLIGHTS)]


@pytest.fixture
def empty(templates, tmp_path):
    yield from _copy(templates[0], tmp_path)


@pytest.fixture
def learned(templates, tmp_path):
    yield from _copy(templates[1], tmp_path)


@pytest.fixture
def fleet(templates, tmp_path):
    yield from _copy(templates[2], tmp_path)
