"""turbotrend serve"""

import os
import threading
from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import terminal
from turbotrend.app.commands.fleet import opened

PortOption = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    store: Annotated[Path, typer.Option(metavar="DIR", help="The store's folder. A new one starts empty.")],
    port: PortOption = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback requires a token.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A further name that the server is reached by.")
    ] = None,
    max_upload: Annotated[int, typer.Option(min=1, metavar="MB", help="The largest upload.")] = 500,
) -> None:
    """Serve the dashboard and its JSON API. TURBOTREND_TOKEN sets the token; else one is made where needed."""
    from turbotrend.app.web.server import serve

    if store.exists():
        opened(store, create=True).close()  # with a progress bar, since a new release analyses it again
    token = os.environ.get("TURBOTREND_TOKEN") or None
    with terminal.telling_of_compilation():
        serve(store, port, host=host, token=token, allow_hosts=allow_host or (), upload_mb=max_upload, ready=announce)


def announce(address: str) -> None:
    terminal.say(f"The dashboard is at {address}", "Press Ctrl+C to stop it.")


def announce_and_open(address: str) -> None:
    announce(address)
    if terminal.out.is_terminal:
        threading.Thread(target=typer.launch, args=[address], daemon=True).start()
