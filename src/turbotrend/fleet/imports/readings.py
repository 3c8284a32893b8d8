"""Values that someone types for one reading. A new reading becomes a table of one row, and goes the way of any other.

This is stricter than the reader is with a file, since the person is there to correct a slip.
"""

import re
from collections.abc import Mapping
from datetime import datetime

import polars as pl

from turbotrend.core.channels import Channel, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.wording import dated
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.imports.naming import naming_in
from turbotrend.fleet.imports.wording import TYPED_BY
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.inputs import LONGEST_NOTE, When, checked_text, read_time, start_of
from turbotrend.ingest.parsing.columns import source_of, unit_symbol
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.mapping import ColumnMap, header_key
from turbotrend.ingest.parsing.names import Vocabulary, get_vocabulary
from turbotrend.ingest.parsing.text_names import REMARK, TEXT_CHANNELS, text_signal
from turbotrend.ingest.profile_reading import read_logs
from turbotrend.ingest.sheets.table import Cell
from turbotrend.ingest.sources.files import File

MOST_VALUES = 200
Values = Mapping[str, float | str | None]  # by header


def moment_of(when: When, now: datetime) -> datetime:
    return start_of(read_time(when, now)).replace(microsecond=0)


def as_file(store: Store, aircraft: str, when: When, now: datetime, values: Values, by: str) -> File:
    moment, typed = moment_of(when, now), _typed(values)
    if not (written := {header: entry for header, entry in typed.items() if entry}):
        raise InputError("the reading has no values")
    name = f"{dated(moment)}{TYPED_BY}{checked_text(by, 'who typed it')}".replace("/", " ").replace("\\", " ")
    file = _one_row(name, checked_text(aircraft, "the aircraft's name"), moment, written)
    _check(store, aircraft, file, written)
    return file


def read_values(
    store: Store, aircraft: str, values: Values, columns: Mapping[Signal, Source]
) -> dict[Signal, tuple[Cell | None, Source]]:
    """Read values that are typed for a stored reading.

    One that names one of its `columns` and no unit is in that column's unit.
    """
    channels, engines = store.profile_of(aircraft).channels, store.positions(aircraft)
    cells: dict[Signal, tuple[Cell | None, Source]] = {}
    for header, entry in _typed(values).items():
        signal, source = _column_named(header, columns, channels, engines)
        if signal in cells:
            raise _not_understood(header)
        if entry and signal.channel in channels:
            value = _number(header, entry) * source.scale + source.offset
            _check_possible(header, entry, value, channels[signal.channel], source)
            cells[signal] = value, source
        else:
            cells[signal] = entry or None, source
    return cells


def _column_named(
    header: str, columns: Mapping[Signal, Source], channels: Mapping[str, Channel], engines: list[int]
) -> tuple[Signal, Source]:
    vocabulary = get_vocabulary(tuple(channels.values()))
    meaning = vocabulary.meaning(header)
    named, unit = (Signal(meaning.name, meaning.engine), meaning.unit) if meaning else (text_signal(header), "")
    fitting = [
        signal
        for signal, source in columns.items()
        if header_key(header) == header_key(source.header)
        or (named and named.engine in (signal.engine, None) and named.channel in _names_of(signal, source, vocabulary))
    ]
    if len(fitting) > 1 and named not in fitting:
        raise _of_which_engine(header, fitting[0])
    signal = named if named in fitting or not fitting else fitting[0]
    if signal and signal in columns and (not unit or header_key(header) == header_key(columns[signal].header)):
        return signal, columns[signal]
    if not signal or not (channel := {**channels, **TEXT_CHANNELS}.get(signal.channel)):
        raise _not_understood(header)
    if signal not in columns and channel.of_engine and not signal.engine and channel.name != REMARK:
        if len(engines) > 1:
            raise _of_which_engine(header, signal)
        signal = Signal(channel.name, min(engines, default=1))
    if signal in columns and unit_symbol(unit, channel) == columns[signal].unit:
        return signal, columns[signal]
    if not (source := source_of(header, unit or channel.unit, channel, ColumnMap())):
        raise InputError(f"{header!r} can't be turned from {unit} into {channel.unit}")
    return signal, source


