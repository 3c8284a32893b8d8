import numpy as np
import pytest

from turbotrend.expert.prognosis.oil import oil_consumption

GAP = np.nan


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
