"""From a table's rows to samples."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.mechanical import (
    CHIPS,
    ENGINE_HOURS,
    MEASURES,
    OIL_ADDED,
    OIL_CHANGED,
    OIL_HOURS,
    Debris,
    Sample,
)
from turbotrend.ingest.identity.tails import is_registration, tail_in_title
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.maintenance.dates import read_dates
from turbotrend.ingest.mechanical import headers, words
from turbotrend.ingest.mechanical.headers import SampleColumn, best_column
from turbotrend.ingest.mechanical.values import Values, read_values
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.cells import is_missing, parse_cell, without_point_zero
from turbotrend.ingest.parsing.names import engine_position
from turbotrend.ingest.parsing.numbers import as_text
from turbotrend.ingest.parsing.text_names import REMARK, SERIAL
from turbotrend.ingest.parsing.texts import MOST_ROWS
from turbotrend.ingest.problems import DateOrderError
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.time.typed import looks_typed

Cells = dict[int, list[str]]  # by place
_LOGBOOK_FIGURES = (ENGINE_HOURS, OIL_HOURS, OIL_ADDED)
_DIGIT = re.compile(r"\d")
_TICKS = ("x", "х", "+", "✓", "changed")
_VAGUE_HEADER = re.compile(
    r"findings?|результат осмотра", re.IGNORECASE
)  # headers that may as well be of something else
_SERIAL_IN_TITLE = re.compile(r"\b(?:esn|s/n|serial(?: no\.?| number)?|зав\.? ?№)[\s:=,#]+([\w-]*\d[\w-]*)", re.I)


@dataclass
class SampleTable:
    """The samples of one file, in the order of its rows."""

    samples: list[Sample] = field(default_factory=list)
    rows: int = 0
    read: list[str] = field(default_factory=list)  # headers
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed
    losses: list[Loss] = field(default_factory=list)
    problem: str | None = None  # with samples that could not be placed, which are then no longer among `samples`
    adds_nothing: bool = False  # to the samples that there were

    def add(self, sheet: Sheet, columns: Sequence[SampleColumn], name: str, day_first: bool | None) -> None:
        """Add the samples of one sheet. A recorder's rows, a second apart, are no samples."""
        cells = _cells(sheet, columns)
        if cells is None:
            return
        columns, cells = _with_a_column_per_metal(columns, cells)
        columns = _one_of_each(columns, cells)
        numeric = [
            column for column in columns if column.name in (*MEASURES, *_LOGBOOK_FIGURES) and column.name != CHIPS
        ]
        notes, losses = list[str](), list[Loss]()
        values = read_values(numeric, cells, sheet.decimal_comma, notes, losses) if numeric else {}
        columns = [column for column in columns if column in values or column not in numeric]
        measured = [column for column in columns if column.name in MEASURES]
        filled = sorted({row for each in measured for row, cell in enumerate(cells[each.place]) if _is_filled(cell)})
        if not filled:
            return
        rows = _SampleRows(name, sheet, columns, cells, losses)
        times = rows.times(filled, day_first)
        if not looks_typed(np.array([(time - datetime.min).total_seconds() for time in dict.fromkeys(times.values())])):
            return
        engines = list(dict.fromkeys(column.engine for column in measured))
        found = [
            sample
            for row, time in times.items()
            for engine in engines
            for sample in rows.sample(row, time, engine, values)
        ]
        self.samples += found
        self.rows += len(times)
        self.read += [column.label for column in columns]
        self.ignored += [label for label in sheet.preamble.header.labels if label and label not in self.read]
        self.notes += notes
        self.losses += losses


def _is_filled(cell: str) -> bool:
    """Under a metal or a chip finding, "nil" and "none" are results."""
    return not is_missing(cell) or cell.lower() in ("nil", "none")


