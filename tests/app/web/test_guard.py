import pytest
from fastapi.testclient import TestClient

from tests.app.flights import AWKWARD
from turbotrend.app.web.access import Access
from turbotrend.app.web.server import dashboard
from turbotrend.core.errors import InputError

NOTE = {"kind": "note", "engine": AWKWARD, "by": "A", "note": "seen"}
TOKEN = "a token that is long enough"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:8000", "[::1]:8000"])
def test_loopbacks_names_are_answered(client, host):
    assert client.get("/api/engines", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.invalid", "localhost.invalid", "x@localhost", "192.0.2.1", "[", ""])
def test_any_other_host_header_is_refused(client, host):
    answer = client.get("/api/engines", headers={"host": host})
    assert (answer.status_code, "R&D" in answer.text) == (400, False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": "http://localhost:8000"}, 200),
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "http://other.invalid"}, 403),
        ({"origin": "http://localhost:8001"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_only_our_own_pages_and_scripts_may_write(client, fleet, headers, status):
    assert client.post("/api/events", json=NOTE, headers=headers).status_code == status
    assert len(fleet.events()) == (status == 200)


def test_whatever_another_machine_can_reach_has_a_token():
    assert [Access.on(address).token for address in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    reachable = [*map(Access.on, ("0.0.0.0", "::", "", "192.0.2.1")), Access.on("127.0.0.1", names=["proxy.invalid"])]
    assert len({access.token for access in reachable if len(access.token) >= 32}) == 5
    hosts = ("192.0.2.1:8000", "Hangar.invalid", "other.invalid")
    assert list(map(Access.on("0.0.0.0", names=["hangar.invalid"]).knows, hosts)) == [True, True, False]
    with pytest.raises(InputError, match="16 characters"):
        Access.on("0.0.0.0", "short")


def test_a_token_comes_in_a_header_or_signs_a_browser_in(fleet):
    client = TestClient(dashboard(fleet, Access.on("127.0.0.1", TOKEN)), base_url="http://localhost")
    for path in ("/", "/api/engines", "/api/openapi.json", "/api/export/engines.csv", "/?token=wrong", "/?token=é"):
        assert client.get(path).status_code == 401
    assert client.post("/api/events", json=NOTE, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/engines", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200

    signed_in = client.get("/", params={"token": TOKEN})
    assert (signed_in.status_code, signed_in.url) == (200, "http://localhost/")
    assert "HttpOnly" in signed_in.history[0].headers["set-cookie"]
    assert client.post("/api/events", json=NOTE).status_code == 200


def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_length(fleet):
    client = TestClient(dashboard(fleet, upload_mb=2), base_url="http://localhost")
    assert client.post("/api/logs", files={"files": ("a.csv", b"x" * 1_500_000)}).status_code == 200
    large = client.build_request("POST", "/api/logs", files={"files": ("a.csv", b"x" * 2_000_001)})
    kind = {"content-type": large.headers["content-type"]}
    for content in (large.read(), iter([large.read()])):
        answer = client.post("/api/logs", content=content, headers=kind)
        assert (answer.status_code, "2 MB" in answer.json()["error"]) == (413, True)
    assert client.post("/api/events", json=NOTE | {"note": "x" * 1_000_000}).status_code == 413


def test_pages_can_be_neither_framed_nor_made_to_run_other_scripts(client):
    for path in ("/", "/missing"):
        policy = client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'self'; style-src") and "frame-ancestors 'none'" in policy
