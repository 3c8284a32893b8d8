"""One run of `turbotrend watch`: what is opened for it, in which order, and how it ends."""

import gc
import hashlib
import socket
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from turbotrend.api.extras import needs_extra
from turbotrend.app import terminal
from turbotrend.app.live.loop import Loop
from turbotrend.app.live.outlets import MQTT, JsonOutlet, Outlet, Silence
from turbotrend.app.live.signals import stopping_as_by_ctrl_c
from turbotrend.app.live.sources import FollowedFile, LineSource, StandardInput
from turbotrend.app.live.view import TerminalOutlet, row_counts
from turbotrend.app.options import check_broker
from turbotrend.core.errors import InputError
from turbotrend.core.files import lock
from turbotrend.core.profile import MonitorMethod
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.journal import UnavailableError
from turbotrend.live.snapshot import OUT
from turbotrend.live.watcher import Watcher

if TYPE_CHECKING:
    from turbotrend.app.live.mqtt import Broker


@dataclass(frozen=True)
class WatchOptions:
    model: Path
    follow: Path | None
    mqtt: str | None
    topic: str | None
    certificates: tuple[Path | None, Path | None, Path | None]  # the authority's, the client's, and its key
    state: Path | None
    events: Path | None
    fresh: bool
    silence_s: float
    as_json: bool
    method: str | None = None

    @property
    def state_file(self) -> Path:
        return self.state or self.model.with_name(f"{self.model.name}.state")

    @property
    def reads_standard_input(self) -> bool:
        return str(self.follow) == "-" or not (self.follow or self.mqtt)


def watch(options: WatchOptions) -> int:
    """Returns the exit status."""
    check_broker(options.mqtt, options.topic, options.certificates)
    model = AircraftModel.load(options.model)
    if MonitorMethod.named(options.method) not in (None, model.profile.method):
        raise InputError(
            f"{options.model} was learned by the {model.profile.method} method, and can be watched only by that: "
            f"make another with `turbotrend learn --method {options.method}`"
        )
    for_a_person = sys.stdout.isatty() and not options.as_json
    with ExitStack() as stack:
        watcher = stack.enter_context(_watcher(model, options))
        outlets: list[Outlet] = [stack.enter_context(TerminalOutlet(model.profile)) if for_a_person else JsonOutlet()]
        broker = _open_broker(watcher, options, outlets, stack) if options.mqtt else None
        source = _source(options, broker)
        stack.enter_context(stopping_as_by_ctrl_c())
        gc.freeze()  # a collection that went over all that is loaded would hold up a row for a tenth of a second
        stack.callback(gc.unfreeze)
        loop = Loop(watcher, source, outlets, options.silence_s, broker.take_notices if broker else list)
        try:
            _run(loop, watcher, stops_at_first_header=source is not broker)
        except (InputError, OSError) as error:
            for outlet in outlets[1:]:  # standard error is told on the way out
                outlet.notice(f"The watch has stopped: {error}")
            raise
        shortfalls = _shortfalls(watcher, broker, loop.timer.silence)
        for outlet in outlets:
            for shortfall in shortfalls:
                outlet.notice(shortfall)
    if not watcher.tally.checked:
        terminal.warn("No row was new, so nothing was checked.")
    if not for_a_person:
        terminal.warn(row_counts(watcher.follower))
    return terminal.SOME_REFUSED if shortfalls else 0


def _run(loop: Loop, watcher: Watcher, stops_at_first_header: bool) -> None:
    try:
        loop.run(stops_at_first_header)
    except KeyboardInterrupt:
        # Silence alone is no failure if it was brief, or if rows have come before: the aircraft may be parked.
        if not (watcher.tally.is_blind or (loop.timer.silence and not watcher.follower.progress.flights)):
            return
    watcher.check_something_came()


def _shortfalls(watcher: Watcher, broker: "Broker | None", silence: Silence | None) -> list[str]:
    """Why the run must not pass for a clean one."""
    shortfalls = [
        f"Alerts and rises that {name} has not taken, and that the next run will send: {waiting}."
        for outlet, name in ((OUT, "standard output"), (MQTT, "the broker"))
        if (waiting := watcher.snapshot.undelivered(outlet))
    ]
    if watcher.has_failed or watcher.tally.refused_many(watcher.follower.counts):
        shortfalls.append("Many rows came that could not be checked.")
    if silence and silence.rows_come:
        shortfalls.append(f"Lines were still coming, but no row had been new for {silence.seconds:,.0f} s.")
    if watcher.is_unsaved:
        shortfalls.append("The state was not saved.")
    if broker and broker.trouble:
        shortfalls.append(f"At the end, {broker.trouble}.")
    return shortfalls


def _watcher(model: AircraftModel, options: WatchOptions) -> Watcher:
    outlets = [OUT, MQTT] if options.mqtt else [OUT]
    events = MaintenanceLog.read(options.events) if options.events else None
    rerun, endless = options.state is None, not options.reads_standard_input
    with terminal.progress() as advance:
        advance("Loading", 0, 1)
        try:
            return Watcher(
                model, options.state_file, outlets, fresh=options.fresh, rerun=rerun, endless=endless, events=events
            )
        except UnavailableError as error:
            if options.state or options.mqtt or options.follow:
                raise
            terminal.warn(f"Nothing will be saved, since {error}.")
            return Watcher(model, None, outlets, events=events)


def _open_broker(watcher: Watcher, options: WatchOptions, outlets: list[Outlet], stack: ExitStack) -> "Broker":
    """Connect to the broker, and add its outlet to `outlets`."""
    with needs_extra("mqtt", "--mqtt"):
        from turbotrend.app.live.connection import Address, Certificates
        from turbotrend.app.live.mqtt import Broker, topic_of
        from turbotrend.app.live.mqtt_outlet import MqttOutlet
    assert options.mqtt
    address = Address.parse(options.mqtt, Certificates(*options.certificates))
    topic = topic_of(watcher.model.aircraft, options.topic)
    session = "" if options.follow else _session_name(watcher, topic, options.state_file, stack)
    resumes = bool(watcher.follower.progress.flights)
    broker = stack.enter_context(Broker(address, topic, session=session, resumes=resumes, has_status=True))
    outlets.append(outlet := MqttOutlet(broker))
    stack.callback(outlet.close)
    return broker


def _session_name(watcher: Watcher, topic: str, state: Path, stack: ExitStack) -> str:
    """The client's id. A broker gives a session's rows to one client, so each state has its own.

    A state of release 0.1.0 keeps the session that holds its rows, unless another on this host has taken that.
    """

    def named_for(*parts: object) -> str:
        whose = " ".join(map(str, (socket.gethostname(), *parts)))
        return "turbotrend" + hashlib.sha256(whose.encode(errors="replace")).hexdigest()[:12]

    if watcher.snapshot.host_session:
        lock_file = Path(tempfile.gettempdir(), f"{named_for(topic)}.lock")
        with suppress(OSError):
            lock(stack.enter_context(lock_file.open("ab")))
            return named_for(topic)
        watcher.snapshot.host_session = False
        watcher.save()
    return named_for(topic, state.resolve())


def _source(options: WatchOptions, broker: "Broker | None") -> LineSource:
    path = options.follow
    if options.reads_standard_input:
        return StandardInput(sys.stdin.fileno())
    if path is None:
        assert broker
        return broker
    if (path.exists() and not path.is_file()) or not path.parent.is_dir():
        raise InputError(f"--follow needs a file, in a folder that exists. For a pipe or a port, use < {path}")
    return FollowedFile(path)
