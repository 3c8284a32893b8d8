"""turbotrend replay"""

import math
import os
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.watch import Mqtt, Topic
from turbotrend.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(replay)


def replay(
    paths: options.Paths,
    speed: Annotated[
        float, typer.Option(min=0, metavar="X", help="Times the pace of the flight; 0 is as fast as it can.")
    ] = 1,
    skip: Annotated[int, typer.Option(min=0, metavar="N", help="Leave out the first N logs.")] = 0,
    aircraft: Annotated[str | None, typer.Option(metavar="ID", help="Which of a fleet's aircraft.")] = None,
    mqtt: Mqtt = None,
    topic: Topic = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
) -> None:
    """Send logs as a live stream, to standard output or MQTT, to try `watch` without an aircraft."""
    from turbotrend.api.replay import replay
    from turbotrend.app import summary

    if topic and not mqtt:
        raise InputError("--topic needs a broker: give --mqtt too")
    rows = replay(paths, skip=skip, aircraft=aircraft, profile=options.by_aircraft(profile), map_file=map_file)
    summary.print_warnings(rows.files, rows.notes)
    if mqtt:
        _publish(rows.json(speed or math.inf), mqtt, rows.aircraft, topic)
    else:
        _print(rows.csv(speed or math.inf))
    raise typer.Exit(terminal.exit_status(rows.files))


def _print(batches: Iterable[str]) -> None:
    try:
        for batch in batches:
            sys.stdout.buffer.write(batch.encode())
            sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _publish(messages: Iterable[str], address: str, aircraft: str, topic: str | None) -> None:
    from turbotrend.api.extras import needs_extra

    with needs_extra("mqtt", "--mqtt"):
        from turbotrend.app.live.mqtt import Broker, topic_of
    with Broker(address, topic_of(aircraft, topic)) as broker:
        broker.wait_until_connected()
        terminal.warn(f"Sending to {broker.name}.")
        for message in messages:
            # One at a time, so that none can overtake another when the broker comes back.
            receipt, taken = broker.publish("rows", message), False
            while not taken:
                taken = receipt.wait(0.5)
                broker.check()
                while broker.notices:
                    terminal.warn(broker.notices.popleft())
