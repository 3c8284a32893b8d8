"""Logs as a stream, to try `watch` without an aircraft."""

import json
import math
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.api.learn import choose_aircraft
from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.files import scratch_folder
from turbotrend.core.headers import header_of
from turbotrend.core.log import FLIGHT_GAP_S, Log
from turbotrend.core.profile import Profile
from turbotrend.core.results import BaseResult
from turbotrend.ingest.intake import FileOutcome, take_in
from turbotrend.ingest.profile_choice import Profiles, load_profiles
from turbotrend.ingest.sources.files import Input

MOST_ROWS = 500  # in one batch
BETWEEN_FLIGHTS_S = 2.0  # of the recording: the time on the ground is skipped


@dataclass(frozen=True)
class _LogOnDisk:
    """A log that waits on disk, so that any number can be replayed."""

    path: Path
    start: datetime | None


@dataclass(frozen=True)
class LogReplay(BaseResult):
    """The rows of one aircraft's logs, in canonical units."""

    aircraft: str
    files: list[FileOutcome]
    notes: list[str]
    _logs: list[_LogOnDisk]
    _cleanup: ExitStack  # holds their folder for as long as this lives

    def batches(self, speed: float = math.inf) -> Iterator[pl.DataFrame]:
        """The rows, each when it is due at `speed` times the pace of the flight. Those due together come together."""
        if not speed > 0:
            raise InputError(f"the speed must be above zero, not {speed:g}")
        if not self._logs[0].path.exists():
            raise InputError("these rows have been gone through already: call `replay` again")
        due, elapsed = time.monotonic(), 0.0
        with self._cleanup:
            for log in self._logs:
                rows = pl.read_parquet(log.path)
                seconds = rows["time"].to_numpy()
                rows = rows.with_columns(_stamps(seconds, log.start, elapsed))
                rows = rows if log.start else rows.rename({"time": "time (s)"})
                steps = np.diff(seconds, prepend=seconds[0])
                times = due + np.cumsum(np.where(steps > FLIGHT_GAP_S, BETWEEN_FLIGHTS_S, steps)) / speed
                sent = 0
                while sent < len(times):
                    time.sleep(max(times[sent] - time.monotonic(), 0))
                    count = int(np.clip(np.searchsorted(times, time.monotonic(), side="right") - sent, 1, MOST_ROWS))
                    yield rows.slice(sent, count)
                    sent += count
                due = times[-1] + BETWEEN_FLIGHTS_S / speed
                elapsed = math.ceil(elapsed + seconds[-1] + 2 * FLIGHT_GAP_S)

    def csv(self, speed: float = math.inf) -> Iterator[str]:
        """Batches of whole lines, with a header wherever the columns change."""
        columns = None
        for rows in self.batches(speed):
            yield rows.write_csv(include_header=rows.columns != columns)
            columns = rows.columns

    def json(self, speed: float = math.inf) -> Iterator[str]:
        """Messages: a row is an object, and rows that are due together are a list."""
        for rows in self.batches(speed):
            objects = rows.to_dicts()
            yield json.dumps(objects if len(objects) > 1 else objects[0], separators=(",", ":"))


@checked
def replay(
    logs: Input | Iterable[Input],
    *,
    skip: int = 0,
    aircraft: str | None = None,
    profile: Profiles | None = None,
    map_file: str | Path | None = None,
) -> LogReplay:
    """Read one aircraft's logs, in any format, to be sent as a stream. It can be gone through once.

    Args:
        logs: Files, folders, archives or data frames.
        skip: How many of the first logs to leave out, such as those that were learned from.
        aircraft: Which aircraft's, if the logs are a fleet's.
        profile: A built-in profile's name, or a TOML file.
        map_file: A TOML file that names the columns that can't be guessed.

    Returns:
        A `LogReplay`. Its `csv()`, `json()` and `batches()` give the rows in canonical units: at once, or at some
        `speed` times the pace of the flight.

    Example:
        >>> import polars as pl, turbotrend
        >>> log = pl.DataFrame({"time": [0, 1], "Ng (%)": [95.0, 95.2], "ITT (°F)": [1382.0, 1391.0]})
        >>> "".join(turbotrend.replay(log).csv()).splitlines()
        ['time (s),E1 ng (%),E1 tgt (degC)', '0.0,95.0,750.0', '1.0,95.2,755.0']
    """
    given = load_profiles(profile)
    cleanup = ExitStack()
    folder = cleanup.enter_context(scratch_folder())

    def store(log: Log, profile: Profile) -> _LogOnDisk:
        columns = {"time": log.seconds}
        for signal, values in log.values.items():
            columns[header_of(signal, profile.channels[signal.channel].unit)] = values
        path = folder / uuid.uuid4().hex
        pl.DataFrame(columns).fill_nan(None).write_parquet(path, compression="lz4")
        return _LogOnDisk(path, log.start)

    try:
        intake = take_in(logs, keep=store, profile=given, map_file=None if map_file is None else Path(map_file))
        chosen = choose_aircraft(intake, aircraft)
        if not 0 <= skip < len(intake.aircraft[chosen]):
            raise InputError(f"{chosen} has {len(intake.aircraft[chosen])} usable logs, so {skip} can't be skipped")
    except BaseException:
        cleanup.close()
        raise
    return LogReplay(aircraft or chosen, intake.files, intake.notes, intake.aircraft[chosen][skip:], cleanup)


def _stamps(seconds: Floats, start: datetime | None, elapsed: float) -> pl.Series:
    """Undated logs are put on one clock, with a gap after each."""
    if start is None:
        return pl.Series("time", (seconds + elapsed).round(6))
    times = np.datetime64(start, "us") + (seconds * 1e6).round().astype("timedelta64[us]")
    whole = not start.microsecond and not (seconds % 1).any()
    return pl.Series("time", times).dt.to_string("%Y-%m-%dT%H:%M:%S" if whole else "%Y-%m-%dT%H:%M:%S%.6f")
