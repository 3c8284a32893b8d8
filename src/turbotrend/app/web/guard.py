"""The checks that every request passes before it is looked at, and the headers that every answer gets."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turbotrend.app.web.access import Access, is_cross_site
from turbotrend.app.web.responses import refusal
from turbotrend.ingest.limits import MB

UPLOADS = ("/api/logs", "/api/uploads", "/api/maintenance-log")
OTHER_REQUEST_MB = 1  # the limit of a request that is no upload
COOKIE = "turbotrend"
HEADERS = {
    # Plotly writes styles of its own. Scripts come only from our files.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, upload_mb: int) -> None:
        self._app, self._access, self._upload_mb = app, access, upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        limit_mb = self._upload_mb if scope["path"] in UPLOADS else OTHER_REQUEST_MB
        received = 0
        too_large = HTTPException(413, f"This is over the limit of {limit_mb:,} MB. Send less at a time.")

        async def counting() -> Message:
            """A body need not announce its length."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit_mb * MB:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._turn_away(request)
        if not answer and int(request.headers.get("content-length", 0)) > limit_mb * MB:
            answer = refusal(request, 413, too_large.detail)
        return await (answer or self._app)(scope, counting, with_headers)

    def _turn_away(self, request: Request) -> Response | None:
        access, headers = self._access, request.headers
        if not access.knows(headers.get("host", "")):
            said = "This server does not answer to that name. Whoever starts it can allow more names."
            return Response(said, 400, media_type="text/plain")
        if request.method not in ("GET", "HEAD") and is_cross_site(headers):
            return refusal(request, 403, "Another site may not change this fleet's records.")
        if access.token is None or request.scope["path"].startswith("/static/"):
            return None
        if request.scope["path"] == "/" and access.admits(request.query_params.get("token")):
            signed_in = RedirectResponse("/", 303)  # which takes the token out of the address bar
            signed_in.set_cookie(COOKIE, access.token, httponly=True, secure=request.url.scheme == "https")
            return signed_in
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if access.admits(token if scheme.lower() == "bearer" else request.cookies.get(COOKIE)):
            return None
        answer = refusal(request, 401, "This needs the token that the server printed when it started.")
        answer.headers["www-authenticate"] = "Bearer"
        return answer
