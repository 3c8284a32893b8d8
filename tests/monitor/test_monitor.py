"""An alert depends on the rows so far and on nothing else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.monitor.aircraft import LEARN, alerts_of, brief, fly, rows, run
from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.fleet import Fault

PROFILE = Profile(name="hot", engine_type="turboshaft", limits={"gas": {"channel": "tgt", "above": 880}})
FAULTS = (
    Fault("gas_generator_turbine", 2, LEARN + 1, 900, size=6.0),
    Fault("sensor_oil_pressure", 1, LEARN + 1, 1500, manner="dropout"),
)


@pytest.fixture(scope="module")
def logs():
    return fly(*FAULTS, flights=LEARN + 2)


@pytest.fixture(scope="module")
def before_the_last(logs):
    return run(logs[:-1], profile=PROFILE)


@pytest.fixture(scope="module")
def whole(logs):
    monitor = run(logs, profile=PROFILE)
    assert {alert.kind for alert in alerts_of(monitor)} == {"trend", "sensor", "exceedance"}
    return monitor


def in_order(alerts):
    return sorted(
        (*each, alert.channels, alert.onset.seconds, alert.raised.hours)
        for each, alert in zip(brief(alerts), alerts, strict=True)
    )


@settings(max_examples=15)
@given(cuts=st.lists(st.integers(1, 2700), max_size=12), restart=st.booleans())
def test_chunks_and_restarts_change_nothing(logs, before_the_last, whole, cuts, restart):
    monitor = before_the_last.copy()
    for chunk in np.split(np.arange(len(logs[-1].seconds)), sorted(set(cuts))):
        monitor.feed(rows(logs[-1], chunk))
        if restart:
            monitor = Monitor.restore(PROFILE, monitor.save())
    monitor.end_log()
    assert in_order(alerts_of(monitor)) == in_order(alerts_of(whole))
    assert monitor.view.flights == whole.view.flights


def test_row_by_row_each_alert_comes_with_the_row_that_it_cites(logs, before_the_last, whole):
    monitor, raised = before_the_last.copy(), []
    for row, seconds in enumerate(logs[-1].seconds):
        for alert in monitor.feed(rows(logs[-1], slice(row, row + 1))):
            assert alert.raised.seconds == seconds
            raised.append(alert)
    assert in_order(raised) == in_order(alerts_of(whole)[len(before_the_last.view.alerts) :])


@settings(max_examples=25)
@given(end=st.integers(1, 2700))
def test_a_log_cut_short_has_the_earlier_alerts_and_no_others(logs, before_the_last, whole, end):
    monitor = before_the_last.copy()
    monitor.feed(rows(logs[-1], slice(end)))
    monitor.end_log()
    earlier = [each for each in alerts_of(whole) if each.raised.log != logs[-1].name or each.raised.seconds < end]
    assert in_order(alerts_of(monitor)) == in_order(earlier)


def test_learning_in_chunks_gives_the_same_baseline(logs, whole):
    pieces = [rows(log, chunk) for log in logs for chunk in np.array_split(np.arange(len(log.seconds)), 7)]
    chunked = run(pieces, profile=PROFILE)
    np.testing.assert_allclose(chunked.view.baseline.maps.weights, whole.view.baseline.maps.weights, atol=1e-9)
    assert in_order(alerts_of(chunked)) == in_order(alerts_of(whole))


@pytest.mark.parametrize("saved", ["", "{}", '{"learning": null, "format": 2}', "[1"])
def test_a_damaged_state_is_refused(saved):
    with pytest.raises(InputError, match="damaged"):
        Monitor.restore(PROFILE, saved)
