import numpy as np
import pytest

from turbotrend.core.findings import Status
from turbotrend.core.limits import PowerAssurance
from turbotrend.expert.prognosis.oil import oil_consumption, power_assurance
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

GAP = np.nan


def check(*deviations):
    return power_assurance(PowerAssurance(), np.array(deviations, float), 4, TimeToLimit())


@pytest.mark.parametrize(
    ("deviations", "margin", "status"),
    [
        ((3,), 27, Status.NORMAL),
        ((15, 16, 21), 14, Status.NORMAL),  # within the scatter
        ((22, 21, 24, GAP), 8, Status.ACTION),
        ((0, 0, 45), -7, Status.IMMEDIATE),
        ((35, 35, 0), 22, Status.NORMAL),  # after a wash
        ((-25, -25, -25), 55, Status.ACTION),
    ],
)
def test_standing_against_the_thresholds(deviations, margin, status):
    result = check(*deviations)
    assert (result.margin, result.status) == (margin, status)
    np.testing.assert_array_equal(result.by_flight, 30 - np.array(deviations))


def test_no_reading_gives_no_standing():
    assert check(GAP, GAP) is None


@pytest.mark.parametrize(
    ("hours", "added", "rates"),
    [
        ([100, 105, 110, 120, 125], [2, GAP, 1, 3, 0], [0.1, 0.3]),
        ([100, GAP, 120], [1, 1, 2], [0.1, 0.2]),
        ([100, 110, 110], [1, 0.5, 0.5], [0.1]),
        ([100, 1100, 120, 13, 140], [1, 1, 1, 1, 1], [0.1] * 4),  # mistyped hours
        ([900, 910, 0, 10, 20], [1, 5, 1, 1, 1], [0.1, 0.1]),  # an engine change
        ([100, 110, 120, 13], [1, 1, 1, 0], [0.1, 0.1]),
    ],
)
def test_a_top_up_replaces_what_was_used_since_the_last(hours, added, rates):
    assert oil_consumption(np.array(hours, float), np.array(added, float)).rates == pytest.approx(rates)


def test_recent_consumption_shows_a_rise():
    oil = oil_consumption(10.0 * np.arange(7), np.array([1.0, 1, 1, 1, 3, 3, 3]))
    assert (oil.overall, oil.recent) == pytest.approx((0.2, 0.3))


@pytest.mark.parametrize(("hours", "added"), [([], []), ([1, 2], [0, 1]), ([GAP, GAP], [1, 1])])
def test_one_top_up_or_no_hours_gives_no_rate(hours, added):
    assert oil_consumption(np.array(hours, float), np.array(added, float)) is None
