from types import SimpleNamespace

import pytest

from turbotrend.app import wording
from turbotrend.app.pages.units import Gauge
from turbotrend.core.findings import Status
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit


def engine(status, hours_left=None):
    return SimpleNamespace(status=Status(status), forecasts={"tgt": TimeToLimit(hours_left)})


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ("normal normal", "No open alerts: 2 engines unchanged since baseline"),
        ("unchecked learning", "No open alerts: 1 engine not checked and 1 engine learning"),
        ("watch normal", "1 of 2 engines needs attention"),
        ("immediate", "The engine needs attention before the next flight"),
        ("immediate action learning", "2 of 3 engines need attention, 1 before the next flight"),
    ],
)
def test_the_verdict_calls_nothing_unchanged_that_was_not_checked(statuses, verdict):
    assert wording.verdict([engine(status) for status in statuses.split()]) == verdict


def test_among_equals_the_engine_with_least_time_left_comes_first():
    ranked = [engine("immediate"), engine("action", 0), engine("action", 9), engine("action"), engine("watch", 1)]
    assert wording.by_need(ranked[::-1]) == ranked


def test_rounding_makes_no_certainty():
    assert [wording.percent(p) for p in (0.9999, 0.5, 0.0001)] == ["over 99 %", "50 %", "under 1 %"]


def test_a_change_of_temperature_has_no_offset_and_one_of_a_percentage_is_in_points():
    fahrenheit = Gauge("Gas temperature", "°F", 5 / 9, -160 / 9)
    said = fahrenheit.say_value(800), fahrenheit.say_change(-10), Gauge("Torque", "%", 1, 0).say_change(1.64)
    assert [" ".join(each.split()) for each in said] == ["1,472 °F", "−18 °F", "+1.6 points"]
