"""An open alert hides no other fault, and a gap in a log makes none."""

import numpy as np
import pytest

from tests.monitor.aircraft import altered, only, ramp, run
from tests.monitor.years import LEARN, alerts_in, flight_of, lone, watched, without_rows, year
from turbotrend.core.channels import Signal
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profiles import load_profile
from turbotrend.sim.year import Fault, simulate_aircraft_year

IN_FLIGHT_S, SLOWLY_S = 600, 15_000


@pytest.mark.parametrize(
    ("cause", "position", "growth_s"),
    [
        ("power_turbine", 1, IN_FLIGHT_S),
        ("sensor_tgt", 1, IN_FLIGHT_S),
        ("bleed_leak", 2, IN_FLIGHT_S),
        ("compressor", 2, IN_FLIGHT_S),
        ("power_turbine", 1, SLOWLY_S),
        ("sensor_tgt", 1, SLOWLY_S),
        ("compressor", 2, SLOWLY_S),
        ("bleed_leak", 2, SLOWLY_S),
    ],
)
def test_a_second_fault_is_its_own_alert(cause, position, growth_s):
    logs = year(40, faults=(Fault("bleed_leak", 1, 18), Fault(cause, position, 26, growth_s=growth_s))).logs
    alerts = alerts_in(watched(logs), "trend")
    found = [(alert.engine, alert.causes[0].name, alert.ended) for alert in alerts]
    assert found == [(1, "bleed_leak", None), (position, cause, None)]
    assert 26 <= flight_of(alerts[1].raised, logs) <= 26 + growth_s // 3000


@pytest.mark.parametrize(("position", "at_least"), [(1, 29), (2, 25)])
def test_a_ramp_on_a_real_flight_is_found_under_an_open_alert(shared, position, at_least):
    """Of 30 starts. Those that are late or missed run into a descent, where the open fault may vary with the power."""
    flights = {log.name: log for log in take_in(shared / "data/citation", keep=lambda log, _: log).aircraft["PH-LAB"]}
    learned = run([flights["flight_b.csv"], flights["flight_d.csv"]], learn=2, profile=load_profile("turbofan"))
    learned.learn_alone()
    log = altered(flights["flight_c.csv"], "tgt", 1, lambda values, _: values + 20)
    log = altered(log, "fuel_flow", 1, lambda values, _: values * 1.08)
    [first] = [alert for alert in learned.copy().feed(log) if alert.kind == "trend"]
    assert first.engine == 1
    airborne = log.seconds[log.values[Signal("ias")] > 170]
    in_time = 0
    for start_s in np.linspace(airborne[0], airborne[-1] - 600, 30):
        raised = learned.copy().feed(altered(log, "tgt", position, ramp(40, start_s)))
        _, *further = (alert for alert in raised if alert.kind == "trend")
        assert [alert.engine for alert in further] in ([position], [])
        in_time += any(start_s < alert.raised.seconds < start_s + 600 for alert in further)
    assert in_time >= at_least


@pytest.mark.parametrize("is_lone", [False, True])
def test_gaps_of_minutes_in_the_air_raise_nothing(is_lone):
    rng, logs = np.random.default_rng(0), year(240).logs[:70]
    logs[LEARN:] = [without_rows(log, rng.uniform(200, log.seconds[-1]), rng.uniform(100, 900)) for log in logs[LEARN:]]
    assert alerts_in(watched(lone(logs) if is_lone else logs)) == []


def test_a_gap_soon_after_the_start_raises_nothing():
    *logs, last = year(240).logs[:26]
    assert alerts_in(watched([*logs, without_rows(last, 80, 100)])) == []


def test_with_gas_temperature_alone_a_probe_that_reads_low_is_traced_to_its_own_engine():
    logs = simulate_aircraft_year(
        3, 28, 11, faults=[Fault("sensor_tgt", 2, 18, size=-1, growth_s=18_000)], jobs=(), step_s=5
    ).logs
    few = ("ng", "tgt", "oat", "pressure_altitude")
    monitor = watched([only(log, lambda signal: signal.channel in few) for log in logs])
    hotter, cooler = alerts_in(monitor)
    assert (hotter.engine, bool(hotter.ended), "it was engine 2" in hotter.summary) == (1, True, True)
    assert (cooler.engine, cooler.ended, monitor.view.recoveries) == (2, None, [])
    assert cooler.shifts["tgt"] == pytest.approx(-25, abs=8)
