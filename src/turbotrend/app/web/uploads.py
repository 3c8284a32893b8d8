"""Flight logs and maintenance logs that arrive over HTTP."""

import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import State, UploadFile

from turbotrend.api.fleet import Fleet
from turbotrend.api.fleet_logs import STOOD_FOR
from turbotrend.app.web.arguments import MOST_LOGS_TO_LEARN, ShortText, multipart_body
from turbotrend.app.web.responses import OpenFleet, json_response
from turbotrend.app.web.staging import Upload, WaitingUploads, save
from turbotrend.core.errors import InputError
from turbotrend.core.files import scratch_folder
from turbotrend.core.settings import unknown
from turbotrend.core.work import Progress
from turbotrend.fleet.db.store import ConflictError
from turbotrend.fleet.db.tables import PROGRAM
from turbotrend.fleet.imports.look import Preview
from turbotrend.fleet.records.inputs import checked_text
from turbotrend.fleet.records.profiles import built_in_names
from turbotrend.fleet.results import Added
from turbotrend.ingest.identity.paths import aircraft_key

MOST_FILES = 10_000
FILES = {"type": "array", "items": {"type": "string"}, "description": "The files. A name may begin with its folders."}
MAINTENANCE = {
    "file": {"type": "string", "description": "A CSV file or a workbook."},
    "by": {"type": "string", "description": "Who gives it."},
}

AircraftOfFiles = Annotated[str | None, Query(description="By default by a log's tail number, its name or its folder.")]
Learn = Annotated[int | None, Query(ge=1, le=MOST_LOGS_TO_LEARN, description="Each aircraft's healthy first logs.")]

router = APIRouter(prefix="/api")


class Choices(BaseModel):
    """They are added to those that were sent before."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    groups: dict[str, ShortText] = Field({}, description="The aircraft of groups of logs, by each group's first log.")
    logs: dict[str, ShortText] = Field({}, description="The aircraft of single logs.")
    answers: dict[ShortText, dict[str, Any]] = Field({}, description="The tables of a map file, by a recorder's key.")
    profile: ShortText | None = Field(None, description="Of the aircraft that are new: one in use, or a built-in one.")
    by: ShortText = Field(PROGRAM, description="Who gives the answers.")


@router.post("/logs", openapi_extra=multipart_body({"files": FILES}))
async def upload(request: Request, store: OpenFleet, aircraft: AircraftOfFiles = None, learn: Learn = None) -> Response:
    """Add logs or archives of them. The answer has each file's outcome, and the alerts that they raised."""
    async with _files_of(request) as files:
        return json_response(await run_in_threadpool(_add, store, files, aircraft, learn, request.app.state))


@router.post("/uploads", openapi_extra=multipart_body({"files": FILES}))
async def stage(request: Request, store: OpenFleet, aircraft: AircraftOfFiles = None, learn: Learn = None) -> Response:
    """Send logs for a look. Nothing is stored until they are added, and they wait for two hours at most."""
    async with _files_of(request) as files:
        return json_response(await run_in_threadpool(_stage, store, files, aircraft, learn, request.app.state))


@router.post("/uploads/{upload}/look")
def look(request: Request, store: OpenFleet, upload: str, given: Choices) -> Response:
    """Whose each log would be, and what each column would be taken for, with these choices."""
    with request.app.state.uploads.locked(upload) as waiting:
        chosen = _with_choices(store, waiting, given)
        chosen.preview = _look(store, chosen, request.app.state)
        vars(waiting).update(vars(chosen))  # only choices that could be used are kept
        return json_response({"id": upload, "preview": waiting.preview})


@router.post("/uploads/{upload}/add")
def add(request: Request, store: OpenFleet, upload: str, given: Choices) -> Response:
    """Add the logs that are waiting, and remember the answers for their recorders."""
    uploads: WaitingUploads = request.app.state.uploads
    with uploads.locked(upload) as waiting, _reporting_progress(request.app.state) as advance:
        chosen = _with_choices(store, waiting, given)
        added = store.add(
            chosen.paths,
            aircraft=chosen.aircraft,
            aircraft_of=chosen.aircraft_of,
            answers=chosen.answers,
            learn=chosen.learn,
            profile=dict.fromkeys(_new_aircraft(store, chosen), chosen.profile) if chosen.profile else None,
            by=given.by,
            root=chosen.root,
            progress=advance,
        )
        uploads.discard(upload)
    return json_response(added)


