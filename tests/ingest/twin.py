"""Five minutes of a twin, with the noise of real sensors, and ways to read what is made of it."""

import io
from datetime import datetime, timedelta

import numpy as np

from tests.ingest.samples import text
from turbotrend.core.channels import Signal
from turbotrend.ingest.logs import read_file
from turbotrend.ingest.options import Options
from turbotrend.ingest.sources.files import File

START = datetime(2026, 3, 17, 9, 52)
LENGTH = 300
_POWER = 0.5 + 0.4 * np.sin(np.arange(LENGTH) / 50)
_NOISE = np.random.default_rng(0).normal(size=(8, LENGTH))
COLUMNS = {
    "E1 ng (%)": (Signal("ng", 1), 80 + 15 * _POWER + 0.1 * _NOISE[0]),
    "E1 tgt (degC)": (Signal("tgt", 1), 650 + 200 * _POWER + 2 * _NOISE[1]),
    "E1 torque (%)": (Signal("torque", 1), 25 + 50 * _POWER + 0.4 * _NOISE[2]),
    "E2 ng (%)": (Signal("ng", 2), 80.5 + 15 * _POWER + 0.1 * _NOISE[3]),
    "E2 tgt (degC)": (Signal("tgt", 2), 655 + 200 * _POWER + 2 * _NOISE[4]),
    "E2 torque (%)": (Signal("torque", 2), 26 + 50 * _POWER + 0.4 * _NOISE[5]),
    "oat (degC)": (Signal("oat"), 12 + 0.3 * _NOISE[6]),
    "pressure_altitude (m)": (Signal("pressure_altitude"), 1400 + 200 * _POWER + 2 * _NOISE[7]),
}
VALUES = {signal: values.round(1) for signal, values in COLUMNS.values()}
MOMENTS = [START + timedelta(seconds=second) for second in range(LENGTH)]
NG, TGT = Signal("ng", 1), Signal("tgt", 1)


def table():
    """The header and the rows, as lists of text."""
    rows = zip(MOMENTS, *(values.tolist() for values in VALUES.values()), strict=True)
    return [["time", *COLUMNS], *([str(cell) for cell in row] for row in rows)]


def with_cells(header, cells):
    """`cells` are by row of data."""
    rows = table()
    for number, cell in cells.items():
        rows[1 + number][rows[0].index(header)] = str(cell)
    return rows


def with_times(names, cells_of):
    """With these columns in place of the time. `cells_of` takes a row's number and its moment."""
    header, *rows = table()
    return [[*names, *header[1:]], *([*cells_of(n, MOMENTS[n]), *row[1:]] for n, row in enumerate(rows))]


def parse(rows, separator=",", options=None):
    content = text(rows, separator).encode()
    (parsed,) = read_file(File("log.csv", lambda: io.BytesIO(content)), options or Options())
    return parsed


def assert_is_whole(log):
    assert log.start == START
    np.testing.assert_allclose(log.seconds, np.arange(LENGTH), atol=1e-3)
    assert log.values.keys() == VALUES.keys()
    for signal, values in VALUES.items():
        np.testing.assert_allclose(log.values[signal], values, atol=1e-6, err_msg=str(signal))
