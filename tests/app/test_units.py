"""A fleet that is logged in American units is never told of in any others."""

import json
import re
from datetime import date, timedelta

import polars as pl
import pytest
from fastapi.testclient import TestClient

from tests.app.flights import LEARN, PROBE, charts_of, words_of, write_logs
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard
from turbotrend.sim.fleet import Fault

# By canonical unit: the American one, and the factor and offset that lead to it.
AMERICAN = {
    "degC": ("°F", 1.8, 32),
    "kPa": ("psi", 0.145038, 0),
    "kg/h": ("lb/h", 2.20462, 0),
    "m": ("ft", 3.28084, 0),
    "km/h": ("kt", 0.539957, 0),
}
CANONICAL = re.compile(r".{0,60}(°C|degC|kPa|kgf|kg/h|km/h|\d\sm\b|\d\sK\b).{0,20}")
FAULTS = [
    PROBE,
    Fault("oil_system", 1, flight=9, size=6),
    Fault("sensor_tgt", 1, flight=11, size=12),
    Fault("sensor_fuel_flow", 2, flight=11, seconds=900, manner="stuck"),
]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    paths = write_logs(tmp_path_factory.mktemp("logs") / "A", FAULTS, until=date.today() - timedelta(2))
    for path in paths:
        log = pl.read_parquet(path)
        for unit, (american, factor, offset) in AMERICAN.items():
            for name in (name for name in log.columns if name.endswith(f"({unit})")):
                converted = (log[name] * factor + offset).alias(name.replace(f"({unit})", f"({american})"))
                log = log.drop(name).with_columns(converted)
        log.write_parquet(path)
    return paths


def all_that_shows(page):
    return words_of(page) + json.dumps(charts_of(page), default=lambda array: "", ensure_ascii=False)


def check(texts):
    assert [found[0] for text in texts for found in CANONICAL.finditer(text)] == []
    assert all(unit in " ".join(texts) for unit in ("°F", "psi", "lb/h"))


def test_the_summary_and_the_report(cli, logs, tmp_path):
    run = cli("analyze", logs[0].parent, "--learn", LEARN, "--profile", "tv3-117", "--out", tmp_path)
    pages = [all_that_shows(path.read_text("utf-8")) for path in tmp_path.rglob("*.html")]
    assert all(kind in " ".join(pages) for kind in ("Drifting since", "sensor fault", "Oil pressure −", "It reached"))
    check([run.out, run.err, *pages])


def test_the_stores_commands_and_the_dashboard(cli, logs, tmp_path):
    def fleet(*arguments):
        run = cli("fleet", *arguments, "--store", tmp_path / "store")
        assert run.status == 0, run.err
        return run.out + run.err

    washed = pl.read_parquet(logs[9])["time"][0] - timedelta(minutes=5)
    said = [
        fleet("add", logs[0].parent, "--learn", LEARN, "--profile", "tv3-117"),
        fleet("event", "wash", "A/2", "--at", f"{washed:%Y-%m-%d %H:%M}", "--by", "A"),
        *(fleet(*words.split()) for words in ("status", "alerts --all", "engine A/1", "engine A/2", "flight A/1 10")),
    ]
    assert "Recovery: " in said[-2]
    with Fleet(tmp_path / "store") as opened:
        client = TestClient(dashboard(opened), base_url="http://localhost:8000")
        addresses = [
            "/",
            "/report",
            "/aircraft?name=A",
            "/events",
            "/alerts",
            "/engine?id=A/1",
            "/engine?id=A/2",
            "/flight?engine=A/1&number=12",
        ]
        addresses += [f"/alerts/{case.id}" for case in opened.cases(True)]
        check(said + [all_that_shows(client.get(address).raise_for_status().text) for address in addresses])
