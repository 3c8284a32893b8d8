"""Healthy noise of many kinds, for the tests and the benchmarks. Each is `make(random, rows)`."""

import numpy as np
from scipy.signal import lfilter

SETTLING = 1000


def filtered(drive, *lag_weights, averaging=(1,)):
    """An ARMA series, without the rows in which it settles."""
    return lfilter(averaging, [1, *(-weight for weight in lag_weights)], drive)[SETTLING:]


def white(random, rows):
    return random.normal(size=rows)


def autoregressive(*lag_weights, averaging=(1,)):
    return lambda random, rows: filtered(white(random, rows + SETTLING), *lag_weights, averaging=averaging)


def spiky(make, share=0.01, size=10):
    return lambda random, rows: make(random, rows) + (random.random(rows) < share) * random.normal(0, size, rows)


def rounded(make, step):
    return lambda random, rows: step * np.round(make(random, rows) / step + random.random())


def gappy(make):
    def with_gaps(random, rows):
        outages = np.repeat(random.random(rows // 50 + 1) < 0.1, 50)[:rows] & (np.arange(rows) >= 20)
        return np.where(outages | (random.random(rows) < 0.1), np.nan, make(random, rows))

    return with_gaps


def dropouts(random, rows):
    return np.where(random.random(rows) < 0.005, -390.0, 600 + SLOW(random, rows))


def squalls(random, rows):
    return white(random, rows) * np.exp(0.05 * autoregressive(0.99)(random, rows))


SLOW = autoregressive(0.9)
COMMON = {
    "white": white,
    "AR(1) 0.9": SLOW,
    "AR(3)": autoregressive(1.2, -0.7, 0.3),
    "Student t(3)": lambda random, rows: random.standard_t(3, rows),
    "spiky": spiky(white),
    "rounded to 2σ": rounded(white, 2),
    "rescaled": lambda random, rows: 7e5 + 1e-3 * white(random, rows),
    "gappy": gappy(white),
}
AWKWARD = {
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
    "squalls": squalls,
}
