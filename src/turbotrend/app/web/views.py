"""The pages. They only read: their forms write through the JSON API."""

from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from turbotrend.api.fleet import Fleet
from turbotrend.app.pages.engine import EngineView
from turbotrend.app.pages.fleet import FleetView
from turbotrend.app.pages.marks import ChartMark
from turbotrend.app.web import forms
from turbotrend.app.web.api_guide import operations
from turbotrend.app.web.arguments import (
    Id,
    Ordinal,
    PageNumber,
)
from turbotrend.app.web.responses import OpenFleet, link, page
from turbotrend.fleet.db.store import NotFoundError
from turbotrend.fleet.records.installations import serial_key
from turbotrend.fleet.results import EngineFile, Standing
from turbotrend.ingest.sources.files import natural_order

AlertList = Literal["open", "confirmed", "dismissed", "all"]

router = APIRouter(include_in_schema=False)


@router.get("/")
def fleet(store: OpenFleet) -> HTMLResponse:
    return _fleet_page("fleet.html", store)


@router.get("/report")
def report(store: OpenFleet) -> HTMLResponse:
    return _fleet_page("report.html", store)


def _fleet_page(template: str, store: Fleet) -> HTMLResponse:
    standings = store.ranked()
    if not standings:
        return page("empty.html")
    view = FleetView([_brief_view(each) for each in standings], store.today)
    unreviewed = sum(each.unreviewed for each in standings)
    return page(template, fleet=view, outlook=store.outlook(), files=[], unreviewed=unreviewed)


@router.get("/aircraft")
def aircraft(store: OpenFleet, name: str) -> HTMLResponse:
    files = [store.engine(each.id) for each in sorted(store.ranked(name), key=lambda each: each.position)]
    if not files:
        raise NotFoundError(f"{name} has no logs left")
    return page(
        "aircraft.html",
        name=files[0].engine.aircraft,
        engines=[(file, _full_view(file)) for file in files],
        events=[event for event in store.events(name)[::-1] if not event.undone],
        kinds=forms.KINDS,
        profile=store.profile_of(name),
        today=store.today,
    )


@router.get("/engine")
def engine(store: OpenFleet, id: str) -> HTMLResponse:
    file = store.engine(id)
    view = _full_view(file)
    others = [each for each in store.ranked(file.engine.aircraft) if each.id != id]
    siblings = [_brief_view(each) for each in sorted(others, key=lambda each: each.position)]
    flight_link = link("/flight", engine=id, number="")
    return page("engine.html", file=file, view=view, siblings=siblings, flight_link=flight_link, kinds=forms.KINDS)


@router.get("/flight")
def flight(store: OpenFleet, engine: str, number: Ordinal) -> HTMLResponse:
    """People count flights from 1."""
    file, trace = store.engine(engine), store.flight(engine, number - 1)
    cases = [case for case in file.cases if case.flight == number - 1 and not case.alert.mechanical]
    view = _full_view(file)
    alerted = [channel for case in cases for channel in view.channels_of(case.alert)]
    channels = list(dict.fromkeys([*alerted, *trace.expected, *trace.measured]))
    flown = file.engine.flights[number - 1]
    time = flown.start if flown.is_reading else None
    readings = [each for each in store.readings(file.engine.aircraft, time) if not each.removed] if time else []
    queries = [each for each in file.queries if time and each.query.time == time]
    shown = {"cases": cases, "channels": channels, "readings": readings, "queries": queries}
    return page("flight.html", view=view, trace=trace, number=number, **shown)


@router.get("/alerts")
def alerts(store: OpenFleet, show: AlertList = "open", number: PageNumber = 1) -> HTMLResponse:
    if show == "open":
        places = {line.id: place for place, line in enumerate(store.ranked())}
        cases = sorted(store.cases(), key=lambda case: (-case.alert.status.rank, places[case.engine], -case.id))
    else:
        cases = (store.cases(everything=True) if show == "all" else store.cases(state=show))[::-1]
    return page("alerts.html", cases=forms.Paged(cases, number), show=show)


@router.get("/alerts/{alert}")
def alert(store: OpenFleet, alert: Id) -> HTMLResponse:
    case, causes = store.case(alert), store.causes(alert)
    if case.flight is None:  # its engine may have no logs left
        return page("alert.html", case=case, causes=causes, view=None)
    file = store.engine(case.engine)
    return page(
        "alert.html",
        case=case,
        causes=causes,
        view=_full_view(file),
        place=[each.id for each in file.cases].index(alert),
        trace=None if case.alert.mechanical else store.flight(case.engine, case.flight),
        onset_flight=file.flight_of(case.alert.onset),
    )


@router.get("/events")
def events(store: OpenFleet, number: PageNumber = 1) -> HTMLResponse:
    standings = sorted(store.ranked(), key=lambda each: (natural_order(each.aircraft), each.position))
    listed = forms.Paged(store.events()[::-1], number)
    return page("events.html", events=listed, notes=store.notes(), engines=standings, kinds=forms.KINDS)


@router.get("/serials")
def serials(store: OpenFleet) -> HTMLResponse:
    statuses = {each.id: each.status for each in store.ranked()}
    return page("serials.html", serials=store.serials(), statuses=statuses)


@router.get("/serial")
def serial(store: OpenFleet, number: str) -> HTMLResponse:
    """One that only undone events name has those to show."""
    events = [event for event in store.events() if event.serial and serial_key(event.serial) == serial_key(number)]
    is_on_record = any(serial_key(each.serial) == serial_key(number) for each in store.serials() if each.serial)
    stints = store.history(number) if is_on_record or not events else []
    name = events[-1].serial if events else number
    return page("serial.html", serial=name, stints=stints, events=events[::-1], kinds=forms.KINDS)


@router.get("/audit")
def audit(store: OpenFleet, serial: str, since: str = "", until: str = "") -> HTMLResponse:
    file = store.audit(serial, since or None, until or None)
    return page("audit.html", file=file, kinds=forms.KINDS)


@router.get("/api")
def api(request: Request) -> HTMLResponse:
    return page("api.html", operations=operations(request.app.openapi()))


def _brief_view(standing: Standing) -> EngineView:
    return EngineView(standing.engine, link("/engine", id=standing.id))


def _full_view(file: EngineFile) -> EngineView:
    done = [mark for mark in file.marks if not mark.event.undone and mark.event.kind not in forms.UNMARKED]
    marks = [ChartMark(mark.hours, forms.KINDS[mark.event.kind].lower(), "event") for mark in done]
    return EngineView(file.engine, link("/engine", id=file.engine.id), marks)
