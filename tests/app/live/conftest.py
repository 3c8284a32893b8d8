import shutil
import threading
from pathlib import Path

import pytest

from tests.aircraft import aircraft, without_warming_up  # noqa: F401
from tests.app.live.brokers import Mosquitto, make_certificates, until
from turbotrend.app import terminal
from turbotrend.app.live import loop, mqtt, session
from turbotrend.core.errors import InputError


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


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


class Watch(threading.Thread):
    def __init__(self, options):
        super().__init__(daemon=True)
        self.options, self.said, self.is_stopped, self.status = options, [], False, None
        self.start()

    def run(self):
        try:
            self.status = session.watch(self.options)
        except InputError as error:
            self.said.append(str(error))
            self.status = terminal.NOTHING_DONE

    def says(self, words, times=1):
        until(lambda: sum(words in line for line in self.said) >= times or not self.is_alive())
        assert sum(words in line for line in self.said) >= times, self.said
        return self

    def stop(self):
        self.is_stopped = True
        self.join()
        return self.status


@pytest.fixture
def watch(model, keys, monkeypatch):
    """Starts one, with waits that are cut short. It is stopped as by Ctrl-C."""
    read, started = mqtt.Broker.read, []

    def read_until_stopped(broker, timeout_s):
        if threading.current_thread().is_stopped:
            raise KeyboardInterrupt
        return read(broker, timeout_s)

    def start(address, state=None, silence_s=30, certificates=(keys / "ca.pem", None, None)):
        options = session.WatchOptions(model, None, address, None, certificates, state, None, False, silence_s, True)
        started.append(Watch(options))
        return started[-1]

    monkeypatch.setattr(mqtt.Broker, "read", read_until_stopped)
    monkeypatch.setattr(terminal, "warn", lambda line: getattr(threading.current_thread(), "said", []).append(line))
    monkeypatch.setattr(loop, "TICK_S", 0.01)
    monkeypatch.setattr(mqtt, "RECONNECT_S", (0.02, 0.02))
    monkeypatch.setattr(mqtt, "RESEND_S", 0.02)
    yield start
    for each in started:
        each.stop()
