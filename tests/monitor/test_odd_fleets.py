"""Whatever is recorded, and however little, a leak is one alert that ends with its repair."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from tests.monitor.aircraft import PROFILE, altered, only, rows
from tests.monitor.years import (
    alerts_in,
    engines_of,
    flight_of,
    shifted,
    step,
    typed_readings,
    watched,
    year,
)
from turbotrend.core.channels import Signal
from turbotrend.core.profile import Profile
from turbotrend.sim.year import Fault

pytestmark = pytest.mark.filterwarnings("error")

WITHOUT_PARTS = Profile(name="bare", engine_type="turboshaft", without=["compressor", "power_turbine", "oil_system"])
ALTERATIONS = {
    "the sibling is missing now and then": lambda log, n: only(log, lambda s: s.engine != 2 or n % 3 != 1),
    "the sibling is missing for good": lambda log, n: only(log, lambda s: s.engine != 2 or n < 20),
    "no gas temperature": lambda log, _: only(log, lambda s: s != Signal("tgt", 1)),
    "only gas temperature": lambda log, _: only(log, lambda s: s.channel in ("ng", "tgt") or not s.engine),
    "a constant channel": lambda log, _: altered(log, "vibration", 1, lambda _, seconds: 0 * seconds + 1),
}


def assert_one_alert(alter=lambda log, _: log, profile=PROFILE, learn=15):
    flown = year(27, faults=(Fault("bleed_leak", 1, 17, repaired=22),))
    logs = [alter(log, number) for number, log in enumerate(flown.logs)]
    engine, sibling = engines_of(watched(logs, flown.maintenance, profile=profile, learn=learn))
    [alert] = engine.alerts
    assert 17 <= flight_of(alert.raised, logs) <= 18
    assert flight_of(alert.ended, logs) >= 22
    assert (engine.status, sibling.alerts) == ("normal", [])


@pytest.mark.parametrize("name", ALTERATIONS)
def test_logs_that_lack_something(name):
    assert_one_alert(ALTERATIONS[name])


def test_a_profile_that_leaves_out_parts_that_wear():
    assert_one_alert(profile=WITHOUT_PARTS)


def test_two_learning_flights():
    assert_one_alert(learn=2)


@pytest.mark.parametrize("hours_between", [-1, 0, 100])
def test_a_step_in_readings_is_a_trend_however_the_hour_meter_runs(hours_between):
    logs = typed_readings(50, engines=1, hours_between=hours_between)
    alerts = alerts_in(watched(shifted(logs, "tgt", 1, 25 * step(logs, 40)), learn=30))
    # Over hundreds of hours it could be wear, at first.
    assert [alert.kind for alert in alerts] == ["wear"] * (hours_between == 100) + ["trend"]
    assert 40 <= flight_of(alerts[0].raised, logs) <= 42


def test_a_step_is_found_where_each_reading_is_of_one_engine():
    logs = typed_readings(55)
    logs = shifted(logs, "tgt", 1, 25 * step(logs, 40))
    logs[35:] = [only(log, lambda s, n=n: s.engine != 1 + n % 2) for n, log in enumerate(logs[35:])]
    assert [alert.engine for alert in alerts_in(watched(logs, learn=30))] == [1]


def test_a_wild_last_reading_leaves_the_sibling_normal():
    logs = typed_readings(40)
    _, sibling = engines_of(watched(shifted(logs, "tgt", 1, 100 * step(logs, 39)), learn=30))
    assert sibling.status == "normal"


def test_recordings_after_a_baseline_of_readings_raise_nothing():
    logs = year(240).logs[:48]
    readings = [
        replace(rows(log, slice(250, 251)), seconds=np.zeros(1), start=log.start + timedelta(seconds=1250))
        for log in logs[:40]
    ]
    assert alerts_in(watched(readings + logs[40:], learn=30)) == []
