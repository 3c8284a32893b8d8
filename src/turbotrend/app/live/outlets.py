"""Where alerts, notices and the state of the watch go."""

import json
import select
import sys
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from turbotrend.app import terminal
from turbotrend.live.watcher import LiveAlert, Watcher

if TYPE_CHECKING:
    from turbotrend.app.live.mqtt import Broker, Receipt

OUT, MQTT = "out", "mqtt"
RECEIPT_S = 0.2  # until a receipt is written down, a kill would have the alert sent again
STATUS_S = 10.0  # between statuses that differ only in their counts


class Outlet(Protocol):
    def tell(self, watcher: Watcher, patience_s: float = 0.0) -> None:
        """Pass on the alerts that are waiting."""

    def escalated(self, alert: LiveAlert) -> None:
        """An alert that has been told already now has a graver status."""

    def notice(self, text: str) -> None: ...

    def show(self, watcher: Watcher, silent_s: float | None) -> None:
        """Called a few times a second. `silent_s` is None unless the source has been reported silent."""


def as_json(live: LiveAlert) -> str:
    named = {"id": live.id, "engine": live.engine, "position": live.alert.engine}
    return json.dumps(named | terminal.plain(live.alert) | named, allow_nan=False)


class JsonOutlet:
    """Standard output, for a program."""

    def tell(self, watcher: Watcher, patience_s: float = 0.0) -> None:
        while waiting := watcher.pending[OUT]:
            alert, line = waiting[0], as_json(waiting[0]) + "\n"
            with suppress(OSError, ValueError):  # not every stream can be asked
                select.select([], [sys.stdout], [])
            # Marked first, since whoever reads the line may stop this process at once.
            watcher.told(OUT)
            try:
                sys.stdout.write(line)
                sys.stdout.flush()
            except OSError:
                watcher.take_back(OUT, alert)
                raise

    def escalated(self, alert: LiveAlert) -> None:
        terminal.warn(alert.news)

    def notice(self, text: str) -> None:
        terminal.warn(text)

    def show(self, watcher: Watcher, silent_s: float | None) -> None:
        pass


class MqttOutlet:
    """An alert counts as told only once the broker has it."""

    def __init__(self, broker: "Broker") -> None:
        self._broker = broker
        self._receipts: deque[Receipt] = deque()
        self._shown: tuple[object, ...] = ()

    def tell(self, watcher: Watcher, patience_s: float = 0.0) -> None:
        self._broker.check()
        for alert in watcher.pending[MQTT][len(self._receipts) :]:
            self._receipts.append(self._broker.publish("alerts", as_json(alert)))
            patience_s = max(patience_s, RECEIPT_S)
        while self._receipts and self._receipts[0].wait(patience_s):
            self._receipts.popleft()
            watcher.told(MQTT)

    def escalated(self, alert: LiveAlert) -> None:
        self._broker.publish("updates", as_json(alert))

    def notice(self, text: str) -> None:
        self._broker.publish("notices", json.dumps({"notice": text}))

    def show(self, watcher: Watcher, silent_s: float | None) -> None:
        follower = watcher.follower
        state = "silent" if silent_s else "watching" if follower.counts["watched"] else "waiting"
        key = (state, follower.place.flights, dict(follower.place.statuses), time.monotonic() // STATUS_S)
        if key != self._shown:
            self._shown = key
            alerts = [
                {
                    "engine": f"{watcher.model.aircraft}/{a.engine}",
                    "kind": a.kind,
                    "status": a.status,
                    "summary": a.summary,
                }
                for a in follower.open_alerts().values()
            ]
            self._broker.set_status(json.dumps({"state": state, "rows": follower.counts, "open_alerts": alerts}))
