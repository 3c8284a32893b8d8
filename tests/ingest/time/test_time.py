from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.samples import HEADER, ROWS, START, TGT, VALUES, assert_is_clean, moments, read_log, text, timed
from turbotrend.core.errors import InputError
from turbotrend.ingest.time.timeline import flight_spans

UNIX = START.replace(tzinfo=UTC).timestamp()
FORMS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S.%f",
    "%Y/%m/%d %H:%M:%S UTC",
    "%d.%m.%Y %H:%M:%S",
    "%d.%m.%y %H:%M:%S,000",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%b-%Y %H:%M:%S",
    "%a, %d %B %Y %H:%M:%S GMT",
    "%b %d, %Y %I:%M:%S %p",
    "%a %b %d %H:%M:%S %Y",
    "%H:%M:%S %d.%m.%Y",
    "%Y%m%dT%H%M%S",
    "%Y%m%d%H%M%S",
    "%Y-%m-%d_%H-%M-%S",
]


@pytest.mark.parametrize("form", FORMS)
@given(start=st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)), step=st.integers(1, 500))
def test_any_moment_in_any_spelling(form, start, step):
    start = start.replace(microsecond=0, day=max(start.day, 13))
    stamps = [moment.strftime(form) for moment in moments(start, range(0, 6 * step, step))]
    log = read_log(pl.DataFrame({"time": stamps, "ng (%)": [90.0] * 6}))
    assert (log.start, log.seconds.tolist()) == (start, list(range(0, 6 * step, step)))


DATED = {
    "unpadded": [f"5/14/2026 12:{m.minute}:{m.second} PM" for m in moments()],
    "russian month": [f"14 мая 2026 {m:%X}" for m in moments()],
    "offset": [m.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-3.5))).isoformat() for m in moments()],
    "offset changes": [
        m.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=1 + m.minute))).isoformat() for m in moments()
    ],
    "unix": [int(UNIX) + n for n in range(120)],
    "unix ms": [(int(UNIX) + n) * 1000 for n in range(120)],
    "unix ns": [(int(UNIX) + n) * 10**9 for n in range(120)],
    "spreadsheet days": [f"{46156.5 + n / 86400:.9f}" for n in range(120)],
    "seconds dropped": [f"{m:%Y-%m-%d %H:%M}" for m in moments()],
    "blank before a fix": [""] * 8 + moments()[8:],
    "zeros before a fix": ["0000-00-00 00:00:00"] * 8 + moments()[8:],
    "2000 before a fix": moments(datetime(2000, 1, 1))[:8] + moments()[8:],
    "2024 before a fix": moments(datetime(2024, 1, 1))[:8] + moments()[8:],
    "2080 before a fix": moments(datetime(2080, 1, 6))[:8] + moments()[8:],
    "1980 for most of it": moments(datetime(1980, 1, 6))[:100] + moments()[100:],
    "unix before a fix": [n + int(UNIX) * (n > 80) for n in range(120)],
    "one wild stamp": [m.replace(year=2099) if n == 50 else m for n, m in enumerate(moments())],
    "fix lost for a while": [m.replace(year=1970) if 50 <= n < 60 else m for n, m in enumerate(moments())],
    "some blank": [m if n % 4 != 1 else "" for n, m in enumerate(moments())],
    **{
        f"set back {back} s": moments(seconds=[n - back * (n >= 70) for n in range(120)])
        for back in (2, 40, 300, 900, 3600, 3 * 3600, 86400)
    },
}


@pytest.mark.parametrize("kind", DATED)
def test_dated(read, kind):
    assert_is_clean(read(timed(DATED[kind])))


UNDATED = {
    "time (s)": [n + 758.25 for n in range(120)],
    "time (ms)": [n * 1000 for n in range(120)],
    "Time [min]": [f"{n / 60:.7f}" for n in range(120)],
    "t": [(86_340 + n) % 86_400 for n in range(120)],
    "UTC": [f"{m:%H%M%S}" for m in moments(START - timedelta(seconds=30))],
    "Elapsed": [f"{n // 60:02}:{n % 60:02}.0" for n in range(120)],
    "Time (mm:ss)": [f"{n // 60}:{n % 60:02}" for n in range(120)],
    "Lcl Time": [f"{m:%I:%M:%S %p}" for m in moments(datetime(2026, 5, 14, 23, 59))],
    "GMT": [f"{m:%X}" for m in moments(datetime(1970, 1, 1))[:8] + moments()[8:]],
    "Time": [f"{m:%H.%M.%S}" for m in moments()],
    "Recorded at": [f"{m:%X}" for m in moments()],
    "timestamp": moments(datetime(1970, 1, 1)),
}


