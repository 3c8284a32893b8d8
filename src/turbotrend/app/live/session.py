"""One run of `turbotrend watch`: what is opened for it, and in which order."""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from turbotrend.api.extras import needs_extra
from turbotrend.app import terminal
from turbotrend.app.live import loop
from turbotrend.app.live.outlets import MQTT, OUT, JsonOutlet, MqttOutlet, Outlet
from turbotrend.app.live.sources import FollowedFile, LineSource, StandardInput
from turbotrend.app.live.view import TerminalOutlet, counted
from turbotrend.core.errors import InputError
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.journal import UnavailableError
from turbotrend.live.watcher import Watcher

if TYPE_CHECKING:
    from turbotrend.app.live.mqtt import Broker


@dataclass(frozen=True)
class WatchOptions:
    model: Path
    follow: Path | None
    mqtt: str | None
    topic: str | None
    state: Path | None
    events: Path | None
    fresh: bool
    silence_s: float
    as_json: bool


def watch(options: WatchOptions) -> None:
    if options.topic and not options.mqtt:
        raise InputError("--topic needs a broker: give --mqtt too")
    model = AircraftModel.load(options.model)
    for_a_person = sys.stdout.isatty() and not options.as_json
    with ExitStack() as stack:
        watcher = stack.enter_context(_watcher(model, options))
        broker = stack.enter_context(_broker(model, options)) if options.mqtt else None
        source = _source(options, broker, stack)
        outlets: list[Outlet] = [stack.enter_context(TerminalOutlet(model.profile)) if for_a_person else JsonOutlet()]
        outlets += [MqttOutlet(broker)] if broker else []
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        gc.freeze()  # a collection that went over all that is loaded would hold up a row for a tenth of a second
        stack.callback(gc.unfreeze)

        def broker_notices() -> Iterator[str]:
            while broker and broker.notices:
                yield broker.notices.popleft()

        with suppress(KeyboardInterrupt):
            loop.run(watcher, source, outlets, options.silence_s, broker_notices)
            watcher.check_something_came()
    if not for_a_person:
        terminal.warn(counted(watcher.follower))
    if waiting := len(watcher.pending.get(MQTT, [])):
        terminal.warn(f"Alerts that the broker has not taken, and that the next run will send: {waiting}.")


def _watcher(model: AircraftModel, options: WatchOptions) -> Watcher:
    outlets = [OUT, MQTT] if options.mqtt else [OUT]
    state = options.state or options.model.with_name(f"{options.model.name}.state")
    events = MaintenanceLog.read(options.events) if options.events else None
    with terminal.progress() as advance:
        advance("Loading", 0, 1)
        try:
            return Watcher(model, state, outlets, fresh=options.fresh, rerun=options.state is None, events=events)
        except UnavailableError as error:
            if options.state or options.mqtt or options.follow:
                raise
            terminal.warn(f"Nothing will be saved, since {error}.")
            return Watcher(model, None, outlets, events=events)


def _broker(model: AircraftModel, options: WatchOptions) -> "Broker":
    with needs_extra("mqtt", "--mqtt"):
        from turbotrend.app.live.mqtt import Broker, topic_of
    assert options.mqtt
    return Broker(options.mqtt, topic_of(model.aircraft, options.topic), listens=not options.follow, has_status=True)


def _source(options: WatchOptions, broker: "Broker | None", stack: ExitStack) -> LineSource:
    path = options.follow
    if path is None or str(path) == "-":
        return broker if broker and path is None else StandardInput(sys.stdin.fileno())
    if (path.exists() and not path.is_file()) or not path.parent.is_dir():
        raise InputError(f"--follow needs a file, in a folder that exists. For a pipe or a port, use < {path}")
    return stack.enter_context(closing(FollowedFile(path)))
