"""The columns of words in a table of typed readings: remarks, and the engines' serial numbers.

While rows are sorted and shared out among aircraft and engines, each cell stands as a number among the values.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.parsing.cells import is_missing, without_point_zero
from turbotrend.ingest.parsing.numbers import as_text
from turbotrend.ingest.parsing.text_names import REMARK, SERIAL, text_signal

MOST_ROWS = 1_000_000  # a longer table is a recorder's, and its words are let go


class TextColumn(NamedTuple):
    headers: tuple[str, ...]  # several, where columns of remarks were joined
    cells: list[str]


class TextColumns:
    """Gathers the columns of words, batch by batch."""

    def __init__(self, labels: Sequence[str], places: Iterable[int]) -> None:
        found = ((place, text_signal(labels[place])) for place in places)
        self.signals = {place: signal for place, signal in found if signal}  # by place
        self._cells: dict[int, list[str]] = {place: [] for place in self.signals}
        self._codes: dict[str, int] = {}
        self._labels = labels

    def add(self, batch: Mapping[int, pl.Series]) -> None:
        for place, cells in self._cells.items():
            if len(cells) + len(batch[place]) > MOST_ROWS:
                self.signals, self._cells = {}, {}
                return
            cells += as_text(batch[place]).fill_null("").to_list()

    def coded(self, seconds: Floats, values: Iterable[Floats]) -> dict[Signal, Floats]:
        """Each cell as a number; NaN for a blank, or words on a row with nothing else. Remarks are joined."""
        if not self.signals:
            return {}
        is_row = np.any([~np.isnan(column) for column in (seconds, *values)], axis=0)
        coded = {}
        for signal in dict.fromkeys(self.signals.values()):
            columns = [cells for place, cells in self._cells.items() if self.signals[place] == signal]
            rows = list(zip(*(columns if signal.channel == REMARK else columns[:1]), strict=True))
            codes = {row: self._code("; ".join(filter(None, map(_tidied, row)))) for row in dict.fromkeys(rows)}
            coded[signal] = np.where(is_row, [codes[row] for row in rows], np.nan)
        return coded

    def _code(self, text: str) -> float:
        return self._codes.setdefault(text, len(self._codes)) if text else np.nan

    def decoded(
        self, coded: Mapping[Signal, Floats], values: Iterable[Signal], rows: int, losses: list[Loss]
    ) -> dict[Signal, TextColumn]:
        """One aircraft's words, from their numbers. A serial number with no position is its only engine's."""
        texts, engines = [*self._codes, ""], sorted({signal.engine for signal in values if signal.engine})
        columns = {}
        # Where each engine has its own rows, one column has become several, and none if it is blank.
        blank = {s: np.full(rows, np.nan) for s in self.signals.values() if all(s.channel != c.channel for c in coded)}
        for signal, codes in (blank | dict(coded)).items():
            written = (signal, Signal(signal.channel))
            headers = tuple(self._labels[place] for place, each in self.signals.items() if each in written)
            position = signal.engine or (engines[0] if signal.channel == SERIAL and len(engines) == 1 else None)
            if position in engines or (signal.channel == REMARK and not position):
                cells = [texts[code] for code in np.nan_to_num(codes, nan=-1).astype(int).tolist()]
                columns[Signal(signal.channel, position)] = TextColumn(headers, cells)
            elif signal in coded and not position:
                what = "Not read, since a serial number needs its engine's position, as in 'Engine 1 S/N'"
                losses.append(Loss(LossKind.UNREAD_COLUMN, what, headers[0]))
        return columns


def _tidied(cell: str) -> str:
    """Ditto marks count as a blank."""
    return without_point_zero(" ".join(cell.split())) if not is_missing(cell) and cell.strip(" -/\"'〃") else ""
