"""Flight logs and maintenance logs that arrive over HTTP."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import State, UploadFile

from turbotrend.api.fleet import Fleet
from turbotrend.app.web.answers import OpenFleet, document
from turbotrend.core.errors import InputError
from turbotrend.core.files import portable_name, scratch_folder
from turbotrend.fleet.results import Added

MOST_FILES, DEEPEST = 10_000, 8
FILES = {"type": "array", "items": {"type": "string"}, "description": "The files. A name may begin with its folders."}
BODY = {"content": {"multipart/form-data": {"schema": {"properties": {"files": FILES}, "required": ["files"]}}}}
MAINTENANCE = {
    "file": {"type": "string", "description": "A CSV file or a workbook."},
    "by": {"type": "string", "description": "Who gives it."},
}
MAINTENANCE_BODY = {
    "content": {"multipart/form-data": {"schema": {"properties": MAINTENANCE, "required": list(MAINTENANCE)}}}
}

router = APIRouter(prefix="/api")


@router.post("/logs", openapi_extra={"requestBody": BODY})
async def upload(
    request: Request,
    store: OpenFleet,
    aircraft: Annotated[str | None, Query(description="By default a log's tail number, or else its folder.")] = None,
    learn: Annotated[int | None, Query(ge=1, le=10_000, description="Each aircraft's healthy first logs.")] = None,
) -> Response:
    """Add logs or archives of them. The answer has each file's outcome, and the alerts that they raised."""
    async with request.form(max_files=MOST_FILES) as form:
        files = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
        if not files or set(form) != {"files"}:
            raise InputError("send the logs as parts named files, and anything else in the query")
        return document(await run_in_threadpool(_add, store, files, aircraft, learn, request.app.state))


@router.post("/maintenance-log", openapi_extra={"requestBody": MAINTENANCE_BODY})
async def upload_maintenance(request: Request, store: OpenFleet) -> Response:
    """Record the events in a maintenance log that are new. It is taken whole, or not at all."""
    async with request.form(max_files=1) as form:
        file, by = form.get("file"), form.get("by")
        if not (isinstance(file, UploadFile) and isinstance(by, str)):
            raise InputError("send the maintenance log as a part named file, and your name as one named by")
        return document(await run_in_threadpool(_add_maintenance, store, file, by))


@router.get("/progress")
async def progress(request: Request) -> Response:
    """The step that an upload's analysis has reached, how much of it is done, and its total; or null."""
    return document(request.app.state.progress)


def _add(store: Fleet, files: Sequence[UploadFile], aircraft: str | None, learn: int | None, state: State) -> Added:
    def advance(step: str, done: int, total: int) -> None:
        state.progress = {"step": step, "done": done, "total": total}

    with scratch_folder() as scratch:
        paths = [_save(file, scratch) for file in files]
        try:
            return store.add(paths, aircraft=aircraft, learn=learn, progress=advance, root=scratch)
        finally:
            state.progress = None


def _add_maintenance(store: Fleet, file: UploadFile, by: str) -> Added:
    with scratch_folder() as scratch:
        try:
            return store.add(events=_save(file, scratch), by=by)
        except InputError as error:  # it names the file, which the user knows by its own name only
            raise type(error)(str(error).replace(f"{scratch}{os.sep}", "")) from error


def _save(file: UploadFile, root: Path) -> Path:
    """Under its own name and folders, which may tell its aircraft and its order, but never outside `root`."""
    parts = [portable_name(part) for part in re.split(r"[/\\]", file.filename or "") if part.strip(". ")]
    path = first = root.joinpath(*parts[-DEEPEST:] or ["log"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        copies = 1
        while path.exists():
            copies += 1
            stem, dot, ending = first.name.partition(".")
            path = first.with_name(f"{stem} ({copies}){dot}{ending}")
        target = path.open("xb")
    except OSError as error:
        raise InputError(f"{file.filename} can't be taken under that name: {error.strerror}") from error
    with target:
        shutil.copyfileobj(file.file, target)
    return path
