"""A reading that someone typed becomes a log of one row, and goes the way of any other."""

import re
from collections.abc import Mapping
from datetime import datetime, time

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.wording import dated
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.imports.naming import naming_in
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.inputs import When, read_time, text
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.sources.files import File

MOST_VALUES = 200


def as_file(
    store: Store, aircraft: str, when: When, now: datetime, values: Mapping[str, float | str | None], by: str
) -> File:
    """Stricter than the reader is with a file, since the person is there to correct a slip."""
    known = [name for name in store.names() if aircraft_key(name) == aircraft_key(aircraft)]
    choice = profiles.choice(store, {}, naming_in(store, [], aircraft))
    given = read_time(when, now)
    moment = given.replace(microsecond=0) if isinstance(given, datetime) else datetime.combine(given, time.min)
    if len(values) > MOST_VALUES:
        raise InputError(f"a reading has at most {MOST_VALUES} values")
    typed = {text(header, "a value's name"): str(value) for header, value in values.items() if value is not None}
    numbers = {header: _number(header, value) for header, value in typed.items() if value.strip()}
    if not numbers:
        raise InputError("the reading has no values")
    row = {"time": moment, "tail": text(aircraft, "the aircraft's name")}
    if row.keys() & numbers.keys():
        raise InputError("a reading's time and aircraft are not among its values")
    name = f"{dated(moment)} typed by {text(by, 'who typed it')}".replace("/", " ").replace("\\", " ")
    file = File(name, pl.DataFrame([row | numbers]))
    options = choice.options(None)
    try:
        (reading,) = choice.read(file, options)
    except InputError as error:
        raise InputError(f"the reading can't be used: {error}") from error
    understood = {source.header for source in reading.log.sources.values()}
    if unknown := [header for header in numbers if header not in understood]:
        raise InputError(
            f"{unknown[0]!r} is not understood, or is given twice: name values as in 'tgt 1' or 'oat (°F)'"
        )
    has_several = any(store.positions(name)[1:] for name in known)
    assert reading.attribution
    for signal, (value,) in reading.log.values.items():
        channel, header = (
            reading.attribution.profile.channels[signal.channel],
            reading.log.sources[signal].header,
        )
        meaning = options.words.meaning(header)
        if has_several and signal.engine and meaning and not meaning.engine:
            raise InputError(f"{aircraft} has several engines: say which {header!r} is of, as in '{channel.name} 2'")
        low, high = channel.possible
        if not low <= value <= high:
            raise InputError(
                f"{header} can't be {typed[header]}: {channel.label} reads from {low:g} to {high:g} {channel.unit}"
            )
    return file


def _number(header: str, typed: str) -> float:
    """A decimal comma will do, unless it could be a thousands separator."""
    plain = typed.strip().replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?", plain):
        raise InputError(f"{header}: {typed[:40]!r} is not a number; a unit goes in the name, as in 'tgt 1 (°F)'")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", plain):
        raise InputError(
            f"{header}: {typed!r} could be {plain.replace(',', '')} or {plain.replace(',', '.')}: write one of those"
        )
    return float(plain.replace(",", "."))
