"""Any text gives the same values as a file and as a stream, or the stream says what it could not tell."""

import io
import json
import re
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest import twin
from tests.ingest.parsing.test_table_shapes import AVIDYNE, GARMIN
from tests.ingest.samples import INPUTS, START, TGT, timed
from tests.ingest.sources.test_formats import SPELLINGS
from tests.ingest.time.test_time import UNDATED
from turbotrend.app.live.sources import Lines
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.ingest.logs import read_file
from turbotrend.ingest.options import Options
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources import delimited
from turbotrend.ingest.sources.files import File
from turbotrend.live.decoder import Decoder

OPTIONS = Options.of(load_profile("turboshaft"), None)
NG, ALTITUDE, HOURS = Signal("ng", 1), Signal("pressure_altitude"), Signal("engine_hours", 1)


class Streamed(NamedTuple):
    seconds: np.ndarray
    values: dict
    refused: list
    notices: list


def as_file(text):
    (parsed,) = read_file(File("log.csv", lambda: io.BytesIO(text.encode())), OPTIONS)
    return parsed.log


def as_stream(text, size=1, learned=None, earlier=None, aircraft=None):
    source, refused, notices = Lines(), [], []
    lines = source.feed(text.encode()) + source.end()
    decoder = Decoder(OPTIONS, learned or {}, earlier, refused.append, notices.append, aircraft)
    batches = [batch for first in range(0, len(lines), size) for batch in decoder.decode(lines[first : first + size])]
    decoder.finish()
    if not batches:
        return Streamed(np.empty(0), {}, refused, notices)
    values = dict(zip(batches[0][0].signals, np.hstack([rows.values for _, rows in batches]), strict=True))
    return Streamed(np.concatenate([rows.seconds for _, rows in batches]), values, refused, notices)


def doubts(stream):
    """Its notices, less those of losses, which a file has too."""
    return [notice for notice in stream.notices if not notice.startswith(("Cells", "Not understood", "Other columns"))]


def assert_same(stream, log):
    assert doubts(stream) == []
    np.testing.assert_allclose(stream.seconds - stream.seconds[0], log.seconds, atol=1e-5)
    if log.start:
        assert stream.seconds[0] == pytest.approx(log.start.replace(tzinfo=UTC).timestamp(), abs=1e-5, rel=0)
    for signal, values in log.values.items():
        np.testing.assert_array_equal(stream.values[signal], values, err_msg=str(signal))


def strftime(form):
    return lambda moment: moment.strftime(form)


def since_midnight(moment):
    return (moment - datetime(2026, 5, 14)).total_seconds()


# A header's names, and what stands under them. One row is enough to tell what each of these is.
PLAIN_CLOCKS = [
    (["time"], strftime("%Y-%m-%dT%H:%M:%S.%fZ")),
    (["time"], lambda moment: f"{moment + timedelta(hours=3):%Y-%m-%d %H:%M:%S}+03:00"),
    (["Timestamp"], strftime("%d.%m.%Y %H:%M:%S")),
    (["Timestamp"], strftime("%m/%d/%Y %I:%M:%S %p")),
    (["Date", "Time"], strftime("%d-%b-%Y\n%H:%M:%S")),
    (["Lcl Date", "Lcl Time", "UTCOfst"], strftime("%Y-%m-%d\n%H:%M:%S\n-05:00")),
    (["UTC"], strftime("%H:%M:%S")),
    (["Recorded at"], strftime("%H:%M:%S")),
    (["unix"], lambda moment: f"{moment.replace(tzinfo=UTC).timestamp() * 1000:.0f}"),
    (["time (s)"], lambda moment: f"{since_midnight(moment):.0f}"),
    (["time (ms)"], lambda moment: f"{since_midnight(moment) * 1000:.0f}"),
    (["Timestamp", "Elapsed (s)"], lambda moment: f"2026-05-14 08:00:00\n{since_midnight(moment):.0f}"),
]
CLOCKS_TOLD_BY_THEIR_STEPS = [
    (["UTC"], strftime("%H%M%S")),
    (["time"], lambda moment: f"{46156 + since_midnight(moment) / 86400:.9f}"),
    (["time"], lambda moment: f"{since_midnight(moment) * 1000:.0f}"),
]
MISSING = st.sampled_from(["", " ", "-", "NaN", "n/a", "#DIV/0!", "ERR", "inf", "-9999", "32767", "9e37"])
JUNK = st.text("0123456789.,-−+ e_()%°CF'１", max_size=7) | st.sampled_from(["1.250", "1,250", "9999", "999", "70 °F"])


