import csv
import io
import json

import pytest

from tests.fleet.small import FAULTY, FLIGHTS, LEARN
from turbotrend.fleet.export import TABLES

HOSTILE = '=HYPERLINK("x");@a <b>[red]'


def test_add_and_status_give_the_json_of_analyze(cli, logs, tmp_path):
    store = ("--store", tmp_path / "store")
    added = cli("fleet", "add", logs, *store, "--learn", LEARN)
    assert (added.status, "New alert 1, on AC01/2" in added.out) == (0, True)
    stored, analysed = (
        {engine["id"]: engine["alerts"] for engine in json.loads(cli(*command, "--json").out)["engines"]}
        for command in (("fleet", "status", *store), ("analyze", logs, "--learn", LEARN))
    )
    assert stored == analysed
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    statuses = [
        cli("fleet", "add", *paths, *store).status
        for paths in ([logs], [logs, tmp_path / "bad.csv"], [tmp_path / "bad.csv"])
    ]
    assert statuses == [0, 1, 2]
    assert cli("fleet", "status", "--store", tmp_path / "typo").status == 2


def test_a_morning_at_the_command_line(cli, fleet, tmp_path):
    def run(*arguments, store=fleet.folder):
        done = cli("fleet", *arguments, "--store", store)
        assert done.status == 0, done.err
        return done.out

    assert "AC01/2" in run("status")
    assert "open" in run("alerts")
    assert "is acknowledged" in run("acknowledge", 1)
    assert "is dismissed" in run("dismiss", 1, "--why", "known")
    assert (run("alerts"), "dismissed" in run("alerts", "--all")) == ("None.\n", True)
    assert "is reopened" in run("reopen", 1, "--why", "it is not")
    assert "a cause of your own" in run("confirm", 1, "--cause", "bird", "--by", "A. N.")
    assert "Event 1 is on record" in run("event", "installed", "AC01/2", "--serial", "S1")
    run("event", "wash", "AC01/2", "--at", "2026-03-11 23:00")
    assert "no longer open" in run("event", "engine-change", "AC01/2", "--at", "2026-03-20", "--serial", "S2")
    assert all(word in run("history", "S1") for word in (f"{FLIGHTS} flights", "bird", "Recovery"))
    assert "is open" in run("undo", 3, "--why", "a slip")
    assert "Undone by" in run("events", "AC01")
    assert "serial number S1" in run("engine", "AC01/2")
    assert json.loads(run("engine", "AC01/2", "--json"))["cases"][0]["reviews"][-1]["by"] == "A. N."
    assert "Gas temperature" in run("flight", "AC01/2", FAULTY)
    assert "confirmed fault" in run("outlook", "--hours", 10)
    run("reading", "H1", "ng1=95", "tgt1 (°F)=1400", "--at", "2026-03-20 09:00", "--by", "me")
    log = json.loads(run("logs", "H1", "--json"))["logs"][0]
    run("remove", log["id"], "--why", "a test")
    assert "Removed by" in run("logs", "H1")
    assert "turboshaft" in run("profile")
    run("report", "AC01", "--out", tmp_path / "report")
    assert "AC01/2" in (tmp_path / "report/index.html").read_text()
    run("backup", tmp_path / "all.zip")
    run("restore", tmp_path / "all.zip", store=tmp_path / "copy")
    assert run("export", "reviews", store=tmp_path / "copy") == run("export", "reviews")


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_no_cell_of_an_export_is_a_formula(fleet, days):
    fleet.add_reading(HOSTILE, "2026-03-01", {"ng 1": 95, "tgt 1": 760}, by=HOSTILE)
    fleet.record("installed", "AC01/2", by=HOSTILE, serial=HOSTILE, note="fine\n-2+3")
    fleet.review(1, "confirmed", by=HOSTILE, why=f"+{HOSTILE}", cause=HOSTILE)
    for table in TABLES:
        text = fleet.export(table)
        for separator in ",;":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
            risky = [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
            assert all(isinstance(float(cell), float) for cell in risky), table
    assert rows(fleet.export("reviews"))[0]["by"] == "'=HYPERLINK(\"x\");'@a <b>[red]"


def test_exported_trends_are_the_engines(fleet):
    exported = [row for row in rows(fleet.export("trends", "AC01/2")) if row["channel"] == "tgt"]
    trend = fleet.engine("AC01/2").engine.trends["tgt"]
    assert [float(row["deviation"]) for row in exported] == pytest.approx(trend.deviation)
    assert [row["learning"] for row in exported] == ["True"] * LEARN + ["False"] * (FLIGHTS - LEARN)
    assert [row["engine"] for row in rows(fleet.export("engines", "AC02"))] == ["AC02/1", "AC02/2"]


def test_the_brief_and_the_exit_status_for_cron(cli, fleet):
    def status(*options):
        return cli("fleet", "status", "--store", fleet.folder, *options)

    new, old = status("--since", "2026-03-01", "--fail-on", "watch"), status("--since", "1d")
    assert (new.status, old.status, status("--since", "Tuesday").status) == (3, 0, 2)
    assert "New: a drift in" in new.out
    assert "New" not in old.out
    assert "Overdue: the review of a drift in" in old.out
    assert json.loads(status("--since", "2026-03-01", "--json").out)["brief"][0]["aircraft"] == "AC01"
    assert status("AC02", "--fail-on", "watch").status == 0
    assert status("AC02", "--fail-on", "unchecked").status == 3
