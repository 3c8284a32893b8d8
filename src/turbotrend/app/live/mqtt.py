"""Rows in and alerts out, through an MQTT broker. Everything is sent at least once (QoS 1)."""

import codecs
import json
import queue
import re
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

import paho.mqtt.client as paho
from paho.mqtt.enums import MQTTProtocolVersion

from turbotrend.app.live.connection import PASSWORD, Address, Connection, Receipt
from turbotrend.app.live.sources import LONGEST_LINE, Lines
from turbotrend.core.errors import InputError
from turbotrend.core.wording import capital

FIRST_CONNECTION_S = 10.0  # for a first connection that must succeed
RECONNECT_S = (0.25, 4.0)  # the first wait, which doubles, and the longest
RESEND_S = 5.0  # after a message was refused
BRIEF_S, BRIEF_CONNECTIONS = 10.0, 4  # so many in a row that are so short are being cut on purpose
MOST_MESSAGES = 200  # that are read at once
OFFLINE = json.dumps({"state": "offline"})
_TEMPORARY_REFUSALS = ("Server unavailable", "Server busy", "Quota exceeded", "Connection rate exceeded")
_DENIALS = ("Bad user name or password", "Not authorized")


def topic_of(aircraft: str, given: str | None) -> str:
    """The topic under which are an aircraft's `rows`, `alerts`, `updates`, `notices` and `status`."""
    if given is not None and (not given.strip("/") or re.search(r"[+#\0]", given)):
        raise InputError(f"--topic {given!r} must name one topic, without + or #")
    return given.rstrip("/") if given else "turbotrend/" + re.sub(r"[/+#\0]", "_", aircraft)


