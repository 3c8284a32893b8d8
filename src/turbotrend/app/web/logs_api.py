"""The part of the JSON API that looks after stored logs: their imports, their recorders and their aircraft."""

from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import Field

from turbotrend.app.web.arguments import (
    Id,
    ReasonedRequest,
    ShortText,
    SignedRequest,
)
from turbotrend.app.web.responses import OpenFleet, json_response
from turbotrend.fleet.db.store import LARGEST_ID

router = APIRouter(prefix="/api")


class LogsRequest(ReasonedRequest):
    logs: list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] = Field(min_length=1, description="Their numbers.")


class MoveRequest(LogsRequest):
    to: ShortText = Field(description="The aircraft, which may be new.")


class RenameRequest(SignedRequest):
    aircraft: ShortText
    to: ShortText = Field(description="Its new name.")


class AnswersRequest(SignedRequest):
    answers: dict[str, Any] = Field(description='The tables of a map file, such as {"columns": {"T4": "E1 tgt (°C)"}}.')


@router.get("/imports")
def imports(store: OpenFleet) -> Response:
    """The latest imports, the last first."""
    return json_response({"imports": store.imports()})


@router.get("/imports/{number}")
def outcomes(store: OpenFleet, number: Id) -> Response:
    """What became of each file of one import."""
    return json_response(store.outcomes(number))


@router.post("/logs/move")
def move(store: OpenFleet, given: MoveRequest) -> Response:
    """Give logs to another aircraft."""
    return json_response({"notes": store.move_log(*given.logs, to=given.to, by=given.by, why=given.why)})


@router.post("/logs/remove")
def remove(store: OpenFleet, given: LogsRequest) -> Response:
    """Leave logs out of the analysis. They stay out if their files are sent again."""
    return json_response({"notes": store.remove_log(*given.logs, by=given.by, why=given.why)})


@router.post("/logs/let-back")
def let_back(store: OpenFleet, given: LogsRequest) -> Response:
    """Put removed logs back into the analysis."""
    return json_response({"notes": store.let_back(*given.logs, by=given.by, why=given.why)})


@router.post("/aircraft/rename")
def rename(store: OpenFleet, given: RenameRequest) -> Response:
    """Rename an aircraft. All that is on record goes with it."""
    return json_response({"aircraft": store.rename(given.aircraft, given.to, by=given.by)})


@router.get("/recorders")
def recorders(store: OpenFleet) -> Response:
    """Each header that logs came with, what its columns are taken for, and the answers given for it."""
    return json_response({"recorders": store.recorders()})


@router.post("/recorders/{recorder}")
def answer(store: OpenFleet, recorder: Id, given: AnswersRequest) -> Response:
    """Replace a recorder's answers, and read its stored logs again."""
    return json_response({"notes": store.set_answers(recorder, given.answers, by=given.by)})
