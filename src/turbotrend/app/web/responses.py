"""What the pages and the API share: the store, addresses, and the kinds of response."""

import json
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, Response

from turbotrend.api.fleet import Fleet
from turbotrend.app import terminal, wording
from turbotrend.app.cures import for_browser
from turbotrend.app.pages.render import render


async def _store(request: Request) -> Fleet:
    store: Fleet = request.app.state.store
    return store


OpenFleet = Annotated[Fleet, Depends(_store)]


def link(path: str, **query: str | int | None) -> str:
    """An address with a query. Names go in the query, where any character is safe."""
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given, safe='/', errors='replace')}" if given else path


def page(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    common = {"words": wording, "link": link, "title": None, "home": "/", "for_browser": for_browser}
    html = render(f"dashboard/{template}", **common | context)
    return HTMLResponse(html.encode(errors="replace"), status)


def json_response(result: Any, status: int = 200) -> Response:
    """The same JSON as a command prints."""
    content = json.dumps(terminal.plain(result), allow_nan=False)
    return Response(content, status, media_type="application/json")


def csv_download(content: str | bytes, name: str) -> Response:
    return Response(content, media_type="text/csv", headers={"content-disposition": f'attachment; filename="{name}"'})


def refusal(request: Request, status: int, reason: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return json_response({"error": reason}, status)
    return page("refusal.html", status, heading=HTTPStatus(status).phrase, reason=reason, needs_token=status == 401)
