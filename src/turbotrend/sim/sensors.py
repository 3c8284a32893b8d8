"""Sensors and their recorder: lag, calibration, three kinds of noise, resolution, spikes and dropouts."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel

SPIKES_PER_HOUR, DROPOUTS_PER_HOUR = 0.15, 0.1  # on each sensor


class Sensor(NamedTuple):
    """Errors are standard deviations in the channel's unit, at a cruise reading."""

    lag_s: float
    calibration: float  # fixed for the sensor's life
    offset: float  # new on each flight: cold junctions, fuel density, zero drift
    wander: float  # autocorrelated
    white: float
    resolution: float
    cruise: float = 0.0  # where given, the slow errors are of gain, and so grow with the reading


SENSORS = {
    "ng": Sensor(0.0, 0.1, 0.02, 0.02, 0.05, 0.1, cruise=90),
    "np": Sensor(0.0, 0.05, 0.02, 0.02, 0.05, 0.1, cruise=95),
    "tgt": Sensor(2.5, 5.0, 1.2, 1.0, 1.2, 1.0),
    "fuel_flow": Sensor(1.0, 3.0, 0.9, 0.9, 2.0, 1.0, cruise=300),
    "p3": Sensor(0.3, 4.0, 1.0, 1.0, 1.8, 1.0, cruise=680),
    "torque": Sensor(0.5, 0.6, 0.2, 0.18, 0.35, 0.1, cruise=55),
    "oil_temp": Sensor(8.0, 1.0, 0.4, 0.25, 0.2, 0.5),
    "oil_pressure": Sensor(0.5, 5.0, 1.2, 1.2, 2.0, 1.0, cruise=340),
    "oat": Sensor(6.0, 0.5, 0.35, 0.15, 0.1, 0.5),
    "pressure_altitude": Sensor(0.5, 8.0, 4.0, 2.0, 1.5, 1.0),
    "ias": Sensor(1.0, 1.5, 0.7, 0.8, 1.0, 1.0, cruise=180),
}
WANDER_S = 40.0


def measure(truth: Floats, sensor: Sensor, calibration: float, rng: np.random.Generator, step_s: int = 1) -> Floats:
    """One flight's readings, one every `step_s`, of a `truth` that has a value a second.

    `calibration` is this sensor's own error, in standard deviations.
    """
    rows = len(truth[::step_s])
    bias = calibration * sensor.calibration + rng.normal(0, sensor.offset)
    readings = np.empty(rows)
    _respond(truth, sensor, bias, rng.standard_normal((2, rows)), step_s, readings)
    for _ in range(rng.poisson(SPIKES_PER_HOUR * rows / 3600)):
        row = rng.integers(rows)
        readings[row] *= 1 + rng.choice([-1, 1]) * rng.uniform(0.02, 0.08)
    for _ in range(rng.poisson(DROPOUTS_PER_HOUR * len(truth) / 3600)):
        row = rng.integers(rows)
        readings[row : row + max(1, int(rng.integers(1, 5)) // step_s)] = np.nan
    return readings


def record(readings: Floats, sensor: Sensor) -> Floats:
    """Round to the recorder's resolution."""
    steps = 1 / sensor.resolution
    return np.rint(readings * steps) / steps + 0.0  # adding 0 turns −0 into 0


@kernel
def _respond(truth: Floats, sensor: Sensor, bias: float, noise: Floats, step_s: int, readings: Floats) -> None:
    follow = 1 - np.exp(-1 / sensor.lag_s) if sensor.lag_s else 1.0
    keep = np.exp(-step_s / WANDER_S)
    lagged, wander, kick = truth[0], noise[0, -1], (1 - keep**2) ** 0.5
    for row in range(len(readings)):
        for second in range(max(0, (row - 1) * step_s + 1), row * step_s + 1):
            lagged += follow * (truth[second] - lagged)
        wander = keep * wander + kick * noise[0, row]
        scale = lagged / sensor.cruise if sensor.cruise else 1.0
        white = sensor.white * noise[1, row] * min(1.0, 5 * scale)  # at rest such a sensor reads a clean 0
        readings[row] = lagged + scale * (bias + sensor.wander * wander) + white