@st.composite
def logs(draw, plain):
    """A log's text, and its true altitudes. One that is `plain` shows in its first row how it is written."""
    separator, mark = draw(st.sampled_from([",", ";", "\t", "|"])), draw(st.sampled_from(".,"))
    thousands = draw(st.sampled_from(["", "", " ", ".,".replace(mark, "")]))
    quote_all, padding, units_in_cells, units_below = (draw(st.booleans()) for _ in range(4))
    time_names, stamp = draw(st.sampled_from(PLAIN_CLOCKS + CLOCKS_TOLD_BY_THEIR_STEPS * (not plain)))
    start = datetime(2026, 5, 14, *draw(st.sampled_from([(12, 0, 0), (11, 59, 57), (23, 59, 57)])))
    # Name, unit, and the least and most of its values. The hours number the rows.
    # An altitude is never like the cells beside it, or a file's row could by chance look shifted.
    columns = [
        ("Ng", "%", *draw(st.sampled_from([(60, 100)] if plain else [(60, 100), (0.6, 1), (0, 3)]))),
        ("TGT", *draw(st.sampled_from([("°C", 400, 900), ("°F", 800, 1600)]))),
        (
            "PALT" if plain else draw(st.sampled_from(["PALT", "AltB"])),
            "m",
            1700,
            9000 if plain else 12_000,
        ),  # 9999 may be lost
        ("BaroA", "hPa", 990, 1030),
    ]
    places = [draw(st.integers(1 if plain else 0, 2 if plain else 3)), *(draw(st.integers(0, 3)) for _ in columns[1:])]

    def line(cells):
        quoted = (f'"{cell}"' if quote_all or separator in cell else cell for cell in cells)
        return (separator + " " * padding).join(quoted) + "\n"

    names, units = [*time_names, "Engine hours", "Bleed"], [""] * len(time_names) + ["h", ""]
    names, units = names + [column[0] for column in columns], units + [column[1] for column in columns]
    text = draw(st.sampled_from(["", "Engine log\n\n", "# made by a script\n"]))
    if units_below:
        text += line(names) + line(units)
    else:
        text += line([f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)])
    altitudes = []
    for row in range(draw(st.integers(2, 9))):
        values = [round(draw(st.floats(*column[2:])), digits) for column, digits in zip(columns, places, strict=True)]
        cells = [
            f"{value:,.{digits}f}".translate({ord(","): thousands, ord("."): mark}) + f" {column[1]}" * units_in_cells
            for value, digits, column in zip(values, places, columns, strict=True)
        ]
        if (row or not plain) and (spoiled := draw(st.integers(0, 6))) < len(cells):
            cells[spoiled], values[spoiled] = draw(MISSING if plain else MISSING | JUNK), np.nan
        switch = draw(st.sampled_from(["0", "1", "ON", "off", ""]))
        text += line([*stamp(start + timedelta(seconds=row)).split("\n"), str(row), switch, *cells])
        altitudes.append(np.nan if values[2] in (9999, 9999.9, 9999.99) else values[2])
    return text, altitudes


@settings(max_examples=100)
@given(logs(plain=True), st.integers(1, 12))
def test_a_log_that_shows_how_it_is_written_gives_the_same_in_any_chunks(written, size):
    text, altitudes = written
    log, stream = as_file(text), as_stream(text, size)
    assert_same(stream, log)
    assert stream.refused == []
    np.testing.assert_array_equal(stream.values[ALTITUDE], altitudes)


