"""Hours as a logbook has them: 4201:23 is 4,201 hours and 23 minutes."""

from datetime import datetime

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats

_HOURS_AND_MINUTES = (  # also 4,201:23:00, 4201+23 and 4201 h 23 min
    r"^[\s'\"=]*(\d+(?:[,.\s]\d{3})?)(?::|\+|\s*[hч]\.?\s*)([0-5]\d)(?::([0-5]\d))?\s*(?:min|m|мин|хв)?[.\"\s]*$"
)
# A workbook gives a duration as the date so long after its day 0. It counts a 29 February in 1900, which there wasn't.
_DAY_0, _LEAP_DAY = datetime(1899, 12, 31), datetime(1900, 3, 1)
_LEAP_DAY_HOURS = 60 * 24  # the duration at which that day begins
_LAST_DURATION = datetime(1925, 1, 1)  # over 200,000 hours


def split_hours(cells: pl.Series) -> tuple[pl.Series, Floats]:
    """The cells with each such one cut down to its whole hours, and the hours that are then to be added to each.

    Whole numbers show no decimal mark, so the table's other cells are read as they would have been.
    """
    if cells.dtype == pl.Duration:
        return cells.dt.total_seconds() / 3600, np.zeros(len(cells))
    if cells.dtype != pl.String:
        return cells, np.zeros(len(cells))
    hours, minutes, seconds = cells.str.extract_groups(_HOURS_AND_MINUTES).struct.unnest()
    rest = minutes.cast(pl.Float64) / 60 + seconds.cast(pl.Float64).fill_null(0) / 3600
    stamps = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False, time_unit="ms")
    durations = ((stamps - _DAY_0).dt.total_milliseconds() / 1000).round() / 3600 + (stamps >= _LEAP_DAY).cast(int) * 24
    is_duration = (stamps < _LAST_DURATION).fill_null(False)
    whole = hours.str.replace_all(r"\D", "").zip_with(hours.is_not_null(), cells)
    return whole.set(is_duration, "0").alias(cells.name), durations.zip_with(is_duration, rest).fill_null(0).to_numpy()


def mend_leap_day(hours: Floats) -> None:
    """Mend a meter's readings, in time order, in place. A workbook gives durations of 1,440 to 1,464 h as 24 h less."""
    read = np.flatnonzero(~np.isnan(hours))
    inside = np.flatnonzero((hours[read] >= _LEAP_DAY_HOURS - 24) & (hours[read] < _LEAP_DAY_HOURS))
    if len(inside) and len(falls := np.flatnonzero(np.diff(hours[read[inside]]) < -12)) == 1:
        hours[read[inside[falls[0] + 1 :]]] += 24
