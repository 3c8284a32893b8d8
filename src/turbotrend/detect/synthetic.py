"""Healthy noise of many kinds, on which any method must hold its rate of false alarms."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from turbotrend.core.arrays import Floats

MakeNoise = Callable[[Generator, int], Floats]  # a series of so many rows
SETTLING = 1000  # rows


def filtered(drive: Floats, *lag_weights: float, averaging: Sequence[float] = (1,)) -> Floats:
    """An ARMA series, without the rows in which it settles."""
    return np.asarray(lfilter(averaging, [1, *(-weight for weight in lag_weights)], drive)[SETTLING:])


def white(random: Generator, rows: int) -> Floats:
    return random.normal(size=rows)


def autoregressive(*lag_weights: float, averaging: Sequence[float] = (1,)) -> MakeNoise:
    return lambda random, rows: filtered(white(random, rows + SETTLING), *lag_weights, averaging=averaging)


def spiky(make: MakeNoise, share: float = 0.01, size: float = 10) -> MakeNoise:
    return lambda random, rows: make(random, rows) + (random.random(rows) < share) * random.normal(0, size, rows)


def rounded(make: MakeNoise, step: float) -> MakeNoise:
    return lambda random, rows: step * np.round(make(random, rows) / step + random.random())


def gappy(make: MakeNoise) -> MakeNoise:
    def with_gaps(random: Generator, rows: int) -> Floats:
        outages = np.repeat(random.random(rows // 50 + 1) < 0.1, 50)[:rows] & (np.arange(rows) >= 20)
        return np.where(outages | (random.random(rows) < 0.1), np.nan, make(random, rows))

    return with_gaps


def dropouts(random: Generator, rows: int) -> Floats:
    return np.where(random.random(rows) < 0.005, -390.0, 600 + SLOW(random, rows))


def bursts(random: Generator, rows: int) -> Floats:
    return white(random, rows) * np.exp(0.05 * autoregressive(0.99)(random, rows))


def plant_like(random: Generator, rows: int) -> Floats:
    """As a plant's readings are: bursts, on wander over days and over weeks. Its σ is about 1."""
    quick, loudness, days, weeks = (autoregressive(memory)(random, rows) for memory in (0.7, 0.99, 0.99, 0.998))
    return 0.45 * quick * np.exp(0.07 * loudness) + 0.07 * days + 0.022 * weeks


SLOW = autoregressive(0.9)
COMMON: dict[str, MakeNoise] = {
    "white": white,
    "AR(1) 0.9": SLOW,
    "AR(3)": autoregressive(1.2, -0.7, 0.3),
    "Student t(3)": lambda random, rows: random.standard_t(3, rows),
    "spiky": spiky(white),
    "rounded to 2σ": rounded(white, 2),
    "rescaled": lambda random, rows: 7e5 + 1e-3 * white(random, rows),
    "gappy": gappy(white),
}
AWKWARD: dict[str, MakeNoise] = {
    "AR(1) 0.99": autoregressive(0.99),
    "AR(1) −0.7": autoregressive(-0.7),
    "AR(2), smooth": autoregressive(1.8, -0.85),
    "ARMA(1, 1)": autoregressive(0.7, averaging=(1, 0.6)),
    "mean of 5": autoregressive(averaging=(0.2,) * 5),
    "white + slow wander": lambda random, rows: white(random, rows) + 0.07 * autoregressive(0.99)(random, rows),
    "AR(1) 0.9, t(3)": lambda random, rows: filtered(random.standard_t(3, rows + SETTLING), 0.9),
    "AR(1) 0.9, spiky": spiky(SLOW, size=20),
    "AR(1) 0.9, rounded": rounded(SLOW, 3),
    "AR(1) 0.9, gappy": gappy(SLOW),
    "AR(1) 0.9, dropouts": dropouts,
    "Cauchy": lambda random, rows: random.standard_cauchy(rows),
    "log-normal": lambda random, rows: random.lognormal(size=rows),
    "uniform": lambda random, rows: random.random(rows),
    "rounded to 4σ": rounded(white, 4),
    "bursts": bursts,
}


def plant_conditions(random: Generator, rows: int, year: int = 8760) -> Floats:
    """Hourly rows × air temperature (°C), air pressure (hPa) and load (0.3 to 1), from the depth of winter."""
    hours = np.arange(rows)
    weather, fronts, demand = (autoregressive(memory)(random, rows) for memory in (0.98, 0.99, 0.9))
    day = np.sin(2 * np.pi * hours / 24)
    air = 15 - 9 * np.cos(2 * np.pi * hours / year) + 3 * day + 0.6 * weather
    return np.column_stack([air, 1013 + fronts, (0.75 + 0.12 * day + 0.07 * demand).clip(0.3, 1)])


# What those conditions do to a reading, in σ of its noise.
EFFECTS: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "straight": lambda air, pressure, load: 0.8 * air - 0.2 * pressure + 30 * load,
    "curved": lambda air, pressure, load: 40 * load**2 * (air + 273) / 288 * 1013 / pressure + 8 * np.exp(-air / 12),
    "kinked": lambda air, pressure, load: 40 * np.maximum(0.6 - load, 0) + 0.6 * np.maximum(air - 20, 0) * load,
}
