"""Alerts, notices and the state of the watch, for those who listen on the broker."""

import json
import time
from collections import deque

from turbotrend.app.live.mqtt import Broker, Sender
from turbotrend.app.live.outlets import MQTT, Silence, as_json
from turbotrend.live.watcher import Watcher

RECEIPT_S = 0.2  # until a receipt is written down, a kill would have the alert sent again
LAST_NOTICE_S = 2.0
STATUS_S = 10.0  # between statuses that differ only in their counts
MOST_NOTICES = 200  # that wait for the broker to come back; standard error has them all


class MqttOutlet:
    """An alert, or a rise in its status, counts as delivered only once the broker has accepted it."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._alerts, self._updates, self._notices = (Sender(broker, name) for name in ("alerts", "updates", "notices"))
        self._status = Sender(broker, "status", retain=True)
        self._unsent: deque[str] = deque()
        self._shown: tuple[object, ...] = ()
        self._unsent_status = ""

    def deliver(self, watcher: Watcher) -> None:
        alerts, rises = watcher.pending[MQTT], watcher.escalated[MQTT]
        while alerts and self._send(self._alerts, as_json(alerts[0])):
            watcher.mark_delivered(MQTT)
            if self._alerts.has_no_subscriber:
                self._broker.say_once(f"The broker took an alert, but nobody is subscribed to {self._alerts.topic}.")
        while rises and not alerts and self._send(self._updates, as_json(rises[0])):
            watcher.mark_escalation_delivered(MQTT)
        self._send_notices(0.0)

    def notice(self, text: str) -> None:
        if len(self._unsent) == MOST_NOTICES:
            del self._unsent[1]  # the first may be on its way
        self._unsent.append(json.dumps({"notice": text}))

    def show(self, watcher: Watcher, silence: Silence | None) -> None:
        follower, undelivered = watcher.follower, watcher.snapshot.undelivered(MQTT)
        state = "silent" if silence else "watching" if watcher.tally.checked else "waiting"
        if watcher.tally.is_blind or (silence and silence.rows_come):
            state = "blind"
        progress, period = follower.progress, time.monotonic() // STATUS_S
        key = (state, undelivered, progress.flights, dict(progress.statuses), self._broker.connection, period)
        if key != self._shown and not self._status.is_sending:
            self._shown = key
            alerts = [
                {
                    "engine": f"{watcher.model.aircraft}/{alert.engine}",
                    "kind": alert.kind,
                    "status": alert.status,
                    "summary": alert.summary,
                }
                for alert in follower.open_alerts().values()
            ]
            counts = {"rows": follower.counts, "missing_s": follower.gaps.seconds, "untold": undelivered}
            self._unsent_status = json.dumps({"state": state, **counts, "open_alerts": alerts})
        if self._unsent_status and self._status.send(self._unsent_status):
            self._unsent_status = ""
        self._say_if_refused(self._status)

    def close(self) -> None:
        self._send_notices(LAST_NOTICE_S)

    def _send_notices(self, timeout_s: float) -> None:
        while self._unsent and self._notices.send(self._unsent[0], timeout_s):
            self._unsent.popleft()
        self._say_if_refused(self._notices)

    def _send(self, sender: Sender, payload: str) -> bool:
        is_taken = sender.send(payload, 0.0 if sender.is_sending else RECEIPT_S)
        self._say_if_refused(sender, " What waits is kept, and tried again.")
        return is_taken

    def _say_if_refused(self, sender: Sender, more: str = "") -> None:
        if sender.refusal:
            self._broker.say_once(f"THE BROKER DENIES publishing to {sender.topic}: {sender.refusal}.{more}")
