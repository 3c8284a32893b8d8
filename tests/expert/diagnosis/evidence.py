"""Evidence made from simulated flights by plain regression, with none of the monitor or the signatures in it."""

from functools import cache

import numpy as np

from turbotrend.core.atmosphere import pressure_ratio
from turbotrend.core.channels import CHANNELS, Correction, Signal
from turbotrend.core.findings import Evidence
from turbotrend.sim.fleet import Fault, simulate_aircraft

TRENDED = ("tgt", "fuel_flow", "p3", "torque", "oil_temp", "oil_pressure")
SIGNALS = tuple(Signal(channel, engine) for engine in (1, 2) for channel in TRENDED)
LEARN = 16


def means(log):
    """Means over each minute of the flight's middle."""
    return {signal: np.nanmean(values[900:2280].reshape(-1, 60), axis=1) for signal, values in log.values.items()}


def fit(logs, learn):
    """Each flight's mean residuals, and the expected values, as [flight, signal]."""
    flights = [means(log) for log in logs]
    data = {signal: np.concatenate([flight[signal] for flight in flights]) for signal in flights[0]}
    theta, delta = (data[Signal("oat")] + 273.15) / 288.15, pressure_ratio(data[Signal("pressure_altitude")])
    learning = np.arange(len(theta)) < learn * 23
    measured, expected = [], []
    for signal in SIGNALS:
        speed, correction = data[Signal("ng", signal.engine)] / np.sqrt(theta) - 88, CHANNELS[signal.channel].correction
        terms = [speed**0, speed, speed**2, data[Signal("ias")] ** 2 / 1e4, *(() if correction else (theta, delta))]
        correction = correction or Correction(0, 0)
        factor, terms = theta**correction.theta * delta**correction.delta, np.column_stack(terms)
        weights = np.linalg.lstsq(terms[learning], ((data[signal] + correction.zero) / factor)[learning])[0]
        measured.append(data[signal])
        expected.append(terms @ weights * factor - correction.zero)
    measured, expected = (np.reshape(one, (len(SIGNALS), len(logs), -1)).mean(axis=2).T for one in (measured, expected))
    return measured - expected, expected


@cache
def healthy_covariance():
    residuals = [fit(simulate_aircraft(number, LEARN + 8, seed=99), LEARN)[0][LEARN:] for number in range(1, 13)]
    residuals = np.vstack(residuals)
    residuals = np.vstack([residuals, np.roll(residuals, len(TRENDED), axis=1)])
    return residuals.T @ residuals / len(residuals)


def simulated(*faults, number=1, engine=1, channels=TRENDED, engines=(1, 2)):
    """The evidence in an aircraft's first watched flight. Each fault is (cause, engine, size, form), or its start."""
    faults = [
        Fault(cause, on, LEARN, 0, 1, *rest)
        for cause, on, *rest in (one if isinstance(one, tuple) else (one, 1) for one in faults)
    ]
    logs = simulate_aircraft(number, LEARN + 1, faults)
    shift, expected = (one[-1] for one in fit(logs, LEARN))
    kept = [index for index, signal in enumerate(SIGNALS) if signal.channel in channels and signal.engine in engines]
    last = means(logs[-1])
    point = {name: last[Signal(name)].mean() for name in ("oat", "pressure_altitude", "ias")}
    point["ng"] = last[Signal("ng", engine)].mean()
    covariance = healthy_covariance()[np.ix_(kept, kept)]
    return Evidence(engine, tuple(SIGNALS[index] for index in kept), shift[kept], covariance, expected[kept], point)


TYPICAL = {"tgt": 750, "fuel_flow": 300, "p3": 700, "torque": 55, "oil_temp": 70, "oil_pressure": 350, "fan_speed": 90}


def written(noise=0.003, engines=(1, 2), **shifts):
    """Engine 1's shifts as given, in canonical units, beside siblings that have not moved."""
    signals = tuple(Signal(channel, engine) for engine in engines for channel in shifts)
    expected = np.array([TYPICAL.get(signal.channel, 100.0) for signal in signals], dtype=float)
    shift = np.array([shifts[signal.channel] * (signal.engine == 1) for signal in signals], dtype=float)
    point = {"ng": 90.0, "oat": 15.0, "pressure_altitude": 500.0}
    return Evidence(1, signals, shift, np.diag((noise * expected) ** 2), expected, point)
