import numpy as np
import pytest

from tests.monitor.aircraft import only
from tests.monitor.years import LEARN, engines_of, shifted, step, watched, year
from turbotrend.sim.faults import Fault
from turbotrend.sim.flight import CONDITION
from turbotrend.sim.wear import tgt_at_cruise_power


def test_no_reading_gives_no_standing():
    logs = [only(log, lambda signal: signal.channel != "tgt") for log in year(240).logs[: LEARN + 2]]
    assert [(engine.margin, engine.wear) for engine in engines_of(watched(logs))] == [(None, None)] * 2


@pytest.mark.parametrize(("cause", "size"), [("power_turbine", 2.6), ("compressor", 1.7)])
def test_an_engine_that_is_35_degrees_hotter_at_equal_torque_has_no_margin(cause, size):
    fault = Fault(cause, 1, LEARN + 2, size=size)
    flown = year(LEARN + 7, faults=(fault,), wear=0.0)
    conditions = np.outer([0, 1], [fault.changes().get(item, 0.0) for item in CONDITION])
    rise = np.ptp(tgt_at_cruise_power(flown.design, conditions))
    assert 33 < rise < 45
    hot, sound = engines_of(watched(flown.logs))
    assert (hot.status, hot.margin.held_equal) == ("immediate", "torque")
    assert hot.margin.margin == pytest.approx(30 - rise, abs=0.15 * rise)
    assert hot.margin.margin < 0 < hot.margin.ng_rise
    assert (hot.wear.tgt_at_power, sound.margin.deviation) == pytest.approx((0, 0), abs=3)


def test_a_jump_in_the_last_flight_alone_takes_the_margin():
    logs = year(240).logs[: LEARN + 4]
    hot, sound = engines_of(watched(shifted(logs, "tgt", 1, 45 * step(logs, len(logs) - 1))))
    assert hot.margin.deviation == pytest.approx(45, abs=6)
    assert (hot.status, sound.status) == ("immediate", "normal")
