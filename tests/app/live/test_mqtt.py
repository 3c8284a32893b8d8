"""`watch` against a real broker, with TLS. Whatever goes wrong, the right alerts are told, or there is a loud notice.

Each watch runs in a thread, which is much quicker to start than a process.
"""

import json
import signal
import sys
import tempfile

import pytest

from tests.aircraft import LEARN, key
from tests.app.live.brokers import TOPIC, Ground, OldBroker, until
from tests.live.test_outages import BAD_MESSAGES, restamped
from turbotrend.app.live import connection, mqtt, session
from turbotrend.app.live.connection import Address, Certificates
from turbotrend.core.errors import InputError


@pytest.fixture
def secure(mosquitto, keys):
    tls = [f"cafile {keys}/ca.pem", f"certfile {keys}/server.pem", f"keyfile {keys}/server.key"]
    return lambda *settings: mosquitto(*tls, *settings)


def alerts_heard(ground, count):
    until(lambda: len(ground.heard["alerts"]) >= count)
    return [key(alert) for alert in ground.heard["alerts"]]


def test_bad_messages_and_wild_clocks_change_no_alert(aircraft, secure, keys, watch, capsys):
    broker, lines = secure(), aircraft.lines
    ground, watching = Ground(broker.port, keys / "ca.pem"), watch(broker.address).says("Connected")
    ground.publish(*BAD_MESSAGES)
    ground.send(lines[:700] + restamped(lines[700:702], years=10) + lines[700:900])
    for number, message in enumerate(BAD_MESSAGES):
        ground.publish(message, "\n".join(lines[900 + 20 * number :][:20]))
    ground.send(lines[900 + 20 * len(BAD_MESSAGES) :])
    assert alerts_heard(ground, len(aircraft.alerts)) == aircraft.alerts
    ground.hears("header can't be used")
    ground.publish(*["\n".join(lines[-1:] * 100)] * 2)
    ground.hears("NOTHING IS BEING CHECKED")
    ground.sees("blind")
    assert watching.stop() == 1
    ground.sees("offline")
    assert [key(json.loads(line)) for line in capsys.readouterr().out.splitlines()] == aircraft.alerts


def test_rows_that_a_killed_broker_a_full_queue_or_qos_0_lose_are_reported(aircraft, secure, keys, watch):
    broker, lines = secure("max_queued_messages 5"), aircraft.lines
    first = watch(broker.address, silence_s=0.1).says("Connected")
    Ground(broker.port, keys / "ca.pem").send(lines[:700], qos=0)
    first.says("QoS 0")
    broker.kill()
    first.says("does not answer")
    broker.start()
    first.says("has kept no rows").says("Connected", 2)
    ground = Ground(broker.port, keys / "ca.pem")
    ground.send(lines[800:900])
    ground.hears("101 s not checked")
    assert first.stop() == 0
    ground.send(lines[900:1300], size=10)
    second = watch(broker.address).says("Connected")
    until(lambda: ground.heard["status"][-1].get("rows", {}).get("watched"))
    ground.send(lines[1300:1600])
    second.says("Rows are missing")
    assert alerts_heard(ground, 1) == aircraft.alerts[:1]


def test_what_the_broker_denies_is_said_and_kept_until_it_is_taken(aircraft, secure, keys, watch, tmp_path):
    rules = tmp_path / "rules"
    rules.write_text(f"topic read {TOPIC}/rows\ntopic write {TOPIC}/notices\nuser ground\ntopic #\n")
    broker = secure(f"acl_file {rules}")
    ground, first = Ground(broker.port, keys / "ca.pem"), watch(broker.address).says("Connected")
    ground.send(aircraft.flights[1][:-600], size=100)
    ground.hears(f"DENIES publishing to {TOPIC}/alerts: Not authorized")
    first.says("is now at")
    assert first.stop() == 1 and not ground.heard["alerts"]
    rises = [line for line in first.said if "is now at" in line]
    second = watch(broker.address).says("DENIES")
    rules.write_text("topic #\nuser ground\ntopic #\n")
    broker.process.send_signal(signal.SIGHUP)
    until(lambda: len(ground.heard["updates"]) >= len(rises))
    [alert] = ground.heard["alerts"]
    assert key(alert) in aircraft.alerts and {rise["id"] for rise in ground.heard["updates"]} == {alert["id"]}
    assert second.stop() == 0