def _cells(sheet: Sheet, columns: Sequence[SampleColumn]) -> Cells | None:
    places = sorted({column.place for column in columns})
    cells: Cells = {place: [] for place in places}
    for batch in sheet.read(Wanted((), places, every_row=True)):
        if len(cells[places[0]]) + len(batch[places[0]]) > MOST_ROWS:
            return None
        for place in places:
            cells[place] += as_text(batch[place]).fill_null("").str.strip_chars().to_list()
    for place in (column.place for column in columns if column.only_words):
        cells[place] = [cell if parse_cell(cell, is_switch=True).unreadable else "" for cell in cells[place]]
    return cells


def _with_a_column_per_metal(columns: Sequence[SampleColumn], cells: Cells) -> tuple[list[SampleColumn], Cells]:
    """A table with a row for each metal becomes one with a column for each."""
    element, amount = best_column(columns, headers.ELEMENT), best_column(columns, headers.AMOUNT)
    others = [column for column in columns if column.name not in (headers.ELEMENT, headers.AMOUNT)]
    if not (element and amount):
        return others, cells
    keys = [column.place for column in others if column.name != REMARK]
    samples: dict[tuple[str, ...], tuple[int, dict[str, str]]] = {}  # each one's first row, and its metals' cells
    for row, written in enumerate(cells[element.place]):
        if metal := headers.metal_in(written):
            _, own = samples.setdefault(tuple(cells[place][row] for place in keys), (row, {}))
            own[metal[0]] = cells[amount.place][row]
    wide = {column.place: [cells[column.place][row] for row, _ in samples.values()] for column in others}
    for place, name in enumerate(dict.fromkeys(name for _, own in samples.values() for name in own), max(cells) + 1):
        others.append(SampleColumn(place, name, name, None, "ppm"))
        wide[place] = [own.get(name, "") for _, own in samples.values()]
    return others, wide


def _one_of_each(columns: Sequence[SampleColumn], cells: Cells) -> list[SampleColumn]:
    """Of several columns about chips, the findings are in that whose words are best known."""

    def share_understood(column: SampleColumn) -> float:
        written = [cell for cell in cells[column.place] if _is_filled(cell)]
        return sum(words.debris_in(cell) is not None for cell in written) / max(len(written), 1)

    chips = [
        each
        for each in columns
        if each.name == CHIPS and not (_VAGUE_HEADER.fullmatch(each.label) and share_understood(each) < 0.5)
    ]
    chosen: dict[tuple[str, int | None], SampleColumn] = {}
    for column in [
        *sorted(chips, key=share_understood, reverse=True),
        *(each for each in columns if each.name != CHIPS),
    ]:
        rival = chosen.setdefault((column.name, column.engine), column)
        if rival is not column and column.name in MEASURES and column.name != CHIPS:
            raise InputError(
                f"{rival.label!r} and {column.label!r} name the same measure: "
                "add the engine's number to each header, or rename the one to pass over"
            )
    return list(chosen.values())


