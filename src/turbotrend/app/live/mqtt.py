"""Rows in and alerts out, through an MQTT broker. Everything is sent at least once (QoS 1)."""

import codecs
import hashlib
import json
import os
import queue
import re
import socket
import time
from collections import deque
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from turbotrend.app.live.sources import LONGEST_LINE, Lines
from turbotrend.core.errors import InputError

PASSWORD = "TURBOTREND_MQTT_PASSWORD"  # not an option, which any user of the machine could read
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 15
PATIENCE_S = 10.0  # for a first connection that must succeed, and for the last messages to be taken
MOST_MESSAGES = 200  # that are read at once


def topic_of(aircraft: str, given: str | None) -> str:
    """The topic under which are an aircraft's `rows`, `alerts`, `updates`, `notices` and `status`."""
    if given is not None and (not given.strip("/") or re.search(r"[+#\0]", given)):
        raise InputError(f"--topic {given!r} must name one topic, without + or #")
    return given.rstrip("/") if given else "turbotrend/" + re.sub(r"[/+#\0]", "_", aircraft)


class Broker(ExitStack):
    """A connection that is made again whenever it is lost.

    One that `listens` has a lasting session, in which the broker keeps each row until it is safely written down here.
    """

    def __init__(self, address: str, topic: str, *, listens: bool = False, has_status: bool = False) -> None:
        super().__init__()
        self.topic, self._listens, self._has_status = topic, listens, has_status
        self.notices: deque[str] = deque()
        self._messages: queue.SimpleQueue[paho.MQTTMessage] = queue.SimpleQueue()
        self._unacknowledged: list[paho.MQTTMessage] = []
        self._status = "{}"
        self._refusal: InputError | None = None
        self._is_up: bool | None = None
        name = "turbotrend" + hashlib.sha256(f"{socket.gethostname()} {topic}".encode()).hexdigest()[:12]
        self._client = client = paho.Client(
            CallbackAPIVersion.VERSION2, name if listens else "", clean_session=not listens, manual_ack=True
        )
        host, port = self._configure(address)
        self.address = f"{host}:{port}"
        self.name = f"{topic}/rows at {self.address}"
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_connect_fail = client.on_disconnect = self._lost
        client.on_message = lambda client, data, message: self._messages.put(message)
        if has_status:
            client.will_set(f"{topic}/status", json.dumps({"state": "offline"}), qos=1, retain=True)
        client.reconnect_delay_set(1, 4)
        client.connect_async(host, port, KEEPALIVE_S)
        client.loop_start()
        self.callback(self._leave)

    def _configure(self, address: str) -> tuple[str, int]:
        try:
            url = urlsplit(address if "://" in address else f"mqtt://{address}")
            port = url.port or PORTS[url.scheme]
            if url.scheme not in PORTS or not url.hostname or url.path.strip("/"):
                raise ValueError(address)
            url.hostname.encode("idna")
        except (KeyError, ValueError) as error:
            raise InputError(
                "--mqtt takes HOST, HOST:PORT or mqtts://USER@HOST:PORT; --topic names the topic"
            ) from error
        if url.password is not None:
            raise InputError(f"others can see a password on the command line: put it in {PASSWORD}")
        if url.username:
            self._client.username_pw_set(unquote(url.username), os.environ.get(PASSWORD))
        if url.scheme == "mqtts":
            self._client.tls_set()
        return url.hostname, port

    def _connected(self, client: paho.Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            if reason != "Server unavailable":
                self._refuse(f"the broker at {self.address} refused: {reason}. Give USER@HOST, and set {PASSWORD}")
            return
        if self._listens:
            client.subscribe(f"{self.topic}/rows", qos=1)
        else:
            self._up()
        if self._is_up is False and self._listens and not flags.session_present:
            self.notices.append("The broker has kept no rows for us, so any that were sent meanwhile are lost.")

    def _subscribed(self, client: paho.Client, data: Any, number: int, reasons: Any, properties: Any) -> None:
        if reasons[0].is_failure:
            self._refuse(f"the broker does not let this user read {self.topic}/rows")
        else:
            self._up()

    def _up(self) -> None:
        self._is_up = True
        self.notices.append(f"Connected to the broker at {self.address}.")
        if self._has_status:
            self.publish("status", self._status, retain=True)

    def _lost(self, *_: Any) -> None:
        if self._is_up is not False:
            self.notices.append(f"The broker at {self.address} does not answer. Trying again until it does.")
        self._is_up = False

    def _refuse(self, why: str) -> None:
        self._refusal = InputError(why)

    def check(self) -> None:
        if self._refusal:
            raise self._refusal

    def wait_until_connected(self) -> None:
        until = time.monotonic() + PATIENCE_S
        while not self._is_up:
            self.check()
            if time.monotonic() > until:
                raise InputError(f"no MQTT broker answers at {self.address}")
            time.sleep(0.01)

    def read(self, timeout_s: float) -> list[str]:
        """A message is a JSON row or a list of them, or else lines of CSV."""
        with suppress(queue.Empty):
            for number in range(MOST_MESSAGES):
                self._unacknowledged.append(self._messages.get(block=not number, timeout=timeout_s))
        return [line for message in self._unacknowledged for line in _lines_of(bytes(message.payload))]

    def taken(self) -> None:
        for message in self._unacknowledged:
            self._client.ack(message.mid, message.qos)
        self._unacknowledged.clear()

    def publish(self, subject: str, payload: str, retain: bool = False) -> "Receipt":
        """It is kept, and sent again, until the broker has it."""
        return Receipt(self._client.publish(f"{self.topic}/{subject}", payload, qos=1, retain=retain))

    def set_status(self, status: str) -> None:
        self._status = status
        if self._is_up:
            self.publish("status", status, retain=True)

    def _leave(self) -> None:
        if self._is_up and self._has_status:
            self.publish("status", json.dumps({"state": "offline"}), retain=True).wait(2.0)
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()


class Receipt:
    """Tells when the broker has a message."""

    def __init__(self, sent: paho.MQTTMessageInfo) -> None:
        # A message that was published while the broker was away is queued, but paho would call it failed for ever.
        if sent.rc == paho.MQTT_ERR_NO_CONN:
            sent.rc = paho.MQTT_ERR_SUCCESS
        self._sent = sent

    def wait(self, timeout_s: float) -> bool:
        if timeout_s:
            self._sent.wait_for_publish(timeout_s)
        return self._sent.is_published()


def _lines_of(payload: bytes) -> list[str]:
    if len(payload) > LONGEST_LINE:
        return ["[{a message that is too long"]
    if payload.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith((b"{", b"[")):
        return [payload.decode("utf-8-sig", errors="replace")]
    return Lines().feed(payload, last=True)
