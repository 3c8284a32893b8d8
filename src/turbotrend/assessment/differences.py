"""How an engine differs from others, as plain data, and how far it must before that is worth a look."""

from dataclasses import dataclass

from turbotrend.core.channels import Channel
from turbotrend.core.results import BaseResult

# Sound engines differ by their build and their gauges. `benchmarks/first_flight.py` counts how often they pass these.
NOTABLE_DEGREES = {"tgt": 45.0, "oil_temp": 20.0}  # °C
NOTABLE_SHARES = {"ng": 0.035, "fuel_flow": 0.12, "p3": 0.08, "oil_pressure": 0.25}  # of the lower of the two values
OTHER_DEGREES, OTHER_SHARE = 30.0, 1.0  # so vibration must be double
LEAST_VIBRATION = 2.0  # mm/s: two engines that both run smoothly may differ by any ratio
LOW_IS_WORSE = ("p3", "oil_pressure")


@dataclass(frozen=True)
class Difference:
    """One channel at one cruise point. The others' values are brought to this engine's power and air at that point."""

    channel: str
    value: float
    others: float  # their median
    difference: float  # `value` less `others`
    lowest: float  # of the others
    highest: float
    engines: int  # how many others
    stands_out: bool = False  # by more than sound engines usually do


@dataclass(frozen=True)
class Comparison(BaseResult):
    """An engine that is still learning, beside other engines. It says nothing of change, and sets no status."""

    held_equal: str  # "torque", "fan_speed", or "ng" where power is not recorded
    points: int  # its latest cruise points, of which each difference is the middle one's
    siblings: list[Difference]
    fleet: list[Difference]  # from the engines of its type on other aircraft
    remarks: list[str]  # what is worth a look
    not_compared: list[str]  # with whom, and why
    is_trend: bool = False  # it never is


def notable_difference(channel: Channel, one: float, other: float) -> float:
    """The difference between two such values from which it is worth a look, in canonical units."""
    if channel.unit == "degC":
        return NOTABLE_DEGREES.get(channel.name, OTHER_DEGREES)
    by_share = NOTABLE_SHARES.get(channel.name, OTHER_SHARE) * min(abs(one), abs(other))
    return max(by_share, LEAST_VIBRATION) if channel.name == "vibration" else by_share


def is_worse(channel: str, difference: float) -> bool:
    return (difference < 0) == (channel in LOW_IS_WORSE)
