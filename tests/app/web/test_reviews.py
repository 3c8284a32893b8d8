"""Reviews, print and exports, as the dashboard gives them."""

import csv
import io
import random

import pytest

from tests.app.flights import AWKWARD, words_of

ENGINE = f"{AWKWARD}/2"


def table(client, name, **query):
    content = client.get(f"/api/export/{name}.csv", params=query).content
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_after_any_reviews_every_page_opens_and_names_the_same_one(client, fleet, logs):
    (case,) = fleet.add(logs[9]).raised
    fleet.record("installed", ENGINE, by="planner", serial="S1")
    pages = {"/alerts": {"show": "all"}, f"/alerts/{case.id}": {}, "/engine": {"id": ENGINE}}
    pages |= {"/aircraft": {"name": AWKWARD}, "/serial": {"number": "S1"}, "/audit": {"serial": "S1"}}
    verdicts = ["confirmed", "acknowledged", "dismissed", "reopened"]
    for number, verdict in enumerate(verdicts + random.Random(1).choices(verdicts, k=6)):
        cause = {"cause": f"finding {number}"} if verdict == "confirmed" else {}
        given = {"verdict": verdict, "by": f"engineer {number}", "why": "seen", **cause}
        now = client.post(f"/api/alerts/{case.id}/reviews", json=given).json()
        if number in (1, 3):
            assert (now["decision"]["by"], now["decision"]["cause"]) == ("engineer 0", "finding 0")
        if number == 3:
            assert "counts again. Why: seen" in words_of(client.get(f"/alerts/{case.id}").text)
        for path, query in pages.items():
            assert now["reviewed"] in words_of(client.get(path, params=query).text), (number, path)
        if found := now["decision"]["cause"]:
            assert all(found in words_of(client.get(path).text).lower() for path in ("/", "/report"))
            assert f"Confirmed by {now['decision']['by']} on" in words_of(client.get("/report").text)
        is_listed = f'"/alerts/{case.id}"' in client.get("/alerts?show=dismissed").text
        assert is_listed == (now["state"] == "dismissed") == (not now["active"])
        (row,) = table(client, "alerts")
        assert (row["likeliest cause"], row["reviewed by"]) == (found or "sensor_tgt", now["decision"]["by"])


def test_a_form_that_was_opened_before_another_review_is_refused(client, fleet, logs):
    (case,) = fleet.add(logs[9]).raised
    assert f'name="seen" value="{case.revision}"' in client.get(f"/alerts/{case.id}").text
    fleet.review(case.id, "confirmed", by="the day shift", cause="sensor_tgt")
    late = {"verdict": "dismissed", "by": "the night shift", "why": "noise", "seen": case.revision}
    answer = client.post(f"/api/alerts/{case.id}/reviews", json=late)
    assert (answer.status_code, "Confirmed by the day shift" in answer.json()["error"]) == (409, True)


def test_a_dismissed_exceedance_has_no_badge_of_its_status(client, fleet, tmp_path):
    (profile := tmp_path / "own.toml").write_text('extends = "turboshaft"\n[limits.hot]\nchannel = "tgt"\nabove = 900')
    fleet.set_profile(profile)
    (case,) = fleet.add_reading("H-21", fleet.today, {"ng": 95, "tgt": 950}, by="pilot").raised
    pages = [f"/alerts/{case.id}", "/alerts?show=all", "/engine?id=H-21/1", "/aircraft?name=H-21"]
    assert all('"badge immediate"' in client.get(path).text for path in pages)
    assert "ompressor" not in words_of(client.get(pages[0]).text)
    fleet.review(case.id, "dismissed", by="me", why="a slip of the pen")
    assert not any('"badge immediate"' in client.get(path).text for path in pages)
    fleet.remove_log(fleet.logs("H-21")[0].id, by="me", why="a slip of the pen")
    assert "no longer raise this alert" in client.get(pages[0]).text


def test_exports_are_in_the_units_of_the_logs_unless_metric_ones_are_asked_for(client, fleet):
    engine = fleet.engine(ENGINE).engine
    for query, unit, scale in (({}, "°F", 1.8), ({"metric": True}, "degC", 1)):
        gas = [row for row in table(client, "trends", engine=ENGINE, **query) if row["channel"] == "tgt"]
        assert {row["unit"] for row in gas} == {unit}
        assert [float(row["deviation"]) for row in gas] == pytest.approx(
            scale * engine.trends["tgt"].deviation, abs=1e-4
        )
        (row,) = table(client, "engines", engine=ENGINE, **query)
        assert float(row[f"margin ({unit})"]) == pytest.approx(scale * engine.margin.margin, abs=1e-4)
