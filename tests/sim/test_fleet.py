from collections import Counter

import numpy as np
import pytest

from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.errors import InputError
from turbotrend.sim.fleet import Fault, learning_flights, plan_failures, plan_faults, simulate_aircraft, simulate_fleet
from turbotrend.sim.sensors import SENSORS, measure

CRUISE = slice(1600, 2300)


@pytest.fixture(scope="module")
def healthy():
    return simulate_aircraft(3, 20)


def change(healthy, fault, signal, flight=0):
    log = simulate_aircraft(3, flight + 1, [fault])[flight]
    return log.values[signal] - healthy[flight].values[signal]


def test_a_seed_fixes_an_aircraft_whatever_else_is_asked(healthy):
    fleet = list(simulate_fleet([[]] * 5, flights=2))
    assert [aircraft.tail for aircraft in fleet] == ["AC01", "AC02", "AC03", "AC04", "AC05"]
    np.testing.assert_equal(fleet[2].logs[1].values, healthy[1].values)
    assert simulate_aircraft(3, 1, seed=1)[0].start != healthy[0].start


def test_every_reading_is_possible_and_few_are_missing(healthy):
    for signal in healthy[0].values:
        values = np.concatenate([log.values[signal] for log in healthy])
        low, high = CHANNELS[signal.channel].possible
        assert low <= np.nanmin(values) <= np.nanmax(values) <= high
        assert np.isnan(values).mean() < 0.001


def test_a_flight_starts_cold_is_governed_and_runs_down(healthy):
    for log in healthy:
        ng, tgt, speed = (log.values[Signal(name, 1)] for name in ("ng", "tgt", "np"))
        assert np.nanmax(ng[:8]) == 0
        assert abs(np.nanmean(tgt[:8] - log.values[Signal("oat")][:8])) < 20
        assert np.nanmax(tgt[:120]) > np.nanmean(tgt[140:165]) + 30  # the start's peak
        assert np.nanpercentile(abs(speed[260:-200] - 95), 99) < 2
        assert np.nanmean(ng[-3:]) < 2
        left, right = (np.nanmean(log.values[Signal("torque", engine)][CRUISE]) for engine in (1, 2))
        assert left == pytest.approx(right, rel=0.08)


def test_a_drift_grows_from_its_onset_and_touches_one_sensor(healthy):
    fault = Fault("sensor_tgt", engine=2, seconds=900, size=-1)
    error = change(healthy, fault, Signal("tgt", 2))
    assert np.nanmax(abs(error[:900])) == 0
    assert np.nanmean(error[1190:1210]) == pytest.approx(-12.5, abs=0.5)
    assert np.nanmean(error[1500:]) == pytest.approx(-25, abs=0.1)
    assert np.nanmax(abs(change(healthy, fault, Signal("tgt", 1)))) == 0


def test_a_slow_fault_grows_over_recorded_time(healthy):
    error = change(healthy, Fault("sensor_oat", seconds=1000, growth_s=30_000), Signal("oat"), flight=5)
    age = sum(len(log.seconds) for log in healthy[:5]) - 1000 + len(error) / 2
    assert np.nanmean(error) == pytest.approx(6 * age / 30_000, abs=0.03)


def test_the_governor_makes_a_worn_engine_carry_its_share(healthy):
    fault = Fault("power_turbine", seconds=300, form=0)
    assert np.nanmean(change(healthy, fault, Signal("ng", 1))[CRUISE]) > 0.4
    assert abs(np.nanmean(change(healthy, fault, Signal("torque", 1))[CRUISE])) < 0.2
    assert abs(np.nanmean(change(healthy, fault, Signal("ng", 2))[CRUISE])) < 0.05


def test_a_fault_of_both_engines_heats_both(healthy):
    fault = Fault("compressor", engine=None, seconds=300)
    assert all(np.nanmean(change(healthy, fault, Signal("tgt", engine))[CRUISE]) > 10 for engine in (1, 2))


def test_sensors_fail_outright():
    faults = [
        Fault("sensor_tgt", manner="stuck"),
        Fault("sensor_p3", manner="dropout"),
        Fault("sensor_torque", manner="erratic"),
    ]
    first, second = (log.values for log in simulate_aircraft(3, 2, faults))
    assert np.ptp(first[Signal("tgt", 1)][900:]) == np.ptp(second[Signal("tgt", 1)]) == 0
    assert 0.2 < np.isnan(first[Signal("p3", 1)][900:]).mean() < 0.4
    jitter = [np.nanstd(np.diff(first[Signal("torque", engine)][CRUISE])) for engine in (1, 2)]
    assert jitter[0] > 5 * jitter[1]


def test_a_sensors_noise_is_as_specified():
    sensor, rng = SENSORS["tgt"], np.random.default_rng(0)
    errors = np.array([measure(np.full(200, 700.0), sensor, 0, rng) - 700 for _ in range(1500)])
    errors = errors[np.abs(errors).max(axis=1) < 12]  # without spikes and dropouts
    slow, white = sensor.offset**2 + sensor.wander**2, sensor.white**2
    assert errors.var() == pytest.approx(slow + white, rel=0.08)
    assert np.mean(errors[:, 1:] * errors[:, :-1]) == pytest.approx(slow, rel=0.1)
    assert np.mean(errors[:, :20] * errors[:, -20:]) == pytest.approx(sensor.offset**2, rel=0.15)


def test_the_usual_fleet_has_nine_kinds_at_two_paces():
    faults = [fault for faults in plan_faults() for fault in faults]
    assert len(faults) == len({(fault.cause, fault.growth_s) for fault in faults}) == 18
    assert Counter(fault.growth_s for fault in faults) == {600: 9, 30_000: 9}


@pytest.mark.parametrize("flights", [1, 2, 5, 32, 200])
@pytest.mark.parametrize("planner", [plan_faults, plan_failures])
def test_faults_spare_the_learning_flights(planner, flights):
    faults = [fault for faults in planner(40, flights) for fault in faults]
    assert len(faults) == (30 if flights > 1 else 0)
    assert all(learning_flights(flights) <= fault.flight < flights for fault in faults)


@pytest.mark.parametrize(
    "wrong", [{"cause": "gremlins"}, {"cause": "compressor", "engine": 3}, {"cause": "compressor", "manner": "stuck"}]
)
def test_a_fault_that_cannot_be_is_refused(wrong):
    with pytest.raises(InputError):
        Fault(**wrong)
