"""Watch one aircraft's rows as they come."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.sources.files import Input
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import UnendedLine
from turbotrend.live.snapshot import LiveAlert
from turbotrend.live.watcher import Watcher

_LOG = logging.getLogger(__name__)
_PIECE_LETTERS = 1 << 18


def watch(
    model: str | Path,
    rows: Iterable[str] | pl.DataFrame,
    *,
    state: str | Path | None = None,
    events: Input | None = None,
    notice: Callable[[str], None] = _LOG.warning,
) -> Iterator[LiveAlert]:
    """Yield each alert as soon as a row raises it.

    Args:
        model: A file that `learn` saved.
        rows: An open file, or anything else that gives text: a header and rows of CSV, or rows as JSON objects. Each
            item is one or more whole lines. A data frame will do too.
        state: A file to carry on from, and to keep the state in. By default nothing is saved.
        events: A maintenance log, as a file or a data frame. By default it is the one that `learn` was given.
        notice: Told of an alert that has escalated, and of what could not be checked. By default these are logged.

    Late, repeated and malformed rows are passed over. For their counts, use `live.watcher.Watcher`.
    """
    if isinstance(rows, str):
        raise InputError("rows must give lines, as an open file or `replay(logs).csv()` does")
    maintenance = None if events is None else MaintenanceLog.read(events)
    with Watcher(
        AircraftModel.load(Path(model)), None if state is None else Path(state), events=maintenance
    ) as watcher:
        yield from _pending(watcher, notice)
        for text in _pieces(rows):
            lines = text.splitlines()
            if lines and isinstance(rows, io.TextIOBase) and not text.endswith(("\n", "\r")):
                lines[-1] = UnendedLine(lines[-1])  # the file may have been cut in the middle of a number
            watcher.feed(lines)
            yield from _pending(watcher, notice)
        watcher.end(finished=True)
        yield from _pending(watcher, notice)
        watcher.check_something_came()


def _pieces(rows: Iterable[str] | pl.DataFrame) -> Iterable[str]:
    """Rows that are already all there go many at a time, which is far quicker."""
    if isinstance(rows, pl.DataFrame):
        return [rows.write_csv()]
    if isinstance(rows, io.TextIOBase) and rows.seekable():
        return iter(lambda: "".join(rows.readlines(_PIECE_LETTERS)), "")
    return rows


def _pending(watcher: Watcher, notice: Callable[[str], None]) -> Iterator[LiveAlert]:
    while waiting := watcher.pending["out"]:
        alert = waiting[0]
        watcher.told("out")
        yield alert
    for text in (*(alert.news for alert in watcher.take_escalated()), *watcher.take_notices()):
        notice(text)
    watcher.tidy()
