"""A table in memory, of any kind that is taken, is read as its file would be."""

import io
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.ingest.maintenance_logs import read_maintenance
from turbotrend import InputError, inspect
from turbotrend.ingest.sources.frames import as_logs, as_table
from turbotrend.ingest.table import read_table

CSV = """time,tail,E1 ng (%),E1 tgt (°F)
2026-03-01 09:00:00,G-ABCD,95.5,1382
2026-03-01 09:00:01,G-ABCD,,1391
2026-03-01 09:00:02,G-ABCD,96.5,
"""
NINE = datetime(2026, 3, 1, 9)


def log():
    return pd.read_csv(io.StringIO(CSV), parse_dates=["time"])


def with_levels(*labels):
    return log().set_index(["time", "tail"]).set_axis(pd.MultiIndex.from_tuples(labels), axis=1)


FORMS = {
    "dates as text": lambda: pd.read_csv(io.StringIO(CSV)),
    "named index": lambda: log().set_index("time"),
    "index with no name": lambda: log().set_index("time").rename_axis(None),
    "text index with no name": lambda: pd.read_csv(io.StringIO(CSV), index_col=0).rename_axis(None),
    "index that is a column too": lambda: log().set_index("time", drop=False),
    "periods": lambda: log().set_index("time").to_period("s"),
    "a zone": lambda: log().set_index("time").tz_localize(UTC).tz_convert("Europe/Kyiv"),
    "an offset": lambda: log().set_index("time").tz_localize(UTC).tz_convert(timezone(timedelta(hours=5.5))),
    "nullable": lambda: log().convert_dtypes(),
    "categories": lambda: log().astype("category"),
    "objects": lambda: log().astype(object),
    "engines as a level": lambda: with_levels(("E1", "ng (%)"), ("E1", "tgt (°F)")),
    "units as a level": lambda: with_levels(("E1 ng", "%"), ("E1 tgt", "°F")),
    "columns of no use": lambda: log().assign(gap=lambda rows: rows.time.diff(), z=1j, bag=[[1]] * 3, no=None),
    "lazy": lambda: pl.scan_csv(CSV.encode(), schema_overrides={"tail": pl.Categorical}),
    "named fields": lambda: log().to_records(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_log_is_read_alike(form):
    (file,) = inspect(FORMS[form]()).files
    assert (file.aircraft, file.start, file.rows, file.duration_s) == ("G-ABCD", NINE, 3, 2)
    found = [(each.name, each.engine, each.count, each.min, each.max) for each in file.channels]
    assert found == [("ng", 1, 2, 95.5, 96.5), ("tgt", 1, 2, 750, 755)]


def test_durations_are_a_clock_a_measure_or_seconds():
    elapsed = log().drop(columns="time").set_axis(pd.to_timedelta([0, 1.5, 3], unit="s"))
    assert inspect(elapsed).files[0].duration_s == 3
    assert read_table(elapsed)["time"].to_list() == [0, 1.5, 3]

    days, run_downs = pd.date_range("2026-03-01", periods=2), pd.to_timedelta([45.5, 70], unit="s")
    (timed,) = inspect(pd.DataFrame({"tail": "G-ABCD", "run-down time": run_downs}, days)).files[0].channels
    assert (timed.min, timed.max) == (45.5, 70)


def test_a_maintenance_log():
    rows = {"aircraft": "AC01", "engine": [2, None], "event": "wash", "took": timedelta(hours=2)}
    entries = read_maintenance(pd.DataFrame(rows, pd.DatetimeIndex([NINE, "2026-04-01"])), ["AC01"])
    assert [(each.time, each.has_hour, each.position) for each in entries] == [
        (NINE, True, 2),
        (datetime(2026, 4, 1), False, None),
    ]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [(Decimal("1.5"), 1.5), (True, True), (NINE, NINE), (time(9), time(9)), (date(2026, 3, 1), "2026-03-01")],
)
def test_objects_go_by_their_cells(cell, expected):
    for blank in (None, np.nan, pd.NA):
        assert as_table(pd.Series([blank, cell], dtype=object))["value"].to_list() == [None, expected]


def test_series_and_arrays():
    assert as_table(np.ma.masked_equal([1, 9, 3], 9)).to_dict(as_series=False) == {"value": [1, None, 3]}
    assert as_table(np.array([[1, np.nan]], ">f2")).to_dicts() == [{"0": 1, "1": None}]
    assert as_table(pd.Series([1.0], [7], name=0)).columns == ["0"]  # row numbers say nothing
    assert as_table(pd.Series([1.0], [NINE]), ["fuel", "speed"]).columns == ["time", "fuel"]
    assert as_table(pl.Series("air", [1.0]), ["fuel"]).columns == ["air"]
    assert as_logs(pd.Series(["a.csv", "b.csv"])) == ["a.csv", "b.csv"]


@pytest.mark.parametrize(
    "given",
    [
        None,
        3,
        b"a.csv",
        {"a.csv": 1},
        io.StringIO(CSV),
        [1.0],
        np.ones((3, 2)),
        log()["E1 ng (%)"],
        log().groupby("tail"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_what_is_no_log_is_refused_with_what_is_taken(given):
    with pytest.raises(InputError, match="give a path, a pandas or polars data frame"):
        inspect(given)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([1.0, 2.0], "a list is not a table"),
        (np.ones((2, 2, 2)), "the shape"),
        (np.ones(2, complex), "one real number"),
        (pd.DataFrame(), "no columns"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "two columns"),
        (pl.LazyFrame({"a": [1]}).select("b"), "can't be collected"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_table_is_refused_with_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        read_table(given)
