"""Where alerts, notices and the state of the watch go."""

import json
import select
import sys
from typing import NamedTuple, Protocol

from turbotrend.app import terminal
from turbotrend.live.snapshot import OUT, LiveAlert
from turbotrend.live.watcher import Watcher

MQTT = "mqtt"  # an outlet's name, as OUT is


class Silence(NamedTuple):
    seconds: float  # since a row was last checked
    rows_come: bool  # but are passed over


class Outlet(Protocol):
    def deliver(self, watcher: Watcher) -> None:
        """Pass on the alerts that are waiting, and then the rises in their status."""

    def notice(self, text: str) -> None: ...

    def show(self, watcher: Watcher, silence: Silence | None) -> None:
        """Called a few times a second. There is no `silence` until it has been reported."""


def as_json(live: LiveAlert) -> str:
    named = {"id": live.id, "engine": live.engine, "position": live.alert.engine}
    return json.dumps(named | terminal.plain(live.alert) | named, allow_nan=False)


class JsonOutlet:
    """Standard output, for a program. One that stops reading holds up neither the watch nor the other outlets."""

    def __init__(self) -> None:
        self._is_held_up = False

    def deliver(self, watcher: Watcher) -> None:
        while waiting := watcher.pending[OUT]:
            alert, line = waiting[0], as_json(waiting[0]) + "\n"
            was_held_up, self._is_held_up = self._is_held_up, not _has_room()
            if self._is_held_up:
                if not was_held_up:
                    self.notice("Standard output is not being read, so the alerts for it have to wait.")
                return
            # Marked first, since whoever reads the line may stop this process at once.
            watcher.mark_delivered(OUT)
            try:
                sys.stdout.write(line)
                sys.stdout.flush()
            except OSError:
                watcher.take_back(OUT, alert)
                raise
        while rises := watcher.escalated[OUT]:
            self.notice(rises[0].news)
            watcher.mark_escalation_delivered(OUT)

    def notice(self, text: str) -> None:
        terminal.warn(text)

    def show(self, watcher: Watcher, silence: Silence | None) -> None:
        pass


def _has_room() -> bool:
    try:
        return bool(select.select([], [sys.stdout], [], 0)[1])
    except (OSError, ValueError):  # on Windows only a socket can be asked
        return True
