"""Typed readings in the dashboard: their pages, and their part of the JSON API."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import Field

from turbotrend.api.fleet import Fleet
from turbotrend.api.template import template
from turbotrend.app.web import forms
from turbotrend.app.web.arguments import (
    AircraftQuery,
    Id,
    LongText,
    PageNumber,
    ReasonedRequest,
    ShortText,
    SignedRequest,
)
from turbotrend.app.web.responses import OpenFleet, csv_download, json_response, page
from turbotrend.assessment.results import Engine
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.fleet.db.columns import column_of, signal_of
from turbotrend.fleet.imports.reading_changes import QueriedError
from turbotrend.fleet.imports.readings import MOST_VALUES
from turbotrend.fleet.results import TypedReading
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.limits import ENGINES

# The channels that are offered when a reading that lacks them is corrected.
USUAL = ("ng", "tgt", "torque", "engine_hours", "oil_added", "oat", "pressure_altitude")

Position = Annotated[int, Field(ge=1, le=ENGINES)]

pages = APIRouter(include_in_schema=False)
router = APIRouter(prefix="/api")


class ReadingRequest(SignedRequest):
    aircraft: ShortText
    when: ShortText = Field(description="An ISO date, or a date and time.")
    values: dict[ShortText, LongText | float] = Field(
        max_length=MOST_VALUES, description='By column header, such as {"ng 1": 95.2, "tgt 1 (°F)": 1410, "oat": 12}.'
    )
    ask: bool = Field(False, description="Store nothing if it would be queried: the answer is 409, with the queries.")


class CorrectionRequest(ReasonedRequest):
    values: dict[ShortText, LongText | float | None] = Field(
        {}, max_length=MOST_VALUES, description="Those that change, in the reading's own units. null makes one blank."
    )
    when: ShortText | None = Field(None, description="Its right date, or date and time.")
    aircraft: ShortText | None = Field(None, description="The aircraft that it was really of.")


@router.post("/readings")
def add_reading(store: OpenFleet, given: ReadingRequest) -> Response:
    """Add a typed reading, or an oil top-up."""
    try:
        return json_response(store.add_reading(given.aircraft, given.when, given.values, by=given.by, ask=given.ask))
    except QueriedError as error:
        return json_response({"error": str(error), "queries": error.queries}, 409)


@router.get("/readings")
def readings(store: OpenFleet, aircraft: AircraftQuery = None) -> Response:
    """The typed readings in time order, with their corrections."""
    return json_response({"readings": store.readings(aircraft)})


@router.get("/readings/{reading}")
def reading(store: OpenFleet, reading: Id) -> Response:
    """One typed reading."""
    return json_response(store.reading(reading))


@router.post("/readings/{reading}/corrections")
def correct(store: OpenFleet, reading: Id, given: CorrectionRequest) -> Response:
    """Correct a typed reading. The old values stay on record."""
    return json_response({"notes": store.correct_reading(reading, **given.model_dump())})


@router.post("/readings/{reading}/remove")
def remove(store: OpenFleet, reading: Id, given: ReasonedRequest) -> Response:
    """Leave a typed reading out of the analysis, even if its sheet is added again."""
    return json_response({"notes": store.remove_reading(reading, by=given.by, why=given.why)})


@router.post("/readings/{reading}/restore")
def restore(store: OpenFleet, reading: Id, given: ReasonedRequest) -> Response:
    """Bring back a typed reading that was removed."""
    return json_response({"notes": store.restore_reading(reading, by=given.by, why=given.why)})


@router.get("/queries")
def queries(store: OpenFleet, aircraft: str) -> Response:
    """An aircraft's typed entries that are to be checked, each with its reading's number."""
    return json_response({"queries": store.queries(aircraft)})


@router.get("/template")
def empty_sheet() -> Response:
    """An empty sheet of daily checks."""
    return csv_download(template(), "checks.csv")


@pages.get("/reading")
def form(store: OpenFleet, aircraft: str = "", engines: Position = 2, add: Position | None = None) -> HTMLResponse:
    """A new aircraft has so many `engines`. `add` is the position of one that it has not yet been typed for."""
    names = store.aircraft()
    owner = Naming(aircraft=aircraft.strip(), known={aircraft_key(name): name for name in names}).owner("")
    if aircraft.strip() and not owner.aircraft:
        raise InputError(owner.doubt)
    name = owner.aircraft if aircraft.strip() else ""
    own = _engines(store, name) if name in names else []
    sources = {signal: source for engine in own for signal, source in engine.sources.items()}
    # Until an aircraft has been learned, one engine's readings are no sign that it has no other.
    count = 1 if any(each.watched for each in own) else 2
    count = add or (count if own else engines)
    fitted = [engine.position for engine in own]
    positions = list(range(1, max([count, *fitted]) + 1))
    rows = forms.reading_rows(store.profile_of(name), sources)
    return page("reading.html", aircraft=name, known=names, positions=positions, fitted=fitted, rows=rows)


@pages.get("/readings")
def listed(store: OpenFleet, aircraft: str, number: PageNumber = 1) -> HTMLResponse:
    found = store.readings(aircraft)[::-1]
    paged = forms.Paged(found, number)
    columns = {value.column: value for each in paged.rows[::-1] for value in each.values}
    return page(
        "readings.html",
        aircraft=found[0].aircraft if found else aircraft,
        readings=paged,
        columns=list(columns.values()),
        queried={each.reading for each in store.queries(aircraft)},
    )


@pages.get("/readings/{number}")
def one(store: OpenFleet, number: Id) -> HTMLResponse:
    found = store.reading(number)
    engines = _engines(store, found.aircraft)
    queries = [each.query for each in store.queries(found.aircraft) if each.reading == number]
    return page(
        "one_reading.html",
        reading=found,
        entries=list(_entries(found, engines)),
        queries=queries,
        queried={column_of(Signal(query.channel, engine)) for query in queries for engine in (query.engine, None)},
        engines=engines,
        known=store.aircraft(),
        events=[event for event in store.events(found.aircraft) if event.reading == number],
        kinds=forms.KINDS,
    )


class FormEntry(NamedTuple):
    column: str  # such as "tgt 1"
    name: str  # under which it is sent
    label: str
    written: str


def _entries(reading: TypedReading, engines: list[Engine]) -> Iterator[FormEntry]:
    """A form's fields for a reading: its own values, and then blanks for the usual ones that it lacks."""
    for each in reading.values:
        yield FormEntry(each.column, each.column, each.label, each.written)
    own = {signal_of(each.column) for each in reading.values}
    for number, engine in enumerate(engines):
        for row in forms.reading_rows(engine.profile, engine.sources):
            position = engine.position if row.of_engine else None
            is_lacking = own.isdisjoint({(row.channel, position), (row.channel, None)})
            is_usual = row.channel in USUAL or any(signal.channel == row.channel for signal in engine.sources)
            if is_lacking and is_usual and (position or not number):
                column = column_of(Signal(row.channel, position))
                unit = f" ({row.units[0]})" if row.units[0] else ""
                whose = f", engine {position}" if position and len(engines) > 1 else ""
                yield FormEntry(column, column + unit, row.label + whose + unit, "")
    if all(signal.channel != "remark" for signal in own):
        yield FormEntry("remark", "remark", "Remark", "")


def _engines(store: Fleet, aircraft: str) -> list[Engine]:
    return sorted((each.engine for each in store.ranked(aircraft)), key=lambda engine: engine.position)
