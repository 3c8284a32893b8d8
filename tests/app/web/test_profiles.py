from tests.app.flights import AWKWARD

BASE = b'extends = "turboshaft"\n[limits.ng]\nchannel = "ng"\nabove = 60\n'


def upload(client, **files):
    parts = [("file", (f"{name}.toml", content)) for name, content in files.items()]
    return client.post("/api/profile-file", files=parts, data={"aircraft": AWKWARD, "by": "me"})


def test_a_profile_is_uploaded_with_the_file_that_it_extends_and_is_then_offered(client, fleet):
    assert "is now bell" in upload(client, bell=b'extends = "types/base.toml"', base=BASE).json()["notes"][0]
    assert {case.alert.kind for case in fleet.cases()} == {"exceedance"}
    (bell,) = fleet.profiles()
    assert f'<option value="{bell.id}">bell' in client.get("/profiles").text
    client.post("/api/profiles", json={"profile": "turboshaft", "aircraft": "*", "by": "you"})
    assert (fleet.cases(), fleet.events()[-1].by, fleet.profiles()[0].is_for_new_aircraft) == ([], "you", True)


def test_no_file_of_the_servers_is_read(client, tmp_path):
    (own := tmp_path / "base.toml").write_bytes(BASE)
    assert (
        "Unknown profile" in client.post("/api/profiles", json={"profile": str(own), "aircraft": "*", "by": "me"}).text
    )
    refusal = upload(client, bell=f'extends = "{own.as_posix()}"'.encode()).json()["error"]
    assert "used: bell.toml: extends: base.toml is neither a file nor" in refusal


def test_an_event_needs_no_time_and_an_undone_serial_number_still_has_a_page(client, fleet):
    event = {"kind": "installed", "engine": f"{AWKWARD}/1", "serial": "S 1", "by": "me", "moved": "false"}
    answer = client.post("/api/events", json=event | {"when": "2026-01-05"}).json()
    assert (answer["has_hour"], "S 1" in client.get("/serials").text) == (False, True)
    fleet.undo(answer["id"], by="me", why="a slip")
    page = client.get("/serial", params={"number": "S 1"})
    assert (page.status_code, "a slip" in page.text) == (200, True)
    timed = client.post("/api/events", json=event | {"when": "2026-01-05", "time": "16:30"}).json()
    assert timed["time"] == "2026-01-05T16:30:00"
