"""turbotrend watch"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options

Mqtt = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A broker: HOST[:PORT], or mqtts://USER@HOST.")]
Topic = Annotated[str | None, typer.Option(metavar="NAME", help="What the topics are under. [default: turbotrend/ID]")]
Ca = Annotated[Path | None, typer.Option(metavar="FILE", help="The authority that signed the broker's certificate.")]
Cert = Annotated[Path | None, typer.Option(metavar="FILE", help="A client certificate, if the broker wants one.")]
Key = Annotated[Path | None, typer.Option(metavar="FILE", help="Its key, if that is in another file.")]


def register(app: typer.Typer) -> None:
    app.command()(watch)


def watch(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `learn` saved.")],
    follow: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read a file as it grows. With --mqtt, - is standard input.")
    ] = None,
    mqtt: Mqtt = None,
    topic: Topic = None,
    ca: Ca = None,
    cert: Cert = None,
    key: Key = None,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to keep the state. [default: MODEL.state]")
    ] = None,
    events: options.Events = None,
    method: Annotated[
        str | None, typer.Option(metavar="default|paper", help="Refuse a model that was learned by the other method.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Set the saved state aside, and start from the model.")
    ] = False,
    silence: Annotated[float, typer.Option(min=0.1, metavar="S", help="Report a source that is quiet this long.")] = 30,
    as_json: Annotated[bool, typer.Option("--json", help="Print alerts as lines of JSON, even to a terminal.")] = False,
) -> None:
    """Raise alerts during the flight, from rows on standard input, in a growing file, or from MQTT."""
    from turbotrend.app.live.session import WatchOptions, watch

    chosen = WatchOptions(model, follow, mqtt, topic, (ca, cert, key), state, events, fresh, silence, as_json, method)
    raise typer.Exit(watch(chosen))
