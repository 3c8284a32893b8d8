"""Slips that show with no baseline: a value that no running engine gives, and hours that don't follow on."""

import math

from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.profile import Profile
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import Flight, counter_of
from turbotrend.monitor.queries import Slip, query_of


def note_plain_slips(reading: Segment, screened: ScreenedBlocks, flight: Flight, profile: Profile) -> None:
    """Write their queries in the reading's entry of the logbook."""
    signals, slips = reading.header.signals, []
    for signal, typed, kept in zip(signals, reading.entries, screened.take(signals)[0].tolist(), strict=True):
        # The sensor checks blank a speed that the gas temperature contradicts.
        is_refuted = signal.channel == "ng" or not profile.channels[signal.channel].is_possible(typed)
        if math.isnan(kept) and is_refuted and not math.isnan(typed):
            slips.append(Slip(signal, typed))
    for position, entry in flight.engines.items():
        meter = counter_of(position, "engine_hours", signals)
        of_meter = [] if entry.odd_meter is None else [Slip(meter, entry.odd_meter)]
        for slip in (each for each in slips + of_meter if each.signal.engine in (position, None)):
            entry.queries.append(query_of(slip, flight.end(position), reading.header.units, profile, None))