@router.post("/uploads/{upload}/discard")
def discard(request: Request, upload: str) -> Response:
    """Delete the files that are waiting."""
    request.app.state.uploads.discard(upload)
    return json_response({})


@router.post("/maintenance-log", openapi_extra=multipart_body(MAINTENANCE))
async def upload_maintenance(request: Request, store: OpenFleet) -> Response:
    """Record the events in a maintenance log that are new. It is taken whole, or not at all."""
    async with request.form(max_files=1) as form:
        file, by = form.get("file"), form.get("by")
        if not (isinstance(file, UploadFile) and isinstance(by, str)):
            raise InputError("send the maintenance log as a part named file, and your name as one named by")
        return json_response(await run_in_threadpool(_add_maintenance, store, file, by))


@router.get("/progress")
async def progress(request: Request) -> Response:
    """The step that an upload's analysis has reached, how much of it is done, and its total; or null."""
    return json_response(request.app.state.progress)


def profiles_to_offer(store: Fleet) -> list[str]:
    return list(dict.fromkeys([*(each.name for each in store.profiles()), *built_in_names()]))


@asynccontextmanager
async def _files_of(request: Request) -> AsyncIterator[list[UploadFile]]:
    async with request.form(max_files=MOST_FILES) as form:
        files = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
        if not files or set(form) != {"files"}:
            raise InputError("send the logs as parts named files, and anything else in the query")
        yield files


@contextmanager
def _reporting_progress(state: State) -> Iterator[Progress]:
    def advance(step: str, done: int, total: int) -> None:
        state.progress = {"step": step, "done": done, "total": total}

    try:
        yield advance
    finally:
        state.progress = None


def _add(store: Fleet, files: Sequence[UploadFile], aircraft: str | None, learn: int | None, state: State) -> Added:
    with scratch_folder() as scratch, _reporting_progress(state) as advance:
        paths = [save(file, scratch) for file in files]
        return store.add(paths, aircraft=aircraft, learn=learn, progress=advance, root=scratch)


def _stage(
    store: Fleet, files: Sequence[UploadFile], aircraft: str | None, learn: int | None, state: State
) -> dict[str, Any]:
    uploads: WaitingUploads = state.uploads
    with uploads.locked(uploads.receive(files).id) as upload:
        try:
            upload.aircraft, upload.learn = aircraft, learn
            upload.preview = _look(store, upload, state)
        except BaseException:
            uploads.discard(upload.id)
            raise
        return {"id": upload.id, "preview": upload.preview}


def _look(store: Fleet, upload: Upload, state: State) -> Preview:
    with _reporting_progress(state) as advance:
        return store.look(
            upload.paths,
            aircraft=upload.aircraft,
            aircraft_of=upload.aircraft_of,
            answers=upload.answers,
            profile=upload.profile,
            root=upload.root,
            progress=advance,
        )


def _with_choices(store: Fleet, upload: Upload, given: Choices) -> Upload:
    groups = {group.logs[0]: group.logs for group in upload.preview.groups}
    if given.groups.keys() - groups.keys():
        raise ConflictError("the groups of logs have changed: look at them again")
    if given.profile and given.profile not in (offered := profiles_to_offer(store)):
        raise InputError(unknown("profile", given.profile, offered))
    named = {log: name for first, name in given.groups.items() for log in groups[first]} | given.logs
    return replace(
        upload,
        aircraft_of=upload.aircraft_of
        | {log: checked_text(name, "the aircraft's name") for log, name in named.items()},
        answers=upload.answers | given.answers,
        profile=upload.profile if given.profile is None else given.profile,
    )


def _new_aircraft(store: Fleet, upload: Upload) -> set[str]:
    named = {upload.aircraft_of.get(log, group.aircraft) for group in upload.preview.groups for log in group.logs}
    known = {aircraft_key(name) for name in store.aircraft()}
    return {name for name in named if name and aircraft_key(name) not in known}


def _add_maintenance(store: Fleet, file: UploadFile, by: str) -> Added:
    with scratch_folder() as scratch:
        try:
            return store.add(events=save(file, scratch), by=by)
        except InputError as error:  # it names the file, which the user knows by its own name only
            raise type(error)(str(error).replace(f"{scratch}{os.sep}", "").translate(STOOD_FOR)) from error
