"""turbotrend replay"""

import errno
import math
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.watch import Ca, Cert, Key, Mqtt, Topic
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
    ca: Ca = None,
    cert: Cert = None,
    key: Key = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
) -> None:
    """Send logs as a live stream, to standard output or MQTT, to try `watch` without an aircraft."""
    from turbotrend.api.replay import replay
    from turbotrend.app import summary
    from turbotrend.app.live.signals import stopping_as_by_ctrl_c

    options.check_broker(mqtt, topic, (ca, cert, key))
    rows = replay(paths, skip=skip, aircraft=aircraft, profile=options.by_aircraft(profile), map_file=map_file)
    summary.print_warnings(rows.files, rows.notes)
    with stopping_as_by_ctrl_c():
        if mqtt:
            _publish(rows.json(speed or math.inf), mqtt, (ca, cert, key), rows.aircraft, topic)
        else:
            _print(rows.csv(speed or math.inf))
    raise typer.Exit(terminal.exit_status(rows.files))


def _print(batches: Iterable[str]) -> None:
    try:
        for batch in batches:
            sys.stdout.buffer.write(batch.encode())
            sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the reader has had enough; Windows may give either
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _publish(
    messages: Iterable[str], address: str, certificates: Iterable[Path | None], aircraft: str, topic: str | None
) -> None:
    from turbotrend.api.extras import needs_extra

    with needs_extra("mqtt", "--mqtt"):
        from turbotrend.app.live.connection import Address, Certificates
        from turbotrend.app.live.mqtt import Broker, Sender, topic_of
    with Broker(Address.parse(address, Certificates(*certificates)), topic_of(aircraft, topic)) as broker:
        broker.wait_until_connected()
        terminal.warn(f"Sending to {broker.name}.")
        sender = Sender(broker, "rows")
        for message in messages:
            taken = False
            while not taken:
                taken = sender.send(message, 0.5)
                if sender.refusal:
                    raise InputError(f"the broker denies publishing to {sender.topic}: {sender.refusal}")
                if sender.has_no_subscriber:
                    broker.say_once(f"Nobody is subscribed to {sender.topic}, so rows are lost: start `watch` first.")
                for notice in broker.take_notices():
                    terminal.warn(notice)
                if not broker.connection:
                    time.sleep(0.1)
