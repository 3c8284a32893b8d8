"""Whatever the bytes, reading ends in a sound result or a refusal. FUZZ_RUNS sets how long to try."""

import gzip
import io
import os
import random
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.parsing.test_table_shapes import GARMIN, LEFT, LONG, RIGHT
from tests.ingest.samples import CLEAN, INPUTS, text
from tests.ingest.sources.test_formats import SPELLINGS, packed
from tests.ingest.time.test_time import DATED, UNDATED, timed
from turbotrend.api.inspect import inspect
from turbotrend.core.errors import InputError
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.sources import workbook
from turbotrend.ingest.table import read_table

RUNS = int(os.environ.get("FUZZ_RUNS", "150"))
PIECES = [
    *'",;\t\n\r\0#-:./ %e',
    "\r\n",
    '""',
    "\0" * 20,
    "1e999",
    "-1e308",
    "9" * 25,
    "NaN",
    "٣",
    "ё",
    "24:61",
    "time",
]
CELLS = st.sampled_from(
    ["", "0", "1", "-1", "1.5", "1,5", "1e300", "inf", "12:00:00", "2026-02-30", "1/2/26", "L", "x"]
)
NAMES = st.sampled_from(
    ["time", "date", "Ng", "N1", "N2", "TGT (F)", "engine", "tail", "AltB (ft)", "BaroA", "UTCOfst", ""]
)

pytestmark = pytest.mark.filterwarnings("error")


def sound(log, profile):
    assert log.seconds[0] == 0
    assert np.all(np.diff(log.seconds) >= 0)
    assert np.isfinite(log.seconds[-1])
    assert log.values.keys() == log.sources.keys()
    assert all(values.shape == log.seconds.shape and not np.isinf(values).any() for values in log.values.values())


def read_every_way(source):
    for file in take_in([source], keep=sound).files + inspect(source).files:
        assert file.reason or file.outcome == "accepted"
    with suppress(InputError):
        assert read_table(source).height


def seeds():
    pl.read_csv(INPUTS / "clean.csv").write_parquet(parquet := io.BytesIO())
    texts = [*SPELLINGS.values(), GARMIN, text([LONG, *LEFT[:9], *RIGHT[:9]]), *map(timed, (DATED | UNDATED).values())]
    binary = {
        "a.parquet": parquet.getvalue(),
        "a.gz": gzip.compress(CLEAN.encode(), mtime=0),
        "a.zip": packed({"a": CLEAN}),
    }
    files = [(path.name, path.read_bytes()) for path in sorted(INPUTS.glob("*.[cx]*"))]
    return [*(("a.csv", content.encode()) for content in texts), *files, *binary.items()]


def mutated(data, rng):
    data = bytearray(data[: rng.choice([150, 400, None, None])])
    for _ in range(rng.choice([1, 2, 5, 20])):
        at = rng.randrange(min(len(data), rng.choice([200, 10_000])) + 1)
        other = rng.randrange(len(data) + 1)
        piece = rng.choice(
            [rng.choice(PIECES).encode(), rng.randbytes(1), b"", data[other : other + rng.randrange(90)]]
        )
        data[at : at + rng.choice([0, 1, len(piece), 30])] = piece
    return bytes(data)


def test_damaged_files(save, monkeypatch):
    monkeypatch.setattr(
        workbook, "load_in_subprocess", cache(workbook.load_in_subprocess)
    )  # one process a file, and not three
    samples = seeds()
    for run in range(RUNS):
        rng = random.Random(run)
        name, data = rng.choice(samples)
        read_every_way(save(mutated(data, rng), name))


@given(st.lists(NAMES, max_size=4, unique=True), st.data())
def test_odd_frames(names, data):
    height = data.draw(st.integers(0, 6))
    columns = st.lists(CELLS, min_size=height, max_size=height)
    read_every_way(
        pl.DataFrame({name: pl.Series(data.draw(columns), dtype=pl.String) for name in ["time", "Ng", *names]})
    )


@given(st.lists(st.sampled_from([0, 1, 1, 1, 0.1, -1, -40, 700, -3600, 1e5, -1e9, np.nan]), max_size=30), st.booleans())
def test_any_clock(steps, dated):
    times = 1.78e9 * dated + np.nancumsum([0, *steps]) + 0 * np.array([0, *steps])
    read_every_way(pl.DataFrame({"time": times, "Ng": np.linspace(80, 90, len(times))}))
