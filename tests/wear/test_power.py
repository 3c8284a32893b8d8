"""The rise at equal power, from shifts at equal speed, against the engine model run at equal power."""

import numpy as np
import pytest

from tests.monitor.aircraft import only
from tests.monitor.years import LEARN, watched, year
from turbotrend.sim.engine import Health, Point, settle
from turbotrend.sim.flight import CONDITION
from turbotrend.sim.wear import CRUISE_AIR, tgt_at_cruise_power
from turbotrend.wear.power import EqualPower


def maps_without(channel=None):
    logs = [only(log, lambda signal: signal.channel != channel) for log in year(240).logs[: LEARN + 1]]
    return watched(logs).view.baseline.maps


@pytest.fixture(scope="module")
def maps():
    return maps_without()


@pytest.mark.parametrize(
    ("item", "change"),
    [
        ("compressor_flow", -0.03),
        ("compressor_efficiency", -0.02),
        ("turbine_efficiency", -0.02),
        ("power_turbine_efficiency", -0.04),
        ("bleed", 0.02),
    ],
)
@pytest.mark.parametrize("engine", [0, 1])
def test_the_rises_are_the_engine_models(maps, item, change, engine):
    design, ng, channels = year(240).design, maps.operating_point["ng"], maps.sensors.channels
    new, worn = (settle(design, health, Point(ng, *CRUISE_AIR)) for health in (Health(), Health(**{item: change})))
    shift = np.zeros(maps.scale.shape)
    shift[engine, channels.index("tgt")] = (worn.t4 - new.t4) / maps.scale[engine, channels.index("tgt")]
    torque = channels.index("torque")
    shift[engine, torque] = (worn.power / new.power - 1) * maps.expected[engine, torque] / maps.scale[engine, torque]
    at_power = EqualPower.of(maps, engine)

    conditions = np.outer([0, change], np.array(CONDITION) == item)
    assert at_power.channel == "torque"
    assert at_power.tgt @ shift.ravel() == pytest.approx(np.ptp(tgt_at_cruise_power(design, conditions)), abs=2)
    speeds = np.linspace(ng - 3, ng + 3, 25)
    needed = np.interp(new.power, settle(design, Health(**{item: change}), Point(speeds, *CRUISE_AIR)).power, speeds)
    assert at_power.ng @ shift.ravel() == pytest.approx(needed - ng, rel=0.2, abs=0.05)


def test_with_no_torque_it_is_at_equal_speed_and_with_no_gas_temperature_there_is_none():
    at_speed = EqualPower.of(maps_without("torque"), 0)
    assert (at_speed.channel, np.count_nonzero(at_speed.tgt), at_speed.ng.any()) == ("ng", 1, False)
    assert EqualPower.of(maps_without("tgt"), 0) is None