@settings(max_examples=150)
@given(logs(plain=False), st.integers(1, 12))
def test_any_log_gives_the_same_or_the_stream_says_why_not(written, size):
    text = written[0]
    stream = as_stream(text, size)
    try:
        log = as_file(text)
    except InputError:
        return
    said = " ".join(stream.notices)
    assert len(stream.seconds) + len(stream.refused) == len(log.seconds)
    rows = stream.values[HOURS].astype(int) if stream.values else []
    if "times before it were read wrongly" not in said and len(rows):
        np.testing.assert_allclose(
            stream.seconds - stream.seconds[0], log.seconds[rows] - log.seconds[rows[0]], atol=0.011
        )
    for signal, values in stream.values.items():
        excuses = ["both decimal points and decimal commas"]
        excuses += {NG: ["fractions of 1"], ALTITUDE: ["until an altimeter setting"]}.get(signal, [])
        if signal not in log.values:
            assert np.isnan(values).all()
        elif not any(excuse in said for excuse in excuses):
            in_file = log.values[signal][rows]
            declined = np.isnan(values) & ("as missing" in said or np.isin(in_file, (9999, 9999.9, 9999.99)))
            np.testing.assert_array_equal(values[~declined], in_file[~declined], err_msg=str(signal))


@settings(max_examples=60)
@given(logs(plain=True), st.integers(1, 8))
def test_a_log_that_is_cut_in_its_last_cell_gives_the_same(written, cut):
    # With its last column, the altimeter setting, taken for a channel.
    text = written[0].replace("BaroA", "P3").replace("1023", "1022")  # alone, all ones may be a lost word
    last_cell = re.search(r"[\d.]*$", text.rstrip("\n"))[0]
    text = text[: -1 - min(cut, max(len(last_cell) - 1, 0))]
    assert_same(as_stream(text)._replace(notices=[]), as_file(text))


@pytest.mark.parametrize(
    ("above", "last", "value"),
    [
        ("718", "71", np.nan),
        ("718,5", "7", np.nan),
        ("-718", "-71", np.nan),
        ('"718"', '"71', np.nan),
        ("718 m", "71", np.nan),
        ("1.250", "1.2", np.nan),
        ("1.250", "1", np.nan),
        ("718", "71\n", 71),
        ('"718"', '"71"', 71),
        ("718,5", "71,5", 71.5),
        ("718,55", "718,5", 718.5),
        ("101", "99", 99),
    ],
)
def test_the_stump_of_a_number_is_missing(above, last, value):
    text = f"t;ng (%);alt (m)\n0;91,5;{above}\n1;91,5;\n2;91,5;{last}"
    stream = as_stream(text)
    np.testing.assert_array_equal([as_file(text).values[ALTITUDE][-1], stream.values[ALTITUDE][-1]], value)
    assert ["cut short" in notice for notice in stream.notices] == [True] * bool(np.isnan(value))


@pytest.mark.parametrize(("thousands", "ng"), [(".", "91,5"), (",", "91.5"), (".", "91"), (",", "91"), (" ", "91")])
@pytest.mark.parametrize("size", [1, 50])
def test_times_and_values_with_thousands_marks(thousands, ng, size):
    marked = [f"{number:,}".replace(",", thousands) for number in range(995, 1120)]
    text = "t (s);ng (%);alt (m)\n" + "".join(f"{time};{ng};{marked[max(n, 5)]}\n" for n, time in enumerate(marked))
    log, stream = as_file(text), as_stream(text, size)
    assert (log.seconds.tolist(), stream.seconds.tolist()) == (list(range(125)), list(range(995, 1120)))
    assert log.values[ALTITUDE][5:].tolist() == stream.values[ALTITUDE][5:].tolist() == list(range(1000, 1120))


