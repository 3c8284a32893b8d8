import io
import re
import tempfile
import zipfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import turbotrend
from tests.app.flights import words_of
from tests.ingest.samples import CLEAN
from turbotrend.api.fleet import Fleet
from turbotrend.app.web import staging
from turbotrend.app.web.logs_forms import meaning_choices
from turbotrend.app.web.server import dashboard
from turbotrend.core.channels import CHANNELS
from turbotrend.core.units import find_unit
from turbotrend.ingest.parsing.mapping import map_of
from turbotrend.ingest.parsing.names import get_vocabulary

PACKAGE = Path(turbotrend.__file__).parent
OPTION = re.compile(r"(?<![\w-])--[a-z]{2}|under \[\w+\]|`turbotrend fleet")


@pytest.fixture
def browser(tmp_path, monkeypatch):
    """Of an empty store, with a temporary folder of its own."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with Fleet(tmp_path / "new", create=True) as fleet:
        yield TestClient(dashboard(fleet), base_url="http://localhost")


def send(browser, named, address="/api/uploads", **query):
    answer = browser.post(address, files=[("files", pair) for pair in named.items()], params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_no_refusal_names_an_option_in_the_api_or_on_any_page(browser):
    unknown = {"A/unknown.csv": "Clock,Alpha\n1,2\n2,3\n", "A/units.csv": "Time,Ng (%),TGT\n0,90,700\n1,91,701\n"}
    waiting, added = send(browser, unknown), send(browser, unknown, "/api/logs")
    for address in (f"/upload/{waiting['id']}", f"/upload?import={added['id']}", f"/api/imports/{added['id']}"):
        said = words_of(browser.get(address).text)
        assert "say what they are" in said.lower() and not OPTION.search(said), said
    assert words_of(browser.get(f"/upload/{waiting['id']}").text).count("Answer in the table of its columns.") == 2
    assert not OPTION.search(str([waiting, added]))


def test_every_meaning_and_unit_that_is_offered_can_be_given():
    for choices in meaning_choices(CHANNELS).values():
        for name, choice in choices.items():
            for unit in ("", *choice.units):
                answer = "E2 " * choice.of_engine + name + f" ({unit})" * bool(unit)
                ((_, meaning),) = map_of({"columns": {"x": answer}}, get_vocabulary(), Path()).columns
                assert (meaning.name, meaning.engine, find_unit(meaning.unit) or meaning.unit) == (
                    name.replace("altb", "pressure_altitude"),
                    2 if choice.of_engine else None,
                    find_unit(unit) or unit,
                )


def test_each_file_in_a_zip_gets_an_outcome_that_says_what_to_do_and_clutter_gets_none(browser):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in {"a.csv": CLEAN, "b.csv": "", "c.fdr": "\0\1\2" * 99, "d.7z": "7z", "~$a.xlsx": ""}.items():
            archive.writestr(name, text)
    added = send(browser, {"G-ABCD.zip": packed.getvalue(), "Thumbs.db": ""}, "/api/logs")
    files = browser.get(f"/api/imports/{added['id']}").json()["files"]
    assert [(file["outcome"], file["aircraft"]) for file in files] == [("accepted", ["G-ABCD"]), *[("refused", [])] * 3]
    assert [bool(re.search(r": (export|unpack) it", file["reason"])) for file in files[1:]] == [True] * 3


def test_where_the_names_may_be_two_aircrafts_the_page_asks(browser):
    def log(day, speed):
        return f"Time,Ng (%),TGT (C)\n2026-03-0{day} 10:00:00,{speed},700\n2026-03-0{day} 10:00:01,{speed},701\n"

    named = {
        f"export/{name}_{day}.csv": log(day, speed) for name, speed in (("Red", 90), ("Blue", 95)) for day in (1, 2)
    }
    waiting = send(browser, named)
    groups = waiting["preview"]["groups"]
    assert [(len(group["logs"]), group["must_ask"]) for group in groups] == [(2, True)] * 2
    chosen = {
        "groups": {group["logs"][0]: name for group, name in zip(groups, "BR", strict=True)},
        "profile": "tv3-117",
    }
    added = browser.post(f"/api/uploads/{waiting['id']}/add", json=chosen).json()
    assert [file["aircraft"] for file in added["files"]] == [["R"], ["R"], ["B"], ["B"]]
    assert browser.app.state.store.profile_of("R").name == "tv3-117"


def test_a_table_of_samples_is_shown_with_the_aircraft_of_its_rows(browser):
    table = "Date,Aircraft,Engine,Fe (ppm),Colour\n2026-03-01,G-ABCD,1,2,red\n2026-03-09,G-EFGH,1,2,red\n"
    preview = send(browser, {"lab.csv": table})["preview"]
    assert [group["aircraft"] for group in preview["groups"]] == ["G-ABCD", "G-EFGH"]
    assert [column["header"] for column in preview["recorders"][0]["columns"] if not column["is_read"]] == ["Colour"]


def test_a_name_that_windows_would_refuse_is_kept_as_it_was_sent(browser):
    (file,) = send(browser, {"<A>/what?.csv": CLEAN}, "/api/logs")["files"]
    assert (Path(file["path"]).parts, file["aircraft"]) == (("<A>", "what?.csv"), ["<A>"])


def test_few_uploads_wait_and_none_is_left_behind(browser, tmp_path):
    def left():
        return len(list((tmp_path / "temporary").rglob("*.csv")))

    with browser:
        ids = [send(browser, {"a.csv": "a,b\n1,2\n"})["id"] for _ in range(staging.MOST_WAITING + 1)]
        assert (left(), browser.get(f"/upload/{ids[0]}").status_code) == (staging.MOST_WAITING, 404)
        browser.post(f"/api/uploads/{ids[1]}/discard")
        browser.post(f"/api/uploads/{ids[2]}/add", json={})
        expiry = browser.app.state.uploads._waiting[ids[3]].expiry
        expiry.function(*expiry.args)
        assert left() == 1
    assert list((tmp_path / "temporary").iterdir()) == []