@pytest.mark.parametrize("name", UNDATED)
def test_undated(read, name):
    assert_is_clean(read(timed(UNDATED[name], name)), start=None)


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%Y%m%d", "%d/%m/%Y"])
def test_date_and_time_apart_through_midnight(read, date):
    start = datetime(2026, 3, 4, 23, 59)  # only the next day tells 03/04 from 04/03
    assert_is_clean(read(timed([f"{m:{date}},{m:%X}" for m in moments(start)], "Date,Time")), start)


def test_a_clock_in_digits_whose_only_turn_of_a_minute_is_midnight(read):
    log = read("UTC,Ng\n235957,90\n235958,90\n235959,90\n000000,90\n000005,90\n000006,90\n000007,90\n")
    assert log.seconds.tolist() == [0, 1, 2, 3, 8, 9, 10]


def test_a_date_that_stays_as_midnight_passes(read):
    start = datetime(2026, 5, 14, 23, 59)
    assert_is_clean(read(timed([f"2026-05-14,{m:%X}" for m in moments(start)], "Date,Time")), start)


def test_dates_that_could_be_swapped_need_the_setting(read):
    content = timed([f"03/04/2026 {m:%X}" for m in moments()])
    with pytest.raises(InputError, match='dates = "day-first"'):
        read(content)
    assert read(content, 'dates = "day-first"').start == datetime(2026, 4, 3, 12)
    assert read(content, 'dates = "month-first"').start == datetime(2026, 3, 4, 12)


@pytest.mark.parametrize(
    ("stamps", "cause"),
    [
        ([n * 250 for n in range(120)], '"ms"'),
        ([f"{n // 60}:{n % 60:02}" for n in range(120)], "mm:ss"),
        (["2026-05-14"] * 120, "no time"),
        ([0] * 120, "same time"),
        (["noon"] * 120, "'noon'"),
        (["13/05/2026 12:00:00"] * 60 + ["05/14/2026 12:00:00"] * 60, "one way"),
    ],
)
def test_times_that_are_asked_about(read, stamps, cause):
    with pytest.raises(InputError, match=cause):
        read(timed(stamps))


@pytest.mark.parametrize(
    "order",
    [
        [*range(50), 51, 50, *range(52, 120)],
        [*range(60, 120), *range(60)],
        [*range(80), *range(60, 120)],
        [*range(120), *range(120)],
        np.random.default_rng(0).permutation(120),
    ],
    ids=["two swapped", "halves swapped", "overlapping downloads", "written twice", "shuffled"],
)
def test_rows_out_of_place(read, order):
    assert_is_clean(read(text([HEADER, *(ROWS[n] for n in order)])))


def test_repeated_stamps_keep_their_rows(read):
    log = read(timed(moments(seconds=[n - (n % 6 == 5) for n in range(120)])))
    np.testing.assert_array_equal(log.values[TGT], VALUES[TGT])
    assert log.seconds[-1] == 118


def test_rows_faster_than_the_clock_are_spread(read):
    np.testing.assert_allclose(
        read(timed(moments(seconds=[(n + 1) // 4 for n in range(120)]))).seconds, np.arange(120) / 4
    )


@pytest.mark.parametrize(
    "stamps",
    [
        [n % 60 for n in range(120)],
        moments(seconds=[n % 60 + 20_000 * (n < 60) for n in range(120)]),
        [f"{m:%X}" for m in moments(seconds=[n + 72_000 * (n >= 60) for n in range(120)])],
        moments(seconds=[n + 400 * 86_400 * (n >= 60) for n in range(120)]),
    ],
    ids=["counter starts again", "later flight first", "next morning", "next year"],
)
def test_two_flights(read, stamps):
    assert [last - first for first, last in flight_spans(read(timed(stamps)).seconds)] == [59, 59]
