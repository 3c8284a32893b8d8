"""What the detector reports."""

from dataclasses import dataclass, field

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Likelihood


@dataclass(frozen=True)
class Departure:
    """A shift from what was expected, with one onset and one shape."""

    flight: int  # of the onset, as the caller numbers them
    seconds: float  # of the onset
    flights: float  # that it has lasted, in usual ones
    evidence: Likelihood  # of how far each signal has moved by now, in %
    trial: int | None = None  # its place among the trials; None for a ramp inside the flight
    is_step: bool = False  # it came whole, between two flights
    before: Floats | None = None  # of a ramp inside the flight: each signal's level before it


@dataclass(frozen=True)
class FaultAlarm:
    count: int  # of the flight's blocks so far
    excess: float  # of its significance over the threshold
    departure: Departure  # the most significant
    steps: list[Departure] = field(default_factory=list)  # the recent steps that it might be instead