@pytest.mark.parametrize("of_last_release", [False, True])
def test_two_watchers_each_get_every_row(aircraft, secure, keys, watch, tmp_path, monkeypatch, of_last_release):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    broker, states = secure(), [tmp_path / "one", tmp_path / "two"]
    for state in states * of_last_release:
        with session.Watcher(session.AircraftModel.load(aircraft.model), state) as watcher:
            watcher.snapshot.host_session = True
            watcher.save()
    both = [watch(broker.address, state).says("Connected") for state in states]
    assert watch(broker.address, states[0]).says("another `watch` is using it").stop() == 2
    ground = Ground(broker.port, keys / "ca.pem")
    ground.send(aircraft.lines[:1505], size=50)
    assert alerts_heard(ground, 2) == aircraft.alerts[:1] * 2
    assert all(each.stop() == 0 and each.said[-1].startswith("1,504 rows watched") for each in both)


def test_a_source_that_only_repeats_itself_does_not_pass_for_a_watch(aircraft, mosquitto, watch):
    broker = mosquitto()
    ground, watching = Ground(broker.port), watch(broker.address, None, 0.3, (None,) * 3).says("Connected")
    until(lambda: ground.send(aircraft.lines[:9]) or any("though lines come" in line for line in watching.said))
    assert watching.stop() == 1


def test_a_client_that_keeps_losing_its_session_says_so(mosquitto, monkeypatch):
    monkeypatch.setattr(mqtt, "RECONNECT_S", (0.01, 0.01))
    address, said = Address.parse(mosquitto().address, Certificates()), []
    with mqtt.Broker(address, TOPIC, session="same") as one, mqtt.Broker(address, TOPIC, session="same"):
        until(lambda: said.extend(one.take_notices()) or any("KEEPS CUTTING" in line for line in said))


def test_certificates_that_are_wrong_or_lacking_are_named(secure, keys, watch):
    broker, ca = secure("require_certificate true"), keys / "ca.pem"
    assert watch(f"mqtts://{broker.address}", certificates=(None,) * 3).says("is not trusted").stop() == 2
    watch(broker.address).says("--cert")
    with pytest.raises(InputError, match="PEM"):
        Address.parse(broker.address, Certificates(keys / "ca.key"))
    watch(broker.address, keys / "state", certificates=(ca, keys / "client.pem", keys / "client.key")).says("Connected")


@pytest.mark.parametrize("answer", [b"\x20\2\0\1", b""], ids=["says so", "hangs up"])
def test_a_broker_without_mqtt_5_still_serves(aircraft, mosquitto, watch, answer):
    broker = mosquitto()
    watching = watch(OldBroker(broker.port, answer).address, certificates=(None,) * 3).says("Connected")
    ground = Ground(broker.port)
    ground.send(aircraft.lines[:1505])
    assert alerts_heard(ground, 1) == aircraft.alerts[:1]
    assert watching.says("lacks MQTT 5").stop() == 0


def test_a_broker_that_refuses_is_an_error(cli, model, mosquitto):
    run = cli("watch", model, "--mqtt", mosquitto("allow_anonymous false").address)
    assert run.status == 2 and "refused" in run.err and connection.PASSWORD in run.err


def test_replay_stops_if_its_rows_are_denied(cli, aircraft, secure, keys, tmp_path):
    (tmp_path / "rules").write_text("topic read #\n")
    broker, log = secure(f"acl_file {tmp_path}/rules"), sorted((aircraft.folder / "logs/AC01").iterdir())[LEARN]
    run = cli("replay", log, "--mqtt", broker.address, "--ca", keys / "ca.pem")
    assert run.status == 2 and "denies publishing" in run.err


@pytest.mark.parametrize(
    "address", ["http://127.0.0.1", "127.0.0.1:port", "mqtt://127.0.0.1/rows", "mqtt://me:secret@127.0.0.1", ":1"]
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError) as refusal:
        Address.parse(address, Certificates())
    assert "secret" not in str(refusal.value)


def test_an_aircraft_name_stays_one_level_of_a_topic():
    assert mqtt.topic_of("A/#+1", None) == "turbotrend/A___1"
    with pytest.raises(InputError, match="one topic"):
        mqtt.topic_of("AC01", "fleet/#")


def test_the_missing_extra_is_named(cli, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    monkeypatch.delitem(sys.modules, connection.__name__)
    run = cli("watch", model, "--mqtt", "127.0.0.1:port")
    assert run.status == 2 and "turbotrend[mqtt]" in run.err
