import shutil
from pathlib import Path

import pytest

from tests.aircraft import aircraft  # noqa: F401
from tests.app.live.brokers import Mosquitto


@pytest.fixture
def model(aircraft, tmp_path):  # noqa: F811
    return Path(shutil.copy(aircraft.model, tmp_path))


@pytest.fixture
def mosquitto(tmp_path):
    """Starts a broker with these lines of settings."""
    started = []
    yield lambda *settings: started.append(Mosquitto(tmp_path, settings)) or started[-1]
    for each in started:
        each.kill()