@dataclass
class _SampleRows:
    file: str
    sheet: Sheet
    columns: list[SampleColumn]
    cells: Cells
    losses: list[Loss]

    def __post_init__(self) -> None:
        self._by_name = {(column.name, column.engine): column for column in self.columns}
        tail = best_column(self.columns, names.TAIL, headers.UNIT_ID)
        self._tails = (
            [without_point_zero(cell) if _is_filled(cell) else "" for cell in self.cells[tail.place]] if tail else []
        )
        title, name = self.sheet.preamble.title, self.sheet.name.strip()
        named = {*self._tails} - {""} or {tail_in_title(title) or name * is_registration(name)}
        self._only_tail = (named.pop() or None) if len(named) == 1 else None
        self._only_serial = next((found[1] for line in title if (found := _SERIAL_IN_TITLE.search(line[:500]))), None)

    def times(self, rows: list[int], day_first: bool | None) -> dict[int, datetime]:
        """The time of each of these rows. One with a word for its date, such as "Limit" or "Average", has none."""
        date, hour = headers.date_columns(self.columns)
        dates = self.cells[date.place]
        if wordy := [dates[row] for row in rows if _is_filled(dates[row]) and not _DIGIT.search(dates[row])]:
            said = "Rows with a word for their date are left out"
            self.losses.append(Loss(LossKind.DROPPED_ROWS, said, date.label, len(wordy), wordy[0]))
        rows = [row for row in rows if dates[row] not in wordy]
        # The other rows' dates may show which of day and month comes first.
        read = read_dates(dates, self.cells[hour.place] if hour else [""] * len(dates), day_first)
        times = {}
        for row in rows:
            when = read[self._row_of_date(row, dates)]
            if isinstance(when, str):
                said = f"row {row + 1} of its samples: {when}"
                raise DateOrderError(said) if "swapped" in when else InputError(said)
            times[row] = when.time
        return times

    def _row_of_date(self, row: int, dates: list[str]) -> int:
        """A twin's two rows may share a merged cell."""
        is_shared = row and not dates[row] and self._cell(row, names.ENGINE) != self._cell(row - 1, names.ENGINE)
        return row - 1 if is_shared and self._cell(row, names.ENGINE) else row

    def _column(self, name: str, engine: int | None) -> SampleColumn | None:
        return self._by_name.get((name, engine)) or self._by_name.get((name, None))

    def _cell(self, row: int, name: str, engine: int | None = None) -> str:
        column = self._column(name, engine)
        cell = self.cells[column.place][row] if column else ""
        return cell if cell and _is_filled(cell) else ""

    def sample(
        self, row: int, time: datetime, engine: int | None, values: Mapping[SampleColumn, Values]
    ) -> Iterator[Sample]:
        """A row's sample in one `engine`'s columns, or in those that name none; nothing if blank, or a gearbox's."""
        own = [column for column in values if column.engine == engine and column.name in MEASURES]
        own = [column for column in own if not math.isnan(values[column].numbers[row])]
        found = {column.name: float(values[column].numbers[row]) for column in own}
        sources = {column.name: values[column].source for column in own}
        chips = self._by_name.get((CHIPS, engine))
        if debris := (chips and self._cell(row, CHIPS, engine)) or "":
            assert chips
            grade = words.debris_in(debris)
            found[CHIPS], sources[CHIPS] = float(Debris.CHIPS if grade is None else grade), Source(chips.label, "")
        if not found:
            return
        written = self._cell(row, names.ENGINE)
        where = list(filter(None, (written, self._cell(row, headers.COMPONENT))))
        if other := next(filter(words.is_other_component, where), None):
            self.losses.append(
                Loss(LossKind.DROPPED_ROWS, "Samples that are not of an engine are left out", "", 1, other)
            )
            return
        for column in filter(None, (self._column(name, engine) for name in _LOGBOOK_FIGURES)):
            if (value := float(values[column].numbers[row])) >= 0:
                found[column.name] = value
        if self._oil_was_changed(row, engine):
            found[OIL_CHANGED] = 1.0
        position = engine or next(filter(None, map(engine_position, where)), None)
        # Under "Engine" stands as often its serial number.
        serial = self._cell(row, SERIAL, engine) or (written if not position and _DIGIT.search(written) else "")
        below = [column.name for column in own if values[column].is_bound[row]]
        serial_or_none = without_point_zero(serial) or self._only_serial
        yield Sample(time, self.file, found, sources, below, debris, self._tail(row, serial), position, serial_or_none)

    def _oil_was_changed(self, row: int, engine: int | None) -> bool:
        cell = self._cell(row, OIL_CHANGED, engine)
        is_ticked = bool(cell) and (parse_cell(cell, is_switch=True).value > 0 or cell.lower() in _TICKS)
        return is_ticked or any(map(words.tells_of_oil_change, (cell, self._cell(row, REMARK, engine))))

    def _tail(self, row: int, serial: str) -> str | None:
        if self._only_tail or not self._tails or (serial and not self._tails[row]):
            return self._only_tail
        # A blank stands for the aircraft above it, as under a merged cell.
        return next((self._tails[above] for above in range(row, -1, -1) if self._tails[above]), None)
