"""A real mosquitto on this machine's loopback, and what it takes to talk to it."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import suppress

import paho.mqtt.client as paho
import pytest

PATIENCE_S = 120  # for anything at all: a first run compiles
TOPIC = "turbotrend/AC01"


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"needs {name}")
    return found


def make_certificates(folder):
    """An authority, ca.pem, and what it has signed: server.pem and client.pem, each with its .key."""
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
    for name, more in (("ca", "-addext keyUsage=keyCertSign"), ("server", signed), ("client", signed)):
        request = f"req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        subprocess.run([program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    return folder


class Mosquitto:
    def __init__(self, folder, settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address, self.config = f"127.0.0.1:{self.port}", folder / "mosquitto.conf"
        # Started by root, it would otherwise become a user that can't write here.
        lines = [f"listener {self.port} 127.0.0.1", f"persistence_location {folder}/", "persistence true", "user root"]
        lines += [] if "allow_anonymous false" in settings else ["allow_anonymous true"]
        self.config.write_text("\n".join([*lines, "set_tcp_nodelay true", *settings, ""]))
        self.start()

    def start(self):
        self.process = subprocess.Popen([program("mosquitto"), "-c", self.config], stderr=subprocess.DEVNULL)

        def listens():
            assert self.process.poll() is None, "mosquitto has stopped"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        until(listens)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        """It forgets all that it has not saved."""
        self.process.kill()
        self.process.wait()


class Ground:
    """Another program, which sends rows and hears all that `watch` says."""

    def __init__(self, port, ca=None):
        self.heard, subscribed = defaultdict(list), threading.Event()
        self.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        if ca:
            client.tls_set(ca)
        client.username_pw_set("ground")
        client.on_message = lambda _, __, sent: self.heard[sent.topic.split("/")[2]].append(json.loads(sent.payload))
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", port)
        client.subscribe([(f"{TOPIC}/{name}", 1) for name in ("alerts", "updates", "notices", "status")])
        client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def publish(self, *messages, qos=1):
        sent = [self.client.publish(f"{TOPIC}/rows", message, qos) for message in messages]
        sent[-1].wait_for_publish(PATIENCE_S)

    def send(self, lines, size=500, qos=1):
        self.publish(*("\n".join(lines[first : first + size]) for first in range(0, len(lines), size)), qos=qos)

    def hears(self, words):
        until(lambda: any(words in each["notice"] for each in self.heard["notices"]))

    def sees(self, state):
        until(lambda: self.heard["status"] and self.heard["status"][-1]["state"] == state)


class OldBroker:
    """Stands before mosquitto, and turns MQTT 5 away with this answer."""

    def __init__(self, port, answer):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.server.getsockname()[1]}"
        threading.Thread(target=self._serve, args=[port, answer], daemon=True).start()

    def _serve(self, port, answer):
        with self.server:
            with self.server.accept()[0] as first:
                assert b"MQTT\5" in first.recv(4096)
                first.sendall(answer)
            second, behind = self.server.accept()[0], socket.create_connection(("127.0.0.1", port))
        assert b"MQTT\4" in second.recv(4096, socket.MSG_PEEK)
        with second, behind:
            threading.Thread(target=self._relay, args=[behind, second], daemon=True).start()
            self._relay(second, behind)

    @staticmethod
    def _relay(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