def _names_of(signal: Signal, source: Source, vocabulary: Vocabulary) -> set[str]:
    """The names that a column goes by: that of `ng` may also be known as N1."""
    meaning = vocabulary.meaning(source.header)
    return {signal.channel, meaning.name} if meaning else {signal.channel}


def _not_understood(header: str) -> InputError:
    return InputError(f"{header!r} is not understood, or is given twice: name values as in 'tgt 1' or 'oat (°F)'")


def _of_which_engine(header: str, signal: Signal) -> InputError:
    return InputError(f"the aircraft has several engines: say which {header!r} is of, as in '{signal.channel} 2'")


def _typed(values: Values) -> dict[str, str]:
    if len(values) > MOST_VALUES:
        raise InputError(f"a reading has at most {MOST_VALUES} values")
    entries = {
        checked_text(header, "a value's name"): "" if value is None else str(value) for header, value in values.items()
    }
    return {
        header: " ".join(checked_text(entry, header, LONGEST_NOTE, False).split()) for header, entry in entries.items()
    }


def _one_row(name: str, aircraft: str, moment: datetime, written: Mapping[str, str]) -> File:
    row = {"time": moment, "tail": aircraft}
    if row.keys() & written.keys():
        raise InputError("a reading's time and aircraft are not among its values")
    cells = {header: entry if text_signal(header) else _number(header, entry) for header, entry in written.items()}
    return File(name, pl.DataFrame([row | cells]))


def _check(store: Store, aircraft: str, file: File, written: Mapping[str, str]) -> None:
    choice = profiles.choice(store, {}, naming_in(store, [], aircraft))
    options = choice.options(None)
    try:
        (reading,) = read_logs(choice, file, options)
    except InputError as error:
        raise InputError(f"the reading can't be used: {error}") from error
    assert reading.attribution and reading.table
    columns, channels = reading.table.heading.columns, reading.attribution.profile.channels
    understood = {source.header for source in columns.values()}
    if unknown := [header for header in written if header not in understood]:
        raise _not_understood(unknown[0])
    has_several = len(store.positions(store.name_as_stored(aircraft) or aircraft)) > 1
    cells = {signal: cell for row in reading.table.rows(aircraft) for signal, cell in row.cells.items()}
    for signal, cell in cells.items():
        header = columns[signal].header
        meaning = text_signal(header) or options.vocabulary.meaning(header)
        if has_several and signal.engine and meaning and not meaning.engine:
            raise _of_which_engine(header, signal)
        if isinstance(cell, float):
            _check_possible(header, written[header], cell, channels[signal.channel], columns[signal])


def _check_possible(header: str, entry: str, value: float, channel: Channel, source: Source) -> None:
    if not channel.is_possible(value):
        low, high = map(Gauge.showing(source).say_exactly, channel.possible)
        raise InputError(f"{header} can't be {entry}: {channel.label} reads from {low} to {high}")


def _number(header: str, typed: str) -> float:
    """Read a typed number.

    A decimal comma will do, unless it could be a thousands separator; and so will hours and minutes.
    """
    plain, minutes = typed.replace("−", "-"), 0.0
    if (meaning := get_vocabulary().meaning(header)) and meaning.name == "engine_hours":
        (plain,), (minutes,) = split_hours(pl.Series([plain]))
    if not re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?", plain):
        raise InputError(f"{header}: {typed[:40]!r} is not a number; a unit goes in the name, as in 'tgt 1 (°F)'")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", plain):
        raise InputError(
            f"{header}: {typed!r} could be {plain.replace(',', '')} or {plain.replace(',', '.')}: write one of those"
        )
    return float(plain.replace(",", ".")) + float(minutes)
