"""The work that typed readings tell of: a remark such as "wash", and a serial number that changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import groupby
from typing import NamedTuple

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.wording import dated
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.limits import EVENT_LETTERS
from turbotrend.ingest.maintenance.lexicon import Mark, words_of
from turbotrend.ingest.maintenance.words import WorkDone, mentions_work, positions_in, understand
from turbotrend.ingest.mechanical.words import tells_of_chips, tells_of_oil_change
from turbotrend.ingest.parsing.text_names import REMARK, SERIAL
from turbotrend.ingest.sheets.table import Row

MOST_DOUBTS = 3  # that are told one by one


class RowEvent(NamedTuple):
    row: Row
    work: Maintenance
    serial: str | None = None  # of the engine that is there afterwards
    since: datetime | None = None  # the last reading of the engine before it


class Doubt(NamedTuple):
    """Words that made no event, though they may have been meant to."""

    row: Row
    said: str


def events_in(rows: Sequence[Row]) -> tuple[list[RowEvent], list[Doubt]]:
    """The events in one aircraft's rows, which are in time order. An engine's first serial number is an `INSTALLED`."""
    doubts: list[Doubt] = []
    headings = {row.heading for row in rows}
    engines = sorted({signal.engine for each in headings for signal in each.columns if signal.engine})
    events = [event for position in engines for event in _of_serials(rows, position, doubts)]
    changes = list(events)
    for event in _of_remarks(rows, engines, doubts):
        if not any(is_same_work(change, event.work) for change in changes):
            events.append(event)
    return events, doubts


def doubts_in_words(doubts: Sequence[Doubt]) -> list[str]:
    """Notes on the latest few doubts, and a count of the rest."""
    latest = sorted(doubts, key=lambda doubt: doubt.row.time)[-MOST_DOUBTS:]
    more = len(doubts) - len(latest)
    return [doubt.said for doubt in latest] + [f"Earlier entries of that kind: {more:,}."] * bool(more)


def is_same_work(event: RowEvent, other: Maintenance) -> bool:
    """Work that is written down in two places was still done only once."""
    work = event.work
    on_same_engine = None in (work.position, other.position) or work.position == other.position
    first_day = (event.since or work.time).date()
    is_alike = work.kind is other.kind and (work.kind is not EventKind.NOTE or work.words == other.words)
    return on_same_engine and is_alike and first_day <= other.time.date() <= work.time.date()


def _of_serials(rows: Sequence[Row], position: int, doubts: list[Doubt]) -> Iterator[RowEvent]:
    written = [(row, str(row.cells[SERIAL, position])) for row in rows if (SERIAL, position) in row.cells]  # type: ignore[index]
    stays = [(key, list(sightings)) for key, sightings in groupby(written, lambda each: aircraft_key(each[1]))]
    fitted, since = None, None
    for number, (key, sightings) in enumerate(stays):
        row, serial = sightings[0]
        # No engine is fitted for one check, and the old one put back.
        if fitted and len(sightings) == 1 and [later for later, _ in stays[number + 1 : number + 2]] == [fitted]:
            doubts.append(Doubt(row, f"{_where(row)}: the lone serial number {serial} is taken to be mistyped."))
            continue
        if key != fitted:
            kind = EventKind.ENGINE_CHANGE if fitted else EventKind.INSTALLED
            words = f"The readings give the serial number {serial}{f' from {dated(row.time)}' * bool(fitted)}."
            yield RowEvent(row, Maintenance(row.time, row.aircraft, position, kind, None, words), serial, since)
        fitted, since = key, sightings[-1][0].time


def _of_remarks(rows: Iterable[Row], engines: list[int], doubts: list[Doubt]) -> Iterator[RowEvent]:
    seen = set()
    for row in rows:
        for signal in (signal for signal in row.cells if signal.channel == REMARK):
            remark = str(row.cells[signal])
            read = sorted({each.engine for each in row.cells if each.engine})
            found = [(note, _positions(note, signal.engine, read, engines)) for note in _notes_in(remark, engines)]
            try:
                found += [(work, _positions(work, signal.engine, read, engines)) for work in _work_in(remark)]
            except InputError as error:
                kept = "a note, and no other event" if found else "a remark, and no event"
                doubts.append(Doubt(row, f"{_where(row)}: {remark[:60]!r} is kept as {kept}: {error}."))
            # The row does not say at what hour the work was done.
            day = Maintenance(datetime.combine(row.time, time.min), row.aircraft, None, EventKind.NOTE, None, "", False)
            for work, positions in found:
                for position in positions:
                    entry = replace(day, position=position, kind=work.kind, part=work.part)
                    key = (entry, remark if entry.kind is EventKind.NOTE else "")  # notes differ by their words
                    if key not in seen:
                        seen.add(key)
                        yield RowEvent(row, replace(entry, words=remark))


def _notes_in(remark: str, engines: list[int]) -> list[WorkDone]:
    """A note for a remark that mechanical health must know of: chips, or an oil change."""
    if not (tells_of_chips(remark) or tells_of_oil_change(remark)):
        return []
    return [WorkDone(EventKind.NOTE, None, tuple(each for each in positions_in(remark) if each in engines))]


def _work_in(remark: str) -> list[WorkDone]:
    """The work in a remark. One that is not understood is an `InputError` only if it seems to tell of work done."""
    try:
        return [work for work in understand(remark) if work.kind is not EventKind.NOTE]
    except InputError:
        if mentions_work(remark) and all(word.sense is not Mark.NOT_DONE for word in words_of(remark[:EVENT_LETTERS])):
            raise
        return []


def _positions(work: WorkDone, column: int | None, read_engines: list[int], engines: list[int]) -> Sequence[int | None]:
    """Those that the words name, else the column's engine, else the only one that the row is of, else all."""
    named: Sequence[int | None] = work.positions or (
        (column,) if column else read_engines if len(read_engines) == 1 else ()
    )
    if unknown := [position for position in named if position and position not in engines]:
        raise InputError(f"the aircraft has no engine {unknown[0]}")
    if not named and len(engines) > 1 and work.kind.replaces_parts:
        raise InputError("it does not say of which engine")
    each_has_its_own = work.kind is EventKind.ENGINE_CHANGE and (not named or None in named)
    return engines if each_has_its_own else named or [None]


def _where(row: Row) -> str:
    return f"{row.aircraft}, {dated(row.time)}"
