from types import SimpleNamespace

import pytest

from turbotrend.app import wording
from turbotrend.core.findings import Kind, Status
from turbotrend.core.gauge import Gauge
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit


def engine(status, hours_left=None):
    """A status such as "action:wear" has an open alert of that kind."""
    status, *kinds = status.split(":")
    alerts = [SimpleNamespace(kind=Kind(kind), ended=None, gravity=0) for kind in kinds]
    forecast = TimeToLimit(hours_left)
    margin = SimpleNamespace(forecast=forecast)
    return SimpleNamespace(id="A/1", status=Status(status), alerts=alerts, forecasts={"tgt": forecast}, margin=margin)


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ("normal normal", "No open alerts: 2 engines normal"),
        ("unchecked learning", "No open alerts: 1 engine not checked and 1 engine learning"),
        ("watch normal", "1 of 2 engines needs attention"),
        ("immediate", "The engine needs attention before the next flight"),
        ("immediate action learning", "2 of 3 engines need attention, 1 before the next flight"),
        ("action:wear normal", "No open faults: 1 of 2 engines has wear to plan for"),
        ("watch:wear action:wear watch:trend", "1 of 3 engines needs attention; 2 more have wear to plan for"),
        ("action:wear:sensor", "The engine needs attention"),
        ("immediate:wear", "The engine needs attention before the next flight"),
    ],
)
def test_the_verdict_clears_nothing_that_was_not_checked_and_calls_wear_no_fault(statuses, verdict):
    assert wording.verdict([engine(status) for status in statuses.split()]) == verdict


def test_among_equals_the_engine_with_least_time_left_comes_first():
    ranked = [engine("immediate"), engine("action", 0), engine("action", 9), engine("action"), engine("watch", 1)]
    assert wording.by_need(ranked[::-1]) == ranked


def test_among_equals_a_fault_comes_before_wear():
    ranked = [engine("action:trend"), engine("action:wear", 5), engine("action:wear", 50), engine("action:wear")]
    assert wording.by_need(ranked[::-1]) == ranked


def test_rounding_makes_no_certainty():
    assert [wording.percent(p) for p in (0.9999, 0.5, 0.0001)] == ["over 99 %", "50 %", "under 1 %"]


def test_a_change_of_temperature_has_no_offset_and_one_of_a_percentage_is_in_points():
    fahrenheit = Gauge("Gas temperature", "°F", 5 / 9, -160 / 9)
    said = fahrenheit.say_value(800), fahrenheit.say_change(-10), Gauge("Torque", "%", 1, 0).say_change(1.64)
    assert [" ".join(each.split()) for each in said] == ["1,472 °F", "−18 °F", "+1.6 points"]
