"""The kinds of argument and of request body that the pages and the API share."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field

from turbotrend.fleet.db.store import LARGEST_ID

MOST_ROWS = 2**31 - 1  # that a list may be asked for, or to skip
MOST_LOGS_TO_LEARN = 10_000

Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Count = Annotated[int, Query(ge=0, le=MOST_ROWS)]
Ordinal = Annotated[int, Query(ge=1, le=MOST_ROWS)]
PageNumber = Annotated[Ordinal, Query(alias="page")]
AircraftQuery = Annotated[str | None, Query(description="Only this aircraft's.")]
LongText = Annotated[str, Field(max_length=2000)]
ShortText = Annotated[str, Field(max_length=200)]


class SignedRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    by: ShortText = Field(description="Who does this.")


class ReasonedRequest(SignedRequest):
    why: LongText = Field("", description="The reason, for the record.")


def multipart_body(parts: dict[str, Any]) -> dict[str, Any]:
    """What OpenAPI is to say of a route that reads a multipart form by itself. All of the `parts` are required."""
    schema = {"properties": parts, "required": list(parts)}
    return {"requestBody": {"content": {"multipart/form-data": {"schema": schema}}}}
