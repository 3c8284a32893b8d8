from datetime import UTC

import numpy as np
import pytest

from tests.ingest.parsing.test_table_shapes import GARMIN
from tests.ingest.samples import INPUTS, START, TGT, read_log
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.profile import load_profile
from turbotrend.ingest.stream import RowReader

PROFILE = load_profile("turboshaft")


@pytest.mark.parametrize("name", ["clean", "imperial", "missing_values", "midnight", "russian", "two_flights"])
@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_gives_what_the_file_does(name, size):
    path = INPUTS / f"{name}.csv"
    header, *lines = path.read_text("cp1251" if name == "russian" else "utf-8").splitlines()
    reader, log = RowReader(header, PROFILE), read_log(path)
    batches = [reader.read(lines[start : start + size]) for start in range(0, len(lines), size)]
    seconds = np.concatenate([rows.seconds for rows in batches])
    np.testing.assert_array_equal(seconds - seconds[0], log.seconds)
    np.testing.assert_array_equal(np.hstack([rows.values for rows in batches]), [log.values[s] for s in reader.signals])
    assert reader.sources == log.sources


def test_a_row_at_midnight_is_dated_like_any_other():
    rows = RowReader("time,Ng", PROFILE).read(["2026-05-14 00:00:00,90"])
    assert (rows.dated, rows.seconds[0]) == (True, START.replace(hour=0, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(("unit", "expected"), [("s", [0, 500, 1000]), ("ms", [0, 0.5, 1])])
def test_a_streams_time_keeps_its_unit(unit, expected):
    reader = RowReader(f"time ({unit}),Ng", PROFILE)
    assert [reader.read([f"{time},90"]).seconds[0] for time in (0, 500, 1000)] == expected


def test_lines_that_are_not_rows():
    rows = RowReader("t,Ng,Bleed", PROFILE).read(["t,Ng,Bleed", "# note", "", "1,9", "1,9,0,4", "5,90,ON", '6,"x,\r1'])
    assert np.isnan(rows.seconds).tolist() == [True] * 5 + [False, True]
    assert rows.values[:, 5].tolist() == [90, 1]


def test_a_missing_unit_comes_from_the_learned_logs():
    with pytest.raises(InputError, match="'TGT' could be"):
        RowReader("t,TGT", PROFILE)
    reader = RowReader("t,TGT", PROFILE, known={TGT: Source("TGT", "K", 1, -273.15)})
    assert reader.read(["0,1000"]).values[0, 0] == pytest.approx(726.85)


def test_a_stream_with_several_header_lines(save):
    lines, log = GARMIN.splitlines(), read_log(save(GARMIN))
    reader = RowReader("\n".join(lines[:3]), PROFILE, known=log.sources)
    batches = [reader.read([line]) for line in lines[4:7]]
    assert batches[0].seconds[0] == START.replace(tzinfo=UTC).timestamp() + 1
    np.testing.assert_allclose(
        np.hstack([rows.values for rows in batches]), [log.values[s][1:] for s in reader.signals]
    )


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds():
    reader = RowReader("time,Ng (%)", PROFILE)
    with pytest.raises(InputError, match="day number"):
        for stamp in ("46156.5", "46156.500012", "46156.500023"):
            reader.read([f"{stamp},90"])
