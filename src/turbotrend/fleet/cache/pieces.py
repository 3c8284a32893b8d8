"""Cutting a run of typed readings into pieces, at places where that makes no difference to the monitor."""

from collections.abc import Sequence
from typing import NamedTuple

from turbotrend.core.profile import Profile
from turbotrend.ingest.sheets.table import Row, as_log
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.logbook import FlightKey

LAST_ROWS = 3  # an exceedance that was last seen among so many of the last rows may not be over


class Piece(NamedTuple):
    rows: int
    segments: list[Segment]
    is_exceeding: bool  # at its end


def next_piece(run: Sequence[Row], fewest: int, profile: Profile) -> Piece:
    """The first piece of a run, of at least `fewest` rows.

    It is made longer so as not to part two readings of one time, or to cut an exceedance. So only a run's last piece
    can end in one.
    """
    size = max(fewest, 1)
    while True:
        while size < len(run) and run[size].time == run[size - 1].time:
            size += 1
        log = as_log(run[:size], profile.channels)
        segments, recent_s = digest(log, profile), log.seconds[-LAST_ROWS:][0]
        is_exceeding = any(each.ended_s is None or each.ended_s >= recent_s for each in segments[-1].exceedances)
        if size >= len(run) or not is_exceeding:
            return Piece(len(log.seconds), segments, is_exceeding)
        size *= 2


def key_of(row: Row) -> FlightKey:
    return FlightKey(row.heading.name, row.heading.start, (row.time - row.heading.start).total_seconds())
