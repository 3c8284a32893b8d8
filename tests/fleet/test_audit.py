import hashlib
import json
from importlib.metadata import version

import pytest

from tests.app.flights import words_of
from tests.fleet.small import FAULTY, FLIGHTS, before, flights
from turbotrend.core.errors import InputError

SERIAL = "PCE-0412"


def test_the_file_has_what_was_entered_and_what_was_taken_back(empty, cli, tmp_path):
    (profile := tmp_path / "own.toml").write_text('extends = "turboshaft"\n[limits.hot]\nchannel = "tgt"\nabove = 900')
    empty.set_profile(profile)
    for day, gas in ((1, 1410.3), (2, 1714), (3, 1412)):
        values = {"ng 1": 95.2, "ITT 1 (°F)": gas, "ng 2": 94, "ITT 2 (°F)": 1399, "oat": -3}
        empty.add_reading("H-21", f"2026-03-0{day} 10:20", values, by="pilot")
    empty.record("installed", "H-21/1", by="planner", serial=SERIAL)
    (case,) = empty.cases()
    empty.review(case.id, "dismissed", by="engineer", why="a slip of the pen")
    empty.remove_log(2, by="engineer", why="the sheet says 1414")
    empty.add_reading("H-21", "2026-03-02 10:20", {"ng 1": 95.2, "ITT 1 (°F)": 1414}, by="engineer")
    empty.undo(empty.record("wash", "H-21", "2026-03-02", by="planner").id, by="planner", why="it was H-22")

    file = empty.audit(SERIAL.lower())
    (stint,) = file.stints
    typed = [({value.name: value.value for value in each.values}, bool(each.removed)) for each in stint.readings]
    assert typed[0] == ({"ng 1": 95.2, "ITT 1 (°F)": 1410.3, "oat": -3}, False)
    assert [(values["ITT 1 (°F)"], removed) for values, removed in typed[1:]] == [
        (1714, True),
        (1414, False),
        (1412, False),
    ]
    assert [(each.id, each.closed_as, len(each.notes)) for each in stint.cases] == [(case.id, "withdrawn", 1)]
    assert (file.serial, file.version) == (SERIAL, version("turbotrend"))
    assert not any("°C" in limit for limit in file.limits)

    command = ["fleet", "audit", SERIAL, "--store", empty.folder]
    assert cli(*command, "--out", tmp_path / "file.html").status == 0
    page = (tmp_path / "file.html").read_text()
    for said in ("1714", "the sheet says 1414", "a slip of the pen", "it was H-22", "above 1,652 °F", file.version):
        assert said in words_of(page)
    assert 'href="/' not in page and "<script" not in page
    assert "left alone" in cli(*command, "--out", tmp_path / "file.html").err
    (one_day,) = json.loads(cli(*command, "--since", "2026-03-03", "--until", "2026-03-03", "--json").out)["stints"]
    assert ([each["time"] for each in one_day["readings"]], one_day["events"]) == (["2026-03-03T10:20:00"], [])


def test_a_table_that_has_grown_gives_each_reading_once(empty, tmp_path):
    rows = [f"2026-03-0{day},95.{day},140{day},94,1390,12" for day in range(1, 6)]
    for length in (3, 5):
        (tmp_path / "checks.csv").write_text("\n".join(["date,ng 1,ITT 1 (F),ng 2,ITT 2 (F),oat (C)", *rows[:length]]))
        empty.add(tmp_path / "checks.csv", aircraft="H-21")
    empty.record("installed", "H-21/1", by="planner", serial=SERIAL)
    (stint,) = empty.audit(SERIAL).stints
    assert [bool(each.log.removed) for each in stint.logs] == [False, False]
    assert [(each.values[1].value, each.removed) for each in stint.readings] == [(1400 + n, None) for n in range(1, 6)]


def test_the_file_follows_its_engine_and_keeps_to_its_dates(fleet, days):
    moved = before(flights(1)[12])
    fleet.record("installed", "AC01/2", by="me", serial=SERIAL)
    fleet.record("engine_change", "AC01/2", moved, by="me", serial="spare")
    fleet.record("engine_change", "AC02/1", moved, by="me", serial=SERIAL)
    first, second = fleet.audit(SERIAL).stints
    assert [each.sha256 for each in first.logs] == [
        hashlib.sha256(day[0].read_bytes()).hexdigest() for day in days[:12]
    ]
    assert ([each.kind for each in first.events], first.readings) == (["installed", "engine_change"], [])
    assert (len(first.cases), second.cases) == (1, [])
    assert second.flights == sum(log.start > moved for log in flights(2)[:FLIGHTS])
    assert [stint.cases for stint in fleet.audit("spare").stints] == [[]]

    (sound,) = fleet.audit(SERIAL, until=before(flights(1)[FAULTY])).stints
    assert (sound.flights, sound.cases) == (FAULTY, [])
    assert len(fleet.audit(SERIAL, since=before(flights(1)[FAULTY + 1])).stints[0].cases) == 1  # it was still open
    for given, message in [(("nobody",), "no engine"), ((SERIAL, "2026-03-02", "2026-03-01"), "wrong way round")]:
        with pytest.raises(InputError, match=message):
            fleet.audit(*given)
