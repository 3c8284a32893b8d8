"""The same flight, in every container and layout, is the same Log."""

import gzip
import io
import re
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.ingest.samples import CLEAN, HEADER, INPUTS, ROWS, TGT, VALUES, assert_is_clean, moments, read_log, text
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.sources import delimited, parquet

NAMES = ["Time", "Ng 1", "TGT 1", "Oil Press 1", "Ng 2", "TGT 2", "OAT", "Pressure Altitude"]
UNITS = ["", "%", "°C", "kPa", "%", "°C", "°C", "m"]
COMMAS = [[cell.replace(".", ",") for cell in row] for row in ROWS]
RUSSIAN = (INPUTS / "russian.csv").read_bytes().decode("cp1251")
SPELLINGS = {
    "tabs": text([HEADER, *ROWS], "\t"),
    "bars": text([HEADER, *ROWS], "|"),
    "semicolons and decimal commas": text([HEADER, *COMMAS], ";"),
    "tabs and decimal commas": text([HEADER, *COMMAS], "\t"),
    "quoted decimal commas": text([HEADER, *([f'"{cell}"' for cell in row] for row in COMMAS)]),
    "all quoted, and spaced": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]], ", "),
    "lined up": text([[cell.rjust(24) for cell in row] for row in [HEADER, *ROWS]], ""),
    "single spaces": text([[c.replace(" ", "_") for c in row] for row in [HEADER, *ROWS]], " "),
    "padded": text([[f" {cell:12} " for cell in row] for row in [HEADER, *ROWS]]),
    "windows": CLEAN.replace("\n", "\r\n") + "\x1a",
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separator after each row": text([HEADER, *([*row, ""] for row in ROWS)]),
    "separator after the header": text([[*HEADER, ""], *ROWS]),
    "index column": text([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "title": 'Download; of "14 May\nRate:,1\nExported,2026-05-15\n\n' + CLEAN,
    "title that is a table": "Type,Tail no,Pilot,Date,Base,Flight,Crew\nMi-8,-,Ivan,2026-05-14,Kyiv,12,3\n" + CLEAN,
    "long title": "".join(f"Parameter {n}: gain 1.5\n" for n in range(200)) + CLEAN,
    "padded title": text([["Report", *[""] * 7], ["Flight", 12, *[""] * 6], HEADER, *ROWS]),
    "header as a comment": "# made by a script\n# " + CLEAN,
    "comments": text([HEADER, ["# start, 1, 2"], *ROWS[:9], ["// mark"], ["#", *"1234567"], *ROWS[9:], ["End of log"]]),
    "units below": text([NAMES, UNITS, *ROWS]),
    "units above": text([UNITS, NAMES, *ROWS]),
    "units in brackets, then types": text([NAMES, [f"({unit})" for unit in UNITS], ["NUMBER"] * 8, *ROWS]),
    "engines above": text(
        [
            ["", "Engine 1", "", "", "Engine 2", "", "", ""],
            ["Time", "Ng", "TGT", "Oil Press", "Ng", "TGT", "OAT", "PALT"],
            UNITS,
            *ROWS,
        ]
    ),
    "units in cells": text([NAMES, *([f"{cell} {unit}" for cell, unit in zip(r, UNITS, strict=True)] for r in ROWS)]),
    "repeated header": text([NAMES, UNITS, *ROWS[:50], [], NAMES, UNITS, *ROWS[50:]]),
    "joined files": text([HEADER, *ROWS[:50]]) + "\ufeff" + text([HEADER, *ROWS[50:]]),
    "blank rows": text([[], HEADER, [], *ROWS[:9], [], [""] * 8, *ROWS[9:], [""] * 8]),
    "totals": text([HEADER, *ROWS, ["Average", *ROWS[5][1:]]]),
    "unwritten sector": text([HEADER, *ROWS[:60]]) + "2026-05-14 12:01:00,91.7,7" + "\0" * 512 + text(ROWS[60:]),
    "rows run together": text([HEADER, *ROWS[:60], ROWS[60][:3] + ROWS[61], *ROWS[60:]]),
    "newest first": text([HEADER, *ROWS[::-1]]),
    "broken degree sign": CLEAN.replace("°", "Â°"),
    "remarks": text([[*HEADER, "Remark"], *([*row, '"a, b\nc"' * (n == 7)] for n, row in enumerate(ROWS))]),
    "stray quote": text([[*HEADER, "Remark"], *([*row, '5" duct' * (n == 70)] for n, row in enumerate(ROWS))]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("batch_bytes", [delimited.BATCH_BYTES, 1500])
def test_text(read, monkeypatch, spelling, batch_bytes):
    if "long" not in spelling:  # the header must lie in the first batch
        monkeypatch.setattr(delimited, "BATCH_BYTES", batch_bytes)
    assert_is_clean(read(SPELLINGS[spelling]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "cp1252"])
def test_encodings(read, encoding):
    assert_is_clean(read(CLEAN.encode(encoding)))
    if encoding != "cp1252":
        assert_is_clean(read(RUSSIAN.encode(encoding)))
        assert_is_clean(read(RUSSIAN.upper().replace("\r", "").replace("\n", ";mode NORMAL\n").encode(encoding)))


def packed(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_archives(save):
    assert_is_clean(read_log(save(gzip.compress(CLEAN.encode()), "log.csv.gz")))
    assert_is_clean(read_log(save(packed({"a/log.csv": CLEAN, "__MACOSX/a/._log.csv": "x"}), "log.ZIP")))
    assert_is_clean(read_log(save(packed({"in.zip": packed({"log.csv.gz": gzip.compress(CLEAN.encode())})}), "a.zip")))


def test_a_files_name_does_not_decide_its_format(save):
    assert_is_clean(read_log(save(text([HEADER, *ROWS], "\t"), "export.xls")))
    assert_is_clean(read_log(save((INPUTS / "title_rows.xlsx").read_bytes(), "export.csv")))
    assert_is_clean(read_log(save(gzip.compress(CLEAN.encode()), "export.csv")))


def test_old_workbook():
    assert_is_clean(read_log(INPUTS / "old_workbook.xls"))


def test_a_workbook_with_a_cell_in_its_far_corner_is_refused_without_ending_the_run(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "time")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="far from its table"):
        read_log(tmp_path / "log.xlsx")


def test_workbook_with_a_cover_sheet_and_typed_dates_and_times(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Prepared for", "the hangar"])
        sheet = book.add_worksheet("Log")
        sheet.write_row(2, 1, ["Date", "Time", *HEADER[1:]])
        for number, (moment, row) in enumerate(zip(moments(), ROWS, strict=True), start=3):
            sheet.write_datetime(number, 1, moment.date(), book.add_format({"num_format": "dd/mm/yy"}))
            sheet.write_datetime(number, 2, moment.time(), book.add_format({"num_format": "hh:mm:ss"}))
            sheet.write_row(number, 3, map(float, row[1:]))
    assert_is_clean(read_log(tmp_path / "log.xlsx"))


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32, pl.String, pl.Decimal(8, 2)])
def test_parquet_and_frames(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 50)
    frame = pl.read_csv(INPUTS / "clean.csv", try_parse_dates=True).with_columns(pl.exclude("time").cast(dtype), x=[1])
    frame.write_parquet(tmp_path / "log[1].parquet")
    assert_is_clean(read_log(tmp_path / "log[1].parquet"))
    assert_is_clean(read_log(frame))


def test_reading_a_frame_leaves_it_unchanged():
    frame = pl.DataFrame({"time": [5.0, 6.0], "tgt (degF)": [1400.0, -9999.0]})
    read_log(frame)
    assert frame.rows() == [(5, 1400), (6, -9999)]


@pytest.mark.parametrize(
    "cell", ["", " ", "-", "—", "---", "NaN", "n/a", "#DIV/0!", "ERR", "OFF", "-9999", "32767", "9.9e37"]
)
def test_missing_is_never_zero(read, cell):
    log = read(text([HEADER, *ROWS[:5], [*ROWS[5][:2], cell, *ROWS[5][3:]], *ROWS[6:]]))
    np.testing.assert_array_equal(log.values[TGT], np.where(np.arange(120) == 5, np.nan, VALUES[TGT]))


def test_a_value_that_looks_like_a_sentinel_stays_among_its_neighbours(read):
    log = read("t,ng (%),alt (ft),tgt (C)\n0,90,9990,999\n1,90,9999,-390\n2,999.9,10005,9999\n")
    np.testing.assert_allclose(log.values[Signal("pressure_altitude")], np.array([9990, 9999, 10005]) * 0.3048)
    np.testing.assert_array_equal(log.values[TGT], [999, -390, np.nan])
    np.testing.assert_array_equal(log.values[Signal("ng", 1)], [90, 90, np.nan])


def test_a_last_cell_cut_short_is_missing(read):
    assert np.isnan(read(CLEAN.rstrip()[:-1]).values[Signal("pressure_altitude")][-1])


def test_rows_that_leave_off_their_empty_cells_are_kept(read):
    log = read(text([HEADER, *(row if n % 4 == 0 else row[:6] for n, row in enumerate(ROWS))]))
    np.testing.assert_array_equal(log.values[TGT], VALUES[TGT])
    assert np.count_nonzero(~np.isnan(log.values[Signal("oat")])) == 30


def test_other_cells_settle_what_a_mark_means(read):
    altitude = Signal("pressure_altitude")
    assert read("t;ng (%);alt (m)\n0;91,5;1.250\n1;91,6;990\n").values[altitude].tolist() == [1250, 990]
    assert read("t;ng (%);alt (m)\n0;91.5;1,250\n1;91.6;990\n").values[altitude].tolist() == [1250, 990]
    assert read("t;ng (%);alt (km)\n0;91,5;1,250\n1;91,6;1,251\n").values[altitude].tolist() == [1250, 1251]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("t\tng (%)\talt (m)\n0\t91\t1,250\n1\t92\t1,251\n", "'1,250'"),
        ("t;ng (%);alt (m)\n0;91.125;1,250\n1;92.125;1,251\n", "'91.125'"),
        (text([HEADER, *COMMAS]), "decimal commas"),
        (text([HEADER, *ROWS[:50], [name.replace("°C", "°F") for name in HEADER], *ROWS[50:]]), "header changes"),
        (text([NAMES, UNITS, *ROWS[:50], NAMES, [unit.replace("C", "F") for unit in UNITS], *ROWS[50:]]), "changes"),
        (text([HEADER, *ROWS[:50], [*HEADER, "IAS (kt)"], *([*row, 9] for row in ROWS[50:])]), "cells"),
        (text(ROWS), "column names"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 9, "not text"),
        (b"PAR1" + bytes(100), "damaged"),
        (packed({"word/document.xml": "<a/>"}), "workbook"),
        (text([range(6000)] * 3), "5,000"),
        ("x" * 1_100_000, "1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(content)


def test_damaged_archives(save):
    for name, data in {"a.csv.gz": gzip.compress(CLEAN.encode()), "a.zip": packed({"a.csv": CLEAN})}.items():
        with pytest.raises(InputError, match="damaged"):
            read_log(save(data[:-200], name))


def test_limits(save, monkeypatch):
    with save("", "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="4,000 MB"):
        read_log(sparse.name)
    with pytest.raises(InputError, match="2 deep"):
        read_log(save(packed({"b.zip": packed({"c.zip": packed({"d.csv": CLEAN})})}), "a.zip"))
    monkeypatch.setattr(limits, "PACKED_FREELY", 10_000)
    repeats = text([HEADER, *[ROWS[0]] * 20_000])
    for name, data in {"a.csv.gz": gzip.compress(repeats.encode()), "a.zip": packed({"a.csv": repeats})}.items():
        with pytest.raises(InputError, match="200 times"):
            read_log(save(data, name))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 20_000)
    with pytest.raises(InputError, match="unpacked workbook"):
        read_log(INPUTS / "title_rows.xlsx")
    monkeypatch.setattr(limits, "VALUES", 900)
    with pytest.raises(InputError, match="900 values"):
        read_log(INPUTS / "clean.csv")