@pytest.mark.parametrize(
    ("name", "times", "ng", "seconds"),
    [
        ("t (s)", ["1.000", "1.001", "1.002"], "91,5", [0, 1, 2]),
        ("t (s)", ["1.000", "1.250", "1.500"], "91.5", [0, 0.25, 0.5]),
        ("t (s)", ["0.750", "1.000", "1.250"], "91,5", [0, 0.25, 0.5]),
        ("t (s)", ["0,750", "1,000", "1,250"], "91", [0, 0.25, 0.5]),
        ("t (ms)", ["999.000", "1.000.000", "1.001.000"], "91,5", [0, 1, 2]),
    ],
)
def test_a_time_goes_by_its_own_mark_or_else_by_that_of_the_values(name, times, ng, seconds):
    text = f"{name};ng (%)\n" + "".join(f"{time};{ng}\n" for time in times)
    assert as_file(text).seconds.tolist() == seconds
    assert_same(as_stream(text), as_file(text))


def test_times_that_a_later_mark_sets_right_are_told_of():
    stream = as_stream("t (s);ng (%)\n1.000;91\n1.001;91\n1.002;91,5\n")
    assert stream.seconds[-1] == 1002 and ["read wrongly" in notice for notice in stream.notices] == [True]


MARKED = ["91", "1.250", "1,250", "91.5", "91,5", "1.250,5", "1,250.5", "ERR"]