class Broker(ExitStack):
    """A connection that is made again whenever it is lost: by MQTT 5, or by 3.1.1 if the broker knows no better.

    With a `session` it listens for rows, and the broker keeps each until it is safely written down here.
    `resumes` says that the broker should have that session already.
    """

    def __init__(
        self, address: Address, topic: str, *, session: str = "", resumes: bool = False, has_status: bool = False
    ) -> None:
        super().__init__()
        self.address, self.topic, self.name = address, topic, f"{topic}/rows at {address}"
        self.connection: Connection | None = None  # while it is up
        self.trouble = ""  # why it is not
        self._session, self._resumes, self._has_status = session, resumes, has_status
        self._notices: deque[str] = deque()
        self._said: set[str] = set()
        self._messages: queue.SimpleQueue[tuple[paho.Client, paho.MQTTMessage]] = queue.SimpleQueue()
        self._unacknowledged: list[tuple[paho.Client, paho.MQTTMessage]] = []
        self._refusal: InputError | None = None
        self._was_up = self._speaks_5 = False
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, daemon=True)
        self._thread.start()
        self.callback(self._leave)

    def check(self) -> None:
        """Raise what keeps it from ever having connected, if that will not pass by itself."""
        if self._refusal and not self._was_up:
            raise self._refusal

    def wait_until_connected(self) -> None:
        until = time.monotonic() + FIRST_CONNECTION_S
        while not self._was_up:
            self.check()
            if time.monotonic() > until:
                raise InputError(self.trouble or f"no MQTT broker answers at {self.address}")
            time.sleep(0.01)

    def take_notices(self) -> Iterator[str]:
        while self._notices:
            yield self._notices.popleft()

    def say_once(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            self._notices.append(notice)

    def read(self, timeout_s: float) -> list[str]:
        """A message is a JSON row or a list of them, or else lines of CSV."""
        self.check()
        with suppress(queue.Empty):
            for number in range(MOST_MESSAGES):
                self._unacknowledged.append(self._messages.get(block=not number, timeout=timeout_s))
        if any(not message.qos for _, message in self._unacknowledged):
            self.say_once("Rows come at QoS 0, so any that are sent while `watch` is away are lost. Publish at QoS 1.")
        return [line for _, message in self._unacknowledged for line in _lines_of(bytes(message.payload))]

    def taken(self) -> None:
        """Acknowledge each message on the connection that brought it: on a later one, its number may be another's."""
        for client, message in self._unacknowledged:
            client.ack(message.mid, message.qos)
        self._unacknowledged.clear()

    def _leave(self) -> None:
        if connection := self.connection:
            if self._has_status:
                Receipt(connection, f"{self.topic}/status", OFFLINE, retain=True).wait(2.0)
            connection.client.disconnect()
        self._stopped.set()
        self._thread.join(1.0)  # it may be waiting for a host that does not answer

    # In the connection's thread

    def _keep_connected(self) -> None:
        wait_s, brief = RECONNECT_S[0], 0
        while True:
            began = time.monotonic()
            trouble = self._connect()
            was_up, self.connection = self.connection is not None, None
            if self._stopped.is_set():
                return
            if trouble != self.trouble:
                self._notices.append(f"{capital(trouble)}." + " Trying again." * (self._was_up or not self._refusal))
            self.trouble = trouble
            is_brief = time.monotonic() - began < BRIEF_S
            brief = brief + 1 if was_up and is_brief else 0
            if brief == BRIEF_CONNECTIONS:
                self._notices.append(
                    "THE BROKER KEEPS CUTTING THE CONNECTION, so rows and alerts may be lost. It may deny a topic, or "
                    "another `watch` may have the same host name, topic and --state."
                )
            wait_s = RECONNECT_S[0] if brief == 1 or (was_up and not is_brief) else min(2 * wait_s, RECONNECT_S[1])
            if self._stopped.wait(wait_s):
                return

    def _connect(self) -> str:
        """Serve one connection until it is lost, or can't be made, and return why."""
        broker = f"the broker at {self.address}"
        try:
            connection = self._serve(paho.MQTTv5)
            # An older broker should say that it is, but some just hang up.
            hung_up = connection.answer is None and not self._speaks_5
            if (hung_up or connection.answer == "Unsupported protocol version") and not self._stopped.is_set():
                connection = self._serve(paho.MQTTv311)
        except ssl.SSLCertVerificationError as error:
            return self._refuse(
                f"the certificate of {broker} is not trusted ({error.verify_message.rstrip('.')}). Give its "
                "authority's as --ca, and the host's name as the certificate has it"
            )
        except ssl.SSLError as error:
            return f"TLS with {broker} failed ({error.reason}): check that the port is for TLS, and --cert"
        except OSError as error:
            return f"{broker} does not answer ({error.strerror or error})"
        if connection.is_accepted:
            why = " (another client took its session)" if connection.disconnect_reason == "Session taken over" else ""
            return f"{broker} does not answer any more{why}"
        if connection.answer is None:
            want = "a client certificate: give --cert" if self.address.tls else "TLS: write mqtts://"
            return f"{broker} does not answer, and hangs up. It may want {want}"
        refusal = f"{broker} refused: {connection.answer}"
        if connection.answer in _DENIALS:
            refusal += f". Give USER@HOST, and set {PASSWORD}"
        return refusal if connection.answer in _TEMPORARY_REFUSALS else self._refuse(refusal)

    def _serve(self, version: MQTTProtocolVersion) -> Connection:
        connection = Connection(self.address, version, self._session)
        connection.client.on_message = lambda client, data, message: self._messages.put((client, message))
        if self._has_status:
            connection.client.will_set(f"{self.topic}/status", OFFLINE, qos=1, retain=True)
        connection.serve(self._accepted, self._stopped.is_set)
        return connection

    def _accepted(self, connection: Connection) -> None:
        self._speaks_5 = connection.is_version_5
        if not connection.is_version_5:
            self.say_once("This broker lacks MQTT 5, so it can't report a message that it denies: check its rules.")
        if not self._session:
            self._up(connection)
            return
        if self._resumes and not connection.session_was_kept:
            self._notices.append("The broker has kept no rows for us, so any that were sent meanwhile are lost.")
        self._resumes = True

        def subscribed(client: paho.Client, data: Any, number: int, reasons: Any, properties: Any) -> None:
            if reasons[0].is_failure:
                self.trouble = self._refuse(f"the broker does not let this user read {self.topic}/rows")
                self._notices.append(f"{capital(self.trouble)}.")
                client.disconnect()
            else:
                self._up(connection)

        connection.client.on_subscribe = subscribed
        connection.client.subscribe(f"{self.topic}/rows", qos=1)

    def _up(self, connection: Connection) -> None:
        self.connection, self.trouble, self._was_up = connection, "", True
        self._notices.append(f"Connected to the broker at {self.address}.")

    def _refuse(self, why: str) -> str:
        self._refusal = InputError(why)
        return why


class Sender:
    """Sends to one topic, a message at a time, so that none can overtake another when the broker comes back."""

    def __init__(self, broker: Broker, subject: str, retain: bool = False) -> None:
        self._broker, self._retain, self.topic = broker, retain, f"{broker.topic}/{subject}"
        self._receipt: Receipt | None = None
        self._resend_at = 0.0
        self.refusal = ""  # of the latest message
        self.has_no_subscriber = False  # the broker took it, but had nobody to give it to

    @property
    def is_sending(self) -> bool:
        return self._receipt is not None

    def send(self, payload: str, timeout_s: float = 0.0) -> bool:
        """Whether the broker has it. Until it does, call this again with the same message."""
        connection = self._broker.connection
        if not self._receipt:
            if not connection or time.monotonic() < self._resend_at:
                return False
            self._receipt = Receipt(connection, self.topic, payload, self._retain)
        answer = self._receipt.wait(timeout_s)
        if answer is not None or self._receipt.connection is not connection:
            self._receipt = None
        if answer is None:
            return False
        self.refusal = str(answer) if answer.is_failure else ""
        self.has_no_subscriber = answer == "No matching subscribers"
        self._resend_at = time.monotonic() + (RESEND_S if answer.is_failure else 0.0)
        return not answer.is_failure


def _lines_of(payload: bytes) -> list[str]:
    if len(payload) > LONGEST_LINE:
        return ["[{a message that is too long"]
    if payload.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith((b"{", b"[")):
        return [payload.decode("utf-8-sig", errors="replace")]
    return Lines().feed(payload, last=True)
