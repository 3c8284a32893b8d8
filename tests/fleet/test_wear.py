"""Wear in the store: its alerts, its figures, and what a wash gave back."""

import csv
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from tests.fleet import analyses
from tests.fleet.small import line
from tests.year import WASHED, maintenance_log, year
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard
from turbotrend.core.findings import Kind, Status
from turbotrend.fleet.db.tables import StoredAlert
from turbotrend.fleet.records import dismissals
from turbotrend.fleet.records.alerts import FOUND
from turbotrend.monitor.formats import ALERT

ENGINE = "AC01/1"


@pytest.fixture(scope="module")
def template(service, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("worn"), create=True) as fleet:
        fleet.add(service.logs[:WASHED], events=maintenance_log().head(2), **service.settings)
    return fleet.folder


@pytest.fixture
def worn(template, tmp_path):
    """On the eve of the wash."""
    with Fleet(shutil.copytree(template, tmp_path / "store"), today=year().logs[-1].start) as fleet:
        yield fleet


def wear_case(fleet):
    (case,) = (case for case in fleet.cases() if (case.engine, case.alert.kind) == (ENGINE, "wear"))
    return case


def test_the_list_and_the_export_have_the_figures_of_the_whole_history(worn, cli):
    listed, engine = line(worn, ENGINE), worn.engine(ENGINE).engine
    assert listed.engine.wear == engine.wear
    assert np.array_equal(listed.engine.tgt_at_power.wear, engine.tgt_at_power.wear, equal_nan=True)
    assert np.array_equal(listed.engine.trends["tgt"].wear, engine.trends["tgt"].wear, equal_nan=True)
    (row,) = csv.DictReader(io.StringIO(worn.export("engines", ENGINE)))
    assert [float(row["wear (degC)"]), float(row["wash gain (degC)"])] == [
        engine.wear.tgt_at_power,
        engine.wear.wash_gain,
    ]
    printed = cli("fleet", "status", "--store", worn.folder).out
    assert (listed.wear, f"{listed.wear:.1f} °C" in printed) == (engine.wear.tgt_at_power, True)


def test_a_wash_is_a_mark_with_its_recovery_and_no_new_baseline(worn, service, cli):
    baseline = worn.engine(ENGINE).engine.baseline_from
    worn.add(events=maintenance_log().head(3))
    assert worn.engine(ENGINE).marks[-1].recovery is None
    worn.add(service.logs[WASHED:])
    file = worn.engine(ENGINE)
    mark = file.marks[-1]
    (wash,) = (each for each in file.engine.wear.recoveries if each.kind == "wash" and each.recorded)
    assert (mark.event.kind, mark.recovery, wash.gain > 0) == ("wash", wash, True)
    assert mark.hours == round(file.engine.flights[WASHED - 1].engines[1].hours, 3)
    assert file.engine.baseline_from == baseline
    assert f"Recovery: {mark.recovery.gain:.1f} ±" in cli("fleet", "engine", ENGINE, "--store", worn.folder).out


def test_wear_is_no_fault_to_the_markov_chain_even_when_confirmed(worn):
    hours = worn.outlook().state_hours
    worn.review(wear_case(worn).id, "confirmed", by="me", cause="compressor")
    assert worn.outlook().state_hours[3] == hours[3]


def test_dismissed_wear_comes_back_as_it_grows(service, tmp_path, monkeypatch):
    monkeypatch.setattr(dismissals, "GROWTH", 0.01)
    extent = dismissals.Extent  # at one status throughout, so that only its size can bring it back
    monkeypatch.setattr(dismissals, "Extent", lambda status, *rest: extent(Status.WATCH, *rest))
    raised = next(alert.raised for alert in service.analysis.engines[0].alerts if alert.kind == "wear")
    flown = [log.name for log in service.logs].index(raised.log) + 1
    with Fleet(tmp_path, create=True) as fleet:
        fleet.add(service.logs[:flown], events=maintenance_log().head(2), **service.settings)
        case = wear_case(fleet)
        assert not fleet.review(case.id, "dismissed", by="me", why="a wash is planned").active
        assert "Wear that me dismissed" in " ".join(fleet.engine(ENGINE).engine.notes)
        fleet.add(service.logs[flown:WASHED])
        assert wear_case(fleet).id == case.id and "has grown" in wear_case(fleet).reviews[-1].why


def test_an_alerts_moments_lead_to_their_flights(worn):
    file = worn.engine(ENGINE)
    assert any(case.alert.onset.log != case.alert.raised.log for case in file.cases)
    for case in file.cases:
        assert file.flight_of(case.alert.raised) == case.flight
        assert file.engine.flights[file.flight_of(case.alert.onset)].log == case.alert.onset.log


def test_wear_is_confirmed_as_a_part_stays_open_and_teaches_no_diagnosis(worn):
    case = wear_case(worn)
    assert set(worn.causes(case.id)) <= {"compressor", "gas_generator_turbine", "power_turbine"}
    status = line(worn, ENGINE).status
    confirmed = worn.review(case.id, "confirmed", by="me", cause="compressor")
    assert (confirmed.active, confirmed.decision.precedent, line(worn, ENGINE).status) == (True, None, status)
    assert not confirmed.notes  # the repair that followed it was of a fault, and is not taken to be of the wear
    worn.review(case.id, "dismissed", by="me", why="a wash is planned")
    assert worn.review(case.id, "reopened", by="me", why="it is put off").decision == confirmed.decision


def test_an_upgrade_holds_a_wear_alert_that_it_does_not_raise(worn, monkeypatch):
    case = wear_case(worn)
    analyses.blind(monkeypatch)
    worn.rebuild()
    assert (wear_case(worn).alert, "stays open" in wear_case(worn).notes[-1].text) == (case.alert, True)


@pytest.mark.parametrize("times", [1, 5])
def test_a_trend_of_an_older_analysis_is_called_wear_if_wear_is_most_of_it(worn, times):
    case, rise = wear_case(worn), worn.engine(ENGINE).engine.trends["tgt"].wear[-1]
    trend = replace(
        case.alert, kind=Kind.TREND, channels=["tgt"], onset=case.alert.raised, shifts={"tgt": times * rise}
    )
    with worn._database.writing() as session:
        row = session.get(StoredAlert, case.id)
        row.alert, row.found = ALERT.dump(trend), FOUND.dump([trend])
    worn.rebuild()
    held = worn.case(case.id)
    assert (held.active, "takes it for ordinary wear" in held.notes[-1].text) == (True, times == 1)


def test_the_dashboard_shows_a_wear_alert_and_a_recovery(worn, service):
    client, case = TestClient(dashboard(worn), base_url="http://localhost:8000"), wear_case(worn)
    assert all("Wear has moved" in client.get(page).text for page in ("/alerts", f"/alerts/{case.id}"))
    worn.add(service.logs[WASHED:], events=maintenance_log())
    assert "Change in margin" in client.get("/engine", params={"id": ENGINE}).text
