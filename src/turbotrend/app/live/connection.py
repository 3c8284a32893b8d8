"""One connection to an MQTT broker, from its opening to its loss. Nothing is carried over to the next."""

import os
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from turbotrend.core.errors import InputError

PASSWORD = "TURBOTREND_MQTT_PASSWORD"  # not an option, which any user of the machine could read
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 15
ANSWER_S = 5.0  # for a broker to show that it speaks MQTT 5
NEVER = 0xFFFF_FFFF  # as a session's expiry


class Certificates(NamedTuple):
    """PEM files."""

    ca: Path | None = None  # in place of the system's authorities
    cert: Path | None = None  # the client's own
    key: Path | None = None  # unless it is in `cert`


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    user: str | None
    tls: ssl.SSLContext | None = field(repr=False)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, certificates: Certificates) -> "Address":
        """With no scheme, it is TLS if any certificate is given."""
        try:
            url = urlsplit(text if "://" in text else f"{'mqtts' if any(certificates) else 'mqtt'}://{text}")
            port = url.port or PORTS[url.scheme]
            if url.scheme not in PORTS or not url.hostname or url.path.strip("/"):
                raise ValueError(text)
            url.hostname.encode("idna")
        except (KeyError, ValueError) as error:
            raise InputError(
                "--mqtt takes HOST, HOST:PORT or mqtts://USER@HOST:PORT; --topic names the topic"
            ) from error
        if url.password is not None:
            raise InputError(f"others can see a password on the command line: put it in {PASSWORD}")
        if url.scheme == "mqtt" and any(certificates):
            raise InputError("mqtt:// uses no certificates: write mqtts://")
        tls = _tls(certificates) if url.scheme == "mqtts" else None
        return cls(url.hostname, port, unquote(url.username) if url.username else None, tls)


def _tls(files: Certificates) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=files.ca)
    except OSError as error:
        raise InputError(f"--ca {files.ca} can't be read as a certificate in PEM format") from error
    if files.key and not files.cert:
        raise InputError("--key needs its certificate: give --cert too")
    try:
        if files.cert:
            context.load_cert_chain(files.cert, files.key, password="")  # or else it would wait for one to be typed
    except OSError as error:
        raise InputError("--cert and --key must be a pair, in PEM format, and the key not encrypted") from error
    return context


class Connection:
    """One thread calls `serve`, and does all the reading and writing. Any may publish and acknowledge.

    With a `session`, which is the client's id, the broker keeps its subscription and messages while it is away.
    """

    def __init__(self, address: Address, version: MQTTProtocolVersion, session: str = "") -> None:
        self._address, self._session, self.is_version_5 = address, session, version == paho.MQTTv5
        self.answer: ReasonCode | None = None  # to the request to connect
        self.session_was_kept = False
        self.disconnect_reason: ReasonCode | None = None  # why it ended, if it has
        self.reasons: dict[int, ReasonCode] = {}  # of each acknowledgement, by its message's number
        clean = None if self.is_version_5 else not session
        self.client = client = paho.Client(
            CallbackAPIVersion.VERSION2, session, clean_session=clean, protocol=version, manual_ack=True
        )
        if address.user:
            client.username_pw_set(address.user, os.environ.get(PASSWORD))
        if address.tls:
            client.tls_set_context(address.tls)
        client.on_connect, client.on_disconnect = self._connect_answered, self._disconnected
        client.on_publish = lambda client, data, number, reason, properties: self.reasons.update({number: reason})
        client.on_socket_register_write = lambda *_: None  # keeps paho from writing in the thread that publishes

    def serve(self, accepted: Callable[["Connection"], None], is_stopped: Callable[[], bool]) -> None:
        """Until it is lost. An OSError says why it could not be opened."""
        client, address, is_announced = self.client, self._address, False
        if self.is_version_5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = NEVER if self._session else 0
            client.connect(
                address.host, address.port, KEEPALIVE_S, clean_start=not self._session, properties=properties
            )
        else:
            client.connect(address.host, address.port, KEEPALIVE_S)
        deadline = time.monotonic() + (ANSWER_S if self.is_version_5 else KEEPALIVE_S)
        try:
            while client.loop(0.25) == paho.MQTT_ERR_SUCCESS and self.disconnect_reason is None:
                if self.is_accepted and not is_announced:
                    is_announced = True
                    accepted(self)
                elif is_stopped() or (self.answer is None and time.monotonic() > deadline):
                    break
        finally:
            if own_socket := client.socket():
                own_socket.close()

    @property
    def is_accepted(self) -> bool:
        return self.answer is not None and not self.answer.is_failure

    def _connect_answered(
        self, client: paho.Client, data: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        self.answer, self.session_was_kept = reason, flags.session_present

    def _disconnected(self, client: paho.Client, data: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        self.disconnect_reason = reason


class Receipt:
    """Tells what has become of a message."""

    def __init__(self, connection: Connection, topic: str, payload: str, retain: bool) -> None:
        self.connection = connection
        self._sent = connection.client.publish(topic, payload, qos=1, retain=retain)

    def wait(self, timeout_s: float) -> ReasonCode | None:
        """The broker's answer, if it has come. Before MQTT 5 that is a success even if the message was refused."""
        with suppress(RuntimeError, ValueError):  # paho's ways of saying that it was never sent
            if timeout_s:
                self._sent.wait_for_publish(timeout_s)
            if self._sent.is_published():
                return self.connection.reasons[self._sent.mid]
        return None
