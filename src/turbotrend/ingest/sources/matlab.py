"""MATLAB files as NASA's DASHlink publishes flights: a struct for each parameter, with its samples and their rate."""

import io
import zlib
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import Preamble, TableHeader
from turbotrend.ingest.problems import NotALogError
from turbotrend.ingest.sources.apart import load_in_subprocess
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted
from turbotrend.ingest.time.calendar import clock_of_parts, date_of_parts

_CALENDAR = ("DATE_YEAR", "DATE_MONTH", "DATE_DAY", "GMT_HOUR", "GMT_MINUTE", "GMT_SEC")
_TAIL = "ACID"
_HEADER_BYTES = 128
_TAG_BYTES = 8  # before each element: its type and its size, in four bytes each
_PACKED = 15  # the type of an element that zlib has packed
_RATES_HZ = (1e-3, 1e4)


class _Parameter(NamedTuple):
    samples: Floats  # all parameters begin at one moment
    rate_hz: float
    unit: str

    def at(self, seconds: Floats) -> Floats:
        """The latest sample at each time."""
        return self.samples[np.minimum(seconds * self.rate_hz, len(self.samples) - 1).astype(np.int64)]


def read_matlab(stream: IO[bytes]) -> list[Sheet]:
    """One table, at the rate of the fastest parameter that is read. The slower ones have blanks between samples."""
    data = limits.read_whole(stream, limits.MATLAB_BYTES, "the file")
    parameters = load_parameters(data) if _is_packed_and_intact(data) else load_in_subprocess(load_parameters, data)
    if parameters is None:
        raise NotALogError("it is damaged, or of MATLAB's version 7.3: save it as version 7, or export it as CSV")
    if not parameters:
        raise NotALogError("its variables are not structs with data and Rate, as DASHlink's are: export it as CSV")
    start = _start(parameters)
    tail = (f"Tail: {np.median(parameters[_TAIL].samples):g}",) if _TAIL in parameters else ()
    columns = {name: parameter for name, parameter in parameters.items() if name not in (*_CALENDAR, _TAIL)}
    header = TableHeader(("time", *columns), ("s", *(parameter.unit for parameter in columns.values())))
    by_place = dict(enumerate(columns.values(), start=1))

    def read(wanted: Wanted) -> Iterator[Batch]:
        chosen = {place: by_place[place] for place in wanted.columns if place}
        rate_hz = max((parameter.rate_hz for parameter in chosen.values()), default=1.0)
        height = max((int(np.ceil(len(p.samples) * rate_hz / p.rate_hz)) for p in chosen.values()), default=0)
        limits.check_values(height * len(wanted.columns))
        batch = {0: pl.Series(header.names[0], start + np.arange(height) / rate_hz)}
        for place, parameter in chosen.items():
            column = np.full(height, np.nan)
            rows = np.arange(len(parameter.samples)) * (rate_hz / parameter.rate_hz)
            column[rows.astype(np.int64)] = parameter.samples
            batch[place] = pl.Series(header.names[place], column)
        yield {place: batch[place] for place in wanted.columns}

    return [Sheet(Preamble(header, tail), read)]


def load_parameters(data: bytes) -> dict[str, _Parameter] | None:
    from scipy.io import loadmat

    try:
        variables = loadmat(io.BytesIO(data), simplify_cells=True)
    except Exception:  # scipy has no one error for a damaged file
        return None
    return {name: found for name, struct in variables.items() if (found := _parameter(struct))}


def _is_packed_and_intact(data: bytes) -> bool:
    """Whether every variable is packed, as DASHlink's are, and its checksum holds. Damage can crash scipy's reader."""
    start, unpacked = _HEADER_BYTES, 0
    while start < len(data):
        kind, size = (int.from_bytes(data[at : at + 4], "little") for at in (start, start + 4))
        if kind != _PACKED:
            return False
        unpacker = zlib.decompressobj()
        unpacked += len(
            unpacker.decompress(data[start + _TAG_BYTES : start + _TAG_BYTES + size], limits.MATLAB_BYTES + 1)
        )
        limits.check_size(unpacked, limits.MATLAB_BYTES, "the unpacked file")
        if not unpacker.eof:
            return False
        start += _TAG_BYTES + size
    return True


def _parameter(struct: object) -> _Parameter | None:
    if not isinstance(struct, dict):
        return None
    samples, rate_hz = np.atleast_1d(struct.get("data", "")), struct.get("Rate")
    if samples.dtype.kind not in "biuf" or samples.ndim != 1 or not len(samples):
        return None
    if not isinstance(rate_hz, int | float) or not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]:
        return None
    unit = struct["Units"] if isinstance(struct.get("Units"), str) else ""
    if unit == "DEG" and "TEMP" in str(struct.get("Description")):  # angles have the same word
        unit = "°C"
    return _Parameter(samples, float(rate_hz), unit)


def _start(parameters: Mapping[str, _Parameter]) -> float:
    """The time of the first samples, in seconds since 1970; 0 if the clock never runs.

    The clock is copied only every few seconds, and holds nonsense while the aircraft has no power. So it is read at
    the moments when it moves on, and most of those decide.
    """
    if not parameters.keys() >= set(_CALENDAR):
        return 0.0
    ticks = parameters[_CALENDAR[-1]]
    seconds = (np.flatnonzero(ticks.samples[1:] != ticks.samples[:-1]) + 1) / ticks.rate_hz
    year, month, day, hour, minute, second = (parameters[name].at(seconds).astype(np.float64) for name in _CALENDAR)
    starts = date_of_parts(year, month, day) + clock_of_parts(hour, minute, second) - seconds
    starts = np.sort(starts[~np.isnan(starts)])
    return float(np.round(starts[len(starts) // 2])) if len(starts) else 0.0
