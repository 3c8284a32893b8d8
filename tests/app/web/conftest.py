import shutil
import socket
import threading
from datetime import date, timedelta

import pytest
import uvicorn
from fastapi.testclient import TestClient

from tests.app.flights import AWKWARD, LEARN, write_logs
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    """Of an aircraft with an awkward name, whose second engine's probe drifts in the tenth flight."""
    return write_logs(tmp_path_factory.mktemp("logs") / AWKWARD, until=date.today() - timedelta(5))


@pytest.fixture(scope="session")
def healthy_store(logs, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("healthy") / "store", create=True) as fleet:
        fleet.add(logs[:9], learn=LEARN)
    return fleet.folder


@pytest.fixture
def fleet(healthy_store, tmp_path):
    """With the flights before the fault."""
    with Fleet(shutil.copytree(healthy_store, tmp_path / "store")) as opened:
        yield opened


@pytest.fixture
def client(fleet):
    """Calls the application in this process: no socket is opened."""
    return TestClient(dashboard(fleet), base_url="http://localhost:8000")


@pytest.fixture
def address(fleet):
    """Of the dashboard, served from this process."""
    server = uvicorn.Server(uvicorn.Config(dashboard(fleet), log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()
