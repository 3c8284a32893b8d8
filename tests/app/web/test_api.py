import csv
import html
import io
import re
import socket
from datetime import datetime, timedelta
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from tests.app.flights import AWKWARD, words_of
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard

ENGINE = f"{AWKWARD}/2"


def upload(client, named, **query):
    answer = client.post("/api/logs", files=[("files", pair) for pair in named], params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_uploads_take_their_aircraft_from_their_folders_and_each_is_accounted_for(client, logs, tmp_path):
    ninth, tenth, eleventh = (path.read_bytes() for path in logs[8:11])
    named = [("old.parquet", ninth), ("../../B/2026/a.parquet", tenth), ("a.parquet", eleventh), ("a.parquet", b"?")]
    added = upload(client, named)
    assert [(file["path"], file["outcome"]) for file in added["files"]] == [
        ("old.parquet", "duplicate"),
        ("B/2026/a.parquet", "accepted"),
        ("a.parquet", "refused"),
        ("a (2).parquet", "refused"),
    ]
    assert (added["aircraft"], "which aircraft" in added["files"][2]["reason"]) == (["B"], True)
    (log,) = client.get("/api/logs", params={"aircraft": "B"}).json()["logs"]
    assert client.get(f"/api/logs/{log['id']}/original").content == tenth
    assert client.post(f"/api/logs/{log['id']}/remove", json={"by": "A", "why": "not ours"}).status_code == 200
    assert {engine["aircraft"] for engine in client.get("/api/engines").json()["engines"]} == {AWKWARD}


def test_every_link_leads_to_a_page_and_names_stay_text_in_pages_and_exports(client, logs):
    (case,) = upload(client, [(f"{AWKWARD}.parquet", logs[9].read_bytes())], aircraft=AWKWARD)["raised"]
    signed = {"by": AWKWARD, "why": AWKWARD}
    client.post(f"/api/alerts/{case['id']}/reviews", json=signed | {"verdict": "acknowledged"}).raise_for_status()
    for event in ({"kind": "installed", "serial": AWKWARD}, {"kind": "wash"}):
        client.post("/api/events", json=event | {"engine": ENGINE, "by": AWKWARD, "note": AWKWARD}).raise_for_status()

    seen, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in seen and not re.search(r"number=[2-8]$", path):
            seen[path] = answer = client.get(path)
            assert answer.status_code == 200, path
            if answer.headers["content-type"].startswith("text/html"):
                assert "<b>R&D" not in answer.text, path
                waiting += map(html.unescape, re.findall(r'(?:href|src)="(/[^"]*)"', answer.text))
    pages = {re.sub(r"\?.*|/\d+", "", path) for path in seen}
    assert pages >= {"/engine", "/flight", "/alerts", "/serial", "/logs", "/reading", "/events", "/report", "/api"}
    assert f"Acknowledged by {AWKWARD}" in words_of(seen[f"/alerts/{case['id']}"].text)

    exports = {path[len("/api/export/") : -4]: answer for path, answer in seen.items() if path.endswith(".csv")}
    assert " ".join(sorted(exports)) == "alerts checks engines events flights logs reviews samples trends usage"
    for table, answer in exports.items():
        cells = [cell for row in csv.reader(io.StringIO(answer.content.decode("utf-8-sig"))) for cell in row]
        assert any(AWKWARD in cell for cell in cells) or table in ("checks", "samples")  # it has none of those
        assert not any(cell.startswith(("=", "\ufeff")) for cell in cells)


def test_an_engine_its_trends_and_its_flights_are_found_by_its_id(client):
    path = f"/api/engines/{quote(ENGINE)}"
    assert client.get(path).json()["engine"]["status"] == "normal"
    assert len(client.get(f"{path}/trends").json()["trends"]["tgt"]["deviation"]) == 9
    assert 600 < max(filter(None, client.get(f"{path}/flights/8").json()["expected"]["tgt"])) < 1000


def test_a_new_baseline_can_be_undone(client):
    event = client.post("/api/events", json={"kind": "sensor_change", "engine": ENGINE, "by": "A"}).json()
    assert "1 engine normal and 1 engine learning" in client.get("/").text
    client.post(f"/api/events/{event['id']}/undo", json={"by": "A", "why": "wrong aircraft"}).raise_for_status()
    assert "2 engines normal" in client.get("/").text


def test_an_engine_with_no_recent_flight_is_never_normal(fleet):
    with Fleet(fleet.folder, today=datetime.now() + timedelta(60)) as later:
        page = TestClient(dashboard(later), base_url="http://localhost").get("/").text
    assert "2 engines not checked" in page and "Unchanged since 2" not in page


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/api/engines/nobody/1", None, 404, "nobody"),
        ("/api/alerts/7", None, 404, "7"),
        (f"/api/alerts/{10**30}", None, 400, "alert"),
        ("/api/export/secrets.csv", None, 400, "'engines'"),
        ("/api/outlook?hours=0", None, 400, "hours"),
        ("/api/events", {"kind": "wash", "engine": ENGINE}, 400, "by: Field required"),
        ("/api/events", {"kind": "wash", "engine": ENGINE, "by": "A", "wen": "2026-01-01"}, 400, "wen"),
        ("/api/events", {"kind": "wash", "engine": ENGINE, "by": "A", "when": "Friday"}, 400, "Friday"),
        ("/api/readings", {"aircraft": "A", "by": "A", "when": "2026-01-01", "values": {}}, 400, "reading"),
        ("/api/logs", {}, 400, "files"),
    ],
)
def test_a_mistake_gets_its_reason(client, path, body, status, reason):
    answer = client.get(path) if body is None else client.post(path, json=body)
    assert (answer.status_code, reason in answer.json()["error"]) == (status, True), answer.text


def test_the_api_page_describes_every_operation(client):
    words, paths = words_of(client.get("/api").text), client.get("/api/openapi.json").json()["paths"]
    described = [
        f"{method.upper()} {path} {paths[path][method]['description']}" for path in paths for method in paths[path]
    ]
    assert len(described) > 15 and all(each in words for each in described)
    assert "One of acknowledged, confirmed, dismissed, reopened." in words
    assert client.get("/docs").status_code == 404


def test_an_empty_store_has_every_page(tmp_path):
    with Fleet(tmp_path / "new", create=True) as fleet:
        client = TestClient(dashboard(fleet), base_url="http://localhost")
        assert "No flights yet" in client.get("/").text
        for path in ("/alerts", "/upload", "/reading?aircraft=A", "/events", "/report", "/api/outlook"):
            assert client.get(path).status_code == 200


def test_a_port_in_use_is_explained(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        run = cli("serve", "--store", tmp_path / "store", "--port", ours.getsockname()[1])
    assert (run.status, "--port" in run.err, (tmp_path / "store").exists()) == (2, True, False)


def test_a_maintenance_log_is_taken_whole_or_refused_by_its_own_name(client, fleet):
    def send(words):
        file = ("work.csv", f"date,event\n{datetime.now() - timedelta(9):%Y-%m-%d},{words}\n")
        return client.post("/api/maintenance-log", files={"file": file}, data={"by": "planner"})

    refusal = send("polish").json()["error"]
    assert refusal.lower().startswith("work.csv: ") and "polish" in refusal and fleet.events() == []
    assert ["1 new" in send("compressor wash").json()["notes"][0] for _ in range(2)] == [True, False]
    assert [(event.kind, event.by, event.has_hour) for event in fleet.events()] == [("wash", "planner", False)]
    assert "23:59" not in client.get("/events").text
