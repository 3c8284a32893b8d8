"""Queries: typed entries that are more likely a slip of the pen than the truth, and the words in which to ask."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Moment
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.numbers import to_figures
from turbotrend.core.profile import Profile
from turbotrend.core.wording import when


class Slip(NamedTuple):
    """An entry that does not fit. Values are in canonical units."""

    signal: Signal
    typed: float
    expected: float | None = None  # what would fit the reading's other entries
    rival: Signal | None = None  # another entry that could as well be the wrong one


@dataclass(frozen=True)
class Query:
    """A typed entry to check. Its reading takes no part in a baseline, a trend or a diagnosis."""

    time: datetime | None  # of the reading
    log: str
    seconds: float  # since the log's first row
    channel: str
    engine: int | None  # None for an entry of the aircraft, such as the air temperature
    column: str  # its header
    value: float  # in canonical units
    typed: float  # the same, in the column's own unit
    expected: float | None  # in canonical units
    summary: str
    # If the reading may be real and is hotter than expected: °C over the baseline that it shows, at equal power.
    rise: float | None = None


def query_of(slip: Slip, at: Moment, sources: Mapping[Signal, Source], profile: Profile, rise: float | None) -> Query:
    def column_of(signal: Signal) -> str:
        return sources[signal].header if signal in sources else profile.channels[signal.channel].label

    channel, engine = slip.signal
    gauge, column = Gauge.of(channel, engine, sources, profile), column_of(slip.signal)
    typed = to_figures(gauge.value(slip.typed), 6)
    said = f"“{column}” of {when(at)} is {gauge.say_exactly(slip.typed, 6)}"
    if slip.expected is not None:
        said += f", where about {gauge.say_about(slip.expected)} would fit the other entries."
    elif profile.channels[channel].role is Role.RECORD:
        said += ", which does not follow from the entry before."
    else:
        said += ", which a running engine can't show."
    if slip.rival:
        said += f" If that is right, check “{column_of(slip.rival)}”."
    value = typed * gauge.scale + gauge.offset
    return Query(at.time, at.log, at.seconds, channel, engine, column, value, typed, slip.expected, said, rise)
