"""What the detector searches for, and how the one budget of false alarms is divided among the searches.

A search's price is the number of independent tests that it makes in an engine-hour, over its share of the budget; its
threshold is log(price · budget). The quickest searches pay much: they make the most tests, and what they miss the next
one finds moments later. So do the slowest, since an unlucky baseline would trip them again and again. The prices were
set on healthy simulated fleets; benchmarks/false_alerts.py checks them on others.
"""

from functools import lru_cache

import numpy as np

from turbotrend.core.arrays import Floats

RAMP, STEP = 1.0, 0.0
# Inside a flight: for each ramp of `sums.WINDOWS`, and then for the last minute's level.
INSIDE_PRICES = (2500, 1000, 400, 250, 250, 250)
# Across flights: how many flights before this one's start the change began, its shape, and its price.
_ACROSS = np.array(
    [
        *(
            (ago, RAMP, price)
            for ago, price in {0: 100, 0.5: 36, 1: 13, 1.5: 5, 2: 5, 3: 5, 5: 15, 8: 60, 13: 200}.items()
        ),
        *((ago, STEP, price) for ago, price in {0: 100, 1: 36, 2: 36, 4: 60, 8: 150, 16: 400, 31: 800}.items()),
    ]
)
ONSETS = _ACROSS[:, :2].copy()
HISTORY = 31  # flights; anything slower shows as a step from the baseline
LOOK_EVERY = 12  # blocks between looks at the last flights
READING_PRICE = 2.5  # of every search, where a flight is one typed reading: that is one look, and stands for an hour


@lru_cache(maxsize=16)
def thresholds(budget_hours: float, of_readings: bool) -> Floats:
    """For the searches inside a flight, and then for those across flights."""
    across = np.full(len(ONSETS), READING_PRICE) if of_readings else _ACROSS[:, 2]
    prices: Floats = np.concatenate([INSIDE_PRICES, across])
    return np.log(np.maximum(budget_hours * prices, 100))
