"""One small flight, and ways to write it."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from turbotrend.core.channels import Signal
from turbotrend.ingest.logs import read_file
from turbotrend.ingest.options import Options
from turbotrend.ingest.sources.files import find_files

INPUTS = Path(__file__).with_name("inputs")
CLEAN = (INPUTS / "clean.csv").read_text(encoding="utf-8")
HEADER, *ROWS = csv.reader(CLEAN.splitlines())
START = datetime(2026, 5, 14, 12)
SIGNALS = [
    Signal("ng", 1),
    Signal("tgt", 1),
    Signal("oil_pressure", 1),
    Signal("ng", 2),
    Signal("tgt", 2),
    Signal("oat"),
    Signal("pressure_altitude"),
]
VALUES = {signal: np.array([float(row[place]) for row in ROWS]) for place, signal in enumerate(SIGNALS, start=1)}
TGT = Signal("tgt", 1)


def read_log(source, *, profile=None, map_file=None):
    """The one Log in a file or data frame."""
    options = Options.of(profile, map_file)
    (parsed,) = [parsed for file in find_files(source) for parsed in read_file(file, options)]
    return parsed.log


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def timed(stamps, name="time"):
    """The flight as text, with these in place of its times."""
    return text([[name, *HEADER[1:]], *([stamp, *row[1:]] for stamp, row in zip(stamps, ROWS, strict=True))])


def moments(start=START, seconds=range(120)):
    return [start + timedelta(seconds=second) for second in seconds]


def flight(start=START, warmer=0, stamps=None):
    """Another flight, with its gas `warmer`."""
    rows = [
        [stamp, row[1], float(row[2]) + warmer, *row[3:]]
        for stamp, row in zip(stamps or moments(start), ROWS, strict=True)
    ]
    return text([HEADER, *rows])


def assert_is_clean(log, start=START):
    assert log.start == start
    np.testing.assert_allclose(log.seconds, np.arange(120), atol=1e-3)
    assert set(log.values) == set(VALUES)
    for signal, values in VALUES.items():
        np.testing.assert_allclose(log.values[signal], values, atol=0.05, err_msg=str(signal))
