"""Which aircraft has which profile: the page, and its part of the API."""

import os
from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from turbotrend.api.fleet import Fleet
from turbotrend.app.web.arguments import ShortText, SignedRequest, multipart_body
from turbotrend.app.web.responses import OpenFleet, json_response, page
from turbotrend.core.errors import InputError
from turbotrend.core.files import portable_name, scratch_folder
from turbotrend.core.settings import unknown
from turbotrend.fleet.records.profiles import built_in_names
from turbotrend.ingest.profile_choice import EVERY
from turbotrend.ingest.profiles import Layer, is_chart_file, load_profile, uploaded_layers

MOST_FILES = 20
WHOSE = "Whose it is: an aircraft, a list of them, or * for all and for any new one."
UPLOAD = {
    "file": {"type": "string", "description": "A profile's TOML file, with any that it refers to; or a chart alone."},
    "aircraft": {"type": "string", "description": WHOSE},
    "by": {"type": "string", "description": "Who does this."},
}

router = APIRouter()


class ProfileRequest(SignedRequest):
    profile: int | ShortText = Field(description="A built-in profile's name, or the id of one from /api/profiles.")
    aircraft: ShortText | list[ShortText] = Field(description=WHOSE)


@router.get("/profiles", include_in_schema=False)
def profiles_page(store: OpenFleet, aircraft: str = "") -> HTMLResponse:
    in_use, built_in = store.profiles(), [load_profile(name) for name in built_in_names()]
    own = [each for each in in_use if all(each.profile.key != other.key for other in built_in)]
    return page("profiles.html", in_use=in_use, built_in=built_in, own=own, chosen=aircraft)


@router.get("/api/profiles")
def profiles(store: OpenFleet) -> Response:
    """The profiles that are in use, and which aircraft have each."""
    return json_response({"profiles": store.profiles(), "built_in": built_in_names()})


@router.post("/api/profiles")
def set_profile(store: OpenFleet, given: ProfileRequest) -> Response:
    """Give some aircraft another profile, and check all their flights against it."""
    name = str(given.profile)
    if not (name.isdecimal() or name in built_in_names()):  # never a path on this machine
        raise InputError(unknown("profile", name, built_in_names()))
    names = [given.aircraft] if isinstance(given.aircraft, str) else given.aircraft
    return _set(store, int(name) if name.isdecimal() else name, names, given.by)


@router.post("/api/profile-file", openapi_extra=multipart_body(UPLOAD))
async def upload_profile(request: Request, store: OpenFleet) -> Response:
    """The same, with a profile of your own. The store keeps all that it needs of the files."""
    async with request.form(max_files=MOST_FILES) as form:
        files = [file for file in form.getlist("file") if isinstance(file, UploadFile)]
        names, by = [name for name in form.getlist("aircraft") if isinstance(name, str)], form.get("by")
        if not (files and names and isinstance(by, str)):
            raise InputError("send the profile's files as parts named file, with parts named aircraft and by")
        return await run_in_threadpool(_set_from_files, store, files, names, by)


def _set_from_files(store: Fleet, files: Sequence[UploadFile], aircraft: list[str], by: str) -> Response:
    with scratch_folder() as scratch:
        for file in files:
            (scratch / portable_name(Path(file.filename or "profile.toml").name)).write_bytes(file.file.read())
        first, *others = scratch.iterdir()
        try:
            if is_chart_file(first) and not others:
                return _set(store, first, aircraft, by)
            layers = uploaded_layers(scratch)
        except InputError as error:  # it names the file, which the user knows by its own name only
            raise InputError(f"the profile can't be used: {error}".replace(f"{scratch}{os.sep}", "")) from error
    return _set(store, layers, aircraft, by)


def _set(store: Fleet, profile: int | str | Path | list[Layer], aircraft: list[str], by: str) -> Response:
    notes = store.set_profile(profile, aircraft=None if EVERY in aircraft else aircraft, by=by)
    return json_response({"notes": notes or ["No flight needed checking again."]})
