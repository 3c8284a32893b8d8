"""The pages for adding logs and for looking after them. Like the others, they only read."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from turbotrend.api.fleet import Fleet
from turbotrend.app.web import forms, logs_forms
from turbotrend.app.web.arguments import Id, Ordinal, PageNumber
from turbotrend.app.web.responses import OpenFleet, page
from turbotrend.app.web.uploads import profiles_to_offer
from turbotrend.ingest.limits import ENGINES

router = APIRouter(include_in_schema=False)


@router.get("/upload")
def upload(
    request: Request, store: OpenFleet, number: Annotated[Ordinal | None, Query(alias="import")] = None
) -> HTMLResponse:
    return page(
        "upload.html",
        aircraft=store.aircraft(),
        limit_mb=request.app.state.upload_mb,
        added=store.outcomes(number) if number else None,
        imports=store.imports(),
        waiting=request.app.state.uploads.uploads(),
        logs_forms=logs_forms,
    )


@router.get("/upload/{upload}")
def look(request: Request, store: OpenFleet, upload: str) -> HTMLResponse:
    with request.app.state.uploads.locked(upload) as waiting:
        return page("look.html", upload=waiting, profiles=profiles_to_offer(store), **_for_columns(store))


@router.get("/recorders")
def recorders(store: OpenFleet) -> HTMLResponse:
    return page("recorders.html", recorders=store.recorders())


@router.get("/recorders/{number}")
def recorder(store: OpenFleet, number: Id) -> HTMLResponse:
    return page("recorder.html", recorder=store.recorder(number), **_for_columns(store))


@router.get("/logs")
def logs(
    store: OpenFleet,
    aircraft: str = "",
    show: Literal["used", "removed"] = "used",
    named: str = "",
    since: str = "",
    until: str = "",
    number: PageNumber = 1,
) -> HTMLResponse:
    if not aircraft:
        return page("all_logs.html", counts=store.log_counts())
    found = store.find_logs(aircraft, named=named, since=since, until=until)
    lists = {"used": [log for log in found if not log.removed], "removed": [log for log in found if log.removed]}
    return page(
        "logs.html",
        aircraft=found[0].aircraft if found else aircraft,
        known=store.aircraft(),
        show=show,
        counts={name: len(own) for name, own in lists.items()},
        logs=forms.Paged(lists[show], number),
        choosable={log.id for log in lists[show] if log.is_removed_by_a_person or not log.removed},
        search={name: value or None for name, value in (("named", named), ("since", since), ("until", until))},
    )


def _for_columns(store: Fleet) -> dict[str, Any]:
    choices = logs_forms.meaning_choices(store.channels())
    return {
        "aircraft": store.aircraft(),
        "meanings": choices,
        "engines": range(1, ENGINES + 1),
        "logs_forms": logs_forms,
    }
