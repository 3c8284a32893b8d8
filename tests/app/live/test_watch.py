"""The commands as processes, with real pipes, a real broker and real kills."""

import json
import os
import pty
import queue
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import paho.mqtt.client as paho
import pytest

from tests.aircraft import LEARN, key
from tests.app.live.brokers import PATIENCE_S, until
from turbotrend.app.commands.replay import replay


class Process:
    def __init__(self, *arguments, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        self.process = subprocess.Popen([sys.executable, "-m", "turbotrend", *map(str, arguments)], **pipes)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=[map(bytes.decode, stream)], daemon=True)
            for lines, stream in ((self.out, self.process.stdout), (self.err, self.process.stderr))
            if stream
        ]
        for reader in self._readers:
            reader.start()

    def send(self, lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def says(self, text, times=1):
        until(lambda: sum(text in line for line in self.err) >= times or self.process.poll() is not None)
        assert sum(text in line for line in self.err) >= times, self.err

    def end(self, how=None):
        how(self.process) if how else self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join()
        return self.process.returncode

    @property
    def alerts(self):
        return alerts_in(self.out)


def alerts_in(lines):
    return [key(json.loads(line)) for line in lines]


@pytest.fixture
def start():
    started = []
    yield lambda *arguments, **streams: started.append(Process(*arguments, **streams)) or started[-1]
    for each in started:
        each.end(subprocess.Popen.kill)


def test_a_pipe_that_is_killed_and_sent_again_gives_the_alerts_of_analyze(aircraft, model, start, cli, monkeypatch):
    first = start("watch", model, "--silence", 0.3)
    first.send(aircraft.lines[:2000])
    until(lambda: first.out)
    first.says("The source is silent")
    first.send(aircraft.lines[2000:2500])
    first.says("Rows are coming again")
    first.end(subprocess.Popen.kill)
    (rows := model.with_name("rows.csv")).write_text("\n".join([*aircraft.lines, ""]))
    with rows.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        second = cli("watch", model)
    assert (second.status, first.alerts + alerts_in(second.out.splitlines())) == (0, aircraft.alerts)
    assert json.loads(first.out[0])["engine"] == "AC01/1" and "0 late" in second.err.splitlines()[-1]


def test_a_growing_file_is_shown_to_a_person(aircraft, model, start, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    (screen, terminal), log, shown = pty.openpty(), tmp_path / "live.csv", []

    def look():
        with suppress(OSError):
            while data := os.read(screen, 65536):
                shown.append(re.sub(r"\x1b\[[0-9;?]*\w", "", data.decode(errors="replace")))

    threading.Thread(target=look, daemon=True).start()
    watch = start("watch", model, "--follow", log, "--silence", 1, stdout=terminal)
    os.close(terminal)
    for lines, words in (
        ([], "waiting for rows"),
        (aircraft.lines[:20], "not checked"),
        (aircraft.lines[20:1200], "no alert"),
        (aircraft.lines[1200:6000], "Likely cause"),
        ([], "5,999 rows watched"),
    ):
        with log.open("a") as file:
            file.writelines(f"{line}\n" for line in lines)
        until(lambda words=words: words in "".join(shown))
    shown.clear()
    until(lambda: "NO DATA" in "".join(shown))
    assert watch.end(subprocess.Popen.terminate) == 0 and "Traceback" not in "".join(watch.err)


def test_mqtt_gives_the_alerts_of_analyze_through_a_kill_and_a_broker_restart(
    aircraft, model, start, mosquitto, watch, capsys
):
    broker = mosquitto()
    heard, subscribed = {"alerts": [], "notices": [], "status": []}, queue.SimpleQueue()
    listener = paho.Client(paho.CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    listener.on_message = lambda client, data, sent: heard[sent.topic.split("/")[2]].append(json.loads(sent.payload))
    listener.on_subscribe = lambda *_: subscribed.put(None)
    listener.connect("127.0.0.1", broker.port)
    listener.subscribe([(f"turbotrend/AC01/{name}", 1) for name in heard])
    listener.reconnect_delay_set(0.05, 0.05)
    listener.loop_start()
    subscribed.get(timeout=PATIENCE_S)

    first = start("watch", model, "--mqtt", broker.address)
    first.says("Connected")
    logs = sorted((aircraft.folder / "logs" / "AC01").iterdir())[LEARN:]
    sender = ThreadPoolExecutor().submit(replay, logs, speed=6000, mqtt=broker.address)
    # Once a later row has been watched, the first alert's receipt is written down.
    until(lambda: heard["alerts"] and heard["status"][-1].get("open_alerts"))
    first.end(subprocess.Popen.kill)
    until(lambda: heard["status"][-1] == {"state": "offline"})
    second = watch(broker.address, silence_s=0.3, certificates=(None,) * 3)
    broker.stop()
    second.says("does not answer")
    broker.start()
    second.says("Connected")
    broker.stop()
    broker.start()
    assert sender.exception(PATIENCE_S).exit_code == 0
    until(lambda: len({alert["id"] for alert in heard["alerts"]}) >= len(aircraft.alerts))
    until(
        lambda: (
            heard["status"][-1]["state"] == "silent" and any("silent" in each["notice"] for each in heard["notices"])
        )
    )
    assert second.stop() == 0
    listener.loop_stop()

    assert first.alerts + alerts_in(capsys.readouterr().out.splitlines()) == aircraft.alerts
    # A broker that stops before it has given a receipt is sent the message again, under the same id.
    assert [key(alert) for alert in {alert["id"]: alert for alert in heard["alerts"]}.values()] == aircraft.alerts
