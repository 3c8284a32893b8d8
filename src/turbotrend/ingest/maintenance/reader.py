"""A maintenance log, read whole or not at all: a wash that was dropped or misplaced would bend the wear's trend."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.wording import listed, some_of
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.maintenance.dates import When, read_dates
from turbotrend.ingest.maintenance.table import Heading, WordTable
from turbotrend.ingest.maintenance.words import (
    Positions,
    WorkDone,
    mentions_a_thing,
    mentions_work,
    read_positions,
    understand,
)
from turbotrend.ingest.problems import refusals_naming
from turbotrend.ingest.sources.frames import PathOrFrame

T = TypeVar("T")
Spellings = dict[str, list[str]]  # the known aircraft, by `aircraft_key`

_UNDERSTOOD = (
    "Events that are understood: compressor wash, repair, turbine repair, overhaul, engine change, module change, "
    "thermocouple change, rebaseline, inspection, oil change; промывка, ремонт, замена двигателя, замена датчика, "
    'осмотр, замена масла. Write "note:" before anything else, and it is kept as a note.'
)
_PROBLEMS_SHOWN, _AIRCRAFT_SHOWN = 200, 30
_SWALLOWED_ROW = re.compile(r"\n.{0,200}\d[-./]\d\d?[-./]\d.{0,200}[,;\t|]")  # a date and a separator, inside a cell


def refusals_of_log(source: PathOrFrame) -> AbstractContextManager[None]:
    return refusals_naming("the maintenance log" if isinstance(source, pl.DataFrame) else source)


def entries_in(table: WordTable, aircraft: Collection[str] | None, day_first: bool | None) -> list[Maintenance]:
    """The table's entries in time order. A row may give several. An `InputError` names every row not understood.

    The entries spell their `aircraft` as those are given. While they are None, all else is checked, and none is given.
    `day_first` settles dates such as 03/04/2026 where the table itself does not.
    """
    spelled: Spellings = defaultdict(list)
    for name in dict.fromkeys(aircraft or ()):
        spelled[aircraft_key(name)].append(name)
    if aircraft is not None:
        _check_other_columns(table, spelled)
    problems: dict[str, list[int]] = defaultdict(list)  # the rows that have each

    def attempt(row: int, read: Callable[..., T], *more: object) -> T | None:
        try:
            return read(table, row, *more)
        except InputError as problem:
            problems[str(problem)].append(row)
            return None

    entries = []
    dates, hours = ([table.cell(row, heading) for row in table.rows] for heading in (Heading.DATE, Heading.TIME))
    for row, when in zip(table.rows, read_dates(dates, hours, day_first), strict=True):
        if not attempt(row, _is_entry, when):
            continue
        if isinstance(when, str):
            problems[when].append(row)
        tail = None if aircraft is None else attempt(row, _aircraft, spelled)
        column, done = attempt(row, _engines), attempt(row, _work_done)
        for work in done or ():
            positions = attempt(row, _positions, work, column or ())
            if isinstance(when, When) and tail:
                entries += [
                    Maintenance(when.time, tail, position, work.kind, work.part, _words(table, row), when.has_hour)
                    for position in positions or ()
                ]
    if problems:
        raise InputError(_refusal(problems))
    return sorted(entries, key=lambda entry: entry.time)


def _check_other_columns(table: WordTable, spelled: Spellings) -> None:
    """Refuse to pass over the aircraft or the engines under a strange heading: their work would go to others."""
    if Heading.AIRCRAFT not in table.places and (count := len(_all_names(spelled))) != 1:
        raise InputError(f"there are {count} aircraft, and no column says which is meant: head one 'aircraft'")
    for name, cells in table.other_columns().items():
        if Heading.AIRCRAFT not in table.places and any(aircraft_key(cell) in spelled for cell in cells):
            raise InputError(f"the column {name!r} seems to name the aircraft: head it 'aircraft'")
        numbers_the_rows = cells == [str(number) for number in range(1, len(table.rows) + 1)]
        if Heading.ENGINE not in table.places and cells and not numbers_the_rows and all(map(_names_engines, cells)):
            raise InputError(f"the column {name!r} seems to name engines: head it 'engine', or add a column so headed")


def _names_engines(cell: str) -> bool:
    with suppress(InputError):
        return bool(read_positions(cell))
    return False


def _is_entry(table: WordTable, row: int, when: When | str) -> bool:
    """Whether a row is an entry. A signature below the table is not: it has no date, no event and no word of work."""
    cells = table.rows[row]
    if any(_SWALLOWED_ROW.search(cell) for cell in cells):
        raise InputError("a quotation mark is not closed, so the rows below are inside one of its cells")
    if any(cells[len(table.header) :]):
        raise InputError("there are more cells than headings: put quotation marks round a text with a comma in it")
    if isinstance(when, When) or table.cell(row, Heading.EVENT):
        return True
    return mentions_work(" ".join(cells))


def _aircraft(table: WordTable, row: int, spelled: Spellings) -> str:
    cell = table.cell(row, Heading.AIRCRAFT)
    if cell in spelled.get(aircraft_key(cell), []):
        return cell
    names = spelled.get(aircraft_key(cell), []) if cell else _all_names(spelled)
    if len(names) == 1:
        return names[0]
    known = _all_names(spelled)
    problem = f"the aircraft {cell[:40]!r} is not known" if cell else "no aircraft is named"
    raise InputError(
        f"{problem}: there {'is' if len(known) < 2 else 'are'} {some_of(known, _AIRCRAFT_SHOWN) or 'none'}"
    )


def _all_names(spelled: Spellings) -> list[str]:
    return sorted(name for names in spelled.values() for name in names)


def _engines(table: WordTable, row: int) -> Positions:
    cell = table.cell(row, Heading.ENGINE)
    return read_positions(cell) if cell else ()


def _words(table: WordTable, row: int) -> str:
    """The event, with the columns that could change its sense: a wash of the cabin, or one that is still planned."""
    event, component, status = (table.cell(row, each) for each in (Heading.EVENT, Heading.COMPONENT, Heading.STATUS))
    if component and mentions_a_thing(event):
        component = ""
    return ", ".join(filter(None, (event, component, status)))


def _work_done(table: WordTable, row: int) -> tuple[WorkDone, ...]:
    if not table.cell(row, Heading.EVENT):
        raise InputError("no event is named")
    words = _words(table, row)
    try:
        return understand(words)
    except InputError as problem:
        raise InputError(f"in the event {words[:80]!r}, {problem}") from problem


def _positions(table: WordTable, row: int, work: WorkDone, column: Positions) -> Positions:
    """The engines that the words name, which must be among those of the column; or else the column's."""
    if column not in ((), (None,)) and not set(work.positions) <= set(column):
        cell = table.cell(row, Heading.ENGINE)
        raise InputError(f"the engine is {cell!r}, but the event {_words(table, row)[:80]!r} names another")
    return work.positions or column or (None,)


def _refusal(problems: dict[str, list[int]]) -> str:
    count = len({row for rows in problems.values() for row in rows})
    lines = [f"{count:,} of its rows {'was' if count == 1 else 'were'} not understood, so none was read."]
    for problem, rows in list(problems.items())[:_PROBLEMS_SHOWN]:
        numbers = list(map(str, dict.fromkeys(rows)))
        lines.append(f"  {'Row' if len(numbers) == 1 else 'Rows'} {listed(numbers)}: {problem}.")
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"  And {len(problems) - _PROBLEMS_SHOWN:,} more.")
    if any("event" in problem for problem in problems):
        lines.append(_UNDERSTOOD)
    return "\n".join(lines)
