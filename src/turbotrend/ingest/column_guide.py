"""What each column of a file is taken for, beside a few of its cells, so that a person can check it."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.units import find_unit
from turbotrend.ingest.batch import read_files
from turbotrend.ingest.logs import ParsedLog
from turbotrend.ingest.options import Options, recorder_of
from turbotrend.ingest.parsing import avidyne, names
from turbotrend.ingest.parsing.canonical import sample
from turbotrend.ingest.parsing.columns import meanings
from turbotrend.ingest.parsing.mapping import distinct_labels, header_key
from turbotrend.ingest.parsing.names import INDICATED_ALTITUDE, Meaning
from turbotrend.ingest.parsing.numbers import stripped
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import open_sheets
from turbotrend.ingest.sources.sheet import Sheet, Wanted

CELLS_SHOWN, CELL_LETTERS = 3, 30


@dataclass(frozen=True)
class ColumnReading:
    column: str  # as a map names it
    header: str
    cells: list[str]  # a few, as written
    meaning: str = ""  # a channel, or such as "time"; empty if none is known
    engine: int | None = None
    unit: str = ""  # that its cells are in
    is_read: bool = False  # False too while its file is refused
    is_answered: bool = False  # a person has said what it is, or that it is to be ignored
    low: float | None = None  # of its values, in the channel's unit
    high: float | None = None
    channel_unit: str = ""


def recorder_in(file: File) -> str | None:
    """The key of its widest table's header, for a file that could not be read. None if it has no table."""
    with suppress(InputError), open_sheets(file) as sheets:
        return recorder_of(max(sheets, key=lambda sheet: len(sheet.preamble.header.names)))
    return None


def column_guide(file: File, recorder: str, options: Options) -> list[ColumnReading]:
    """A guide to the file's table that has this recorder's header. The order of day and month does not matter."""
    either_order = options.with_day_first(True)
    (result,) = read_files([file], either_order, lambda parsed: parsed)  # a refused file most needs a guide
    parsed = [each for each in result.kept if each.recorder == recorder]  # one for each aircraft in it
    of_samples = result.samples.read if result.samples else []
    with open_sheets(file) as sheets:
        sheet = next((sheet for sheet in sheets if recorder_of(sheet) == recorder), sheets[0])
        header, mapping = avidyne.full_header(sheet.preamble), options.for_sheet(sheet).mapping
        cells = _some_cells(sheet)
    answered, guide = dict(mapping.columns), []
    found = zip(
        distinct_labels(header.labels), header.labels, meanings(header, options.vocabulary, mapping), strict=True
    )
    for place, (column, label, meaning) in enumerate(found):
        is_answered = header_key(column) in answered or header_key(label) in answered
        reading = ColumnReading(column, label, cells.get(place, []), is_answered=is_answered)
        if label or reading.cells:
            reading = _by_data(_by_header(reading, meaning), parsed, options, place)
            guide.append(replace(reading, is_read=True) if label in of_samples else reading)
    if any(each.meaning == names.ENGINE and each.is_read for each in guide):  # which says whose each row is
        guide = [replace(each, engine=None) for each in guide]
    return guide


def _some_cells(sheet: Sheet) -> dict[int, list[str]]:
    """A few cells of each column, by place. They are spread out, since a log's first rows are of an engine at rest."""
    with suppress(InputError):
        batch = next(sheet.read(Wanted([], range(len(sheet.preamble.header.names)))), {})
        return {place: _spread_cells(column) for place, column in batch.items() if not column.dtype.is_nested()}
    return {}


def _spread_cells(column: pl.Series) -> list[str]:
    cells = stripped(column).drop_nulls()
    rows = [len(cells) * (2 * part + 1) // (2 * CELLS_SHOWN) for part in range(CELLS_SHOWN)] if len(cells) else []
    return list(dict.fromkeys(cells[row][:CELL_LETTERS].removesuffix(".000000") for row in rows))


def _by_header(reading: ColumnReading, meaning: Meaning | None) -> ColumnReading:
    written = meaning.unit if meaning else names.unit_in(reading.header)
    unit = known.symbol if (known := find_unit(written)) else written
    return replace(
        reading, meaning=meaning.name_in_map if meaning else "", engine=meaning and meaning.engine, unit=unit
    )


def _by_data(reading: ColumnReading, parsed: list[ParsedLog], options: Options, place: int) -> ColumnReading:
    """The data settles what the header leaves open: N1's channel, a lone engine's number, a unit."""
    if not parsed:
        return reading
    logs = [each.log for each in parsed]
    sources = {s: source for log in logs for s, source in log.sources.items() if source.header == reading.header}
    signals = list(sources)
    if reading.column != reading.header:  # other columns have the same header
        signals = [signal for signal in signals if reading.meaning and signal.engine == reading.engine]
        signals = [signal for signal in signals if signal.channel == reading.meaning] or signals
    if not signals:
        is_read = bool(reading.header) and reading.header not in parsed[0].ignored
        if place == 0 and not reading.meaning and (is_read or not reading.header):
            return replace(reading, meaning=names.TIME, is_read=True)
        return replace(reading, is_read=is_read)
    own = ((log, signal) for log in logs for signal in signals if log.sources.get(signal) == sources[signal])
    values = np.concatenate([np.empty(0), *(sample(log.values[signal]) for log, signal in own)])
    return replace(
        reading,
        meaning=reading.meaning if reading.meaning == INDICATED_ALTITUDE else signals[0].channel,
        engine=signals[0].engine if len(signals) == 1 else None,
        unit=sources[signals[0]].unit,
        is_read=True,
        low=float(values.min()) if len(values) else None,
        high=float(values.max()) if len(values) else None,
        channel_unit=options.vocabulary.channels[signals[0].channel].unit,
    )
