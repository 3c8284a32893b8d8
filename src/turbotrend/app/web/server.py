"""The dashboard's server."""

import gc
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from turbotrend.api.arguments import checked
from turbotrend.api.fleet import Fleet
from turbotrend.app.cures import for_browser
from turbotrend.app.pages.render import environment, static_files
from turbotrend.app.web import api, logs_api, logs_views, profiles, readings, uploads, views
from turbotrend.app.web.access import Access
from turbotrend.app.web.guard import Guard
from turbotrend.app.web.responses import refusal
from turbotrend.app.web.staging import WaitingUploads
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import sweep
from turbotrend.core.wording import capital
from turbotrend.fleet.db.damage import DamagedError
from turbotrend.fleet.db.store import ConflictError, NotFoundError

UPLOAD_MB = 500
STATUSES = {DamagedError: 503, NotFoundError: 404, ConflictError: 409}  # any other refusal is a 400
# Not guessed: Windows's registry often calls a script plain text, which a browser then refuses to run.
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}


def dashboard(store: Fleet, access: Access | None = None, upload_mb: int = UPLOAD_MB) -> FastAPI:
    """The ASGI application. By default it answers only to loopback's names."""
    # FastAPI's own pages about the API load their scripts from the internet.
    app = FastAPI(
        title="turbotrend",
        version=version("turbotrend"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=_serving,
    )
    app.state.store, app.state.upload_mb, app.state.progress = store, upload_mb, None
    app.state.uploads = WaitingUploads()
    pages = (views.router, profiles.router, logs_views.router, readings.pages)
    for router in (*pages, api.router, readings.router, logs_api.router, uploads.router):
        app.include_router(router)
    app.get("/static/{name}", include_in_schema=False)(_static)
    for kind in (InputError, OSError, ClientDisconnect, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, access=access or Access(), upload_mb=upload_mb)
    return app


@checked
def serve(
    store: str | Path,
    port: int = 8000,
    *,
    host: str = "127.0.0.1",
    token: str | None = None,
    allow_hosts: Iterable[str] = (),
    upload_mb: int = UPLOAD_MB,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve a store's dashboard until interrupted. A folder that does not exist yet becomes an empty store.

    Args:
        store: The store's folder.
        port: 0 takes any that is free.
        host: The address to listen on. Any but loopback needs a token, and one is made if none is given.
        token: What every request must bring.
        allow_hosts: Further names that the server is reached by, such as a proxy's.
        upload_mb: The largest upload.
        ready: Called with the address to open, which includes a token that was made here.

    Example:
        >>> import turbotrend
        >>> turbotrend.serve("my-fleet", port=8000)  # doctest: +SKIP
    """
    access = Access.on(host, token, allow_hosts)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"can't listen on {host}, port {port}: {error.strerror}. Try another port.", Cure(CureKind.PORT)
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
    with listener, Fleet(store, create=True) as fleet, suppress(KeyboardInterrupt):
        sweep(Path(tempfile.gettempdir()))  # of the uploads that a killed server had
        app = dashboard(fleet, access, upload_mb)
        with suppress(InputError, OSError):  # the page concerned will say what is wrong
            _warm_up(fleet)
        key = f"?token={quote(access.token)}" if access.token and not token else ""
        ready(f"http://{_host_in_address(host)}:{listener.getsockname()[1]}/{key}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", server_header=False)).run([listener])


def _host_in_address(host: str) -> str:
    """How a browser reaches a server that listens on `host`."""
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


@asynccontextmanager
async def _serving(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.uploads.close()


def _warm_up(store: Fleet) -> None:
    """Load now what the first page of each kind would wait for."""
    for name in environment.list_templates(filter_func=lambda name: name.endswith(".html")):
        environment.get_template(name)
    views.fleet(store)
    for standing in store.ranked()[:1]:
        views.engine(store, standing.id)
        views.flight(store, standing.id, len(store.engine(standing.id).engine.flights))
    gc.freeze()  # a full collection over the libraries' objects would stall a page for a tenth of a second
    gc.set_threshold(10_000)  # and so would one as rare and as large as suits a command


def _static(name: str) -> Response:
    if name not in static_files():
        raise NotFoundError("there is no such file")
    path = static_files()[name]
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers={"cache-control": "max-age=600"})


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        reasons = [f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}" for each in error.errors()]
        return refusal(request, 400, "; ".join(reasons))
    if isinstance(error, OSError):
        return refusal(request, 503, f"The server could not use its disk: {error.strerror or error}")
    reason = capital(for_browser(error, error.cure if isinstance(error, InputError) else None))
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 400)
    return refusal(request, status, reason)
