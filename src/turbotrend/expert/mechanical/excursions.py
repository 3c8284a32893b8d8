"""What the watch of one measure has to say, whichever kind of measure it is."""

from dataclasses import dataclass

from turbotrend.core.findings import Moment, Status


@dataclass(frozen=True)
class Excursion:
    """A measure has left its usual course, and more than one sample says so. Values are in canonical units."""

    onset: Moment  # the first sample that was off
    samples: int  # that have been since
    value: float  # the latest of them
    expected: float  # of that one
    size: Status
    share: float  # of the size that calls for action
    rate: float | None = None  # of a metal since the onset, in ppm an engine hour; None where hours are not known
    usual_rate: float | None = None


@dataclass(frozen=True)
class WildSample:
    """A sample far from its neighbours, which no other bears out."""

    at: Moment
    value: float
    expected: float
    is_worse: bool  # it lies on the side of a fault
