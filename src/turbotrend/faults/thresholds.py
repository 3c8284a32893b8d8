"""From one budget of false alerts to a threshold for each search.

On sound engines a search passes a significance t about `tests` · exp(−t) times an engine-hour, where `tests` is how
many independent tests it makes in that time. So for its `share` of one false alert in `budget` hours,

    threshold = ln(tests · budget / share)

`python benchmarks/calibrate.py` measures `tests` on simulated fleets that wear, and writes `tests_an_hour.toml`, and
with `--method paper` the α rule's.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from turbotrend.core.arrays import Floats, Ints

TESTS_FILE = Path(__file__).with_name("tests_an_hour.toml")
ALPHA_TESTS_FILE = Path(__file__).with_name("alpha_tests_an_hour.toml")
AGE_BANDS = (0, 1, 2, 3, 4, 8, 16)  # the youngest trial of each band, in flights
LOWEST_THRESHOLD = np.log(100)


class Searches(NamedTuple):
    """A number for each search."""

    ramps_inside: Floats  # for each of RAMP_BLOCKS
    last_minute: Floats  # one
    steps_across: Floats  # for each of AGE_BANDS
    ramps_across: Floats


class AlphaSearches(NamedTuple):
    """The same for the α rule. Each is of the differences between siblings, and of what they share."""

    inside: Floats
    across: Floats


AnySearches = TypeVar("AnySearches", Searches, AlphaSearches)

# The quickest searches get little: what they miss, the next one finds moments later. So do the slowest, which see
# little that the others have not. The rest is left for the training flights and the sensor checks, and for all in which
# real engines are less tidy than simulated ones.
FLIGHT_SHARES = Searches(
    ramps_inside=np.array([0.005, 0.015, 0.03, 0.03, 0.02]),
    last_minute=np.array([0.02]),
    steps_across=np.array([0.01, 0.02, 0.02, 0.01, 0.02, 0.01, 0.005]),
    ramps_across=np.array([0.02, 0.14, 0.18, 0.1, 0.07, 0.025, 0.005]),
)
# A typed reading has no inside, and never counts until the next bears it out.
READING_SHARES = FLIGHT_SHARES._replace(
    steps_across=np.array([0.01, 0.17, 0.17, 0.08, 0.05, 0.02, 0.01]),
    ramps_across=np.array([0.01, 0.03, 0.05, 0.05, 0.07, 0.04, 0.01]),
)
SHARES = {"flights": FLIGHT_SHARES, "readings": READING_SHARES, "few_readings": READING_SHARES}
# These add up to about as much as those.
ALPHA_FLIGHT_SHARES = AlphaSearches(inside=np.array([0.12, 0.03]), across=np.array([0.5, 0.1]))
ALPHA_READING_SHARES = ALPHA_FLIGHT_SHARES._replace(across=np.array([0.55, 0.2]))
ALPHA_SHARES = {"flights": ALPHA_FLIGHT_SHARES, "readings": ALPHA_READING_SHARES, "few_readings": ALPHA_READING_SHARES}
# Maps and noise from the typed readings of fewer aircraft than this are much rougher, so those have their own figures.
FEW_AIRCRAFT = 4


@cache
def thresholds(budget_hours: float, of_readings: bool, aircraft: int) -> Searches:
    """The thresholds for one false alert in `budget_hours`, with a baseline that was learned from so many aircraft."""
    return _calibrated(TESTS_FILE, SHARES, budget_hours, of_readings, aircraft)


@cache
def alpha_thresholds(budget_hours: float, of_readings: bool, aircraft: int) -> AlphaSearches:
    return _calibrated(ALPHA_TESTS_FILE, ALPHA_SHARES, budget_hours, of_readings, aircraft)


def _calibrated(
    file: Path, shares: dict[str, AnySearches], budget_hours: float, of_readings: bool, aircraft: int
) -> AnySearches:
    kind = "flights" if not of_readings else "few_readings" if aircraft < FEW_AIRCRAFT else "readings"
    tests, of_kind = tomllib.loads(file.read_text("utf-8"))[kind], shares[kind]
    return thresholds_for(type(of_kind)(*(np.array(tests[name]) for name in of_kind._fields)), of_kind, budget_hours)


def thresholds_for(tests: AnySearches, shares: AnySearches, budget_hours: float) -> AnySearches:
    pairs = zip(tests, shares, strict=True)
    return type(shares)(*(np.maximum(np.log(each * budget_hours / share), LOWEST_THRESHOLD) for each, share in pairs))


def age_band(ages: Ints) -> Ints:
    return np.searchsorted(AGE_BANDS, ages, side="right") - 1
