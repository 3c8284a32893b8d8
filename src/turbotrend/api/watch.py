"""Watch one aircraft's rows as they come."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.core.errors import InputError
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.sources.files import Input
from turbotrend.ingest.sources.frames import InMemory, as_logs, described, durations_in_seconds, is_frame, is_path
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import UnendedLine
from turbotrend.live.snapshot import OUT, LiveAlert
from turbotrend.live.watcher import Watcher

_LOG = logging.getLogger(__name__)
_CHUNK_CHARACTERS = 1 << 18


@checked
def watch(
    model: str | Path,
    rows: Iterable[str | InMemory] | InMemory,
    *,
    state: str | Path | None = None,
    events: Input | None = None,
    notice: Callable[[str], None] = _LOG.warning,
) -> Iterator[LiveAlert]:
    """Yield each alert as soon as a row raises it.

    Args:
        model: A file that `learn` saved.
        rows: An open file, or anything else that gives text: a header and rows of CSV, or rows as JSON objects. Each
            item is one or more whole lines. A pandas or polars frame will do too, or several in turn.
        state: A file to carry on from, and to keep the state in. By default nothing is saved.
        events: A maintenance log, as a file or a data frame. By default it is the one that `learn` was given.
        notice: Told of an alert that has escalated, and of what could not be checked. By default these are logged.

    Yields:
        A `LiveAlert`: the `engine`, and the `alert` as it stood then. Its seconds count from the flight's first row.
        Late, repeated and malformed rows are passed over. For their counts, use `live.watcher.Watcher`.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12, faults="none")
        >>> model = turbotrend.learn(fleet.logs, tempfile.mkdtemp() + "/model.json", learn=11).model
        >>> list(turbotrend.watch(model, turbotrend.replay(fleet.logs, skip=11).csv()))
        []

    Method:
        The monitor of `analyze`, row by row, so the alerts are the same. See docs/reference/live.md.
    """
    if is_path(rows) or isinstance(rows, Mapping) or not (is_frame(rows) or isinstance(rows, Iterable)):
        raise _not_rows(rows)
    maintenance = None if events is None else MaintenanceLog.read(events)
    with Watcher(
        AircraftModel.load(Path(model)), None if state is None else Path(state), events=maintenance
    ) as watcher:
        yield from _deliver(watcher, notice)
        for text in _pieces(rows):
            lines = text.splitlines()
            if lines and isinstance(rows, io.TextIOBase) and not text.endswith(("\n", "\r")):
                lines[-1] = UnendedLine(lines[-1])  # the file may have been cut in the middle of a number
            watcher.feed(lines)
            yield from _deliver(watcher, notice)
        watcher.end(finished=True)
        yield from _deliver(watcher, notice)
        watcher.check_something_came()


def _pieces(rows: Any) -> Iterable[str]:
    """Rows that are already all there go many at a time, which is far quicker."""
    if isinstance(rows, io.TextIOBase) and rows.seekable():
        return iter(lambda: "".join(rows.readlines(_CHUNK_CHARACTERS)), "")
    return map(_as_text, [rows] if is_frame(rows) else rows)


def _as_text(piece: object) -> str:
    if isinstance(piece, str):
        return piece
    if not is_frame(piece):
        raise _not_rows(piece)
    (frame,) = as_logs(piece)
    assert isinstance(frame, pl.DataFrame)
    return durations_in_seconds(frame.select(column for column in frame if not column.dtype.is_nested())).write_csv()


def _not_rows(given: object) -> InputError:
    return InputError(
        f"rows must give lines, as an open file or `replay(logs).csv()` does, or be data frames; not {described(given)}"
    )


def _deliver(watcher: Watcher, notice: Callable[[str], None]) -> Iterator[LiveAlert]:
    while waiting := watcher.pending[OUT]:
        alert = waiting[0]
        watcher.mark_delivered(OUT)
        yield alert
    for text in (*(alert.news for alert in watcher.take_escalated()), *watcher.take_notices()):
        notice(text)
    watcher.flush_state()
