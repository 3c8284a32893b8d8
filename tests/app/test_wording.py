from types import SimpleNamespace

import pytest

from turbotrend.app import wording
from turbotrend.core.findings import Status
from turbotrend.core.gauge import Gauge


def engine(status):
    """A status such as "action:wear" is for wear alone."""
    status, _, kind = status.partition(":")
    needs_attention = Status(status).rank >= Status.WATCH.rank
    return SimpleNamespace(status=Status(status), needs_attention=needs_attention, is_only_worn=kind == "wear")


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
    ],
)
def test_the_verdict_clears_nothing_that_was_not_checked_and_calls_wear_no_fault(statuses, verdict):
    assert wording.verdict([engine(status) for status in statuses.split()]) == verdict


def test_rounding_makes_no_certainty():
    assert [wording.percent(p) for p in (0.9999, 0.5, 0.0001)] == ["over 99 %", "50 %", "under 1 %"]


def test_a_change_of_temperature_has_no_offset_and_one_of_a_percentage_is_in_points():
    fahrenheit = Gauge("Gas temperature", "°F", 5 / 9, -160 / 9)
    said = fahrenheit.say_value(800), fahrenheit.say_change(-10), Gauge("Torque", "%", 1, 0).say_change(1.64)
    assert [" ".join(each.split()) for each in said] == ["1,472 °F", "−18 °F", "+1.6 points"]
