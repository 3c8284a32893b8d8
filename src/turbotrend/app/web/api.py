"""The JSON API. Its docstrings and descriptions are what the page at /api shows."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, Response
from pydantic import Field

from turbotrend.app import terminal
from turbotrend.app.web.arguments import (
    MOST_LOGS_TO_LEARN,
    AircraftQuery,
    Count,
    Id,
    LongText,
    ReasonedRequest,
    ShortText,
    SignedRequest,
)
from turbotrend.app.web.responses import OpenFleet, csv_download, json_response
from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.fleet.db.tables import ReviewState
from turbotrend.fleet.views import OUTLOOK_HOURS

ExportedTable = Literal[
    "engines", "flights", "trends", "checks", "alerts", "reviews", "events", "logs", "samples", "usage"
]
Day = Annotated[str | None, Query(description="An ISO date, or a date and time.")]

router = APIRouter(prefix="/api")


class SamplesRemoval(ReasonedRequest):
    table: LongText = Field(description="The name of the file that brought them.")
    aircraft: ShortText | None = None


class ReviewRequest(ReasonedRequest):
    verdict: Literal["acknowledged", "confirmed", "dismissed", "reopened"]
    cause: ShortText | None = Field(None, description="What was found: see /api/causes. A confirmation needs it.")
    seen: ShortText | None = Field(
        None, description="The alert's revision. If it has another by now, the answer is 409."
    )


class EventRequest(SignedRequest):
    kind: EventKind
    engine: ShortText = Field(description="An engine such as AC07/2, or an aircraft for all of its engines.")
    when: ShortText | None = Field(
        None, description="An ISO date, or a date and time on the logs' clock. Now by default."
    )
    time: ShortText | None = Field(None, description="The time of day, such as 16:30, if `when` is only a date.")
    note: LongText = Field("", description="What was done. A deliberate new baseline needs it.")
    serial: ShortText | None = Field(None, description="Of the engine that is there from now on.")
    learn: int | None = Field(
        None, ge=1, le=MOST_LOGS_TO_LEARN, description="How many logs the new baseline is learned from."
    )
    moved: bool | None = Field(None, description="Whether the serial number is meant to come from another position.")


@router.get("/engines")
def engines(store: OpenFleet) -> Response:
    """Every engine's standing, the most in need of attention first."""
    return json_response({"engines": store.ranked()})


@router.get("/engines/{aircraft:path}/{position:int}/trends")
def trends(store: OpenFleet, aircraft: str, position: int) -> Response:
    """An engine's deviation in each flight, by channel."""
    return json_response({"trends": store.engine(f"{aircraft}/{position}").engine.trends})


@router.get("/engines/{aircraft:path}/{position:int}/flights/{number:int}")
def flight(store: OpenFleet, aircraft: str, position: int, number: Id) -> Response:
    """Measured and expected values through a flight. Flights count from 0."""
    return json_response(store.flight(f"{aircraft}/{position}", number))


@router.get("/engines/{aircraft:path}/{position:int}")
def engine(store: OpenFleet, aircraft: str, position: int) -> Response:
    """One engine, with its alerts, margins, forecasts, events and installations."""
    return json_response(store.engine(f"{aircraft}/{position}"))


@router.get("/serials")
def serials(store: OpenFleet) -> Response:
    """Every serial number and where its engine is, and then the engines that have none on record."""
    return json_response({"serials": store.serials()})


@router.get("/serials/{serial:path}")
def history(store: OpenFleet, serial: str) -> Response:
    """Where the engine with this serial number has flown, and what happened to it there."""
    return json_response({"stints": store.history(serial)})


@router.get("/audit")
def audit(store: OpenFleet, serial: str, since: Day = None, until: Day = None) -> Response:
    """All that is on record of the engine with this serial number."""
    return json_response(store.audit(serial, since, until))


@router.get("/outlook")
def outlook(
    store: OpenFleet, hours: Annotated[int, Query(description="How far to look ahead.")] = OUTLOOK_HOURS
) -> Response:
    """The fleet's Markov chain."""
    return json_response(store.outlook(hours))


@router.get("/alerts")
def alerts(
    store: OpenFleet,
    everything: Annotated[bool, Query(description="Closed and ended ones too.")] = False,
    state: ReviewState | None = None,
) -> Response:
    """The open alerts, or all that are in one state."""
    return json_response({"alerts": store.cases(everything, state)})


@router.get("/alerts/{alert}")
def alert(store: OpenFleet, alert: Id) -> Response:
    """One alert, with its reviews."""
    return json_response(store.case(alert))


@router.post("/alerts/{alert}/reviews")
def review(store: OpenFleet, alert: Id, given: ReviewRequest) -> Response:
    """Acknowledge, confirm, dismiss or reopen an alert. A dismissal needs its reason."""
    return json_response(store.review(alert, **given.model_dump()))


@router.get("/causes")
def causes(
    store: OpenFleet, alert: Annotated[int | None, Query(description="Only those that suit this alert.")] = None
) -> Response:
    """The causes that the fleet's profiles know, and their names in words."""
    return json_response({"causes": store.causes(alert)})


@router.get("/events")
def events(store: OpenFleet, aircraft: AircraftQuery = None) -> Response:
    """The maintenance events."""
    return json_response({"events": store.events(aircraft)})


@router.post("/events")
def record(store: OpenFleet, given: EventRequest) -> Response:
    """Record an event. A change of engine, module or sensor starts a new baseline."""
    if given.time and not given.when:
        raise InputError("give the date too, or leave the time empty")
    when = f"{given.when} {given.time}" if given.time else given.when
    event = store.record(given.kind, given.engine, when, **given.model_dump(exclude={"kind", "engine", "when", "time"}))
    return json_response(terminal.plain(event) | {"notes": store.effects(event.id)})


@router.post("/events/{event}/undo")
def undo(store: OpenFleet, event: Id, given: ReasonedRequest) -> Response:
    """Undo an event, and any baseline that it started. It stays on the record."""
    return json_response(store.undo(event, by=given.by, why=given.why))


@router.get("/logs")
def logs(store: OpenFleet, aircraft: AircraftQuery = None, limit: Count = 1000, offset: Count = 0) -> Response:
    """The logs, the last added first: at most 1,000, unless the limit is raised."""
    return json_response({"logs": store.logs(aircraft, limit, offset)})


@router.get("/logs/{log}/original")
def original(store: OpenFleet, log: Id) -> Response:
    """A log's file, as it was given."""
    name, path = store.original(log)
    return FileResponse(path, filename=name, media_type="application/octet-stream")


@router.post("/logs/{log}/remove")
def remove(store: OpenFleet, log: Id, given: ReasonedRequest) -> Response:
    """Leave a log out of the analysis. Its file is kept."""
    return json_response({"notes": store.remove_log(log, by=given.by, why=given.why)})


@router.post("/samples/removals")
def remove_samples(store: OpenFleet, given: SamplesRemoval) -> Response:
    """Leave out the samples that a table brought, of one aircraft or of all. They stay on record."""
    return json_response({"removed": store.remove_samples(given.table, given.aircraft, by=given.by, why=given.why)})


@router.get("/export/{table}.csv")
def export(
    store: OpenFleet,
    table: ExportedTable,
    engine: Annotated[str | None, Query(description="Only this engine's.")] = None,
    metric: Annotated[bool, Query(description="In metric units, and not those of the logs.")] = False,
) -> Response:
    """A table for a spreadsheet."""
    content = store.export(table, engine, metric=metric).encode(errors="replace")
    return csv_download(content, f"{table}.csv")