@settings(max_examples=60)
@given(st.sampled_from(";\t"), st.lists(st.tuples(*[st.sampled_from(MARKED)] * 2), min_size=2, max_size=3))
def test_a_file_is_read_the_same_in_batches_of_any_size(separator, stretches):
    header = ["t", "P3 (kPa)", "alt (m)"]
    rows = [[n, *stretches[n // 40]] for n in range(40 * len(stretches))]
    text = "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows[:60], header, *rows[60:]])

    def outcome(batch_bytes):
        with patch.object(delimited, "BATCH_BYTES", batch_bytes):
            try:
                return str({signal: values.tolist() for signal, values in as_file(text).values.items()})
            except InputError as error:
                return str(error)

    assert outcome(200) == outcome(delimited.BATCH_BYTES)


@pytest.mark.parametrize(
    ("name", "tails", "watched"),
    [
        ("Tail", ["G-ABCD", "G-WXYZ", "gabcd", "G-WXYZ"], [0, 2]),
        ("Tail", ["", "G-WXYZ", "", "G-ABCD", "n/a"], [0, 3, 4]),
        ("Tail", ["G-WXYZ", "G-WXYZ"], []),
        ("Aircraft", ["Mi-8", "Mi-8"], [0, 1]),
        ("Aircraft", ["G-ABCD", "Rescue 2", "G-ABCD"], [0, 2]),
    ],
)
def test_rows_of_other_aircraft_are_passed_over_and_told_of(name, tails, watched):
    as_csv = f"{name},t,Ng,TGT (C)\n" + "".join(f"{tail},{n},90,700\n" for n, tail in enumerate(tails))
    as_json = "".join(json.dumps({name: tail, "t": n, "Ng": 90}) + "\n" for n, tail in enumerate(tails))
    for text, size in product((as_csv, as_json), (1, 9)):
        stream = as_stream(text, size, aircraft="G-ABCD")
        assert (stream.seconds.tolist(), stream.refused) == (watched, [])
        assert ["model is for G-ABCD" in notice for notice in stream.notices] == [True] * (len(watched) < len(tails))


def test_a_file_whose_title_names_another_aircraft_is_passed_over():
    files = [f"Tail: {tail}\nt,Ng,TGT (C)\n{n},90,700\n" for n, tail in enumerate(["G-ABCD", "G-WXYZ", "G-ABCD"])]
    stream = as_stream("".join(files), aircraft="G-ABCD")
    assert stream.seconds.tolist() == [0, 2] and "'G-WXYZ'" in stream.notices[0]


NOT_FOR_STREAMS = {
    "title that is a table",  # its second line can't be told from a first row, so the stream is refused
    "newest first",  # these need the whole file
    "unwritten sector",
    "remarks",  # a cell that spans two lines
    "units in cells",  # and in no header
}


@pytest.mark.parametrize("spelling", sorted(SPELLINGS.keys() - NOT_FOR_STREAMS))
def test_every_way_to_write_a_file_serves_for_a_stream(spelling):
    assert_same(as_stream(SPELLINGS[spelling], 50), as_file(SPELLINGS[spelling]))


@pytest.mark.parametrize("name", ["clean", "imperial", "missing_values", "midnight", "russian", "two_flights"])
@pytest.mark.parametrize("size", [1, 7])
def test_sample_files(name, size):
    text = (INPUTS / f"{name}.csv").read_text("cp1251" if name == "russian" else "utf-8")
    assert_same(as_stream(text, size), as_file(text))


def test_garmin_and_avidyne():
    log = as_file(GARMIN)
    stream = as_stream(GARMIN, learned=log.sources)
    assert (stream.seconds[0], len(stream.refused)) == (START.replace(tzinfo=UTC).timestamp() + 1, 2)
    for signal, values in log.values.items():
        np.testing.assert_allclose(stream.values[signal], values[1:])
    assert_same(as_stream(AVIDYNE), as_file(AVIDYNE))


def test_the_cells_so_far_show_what_a_mark_means():
    header = "t;ng (%);alt (m)\n"
    for rows in ("0;91,5;1.250\n", "0;91.5;1,250\n", "0;91,500;1.250\n", "0;91;1.250,0\n"):
        assert as_stream(header + rows).values[ALTITUDE].tolist() == [1250]
    stream = as_stream(header + "0;91;1.250\n1;91,5;1.251\n")
    np.testing.assert_array_equal(stream.values[ALTITUDE], [np.nan, 1251])
    assert "'1.250'" in stream.notices[0]


def test_the_point_of_a_json_number_is_always_decimal():
    stream = as_stream('{"t": 0, "ng (%)": "91,5", "alt (m)": 1.250}')
    assert (stream.values[NG].tolist(), stream.values[ALTITUDE].tolist()) == ([91.5], [1.25])


def test_a_cell_in_another_unit_than_its_column_is_missing():
    stream = as_stream("t,tgt (degC)\n0,700 °C\n1,1292 °F\n")
    np.testing.assert_array_equal(stream.values[TGT], [700, np.nan])
    assert "'1292 °F'" in stream.notices[0]


def test_a_missing_unit_comes_from_the_sibling_and_else_from_the_learned_logs():
    with pytest.raises(InputError, match="'TGT' could be"):
        as_stream("t,TGT,Ng\n0,1000,90\n")
    learned = {TGT: Source("TGT", "K", 1, -273.15)}
    assert as_stream("t,TGT\n0,1000\n", learned=learned).values[TGT] == pytest.approx([726.85])
    assert as_stream("t,TGT,TGT 2 (°F)\n0,212,212\n", learned=learned).values[TGT] == pytest.approx([100])


def test_fractions_are_read_only_as_they_were_learned():
    fractions = "t,Ng (%),TGT (C)\n0,0.9,700\n1,0.91,700\n"
    learned = as_file(fractions).sources
    assert_same(as_stream(fractions, learned=learned), as_file(fractions))
    unlearned = as_stream(fractions, size=3)
    assert np.isnan(unlearned.values[NG]).all() and "fractions" in unlearned.notices[0]
    changed = as_stream(fractions + "2,92,700\n", learned=learned)
    assert changed.values[NG] == pytest.approx([90, 91, 92]) and "now holds percentages" in changed.notices[0]


def test_the_little_torque_of_a_start_is_no_fraction():
    start = "t,Ng (%),TGT (C),TQ (%)\n0,20,400,0.2\n1,25,500,0.9\n"
    assert_same(as_stream(start), as_file(start))
    assert as_file(start).values[Signal("torque", 1)].tolist() == [0.2, 0.9]


def test_a_climb_through_a_sentinel_and_a_wild_altimeter_setting():
    text = "t,Ng (%),AltB (m),BaroA\n0,90,9990,1020\n1,90,9999,65535\n2,9999,10005,\n"
    assert_same(as_stream(text), as_file(text))


@pytest.mark.parametrize(("names", "stamp"), PLAIN_CLOCKS)
def test_every_clock_is_followed_row_by_row_through_the_hours_and_midnight(names, stamp):
    seconds = range(0, 7500, 25)
    rows = [stamp(datetime(2026, 5, 14, 22, 30) + timedelta(seconds=n)).split("\n") for n in seconds]
    stream = as_stream("".join(";".join(row) + "\n" for row in [[*names, "Ng"], *([*row, "90"] for row in rows)]))
    assert ((stream.seconds - stream.seconds[0]).tolist(), stream.notices) == (list(seconds), [])


def test_a_row_at_midnight_is_dated_like_any_other():
    stream = as_stream("time,Ng\n2026-05-14 00:00:00,90\n")
    assert stream.seconds.tolist() == [START.replace(hour=0, tzinfo=UTC).timestamp()]


def test_a_wild_time_of_day_passes_no_midnight():
    stream = as_stream("utc,Ng\n10:00:00,90\n10:00:01,90\n23:30:00,90\n10:00:03,90\n01:00:00,90\n10:00:05,90\n")
    assert stream.seconds[[0, 1, 3, 5]].tolist() == [36_000, 36_001, 36_003, 36_005]


@pytest.mark.parametrize(
    ("name", "stamps"), [("UTC", UNDATED["UTC"]), ("time", [f"{46156.5 + n / 86400:.9f}" for n in range(120)])]
)
def test_times_that_only_their_steps_give_away_are_set_right_and_told_of(name, stamps):
    stream = as_stream(timed(stamps, name))
    np.testing.assert_allclose(np.diff(stream.seconds[30:]), 1)
    assert ["read wrongly" in notice for notice in stream.notices] == [True]


def test_milliseconds_with_no_unit_are_asked_about():
    stream = as_stream(timed([250 * n for n in range(120)]))
    assert len(stream.refused) > 110 and '"ms"' in stream.notices[0]


def test_a_bad_first_row_does_not_leave_the_next_under_the_old_header():
    stream = as_stream("t,tgt (C),ng\n0,100,90\nt,tgt (F),ng\n1\n2,212,90,7\n3,212,90\n")
    assert (stream.values[TGT].round().tolist(), stream.refused) == ([100, 100], ["1", "2,212,90,7"])


def test_a_stream_that_begins_frozen_says_so():
    stream = as_stream("t,Ng,TGT (C)\n" + "".join(f"{second},90,700\n" for second in range(70)), 9)
    assert ["may have frozen" in notice for notice in stream.notices] == [True]


def test_lines_that_are_not_rows():
    lines = ["t,Ng,Bleed", "0,90,0", "t,Ng,Bleed", "# note", "1,9", "1,9,0,4", "5,90,ON", '6,"x,1']
    stream = as_stream("\n".join(lines), size=9)
    assert (stream.seconds.tolist(), stream.refused) == ([0, 5], ["1,9", "1,9,0,4", '6,"x,1'])


def test_after_a_restart_rows_go_on_under_the_saved_header():
    ((header, _),) = Decoder(OPTIONS, {}, None, print, print).decode(["t;Ng, %;alt, m", "0;90;5"])
    stream = as_stream("noise; of, words\n7\n1;91,5;1.250\n", earlier=header)
    assert (stream.values[ALTITUDE].tolist(), stream.refused) == ([1250], ["noise; of, words", "7"])


@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_loses_what_a_file_does_and_says_so(size):
    rows = twin.with_cells("E1 tgt (degC)", {40: "1023", 41: "1023", 60: "930*", 70: "1O30"})
    for row in rows[101:170]:
        row[1:] = rows[101][1:]
    rows[0][3] = "E1 Drehmoment (%)"
    rows = [[*row, "" if number else "Note"] for number, row in enumerate(rows)]
    rows[200].insert(1, "48")
    text = "".join(",".join(row) + "\n" for row in rows)
    stream = as_stream(text, size)
    assert_same(stream._replace(notices=[]), as_file(text))
    told = ("Drehmoment", "'1023'", "'930*'", "'1O30'", "stand still")
    assert [sum(words in notice for notice in stream.notices) for words in told] == [1] * 5
    assert (len(stream.notices), len(stream.refused)) == (5, 1)
