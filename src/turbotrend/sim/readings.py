"""What a crew with no recorder would write down: one cruise reading a flight, from coarse gauges."""

from datetime import datetime

import numpy as np

from turbotrend.core.channels import Signal
from turbotrend.core.log import Log

# The smallest step that is read off each gauge, in its channel's unit. The cockpit shows no other channel.
GAUGE_STEPS = {
    "ng": 0.1,
    "tgt": 5.0,
    "torque": 1.0,
    "fuel_flow": 5.0,
    "oil_temp": 1.0,
    "oil_pressure": 10.0,
    "oat": 1.0,
    "pressure_altitude": 20.0,
    "ias": 5.0,
}
CRUISE_KMH, NOT_CRUISE = 110.0, 100.0  # a slower stretch is taken only if there is no other
STEADY_TORQUE, LEVEL_M = 1.0, 20.0  # a scatter in % and a change of height that are equally unwelcome
SETTLING_S, LOOK_S = 120.0, 20.0  # the power is held this long, and the eye averages over its end


def typed_reading(log: Log) -> dict[str, datetime | str | float | None]:
    """A row of the crew's table, by header: the end of the flight's steadiest two minutes of cruise."""
    step_s = log.seconds[1] - log.seconds[0]
    torque, ias, altitude = (
        np.lib.stride_tricks.sliding_window_view(log.values[signal], int(SETTLING_S / step_s))
        for signal in (Signal("torque", 1), Signal("ias"), Signal("pressure_altitude"))
    )
    climb = np.ptp(altitude, axis=1) / LEVEL_M
    unsteadiness = torque.std(axis=1) / STEADY_TORQUE + climb + NOT_CRUISE * (ias.min(axis=1) < CRUISE_KMH)
    end = np.nanargmin(unsteadiness) + torque.shape[1]
    look = slice(end - int(LOOK_S / step_s), end)

    row: dict[str, datetime | str | float | None] = {"date": log.start, "tail": log.tail}
    for signal, values in log.values.items():
        if step := GAUGE_STEPS.get(signal.channel):
            row[log.sources[signal].header] = round(step * round(np.nanmean(values[look]) / step), 1)
    return row
