"""Tables that give each engine its own rows, or hold several aircraft, with a column to say which."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Channel, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.spelling import fold
from turbotrend.ingest import limits
from turbotrend.ingest.long_arrays import last_true, rows_by_code
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.parsing.cells import is_missing, without_point_zero
from turbotrend.ingest.parsing.names import engine_position
from turbotrend.ingest.parsing.numbers import as_text
from turbotrend.ingest.time.timeline import Timeline, make_timeline
from turbotrend.ingest.time.times import Times


def label_in(cell: str) -> str:
    """A cell's tail number or engine position; empty if it is missing."""
    word = without_point_zero(cell.strip(" '\""))
    return "" if is_missing(word) else word


class Labels:
    """Gathers a column of few distinct words, batch by batch. A blank cell repeats the one above."""

    def __init__(self) -> None:
        self._words: dict[str, int] = {}
        self._spelled: dict[str, str] = {}  # as each was first written
        self._codes: list[pl.Series] = []

    def add(self, cells: pl.Series) -> None:
        cells = as_text(cells)
        codes, distinct = {}, cells.unique(maintain_order=True).to_list()
        for cell in filter(None, distinct):
            if word := label_in(cell):
                codes[cell] = self._words.setdefault(self._spelled.setdefault(fold(word), word), len(self._words))
        if len(distinct) == 1:  # as in most logs, which are so spared a query
            self._codes.append(pl.Series([codes.get(distinct[0])], dtype=pl.Int32).new_from_index(0, len(cells)))
        else:
            self._codes.append(cells.replace_strict(codes, default=None, return_dtype=pl.Int32).cast(pl.Int32))

    def groups(self) -> dict[str, Ints | slice]:
        """The rows of each word."""
        if len(self._words) <= 1:
            return dict.fromkeys(self._words, slice(None))
        codes = pl.concat(self._codes).forward_fill().backward_fill().to_numpy()
        return dict(zip(self._words, rows_by_code(codes), strict=True))


def engine_of_each_row(labels: Labels, seconds: Floats, header: str) -> Ints:
    """Each row's engine position. A word that stands only below the last time is of a row of totals, and is let be."""
    groups = labels.groups()
    engines = np.ones(len(seconds), np.int64)
    last = last_true(~np.isnan(seconds))
    for word, rows in groups.items():
        position = engine_position(word)
        if position is None and not isinstance(rows, slice) and rows[0] <= last:
            raise InputError(
                f"{word[:40]!r}, in the column {header!r}, is not an engine's position: write L, R, or 1 to "
                f"{limits.ENGINES}, which is the most engines that an aircraft may have"
            )
        engines[rows] = position or 1
    return engines


def side_by_side(
    times: Times, values: dict[Signal, Floats], engines: Ints, channels: Mapping[str, Channel], losses: list[Loss]
) -> tuple[Timeline, dict[Signal, Floats]]:
    """One row for each time, with a signal for each engine."""
    seconds = times.seconds
    if np.isnan(seconds).any():  # the time is written once, for the first engine's row
        same_time = np.flatnonzero(np.isnan(seconds[1:]) & (engines[1:] > engines[:-1])) + 1
        for _ in range(int(engines.max())):
            seconds[same_time] = seconds[same_time - 1]
    rows, timelines = {}, {}
    for engine in np.unique(engines).tolist():
        own = np.flatnonzero(engines == engine)
        timelines[engine] = make_timeline(
            times._replace(seconds=seconds[own]), [v[own] for v in values.values()], losses
        )
        rows[engine] = own if timelines[engine].rows is None else own[timelines[engine].rows]
    keys = {engine: _pairing_keys(timeline.times) for engine, timeline in timelines.items()}
    merged = np.unique(np.concatenate(list(keys.values())))
    places = {engine: np.searchsorted(merged, key) for engine, key in keys.items()}
    wide: dict[Signal, Floats] = {}
    for signal in list(values):
        column = values.pop(signal)
        for engine in timelines:
            target = Signal(signal.channel, engine if channels[signal.channel].of_engine else None)
            own_values = column[rows[engine]]
            read = ~np.isnan(own_values)
            if read.any():
                wide.setdefault(target, np.full(len(merged), np.nan))[places[engine][read]] = own_values[read]
    dated = all(timeline.dated for timeline in timelines.values())
    exact = all(timeline.exact for timeline in timelines.values())
    return Timeline(merged.real.copy(), None, dated, exact), wide


def _pairing_keys(times: Floats) -> NDArray[np.complex128]:
    """Each row's time, and its turn among the rows that share it. Complex numbers sort as such pairs do."""
    turns = np.arange(len(times)) - np.searchsorted(times, times)
    return np.asarray(times + 1j * turns, dtype=np.complex128)
