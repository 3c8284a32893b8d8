"""Whatever is recorded and reviewed in a store, every page opens and every output tells the same verdict."""

import csv
import io
import json
import random
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from tests.app.flights import words_of
from tests.fleet.small import write
from tests.monitor.aircraft import altered
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Status
from turbotrend.sim.fleet import Fault, simulate_aircraft

LEARN, FLIGHTS, STEPS = 8, 13, 5
CAUSES = ("compressor", "gas_generator_turbine", "power_turbine", "bleed_leak", "oil_system", "sensor_tgt")
EVENTS = ("wash", "repair", "inspection", "sensor_change", "engine_change")
VERDICTS = ("acknowledged", "confirmed", "dismissed", "dismissed", "reopened")


def flown(number, chance):
    """Up to last week, with a fault of any size. The second aircraft has a probe stuck as well."""
    fault = Fault(chance.choice(CAUSES), chance.choice((1, 2)), LEARN + 1, 600, size=chance.uniform(0.8, 2.5))
    logs = simulate_aircraft(number, FLIGHTS, [fault])
    if number == 2:
        logs[-1] = altered(logs[-1], "tgt", 1, lambda values, _: 0 * values + 600)
    later = timedelta(days=(datetime.now() - logs[-1].start).days - 6)
    return [replace(log, start=log.start + later) for log in logs]


def act(fleet, chance, last_flight):
    """What the store refuses, such as reopening an open alert, changes nothing."""
    with suppress(InputError):
        if chance.random() < 0.75:
            case, verdict = chance.choice(fleet.cases(everything=True)), chance.choice(VERDICTS)
            cause = chance.choice((*CAUSES, "a bird")) if verdict == "confirmed" else None
            fleet.review(case.id, verdict, by=chance.choice(("Ana", "Bo")), why="seen", cause=cause)
        else:
            when = last_flight + timedelta(days=chance.uniform(-3, 2))
            fleet.record(chance.choice(EVENTS), chance.choice(fleet.ranked()).id, when, by="Bo")


def plain(text):
    return " ".join(text.split())


def in_order(names, text):
    return sorted(names, key=lambda name: re.search(rf"\b{name}\b", text).start())


def check_the_verdict(fleet):
    """Returns the engines, in the order that every output must have."""
    engines, cases = fleet.status().ranked, fleet.cases(everything=True)
    for engine, line in zip(engines, fleet.ranked(), strict=True):
        margin = engine.margin and engine.margin.margin
        assert (line.id, line.status, line.headline, line.margin) == (engine.id, engine.status, engine.headline, margin)
        assert (line.engine.instruction, line.engine.deadline) == (engine.instruction, engine.deadline)
        assert (engine.instruction is not None) == engine.needs_attention
        assert all(alert.status.rank <= engine.status.rank for alert in engine.open_alerts)
        if margin is not None and margin <= 0:
            assert engine.status is Status.IMMEDIATE
        if engine.status is Status.IMMEDIATE:
            assert engine.deadline is None
            assert engine.instruction.startswith("Before the next flight")
        own = [case for case in cases if case.engine == engine.id and case.flight is not None]
        if any(case.state == "dismissed" and case.alert.kind == "trend" and not case.alert.ended for case in own):
            assert "unchanged" not in engine.headline.lower()
        confirmed = [case for case in own if case.state == "confirmed"]
        assert len(confirmed) == sum(bool(alert.confirmed) for alert in engine.alerts)
    return engines


def check_every_output(fleet, engines, cli, folder):
    client = TestClient(dashboard(fleet), base_url="http://localhost:8000")

    def get(address, **query):
        answer = client.get(address, params=query)
        assert answer.status_code == 200, address
        return answer.text

    told = [(engine.id, engine.status, plain(engine.headline)) for engine in engines]
    for rows in (
        json.loads(get("/api/engines"))["engines"],
        csv.DictReader(io.StringIO(fleet.export("engines").lstrip("\ufeff"))),
    ):
        assert [(row.get("id") or row["engine"], row["status"], plain(row["headline"])) for row in rows] == told
    store = ("--store", fleet.folder)
    as_json = json.loads(cli("fleet", "status", *store, "--json").out)["engines"]
    assert [(each["id"], each["status"], plain(each["headline"])) for each in as_json] == sorted(told)

    cli("fleet", "report", *store, "--out", folder)
    said = cli("fleet", "status", *store, "--fail-on", "action")
    assert said.status == (3 if engines[0].status.rank >= Status.ACTION.rank else 0)
    urgent = [engine.id for engine in engines if engine.needs_attention and not engine.is_only_worn]
    pages = [words_of(page) for page in (get("/"), (folder / "index.html").read_text("utf-8"))]
    for text in (plain(said.out), *(page.partition("Needs attention")[2] or page for page in pages)):
        assert in_order(urgent, text) == urgent
    for engine in engines:
        own = words_of(get("/engine", id=engine.id))
        for text in (plain(said.out), own, *pages):
            assert plain(engine.headline) in text
            assert (engine.instruction or "") in text
            assert not engine.margin or f"{engine.margin.margin:z.1f} °C".replace("-", "−") in text
    for address in ("/report", "/alerts", "/events", *(f"/alerts/{case.id}" for case in fleet.cases(everything=True))):
        get(address)


@pytest.mark.parametrize("seed", range(2))
def test_every_output_tells_the_same_verdict_after_any_reviews_and_events(seed, cli, tmp_path):
    chance = random.Random(seed)
    logs = flown(1, chance) + flown(2, chance)
    with Fleet(tmp_path / "store", create=True) as fleet:
        fleet.add(write(tmp_path / "logs", logs), learn=LEARN)
        assert any(engine.needs_attention for engine in check_the_verdict(fleet))
        for _ in range(2):
            for _ in range(STEPS):
                act(fleet, chance, logs[-1].start)
                engines = check_the_verdict(fleet)
            check_every_output(fleet, engines, cli, tmp_path / "report")
        assert any(case.reviews for case in fleet.cases(everything=True))
