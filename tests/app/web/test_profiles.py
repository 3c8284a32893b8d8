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


def test_a_chart_alone_is_added_to_the_aircraft_s_profile_and_can_be_given_again(client, fleet):
    def give(limit):
        rows = (f"{oat},{torque},{limit + oat + torque}\n" for oat in (0, 30) for torque in (60, 80))
        file = ("chart.csv", "OAT (C),Torque (%),Max TOT (C)\n" + "".join(rows))
        return client.post("/api/profile-file", files={"file": file}, data={"aircraft": AWKWARD, "by": "me"})

    upload(client, bell=BASE)
    charts = []
    for limit in (600, 610):
        assert give(limit).status_code == 200
        (own,) = (each.profile for each in fleet.profiles() if AWKWARD in each.aircraft)
        assert (own.name, list(own.limits)) == ("bell with chart", ["ng"])
        charts.append(own.power_assurance.chart)
    assert None not in charts and charts[0] != charts[1]
