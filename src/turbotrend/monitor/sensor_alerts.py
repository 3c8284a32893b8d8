"""Alerts for sensors that have failed."""

from dataclasses import dataclass

from turbotrend.baseline.screening import SensorFault
from turbotrend.baseline.sensors import Fault
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.findings import Alert, Cause, Kind, Moment

CLEAR_HOURS = 5.0  # a fault that comes and goes is one episode, until the sensor has behaved for this long
WORDS = {
    Fault.STUCK: "is stuck: it stands still while the engine's other readings move",
    Fault.ERRATIC: "is erratic: it swings far more than the engine does",
    Fault.DROPPING_OUT: "is dropping out: many of its readings are missing",
    Fault.IMPOSSIBLE: "gives readings that no working sensor could on a running engine",
}


@dataclass
class SensorEpisode:
    alert: int  # its place among the monitor's alerts
    signal: Signal
    last_seen: Moment


def sensor_alert(found: SensorFault, channel: Channel, engine: int, raised: Moment, onset: Moment) -> Alert:
    whose = "The" if found.signal.engine is not None else "The aircraft's"
    if channel.role is Role.POWER:
        meanwhile = "Without it the engine's other channels can't be compared with their baseline."
    elif channel.role is Role.AMBIENT:
        meanwhile = "Meanwhile its last good value is used, and only a large change in all engines at once is seen."
    else:
        meanwhile = "It is left out while this lasts, and the other channels stay watched."
    return Alert(
        engine=engine,
        kind=Kind.SENSOR,
        channels=[channel.name],
        raised=raised,
        onset=onset,
        summary=f"{whose} {channel.label} sensor {WORDS[found.fault]}.",
        causes=[Cause(f"sensor_{channel.name}", 1.0)],
        checks=[f"Check the {channel.label} sensor, its connectors and its wiring."],
        caveats=[meanwhile],
    )
